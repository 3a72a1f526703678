"""A run's progress."""

import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from gdlab.diagnosis.dispatch import diagnose
from gdlab.diagnosis.logs import as_log
from gdlab.diagnosis.watching.watcher import Watcher, evidence_of
from gdlab.plots.style import DATA, ERROR, MODEL, SERIES, given_or_new
from gdlab.run import Run


def cost_curve(
    run: Run | ArrayLike,
    minimum: float | None = None,
    *,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draw the cost against the number of updates.

    Args:
        run: The run, or a plain sequence with the cost at each step.
        minimum: The least possible cost J*. If given, J − J* is drawn on a log axis,
            and gaps as small as rounding error are left out.
        ax: Where to draw.
        **style: Passed to ``ax.plot``, such as ``label`` and ``color``.
    """
    steps, costs = (run.steps, run.costs) if isinstance(run, Run) else as_log(run).loss
    ax = given_or_new(ax)
    heights, name = costs, "cost $J$"
    if minimum is not None:
        gaps = costs - minimum
        if (below := gaps < -1e-3 * abs(minimum) - 1e-9 * abs(gaps[0])).any():
            warnings.warn(
                f"The cost falls to {costs[below].min():.4g}, so {minimum:.4g} is not "
                "its minimum. The steps below it are not drawn.",
                stacklevel=2,
            )
        heights = np.where(gaps > 1e-14 * abs(minimum), gaps, np.nan)
        name = "suboptimality $J - J^*$"
        ax.set_yscale("log")
    ax.plot(steps, heights, **style)
    ax.set(xlabel="step $k$", ylabel=name)
    if ax.get_xscale() == "linear":
        ax.xaxis.set_major_locator(
            MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10])
        )
    return ax


def training_curve(log: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the losses of a log or a watcher, and mark what ``diagnose`` finds.

    Args:
        log: A watcher, a sequence of losses or a table, as ``diagnose`` takes them.
        ax: Where to draw.
    """
    source = log if isinstance(log, Watcher) else as_log(log)
    curves = evidence_of(source)[0] if isinstance(source, Watcher) else source
    diagnosis, (steps, losses) = diagnose(source), curves.loss
    ax = given_or_new(ax)
    # A log axis overflows well before a float does.
    shown = np.where(abs(losses) < 1e100, losses, np.nan)
    ax.plot(steps, shown, color=MODEL, linewidth=1.1, label="training")
    if len(curves.validation.values):
        finite = np.isfinite(curves.validation.values)
        name = "validation" if finite.all() else "validation, where finite"
        name = name if finite.any() else "validation: never finite"
        ax.plot(*curves.validation, ".-", color=SERIES[1], label=name)
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    finite = shown[~np.isnan(shown)]
    if (
        finite.size
        and finite.min() > 0
        and finite.max() > 30 * np.percentile(finite, 10)
    ):
        ax.set_yscale("log")
    if len(lost := steps[~np.isfinite(losses)]) > 1 and not np.isfinite(losses[-1]):
        since = steps[np.isfinite(losses)].max(initial=steps[0])
        ax.axvspan(since, lost[-1], color=DATA, alpha=0.15, linewidth=0)
        ax.text(0.94, 0.04, "not finite", ha="right", transform=ax.transAxes)

    marks: dict[float, list[str]] = {}
    for finding in diagnosis.findings:
        step = steps[-1] if finding.step is None else finding.step
        marks.setdefault(step, []).append(finding.cause)
    for place, (step, causes) in enumerate(marks.items()):
        ax.axvline(step, color=ERROR, linestyle=":", linewidth=1.4)
        left = step > (steps[0] + steps[-1]) / 2
        ax.annotate(
            "\n".join(
                causes if isinstance(source, Watcher) else ["could be:", *causes]
            ),
            (step, 0.03 if place else 0.97),
            xycoords=ax.get_xaxis_transform(),
            xytext=(-6 if left else 6, 0),
            textcoords="offset points",
            ha="right" if left else "left",
            va="bottom" if place else "top",
            color=ERROR,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 2},
        )
    ax.locator_params(axis="x", integer=True)
    ax.set(xlabel=curves.unit, ylabel="loss", title=f"Diagnosis: {diagnosis.verdict}")
    return ax
