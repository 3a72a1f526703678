"""The record of one descent."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gdlab._checks import Array
from gdlab.objectives.base import Objective
from gdlab.optimizers.base import Optimizer

Status: TypeAlias = Literal["converged", "max_steps", "diverged"]

_ENDINGS = {
    "converged": "converged after",
    "max_steps": "stopped at max_steps, after",
    "diverged": "diverged after",
}
_ESCAPED = "found no minimum, only weights that grow for no gain, after"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Run:
    """What :func:`minimize` returns. Neither it nor its arrays can be changed.

    Attributes:
        path: The recorded weights. The first is the start, the last is ``theta``.
        costs: ``costs[i]`` is the full cost at ``path[i]``.
        steps: ``steps[i]`` is the number of updates that led to ``path[i]``.
        status: ``"converged"``, ``"max_steps"`` or ``"diverged"``.
        escaped: Whether it stopped short of converging because weights grew for no
            gain, as they do on a plateau, or if the cost has a limit but no minimum.
        batch_size: Rows in a batch, or ``None`` for the full batch or a stream.
        shuffle: Whether batches came in random order.
        replace: Whether their rows were drawn with replacement.
        streamed: Whether the batches came from the caller's own stream.
    """

    objective: Objective
    method: Optimizer
    path: Array
    costs: Array
    steps: NDArray[np.int64]
    status: Status
    batch_size: int | None = None
    shuffle: bool = True
    replace: bool = False
    streamed: bool = False
    escaped: bool = False

    def __post_init__(self) -> None:
        for record in (self.path, self.costs, self.steps):
            record.setflags(write=False)

    @property
    def theta(self) -> Array:
        """The last weights."""
        return self.path[-1, ...]

    @property
    def n_steps(self) -> int:
        """The number of updates that led to ``theta``."""
        return int(self.steps[-1])

    def __repr__(self) -> str:
        weights = np.array2string(
            self.theta.ravel(),
            threshold=8,
            separator=", ",
            formatter={"float_kind": "{:.4g}".format},
        )
        steps = f"{self.n_steps} step{'' if self.n_steps == 1 else 's'}"
        ending = _ESCAPED if self.escaped else _ENDINGS[self.status]
        return (
            f"Run: {ending} {steps}\n"
            f"  {self.method!r} on {self.objective!r}\n"
            f"  cost   {self.costs[0]:.5g} → {self.costs[-1]:.5g}\n"
            f"  theta  {weights}"
        )
