"""Cutting a cost into batches, epoch after epoch."""

from collections.abc import Iterator
from itertools import repeat
from typing import cast

import numpy as np

from gdlab._checks import Seed, as_generator, check_count
from gdlab.objectives.base import Objective, Rows


def batches(
    objective: Objective,
    batch_size: int | None,
    *,
    shuffle: bool = True,
    replace: bool = False,
    seed: Seed = 0,
) -> Iterator[Objective]:
    """Return an endless stream of costs, each a mean over one batch of rows.

    Args:
        objective: The cost over all rows.
        batch_size: Rows in a batch. An epoch's last batch may be short, and is then
            noisier. ``None``, or as many rows as there are or more, gives the full
            batch every time.
        shuffle: Put the rows in a new random order for each epoch.
        replace: Draw every row independently at random, in place of epochs.
        seed: A whole number or a NumPy ``Generator``.

    Example:
        >>> from gdlab import LeastSquares
        >>> stream = batches(LeastSquares(range(10), range(10)), 4)
        >>> [next(stream).n_examples for _ in range(4)]
        [4, 4, 2, 4]
    """
    rng = as_generator(seed)
    if replace and not shuffle:
        raise ValueError("replace=True draws rows at random, so it needs shuffle=True")
    if steps_per_epoch(objective, batch_size) == 1:
        return repeat(objective)
    n, size = cast(int, objective.n_examples), cast(int, batch_size)
    if replace:
        return (objective.batch(rng.integers(n, size=size)) for _ in repeat(None))
    return map(objective.batch, _epochs(n, size, rng if shuffle else None))


def steps_per_epoch(objective: Objective, batch_size: int | None) -> int:
    """Return the number of batches that it takes to see every row once."""
    if batch_size is None:
        return 1
    check_count(batch_size, "batch_size")
    if objective.n_examples is None:
        raise ValueError(
            f"batch_size needs a cost over rows of data, and {objective!r} has none; "
            "give them as Function(f, data=(X, y))"
        )
    return len(range(0, objective.n_examples, batch_size))


def _epochs(n: int, size: int, rng: np.random.Generator | None) -> Iterator[Rows]:
    while True:
        order = None if rng is None else rng.permutation(n)
        for first in range(0, n, size):
            rows = slice(first, first + size)
            yield rows if order is None else order[rows]
