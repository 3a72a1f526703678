"""Learning rates that change with k, the number of updates made so far."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

from gdlab._checks import check_count, check_number

LearningRate: TypeAlias = float | Callable[[int], float]


@dataclass(frozen=True)
class InverseDecay:
    """The schedule α(k) = initial / (1 + k / delay) ** power.

    For ½ < power ≤ 1 the steps have an infinite sum and their squares a finite one.

    Args:
        initial: The first learning rate.
        delay: The number of updates after which the decay is felt.
        power: How fast it then falls.

    Example:
        >>> InverseDecay(0.1, delay=100)(100)
        0.05
    """

    initial: float
    delay: float = 1.0
    power: float = 1.0

    def __post_init__(self) -> None:
        for name in ("initial", "delay", "power"):
            check_number(getattr(self, name), name)

    def __call__(self, k: int) -> float:
        return float(self.initial * (1 + k / self.delay) ** -self.power)


@dataclass(frozen=True)
class ExponentialDecay:
    """The schedule α(k) = initial × 0.5 ** (k / half_life).

    Its steps have a finite sum, so a run may come to rest short of the minimum.

    Args:
        initial: The first learning rate.
        half_life: The number of updates in which the rate halves.
    """

    initial: float
    half_life: float

    def __post_init__(self) -> None:
        for name in ("initial", "half_life"):
            check_number(getattr(self, name), name)

    def __call__(self, k: int) -> float:
        return float(self.initial * 0.5 ** (k / self.half_life))


@dataclass(frozen=True)
class WarmupCosine:
    """A straight rise to ``peak``, and then half a cosine wave down to ``final``.

    During the warm-up α(k) = peak × (k + 1) / warmup, so that no update is wasted on a
    rate of zero. From k = ``total`` on, the rate stays at ``final``.

    Args:
        peak: The greatest learning rate.
        warmup: The number of updates in the rise; 0 for none.
        total: The number of updates in the run, the warm-up included.
        final: The rate at the end.

    Example:
        >>> schedule = WarmupCosine(1.0, warmup=2, total=6)
        >>> [round(schedule(k), 2) for k in range(7)]
        [0.5, 1.0, 1.0, 0.85, 0.5, 0.15, 0.0]
    """

    peak: float
    _: KW_ONLY
    warmup: int
    total: int
    final: float = 0.0

    def __post_init__(self) -> None:
        check_number(self.peak, "peak")
        check_count(self.warmup, "warmup", least=0)
        check_count(self.total, "total")
        if self.total <= self.warmup:
            raise ValueError(
                f"total must exceed warmup: a run of {self.total} steps has no room "
                f"for a warm-up of {self.warmup}. Lengthen one, or shorten the other"
            )
        check_number(self.final, "final", zero_allowed=True)
        if self.final > self.peak:
            raise ValueError(f"final must be at most {self.peak}, not {self.final}")

    def __call__(self, k: int) -> float:
        if k < self.warmup:
            return self.peak * (k + 1) / self.warmup
        done = min((k - self.warmup) / (self.total - self.warmup), 1)
        height = (1 + math.cos(math.pi * done)) / 2
        return self.final + (self.peak - self.final) * height


def rate_at(learning_rate: LearningRate, k: int) -> float:
    """Return the rate for update ``k``."""
    if not callable(learning_rate):
        return learning_rate
    rate = learning_rate(k)
    check_number(rate, f"learning_rate({k})", zero_allowed=True)
    return rate
