"""Run a cost under autograd, and tell autograd's failures from the cost's own."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import autograd
import numpy as np
from autograd.tracer import isbox

from gdlab._checks import Array
from gdlab.finite_differences import UNDEFINED
from gdlab.objectives import advice

Cost: TypeAlias = Callable[[Array], Any]
T = TypeVar("T")


def explained(attempt: Callable[[], T], cost: Cost, theta: Array) -> T:
    """Return ``attempt()``. If it fails and the plain cost does not, blame autograd."""
    with np.errstate(all="ignore"):
        try:
            return attempt()
        except Exception as error:
            failure = error
        cost(theta.copy())  # a bug in the cost itself surfaces here, as itself
    raise ValueError(advice.cannot_trace(failure)) from failure


def trace(cost: Cost, theta: Array) -> tuple[Any, Callable[[], Array]]:
    """Return the cost at ``theta``, and a function that gives its gradient."""
    value, backward = explained(lambda: _record(cost, theta), cost, theta)
    if backward is None:
        return cost(theta.copy()), lambda: _untraced_gradient(cost, theta)
    return value, lambda: explained(
        lambda: np.asarray(backward(np.ones_like(value)), dtype=float), cost, theta
    )


def traced_hessian(cost: Cost, theta: Array) -> Array:
    """Return the second derivatives, with a row for each of ``theta.ravel()``."""
    if explained(lambda: _record(cost, theta), cost, theta)[1] is None:
        return np.diag(_untraced_gradient(cost, theta).ravel())  # zeros, or an error
    second = explained(lambda: autograd.hessian(cost)(theta), cost, theta)
    return np.reshape(second, (theta.size, theta.size))


def _record(cost: Cost, theta: Array) -> tuple[Any, Callable[[Any], Any] | None]:
    """Return the value and the backward sweep, or None if the weights left no trace."""
    traced = False

    def watched(weights: Any) -> Any:
        nonlocal traced
        result = cost(weights)
        traced = isbox(result)
        return result if traced else weights  # which spares us autograd's warning

    backward, value = autograd.make_vjp(watched)(theta)
    return value, backward if traced else None


def _untraced_gradient(cost: Cost, theta: Array) -> Array:
    """Return zeros on a level branch of a cost; refuse one that is never traced."""
    reach = np.random.default_rng(0).normal(size=theta.shape) * (1 + abs(theta))
    values = set()
    for distance in (0, 1e-3, -1e-3, 1, -1, 1e3, -1e3):
        probe = np.asarray(theta + distance * reach)
        try:
            with np.errstate(all="ignore"):
                if _record(cost, probe)[1] is not None:
                    return np.zeros(theta.shape)
                values.add(np.asarray(cost(probe)).item())
        except UNDEFINED:
            continue  # the cost need not be defined there
    if np.isfinite(list(values)).sum() > 1:
        raise ValueError(advice.NO_GRADIENT)
    return np.zeros(theta.shape)
