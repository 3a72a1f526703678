"""A few numbers about each array of weights, taken across one update.

The arithmetic here is common to NumPy's arrays and PyTorch's tensors, so a tensor is
reduced on its own device and only the results are copied.
"""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass, field
from math import nan, prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_MOST_ENTRIES = 2**12


class Sample(NamedTuple):
    """Copies of part of one array's weights and gradient. Either may be None."""

    weights: Any
    gradient: Any


class Errors(NamedTuple):
    """Some rows of a batch: the model's inputs, and the loss's slope at its outputs."""

    step: int
    inputs: NDArray[np.float32]
    slopes: NDArray[np.float32]


@dataclass
class Layer:
    """One array. A size is a mean absolute value, and NaN where it is not known."""

    is_matrix: bool
    rows: int = 0
    size: float = nan  # before the update, where that was seen
    square: float = 0.0  # the sum of the squared weights, likewise
    gradient: float = nan  # over the entries that are not zero
    change: float = nan
    peak: float = nan  # the gradient's largest row
    imbalance: float = nan  # that, over its middle row
    steepest: float = nan  # its largest entry
    copies: bool = False  # whether all its rows, or all its columns, are alike
    silent: NDArray[np.bool_] | None = None  # the units whose gradient is exactly zero
    entries: NDArray[np.float64] | None = None  # a short vector's gradient, in NumPy


@dataclass
class Look:
    """Every array, across the update that ended at ``step``."""

    step: int
    layers: dict[str, Layer] = field(default_factory=dict)
    agreement: float = nan  # the cosine between this gradient and the one before
    slope: float = nan  # the gradient times the update: the change that it predicts
    radial: float = 0.0  # the gradient times the weights: the slope as they all grow


@dataclass
class Wiring:
    """How the parts of a PyTorch loop are joined. Parameters go by their names."""

    steps: int = 0  # calls of optimizer.step()
    momentum: float = 0.0  # the share of each update that the next one keeps
    searches: bool = False  # whether one update spans several gradients, as in L-BFGS
    strangers: int = 0  # the optimiser's parameters that are not the model's
    left_out: set[str] = field(default_factory=set)  # and the other way round
    new: set[str] = field(default_factory=set)  # with PyTorch's initial weights
    frozen: set[str] = field(default_factory=set)  # at the start
    unregistered: str = ""  # the type of a layer that runs but belongs to neither
    ran: dict[str, str] = field(default_factory=dict)  # in order, with layers' types
    passes: Counter[str] = field(default_factory=Counter)  # updates with a gradient
    uncleared: Counter[str] = field(default_factory=Counter)  # and the last one's too
    heard: bool = False  # whether any gradient other than zero has arrived
    input_size: float = nan  # of the largest feature, at the first layer
    faint_inputs: int = 0  # its features that vary, but by a fiftieth of the most
    output_size: float = nan  # at the first step
    operations: set[str] = field(default_factory=set)  # such as "relu", in lower case
    graph_seen: bool = False  # whether the loss was recorded as a tensor
    partial: bool = False  # whether the last layer's outputs stood in for the model's
    classes: int = 0  # of a cross-entropy
    chance: float = nan  # a classifier's accuracy if it guessed
    accuracy: deque[float] = field(default_factory=lambda: deque(maxlen=6))  # of late
    # Of late, its cross-entropy, and that of giving every row the mean probabilities.
    surprise: deque[list[float]] = field(default_factory=lambda: deque(maxlen=6))
    # Of late, how much of the loss turns on the outputs' differences from row to row.
    sway: deque[float] = field(default_factory=lambda: deque(maxlen=6))
    # Of late, how far the targets lie ahead of the input tokens, if they are those.
    shifts: deque[int | None] = field(default_factory=lambda: deque(maxlen=6))
    rows: int = 0  # in the latest batch
    parts: int = 1  # the most batches in one update, each with a share of its sway
    errors: deque[Errors] = field(default_factory=lambda: deque(maxlen=16))  # of late
    ending: str = ""  # the model's last operation, such as "Relu"
    # Of late, the share of the loss's slope on outputs that it holds at a limit.
    held: deque[float] = field(default_factory=lambda: deque(maxlen=6))
    squashed_twice: str = ""  # "Softmax" or "Sigmoid"
    own_backward: str = ""  # the name of an autograd.Function that the user wrote
    # The shape of outputs that met crosswise targets, and the shape that resulted.
    broadcast: tuple[tuple[int, ...], ...] = ()
    one_target: int = 0  # of the first four batches, those pulled to a single number
    # For early batches, the few classes that fill each; none if it is well mixed.
    batch_classes: Counter[frozenset[int]] = field(default_factory=Counter)


class Looks:
    """Looks at the first few updates, and then ever more rarely, up to a limit."""

    _FIRST, _WIDEST_GAP, _MOST = 6, 97, 48  # a prime gap, to be out of step with epochs

    def __init__(self) -> None:
        self.restart({})

    def restart(self, before: dict[str, Sample]) -> None:
        self.taken: list[Look] = []
        self._updates = self._next = 0
        self._before = before

    @property
    def due(self) -> bool:
        """Whether the coming update is one of the two that the next look needs."""
        return self._updates >= self._next - 1

    def on_update(
        self, step: int, samples: Callable[[], dict[str, Sample]]
    ) -> Look | None:
        """Count an update, and return a look at it if one was due."""
        look, now = None, samples() if self.due else {}
        if self._updates == self._next:
            # Units that have parted do not join again.
            copied = all(any(x.copies for x in k.layers.values()) for k in self.taken)
            look = _compare(step, self._before, now, copied)
            self.taken.append(look)
            if len(self.taken) > self._MOST:
                del self.taken[self._MOST // 2]  # the first and the latest stay
            gap = 1 if self._next < self._FIRST else self._next // 3
            self._next += min(gap, self._WIDEST_GAP)
        self._before = now if self.due else {}
        self._updates += 1
        return look


def part_of(array: Any) -> Any:
    """Return a view of every row, but of only some columns if the array is large."""
    table = array.reshape(len(array) if array.ndim else 1, -1)
    stride = min(prod(table.shape) // _MOST_ENTRIES, table.shape[1] // 8)
    # An odd stride is out of step with a kernel's layout.
    return table[:, :: stride | 1] if stride > 1 else table


def _compare(
    step: int, before: dict[str, Sample], after: dict[str, Sample], seek_copies: bool
) -> Look:
    """Measure the update between two sets of samples."""
    look = Look(step)
    old_square = new_square = product = slope = old_slope = length = 0.0
    for name, (weights, gradient) in after.items():
        old = before.get(name, Sample(None, None))
        shape = (gradient if weights is None else weights).shape
        layer = look.layers[name] = Layer(is_matrix=shape[1] > 1, rows=shape[0])
        if gradient is not None:
            heard = int((gradient != 0).sum())
            layer.gradient = float(abs(gradient).sum()) / (heard or 1)
            if old.gradient is None:  # only the first is of use
                rows = sorted(filter(None, abs(gradient).mean(1).tolist())) or [nan]
                layer.peak, layer.steepest = rows[-1], float(abs(gradient).max())
                layer.imbalance = rows[-1] / rows[(len(rows) - 1) // 2]
        if _alike(weights, old.weights):
            weights, change = old.weights, weights - old.weights
            layer.change = _size(change)
            if _alike(gradient, change):
                slope += _dot(gradient, change)
                look.radial += _dot(gradient, weights)
            if _alike(old.gradient, change):
                old_slope += _dot(old.gradient, change)
                length += _dot(change, change)
        if weights is not None:
            layer.size, layer.square = _size(weights), _dot(weights, weights)
            if seek_copies and layer.is_matrix:
                layer.copies = _copies(weights)
            elif seek_copies and shape[0] > 2 and layer.change > 0:
                # Vectors often start constant: they are copies if they move as one.
                layer.copies = _copies(weights) and _copies(change)
        if _alike(gradient, old.gradient):
            product += _dot(gradient, old.gradient)
            old_square += _dot(old.gradient, old.gradient)
            new_square += _dot(gradient, gradient)
    look.agreement = product / ((old_square * new_square) ** 0.5 or nan)
    # A loop that records before it updates has moved along the older gradient.
    along_old = old_slope * old_slope > 0.999 * old_square * length
    if along_old and slope * slope < 0.99 * new_square * length:
        slope = old_slope
    look.slope = slope or nan
    return look


def _size(table: Any) -> float:
    return float(abs(table).sum()) / (prod(table.shape) or nan)


def _dot(one: Any, other: Any) -> float:
    return float(one.ravel().dot(other.ravel()))


def _alike(one: Any, other: Any) -> bool:
    if one is None or other is None:
        return False
    return bool(one.shape == other.shape and one.device == other.device)


def _copies(table: Any) -> bool:
    return any(
        length > 1 and _size(table - first) <= 1e-3 * _size(table)
        for length, first in zip(table.shape, [table[:1], table[:, :1]], strict=True)
    )
