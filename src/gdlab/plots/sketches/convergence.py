"""The parabolas that enclose a cost, and a guarantee laid over a run."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from gdlab.objectives.base import Objective
from gdlab.plots.annotations import label, label_lines
from gdlab.plots.landscape import Limits
from gdlab.plots.sketches.wording import drawable
from gdlab.plots.style import DATA, INK, MODEL, given_or_new


def sandwich(
    cost: Objective,
    theta: float,
    L: float,
    mu: float,
    window: tuple[Limits, Limits],
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw a cost of one weight with its tangent and both bounds at ``theta``."""
    ax, grid = given_or_new(ax), np.linspace(*window[0], 400)
    height, slope = cost.value(theta), float(cost.gradient(theta))
    tangent = height + slope * (grid - theta)
    lower, upper = (tangent + bend * (grid - theta) ** 2 / 2 for bend in (mu, L))
    ax.fill_between(grid, lower, upper, color=DATA, alpha=0.12, linewidth=0)
    ax.plot(grid, tangent, ":", color=DATA)
    ax.plot(grid, [cost.value(weight) for weight in grid], color=MODEL)
    for curve, bend, name, side in [
        (upper, L, "upper bound,\ncurvature $L$", 26),
        (lower, mu, "lower bound, curvature $μ$", -8),
    ]:
        ax.plot(grid, curve, "--", color=INK, linewidth=1.1)
        if bend:  # a straight line has no bottom
            bottom = theta - slope / bend, height - slope**2 / (2 * bend)
            ax.plot(*bottom, "v", color=INK, markersize=5)
            label(name, bottom, ax=ax, offset=(0, side))
    ax.plot(theta, height, "o", color=MODEL, markerfacecolor="white")
    label("we stand here", (theta, height), ax=ax, color=MODEL, offset=(6, -4))
    label("tangent", (grid[190], tangent[190]), ax=ax, color=DATA, offset=(6, -4))
    on_cost = grid[60], cost.value(grid[60])
    label("cost", on_cost, ax=ax, color=MODEL, offset=(-4, -4))
    ax.set(xlabel=r"weight $\theta$", ylabel="cost $J$", xlim=window[0], ylim=window[1])
    return ax


def against(
    steps: ArrayLike,
    observed: ArrayLike,
    bound: ArrayLike,
    *,
    ax: Axes,
    names: tuple[str, str] = ("run", "bound"),
    color: str = MODEL,
    **settings: object,
) -> Axes:
    """Draw a run and its dashed bound on a log axis. Further keywords set the axes.

    Each ends once it has fallen by 14 powers of ten, since rounding errors below that
    would seem to break the bound.
    """
    run, limit = drawable(observed), drawable(bound)
    rounding = 1e-14 * np.nan_to_num(abs(run[:1]))
    for heights in run, limit:
        heights[np.logical_or.accumulate(abs(heights) < rounding)] = np.nan
    ax.plot(steps, run, color=color, label=names[0])
    ax.plot(steps, limit, "--", color=INK, linewidth=1.1, label=names[1])
    ax.set(xlabel="step $k$", yscale="log")
    ax.set(**settings)
    return label_lines(ax)
