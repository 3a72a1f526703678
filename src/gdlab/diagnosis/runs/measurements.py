"""The facts about one run, each measured once and only if it is needed."""

import time
from functools import cached_property

import numpy as np

from gdlab import Box, Function, Logistic, Run, Softmax, batches, descend
from gdlab._checks import Array
from gdlab.diagnosis.detectors import Conditioning, conditioning
from gdlab.diagnosis.runs import ingredients, operations, probes
from gdlab.diagnosis.runs.budget import Metered, affordable
from gdlab.diagnosis.runs.optimum import (
    Optimum,
    along_ridge,
    by_newton,
    convex_optimum,
    local_optimum,
    search,
)
from gdlab.optimizers.newton import MAX_NEWTON_WEIGHTS

HEALTHY_GAP = 1e-3  # as a share of the optimal cost
FEW, SMALL = 12, 60  # weights: of a formula; and up to which we build a Hessian


class Measurements:
    """A run, with a cost that is metered so that probing it keeps to the budget."""

    def __init__(self, run: Run, budget: float) -> None:
        self.run, self.method = run, run.method
        bare, self.penalties = ingredients.parts(run.objective)
        self.bare = Metered(bare, time.monotonic() + budget)
        self.objective = ingredients.joined(self.bare, self.penalties)
        smooth = [penalty for penalty in self.penalties if penalty.differentiable]
        self.smooth = ingredients.joined(self.bare, smooth)
        self.model = ingredients.linear_model(run.objective)
        self.start, self.end = run.path[0, ...], run.theta
        self.first, self.last = map(float, run.costs[[0, -1]])
        self.lowest = run.path[run.costs.argmin(), ...]
        self.diverged = run.status == "diverged"
        self.climbed = self.diverged or self.last > self.first + 0.1 * abs(self.first)
        self.batched = run.streamed or run.batch_size is not None
        # The highest rate is what blows a run up, and the last is what holds it back.
        updates = np.linspace(0, max(run.n_steps - 1, 0), 20, dtype=int).tolist()
        self.peak = max(updates, key=lambda k: ingredients.rate_of(run.method, k) or 0)
        self.update = self.peak if self.diverged else updates[-1]
        self.rate = ingredients.rate_of(run.method, self.update)
        self._trials: dict[object, float] = {}

    def afford(self, most: int) -> int:
        """Return how many evaluations of the full cost a probe may make."""
        return affordable(self.bare, self.end.size, most)

    # What kind of cost is it?

    @cached_property
    def random(self) -> bool:
        """Whether the cost gives different values for the same weights."""
        if self.model:
            return False
        values = [self.bare.at(self.lowest).cost for _ in range(3)]
        return bool(np.ptp(values) > 1e-6 * abs(values[0]))

    @cached_property
    def layers(self) -> list[operations.Layer]:
        """The layers in order of use, if the cost is that of a neural network."""
        found = [] if self.model else operations.layers(self.bare, self.end.shape)
        deep = any(layer.hidden and layer.indices.size > 1 for layer in found)
        return found if deep and (len(found) > 1 or self.end.size > FEW) else []

    @cached_property
    def restarts(self) -> list[Array]:
        """Other places to start from: for a network, weights drawn at a sound scale."""
        noise = np.random.default_rng(0).normal(size=(3, *self.end.shape))
        if self.layers:
            return [noise[0] * self.spreads]
        places = [self.start, self.lowest, self.lowest / 10, self.lowest / 100]
        places += [np.abs(noise[0]), noise[1], noise[2] * probes.size_of(self.start)]
        chosen = places if self.end.size <= SMALL else [self.start, noise[1] / 3]
        return [probes.nudged(np.asarray(place)) for place in chosen]

    @cached_property
    def spreads(self) -> Array:
        """For each weight of a network, a sound deviation to draw it with."""
        spreads = np.full(self.end.size, 0.1)
        for layer in self.layers:
            reused = sum(np.array_equal(layer.indices, x.indices) for x in self.layers)
            spreads[layer.indices] = (
                (2 if reused == 1 else 0.5) / len(layer.indices)
            ) ** 0.5
        return spreads.reshape(self.end.shape)

    @cached_property
    def convex(self) -> bool:
        """Whether the cost is convex, as far as a few dozen tangent planes can tell."""
        if self.model or self.layers:
            return bool(self.model)
        places = [self.start, self.lowest, self.local.theta, *self.restarts]
        places += [share * place for share in (0, -1, 3) for place in places[1:4]]
        return probes.looks_convex(self.bare, places)

    @cached_property
    def open_ended(self) -> bool:
        """Whether progress must be judged with no optimum to compare it with."""
        many = self.end.size > FEW
        return bool(self.layers) or (many and not (self.local.settled or self.convex))

    # How low could it have gone?

    @cached_property
    def local(self) -> Optimum:
        """The lowest point found below the run's end."""
        if self.model:
            return convex_optimum(self.objective, self.model, self.end)
        theta = self.lowest if self.diverged else self.end
        if not self.layers:
            found = local_optimum(self.objective, theta, self.afford(400))
            if found.settled and theta.size <= SMALL and self.objective.differentiable:
                found = along_ridge(self.objective, found)
            return by_newton(self.objective, found) if theta.size <= FEW else found
        found = search(self.objective, theta, self.afford(120))
        return found._replace(settled=False)

    @cached_property
    def best(self) -> Optimum:
        """The lowest point found from any start."""
        lowest = not self.climbed or self.local.cost <= self.run.costs.min()
        if self.model or (
            lowest and self.convex and not self.idle(self.local.theta).any()
        ):
            return self.local
        found = [search(self.objective, x, self.afford(120)) for x in self.restarts]
        best = min(found, key=lambda each: each.cost)
        margin = 1e-3 * (self.run.costs.min() - self.local.cost)
        if not best.cost < self.local.cost - max(margin, self._allowed(self.local)):
            return self.local
        if self.layers:
            return best._replace(settled=False)
        return local_optimum(self.objective, best.theta, self.afford(400))

    @cached_property
    def optimum(self) -> Optimum:
        """What the run is compared with: ``best``, unless it kept to a true valley."""
        if self.best is self.local or self.open_ended:
            return self.best
        if self.is_pit(self.best):
            return self.local
        if self.climbed:
            return self.best
        level = self.idle(self.local.theta, self.best).any()
        return self.best if level or not self.local.settled else self.local

    def is_pit(self, lower: Optimum) -> bool:
        """Whether this is no minimum, but a fall without end, as across a pole."""
        theta, depth = lower.theta, self.local.cost - lower.cost
        steepness = np.vdot(abs(self.smooth.at(theta).gradient), abs(theta))
        deep = depth > 100 * (abs(self.first) + abs(self.local.cost))
        return bool(deep and not steepness < depth / 10)

    def idle(
        self,
        theta: Array,
        lower: Optimum | None = None,
        one_side: bool = False,
        jitter: float = 0,
    ) -> Array:
        """Mark the weights that can move a tenth of their way and change nothing."""
        if theta.size > SMALL:
            return np.full(theta.size, not self.smooth.at(theta).gradient.any())
        # A weight that has come to rest near 0 is tried at the size that it once had.
        once = np.minimum(np.abs(self.run.path).max(axis=0), 1)
        reach = np.maximum(abs(theta), np.where(once > 1e-9, once, 1))
        here = self.smooth.at(theta).cost
        change = max(1e-9 * abs(here), jitter)
        if lower:
            reach = np.maximum(abs(theta), abs(lower.theta))
            change = 1e-5 * (here - lower.cost)
        moves = np.diag(reach.ravel() / 10).reshape(-1, *theta.shape)
        sides = [probes.costs_along(self.smooth, theta, m, np.r_[-1, 1]) for m in moves]
        level = np.abs(np.array(sides) - here) <= change
        idle = level.any(axis=1) if one_side else level.all(axis=1)
        return np.asarray(idle & (reach.ravel() != 0))

    @cached_property
    def lost_in_rounding(self) -> bool:
        """Whether a formula that cancels drowns some weight's effect at the optimum."""
        if self.model:
            return False
        theta, least, _ = self.optimum
        costs = probes.costs_along(self.smooth, theta, theta, np.linspace(0, 1e-10, 11))
        jitter = abs(np.diff(costs, 3)).mean()
        if not 1e-9 * max(abs(least), abs(self.first)) < jitter < np.inf:
            return False
        return bool(self.idle(theta, one_side=True, jitter=30 * jitter).any())

    @cached_property
    def walled(self) -> bool:
        """Whether the run, or the search below it, rests on the edge of the domain."""
        bounded = any(isinstance(penalty, Box) for penalty in self.penalties)
        if self.model or self.open_ended or bounded:
            return False
        if self.climbed and not self.diverged:  # its steps threw it, or it crossed one
            beyond = self.idle(self.end, one_side=True).all()
            return bool(beyond and probes.meets_a_wall(self.smooth, self.best.theta))
        if probes.meets_a_wall(self.smooth, self.local.theta):
            return True  # so there is no minimum to judge the run by
        if self.diverged or self.gap <= self.allowed:
            return False
        # A line search can jam there even where the slope leads back inside.
        reach = 1e-13 * abs(self.run.path).max(axis=0)
        return probes.touches_a_wall(self.smooth, self.end, reach)

    @cached_property
    def gap(self) -> float:
        """J − J* at the end."""
        return self.last - self.optimum.cost

    @cached_property
    def blank(self) -> float:
        """The cost of a model that knows nothing, whatever the start or y's offset."""
        model, zeros = self.model, np.zeros(self.end.shape)
        if model and not isinstance(model, Logistic | Softmax) and np.ptp(model.y):
            means = np.full_like(model.y, model.y.mean())
            return float(model.loss(means, model.y).mean())
        if not self.layers:
            at_zero = self.bare.at(zeros).cost
            return at_zero if self.optimum.cost < at_zero < np.inf else self.first
        free = np.ones(zeros.size)  # the best constant: every layer off, biases free
        free[np.concatenate([layer.indices.ravel() for layer in self.layers])] = 0
        mask, bare = free.reshape(zeros.shape), self.bare
        biases = Function(
            lambda b: bare.at(b * mask).cost,
            lambda b: bare.at(b * mask).gradient * mask,
        )
        return search(biases, zeros, 40).cost

    @cached_property
    def span(self) -> float:
        """How far the cost can fall from that of knowing nothing."""
        return max(self.blank - self.optimum.cost, 0.2 * abs(self.blank))

    @cached_property
    def learned(self) -> float:
        """The share of that fall which the run has made."""
        return (self.blank - self.last) / self.span

    @cached_property
    def allowed(self) -> float:
        """The largest healthy gap."""
        return self._allowed(self.optimum)

    @cached_property
    def exact(self) -> bool:
        """Whether the optimal cost is zero, for all practical purposes."""
        spent = self.optimum.cost == 0 < self.first  # as a hinge can be
        return spent or self.allowed > HEALTHY_GAP * abs(self.optimum.cost)

    def _allowed(self, optimum: Optimum) -> float:
        if self.model:  # an error of 10⁻³ is as good as a squared error of 10⁻⁶
            smooth = self.model.differentiable
            near, zero = self.blank * np.array([1e-6, 1e-9] if smooth else [1e-3, 1e-7])
        else:
            # A bad start or a run that wanders must not loosen the test.
            tiny, small = self.rise(optimum, 1e-6), self.rise(optimum, 1e-3)
            near = min(small, max(1e-3 * (self.first - optimum.cost), tiny))
            zero = near / 1e4 if not tiny > small / 2 else 0  # a wall is no yardstick
        exact = abs(optimum.cost) <= zero < np.inf
        return float(near) if exact else HEALTHY_GAP * abs(optimum.cost)

    def rise(self, optimum: Optimum, share: float) -> float:
        """The rise in the cost when each weight is out by this share of its scale."""
        theta = optimum.theta
        reach = np.maximum(np.minimum(abs(self.start), 1), probes.scales(theta))
        move = reach * np.random.default_rng(0).choice([-1, 1], theta.shape)
        sides = probes.costs_along(self.smooth, theta, move, np.r_[-share, share])
        return float(sides.mean() - self.smooth.at(theta).cost)

    # What is the ground like?

    @cached_property
    def columns(self) -> Conditioning | None:
        """How the columns of X shape the cost, if there is an X of modest width."""
        if self.model is None or self.model.shape[0] > MAX_NEWTON_WEIGHTS:
            return None
        self.bare.check_time()
        return conditioning(self.model.X)

    @cached_property
    def widest(self) -> Array:
        """For each weight, the scale beyond which any curve looks like a corner."""
        own = np.maximum(abs(self.start), abs(self.optimum.theta))
        return np.where(self.start == 0, np.inf, 1e3 * own)

    @cached_property
    def hessian(self) -> Array | None:
        """The second derivatives at the optimum, or XᵀX / n and any ridge."""
        theta, model = self.optimum.theta, self.model
        if model and self.columns:
            ridge = ingredients.ridge(self.objective) * np.eye(model.shape[0])
            ridge[0, 0] = 0
            gram: Array = model.X.T @ model.X / len(model.X)
            return gram + ridge / min(model.peak_curvature, 1)
        if model or theta.size > SMALL or self.open_ended or self.corner:
            return None
        axes = zip(np.eye(theta.size), np.minimum(self.widest, 1e-2).flat, strict=True)
        rows = [probes.bend(self.smooth, theta, axis, least) for axis, least in axes]
        return np.array(rows) if np.isfinite(rows).all() else None

    @cached_property
    def curvature(self) -> float:
        """The greatest curvature at the optimum."""
        return probes.curvatures(self.smooth, self.optimum.theta)[1]

    @cached_property
    def corner(self) -> float:
        """The jump in the bare cost's gradient at a corner near the optimum, or 0."""
        if self.model:  # no need to measure
            return 0.0 if self.model.differentiable else np.inf
        if self.layers or self.lost_in_rounding:
            return 0.0
        theta = self.optimum.theta
        reach = np.random.default_rng(0).normal(0, 1e-3, theta.shape)
        common = max(probes.size_of(theta), min(probes.size_of(self.start), 1))
        reach *= np.minimum(common, self.widest)
        return probes.corner(self.bare, theta - reach, theta + 1.1 * reach)

    # What does the record show, and what would other steps have done?

    @cached_property
    def still_falling(self) -> bool:
        """Whether the record's last quarter stays well below the one before."""
        gaps = self.run.costs - self.optimum.cost
        if len(gaps) < 8:
            return bool((np.diff(gaps) < 0).all())
        *_, before, last = np.array_split(gaps, 4)
        return bool(last.max() < 0.3 * before.max())

    @cached_property
    def rises(self) -> float:
        """The share of the record's second half in which the cost went up."""
        changes = np.diff(self.run.costs[(len(self.run.costs) - 1) // 2 :])
        return float(np.mean(changes > 1e-6 * self.gap)) if len(changes) else 0.0

    def trial(self, where: str, factor: float = 1, order: str = "full") -> float:
        """Return the late gap of a short run with ``factor`` times the steps.

        It begins at the "start", the "end" or the "optimum". Its batches are the "full"
        one, or of the run's size and "shuffled" or "stored".
        """
        size = None if order == "full" else self.run.batch_size
        key = (where, factor, size and order)
        if key in self._trials:
            return self._trials[key]
        near = self.optimum.theta + 0.01 * (self.end - self.optimum.theta)
        theta = {"start": self.start, "end": self.end, "optimum": near}[where]
        source, steps = self.objective, self.afford(100)
        if size:
            most = 300 if self.open_ended else 5000 if self.model else 1000
            most = affordable(self.bare.batch(slice(size)), theta.size, most)
            steps = min(max(self.run.n_steps, 20), most)
        shuffle = order == "shuffled"
        stream = batches(
            source, size, shuffle=shuffle, replace=self.run.replace and shuffle
        )
        update = self.peak if where == "start" else self.update
        method = ingredients.rescaled(self.method, factor, update)
        late, every = [], max(steps // 30, 1) | 1  # odd, to see both ends of a zigzag
        for step in descend(stream if size else source, method, theta):
            if not np.isfinite(step.cost):
                late = [np.inf]
                break
            if step.k >= steps // 2 and (steps - step.k) % every == 0:
                late.append(source.at(step.theta).cost if size else step.cost)
            if step.k == steps:
                break
        gap = (
            np.nan_to_num(np.mean(late), nan=np.inf, posinf=np.inf) - self.optimum.cost
        )
        return self._trials.setdefault(key, float(gap))
