"""The greatest curvature of a cost, found without forming its Hessian."""

from collections.abc import Callable
from typing import Any

import numpy as np
from autograd import make_hvp
from numpy.typing import ArrayLike

from gdlab._checks import Array, as_numbers, check_number
from gdlab.objectives.base import Objective


def sharpness(
    cost: Callable[[Array], Any], theta: ArrayLike, *, tol: float = 1e-6
) -> float:
    """Return λ_max, the largest eigenvalue of the Hessian at ``theta``.

    This is Lanczos's method. It finds the greatest curvature within the span of
    u, Hu, H²u, ..., for a random u, and each new direction costs one Hessian-vector
    product. Unlike power iteration, it is not misled by a negative curvature.

    Args:
        cost: A function of the weights, written with ``autograd.numpy``.
        theta: The weights, an array of any shape.
        tol: The search ends once ‖Hu − λu‖ is this share of the largest curvature,
            of either sign, that it has met.

    Example:
        >>> round(sharpness(lambda t: t[0] ** 2 - 5 * t[1] ** 2, [1, 1]), 6)
        2.0
    """
    if not callable(cost) or isinstance(getattr(cost, "__self__", None), Objective):
        raise ValueError(
            f"cost must be a plain function of the weights, not {cost!r}. For a small "
            "objective, use np.linalg.eigvalsh(objective.hessian(theta))[-1]"
        )
    check_number(tol, "tol")
    weights = as_numbers(theta, "theta")
    hessian_times = make_hvp(cost)(weights)[0]

    basis = products = np.empty((0, weights.size))
    miss = np.random.default_rng(0).normal(size=weights.size)
    while len(basis) < weights.size:
        u = miss - basis.T @ (basis @ miss)
        u /= np.linalg.norm(u)
        product = np.ravel(hessian_times(u.reshape(weights.shape)))
        if not np.isfinite(product).all():
            raise ValueError("cost has no finite second derivatives at theta")
        basis, products = np.vstack([basis, u]), np.vstack([products, product])
        curvatures, mixtures = np.linalg.eigh(basis @ products.T)
        miss = mixtures[:, -1] @ (products - curvatures[-1] * basis)
        if np.linalg.norm(miss) <= tol * np.abs(curvatures).max():
            break
    return float(curvatures[-1])
