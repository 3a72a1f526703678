"""The live figure that sets early stopping beside ridge regression."""

import numpy as np

from gdlab._checks import Array
from gdlab._colors import DATA, INK, MODEL, SERIES
from gdlab.live.axis import Axis, number
from gdlab.live.figure import LiveFigure
from gdlab.live.scene import Frame, Panel, Reading, slider

ALPHA, NOISE = 0.01, 0.3
COLORS = {"ridge": SERIES[1], "descent": MODEL}


def early_stopping() -> LiveFigure:
    """Descent after k steps and ridge at γ = 1/αk, on 200 random features."""
    rng = np.random.default_rng(0)
    x, grid = np.linspace(-2, 2, 15), np.linspace(-2, 2, 201)
    kicks = rng.normal(size=15)
    steepness, places = rng.normal(0, 6, 200), rng.uniform(-2.5, 2.5, 200)
    X, on_grid = (np.tanh(steepness * (at[:, None] - places)) for at in (x, grid))
    clean, truth = (np.sin(2 * at) + at / 2 for at in (x, grid))
    U, roots, Q = np.linalg.svd(X, full_matrices=False)
    lam, shapes = roots**2 / len(x), on_grid @ Q.T
    steps = sorted({round(float(f"{k:.2g}")) for k in np.geomspace(1, 30_000, 41)})

    fit = Panel(Axis("x", -2.1, 2.1), Axis("y", -2.4, 2.4), 0.7)
    errors = Panel(Axis("steps k", 0.9, 33_000, log=True), Axis("test error", 0, 0.9))

    def curves(k: int, noise: float) -> dict[str, Array]:
        parts = U.T @ (clean + noise * kicks) / roots
        return {
            "ridge": shapes @ (lam / (lam + 1 / (ALPHA * k)) * parts),
            "descent": shapes @ ((1 - (1 - ALPHA * lam) ** k) * parts),
        }

    def error(curve: Array) -> float:
        return float(np.sqrt(np.mean((curve - truth) ** 2)))

    def history(name: str, noise: float) -> list[float]:
        return [error(curves(k, noise)[name]) for k in steps]

    def fixed() -> Frame:
        return [
            fit.line(grid, truth, color=INK, width=1, dashed=True),
            fit.dots(x, clean + NOISE * kicks, 7, color=DATA),
            errors.line(steps, history("descent", 0), name="clean", color=DATA),
            *(errors.line(steps, history(n, NOISE), color=COLORS[n]) for n in COLORS),
            errors.text(25_000, 0.8, "descent", color=MODEL, anchor="end"),
            errors.text(25_000, 0.68, "ridge", color=SERIES[5], anchor="end"),
            errors.text(25_000, 0.09, "no noise", anchor="end"),
        ]

    def stop(k: int) -> Frame:
        marks: Frame = [Reading("penalty 1/αk", number(1 / (ALPHA * k), 2))]
        for name, curve in curves(k, NOISE).items():
            marks += [
                fit.line(grid, curve, name=name, color=COLORS[name]),
                errors.dots(k, error(curve), color=COLORS[name]),
                Reading(f"{name} error", f"{error(curve):.2f}"),
            ]
        return marks

    sliders = {"k": slider("steps k", steps, 170)}
    about = (
        "Two nearly equal fits, by early stopping and by ridge regression, and the "
        "test error of each as the run goes on."
    )
    return LiveFigure(
        "Stop early, or pay a penalty",
        about,
        sliders,
        [fit, errors],
        [fixed, stop],
    )
