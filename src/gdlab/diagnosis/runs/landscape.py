"""Faults in the shape of the cost. Each test returns its evidence, or nothing."""

import numpy as np

from gdlab import Function, Logistic, Newton, Softmax
from gdlab._checks import Array
from gdlab.diagnosis.detectors import classifies_every_row, margins, separation
from gdlab.diagnosis.report import rough
from gdlab.diagnosis.runs import ingredients, networks, probes
from gdlab.diagnosis.runs.measurements import FEW, SMALL, Measurements
from gdlab.diagnosis.runs.optimum import Optimum, local_optimum, search

_EXTREME_MARGIN = 10  # Newton cannot settle on separable rows with margins below this
_PROGRAM_LIMIT = 200  # weights; the linear program cannot be interrupted
_ENDLESS = 1e30  # a cost this far below zero has no bottom
_VALLEY = 100  # the κ from which a cost counts as a narrow valley


def no_minimum(m: Measurements) -> str:
    if m.model or m.last > m.first:
        return ""
    moves = [m.end - m.start, *np.diff(m.run.path[-2:], axis=0), m.local.theta - m.end]
    if not (m.local.settled or m.layers):  # a level trough may slope along its length
        flattest = probes.curvatures(m.smooth, m.end)[2]
        moves += [flattest, -flattest]
    lowest = min(_endless_fall(m, move) for move in moves)
    if (lowest < -abs(m.first) or m.local.cost < -_ENDLESS) and not hovers(m):
        lowest = min(lowest, m.local.cost)
        depth = f"below {-_ENDLESS:g}" if lowest < -_ENDLESS else rough(lowest, 1)
        return (
            f"Further along the way that descent leads, the cost is {depth}, and its "
            "fall shows no sign of ending."
        )
    thrown_out = m.last - m.run.costs.min() > m.first - m.last
    if not m.open_ended and _is_needle(m, m.best if thrown_out else m.local):
        return (
            "Descent leads down a funnel that narrows as far as the digits can follow. "
            "A likelihood does that when a variance shrinks to 0 around one row."
        )
    if not _is_classifier(m) and _open_valley(m):
        return (
            f"The cost falls towards {rough(0 if m.exact else m.optimum.cost)} as some "
            "weights grow, and levels off. Where we looked, larger ones cost less, "
            "or at most a millionth more. That limit may be the answer you want, as "
            "when a variance written as exp(w) should be 0; or another start may find "
            "a minimum."
        )
    return ""


def hovers(m: Measurements) -> bool:
    """Say whether the run has stopped falling, so that its moves lead nowhere."""
    *earlier, last = np.array_split(m.run.costs, 4)
    return len(last) > 4 and np.median(last) > np.concatenate(earlier).min()


def _endless_fall(m: Measurements, move: Array) -> float:
    """Follow a move ever further. Return the last cost, if its fall never slackens."""
    unit = probes.size_of(probes.scales(m.end))
    move, costs = move * unit / probes.size_of(move), [m.last]
    for reach in 4.0 ** np.arange(-2, 60):
        cost = m.objective.at(m.end + reach * move).cost
        if not np.isfinite(cost):
            wall = probes.out_of_domain(m.bare.cost, m.end + reach * move)
            if wall or _turns_up(m, reach * move):
                return np.inf
            break  # only the range of the numbers has ended
        if cost >= costs[-1]:  # far enough out, rounding in the move will do that
            far = costs[-1] < -1e7 * (abs(m.first) + abs(m.last) + 1)
            return costs[-1] if far else np.inf
        costs.append(cost)
    drops = -np.diff(costs)
    return costs[-1] if len(drops) > 2 and drops[-1] > 0.9 * drops[-2] else np.inf


def _turns_up(m: Measurements, move: Array) -> bool:
    """Close in on where the cost overflows, and say whether it rises there."""
    cost = m.objective.at
    _, beyond = probes.edge(lambda w: -np.inf < cost(w).cost <= m.last, m.end, move, 40)
    return bool(m.last < cost(m.end + beyond * move).cost < np.inf)


def _is_needle(m: Measurements, bottom: Optimum) -> bool:
    """Say whether a minute change in modest weights undoes much of the fall."""
    move = probes.nudged(bottom.theta, 1e-8) - bottom.theta
    costs = probes.costs_along(m.objective, bottom.theta, move, np.r_[-1, 1:9])
    behind, rise, *later = costs - bottom.cost
    if not (np.isfinite(costs).all() and behind > 1e-3 * rise):
        return False  # a wall is on one side only, or infinitely high
    if (np.diff([rise, *later]) < -1e-3 * rise).any():
        return False  # a funnel's sides go on rising, where rounding goes up and down
    modest = probes.size_of(bottom.theta) < 1e3 and m.objective.differentiable
    fall = m.first - bottom.cost
    # From a start beside a minimum of 0, any change undoes the whole fall.
    far = not np.allclose(bottom.theta, m.start, rtol=1e-3, atol=1e-6)
    return modest and far and rise > 0.05 * fall > 1e-3 * abs(m.first) and not m.convex


def _open_valley(m: Measurements) -> bool:
    """Say whether the cost only creeps to its limit, along a line out to infinity."""
    if m.open_ended or m.best is not m.local or _ignores_scale(m):
        return False
    if m.run.escaped and m.gap <= 1e-6 * abs(m.last):
        return True
    theta = m.local.theta
    for direction in theta, probes.curvatures(m.smooth, theta)[2]:
        out = direction * np.vdot(theta, direction) / np.vdot(direction, direction)
        costs = probes.costs_along(
            m.objective, theta - out, out, np.logspace(-6, 1, 43)
        )
        beyond = probes.costs_along(m.objective, theta, out, np.logspace(-5, -1, 5))
        if not beyond.max() <= m.local.cost + 1e-6 * abs(m.last) + 1e-12 * abs(m.first):
            continue  # a wall, or a minimum that the long strides above step over
        grew = (abs(out) > 10 * np.where(m.start == 0, 1, abs(m.start))).any()
        if not grew and np.ptp(costs[-10:-6]) <= 1e-6 * abs(m.last):
            continue  # level from a third of the way, as when only a ratio counts
        drops = -np.diff(costs[np.isfinite(costs)])
        if len(drops) > 12 and drops.sum() > 1e-4 * abs(m.local.cost):
            late = drops[drops.argmax() :]
            creeps = ((late > 1e-12 * late[0]) & (late < 1e-4 * late[0])).any()
            if creeps and late.min() >= -1e-6 * abs(m.last) - 1e-12 * abs(m.first):
                return True
    return False


def lower_valley(m: Measurements) -> Optimum:
    """Return the lowest minimum found by throwing one weight at a time elsewhere.

    A fit to the wrong frequency or the wrong peak has most of its weights right, and
    a fresh start loses those.
    """
    theta, lowest = m.local.theta, m.best
    if m.model or theta.size > FEW:
        return lowest
    tries = np.geomspace(1 / 8, 8, m.afford(400) // (2 * theta.size) + 1)
    dips = []
    for j, axis in enumerate(np.eye(theta.size).reshape(-1, *theta.shape)):
        guess = abs(m.start.flat[j]) or 1  # a start of 0 says nothing of the units
        size = max(abs(theta.flat[j]), guess, probes.size_of(theta) / 8)
        moves = size * np.r_[-tries[::-1], tries] - theta.flat[j]
        costs = probes.costs_along(m.objective, theta, axis, moves)
        sides = np.r_[np.inf, costs, np.inf]
        dipping = (costs < sides[:-2]) & (costs <= sides[2:])
        dipping[np.argsort(abs(moves))[:2]] = False  # the valley that we are in
        order = [k for k in np.argsort(costs) if dipping[k]]
        dips += [(rank, costs[k], moves[k] * axis) for rank, k in enumerate(order)]
    for *_, move in sorted(dips, key=lambda dip: dip[:2])[:16]:
        found = search(m.objective, theta + move, m.afford(50))
        if found.cost < lowest.cost - max(0.01 * abs(lowest.cost), m.allowed):
            found = local_optimum(m.objective, found.theta, m.afford(120))
            lowest = found if found.settled and not m.is_pit(found) else lowest
    return lowest


def runs_off(m: Measurements) -> int | None:
    """Return a weight that grew tenfold, if doubling it costs less once the rest adapt.

    That follows a curved valley, which no straight line can.
    """
    theta = m.local.theta
    growth = abs(theta) / np.maximum(abs(m.start), 1)
    if m.model or m.penalties or theta.size > FEW or growth.max() < 10:
        return None
    j = int(growth.argmax())
    held = np.arange(theta.size).reshape(theta.shape) == j
    rest = Function(m.bare.value, lambda w: m.bare.at(w).gradient * ~held)
    found = search(rest, theta * (1 + held), m.afford(120), probes.scales(theta))
    return j if found.cost < m.local.cost - 1e-12 * abs(m.local.cost) else None


def _ignores_scale(m: Measurements) -> bool:
    """Say whether only the direction of the weights counts, as in a cosine."""
    costs = [m.objective.at(m.start * factor).cost for factor in (0.01, 7)]
    return bool(m.start.any() and np.allclose(costs, m.first, rtol=1e-9, atol=0))


def _is_classifier(m: Measurements) -> bool:
    """Say whether zero weights cost log K, or n log K, as in a cross-entropy."""
    rows = m.bare.at(np.zeros(m.end.shape)).cost / np.log(np.arange(2, 101))
    return bool(((abs(rows - rows.round()) < 1e-6) & (rows > 0.5) & (rows < 1e8)).any())


def separable(m: Measurements) -> str:
    model = m.model
    if model is None:
        if not (m.convex and _is_classifier(m) and _open_valley(m)):
            return ""
        return (
            "The cost falls each time that some weights are doubled, as a classifier's "
            "does when a boundary splits off a class, or part of one."
        )
    if m.penalties or not isinstance(model, Logistic | Softmax):
        return ""
    theta = m.optimum.theta
    if m.optimum.settled and margins(model, theta).max() < _EXTREME_MARGIN:
        return ""
    if theta.size > _PROGRAM_LIMIT and not classifies_every_row(model, theta):
        return ""
    m.bare.check_time()
    if (kind := separation(model, theta)) is None:
        return ""
    how = (
        f"A boundary puts all {model.n_examples} rows on their own side"
        if kind == "complete"
        else f"A boundary splits off some of the {model.n_examples} rows with no error"
    )
    return (
        f"{how}, so weights that grow in its direction always cost less. Their "
        f"length is {rough(float(np.linalg.norm(m.end)))} after {m.run.n_steps} steps."
    )


def is_level(m: Measurements) -> bool:
    """Say whether the slope at the end is far too slight to account for the gap."""
    if m.model or m.diverged or not m.objective.differentiable:
        return False
    slopes = np.abs(m.objective.at(m.end).gradient)
    if m.layers:
        length = max(float(np.linalg.norm(m.end)), 1)
        level = np.linalg.norm(slopes) * length < 0.05 * min(m.gap, m.span)
        return bool(level and m.learned < 0.4)
    # On a convex cost, slope × distance is at least the gap.
    return bool(np.vdot(slopes, np.abs(m.end - m.optimum.theta)) < 0.05 * m.gap)


def saddle(m: Measurements) -> str:
    if m.climbed or not is_level(m):
        return ""
    least, greatest, direction = probes.curvatures(m.smooth, m.end)
    slope = float(np.linalg.norm(m.objective.at(m.end).gradient))
    distance = float(np.linalg.norm(m.end - m.optimum.theta))
    reach = 0.1 * min(distance, max(probes.size_of(m.end), 0.1))
    # The tail of a hill also curves downward, but falls away on one side only.
    falls = least < -1e-4 * abs(greatest) and any(
        probes.costs_along(m.objective, m.end, direction, np.r_[-r, r]).max() < m.last
        for r in (reach, reach / 10)
    )
    felt = -least * distance**2 > 0.03 * m.gap  # any plain has some faint bend
    if falls and felt and (not m.layers or slope < 1e-6 * -least):
        return (
            "The gradient has all but vanished, yet the cost curves downward in some "
            f"direction: its curvatures run from {rough(least)} to {rough(greatest)}."
        )
    isolated = m.objective.at(probes.nudged(m.end)).gradient.all()
    if slope == 0 and isolated and m.local.cost < m.last - m.gap / 2:
        return "The gradient is exactly 0, yet a search from close by goes lower."
    return ""


def plateau(m: Measurements) -> str:
    stranded = not m.open_ended and m.optimum is not m.local and not m.diverged
    if not (is_level(m) or (stranded and m.idle(m.end, m.optimum).any())):
        return ""
    evidence = (
        f"The ground is level, or nearly, at a cost of {rough(m.last)}, yet a search "
        f"reaches {rough(0 if m.exact else m.optimum.cost)}."
    )
    if m.layers or m.end.size > SMALL:
        return evidence
    if (idle := m.idle(m.end, m.optimum)).any():
        # One weight that is far out of place can leave the others idle too.
        best = m.optimum.theta
        j = np.argmax(np.where(idle, np.ravel(abs(m.end / best - 1)), -1))
        value = rough(m.end.flat[j])
        evidence += (
            f" Weight {j} is {value}, where a small change closes next to none of "
            "that gap."
        )
    return evidence


def poor_scaling(m: Measurements) -> str:
    if m.hessian is None or isinstance(m.method, Newton):
        return networks.raw_inputs(m)
    if m.model is None:
        own = np.diag(m.hessian)
        if own.min() <= 0 or not _hinders(m, own.max() / own.min()):
            return ""
        return (
            f"The cost curves by {rough(own.max())} along one weight and by "
            f"{rough(own.min())} along another, and no one learning rate suits both."
        )
    assert m.columns is not None
    kappa, scaled, bound = m.columns.kappa, m.columns.scaled_kappa, ""
    if ingredients.ridge(m.objective):  # it lifts the least curvature
        kappa, bound = min(kappa, float(np.linalg.cond(m.hessian))), " or less"
    sizes = np.linalg.norm(m.model.X, axis=0) / np.sqrt(len(m.model.X))
    sizes = sizes[sizes > 0]
    gain = f"Scaling would bring κ to {rough(scaled)}{bound}."
    condition = "over 1e+12" if kappa > 1e12 else rough(kappa)
    if np.isinf(scaled):  # dependent columns hide κ, but their sizes still bound it
        kappa, scaled = min(kappa, (sizes.max() / sizes.min()) ** 2), 1
        gain = "Some columns are also collinear."
    if not (kappa > 10 * scaled and _hinders(m, kappa)):
        return ""
    return (
        f"The columns of X have root mean squares from {rough(sizes.min())} to "
        f"{rough(sizes.max())}, and the condition number κ is {condition}, so no one "
        f"learning rate suits every weight. {gain}"
    )


def _hinders(m: Measurements, kappa: float) -> bool:
    """Say whether even the best rate, which needs some 3κ steps, would fall short."""
    steps = 1000 if m.diverged else m.run.n_steps
    return kappa > max(_VALLEY, steps / 3)


def collinear(m: Measurements) -> str:
    if m.hessian is None or m.climbed or isinstance(m.method, Newton):
        return ""
    if not (m.model or m.optimum.settled):  # the valley may have no bottom
        return ""
    sizes = np.sqrt(np.abs(np.diag(m.hessian)))
    sizes[sizes == 0] = 1
    curvatures, directions = np.linalg.eigh(m.hessian / sizes / sizes[:, None])
    error = (m.end - m.optimum.theta).reshape(len(sizes), -1) * sizes[:, None]
    if isinstance(m.model, Softmax):  # a shift common to all classes is no error
        error = error - error.mean(axis=1, keepdims=True)
    shares = np.abs(curvatures) * ((directions.T @ error) ** 2).sum(axis=1)
    flat = curvatures < curvatures[-1] / _VALLEY
    if not shares[flat].sum() > 0.7 * shares.sum():
        return ""
    if m.columns is not None and not m.columns.collinear(_VALLEY):
        return ""
    worst = np.argmax(shares * flat)
    mixture = np.abs(directions[:, worst])
    involved = np.flatnonzero(mixture > 0.3 * mixture.max()).tolist()
    listed = ", ".join(map(str, involved[:8])) + (", ..." if len(involved) > 8 else "")
    return (
        f"{'Weights' if m.model is None else 'Columns'} {listed} (counting from 0) "
        "nearly cancel each other, which makes a valley "
        f"{rough(abs(curvatures[-1] / curvatures[worst]))} times flatter than its "
        f"walls, even once scaled. Of the gap, {shares[flat].sum() / shares.sum():.0%} "
        "lies along such valleys. If only the predictions matter, judge them on "
        "validation rows: the rest of the fall may be a fit to the noise."
    )


def switches_off(m: Measurements) -> int | None:
    """Find a weight, such as a peak's height, that has faded and idled another."""
    for j in range(m.end.size) if m.end.size <= FEW and not m.exact else ():
        without = np.where(np.arange(m.end.size).reshape(m.end.shape) == j, 0, m.end)
        change = abs(m.objective.at(without).cost - m.last)
        # Below 0 the cost has lost a constant, so its own size is no yardstick.
        needless = change <= (m.allowed if m.last > 0 else min(m.allowed, 1e-3))
        if needless and np.delete(m.idle(without), j).any():
            return j
    return None
