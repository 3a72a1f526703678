"""Turn what a reader types, a formula or a function, into a cost of two weights."""

import ast
import builtins
import math
import re
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import partial
from inspect import isfunction, signature
from typing import Any, NamedTuple

import autograd.numpy as anp
import numpy as np

from gdlab._checks import Array
from gdlab.browser import reader_code
from gdlab.finite_differences import along, central_difference
from gdlab.objectives.base import Objective, Point
from gdlab.objectives.function import Function

_TITLE = "your cost"
_FUNCTIONS = (
    "exp log log2 log10 log1p expm1 sqrt sin cos tan sinh cosh tanh arcsin arccos "
    "arctan arctan2 hypot logaddexp maximum minimum where sign floor mean pi e"
)
_NAMES = {name: getattr(anp, name) for name in _FUNCTIONS.split()}
_NAMES |= {"np": anp, "numpy": anp, "math": math, "ln": anp.log, "atan": anp.arctan}
_AS_PYTHON = str.maketrans(
    {"^": "**", "−": "-", "×": "*", "·": "*", "²": "**2", "³": "**3", "π": "pi"}
)
_LEFT_SIDE = re.compile(r"^\w+(\([\w\s,]*\))?\s*=(?!=)\s*")


class Typed(NamedTuple):
    """A cost, the names of its weights, and any limits that its code sets."""

    cost: "ForgivingCost"
    labels: list[str]
    xlim: Any
    ylim: Any


class ForgivingCost(Objective):
    """Differentiated by autograd where it can be, and by differences elsewhere."""

    shape = (2,)

    def __init__(self, f: Callable[[Array], Any]) -> None:
        def quiet(theta: Array) -> Any:
            with redirect_stdout(None):  # a map calls it thousands of times
                return f(theta)

        self._traced = Function(quiet)
        self._measured = Function(quiet, self._slopes)
        self.is_traced = True
        self._sizes: Array | None = None

    def value(self, theta: Any) -> float:
        return self._traced.value(theta)

    def at(self, theta: Array) -> Point:
        if self.is_traced:
            try:
                point = self._traced.at(theta)
                gradient = point.gradient
                return Point(theta, point.cost, lambda: gradient)
            except ValueError:
                self.value(theta)  # a fault of the cost itself surfaces here
                self.is_traced = False
        return self._measured.at(theta)

    def hessian(self, theta: Any) -> Array:
        if self.is_traced:
            with suppress(ValueError):
                return self._traced.hessian(theta)
        rows = self._differences(self._slopes, np.array(theta, dtype=float), 1e-3)
        return (rows + rows.T) / 2

    def _slopes(self, theta: Array) -> Array:
        return self._differences(self.value, theta, 1e-5)[:, 0]

    def _differences(self, f: Callable[..., Any], theta: Array, share: float) -> Array:
        """Step by a share of each weight. A search for the best step is slow."""
        if self._sizes is None:  # the first point is the start, which shows the units
            self._sizes = np.where(theta == 0, 1, abs(theta))
        steps = share * np.maximum(abs(theta), self._sizes)
        sides = [partial(along, f, theta, j) for j in (0, 1)]
        return np.array(list(map(central_difference, sides, theta, steps)))


def read_cost(source: str) -> Typed:
    """Accept a formula in two names, or code that defines ``cost``."""
    if not source.strip():
        raise ValueError("the cost is empty. Type a formula, such as x**2 + 10*y**2")
    if not re.search(r"(?m)^\s*def |\blambda\b", source):
        source = _as_function(source)
    source = re.sub(r"\A\s*(?=lambda\b)", "cost = ", source)
    names = reader_code.run(source, _TITLE, _NAMES)
    f = function_in(names, "cost", _TITLE)
    if f is None:
        raise ValueError("name your function cost, as in: def cost(x, y):")
    weights = [n for n, p in signature(f).parameters.items() if p.default is p.empty]
    if len(weights) not in (1, 2):
        raise ValueError(
            f"cost must take two weights, or one array of two, not {len(weights)}"
        )
    whole = len(weights) == 1
    cost = ForgivingCost(f if whole else lambda theta: f(theta[0], theta[1]))
    labels = [f"{weights[0]}[{j}]" for j in (0, 1)] if whole else weights
    return Typed(cost, labels, names.get("xlim"), names.get("ylim"))


def function_in(names: dict[str, Any], name: str, title: str) -> Any:
    """Return the function of this name, or else the only one that the reader wrote."""
    if callable(names.get(name)):
        return names[name]
    own = [
        f for f in names.values() if isfunction(f) and f.__code__.co_filename == title
    ]
    return own[0] if len(own) == 1 else None


def _as_function(source: str) -> str:
    """Make a function of the last statement, whose unknown names are the weights."""
    source = source.strip().translate(_AS_PYTHON)
    source = source if "\n" in source else _LEFT_SIDE.sub("", source)
    reader_code.prepare(source, _TITLE)
    try:
        *before, last = ast.parse(source, _TITLE).body or [ast.Pass()]
    except SyntaxError as error:
        if re.search(r"(?<![\w.])[\d.]+\s*[a-df-z(]|\)\s*[\w(]", error.text or ""):
            error.msg += "; write each product with *, as in 2*x"
        raise
    if not isinstance(last, ast.Expr | ast.Assign):
        raise ValueError("the cost must end with a formula, such as x**2 + 10*y**2")
    lines = source.splitlines()
    known = reader_code.run("\n".join(lines[: last.lineno - 1]), _TITLE, _NAMES)
    weights = _unknowns(last.value, {*known, *dir(builtins)})
    formula = ast.get_source_segment(source, last.value)
    opening = lines[: last.lineno - 1] if before else []
    return "\n".join([*opening, f"cost = lambda {', '.join(weights)}: ({formula})"])


def _unknowns(formula: ast.expr, known: set[str]) -> list[str]:
    nodes = list(ast.walk(formula))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    known = known | {name.id for name in names if isinstance(name.ctx, ast.Store)}
    unknown = sorted({name.id for name in names if name not in called} - known)
    if set(unknown) <= {"x", "y"} and not _indexed(nodes, unknown):
        return ["x", "y"]
    if len(unknown) == 2 or unknown in (["theta"], ["w"]) or _indexed(nodes, unknown):
        return unknown
    raise ValueError(
        "a formula must have two weights, such as x and y, but its unknown names are "
        + ", ".join(unknown)
    )


def _indexed(nodes: list[ast.AST], unknown: list[str]) -> bool:
    """Say whether the one unknown is used as an array, as in w[0]."""
    arrays = [ast.unparse(n.value) for n in nodes if isinstance(n, ast.Subscript)]
    return len(unknown) == 1 and unknown[0] in arrays
