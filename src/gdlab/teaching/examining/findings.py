"""What was found in one notebook. Decisions rest on the kinds, never on the words."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any, Literal

from gdlab.exercises.feedback import Status


class Doubt(StrEnum):
    """Why a person should look."""

    ABSENT = auto()
    FILE = auto()
    """There is no notebook that can be read."""
    SEVERAL = auto()
    STRANGER = auto()
    UNTOUCHED = auto()
    COPIED = auto()
    BORROWED = auto()
    UNCLEAR = auto()
    """It is not plain which definition was meant as the answer."""
    SETTING = auto()
    """It may work on the student's own computer."""
    EXITS = auto()
    LIMIT = auto()
    NOT_RUN = auto()
    NEW_WORK = auto()
    OLD_COMMENT = auto()
    OVERTAKEN = auto()
    """The automatic marks have risen since an entry was made."""
    POINTS = auto()
    """They have changed since a mark was entered."""
    REVISED = auto()
    """The notebook has not been run since the handout was corrected."""
    FORMAT_1 = auto()
    """The first release kept only the words."""


@dataclass(frozen=True)
class Reason:
    """One doubt, about an exercise or about the whole notebook."""

    kind: Doubt
    words: str
    exercise: str = ""

    def __str__(self) -> str:
        return f"{self.exercise}: {self.words}" if self.exercise else self.words

    @property
    def is_private(self) -> bool:
        """Whether it may be a suspicion, which is for the instructor to voice."""
        return self.kind in (Doubt.COPIED, Doubt.STRANGER, Doubt.FORMAT_1)


@dataclass(frozen=True)
class Verdict:
    """The checker's words on one answer. One under review has no mark."""

    status: Status | Literal["review"]
    headline: str
    details: tuple[str, ...] = ()
    part: float = 0
    """The share of the points that a wrong answer earns."""

    @property
    def message(self) -> str:
        return "\n".join([self.headline, *self.details])

    def mark(self, points: float) -> float | None:
        share = 1 if self.status == "passed" else self.part
        return None if self.status == "review" else round(share * points, 4)


@dataclass
class Findings:
    """The verdicts by exercise, and any reasons for a person to look."""

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    reasons: list[Reason] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    """Whose variants the work fits. Only the instructor is told."""
    inherited: bool = False
    """Whether they are the first release's, whose grader could fail a right answer."""

    def has(self, kind: Doubt) -> bool:
        return any(reason.kind == kind for reason in self.reasons)


def only(kind: Doubt, words: str) -> Findings:
    return Findings(reasons=[Reason(kind, words)])


def as_findings(
    verdicts: dict[str, Any], reasons: list[dict[str, Any]], **rest: Any
) -> Findings:
    """Return the findings that were stored as JSON."""
    made = {
        name: Verdict(**verdict | {"details": tuple(verdict["details"])})
        for name, verdict in verdicts.items()
    }
    doubts = [Reason(Doubt(r["kind"]), r["words"], r["exercise"]) for r in reasons]
    return Findings(made, doubts, **rest)
