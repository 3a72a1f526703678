"""Searching, by stronger means, for the cost that a run could have reached."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from gdlab import (
    L1,
    AbsoluteError,
    Box,
    Huber,
    LeastSquares,
    Newton,
    Objective,
    descend,
)
from gdlab._checks import Array
from gdlab.diagnosis.runs.budget import Metered, affordable
from gdlab.diagnosis.runs.ingredients import joined, parts
from gdlab.diagnosis.runs.probes import nudged, scales, size_of
from gdlab.finite_differences import or_nan
from gdlab.objectives.linear import LinearObjective
from gdlab.optimizers.newton import MAX_NEWTON_WEIGHTS

_BFGS_LIMIT = 100  # weights
_NEWTON_WORK = 2e9  # rows × weights², for one Hessian


class Optimum(NamedTuple):
    """The lowest point found, and whether the search came to rest there."""

    theta: Array
    cost: float
    settled: bool


def suits_newton(model: LinearObjective) -> bool:
    """Say whether the model's Hessian is cheap enough to form again and again."""
    weights = int(np.prod(model.shape))
    return weights <= MAX_NEWTON_WEIGHTS and len(model.y) * weights**2 <= _NEWTON_WORK


def convex_optimum(objective: Objective, model: LinearObjective, end: Array) -> Optimum:
    """Return the minimum of a linear model's cost; ``objective`` is metered."""
    meter, penalties = parts(objective)
    assert isinstance(meter, Metered)
    most = affordable(model, end.size // 10 + 1, 1000)
    found = Optimum(np.zeros_like(end), np.inf, False)
    for stand_in in _stand_ins(model):
        cost = joined(Metered(stand_in, meter.deadline), penalties)
        if cost.differentiable and suits_newton(model):
            found = _newton(cost, found.theta)
        else:
            found = search(cost, found.theta, most, _units(model, end))
    if isinstance(model, Huber) and not found.settled:  # too few rows curve for Newton
        found = search(objective, found.theta, most, _units(model, end))
    best = min(found.theta, end, key=lambda weights: objective.at(weights).cost)
    least = objective.at(best).cost
    if suits_newton(model) and not penalties:
        lower = objective.at(model._solved_step(best))
        if lower.cost < 0.999 * least and least > 1e-12 * model.y.var():
            return Optimum(lower.theta, lower.cost, isinstance(model, LeastSquares))
    return Optimum(best, least, found.settled)


def _newton(cost: Objective, start: Array) -> Optimum:
    last = np.inf
    for step in descend(cost, Newton(1), start):
        settled = last - step.cost <= 1e-10 * step.cost
        if settled or step.k == 40:
            break
        last = step.cost
    return Optimum(step.theta, step.cost, settled)


class _Rounded(LinearObjective):
    """The loss height × √(r² + width²), which curves everywhere."""

    def __init__(self, model: LinearObjective, width: float, height: float) -> None:
        super().__init__(model.X, model.y)
        self.width, self.height = width, height

    def loss(self, scores: Array, y: Array) -> Array:
        return np.asarray(self.height * np.hypot(scores - y, self.width))

    def slope(self, scores: Array, y: Array) -> Array:
        return np.asarray(self.height * (scores - y) / np.hypot(scores - y, self.width))

    def hessian(self, theta: ArrayLike) -> Array:
        sizes = np.hypot(self.X @ np.asarray(theta) - self.y, self.width)
        return self._weighted_gram(self.height * self.width**2 / sizes**3)


def _stand_ins(model: LinearObjective) -> list[Objective]:
    """Return costs for Newton to minimise in turn, as it needs some curvature."""
    if not isinstance(model, AbsoluteError | Huber):
        return [model]
    spread = float(model.y.std()) or size_of(model.y)
    widths = spread * np.logspace(0, -8, 9)
    if isinstance(model, Huber):
        widths = widths[widths > model.threshold]
        return [*(_Rounded(model, width, model.threshold) for width in widths), model]
    # With many rows the corners blur together, and rounding them changes less.
    return [_Rounded(model, w, 1) for w in widths[: 9 if len(model.y) < 1e4 else 5]]


def _units(model: LinearObjective, theta: Array) -> Array:
    """Return the size of weight at which each column begins to matter."""
    sizes = np.sqrt(np.einsum("ij,ij->j", model.X, model.X) / len(model.X))
    units = size_of(model.y) / np.where(sizes > 0, sizes, 1)
    return np.broadcast_to(units, theta.T.shape).T


def local_optimum(objective: Objective, theta: Array, most: int) -> Optimum:
    """Search from a nudged start until that gains nothing, so no saddle holds us."""
    best = Optimum(theta, objective.at(theta).cost, False)
    for attempt in range(7):
        # Weights may share a scale, or be ohms beside farads, or lie in a narrow well.
        kind = attempt % 3
        start = nudged(best.theta, 1e-8 if kind == 2 else 1e-3, attempt)
        units = [None, abs(start) / 100, scales(start) / 1e4][kind]
        found = search(objective, start, most, units)
        gain, moved = best.cost - found.cost, np.abs(found.theta - best.theta).max()
        if gain > 0:
            best = found
        still = gain <= 1e-5 * abs(best.cost) or moved < 1e-7 * size_of(scales(theta))
        if attempt > 1 and (still or not found.settled):
            return best._replace(settled=bool(still and np.isfinite(found.cost)))
    return best._replace(settled=False)


def by_newton(objective: Objective, found: Optimum) -> Optimum:
    """Let exact curvatures look along a valley too flat for gradients to reveal."""
    with suppress(ValueError, ArithmeticError):  # such as a cost with no Hessian
        if found.settled and objective.differentiable:
            *_, end = islice(descend(objective, Newton(), found.theta), 6)
            gain = found.cost - end.cost
            # In one convex valley, half of the way brings over half of the gain.
            half = found.cost - objective.at((found.theta + end.theta) / 2).cost
            if 2 * half > gain > 1e-4 * abs(found.cost):
                return Optimum(end.theta, end.cost, True)
    return found


def along_ridge(objective: Objective, found: Optimum) -> Optimum:
    """Follow a sharp valley floor, on whose corner every line search sticks.

    The shortest blend of the gradients nearby leads downhill on all sides at once.
    """
    theta, cost, _ = found
    for _ in range(50):
        places = [nudged(theta, 1e-7, seed) for seed in range(theta.size + 2)]
        places += [2 * theta - place for place in places]
        slopes = np.array([or_nan(objective.gradient, p).ravel() for p in places]).T
        if not 0 < (steepest := abs(slopes).max()) < np.inf:
            break
        rows = np.vstack([slopes / steepest, np.ones(len(places))])
        shares = optimize.nnls(rows, np.eye(len(rows))[-1], maxiter=10_000)[0]
        way = (slopes @ shares).reshape(theta.shape)
        way *= size_of(scales(theta)) / (size_of(way) or 1)
        start, before = theta, cost
        for stride in np.geomspace(1e-5, 1, 18):
            if not (lower := objective.at(start - stride * way).cost) < cost:
                break
            theta, cost = start - stride * way, lower
        if before - cost <= 1e-7 * abs(cost):
            break
    gained = found.cost - cost > 1e-4 * abs(found.cost)
    return found._replace(theta=theta, cost=cost) if gained else found


class _SpentError(Exception):
    """A search has used all its evaluations."""


def search(
    objective: Objective, start: Array, most: int, units: Array | None = None
) -> Optimum:
    """Run SciPy's quasi-Newton search on θ / units, for ``most`` evaluations at most.

    An L1 penalty is made smooth by writing θ as u − v, with u and v at least 0.
    """
    (smooth, penalties), shape = parts(objective), start.shape
    if units is None:
        units = np.full(shape, max(size_of(start), 0.1) / 100)
    units, prices = units.ravel(), np.zeros(start.size)
    lower, upper = np.full(start.size, -np.inf), np.full(start.size, np.inf)
    for penalty in penalties:
        if isinstance(penalty, Box):
            lower = np.maximum(lower, penalty.proximal(lower.reshape(shape), 1).ravel())
            upper = np.minimum(upper, penalty.proximal(upper.reshape(shape), 1).ravel())
        elif isinstance(penalty, L1):
            prices += penalty.gradient(np.ones(shape)).ravel()
        else:
            smooth = smooth + penalty
    box, split = (lower, upper), prices.any()
    x, lower, upper = np.clip(start.ravel(), *box) / units, lower / units, upper / units
    if split:
        x, lower, upper = (
            np.maximum(np.r_[u, -v], 0)
            for u, v in [(x, x), (lower, upper), (upper, lower)]
        )
    best, least, scale, count = start, np.inf, 0.0, 0

    def evaluate(x: Array) -> tuple[float, Array]:
        nonlocal best, least, scale, count
        if (count := count + 1) > most:
            raise _SpentError
        u, v = np.split(x, 2) if split else (x, 0)
        theta = np.clip((u - v) * units, *box).reshape(shape)
        point = smooth.at(theta)
        cost = point.cost + float(prices @ ((u + v) * units))
        slopes = np.ravel(point.gradient)
        if not (np.isfinite(cost) and np.isfinite(slopes).all()):
            return np.inf, np.zeros_like(x)
        if cost < least:
            best, least = theta, cost
        slopes = units * ([prices + slopes, prices - slopes] if split else slopes)
        scale = scale or size_of(slopes)
        return cost / scale, np.ravel(slopes) / scale

    settings: dict[str, object] = {"options": {"maxiter": most, "gtol": 1e-10}}
    if x.size > _BFGS_LIMIT or np.isfinite([lower, upper]).any():
        options = {"maxiter": most, "gtol": 1e-10, "ftol": 1e-14, "maxcor": 30}
        settings = {"options": options, "bounds": optimize.Bounds(lower, upper)}
    with suppress(_SpentError):
        optimize.minimize(evaluate, x, jac=True, **settings)
    cost = objective.at(best).cost if least < np.inf else np.inf
    return Optimum(best, cost, count <= most)
