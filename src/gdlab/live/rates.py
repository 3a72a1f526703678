"""Choose learning rates: a slider's stops, a safe one, and the best of a sweep."""

import math
from functools import cache, partial

import numpy as np

from gdlab._checks import Array
from gdlab.finite_differences import along, central_difference
from gdlab.live.methods import Family, follow
from gdlab.live.survey import Land, round_down
from gdlab.optimizers.gradient_descent import GradientDescent

_ROUND_RATES = (1, 1.5, 2, 3, 5, 7)  # six to a factor of ten


def descent_rates(land: Land, steps: int) -> tuple[Array, float]:
    """Return rates from slow to unstable for plain descent, and a safe one of them."""
    if land.bowl:
        limit = 2 / land.bowl.curvatures[-1]
        step = round_down(limit / 40)
        rates = step * np.arange(1, math.ceil(1.1 * limit / step) + 1)
        return rates, rates[np.argmin(abs(rates - 0.6 * limit))]
    safe, flattest = _by_curvature(land)
    # The curvature was measured at two places, and the path may meet a greater one.
    for rate in _rounded(safe / 2.0 ** np.arange(20)):
        trail = follow(land.cost, GradientDescent(rate), land.start, steps)
        rises = np.diff(trail.costs) > 1e-9 * abs(trail.costs[0])
        if trail.went_down and not rises.any() and land.holds(trail.path[:2]):
            break
    rates = _rounded(np.geomspace(rate / 27, min(3.75 * flattest, 100 * rate), 25))
    rates[np.argmin(abs(rates - rate))] = rate
    return rates, rate


def rates_around(rate: float) -> Array:
    """Return 25 stops, from a thirtieth of a rate to thirty times it."""
    stops = _rounded(np.geomspace(rate / 30, rate * 30, 25))
    stops[12] = rate
    return stops


def best_rate(land: Land, method: Family, steps: int) -> float:
    """Return the rate that ends lowest, of those tried that stay near the map.

    Every second round rate is tried, from the largest down until the runs get slower,
    and then the winner's neighbours.
    """

    @cache
    def height(place: int) -> float:
        trail = follow(land.cost, method.make(_round_rate(place)), land.start, steps)
        if not (trail.went_down and land.holds(trail.path, margin=0.25)):
            return math.inf
        return float(trail.costs[-3:].max())  # a lucky last swing does not count

    # A rate is either a length, as in Adam, or a length for each unit of slope.
    sides, guess = np.ptp(land.window, axis=1), _by_curvature(land)[0]
    top = math.ceil(6 * math.log10(max(sides.max(), 100 * guess)))
    bottom = math.floor(6 * math.log10(min(sides.min(), guess) / 1e4))
    winner = top
    for place in range(top, bottom, -2):
        if height(place) < height(winner) or height(winner) == math.inf:
            winner = place
        elif place <= winner - 4:
            break
    if height(winner) == math.inf:
        return float(_rounded(np.array([guess]))[0])
    return _round_rate(min(winner, winner - 1, winner + 1, key=height))


def _round_rate(place: int) -> float:
    return float(f"{_ROUND_RATES[place % 6]}e{place // 6}")


def _rounded(rates: Array) -> Array:
    return np.array([float(f"{rate:.2g}") for rate in rates])


def _by_curvature(land: Land) -> tuple[float, float]:
    """Return a rate that suits both ends of the journey, and one for its last end."""
    places = [land.start] if land.minimum is None else [land.start, land.minimum]
    curvatures = [_curvature(land, place) for place in places]
    # With no curvature to go by, a step may cross a tenth of the window.
    slopes = abs(land.cost.gradient(land.start)) / np.ptp(land.window, axis=1)
    steep = max(curvatures) or 10 * float(slopes.max()) or 1.0
    return 0.8 / steep, 0.8 / max(curvatures[-1], steep / 30)


def _curvature(land: Land, theta: Array) -> float:
    """Return how fast the gradient changes, over a small part of the journey."""
    gradient = land.cost.gradient
    sides = np.ptp(land.window, axis=1)
    journey = 0 if land.minimum is None else abs(land.minimum - land.start) / sides
    moves = sides * np.clip(np.max(journey) / 20 or np.inf, 1 / 4000, 1 / 40)
    rows = [
        central_difference(partial(along, gradient, theta, j), theta[j], moves[j])
        for j in range(2)
    ]
    return float(np.linalg.norm(rows, 2)) if np.isfinite(rows).all() else 0.0
