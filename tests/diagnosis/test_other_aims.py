"""A run that levels off high is not always on a noise floor."""

import autograd.numpy as anp
import numpy as np
import pytest

import gdlab

RNG = np.random.default_rng(1)
X = gdlab.add_intercept(RNG.normal(size=(200, 4)))
Y = X @ [1, 2, -1, 0, 0.5] + RNG.normal(0, 0.5, 200)
LINE = gdlab.LeastSquares(X, Y)


def diagnosed(*arguments, **settings):
    return gdlab.diagnose(gdlab.minimize(*arguments, **settings), budget=60)


@pytest.mark.parametrize("batch_size", [None, 20])
@pytest.mark.parametrize("clipped", [False, True])
def test_weight_decay_is_named(batch_size, clipped):
    method = gdlab.Clipped(gdlab.AdamW(0.5), 1) if clipped else gdlab.AdamW(0.5)
    far = gdlab.LeastSquares(X, Y + 200)
    found = diagnosed(far, method, batch_size=batch_size, max_steps=3000)
    assert found.verdict == "unknown"
    assert "Weight decay" in found.summary


@pytest.mark.parametrize(
    ("rate", "cause"), [(0.2, "noise-floor"), (1e-4, "step-too-small")]
)
def test_a_harmless_decay_hides_no_cause(rate, cause):
    assert diagnosed(LINE, gdlab.AdamW(rate), batch_size=10).causes[0] == cause


@pytest.mark.parametrize("combine", [anp.sum, anp.mean])
def test_a_summed_cost_pays_its_penalty_in_every_batch(combine):
    cost = gdlab.Function(lambda t, X, y: combine((X @ t - y) ** 2) / 2, data=(X, Y))
    method = gdlab.GradientDescent(0.005)
    found = diagnosed(cost + gdlab.L2(10), method, np.zeros(5), batch_size=20)
    assert ("10 times too much" in found.summary) == (combine is anp.sum)


def test_a_stream_that_lacks_the_penalty_is_not_taken_for_noise():
    ridge, method = LINE + gdlab.L2(0.1), gdlab.GradientDescent(0.02)
    found = diagnosed(ridge, method, stream=gdlab.batches(LINE, 50), max_steps=3000)
    assert (found.verdict, "same penalty" in found.summary) == ("unknown", True)


@pytest.mark.parametrize("width", [5, 300])
def test_a_noisy_stream_is_still_on_a_noise_floor(width):
    rng = np.random.default_rng(0)
    cost = gdlab.LeastSquares(rng.normal(size=(1001, width)), rng.normal(size=1001))
    method = gdlab.GradientDescent(1 / width)
    found = diagnosed(cost, method, stream=gdlab.batches(cost, 7), max_steps=3000)
    assert found.causes == ["noise-floor"]


@pytest.mark.parametrize("rate", [0.1, 0.3])
def test_rows_sorted_by_a_target_that_fits_well_are_named(rate):
    cost = gdlab.LeastSquares(X[Y.argsort()], np.sort(Y))
    found = diagnosed(cost, gdlab.Adam(rate), batch_size=10, shuffle=False)
    assert found.causes[0] == "unshuffled"
