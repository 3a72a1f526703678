"""A cost of two weights, seen as a landscape."""

from typing import Any, TypeAlias

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from numpy.typing import ArrayLike

from gdlab._checks import Array, as_matrix
from gdlab.objectives.base import Objective
from gdlab.plots.style import MODEL, SERIES, given_or_new
from gdlab.run import Run

Limits: TypeAlias = tuple[float, float]

_TERRAIN = LinearSegmentedColormap.from_list("terrain", ["#ffffff", "#c3ccd6"])
_RINGS: dict[str, Any] = {"colors": "#8794a1", "linewidths": 0.6, "linestyles": "solid"}
_AXIS_NAMES = {"xlabel": r"$\theta_0$", "ylabel": r"$\theta_1$"}


def error_surface(
    cost: Objective, xlim: Limits, ylim: Limits, *, ax: Any = None
) -> Axes:
    """Draw the cost as a height over the plane of its two weights, on 3-D axes."""
    first, second, heights = cost_grid(cost, xlim, ylim, 41)
    ax = plt.figure().add_subplot(projection="3d") if ax is None else ax
    ax.plot_surface(
        *np.meshgrid(first, second),
        heights,
        color="#cfe0ee",
        edgecolor="#5b7083",
        linewidth=0.25,
        alpha=0.9,
        rstride=2,
        cstride=2,
        shade=False,
    )
    ax.set(**_AXIS_NAMES)
    ax.set_zlabel("cost $J$", labelpad=8)
    ax.locator_params(nbins=4)
    ax.tick_params(pad=1, labelsize=8)
    ax.set_box_aspect(None, zoom=0.92)  # leaves room for the label of the third axis
    drawn: Axes = ax
    return drawn


def contours(
    cost: Objective,
    xlim: Limits,
    ylim: Limits,
    *,
    levels: int | ArrayLike = 12,
    equal: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw curves of equal cost, with the low ground palest.

    Args:
        cost: A cost of two weights.
        xlim: The range of the first weight.
        ylim: The range of the second.
        levels: The costs to draw, or how many. A count is spaced so that the rings
            of a quadratic bowl are evenly spread.
        equal: Use one scale for both axes, so that angles are true.
        ax: Where to draw.
    """
    first, second, heights = cost_grid(cost, xlim, ylim, 101)
    ax, low, high = given_or_new(ax), np.nanmin(heights), np.nanmax(heights)
    if isinstance(levels, int):
        levels = low + (high - low) * np.linspace(0, 1, levels + 2)[1:-1] ** 2
    if low < high:
        bands = np.unique(np.r_[low, np.asarray(levels), high])
        shade = PowerNorm(0.5, low, high)
        ax.contourf(first, second, heights, bands, cmap=_TERRAIN, norm=shade)
        ax.contour(first, second, heights, levels, **_RINGS)
    ax.set(**_AXIS_NAMES, xlim=xlim, ylim=ylim, aspect="equal" if equal else "auto")
    return ax


def contour_path(run: Run | ArrayLike, *, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw the path of a run with two weights, from a hollow circle at its start.

    Args:
        run: A run, or an array of weights with one row a step.
        ax: Where to draw. On empty axes a run's contours are drawn first; call
            :func:`contours` beforehand to choose their window.
        **style: Passed to ``ax.plot``. Each path with a ``label`` gets a new colour.
    """
    path = as_matrix(run.path if isinstance(run, Run) else run, "run")
    if path.shape[1] != 2:
        raise ValueError(f"run must have two weights, but has {path.shape[1]}")
    ax = given_or_new(ax)
    if isinstance(run, Run) and not ax.has_data():
        # The first few steps of a divergent run tell its story; the rest are far away.
        shown = path[:6] if run.status == "diverged" else path
        centre = (shown.min(axis=0) + shown.max(axis=0)) / 2
        reach = 0.7 * np.ptp(shown, axis=0).max() or 1.0
        xlim, ylim = ((middle - reach, middle + reach) for middle in centre)
        contours(run.objective, xlim, ylim, ax=ax)
    taken = [line.get_color() for line in ax.lines]
    unused = (color for color in (MODEL, *SERIES) if color not in taken)
    look: dict[str, Any] = {
        "color": next(unused, MODEL) if "label" in style else MODEL,
        "marker": "o",
        "markersize": 3,
        "linewidth": 1.3,
    } | style
    (line,) = ax.plot(*path.T, **look)
    ax.plot(*path[0], "o", color=line.get_color(), markerfacecolor="white", zorder=4)
    return ax


def cost_grid(
    cost: Objective, xlim: Limits, ylim: Limits, size: int
) -> tuple[Array, Array, Array]:
    """Return two axes and the cost over them, with NaN wherever it is not finite."""
    if cost.shape not in (None, (2,)):
        raise ValueError(f"cost must have two weights, but has shape {cost.shape}")
    first, second = np.linspace(*xlim, size), np.linspace(*ylim, size)
    with np.errstate(all="ignore"):
        heights = np.array([[cost.value([a, b]) for a in first] for b in second])
    if not np.isfinite(heights).any():
        raise ValueError(f"cost is not finite anywhere in the window {xlim} × {ylim}")
    return first, second, np.where(np.isfinite(heights), heights, np.nan)
