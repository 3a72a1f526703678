"""Cross-entropy as an area, and the log-sum-exp as a rounded maximum."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from gdlab.plots.annotations import label
from gdlab.plots.style import INK, SERIES, given_or_new

_TALLEST = 10  # a probability of zero has an infinite surprise
_NARROW = 0.2  # a narrower bar has no room for its label


def surprise(chances: ArrayLike, p: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Give each class a bar as wide as its true chance and as high as −log p."""
    ax, widths = given_or_new(ax), np.asarray(chances)
    with np.errstate(divide="ignore"):
        heights = np.where(widths > 0, -np.log(p), 0)
    edges = np.cumsum(widths) - widths
    for c in np.flatnonzero(widths):
        top = (edges[c] + widths[c] / 2, min(heights[c], _TALLEST))
        ax.bar(edges[c], top[1], widths[c], align="edge", color=SERIES[c])
        side = 0
        if c and widths[c] < _NARROW and heights[c - 1] > heights[c]:
            top, side = (edges[c], top[1]), 2  # keep clear of the taller neighbour
        label(_amount(heights[c]), top, ax=ax, color=SERIES[c], offset=(side, 2))
    area = f"area {_amount(widths @ heights)}"
    ax.text(0.98, 0.9, area, ha="right", transform=ax.transAxes)
    ax.set(xlim=(0, 1), xticks=[0, 0.5, 1], xlabel="true chances, end to end")
    return ax


def _amount(value: float) -> str:
    return f"{value:z.2f}" if np.isfinite(value) else "∞"


def rounded_maximum(t: ArrayLike, logits: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Draw each column of ``logits`` against ``t``, under their log-sum-exp."""
    ax, z = given_or_new(ax), np.asarray(logits, dtype=float)
    for c, column in enumerate(z.T):
        ax.plot(t, column, color=SERIES[c], linewidth=1.2, label=f"$z_{c}$")
    ax.plot(t, np.logaddexp.reduce(z, axis=1), color=INK, linewidth=2.2)
    return ax
