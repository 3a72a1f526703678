"""The edge of a cost's domain, and a dip in its rounding errors, are no minima."""

import autograd.numpy as anp
import numpy as np
import pytest
from autograd.scipy.special import gammaln
from numpy.testing import assert_allclose

import gdlab
from gdlab import LBFGS, Backtracking, Function, GradientDescent, Newton, minimize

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


@pytest.mark.parametrize("outside", [np.nan, np.inf])
@pytest.mark.parametrize("method", [LBFGS(), Newton(), Backtracking()], ids=repr)
def test_a_search_that_jams_on_a_wall_is_told_so(method, outside):
    found = diagnose(random_effects(outside), method, [1, 0.5], max_steps=100)
    assert found.verdict == "unknown"
    assert "edge of the cost's domain" in found.summary


@pytest.mark.parametrize("outside", [np.nan, np.inf])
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
