"""When a run has converged, and when it has diverged.

A small gradient proves nothing, since "small" depends on units, and level ground may
be far from any minimum. So :meth:`StoppingRule.is_over` asks three questions, and this
file has a part for each:

1. Is there a bottom here? In every direction, a negligible step must pass it.
2. Is it a false one: a shelf, a slope lost in rounding, or a funnel?
3. Are the weights escaping, towards a limit that the cost never reaches?

The first is the test. The other two are exceptions, and can be skipped on a first read.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gdlab._checks import Array
from gdlab.finite_differences import UNDEFINED, or_nan
from gdlab.objectives.base import Objective, Point
from gdlab.objectives.classification import Logistic, Softmax
from gdlab.objectives.linear import LinearObjective
from gdlab.objectives.penalized import Penalized
from gdlab.optimizers.base import Optimizer

DIVERGENCE_FACTOR = 1e10
_FEW_WEIGHTS = 12  # up to here we try every axis, and beyond it conjugate gradients
_CHEAP_HESSIAN = 200  # weights
_UNDERFLOW = 1e-300
_SLIGHT = 1e-9  # a share of the cost that no reader would miss
_ROUNDING = 1e-13  # a share of the cost that a long sum can lose
_ASIDE = 0.7  # a shift to weights that are unlikely to be special


class _Demands(NamedTuple):
    share: float  # of tol, for the digits of the weights
    rounding: float  # the relative change of a weight that counts as rounding
    directions: int  # to try, if the weights are many


# While steps remain we ask for more than we must, since more can be had.
_ON_THE_WAY, _AT_THE_END = _Demands(1e-4, 1e-15, 3), _Demands(1, 3e-14, 20)


class StoppingRule:
    """The two tests that :func:`minimize` describes, for one run."""

    def __init__(
        self, objective: Objective, method: Optimizer, start: Point, tol: float
    ) -> None:
        self.objective, self.method, self.tol = objective, method, tol
        self.start, self.first_cost = start.theta, start.cost
        self._alarm = DIVERGENCE_FACTOR * abs(start.cost)
        self._before = start.theta, 0 * start.theta  # the last test's weights, slopes
        self._marks = [(start.theta, start.cost)]  # where the cost last really changed
        self.escaped = False

    def diverged(self, cost: float) -> bool:
        return not math.isfinite(cost) or (cost > self._alarm and cost > self._ceiling)

    def is_over(self, point: Point, k: int, *, last: bool) -> bool:
        """Say whether the run has converged after ``k`` updates, or has escaped."""
        if self.tol == 0:
            return False
        here = _Probe(self, point, k, _AT_THE_END if last else _ON_THE_WAY)
        over = self._has_arrived(here, last) and not _is_false_bottom(here)
        if not getattr(getattr(self.objective, "penalty", None), "strength", 0):
            self._look_for_escape(here, over)  # a penalty would stop one
        return over

    def _has_arrived(self, here: "_Probe", last: bool) -> bool:
        if not np.isfinite(here.slopes).all():
            return False
        if not here.slopes.any() or _is_at_the_origin(here):
            return True
        if not (last or self._may_be_near(here)):
            return False
        if _bottom(here, weight=abs(here.theta).min()) is not None:
            return True
        return last and _has_a_bottom_but_for_zeros(here)

    def _may_be_near(self, here: "_Probe") -> bool:
        """Spare the probe while the last steps show that much remains to be gained."""
        theta, slopes = here.theta, here.slopes
        moved, bend = theta - self._before[0], slopes - self._before[1]
        self._before = theta, slopes
        step = _ON_THE_WAY.share * self.tol * abs(theta).min()
        step = step + 10 * _ON_THE_WAY.rounding * abs(theta)
        negligible = self.tol**2 * abs(here.cost) + np.vdot(abs(slopes), step)
        # What remains is about ‖∇J‖² / curvature, with ‖bend‖² / (moved · bend) for it.
        remains = np.vdot(slopes, slopes) * np.vdot(moved, bend)
        return bool(remains <= negligible * np.vdot(bend, bend))

    def _look_for_escape(self, here: "_Probe", over: bool) -> None:
        """Look at each test, since rounding later sends the weights wandering."""
        # A huge constant in the cost must not make the whole fall look slight.
        scale = min(abs(here.cost), 1e6 * abs(self.first_cost - here.cost))
        if abs(here.cost - self._marks[-1][1]) > 1e-10 * scale:
            self._marks = [self._marks[-1], (here.theta, here.cost)]
            self.escaped = False
        as_low = (w for w, cost in self._marks if abs(cost - here.cost) <= 1e-8 * scale)
        self.escaped = (
            self.escaped
            or any(_is_escaping(here, earlier, over) for earlier in as_low)
            or (over and _has_split_off_a_class(here))
        )

    @cached_property
    def model(self) -> LinearObjective | None:
        """The linear model under any penalties, or None for a cost of another kind."""
        model = self.objective
        while isinstance(model, Penalized):
            model = model.smooth
        return model if isinstance(model, LinearObjective) else None

    @cached_property
    def units(self) -> Array | float:
        """The mean square of each column, which undoes a linear model's units."""
        if (model := self.model) is None:
            return 1.0
        rows = model.X[:: 1 + len(model.X) // 5000]  # a rough size will do
        squares = np.einsum("ij,ij->j", rows, rows) / len(rows)
        return np.broadcast_to(np.where(squares > 0, squares, 1), model.shape[::-1]).T

    @cached_property
    def _ceiling(self) -> float:
        """A second bar, since the start's cost may be a minimum of almost 0."""
        places = 0 * self.start, self.start + _ASIDE
        sizes = (_size_of_cost(self.objective, theta) for theta in places)
        return DIVERGENCE_FACTOR * next((size for size in sizes if size > 0), 0.0)


def is_due(k: int, epoch: int) -> bool:
    """Say whether to test now: each epoch, every 2nd from 32, every 4th from 64..."""
    n, left = divmod(k, epoch)
    return left == 0 and (n < 32 or n % (1 << (n.bit_length() - 5)) == 0)


def has_blown_up(objective: Objective, theta: Array, cost: float) -> bool:
    """Say whether a NaN in a gradient comes from a run that is diverging anyway."""
    huge = not (abs(cost) < 1e100 and abs(theta).max() < 1e100)
    return huge or cost > 10 * _size_of_cost(objective, 0 * theta) >= 0


def _size_of_cost(objective: Objective, theta: Array) -> float:
    size = float(abs(or_nan(objective.value, theta)).max())
    return size if size < math.inf else math.nan


class _Probe:
    """One point of a run, and the ground around it, which is NaN where undefined."""

    def __init__(
        self, rule: StoppingRule, point: Point, k: int, demands: _Demands
    ) -> None:
        self.rule, self.k, self.demands = rule, k, demands
        self.theta, self.cost = point.theta, point.cost
        self.slopes = rule.method.residual(rule.objective, point, k)

    def cost_at(self, theta: Array) -> float:
        return float(or_nan(lambda w: self.rule.objective.at(w).cost, theta).max())

    def rise_at(self, theta: Array) -> float:
        return self.cost_at(theta) - self.cost

    def slopes_at(self, theta: Array) -> Array:
        cost, method = self.rule.objective, self.rule.method
        return or_nan(lambda w: method.residual(cost, cost.at(w), self.k), theta)

    def bend(self, way: Array, h: float) -> Array:
        """Return what a step of ``h`` along ``way`` adds to the gradient."""
        return self.slopes_at(self.theta + h * way) - self.slopes if way.any() else way


# 1. Is there a bottom here?


def _bottom(here: _Probe, weight: float) -> Array | None:
    """Return the minimum, if it is a negligible step away in every direction.

    Each direction is followed to its own bottom, as if the cost were a parabola.
    A step is negligible if it gains almost nothing, or is tiny beside ``weight``.
    """
    theta, few = here.theta, here.theta.size <= _FEW_WEIGHTS
    negligible = _negligible(here, weight)
    if not few and _is_far_up_a_slope(here, negligible.fall):
        return None
    best, gradient = theta, here.slopes  # the bottom so far, and the gradient there
    tried: list[tuple[Array, Array]] = []
    queue = list(range(theta.size if few else here.demands.directions))
    for place, i in enumerate(queue):
        way = _conjugate(_direction(here, i, gradient), tried, gradient)
        slope, noise = -np.vdot(gradient, way), np.vdot(negligible.slopes, abs(way))
        if slope <= noise and not few:
            if i > 1 or here.rule.model:
                break
            continue  # the weights' own scales have yet to be tried
        if (bend := _upturn(here, way, slope, noise, negligible)) is not None:
            distance = slope / np.vdot(bend, way)
            best, gradient = best + distance * way, gradient + distance * bend
            tried.append((way, bend))
        elif slope > noise or _drop_along(here, best, way) > 1e6 * negligible.fall:
            return None
        elif few and place < theta.size - 1:
            queue.append(i)  # level by itself, it may lead down a crease with the rest
    # Digits of the weights count only if nothing would be left of the cost.
    gain = np.vdot(here.slopes, theta - best) / 2
    unfinished = negligible.fall * theta.size < gain < 0.999 * abs(here.cost)
    return None if few and unfinished else best


class _Negligible(NamedTuple):
    slopes: Array  # as large as rounding the weights would make them
    fall: float  # of the cost
    step: float  # of the weights
    longest: float  # a longer step always counts, whatever constant the cost holds


def _negligible(here: _Probe, weight: float) -> _Negligible:
    """Return what is too small to count here, by ``tol`` or because of rounding."""
    tol, rounding, size = here.rule.tol, here.demands.rounding, abs(here.theta)
    nudge = 1e-11  # of each weight: far above rounding, so that its effect shows
    ahead = here.bend(size, nudge)
    noise = abs(ahead) * rounding / nudge
    if here.rule.model is None:
        # Ten nudges change a smooth slope far more than one. A jump is not noise.
        noise *= abs(here.bend(size, 1e-10)) > 2 * abs(ahead)
        # Add the slopes left of a weight that cancels out.
        jitter = 4 * abs(ahead + here.bend(size, -nudge))
        noise += np.fmin(jitter, rounding * abs(here.cost) / np.fmax(size, 1))
    noise = np.nan_to_num(noise, posinf=0)
    return _Negligible(
        slopes=noise,
        fall=tol**2 * abs(here.cost) + rounding * float(np.vdot(noise, size)),
        step=here.demands.share * tol * weight,
        longest=math.sqrt(tol) / 10 * max(1, size.max()),
    )


def _direction(here: _Probe, i: int, slopes: Array) -> Array:
    """Return axis i of a few weights; of many, the gradient freed of its units."""
    if here.theta.size <= _FEW_WEIGHTS:
        return np.asarray(np.eye(here.theta.size)[i].reshape(here.theta.shape))
    # With no columns to show the units, each weight's own size may.
    scale = here.theta**2 if i == 1 and not here.rule.model else 1 / here.rule.units
    return np.asarray(slopes * scale)


def _conjugate(way: Array, tried: list[tuple[Array, Array]], slopes: Array) -> Array:
    """Turn ``way`` so that it undoes no earlier move, and leads downhill."""
    for earlier, bend in tried:
        way = way - earlier * np.vdot(way, bend) / np.vdot(earlier, bend)
    sign = math.copysign(1, -np.vdot(slopes, way))
    return sign * way / float(abs(way).max() or 1)


def _upturn(
    here: _Probe, way: Array, slope: Any, noise: Any, negligible: _Negligible
) -> Array | None:
    """Return the Hessian times ``way``, if the cost turns up within a negligible step.

    We look a hundred times as far, because a corner turns up too but does not go
    on steepening. If we meet a wall, or leave the cost's domain, we look closer.
    """
    steep, step = max(slope, noise), negligible.step
    reach = np.fmin(negligible.fall / steep, negligible.longest)
    if step > reach and np.vdot(here.bend(way, step), way) >= slope:
        reach = step
    h = 100 * reach
    for _ in range(20):
        bend = here.bend(way, h)
        turn = np.vdot(bend, way)  # what the slope along ``way`` has gained
        if 100 * steep < turn < math.inf and (
            here.rule.model is not None  # whose losses have no walls
            # A parabola has a third of the turn at a third of the way.
            or turn / 1e3 < np.vdot(here.bend(way, h / 3), way) < turn / 1.2
        ):
            return np.asarray(bend / h)
        levelled = abs(turn - steep) < steep / 2  # the slope has just come to 0
        if -steep <= turn <= 100 * steep and not levelled:
            break  # with no wall and no level ground, the bottom is simply too far off
        h /= 30
    return None


def _drop_along(here: _Probe, theta: Array, way: Array) -> float:
    """Return the most that the cost falls on a long walk over level ground."""
    strides = abs(theta).max() * np.r_[0, 1, -1, 0.7, -0.7, 0.3, -0.3, 0.1, -0.1]
    costs = [here.cost_at(theta + stride * way) for stride in strides]
    if here.rule.model:
        costs.append(here.cost_at(here.rule.model._solved_step(theta)))
    return costs[0] - min(filter(math.isfinite, costs), default=0)


def _is_far_up_a_slope(here: _Probe, fall: float) -> bool:
    """Try shrinking all weights: a few directions can miss one that was thrown far."""
    outward = float(np.vdot(here.slopes, here.theta))  # the slope as they all grow
    if not 1e-9 * outward > fall > 0:
        return False  # changing their ninth digit would gain nothing
    # Far up a slope, most of it is still there after changing their sixth.
    return bool(np.vdot(here.bend(here.theta, -1e-6), here.theta) > -outward / 2)


def _is_at_the_origin(here: _Probe) -> bool:
    """Near a minimum at 0, only the start can say what is small."""
    small = here.rule.tol * min(1, abs(here.rule.start).max())
    return abs(here.theta).max() < small and not here.slopes_at(0 * here.theta).any()


def _has_a_bottom_but_for_zeros(here: _Probe) -> bool:
    """A weight on its way to 0 is no measure of a step: use the smallest other one."""
    theta = here.theta
    if (best := _bottom(here, weight=abs(theta).max())) is None:
        return False
    # Keep those whose best value is clear of the error in finding it.
    kept = abs(best) > 1e-5 * abs(best - theta).max() + 2e-13 * abs(theta).max()
    # Setting the rest to 0 must matter less than shaking every weight's 4th digit.
    # It matters more if one is a variance, or is in tiny units.
    shaken = theta * (1 + 1e-4 * np.cos(np.arange(theta.size)).reshape(theta.shape))
    harmless = np.fmax(abs(here.rise_at(shaken)), _SLIGHT * abs(here.cost))
    if not (kept.any() and abs(here.rise_at(theta * kept)) <= harmless):
        return False
    return _bottom(here, weight=abs(best)[kept].min()) is not None


# 2. Is it a false one?


def _is_false_bottom(here: _Probe) -> bool:
    level = _level_weights(here)
    if level.all() and _is_a_shelf(here):
        return True
    if level.any() and (
        _ends_softly(here, level, -1)
        or _ends_softly(here, level, 1)
        or _always_underflows(here, level)
    ):
        return True
    return _is_a_funnel(here)


def _level_weights(here: _Probe) -> np.ndarray:
    """Mark the weights with no slope, here or to one side. A bottom has one on both."""
    if (level := abs(here.slopes) <= _UNDERFLOW).any():
        h = 1e-9 * max(1, abs(here.theta).max()) * level
        sides = (abs(here.slopes_at(here.theta + side)) for side in (h, -h))
        level &= np.fmin(*sides) <= _UNDERFLOW
    return level


def _is_a_shelf(here: _Probe) -> bool:
    """Say whether the start is lower, or smaller, larger or opposite weights are.

    A cost has a shelf where it is clipped, or returns 1e10 outside its domain.
    """
    if here.cost > (first := here.rule.first_cost) + _SLIGHT * abs(first):
        return True
    theta = here.theta if here.theta.any() else here.theta + 1
    factors = np.outer([1, -1], 10 ** np.linspace(-3, 3, 13)).flat
    return any(here.rise_at(t * theta) < -1e-6 * abs(here.cost) for t in factors)


def _ends_softly(here: _Probe, level: np.ndarray, sign: int) -> bool:
    """Shrink (-1) or stretch (1) the level weights, to the edge of the level ground.

    At a hinge or a dead unit a slope sets in at once. One that has faded, as a
    sigmoid's does, returns from almost nothing.
    """
    theta = here.theta

    def look(powers_of_ten: float) -> tuple[float, float]:
        """Return the change of cost, and the steepest slope that has returned."""
        moved = np.where(level, 10.0 ** (sign * powers_of_ten) * theta, theta)
        slope = abs(here.slopes_at(moved) * level).max()
        return abs(here.rise_at(moved)), slope * (slope > _UNDERFLOW)

    if not (outer := next((float(n) for n in range(1, 13) if any(look(n))), 0)):
        return False
    inner = outer - 1
    for _ in range(16):  # bisect for the edge
        middle = (inner + outer) / 2
        inner, outer = (inner, middle) if any(look(middle)) else (middle, outer)
    # The slope just past the edge, times the weights' size there, is a change of cost.
    edge = look(outer + 1e-4)[1] * 10 ** (sign * outer) * abs(theta * level).max()
    rises = (look(outer + beyond)[0] for beyond in (0.01, 0.03, 0.1, 0.3, 1))
    rise = max(filter(math.isfinite, rises), default=0)  # the domain may end
    rounding = _ROUNDING * abs(here.cost)
    # Further on the cost does change, yet at the edge its slope is next to nothing.
    soft = rise > rounding and edge < min(rounding, 1e-6 * rise) + 1e-11 * rise
    return bool(soft or 0 < edge < 1e-200)


def _always_underflows(here: _Probe, level: np.ndarray) -> bool:
    """A narrow well may lie anywhere, if the cost reads the level weights at all."""
    spoilt = np.where(level, np.nan, here.theta)
    if here.rule.model or not math.isnan(here.cost_at(spoilt)):
        return False  # a NaN in them would have reached a cost that reads them
    return all(underflows(here.rule.objective, here.theta / t) for t in (1, 1e4))


def underflows(objective: Objective, theta: Array) -> bool:
    try:
        with np.errstate(under="raise"):
            objective.value(theta)
    except UNDEFINED as error:
        return "underflow" in str(error)
    return False


def _is_a_funnel(here: _Probe) -> bool:
    """Say whether the weights' tenth digit lifts the cost above ordinary ground.

    So it does when a variance has shrunk as near to 0 as rounding lets it.
    """
    if here.rule.model:
        return False
    start = here.rule.start
    places = (1 + 1e-10) * here.theta, start, start + _ASIDE, 0 * start
    rise, *depths = (abs(here.rise_at(theta)) for theta in places)
    return math.inf > rise > 2 * max(filter(math.isfinite, depths), default=rise)


# 3. Are the weights escaping?


def _is_escaping(here: _Probe, earlier: Array, over: bool) -> bool:
    """Say whether weights have grown for no gain, and the cost will never turn up.

    Some strides on, a bottom has risen on both sides. A limit has risen only
    behind, and far faster than the parabola of a hinge.
    """
    theta, size = here.theta, abs(here.cost)
    if not (abs(theta) > 1.01 * abs(earlier) + 1e-9 * abs(theta).max()).any():
        return False
    way = 8 * (theta - earlier)
    ahead, gain, behind = map(here.rise_at, (theta + way, earlier, theta - way))
    lopsided = behind > 1e4 * max(ahead, gain, 1e-14 * size)
    if lopsided:  # a limit rises out of rounding by degrees, and a corner at once
        rises = (here.rise_at(theta - way * k / 32) for k in range(1, 33))
        first = next((rise for rise in rises if rise > _ROUNDING * size), 0)
        lopsided = first < max(1e-4 * behind, _SLIGHT * size)
    return lopsided or bool(over and np.vdot(here.slopes_at(theta + way), way) < 0)


def _has_split_off_a_class(here: _Probe) -> bool:
    """Say whether a linear classifier has lost its curvature in some direction.

    Then only rows that it is all but sure of depend on that direction. This finds an
    escape that was complete before the rest of the fit, so that no growth is seen.
    """
    model, theta = here.rule.objective, here.theta
    if not isinstance(model, Logistic | Softmax) or theta.size > _CHEAP_HESSIAN:
        return False
    slight = _SLIGHT * here.cost
    if not model.loss(model._scores(theta), model.y).min() < slight:
        return False
    sizes = np.sqrt(here.rule.units).ravel()
    now, unsure = (
        np.linalg.eigvalsh(model.hessian(w) / np.outer(sizes, sizes))
        for w in (theta, 0 * theta)
    )
    # Directions with no curvature at θ = 0 never had any to lose.
    return bool((now < slight * unsure)[unsure > 1e-5 * unsure.max()].any())
