"""A scene with sliders, and the three ways in which it is shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

from gdlab.live import page
from gdlab.live.packing import pack_scene
from gdlab.live.scene import Frame, Layer, Panel, Reading, Rule, Slider


@dataclass(frozen=True, eq=False, repr=False)
class LiveFigure:
    """What :func:`explore` returns. A notebook shows it; it can also be saved."""

    _title: str
    _description: str
    _sliders: Mapping[str, Slider]
    _panels: Sequence[Panel]
    _layers: Sequence[Layer | Rule]

    def html(self) -> str:
        """Return an ``iframe`` that holds the whole figure, to put in any web page."""
        return self._html

    def png(self) -> bytes:
        """Return a still picture, with the sliders at their first positions."""
        from gdlab.live import still  # it needs matplotlib, which a browser lacks

        first = {name: s.values[s.first] for name, s in self._sliders.items()}
        settings = [Reading(s.label, s.texts[s.first]) for s in self._sliders.values()]
        return still.draw(self._panels, self._frame(**first), settings)

    def _frame(self, **values: Any) -> Frame:
        """Return all that is drawn when the sliders have these values."""
        layers = [x.layer if isinstance(x, Rule) else x for x in self._layers]
        return [
            item
            for layer in layers
            for item in layer(*(values[name] for name in signature(layer).parameters))
        ]

    @cached_property
    def _html(self) -> str:
        scene = pack_scene(self._sliders, self._panels, self._layers)
        return page.iframe(self._title, self._description, scene)

    def _repr_mimebundle_(self, **options: object) -> dict[str, str | bytes]:
        from gdlab.live.stand_in import stand_in  # a browser lacks Pillow

        png = self.png()
        return {
            "text/html": self.html() + stand_in(png, self._title, self._description),
            "image/png": png,
            "text/plain": repr(self),
        }

    def __repr__(self) -> str:
        return f"<Live figure: {self._title}>"
