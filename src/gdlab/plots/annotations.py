"""Words and marks placed beside what they name."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Affine2D, IdentityTransform
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike

from gdlab.plots.style import DATA, INK

_LINE_HEIGHT = 13  # points
# Grey and dotted, so that it cannot be taken for more of the line.
_THREAD = {
    "arrowstyle": "-",
    "color": DATA,
    "lw": 0.9,
    "ls": (0, (1, 1.2)),
    "relpos": (0, 0.5),
    "patchA": None,
    "shrinkA": 1,
}


class _Label(Annotation):
    """A label that may overhang its axes, but vanishes if its point is far outside.

    A notebook enlarges a picture to take in every label, even a diverged run's.
    """

    def get_visible(self) -> bool:
        axes: Any = self.axes
        axes.get_xlim()  # settles automatic limits
        place = (axes.transData - axes.transAxes).transform(self.xy)
        return super().get_visible() and bool((abs(place - 0.5) < 0.8).all())

    def update_positions(self, renderer: Any) -> None:
        """Step up or down, clear of earlier labels: only now are the limits known."""
        super().update_positions(renderer)
        axes: Any = self.axes
        texts = list(axes.texts)
        if self.arrow_patch or self not in texts:
            return
        others = [t for t in texts[: texts.index(self)] if isinstance(t, _Label)]
        others = [t for t in others if t.get_text() != self.get_text()]
        boxes = [Text.get_window_extent(t, renderer) for t in others if t.get_visible()]
        own, lift, way = Text.get_window_extent(self, renderer), 0.0, 0
        for _ in boxes:
            letters = own.translated(0, lift).padded(-2)
            if (hit := next(filter(letters.overlaps, boxes), None)) is None:
                break
            way = way or (1 if own.y0 > hit.y0 else -1)
            lift = hit.y1 - own.y0 if way > 0 else hit.y0 - own.y1
        self.set_transform(self.get_transform() + Affine2D().translate(0, lift))


def label(
    text: str,
    xy: ArrayLike,
    *,
    ax: Axes,
    color: ColorType = INK,
    offset: tuple[float, float] = (6, 0),
) -> Axes:
    """Write ``text`` beside the point ``xy``, on the side that ``offset`` points to.

    The offset is in typographic points. Pale colours are darkened to stay legible, and
    a label that would cover an earlier one moves up or down.
    """
    ha = ("center", "left", "right")[int(np.sign(offset[0]))]
    va = ("center", "bottom", "top")[int(np.sign(offset[1]))]
    ax.add_artist(_words(text, xy, offset, color, ha=ha, va=va))
    return ax


def _words(
    text: str, xy: ArrayLike, offset: tuple[float, float], color: ColorType, **look: Any
) -> _Label:
    rgb = np.array(to_rgb(color))
    return _Label(
        text,
        _pair(xy),
        xytext=offset,
        textcoords="offset points",
        transform=IdentityTransform(),  # or a log axis hides it from the first layout
        color=tuple(rgb * min(1, 0.4 / max(rgb @ [0.3, 0.59, 0.11], 0.01))),
        fontsize=9.5,
        path_effects=[withStroke(linewidth=3, foreground="white")],
        annotation_clip=False,
        clip_on=False,
        zorder=10,
        **look,
    )


def label_lines(ax: Axes) -> Axes:
    """Write each line's label where it ends or leaves the axes, in place of a legend.

    Call it last, once the limits are set. Labels that would collide are moved apart,
    and a thread then joins each to its own line.
    """
    figure: Any = ax.figure
    figure.draw_without_rendering()
    points, view = 72 / figure.dpi, ax.bbox.padded(1)
    ends = []
    for line in ax.get_lines():
        name = str(line.get_label())
        pixels = line.get_transform().transform(line.get_xydata())
        visible = [pixel for pixel in pixels if view.contains(*pixel)]
        if visible and not name.startswith("_"):
            ends.append((visible[-1], name, line.get_color()))
    ends.sort(key=lambda end: end[0][1])
    taken: list[tuple[float, float, float]] = []
    lifts = []
    for (x, y), name, _ in ends:
        left, right = x * points, x * points + 5.5 * len(name)
        height = max(y * points, view.y0 * points + _LINE_HEIGHT / 2)
        for other_left, other_right, other_height in taken:
            if left < other_right and other_left < right:
                height = max(height, other_height + _LINE_HEIGHT)
        taken.append((left, right, height))
        lifts.append(height - y * points)
    crowded = max(lifts, default=0) > _LINE_HEIGHT / 2
    for (end, name, color), lift in zip(ends, lifts, strict=True):
        xy, offset = ax.transData.inverted().transform(end), (6 + 10 * crowded, lift)
        look = {"va": "center", "arrowprops": _THREAD if crowded else None}
        ax.add_artist(_words(name, xy, offset, color, **look))
    return ax


def arrow(
    tail: ArrayLike, tip: ArrayLike, *, ax: Axes, color: ColorType = INK, **style: Any
) -> Axes:
    """Draw an arrow between two points. Further keywords style its line."""
    look = {"arrowstyle": "-|>", "linewidth": 1.6, "shrinkA": 0, "shrinkB": 0}
    ax.annotate(
        "",
        _pair(tip),
        _pair(tail),
        arrowprops=look | {"color": color} | style,
        zorder=5,
    )
    return ax


def mark_minimum(xy: ArrayLike, *, ax: Axes) -> Axes:
    """Draw the black star that marks a minimum throughout the book."""
    ax.plot(*_pair(xy), "*", color=INK, markersize=13, mec="white", mew=0.6, zorder=6)
    return ax


def _pair(xy: ArrayLike) -> tuple[float, float]:
    x, y = np.asarray(xy, dtype=float)
    return x, y
