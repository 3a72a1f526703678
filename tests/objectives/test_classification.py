import autograd.numpy as anp
import numpy as np
import pytest
from autograd.scipy.special import logsumexp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gdlab
from tests.helpers import assert_matches_autograd, random_regression


@given(seed=st.integers(0, 2**32), n=st.integers(1, 30))
def test_logistic_agrees_with_autograd(seed, n):
    X, target = random_regression(seed, n)
    y = target > 0

    def formula(w):
        return anp.mean(anp.logaddexp(0, X @ w) - y * (X @ w))

    assert_matches_autograd(gdlab.Logistic(X, y), formula, seed)


@given(seed=st.integers(0, 2**32), n_classes=st.integers(2, 4))
def test_softmax_agrees_with_autograd(seed, n_classes):
    X, _ = random_regression(seed, 12, 2)
    y = np.arange(12) % n_classes

    def formula(w):
        return anp.mean(logsumexp(X @ w, axis=1) - (X @ w)[np.arange(12), y])

    assert_matches_autograd(gdlab.Softmax(X, y), formula, seed)
    assert_matches_autograd(gdlab.Softmax(X, np.eye(n_classes)[y]), formula, seed)


@pytest.mark.parametrize(
    ("score", "label", "loss", "slope"),
    [
        (40, 1, 4.248354e-18, -4.248354e-18),
        (40, 0, 40, 1),
        (1000, 1, 0, 0),
        (1000, 0, 1000, 1),
        (-1000, 1, 1000, -1),
        (0, 0, np.log(2), 0.5),
    ],
)
def test_extreme_scores_are_accurate(score, label, loss, slope):
    two = gdlab.Logistic([1], [label])
    many = gdlab.Softmax([1], [label], n_classes=2)
    assert_allclose([two.value([score]), many.value([[0, score]])], loss, rtol=1e-6)
    assert_allclose(two.gradient([score]), [slope], rtol=1e-6)
    assert_allclose(many.gradient([[0, score]]), [[-slope, slope]], rtol=1e-6)
    assert_allclose(many.hessian([[0, score]])[1, 1], two.hessian([score]).item())


def test_softmax_does_not_overflow():
    assert_allclose(gdlab.softmax([[1000, 1001]]), [[0.268941, 0.731059]], rtol=1e-5)


def test_sorted_labels_need_shuffling():
    cost = gdlab.Logistic(np.ones(200), np.repeat([0, 1], 100))

    def probability(**options):
        method = gdlab.GradientDescent(0.1)
        run = gdlab.minimize(
            cost, method, batch_size=1, max_steps=200, tol=0, **options
        )
        return gdlab.sigmoid(run.theta).item()

    assert probability(shuffle=False) == pytest.approx(0.87, abs=0.03)
    shuffled = np.mean([probability(seed=seed) for seed in range(30)])
    assert shuffled == pytest.approx(0.5, abs=0.04)


def test_a_batch_keeps_classes_that_it_lacks():
    cost = gdlab.Softmax([1, 2, 3], [0, 1, 2])
    assert cost.batch(slice(0, 1)).gradient(np.zeros((1, 3))).shape == (1, 3)


@pytest.mark.parametrize(
    ("objective", "y", "message"),
    [
        (gdlab.Logistic, [1, -1], "-1 at row 1, but must be 0 or 1"),
        (gdlab.Logistic, ["no", "yes"], "not a number"),
        (gdlab.Logistic, [0, None], "missing value"),
        (gdlab.Softmax, [2, 2], "only one class"),
        (gdlab.Softmax, [2019, 2020], "implies 2,021 classes"),
        (gdlab.Softmax, [0, 1.5], "1.5 at row 1"),
        (gdlab.Softmax, [[1, 1], [0, 1]], "one-hot"),
    ],
)
def test_bad_labels(objective, y, message):
    with pytest.raises(ValueError, match=message):
        objective([1, 2], y)


def test_minus_infinity_rules_a_class_out_of_a_softmax():
    masked = gdlab.softmax([[0, -np.inf, 0], [-np.inf, -np.inf, -900]])
    assert masked.tolist() == [[0.5, 0, 0.5], [0, 0, 1]]
    for scores, fault in [
        ([[0, 1], [-np.inf, -np.inf]], "every class is ruled out"),
        ([-np.inf, np.inf], "infinite value at row 1"),
        ([-np.inf, np.nan], "missing value"),
    ]:
        with pytest.raises(ValueError, match=fault):
            gdlab.softmax(scores)
