import autograd.numpy as anp
import numpy as np
import pytest
from autograd.scipy.special import erf, expit, logsumexp
from autograd.scipy.stats import norm
from numpy.testing import assert_allclose
from sklearn.datasets import load_iris

import gdlab
from gdlab import GradientDescent, LeastSquares, minimize
from tests.helpers import random_regression, three_points


def as_function(X, y):
    return gdlab.Function(lambda w: anp.mean((X @ w - y) ** 2) / 2)


@pytest.mark.parametrize(
    ("rate", "status"), [(0.35, "converged"), (0.361, "max_steps"), (0.4, "diverged")]
)
def test_either_side_of_the_limit(rate, status):
    assert minimize(three_points(), GradientDescent(rate)).status == status


@pytest.mark.parametrize("batch_size", [None, 1])
@pytest.mark.parametrize("rate", [0.01, 1e300])
def test_a_diverged_run_keeps_finite_steps_and_does_not_warn(rate, batch_size, recwarn):
    run = minimize(three_points(1000), GradientDescent(rate), batch_size=batch_size)
    assert run.status == "diverged"
    assert "diverged" in repr(run)
    assert np.isfinite(run.path).all()
    assert np.isfinite(run.costs).all()
    assert not recwarn


def test_divergence_is_caught_within_an_epoch():
    cost = LeastSquares(*random_regression(0, n=5000))
    run = minimize(cost, GradientDescent(5.0), batch_size=1, max_steps=10_000)
    assert run.status == "diverged"
    assert 0 < run.n_steps < 100


def test_a_stalled_intercept_is_not_convergence():
    run = minimize(three_points(1000), GradientDescent(1e-7))
    assert run.status == "max_steps"
    assert abs(run.theta[0]) < 0.01


@pytest.mark.parametrize("objective", [LeastSquares, as_function])
def test_the_units_of_the_target_do_not_matter(objective):
    X, y = random_regression(0)
    runs = [
        minimize(objective(X, unit * y), GradientDescent(0.3), np.zeros(4))
        for unit in (1e-12, 1, 1e12)
    ]
    assert {(run.status, run.n_steps) for run in runs} == {
        ("converged", runs[1].n_steps)
    }


@pytest.mark.parametrize("objective", [LeastSquares, as_function])
def test_a_start_at_the_optimum_has_converged(objective):
    X, y = random_regression(0)
    best = gdlab.solve_least_squares(X, y)
    run = minimize(objective(X, y), GradientDescent(0.3), best)
    assert (run.status, run.n_steps) == ("converged", 0)
    assert minimize(objective(X, y), run.method, best, tol=0, max_steps=9).n_steps == 9


def test_an_optimum_at_the_origin_is_recognised():
    X, y = random_regression(0)
    leftover = y - X @ gdlab.solve_least_squares(X, y)
    assert minimize(LeastSquares(X, leftover), GradientDescent(0.3)).n_steps == 0
    run = minimize(LeastSquares(X, 0 * y), GradientDescent(0.3), np.ones(4))
    assert run.status == "converged"


def test_a_distant_start_does_not_loosen_the_test():
    run = minimize(three_points(), GradientDescent(0.3), [1e9, -1e9], max_steps=5000)
    assert run.status == "converged"
    assert_allclose(run.theta, [1, 2], atol=1e-5)


@pytest.mark.parametrize(("rate", "status"), [(0.1, "converged"), (1.2, "diverged")])
def test_a_cost_that_starts_at_zero_and_can_be_negative(rate, status):
    cost = gdlab.Function(lambda w: w**2 - 2 * w)
    assert minimize(cost, GradientDescent(rate), 0).status == status


def test_newton_from_far_up_a_wall():
    cost = gdlab.Function(lambda t: anp.sum(anp.exp(t) - 2 * t))
    run = minimize(cost, gdlab.Newton(), [30.0])
    assert run.status == "converged"
    assert_allclose(run.theta, np.log(2), rtol=1e-8)


def test_poisson_regression_from_ones():
    health = gdlab.datasets.load_rand_health()
    X, y = gdlab.add_intercept(health.drop(columns="visits")), health["visits"].values
    cost = gdlab.Function(lambda w: anp.mean(anp.exp(X @ w) - y * (X @ w)))
    run = minimize(cost, gdlab.Newton(), np.ones(X.shape[1]))
    assert run.status == "converged"
    assert run.costs[-1] == pytest.approx(-0.355, abs=1e-3)


@pytest.mark.parametrize("objective", [LeastSquares, as_function])
@pytest.mark.parametrize("best", [[1e9, 1, 2, 3], [1, 1e9, 2, 3]])
def test_one_large_weight_does_not_excuse_the_others(objective, best):
    A, _ = random_regression(0)
    run = minimize(objective(A, A @ best), GradientDescent(0.1), np.zeros(4))
    assert run.status == "converged"
    assert_allclose(run.theta, best, rtol=0, atol=1e-5)


@pytest.mark.parametrize("objective", [LeastSquares, as_function])
@pytest.mark.parametrize("d", [1, 20])
@pytest.mark.parametrize(("offset", "unit"), [(1e5, 1), (1.7e9, 1e6), (0, 1e10)])
def test_a_narrow_valley_is_not_its_own_bottom(objective, d, offset, unit):
    X, y = random_regression(0, d=d)
    X[:, 1] = offset + unit * X[:, 1]
    method = GradientDescent(0.5 * len(X) / np.linalg.norm(X, 2) ** 2)
    run = minimize(objective(X, y + 5), method, np.zeros(d + 1), max_steps=200)
    assert run.status == "max_steps"


@pytest.mark.parametrize("method", [gdlab.Backtracking(), gdlab.LBFGS()], ids=repr)
@pytest.mark.parametrize("d", [3, 20])
def test_jamming_on_a_corner_is_not_convergence(method, d):
    X, y = random_regression(0, d=d)
    cost = gdlab.Function(
        gdlab.AbsoluteError(X, y).value, gdlab.AbsoluteError(X, y).gradient
    )
    assert minimize(cost, method, np.zeros(d + 1), max_steps=100).status == "max_steps"


def test_overshooting_on_to_a_far_slope_is_not_convergence():
    v = np.array([4.7, 4.9, 5, 5.1, 5.3])
    cost = gdlab.Function(
        lambda t: anp.log(t[1]) + anp.mean((v - t[0]) ** 2) / (2 * t[1] ** 2)
    )
    assert minimize(cost, GradientDescent(0.01), [5, 0.02]).status == "max_steps"
    run = minimize(cost, gdlab.LBFGS(), [5, 0.02])
    assert run.status == "converged"
    assert_allclose(run.theta, [5, 0.2])


@pytest.mark.parametrize("tol", [1e-2, 1e-8])
@pytest.mark.parametrize("method", [GradientDescent(1.5), gdlab.Newton()], ids=repr)
def test_a_cost_with_no_minimum_does_not_converge(method, tol):
    cost = gdlab.Logistic([-2, -1, 1, 2], [0, 0, 1, 1])
    assert minimize(cost, method, tol=tol, max_steps=200).status == "max_steps"


@pytest.mark.parametrize(
    "f",
    [
        lambda w: anp.sum(w**2),
        lambda w: anp.sum((w - 3) ** 2),
        lambda w: anp.sum(anp.cosh(w)) - 2,
        lambda w: (w[0] * w[1] - 2) ** 2,
    ],
)
def test_adam_restarted_at_a_minimum_has_not_diverged(f):
    first = minimize(gdlab.Function(f), GradientDescent(0.1), [1.5, 2])
    assert first.status == "converged"
    for tol in (0, 1e-8):
        again = minimize(
            first.objective, gdlab.Adam(0.1), first.theta, tol=tol, max_steps=60
        )
        assert again.status != "diverged"


@pytest.mark.parametrize("y", [[3, 5, 7], [2, 4, 6]])
def test_an_exact_fit_with_eight_digits_has_converged(y):
    assert (
        minimize(LeastSquares(three_points().X, y), GradientDescent(0.2)).status
        == "converged"
    )


@pytest.mark.parametrize(
    ("cost", "start"),
    [
        (gdlab.Logistic([-2, -1, 1, 2], [0, 0, 1, 1]), [730]),
        (
            gdlab.Logistic(gdlab.add_intercept([-1, 0, 0, 0, 1]), [0, 0, 1, 1, 1]),
            [0, 730],
        ),
        (gdlab.Logistic([[-1, 0], [1, 0]], [0, 1]), [1e5, 1]),
        (gdlab.Function(lambda t: 1 + anp.exp(-t[0]) + 0 * t[1]), [1e5, 1]),
        (gdlab.Function(lambda t: 1 + anp.exp(-t)), 730),
        (gdlab.Function(lambda t: 1 - anp.exp(-((t - 500) ** 2))), 100),
        (gdlab.Function(lambda t: 1 - anp.exp(-((t - 500) ** 2))), 0),
        (gdlab.Function(lambda t: t[0] ** 2 - anp.exp(-((t[1] - 500) ** 2))), [1, 9]),
    ],
)
def test_a_slope_that_underflows_is_no_minimum(cost, start):
    assert minimize(cost, gdlab.Newton(), start, max_steps=40).status == "max_steps"


def test_an_unused_weight_beside_underflowing_tails_does_no_harm():
    x = np.linspace(0, 100, 300)
    y = 3 * np.exp(-((x - 50) ** 2) / 2) + np.cos(40 * x) / 100

    def cost(p):
        return anp.mean((p[0] * anp.exp(-((x - p[1]) ** 2) / 2) - y) ** 2)

    run = minimize(gdlab.Function(cost), gdlab.LBFGS(), [2, 50.3, 7])
    assert run.status == "converged"
    assert_allclose(run.theta, [3, 50, 7], rtol=0.01)


def written_logistic(X, y):
    return gdlab.Function(lambda t: anp.mean(anp.logaddexp(0, X @ t) - y * (X @ t)))


def written_with_exp(X, y):
    signs = 1 - 2 * y
    return gdlab.Function(lambda t: anp.mean(anp.log1p(anp.exp(signs * (X @ t)))))


@pytest.mark.parametrize("make", [gdlab.Logistic, written_logistic, written_with_exp])
def test_an_underflow_beside_a_true_minimum_does_no_harm(make):
    # One row lies very far out, and the last weight belongs to an empty column.
    X = np.array([[-1, 0], [1, 0], [1, 0], [1e4, 0]])
    run = minimize(make(X, np.array([0, 0, 1, 1])), gdlab.Newton(), [1, 5])
    assert run.status == "converged"
    assert_allclose(run.theta, [np.log(2), 5])


YEARS = np.arange(1990.0, 2021)
SEARCHES = [gdlab.Newton(), gdlab.LBFGS(), gdlab.Backtracking()]


def growth_misfit(curve):
    y = 50 * curve(0.3 * (YEARS - 2000))
    return lambda w: anp.mean((w[0] * curve(w[1] * (YEARS - w[2])) - y) ** 2)


@pytest.mark.parametrize("method", SEARCHES)
@pytest.mark.parametrize(
    ("cost", "start"),
    [
        *[(growth_misfit(curve), [1, 1, 1]) for curve in (expit, erf)],
        (growth_misfit(anp.tanh), [1, 0.1, 1]),
        (lambda w: -anp.log(expit(w)), 40),
        (lambda w: -norm.logcdf(w), 40),
        (lambda w: (expit(w - 2000) - 0.3) ** 2, 1),
        (lambda w: -anp.prod(anp.exp(-((np.r_[99, 100, 101] - w) ** 2) / 2)), 70),
    ],
)
def test_saturated_ground_is_no_minimum(cost, start, method):
    run = minimize(gdlab.Function(cost), method, start, max_steps=10)
    assert run.status == "max_steps"


@pytest.mark.parametrize("tail", [anp.exp, expit, norm.cdf, lambda z: anp.tanh(z) + 1])
@pytest.mark.parametrize("constant", [0, 1, -1e6])
def test_no_place_on_an_endless_tail_is_a_minimum(tail, constant):
    cost = gdlab.Function(lambda w: constant + tail(-w))
    for start in np.geomspace(10, 1e9, 40):
        assert minimize(cost, gdlab.Newton(), start, max_steps=0).status == "max_steps"


@pytest.mark.parametrize(
    ("cost", "start"),
    [
        (lambda w: anp.maximum(1 - w, 0), 3),
        (lambda w: anp.mean(anp.maximum(1 - w * np.arange(1, 1000), 0) ** 2), 3),
        (lambda w: abs(w - 1) + abs(w - 2), 1.5),
        (lambda w: 1e9 + anp.maximum(abs(w - 2000) - 1, 0) ** 2, 2000.5),
        (lambda w: anp.logaddexp(w, -w), 1e-17),
    ],
)
def test_a_level_floor_is_a_minimum(cost, start):
    run = minimize(gdlab.Function(cost), GradientDescent(0.1), start)
    assert (run.status, run.n_steps) == ("converged", 0)


@pytest.mark.parametrize("method", SEARCHES)
@pytest.mark.parametrize("spoilt", [np.nan, np.inf])
def test_a_gradient_that_is_not_finite_proves_nothing(method, spoilt):
    cost = gdlab.Function(lambda w: w @ w, lambda w: [2 * w[0], spoilt])
    assert minimize(cost, method, [1, 1], max_steps=3).status != "converged"


def cox_with_an_intercept(w):
    scores = w[0] + w[1] * np.array([0.5, -1, 2, 0.3, -0.7, 1])
    return -anp.mean(scores - anp.log(np.triu(np.ones((6, 6))) @ anp.exp(scores)))


@pytest.mark.parametrize("method", SEARCHES)
@pytest.mark.parametrize("start", [[0, 0], [0, 5], [-5, 2]])
def test_a_weight_that_cancels_out_does_no_harm(method, start):
    run = minimize(gdlab.Function(cox_with_an_intercept), method, start)
    assert run.status == "converged"
    assert run.theta[1] == pytest.approx(-0.130567, abs=1e-6)


@pytest.mark.parametrize("method", [*SEARCHES, gdlab.Adam(0.1)])
@pytest.mark.parametrize("link", [expit, anp.exp])
def test_level_ground_along_a_mixture_of_weights_is_no_minimum(link, method):
    def cost(w):
        return anp.mean((link(w[0] + w[1] * np.r_[0, 1]) - np.r_[0.3, 0.7]) ** 2)

    run = minimize(gdlab.Function(cost), method, [-40, 40], max_steps=400)
    assert run.status == "max_steps" or run.costs[-1] < 1e-12


@pytest.mark.parametrize("degree", [2, 3, 4, 5])
def test_a_polynomial_in_the_year_is_fitted_or_said_not_to_be(degree):
    y = np.sin(YEARS / 5)
    least = (
        np.mean((np.polynomial.Polynomial.fit(YEARS, y, degree)(YEARS) - y) ** 2) / 2
    )
    cost = LeastSquares(YEARS[:, None] ** np.arange(degree + 1), y)
    run = minimize(cost, gdlab.Newton(), max_steps=50)
    there = run.costs[-1] < 1.001 * least
    assert (run.status == "converged") == there
    assert (gdlab.diagnose(run).verdict == "healthy") == there


@pytest.mark.filterwarnings("ignore:theta.0. ends outside")
@pytest.mark.parametrize("error", [AssertionError, IndexError, KeyError, RuntimeError])
@pytest.mark.parametrize("penalty", [gdlab.L1(0), gdlab.Box(0, 1)])
def test_a_cost_may_refuse_weights_that_only_the_test_visits(error, penalty):
    def cost(w):
        if not 0 <= w[1] <= 1 >= w[2] >= 0:
            raise error
        return (w[0] - 3) ** 2 + w[2] * bounded

    bounded = isinstance(penalty, gdlab.Box)
    method = gdlab.ProximalGradient(0.2)
    run = minimize(gdlab.Function(cost) + penalty, method, [0, 0.5, 0.5])
    assert run.status == "converged"


@pytest.mark.parametrize("outside", [np.nan, np.inf])
@pytest.mark.parametrize("start", [33, 37, 90, 1e4])
def test_the_flat_of_a_sigmoid_is_no_minimum_though_its_domain_ends(outside, start):
    cost = gdlab.Function(
        lambda w: (np.tanh(w - 12) - 0.5) ** 2 if w > 10 else outside,
        lambda w: 2 * (np.tanh(w - 12) - 0.5) * (1 - np.tanh(w - 12) ** 2),
    )
    assert (
        minimize(cost, GradientDescent(0.2), start, max_steps=1).status == "max_steps"
    )


def test_a_slope_may_return_only_just_before_the_domain_ends():
    def p(w):
        return expit(10 * anp.sqrt(w - 10))

    cost = gdlab.Function(lambda w: (p(w) - 0.75) ** 2)
    assert minimize(cost, GradientDescent(0.2), 37, max_steps=1).status == "max_steps"


@pytest.mark.parametrize("cost", [lambda w: -anp.exp(w), anp.log])
def test_a_search_that_falls_to_minus_infinity_has_diverged(cost):
    assert minimize(gdlab.Function(cost), gdlab.Backtracking(), 1).status == "diverged"


def counts_with_a_rare_group(first_count, mixed, width):
    """Poisson regression, which has no minimum if the group's counts are all 0."""
    rng = np.random.default_rng(width)
    rare = np.arange(200) % 10 == 0
    X = gdlab.add_intercept(np.c_[rng.normal(size=(200, width)), rare != mixed])
    y = np.where(rare, 0, rng.poisson(3, 200))
    y[0] = first_count
    return gdlab.Function(lambda w: anp.mean(anp.exp(X @ w) - y * (X @ w)))


@pytest.mark.parametrize("method", [gdlab.Newton(), gdlab.LBFGS()])
@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("width", [1, 4, 20])
def test_a_limit_is_no_minimum(method, mixed, width):
    endless, sound = (
        minimize(cost, method, np.zeros(width + 2), max_steps=200)
        for cost in (counts_with_a_rare_group(n, mixed, width) for n in (0, 1))
    )
    assert (sound.status, sound.escaped) == ("converged", False)
    assert endless.status == "max_steps"
    assert gdlab.diagnose(endless).causes == ["no-minimum"]


def test_a_run_that_escapes_stops_there_and_says_so():
    cost = gdlab.Logistic(gdlab.add_intercept([0, 1, 1, 1]), [1, 0, 1, 1])
    run = minimize(cost, gdlab.LBFGS())
    assert (run.status, run.escaped) == ("max_steps", True)
    assert run.n_steps < 1000
    assert "found no minimum" in repr(run)
    assert_allclose(run.theta.sum(), np.log(2), atol=1e-6)


@pytest.mark.parametrize("method", SEARCHES)
@pytest.mark.parametrize("constant", [1, 1e6, 1e11, 1e14])
@pytest.mark.parametrize(
    "cost", [lambda w: anp.exp(w) - 2 * w, lambda w: anp.maximum(0, 5 - w) ** 2]
)
def test_a_lopsided_minimum_is_no_escape(cost, constant, method):
    run = minimize(
        gdlab.Function(lambda w: constant + cost(w)), method, -3, max_steps=99
    )
    assert (run.status, run.escaped) == ("converged", False)


@pytest.mark.parametrize(
    "method", [GradientDescent(0.3), gdlab.HeavyBall(0.1), gdlab.Adam(0.3)]
)
@pytest.mark.parametrize("start", [-5, -2, 0.5])
def test_the_level_floor_between_two_medians_is_no_escape(method, start):
    values = np.array([1.0, 2, 3, 7, 8, 20])
    cost = gdlab.Function(lambda w: anp.mean(anp.abs(values - w)))
    run = minimize(cost, method, start)
    assert 3 <= run.theta <= 7
    assert not run.escaped
    assert gdlab.diagnose(run).causes == []


@pytest.mark.parametrize("method", [gdlab.Newton(), gdlab.LBFGS()])
@pytest.mark.parametrize("steps", [5, 10, 15])
def test_resuming_does_not_turn_a_limit_into_a_minimum(method, steps):
    cost = counts_with_a_rare_group(0, mixed=True, width=1)
    start = minimize(cost, gdlab.Newton(), np.zeros(3), max_steps=steps).theta
    run = minimize(cost, method, start, max_steps=100)
    assert (run.status, run.escaped) == ("max_steps", True)


@pytest.mark.parametrize("seed", range(4))
def test_an_escape_is_remembered_while_rounding_moves_the_weights(seed):
    X, y = load_iris(return_X_y=True)
    X = gdlab.add_intercept(gdlab.Standardizer().fit_transform(X))
    cost = gdlab.Function(
        lambda W: anp.mean(logsumexp(X @ W, axis=1) - (X @ W)[np.arange(150), y])
    )
    start = np.random.default_rng(seed).normal(0, 0.01, (5, 3))
    assert minimize(cost, gdlab.Newton(), start, max_steps=90).escaped


@pytest.mark.parametrize("method", [gdlab.Newton(), gdlab.LBFGS()])
@pytest.mark.parametrize("resumed", [False, True])
def test_a_class_split_off_early_leaves_no_minimum(method, resumed):
    X, y = load_iris(return_X_y=True)
    X = gdlab.add_intercept(X)
    cost = gdlab.Softmax(X, y)  # a plane splits setosa from the rest
    start = minimize(cost, gdlab.LBFGS()).theta if resumed else None
    run = minimize(cost, method, start)
    assert (run.status, run.escaped) == ("max_steps", True)
    # The other two overlap, though some of their rows get a loss below 1e-12.
    assert minimize(gdlab.Softmax(X[50:], y[50:] - 1), method).status == "converged"


@pytest.mark.parametrize("strength", [1e-8, 1e-10, 1e-12])
def test_the_slightest_penalty_leaves_no_escape(strength):
    cost = gdlab.Logistic(gdlab.add_intercept([0, 1, 1, 1]), [1, 0, 1, 1])
    assert minimize(cost + gdlab.L2(strength), gdlab.Newton()).status == "converged"


@pytest.mark.parametrize("constant", [0, 1e3])
@pytest.mark.parametrize("power", [1, 2])
@pytest.mark.parametrize("centre", [3, 0.1, 1e4])
def test_a_variance_that_shrinks_for_ever_has_not_converged(centre, power, constant):
    def cost(w):
        variance = w[1] ** power
        return anp.log(variance) + (centre - w[0]) ** 2 / variance + constant

    run = minimize(gdlab.Function(cost), gdlab.Newton(), [centre - 1, 1], max_steps=60)
    assert run.status != "converged"


@pytest.mark.parametrize("method", [gdlab.LBFGS(), GradientDescent(0.1)])
@pytest.mark.parametrize(
    ("cost", "start"),
    [
        (lambda w: anp.sum(anp.clip((w - 1) ** 2, 0, 4)), [9.0]),
        (lambda w: 1e6 if w[0] > 5 else anp.sum((w - 1) ** 2), [50.0, 1]),
        (lambda w: anp.sum((anp.maximum(w, 0) - 2) ** 2), [-0.3, -0.5]),
    ],
)
def test_a_start_on_a_shelf_above_other_ground_has_not_converged(cost, start, method):
    run = minimize(gdlab.Function(cost), method, start, max_steps=5)
    assert run.status == "max_steps"


@pytest.mark.parametrize("method", [gdlab.LBFGS(), gdlab.Backtracking()])
@pytest.mark.parametrize("first", [100, 2010, 1e5])
@pytest.mark.parametrize("seed", range(3))
def test_a_crease_that_leads_down_is_no_minimum(method, first, seed):
    x = np.arange(12)
    y = 50 + x / 2 + np.random.default_rng(seed).normal(0, 0.3, 12)

    def cost(w):
        return anp.mean(abs(w[0] + w[1] * (first + x) - y))

    run = minimize(gdlab.Function(cost), method, [0, 0], max_steps=60)
    assert run.status != "converged" or run.costs[-1] <= cost([50 - first / 2, 0.5])


def test_a_jump_in_the_gradient_is_not_taken_for_its_rounding():
    cost = gdlab.Function(lambda w: (1 - w[0]) ** 2 + 10 * abs(w[1] - w[0] ** 2))
    run = minimize(cost, gdlab.Newton(), [-1.2, 1], max_steps=120)
    assert run.status != "converged" or run.costs[-1] < 1e-12


@pytest.mark.parametrize("unit", [1, 1e-6, 1e-16])
@pytest.mark.parametrize(
    "method", [gdlab.LBFGS(), gdlab.Backtracking(), gdlab.Newton()]
)
def test_a_weight_in_tiny_units_is_not_taken_for_zero(unit, method):
    x = np.linspace(4e-7, 2e-6, 20)

    def planck(amplitude, kelvin):
        return amplitude / x**5 / anp.expm1(0.014388 / (x * kelvin))

    y = planck(1.19e-16, 5778) + 3e11 * np.sin(np.arange(20))
    cost = gdlab.Function(lambda w: anp.mean((planck(w[0] * unit, w[1]) - y) ** 2))
    run = minimize(cost, method, [1e-16 / unit, 5000], max_steps=25)
    assert (run.status == "converged") == (abs(run.theta[1] - 5778) < 50)
