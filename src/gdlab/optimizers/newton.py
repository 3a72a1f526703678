"""Steps that use the curvature."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gdlab._checks import Array, check_count
from gdlab.objectives.base import Objective, Point
from gdlab.optimizers.base import Optimizer, require_smooth
from gdlab.optimizers.line_search import backtrack

MAX_NEWTON_WEIGHTS = 2000  # past this, one solve with the Hessian takes seconds
_FLAT = 1e-13  # curvature below this share of the largest is taken for rounding noise


@dataclass(frozen=True)
class Newton(Optimizer):
    """Damped Newton: θ ← θ − t H⁻¹∇J, with t halved from 1 until the cost falls.

    A singular Hessian does no harm: flat directions are left alone unless the cost
    slopes along them. Negative curvature is taken as positive, so steps lead downhill.

    Args:
        refinements: Further steps, within each update, that reuse its Hessian. They
            are cheap, and they win back the digits that forming XᵀX loses.
    """

    refinements: int = 0

    def __post_init__(self) -> None:
        check_count(self.refinements, "refinements", least=0)

    def start(self, objective: Objective, theta: Array) -> None:
        require_smooth(objective, self)

    def update(
        self, objective: Objective, point: Point, state: None, k: int
    ) -> tuple[Point, None]:
        solve = _solver(objective.hessian(point.theta))
        for _ in range(1 + self.refinements):
            move = -solve(point.gradient.ravel()).reshape(point.theta.shape)
            point = backtrack(objective, point, move, shrink=0.5, sufficient=1e-4)
        return point, None


def _solver(hessian: Array) -> Callable[[Array], Array]:
    if not np.isfinite(hessian).all():
        return lambda gradient: gradient  # no curvature to go by: a plain gradient step
    # With a unit diagonal, "flat" does not depend on the units of the weights.
    scale = np.sqrt(np.abs(np.diag(hessian)))
    scale[scale == 0] = 1
    curvatures, directions = np.linalg.eigh(hessian / scale / scale[:, None])
    curvatures = np.abs(curvatures)
    flat = curvatures <= _FLAT * curvatures.max()
    curvatures[flat] = 1  # a plain gradient step

    def solve(gradient: Array) -> Array:
        move: Array = directions @ (directions.T @ (gradient / scale) / curvatures)
        return move / scale

    return solve
