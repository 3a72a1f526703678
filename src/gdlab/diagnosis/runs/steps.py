"""Faults of the batches and the step. Each test returns its evidence, or nothing."""

from itertools import islice, pairwise

import numpy as np

from gdlab import LBFGS, Backtracking, Newton, ProximalGradient, batches, descend
from gdlab.diagnosis.report import rough
from gdlab.diagnosis.runs import ingredients, probes
from gdlab.diagnosis.runs.budget import affordable
from gdlab.diagnosis.runs.measurements import Measurements

_EXPLAINS = 0.1  # the share of the gap that a trial must reproduce
_SEARCHES = Backtracking | Newton | LBFGS  # they choose their own steps


def unshuffled(m: Measurements) -> str:
    run, n = m.run, m.objective.n_examples
    if run.shuffle or run.replace or run.batch_size is None or n is None:
        return ""
    if m.diverged or past_limit(m):
        return ""

    def disagreement(order: np.ndarray, theta: np.ndarray) -> float:
        blocks = np.array_split(order, min(10, n))
        slopes = [m.smooth.batch(rows).at(theta).gradient for rows in blocks]
        return float(np.var(slopes, axis=0).sum())

    rng = np.random.default_rng(0)
    # Rows sorted by a target that is fitted well may disagree only off the optimum.
    for theta in [m.end] if m.open_ended else [m.optimum.theta, m.end]:
        by_chance = np.mean([disagreement(rng.permutation(n), theta) for _ in range(5)])
        if (excess := disagreement(np.arange(n), theta) / by_chance) > 3:
            break
    else:
        return ""
    if m.open_ended:
        shuffled, stored = m.trial("end", 1, "shuffled"), m.trial("end", 1, "stored")
        harmed = _gains(m, shuffled, stored) or _gains(m, _reshuffled(m), m.gap)
    else:
        shaken = m.trial("optimum", 1, "stored") >= _EXPLAINS * m.gap
        harmed = (shaken and theta is not m.end) or _reshuffled(m) < m.gap / 4
    if not harmed:
        return ""
    return (
        "The rows are read in their stored order, and that order is not random: "
        f"gradients from successive tenths of the data vary {rough(excess, 1)} times "
        "as much as those from random tenths."
    )


def _reshuffled(m: Measurements) -> float:
    """Return the gap of the run replayed in shuffled batches, if that is affordable.

    Under a decaying rate the harm is done early, and no trial at the last rate sees it.
    """
    size, steps = m.run.batch_size, m.run.n_steps
    if steps > affordable(m.bare.batch(slice(size)), m.end.size, 5000):
        return np.inf
    *_, end = islice(descend(batches(m.objective, size), m.method, m.start), steps + 1)
    return m.objective.at(end.theta).cost - m.optimum.cost


def _gains(m: Measurements, gap: float, before: float) -> bool:
    """Say whether a trial beats another by enough to matter, with no optimum known."""
    before = min(before, 1.5 * m.gap)
    return gap < 0.7 * before and before - gap > 0.05 * m.span


def noise_floor(m: Measurements) -> str:
    if not m.batched or _unstable(m):
        return ""
    if m.run.streamed:
        if m.rises < 0.25 or m.still_falling or m.open_ended:
            return ""
        return (
            f"The cost has levelled off, and rose in {m.rises:.0%} of the later "
            "records. A stream cannot be replayed, so check its order as well."
        )
    if m.open_ended:
        noisy, quiet = m.trial("end", 1, "shuffled"), m.trial("end", 0.1, "shuffled")
        if not (m.learned > 0.3 and _gains(m, quiet, noisy) and m.trial("end") < noisy):
            return ""
        return (
            f"Carried on as it was, the cost hovers at {_cost(m, noisy)}. With a tenth "
            f"of the step it sinks to {_cost(m, quiet)}, and with the full batch to "
            f"{_cost(m, m.trial('end'))}."
        )
    floor = m.trial("optimum", 1, "shuffled")
    if not _EXPLAINS * m.gap < floor < np.inf:
        return ""
    return (
        f"A trial that starts at the optimum, with shuffled batches of "
        f"{m.run.batch_size} and the same step, is shaken out to a gap of about "
        f"{rough(floor, 1)}. More steps will not lower that."
    )


def _cost(m: Measurements, gap: float) -> str:
    return rough(m.optimum.cost + gap, 3)


def non_smooth(m: Measurements) -> str:
    proximal = isinstance(m.method, ProximalGradient)
    declared = not (m.bare if proximal else m.objective).differentiable
    if m.diverged or m.layers or not (declared or m.corner):
        return ""
    where = (
        f"The gradient jumps by {rough(m.corner, 1)} at a corner by the optimum"
        if m.model is None and m.corner
        else f"{m.run.objective!r} has corners"
    )
    if isinstance(m.method, _SEARCHES):
        return f"{where}, and a line search sticks on a corner."
    if past_limit(m):
        return ""
    floor = m.trial("optimum", 1, "shuffled")
    if not _EXPLAINS * m.gap < floor < np.inf:
        return ""
    return (
        f"{where}, so the steps do not shrink near the optimum. A trial that starts "
        f"there, with the same step, is thrown out to a gap of about {rough(floor, 1)}."
    )


def _limit(m: Measurements) -> float | None:
    """Return the largest stable learning rate at the optimum, if it is known."""
    product = ingredients.stability(m.method)
    if product is None or m.open_ended or m.corner or m.curvature <= 0:
        return None
    best = m.optimum.theta
    steepness = np.vdot(abs(m.smooth.at(best).gradient), probes.scales(best))
    on_a_pole = not m.model and steepness > 1e6 * (m.first - m.optimum.cost) > 0
    return None if on_a_pole else product / m.curvature


def past_limit(m: Measurements) -> bool:
    limit = _limit(m)
    return limit is not None and m.rate is not None and m.rate >= 0.9999 * limit


def mending_step(m: Measurements) -> float | None:
    """Return a multiple of the step with which a trial from the start all but arrives.

    If there is one, the step is at fault and the ground is not, however awkward.
    """
    if m.model or m.open_ended or m.batched or m.corner:
        return None
    if isinstance(m.method, _SEARCHES):
        return None
    enough = min(0.01 * (m.first - m.optimum.cost), 0.05 * abs(m.gap))
    unsteady = m.climbed or m.rises > 0.2 or overshoot(m)
    factors = (0.3, 0.1, 0.02) if unsteady else (30, 300, 3000)
    best = min(factors, key=lambda factor: m.trial("start", factor))
    return best if m.trial("start", best) < enough else None


def far_below_limit(m: Measurements) -> bool:
    """Say whether a user's own cost would bear thirty times the highest rate."""
    highest = ingredients.rate_of(m.method, m.peak) or 0
    if m.model or not 0 < 30 * highest < (_limit(m) or 0):
        return False
    # That is the limit at the optimum, and the way there may curve far more.
    return m.trial("start", 30) < m.first - m.optimum.cost


def _unstable(m: Measurements) -> bool:
    """Say whether the steps overshoot, quite apart from any noise."""
    # The noise of batches alone can lift the cost a little above its start.
    wild = m.climbed and (not m.batched or m.last > 2 * m.blank)
    return m.diverged or wild or past_limit(m)


def overshoot(m: Measurements) -> str:
    """Look for an early step that jumped over lower ground than the run ever found."""
    return "" if m.convex else _jumped_over(m, m.last, m.gap / 3)


def _jumped_over(m: Measurements, level: float, margin: float) -> str:
    """Look for an early step over ground well below both its end and a given level."""
    if m.model or not m.run.n_steps:
        return ""
    early = islice(descend(m.objective, m.method, m.start), min(m.run.n_steps, 3) + 1)
    for here, there in pairwise(early):
        shares = np.logspace(-8, -0.5, 24)
        costs = probes.costs_along(
            m.objective, here.theta, there.theta - here.theta, shares
        )
        low = np.fmin.reduce(costs)
        if low < min(here.cost, min(level, there.cost) - margin):
            return (
                f"{'The first step' if there.k == 1 else f'Step {there.k}'} overshot. "
                f"It passed over a cost of {rough(low)}, and landed at "
                f"{rough(there.cost)}."
            )
    return ""


def step_too_large(m: Measurements) -> str:
    if isinstance(m.method, _SEARCHES):
        return ""
    limit, rate = _limit(m), m.rate
    step = f"a learning rate of {rough(rate, 4)}" if rate else "these steps"
    if not m.diverged and (evidence := overshoot(m)):
        return evidence
    if limit and rate and past_limit(m) and (m.optimum is m.local or m.climbed):
        return (
            f"The learning rate is {rough(rate, 4)}, but the cost curves by "
            f"{rough(m.curvature, 4)} at the optimum, so this method is stable "
            f"only below {rough(limit, 4)}."
        )
    if m.corner and not m.diverged:
        return ""
    if m.climbed and _unstable(m):
        if m.last > m.first:
            before, after = rough(m.first, 3), rough(m.last, 3)
            return f"With {step} the cost climbed from {before} to {after}."
        return f"With {step} the run jumped to where the cost is not finite."
    if m.open_ended or m.optimum is not m.local:
        same = min(m.trial("start", 1, "shuffled"), m.gap)
        for factor in 0.1, 0.01:
            if _gains(m, gap := m.trial("start", factor, "shuffled"), same):
                return (
                    f"With {step} the cost ends at {rough(m.last)}. A short trial from "
                    f"the same start, with {factor} times the step, reaches "
                    f"{_cost(m, gap)}."
                )
    near_limit = limit is not None and rate is not None and rate > limit / 2
    if m.batched or (m.still_falling and not near_limit):
        return ""
    same, tenth = m.trial("end"), m.trial("end", 0.1)
    if m.open_ended and not (m.rises > 0.2 and _gains(m, tenth, same)):
        return ""
    if tenth > min(same, m.gap) / 2 and not (m.rises > 0.2 and tenth < same):
        return ""
    left = "a healthy gap" if tenth < m.allowed else f"a gap of {rough(tenth, 1)}"
    return (
        f"With {step} the run keeps overshooting. A short trial from the end, with a "
        f"tenth of the step, does better: it leaves {left}."
    )


def step_too_small(m: Measurements) -> str:
    run, rate, limit = m.run, m.rate, _limit(m)
    if isinstance(m.method, Newton | LBFGS) or m.climbed:
        return ""
    if m.rises > 0.2 and not (m.still_falling or m.batched):
        return ""  # it swings, so its steps are long enough
    if _jumped_over(m, run.costs[len(run.costs) // 10], m.gap):
        return ""  # it spent a tenth of its steps regaining ground that it had passed
    lately = run.costs[len(run.costs) // 2] - m.last
    if m.open_ended and m.learned > 0.4 and lately < 0.1 * m.span:
        return ""  # it may have learnt all that there is, but for the noise
    closed = 1 - m.gap / (m.first - m.optimum.cost)
    share = "over 99%" if closed > 0.99 else f"{max(0, closed):.0%}"
    evidence = f"The steps were too short, or too few: they closed {share} of the gap"
    evidence += ", yet what is left still matters." if closed > 0.99 else "."
    if run.status == "converged":
        evidence += " A loose tol stopped the run early."
    decays = getattr(m.method, "weight_decay", 0)  # which moves the resting place
    if m.convex and (rate or isinstance(m.method, Backtracking)) and not decays:
        if m.model and rate is not None and limit is not None:
            evidence += (
                f" The last learning rate was {rough(rate)}, and this method is stable "
                f"up to {rough(limit)}."
            )
        return evidence
    # With no theory to go by, longer steps must be seen to help.
    if factor := longer_step(m):
        step = f"{rough(factor)} times the step"
        if rate and factor == (ingredients.rate_of(m.method, m.peak) or 0) / rate:
            evidence += f" The schedule let the rate decay to {rough(rate)}."
            step = "the highest rate again"
        return (
            f"{evidence} A short trial from the end, with {step}, reaches "
            f"{_cost(m, m.trial('end', factor, 'shuffled'))}."
        )
    if rate and (product := ingredients.stability(m.method)):
        limit = product / abs(probes.curvatures(m.smooth, m.end)[1])
        if rate < limit / 1000 and not m.optimum.settled:
            return (
                f"{evidence} The rate could be {rough(limit / rate, 1)} times larger."
            )
    return ""


def longer_step(m: Measurements) -> float | None:
    """Return a multiple of the step with which a trial from the end does far better."""
    gaps, peak = {}, ingredients.rate_of(m.method, m.peak)
    undecayed = [peak / m.rate] if peak and m.rate and peak > 1e3 * m.rate else []
    limit = _limit(m) or np.inf
    for factor in *undecayed, 10, 100, 1e3, 1e4, 1e5, 1e6, 3, 1:
        if factor != 1 and factor * (m.rate or 0) >= limit:
            continue  # it may gain for a while, but could never arrive
        gaps[factor] = m.trial("end", factor, "shuffled")
        if gaps[factor] < 0.6 * m.gap and not (m.open_ended and factor < 10):
            return factor
    best = min(gaps, key=lambda factor: gaps[factor])
    return (
        best if m.gap - gaps[best] > max(0.1 * m.gap, 5 * (m.gap - gaps[1])) else None
    )


def crawls(m: Measurements) -> bool:
    """Say whether the weights have hardly moved, and the curvature is not to blame."""
    if probes.rms(m.end - m.start) > 0.3 * probes.rms(m.start) or m.climbed:
        return False
    if m.rate is None or ingredients.stability(m.method) is None:
        return m.rises < 0.2
    return m.rate * probes.curvatures(m.smooth, m.end)[1] < 0.01
