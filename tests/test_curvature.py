import autograd
import autograd.numpy as anp
import numpy as np
import pytest

import gdlab
from tests.helpers import three_points


@pytest.mark.parametrize(
    "curvatures",
    [[3], [1, -50, 0], [-1, -2], [2, 2, 2], [0, 0], [1e-12, 3e-12], [*range(200)]],
)
def test_the_largest_eigenvalue_of_a_quadratic(curvatures):
    size = len(curvatures)
    turn = np.linalg.qr(np.random.default_rng(1).normal(size=(size, size)))[0]

    def cost(theta):
        return anp.sum(np.array(curvatures) * (turn @ theta) ** 2) / 2

    found = gdlab.sharpness(cost, [1] * size)
    assert found == pytest.approx(max(curvatures), rel=1e-6, abs=0)


@pytest.mark.parametrize("unit", [anp.tanh, lambda z: anp.maximum(z, 0)])
def test_a_network_with_a_matrix_of_weights(unit):
    rng = np.random.default_rng(0)
    X, y, W = rng.normal(size=(30, 4)), rng.normal(size=30), rng.normal(size=(4, 4))

    def cost(W):
        return anp.mean((unit(X @ W) @ W[0] - y) ** 2)

    exact = np.linalg.eigvalsh(autograd.hessian(cost)(W).reshape(16, 16))[-1]
    assert gdlab.sharpness(cost, W) == pytest.approx(exact)


def test_refusals_name_the_cause():
    with pytest.raises(ValueError, match="plain function"):
        gdlab.sharpness(three_points(), [0, 0])
    with pytest.raises(ValueError, match="theta has a missing"):
        gdlab.sharpness(anp.sum, [np.nan])
    with np.errstate(all="ignore"), pytest.raises(ValueError, match="no finite"):
        gdlab.sharpness(lambda t: anp.sum(anp.sqrt(t)), [0, 1])


def test_an_objectives_value_gets_the_objectives_advice():
    with pytest.raises(ValueError, match=r"objective\.hessian"):
        gdlab.sharpness(gdlab.LeastSquares([1, 2], [1, 2]).value, [0])
