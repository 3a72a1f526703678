"""The Python side: what a figure hands to a notebook, and what explore accepts."""

import math
from dataclasses import dataclass

import autograd.numpy as anp
import numpy as np
import pytest

import gdlab
from gdlab.live import explore, figures, survey
from gdlab.live.axis import distinct, number
from gdlab.live.methods import follow
from gdlab.live.packing import pack
from gdlab.live.rates import descent_rates
from gdlab.live.scene import Mark
from tests.helpers import CHAPTERS, python_examples, three_points
from tests.live.costs import COSTS
from tests.live.driving import MAKERS, made, two_hollows

COUNTED = {
    "b",
    "centred",
    "prompt",
    "visits",
    "warmup",
    "width",
}  # the other sliders set continuous quantities
LINE = gdlab.add_intercept([0, 1, 2, 3])


def first_frame(figure):
    return figure._frame(**{n: s.values[s.first] for n, s in figure._sliders.items()})


@pytest.mark.parametrize("name", MAKERS)
def test_a_figure_is_a_small_frame_a_still_and_a_line_of_text(name):
    bundle = made(name)._repr_mimebundle_(include=None, exclude=None)
    assert '<iframe sandbox="allow-scripts" title="' in bundle["text/html"]
    assert len(bundle["text/html"].encode()) <= 150_000
    assert bundle["image/png"].startswith(b"\x89PNG")
    assert bundle["text/plain"].startswith("<Live figure: ")
    for key, slider in made(name)._sliders.items():
        assert len(set(slider.texts)) == len(slider.values)
        assert len(slider.values) >= 25 or key in COUNTED


def test_every_figure_is_in_a_chapter():
    text = "".join(path.read_text(encoding="utf-8") for path in CHAPTERS)
    for name in figures.ALL:
        assert repr(made(name)) in text


def test_numbers_are_packed_and_written():
    assert pack([0, 1, 0, 16, -1000]) == "ACBgBv/B"
    assert [number(v) for v in (-0.0, -1234.5, 2e-7, 3e9)] == [
        "0",
        "−1,230",
        "2e−7",
        "3e9",
    ]
    assert distinct([1000, 1000.5, 1001]) == ["1,000", "1,000.5", "1,001"]


@pytest.mark.parametrize(
    "cost",
    [
        three_points(),
        three_points(scale=1e6),
        gdlab.LeastSquares([[1, 1], [2, 2]], [1, 2]),
        gdlab.LeastSquares(LINE, [0, 0, 0, 0]),
        three_points() + gdlab.L1(0.5),
        gdlab.AbsoluteError(LINE, [1, 3, 4, 8]),
        gdlab.Logistic(LINE, [0, 1, 0, 1]),
        gdlab.Logistic(LINE, [0, 0, 1, 1]),
        lambda t: t @ t,
        lambda t: t[0] ** 2 - t[1] ** 2,
        lambda t: t[0] + t[1],
        lambda t: anp.exp(t @ t),
        lambda t: anp.sum(t - anp.log(t)),
        lambda t: 1e-12 * ((t[0] - 5e3) ** 2 + (t[1] + 2e3) ** 2),
    ],
)
def test_the_defaults_show_a_run_that_goes_downhill(cost):
    figure = explore(cost, steps=2)
    marks = {m.style.name: m for m in first_frame(figure) if isinstance(m, Mark)}
    assert np.all(abs(np.r_[marks["path"].x[:2], marks["path"].y[:2]] - 0.5) < 0.5)
    assert marks["curve"].y[-1] < marks["curve"].y[0] < 1
    assert len(figure._sliders["alpha"].values) >= 25
    assert figure.html()


@pytest.mark.parametrize(
    "cost",
    [
        lambda t: anp.exp(t @ t),
        gdlab.Function(lambda t: math.exp(t @ t), lambda t: 2 * t * math.exp(t @ t)),
    ],
)
def test_a_cost_that_overflows_gives_a_picture(cost):
    figure = explore(cost, [1, 1], xlim=(-40, 40), ylim=(-40, 40), rates=[0.01, 9])
    assert figure.png()
    assert 0 < figure._panels[1].y.share(math.exp(2)) < 1
    assert figure._frame(alpha=9, start=(1, 1))[-1].text == "diverged"
    assert figure._frame(alpha=0.01, start=(1, 1))[-1].text != "diverged"


@pytest.mark.parametrize("name", COSTS)
def test_each_weight_gets_a_window_of_its_own_size(name):
    cost, start, best = COSTS[name]
    with np.errstate(all="ignore"):
        land = survey.survey(cost, start, None, None)
        method = gdlab.GradientDescent(descent_rates(land, 30)[1])
        trail = follow(land.cost, method, start, 30)
    assert trail.went_down
    assert (land.minimum is None) == (best is None)
    assert land.holds(trail.path[:2] if best is None else np.array([*trail.path, best]))
    sizes = np.abs([start, best or start]).max(axis=0)
    assert name == "saddle" or (np.ptp(land.window, axis=1) < 10 * sizes).all()


def test_a_large_offset_does_not_widen_the_window():
    far = survey.survey(
        lambda t: (t[0] - 1e9) ** 2 + t[1] ** 2, [1e9 + 1, 1], None, None
    )
    assert np.ptp(far.window, axis=1).max() < 10


@dataclass(frozen=True)
class Signs(gdlab.Optimizer):
    learning_rate: float

    def update(self, objective, point, state, k):
        return point.theta - self.learning_rate * np.sign(point.gradient), state


def signs(theta, gradient, rate=0.07):
    theta -= rate * np.sign(gradient)
    return theta


@pytest.mark.parametrize(
    ("options", "meant"),
    [
        ({"method": gdlab.Adam(0.123)}, gdlab.Adam(0.123)),
        ({"method": gdlab.Adam, "learning_rate": 0.7}, gdlab.Adam(0.7)),
        ({"method": gdlab.GradientDescent(0.0123)}, gdlab.GradientDescent(0.0123)),
        (
            {"method": gdlab.HeavyBall(1, 0.5), "learning_rate": 0.07, "rates": [0.1]},
            gdlab.HeavyBall(0.07, 0.5),
        ),
        ({"method": gdlab.ProximalGradient(0.1)}, gdlab.ProximalGradient(0.1)),
        ({"method": gdlab.Newton()}, gdlab.Newton()),
        ({"method": gdlab.LBFGS}, gdlab.LBFGS()),
        ({"method": Signs(0.07)}, Signs(0.07)),
        ({"method": signs}, Signs(0.07)),
    ],
)
def test_the_figure_opens_on_the_very_run_that_was_asked_for(options, meant):
    cost = three_points()
    cost = cost + gdlab.L1(1) if isinstance(meant, gdlab.ProximalGradient) else cost
    figure = explore(cost, [0.3, -1], steps=2, **options)
    marks = {m.style.name: m for m in first_frame(figure) if isinstance(m, Mark)}
    run = gdlab.minimize(cost, meant, [0.3, -1], max_steps=2, tol=0)
    wanted = figure._panels[0].line(*run.path.T)
    np.testing.assert_allclose(marks["path"][2:4], wanted[2:4])
    assert ("alpha" in figure._sliders) == hasattr(meant, "learning_rate")


def test_contours_of_any_cost_are_level():
    cost = gdlab.Function(two_hollows)
    rings = [m for m in first_frame(made("two_hollows")) if isinstance(m, Mark)]
    for ring in [mark for mark in rings if mark.style.fill != "none"]:
        inside = (abs(ring.x - 0.5) < 0.5) & (abs(ring.y - 0.5) < 0.5)
        points = np.column_stack([4 * ring.x - 2, 3 * ring.y - 1.5])[inside]
        assert np.ptp([cost.value(point) for point in points]) < 0.02


def test_a_cost_with_no_floor_keeps_its_curve_in_proportion():
    saddle = gdlab.Function(lambda t: t[0] ** 2 - t[1] ** 2, lambda t: t * [2, -2])
    axis = explore(saddle, rates=[0.1, 1])._panels[1].y
    assert -100 < axis.low < 0 < axis.high < 100


def test_long_runs_are_given_fewer_starts():
    waves = gdlab.Function(lambda t: np.sin(t).sum(), np.cos)
    figure = explore(waves, [1, 0.5], rates=np.linspace(3, 4, 5), steps=400)
    assert len(figure.html().encode()) <= 150_000
    assert len(figure._sliders["start"].values) < 25


@pytest.mark.parametrize(
    ("cost", "options", "complaint"),
    [
        (gdlab.LeastSquares(np.eye(3), [1, 2, 3]), {}, r"two weights.*\(3,\)"),
        (lambda t: t[0] + t[2], {}, "two weights"),
        (lambda t: t @ np.ones(3), {}, "two weights"),
        (lambda a, b: a + b, {}, "one array of two weights"),
        (lambda t: t**2, {}, "one number"),
        (lambda t: math.exp(t[0]), {}, "autograd.numpy"),
        (lambda t: t[0] * np.inf, {}, "not finite"),
        (lambda t: anp.exp(t @ t), {"start": [30, 30]}, "not finite"),
        ("t ** 2", {}, "cost must be"),
        (three_points(), {"start": [1, 2, 3]}, "start must be two"),
        (three_points(), {"start": [9, 0], "xlim": (0, 1)}, "within xlim"),
        (three_points(), {"ylim": (1, 1)}, "ylim"),
        (three_points(), {"rates": [0, 1]}, "rates"),
        (three_points(), {"learning_rate": -1}, "learning_rate"),
        (three_points(), {"method": "adam"}, "method must be"),
        (three_points(), {"method": lambda rate: rate}, "method must be"),
        (three_points(), {"method": lambda w, g: 0.0}, "two new weights"),
        (three_points(), {"method": gdlab.Newton(), "rates": [1]}, "no single"),
        (three_points() + gdlab.L1(1), {"method": gdlab.Newton()}, "smooth"),
        (three_points(), {"steps": 0}, "steps"),
        (three_points(), {"labels": "ab"}, "labels"),
    ],
)
def test_a_mistake_is_named(cost, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        explore(cost, **options)


def test_the_documents_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in python_examples("docs/live-figures.md"):
        names = {}
        exec(example, names)
        assert names["figure"].html()


def test_projected_descent_can_be_explored():
    line = gdlab.LeastSquares([[1, -1], [1, 0], [1, 1]], [-2, 0.5, 3])
    boxed = line + gdlab.Box(0, 1, spare_intercept=False)
    land, method = survey.survey(boxed, [0.1, 0.1], None, None), gdlab.ProximalGradient
    path = follow(land.cost, method(0.3), land.start, 60).path
    assert path[-1] == pytest.approx([0.5, 1])
    assert land.holds(path)
    assert explore(boxed, [0.1, 0.1], method=method(0.3)).png()
