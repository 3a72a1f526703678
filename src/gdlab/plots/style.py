"""One look for every figure."""

from collections.abc import Iterable
from itertools import cycle
from typing import TypeVar

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.rcsetup import cycler

from gdlab._colors import DATA, ERROR, INK, MODEL, SERIES
from gdlab.datasets.real import LABELS

__all__ = ["DATA", "ERROR", "INK", "MODEL", "SERIES"]  # other modules take them here

Item = TypeVar("Item")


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
