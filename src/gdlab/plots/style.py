"""One look for every figure. The hues are Okabe and Ito's colour-blind-safe set."""

from collections.abc import Iterable
from itertools import cycle
from typing import TypeVar

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler

from gdlab.datasets.real import LABELS

Item = TypeVar("Item")

DATA = "#8a8f98"
"""Grey: observations, and anything that is background."""
MODEL = "#0072b2"
"""Blue: the fitted model, or the run under discussion."""
ERROR = "#d55e00"
"""Vermilion: residuals, and whatever has gone wrong."""
INK = "#1c1e21"
"""Black: exact answers, and (dashed) what theory predicts."""
SERIES = (MODEL, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#7a5c00")
"""Blue, orange, green, pink, sky and brown: alternatives under comparison, in order."""


def use_style() -> None:
    """Make matplotlib draw as the book does."""
    plt.rcParams.update(
        {
            "axes.edgecolor": "#555555",
            "axes.prop_cycle": cycler(color=SERIES),
            "axes.spines.right": False,
            "axes.spines.top": False,
            "axes.titlelocation": "left",
            "axes.titlesize": 10.5,
            "figure.constrained_layout.use": True,
            "figure.dpi": 130,
            "figure.figsize": (7.0, 3.4),
            "font.size": 10,
            "legend.frameon": False,
            "lines.linewidth": 1.8,
            "xtick.labelsize": 9,
            "ytick.labelsize": 9,
        }
    )


def colored(items: Iterable[Item], *first: str) -> list[tuple[Item, str]]:
    """Pair any number of items with colours: ``first``, then the unused ``SERIES``."""
    colors = [*first, *(color for color in SERIES if color not in first)]
    return list(zip(items, cycle(colors)))


def given_or_new(ax: Axes | None) -> Axes:
    return plt.subplots()[1] if ax is None else ax


def axis_name(column: object, default: str) -> str:
    """Name an axis after a column, with units if it is one of the book's."""
    return default if column is None else LABELS.get(str(column), literal(column))


def literal(text: object) -> str:
    """Keep a dollar sign in a user's text from starting a formula."""
    return str(text).replace("$", r"\$")
