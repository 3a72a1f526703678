"""The contour explorer: descent on any cost of two weights, from any start."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice, takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array, as_numbers, check_count, check_number
from gdlab._colors import DATA, ERROR, MODEL
from gdlab.live import survey, terrain
from gdlab.live.axis import Axis, distinct, number
from gdlab.live.figure import LiveFigure
from gdlab.live.scene import (
    Frame,
    Mark,
    Panel,
    Reading,
    Rule,
    Slider,
    slider,
    slider_through,
)
from gdlab.live.terrain import Bowl
from gdlab.loop import descend
from gdlab.minimization import minimize
from gdlab.objectives.base import Objective
from gdlab.optimizers.gradient_descent import GradientDescent
from gdlab.run import Run

_MOST_BYTES = 150_000
_DESCRIPTION = (
    "The path of gradient descent over the contours of a cost, beside its cost curve. "
    "Sliders set the learning rate and the start, which can also be dragged."
)


def explore(
    cost: Objective | Callable[[Array], Any],
    start: ArrayLike | None = None,
    *,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    rates: ArrayLike | None = None,
    learning_rate: float | None = None,
    steps: int = 30,
    title: str = "Drag the start, and change the rate",
    labels: tuple[str, str] = ("θ₀", "θ₁"),
) -> LiveFigure:
    """Show gradient descent on a cost of two weights, with a start to drag.

    On least squares the start moves freely. On any other cost it snaps to one of
    about 25 points, from which every run has been made in advance; there are fewer
    if the figure would otherwise pass 150 kB.

    Args:
        cost: An objective, or a function of one array of two weights, written with
            ``autograd.numpy``.
        start: Where the run first starts: the origin, unless that is level ground
            or out of sight.
        xlim: The range of the first weight. By default the window holds the start
            and the minimum nearby, if there is one.
        ylim: The range of the second.
        rates: The stops of the slider. By default they run from slow to unstable,
            judged by the cost's curvature.
        learning_rate: Where the slider begins. It is added to the stops.
        steps: The number of updates in a run.
        title: Plain text, shown above the figure.
        labels: The names of the two weights, as plain text.

    Example:
        >>> explore(lambda theta: theta[0] ** 4 + theta[1] ** 2, [1, 1], steps=5)
        <Live figure: Drag the start, and change the rate>
    """
    check_count(steps, "steps")
    if isinstance(labels, str) or np.shape(labels) != (2,):
        raise ValueError(f"labels must be two names, one for each weight: {labels!r}")
    with np.errstate(all="ignore"):
        land = survey.survey(cost, start, xlim, ylim)
        stops, usual = survey.default_rates(land)
        if rates is not None:
            stops = np.unique(as_numbers(rates, "rates"))
            if stops[0] <= 0:
                raise ValueError(f"rates must all be above 0, not {stops[0]:g}")
        if learning_rate is not None:
            check_number(learning_rate, "learning_rate")
            usual = learning_rate
        else:
            usual = stops[np.argmin(abs(stops - usual))]
        alpha = slider_through("learning rate α", stops, usual)
        x, y = (
            Axis(str(n), *ends) for n, ends in zip(labels, land.window, strict=True)
        )
        if land.bowl:
            return _on_a_bowl(land, land.bowl, x, y, alpha, steps, str(title))
        return _on_any_cost(land, x, y, alpha, steps, str(title))


def _on_a_bowl(
    land: survey.Land,
    bowl: Bowl,
    x: Axis,
    y: Axis,
    alpha: Slider,
    steps: int,
    title: str,
) -> LiveFigure:
    ground = _map(x, y, drag=("x", "y"))
    top = 10 * bowl.highest(ground)
    curve = _by_step(steps, Axis("suboptimality J − J*", top / 1e8, top, log=True))

    def run(alpha: float, x: float, y: float) -> Frame:
        walk = islice(descend(land.cost, GradientDescent(alpha), [x, y]), steps + 1)
        near = takewhile(lambda s: s.k == 0 or bowl.excess(s.theta) < 1e100, walk)
        path = np.array([step.theta for step in near])
        excess = bowl.excess(path)
        last = excess[-1] if len(path) > steps else np.inf  # cut short by overflow
        return [
            *_run_marks(ground, curve, path, excess, failed=last > excess[0]),
            Reading("J − J* at the start", number(excess[0])),
            Reading(
                f"after {steps} steps", "over 1e20" if last > 1e20 else number(last)
            ),
        ]

    sliders = {
        "alpha": alpha,
        "x": slider("start, across", _stops(x, land.start[0]), land.start[0]),
        "y": slider("start, up", _stops(y, land.start[1]), land.start[1]),
    }
    rule = Rule(run, "descent", rule_constants(bowl, steps))
    return LiveFigure(
        title,
        _DESCRIPTION,
        sliders,
        [ground, curve],
        [lambda: bowl.contours(ground), rule],
    )


def rule_constants(bowl: Bowl, steps: int) -> dict[str, Any]:
    """Return what rules.js needs to know to descend a bowl."""
    shape = {"best": bowl.best.tolist(), "hessian": bowl.hessian.tolist()}
    return shape | {"steps": int(steps), "color": MODEL, "failing": ERROR}


def _on_any_cost(
    land: survey.Land, x: Axis, y: Axis, alpha: Slider, steps: int, title: str
) -> LiveFigure:
    ground = _map(x, y, drag=("start",))
    contours = terrain.contours(land.cost, ground)

    @cache
    def solve(alpha: float, start: tuple[float, float]) -> Run:
        method = GradientDescent(alpha)
        return minimize(land.cost, method, start, max_steps=steps, tol=0)

    def from_starts(starts: list[tuple[float, float]]) -> LiveFigure:
        runs = [solve(rate, start) for rate in alpha.values for start in starts]
        curve = _by_step(steps, _cost_axis(runs, land.cost.value(land.start)))

        def run(alpha: float, start: tuple[float, float]) -> Frame:
            made = solve(alpha, start)
            failed = made.status == "diverged" or made.costs[-1] > made.costs[0]
            last = (
                "diverged" if made.status == "diverged" else number(made.costs[-1], 4)
            )
            return [
                *_run_marks(ground, curve, made.path, made.costs, failed=failed),
                Reading("cost at the start", number(made.costs[0], 4)),
                Reading(f"after {steps} steps", last),
            ]

        across, up = np.transpose(starts)
        texts = [
            f"({a}, {b})" for a, b in zip(*map(distinct, [across, up]), strict=True)
        ]
        where = Slider("start", starts, texts, starts.index(tuple(land.start)))
        fixed = [*contours, ground.dots(across, up, 4, color=DATA)]
        sliders = {"alpha": alpha, "start": where}
        return LiveFigure(
            title, _DESCRIPTION, sliders, [ground, curve], [lambda: fixed, run]
        )

    for side in (5, 3, 2):
        figure = from_starts(survey.starts(land, side))
        if len(figure.html().encode()) <= _MOST_BYTES:
            break
    return figure


def _map(x: Axis, y: Axis, drag: tuple[str, ...]) -> Panel:
    """Return axes of one scale, unless that would make a sliver of them."""
    equal = 0.45 <= (y.high - y.low) / (x.high - x.low) <= 1.3
    return Panel(x, y, None if equal else 0.8, terrain.GROUND, drag)


def _by_step(steps: int, height: Axis) -> Panel:
    ticks = {k: text for k, text in Axis("", 0, steps).values().items() if k % 1 == 0}
    return Panel(Axis("step k", 0, steps, ticks=ticks), height, tall=0.42)


def _cost_axis(runs: Sequence[Run], first: float) -> Axis:
    """Span the starts' costs and what runs reach, but keep ``first`` in plain sight."""
    starts = [float(run.costs[0]) for run in runs]
    high, low = max(starts), min(float(run.costs.min()) for run in runs)
    if low >= 0 and high > 100 * low:
        usual = first or high
        top = min(3 * high, 1e8 * usual, 1e307)
        return Axis("cost J", max(low / 2, usual / 1e8), top, log=True)
    if low < 0:  # with no floor, the most headlong runs would flatten all the others
        low = max(low, min(starts) - (high - min(starts) or math.inf))
    high, low = min(high, 1e300), max(low, -1e300)
    room = max(high - low, 1e-9 * abs(high)) or 1.0
    return Axis("cost J", low - 0.05 * room, high + 0.15 * room)


def _run_marks(
    ground: Panel, curve: Panel, path: Array, costs: Array, *, failed: bool
) -> list[Mark]:
    color = ERROR if failed else MODEL
    return [
        ground.line(*path.T, name="path", color=color, width=1.1, dots=4.5),
        ground.dots(path[0, 0], path[0, 1], 13, name="start", color=color, hollow=True),
        curve.line(range(len(costs)), costs, name="curve", color=color),
    ]


def _stops(axis: Axis, through: float) -> Array:
    """Return 60 or more round steps along an axis, one of which is ``through``."""
    step = survey.round_down((axis.high - axis.low) / 60)
    first, last = (axis.low - through) / step, (axis.high - through) / step
    stops: Array = through + step * np.arange(np.ceil(first), np.floor(last) + 1)
    return stops
