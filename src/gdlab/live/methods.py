"""Whatever a reader offers as an optimiser, and how a run of it ends."""

import math
import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, fields, is_dataclass, replace
from inspect import Parameter, signature
from itertools import islice
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array, check_number
from gdlab.loop import descend
from gdlab.objectives.base import Objective, Point
from gdlab.optimizers.base import Optimizer
from gdlab.optimizers.gradient_descent import GradientDescent
from gdlab.stopping import DIVERGENCE_FACTOR

_ON_REQUEST = ("rate", "state", "k", "objective")
_GRADIENT = r"g|d_?(j|w|theta)|slopes?|(.*_)?grad(ient)?s?(_.*)?"
_WEIGHTS = r"w|x|theta|weights?|param(eter)?s?"
_RATE = r"lr|alpha|eta|α|η|learning_?rate|step_?size"


class Family(NamedTuple):
    """One method at any learning rate. ``make`` gives a fresh optimiser for a run."""

    make: Callable[[float], Optimizer]
    has_rate: bool = True
    rate: float | None = None  # the reader's own choice

    @property
    def is_descent(self) -> bool:
        """Whether it is plain gradient descent, whose safe rates can be foretold."""
        return self.has_rate and all(
            self.make(r) == GradientDescent(r) for r in (0.1, 0.5)
        )


class Trail(NamedTuple):
    """The finite part of a run, and why it stopped."""

    path: Array
    costs: Array
    ending: Literal["finished", "diverged", "undefined", "NaN", "failed"]
    error: Exception | None = None

    @property
    def went_down(self) -> bool:
        return self.ending == "finished" and self.costs[-1] <= self.costs[0]


@dataclass(frozen=True)
class StepFunction(Optimizer):
    """``step(theta, gradient)``, which may also name any of ``_ON_REQUEST``."""

    step: Callable[..., ArrayLike]
    wanted: tuple[str, ...]
    rate: float

    def start(self, objective: Objective, theta: Array) -> dict[str, Any]:
        return {}

    def update(
        self, objective: Objective, point: Point, state: dict[str, Any], k: int
    ) -> tuple[Array, dict[str, Any]]:
        offered = {"rate": self.rate, "state": state, "k": k, "objective": objective}
        extras = {name: offered[name] for name in self.wanted}
        # Copies both ways, so that changing an array in place spoils no record.
        moved = self.step(point.theta.copy(), point.gradient.copy(), **extras)
        try:
            theta = np.array(moved)
        except ValueError:
            theta = np.empty(0)
        if theta.shape != (2,) or theta.dtype.kind not in "fiu":
            raise ValueError(
                f"step must return the two new weights, but returned {moved!r}. "
                "Keep anything else in the dictionary state"
            )
        return theta.astype(float), state


def family(method: object) -> Family:
    """Accept an optimiser, a function from a rate to one, or a step function."""
    if isinstance(method, Optimizer):
        return _of_optimizer(method)
    if not callable(method):
        raise ValueError(
            "method must be an optimiser such as Adam(0.1), or a function "
            f"step(theta, gradient) that returns the new weights, not {method!r}"
        )
    parameters = list(signature(method).parameters.values())
    needed = [p for p in parameters if p.default is Parameter.empty]
    if isinstance(method, type):
        takes_rate = needed or "learning_rate" in signature(method).parameters
        return Family(method) if takes_rate else family(method())
    return Family(method) if len(needed) <= 1 else step_family(method)


def step_family(step: Callable[..., ArrayLike]) -> Family:
    """Accept a step function. The default of its ``rate`` is the reader's choice."""
    _check_parameters(step)
    parameters = signature(step).parameters
    extras = list(parameters.values())[2:]
    unknown = [p for p in extras if p.name not in _ON_REQUEST and p.default is p.empty]
    if unknown or len(parameters) < 2 or set(list(parameters)[:2]) & set(_ON_REQUEST):
        raise ValueError(
            "step must take the weights and the gradient, and then any of "
            f"{', '.join(_ON_REQUEST)}, but it takes ({', '.join(parameters)})"
        )
    wanted = tuple(p.name for p in extras if p.name in _ON_REQUEST)
    rate = parameters["rate"].default if "rate" in wanted else None
    if rate in (None, Parameter.empty):
        rate = None
    else:
        check_number(rate, "rate")
    return Family(lambda rate: StepFunction(step, wanted, rate), "rate" in wanted, rate)


def _check_parameters(step: Any) -> None:
    """Refuse a step whose own names show that it expects other arguments."""
    parameters = list(signature(step).parameters.values())
    if len(parameters) < 2:
        return
    first, second = (p.name for p in parameters[:2])
    if re.fullmatch(_GRADIENT, first, re.I) or re.fullmatch(_WEIGHTS, second, re.I):
        raise ValueError(
            "your step is given the weights first and the gradient second, but it "
            f"takes ({first}, {second}). Write step(theta, gradient)"
        )
    for p in parameters[1:]:
        if p.default is p.empty and re.fullmatch(_RATE, p.name, re.I):
            raise ValueError(
                "your step must take the weights and the gradient, and then any of "
                f"rate, state, k, objective: rename {p.name} to rate"
            )


def _of_optimizer(method: Any) -> Family:
    names = [field.name for field in fields(method)] if is_dataclass(method) else []
    own: Any = method
    if "learning_rate" in names and isinstance(own.learning_rate, Real):
        return Family(
            lambda rate: replace(deepcopy(own), learning_rate=rate),
            rate=float(own.learning_rate),
        )
    return Family(lambda rate: deepcopy(own), has_rate=False)


def follow(cost: Objective, method: Optimizer, start: ArrayLike, steps: int) -> Trail:
    """Run a method. However the run ends, the steps before that are kept."""
    path: list[Array] = []
    costs: list[float] = []

    def ended(ending: Any, error: Exception | None = None) -> Trail:
        return Trail(np.reshape(path, (-1, 2)), np.array(costs), ending, error)

    try:
        for step in islice(descend(cost, method, start), steps + 1):
            if not (math.isfinite(step.cost) and np.isfinite(step.theta).all()):
                return ended(_why_not_finite(step.point, path))
            path.append(step.theta)
            costs.append(step.cost)
            if step.cost > DIVERGENCE_FACTOR * max(abs(costs[0]), 1):
                return ended("diverged")
    except OverflowError:
        return ended("diverged")
    except Exception as error:
        if not path:
            raise
        return ended("failed", error)
    return ended("finished")


def _why_not_finite(point: Point, path: list[Array]) -> str:
    """Tell a run that overflowed from one that met a NaN at ordinary weights."""
    if np.nanmax(abs(np.vstack([*path[-1:], point.theta, np.zeros(2)]))) > 1e50:
        return "diverged"
    if np.isnan(point.theta).any():
        return "NaN"
    return "undefined" if math.isnan(point.cost) else "diverged"
