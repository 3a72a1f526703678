import math

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad

import gdlab
from gdlab import check_gradient

SCALES = [1e-8, 1e-4, 1, 1e4, 1e8]


def problem(kind, seed=0):
    rng = np.random.default_rng(seed)
    X, theta = rng.normal(size=(30, 3)), rng.normal(size=3)
    if kind == "squares":
        cost = gdlab.LeastSquares(X, rng.normal(size=30))
    elif kind == "exact fit":
        cost = gdlab.LeastSquares(X, X @ [1.3, 0, -0.7])
    else:
        cost = gdlab.Logistic(X, rng.integers(2, size=30))
    return cost, theta


def assert_tells_right_from_wrong(f, g, theta):
    check = check_gradient(f, g, theta)
    assert check.passed, check
    for j in range(3):
        check = check_gradient(f, lambda w, j=j: g(w) * (1 + np.eye(3)[j] / 50), theta)
        assert not check.passed
        assert "1 of 3" in check.message
        assert f"[{j}]" in check.message


@pytest.mark.parametrize("kind", ["squares", "logistic"])
@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("units", [1, 1e-8, 1e8, np.array([1e-8, 1, 1e8])])
@pytest.mark.parametrize("at_zero", [False, True])
def test_units_do_not_matter(kind, scale, units, at_zero):
    cost, theta = problem(kind)
    assert_tells_right_from_wrong(
        lambda w: scale * cost.value(w * units),
        lambda w: scale * units * cost.gradient(w * units),
        theta / units * (not at_zero),
    )


@pytest.mark.parametrize("kind", ["squares", "logistic"])
@pytest.mark.parametrize("removed", [0, 1e8])
def test_a_large_constant_does_not_matter(kind, removed):
    cost, theta = problem(kind)
    assert_tells_right_from_wrong(
        lambda w: cost.value(w) + 1e8 - removed, cost.gradient, theta
    )


def test_terms_of_mixed_scale():
    sizes = np.array([1e-8, 1, 1e8])
    assert_tells_right_from_wrong(
        lambda w: sizes @ w**2, lambda w: 2 * sizes * w, [1, 2, 3]
    )


@pytest.mark.parametrize("kind", ["squares", "exact fit", "logistic"])
@pytest.mark.parametrize("scale", SCALES)
def test_at_the_optimum(kind, scale):
    cost, _ = problem(kind)
    best = gdlab.minimize(cost, gdlab.Newton(), max_steps=10, tol=0).theta
    for error, right in [(0, True), (1e-4, False)]:
        check = check_gradient(
            lambda w: scale * cost.value(w),
            lambda w, error=error: scale * (cost.gradient(w) + error),
            best,
        )
        assert check.passed == right, check


@pytest.mark.parametrize(
    ("f", "g", "theta"),
    [
        (lambda w: np.sum(w**3), lambda w: 3 * w**2, [[1, 2], [0, -4]]),
        (math.log, lambda w: 1 / w, 1e-12),
        (lambda w: np.exp(w) - 1 + w, lambda w: np.exp(w) + 1, 0),
        (lambda w: np.log(np.cosh(w)), np.tanh, 1e-6),
        (lambda w: 1e8 + 1e-8 * np.tanh(w), lambda w: 1e-8 / np.cosh(w) ** 2, 0.3),
        (np.sin, np.cos, 1e8),
        (lambda w: np.sin(np.float32(w)), np.cos, 0.3),
        (lambda w: 5, np.zeros_like, [1, 2]),
        (lambda w: np.abs(w).sum(), np.sign, [1e-9, 0, -3]),
    ],
)
def test_awkward_but_right(f, g, theta):
    check = check_gradient(f, g, theta)
    assert check.passed, check


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize(
    ("g", "words"),
    [
        (lambda w: -2 * w, "sign"),
        (lambda w: 2 * w * [1, -1, 1], "1 of 3 components is wrong, in sign"),
        (lambda w: 60 * w, "constant factor: 30 times"),
        (lambda w: 2 * w[:, None], "shape (3, 1)"),
        (lambda w: 2 * w * [1, np.nan, 1], "NaN"),
        (lambda w: 2 * w * [0, 1, 1], "0 is given"),
        (lambda w: 2 * w + 1, "All 3 components are wrong.\n"),
    ],
)
def test_the_fault_is_named(scale, g, words):
    check = check_gradient(lambda w: scale * w @ w, lambda w: scale * g(w), [1, 2, 3])
    assert not check
    assert words in check.message
    assert repr(check) == f"Failed. {check.message}"


def test_theta_is_safe_from_functions_that_overwrite_it():
    def double(w):
        w *= 2
        return w

    theta = np.array([1.0, 2.0])
    assert check_gradient(lambda w: np.sum(double(w) ** 2) / 4, double, theta).passed
    assert theta.tolist() == [1, 2]
    assert theta.flags.writeable


def test_what_cannot_be_checked_does_not_pass():
    assert "cost is NaN" in check_gradient(np.log, np.reciprocal, -1).message
    assert "both sides" in check_gradient(lambda w: w**1.5, np.sqrt, 0).message
    assert "None" in check_gradient(np.sum, lambda w: None, 1).message
    with pytest.raises(ValueError, match="one real number"):
        check_gradient(np.sin, np.cos, [1, 2])
    with pytest.raises(ValueError, match="gradient must be a function"):
        check_gradient(np.sum, np.ones(2), [1, 2])


def test_a_gradient_that_is_never_cleared():
    cost, theta = problem("squares")
    buffer = np.zeros(3)

    def gradient(w):
        return np.add(buffer, cost.gradient(w), out=buffer)

    for _ in range(2):
        check = check_gradient(cost.value, gradient, theta)
        assert not check.passed
        assert "changes between calls" in check.message


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("factor", [1, -100])
def test_a_random_cost_never_passes(seed, factor):
    rng = np.random.default_rng(seed)
    check = check_gradient(
        lambda w: w**2 @ rng.integers(2, size=3),
        lambda w: factor * 2 * w * rng.integers(2, size=3),
        [1, 2, 3],
    )
    assert not check.passed
    assert "cost is random" in check.message


@pytest.mark.parametrize("corner", [0, 1])
@pytest.mark.parametrize(("there", "words"), [(0, "on a corner"), (1.5, "wrong")])
def test_a_corner_is_named_but_excuses_only_its_own_slopes(corner, there, words):
    check = check_gradient(
        lambda w: np.maximum(w - corner, 0).sum(),
        lambda w: np.where(w == corner, there, w > corner),
        np.array([0, 1, -2, 0]) + corner,
    )
    assert not check.passed
    assert check.message.startswith("2 of 4")
    assert words in check.message


@pytest.mark.parametrize("level", [1e-2, 1e-4, 1e-7, 1e-10, 1e-13])
def test_a_network_whose_loss_cancels_late_in_training(level):
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])

    def loss(w):
        z = anp.tanh(X @ w[:8].reshape(2, 4) + w[8:12]) @ w[12:]
        return anp.mean(anp.logaddexp(0, z) - y * z)

    cost, start = gdlab.Function(loss), np.random.default_rng(0).normal(size=16)
    steps = gdlab.descend(cost, gdlab.LBFGS(), start)
    theta = next(s.theta for s in steps if s.cost < level or s.k == 200)
    assert loss(theta) < level
    assert check_gradient(loss, cost.gradient, theta)
    if level > 1e-11:
        assert not check_gradient(loss, lambda w: 1.1 * cost.gradient(w), theta)


def test_dead_units_with_many_corners_further_off():
    def cost(w):  # level up to 1, and then ramps and landings by turns
        beyond = np.maximum(w - 1, 0)
        return np.sum(beyond // 1 + np.minimum(2 * (beyond % 1), 1))

    def gradient(w):
        return 2.0 * ((w > 1) & (w % 1 < 0.5))

    assert check_gradient(cost, gradient, np.linspace(-0.9, 0.9, 12))


def test_a_tiny_cost_that_does_not_cancel_excuses_nothing():
    check = check_gradient(lambda w: np.exp(-w), lambda w: np.exp(-w), 40)
    assert "in sign only" in check.message


def test_one_wrong_component_is_not_said_to_be_off_by_a_factor():
    check = check_gradient(lambda w: w @ w, lambda w: 2 * w + [0, 1, 0], [1, 2, 3])
    assert "wrong: 1.25 times the slope, or +1 off." in check.message


@pytest.mark.parametrize("rows", [6, 40, 80])
def test_a_weight_that_cancels_out_of_the_cost(rows):
    z, at_risk = np.sin(np.arange(rows)), np.triu(np.ones((rows, rows)))

    def cox(w):
        scores = w[0] + w[1] * z
        return -anp.mean(scores - anp.log(at_risk @ anp.exp(scores)))

    for theta in np.random.default_rng(0).normal(size=(15, 2)):
        assert check_gradient(cox, grad(cox), theta)
        off = check_gradient(cox, lambda w: grad(cox)(w) + np.r_[1e-6, 0], theta)
        assert "1 of 2 components is wrong" in off.message


@pytest.mark.parametrize(
    "cost",
    [
        lambda w: anp.sum(anp.maximum(w, 0)),
        lambda w: anp.sum(anp.clip(w, -1, 1) ** 2),
        lambda w: anp.sum(anp.maximum(abs(w) - 1, 0) ** 2),
        lambda w: 1 + anp.sum(anp.exp(-(w**2))),
        lambda w: 1 + 1e-13 * anp.sum(w**2),
        lambda w: w[0] * w[1] / w[1],
        anp.max,
    ],
)
@pytest.mark.parametrize("size", [1e-3, 2, 40])
def test_level_ground_excuses_no_wrong_gradient(cost, size):
    def wrong(w):
        return grad(cost)(w) + 0.01 * np.cos(w) * [0, 1, 0]

    for theta in np.random.default_rng(0).normal(0, size, (4, 3)):
        assert check_gradient(cost, grad(cost), theta)
        assert not check_gradient(cost, wrong, theta)


def test_the_slope_beside_a_corner_is_not_measured_across_it():
    check = check_gradient(lambda w: np.maximum(w, 0).sum(), np.sign, [0.3, -0.7])
    assert check.message.endswith("[1]: gradient -1, measured slope 0")


def test_a_rough_pass_and_a_near_miss_say_so():
    assert "1%" in check_gradient(lambda w: 1e12 + np.sin(w), np.cos, 1.0).message
    assert "solver" in check_gradient(np.sin, lambda w: 0.9997 * np.cos(w), 1).message


@pytest.mark.parametrize("seed", range(5))
def test_a_float32_term_is_measured_beside_a_float64_penalty(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(30, 4)).astype("f4"), rng.normal(size=30).astype("f4")

    def cost(w):
        return np.mean((X @ w.astype("f4") - y) ** 2) + 0.05 * w @ w

    theta = rng.normal(size=4)
    assert check_gradient(cost, lambda w: X.T @ (X @ w - y) / 15 + 0.1 * w, theta)
    without_data = check_gradient(cost, lambda w: 0.1 * w, theta)
    assert not without_data
    assert "float64" in without_data.message
