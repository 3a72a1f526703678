"""When a run has converged, and when it has diverged.

A small gradient proves nothing, since "small" depends on units, and level ground may
be far from any minimum. So :class:`StoppingRule` sends out a :class:`_Probe`, which
asks of one direction after another: would a negligible step pass the bottom?
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gdlab._checks import Array
from gdlab.finite_differences import UNDEFINED, or_nan
from gdlab.objectives.base import Objective, Point
from gdlab.objectives.linear import LinearObjective
from gdlab.objectives.penalized import Penalized
from gdlab.optimizers.base import Optimizer

DIVERGENCE_FACTOR = 1e10
_FEW_WEIGHTS = 12  # up to here we try every axis, and beyond it conjugate gradients
_UNDERFLOW = 1e-300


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
        self._start, self._before = start.theta, (start.theta, 0 * start.theta)
        self._alarm = DIVERGENCE_FACTOR * abs(start.cost)
        self.first_cost = start.cost
        self._marks = [(start.theta, start.cost)]  # where the cost last really changed
        self.escaped = False

    def diverged(self, cost: float) -> bool:
        return not math.isfinite(cost) or (cost > self._alarm and cost > self._ceiling)

    def is_over(self, point: Point, k: int, *, last: bool) -> bool:
        """Say whether the run has converged after ``k`` updates, or has escaped."""
        if self.tol == 0:
            return False
        probe = _Probe(self, point, k, _AT_THE_END if last else _ON_THE_WAY)
        known = bool(np.isfinite(probe.slopes).all())
        over = known and self._has_arrived(probe, last)
        over = over and not (probe.has_faded() or probe.is_in_a_funnel(self._start))
        if not getattr(getattr(self.objective, "penalty", None), "strength", 0):
            self._look_for_escape(probe, over)  # a penalty would stop one
        return over

    def _look_for_escape(self, probe: "_Probe", over: bool) -> None:
        """Look at each test, since rounding later sends the weights wandering."""
        point = probe.point
        # A huge constant in the cost must not make the whole fall look slight.
        scale = min(abs(point.cost), 1e6 * abs(self.first_cost - point.cost))
        if abs(point.cost - self._marks[-1][1]) > 1e-10 * scale:
            self._marks = [self._marks[-1], (point.theta, point.cost)]
            self.escaped = False
        self.escaped = self.escaped or any(
            abs(cost - point.cost) <= 1e-8 * scale and probe.is_escaping(theta, over)
            for theta, cost in self._marks
        )

    def _has_arrived(self, probe: "_Probe", last: bool) -> bool:
        point, theta = probe.point, probe.point.theta
        if not probe.slopes.any():
            return True
        # Near a minimum at 0, only the start can say what is small.
        near_zero = abs(theta).max() < self.tol * min(1, abs(self._start).max())
        if near_zero and not probe.slopes_at(0 * theta).any():
            return True
        if not (last or self._may_be_near(point, probe.slopes)):
            return False
        if probe.bottom(weight=abs(theta).min()) is not None:
            return True
        # A weight on its way to 0 is no measure of a step: use the smallest other one.
        if not last or (best := probe.bottom(weight=abs(theta).max())) is None:
            return False
        zero = 1e-5 * abs(best - theta).max() + 2e-13 * abs(theta).max()
        others = abs(best)[abs(best) > zero]
        # A variance, or a weight in tiny units, matters more than others' 4th digits.
        shaken = 1 + 1e-4 * np.cos(np.arange(theta.size)).reshape(theta.shape)
        places = theta * (abs(best) > zero), theta * shaken
        zeroed, slight = (abs(probe.cost_at(w) - point.cost) for w in places)
        if not zeroed <= np.fmax(slight, 1e-9 * abs(point.cost)):
            return False
        return others.size > 0 and probe.bottom(weight=others.min()) is not None

    def _may_be_near(self, point: Point, slopes: Array) -> bool:
        """Spare the probe while the last steps show that much remains to be gained."""
        s, y = point.theta - self._before[0], slopes - self._before[1]
        self._before = point.theta, slopes
        step = _ON_THE_WAY.share * self.tol * abs(point.theta).min()
        step = step + 10 * _ON_THE_WAY.rounding * abs(point.theta)
        negligible = self.tol**2 * abs(point.cost) + np.vdot(abs(slopes), step)
        # What remains is about ‖∇J‖² over the curvature, which is about yᵀy / sᵀy.
        return bool(
            np.vdot(slopes, slopes) * np.vdot(s, y) <= negligible * np.vdot(y, y)
        )

    @cached_property
    def model(self) -> LinearObjective | None:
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
        places = 0 * self._start, self._start + 0.7
        sizes = (_size_of_cost(self.objective, theta) for theta in places)
        return DIVERGENCE_FACTOR * next((size for size in sizes if size > 0), 0.0)


class _Probe:
    """The ground around one point, explored by asking for the gradient nearby."""

    def __init__(
        self, rule: StoppingRule, point: Point, k: int, demands: _Demands
    ) -> None:
        self.rule, self.point, self.k, self.demands = rule, point, k, demands
        self.slopes = rule.method.residual(rule.objective, point, k)

    def slopes_at(self, theta: Array) -> Array:
        cost, method = self.rule.objective, self.rule.method
        return or_nan(lambda w: method.residual(cost, cost.at(w), self.k), theta)

    def is_escaping(self, earlier: Array, over: bool) -> bool:
        """Say whether weights have grown for no gain, and the cost will never turn up.

        Some strides on, a bottom has risen on both sides. A limit has risen only
        behind, and far faster than the parabola of a hinge.
        """
        theta, cost = self.point.theta, self.point.cost
        if not (abs(theta) > 1.01 * abs(earlier) + 1e-9 * abs(theta).max()).any():
            return False
        way = 8 * (theta - earlier)
        places = theta + way, earlier, theta - way
        ahead, gain, behind = (self.cost_at(place) - cost for place in places)
        lopsided = behind > 1e4 * max(ahead, gain, 1e-14 * abs(cost))
        if lopsided:  # a limit rises out of rounding by degrees, and a corner at once
            rises = (self.cost_at(theta - way * k / 32) - cost for k in range(1, 33))
            first = next((rise for rise in rises if rise > 1e-13 * abs(cost)), 0)
            lopsided = first < max(1e-4 * behind, 1e-9 * abs(cost))
        return lopsided or bool(over and np.vdot(self.slopes_at(theta + way), way) < 0)

    def is_in_a_funnel(self, start: Array) -> bool:
        """Say whether the weights' tenth digit lifts the cost above ordinary ground.

        So it does when a variance has shrunk as near to 0 as rounding lets it.
        """
        if self.rule.model:
            return False
        places = (1 + 1e-10) * self.point.theta, start, start + 0.7, 0 * start
        rise, *depths = (abs(self.cost_at(w) - self.point.cost) for w in places)
        return math.inf > rise > 2 * max(filter(math.isfinite, depths), default=rise)

    def has_faded(self) -> bool:
        """Say whether level ground is only a shelf, or a slope lost in rounding."""
        cost, theta = self.rule.objective, self.point.theta
        if (level := abs(self.slopes) <= _UNDERFLOW).any():
            h = 1e-9 * max(1, abs(theta).max()) * level  # a bottom rises on both sides
            sides = (abs(self.slopes_at(theta + side)) for side in (h, -h))
            level &= np.fmin(*sides) <= _UNDERFLOW
        if not level.any():
            return False
        first = self.rule.first_cost
        if level.all() and self.point.cost > first + 1e-9 * abs(first):
            return True  # as where a cost returns 1e10 outside its domain
        if level.all() and self._lies_above_other_ground():
            return True
        if self._ends_softly(level, -1) or self._ends_softly(level, 1):
            return True
        # A narrow well may lie anywhere, if the cost reads these weights at all.
        read = math.isnan(self.cost_at(np.where(level, np.nan, theta)))
        always = underflows(cost, theta) and underflows(cost, theta / 1e4)
        return read and always and self.rule.model is None

    def _lies_above_other_ground(self) -> bool:
        """Try smaller, larger and opposite weights, as a clipped cost may need."""
        theta, cost = self.point.theta, self.point.cost
        factors = np.outer([1, -1], 10 ** np.linspace(-3, 3, 13)).flat
        places = (factor * (theta if theta.any() else theta + 1) for factor in factors)
        return any(self.cost_at(w) < cost - 1e-6 * abs(cost) for w in places)

    def _ends_softly(self, level: np.ndarray, way: int) -> bool:
        """Shrink or stretch the level weights, to the edge of the level ground.

        At a hinge or a dead unit a slope sets in at once. One that has faded, as a
        sigmoid's does, returns from almost nothing.
        """
        theta = self.point.theta

        def look(powers_of_ten: float) -> tuple[float, float]:
            """Return the change of cost, and the steepest slope that has returned."""
            moved = np.where(level, 10.0 ** (way * powers_of_ten) * theta, theta)
            change = abs(self.cost_at(moved) - self.point.cost)
            slope = abs(self.slopes_at(moved) * level).max()
            return change, slope * (slope > _UNDERFLOW)

        if not (outer := next((float(n) for n in range(1, 13) if any(look(n))), 0)):
            return False
        inner = outer - 1
        for _ in range(16):
            middle = (inner + outer) / 2
            inner, outer = (inner, middle) if any(look(middle)) else (middle, outer)
        edge = look(outer + 1e-4)[1] * 10 ** (way * outer) * abs(theta * level).max()
        rises = (look(outer + beyond)[0] for beyond in (0.01, 0.03, 0.1, 0.3, 1))
        rise = max(filter(math.isfinite, rises), default=0)  # the domain may end
        rounding = 1e-13 * abs(self.point.cost)
        soft = rise > rounding and edge < min(rounding, 1e-6 * rise) + 1e-11 * rise
        return bool(soft or 0 < edge < 1e-200)

    def bottom(self, weight: float) -> Array | None:
        """Return the minimum, if it is a negligible step away in every direction.

        Each direction is followed to its own bottom, as if the cost were a parabola.
        A step is negligible if it gains almost nothing, or is tiny beside ``weight``.
        """
        theta, few = self.point.theta, self.point.theta.size <= _FEW_WEIGHTS
        noise, fall, step, longest = self._negligible(weight)
        # A few directions can miss a weight that was thrown far up a gentle slope.
        outward = float(np.vdot(self.slopes, theta))
        far = not few and 1e-9 * outward > fall > 0
        if far and np.vdot(self._change(theta, -1e-6), theta) > -outward / 2:
            return None
        best, left = theta, self.slopes  # the bottom so far, and the gradient there
        tried: list[tuple[Array, Array]] = []
        axes = list(range(theta.size if few else self.demands.directions))
        for turn, i in enumerate(axes):
            # With no columns to show the units, each weight's own size may.
            scale = theta**2 if i == 1 and not self.rule.model else 1 / self.rule.units
            way = np.eye(theta.size)[i] if few else left * scale
            way = _conjugate(way.reshape(theta.shape), tried, left)
            slope, lost = -np.vdot(left, way), np.vdot(noise, abs(way))
            if slope <= lost and not few:
                if i > 1 or self.rule.model:
                    break
                continue
            steepness: Any = max(slope, lost)
            reach = np.fmin(fall / steepness, longest)
            if step > reach and np.vdot(self._change(way, step), way) >= slope:
                reach = step
            if (bend := self._upturn(way, steepness, reach)) is not None:
                distance = slope / np.vdot(bend, way)
                best, left = best + distance * way, left + distance * bend
                tried.append((way, bend))
            elif slope > lost or self._drop_along(best, way) > 1e6 * fall:
                return None
            elif few and turn < theta.size - 1:
                axes.append(i)  # level by itself, it may yet lead down along a crease
        # Digits of the weights count only if nothing would be left of the cost.
        gain = np.vdot(self.slopes, theta - best) / 2
        unfinished = fall * theta.size < gain < 0.999 * abs(self.point.cost)
        return None if few and unfinished else best

    def _drop_along(self, theta: Array, way: Array) -> float:
        """Return the most that the cost falls on a long walk over level ground."""
        strides = abs(theta).max() * np.r_[0, 1, -1, 0.7, -0.7, 0.3, -0.3, 0.1, -0.1]
        costs = [self.cost_at(theta + stride * way) for stride in strides]
        if self.rule.model:
            costs.append(self.cost_at(self.rule.model._solved_step(theta)))
        return costs[0] - min(filter(math.isfinite, costs), default=0)

    def cost_at(self, theta: Array) -> float:
        return float(or_nan(lambda w: self.rule.objective.at(w).cost, theta).max())

    def _negligible(self, weight: float) -> tuple[Array, float, float, float]:
        """Return the slopes, fall and step too small to count, and a cap on reach."""
        tol, rounding = self.rule.tol, self.demands.rounding
        size = abs(self.point.theta)
        # The slopes that rounding the weights would make.
        ahead = self._change(size, 1e-11)
        noise = abs(ahead) * rounding / 1e-11
        if self.rule.model is None:
            noise *= abs(self._change(size, 1e-10)) > 2 * abs(ahead)  # or it is a jump
            # Add those left of a weight that cancels out.
            jitter = 4 * abs(ahead + self._change(size, -1e-11))
            noise += np.fmin(jitter, rounding * abs(self.point.cost) / np.fmax(size, 1))
        noise = np.nan_to_num(noise, posinf=0)
        fall = tol**2 * abs(self.point.cost) + rounding * float(np.vdot(noise, size))
        # A constant added to the cost must not make a long step look negligible.
        longest = math.sqrt(tol) / 10 * max(1, size.max())
        return noise, fall, self.demands.share * tol * weight, longest

    def _upturn(self, way: Array, slope: float, reach: float) -> Array | None:
        """Return the Hessian times ``way``, if the cost turns up within ``reach``.

        We look a hundred times as far, because a corner turns up too but does not go
        on steepening. If we meet a wall, or leave the cost's domain, we look closer.
        """
        h = 100 * reach
        for _ in range(20):
            change = self._change(way, h)
            rise = np.vdot(change, way)
            if 100 * slope < rise < math.inf and (
                self.rule.model is not None  # whose losses have no walls
                or rise / 1e3 < np.vdot(self._change(way, h / 3), way) < rise / 1.2
            ):
                return change / h
            if -slope <= rise <= 100 * slope and abs(rise - slope) >= slope / 2:
                break  # it is neither a wall nor level ground, but simply too far off
            h /= 30
        return None

    def _change(self, way: Array, h: float) -> Array:
        """Return what a step of ``h`` along ``way`` adds to the gradient."""
        moved = self.point.theta + h * way
        return self.slopes_at(moved) - self.slopes if way.any() else way


def _conjugate(way: Array, tried: list[tuple[Array, Array]], slopes: Array) -> Array:
    """Turn ``way`` so that it undoes no earlier move, and leads downhill."""
    for earlier, bend in tried:
        way = way - earlier * np.vdot(way, bend) / np.vdot(earlier, bend)
    sign = math.copysign(1, -np.vdot(slopes, way))
    return sign * way / float(abs(way).max() or 1)


def underflows(objective: Objective, theta: Array) -> bool:
    try:
        with np.errstate(under="raise"):
            objective.value(theta)
    except UNDEFINED as error:
        return "underflow" in str(error)
    return False


def is_due(k: int, epoch: int) -> bool:
    """Say whether to test now: at first each epoch, then 16 times as they double."""
    n, left = divmod(k, epoch)
    return left == 0 and (n < 32 or n % (1 << (n.bit_length() - 5)) == 0)


def has_blown_up(objective: Objective, theta: Array, cost: float) -> bool:
    """Say whether a NaN in a gradient comes from a run that is diverging anyway."""
    huge = not (abs(cost) < 1e100 and abs(theta).max() < 1e100)
    return huge or cost > 10 * _size_of_cost(objective, 0 * theta) >= 0


def _size_of_cost(objective: Objective, theta: Array) -> float:
    size = float(abs(or_nan(objective.value, theta)).max())
    return size if size < math.inf else math.nan
