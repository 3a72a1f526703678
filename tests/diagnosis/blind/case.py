"""One run whose true diagnosis is known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Case:
    """``truth`` is "sound" or the planted cause; ``also`` are equally true causes."""

    name: str
    truth: str
    make: Callable[..., Any]
    also: tuple[str, ...] = ()
