"""Limits on a diagnosis: counts of evaluations, and the clock behind them."""

import time

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array
from gdlab.objectives.base import Objective, Point, Rows

_WORK = 2e8  # rows × weights × evaluations, for one probe
_ROWS = 200  # assumed of a cost that does not say


class OutOfTimeError(BaseException):
    """The budget is spent. Like an interrupt, it passes any ``except Exception``."""


def affordable(objective: Objective, weights: int, most: int) -> int:
    """Return how many evaluations a probe may make: fewer, on a larger problem."""
    return int(np.clip(_WORK / ((objective.n_examples or _ROWS) * weights), 40, most))


class Metered(Objective):
    """A cost that stops work at a deadline, and is NaN wherever it would raise.

    Probes visit weights that the run never did, where the cost need not be defined.
    """

    def __init__(self, cost: Objective, deadline: float, calls: float = np.inf) -> None:
        self.cost, self.deadline, self.calls = cost, deadline, calls
        self.shape, self.n_examples = cost.shape, cost.n_examples
        self.differentiable = cost.differentiable

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTimeError

    def at(self, theta: Array) -> Point:
        self.check_time()
        self.calls -= 1
        if self.calls < 0:
            raise ValueError("the trial has used all its evaluations")
        theta = np.asanyarray(theta)
        try:
            point = self.cost.at(theta)
        except Exception:
            return Point(theta, np.nan, lambda: np.full(theta.shape, np.nan))

        def gradient() -> Array:
            try:
                return np.array(point.gradient)
            except Exception:
                return np.full(theta.shape, np.nan)

        return Point(theta, point.cost, gradient)

    def hessian(self, theta: ArrayLike) -> Array:
        self.check_time()
        return self.cost.hessian(theta)

    def batch(self, rows: Rows) -> "Metered":
        return Metered(self.cost.batch(rows), self.deadline)
