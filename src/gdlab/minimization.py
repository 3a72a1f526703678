"""Run the loop until a stopping rule is met, and keep a record."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array, Seed, check_count, check_number
from gdlab.batching import batches, steps_per_epoch
from gdlab.finite_differences import UNDEFINED
from gdlab.loop import Step, costs_in, descend, first_weights
from gdlab.objectives.advice import check_start
from gdlab.objectives.base import Objective, Point
from gdlab.optimizers.base import Optimizer
from gdlab.penalties import Box
from gdlab.run import Run, Status
from gdlab.stopping import StoppingRule, is_due

STREAM_RECORDS = 100


def minimize(
    objective: Objective,
    method: Optimizer,
    start: ArrayLike | None = None,
    *,
    max_steps: int = 1000,
    tol: float = 1e-8,
    batch_size: int | None = None,
    shuffle: bool = True,
    seed: Seed = 0,
    replace: bool = False,
    stream: Iterable[Objective] | None = None,
    record_every: int | None = None,
    progress: bool = False,
) -> Run:
    """Minimise a cost, and return the :class:`Run` that tells how it went.

    A run has **converged** if a negligible step downhill would pass the bottom: one
    that changes the cost by ``tol²`` of itself or, if the cost falls to zero, the
    weights by ``tol`` of the smallest. Rounding aside, neither the start, the units nor
    an offset in ``y`` loosens the test. A run may go a little past the first step that
    meets it, and the notes below give its limits.

    A run has **diverged** once the cost is not finite, or has climbed to 10¹⁰ times its
    size both at the start and at θ = 0 (or near the start, if the cost at θ = 0 is 0 or
    undefined). It then stops and keeps its finite steps, with no exception or warning.

    Args:
        start: The first weights; zeros by default. A :class:`Function` needs one.
        max_steps: The most updates to make. These are not epochs.
        tol: The tolerance of the test above. With 0, every step is run.
        batch_size: Rows for each update; all of them by default.
        shuffle: Put the rows in a new random order for each epoch.
        seed: A whole number or a NumPy ``Generator``, for the batches.
        replace: Draw the rows of each batch independently, with replacement.
        stream: Your own batches, one cost for each update. ``objective`` then only
            measures progress, and may hold a sample of the data. If the stream ends
            first, the status is ``"max_steps"``.
        record_every: Updates between records. By default one epoch, or a hundredth of
            ``max_steps`` for a stream. The start and the end are always recorded.
        progress: Show a progress bar.

    Notes:
        **The test can be met away from a minimum**, and :func:`diagnose` looks for
        each way. A gradient of exactly zero meets it on a saddle or a dead unit, though
        not if it was lost in rounding, as on the flat of a sigmoid, or lies on a shelf
        above the start or above some multiples of the weights. A stall between columns
        that agree to seven digits can meet it, if there are over 12. A gradient that
        you supply is trusted.

        **It can be missed at a minimum:** in float32, on a corner or a staircase, where
        huge terms cancel or a level valley runs on for ever, and by a cost that always
        underflows and has an idle weight.

        **A cost with no minimum** may come within rounding of a limit while its weights
        grow. The status is then ``"max_steps"``, though the run may stop early.
        ``escaped`` says whether that was seen; it is often missed, and always if the
        limit is 0. A run that starts at the limit, lands there in one leap, or meets it
        in a formula that has lost its digits can pass for converged, and a minimum
        shallower than about 10⁻⁹ of the cost can pass for a limit.

    Example:
        >>> from gdlab import GradientDescent, LeastSquares, add_intercept
        >>> cost = LeastSquares(add_intercept([1, 2, 3]), [3, 5, 7])
        >>> run = minimize(cost, GradientDescent(0.3))
        >>> run.status, run.theta.round(4)
        ('converged', array([1., 2.]))
    """
    if not isinstance(objective, Objective):
        raise ValueError(
            "objective must be a cost such as LeastSquares(X, y) or Function(f), "
            f"not a {type(objective).__name__}"
        )
    check_count(max_steps, "max_steps", least=0)
    check_number(tol, "tol", zero_allowed=True)
    epoch_steps = steps_per_epoch(objective, batch_size)
    source: Objective | Iterable[Objective] = objective
    if stream is None:
        cut = batches(
            objective, batch_size, shuffle=shuffle, replace=replace, seed=seed
        )
        source, batch_size = (cut, batch_size) if epoch_steps > 1 else (objective, None)
    elif batch_size is not None or not isinstance(stream, Iterable):
        raise ValueError("stream must be an iterable of costs, with no batch_size")
    elif max_steps:
        source = islice(costs_in(stream, objective.shape), max_steps)
        epoch_steps = max(1, max_steps // STREAM_RECORDS)
    record_every = epoch_steps if record_every is None else record_every
    check_count(record_every, "record_every")

    def in_full(step: Step) -> Point:
        return step.point if source is objective else objective.at(step.theta)

    with np.errstate(all="ignore"):
        loop = descend(source, method, first_weights(objective, start))
        first = next(loop)
        check_start(objective, point := in_full(first))
        rule = StoppingRule(objective, method, point, tol)
        rest: Iterable[Step] = _saying_where(first, islice(loop, max_steps))
        if progress:
            from tqdm import tqdm

            rest = tqdm(rest, total=max_steps, unit="step")
        status, record = _follow(first, rest, in_full, rule, epoch_steps, record_every)
    escaped = rule.escaped and status != "diverged"
    path, costs = zip(*record.values(), strict=True)
    if rule.model is None:
        _mention_a_spared_weight(objective, path[-1])
    return Run(
        objective=objective,
        method=method,
        path=np.array(path),
        costs=np.array(costs),
        steps=np.array(list(record)),
        status="max_steps" if escaped else status,
        escaped=escaped,
        batch_size=batch_size,
        shuffle=shuffle,
        replace=replace,
        streamed=stream is not None,
    )


def _mention_a_spared_weight(objective: Objective, theta: Array) -> None:
    """A reader's own cost may have no intercept, and so expect a bound on them all."""
    box = getattr(objective, "penalty", None)
    if isinstance(box, Box) and (theta != theta.clip(box.lower, box.upper)).any():
        warnings.warn(
            f"theta[0] ends outside {box!r}, which takes it for an intercept and "
            "leaves it free. To bound it too, pass spare_intercept=False.",
            stacklevel=3,
        )


def _saying_where(step: Step, rest: Iterable[Step]) -> Iterator[Step]:
    """Pass on the steps, and add to an error how far they had come."""
    try:
        for step in rest:
            yield step
    except UNDEFINED as error:
        error.add_note(
            f"This ended the run after step {step.k}, at the weights {step.theta}. "
            "If your own code raised it, outside the cost's domain, return NaN in "
            "place of raising: that keeps the run for gdlab.diagnose."
        )
        raise


def _follow(
    step: Step,
    rest: Iterable[Step],
    in_full: Callable[[Step], Point],
    rule: StoppingRule,
    epoch_steps: int,
    record_every: int,
) -> tuple[Status, dict[int, tuple[Array, float]]]:
    """Go on from ``step`` until the run ends. Return why, and what was recorded."""
    record = {}
    for following in chain([step], rest):
        previous, step = step, following
        test, keep = is_due(step.k, epoch_steps), step.k % record_every == 0
        # One batch's cost can raise the alarm, but only the full cost decides.
        if test or keep or rule.diverged(step.point.cost):
            point = in_full(step)
            if rule.diverged(point.cost):
                break
            over = test and rule.is_over(point, step.k, last=False)
            if keep or over:
                record[step.k] = point.theta, point.cost
            if over:
                return "converged", record
    end = in_full(step)
    if math.isfinite(end.cost):
        record[step.k] = end.theta, end.cost
    elif math.isfinite((before := in_full(previous)).cost):
        record[previous.k] = before.theta, before.cost
    if rule.diverged(end.cost):
        return "diverged", record
    return "converged" if rule.is_over(end, step.k, last=True) else "max_steps", record
