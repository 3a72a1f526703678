"""Live figures for deep networks and for the recipe that trains them."""

import numpy as np

from gdlab._checks import Array
from gdlab._colors import DATA, ERROR, INK, MODEL, SERIES
from gdlab.live.axis import Axis, number
from gdlab.live.figure import LiveFigure
from gdlab.live.scene import Frame, Panel, Reading, slider

DEPTH = 30


def signal() -> LiveFigure:
    """The variance of the weights against the size of both signals in a ReLU stack."""
    layers, size = np.arange(DEPTH + 1), (1e-8, 1e6)
    up = Panel(Axis("layer", 0, DEPTH), Axis("size, forward →", *size, log=True), 0.7)
    down = Panel(Axis("layer", 0, DEPTH), Axis("size, ← back", *size, log=True), 0.7)
    draws = {
        width: np.array([_sizes_at_gain_one(width, seed) for seed in range(4)])
        for width in (16, 32, 64, 256)
    }

    def networks(variance: float, width: int) -> Frame:
        # A ReLU commutes with scaling, so one draw serves for every variance.
        predicted = (variance / 2) ** (layers / 2)
        marks: Frame = []
        for forward, backward in draws[width] * predicted:
            marks += [
                up.line(layers, forward, name="forward", color=MODEL, width=1.3),
                down.line(
                    layers[::-1], backward, name="backward", color=SERIES[1], width=1.3
                ),
            ]
        median = np.median(draws[width][:, 0, -1]) * predicted[-1]
        return [
            *marks,
            up.line(layers, predicted, color=INK, width=1.2, dashed=True),
            down.line(layers[::-1], predicted, color=INK, width=1.2, dashed=True),
            Reading("gain χ", number(variance / 2)),
            Reading("predicted", number(predicted[-1], 2)),
            Reading("median end", number(median, 2)),
        ]

    sliders = {
        "variance": slider("variance × fan-in", np.arange(8, 37) / 10, 1),
        "width": slider("width M", list(draws), 256),
    }
    about = "The size of the activations and of the derivatives, layer by layer."
    return LiveFigure("Keep the signal alive", about, sliders, [up, down], [networks])


def _sizes_at_gain_one(width: int, seed: int) -> Array:
    """Return the sizes of a random signal on its way up, and of another coming down."""
    rng = np.random.default_rng(seed)
    weights = rng.normal(0, np.sqrt(2 / width), (DEPTH, width, width))
    activations, slopes = [rng.normal(size=width)], [rng.normal(size=width)]
    for W in weights:
        activations.append(np.maximum(activations[-1] @ W, 0))
    for W, a in zip(weights[::-1], activations[:0:-1], strict=True):
        slopes.append(W @ (slopes[-1] * (a > 0)))
    lengths: Array = np.linalg.norm([activations, slopes], axis=2)
    return lengths / lengths[:, :1]


def warmup() -> LiveFigure:
    """A rate and its warm-up against the sharpness of a product of two weights."""
    steps = 150
    noise = np.random.default_rng(0).normal(0, 0.03, steps)
    ground = Panel(Axis("weight θ₁", 0, 3.5), Axis("weight θ₂", -0.6, 1.9), None)
    curve = Panel(Axis("step k", 0, steps), Axis("sharpness θ₁² + θ₂²", 0, 12), 0.7)

    def minima() -> Frame:
        first = np.geomspace(0.5, 3.5, 40)
        return [ground.line(first, 1 / first, color=DATA, width=4)]

    def run(peak: float, warmup: int) -> Frame:
        rates = peak * np.minimum(np.arange(1, steps + 1) / max(warmup, 1), 1)
        path = _descend_on_a_product(rates, noise)
        sharpness, lost = np.sum(path**2, axis=1), len(path) <= steps
        color = ERROR if lost else MODEL
        return [
            ground.line(*path.T, name="path", color=color, width=0.8, dots=3),
            curve.line(range(steps), 2 / rates, color=INK, width=1.2, dashed=True),
            curve.line(range(len(path)), sharpness, name="sharpness", color=color),
            Reading("the run", "diverges" if lost else "survives"),
            Reading("2/α (dashed)", number(2 / peak, 2)),
            Reading("sharpness", "none" if lost else number(sharpness[-1], 2)),
        ]

    sliders = {
        "peak": slider("peak rate α", np.arange(18, 91, 3) / 100, 0.69),
        "warmup": slider("warm-up steps", [0, 25, 50, 100], 100),
    }
    about = "A path along a curved valley, and its sharpness under the limit 2/α."
    return LiveFigure("Warm up", about, sliders, [ground, curve], [minima, run])


def _descend_on_a_product(rates: Array, noise: Array) -> Array:
    """Return the path on (θ₁θ₂ − 1)² / 2, which ends early if it runs away."""
    path = [np.array([3.0, 0.2])]
    for rate, kick in zip(rates, noise, strict=True):
        theta = path[-1]
        if abs(theta).max() > 100:
            break
        path.append(theta - rate * (theta.prod() - 1 + kick) * theta[::-1])
    return np.array(path)
