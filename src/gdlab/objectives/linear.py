"""What all linear models share: scores Xθ, a loss on each, and the chain rule."""

from abc import abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gdlab._blocks import row_blocks
from gdlab._checks import Array, as_data
from gdlab.objectives.base import Objective, Point, Rows


class LinearObjective(Objective):
    """The mean of a loss that sees each example only through its score xᵀθ."""

    shape: tuple[int, ...]
    n_examples: int
    peak_curvature = np.inf  # the most that the loss bends, as a function of the scores

    def __init__(self, X: ArrayLike, y: ArrayLike) -> None:
        self.X, self.y = as_data(X, y)
        self.n_examples = len(self.y)
        self.shape = (self.X.shape[1],)

    @abstractmethod
    def loss(self, scores: Array, y: Array) -> Array:
        """Return each example's loss."""

    @abstractmethod
    def slope(self, scores: Array, y: Array) -> Array:
        """Return the derivative of each example's loss in its score."""

    def at(self, theta: Array) -> Point:
        """J is the mean loss, and ∇J = Xᵀ slopes / n by the chain rule."""
        X, y, n = self.X, self.y, self.n_examples
        scores = self._scores(theta)
        cost = float(np.add.reduce(self.loss(scores, y))) / n
        return Point(theta, cost, lambda: (self.slope(scores, y).T @ X).T / n)

    def _scores(self, theta: Array) -> Array:
        # Xθ, stored a class at a time, which makes sums over the classes far quicker.
        return (theta.T @ self.X.T).T

    def batch(self, rows: Rows) -> Self:
        # Rows of checked data need no second check, so __init__ is bypassed.
        part = object.__new__(type(self))
        part.__dict__.update(self.__dict__, X=self.X[rows], y=self.y[rows])
        part.n_examples = len(part.y)
        return part

    def _solved_step(self, theta: Array) -> Array:
        """Return weights no worse: Newton's step, as if the loss bent at its most.

        It is solved from X, since forming XᵀX would round narrow valleys away.
        """
        sizes = np.fmax(abs(self.X).max(axis=0), 1e-300)
        slopes = self.slope(self._scores(theta), self.y) / self.peak_curvature
        # Columns that agree to eleven digits are taken to differ only by rounding.
        step: Array = np.linalg.lstsq(self.X / sizes, slopes, rcond=1e-11)[0]
        return np.asarray(theta - (step.T / sizes).T)

    def _weighted_gram(self, curvatures: Array) -> Array:
        """Return Xᵀ diag(curvatures) X / n, a block at a time so as not to copy X."""
        roots, gram = np.sqrt(curvatures)[:, None], np.zeros((self.shape[0],) * 2)
        for rows in row_blocks(self.n_examples):
            block = roots[rows] * self.X[rows]
            gram += block.T @ block
        return gram / self.n_examples

    def __repr__(self) -> str:
        rows, columns = self.X.shape
        return f"{type(self).__name__}({rows} × {columns})"
