import autograd.numpy as anp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import gdlab
from tests.helpers import random_regression

DESCENT = gdlab.GradientDescent(0.1)


def test_a_cost_over_data_runs_like_the_built_in_one():
    X, y = random_regression(0)
    own = gdlab.Function(lambda w, X, y: anp.mean((X @ w - y) ** 2) / 2, data=(X, y))
    built_in = gdlab.LeastSquares(X, y)
    paths = [
        gdlab.minimize(cost, DESCENT, np.zeros(4), batch_size=7, max_steps=30).path
        for cost in (own, built_in)
    ]
    assert_allclose(*paths)
    assert_allclose(own.hessian(np.ones(4)), built_in.hessian(np.ones(4)))


@pytest.mark.parametrize("start", [0, [0], [[0, 0], [0, 0]]])
def test_weights_may_have_any_shape(start):
    run = gdlab.minimize(
        gdlab.Function(lambda w: anp.sum((w - 3) ** 2)), DESCENT, start
    )
    assert run.status == "converged"
    assert run.theta.shape == np.shape(start)
    assert_allclose(run.theta, 3)


def test_a_gradient_is_computed_only_on_request_and_once():
    calls = []
    cost = gdlab.Function(np.sum, lambda w: calls.append(w) or np.ones(2))
    point = cost.at(np.zeros(2))
    assert not calls
    assert point.gradient is point.gradient
    assert len(calls) == 1


def test_a_gradient_that_overwrites_its_argument_does_no_harm():
    def gradient(w):
        w *= 2
        return w

    run = gdlab.minimize(gdlab.Function(lambda w: w @ w, gradient), DESCENT, [1])
    assert_allclose(run.path[:3, 0], [1, 0.8, 0.64])


@pytest.mark.parametrize(
    ("cost", "message"),
    [
        (gdlab.Function(lambda w: w**2), "one number"),
        (gdlab.Function(lambda w: (w @ w, 2 * w)), "second function"),
        (gdlab.Function(np.sum, lambda w: w[:, None]), r"shape \(2, 1\)"),
        (gdlab.Function(lambda w: None, np.sign), "real number"),
    ],
)
def test_malformed_results_are_named(cost, message):
    with pytest.raises(ValueError, match=message):
        cost.gradient([1, 2])
