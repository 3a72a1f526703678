"""The live figure for logistic regression."""

from functools import cache
from itertools import islice

import numpy as np

import gdlab
from gdlab import datasets
from gdlab._checks import Array
from gdlab._colors import DATA, INK, SERIES
from gdlab.live.axis import Axis
from gdlab.live.figure import LiveFigure
from gdlab.live.scene import Frame, Panel, Reading, slider

_STEPS = np.unique(np.geomspace(1, 300, 33).round()).astype(int)
_START = [0, -1, -2]  # a poor one, so that the boundary has somewhere to go


def boundary() -> LiveFigure:
    """A decision boundary on separable penguins through training, for each penalty."""
    birds = datasets.load_penguins()
    pair, gentoo = (
        birds[["bill_depth_mm", "body_mass_g"]].to_numpy(),
        birds["species"].to_numpy() == "Gentoo",
    )
    scaler = gdlab.Standardizer().fit(pair)
    cost = gdlab.Logistic(gdlab.add_intercept(scaler.transform(pair)), gentoo)
    data = Panel(
        Axis("bill depth (mm)", 12.5, 22), Axis("body mass (g)", 2400, 6700), 0.75
    )
    curve = Panel(
        Axis("step k", 0.9, 350, log=True), Axis("length of the weights", 0, 8), 0.42
    )

    @cache
    def path(gamma: float) -> Array:
        steps = gdlab.descend(
            cost + gdlab.L2(gamma), gdlab.GradientDescent(2.0), _START
        )
        return np.array([step.theta for step in islice(steps, _STEPS[-1] + 1)])

    def model(k: int, gamma: float) -> Frame:
        theta, masses = path(gamma)[k], np.array([data.y.low, data.y.high])
        bias, by_depth, by_mass = scaler.unscale_weights(theta)
        low, even, high = (
            (z - bias - by_mass * masses) / by_depth for z in np.log([1 / 9, 1, 9])
        )
        band = np.r_[low, high[::-1]], np.r_[masses, masses[::-1]]
        return [
            data.line(*band, name="band", width=0, fill=DATA, opacity=0.25),
            data.line(even, masses, name="boundary", color=INK),
            curve.dots(k, np.linalg.norm(theta), name="now", color=INK),
            Reading(
                "birds on the wrong side", str(np.sum((cost.X @ theta > 0) != gentoo))
            ),
            Reading("length of the weights", f"{np.linalg.norm(theta):.1f}"),
        ]

    def growth(gamma: float) -> Frame:
        free, held = (np.linalg.norm(path(g)[_STEPS], axis=1) for g in (0, gamma))
        return [
            curve.line(_STEPS, free, color=DATA, width=1.2),
            curve.text(_STEPS[-4], free[-4], "no penalty", anchor="end", dx=-8, dy=8),
            curve.line(_STEPS, held, name="curve"),
        ]

    def fixed() -> Frame:
        return [
            data.dots(
                pair[gentoo, 0], pair[gentoo, 1], 5, color=SERIES[1], opacity=0.85
            ),
            data.dots(
                pair[~gentoo, 0], pair[~gentoo, 1], 5, color=SERIES[0], opacity=0.85
            ),
            data.text(12.8, 6400, "Gentoo", anchor="start", color="#8f6200", bold=True),
            data.text(21.8, 2600, "others", anchor="end", color=SERIES[0], bold=True),
        ]

    gammas = [0, *(float(f"{g:.2g}") for g in np.geomspace(1e-3, 0.3, 24))]
    texts = ["none", *(f"{gamma:g}" for gamma in gammas[1:])]
    sliders = {
        "k": slider("step k", _STEPS, 20),
        "gamma": slider("penalty γ", gammas, 0.015, texts),
    }
    about = (
        "A boundary between Gentoo penguins and the rest, with its band of doubt, "
        "beside the length of the weights."
    )
    return LiveFigure(
        "Train, with and without a penalty",
        about,
        sliders,
        [data, curve],
        [growth, model, fixed],
    )
