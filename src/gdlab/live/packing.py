"""Compute every frame of a scene, and pack it small for player.js to unpack."""

import string
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from inspect import signature
from itertools import count, product
from typing import Any

import numpy as np

from gdlab._checks import Array
from gdlab.live.axis import Axis
from gdlab.live.scene import FAR, Layer, Mark, Panel, Reading, Rule, Slider

GRAIN = 1000
"""Positions are rounded to this many parts of a panel: a third of a pixel each."""

_PEN_UP = 2 * FAR * GRAIN
_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"


def pack(numbers: Iterable[int]) -> str:
    """Write whole numbers by their differences, so that a small step takes one letter.

    A letter holds five bits of a difference, lowest first, and a sixth that says
    whether more follow. The lowest bit of all is the sign.
    """
    letters, previous = [], 0
    for value in numbers:
        bits = 2 * (value - previous)
        bits, previous = (~bits if bits < 0 else bits), value
        while bits >= 32:
            letters.append(_DIGITS[32 + bits % 32])
            bits //= 32
        letters.append(_DIGITS[bits])
    return "".join(letters)


def pack_scene(
    sliders: Mapping[str, Slider],
    panels: Sequence[Panel],
    layers: Sequence[Layer | Rule],
) -> dict[str, Any]:
    """Return the scene as plain data. Whatever frames share is stored once."""
    pools = _Pools(panels)
    packed = [_layer(layer, sliders, pools) for layer in layers]
    return {
        "grain": GRAIN,
        "penUp": _PEN_UP,
        "far": FAR,
        "sliders": {name: slider._asdict() for name, slider in sliders.items()},
        "panels": [_panel(panel) for panel in panels],
        "layers": packed,
        "looks": [
            {"reading": look} if panel is None else {"panel": panel} | look._asdict()
            for panel, look in pools.looks
        ],
        "series": " ".join(pools.series),
        "texts": "\n".join(pools.texts),
    }


class _Pools:
    """Numbers each distinct look, list of coordinates and text as it first appears."""

    def __init__(self, panels: Sequence[Panel]) -> None:
        self._panels = panels
        self.looks, self.series, self.texts = _numbering(), _numbering(), _numbering()

    def row(self, item: Mark | Reading) -> tuple[int, int, int, int]:
        text = self.texts[item.text.replace("\n", " ")]
        if isinstance(item, Reading):
            return self.looks[None, item.name], 0, 0, text
        look = self.looks[self._panels.index(item.panel), item.style]
        return look, self._series(item.x), self._series(item.y), text

    def _series(self, shares: Array) -> int:
        grains = np.where(np.isfinite(shares), np.rint(shares * GRAIN), _PEN_UP)
        return self.series[pack(grains.astype(int).tolist())]


def _numbering() -> dict[Any, int]:
    numbers: dict[Hashable, int] = defaultdict(count().__next__)
    return numbers


def _layer(
    layer: Layer | Rule, sliders: Mapping[str, Slider], pools: _Pools
) -> dict[str, Any]:
    draw = layer.layer if isinstance(layer, Rule) else layer
    names = list(signature(draw).parameters)
    packed: dict[str, Any] = {"sliders": names}
    stops = [sliders[name].values for name in names]
    if isinstance(layer, Rule):  # one frame is enough to lend the rule its looks
        stops = [[sliders[name].values[sliders[name].first]] for name in names]
        packed |= {"rule": layer.function, "constants": layer.constants}
    rows, ends = [], [0]
    with np.errstate(all="ignore"):
        for values in product(*stops):
            rows += [pools.row(item) for item in draw(*values)]
            ends.append(len(rows))
    columns = [pack(row[i] for row in rows) for i in range(4)]
    return packed | {"ends": pack(ends), "columns": columns}


def _panel(panel: Panel) -> dict[str, Any]:
    longest = max((len(text) for _, text in panel.y.marks()), default=0)
    return {
        "x": _axis(panel.x),
        "y": _axis(panel.y),
        "shape": panel.shape,
        "equal": panel.tall is None,
        "ground": panel.ground,
        "drag": panel.drag,
        # In pixels, clockwise from the top, to leave room for the labels.
        "margins": [
            24 if panel.y.label else 4,
            14 if panel.x.label else 4,
            40 if panel.x.label else 4,
            max(36, 16 + round(7 * longest)) if longest else 4,
        ],
    }


def _axis(axis: Axis) -> dict[str, Any]:
    return vars(axis) | {"ticks": axis.marks()}
