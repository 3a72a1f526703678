"""The one loop behind every run."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array
from gdlab.objectives.base import Objective, Point
from gdlab.optimizers.base import Optimizer


class Step(NamedTuple):
    """Where descent stands after ``k`` updates."""

    k: int
    """The number of updates made."""
    point: Point
    """The weights, evaluated on the batch that the next update will use."""

    @property
    def theta(self) -> Array:
        """The weights, as a read-only array that no later step changes."""
        return self.point.theta

    @property
    def cost(self) -> float:
        """The cost at ``theta`` on the coming batch (the last one, if none is left)."""
        return self.point.cost


def descend(
    batches: Objective | Iterable[Objective],
    method: Optimizer,
    start: ArrayLike | None = None,
) -> Iterator[Step]:
    """Yield the start, and then one :class:`Step` for each update.

    The loop keeps no history and has no stopping rule: it runs for as long as the
    caller asks and batches last. :func:`minimize` adds both, and detects divergence.

    Args:
        batches: One cost, used for every update, or any iterable of costs, one for
            each update. Each is used before the next is read, so they may
            come from a file that is larger than memory.
        start: The first weights; zeros by default.

    Example:
        >>> from gdlab import GradientDescent, LeastSquares
        >>> chunks = (LeastSquares([x], [2 * x]) for x in (1, 1, 1))
        >>> [step.theta.item() for step in descend(chunks, GradientDescent(0.5))]
        [0.0, 1.0, 1.5, 1.75]
    """
    first, stream = _checked(batches, method)
    theta = first_weights(first, start)
    state = method.start(first, theta)
    one_cost, known = isinstance(batches, Objective), None
    for k, batch in enumerate(stream):
        point = known or batch.at(theta)  # the cost and gradient at θ
        yield Step(k, point)
        moved, state = _pair(method.update(batch, point, state, k), theta)
        theta = _read_only(moved)
        # A line search has already evaluated the new weights, but only on this batch.
        known = moved if one_cost and isinstance(moved, Point) else None
    yield Step(k + 1, batch.at(theta))


def first_weights(objective: Objective, start: ArrayLike | None) -> Array:
    """Return a private, read-only float copy of ``start``, or zeros."""
    if start is None:
        if objective.shape is None:
            raise ValueError(f"start is needed: {objective!r} has no shape of its own")
        start = np.zeros(objective.shape)
    return _read_only(objective._weights(start, "start").copy())


def _read_only(weights: Array | Point) -> Array:
    theta = weights.theta if isinstance(weights, Point) else np.asarray(weights)
    theta.setflags(write=False)
    return theta


def _pair(result: tuple[Array | Point, Any], theta: Array) -> tuple[Array | Point, Any]:
    if result is None or getattr(result, "shape", None) == theta.shape:
        raise ValueError("update must end with: return new_weights, state")
    return result


def _checked(
    batches: Objective | Iterable[Objective], method: Optimizer
) -> tuple[Objective, Iterator[Objective]]:
    """Return the first batch, and a stream of them all."""
    if not isinstance(method, Optimizer):
        raise ValueError(
            f"method must be an optimiser such as GradientDescent(0.1), not {method!r}"
        )
    stream = repeat(batches) if isinstance(batches, Objective) else costs_in(batches)
    if (first := next(stream, None)) is None:
        raise ValueError("the stream of batches is empty; a generator can be read once")
    return first, chain([first], stream)


def costs_in(
    batches: Iterable[Objective], shape: tuple[int, ...] | None = None
) -> Iterator[Objective]:
    """Pass on a stream, making sure that it holds costs of the same weights."""
    for number, batch in enumerate(batches):
        if not isinstance(batch, Objective):
            raise ValueError(
                f"batch {number} of the stream is a {type(batch).__name__}; each must "
                "be a cost, as in (LeastSquares(X, y) for X, y in chunks)"
            )
        shape = shape or batch.shape
        if batch.shape not in (shape, None):
            raise ValueError(
                f"batch {number} of the stream needs weights of shape {batch.shape}, "
                f"not {shape}"
            )
        yield batch
