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
from gdlab.live.methods import Family, Trail, family, follow
from gdlab.live.rates import best_rate, descent_rates, rates_around
from gdlab.live.scene import (
    Frame,
    Mark,
    Panel,
    Reading,
    Rule,
    Slider,
    slider_through,
)
from gdlab.live.terrain import Bowl
from gdlab.loop import descend
from gdlab.objectives.base import Objective
from gdlab.optimizers.base import Optimizer
from gdlab.optimizers.gradient_descent import GradientDescent

_MOST_BYTES = 150_000
_DESCRIPTION = (
    "The path of an optimiser over the contours of a cost, beside its cost curve. "
    "Sliders set the learning rate and the start, which can also be dragged."
)


def explore(
    cost: Objective | Callable[[Array], Any],
    start: ArrayLike | None = None,
    *,
    method: Optimizer | Callable[..., Any] = GradientDescent,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    rates: ArrayLike | None = None,
    learning_rate: float | None = None,
    steps: int = 30,
    title: str = "Drag the start, and change the rate",
    labels: tuple[str, str] = ("θ₀", "θ₁"),
) -> LiveFigure:
    """Show descent on a cost of two weights, with a start to drag.

    For gradient descent on least squares the start moves freely. Otherwise it snaps
    to one of about 25 points, from which every run has been made in advance; there
    are fewer if the figure would otherwise pass 150 kB.

    Args:
        cost: An objective, or a function of one array of two weights, written with
            ``autograd.numpy``.
        start: Where the run first starts: the origin, unless that is level ground
            or out of sight.
        method: An optimiser, such as ``Adam(0.1)``, whose learning rate the slider
            then sets; a function or class that makes one from a rate; or a function
            ``step(theta, gradient)`` that returns the new weights, and may also take
            ``rate``, ``state`` (a dictionary), ``k`` and ``objective``.
        xlim: The range of the first weight. By default each weight gets a range of
            its own, which holds the start and the minimum nearby, if there is one.
        ylim: The range of the second.
        rates: The stops of the slider. By default they run from slow to unstable.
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
    chosen = family(method)
    with np.errstate(all="ignore"):
        land = survey.survey(cost, start, xlim, ylim)
        alpha = _rate_slider(land, chosen, rates, learning_rate, steps)
        if land.bowl and alpha and chosen.is_descent:
            return _on_a_bowl(land, land.bowl, labels, alpha, steps, str(title))
        return _on_any_cost(land, chosen, labels, alpha, steps, str(title))


def _rate_slider(
    land: survey.Land,
    method: Family,
    stops: ArrayLike | None,
    first: float | None,
    steps: int,
) -> Slider | None:
    """Return the slider of the learning rate, if the method has one."""
    if not method.has_rate:
        if stops is None and first is None:
            return None
        raise ValueError(
            f"{method.make(1)!r} has no single learning rate for rates or "
            "learning_rate to set. Give method as a function of the rate, as in "
            "lambda rate: Clipped(Adam(rate), 1)"
        )
    if first is not None:
        check_number(first, "learning_rate")
    first = first or method.rate
    if method.is_descent:
        usual_stops, usual = descent_rates(land, steps)
    else:
        usual = first or best_rate(land, method, steps)
        usual_stops = rates_around(usual)
    given = usual_stops if stops is None else np.unique(as_numbers(stops, "rates"))
    if given[0] <= 0:
        raise ValueError(f"rates must all be above 0, not {given[0]:g}")
    first = first or given[np.argmin(abs(given - usual))]
    return slider_through("learning rate α", given, first)


def _on_a_bowl(
    land: survey.Land,
    bowl: Bowl,
    labels: Sequence[str],
    alpha: Slider,
    steps: int,
    title: str,
) -> LiveFigure:
    ground = map_panel(land, labels, drag=("x", "y"))
    top = 10 * bowl.highest(ground)
    curve = by_step(steps, Axis("suboptimality J − J*", top / 1e8, top, log=True))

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

    sliders = {"alpha": alpha, **start_sliders(ground, land.start)}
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
    land: survey.Land,
    method: Family,
    labels: Sequence[str],
    alpha: Slider | None,
    steps: int,
    title: str,
) -> LiveFigure:
    ground = map_panel(land, labels, drag=("start",))
    contours = terrain.contours(land.cost, ground)
    stops, first = (alpha.values, alpha.values[alpha.first]) if alpha else ([1.0], 1.0)

    @cache
    def solve(alpha: float, start: tuple[float, float]) -> Trail:
        return follow(land.cost, method.make(alpha), start, steps)

    # Elsewhere a run is only marked as failed, but here it is the method's own fault.
    if error := solve(first, tuple(land.start)).error:
        raise error

    def from_starts(starts: list[tuple[float, float]]) -> LiveFigure:
        runs = [solve(rate, start) for rate in stops for start in starts]
        curve = by_step(steps, _cost_axis(runs, land.cost.value(land.start)))

        def run(alpha: float, start: tuple[float, float]) -> Frame:
            made = solve(alpha, start)
            failed = not made.went_down
            return [
                *_run_marks(ground, curve, made.path, made.costs, failed=failed),
                Reading("cost at the start", number(made.costs[0], 4)),
                Reading(f"after {steps} steps", outcome(made)),
            ]

        across, up = np.transpose(starts)
        texts = [
            f"({a}, {b})" for a, b in zip(*map(distinct, [across, up]), strict=True)
        ]
        own = starts.index(tuple(land.start))
        texts[own] = f"({number(land.start[0], 6)}, {number(land.start[1], 6)})"
        where = {"start": Slider("start", starts, texts, own)}
        fixed = [*contours, ground.dots(across, up, 4, color=DATA)]
        sliders = {"alpha": alpha, **where} if alpha else where
        moving = run if alpha else lambda start: run(first, start)
        return LiveFigure(
            title, _DESCRIPTION, sliders, [ground, curve], [lambda: fixed, moving]
        )

    for side in (5, 3, 2):
        figure = from_starts(survey.starts(land, side))
        if len(figure.html().encode()) <= _MOST_BYTES:
            break
    return figure


def outcome(trail: Trail) -> str:
    """Return the last cost of a run, or a word for why it stopped early."""
    return number(trail.costs[-1], 4) if trail.ending == "finished" else trail.ending


def map_panel(land: survey.Land, labels: Sequence[str], drag: tuple[str, ...]) -> Panel:
    """Return axes of one scale, unless that would make a sliver of them."""
    x, y = (Axis(str(n), *ends) for n, ends in zip(labels, land.window, strict=True))
    equal = 0.45 <= (y.high - y.low) / (x.high - x.low) <= 1.3
    return Panel(x, y, None if equal else 0.8, terrain.GROUND, drag)


def start_sliders(ground: Panel, start: Array) -> dict[str, Slider]:
    """Return a slider for each weight of the start, which can go anywhere on a map."""
    return {
        "x": slider_through("start, across", _stops(ground.x), start[0]),
        "y": slider_through("start, up", _stops(ground.y), start[1]),
    }


def by_step(steps: int, height: Axis, room: float = 0, tall: float = 0.42) -> Panel:
    """Return axes for cost curves, with a share of ``room`` for names on the right."""
    ticks = {k: text for k, text in Axis("", 0, steps).values().items() if k % 1 == 0}
    ticks = {k: text for k, text in ticks.items() if k <= steps}
    return Panel(Axis("step k", 0, steps * (1 + room), ticks=ticks), height, tall)


def _cost_axis(runs: Sequence[Trail], first: float) -> Axis:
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


def _stops(axis: Axis) -> list[float]:
    """Return 60 or more round steps along an axis."""
    step = survey.round_down((axis.high - axis.low) / 60)
    places = range(math.ceil(axis.low / step), math.floor(axis.high / step) + 1)
    return [float(f"{step * place:.15g}") for place in places]
