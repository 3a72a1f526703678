"""The live figure for automatic differentiation."""

from collections import defaultdict

import numpy as np

from gdlab._colors import DATA, INK, MODEL
from gdlab.autodiff import Node, sweep
from gdlab.live.axis import Axis
from gdlab.live.figure import LiveFigure
from gdlab.live.scene import Frame, Panel, Reading, slider

# Each node's place and formula, in order of birth.
_NODES = {
    "θ₀": (20, 61, ""),
    "θ₁": (80, 83, ""),
    "w₁": (80, 61, " = 3θ₁"),
    "w₂": (50, 43, " = θ₀ + w₁"),
    "w₃": (20, 24, " = exp w₂"),
    "w₄": (80, 24, " = 2w₂"),
    "J": (50, 6, " = w₃ − w₄"),
}


def backward_sweep() -> LiveFigure:
    """The backward pass through the graph of one small cost, a visit at a time."""
    across = Axis("", 0, 100, ticks={})
    forward = Panel(
        across, Axis("Forward: values and local slopes", -1, 90, ticks={}), 0.91
    )
    backward = Panel(across, Axis("Backward: running totals", -1, 90, ticks={}), 0.91)

    def values(weight: float) -> Frame:
        names, marks = _record(weight), Frame()
        for node, name in names.items():
            for parent, slope in node.links:
                marks += _link(forward, names[parent], name, _short(slope), DATA)
            marks += _node(forward, name, name + _NODES[name][2], node.value, DATA)
        return marks

    def totals(visits: int, weight: float) -> Frame:
        names, marks = _record(weight), Frame()
        moves = list(sweep(list(names)[-1]))
        total = defaultdict(float, J=1.0)
        for turn, (node, _, shares) in enumerate(moves, start=1):
            for parent, share in shares:
                total[names[parent]] += share if turn <= visits else 0
                text, color = (
                    _short(share) * (turn <= visits),
                    MODEL if turn == visits else DATA,
                )
                marks += _link(backward, names[node], names[parent], text, color)
        for turn, (node, _, _) in enumerate(moves, start=1):
            name, color = names[node], MODEL if turn == visits else DATA
            marks += _node(backward, name, name, total[name], color)
        slopes = [
            Reading(f"total at {name}", _short(total[name])) for name in ("θ₀", "θ₁")
        ]
        return marks + slopes

    order = [
        f"{name} ({turn} of 5)"
        for turn, name in enumerate(list(_NODES)[:1:-1], start=1)
    ]
    sliders = {
        "visits": slider("visit", range(6), 3, ["none yet", *order]),
        "weight": slider("input θ₁", np.arange(10, 43) / 100, 0.4),
    }
    about = (
        "The graph of a small cost, and the totals that a backward pass adds up in it."
    )
    return LiveFigure(
        "The backward pass, node by node",
        about,
        sliders,
        [forward, backward],
        [values, totals],
    )


def _record(weight: float) -> dict[Node, str]:
    first, second = Node(0.3), Node(weight)
    w1 = 3 * second
    w2 = first + w1
    w3, w4 = w2.exp(), 2 * w2
    return dict(zip([first, second, w1, w2, w3, w4, w3 - w4], _NODES, strict=True))


def _node(panel: Panel, name: str, heading: str, value: float, color: str) -> Frame:
    x, y, _ = _NODES[name]
    fill, width = ("#dcecf6", 2) if color == MODEL else ("#f6f7f9", 1)
    return [
        panel.box(
            [x - 17, x + 17], [y - 6, y + 6], color=color, width=width, fill=fill
        ),
        panel.text(x, y, heading, dy=7, width=0),
        panel.text(x, y, _short(value), name=name, dy=-8, width=0, bold=True),
    ]


def _link(panel: Panel, source: str, target: str, text: str, color: str) -> Frame:
    """Draw an arrow between two nodes. Points are complex, so that they can turn."""
    tail, tip = (complex(*_NODES[name][:2]) for name in (source, target))
    edge = (tip - tail) * 6.3 / abs((tip - tail).imag)
    tail, tip, barb = tail + edge, tip - edge, 2.2 * edge / abs(edge)
    arrow = np.array([tail, tip, tip - barb * (1 + 0.5j), tip, tip - barb * (1 - 0.5j)])
    middle, lit = (tail + tip) / 2, color == MODEL
    marks: Frame = [panel.line(arrow.real, arrow.imag, color=color, width=1.2 + lit)]
    if text:
        side, anchor = (-1, "end") if middle.real < 50 else (1, "start")
        ink = MODEL if lit else INK
        marks.append(
            panel.text(
                middle.real + 6 * side,
                middle.imag,
                text,
                anchor=anchor,
                color=ink,
                bold=lit,
            )
        )
    return marks


def _short(value: float) -> str:
    return f"{round(value, 2):zg}".replace("-", "−")
