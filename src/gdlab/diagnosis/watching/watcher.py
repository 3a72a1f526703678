"""Keeping a bounded record of somebody else's training loop. It needs only NumPy."""

import sys
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

import gdlab
from gdlab.diagnosis.logs import Log, Series, number
from gdlab.diagnosis.watching.looks import Look, Looks, Sample, Wiring, part_of

_SHORT = 256  # entries of a vector that is kept whole


class Watcher:
    """What :func:`watch` returns. Pass it to :func:`diagnose`, at any time."""

    def __init__(self, model: Any = None, optimizer: Any = None) -> None:
        self._steps = 0
        self._losses, self._validation, self._rates = _Trace(), _Trace(), _Trace()
        self._looks = Looks()
        self._hooks: Any = None
        self._closed = False
        if model is not None or optimizer is not None:
            if "torch" not in sys.modules:
                raise ValueError(
                    "model must be a torch.nn.Module. For any other loop, call watch() "
                    "and pass weights= and gradients= to record"
                )
            from gdlab.diagnosis.watching.torch_hooks import Hooks

            self._hooks = Hooks(model, optimizer, self._looks)

    def record(
        self,
        loss: Any = None,
        *,
        validation: Any = None,
        weights: Mapping[str, Any] | None = None,
        gradients: Mapping[str, Any] | None = None,
    ) -> None:
        """Note one step. Call it once for each batch, after the update.

        Args:
            loss: The number being minimised. In PyTorch, pass the tensor and not its
                ``item()``: its graph shows how it was computed. It is not kept.
            validation: The loss on held-out rows, whenever there is a new one. It may
                be recorded by itself.
            weights: Outside PyTorch, the arrays by name, from the input to the output.
            gradients: Their gradients, by the same names.
        """
        if self._closed:
            raise ValueError("this watcher is closed: call watch again for a new one")
        if loss is None and validation is None:
            raise ValueError("record needs a loss, or validation=")
        for name, arrays in [("weights", weights), ("gradients", gradients)]:
            if arrays is not None and not isinstance(arrays, Mapping):
                raise ValueError(f'{name} must be a dict of arrays, such as {{"W": W}}')
        value = None if loss is None else number(loss, "loss")
        if validation is not None:
            step = self._steps - (loss is None)
            self._validation.add(max(step, 0), number(validation, "validation"))
        if value is None:
            return
        if self._hooks:
            self._hooks.on_record(loss)
            if (rate := self._hooks.learning_rate()) is not None:
                self._rates.add(self._steps, rate)
        elif weights or gradients:
            self._look_at(weights or {}, gradients or {})
        self._losses.add(self._steps, value)
        self._steps += 1

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the losses with the findings marked, and return the axes."""
        return gdlab.plots.training_curve(self, ax=ax)

    def close(self) -> None:
        """Remove the hooks. What was recorded can still be diagnosed and drawn."""
        self._closed = True
        if self._hooks:
            self._hooks.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Watcher of {self._steps} steps{', closed' * self._closed}>"

    def _look_at(
        self, weights: Mapping[str, Any], gradients: Mapping[str, Any]
    ) -> None:
        def samples() -> dict[str, Sample]:
            found = {
                str(name): Sample(_copy(weights, name), _copy(gradients, name))
                for name in {**weights, **gradients}
            }
            return {n: s for n, s in found.items() if any(x is not None for x in s)}

        with np.errstate(all="ignore"):
            look = self._looks.on_update(self._steps, samples)
        for name in gradients if look else ():
            # Which axis of a matrix holds the units is a convention; a bias has one.
            bias = np.squeeze(np.asarray(gradients[name]))
            if look and bias.ndim == 1 and bias.size:
                layer = look.layers[str(name)]
                layer.silent = bias == 0
                layer.entries = bias.astype(float) if len(bias) <= _SHORT else None


def watch(model: Any = None, optimizer: Any = None) -> Watcher:
    """Follow a training loop of your own, so that :func:`diagnose` can judge it.

    Watching changes no result, and its memory does not grow with the run. Use the
    watcher in a ``with`` statement, or call its ``close()``, to remove its hooks.

    Args:
        model: A ``torch.nn.Module``. Leave it out for a loop that is not PyTorch's.
        optimizer: Its ``torch.optim.Optimizer``, unless you update it yourself.

    Returns:
        A :class:`Watcher`, whose ``record(loss)`` is to be called at each step.

    Example:
        >>> watcher, theta = watch(), np.array([1.0, 2.0])
        >>> for _ in range(50):
        ...     loss, gradient = theta @ theta, 2 * theta
        ...     theta = theta + 0.01 * gradient  # the wrong sign
        ...     watcher.record(loss, weights={"θ": theta}, gradients={"θ": gradient})
        >>> gdlab.diagnose(watcher).causes
        ['wrong-gradient']
    """
    return Watcher(model, optimizer)


def evidence_of(watcher: Watcher) -> tuple[Log, list[Look], Wiring | None]:
    """Return the curves, the looks and, for PyTorch, the wiring that a watcher saw."""
    traces = watcher._losses, watcher._validation, watcher._rates
    loss, validation, rates = (trace.series() for trace in traces)
    wiring = watcher._hooks.wiring if watcher._hooks else None
    return Log(loss, validation, rates), watcher._looks.taken, wiring


def _copy(arrays: Mapping[str, Any], name: str) -> Any:
    if (array := arrays.get(name)) is None:
        return None
    try:
        array = np.asarray(array)
        return part_of(array).astype(float) if array.size else None
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name!r} must be an array of numbers: {error}") from None


class _Trace:
    """A series that stays short, by averaging neighbours in pairs whenever it fills.

    The opening is kept whole, since it may hold most of the fall.
    """

    _OPENING, _LONGEST = 32, 4096

    def __init__(self) -> None:
        self._points: list[tuple[float, float]] = []
        self._width, self._count, self._steps, self._total = 1, 0, 0.0, 0.0

    def add(self, step: int, value: float) -> None:
        self._count += 1
        self._steps += step
        self._total += value
        if self._count == self._width:
            self._points += self._pending()
            self._count, self._steps, self._total = 0, 0.0, 0.0
        if len(self._points) == self._LONGEST:
            rest = self._points[self._OPENING :]
            pairs = zip(rest[::2], rest[1::2], strict=True)
            self._points[self._OPENING :] = [
                ((k + m) / 2, (a + b) / 2) for (k, a), (m, b) in pairs
            ]
            self._width *= 2

    def series(self) -> Series:
        return Series(*np.reshape(self._points + self._pending(), (-1, 2)).T)

    def _pending(self) -> list[tuple[float, float]]:
        count = self._count
        return [(self._steps / count, self._total / count)] if count else []
