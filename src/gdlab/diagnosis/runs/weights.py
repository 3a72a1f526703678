"""How far a run's weights are from the optimum's, which no constant can hide."""

import numpy as np

from gdlab._checks import Array
from gdlab.diagnosis.report import rough
from gdlab.diagnosis.runs.measurements import Measurements


def errors(m: Measurements) -> Array:
    """Return by what share of its size each weight of a user's own cost is out."""
    best = m.optimum.theta.ravel()
    if m.model or m.exact or m.gap <= 1e-12 * abs(m.optimum.cost):
        return np.zeros(best.size)
    # A weight that belongs near 0 is measured by the others, at equal curvature.
    curved = m.hessian is not None and (np.diag(m.hessian) > 0).all()
    stiffness = np.sqrt(np.diag(np.asarray(m.hessian))) if curved else 1
    sizes = abs(best) * stiffness
    small = max(np.quantile(sizes, 0.5, method="lower") / 10, sizes.max() / 300)
    least = np.maximum(small / stiffness, np.minimum(abs(m.start.ravel()), 1) / 10)
    left = abs(m.end.ravel() - best)
    if m.batched:  # they keep a weight in motion, however sound the run
        left -= 3 * m.run.path[len(m.run.path) * 3 // 4 :].std(axis=0).ravel()
    return np.asarray(np.nan_to_num(left / np.maximum(abs(best), least)))


def are_off(m: Measurements) -> bool:
    """Say whether the weights cast doubt on a gap that is a small share of the cost."""
    if m.model or m.exact or m.optimum.cost >= 0:
        return bool(errors(m).max() > 0.1)
    # No loss is negative, so this may be a log-likelihood. Summed over the rows, that
    # falls by 0.5 for each weight that is one standard error out.
    summed = m.gap * (m.bare.n_examples or 1)
    return bool(errors(m).max() > 0.03 or m.gap > 0.5 or summed > m.end.size / 2)


def furthest(m: Measurements) -> str:
    """Return a sentence on the weight that is furthest out."""
    shares = errors(m)
    j, others = shares.argmax(), np.sum(shares > 0.03) - 1
    more = f" Other weights that are over 3% out: {others}." * bool(others > 0)
    here, there = m.end.flat[j], m.optimum.theta.flat[j]
    stuck = abs(here - there) > 10 * np.ptp(m.run.path, axis=0).flat[j]
    return (
        f"But weight {j} {'has hardly left' if stuck else 'is'} {rough(here, 3)}, and "
        f"a search takes it to {rough(there, 3)} and lowers the cost by "
        f"{rough(m.gap)}.{more} If that matters, finish with "
        "gdlab.minimize(run.objective, gdlab.LBFGS(), run.theta)."
    )
