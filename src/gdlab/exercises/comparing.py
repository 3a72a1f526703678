"""Whether two results agree, and how to show one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gdlab._checks import Array


def as_array(value: Any) -> Array | None:
    """Return a result as floats, or nothing if it is not made of real numbers."""
    try:
        tracked = getattr(value, "requires_grad", False)  # NumPy refuses such a tensor
        array = np.asarray(value.detach() if tracked else value)
        if array.dtype.kind == "O" and not any(item is None for item in array.flat):
            array = array.astype(float)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


@dataclass(frozen=True)
class Tolerance:
    """A relative and an absolute allowance."""

    rtol: float
    atol: float

    def agree(self, got: Any, expected: Any) -> bool:
        """Compare numbers within the tolerance, and words however they are joined."""
        if isinstance(expected, str):
            return isinstance(got, str) and _words(got) == _words(expected)
        wanted, given = as_array(expected), as_array(got)
        if has_parts(expected) and (wanted is None or given is None):
            parts = parts_of(got)
            return (
                has_parts(got)
                and len(parts) == len(expected)
                and all(map(self.agree, parts, expected))
            )
        if wanted is None or given is None:
            return got is None and expected is None
        return given.shape == wanted.shape and np.allclose(
            given, wanted, self.rtol, self.atol, equal_nan=True
        )


def _words(text: str) -> list[str]:
    return text.lower().replace("-", " ").replace("_", " ").split()


def has_parts(value: Any) -> bool:
    """Say whether a value is a tuple, a list or an array with at least one axis."""
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    return is_array or isinstance(value, tuple | list)


def parts_of(value: Any) -> list[Any]:
    """Return the items of a tuple, list or array, and none for anything else."""
    return list(value) if has_parts(value) else []


def show(value: Any) -> str:
    """Return a short, single-line view of an input or a result."""
    if isinstance(value, tuple):
        return f"({', '.join(map(show, value[:8]))}{', ...' if len(value) > 8 else ''})"
    if callable(value):
        name = getattr(value, "__name__", type(value).__name__)
        return f"<{getattr(value, '__doc__', None) or name}>"[:200]
    array = as_array(value)
    if array is None or isinstance(value, bool | np.bool_):
        return repr(value.tolist() if isinstance(value, np.ndarray) else value)[:200]
    text = np.array2string(
        array,
        threshold=24,
        edgeitems=2,
        separator=", ",
        formatter={"all": _number},
    )
    return " ".join(text.split())


def _number(value: Any) -> str:
    """Return seven digits, or every digit of a whole number such as a time stamp."""
    return str(int(value)) if abs(value) < 1e12 and value % 1 == 0 else f"{value:.7g}"
