"""What a diagnosis holds, and how it reads."""

import textwrap
from dataclasses import dataclass
from typing import Literal

from gdlab.diagnosis.causes import CAUSES

HUGE = 1e150  # a curve is cut off here, so that its squares stay finite


@dataclass(frozen=True)
class Finding:
    """One cause, the evidence for it, and what to do.

    Attributes:
        cause: A name from the table of causes.
        evidence: What was seen or measured.
        cure: For a run of :func:`minimize`, code that leaves a new run in ``cured``.
        step: Where on the curve the evidence lies, if at one place.
        is_code: Whether ``cure`` is code to paste, and not advice in words.
    """

    cause: str
    evidence: str
    cure: str
    step: float | None = None
    is_code: bool = True

    def __post_init__(self) -> None:
        if self.cause not in CAUSES:
            raise ValueError(f"{self.cause!r} is not in the table of causes")

    def __str__(self) -> str:
        heading = _wrap(f"{self.cause}: {self.evidence}\n{CAUSES[self.cause].reading}")
        cure = f"# Cure, to paste:\n{self.cure}" if self.is_code else _wrap(self.cure)
        return f"{heading}\n\n{cure}" if cure else heading


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What :func:`diagnose` returns. Print it to read the evidence and the cures.

    Attributes:
        verdict: ``"healthy"``, ``"faulty"`` or ``"unknown"``.
        summary: Where the run ended, and anything else worth knowing.
        findings: For each cause, its ``cause``, ``evidence`` and ``cure``.
        skipped: The checks for which the budget left no time.
    """

    verdict: Literal["healthy", "faulty", "unknown"]
    summary: str
    findings: tuple[Finding, ...] = ()
    skipped: tuple[str, ...] = ()

    @property
    def causes(self) -> list[str]:
        """The names of the causes, likeliest first; empty unless faulty."""
        return [finding.cause for finding in self.findings]

    def __repr__(self) -> str:
        opening = f"Diagnosis: {self.verdict}. {self.summary}"
        if self.skipped:
            opening += f"\nThere was no time for: {', '.join(self.skipped)}."
            opening += " A larger budget= allows more."
        return "\n\n".join([_wrap(opening), *map(str, self.findings)])


def rounded(number: float, digits: int = 2) -> float:
    """Round to significant digits. Code needs this, since `rough` may give words."""
    return float(f"{number:.{digits}g}") + 0


def rough(number: float, digits: int = 2) -> str:
    """Write a number to so few digits that every machine agrees on them."""
    if 0.99 * HUGE < abs(number) < float("inf"):
        return f"{HUGE:g} or more" if number > 0 else f"{-HUGE:g} or less"
    return f"{rounded(number, digits):g}"


def _wrap(text: str) -> str:
    lines = text.splitlines()
    return "\n".join(textwrap.fill(line, 76, break_on_hyphens=False) for line in lines)
