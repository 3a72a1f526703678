"""Where the optimisers end up, against independent solvers."""

import autograd.numpy as anp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog, nnls
from sklearn.linear_model import Lasso

import gdlab
from gdlab import minimize
from tests.helpers import random_regression, three_points

PROXIMAL = [gdlab.ProximalGradient(0.3), gdlab.AcceleratedProximalGradient(0.3)]
SMOOTH = [
    gdlab.Backtracking(),
    gdlab.HeavyBall(0.1),
    gdlab.Nesterov(0.3),
    gdlab.AdaGrad(1),
    gdlab.RMSProp(gdlab.ExponentialDecay(0.1, 100)),
    gdlab.Adam(0.1),
    gdlab.Newton(),
    gdlab.LBFGS(),
]


@pytest.mark.parametrize("method", SMOOTH, ids=repr)
def test_every_method_solves_least_squares_twice_alike(method):
    X, y = random_regression(0)
    first, second = (
        minimize(gdlab.LeastSquares(X, y), method, max_steps=5000) for _ in "12"
    )
    assert first.status == "converged"
    assert_allclose(first.theta, gdlab.solve_least_squares(X, y), atol=1e-6)
    assert_array_equal(first.path, second.path)


@pytest.mark.parametrize("method", SMOOTH, ids=repr)
def test_every_method_takes_batches_and_a_matrix_of_weights(method):
    features, labels = gdlab.datasets.make_blobs(90, 4, 3)
    cost = gdlab.Softmax(gdlab.add_intercept(features), labels) + gdlab.L2(0.01)
    run = minimize(cost, method, batch_size=30, max_steps=60)
    assert run.costs[-1] < 0.7 * run.costs[0]


@pytest.mark.parametrize("method", PROXIMAL, ids=repr)
@pytest.mark.parametrize("seed", range(3))
def test_lasso_agrees_with_scikit_learn_zeros_and_all(method, seed):
    X, y = random_regression(seed, 80, 12)
    run = minimize(gdlab.LeastSquares(X, y) + gdlab.L1(0.6), method, tol=1e-11)
    theirs = Lasso(alpha=0.6, tol=1e-14).fit(X[:, 1:], y)
    assert run.status == "converged"
    assert_allclose(run.theta, np.r_[theirs.intercept_, theirs.coef_], atol=1e-8)
    assert_array_equal(run.theta[1:] == 0, theirs.coef_ == 0)
    assert (run.theta == 0).any()


@pytest.mark.parametrize("method", PROXIMAL, ids=repr)
def test_projection_agrees_with_nnls(method):
    X, y = random_regression(0, 80, 12)
    cost = gdlab.LeastSquares(X, y) + gdlab.Box(lower=0, spare_intercept=False)
    run = minimize(cost, method, tol=1e-11)
    assert_allclose(run.theta, nnls(X, y)[0], atol=1e-8)
    assert run.path.min() == run.theta.min() == 0


@pytest.mark.parametrize("seed", range(3))
def test_absolute_error_agrees_with_a_linear_program(seed):
    X, y = random_regression(seed, 60)
    # The dual program: its value is the least total error, and its multipliers are θ.
    dual = linprog(-y, A_eq=X.T, b_eq=np.zeros(4), bounds=(-1, 1))
    method = gdlab.GradientDescent(gdlab.ExponentialDecay(0.5, 800))
    run = minimize(gdlab.AbsoluteError(X, y), method, max_steps=15_000)
    assert run.costs[-1] == pytest.approx(-dual.fun / 60, rel=1e-5)
    assert_allclose(run.theta, -dual.eqlin.marginals, atol=1e-3)


@pytest.mark.parametrize(
    ("cost", "start", "best"),
    [
        (gdlab.Function(lambda w: anp.sqrt(1 + w**2)), 5, 0),  # a full step overshoots
        (gdlab.Function(lambda w: (w**2 - 1) ** 2), 0.1, 1),  # negative curvature
        (gdlab.Huber([1, 1, 1], [49, 50, 51], 2), [0], 50),  # no curvature at all
        (gdlab.LeastSquares([[1, 1], [2, 2]], [2, 4]), [0, 0], 1),  # singular
    ],
)
def test_newton_survives_awkward_hessians(cost, start, best):
    run = minimize(cost, gdlab.Newton(), start)
    assert run.status == "converged"
    assert_allclose(run.theta, best, atol=1e-6)


@pytest.mark.parametrize(
    ("cost", "method"),
    [
        (gdlab.AbsoluteError([1], [1]), gdlab.Newton()),
        (three_points() + gdlab.L1(1), gdlab.Backtracking()),
        (three_points(), gdlab.ProximalGradient(0.1)),
        (gdlab.AbsoluteError([1], [1]) + gdlab.L1(1), gdlab.ProximalGradient(0.1)),
        (three_points() + gdlab.Box(0), gdlab.Adam(0.1)),
    ],
)
def test_a_method_that_the_cost_cannot_serve_is_refused(cost, method):
    with pytest.raises(ValueError, match="method"):
        minimize(cost, method, max_steps=1, tol=0)


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        (gdlab.HeavyBall, "momentum", 1),
        (gdlab.Nesterov, "momentum", -0.1),
        (gdlab.Adam, "momentum", 1),
        (gdlab.Adam, "memory", 1),
        (gdlab.RMSProp, "memory", 2),
        (gdlab.AdaGrad, "epsilon", 0),
        (gdlab.Backtracking, "shrink", 1),
    ],
)
def test_impossible_settings(method, name, value):
    with pytest.raises(ValueError, match=name):
        method(0.1, **{name: value})


@pytest.mark.parametrize("start", [[0.0], [0.0, 1.0, 1.0]])
def test_newton_leaves_a_point_where_the_hessian_is_not_finite(start):
    cost = gdlab.Function(lambda t: anp.sum(anp.abs(t) ** 1.5 + t))
    run = minimize(cost, gdlab.Newton(), start)
    assert run.status == "converged"
    assert_allclose(run.theta, -4 / 9, atol=1e-5)


def test_lbfgs_does_not_repeat_a_search_that_failed():
    calls = []

    def cost(theta):
        calls.append(theta)
        return 1.0 if np.array_equal(theta, [1, 2]) else np.inf

    walled = gdlab.Function(cost, lambda theta: theta)
    counts = []
    for max_steps in (3, 30):
        calls.clear()
        minimize(walled, gdlab.LBFGS(), [1, 2], max_steps=max_steps, tol=0)
        counts.append(len(calls))
    assert counts[0] == counts[1]
