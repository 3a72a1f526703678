"""diagnose on the well-known failures, and on awkward runs."""

import json
import warnings
from dataclasses import dataclass

import autograd.numpy as anp
import numpy as np
import pytest

import gdlab
from gdlab import Function, GradientDescent, minimize
from gdlab.diagnosis.causes import CAUSES
from gdlab.estimators import LinearRegression, LogisticRegression
from tests.diagnosis.score import paste
from tests.helpers import ROOT, python

x, y = np.array([1.0, 2, 3]), np.array([3.0, 5, 7])
LINE = gdlab.LeastSquares(gdlab.add_intercept(x), y)


def treat(run, cause):
    """Check the first cause, and return the text and what its cure leaves."""
    with warnings.catch_warnings(), np.errstate(all="raise"):
        warnings.simplefilter("error")
        diagnosis = gdlab.diagnose(run)
    assert diagnosis.verdict == "faulty"
    assert diagnosis.causes[0] == cause
    text = " ".join(repr(diagnosis).split())
    assert CAUSES[cause].section in text
    return text, paste(diagnosis.findings[0].cure, run)


@pytest.mark.parametrize("rate", [0.01, 1e-7])
def test_features_in_the_thousands_blame_the_scaling(rate):
    cost = gdlab.LeastSquares(gdlab.add_intercept(1000 * x), y)
    text, after = treat(minimize(cost, GradientDescent(rate)), "poor-scaling")
    assert ("diverged" in text) == (rate == 0.01)
    assert after["theta"] == pytest.approx([1, 0.002])


@pytest.mark.parametrize("steps", [10, 1000])
def test_a_step_just_past_the_limit(steps):
    run = minimize(LINE, GradientDescent(0.4), max_steps=steps)
    text, after = treat(run, "step-too-large")
    assert "0.3606" in text
    assert after["cured"].theta == pytest.approx([1, 2], abs=1e-5)
    assert gdlab.diagnose(minimize(LINE, GradientDescent(0.35))).verdict == "healthy"


def test_a_step_just_inside_the_limit_is_not_called_too_small():
    treat(minimize(LINE, GradientDescent(0.36)), "step-too-large")


@pytest.mark.parametrize("rate", [0.1, 1])
def test_rows_sorted_by_label(rate):
    cost = gdlab.Logistic(np.ones(200), np.arange(200) >= 100)
    method = GradientDescent(rate)
    run = minimize(cost, method, batch_size=1, shuffle=False, max_steps=2000, tol=0)
    _, after = treat(run, "unshuffled")
    assert gdlab.sigmoid(after["cured"].theta) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("method", [GradientDescent(0.1), gdlab.Newton()])
@pytest.mark.parametrize("kind", [gdlab.Logistic, gdlab.Softmax])
def test_separable_classes_are_faulty_whatever_the_status(kind, method):
    cost = kind(gdlab.add_intercept([-2, -1, 1, 2]), [0, 0, 1, 1])
    text, after = treat(minimize(cost, method), "separable")
    assert "no minimum" in text
    assert gdlab.diagnose(after["cured"]).verdict == "healthy"
    treat(minimize(cost + gdlab.L2(0), method), "separable")


@pytest.mark.parametrize(
    ("f", "rate", "start", "cause", "least"),
    [
        (anp.abs, 0.3, 1, "non-smooth", 0),
        (anp.abs, 1e-5, 1, "step-too-small", 0),
        (anp.square, 1, 1, "step-too-large", 0),
        (anp.cos, 0.1, 0, "saddle", -1),
        (lambda w: w**3 + w**4, 0.1, 0, "saddle", -27 / 256),
    ],
)
def test_costs_of_one_number(f, rate, start, cause, least):
    _, after = treat(minimize(Function(f), GradientDescent(rate), start), cause)
    assert after["cured"].costs[-1] == pytest.approx(least, abs=1e-5)


def test_a_classifier_written_by_hand_can_be_separable():
    cost = Function(lambda w: anp.mean(anp.logaddexp(0, -x * w)))
    treat(minimize(cost, GradientDescent(0.1), 0), "separable")


def test_a_wrong_gradient_among_many_weights():
    cost = Function(lambda w: w @ w, lambda w: np.r_[0, 2 * w[1:]])
    run = minimize(cost, GradientDescent(0.1), np.ones(20))
    assert "1 of 20" in treat(run, "wrong-gradient")[0]


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_floor_for_exact_fits_has_no_units(unit):
    cost = gdlab.LeastSquares(LINE.X, unit * y)
    runs = [minimize(cost, GradientDescent(0.1), max_steps=n) for n in (100, 600)]
    assert [gdlab.diagnose(run).verdict for run in runs] == ["faulty", "healthy"]


def test_the_gap_decides_and_the_status_does_not():
    early = minimize(
        gdlab.LeastSquares(LINE.X, [3, 6, 7]), GradientDescent(0.1), tol=0.5
    )
    assert early.status == "converged"
    assert "tol" in treat(early, "step-too-small")[0]
    assert gdlab.diagnose(minimize(LINE, GradientDescent(0.3), tol=0)).causes == []


def test_a_run_of_no_steps():
    def verdict(start):
        run = minimize(LINE, GradientDescent(0.1), start, max_steps=0)
        return gdlab.diagnose(run).verdict

    assert (verdict([0, 0]), verdict([1, 2])) == ("unknown", "healthy")
    treat(minimize(LINE, GradientDescent(1e300)), "step-too-large")


def test_a_thinned_run_and_a_streamed_one():
    treat(minimize(LINE, GradientDescent(1e-4), record_every=5000), "step-too-small")
    stream = gdlab.batches(LINE, 1)
    treat(minimize(LINE, GradientDescent(5), stream=stream), "step-too-large")


def test_an_idle_rule_and_a_bottomless_cost():
    class Idle(gdlab.Optimizer):
        def update(self, objective, point, state, k):
            return point.theta, state

    bottomless = minimize(Function(lambda w: w), GradientDescent(0.1), 1)
    assert gdlab.diagnose(minimize(LINE, Idle())).causes == ["not-updated"]
    assert gdlab.diagnose(bottomless).causes == ["no-minimum"]


def test_a_users_own_optimiser():
    @dataclass(frozen=True)
    class Sign(gdlab.Optimizer):
        learning_rate: float

        def update(self, objective, point, state, k):
            return point.theta - self.learning_rate * np.sign(point.gradient), state

    treat(minimize(LINE, Sign(1.0)), "step-too-large")
    treat(minimize(LINE, Sign(1e-5)), "step-too-small")


def test_a_local_minimum_is_healthy():
    wells = Function(lambda w: (w**2 - 1) ** 2 + 0.3 * w)
    assert gdlab.diagnose(minimize(wells, GradientDescent(0.05), 1.5)).causes == []


def test_duplicated_columns_do_not_slow_descent_but_are_mentioned():
    cost = gdlab.LeastSquares(np.c_[LINE.X, x], y)
    diagnosis = gdlab.diagnose(minimize(cost, GradientDescent(0.1)))
    assert diagnosis.verdict == "healthy"
    assert "collinear" in diagnosis.summary


def test_a_ridge_excuses_a_faint_column():
    cost = gdlab.LeastSquares(gdlab.add_intercept((x - 2) / 1000), y)
    treat(minimize(cost, GradientDescent(3)), "poor-scaling")
    treat(minimize(cost + gdlab.L2(0.1), GradientDescent(3)), "step-too-large")


def test_an_estimators_run():
    rows = [[0], [1], [2], [3]]
    for model in [LinearRegression(), LogisticRegression(), LogisticRegression(l2=1)]:
        assert gdlab.diagnose(model.fit(rows, [0, 1, 0, 1]).run_).verdict == "healthy"


def test_the_run_is_unchanged_and_the_answer_repeats():
    cost = gdlab.LeastSquares(LINE.X, [3, 6, 7])
    run = minimize(cost, GradientDescent(0.1), batch_size=1)
    before = [array.copy() for array in (run.path, run.costs, cost.X, cost.y)]
    assert repr(gdlab.diagnose(run)) == repr(gdlab.diagnose(run))
    assert all(map(np.array_equal, before, (run.path, run.costs, cost.X, cost.y)))


def test_anything_but_a_run_is_refused():
    with pytest.raises(ValueError, match="run must be"):
        gdlab.diagnose(LinearRegression())


def test_importing_gdlab_loads_no_scipy():
    loaded = python("-c", "import gdlab, sys; print(*sys.modules)").stdout.split()
    assert "gdlab" in loaded
    assert "scipy" not in loaded


@pytest.mark.parametrize("name", CAUSES)
def test_every_cause_points_to_a_heading_of_a_clinic(name):
    cause = CAUSES[name]
    (path,) = (ROOT / "chapters").glob(f"{cause.chapter}-*.ipynb")
    title, *lines = (
        line.strip()
        for cell in json.loads(path.read_text(encoding="utf-8"))["cells"]
        if cell["cell_type"] == "markdown"
        for line in cell["source"]
    )
    assert {f"## {cause.section}", f"### {cause.section}"} & set(lines)
    assert cause.reading.endswith(f"chapter {cause.chapter}, {title[2:]}.")


@pytest.mark.parametrize("miss", [1e-9, 1e-12, 1e-15])
def test_a_start_beside_a_minimum_of_zero_is_no_funnel(miss):
    cost = Function(lambda w: (1 - w[0]) ** 2 + 100 * (w[1] - w[0] ** 2) ** 2)
    run = minimize(cost, gdlab.Newton(), [1 + miss, 1])
    assert gdlab.diagnose(run).verdict == "healthy"


def test_a_cost_of_directions_alone_has_a_minimum():
    cost = Function(lambda w: anp.sum(np.r_[0.5, 2, 5, 9, 20] * w * w) / (w @ w))
    start = [-0.4, -1.9, -0.1, -0.8, 1.1]
    run = minimize(cost, gdlab.Adam(0.05), start, max_steps=100)
    assert "no-minimum" not in gdlab.diagnose(run).causes
