"""Costs for predicting a class."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array, as_matrix, as_numbers, check_count
from gdlab.objectives.linear import LinearObjective


def sigmoid(scores: ArrayLike) -> Array:
    """Return σ(z) = 1 / (1 + exp(−z)) for each score, without overflow.

    Example:
        >>> sigmoid([-1000, 0, 1000])
        array([0. , 0.5, 1. ])
    """
    return _sigmoid(as_numbers(scores, "scores"))


def softmax(scores: ArrayLike) -> Array:
    """Turn each row of scores into probabilities that sum to 1, without overflow.

    A score of −∞ rules its class out.

    Example:
        >>> softmax([1000, 1001, -np.inf]).round(3)
        array([0.269, 0.731, 0.   ])
    """
    checked = as_numbers(scores, "scores", also=-np.inf)
    if np.isinf(checked).all(axis=-1).any():
        raise ValueError("scores has a row in which every class is ruled out by -inf")
    return _softmax(checked)


class Logistic(LinearObjective):
    """The mean cross-entropy of the probabilities p = σ(Xθ).

    An example's loss is log(1 + exp(−m)), where its *margin* m is its score, negated
    if its label is 0. The gradient is Xᵀ(p − y) / n, and the Hessian is
    Xᵀ diag(p(1 − p)) X / n.

    Args:
        X: One example a row, used as given.
        y: 0 or 1, or a boolean, for each row.

    Example:
        >>> Logistic([1], [0]).value([1000])
        1000.0
    """

    peak_curvature = 0.25  # of p(1 − p)

    def __init__(self, X: ArrayLike, y: ArrayLike) -> None:
        super().__init__(X, y)
        _refuse_labels(
            self.y, (self.y != 0) & (self.y != 1), "0 or 1; try y == positive_class"
        )

    def loss(self, scores: Array, y: Array) -> Array:
        return _softplus(_wrong_way(y) * scores)

    def slope(self, scores: Array, y: Array) -> Array:
        return _wrong_way(y) * _sigmoid(_wrong_way(y) * scores)  # p − y

    def hessian(self, theta: ArrayLike) -> Array:
        small = np.exp(-np.abs(self.X @ self._weights(theta)))
        return self._weighted_gram(small / (1 + small) ** 2)  # p(1 − p)


class Softmax(LinearObjective):
    """The mean cross-entropy of the probabilities P = softmax(XΘ).

    The weights Θ are a matrix with a column for each class. The gradient is
    Xᵀ(P − Y) / n, where Y holds the labels as one-hot rows.

    Args:
        X: One example a row, used as given.
        y: Each row's class, numbered from 0; or the one-hot matrix Y.
        n_classes: The number of classes, if ``y`` might lack the last ones.
    """

    peak_curvature = 0.5  # twice Logistic's, since two scores can move apart at once

    def __init__(
        self, X: ArrayLike, y: ArrayLike, n_classes: int | None = None
    ) -> None:
        labels = as_matrix(y, "y")
        if labels.shape[1] > 1:
            if not (np.isin(labels, [0, 1]).all() and (labels.sum(axis=1) == 1).all()):
                raise ValueError("y has several columns, so each row must be one-hot")
            labels, n_classes = labels.argmax(axis=1), n_classes or labels.shape[1]
        super().__init__(X, labels)
        if n_classes is None:
            n_classes = _count_classes(self.y)
        check_count(n_classes, "n_classes", least=2)
        wrong = (self.y % 1 != 0) | (self.y < 0) | (self.y >= n_classes)
        _refuse_labels(self.y, wrong, f"a whole number from 0 to {n_classes - 1}")
        self.shape = (self.X.shape[1], n_classes)

    def loss(self, scores: Array, y: Array) -> Array:
        return _minus_log_softmax(scores, y)

    def slope(self, scores: Array, y: Array) -> Array:
        return _minus_one_hot(_softmax(scores), y)

    def hessian(self, theta: ArrayLike) -> Array:
        P = _softmax(self._scores(self._weights(theta)))
        blocks = np.zeros(self.shape + self.shape)
        # Each pair of classes adds the Hessian of a two-class problem.
        for a, b in combinations(range(P.shape[1]), 2):
            gram = self._weighted_gram(P[:, a] * P[:, b])
            blocks[:, a, :, b] = blocks[:, b, :, a] = -gram
            blocks[:, a, :, a] += gram
            blocks[:, b, :, b] += gram
        return blocks.reshape(np.prod(self.shape), -1)


# Each of these is the plain formula, arranged so that nothing overflows and a tiny
# loss or slope keeps its digits.


def _wrong_way(y: Array) -> Array:
    return 1 - 2 * y  # the sign of a score that points to the other class


def _softplus(z: Array) -> Array:
    logs: Array = np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))  # log(1 + exp(z))
    return logs


def _sigmoid(z: Array) -> Array:
    small: Array = np.exp(-np.abs(z))
    above: Array = np.maximum(small, z >= 0)  # 1, or exp(z) where z is negative
    return above / (1 + small)


def _softmax(scores: Array) -> Array:
    powers: Array = np.exp(scores - scores.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def _minus_log_softmax(scores: Array, y: Array) -> Array:
    """Return −log p = (top − own score) + log Σ exp(score − top), for each row."""
    own, top = _own(y), scores.max(axis=1)
    powers, behind = np.exp(scores - top[:, None]), top - scores[own]
    powers[own] = np.expm1(-behind)  # its power less 1, which log1p puts back
    losses: Array = behind + np.log1p(powers.sum(axis=1))
    return losses


def _minus_one_hot(P: Array, y: Array) -> Array:
    """Turn P into P − Y, in place."""
    own = _own(y)
    P[own] = 0
    P[own] = -P.sum(axis=1)  # p − 1 is minus the other probabilities
    return P


def _own(y: Array) -> tuple[np.ndarray, np.ndarray]:
    return np.arange(len(y)), y.astype(int)


def _count_classes(y: Array) -> int:
    seen, implied = len(np.unique(y)), max(2, int(y.max()) + 1)
    if seen == 1:
        raise ValueError("y has only one class; give n_classes if that is meant")
    if implied > max(100, 10 * seen):
        raise ValueError(
            f"y implies {implied:,} classes, but has only {seen:,} different values. "
            "Number them from 0 with np.unique(y, return_inverse=True)[1], use "
            "LeastSquares if y is a quantity, or give n_classes if that is meant"
        )
    return implied


def _refuse_labels(labels: Array, wrong: np.ndarray, allowed: str) -> None:
    if wrong.any():
        row = wrong.argmax()
        raise ValueError(f"y has {labels[row]:g} at row {row}, but must be {allowed}")
