"""A classifier's map, however many features it was given."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from gdlab._checks import Array
from gdlab.plots.classes import decision_regions


def regions(
    predict: Callable[[Array], ArrayLike],
    table: pd.DataFrame,
    labels: ArrayLike,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Map the decisions over the first two columns, with any others at their means."""
    others = table.iloc[:, 2:].mean().to_numpy()

    def on_the_slice(points: Array) -> ArrayLike:
        return predict(np.c_[points, np.tile(others, (len(points), 1))])

    ax = decision_regions(on_the_slice, table.iloc[:, :2], labels, ax=ax)
    if others.size:
        ax.set_title("With the other features at their means")
    return ax
