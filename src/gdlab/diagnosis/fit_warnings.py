"""What an estimator should tell its user about a finished fit."""

from collections.abc import Sequence

import numpy as np

from gdlab.diagnosis.detectors import conditioning, margins, separation
from gdlab.objectives.classification import Logistic, Softmax
from gdlab.objectives.linear import LinearObjective
from gdlab.optimizers.lbfgs import LBFGS
from gdlab.optimizers.newton import Newton
from gdlab.run import Run

# Past this κ, rounding alone can reach the sixth digit of a weight.
_UNRELIABLE_KAPPA = 1e10
_SLOW_KAPPA = 1e3


def complaint(
    run: Run, cost: LinearObjective, columns: Sequence[object], tol: float
) -> str:
    """Return what is wrong with a fit of ``cost``, or nothing if it can be trusted."""
    if run.status == "diverged":
        return "The fit diverged: the step is too large. Lower the learning rate."
    short, penalised = run.status != "converged", run.objective is not cost
    findings = [f"The fit stopped short, after {run.n_steps} steps."] if short else []
    if not penalised and isinstance(cost, Logistic | Softmax):
        # A fit converges on separable rows only once their losses are lost in the sum.
        lost = 1e4 * max(tol, 1e-7) ** 2 * cost.n_examples
        extreme = margins(cost, run.theta).max() > -np.log(lost)
        if (extreme or short) and separation(cost, run.theta):
            # More steps would not help, so how many were taken is beside the point.
            findings = [
                "The classes are separable, wholly or in part, so no optimum exists "
                "and the weights would grow for ever. Add a penalty, such as l2=0.01."
            ]
            short = False
    limit = _SLOW_KAPPA if short else _UNRELIABLE_KAPPA
    collinear = "" if penalised else _collinearity(cost, columns, limit)
    # Under any other method, a learning rate may be what held the fit back.
    slow = short and not (collinear and isinstance(run.method, Newton | LBFGS))
    if collinear:
        findings.append(collinear + ("" if slow else _hidden_fall(run, cost)))
    if slow:
        findings.append("Raise max_steps, or ask gdlab.diagnose(model.run_) why.")
    return " ".join(findings)


def _hidden_fall(run: Run, cost: LinearObjective) -> str:
    if len(cost.y) <= cost.X.shape[1] or run.costs[-1] < 1e-12 * cost.y.var():
        return ""
    if not (lower := cost.at(cost._solved_step(run.theta)).cost) < 0.99 * run.costs[-1]:
        return ""
    return (
        f" The predictions suffer too: the cost is {run.costs[-1]:.3g}, where "
        f"{lower:.3g} or less is possible. If the columns are powers of a variable, "
        "centre it before taking them."
    )


def _collinearity(
    cost: LinearObjective, columns: Sequence[object], limit: float
) -> str:
    rows, width = cost.X.shape
    if width > rows:
        finding = "There are more weights than rows, so the columns are collinear"
    else:
        # Columns that are far from collinear in a few rows cannot be so in all.
        few = cost.X[:: max(1, rows // (2 * width))]
        telling = len(few) < rows / 4 and few[:, 1:].std(axis=0).min() > 0.1
        if telling and not conditioning(few).collinear(limit * len(few) / rows / 100):
            return ""
        measured = conditioning(cost.X)
        if not measured.collinear(limit):
            return ""
        names = [str(columns[j]) for j in measured.entangled]
        listed = ", ".join(names[:8]) + (", ..." if len(names) > 8 else "")
        kappa = measured.scaled_kappa
        degree = (
            "collinear" if np.isinf(kappa) else f"nearly collinear (κ = {kappa:.0e})"
        )
        finding = f"Columns {listed} are {degree}"
    return (
        f"{finding}, and their separate weights cannot be trusted. "
        "Drop a column, or add a penalty, such as l2=0.01."
    )
