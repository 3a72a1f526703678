"""An exercise as it is written: one Markdown file, described in docs/exercises.md."""

import math
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FORMAT = 1
KINDS = ("derive", "code", "predict", "debug", "explore")
LEVELS = {1: "warm-up", 2: "core", 3: "challenge"}
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)\n```", re.DOTALL | re.MULTILINE)
_SECTIONS = ("Given", "Starter", "Hint", "Solution", "Rubric", "Check", "Verify")
_SETTINGS: dict[str, type | tuple[type, ...]] = {
    "format": int,
    "title": str,
    "kind": str,
    "level": int,
    "minutes": int,
    "reread": str,
    "answer": str,
    "rtol": (int, float),
    "atol": (int, float),
    "points": (int, float),
}


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """The settings and the sections of one file, as text."""

    id: str
    chapter: str
    title: str
    kind: str
    level: int
    minutes: int
    statement: str
    solution: str
    reread: str = ""
    answer: str = ""
    rtol: float = 1e-6
    atol: float = 1e-9
    points: float = 1
    given: str = ""
    starter: str = ""
    hint: str = ""
    rubric: str = ""
    check: str = ""
    verify: str = ""
    text: str = field(default="", compare=False, repr=False)
    """The whole file, which a handout keeps."""

    def __post_init__(self) -> None:
        if not 0 < self.points < math.inf:
            raise ValueError(f"the points for {self.id} must be a number above 0")

    @property
    def chapter_number(self) -> int | None:
        digits = re.match(r"\d+", self.chapter)
        return int(digits[0]) if digits else None

    @property
    def summary(self) -> str:
        return f"{self.kind}, {LEVELS[self.level]}, about {self.minutes} minutes"


def code_blocks(section: str) -> list[str]:
    """Return the Python in a section's fenced blocks."""
    return PYTHON_BLOCK.findall(section)


def code(section: str) -> str:
    """Return all of a section's Python as one program."""
    return "\n\n".join(code_blocks(section))


def read_exercise(path: Path, chapter: str = "") -> Exercise:
    """Read a file. Its name, less any leading number, is the exercise's id."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return parse_exercise(text, re.sub(r"^\d+-", "", path.stem), chapter)
    except (ValueError, SyntaxError) as error:
        raise ValueError(f"{path}: {error}") from error


def parse_exercise(text: str, name: str, chapter: str) -> Exercise:
    """Read the text of a file."""
    if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
        raise ValueError("the name must be lower-case letters, digits and hyphens")
    parts = re.split(r"^\+\+\+ *$", text, maxsplit=2, flags=re.MULTILINE)
    if len(parts) != 3 or parts[0].strip():
        raise ValueError("the file must open with settings between two lines of +++")
    settings = tomllib.loads(parts[1])
    if settings.pop("format", FORMAT) != FORMAT:
        raise ValueError("it is in a newer format than this gdlab reads; upgrade gdlab")
    for key, value in settings.items():
        if not isinstance(value, _SETTINGS.get(key, ())):
            raise ValueError(f"{key} = {value!r} is not a setting of the right type")
    heading = rf"^## +({'|'.join(_SECTIONS)}) *$"
    statement, *rest = re.split(heading, parts[2], flags=re.MULTILINE | re.IGNORECASE)
    names = [name.lower() for name in rest[::2]]
    if len(set(names)) < len(names):
        raise ValueError("a section appears twice")
    sections = dict(zip(names, map(str.strip, rest[1::2]), strict=True))
    fields: dict[str, Any] = settings | sections | {"statement": statement.strip()}
    needed = ["title", "kind", "level", "minutes", "statement", "solution"]
    needed += ["starter"] if "answer" in fields else []
    if missing := [key for key in needed if not fields.get(key)]:
        raise ValueError(f"it lacks: {', '.join(missing)}")
    exercise = Exercise(id=name, chapter=chapter, text=text, **fields)
    if exercise.kind not in KINDS or exercise.level not in LEVELS:
        raise ValueError(f"kind must be one of {KINDS}, and level 1, 2 or 3")
    if exercise.answer and not code_blocks(exercise.solution):
        raise ValueError(f"the solution needs a block that defines {exercise.answer}")
    return exercise
