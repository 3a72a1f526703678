"""Each figure draws what the package computes, and does what its chapter says."""

import re

import numpy as np
import pytest
from sklearn.linear_model import Lasso

import gdlab
from gdlab import GradientDescent, datasets
from gdlab.autodiff import reverse_gradient
from tests.live.driving import read

HOUSES, BIRDS = datasets.load_ames(), datasets.load_penguins()
AREA, PRICE = HOUSES["living_area"], HOUSES["price"]
VALLEY = gdlab.LeastSquares(gdlab.add_intercept(AREA / 1000), PRICE)


def design(table):
    return gdlab.add_intercept(gdlab.Standardizer().fit_transform(table))


def follow(cost, method, steps, start=None, **options):
    return gdlab.minimize(cost, method, start, max_steps=steps, tol=0, **options)


def excess(run):
    cost = run.objective
    return run.costs - cost.value(gdlab.solve_least_squares(cost.X, cost.y))


def test_line_by_hand(show):
    shown = show("line_by_hand")
    shown.set(a=-35, b=0.148)
    shown.assert_draws("line", 0, [0, 5900], [-35, -35 + 0.148 * 5900])
    shown.assert_draws("point", 1, -35, 0.148)
    assert read(shown.readings()["cost J"]) == round(VALLEY.value([-35, 148]))


def test_parabola(show):
    shown, cost = show("parabola"), gdlab.Function(lambda theta: (theta - 3) ** 2)
    kinds = ["creeps", "closes in", "arrives at once"]
    kinds += ["overshoots", "bounces for ever", "diverges"]
    for alpha, kind in zip([0.2, 0.48, 0.5, 0.8, 1, 1.1], kinds, strict=True):
        shown.set(alpha=alpha)
        run = follow(cost, GradientDescent(alpha), 12, 0.0)
        shown.assert_draws("path", 0, run.path, run.costs)
        assert shown.readings()["the run"] == kind


def test_the_scripts_descent_is_the_packages(show):
    shown, slopes = show("valley"), []
    trials = [(0.58, 150, 130), (0.59, 150, 130), (0.3, -100, 200), (0.3, 0, 0)]
    for alpha, x, y in trials:
        shown.set(alpha=alpha, x=x, y=y)
        run = follow(VALLEY, GradientDescent(alpha), 30, [x, y])
        shown.assert_draws("path", 0, *run.path.T)
        shown.assert_draws("curve", 1, run.steps, excess(run))
        last = read(shown.readings()["after 30 steps"])
        assert last == pytest.approx(excess(run)[-1], rel=5e-3)
        assert ("#d55e00" in shown.drawing()) == (alpha == 0.59)
        slopes.append(excess(run)[-1] / excess(run)[-2])
    assert slopes[-1] == pytest.approx(slopes[-2])


def test_rings_are_contours_of_the_cost(show):
    shown = show("valley")
    points = (
        shown.frame.locator("circle")
        .nth(5)
        .evaluate(
            """(ring) => [0, 0.1, 0.3, 0.6, 0.8].map((t) => {
            const point = ring.getPointAtLength(t * ring.getTotalLength());
            const { x, y } = point.matrixTransform(ring.transform.baseVal[0].matrix);
            const { width, height } = ring.ownerSVGElement;
            return [x / width.baseVal.value, 1 - y / height.baseVal.value];
        })"""
        )
    )
    heights = [VALLEY.value([320 * x - 120, 270 * y - 50]) for x, y in points]
    assert np.ptp(heights) < 0.01 * np.mean(heights)


def test_scale(show):
    shown = show("scale")
    shown.set(deviation=1, centred=1)
    assert shown.readings()["condition number κ"] == "1"
    shown.set(deviation=2, centred=0)
    cost = gdlab.LeastSquares(gdlab.add_intercept(2 * AREA / AREA.std(ddof=0)), PRICE)
    mu, L = np.linalg.eigvalsh(cost.hessian([0, 0]))
    shown.assert_draws(
        "path", 0, *follow(cost, GradientDescent(1 / L), 20, [110, -20]).path.T
    )
    assert read(shown.readings()["condition number κ"]) == pytest.approx(L / mu, 5e-3)
    for deviation in shown.figure._sliders["deviation"].values:
        assert read(shown.figure._frame(deviation=deviation, centred=0)[-2].text) > 30


def test_noise_floor(show):
    shown, (x, y) = show("noise_floor"), datasets.make_line()
    cost, floors = gdlab.LeastSquares(gdlab.add_intercept(x), y), []
    for alpha, b in [(0.2, 4), (0.1, 4), (0.2, 8), (0.4, 1)]:
        shown.set(alpha=alpha, b=b)
        run = follow(
            cost,
            GradientDescent(alpha),
            120,
            batch_size=b,
            replace=True,
            record_every=1,
        )
        shown.assert_draws("path", 0, *run.path.T)
        shown.assert_draws("curve", 1, run.steps, excess(run))
        floors.append(read(shown.readings()["floor αV/4b (dashed)"]))
        mean = read(shown.readings()["mean of last 40 steps"])
        assert mean == pytest.approx(excess(run)[-40:].mean(), 0.05)
    assert floors[1] == floors[2] == pytest.approx(floors[0] / 2, 0.05)
    # One run strays from the floor, but the mean of many does not.
    options = {"batch_size": 4, "replace": True, "record_every": 10}
    runs = [
        follow(cost, GradientDescent(0.2), 120, seed=s, **options) for s in range(40)
    ]
    assert np.mean([excess(r)[-5:] for r in runs]) == pytest.approx(floors[0], 0.35)


def test_boundary(show):
    shown, pair = show("boundary"), BIRDS[["bill_depth_mm", "body_mass_g"]].to_numpy()
    cost, growth = gdlab.Logistic(design(pair), BIRDS["species"] == "Gentoo"), []
    for gamma in (shown.values()["gamma"], 0):
        shown.set(k=300, gamma=gamma)
        run = follow(cost + gdlab.L2(gamma), GradientDescent(2), 300, [0, -1, -2])
        for name, chances in [("boundary", [0.5] * 2), ("band", [0.1, 0.1, 0.9, 0.9])]:
            birds = [12.5, 2400] + shown.shares(name, 0) * [9.5, 4300]
            scores = (
                gdlab.add_intercept((birds - pair.mean(0)) / pair.std(0)) @ run.theta
            )
            assert gdlab.sigmoid(scores) == pytest.approx(chances, abs=0.01)
        assert shown.readings()["birds on the wrong side"] == "0"
        growth.append(np.linalg.norm(run.path[300]) - np.linalg.norm(run.path[100]))
    assert growth[0] < 0.01 < 1 < growth[1]


def test_backward_sweep(show):
    def cost(theta):
        score = theta[0] + 3 * theta[1]
        return np.exp(score) - 2 * score

    shown = show("backward_sweep")
    shared = shown.frame.locator(".plot").nth(1).locator("text[data-name=w₂]")
    for visits, total in enumerate(["0", "0", "−2", "2.48"]):
        shown.set(visits=visits)
        assert shared.text_content() == total
    for weight in (0.4, 0.13):
        shown.set(visits=5, weight=weight)
        totals = [read(text) for text in shown.readings().values()]
        assert totals == pytest.approx(reverse_gradient(cost, [0.3, weight]), abs=0.005)
    assert np.abs(totals).max() < 0.03


def test_bound(show):
    shown, X = show("bound"), design(BIRDS[datasets.PENGUIN_FEATURES])
    L, caution = np.linalg.eigvalsh(X.T @ X / len(X))[-1] / 4, []
    for kappa in (2, 20, 500):
        shown.set(kappa=kappa)
        gamma = L / (kappa - 1)
        cost = gdlab.Logistic(X, BIRDS["sex"] == "male") + gdlab.L2(
            gamma, spare_intercept=False
        )
        run = follow(cost, GradientDescent(1 / (L + gamma)), 2500)
        gaps, count = run.costs - run.costs[-1], len(shown.shares("curve", 0))
        shown.assert_draws("curve", 0, run.steps[:count], gaps[:count])
        assert np.all(gaps[:count] <= gaps[0] * (1 - 1 / kappa) ** run.steps[:count])
        promised, taken = map(read, shown.readings().values())
        assert taken == np.argmax(gaps <= 1e-9)
        caution.append(promised / taken)
    assert 1 < caution[0] < caution[1] < caution[2]


def test_the_scripts_heavy_ball_is_the_packages(show):
    shown, roots = show("momentum"), []
    trials = [
        (0.1, 0.5, "over-damped"),
        (0.1, 0.84, "near critical"),
        (0.1, 0.96, "ringing"),
    ]
    for alpha, beta, kind in [
        *trials,
        (0.6, 0, "over-damped"),
        (0.6, 0.1, "over-damped"),
    ]:
        shown.set(alpha=alpha, beta=beta)
        run = follow(VALLEY, gdlab.HeavyBall(alpha, beta), 100, [140, 110])
        shown.assert_draws("path", 0, *run.path.T)
        said, root, last = shown.readings().values()
        assert (said, read(last)) == (kind, pytest.approx(excess(run)[-1], rel=5e-3))
        roots.append(read(root))
    assert roots[0] > roots[1] < roots[2]
    assert roots[3] > 1 > roots[4]


def test_lasso(show):
    shown, errors = show("lasso"), []
    X = design(HOUSES.select_dtypes("number").drop(columns="price"))[:, 1:]
    for gamma in (0.2, 0.41, 2, 11, 45):
        shown.set(gamma=gamma)
        weights = Lasso(gamma, tol=1e-12, max_iter=100_000).fit(X, PRICE).coef_
        kept = weights[weights != 0]
        shown.assert_draws("weights", 1, np.full(len(kept), gamma), kept)
        zeros, error = shown.readings().values()
        assert zeros == f"{13 - len(kept)} of 13"
        errors.append(read(error))
    assert errors[2] < 1.01 * errors[0]


def test_temperature(show):
    shown, entropies = show("temperature"), []
    text = re.sub("[^a-z,.]+", " ", datasets.load_moby_dick().lower())
    counts = np.array([text.count(" th" + c) for c in sorted(set(text))]) + 0.1
    for heat in (0.05, 1, 2, 5):
        shown.set(heat=heat)
        p = counts ** (1 / heat) / np.sum(counts ** (1 / heat))
        top, entropy = map(read, shown.readings().values())
        assert [top, entropy] == pytest.approx([p.max(), -p @ np.log(p)], abs=0.006)
        entropies.append(entropy)
    assert np.all(np.diff(entropies) > 0)
