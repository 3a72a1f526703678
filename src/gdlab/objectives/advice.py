"""What to rewrite when a cost overflows, or autograd fails on it."""

import math
from textwrap import fill

import numpy as np

from gdlab.objectives.base import Objective, Point
from gdlab.penalties import Box

_DOT = "Write X @ w in place of X.dot(w) or np.dot(X, w)."
_ASSIGNMENT = (
    "Do not assign into an array: write r = r + ... in place of r += ..., and build "
    "arrays whole, with autograd.numpy's array, stack or where, in place of r[i] = ..."
)
_CONVERSION = (
    "Do not convert the weights with float(), .item() or np.asarray(), "
    "and turn pandas data into arrays first, with .to_numpy()."
)
_LIBRARY = (
    "Take functions from autograd.numpy or autograd.scipy, not from math, numpy or "
    "scipy: for example autograd.numpy.exp, autograd.scipy.special.expit and "
    "autograd.scipy.stats.norm.logpdf."
)
_METHOD = (
    "Traced weights lack some array methods: write w @ v in place of w.dot(v), "
    "and leave out .copy(), .item() and .tolist()."
)
_NO_RULE = "autograd has no derivative for that function: write it from simpler ones."
_BROADCAST = (
    "autograd's where() does not broadcast: give both branches the full shape, as "
    "in where(x > 0, w[0] + 0 * x, w[1] + 0 * x)."
)
_WAY_OUT = "Or supply the gradient yourself: Function(f, gradient)."

# Words in autograd's error, and the rewrites that they point to. The first match wins.
_CLUES = {
    "item assignment": [_ASSIGNMENT],
    "out=": [_ASSIGNMENT],
    "__array_ufunc__": [_LIBRARY],
    "with a sequence": [_DOT, _ASSIGNMENT, _CONVERSION, _LIBRARY],
    "loop of ufunc": [_DOT, _LIBRARY],
    "must be real number": [_LIBRARY],
    "float()": [_CONVERSION],
    "has no attribute": [_METHOD],
    "not defined": [_NO_RULE],
}


def _message(heading: str, *cures: str) -> str:
    items = [
        fill(cure, 76, initial_indent="- ", subsequent_indent="  ") for cure in cures
    ]
    return "\n".join([heading, *items, _WAY_OUT])


NO_GRADIENT = _message(
    "autograd gives no gradient: f varies, but is not traced back to the weights.",
    "If f rounds, compares or counts (as accuracy does), it is level between its "
    "jumps: minimise a smooth cost, such as cross-entropy, instead.",
    "Otherwise return the result as it is, not wrapped in np.array() or a list, and "
    "compute it from the argument of f with autograd.numpy.",
    "An except clause in f can hide autograd's own error: take it out to see.",
)

NAN_GRADIENT = _message(
    "autograd gives a gradient of NaN where the cost is finite.",
    "A norm or square root has no slope at 0: write sum(w**2) in place of "
    "norm(w)**2, or add a small constant under the root.",
    "where() differentiates both branches, so neither may overflow or be undefined: "
    "write log(1 + exp(z)) as logaddexp(0, z), and a sigmoid as "
    "exp(-logaddexp(0, -z)).",
    "If a run got far out, an exp or a quotient may overflow in the gradient alone: "
    "start nearer, or take shorter steps.",
)


def cannot_trace(error: Exception) -> str:
    """Explain an error that ``f`` raises under autograd, but not on a plain array."""
    rewrites = next(
        (rewrites for clue, rewrites in _CLUES.items() if clue in str(error)),
        [_LIBRARY, _DOT, _ASSIGNMENT, _CONVERSION, _BROADCAST],
    )
    heading = "autograd cannot trace f, although f runs on a plain array. Likely cures:"
    return _message(heading, *rewrites)


def check_start(objective: Objective, start: Point) -> None:
    """Refuse a start that no method could leave, and say why."""
    if math.isfinite(start.cost):
        return objective._check_start(start)
    box = getattr(objective, "penalty", None)
    if isinstance(box, Box) and box.value(start.theta):
        raise ValueError(f"start must lie inside {box!r}; by default it is all zeros")
    problem = f"start has a cost of {start.cost}"
    try:
        with np.errstate(all="raise", under="ignore"):
            objective.value(start.theta)
    except FloatingPointError as error:
        problem += f" ({error})"
    if "in exp" not in problem and "zero encountered in log" not in problem:
        raise ValueError(
            f"{problem}; it must be finite, so start where the cost is defined, and "
            "see that its data have no missing values"
        )
    raise ValueError(
        f"{problem}. An exp that overflows, or a probability that rounds to 0 or 1, "
        "does this. Write log(1 + exp(z)) as logaddexp(0, z), so that cross-entropy "
        "is logaddexp(0, z) - y * z, log(softmax(z)) as z - logsumexp(z), and "
        "the log of a product as a sum of logs; or start from smaller weights"
    )
