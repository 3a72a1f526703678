"""The way in: one function for a run, a log or a watched loop."""

from numbers import Real
from typing import Any

from gdlab.diagnosis.curve import diagnose_log
from gdlab.diagnosis.logs import as_log
from gdlab.diagnosis.report import Diagnosis
from gdlab.diagnosis.watching.checks import diagnose_loop
from gdlab.diagnosis.watching.watcher import Watcher, evidence_of
from gdlab.run import Run


def diagnose(
    run: Any,
    *,
    budget: float = 10.0,
    loss: str | None = None,
    validation: str | None = None,
) -> Diagnosis:
    """Say whether training went well and, if not, why and what to do.

    The verdict is **healthy** only on positive evidence, which the summary names:
    a cost within 0.1% of the optimal one or, where no optimum can be trusted, real
    progress and no symptom. It is **faulty** if a cause is found. Otherwise it is
    **unknown**.

    Args:
        run: What :func:`minimize` returned, or an estimator's ``run_``; a watcher
            from :func:`watch`; a sequence of losses; or a table (a data frame, a dict
            of columns or a list of dicts) with a loss and, if it has them, a step,
            validation loss, learning rate and gradient norm. It is left as it is.
        budget: The seconds allowed for measurements. The evaluation in progress is
            finished, and the diagnosis lists what there was no time for.
        loss: The table's column of training losses, if its name leaves any doubt.
        validation: Likewise, its column of validation losses.

    Returns:
        An object with ``verdict`` and ``causes``, likeliest first. Printed, it gives
        for each cause the evidence, a cure and where to read more.

    Example:
        >>> from gdlab import GradientDescent, LeastSquares, add_intercept, minimize
        >>> cost = LeastSquares(add_intercept([1, 2, 3]), [3, 5, 7])
        >>> diagnose(minimize(cost, GradientDescent(0.4))).causes
        ['step-too-large']
    """
    if isinstance(budget, bool) or not isinstance(budget, Real) or not budget > 0:
        raise ValueError(f"budget must be a positive number of seconds, not {budget!r}")
    if isinstance(run, Run | Watcher) and (loss or validation):
        raise ValueError("loss= and validation= choose columns, so they need a table")
    if isinstance(run, Run):
        from gdlab.diagnosis.runs.verdict import diagnose_run  # it needs SciPy

        return diagnose_run(run, budget)
    if isinstance(run, Watcher):
        return diagnose_loop(*evidence_of(run))
    return diagnose_log(as_log(run, loss, validation))
