"""Exercises as notebooks: statements, starters and checks, but no solutions."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gdlab.exercises.catalogue import by_chapter
from gdlab.exercises.key import draw_given, given_code
from gdlab.exercises.source import Exercise, code

FORMAT = 1
PREAMBLE = "import numpy as np\n\nimport gdlab"

_WELCOME = """# Workbook for chapter {number}

Run the first cell, and then take the exercises in any order. Replace each `...` or
`raise NotImplementedError` with your answer, run its cell, and run the check below it.
If an exercise comes with a cell of numbers, run that just before your answer, since
another exercise may use the same names. A function must leave its inputs as they are.
The worked solutions are in the book, at the end of the chapter.

**Binder forgets your work** when you close it or leave it idle for about ten minutes.
Choose *File → Download* often, and drag the file back into the file list to go on. On
your own computer, `gdlab workbook --out DIR` writes a fresh set of workbooks."""

# jupyterlab-myst typesets no formula between two HTML tags, but takes a block that ends
# in a comment to be complete. It then draws the hint, which our extension folds.
_HINT_OPENING = """<details class="gdlab-hint">
<summary>Hint (click to open)</summary><!-- -->"""

Cell = dict[str, Any]


def text_cell(name: str, source: str) -> Cell:
    lines = source.splitlines(keepends=True)
    return {"cell_type": "markdown", "id": name, "metadata": {}, "source": lines}


def code_cell(name: str, source: str) -> Cell:
    unrun: Cell = {"cell_type": "code", "execution_count": None, "outputs": []}
    return text_cell(name, source) | unrun


def exercise_cells(
    exercise: Exercise, number: str, given: Mapping[str, Any], check_call: str
) -> list[Cell]:
    """Return the cells that set one exercise."""
    text = (
        f"## {number} {exercise.title}\n\n*{exercise.summary}*\n\n{exercise.statement}"
    )
    if exercise.hint:
        text += f"\n\n{_HINT_OPENING}\n\n{exercise.hint}\n\n</details>"
    name = exercise.id[:55]
    cells = [text_cell(name, text)]
    if given:
        cells.append(code_cell(f"{name}-given", given_code(given)))
    if exercise.starter:
        cells.append(code_cell(f"{name}-answer", code(exercise.starter)))
    if exercise.answer:
        cells.append(code_cell(f"{name}-check", check_call))
    else:
        cells.append(text_cell(f"{name}-notes", "*Write your reasoning here.*"))
    return cells


def notebook_text(cells: Sequence[Cell], **notes: Any) -> str:
    """Return the file for a notebook, with ``notes`` kept in its metadata."""
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"gdlab": {"format": FORMAT, **notes}, "kernelspec": kernel}
    notebook = {
        "cells": cells,
        "metadata": metadata,
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def workbook(exercises: Sequence[Exercise]) -> str:
    """Return the workbook for one chapter's exercises."""
    chapter = exercises[0].chapter_number
    cells = [
        text_cell("welcome", _WELCOME.format(number=chapter)),
        code_cell("imports", PREAMBLE),
    ]
    for place, exercise in enumerate(exercises, start=1):
        call = f'gdlab.check("{exercise.id}", {exercise.answer})'
        cells += exercise_cells(
            exercise, f"{chapter}.{place}", draw_given(exercise), call
        )
    cells.append(text_cell("so-far", "## What you have passed so far"))
    cells.append(code_cell("progress", f"gdlab.progress({chapter})"))
    return notebook_text(cells)


def write_workbooks(folder: Path) -> dict[Path, bool]:
    """Write each workbook that ``folder`` lacks, and say which were written."""
    folder.mkdir(parents=True, exist_ok=True)
    written = {}
    for chapter, exercises in by_chapter().items():
        path, text = folder / f"{chapter}.ipynb", workbook(exercises)
        try:
            with path.open("x", encoding="utf-8", newline="\n") as file:
                file.write(text)
            written[path] = True
        except FileExistsError:
            written[path] = False
    return written
