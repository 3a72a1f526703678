"""Finding a step by trying it."""

import math
from dataclasses import dataclass

import numpy as np

from gdlab._checks import Array, check_number
from gdlab.finite_differences import UNDEFINED, or_nan
from gdlab.objectives.base import Objective, Point
from gdlab.optimizers.base import Optimizer, require_smooth

_SHORTEST = 1e-30  # as a fraction of the first trial
_ROUNDING = 1e-11  # a relative change of cost that may be no more than noise


@dataclass(frozen=True)
class Backtracking(Optimizer):
    """Gradient descent that shrinks α, at each step, until the cost falls enough.

    Enough means by at least ``sufficient`` × α ‖∇J‖², which is Armijo's condition.

    Args:
        initial: The first α to try, at every step.
        shrink: What α is multiplied by after a failed trial.
        sufficient: The share of the fall promised by the gradient that is demanded.
    """

    initial: float = 1.0
    shrink: float = 0.5
    sufficient: float = 0.5

    def __post_init__(self) -> None:
        check_number(self.initial, "initial")
        check_number(self.shrink, "shrink", below=1)
        check_number(self.sufficient, "sufficient", below=1)

    def start(self, objective: Objective, theta: Array) -> None:
        require_smooth(objective, self)

    def update(
        self, objective: Objective, point: Point, state: None, k: int
    ) -> tuple[Point, None]:
        move = -self.initial * point.gradient
        return backtrack(objective, point, move, self.shrink, self.sufficient), None


def backtrack(
    objective: Objective, point: Point, move: Array, shrink: float, sufficient: float
) -> Point:
    """Shorten ``move`` until it meets Armijo's condition; stay put if it never does."""
    slope, t = float(np.vdot(point.gradient, move)), 1.0
    while t > _SHORTEST:
        trial = try_move(objective, point, t * move, last=t * shrink <= _SHORTEST)
        change = trial.cost - point.cost
        if abs(change) <= _ROUNDING * abs(point.cost):
            # Costs no longer tell the points apart, but the mean slope between does.
            change = t * (slope + _slope_at(trial, move)) / 2
        if change <= sufficient * t * slope:
            return trial
        t *= shrink
    return point


def try_move(objective: Objective, point: Point, move: Array, *, last: bool) -> Point:
    """Evaluate a trial. An error means "too far", unless no shorter move is left."""
    theta = np.asarray(point.theta + move)
    try:
        return objective.at(theta)
    except UNDEFINED:
        if last or abs(move).max() <= _ROUNDING * abs(theta).max():
            raise
        return Point(theta, math.nan, lambda: math.nan * theta)


def _slope_at(trial: Point, move: Array) -> float:
    return float(np.vdot(or_nan(lambda _: trial.gradient, trial.theta), move))
