"""Mistakes that any exercise can meet, recognised from the results alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from gdlab.exercises.comparing import Tolerance, as_array, parts_of
from gdlab.exercises.near_misses import relation, rounds_to, too_few_digits


@dataclass(frozen=True)
class Trial:
    """One input, with what the answer gave and what it should have."""

    inputs: dict[str, Any]
    got: Any
    expected: Any
    hard: bool = False
    is_value: bool = False
    """Whether the answer is a value, and the inputs the exercise's given numbers."""


@np.errstate(all="ignore")
def explain(failed: Trial, ordinary: Sequence[Trial], tolerance: Tolerance) -> str:
    """Name the mistake behind a failed trial, or nothing if the evidence does not."""
    if failed.got is None:
        return "Your function returns nothing. Is a `return` missing?"
    if failed.is_value and rounds_to(failed.expected, failed.got, tolerance):
        return too_few_digits(tolerance)
    if isinstance(failed.expected, tuple):
        return _explain_parts(failed, ordinary, tolerance)
    got, expected = as_array(failed.got), as_array(failed.expected)
    if isinstance(failed.expected, str) and not isinstance(failed.got, str):
        return "The result should be a word, in quotes."
    if expected is None:
        return ""
    if got is None:
        return f"The result should be numbers, but it is {_kind(failed.got)}."
    if got.shape != expected.shape:
        return _shape(got, expected, tolerance)
    if not np.isfinite(got).all() and np.isfinite(expected).all():
        if failed.hard:
            return (
                "It is right on ordinary input, but gives NaN or infinity on this "
                "extreme one: something overflows, or underflows or cancels to 0 and "
                "is then divided by or passed to a logarithm."
            )
        return "The result holds NaN or infinity where it should be finite."
    if failed.hard:
        wrong = ~np.isclose(got, expected, tolerance.rtol, tolerance.atol)
        if not got[wrong].any():
            return "Ordinary input works, but here a value underflows or cancels to 0."
        return ""
    if failed.is_value:
        alone = [replace(failed, inputs={})]
        # With a single value, "always" has nothing to range over.
        factor = _factor(alone, tolerance).replace("is always", "is")
        slip = relation(got, expected, failed.inputs, tolerance)
        return factor or _order(alone, tolerance) or slip
    return _factor(ordinary, tolerance) or _order([failed, *ordinary], tolerance)


def right_entries(trial: Trial, tolerance: Tolerance) -> str:
    """Say which entries, rows or columns of a wrong array are right, if any are."""
    got, expected = as_array(trial.got), as_array(trial.expected)
    if got is None or expected is None or got.shape != expected.shape:
        return ""
    right = np.isclose(got, expected, tolerance.rtol, tolerance.atol, equal_nan=True)
    if not right.any():
        return ""
    lines: list[tuple[str, str, Any]] = []
    if right.ndim == 1:
        lines = [("Entry", "Entries", right)]
    elif right.ndim == 2:
        lines = [("Row", "Rows", right.all(1)), ("Column", "Columns", right.all(0))]
    for one, many, whole in lines:
        if 0 < len(places := np.flatnonzero(whole)) <= 8:
            return f"{_listed(one, many, list(places))} right, counting from 0."
    return f"It is right in {right.sum()} of its {right.size} entries."


def _listed(one: str, many: str, numbers: Sequence[int]) -> str:
    *others, last = map(str, numbers)
    return (
        f"{many} {', '.join(others)} and {last} are" if others else f"{one} {last} is"
    )


def _kind(value: Any) -> str:
    items = parts_of(value) or [value]
    is_text = any(isinstance(item, str) for item in items)
    return "text" if is_text else f"a {type(value).__name__}"


def _explain_parts(
    failed: Trial, ordinary: Sequence[Trial], tolerance: Tolerance
) -> str:
    count = len(failed.expected)
    if any(len(parts_of(trial.got)) != count for trial in [failed, *ordinary]):
        return f"The result should have {count} parts, in the order that is asked for."

    def part(trial: Trial, i: int) -> Trial:
        return replace(trial, got=parts_of(trial.got)[i], expected=trial.expected[i])

    def verdict(i: int) -> str:
        piece, name = part(failed, i), f"Part {i + 1} of {count}"
        if piece.got is None:
            return f"{name} is None."
        cause = explain(piece, [part(trial, i) for trial in ordinary], tolerance)
        return f"{name} is wrong. {cause or right_entries(piece, tolerance)}".strip()

    got = parts_of(failed.got)
    if count == 2 and tolerance.agree(got[::-1], failed.expected):
        return "The two parts are the wrong way round."
    agreed = list(map(tolerance.agree, got, failed.expected))
    sentences = [verdict(i) for i in range(count) if not agreed[i]]
    if right := [i + 1 for i in range(count) if agreed[i]]:
        where = "" if failed.is_value else " on this input"
        sentences.append(f"{_listed('Part', 'Parts', right)} right{where}.")
    return " ".join(sentences)


def _shape(got: np.ndarray, expected: np.ndarray, tolerance: Tolerance) -> str:
    shapes = (
        f"The result has shape {got.shape}, but should have shape {expected.shape}."
    )
    if tolerance.agree(got.squeeze(), expected.squeeze()):
        return f"{shapes} The numbers are right: check for an axis of length 1."
    if tolerance.agree(got.T, expected):
        return f"{shapes} It is the transpose of the right result."
    if got.shape == (2,) and expected.ndim == 0 and (got % 1 == 0).all():
        return f"{shapes} If a comma stands for a decimal point, write a point."
    if got.ndim > expected.ndim:
        return f"{shapes} A sum or mean may be missing, or a column may have broadcast."
    return f"{shapes} Check which axis each sum, mean or product runs over."


def _order(trials: Sequence[Trial], tolerance: Tolerance) -> str:
    """Look for the right entries in the wrong order, on every input."""
    backwards = True
    for trial in trials:
        got, expected = as_array(trial.got), as_array(trial.expected)
        if got is None or expected is None or got.ndim != 1 or expected.ndim != 1:
            return ""
        if not tolerance.agree(np.sort(got), np.sort(expected)):
            return ""
        backwards = backwards and tolerance.agree(got[::-1], expected)
    order = "reverse" if backwards else "another"
    return f"The right numbers are there, but in {order} order."


def _factor(trials: Sequence[Trial], tolerance: Tolerance) -> str:
    """Look for one rule that turns every expected result into the one given."""
    pairs = [(as_array(trial.got), as_array(trial.expected)) for trial in trials]
    arrays = [
        (g, e)
        for g, e in pairs
        if g is not None and e is not None and g.shape == e.shape
    ]
    if len(arrays) < len(trials):
        return ""
    got, expected = (
        np.concatenate([a.ravel() for a in side]) for side in zip(*arrays, strict=True)
    )
    if not (got.any() and expected.any() and np.isfinite([got, expected]).all()):
        return ""
    if tolerance.agree(got, -expected):
        return "The sign is reversed: the result is −1 times the right one."
    # One number is a multiple of any other, so a factor needs several to show it.
    if np.count_nonzero(expected) < 2:
        return ""
    sizes = [_sizes(trial.inputs) for trial in trials]
    lengths = [e.size for _, e in arrays]
    # A constant is tried first, then one size, and then one size in place of another.
    rules = sorted(product(["", *sizes[0]], repeat=2), key=lambda r: -r.count(""))
    for over, under in rules:
        ratios = [size.get(over, 1) / size.get(under, 1) for size in sizes]
        scaled = np.repeat(ratios, lengths) * expected
        constant = float(got @ scaled / (scaled @ scaled))
        if constant and tolerance.agree(got / constant, scaled):
            return _describe_factor(constant, over, under)
    return ""


def _sizes(inputs: dict[str, Any]) -> dict[str, int]:
    """Return the sizes that a sum might wrongly be divided by, rows of tables first."""
    sizes = {}
    arrays = [
        (k, v)
        for k, v in inputs.items()
        if isinstance(v, np.ndarray) and v.ndim and v.size
    ]
    for name, array in sorted(arrays, key=lambda item: -item[1].ndim):
        if array.ndim == 2:
            sizes[f"n, the number of rows of {name}"] = len(array)
            sizes[f"the number of columns of {name}"] = array.shape[1]
        sizes[f"the number of entries of {name}"] = array.size
    return sizes


def _describe_factor(constant: float, over: str, under: str) -> str:
    if not over and not under:
        return f"The result is always {constant:.4g} times the right one."
    if over and under:
        factor, question = (
            f"off by a factor of {over} divided by {under}",
            "Is it divided by the wrong size?",
        )
    elif over:
        factor, question = (
            f"too large by a factor of {over}",
            "Is a sum standing in for a mean?",
        )
    else:
        factor, question = (
            f"too small by a factor of {under}",
            "Is it divided once too often?",
        )
    if not np.isclose(constant, 1):
        factor += f", and further multiplied by {constant:.4g}"
    return f"The result is {factor}. {question}"
