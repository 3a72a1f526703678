"""An axis: where a value falls along it, and how it is labelled."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array

_LONG = 6  # characters; six labels any longer would touch on a phone
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    """A named range. ``ticks`` maps values to labels, and is chosen if not given."""

    label: str
    low: float
    high: float
    log: bool = False
    ticks: Mapping[float, str] | None = None

    def share(self, values: ArrayLike) -> Array:
        """Return positions along the axis, from 0 at ``low`` to 1 at ``high``."""
        at: Array = np.array(values, dtype=float, ndmin=1)
        low, high = self.low, self.high
        if self.log:
            at, low, high = np.log(at.clip(1e-300)), math.log(low), math.log(high)
        return (at - low) / (high - low)

    def marks(self) -> list[tuple[float, str]]:
        """Return the position and the label of each tick."""
        ticks = self.values() if self.ticks is None else self.ticks
        placed = [(round(self.share(at).item(), 4), text) for at, text in ticks.items()]
        return [(at, text) for at, text in placed if 0 <= at <= 1]

    def values(self) -> dict[float, str]:
        """Choose round values to label."""
        if self.log:
            low, high = math.log10(self.low), math.log10(self.high)
            powers = _round_values(low, high, least=1)
            return {10.0**p: _power(round(p)) for p in powers if abs(p) < 308}
        values = _round_values(self.low, self.high)
        fewer = _round_values(self.low, self.high, gaps=3)
        if max(map(len, distinct(values))) > _LONG and len(fewer) > 3:
            values = fewer
        return dict(zip(values, distinct(values), strict=True))


def number(value: float, digits: int = 3) -> str:
    """Write a number for a reader, with a true minus sign."""
    rounded = float(f"{value:.{digits}g}")
    if rounded == 0 or 1e-4 <= abs(rounded) < 1e6:
        text = f"{rounded:z,.{max(digits, 6)}g}"
    else:
        text = np.format_float_scientific(rounded, trim="-", exp_digits=1)
    return text.replace("-", "−").replace("+", "")


def distinct(values: ArrayLike) -> list[str]:
    """Write numbers with enough digits to tell each from its neighbours."""
    values = np.array(values, dtype=float, ndmin=1)
    gap = np.diff(np.unique(values)).min(initial=np.inf)
    if not np.isfinite(gap):
        return [number(value) for value in values]
    values = np.where(abs(values) < 1e-9 * gap, 0.0, values)
    digits = math.ceil(math.log10(abs(values).max() / gap)) + 1
    return [number(value, max(3, digits)) for value in values]


def _round_values(low: float, high: float, gaps: int = 5, least: float = 0) -> Array:
    """Span a range in steps of 1, 2 or 5 times a power of ten."""
    low, high = sorted([low, high])
    rough = max((high - low) / gaps, least)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = unit * next(m for m in (1, 2, 5, 10) if m * unit >= rough * (1 - 1e-9))
    return step * np.arange(np.floor(low / step), np.ceil(high / step) + 1)


def _power(exponent: int) -> str:
    if -2 <= exponent <= 3:
        return number(10.0**exponent)
    return "10" + str(exponent).translate(_RAISED)
