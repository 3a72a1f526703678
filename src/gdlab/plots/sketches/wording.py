"""Numbers for labels and prose that still make sense when a run diverges or stalls."""

import numpy as np
from numpy.typing import ArrayLike

from gdlab._checks import Array

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def scientific(value: float, digits: int = 2) -> str:
    """Write a finite number with a power of ten.

    Example:
        >>> scientific(1.637e-8, 3), scientific(1e-8)
        ('1.64 × 10⁻⁸', '10⁻⁸')
    """
    front, power = f"{value:.{digits - 1}e}".split("e")
    ten = "10" + str(int(power)).translate(_RAISED)
    return ten if float(front) == 1 else f"{float(front):g} × {ten}".replace("-", "−")


def rounded(value: float, spec: str) -> str:
    """Format a result, unless it is so large that its digits would be absurd.

    Example:
        >>> rounded(4.56, ".1f"), rounded(6.63e18, ".1f"), rounded(np.inf, ".1f")
        ('4.6', '6.6 × 10¹⁸', '(too large to compute)')
    """
    if not np.isfinite(value):
        return "(too large to compute)"
    return scientific(value) if abs(value) >= 1e7 else format(value, spec)


def steps_until(reached: ArrayLike) -> str:
    """Say at which step, counting from 0, something first held.

    Example:
        >>> steps_until([False, False, True]), steps_until([False, False, False])
        ('2', 'more than 2')
    """
    steps = np.flatnonzero(reached)
    return f"{steps[0]:,}" if steps.size else f"more than {np.size(reached) - 1:,}"


def drawable(values: ArrayLike) -> Array:
    """Leave out values so large that a logarithmic axis would overflow."""
    heights = np.asarray(values, dtype=float)
    return np.where(abs(heights) < 1e30, heights, np.nan)
