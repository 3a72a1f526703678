"""Drawings for the chapter on non-smooth and composite costs."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gdlab.objectives.base import Objective
from gdlab.objectives.regression import AbsoluteError
from gdlab.plots.annotations import label, mark_minimum
from gdlab.plots.landscape import contours, cost_grid
from gdlab.plots.style import DATA, INK, MODEL, SERIES, colored


def corner(*, ax: Axes) -> Axes:
    """Draw the absolute value, and some of the lines that fit under its corner."""
    ends = np.array([-1.0, 0.0, 1.0])
    for slope in (-0.7, -0.35, 0.0, 0.35, 0.7):
        ax.plot(ends, slope * ends, color=MODEL, linewidth=1)
        label(f"g = {slope:g}".replace("-", "−"), (1, slope), ax=ax, color=MODEL)
    ax.plot(ends, abs(ends), color=INK, linewidth=2.2)
    ax.set(xlabel="weight $θ$", ylabel="cost $|θ|$", xlim=(-1.05, 1.7), xticks=ends)
    return ax


def creases(cost: AbsoluteError, reach: float, *, ax: Axes) -> Axes:
    """Map the absolute error of a few rows, out to ``reach`` around its minimum."""
    pairs = map(list, combinations(range(len(cost.y)), 2))
    crossings = [np.linalg.pinv(cost.X[pair]) @ cost.y[pair] for pair in pairs]
    best = min(crossings, key=cost.value)
    xlim, ylim = ((middle - reach, middle + reach) for middle in best)
    contours(cost, xlim, ylim, levels=8, equal=False, ax=ax)
    slopes = np.array(ylim)
    for (_, x), y in zip(cost.X, cost.y, strict=True):
        ax.plot(y - x * slopes, slopes, ":", color=MODEL, linewidth=1.2)
    return mark_minimum(best, ax=ax)


def one_contour(cost: Objective, level: float, *, ax: Axes) -> Axes:
    """Add a dashed contour to a map."""
    grid = cost_grid(cost, ax.get_xlim(), ax.get_ylim(), 61)
    ax.contour(*grid, [level], colors=INK, linewidths=1, linestyles="dashed")
    return ax


def proximal_problems(points: Sequence[float], *, ax: Axes) -> Axes:
    """Draw ``|θ| + (θ − w)² / 2``, and its lowest point, for each positive w."""
    theta = np.linspace(-0.8, 2.2, 301)
    for w, color in zip(points, SERIES[2:], strict=False):
        heights = abs(theta) + (theta - w) ** 2 / 2
        ax.plot(theta, heights, color=color, label=f"w = {w:g}")
        mark_minimum((theta[heights.argmin()], heights.min()), ax=ax)
    ax.set(xlabel="weight $θ_j$", ylabel="$|θ_j| + (θ_j - w)^2 / 2$", ylim=(0, 4))
    return ax


def weight_paths(path: pd.DataFrame, named: Sequence[str], *, ax: Axes) -> Axes:
    """Draw each column against the penalty in the index, the strongest on the left."""
    ax.plot(path.drop(columns=list(named), errors="ignore"), color=DATA, linewidth=0.8)
    for name, color in colored(name for name in named if name in path):
        ax.plot(path[name], color=color, label=name.replace("_", " "))
    ax.set(xscale="log", xlabel="strength of the penalty $γ$")
    ax.tick_params(which="minor", labelbottom=False)  # they collide on a short path
    ax.set_xlim(path.index.max(), path.index.min())
    return ax
