"""Live figures for linear models, gradient descent and feature scaling."""

import numpy as np

import gdlab
from gdlab import datasets
from gdlab._colors import DATA, ERROR, INK, MODEL
from gdlab.live.axis import Axis, number
from gdlab.live.explorer import explore
from gdlab.live.figure import LiveFigure
from gdlab.live.scene import Frame, Panel, Reading, slider
from gdlab.live.terrain import GROUND, Bowl

INTERCEPT, SLOPE = "intercept θ₀ (thousand dollars)", "slope θ₁ (dollars / sq ft)"


def house_cost() -> gdlab.LeastSquares:
    """Price against living area in thousands of square feet."""
    houses = datasets.load_ames()
    X = gdlab.add_intercept(houses["living_area"] / 1000)
    return gdlab.LeastSquares(X, houses["price"])


def line_by_hand() -> LiveFigure:
    """A line over the houses, beside its point on the error surface."""
    houses = datasets.load_ames()
    area = houses["living_area"]
    cost = gdlab.LeastSquares(gdlab.add_intercept(area), houses["price"])
    bowl, ends = Bowl.of(cost), np.array([0, 5900])
    data = Panel(
        Axis("living area (sq ft)", 0, 5900),
        Axis("price (thousand dollars)", 0, 800),
        0.55,
    )
    slopes = Axis("slope θ₁ (thousand dollars / sq ft)", 0.01, 0.21)
    ground = Panel(Axis(INTERCEPT, -140, 160), slopes, 0.65, GROUND, ("a", "b"))

    def fixed() -> Frame:
        points = data.dots(area, cost.y, 3, color=DATA, opacity=0.55)
        return [points, *bowl.contours(ground)]

    def fit(a: float, b: float) -> Frame:
        height = cost.value([a, b])
        return [
            data.line(ends, a + b * ends, name="line", width=2.5),
            ground.dots(a, b, 12, name="point"),
            Reading("cost J", f"{height:,.0f}"),
        ]

    def record() -> Frame:
        return [Reading("least possible", f"{cost.value(bowl.best):,.0f}")]

    sliders = {
        "a": slider("intercept θ₀", np.arange(-120, 141, 5), 40),
        "b": slider("slope θ₁", np.arange(20, 201, 4) / 1000, 0.04),
    }
    about = "A line over house prices, beside its point on a contour map of the cost."
    return LiveFigure(
        "Fit the line by hand", about, sliders, [data, ground], [fixed, fit, record]
    )


def parabola() -> LiveFigure:
    """The learning rate on (θ − 3)², from a crawl to divergence."""
    cost = gdlab.Function(lambda t: (t - 3) ** 2, lambda t: 2 * (t - 3))
    bowl = Panel(
        Axis("weight θ", -3, 9, ticks={0: "0", 3: "3", 6: "6"}),
        Axis("cost J", -1.5, 36),
        0.6,
    )
    trace = Panel(Axis("step k", 0, 12.3), Axis("error θ − θ*", -7, 7), 0.45)
    weights = np.linspace(-3, 9, 61)

    def fixed() -> Frame:
        curve = bowl.line(weights, [cost.value(t) for t in weights], color=DATA)
        return [curve, trace.level(0, color=INK, width=0.8)]

    def hops(alpha: float) -> Frame:
        method, factor = gdlab.GradientDescent(alpha), 1 - 2 * alpha
        run = gdlab.minimize(cost, method, 0.0, max_steps=12, tol=0)
        kinds = {0.0: "arrives at once", -1.0: "bounces for ever"}
        short = "creeps" if factor > 0.5 else "closes in"
        kind = short if factor > 0 else "overshoots" if factor > -1 else "diverges"
        color = ERROR if factor <= -1 else MODEL
        return [
            bowl.line(run.path, run.costs, name="path", color=color, width=1.2, dots=6),
            bowl.dots(0, run.costs[0], 11, color=color, hollow=True),
            trace.line(
                run.steps, run.path - 3, name="error", color=color, width=1.2, dots=6
            ),
            Reading("factor 1 − αλ", number(factor)),
            Reading("the run", kinds.get(round(factor, 9), kind)),
        ]

    sliders = {"alpha": slider("learning rate α", np.arange(1, 61) / 50, 0.86)}
    about = "Twelve steps on a parabola, and their errors, at a rate set by a slider."
    return LiveFigure(
        "From a crawl to divergence", about, sliders, [bowl, trace], [fixed, hops]
    )


def valley() -> LiveFigure:
    """The contour explorer, on the houses."""
    return explore(
        house_cost(),
        [150, 130],
        xlim=(-120, 200),
        ylim=(-50, 220),
        learning_rate=0.55,
        labels=(INTERCEPT, SLOPE),
    )


def scale() -> LiveFigure:
    """The shape of the contours, as one feature is stretched and moved off centre."""
    houses = house_cost()
    scores = gdlab.Standardizer().fit_transform(houses.X[:, 1])
    slopes = Axis("slope θ₁ (thousand dollars a unit)", -60, 280)
    ground = Panel(Axis(INTERCEPT, -110, 330), slopes, None, GROUND)
    curve = Panel(
        Axis("step k", 0, 20), Axis("suboptimality J − J*", 1e-3, 1e6, log=True), 0.42
    )

    def descent(deviation: float, centred: bool) -> Frame:
        mean = 0 if centred else houses.X[:, 1].mean() / houses.X[:, 1].std()
        cost = gdlab.LeastSquares(
            gdlab.add_intercept(deviation * (scores + mean)), houses.y
        )
        bowl = Bowl.of(cost)
        mu, L = bowl.curvatures
        run = gdlab.minimize(
            cost, gdlab.GradientDescent(1 / L), [110, -20], max_steps=20, tol=0
        )
        return [
            *bowl.contours(ground),
            ground.line(*run.path.T, name="path", width=1.3, dots=4.5),
            ground.dots(110, -20, 11, hollow=True),
            curve.line(
                run.steps, np.maximum(bowl.excess(run.path), 1e-9), name="curve"
            ),
            Reading("condition number κ", number(L / mu)),
            Reading("rate α = 1/L", number(1 / L)),
        ]

    deviations = [float(f"{s:.2g}") for s in np.geomspace(0.25, 4, 33)]
    sliders = {
        "deviation": slider("deviation of the feature, s₁", deviations, 0.35),
        "centred": slider("mean subtracted", [0, 1], 1, ["no", "yes"]),
    }
    about = (
        "Contours and a run's cost curve, as sliders rescale and centre the feature."
    )
    return LiveFigure("Reshape the valley", about, sliders, [ground, curve], [descent])
