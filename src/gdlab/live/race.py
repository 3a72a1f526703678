"""Several optimisers on one map: the figure of the playground."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gdlab._checks import Array
from gdlab._colors import INK
from gdlab.live import terrain
from gdlab.live.axis import Axis, number
from gdlab.live.explorer import by_step, map_panel, outcome, start_sliders
from gdlab.live.figure import LiveFigure
from gdlab.live.methods import Trail
from gdlab.live.rates import rates_around
from gdlab.live.scene import Frame, Layer, Mark, Panel, Reading, slider_through
from gdlab.live.survey import Land

_DESCRIPTION = (
    "The paths of several optimisers over the contours of a cost, beside their cost "
    "curves. Sliders set the start, which can also be dragged."
)
_DECADES = 12  # of suboptimality; below that, rounding decides the order
_LABEL_GAP = 0.105  # of the panel's height


class Racer(NamedTuple):
    """One optimiser's run."""

    name: str
    color: str
    trail: Trail


def figure(
    land: Land,
    racers: Sequence[Racer],
    steps: int,
    labels: Sequence[str],
    rate: float | None = None,
) -> LiveFigure:
    """Draw a race from one start. A page with Python sends it the runs from others."""
    ground = map_panel(land, labels, ("x", "y"))
    fixed = terrain.contours(land.cost, ground)
    if land.minimum is not None:
        fixed.append(ground.dots(land.minimum[0], land.minimum[1], 7, color=INK))
    curve, marks = runs(land, ground, racers, steps)
    sliders = start_sliders(ground, land.start)
    if rate is not None:
        own = slider_through("your learning rate", rates_around(rate), rate)
        sliders = {"alpha": own, **sliders}
    layers: list[Layer] = [lambda: fixed, lambda: marks]
    return LiveFigure("The race", _DESCRIPTION, sliders, [ground, curve], layers)


def runs(
    land: Land, ground: Panel, racers: Sequence[Racer], steps: int
) -> tuple[Panel, Frame]:
    """Return the panel of cost curves, and all that depends on the start."""
    axis, offset = _heights(land, [racer.trail for racer in racers])
    curve = by_step(steps, axis, room=0.5, tall=0.62)
    marks: Frame = []
    ends = {}
    for order, (name, color, trail) in enumerate(racers):
        heights = (trail.costs - offset).clip(axis.low if axis.log else -np.inf)
        width = 2.4 if order == 0 else 1.4
        look: dict[str, Any] = {"name": "path", "width": width / 1.5, "dots": 2 + width}
        # The first racer is drawn last, so that it lies on top.
        marks[:0] = [
            ground.line(*trail.path.T, color=color, **look),
            curve.line(
                range(len(heights)), heights, name="curve", color=color, width=width
            ),
        ]
        ends[name, color] = axis.share(heights[-1]).item()
    first = racers[0].trail
    x, y = first.path[0]
    return curve, [
        *marks,
        ground.dots(x, y, 13, name="start", color=INK, hollow=True),
        *_labels(curve, steps, ends),
        Reading("cost at the start", number(first.costs[0], 4)),
        Reading(f"{racers[0].name}, at the end", outcome(first)),
    ]


def _heights(land: Land, trails: Sequence[Trail]) -> tuple[Axis, float]:
    """Return the axis of the cost curves, and what to subtract from each cost."""
    first = float(trails[0].costs[0])
    lowest = min(float(trail.costs.min()) for trail in trails)
    if land.minimum is None:
        # The most headlong run would flatten all the others.
        usual = float(np.median([trail.costs.min() for trail in trails]))
        lowest = max(lowest, first - 2 * (first - usual))
        drop = min(first - lowest, 1e300) or abs(first) or 1.0
        return Axis("cost J", first - 1.15 * drop, first + 0.25 * drop), 0.0
    lowest = min(lowest, land.cost.value(land.minimum))
    gap = min(first - lowest, 1e300) or 1.0
    nearest = min(float(trail.costs.min()) for trail in trails) - lowest
    bottom = max(nearest / 3, gap / 10**_DECADES, 1e-14 * abs(lowest), 1e-300)
    axis = Axis("J − lowest J found", min(bottom, gap / 10), 5 * gap, log=True)
    return axis, lowest


def _labels(
    curve: Panel, steps: int, ends: Mapping[tuple[str, str], float]
) -> list[Mark]:
    """Name each curve beside its end, moving the names apart where they would touch."""
    order = sorted(ends, key=ends.__getitem__)
    rungs = _LABEL_GAP * np.arange(len(order))
    wanted = np.clip([ends[key] for key in order], 0.05, 0.95)
    places: Array = np.maximum.accumulate(wanted - rungs).clip(max=0.95 - rungs[-1])
    marks = []
    for (name, color), place in zip(order, places + rungs, strict=True):
        x, y = 1.05 * steps, np.array([place])
        marks += [
            curve.dots(x, 1, 8, color=color)._replace(y=y),
            curve.text(x, 1, name, anchor="start", dx=7)._replace(y=y),
        ]
    return marks
