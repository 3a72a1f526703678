"""Newton's step, with the curvature read from the last few gradients."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from gdlab._checks import Array, check_count
from gdlab.objectives.base import Objective, Point
from gdlab.optimizers.base import Optimizer, require_smooth
from gdlab.optimizers.line_search import backtrack, try_move

# A step s, the change y that it made to the gradient, and sᵀy; oldest first.
Pairs: TypeAlias = tuple[tuple[Array, Array, float], ...]


@dataclass(frozen=True)
class LBFGS(Optimizer):
    """Limited-memory BFGS: θ ← θ − t B∇J, where B stands in for H⁻¹.

    A step s changes the gradient by y ≈ Hs, so B is made to turn each recent y back
    into its s. It is never stored as a matrix, and a line search finds t.

    Args:
        memory: The number of past steps to keep.
    """

    memory: int = 10

    def __post_init__(self) -> None:
        check_count(self.memory, "memory")

    def start(self, objective: Objective, theta: Array) -> Pairs:
        require_smooth(objective, self)
        return ()

    def update(
        self, objective: Objective, point: Point, state: Pairs | Point, k: int
    ) -> tuple[Point, Pairs | Point]:
        if state is point:
            return point, state  # it was stuck here, and would be again
        past = () if isinstance(state, Point) else state
        moved = _search(objective, point, -_two_loops(point.gradient, past))
        s, y = moved.theta - point.theta, moved.gradient - point.gradient
        curvature = float(np.vdot(s, y))
        pairs = (*past, (s, y, curvature)) if curvature > 0 else ()
        stuck = not (past or s.any())  # even along the plain gradient
        return moved, moved if stuck else pairs[-self.memory :]


def _two_loops(gradient: Array, pairs: Pairs) -> Array:
    """Return B∇J. With nothing remembered, it is the gradient at length 1."""
    move, shares = gradient.copy(), []
    if not pairs:
        return move / (float(np.linalg.norm(move)) or 1.0)
    for s, y, curvature in reversed(pairs):
        shares.append(np.vdot(s, move) / curvature)
        move -= shares[-1] * y
    _, y, curvature = pairs[-1]
    move *= curvature / np.vdot(y, y)
    for s, y, curvature in pairs:
        move += (shares.pop() - np.vdot(y, move) / curvature) * s
    return move


def _search(objective: Objective, point: Point, move: Array) -> Point:
    """Shorten the move until the cost falls, or lengthen it until the slope eases."""
    moved = backtrack(objective, point, move, shrink=0.5, sufficient=1e-4)
    move = moved.theta - point.theta
    while np.vdot(moved.gradient, move) < 0.9 * np.vdot(point.gradient, move) < 0:
        move = 2 * move
        further = try_move(objective, point, move, last=False)
        if not -np.inf < further.cost <= moved.cost:
            break
        moved = further
    return moved
