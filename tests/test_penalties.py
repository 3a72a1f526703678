import autograd.numpy as anp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gdlab
from gdlab import L1, L2, Box
from tests.helpers import assert_matches_autograd, random_regression, three_points


@pytest.mark.parametrize(
    ("penalty", "formula"),
    [
        (L2(0.3), lambda w: 0.15 * anp.sum(w[1:] ** 2)),
        (L2(0.3, spare_intercept=False), lambda w: 0.15 * anp.sum(w**2)),
        (L1(0.3), lambda w: 0.3 * anp.sum(abs(w[1:]))),
    ],
)
def test_a_penalised_cost_agrees_with_autograd(penalty, formula):
    X, y = random_regression(0)
    cost = gdlab.LeastSquares(X, y) + penalty
    assert_matches_autograd(
        cost, lambda w: anp.mean((X @ w - y) ** 2) / 2 + formula(w), 0
    )


@pytest.mark.parametrize("penalty", [L1(0.7), L2(0.7), Box(-0.5, 1)])
@given(seed=st.integers(0, 2**32))
def test_no_nearby_point_beats_the_proximal_step(penalty, seed):
    rng = np.random.default_rng(seed)
    theta = rng.normal(size=(3, 2))
    best = penalty.proximal(theta, 0.5)
    rivals = [best, *(best + 0.01 * rng.normal(size=(20, 3, 2)))]
    assert np.argmin([penalty.value(w) + np.sum((w - theta) ** 2) for w in rivals]) == 0
    assert_allclose(best[0], theta[0])


def test_every_batch_pays_the_whole_penalty():
    batch = (three_points() + L2(2)).batch(slice(0, 1))
    assert batch.value([1, 2]) == 4


def test_the_order_of_two_penalties_does_not_matter():
    for cost in (three_points() + L1(1) + L2(2), three_points() + L2(2) + L1(1)):
        assert cost.penalty == L1(1)
        assert cost.value([1, 2]) == 6


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: L1(-1), "strength"),
        (lambda: L2(np.nan), "strength"),
        (lambda: Box(1, 0), "lower"),
    ],
)
def test_impossible_settings(make, name):
    with pytest.raises(ValueError, match=name):
        make()


def test_a_box_says_when_it_let_a_readers_first_weight_out(recwarn):
    cost, method = (
        gdlab.Function(lambda w: anp.sum((w + 1) ** 2)),
        gdlab.ProximalGradient(0.2),
    )
    run = gdlab.minimize(cost + Box(0, spare_intercept=False), method, [1, 1])
    assert run.theta.tolist() == [0, 0]
    assert not recwarn
    with pytest.warns(UserWarning, match="pass spare_intercept=False"):
        gdlab.minimize(cost + Box(0), method, [1, 1])
