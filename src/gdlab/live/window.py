"""Find a minimum near a start, and a window that suits the size of each weight."""

import math
from collections.abc import Callable

import numpy as np

from gdlab._checks import Array

Cost = Callable[[Array], float]
"""A cost's value, which is infinite wherever the cost is undefined."""

_ALIKE = 8  # sides within this factor share one scale, so that angles are true
_MOVES = 400  # of the simplex, in one search


def way_down(cost: Cost, start: Array, slopes: Array) -> Array | None:
    """Return points from the start to a minimum, or None if none is found.

    The search needs no rate, minds no corners, and is blind to the weights' units.
    """
    sizes = np.array([_stride(cost, start, j) for j in (0, 1)])
    sizes = np.copysign(sizes, -slopes)  # so that it sets off as descent would
    trail, settled = [start], False
    for _ in range(2):  # a simplex can collapse early, so it gets a fresh one
        settled = _simplex_search(cost, trail, sizes / 30)
    # A cost that only levels off, as on separable classes, does not rise again beyond,
    # and one that falls to the edge of its domain is undefined just beyond.
    end, journey = trail[-1], trail[-1] - start
    if cost(end) != cost(end):  # a random cost traps the search at a lucky draw
        return None
    if _stays(np.array(trail)):
        journey = sizes
    lowest, beyond = cost(end), [cost(end + t * journey) for t in (1e-4, 0.1, 1)]
    rises = max(beyond) > lowest + 1e-12 * abs(lowest) and beyond[0] < math.inf
    # Close to a minimum the walls are low. Close to a pole they are already high.
    near, far = (
        min(cost(end + t * journey), cost(end - t * journey)) - lowest
        for t in (1e-6, 1e-3)
    )
    pole = near > abs(far) / 5 + 1e-9 * (abs(lowest) + abs(cost(start)))
    return np.array(trail) if settled and rises and not pole else None


def around(cost: Cost, start: Array, slopes: Array, trail: Array | None) -> Array:
    """Return the lower and upper limit of each weight, a row for each."""
    if trail is None or _stays(trail):
        reach = _reach_of_equal_change(cost, start)
        # There is more to see downhill than uphill.
        downhill = -slopes * reach / (abs(slopes * reach).max() or 1)
        centre = start + 0.5 * reach * downhill * (trail is None)
    else:
        shown = np.vstack([trail, _valley_bottom(cost, start, slopes, trail)])
        low, high = shown.min(axis=0), shown.max(axis=0)
        centre, reach = (low + high) / 2, 0.9 * (high - low)
        # A weight that starts near its best value still needs room for the contours.
        rise = cost(start) - cost(trail[-1])
        widths = np.array([_distance(cost, trail[-1], j, rise) for j in (0, 1)])
        reach = np.maximum(reach, np.where(widths < math.inf, widths / 2, reach.max()))
    if reach.max() <= _ALIKE * reach.min():
        reach = np.maximum(reach, [reach.max(), 0.75 * reach.max()])
    return np.column_stack([centre - reach, centre + reach])


def _stays(trail: Array) -> bool:
    """Say whether a trail is too short to suggest a window."""
    sizes = abs(trail[0])
    return bool((np.ptp(trail, axis=0) <= 1e-6 * sizes + 1e-12 * sizes.max()).all())


def _valley_bottom(cost: Cost, start: Array, slopes: Array, trail: Array) -> Array:
    """Return where the cost stops falling straight downhill, as descent first goes."""
    spans = np.ptp(trail, axis=0)
    spans = np.where(spans > 0, spans, spans.max())
    pace, bottom = abs(slopes / spans).max() or 1.0, start
    for length in np.geomspace(0.01, 5, 40):
        point = start - length / pace * slopes
        if not cost(point) < cost(bottom):
            break
        bottom = point
    return bottom


def _along(j: int, length: float) -> Array:
    move: Array = np.eye(2)[j] * length
    return move


def _stride(cost: Cost, start: Array, j: int) -> float:
    """Return how far weight ``j`` can move alone before the cost stops falling."""
    length, here = 1e-6 * abs(start[j]) or 1e-12, cost(start)
    best, stride = here, abs(start[j]) or 1.0
    for _ in range(80):
        height = min(cost(start + _along(j, way * length)) for way in (1, -1))
        if height > best + 1e-13 * abs(best):
            return length if best < here else stride
        best, length = min(best, height), 2 * length
    return stride


def _simplex_search(cost: Cost, trail: list[Array], sizes: Array) -> bool:
    """Extend the trail by Nelder and Mead's method, and say whether it settled."""

    def rated(point: Array) -> tuple[float, Array]:
        return cost(point), point

    corners = [rated(trail[-1] + move) for move in [np.zeros(2), *np.diag(sizes)]]
    for _ in range(_MOVES):
        corners.sort(key=lambda corner: corner[0])
        best, middle, worst = corners
        trail.append(best[1])
        spread = np.ptp([point for _, point in corners], axis=0)
        if (spread <= 1e-9 * (abs(sizes) + abs(best[1] - trail[0]))).all():
            return True
        centre = (best[1] + middle[1]) / 2
        away = centre - worst[1]
        tried = rated(centre + away)
        if tried[0] < best[0]:
            tried = min(tried, rated(centre + 2 * away), key=lambda corner: corner[0])
        elif tried[0] >= middle[0]:
            tried = rated(centre + (away if tried[0] < worst[0] else -away) / 2)
        if tried[0] < worst[0]:
            corners[2] = tried
        else:
            corners[1:] = [rated((best[1] + point) / 2) for _, point in corners[1:]]
    return False


def _change(cost: Cost, point: Array, j: int, length: float) -> float:
    """Return the larger change of the cost, as weight ``j`` moves either way."""
    here = cost(point)
    changes = [abs(cost(point + _along(j, way * length)) - here) for way in (1, -1)]
    return min(changes) if max(changes) == math.inf else max(changes)


def _distance(cost: Cost, point: Array, j: int, change: float) -> float:
    """Return how far weight ``j`` must move alone to change the cost so much."""
    for length in 2.0 ** np.arange(-45, 45, 0.5):
        if _change(cost, point, j, length) >= change > 0:
            return float(length)
    return math.inf


def _reach_of_equal_change(cost: Cost, start: Array) -> Array:
    """With no journey to go by, let each side change the cost about as much."""
    most = 2 * max(1.0, abs(start).max())
    change = min(_change(cost, start, j, most) for j in (0, 1))
    reach: Array = np.array([_distance(cost, start, j, change) for j in (0, 1)])
    return reach.clip(np.maximum(abs(start), 1e-9 * most), most)
