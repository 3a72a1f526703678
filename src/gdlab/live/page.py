"""Wrap a packed scene, the player and its style in one sandboxed iframe."""

import json
from collections.abc import Mapping
from html import escape
from importlib.resources import files
from typing import Any

# These match player.css. Its panels stretch to fill whatever the rest leaves.
_NARROW = 540
_PADDING, _TITLE, _READINGS, _SLIDER, _FOOTER = 20, 24, 46, 52, 36

_SCRIPTS = ("rules.js", "colors.js", "gestures.js", "player.js")


def iframe(title: str, description: str, scene: Mapping[str, Any]) -> str:
    # With no "<" left in it, no text of a user's can close the script element.
    data = json.dumps(scene, separators=(",", ":"), ensure_ascii=False, allow_nan=False)
    data = data.replace("<", r"\u003c")
    document = (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        f"<title>{escape(title)}</title><style>{_static('player.css')}</style>"
        f'<main aria-label="{escape(title)}"><h1>{escape(title)}</h1>'
        '<div id="panels"></div><dl id="readings" aria-live="polite"></dl>'
        '<div id="sliders"></div><footer><p id="hint" hidden>Tap the map, or '
        'hold and drag.</p><button id="reset">Reset</button></footer></main>'
        f'<script id="scene" type="application/json">{data}</script>'
        f'<script type="module">{"".join(map(_static, _SCRIPTS))}</script>'
    )
    return (
        '<div class="live-figure" style="container-type:inline-size;width:100%;'
        'max-width:780px;margin:auto">'
        f'<iframe sandbox="allow-scripts" title="{escape(f"{title}. {description}")}" '
        'style="display:block;width:100%;border:0;border-radius:6px;'
        f'height:{_height(scene)}" '
        f'onload="{escape(_static("host.js"))}" '
        f'srcdoc="{escape(document)}"></iframe></div>'
    )


def _height(scene: Mapping[str, Any]) -> str:
    """Return a CSS height for any width, since no script outside can resize the frame.

    Panels stand side by side in a wide frame, and are stacked in a narrow one.
    """
    panels, fixed = scene["panels"], _PADDING + _TITLE + _READINGS + _SLIDER
    stacked = " + ".join(_panel_height(panel, 1, panel["shape"]) for panel in panels)
    narrow = f"{stacked} + {fixed + _FOOTER + _SLIDER * (len(scene['sliders']) > 1)}px"
    first = panels[0]
    shape = max(first["shape"], 0.6 if first["equal"] else 0.8)
    wide = f"{_panel_height(first, len(panels), shape)} + {fixed}px"
    switch = f"({_NARROW}px - 100cqw) * 9999"  # huge if narrow, and negative if wide
    return f"clamp({wide}, {switch}, {narrow})"


def _panel_height(panel: Mapping[str, Any], columns: int, shape: float) -> str:
    top, right, bottom, left = panel["margins"]
    width = f"(100cqw - {_PADDING}px) / {columns} - {left + right}px"
    return f"({width}) * {shape:.3f} + {top + bottom}px"


def _static(name: str) -> str:
    lines = (files("gdlab.live") / "static" / name).read_text("utf-8").splitlines()
    code = (line.strip() for line in lines)
    return "".join(f"{line}\n" for line in code if line and not line.startswith("//"))
