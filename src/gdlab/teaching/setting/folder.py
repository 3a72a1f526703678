"""Setting work: from a choice of exercises to a handout's folder."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from gdlab.exercises.catalogue import find
from gdlab.exercises.source import Exercise
from gdlab.teaching.handout import FILE, Handout
from gdlab.teaching.platforms.gradescope import write_autograder
from gdlab.teaching.setting import documents
from gdlab.teaching.storage import digest, file_name, write_text
from gdlab.teaching.tables import read_number, write_table

PARTS = ("instructor", "student")


def choose(choices: Sequence[str], among: Mapping[str, Exercise]) -> list[Exercise]:
    """Return the exercises that are named as ``ID`` or ``ID=POINTS``."""
    chosen: list[Exercise] = []
    for choice in choices:
        name, sign, points = choice.partition("=")
        exercise = find(name, among)
        if name in ("student", "total", "status"):
            raise ValueError(f"{name} is a column of grades.csv; rename the exercise")
        for other in chosen:
            if other.id == name:
                raise ValueError(f"{name} is named twice")
            if exercise.answer and other.answer == exercise.answer:
                raise ValueError(f"{other.id} and {name} both ask for {other.answer}")
        worth = read_number(points) or 0 if sign else exercise.points
        chosen.append(replace(exercise, points=worth))
    return chosen


def write_handout(handout: Handout, out: Path) -> None:
    """Write the whole handout or nothing, and never over an earlier one."""
    for part in PARTS:
        if (out / part).exists():
            raise ValueError(
                f"{out / part} exists already; choose another --out. To correct that "
                f"handout or add students, also give --revise {out}"
            )
    notebooks = {
        file_name(student or handout.title): documents.student_notebook(
            handout, student
        )
        for student in handout.copies
    }
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as draft:
        private, public = (Path(draft, part) for part in PARTS)
        for name, text in notebooks.items():
            write_text(public / f"{name}.ipynb", text)
        handout.write(private / FILE)
        write_text(private / "solutions.ipynb", documents.solutions_notebook(handout))
        write_text(private / "rubric.md", documents.rubric(handout))
        if handout.roster:
            write_table(private / "numbers.csv", documents.numbers(handout))
        if handout.checked:
            write_autograder(handout, private / "gradescope.zip")
        for part in PARTS:
            Path(draft, part).rename(out / part)


def warnings(handout: Handout) -> list[str]:
    """Say where students could share their answers after all."""
    if len(handout.roster) < 2:
        return []
    drawn = {
        e.id: {digest(copy.given[e.id]) for copy in handout.copies.values()}
        for e in handout.exercises
        if e.given
    }
    if not drawn:
        return ["None of these exercises has numbers to vary: see exercises --varied."]
    return [
        f"{name} has only {len(different)} sets of numbers, so some are shared."
        for name, different in drawn.items()
        if len(different) < len(handout.roster)
    ]
