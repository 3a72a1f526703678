import autograd.numpy as anp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gdlab
from tests.helpers import assert_matches_autograd, random_regression, three_points

FORMULAS = [
    (gdlab.LeastSquares, lambda r: anp.mean(r**2) / 2),
    (gdlab.AbsoluteError, lambda r: anp.mean(anp.abs(r))),
    (gdlab.Huber, lambda r: anp.mean(anp.where(abs(r) < 1, r**2 / 2, abs(r) - 0.5))),
]


@pytest.mark.parametrize(("objective", "formula"), FORMULAS)
@given(seed=st.integers(0, 2**32), n=st.integers(1, 30), d=st.integers(1, 6))
def test_value_and_gradient_agree_with_autograd(objective, formula, seed, n, d):
    X, y = random_regression(seed, n, d)
    assert_matches_autograd(objective(X, y), lambda w: formula(X @ w - y), seed)


def test_value_and_gradient_come_together():
    value, gradient = three_points().value_and_gradient([0, 0])
    assert value == pytest.approx(83 / 6)
    assert_allclose(gradient, [-5, -34 / 3])


def test_absolute_error_has_no_hessian():
    with pytest.raises(ValueError, match="no Hessian"):
        gdlab.AbsoluteError([1, 2], [1, 2]).hessian([0])


def test_columns_do_not_broadcast():
    cost = gdlab.LeastSquares(three_points().X, [[3], [5], [7]])
    assert cost.value([1, 2]) == cost.value([[1], [2]]) == 0


def test_float_data_is_shared_and_stays_writable_for_its_owner():
    X, y = random_regression(0)
    for layout in (X, np.asfortranarray(X)):
        assert np.shares_memory(gdlab.LeastSquares(layout, y).X, layout)
        assert layout.flags.writeable


def test_the_quick_form_of_least_squares_is_its_loss_and_slope():
    cost, theta = gdlab.LeastSquares(*random_regression(0)), np.arange(4.0)
    quick, plain = cost.at(theta), super(gdlab.LeastSquares, cost).at(theta)
    assert quick.cost == pytest.approx(plain.cost)
    assert quick.gradient == pytest.approx(plain.gradient)


def test_a_subclass_of_least_squares_has_its_own_loss():
    class Quartic(gdlab.LeastSquares):
        def loss(self, scores, y):
            return (scores - y) ** 4

        def slope(self, scores, y):
            return 4 * (scores - y) ** 3

    cost = Quartic([1], [0])
    assert (cost.value([2]), cost.gradient([2])) == (16, 32)
