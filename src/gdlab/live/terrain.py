"""Contour maps: exact ellipses for a quadratic bowl, and traced curves for the rest."""

from typing import Any, Self

import numpy as np
from contourpy import contour_generator

from gdlab._checks import Array
from gdlab._colors import INK
from gdlab.exact import solve_least_squares
from gdlab.live.scene import Mark, Panel
from gdlab.objectives.base import Objective
from gdlab.objectives.regression import LeastSquares

GROUND = "#c9d2dc"
"""The highest ground. Each contour lays a veil of white over all that is below it."""

_RINGS = 12
_LOOK: dict[str, Any] = {
    "color": "#8794a1",
    "width": 0.6,
    "fill": "#ffffff",
    "opacity": 0.17,
}


class Bowl:
    """A quadratic cost, known by its lowest point and its Hessian."""

    def __init__(self, best: Array, hessian: Array) -> None:
        self.best, self.hessian = best, hessian
        self.curvatures, self.directions = np.linalg.eigh(hessian)

    @classmethod
    def of(cls, cost: LeastSquares) -> Self:
        best = solve_least_squares(cost.X, cost.y)
        return cls(best, cost.hessian(best))

    def excess(self, theta: Array) -> Array:
        """Return J − J* for each row of weights, free of the rounding in J."""
        error = theta - self.best
        excess: Array = np.sum(error @ self.hessian * error, axis=-1) / 2
        return excess

    def highest(self, panel: Panel) -> float:
        """Return the greatest suboptimality within a panel."""
        x, y = panel.x, panel.y
        corners = [[a, b] for a in (x.low, x.high) for b in (y.low, y.high)]
        return float(self.excess(np.array(corners)).max())

    def contours(self, panel: Panel, highest: float | None = None) -> list[Mark]:
        """Draw evenly spaced rings up to a suboptimality, and mark the minimum."""
        radii = np.sqrt(2 * (highest or self.highest(panel)) / self.curvatures)
        points = np.vstack([self.best, self.best + (self.directions * radii).T])
        # Not Panel.line, which would pull the ends of a long valley in.
        rings = panel.line(0, 0, rings=_RINGS, name="rings", **_LOOK)._replace(
            x=panel.x.share(points[:, 0]), y=panel.y.share(points[:, 1])
        )
        return [rings, panel.dots(self.best[0], self.best[1], 7, color=INK)]


def contours(cost: Objective, panel: Panel, size: int = 71) -> list[Mark]:
    """Trace any cost's contours. Where it is not finite, the ground is highest."""
    # The grid overhangs the panel, so that the edges of the regions are out of sight.
    shares = np.linspace(-0.01, 1.01, size)
    x, y = (axis.low + shares * (axis.high - axis.low) for axis in (panel.x, panel.y))
    heights = np.array([[cost.value([a, b]) for a in x] for b in y])
    finite = heights[np.isfinite(heights)]
    if not finite.size:
        raise ValueError("cost is not finite anywhere within xlim and ylim")
    # Between grid points, this is far nearer to straight than a cost that explodes.
    heights = heights / 2 - finite.min() / 2
    heights = np.log(heights + (np.quantile(heights[np.isfinite(heights)], 0.002) or 1))
    finite = heights[np.isfinite(heights)]
    # Equal steps in the root of the area below: evenly spread rings, on a bowl.
    areas = np.linspace(0, 1, _RINGS + 2)[1:-1] ** 2
    levels = np.unique(np.quantile(finite, areas, method="lower"))
    heights = np.where(np.isfinite(heights), heights, finite.max())
    tracer = contour_generator(x, y, heights, fill_type="ChunkCombinedOffset")
    marks = []
    for level in levels[levels < finite.max()][::-1]:
        region: Any = tracer.filled(-np.inf, level)
        (points,), (offsets,) = region
        if points is not None:
            outline = np.insert(points, offsets[1:-1].astype(int), np.nan, axis=0)
            marks.append(panel.line(*outline.T, **_LOOK))
    return marks
