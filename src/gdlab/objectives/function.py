"""Any cost that can be written as a Python function."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array, as_numbers
from gdlab.finite_differences import hessian_from
from gdlab.objectives.advice import NAN_GRADIENT
from gdlab.objectives.base import Objective, Point, Rows
from gdlab.objectives.tracing import trace, traced_hessian
from gdlab.stopping import has_blown_up


class Function(Objective):
    """A cost given as a function, and differentiated by autograd unless told how.

    Args:
        f: Takes the weights, an array of any shape, and returns one number. Write it
            with ``autograd.numpy`` if no gradient is given. Outside its domain it
            may return NaN or infinity, or raise an error as ``math.log`` does. A line
            search steps back from either. If an error stops a fixed step, or bars
            every shorter one, it is raised.
        gradient: Takes the same arguments and returns the gradient.
        data: Arrays with one example a row, passed after the weights, as in
            ``f(theta, X, y)``. With them the cost can be split into batches, for which
            ``f`` should return a mean over the rows that it is given, not a sum.

    Raises:
        ValueError: Naming the likely rewrite, when autograd cannot trace ``f``, finds
            no gradient although ``f`` varies, or gives NaN where ``f`` is finite.

    Example:
        >>> bowl = Function(lambda theta: theta[0] ** 2 + 3 * theta[1] ** 2)
        >>> bowl.gradient([1, 1])
        array([2., 6.])
    """

    def __init__(
        self,
        f: Callable[..., Any],
        gradient: Callable[..., ArrayLike] | None = None,
        *,
        data: Sequence[ArrayLike] = (),
    ) -> None:
        if not callable(f):
            raise ValueError(f"f must be a function of the weights, not {f!r}")
        if gradient is not None and not callable(gradient):
            raise ValueError(f"gradient must be a function or None, not {gradient!r}")
        if not isinstance(data, tuple | list):
            raise ValueError("data must be a tuple of arrays, such as (X, y)")
        self._f, self._gradient = f, gradient
        self._data = [_examples(part, f"data[{i}]") for i, part in enumerate(data)]
        lengths = [len(part) for part in self._data]
        if len(set(lengths)) > 1:
            raise ValueError(f"data must have equal numbers of rows, not {lengths}")
        self.n_examples = lengths[0] if lengths else None

    def value(self, theta: ArrayLike) -> float:
        return _one_number(self._cost(self._weights(theta).copy()))

    def at(self, theta: Array) -> Point:
        if self._gradient is not None:
            cost = _one_number(self._cost(theta.copy()))
            return Point(theta, cost, lambda: self._given_gradient(theta))
        value, backward = trace(self._cost, theta)
        cost = _one_number(value)

        def gradient() -> Array:
            slopes = backward()
            if np.isnan(slopes).any() and not has_blown_up(self, theta, cost):
                raise ValueError(NAN_GRADIENT)
            return slopes

        return Point(theta, cost, gradient)

    def hessian(self, theta: ArrayLike) -> Array:
        weights = self._weights(theta)
        try:
            return traced_hessian(self._cost, weights)
        except ValueError:
            if self._gradient is None:
                raise
        return hessian_from(self._given_gradient, weights)

    def batch(self, rows: Rows) -> Self:
        if not self._data:
            super().batch(rows)
        part = copy(self)
        part._data = [examples[rows] for examples in self._data]
        part.n_examples = len(part._data[0])
        return part

    def _check_start(self, start: Point) -> None:
        """Refuse autograd's NaN at the user's own point, where no run is to blame."""
        finite = self._gradient is None and math.isfinite(start.cost)
        if finite and np.isnan(start.gradient).any():
            raise ValueError(NAN_GRADIENT)

    def _cost(self, theta: Array) -> Any:
        return self._f(theta, *self._data)

    def _given_gradient(self, theta: Array) -> Array:
        assert self._gradient is not None
        slopes = np.array(self._gradient(theta.copy(), *self._data), dtype=float)
        if slopes.shape != theta.shape and not slopes.size == theta.size == 1:
            raise ValueError(
                f"gradient returned shape {slopes.shape} for weights of "
                f"shape {theta.shape}; the two must match"
            )
        return slopes.reshape(theta.shape)

    def __repr__(self) -> str:
        return f"Function({getattr(self._f, '__name__', type(self._f).__name__)})"


def _examples(values: ArrayLike, name: str) -> np.ndarray:
    checked = as_numbers(values, name)
    if checked.ndim == 0:
        raise ValueError(f"{name} must have one example a row, not be one number")
    # Whole numbers stay whole, since a cost may use labels as indices.
    original = np.asarray(values).view()
    original.setflags(write=False)
    return original if original.dtype.kind in "iu" else checked


def _one_number(cost: Any) -> float:
    if isinstance(cost, tuple) and len(cost) > 1:
        raise ValueError(
            "f must return one number, but returned a tuple; "
            "give a gradient as a second function, Function(f, gradient)"
        )
    array = np.asarray(cost)
    if array.size != 1:
        raise ValueError(
            f"f must return one number, but returned shape {array.shape}; "
            "take the mean over the examples"
        )
    if array.dtype.kind not in "fiu":
        raise ValueError(f"f must return a real number, but returned {cost!r}")
    return float(array.item())
