"""Pushes added into a velocity, heavy ball's roots, and maps of its pace."""

from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, to_rgba
from numpy.typing import ArrayLike

from gdlab._checks import Array
from gdlab.plots.annotations import arrow, label
from gdlab.plots.style import DATA, ERROR, INK, MODEL, SERIES, given_or_new

_STEPS_A_DIGIT = [0, 3, 6, 12, 25, 50, 100, 200]


def pushes(beta: float, *, ax: Axes | None = None) -> Axes:
    """Lay a zigzag's pushes head to tail, newest first, each faded by ``beta``."""
    ax, ages = given_or_new(ax), np.arange(40)
    faded = beta ** ages[:, None] * np.c_[np.full(40, 0.4), (-1.0) ** ages]
    corners = np.vstack([[0, 0], np.cumsum(faded, axis=0)])
    ax.plot(*corners[12:].T, color=DATA, linewidth=0.8)
    for age, (tail, tip) in enumerate(pairwise(corners[:13])):
        arrow(tail, tip, ax=ax, color=DATA if age else SERIES[1], linewidth=1.2)
    arrow(corners[0], corners[-1], ax=ax, color=MODEL, linewidth=2.4)
    label("newest\npush", corners[1] / 2, ax=ax, color=SERIES[1], offset=(-8, 0))
    label("older pushes, fading", corners[7], ax=ax, color=DATA, offset=(4, 4))
    label("their sum:\nthe velocity", corners[-1], ax=ax, color=MODEL)
    ax.set(xlabel="along the valley", ylabel="across", xticks=[], yticks=[])
    ax.set(xlim=(-0.6, corners[-1, 0] + 0.8), ylim=(-0.1, 1.1), aspect="equal")
    return ax


def damping(step: float, beta: float) -> str:
    """Name what heavy ball does on a parabola with αλ = ``step``."""
    total = 1 + beta - step  # of the two roots, whose product is β
    size = _larger_root(np.array(step), np.array(beta))
    if size > 1 - 1e-9:
        return "undamped" if np.isclose(size, 1) else "divergent"
    if np.isclose(total**2, 4 * beta) and total >= 0:
        return "critical"
    if total**2 < 4 * beta:
        return "ringing"
    return "over-damped" if total > 0 else "zigzagging"


def roots(step: float, beta: float, color: str, *, ax: Axes | None = None) -> Axes:
    """Draw the two roots for αλ = ``step``, with the circle of radius √β."""
    ax, turn = given_or_new(ax), np.exp(1j * np.linspace(-np.pi, np.pi, 200))
    both = np.roots([1, step - 1 - beta, beta])
    for radius, style in (1, "-"), (np.sqrt(beta), "--"):
        arc = radius * turn
        ax.plot(arc.real, arc.imag, style, color=DATA, linewidth=1)
    ax.axhline(0, color=INK, linewidth=0.6)
    for root in both:
        ax.plot([0, root.real], [0, root.imag], color=color, linewidth=1.2)
        ax.plot(root.real, root.imag, "o", color=color)
    mark = np.sqrt(beta) * np.exp(0.45j)
    label(r"$\sqrt{β}$", (mark.real, mark.imag), ax=ax, color=DATA, offset=(-6, 0))
    across = min(0, 1.1 * both.real.min()), 1.08 * max(1, both.real.max())
    up = max(0.5, 1.1 * both.imag.max())
    ax.set(xlim=across, ylim=(-up, up), aspect="equal", xlabel="real part")
    return ax


def pace_map(
    rates: Array, curvatures: ArrayLike, name: str, *, ax: Axes | None = None
) -> Axes:
    """Shade each (α, β) by the steps that its slowest curvature takes for a digit."""
    ax, betas = given_or_new(ax), np.linspace(0, 0.999, 300)
    steps = np.multiply.outer(np.asarray(curvatures), rates)
    factors = _larger_root(steps[:, None, :], betas[:, None]).max(axis=0)
    waits = np.ma.masked_where(factors >= 1, -1 / np.log10(factors))
    norm = BoundaryNorm(_STEPS_A_DIGIT, 200, extend="max")
    shading = ax.pcolormesh(rates, betas, waits, cmap="Blues", norm=norm)
    ax.figure.colorbar(shading, ax=ax, label="steps to divide the error by 10")
    ax.set(xscale="log", xlabel=name, ylabel="momentum $β$", ylim=(0, 1))
    ax.set(xlim=(rates[0], rates[-1]), facecolor=to_rgba(ERROR, 0.25))
    ax.tick_params(which="minor", labelbottom=False)
    label("diverges", (rates[-1], 0.22), ax=ax, color=ERROR, offset=(-3, 0))
    return ax


def _larger_root(step: Array, beta: Array) -> Array:
    total = abs(1 + beta - step)
    size: Array = abs(total + np.sqrt(total**2 - 4 * beta + 0j)) / 2
    return size
