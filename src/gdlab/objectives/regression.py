"""Costs for predicting a number."""

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array, check_number
from gdlab.objectives.base import Point
from gdlab.objectives.linear import LinearObjective


class LeastSquares(LinearObjective):
    """Half the mean squared error: J(θ) = ‖Xθ − y‖² / 2n.

    The gradient is Xᵀ(Xθ − y) / n and the Hessian is XᵀX / n.

    Args:
        X: One example a row, used as given: see :func:`add_intercept`. Float64
            data is shared, not copied, and is kept as the attribute ``X``.
        y: One target for each row, paired by position, and kept as ``y``.

    Example:
        >>> cost = LeastSquares([[1, 1], [1, 2], [1, 3]], [3, 5, 7])
        >>> cost.value([1, 2])
        0.0
    """

    peak_curvature = 1.0

    def loss(self, scores: Array, y: Array) -> Array:
        return (scores - y) ** 2 / 2

    def slope(self, scores: Array, y: Array) -> Array:
        return scores - y

    def hessian(self, theta: ArrayLike) -> Array:
        self._weights(theta)  # checked, although H does not depend on it
        return self.X.T @ self.X / self.n_examples

    def at(self, theta: Array) -> Point:
        if type(self) is not LeastSquares:  # a subclass may have another loss
            return super().at(theta)
        # The same loss and slope from one array of residuals, which is quicker.
        X, n, r = self.X, self.n_examples, self.X @ theta
        r -= self.y
        return Point(theta, float(r @ r) / (2 * n), lambda: X.T @ r / n)


class AbsoluteError(LinearObjective):
    """The mean absolute error: J(θ) = Σ ``|xᵀθ − y|`` / n.

    It has a corner wherever a residual is zero. There the "gradient"
    Xᵀ sign(Xθ − y) / n takes that example's slope as 0. It seldom shrinks to zero
    near the minimum, so a run needs a decaying step and usually ends at ``max_steps``.
    """

    differentiable = False

    def loss(self, scores: Array, y: Array) -> Array:
        return np.abs(scores - y)

    def slope(self, scores: Array, y: Array) -> Array:
        return np.sign(scores - y)


class Huber(LinearObjective):
    """Squared error for small residuals, and absolute error for large ones.

    A residual r costs r² / 2 up to the threshold τ, and τ(``|r|`` − τ / 2) beyond it.
    The gradient is Xᵀ clip(r, −τ, τ) / n, and τ is in the units of ``y``.
    """

    peak_curvature = 1.0

    def __init__(self, X: ArrayLike, y: ArrayLike, threshold: float = 1.0) -> None:
        super().__init__(X, y)
        check_number(threshold, "threshold")
        self.threshold = threshold

    def loss(self, scores: Array, y: Array) -> Array:
        r, tau = np.abs(scores - y), self.threshold
        return np.where(r <= tau, r**2 / 2, tau * (r - tau / 2))

    def slope(self, scores: Array, y: Array) -> Array:
        return np.clip(scores - y, -self.threshold, self.threshold)

    def hessian(self, theta: ArrayLike) -> Array:
        residuals = self.X @ self._weights(theta) - self.y
        return self._weighted_gram(np.where(abs(residuals) <= self.threshold, 1.0, 0))
