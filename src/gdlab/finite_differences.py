"""Measure a slope from values alone, with a step that is found and not assumed."""

import math
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from gdlab._checks import Array

# The ways in which a cost refuses weights that lie outside its domain.
UNDEFINED = ArithmeticError, AssertionError, LookupError, RuntimeError, ValueError
_GROWTH = 5.3  # not a power of 2, so that rounding errors do not repeat themselves
_ENOUGH = 1e-7  # the relative error at which to stop looking for a better step


def central_difference(f: Callable[[float], Any], x: float, h: float) -> Any:
    """Return (f(x + h) − f(x − h)) / 2h, for an f that gives a number or an array."""
    return (f(x + h) - f(x - h)) / ((x + h) - (x - h))  # 2h, as it was rounded


class Slope(NamedTuple):
    """A central difference, its likely error, and the step that gave it."""

    value: float
    error: float
    step: float


def measure_slope(f: Callable[[float], float], x: float, noise: float = 0) -> Slope:
    """Return the best central difference of ``f`` at ``x``; NaN if there is none.

    As the step grows, rounding error falls and the error from curvature rises.
    We climb from a tiny step until the sum of the two has clearly turned upward.
    ``noise`` is any rounding in ``f`` that is known of already.
    """
    best, previous = Slope(math.nan, math.inf, math.nan), math.nan
    for value, rounding, step in _ladder(cache(f), x):
        error = rounding + noise / step + abs(value - previous)
        if error < best.error:
            best = Slope(value, error, step)
        if error > 10 * best.error or best.error < _ENOUGH * abs(best.value):
            break
        previous = value
    return best


def slope_hidden_by_level(f: Callable[[float], float], x: float, noise: float) -> float:
    """Return the most that rounding can hide, if ``f`` is level around ``x``; else inf.

    Level ground that ends in a stair may be a rounded slope. Ground that ends in a
    corner, with no jump, is really level.
    """
    centre, inner = f(x), 1e-5 * abs(x) or 1e-5

    def change(h: float) -> float:
        return float(np.maximum(abs(f(x + h) - centre), abs(f(x - h) - centre)))

    noise += sys.float_info.epsilon * abs(centre)
    if change(inner):
        return math.inf
    if not (outer := next(filter(change, inner * 2.0 ** np.arange(45)), 0)):
        return noise / inner
    for _ in range(40):
        middle = (inner + outer) / 2
        inner, outer = (inner, middle) if change(middle) else (middle, outer)
    return (change(outer) + noise) / inner


def or_nan(f: Callable[[Array], Any], theta: Array) -> Array:
    """Return ``f(theta)``, or NaNs: a cost need not be defined wherever we look."""
    try:
        with np.errstate(all="ignore"):
            return np.array(f(np.asarray(theta)), dtype=float)
    except UNDEFINED:
        return np.full(theta.shape, math.nan)


def along(f: Callable[[Array], Any], theta: Array, j: int, weight: float) -> Array:
    """Return ``f``, flattened, with weight j replaced; NaN where it is undefined."""
    moved = theta.copy()
    moved.flat[j] = weight
    return or_nan(f, moved).ravel()


def hessian_from(gradient: Callable[[Array], Array], theta: Array) -> Array:
    """Return the second derivatives, as central differences of a gradient."""

    def row(j: int, x: float) -> Any:
        g = partial(along, gradient, theta, j)
        step = measure_slope(lambda weight: g(weight)[j], x).step
        return central_difference(g, x, step)

    rows: Array = np.array([row(j, x) for j, x in enumerate(theta.flat)])
    return (rows + rows.T) / 2


def _ladder(f: Callable[[float], float], x: float) -> Iterator[Slope]:
    """Yield central differences with ever longer steps, and their rounding errors."""
    centre, grain = f(x), 0.0
    step = first = max(1e-15 * abs(x), 1e-100) if x else 1e-20
    while step < 1e8 * max(abs(x), 1):
        above, below = f(x + step), f(x - step)
        if not math.isfinite(above - below):
            break
        # The first change seen shows how coarsely f is rounded, which after a
        # cancellation is far worse than its size suggests.
        change = max(abs(above - centre), abs(below - centre))
        if change and not grain and step > first:
            yield Slope(0.0, change / step, step)  # what the shorter steps showed
        grain = grain or change
        noise = grain + sys.float_info.epsilon * max(abs(above), abs(below))
        if grain:
            yield Slope(central_difference(f, x, step), noise / step, step)
        step *= _GROWTH
    if not grain and math.isfinite(f(x + step / _GROWTH) - f(x - step / _GROWTH)):
        step /= _GROWTH  # f is level as far as it can be followed
        yield from [Slope(0.0, sys.float_info.epsilon * abs(centre) / step, step)] * 2
