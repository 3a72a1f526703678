"""A handout as it is stored: all that grading needs, with no look at the bank."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from gdlab.exercises.source import Exercise, parse_exercise
from gdlab.teaching.storage import load, save

FILE = "handout.json"
EVERYONE = ""
"""Holds the only copy, when there is no roster."""
WELCOME_OPENS = "Run the first cell."
"""By this the grader tells the handout's welcome from a student's own prose."""


@dataclass(frozen=True)
class Copy:
    """One student's numbers, and the right values for them, by exercise."""

    code: str
    given: dict[str, dict[str, Any]]
    answers: dict[str, Any]


@dataclass(frozen=True)
class Handout:
    """The exercises, the seed of their hidden inputs, and each student's copy."""

    id: str
    title: str
    seed: int
    exercises: list[Exercise]
    copies: dict[str, Copy]
    part_marks: bool = False
    revised: str = ""
    """When this revision was made, in UTC, or nothing for the original."""

    @property
    def roster(self) -> list[str]:
        return [student for student in self.copies if student != EVERYONE]

    @property
    def checked(self) -> list[Exercise]:
        return [exercise for exercise in self.exercises if exercise.answer]

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises)

    def copy_for(self, student: str) -> Copy:
        """Return a student's copy, or the first for someone who has none."""
        return self.copies.get(student) or next(iter(self.copies.values()))

    def write(self, path: Path) -> None:
        exercises = [
            {"id": e.id, "chapter": e.chapter, "points": e.points, "text": e.text}
            for e in self.exercises
        ]
        save(path, asdict(self) | {"exercises": exercises}, 2 if self.part_marks else 1)


def read_handout(path: Path) -> Handout:
    if not path.is_file():
        raise ValueError(f"{path} is missing: give the folder that gdlab handout wrote")
    fields = ["format", "id", "title", "seed", "exercises", "copies"]
    version, name, title, seed, stored, copies = load(path, *fields)
    part_marks = version > 1 and load(path, "part_marks")[0]
    (revised,) = load(path, revised="")
    try:
        exercises = [
            replace(
                parse_exercise(e["text"], e["id"], e["chapter"]), points=e["points"]
            )
            for e in stored
        ]
        copies = {student: Copy(**copy) for student, copy in copies.items()}
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is damaged ({error!r})") from error
    return Handout(name, title, seed, exercises, copies, part_marks, revised)
