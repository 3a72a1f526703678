"""Check a learner's cost, and choose a start and a window that suit it."""

import math
from collections.abc import Callable
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array, as_numbers
from gdlab.finite_differences import or_nan
from gdlab.live import window
from gdlab.live.terrain import Bowl
from gdlab.objectives.base import Objective, Point
from gdlab.objectives.function import Function
from gdlab.objectives.penalized import Penalized
from gdlab.objectives.regression import LeastSquares
from gdlab.penalties import Box


class Land(NamedTuple):
    """A cost, and where to look at it. ``window`` has a row for each weight."""

    cost: Objective
    start: Array
    window: Array
    minimum: Array | None
    bowl: Bowl | None

    def holds(self, points: Array, margin: float = 0) -> bool:
        """Say whether points are in the window, widened by a share of its sides."""
        offsets = abs(points - self.window.mean(axis=1))
        return bool((offsets <= (0.5 + margin) * np.ptp(self.window, axis=1)).all())


class _Guarded(Objective):
    """A cost that is infinite where the original overflows, and NaN where undefined."""

    shape = (2,)

    def __init__(self, cost: Objective) -> None:
        self._cost, self.differentiable = cost, cost.differentiable

    def value(self, theta: ArrayLike) -> float:
        try:
            return self._cost.value(theta)
        except (ArithmeticError, ValueError) as error:
            return math.inf if isinstance(error, ArithmeticError) else math.nan

    def at(self, theta: Array) -> Point:
        try:
            point = self._cost.at(theta)
            gradient = point.gradient
        except (ArithmeticError, ValueError):
            return Point(theta, self.value(theta), lambda: np.full(2, np.nan))
        return Point(theta, point.cost, lambda: gradient)

    def hessian(self, theta: ArrayLike) -> Array:
        return self._cost.hessian(theta)

    def __repr__(self) -> str:
        return repr(self._cost)


def guarded(cost: Objective) -> Objective:
    """Keep a cost from raising. A proximal method must see a penalised one as it is."""
    return cost if isinstance(cost, Penalized) else _Guarded(cost)


def survey(
    cost: Objective | Callable[[Array], Any],
    start: ArrayLike | None,
    xlim: ArrayLike | None,
    ylim: ArrayLike | None,
) -> Land:
    """Fill in whatever was not given."""
    if not isinstance(cost, Objective):
        if not callable(cost):
            raise ValueError(f"cost must be an objective or a function, not {cost!r}")
        cost = Function(cost)
    if cost.shape not in (None, (2,)):
        raise ValueError(f"cost must have two weights, but has shape {cost.shape}")
    limits = [_limits(xlim, "xlim"), _limits(ylim, "ylim")]
    first = _start(cost, start, limits)
    bowl, safe = _bowl(cost), guarded(cost)

    def height(theta: Array) -> float:
        value = or_nan(safe.value, theta).flat[0]
        return float(value) if math.isfinite(value) else math.inf

    slopes = _unbounded(safe).gradient(first)
    trail = (
        np.array([first, bowl.best]) if bowl else window.way_down(height, first, slopes)
    )
    chosen = window.around(height, first, slopes, trail)
    sides = np.array([chosen[j] if limits[j] is None else limits[j] for j in (0, 1)])
    return Land(safe, first, sides, None if trail is None else trail[-1], bowl)


def starts(land: Land, side: int) -> list[tuple[float, float]]:
    """Return the start and a grid of others, wherever the cost is finite."""
    # A little off centre, since the middle of a window is often level ground.
    shares = np.linspace(0.08, 0.9, 5)[np.linspace(0, 4, side).astype(int)]
    x, y = (low + shares * (high - low) for low, high in land.window)
    grid = [(a, b) for b in y.tolist() for a in x.tolist()]
    apart = (abs(np.array(grid) - land.start) / np.ptp(land.window, axis=1)).max(
        axis=1
    ) > 0.06
    others = [
        p
        for p in compress(grid, apart)
        if math.isfinite(land.cost.at(np.array(p)).cost)
    ]
    return sorted([*others, (float(land.start[0]), float(land.start[1]))])


def round_down(size: float) -> float:
    """Return the largest of 1, 2, 5, 10, 20, ... (or 0.5, 0.2, ...) within ``size``."""
    unit = 10.0 ** math.floor(math.log10(size))
    return unit * max(m for m in (1, 2, 5) if m == 1 or m * unit <= size)


def _unbounded(cost: Objective) -> Objective:
    """Return a cost without its box, which has no gradient."""
    if isinstance(cost, Penalized) and isinstance(cost.penalty, Box):
        return cost.smooth
    return cost


def _limits(limits: ArrayLike | None, name: str) -> Array | None:
    if limits is None:
        return None
    ends = as_numbers(limits, name)
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise ValueError(f"{name} must be two numbers, the lower first, not {limits!r}")
    return ends


def _start(
    cost: Objective, start: ArrayLike | None, limits: list[Array | None]
) -> Array:
    def in_sight(point: Array) -> bool:
        pairs = zip(point, limits, strict=True)
        return all(ends is None or ends[0] <= at <= ends[1] for at, ends in pairs)

    if start is None:
        sides = [np.array([-2.0, 2.0]) if ends is None else ends for ends in limits]
        shares = [(0.2, 0.75), (0.8, 0.7), (0.7, 0.2), (0.2, 0.3), (0.52, 0.53)]
        others = [[np.interp(s[j], [0, 1], sides[j]) for j in (0, 1)] for s in shares]
        tried = list(filter(in_sight, np.array([[0.0, 0.0], *others])))
    else:
        tried = [as_numbers(start, "start")]
        if tried[0].shape != (2,):
            raise ValueError(f"start must be two weights, not shape {tried[0].shape}")
        if not in_sight(tried[0]):
            raise ValueError(f"start {tried[0]} must lie within xlim and ylim")
    usable: list[tuple[bool, Array]] = []
    fault = None
    for theta in tried:
        try:
            value, gradient = cost.value(theta), _unbounded(cost).gradient(theta)
        except (ArithmeticError, IndexError, TypeError, ValueError) as error:
            fault = error
            continue
        if np.isfinite([value, *gradient]).all():
            usable.append((not gradient.any(), theta))
    if usable:
        return min(usable, key=lambda pair: pair[0])[1]
    if fault and not isinstance(fault, ArithmeticError):
        raise ValueError(
            "cost must take one array of two weights and return one number, using "
            f"autograd.numpy, but at {tried[-1]} it raised {fault!r}"
        ) from fault
    raise ValueError(f"cost or its gradient is not finite at {tried[0]}: change start")


def _bowl(cost: Objective) -> Bowl | None:
    """Recognise a cost that is certainly quadratic, with ellipses fit to draw."""
    if type(cost) is not LeastSquares:
        return None
    bowl = Bowl.of(cost)
    return bowl if bowl.curvatures[0] > 1e-6 * bowl.curvatures[1] else None
