"""What a live figure is made of. The page and the still are both drawn from these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array
from gdlab._colors import INK, MODEL
from gdlab.live.axis import Axis, distinct, number

FAR = 200
"""Points further than this many panels away are drawn at that distance."""


class Slider(NamedTuple):
    """A control: the value and the text of each stop, and the stop to begin at."""

    label: str
    values: Sequence[Any]
    texts: Sequence[str]
    first: int


def slider(
    label: str, values: ArrayLike, first: float, texts: Sequence[str] | None = None
) -> Slider:
    """Return a slider over numbers, which begins at the one nearest to ``first``."""
    stops = np.asarray(values)
    nearest = int(np.argmin(abs(stops - first)))
    return Slider(label, stops.tolist(), texts or distinct(stops), nearest)


def slider_through(label: str, values: ArrayLike, first: float) -> Slider:
    """Return a slider that begins exactly at a user's value, which joins the stops."""
    others = np.asarray(values, dtype=float)
    others = others[abs(others - first) > 1e-9 * abs(first)]
    stops = np.unique([*others, first])
    for digits in range(6, 18):
        texts = [number(stop, digits) for stop in stops]
        if len(set(texts)) == len(texts):
            break
    return slider(label, stops, first, texts)


class Style(NamedTuple):
    """How a mark looks. Lengths are in pixels of the page."""

    name: str = ""  # lets a rule, or a test, find the mark
    color: str = MODEL
    width: float = 2.0  # of the line through the points
    dashed: bool = False
    dots: float = 0.0  # the diameter of a dot on each point
    hollow: bool = False
    fill: str = "none"
    opacity: float = 1.0  # of the fill, and of the dots
    rings: int = 0  # ellipses, given by a centre and the ends of the largest's axes
    anchor: str = "middle"  # of a text: or "start", or "end"
    dx: float = 0.0
    dy: float = 0.0  # upward
    bold: bool = False


class Mark(NamedTuple):
    """Points in a panel's unit square, where NaN lifts the pen, or a text at one."""

    panel: "Panel"
    style: Style
    x: Array
    y: Array
    text: str = ""


class Reading(NamedTuple):
    """A named value, shown under the panels. Three fit on a phone."""

    name: str
    text: str


Frame: TypeAlias = list[Mark | Reading]

Layer: TypeAlias = Callable[..., Sequence[Mark | Reading]]
"""Draws part of a frame. Its parameters name the sliders that it depends on."""


class Rule(NamedTuple):
    """A layer with too many frames to store, which a function of rules.js repeats.

    That function is given ``constants`` and the sliders' values. It returns new points
    for the layer's named marks, and new texts for its readings.
    """

    layer: Layer
    function: str
    constants: Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Panel:
    """One pair of axes.

    Attributes:
        x: The horizontal axis.
        y: The vertical axis.
        tall: Height over width, or ``None`` for one scale on both axes.
        ground: The colour behind the marks.
        drag: The sliders that dragging sets: one for each axis, or one whose values
            are points.
    """

    x: Axis
    y: Axis
    tall: float | None = 0.5
    ground: str = "none"
    drag: tuple[str, ...] = ()

    @property
    def shape(self) -> float:
        """Height over width."""
        return self.tall or (self.y.high - self.y.low) / (self.x.high - self.x.low)

    def line(self, x: ArrayLike, y: ArrayLike, **style: Any) -> Mark:
        """Join points."""
        across, up = self.x.share(x), self.y.share(y)
        # Shrinking both coordinates alike keeps the direction in which a path leaves.
        excess = np.maximum(np.maximum(abs(across), abs(up)) / FAR, 1)
        return Mark(self, Style(**style), across / excess, up / excess)

    def dots(self, x: ArrayLike, y: ArrayLike, size: float = 9, **style: Any) -> Mark:
        """Mark points."""
        return self.line(x, y, width=0, dots=size, **style)

    def text(self, x: float, y: float, text: str, **style: Any) -> Mark:
        """Write beside a point."""
        return self.line(x, y, **{"color": INK} | style)._replace(text=text)

    def level(self, y: float, **style: Any) -> Mark:
        """Draw a horizontal line."""
        return self.line([self.x.low, self.x.high], [y, y], **style)

    def upright(self, x: float, **style: Any) -> Mark:
        """Draw a vertical line."""
        return self.line([x, x], [self.y.low, self.y.high], **style)

    def box(self, x: Sequence[float], y: Sequence[float], **style: Any) -> Mark:
        """Draw the rectangle that spans two ranges."""
        return self.line(
            np.take(x, [0, 1, 1, 0, 0]), np.take(y, [0, 0, 1, 1, 0]), **style
        )
