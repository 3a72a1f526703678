"""What people read of a handout: the notebooks, the solutions and the rubric."""

import re
from dataclasses import replace

from gdlab.exercises.comparing import show
from gdlab.exercises.key import given_code
from gdlab.exercises.source import Exercise
from gdlab.exercises.workbook import (
    PREAMBLE,
    code_cell,
    exercise_cells,
    notebook_text,
    text_cell,
)
from gdlab.teaching.handout import WELCOME_OPENS, Handout
from gdlab.teaching.setting.check_cells import check_cell
from gdlab.teaching.tables import as_text, show_number

_WELCOME = f"""{WELCOME_OPENS} Then replace each `...` or `raise NotImplementedError`
with your answer, and run the check below it. Write your own code: an answer that only
calls gdlab's version of what is asked earns no automatic mark.

Grading runs this notebook from top to bottom, takes the last definition of each answer,
and tries it on other inputs too. Before you hand it in, restart the kernel, run all
cells and save. Hand in the `.ipynb` file itself. **Binder forgets your work**, so
choose *File → Download* often."""
_PART_MARKS = """Each right part of a value earns its share of the points.
A function that fails only on extreme inputs earns half."""


def student_notebook(handout: Handout, student: str) -> str:
    copy = handout.copies[student]
    # In a cell, the code survives editors that drop a notebook's metadata.
    label = f"# Copy {copy.code}, for {student!r}. Keep this line.\n" if student else ""
    welcome = _WELCOME + f"\n\n{_PART_MARKS}" * handout.part_marks
    cells = [
        text_cell("handout-welcome", f"# {_literally(handout.title)}\n\n{welcome}"),
        code_cell("handout-imports", label + PREAMBLE),
    ]
    for place, exercise in enumerate(handout.exercises, start=1):
        given = copy.given.get(exercise.id, {})
        check = check_cell(exercise, given) if exercise.answer else ""
        titled = replace(exercise, title=_title(exercise))
        cells += exercise_cells(titled, f"{place}.", given, check)
    return notebook_text(cells, handout=handout.id, copy=copy.code)


def solutions_notebook(handout: Handout) -> str:
    """Return the worked solutions, with the numbers of the first copy."""
    copy = next(iter(handout.copies.values()))
    cells = [
        text_cell("welcome", f"# {_literally(handout.title)}: solutions"),
        code_cell("imports", PREAMBLE),
    ]
    for place, exercise in enumerate(handout.exercises, start=1):
        heading = f"## {place}. {_title(exercise)}\n\n{exercise.statement}"
        # Prose and code take turns, and the given numbers are the first code.
        parts = [heading, given_code(copy.given.get(exercise.id, {}))]
        parts += re.split(r"(?ms)^```python\n(.*?)\n```", exercise.solution)
        cells += [
            (code_cell if i % 2 else text_cell)(f"part-{place}-{i}", part.strip())
            for i, part in enumerate(parts)
            if part.strip()
        ]
    return notebook_text(cells)


def rubric(handout: Handout) -> str:
    sections = [
        f"## {place}. {_title(e)}\n\nEnter the mark in the column `{e.id}` of "
        f"`grades.csv`.\n\n{e.statement}\n\n### Look for\n\n"
        f"{e.rubric or 'The steps of the solution.'}"
        for place, e in enumerate(handout.exercises, start=1)
        if not e.answer
    ]
    body = "\n\n".join(sections) or "Every exercise is marked automatically."
    return f"# {_literally(handout.title)}: rubric\n\n{body}\n"


def numbers(handout: Handout) -> list[list[str]]:
    """Return a table of each student's numbers, and the right value for them."""
    return [["student", "exercise", "given", "answer"]] + [
        [as_text(who), name, given_code(given), as_text(answer)]
        for who, c in handout.copies.items()
        for name, given in c.given.items()
        for answer in [show(c.answers[name]) if name in c.answers else ""]
    ]


def _title(exercise: Exercise) -> str:
    unit = "point" if exercise.points == 1 else "points"
    return f"{exercise.title} ({show_number(exercise.points)} {unit})"


def _literally(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>$&#~{}]", r"\\\g<0>", " ".join(text.split()))
