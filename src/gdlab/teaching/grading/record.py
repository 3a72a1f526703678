"""The record of a class: a file that only grows, with one fact on each line."""

import json
import os
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from gdlab.teaching.examining.findings import Findings, as_findings
from gdlab.teaching.handout import Handout
from gdlab.teaching.platforms.gradebook import Sender
from gdlab.teaching.storage import digest

RECORD = "record.jsonl"


@dataclass(frozen=True)
class Attempt:
    """One notebook, or files with none. A later line with its number updates it."""

    student: str
    number: int
    notebook: str
    files: dict[str, str]
    """The SHA-256 of each file, by its name."""
    sender: Sender | None = None
    contested: bool = False
    """Whether it came with another notebook, so that neither is plainly the newer."""
    withdrawn: bool = False
    """Whether it has turned out to be someone else's."""
    stamp: str = ""
    """While this is unchanged, the notebook need not run again."""
    findings: Findings = field(default_factory=Findings)
    written: dict[str, str] = field(default_factory=dict)
    """By pencil exercise, and under ELSEWHERE the student's other prose."""
    text: str = ""
    """A fingerprint of the notebook's cells, which saving it again does not change."""
    root: str = ""
    path: str = ""
    """With no roster or sender: the folder first graded with it, and its name there."""

    @property
    def content(self) -> list[str]:
        """All that a marker reads: the cells, and the files beside them."""
        texts = {self.notebook: self.text} if self.text else {}
        return sorted((self.files | texts).values())

    @property
    def work(self) -> list[str]:
        """What identifies it, whatever its files are called."""
        names = [self.notebook] if self.notebook else self.files
        return sorted(self.files[name] for name in names)

    def stamp_for(self, handout: Handout) -> str:
        """Return the stamp that a run with this handout leaves, within the limits."""
        exercises = [exercise.text for exercise in handout.exercises]
        given = handout.copy_for(self.student).given
        parts = [exercises, handout.seed, given, self.work if self.notebook else []]
        return digest(*parts, "part marks") if handout.part_marks else digest(*parts)

    @property
    def upload(self) -> int:
        return self.sender.upload if self.sender else 0

    @property
    def late(self) -> bool:
        return bool(self.sender and self.sender.late)


@dataclass(frozen=True)
class Shown:
    """One version of a student's row in grades.csv, against which edits are found."""

    student: str
    version: str
    cells: dict[str, str]
    newest: str
    """The number of the newest attempt."""
    doubts: list[str]
    """The doubts that the status gave."""
    points: dict[str, float] = field(default_factory=dict)
    """What each exercise was then worth, by column."""


@dataclass(frozen=True)
class Entry:
    """A cell that the instructor changed, in some version of a row."""

    student: str
    version: str
    column: str
    text: str
    about: list[str]
    """The attempt that was in view, or for a status the doubts."""


Fact = Attempt | Shown | Entry


class Record:
    """The facts so far, by student and in the order in which they came."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._attempts: dict[str, dict[int, Attempt]] = defaultdict(dict)
        self.shown: dict[str, dict[str, Shown]] = defaultdict(dict)
        self.entries: dict[str, list[Entry]] = defaultdict(list)
        self.found_then: dict[tuple[str, str], Findings] = {}
        """By student and column, what the grader had found at the last entry there."""
        data = path.read_bytes()
        self._size = len(data)
        for number, line in enumerate(data.splitlines(), start=1):
            try:
                self._take(_parse(json.loads(line)))
            except (ValueError, KeyError, TypeError) as error:
                if number <= data.count(b"\n"):
                    raise ValueError(f"{path}, line {number} is damaged") from error
                # A kill cut it short, before anything could come to depend on it.
                self._size -= len(line)
                os.truncate(path, self._size)
        self._unended = bool(self._size) and data[self._size - 1 : self._size] != b"\n"

    def attempts(self, student: str | None = None) -> list[Attempt]:
        """Return the attempts that stand: one student's, or everyone's."""
        students = self._attempts if student is None else [student]
        found = (a for s in students for a in self._attempts.get(s, {}).values())
        return [attempt for attempt in found if not attempt.withdrawn]

    def next_number(self, student: str) -> int:
        return max(self._attempts.get(student, [0])) + 1

    def add(self, *facts: Fact) -> None:
        data = ("\n" * self._unended + as_lines(*facts)).encode()
        with self.path.open("ab") as file:
            if file.tell() != self._size:
                raise ValueError(
                    f"another command is writing {self.path}; run this again"
                )
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        self._size, self._unended = self._size + len(data), False
        for fact in facts:
            self._take(fact)

    def _take(self, fact: Fact) -> None:
        if isinstance(fact, Attempt):
            self._attempts[fact.student][fact.number] = fact
        elif isinstance(fact, Shown):
            self.shown[fact.student][fact.version] = fact
        else:
            self.entries[fact.student].append(fact)
            attempts = self.attempts(fact.student)
            in_view = (a.findings for a in attempts if [str(a.number)] == fact.about)
            self.found_then[fact.student, fact.column] = next(in_view, Findings())


def as_lines(*facts: Fact) -> str:
    at = datetime.now().astimezone().isoformat(timespec="seconds")
    lines = ({"kind": type(f).__name__.lower(), "at": at, **asdict(f)} for f in facts)
    return "".join(json.dumps(line) + "\n" for line in lines)


def _parse(fields: dict[str, Any]) -> Fact:
    kind, _ = fields.pop("kind"), fields.pop("at")
    if kind == "attempt":
        fields["findings"] = as_findings(**fields["findings"])
        fields["sender"] = fields["sender"] and Sender(**fields["sender"])
    fact: Fact = {"attempt": Attempt, "shown": Shown, "entry": Entry}[kind](**fields)
    return fact
