"""A submitted notebook: its code, its written answers, and whose copy it is."""

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from gdlab.exercises.key import given_code
from gdlab.exercises.source import Exercise, code
from gdlab.teaching.handout import WELCOME_OPENS, Handout
from gdlab.teaching.storage import digest

LONGEST_ANSWER = 10_000  # characters
ELSEWHERE = ""
"""Stands for an exercise, for prose that is under no pencil exercise's heading."""


class Cell(NamedTuple):
    id: str
    is_code: bool
    text: str
    picture: str = ""
    """Stands for the pictures in its output, if it has any."""


@dataclass(frozen=True)
class Notebook:
    """The cells, and the notes that a handout leaves in the metadata."""

    cells: list[Cell]
    notes: str

    @property
    def code(self) -> list[str]:
        return [cell.text for cell in self.cells if cell.is_code]

    def holders(self, handout: Handout) -> list[str]:
        """Return the students whose copy this bears the code or the numbers of."""
        text = "\n".join([*self.code, self.notes, ""])
        copies = {student: handout.copies[student] for student in handout.roster}
        holders = [student for student, copy in copies.items() if copy.code in text]
        for name in handout.copy_for("").given:
            fitting = [
                student
                for student, copy in copies.items()
                if f"{given_code(copy.given[name])}\n" in text
            ]
            # If several fit, the numbers are shared, or one set is a scratch cell's.
            if len(fitting) == 1 and fitting[0] not in holders:
                holders += fitting
        return holders

    def is_foreign(self, handout: Handout) -> bool:
        """Say whether another handout made this, and asked for other answers."""
        text = "\n".join(self.code)
        labelled = "'handout':" in self.notes and handout.id not in self.notes
        return labelled and any(e.answer not in text for e in handout.checked)

    def changes(self, given: dict[str, Any]) -> bool:
        """Say whether the notebook sets these names, but not to these numbers."""
        for name, value in given.items():
            sets = rf"(?m)^(\w+, *)*{name}(, *\w+)* *="
            cells = [_numbers(cell) for cell in self.code if re.search(sets, cell)]
            if cells and not any(_numbers(repr(value)) in cell for cell in cells):
                return True
        return False

    def defines_in_prose(self, exercise: Exercise) -> bool:
        """Say whether the answer was typed into a cell that is not run."""
        defines = rf"\s*(def\s+{exercise.answer}\b|{exercise.answer} *=)"
        return any(
            re.match(defines, line) and line.strip() not in exercise.text
            for cell in self.cells
            for line in ([] if cell.is_code else cell.text.splitlines())
        )

    def written(self, handout: Handout) -> dict[str, str]:
        """Return what the student added under each pencil exercise, and elsewhere."""
        found: dict[str, list[str]] = {}
        exercise = None
        for cell in self.cells:
            text = cell.text.replace("*Write your reasoning here.*", "")
            for place, e in enumerate(handout.exercises, start=1):
                name = e.id[:55]
                # Some editors drop a cell's id, and some students a heading.
                if cell.id == name or text.startswith(f"## {place}. {e.title}"):
                    exercise, set_out = e, f"{e.statement}\n*{e.summary}*\n{e.hint}"
                    text = "\n".join(
                        line
                        for line in text.splitlines()[1:]
                        if line not in set_out and not re.match("</?(det|sum)", line)
                    )
                elif cell.id in (f"{name}-notes", f"{name}-answer"):
                    exercise = e
            if exercise and not exercise.answer:
                given = (c.given.get(exercise.id, {}) for c in handout.copies.values())
                handed_out = [code(exercise.starter), *map(given_code, given)]
                if text.strip() not in handed_out:
                    found.setdefault(exercise.id, []).extend(
                        [text.strip(), cell.picture]
                    )
            elif not (cell.is_code or WELCOME_OPENS in text):
                found.setdefault(ELSEWHERE, []).append(text.strip())
        found = {name: [*filter(None, parts)] for name, parts in found.items()}
        joined = {name: "\n\n".join(parts).strip() for name, parts in found.items()}
        return {
            name: text[:LONGEST_ANSWER] + " [cut short]" * (len(text) > LONGEST_ANSWER)
            for name, text in joined.items()
            if text
        }


def _picture(*content: object) -> str:
    return f"[picture {digest(*content)[:6]}: see the notebook]"


def _cell(cell: Any) -> Cell:
    """Return a cell with a fingerprint in place of each picture."""
    text, is_code = "".join(cell.get("source") or ""), cell["cell_type"] == "code"
    if is_code:
        # Read as text, so that outputs of any shape are harmless.
        shown = re.findall(r'"image/\w+": \[?"([^"]*)', json.dumps(cell.get("outputs")))
        return Cell(cell.get("id"), True, text, _picture(shown) * bool(shown))
    pasted = r"!\[[^\]\n]*\]\((attachment|data):[^)]*\)"
    text = re.sub(pasted, lambda link: _picture(link[0], cell.get("attachments")), text)
    return Cell(cell.get("id"), False, text)


def _numbers(text: str) -> str:
    """Return the numbers in some code, spelt alike however they were laid out."""
    found = re.findall(r"(?<![\w.])-?\d*\.?\d+(?:e[+-]?\d+)?", text)
    return "".join(f" {float(number)} " for number in found)


def parse_notebook(data: bytes) -> Notebook:
    """Take only what is needed, so that a fault in the rest of the file is harmless."""
    start = data[:2000].removeprefix(b"\xef\xbb\xbf").lstrip()
    if not data.strip():
        raise ValueError("the file is empty")
    if start.startswith(b"<"):
        raise ValueError("the file is a web page, not a notebook")
    try:
        content = json.loads(data)
        cells = [_cell(cell) for cell in content["cells"]]
        return Notebook(cells, str(content.get("metadata", {}).get("gdlab", "")))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("the file is not a notebook, or is damaged") from error
