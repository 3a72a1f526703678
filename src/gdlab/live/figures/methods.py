"""Live figures for stochastic descent, guarantees, momentum and the lasso."""

from itertools import islice, takewhile

import numpy as np

import gdlab
from gdlab import datasets
from gdlab._colors import DATA, ERROR, INK, MODEL
from gdlab.live.axis import Axis, number
from gdlab.live.explorer import rule_constants
from gdlab.live.figure import LiveFigure
from gdlab.live.figures.foundations import INTERCEPT, SLOPE, house_cost
from gdlab.live.scene import Frame, Panel, Reading, Rule, slider
from gdlab.live.terrain import GROUND, Bowl

_EXCESS = "suboptimality J − J*"


def noise_floor() -> LiveFigure:
    """Batch size and rate against the noise floor, on the noisy line."""
    x, y = datasets.make_line()
    cost = gdlab.LeastSquares(gdlab.add_intercept(x), y)
    bowl = Bowl.of(cost)
    V = np.sum(((cost.X @ bowl.best - y)[:, None] * cost.X) ** 2) / len(y)
    ground = Panel(
        Axis("intercept θ₀", 3.2, 7.8), Axis("slope θ₁", 0.4, 4), None, GROUND
    )
    curve = Panel(Axis("step k", 0, 120), Axis(_EXCESS, 1e-4, 40, log=True), 0.45)
    draws = {
        b: list(islice(gdlab.batches(cost, b, replace=True), 120))
        for b in (1, 2, 4, 8, 16, 32)
    }

    def run(alpha: float, b: int) -> Frame:
        steps = gdlab.descend(draws[b], gdlab.GradientDescent(alpha))
        path, floor = np.array([step.theta for step in steps]), alpha * V / (4 * b)
        excess = bowl.excess(path)
        return [
            ground.line(*path.T, name="path", width=1, dots=3),
            curve.line(range(len(path)), excess, name="curve", width=1.3),
            curve.level(floor, name="floor", color=INK, width=1.2, dashed=True),
            Reading("floor αV/4b (dashed)", number(floor, 2)),
            Reading("mean of last 40 steps", number(excess[-40:].mean(), 2)),
        ]

    rates = np.geomspace(0.05, 0.4, 25).round(3)
    sliders = {
        "alpha": slider("learning rate α", rates, 0.2),
        "b": slider("batch size b", list(draws), 4),
    }
    about = (
        "A noisy path near a minimum, and its cost levelling off at the "
        "predicted floor."
    )
    return LiveFigure(
        "Lower the noise floor",
        about,
        sliders,
        [ground, curve],
        [lambda: bowl.contours(ground), run],
    )


def bound() -> LiveFigure:
    """The strongly convex bound over a logistic run, as the penalty changes κ."""
    birds = datasets.load_penguins()
    X = gdlab.add_intercept(
        gdlab.Standardizer().fit_transform(birds[datasets.PENGUIN_FEATURES])
    )
    sex, L_sex = (
        gdlab.Logistic(X, birds["sex"] == "male"),
        np.linalg.eigvalsh(X.T @ X / len(X))[-1] * gdlab.Logistic.peak_curvature,
    )
    kappas = [float(f"{kappa:.2g}") for kappa in np.geomspace(2, 500, 25)]
    curve = Panel(Axis("step k", 0, 300), Axis(_EXCESS, 1e-9, 1, log=True), 0.6)
    waits = Panel(
        Axis("condition number κ", 1.6, 620, log=True),
        Axis("steps to J − J* = 10⁻⁹", 3, 2e4, log=True),
    )
    excesses, counts = {}, {}
    for kappa in kappas:
        gamma = L_sex / (kappa - 1)  # so that L / μ = (L_sex + γ) / γ = κ
        cost = sex + gdlab.L2(gamma, spare_intercept=False)
        least = gdlab.minimize(cost, gdlab.Newton(), tol=1e-10).costs[-1]
        steps = gdlab.descend(cost, gdlab.GradientDescent(1 / (L_sex + gamma)))
        excess = np.array(
            list(takewhile(lambda gap: gap > 1e-10, (s.cost - least for s in steps)))
        )
        promised = np.ceil(np.log(1e-9 / excess[0]) / np.log(1 - 1 / kappa))
        excesses[kappa], counts[kappa] = excess[:301], (promised, np.sum(excess > 1e-9))

    def fixed() -> Frame:
        promised, taken = np.transpose(list(counts.values()))
        return [
            waits.line(kappas, promised, color=INK, width=1.2, dashed=True),
            waits.line(kappas, taken),
            waits.text(kappas[17], promised[17], "bound", anchor="end", dx=-8, dy=10),
            waits.text(
                kappas[17], taken[17], "run", color=MODEL, anchor="start", dx=8, dy=-12
            ),
        ]

    def run(kappa: float) -> Frame:
        excess, (promised, taken) = excesses[kappa], counts[kappa]
        return [
            curve.line(
                [0, promised],
                excess[0] * (1 - 1 / kappa) ** np.array([0, promised]),
                name="bound",
                color=INK,
                width=1.2,
                dashed=True,
            ),
            curve.line(range(len(excess)), excess, name="curve"),
            waits.dots(kappa, promised, color=INK),
            waits.dots(kappa, taken),
            Reading("steps promised", f"{promised:,.0f}"),
            Reading("steps taken", f"{taken:,}"),
        ]

    sliders = {"kappa": slider("condition number κ", kappas, 20)}
    about = (
        "A run's suboptimality under its dashed bound, and the steps promised and "
        "taken at each κ."
    )
    return LiveFigure(
        "A promise, and the run beneath it",
        about,
        sliders,
        [curve, waits],
        [fixed, run],
    )


def momentum() -> LiveFigure:
    """Heavy ball in the valley of the houses, from over-damped to ringing."""
    cost, start = house_cost(), [140.0, 110.0]
    bowl = Bowl.of(cost)
    flat = bowl.directions[:, 0] * np.sign(bowl.directions[0, 0])
    ground = Panel(Axis(INTERCEPT, -110, 170), Axis(SLOPE, 0, 220), None, GROUND)
    curve = Panel(
        Axis("step k", 0, 100), Axis("error along the valley", -115, 115), 0.42
    )

    def run(beta: float, alpha: float) -> Frame:
        steps = gdlab.descend(cost, gdlab.HeavyBall(alpha, beta), start)
        path = np.array([step.theta for step in islice(steps, 101)])
        excess = bowl.excess(path)
        color = ERROR if excess[-1] > excess[0] else MODEL
        return [
            ground.line(*path.T, name="path", color=color, width=1, dots=3.5),
            ground.dots(start[0], start[1], 11, hollow=True),
            curve.line(
                range(101), (path - bowl.best) @ flat, name="curve", color=color
            ),
            Reading("final J − J*", number(excess[-1])),
        ]

    def theory(beta: float, alpha: float) -> Frame:
        sums = 1 + beta - alpha * bowl.curvatures  # of the two roots, in each direction
        pace = np.max(abs(abs(sums) + np.sqrt(sums**2 - 4 * beta + 0j))) / 2
        beyond = beta - (1 - np.sqrt(alpha * bowl.curvatures[0])) ** 2
        kind = (
            "near critical"
            if abs(beyond) <= 0.01
            else "ringing"
            if beyond > 0
            else "over-damped"
        )
        return [
            Reading("along the valley", kind),
            Reading("largest root", f"{pace:.3f}"),
        ]

    def fixed() -> Frame:
        return [*bowl.contours(ground), curve.level(0, color=INK, width=0.8)]

    sliders = {
        "beta": slider("momentum β", np.arange(50) / 50, 0.9),
        "alpha": slider("learning rate α", np.arange(1, 31) / 50, 0.1),
    }
    rule = Rule(
        run,
        "momentum",
        rule_constants(bowl, 100) | {"start": start, "flat": flat.tolist()},
    )
    about = (
        "A heavy-ball path in a valley, and its error along the valley, which "
        "creeps or swings."
    )
    return LiveFigure(
        "From creeping to ringing",
        about,
        sliders,
        [ground, curve],
        [fixed, theory, rule],
    )


def lasso() -> LiveFigure:
    """The lasso's weights for thirteen features of the houses, as they reach zero."""
    table = datasets.load_ames().select_dtypes("number")
    features = table.drop(columns="price")
    X = gdlab.add_intercept(gdlab.Standardizer().fit_transform(features))
    f, theta = gdlab.LeastSquares(X, table["price"]), np.zeros(X.shape[1])
    method = gdlab.AcceleratedProximalGradient(1 / Bowl.of(f).curvatures[-1])
    gammas, fits = [float(f"{g:.2g}") for g in np.geomspace(0.2, 60, 41)], {}
    for gamma in gammas[::-1]:
        theta = fits[gamma] = gdlab.minimize(
            f + gdlab.L1(gamma), method, theta, tol=1e-6
        ).theta
    paths = np.array([fits[gamma][1:] for gamma in gammas]).T
    rows = np.argsort(
        np.argsort((paths != 0).sum(axis=1), kind="stable")
    )  # last to go on top
    names = {
        row: str(name).replace("_", " ")
        for row, name in zip(rows, features, strict=True)
    }
    weight = "weight (thousand dollars)"
    bars = Panel(Axis("weight", -18, 55), Axis("", -0.6, 12.6, ticks=names), 1.1)
    lines = Panel(Axis("penalty γ", 0.19, 65, log=True), Axis(weight, -15, 50), 0.42)

    def fixed() -> Frame:
        every = [lines.line(gammas, path, color=DATA, width=1.2) for path in paths]
        return [*every, bars.upright(0, color=INK, width=0.8)]

    def fit(gamma: float) -> Frame:
        weights = fits[gamma][1:]
        kept = weights != 0
        marks: Frame = [lines.upright(gamma, color=INK, width=0.8)]
        for row, size in zip(rows, weights, strict=True):
            text, color = (number(size, 2), MODEL) if size else ("0", INK)
            marks.append(
                bars.box(
                    [0, size], [row - 0.36, row + 0.36], name="bar", width=0, fill=MODEL
                )
            )
            marks.append(
                bars.text(max(size, 0), row, text, color=color, anchor="start", dx=5)
            )
        return [
            *marks,
            lines.dots(np.full(kept.sum(), gamma), weights[kept], 6, name="weights"),
            Reading("weights exactly zero", f"{np.sum(~kept)} of {kept.size}"),
            Reading("RMSE (thousands)", f"{np.sqrt(2 * f.value(fits[gamma])):.1f}"),
        ]

    sliders = {"gamma": slider("penalty γ", gammas, 2)}
    about = (
        "Thirteen weights as bars and as paths. They reach zero in turn as the "
        "penalty rises."
    )
    return LiveFigure(
        "Raise the price of a weight", about, sliders, [bars, lines], [fixed, fit]
    )
