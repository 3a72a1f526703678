"""Line searches on costs that raise an error outside their domain."""

import math

import autograd.numpy as anp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdlab
from gdlab import Function, minimize

SEARCHES = [gdlab.Backtracking(), gdlab.LBFGS(), gdlab.Newton()]
COVARIANCE = np.array([[0.1, 0.05], [0.05, 0.2]])


def gaussian(theta):
    K = anp.array([[theta[0], theta[1]], [theta[1], theta[2]]])
    log_det = 2 * anp.sum(anp.log(anp.diag(anp.linalg.cholesky(K))))
    return log_det + anp.trace(anp.linalg.solve(K, COVARIANCE))


def asserts(theta):
    assert theta > 0
    return 50 * theta - anp.log(theta)


REFUSING = {
    "math.log": (
        Function(lambda t: 50 * t - math.log(t), lambda t: 50 - 1 / t),
        30,
        0.02,
    ),
    "math.exp": (
        Function(lambda t: math.exp(t) - 5000 * t, lambda t: math.exp(t) - 5000),
        0,
        math.log(5000),
    ),
    "cholesky": (Function(gaussian), [1, 0, 1], [0.1, 0.05, 0.2]),
    "assert": (Function(asserts), 1, 0.02),
}


@pytest.mark.parametrize("method", SEARCHES, ids=repr)
@pytest.mark.parametrize("name", REFUSING)
def test_a_search_steps_back_from_an_error(name, method):
    cost, start, best = REFUSING[name]
    run = minimize(cost, method, start)
    assert run.status == "converged"
    assert_allclose(run.theta, best, rtol=1e-6)


@pytest.mark.parametrize("method", SEARCHES, ids=repr)
@pytest.mark.parametrize("edge", [0, 1, 1e6])
@pytest.mark.parametrize("others", [0, 2])
def test_an_error_that_bars_the_way_down_is_raised(edge, others, method):
    def cost(theta):
        if theta[0] < edge:
            raise ValueError("a slip in this branch")
        return anp.sum((theta - edge + 3) ** 2)

    with pytest.raises(ValueError, match="a slip in this branch"):
        minimize(Function(cost), method, [edge + 1] + [edge + 5] * others)


@pytest.mark.parametrize("method", SEARCHES, ids=repr)
def test_a_run_may_stay_on_a_minimum_close_to_an_error(method):
    run = minimize(Function(asserts), method, 1, tol=0, max_steps=100)
    assert_allclose(run.theta, 0.02)


@pytest.mark.parametrize("error", [NameError, TypeError, KeyboardInterrupt])
def test_an_error_that_says_nothing_of_the_domain_is_raised_at_once(error):
    def cost(theta):
        if theta < 0:
            raise error
        return 50 * theta - math.log(theta)

    with pytest.raises(error):
        minimize(Function(cost, lambda t: 50 - 1 / t), gdlab.Backtracking(), 1)


def test_an_error_that_ends_a_run_says_how_far_it_had_come():
    cost = Function(lambda t: 50 * t - math.log(t), lambda t: 50 - 1 / t)
    with pytest.raises(
        ValueError, match=r"(?s)domain error.*step 2, at the weights 0.0296"
    ):
        minimize(cost, gdlab.GradientDescent(0.01), 1, max_steps=1000)
