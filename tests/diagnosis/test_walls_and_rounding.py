"""The edge of a cost's domain, and a dip in its rounding errors, are no minima."""

import re

import autograd.numpy as anp
import numpy as np
import pytest
from autograd.scipy.special import gammaln
from numpy.testing import assert_allclose
from scipy.special import expit

import gdlab
from gdlab import LBFGS, Backtracking, Function, GradientDescent, Newton, minimize
from gdlab.diagnosis.report import rough, rounded

EFFECTS, VARIANCES = np.array([0.1, -0.3, 0.2, 0.4, -0.2]), np.linspace(0.9, 1.3, 5)


def diagnose(cost, method, start, **settings):
    run = minimize(cost, method, start, **settings)
    return gdlab.diagnose(run, budget=np.inf)


def random_effects(outside):
    """The best variance between studies is 0, on the edge of the domain."""

    def cost(p):
        total = VARIANCES + p[1]
        inside = anp.sum(anp.log(total) + (EFFECTS - p[0]) ** 2 / total) / 2
        return inside if p[1] >= 0 else outside

    return Function(cost)


@pytest.mark.parametrize("outside", [np.nan, np.inf, 1e3, 1e10, 1e300])
@pytest.mark.parametrize("method", [LBFGS(), Newton(), Backtracking()], ids=repr)
def test_a_search_that_jams_on_a_wall_is_told_so(method, outside):
    found = diagnose(random_effects(outside), method, [1, 0.5], max_steps=100)
    assert found.verdict == "unknown"
    assert "edge of the cost's domain" in found.summary


@pytest.mark.parametrize("outside", [1e3, 1e10, 1e30])
@pytest.mark.parametrize("method", [GradientDescent(0.1), gdlab.Adam(0.05)], ids=repr)
def test_a_run_that_walks_onto_a_high_shelf_has_met_a_wall(method, outside):
    run = minimize(random_effects(outside), method, [1, 0.5], max_steps=100)
    assert run.costs[-1] == outside
    assert run.status != "converged"
    assert "edge of the cost's domain" in gdlab.diagnose(run, budget=np.inf).summary


@pytest.mark.parametrize("outside", [1e3, 1e10])
def test_a_shelf_far_from_the_minimum_leaves_the_step_to_blame(outside):
    cost = Function(lambda w: (w[0] - 1) ** 2 + 1 if w[0] > 0 else outside)
    assert diagnose(cost, GradientDescent(0.1), [3.0]).verdict == "healthy"
    found = diagnose(cost, GradientDescent(5), [3.0], max_steps=50)
    assert found.causes[0] == "step-too-large"


@pytest.mark.parametrize("outside", [np.nan, np.inf, 1e10])
def test_a_wall_that_is_declared_as_a_bound_is_no_fault(outside):
    bounded = random_effects(outside) + gdlab.Box(lower=0)
    run = minimize(bounded, gdlab.ProximalGradient(0.1), [1, 0.5])
    assert_allclose(run.theta, [np.average(EFFECTS, weights=1 / VARIANCES), 0])
    assert gdlab.diagnose(run, budget=np.inf).verdict == "healthy"


def test_a_slanting_wall_that_stops_our_own_search_too_is_no_minimum():
    def cost(w):
        return 100 + anp.sum((w - np.array([3, 2])) ** 2) if w.sum() < 1 else np.nan

    found = diagnose(Function(cost), Backtracking(), [0, -0.5], max_steps=100)
    assert "edge of the cost's domain" in found.summary


@pytest.mark.parametrize("unit", [1e-12, 1e-6, 1])
def test_a_minimum_in_small_units_is_not_on_the_wall(unit):
    cost = Function(lambda w: (w[0] - 500) ** 2 + w[1] / unit - anp.log(w[1] / unit))
    assert diagnose(cost, Newton(), [400, 3 * unit]).verdict == "healthy"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("method", [LBFGS(), Newton(), GradientDescent(0.01)], ids=repr)
def test_a_limit_that_is_lost_in_rounding_gets_no_false_story(method, seed):
    counts = np.random.default_rng(seed).binomial(8, 0.5, 100)  # too even for a minimum

    def negative_binomial(w):
        mean, k = anp.exp(w)
        shares = k * anp.log(k / (k + mean)) + counts * anp.log(mean / (k + mean))
        return -anp.sum(gammaln(counts + k) - gammaln(k) + shares)

    found = diagnose(Function(negative_binomial), method, [1, 0], max_steps=200)
    assert found.verdict != "healthy"
    assert set(found.causes) <= {"no-minimum", "step-too-large"}
    assert "funnel" not in str(found)


@pytest.mark.parametrize("unit", [1, 100])
@pytest.mark.parametrize("seed", range(4))
def test_a_fall_that_ends_at_a_bound_is_not_endless(seed, unit):
    rng = np.random.default_rng(seed)
    factors, returns = rng.normal(size=(6, 6)), rng.uniform(0.01, 0.05, 6)
    risk = 0.01 * (factors @ factors.T / 6 + np.eye(6) / 2)
    portfolio = Function(lambda w: unit * (2 * w @ risk @ w - returns @ w))
    bounded = portfolio + gdlab.Box(0, 1, spare_intercept=False)
    found = diagnose(bounded, gdlab.ProximalGradient(1e-3 / unit), np.full(6, 0.01))
    assert found.causes == ["step-too-small"]


@pytest.mark.parametrize("height", [0.1, 0.001])
@pytest.mark.parametrize(
    ("rate", "cause"), [(1e-4, "step-too-small"), (0.1, "step-too-large")]
)
def test_a_fall_that_ends_at_a_barrier_is_not_endless(rate, cause, height):
    def cost(x):
        barrier = anp.log(4 - x.sum()) + anp.log(x).sum()
        return -3 * x[0] - 2 * x[1] - height * barrier

    found = diagnose(Function(cost), GradientDescent(rate), [0.3, 0.3], max_steps=200)
    assert found.causes[:1] == [cause]


@pytest.mark.parametrize("outside", [np.nan, np.inf])
@pytest.mark.parametrize("method", [GradientDescent(0.01), gdlab.Adam(0.01)], ids=repr)
def test_a_fixed_step_through_a_wall_is_not_laid_to_the_step(method, outside):
    found = diagnose(random_effects(outside), method, [0, 0.5])
    assert found.verdict == "unknown"
    assert "edge of the cost's domain" in found.summary


@pytest.mark.parametrize(
    "method", [LBFGS(), Backtracking(), gdlab.Adam(0.01)], ids=repr
)
def test_a_plunge_at_a_wall_is_not_said_to_level_off(method):
    waits = np.random.default_rng(0).gamma(0.6, 2, 40) + 5

    def shifted_gamma(p):
        z = (waits - p[2]) / p[1]
        return anp.sum(z - (p[0] - 1) * anp.log(z) + anp.log(p[1]) + gammaln(p[0]))

    found = diagnose(Function(shifted_gamma), method, [1.5, 1, 4.5])
    assert found.verdict != "healthy"
    assert "levels off" not in " ".join(str(found).split())
    assert "unstable-formula" not in found.causes


def test_no_limit_on_the_rate_is_taken_from_a_pole():
    x = np.random.default_rng(7).beta(2, 6, 200)
    logs = np.log([x, 1 - x]).mean(axis=1)
    beta = Function(lambda p: gammaln(p).sum() - gammaln(p.sum()) - (p - 1) @ logs)
    found = diagnose(beta, GradientDescent(10), [1, 1])
    limits = re.findall(r"only below ([\d.e+-]+\d)", " ".join(str(found).split()))
    assert found.verdict != "healthy"
    assert all(float(limit) > 1 for limit in limits)  # a rate of 1 converges


@pytest.mark.parametrize("method", [LBFGS(), Newton()], ids=repr)
@pytest.mark.parametrize(("bend", "has_minimum"), [(0.06, False), (-0.06, True)])
def test_a_curved_valley_is_healthy_only_if_it_ends(bend, has_minimum, method):
    x = np.linspace(0, 5, 25)
    y = 2 * x + bend * x**2 + np.random.default_rng(0).normal(0, 0.05, 25)
    saturation = Function(lambda p: anp.mean((p[0] * x / (anp.exp(p[1]) + x) - y) ** 2))
    assert (diagnose(saturation, method, [1, 1]).verdict == "healthy") == has_minimum


@pytest.mark.parametrize("outside", [np.inf, np.nan, 1e10])
@pytest.mark.parametrize("method", [LBFGS(), Backtracking()], ids=repr)
def test_a_likelihood_that_is_best_at_the_edge_of_its_support_is_no_funnel(
    method, outside
):
    x = np.array([5, 5.5, 6.5, 8, 10])  # the minimum is at (5, 2)

    def shifted_exponential(p):
        if p[0] > x.min() or p[1] <= 0:
            return outside
        return 5 * anp.log(p[1]) + anp.sum(x - p[0]) / p[1]

    found = diagnose(Function(shifted_exponential), method, [3, 1], max_steps=100)
    assert found.verdict != "healthy"
    assert "no-minimum" not in found.causes


@pytest.mark.parametrize("steps", range(200, 1200, 100))
def test_a_run_that_bounces_is_not_judged_by_what_lies_across_a_pole(steps):
    def beam(p):
        stress, slenderness = 4.8e-4 / (p[0] * p[1] ** 2), p[1] / p[0] / 4
        excess = anp.maximum(0, anp.array([stress, slenderness]) - 1)
        return 15700 * p[0] * p[1] + 1e4 * anp.sum(excess**2)

    method = GradientDescent(1e-6)
    found = diagnose(Function(beam), method, [0.05, 0.15], max_steps=steps)
    assert found.causes[:1] == ["step-too-large"] or "shorter steps" in found.summary


def test_many_corners_at_one_place_are_not_poor_scaling():
    noise = np.random.default_rng(19).normal(size=60)[30:]
    y = np.repeat([0, 1, 0.3], 10) + 0.1 * noise
    variation = Function(
        lambda u: anp.sum((u - y) ** 2) / 2 + 0.3 * anp.sum(anp.abs(u[1:] - u[:-1]))
    )
    assert diagnose(variation, GradientDescent(0.1), y).causes[0] == "non-smooth"


def test_what_is_called_possible_is_no_worse_than_the_start():
    rng = np.random.default_rng(14)
    X = gdlab.add_intercept(rng.uniform(0, 2, 100))  # no step back down can overflow
    y = rng.poisson(np.exp(X @ [0.3, 0.8]))
    poisson = Function(lambda w: anp.mean(anp.exp(X @ w) - y * (X @ w)))
    found = diagnose(poisson, GradientDescent(2), [0, 0])
    best = minimize(poisson, Newton(), [0, 0]).costs[-1]
    (possible,) = re.findall(r"where (\S+) is possible", found.summary)
    assert float(possible) == pytest.approx(best, rel=0.05)


def test_a_cure_can_hold_a_number_that_evidence_puts_in_words():
    assert rough(-1.04e150) == "-1e+150 or less"
    assert rounded(-1.04e150) == -1e150


@pytest.mark.parametrize(
    ("sign", "rate", "steps", "cause"),
    [(1, 0.01, 1000, "unstable-formula"), (-1, 1e-5, 50, "no-minimum")],
)
def test_a_silent_overflow_gets_its_cause_or_none(sign, rate, steps, cause):
    x = np.random.default_rng(3).normal(size=60)
    X, y = gdlab.add_intercept(20 * x), x > 0

    def cross_entropy(w):
        with np.errstate(all="ignore"):
            p = 1 / (1 + np.exp(-X @ w))
            return -sign * np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))

    cost = Function(cross_entropy, lambda w: sign * X.T @ (expit(X @ w) - y) / len(y))
    found = diagnose(cost, GradientDescent(rate), [0, 0], max_steps=steps)
    doubts = found.verdict == "unknown" and "overflows" in found.summary
    assert found.causes == [cause] or doubts


@pytest.mark.parametrize("price", [1, 100])
def test_a_search_stuck_on_a_ridge_certifies_nothing(price):
    variances = np.array([0.01, 0.02, 0.015, 0.005]) ** 2
    cost = Function(lambda w: anp.sum(variances * w**2) + price * abs(anp.sum(w) - 1))
    found = diagnose(cost, LBFGS(), [0.25] * 4, max_steps=20)
    assert found.causes == ["non-smooth"]
    assert rough(1 / (1 / variances).sum(), 4) in found.summary


def test_constraints_that_are_met_are_not_dead_units():
    A, b = np.array([[1, 0], [0, 2], [3, 2], [-1, 0], [0, -1]]), [4, 12, 18, 0, 0]
    cost = Function(
        lambda w: 10 * anp.sum(anp.maximum(A @ w - b, 0)) - 3 * w[0] - 5 * w[1]
    )
    assert diagnose(cost, Backtracking(), [1, 1], max_steps=60).causes == ["non-smooth"]


def test_raw_features_are_named_on_a_cost_with_corners():
    years = np.arange(2010, 2022)
    y = 50 + (years - 2010) / 2 + np.sin(years) / 3
    cost = Function(lambda w: anp.mean(abs(w[0] + w[1] * years - y)))
    found = diagnose(cost, Backtracking(), [0, 0], max_steps=60)
    assert "2000 times as steep along weight 1" in found.summary


def test_the_cure_for_a_written_out_lasso_works_from_zero():
    cost = Function(lambda w: anp.sum((w - np.array([3, 0.2, 0])) ** 2 / 2 + abs(w)))
    found = diagnose(cost, GradientDescent(0.3), np.zeros(3))
    assert found.causes == ["non-smooth"]
    assert "Tried, and it works" in str(found)


def test_centred_features_are_not_called_raw():
    x = np.linspace(-1.7, 1.7, 21)
    y = 5000 + 900 * x + 100 * np.sin(9 * x)
    cost = Function(lambda w: anp.mean(abs(w[0] + w[1] * x - y)))
    found = diagnose(cost, GradientDescent(0.1), [0, 0], max_steps=50)
    assert found.causes == ["step-too-small"]
    assert "steep" not in found.summary


def test_weights_that_count_only_as_a_ratio_have_a_minimum():
    x, y = np.arange(1.0, 6), np.array([2.1, 3.9, 6.2, 7.8, 10.1])
    cost = Function(lambda w: anp.mean((w[0] / w[1] * x + w[2] - y) ** 2))
    assert diagnose(cost, LBFGS(), [1, 1, 1]).verdict != "faulty"


def test_a_vast_first_step_is_not_blamed_on_the_formula():
    x = np.geomspace(1e6, 1e7, 20)
    cost = Function(lambda w: anp.mean((w[0] * x ** w[1] - 3e4 * x**0.3) ** 2))
    found = diagnose(cost, GradientDescent(1e-4), [2e4, 0.3])
    assert "unstable-formula" not in found.causes


def test_newton_on_straight_ground_is_told_what_works():
    X = gdlab.add_intercept(np.linspace(500, 4000, 50))
    cost = gdlab.Huber(X, X @ [5e4, 120] + 2e4 * np.sin(X[:, 1]))
    assert "LBFGS()" in str(diagnose(cost, Newton(), None, max_steps=50))
    assert diagnose(cost, LBFGS(), None).verdict == "healthy"


def test_a_rate_just_past_the_limit_is_not_close_enough():
    K = 2 * np.eye(40) - np.eye(40, k=1) - np.eye(40, k=-1)
    cost = Function(lambda u: u @ K @ u / 2 - u.sum(), lambda u: K @ u - 1)
    found = diagnose(cost, GradientDescent(0.504), np.zeros(40))
    assert "step-too-large" in found.causes
