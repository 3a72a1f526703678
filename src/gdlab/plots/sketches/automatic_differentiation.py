"""The graph of one small cost, and the two ways of sending derivatives through it."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from gdlab.autodiff import Node
from gdlab.plots.style import DATA, ERROR, INK, MODEL, given_or_new

# Each node's place, symbol and formula, in order of birth.
_NODES = {
    "θ0": ((1, 1), r"\theta_0", ""),
    "θ1": ((0, 0), r"\theta_1", ""),
    "w1": ((1, 0), "w_1", r"=3\theta_1"),
    "w2": ((2, 0.5), "w_2", r"=\theta_0+w_1"),
    "w3": ((3, 1), "w_3", r"=\mathrm{e}^{w_2}"),
    "w4": ((3, 0), "w_4", "=2w_2"),
    "J": ((4, 0.5), "J", "=w_3-w_4"),
}


def _record() -> tuple[dict[str, float], dict[tuple[str, str], float]]:
    """Return the example's values, and its local slopes by (parent, child)."""
    first, second = Node(0.3), Node(0.4)
    w1 = 3 * second
    w2 = first + w1
    w3, w4 = w2.exp(), 2 * w2
    names = dict(zip([first, second, w1, w2, w3, w4, w3 - w4], _NODES, strict=True))
    slopes = {(names[a], names[w]): slope for w in names for a, slope in w.links}
    return {name: node.value for node, name in names.items()}, slopes


def graph(*, ax: Axes | None = None) -> Axes:
    """Draw the graph, with a value in each node and a local slope on each link."""
    values, slopes = _record()
    return _draw(given_or_new(ax), values, slopes, formulas=True)


def forward_pass(moving: str, *, ax: Axes | None = None) -> Axes:
    """Draw the tangents when the input ``"θ0"`` or ``"θ1"`` moves at unit speed."""
    slopes = _record()[1]
    tangents = {name: float(name == moving) for name in _NODES}
    for (parent, child), slope in slopes.items():
        tangents[child] += slope * tangents[parent]
    lit = [link for link in slopes if tangents[link[0]]]
    return _draw(given_or_new(ax), tangents, slopes, lit=lit, marked=[moving, "J"])


def backward_sweep(
    visited: Sequence[str], *, wrong: Collection[str] = (), ax: Axes | None = None
) -> Axes:
    """Draw the running totals after these visits, lighting the last; mark any wrong."""
    slopes = _record()[1]
    totals = {name: float(name == "J") for name in _NODES}
    for name in visited:
        for (parent, child), slope in slopes.items():
            totals[parent] += totals[child] * slope if child == name else 0
    last = visited[-1:]
    lit = [link for link in slopes if link[1] in last]
    ax = given_or_new(ax)
    return _draw(ax, totals, slopes, lit=lit, marked=last, wrong=wrong, backward=True)


def misled(visited: Sequence[str]) -> set[str]:
    """Return the nodes that these visits send an unfinished or a spoilt total."""
    links = _record()[1]
    spoilt: set[str] = set()
    for k, name in enumerate(visited):
        children = {child for parent, child in links if parent == name}
        if name in spoilt or children - set(visited[:k]):
            spoilt |= {parent for parent, child in links if child == name}
    return spoilt


def symbols(names: Sequence[str]) -> str:
    """Write a list of nodes as mathematics, for a title."""
    return ", ".join(f"${_NODES[name][1]}$" for name in names)


def _draw(
    ax: Axes,
    numbers: Mapping[str, float],
    slopes: Mapping[tuple[str, str], float],
    *,
    lit: Collection[tuple[str, str]] = (),
    marked: Collection[str] = (),
    wrong: Collection[str] = (),
    backward: bool = False,
    formulas: bool = False,
) -> Axes:
    size, boxes = 10.5 if formulas else 9, {}
    for name, (place, symbol, formula) in _NODES.items():
        edge = ERROR if name in wrong else MODEL if name in marked else DATA
        face = {ERROR: "#fbe6d8", MODEL: "#dcecf6", DATA: "white"}[edge]
        boxes[name] = ax.text(
            *place,
            f"${symbol}{formula if formulas else ''}$\n{_short(numbers[name])}",
            ha="center",
            va="center",
            fontsize=size,
            bbox={"boxstyle": "round,pad=0.3", "fc": face, "ec": edge},
        ).get_bbox_patch()
    for link, slope in slopes.items():
        tail, tip = link[::-1] if backward else link
        start, end = _NODES[tail][0], _NODES[tip][0]
        line = FancyArrowPatch(start, end, patchA=boxes[tail], patchB=boxes[tip])
        line.set(arrowstyle="-|>", mutation_scale=10, zorder=4)
        line.set(color=MODEL if link in lit else DATA, linewidth=1 + (link in lit))
        ax.add_artist(line)
        x, y = np.add(start, end) / 2
        rise = (end[1] - start[1]) * (end[0] - start[0])
        above = y > 0.5 or rise == 0
        ax.annotate(
            f"×{_short(slope)}" if slope > 0 else f"×({_short(slope)})",
            (x, y),
            xytext=(np.sign(rise) * (-9 if above else 9), 9 if above else -10),
            textcoords="offset points",
            ha="center",
            va="center",
            fontsize=size - 1,
            color=MODEL if link in lit else INK,
        )
    for artist in [*ax.texts, *ax.patches]:
        artist.set_in_layout(False)  # all lie inside, and measuring them is slow
    ax.set(xlim=(-0.35, 4.5), ylim=(-0.4, 1.35))
    ax.set_axis_off()
    return ax


def _short(number: float) -> str:
    return f"{round(number, 2) + 0:g}".replace("-", "−")


def jacobian_pass(outputs: int, inputs: int, mode: str, *, ax: Axes) -> Axes:
    """Draw a Jacobian, shading what one ``"forward"`` or ``"reverse"`` pass fills."""
    for row, column in np.ndindex(outputs, inputs):
        filled = (column if mode == "forward" else row) == 0
        x, y = column + np.array([0, 1, 1, 0]), -row - np.array([0, 0, 1, 1])
        ax.fill(x, y, facecolor=MODEL if filled else "#e6e8eb", edgecolor="white", lw=2)
    ax.margins(0)
    ax.set(aspect="equal", xticks=[], yticks=[], frame_on=False)
    ax.set(xlabel=f"{inputs} inputs", ylabel=f"{outputs} outputs")
    return ax
