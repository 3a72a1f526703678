"""Descent in one dimension, the choice of a direction in two, and a bowl's axes."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from gdlab.objectives.base import Objective
from gdlab.objectives.function import Function
from gdlab.plots.annotations import arrow, label, mark_minimum
from gdlab.plots.landscape import Limits, contour_path, contours
from gdlab.plots.style import DATA, INK, MODEL, given_or_new
from gdlab.run import Run


def manner(factor: float) -> str:
    """Describe a run whose error is multiplied by ``factor`` at every step."""
    if np.isclose(abs(factor), 1):
        return "bouncing" if factor < 0 else "stuck"
    if abs(factor) > 1:
        return "divergent"
    if np.isclose(factor, 0):
        return "right"
    if factor < 0:
        return "oscillating"
    return "slow" if factor > 0.5 else "steady"


def ending(run: Run, least: float) -> str:
    """Name the place where a run stopped, on a cost whose least value is ``least``."""
    if run.status != "converged":
        return "diverges" if run.status == "diverged" else "has not settled"
    bends = np.linalg.eigvalsh(np.atleast_2d(run.objective.hessian(run.theta)))
    if bends[0] < 0:
        return "maximum" if bends[-1] < 0 else "saddle"
    return "global minimum" if run.costs[-1] < least + 1e-6 else "local minimum"


def hops(
    cost: Objective,
    path: ArrayLike,
    xlim: Limits,
    *,
    color: str = MODEL,
    ax: Axes | None = None,
) -> Axes:
    """Draw the steps of a run with one weight on the graph of its cost.

    The graph is drawn only on axes that are still empty.
    """
    ax, stops = given_or_new(ax), np.ravel(path)
    if not ax.has_data():
        grid = np.linspace(*xlim, 200)
        ax.plot(grid, [cost.value(theta) for theta in grid], color=DATA)
        ax.set(xlabel=r"weight $\theta$", ylabel="cost $J$", xlim=xlim)
    heights = [cost.value(theta) for theta in stops]
    ax.plot(stops, heights, "o-", color=color, markersize=4, linewidth=1.2)
    ax.plot(stops[0], heights[0], "o", color=color, markerfacecolor="white")
    return ax


def compass(
    cost: Objective, theta: ArrayLike, radius: float, *, ax: Axes | None = None
) -> Axes:
    """Ring a point on a contour map, and mark the steepest ways up and down."""
    ax, centre = given_or_new(ax), np.asarray(theta, dtype=float)
    gradient = cost.gradient(centre)
    up = radius * gradient / np.linalg.norm(gradient)
    across, turn = np.array([-up[1], up[0]]), np.linspace(0, 2 * np.pi, 100)
    ring = centre + radius * np.column_stack([np.cos(turn), np.sin(turn)])
    ax.plot(*ring.T, ":", color=INK, linewidth=0.8)
    ax.plot(*np.transpose([centre - across, centre + across]), color=INK, linewidth=1)
    label("level", centre + across, ax=ax, offset=(3, -4))
    for move, name, color in [(up, "up", INK), (-up, "down", MODEL)]:
        arrow(centre, centre + move, ax=ax, color=color)
        side = (5 * np.sign(move[0]), -2)
        label(f"steepest\n{name}", centre + move, ax=ax, color=color, offset=side)
    return ax


def turned_bowl(
    curvatures: ArrayLike, path: ArrayLike, degrees: float, *, ax: Axes | None = None
) -> Axes:
    """Draw a bowl with its axes and a path on it, all turned clockwise together."""
    ax, angle = given_or_new(ax), np.radians(degrees)
    Q = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    H = Q @ np.diag(np.asarray(curvatures, dtype=float)) @ Q.T
    bowl = Function(lambda theta: theta @ H @ theta / 2, lambda theta: H @ theta)
    contours(bowl, (-4, 4), (-4, 4), levels=np.arange(1, 18) ** 2 / 2, ax=ax)
    for j, q in enumerate(Q.T):
        ax.axline((0, 0), tuple(q), color=INK, linestyle=":", linewidth=0.8)
        arrow((0, 0), q, ax=ax)
        label(f"$q_{j}$", q, ax=ax, offset=(3, 4))
    contour_path(np.asarray(path) @ Q.T, ax=ax, linewidth=1, markersize=3)
    return mark_minimum((0, 0), ax=ax)
