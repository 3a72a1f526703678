"""Slips in the user's own code. Each test returns its evidence, or nothing."""

import time
from dataclasses import replace
from functools import partial
from itertools import combinations, islice

import numpy as np

from gdlab import Function, check_gradient, descend
from gdlab._checks import Array
from gdlab.diagnosis.report import rough
from gdlab.diagnosis.runs import probes
from gdlab.diagnosis.runs.ingredients import is_ours, joined
from gdlab.diagnosis.runs.measurements import Measurements
from gdlab.diagnosis.runs.operations import layers, operations
from gdlab.finite_differences import central_difference
from gdlab.stopping import underflows

ONE_BY_ONE = 30  # weights, up to which each component of a gradient is checked


def shape_mismatch(m: Measurements) -> str:
    for step in [] if m.model else operations(m.bare, m.start):
        n = max(step.result.shape, default=0)
        shapes = [part.shape for part in step.inputs]
        table = n > 1 and sorted(shapes) == [(n,), (n, 1)] and step.result.ndim == 2
        # Pairs of predictions, or of rows and weights, may well be meant.
        if table and step.name != "outer" and sum(step.traced) == 1:
            if n != m.bare.n_examples and n <= m.start.size and not m.layers:
                continue
            return (
                f"The cost combines arrays of shapes {shapes[0]} and {shapes[1]}, "
                f"which NumPy broadcasts to {(n, n)}. So every row is combined with "
                "every other. If these are predictions and targets, a model does best "
                "by ignoring its input."
            )
    return ""


def gradients_not_cleared(m: Measurements) -> str:
    if not (m.model or m.random):
        a, b, c = (m.bare.at(probes.nudged(m.start)).gradient for _ in range(3))
        grows = probes.rms(b - a) > 1e-12 * probes.rms(a)
        if grows and probes.rms(c - 2 * b + a) < 0.01 * probes.rms(b - a):
            return (
                "Called three times with the same weights, the gradient function gave "
                "three results, each the last one plus the same amount."
            )
    if is_ours(m.method):
        return ""

    def move(k: int, first_slope: float) -> float:
        """Give the rule one gradient and then level ground, and measure step k."""
        slopes = [first_slope] + [0.0] * k
        ground = (
            Function(lambda _: 0, partial(np.full_like, fill_value=s)) for s in slopes
        )
        *_, before, after = descend(ground, m.method, np.zeros(m.start.shape))
        return probes.rms(after.theta - before.theta)

    # A rule that uses only signs also goes on for ever, but no faster for more slope.
    early = move(10, 1)
    if early > 0 and abs(move(30, 2) / early - 2) < 2e-3:
        return (
            "The update goes on applying an old gradient, at full strength, for ever."
        )
    return ""


def wrong_gradient(m: Measurements) -> str:
    if m.model or m.random:
        return uphill(m)
    # Differences mislead on a corner, and that is where a run is apt to begin and end.
    for place, theta in [("start", m.start), ("end", m.lowest)]:
        fault = _disagreement(m, probes.nudged(theta))
        if fault and _disagreement(m, probes.nudged(theta, seed=1)):
            if place == "end" and m.lost_in_rounding:
                break  # there it is the differences that are wrong
            return f"It was checked near the {place}. {fault}"
    return _halted_on_a_slope(m) or uphill(m)


def _halted_on_a_slope(m: Measurements) -> str:
    """Look for a gradient that is 0 at the very start, where the cost is not level."""
    if m.bare.at(m.start).gradient.any():
        return ""
    move = probes.nudged(m.start, 1e-6) - m.start
    down, here, up, far = probes.costs_along(m.bare, m.start, move, np.r_[-1:2, 10])
    straight = abs(up - 2 * here + down) + abs((far - here) / 10 - (up - here))
    if not straight + 1e-13 * abs(here) < 0.01 * abs(up - down):
        return ""
    return (
        "It is 0 at the start, yet the cost rises on one side and falls on the other. "
        "A formula in pieces, with where or abs, can lose its slope where they meet."
    )


def _disagreement(m: Measurements, theta: Array) -> str:
    """Compare the gradient with measured slopes: by weight, by layer or all at once."""
    gradient, few = m.bare.at(theta).gradient, theta.size <= ONE_BY_ONE
    noise = np.random.default_rng(0).normal(size=(3, *theta.shape))
    moves = np.eye(theta.size).reshape(-1, *theta.shape) if few else noise
    for move in moves * np.where(theta == 0, 1, probes.scales(theta)):
        slope = _other_slope(m, theta, gradient, move)
        if slope is None:
            continue
        if few:
            check = check_gradient(m.bare.value, m.bare.gradient, theta)
            return "" if check.passed else check.message
        fault = (
            f"Along a random direction the cost has a slope of {rough(slope, 3)}, "
            f"where the gradient gives {rough(np.vdot(gradient, move), 3)}. Rounding "
            "cannot explain the difference."
        )
        for number, layer in reversed(list(enumerate(m.layers[:8], 1))):
            inside = np.isin(np.arange(theta.size), layer.indices).reshape(theta.shape)
            if _other_slope(m, theta, gradient, move * inside) is not None:
                return f"{fault} Going backward, it first fails in layer {number}."
        return fault
    return ""


def _other_slope(
    m: Measurements, theta: Array, gradient: Array, move: Array
) -> float | None:
    """Return the slope along ``move``, if two steps agree on it and none with ours."""
    given, slopes = np.vdot(gradient, move), []
    for h in 1e-5, 1e-4, 1e-3, 1e-2, 1e-6, 1e-7:
        slope = central_difference(lambda t: m.bare.at(theta + t * move).cost, 0.0, h)
        if not abs(slope - given) > 2e-3 * abs(slope):
            return None
        slopes.append(slope)
    for a, b in combinations(slopes, 2):
        if a and abs(a - b) < min(0.01 * abs(a), 0.1 * abs(a - given)):
            return float(a)
    unmoved = not any(slopes) and abs(given) > 1e-6 * abs(m.bare.at(theta).cost)
    return 0.0 if unmoved else None


def without_factor(m: Measurements) -> Measurements | None:
    """Return the run with its gradient mended, if only a positive factor is wrong."""
    factors = []
    for seed, theta in enumerate([m.start, m.end] * 2):
        theta = probes.nudged(theta, 0.1, seed)
        move = probes.nudged(theta, 1, seed + 4) - theta
        gradient = m.bare.at(theta).gradient
        slope = _other_slope(m, theta, gradient, move)
        factors.append(np.vdot(gradient, move) / (slope or np.nan))
    if not np.ptp(factors) < 1e-4 * factors[0]:
        return None
    cost = Function(m.bare.value, lambda w: m.bare.gradient(w) / factors[0])
    run = replace(m.run, objective=joined(cost, m.penalties))
    return Measurements(run, m.bare.deadline - time.monotonic())


def uphill(m: Measurements) -> str:
    if is_ours(m.method) or m.random:
        return ""
    first, *later = islice(descend(m.objective, m.method, m.start), 3)
    moved = next(
        (s.theta for s in later if (s.theta != first.theta).any()), first.theta
    )
    move, gradient = moved - first.theta, first.point.gradient
    if np.vdot(gradient, move) > 0 and m.last > m.first:
        return (
            "The gradient is right, but the update moves along it and not against it, "
            "so it climbs at every rate. Look for a wrong sign in the update."
        )
    return ""


def ignored(m: Measurements) -> str:
    """Look for a cost that reads most of its weights from somewhere other than θ."""
    unused = np.array((m.run.path == m.start).all(axis=0))
    if m.model or unused.mean() <= 0.5 or underflows(m.bare.cost, m.start):
        return ""
    unused &= m.bare.at(m.start).gradient == 0  # and not just too faint to move them
    for seed, size in enumerate([0.1, 0.1, 0.5, 0.5, 2, 2]):
        noise = np.random.default_rng(seed // 2).normal(0, size, m.start.shape)
        unused &= m.bare.at((-1) ** seed * noise).gradient == 0
    for layer in layers(m.bare, m.start.shape):  # these may have met only zeros
        unused.flat[layer.indices] = False
    if not 0.5 < unused.mean() < 1:
        return ""
    return (
        f"Of {unused.size} weights, {unused.sum()} never moved, and have no gradient "
        "anywhere that we tried. The cost may be reading an old copy of them, or only "
        "comparing or rounding them, which gives no slope."
    )


def not_updated(m: Measurements) -> str:
    if evidence := ignored(m):
        return evidence
    if is_ours(m.method) or m.run.n_steps == 0:
        return ""
    still = (m.run.path == m.start).all(axis=0)
    pulls = [abs(m.smooth.at(theta).gradient) for theta in (m.start, m.end)]
    held = still & (np.minimum(*pulls) > 1e-4 * pulls[1].max())
    if not held.any() or not m.objective.differentiable:
        return ""
    return (
        f"Of {held.size} weights, {held.sum()} had a gradient at the start and at the "
        f"end, yet never moved. The first is weight {held.argmax()}."
    )


def double_softmax(m: Measurements) -> str:
    probabilities: list[Array] = []
    for step in [] if m.model else operations(m.bare, probes.nudged(m.lowest)):
        for p in probabilities:
            for z in step.inputs if step.name in ("exp", "logaddexp") else []:
                if z.shape == p.shape and _same_logits(z, p):
                    return (
                        f"An array of probabilities, of shape {p.shape}, goes through "
                        "softmax or a sigmoid again. Logits between 0 and 1 can never "
                        "make a confident prediction, so the cost cannot fall far."
                    )
        p = step.result
        if step.name in ("divide", "exp", "expit", "softmax") and p.size > 3:
            rows = np.allclose(p.sum(axis=-1), 1)
            sigmoid = step.name == "expit" or np.array_equal(step.inputs[0], 1)
            if (rows or sigmoid) and 0 <= p.min() < p.max() <= 1:
                probabilities.append(p)
    return ""


def _same_logits(z: Array, p: Array) -> bool:
    """Say whether z is p, but for a sign or a shift of each row."""
    shifted = p.shape[-1] > 1 and np.ptp(z - p, axis=-1).max() < 1e-9 * np.ptp(p)
    return bool(shifted or np.allclose(abs(z), p, rtol=1e-9, atol=0))


def unstable_formula(m: Measurements) -> str:
    """Look for a place, a step or so ahead, where a falling cost stops being finite."""
    if m.model or m.last > m.first:
        return ""
    if not _finite(m, m.end):
        return _breakdown(m, m.end, m.last)
    *_, following = islice(descend(m.objective, m.method, m.end), 2)
    ahead = [following.theta - m.end, *np.diff(m.run.path[-2:], axis=0)]
    for move in [reach * move for reach in (1, 4) for move in ahead]:
        if _finite(m, m.end + move):
            continue
        inside, outside = probes.edge(partial(_finite, m), m.end, move, 60)
        costs = probes.costs_along(m.bare, m.end, inside * move, np.linspace(0, 1, 9))
        if costs[-1] <= costs.min() + 0.1 * (m.first - costs.min()):
            return _breakdown(m, m.end + outside * move, costs[-1])
    return ""


def _finite(m: Measurements, theta: Array) -> bool:
    point = m.bare.at(theta)
    return bool(np.isfinite(point.cost) and np.isfinite(point.gradient).all())


def _breakdown(m: Measurements, theta: Array, cost: float) -> str:
    what = "gradient" if np.isfinite(m.bare.at(theta).cost) else "cost"
    further = theta + 1e-6 * np.sign(theta - m.end) * probes.scales(theta)
    for place in theta, further:  # on the very edge, log 0 looks like an underflow
        if not _finite(m, place) and probes.out_of_domain(m.bare.cost, place):
            return ""
    error = probes.complaint(m.bare.cost, theta)
    return (
        f"Within a step or so, the {what} suddenly stops being finite. Just before, "
        f"the cost is a modest {rough(cost)}, and has not blown up. A smaller step "
        f'would only put that off. NumPy reports "{error}".'
    )
