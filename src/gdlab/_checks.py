"""Input checks, made once where data and settings enter the package."""

import math
from numbers import Integral, Real
from string import ascii_letters
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = int | np.random.Generator
_FLATTEN = (
    ". Join the weights with flat, unflatten = autograd.misc.flatten(weights), "
    "pass flat, and call unflatten(theta) inside the cost"
)


def as_numbers(values: ArrayLike, name: str, also: float = 0) -> Array:
    """Return floats that are finite (or ``also``), as a read-only view if possible."""
    refuse_sparse_or_dates(values, name)
    weights = name in ("start", "theta")
    if isinstance(values, dict):
        raise ValueError(f"{name} must be an array, not a dict" + weights * _FLATTEN)
    try:
        raw = np.asarray(values)
    except ValueError as error:
        ragged = f"{name} has rows of different lengths" + weights * _FLATTEN
        raise ValueError(ragged) from error
    if raw.size == 0:
        raise ValueError(f"{name} is empty: its shape is {raw.shape}")
    if raw.dtype.kind in "cmM":
        raise ValueError(f"{name} must hold real numbers, not {raw.dtype}")
    if isinstance(values, np.ma.MaskedArray):
        raw = np.where(values.mask, np.nan, raw)
    try:
        array = raw.astype(np.float64, copy=False).view()
    except (TypeError, ValueError):
        suspects: Any = np.ones(raw.shape, dtype=bool)
    else:
        # A finite sum of squares rules out NaN and infinity in one quick pass, and
        # without a mask as large as the data.
        axes = ascii_letters[: array.ndim]
        squares = np.einsum(f"{axes},{axes}", array, array)
        suspects = not math.isfinite(squares) and ~np.isfinite(array) & (array != also)
        if not np.any(suspects):
            array.setflags(write=False)
            return array
    index = next(tuple(i) for i in np.argwhere(suspects) if _fault(raw[tuple(i)]))
    raise ValueError(f"{name} has {_fault(raw[index])}{_place(index, values)}")


def refuse_sparse_or_dates(values: Any, name: str) -> None:
    """Name two kinds of table that NumPy would turn into nonsense."""
    if hasattr(values, "toarray"):
        raise ValueError(f"{name} is sparse, and must be dense: pass {name}.toarray()")
    names = column_names(values)
    kinds = getattr(values, "dtypes", ()) if names else ()
    for column, kind in zip(names, kinds, strict=False):
        if str(kind).lower().startswith(("date", "time", "period")):
            raise ValueError(
                f"{name} has dates or durations in column {column!r}. Drop it, or "
                "make it a number, as (dates - dates.min()).dt.days does"
            )


def refuse_missing(values: ArrayLike, name: str) -> None:
    """Name the first missing entry of a table or column that may also hold text."""
    raw = np.asarray(values)
    if raw.dtype.kind in "iub" or (raw.dtype.kind == "f" and not np.isnan(raw).any()):
        return
    # As objects, or NumPy would turn a NaN among words into the word "nan".
    for index, entry in np.ndenumerate(np.asarray(values, dtype=object)):
        if index and not isinstance(entry, str) and "missing" in _fault(entry):
            raise ValueError(f"{name} has {_fault(entry)}{_place(index, values)}")


def _fault(entry: Any) -> str:
    """Say what keeps one entry from being a finite number; nothing if it is one."""
    try:
        number = float(entry)
    except (TypeError, ValueError):
        if str(entry).strip() in ("", "None", "<NA>"):
            return "a missing value"
        return f"an entry that is not a number ({str(entry)[:40]!r})"
    if math.isnan(number):
        return "a missing value (NaN)"
    return "an infinite value" if math.isinf(number) else ""


def _place(index: tuple[int, ...], values: ArrayLike) -> str:
    if not index:
        return ""
    place = ", ".join(
        f"{axis} {i}" for axis, i in zip(("row", "column"), index, strict=False)
    )
    if names := column_names(values):
        place += f" ({names[index[1]]!r})"
    return f" at {place}, counting from 0"


def column_names(values: ArrayLike) -> list[str]:
    """Return a data frame's column names, and none for a plain array."""
    return [str(name) for name in getattr(values, "columns", [])]


def as_matrix(values: ArrayLike, name: str) -> Array:
    """Return a table with one example a row; a 1-D input is a single feature."""
    if np.isscalar(values):
        raise ValueError(f"{name} must have one example a row, not be {values!r}")
    if not column_names(values) and _is_flat(values):
        values = np.asanyarray(values)[:, None]
    array = as_numbers(values, name)
    if array.ndim != 2:
        raise ValueError(f"{name} must be 1-D or 2-D, but has shape {array.shape}")
    return array


def _is_flat(values: ArrayLike) -> bool:
    try:
        return np.ndim(values) == 1 and not hasattr(values, "toarray")
    except ValueError:  # ragged rows, which as_numbers reports
        return False


def as_data(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    """Return ``X`` as a matrix and ``y`` as a vector with one entry for each row."""
    features, target = as_matrix(X, "X"), as_matrix(y, "y")
    if target.shape[1] != 1:
        raise ValueError(f"y must be a single column, but has shape {target.shape}")
    if len(target) != len(features):
        raise ValueError(f"X has {len(features)} rows but y has {len(target)}")
    return features, target[:, 0]


def check_number(
    value: object, name: str, *, zero_allowed: bool = False, below: float = math.inf
) -> None:
    """Require a real number above 0 (or 0 itself, if allowed) and under ``below``."""
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < below or (zero_allowed and number == 0):
            return
    low = "0 or more" if zero_allowed else "above 0"
    high = f" and below {below:g}" if below < math.inf else ""
    raise ValueError(f"{name} must be a finite number, {low}{high}, not {value!r}")


def check_count(value: object, name: str, *, least: int = 1) -> None:
    """Require a whole number that is at least ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be an integer, {least} or more, not {value!r}")


def as_generator(seed: Seed) -> np.random.Generator:
    """Return the random generator that ``seed`` names."""
    if not isinstance(seed, np.random.Generator):
        check_count(seed, "seed", least=0)
    return np.random.default_rng(seed)
