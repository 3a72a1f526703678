"""diagnose on costs that it can only probe."""

import re
from functools import cache

import autograd.numpy as anp
import numpy as np
import pytest

import gdlab
from gdlab import Function, GradientDescent, minimize
from gdlab.diagnosis.runs import budget
from tests.diagnosis.own_costs import BROKEN, SOUND, Own
from tests.diagnosis.score import paste

X = gdlab.add_intercept(np.arange(1.0, 7))
y = np.array([2.9, 5.2, 6.8, 9.1, 11.2, 12.8])


def diagnose(run):
    """Diagnose with no clock, so that a busy machine changes nothing."""
    return gdlab.diagnose(run, budget=np.inf)


@cache
def examined(name):
    run = BROKEN[name][0]()
    return run, diagnose(run)


def cured(diagnosis, run):
    return paste(diagnosis.findings[0].cure, run)["cured"]


def squares(w, X, y):
    return anp.mean((X @ w - y) ** 2)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_run_is_healthy(name):
    assert diagnose(SOUND[name]()).verdict == "healthy"


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_run_has_its_cause_named_first(name):
    _, diagnosis = examined(name)
    assert diagnosis.verdict == "faulty"
    assert diagnosis.causes[0] in BROKEN[name][1].split()


def test_an_overshoot_on_to_a_far_slope():
    run, diagnosis = examined("overshot")
    assert diagnosis.causes == ["step-too-large"]
    assert "first step overshot" in diagnosis.findings[0].evidence
    assert cured(diagnosis, run).theta == pytest.approx([5, 0.2], rel=0.01)


@pytest.mark.parametrize(
    "method", [GradientDescent(0.002), gdlab.Adam(0.0003)], ids=["plain", "Adam"]
)
def test_a_fault_of_the_step_comes_with_a_rate_for_the_same_method(method):
    dose = np.linspace(0.2, 6, 30)
    response = 2 * dose / (1 + dose) + np.random.default_rng(0).normal(0, 0.05, 30)
    cost = Function(lambda w: anp.mean((w[0] * dose / (w[1] + dose) - response) ** 2))
    run = minimize(cost, method, [1.0, 2.0], max_steps=200)
    diagnosis = diagnose(run)
    assert diagnosis.causes[0] == "step-too-small"
    rate = float(re.findall(r"learning_rate=(\d+\.\d+)", diagnosis.findings[0].cure)[0])
    again = minimize(cost, type(method)(rate), [1.0, 2.0], max_steps=200)
    assert again.theta == pytest.approx([2, 1], rel=0.15)


def test_a_run_thrown_on_to_a_plateau():
    run, diagnosis = examined("thrown")
    assert diagnosis.causes == ["plateau", "step-too-large"]
    assert cured(diagnosis, run).costs[-1] == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(("born_dead", "said"), [(7, "from the start"), (2, "killed")])
def test_the_steps_are_blamed_only_for_units_that_they_killed(born_dead, said):
    rows = np.linspace(0.5, 1, 20)[:, None]
    cost = Function(lambda w: anp.mean((anp.maximum(rows * w, 0) - rows) ** 2))
    start = np.where(np.arange(8) < born_dead, -1.0, 3.0)
    (dead, *_) = diagnose(minimize(cost, GradientDescent(30), start)).findings
    assert dead.cause == "dead-units"
    assert said in dead.evidence


def test_a_dead_unit_is_level_ground():
    cost = Function(lambda w: anp.mean((anp.maximum(X @ w, 0) - y) ** 2))
    run = minimize(cost, GradientDescent(0.01), [-0.3, -0.5])
    diagnosis = diagnose(run)
    assert diagnosis.causes == ["dead-units", "plateau"]
    assert cured(diagnosis, run).costs[-1] == pytest.approx(0.03, abs=0.005)


@pytest.mark.parametrize(("start", "target"), [([[0], [0]], y), ([0, 0], y[:, None])])
def test_a_column_against_a_flat_array(start, target):
    run = minimize(Function(squares, data=(X, target)), GradientDescent(0.02), start)
    diagnosis = diagnose(run)
    assert diagnosis.causes == ["shape-mismatch"]
    assert all(shape in diagnosis.findings[0].evidence for shape in ["(6, 1)", "(6,)"])
    assert cured(diagnosis, run).theta.ravel() == pytest.approx([1.02, 1.99], abs=0.01)


def test_pairs_that_are_meant_are_no_mismatch():
    def ranking(w):
        scores = X[:, 1] * w
        return anp.mean((scores[:, None] - scores - (y[:, None] - y)) ** 2)

    assert diagnose(minimize(Function(ranking), gdlab.LBFGS(), 0)).verdict == "healthy"


def test_a_saturated_log_blames_the_formula():
    rows = gdlab.add_intercept([-9, -2, -1, -0.2, 0.2, 1, 2, 30])
    labels = np.array([0, 0, 0, 1, 0, 1, 1, 1])

    def as_written(w):
        p = 1 / (1 + anp.exp(-rows @ w))
        return -anp.mean(labels * anp.log(p) + (1 - labels) * anp.log(1 - p))

    def advised(w):
        return anp.mean(anp.logaddexp(0, rows @ w) - labels * (rows @ w))

    broken, mended = (
        minimize(Function(f), GradientDescent(0.1), [0, 0], max_steps=1500)
        for f in (as_written, advised)
    )
    assert diagnose(broken).causes == ["unstable-formula"]
    assert "logaddexp" in diagnose(broken).findings[0].cure
    assert mended.costs[-1] == pytest.approx(0.2636, abs=1e-4)
    assert diagnose(mended).verdict == "healthy"


def test_separable_classes_hide_no_other_cause():
    cost = gdlab.Logistic(gdlab.add_intercept([-2, -1, 1, 2]), [0, 0, 1, 1])
    run = minimize(cost, GradientDescent(1e-6), [0, -1], max_steps=10)
    assert diagnose(run).causes == ["separable", "step-too-small"]


def test_units_killed_by_the_step_blame_the_step_too():
    _, diagnosis = examined("killed by Adam")
    assert diagnosis.causes == ["dead-units", "step-too-large"]


def test_a_far_start_does_not_loosen_the_test():
    cost = Function(lambda t: anp.sum(anp.exp(t) - 2 * t))
    run = minimize(cost, gdlab.Newton(), [30], max_steps=19, tol=0)
    assert run.theta == pytest.approx(11, abs=0.01)
    assert diagnose(run).verdict != "healthy"


@pytest.mark.parametrize("targets", [y, 1 + 2 * X[:, 1]])
@pytest.mark.parametrize("own", [False, True])
def test_an_offset_does_not_loosen_the_test(own, targets):
    data = np.c_[X[:, 0], X[:, 1] - 3.5], targets + 1e9
    cost = Function(squares, data=data) if own else gdlab.LeastSquares(*data)
    run = minimize(cost, GradientDescent(1e-3), [1e9 + 8, 1], max_steps=5, tol=0)
    assert diagnose(run).causes == ["step-too-small"]


def test_an_update_that_climbs_is_not_blamed_on_the_step():
    diagnosis = diagnose(minimize(gdlab.LeastSquares(X, y), Own(-0.001)))
    assert diagnosis.causes == ["wrong-gradient"]
    assert "sign in the update" in diagnosis.findings[0].evidence


def test_a_lost_factor_is_only_mentioned_if_the_run_arrives():
    cost = Function(squares, lambda w, X, y: X.T @ (X @ w - y) / 6, data=(X, y))
    diagnosis = diagnose(minimize(cost, GradientDescent(0.1), [0, 0]))
    assert diagnosis.verdict == "healthy"
    assert "factor" in diagnosis.summary


def test_a_random_cost_is_unknown():
    rng = np.random.default_rng(0)
    cost = Function(lambda w: squares(w, X, y + rng.normal(size=6)))
    diagnosis = diagnose(minimize(cost, GradientDescent(0.02), [0, 0], max_steps=99))
    assert (diagnosis.verdict, "random" in diagnosis.summary) == ("unknown", True)


def test_a_poor_local_minimum_is_not_called_healthy():
    t = np.linspace(0, 6, 60)
    cost = Function(lambda w: anp.mean((anp.sin(w * t) - np.sin(t)) ** 2))
    diagnosis = diagnose(minimize(cost, GradientDescent(0.02), 3.5))
    assert diagnosis.verdict == "unknown"
    assert "local minimum" in diagnosis.summary


def test_a_cost_that_raises_elsewhere_is_still_judged():
    def cost(w):
        assert w[0] > 0
        return w[0] - np.log(w[0])

    run = minimize(Function(cost, lambda w: 1 - 1 / w), GradientDescent(0.3), [2])
    assert diagnose(run).verdict == "healthy"


def counted(size, calls):
    def cost(w):
        calls.append(None)
        return w @ w

    wrong = Function(cost, lambda w: 2 * w + 1)
    run = minimize(wrong, GradientDescent(0.1), np.ones(size), max_steps=20)
    calls.clear()
    return run


def test_a_wrong_gradient_on_many_weights_takes_few_evaluations():
    calls = []
    assert diagnose(counted(1210, calls)).causes == ["wrong-gradient"]
    assert len(calls) < 150


def test_the_clock_stops_it_and_it_says_what_was_left(monkeypatch):
    calls = []
    run = counted(20, calls)
    monkeypatch.setattr(budget.time, "monotonic", lambda: len(calls))
    diagnosis = gdlab.diagnose(run, budget=3)
    assert len(calls) <= 4
    assert diagnosis.verdict == "unknown"
    assert "wrong-gradient" in diagnosis.skipped
    assert "no time for" in repr(diagnosis)


@pytest.mark.parametrize("seconds", [0, -1, "10", None, np.nan])
def test_a_bad_budget_is_refused(seconds):
    with pytest.raises(ValueError, match="budget"):
        gdlab.diagnose(counted(2, []), budget=seconds)


@pytest.mark.parametrize("name", BROKEN)
def test_a_pasted_cure_leaves_the_readers_own_names_alone(name):
    _, diagnosis = examined(name)
    for finding in diagnosis.findings:
        names = set(
            compile(finding.cure, "", "exec").co_names if finding.is_code else []
        )
        assert not names & {"X", "y", "cost", "J", "n", "rows", "start", "slopes"}


def test_a_cure_runs_with_its_three_names_given_as_locals():
    run = minimize(gdlab.LeastSquares(X * [1, 1000], y), GradientDescent(0.01))
    names = {"run": run, "gdlab": gdlab, "np": np}
    exec(diagnose(run).findings[0].cure, {}, names)
    assert names["theta"] == pytest.approx([1.02, 0.001994], rel=1e-3)


def test_a_gradient_that_is_wrong_only_at_the_start_is_no_saddle():
    signs = np.array([-1, -1, 1, -1, 1, 1])

    def in_pieces(w):
        z = -signs * (X @ w)
        return anp.mean(anp.where(z > 0, z, 0) + anp.log1p(anp.exp(-anp.abs(z))))

    run = minimize(Function(in_pieces), GradientDescent(0.1), [0, 0])
    assert diagnose(run).causes == ["wrong-gradient"]


@pytest.mark.parametrize(
    "cost",
    [
        lambda w: anp.sum(w**3 + w**4),
        lambda w: anp.sum(anp.abs(w)),
        lambda w: anp.sum((anp.where(w > 0, w, 0) - 1) ** 2),
    ],
)
def test_a_level_start_or_a_corner_is_no_wrong_gradient(cost):
    run = minimize(Function(cost), GradientDescent(0.1), [0.0])
    assert "wrong-gradient" not in diagnose(run).causes


def test_a_step_is_not_too_small_if_the_first_one_overshot():
    x = np.linspace(-1, 1, 40)
    readings = 10 + 20 * x + 8 * np.sin(40 * x)

    def normal(p):
        errors = readings - p[0] - p[1] * x
        return p[2] + anp.mean(errors**2) * anp.exp(-2 * p[2]) / 2

    run = minimize(Function(normal), GradientDescent(0.2), np.zeros(3))
    assert run.path[1, 2] > 40
    assert diagnose(run).causes in ([], ["step-too-large"])


@pytest.mark.parametrize("seed", range(3))
def test_a_network_that_raw_inputs_saturate_is_not_healthy(seed):
    rng = np.random.default_rng(seed)
    U = rng.uniform(-2, 2, (120, 2))
    targets = np.sin(1.5 * U[:, 0]) + U[:, 0] * U[:, 1] / 2
    start = np.r_[rng.normal(0, 0.7, 24), np.zeros(12), rng.normal(0, 0.3, 12), 0]

    def network(w, X, y):
        hidden = anp.tanh(X @ w[:24].reshape(2, 12) + w[24:36])
        return anp.mean((hidden @ w[36:48] + w[48] - y) ** 2)

    cost = Function(network, data=(500 * U + 1000, targets))
    found = diagnose(minimize(cost, gdlab.Adam(0.01), start, max_steps=600))
    assert found.verdict != "healthy"
    assert "inputs of the order of 1000" in " ".join(str(found).split())


def test_a_plateau_is_laid_to_the_weight_that_is_out_of_place():
    t = np.linspace(0, 20, 40)

    def growth(p):
        curve = p[0] / (1 + anp.exp(-p[1] * (t - p[2])))
        return anp.mean((curve - 1.2 / (1 + np.exp(5 - t / 2))) ** 2)

    found = diagnose(minimize(Function(growth), gdlab.Adam(0.02), [1, 1, 80.0]))
    assert "Weight 2 is 80" in found.findings[0].evidence


def test_no_trial_past_the_stable_rate_is_offered_as_evidence():
    cost = Function(lambda w: (1 - w[0]) ** 2 + 100 * (w[1] - w[0] ** 2) ** 2)
    diagnosis = diagnose(minimize(cost, GradientDescent(0.001), [-1.2, 1]))
    assert diagnosis.verdict != "healthy"
    assert "3 times the step" not in str(diagnosis)  # the limit is twice this rate


@pytest.mark.parametrize(("place", "verdict"), [(1.0, "unknown"), (3.2, "healthy")])
def test_a_peak_that_has_faded_away_from_the_data_is_not_healthy(place, verdict):
    t = np.linspace(0, 5, 100)

    def peak(w):
        return w[0] * anp.exp(-((t - w[1]) ** 2) / 0.1)

    seen = peak([2, 3.5]) + np.random.default_rng(0).normal(0, 0.03, 100)
    cost = Function(lambda w: anp.mean((peak(w) - seen) ** 2))
    run = minimize(cost, GradientDescent(0.1), [1, place])
    assert diagnose(run).verdict == verdict
