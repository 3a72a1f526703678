"""How a wrong value stands to the right one: rounded, doubled, upside down.

One number proves no cause. So each message states what is true of the two numbers, and
only asks about the cause.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from gdlab._checks import Array
from gdlab.exercises.comparing import Tolerance, as_array, parts_of

_CLOSE = 0.03


def rounds_to(exact: Any, got: Any, tolerance: Tolerance) -> bool:
    """Say whether a value is another one, written with fewer digits."""
    if parts := parts_of(exact):
        theirs = parts_of(got)
        return len(parts) == len(theirs) and all(
            rounds_to(a, b, tolerance) for a, b in zip(parts, theirs, strict=True)
        )
    if tolerance.agree(got, exact):
        return True
    number, short = as_array(exact), as_array(got)
    if number is None or short is None or short.ndim or number == np.round(number):
        return False
    # A single digit is too often right by chance, unless it is a decimal place.
    forms = [f"{number:.{digits}g}" for digits in range(2, 8)]
    forms += [f"{number:.{places}f}" for places in range(1, 5)]
    return bool(short) and float(short) in map(float, forms)


def too_few_digits(tolerance: Tolerance) -> str:
    """Ask for as many digits as are sure to pass."""
    enough = math.ceil(math.log10(5 / tolerance.rtol) - 1e-9) if tolerance.rtol else 0
    wanted = f"at least {enough} significant digits" if 0 < enough < 7 else "them all"
    return f"The digits are right as far as they go, but too few. Give {wanted}."


def relation(
    got: Array, right: Array, given: Mapping[str, Any], tolerance: Tolerance
) -> str:
    """Describe a simple rule that turns the right value into the one given, if any."""
    if not (right.any() and got.any()):
        return ""
    rules = [
        (fact, question)
        for value, fact, question in _slips(right, given)
        if tolerance.agree(got, value) or rounds_to(value, got, tolerance)
    ]
    if rules:
        return f"It is {rules[0][0]}. {' '.join(dict.fromkeys(q for _, q in rules))}"
    if np.allclose(got, right, _CLOSE, 0):
        return (
            f"It is within {_CLOSE:.0%} of the right value, which is not close enough. "
            "A number may have been rounded on the way, or a small term left out. But "
            "a wrong formula can land this near too."
        )
    return ""


def _slips(right: Array, given: Mapping[str, Any]) -> Iterator[tuple[Array, str, str]]:
    """Yield what each common slip would give, a description, and a question."""
    if right.ndim == 0 and right == np.round(right):
        count = "If it is a count, check where it starts and ends, and its rounding."
        yield right + 1, "too large by 1", count
        yield right - 1, "too small by 1", count
    factors = [(2.0, "2", "Has a 2, or a half, been lost or used twice?")]
    for name, value in given.items():
        if np.ndim(value) and len(value) > 1:
            words = f"{len(value)}, the length of `{name}`"
            factors += [(len(value), words, "Are a sum and a mean mixed up?")]
    units = "Check the units and the decimal point."
    factors += [(10**n, f"{10**n:,}", units) for n in (1, 2, 3)]
    for factor, words, question in factors:
        yield right * factor, f"too large by a factor of {words}", question
        yield right / factor, f"too small by a factor of {words}", question
    yield 1 / right, "the reciprocal of the right value", "Is a fraction upside down?"
    yield right**2, "the square of the right value", "Is a square root missing?"
    yield np.sqrt(right), "the square root of the right value", "Is a square missing?"
    if ((right > 0) & (right < 1)).all():
        yield 1 - right, "1 minus the right value", "Which share is asked for?"
    logarithm = "If you took a logarithm, was it the natural one?"
    yield right / np.log(10), "the right value divided by log 10", logarithm
