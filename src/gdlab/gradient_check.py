"""Compare a gradient with slopes measured from its cost, and say what is wrong."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gdlab._checks import Array, as_numbers
from gdlab.finite_differences import (
    along,
    central_difference,
    measure_slope,
    or_nan,
    slope_hidden_by_level,
)

OfWeights: TypeAlias = Callable[[Array], Any]
_TOLERANCE = 1e-5  # relative, for each component on its own
_MARGIN = 5  # how many times its likely error a measurement may be out
_SHOWN = 6  # the most components that a message lists
_RANDOM_COST = (
    "The cost is random: it changes between calls at the same theta, so no slope can "
    "be measured. Fix the seed, the batch and any dropout mask, and check again."
)
_CHANGING_GRADIENT = (
    "The gradient changes between calls at the same theta. Is it random, or added "
    "into a buffer that is never cleared?"
)
_FEW_DIGITS = (
    "But the cost has few sound digits, so the steps were long, and may have crossed "
    "corners. To be sure, check it in float64, with a stable formula."
)


@dataclass(frozen=True, repr=False)
class GradientCheck:
    """The verdict of :func:`check_gradient`. It is true if the check passed."""

    passed: bool
    message: str

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"{'Passed' if self.passed else 'Failed'}. {self.message}"


def check_gradient(
    cost: Callable[[Array], Any], gradient: Callable[[Array], Any], theta: ArrayLike
) -> GradientCheck:
    """Compare ``gradient(theta)`` with central differences of ``cost``.

    Each component gets a step of its own, and must agree to one part in 100,000, or
    as closely as rounding lets it be measured. So the units of the cost and of the
    weights do not matter. That takes about 120 evaluations of the cost, and 30 more a
    weight. Choose a point that is not special: at a minimum most wrong gradients vanish
    too, and a corner has no one slope. Both functions must give the same result each
    time.

    Returns:
        An object with ``passed``, and a ``message`` that names the wrong components
        and any pattern in them: a sign, a constant factor, a shape or a NaN.

    Example:
        >>> check_gradient(lambda w: w @ w, lambda w: w, [1, 2])
        Failed. All 2 components are wrong, by a constant factor: 0.5 times the slope.
          [0]: gradient 1, measured slope 2
          [1]: gradient 2, measured slope 4
    """
    for name, function in [("cost", cost), ("gradient", gradient)]:
        if not callable(function):
            kind = type(function).__name__
            raise ValueError(f"{name} must be a function of theta, not a {kind}")
    point = as_numbers(theta, "theta")
    with np.errstate(all="ignore"):
        height, returned = np.array(cost(point.copy())), gradient(point.copy())
        if height.size != 1 or height.dtype.kind not in "fiu":
            raise ValueError(f"cost must return one real number, not {height!r}")
        if not np.isfinite(height):
            return GradientCheck(False, f"The cost is {_word(height.item())} at theta.")
        if returned is None:
            return GradientCheck(False, "The gradient is None. Is a return missing?")
        given = np.array(returned, dtype=float)
        if given.shape != point.shape and not given.size == point.size == 1:
            shapes = f"shape {given.shape}, but theta has shape {point.shape}"
            return GradientCheck(False, f"The gradient has {shapes}.")
        if _varies(cost, point, height, 1e-13):
            return GradientCheck(False, _RANDOM_COST)
        if _varies(gradient, point, given, 1e-7):
            return GradientCheck(False, _CHANGING_GRADIENT)
        noise = max(_hidden_rounding(cost, point), rough := _roughness(cost, point))
        found = [
            _measure(cost, gradient, point, j, given.flat[j], noise)
            for j in range(point.size)
        ]
        check = _verdict(
            *(np.reshape(a, point.shape) for a in [given, *np.transpose(found)])
        )
    if not check and (rough > 1e-10 * abs(height) or height.dtype == np.float32):
        return GradientCheck(False, f"{check.message}\n{_FEW_DIGITS}")
    return check


def _varies(f: OfWeights, theta: Array, first: Array, share: float) -> bool:
    repeats = (abs(np.asarray(f(theta.copy())) - first).max() for _ in range(20))
    return any(change > share * abs(first).max() for change in repeats)


def _hidden_rounding(cost: OfWeights, theta: Array) -> float:
    """Return the height of the stairs in a cost whose terms cancel.

    A term such as log(1 + exp(z)) − z stands still over a short step, so the others
    give a steady slope that is wrong. Over a long way its jumps show, in differences
    of an order that leaves nothing of a smooth curve.
    """
    heights = [or_nan(cost, t * theta).flat[0] for t in np.linspace(0.95, 1.05, 17)]
    jump = abs(np.diff(heights, 8)).max() / 35  # a jump of 1 shows as 35 at most
    # Corners show there too, so allow no more than terms of the usual size could lose.
    most = 100 * np.finfo(np.result_type(cost(theta.copy()), 1.0)).eps
    usual = np.fmax(abs(or_nan(cost, 0 * theta).flat[0]), abs(heights[8]))
    usual = np.fmin(usual, 1e8 * max(abs(heights[8]), 1))  # at 0 an exp may be vast
    return float(np.nan_to_num(np.minimum(jump, most * usual)))


def _roughness(cost: OfWeights, theta: Array) -> float:
    """Return the rounding of a coarse term, such as one in float32 beside a penalty.

    Unlike curvature and corners, it is as large over a short way as over a longer one.
    """
    irregular = np.cos(np.arange(theta.size)).reshape(theta.shape)
    way = np.where(theta == 0, 1, theta) * irregular
    sizes = []
    for step in 10.0 ** np.arange(-7, -2):
        heights = [or_nan(cost, theta + k * step * way).flat[0] for k in range(-8, 9)]
        # Fourth differences cancel a smooth curve, and magnify its rounding.
        sizes.append(np.median(abs(np.diff(heights, 4))) / 3)
    most = 1e-5 * abs(heights[8])
    alike = (short for short, longer in pairwise(sizes) if longer / 4 < short < most)
    return float(max(alike, default=0))


def _measure(
    cost: OfWeights,
    gradient: OfWeights,
    theta: Array,
    j: int,
    given: float,
    noise: float,
) -> tuple[float, float, float]:
    """Return the slope along weight j, its tolerance, and its jump at a corner."""

    def f(weight: float) -> float:
        return float(along(cost, theta, j, weight)[0])

    def g(weight: float) -> float:
        return float(along(gradient, theta, j, weight)[j])

    x = float(theta.flat[j])
    slope, error, step = measure_slope(f, x, noise)
    # On level ground the step grows until it is far past any corner.
    hidden = slope_hidden_by_level(f, x, noise)
    if hidden < (max(abs(slope), error) / 10 if slope else math.inf):
        return 0, _MARGIN * hidden, 0
    allowed = _TOLERANCE * abs(slope) + _MARGIN * error
    if abs(given - slope) <= allowed:
        return slope, allowed, 0
    # Three appeals. The step may have been too short, if part of the cost cancels...
    usual = 1e-5 * max(abs(x), 1)
    if abs(central_difference(f, x, usual) - given) < 1e-8 * abs(given):
        return given, allowed, 0
    # ...or it may span a corner, where the two sides differ however close we look...
    far, near = ((f(x + h) - 2 * f(x) + f(x - h)) / h for h in (usual, usual / 10))
    if abs(far - near) < abs(near) / 100:
        return central_difference(f, x, usual / 10), abs(near) / 100, abs(near)
    # ...or the gradient may bend within it, or hang on the last digits of θ.
    if step > usual and 100 * error * step < usual * abs(given - slope):
        # So long a step was not needed, and over it a wrong gradient bends too.
        step, slope = usual, central_difference(f, x, usual)
        allowed = _TOLERANCE * abs(slope) + abs(given - slope) / 10
    inside = step * np.r_[1:0:-0.125, 0.03, 0.01, 1e-9]
    sums = np.array([g(x + h) + g(x - h) for h in inside])  # all equal if g is straight
    bend = abs(sums - sums[-1]).max()
    nudged = along(gradient, theta * (1 + 1e-11), j, x * (1 - 1e-11))[j]
    slack = bend * (error > 0) + abs(nudged - given) / 100
    return slope, allowed + (slack if math.isfinite(slack) else 0), 0


def _verdict(
    given: Array, measured: Array, allowed: Array, jump: Array
) -> GradientCheck:
    # A weight that cancels out of the cost has only rounding left in its gradient.
    crumbs = 1e-14 * np.nan_to_num(abs(measured)).max() * (abs(measured) <= allowed)
    allowed = allowed + crumbs
    if (wrong := ~np.isfinite(given)).any():
        kinds = " or ".join(sorted({_word(entry) for entry in given[wrong]}))
        summary = f"{kinds}, although the cost is finite."
    elif (wrong := np.isnan(measured)).any():
        summary = "impossible to check: the cost is not finite on both sides of theta."
    elif (wrong := abs(given - measured) > allowed + jump / 2).any():
        summary = "wrong" + _pattern(given[wrong], measured[wrong], allowed[wrong])
        if (abs(given - measured) < abs(measured) / 300)[wrong].all():
            summary += " If the cost calls a solver, first tighten its tolerance."
    elif (wrong := jump > 0).any():
        summary = (
            "impossible to check: theta is on a corner of the cost, and what is given "
            "lies between the slopes of its two sides. Try another theta."
        )
    else:
        message = "The gradient agrees with the measured slopes."
        if (level := abs(measured) <= allowed).any():
            message += (
                f"\n{_count(level)} too near 0 to measure: try another theta too."
            )
        if (coarse := ~level & (allowed > abs(measured) / 100)).any():
            message += f"\n{_count(coarse)} measured no better than to 1%."
        return GradientCheck(True, message)
    places = [tuple(j) for j in np.argwhere(wrong).tolist()]
    lines = [
        f"  {list(j) or 'theta'}: gradient {given[j] + 0:.6g}, measured slope "
        f"{0 if abs(measured[j]) <= allowed[j] else measured[j]:.6g}"
        for j in places[:_SHOWN]
    ]
    if len(places) > _SHOWN:
        lines.append(f"  and {len(places) - _SHOWN} more")
    return GradientCheck(False, "\n".join([f"{_count(wrong)} {summary}", *lines]))


def _pattern(given: Array, measured: Array, allowed: Array) -> str:
    """Finish the sentence about the wrong components with what they have in common."""
    if not given.any():
        return ": 0 is given where the cost has a slope."
    if ((abs(given + measured) <= allowed) & (allowed < abs(measured))).all():
        return ", in sign only."
    surest = np.argmax(abs(measured) / allowed)
    factor = given[surest] / measured[surest]
    proportional = abs(given / factor - measured) <= 2 * allowed
    if proportional.all() and abs(measured[surest]) > allowed[surest]:
        # As many digits as were measured: the factor is often the number of rows.
        digits = int(np.clip(np.log10(abs(measured / allowed)[surest]) + 1, 2, 5))
        rounded = float(f"{factor:.{digits}g}")
        if given.size == 1:  # any one error is some factor
            return (
                f": {rounded:g} times the slope, or {(given - measured)[0]:+.3g} off."
            )
        return f", by a constant factor: {rounded:g} times the slope."
    return "."


def _count(chosen: NDArray[np.bool_]) -> str:
    if chosen.all() and chosen.size == 1:
        return "The gradient is"
    if chosen.all():
        return f"All {chosen.size} components are"
    verb = "is" if chosen.sum() == 1 else "are"
    return f"{chosen.sum()} of {chosen.size} components {verb}"


def _word(number: float) -> str:
    return "NaN" if math.isnan(number) else "infinite"
