"""Appending the bank's exercises to the chapters."""

import json
from html import escape
from itertools import chain
from pathlib import Path

from sphinx.application import Sphinx

from gdlab.book.solutions import solutions
from gdlab.browser.exercises import edition
from gdlab.exercises.catalogue import by_chapter
from gdlab.exercises.key import draw_given, given_code
from gdlab.exercises.source import Exercise, code
from gdlab.exercises.workbook import text_cell


def add_exercises(app: Sphinx, docname: str, source: list[str]) -> None:
    """Extend a page's source as it is read."""
    name = docname.removeprefix("chapters/")
    if exercises := by_chapter().get(name):
        notebook = json.loads(source[0])
        worked = solutions(Path(app.env.doc2path(docname)), exercises)
        questions = [_question(e, place) for place, e in enumerate(exercises, start=1)]
        answers = list(map(_answer, exercises, worked))
        if app.builder.format == "latex":  # paper has no folds to hide an answer in
            parts = ["## Exercises", _printed_note(name), *questions]
            parts += ["## Solutions", *answers]
        else:
            parts = ["## Exercises", _workbook_note(name)]
            parts += ["```{needs-python} exercises\n```"]
            parts += chain.from_iterable(zip(questions, answers, strict=True))
        notebook["cells"].append(text_cell("exercises", "\n\n".join(parts)))
        source[0] = json.dumps(notebook)


def _workbook_note(chapter: str) -> str:
    return (
        f"The {{download}}`workbook for this chapter <../workbooks/{chapter}.ipynb>` "
        "has these exercises with starter code, and checks that tell you what is wrong "
        "with an answer. Use it for any part that needs the book's data or a plot. "
        f"On Binder or under `make lab` it is `workbooks/{chapter}.ipynb`."
    )


def _printed_note(chapter: str) -> str:
    return (
        "The solutions follow the last exercise. For starter code, and checks that "
        f"tell you what is wrong with an answer, open `workbooks/{chapter}.ipynb`."
    )


def _workspace(exercise: Exercise, place: int) -> str:
    """Return the code that is handed out, in the element that becomes its editor."""
    given = given_code(draw_given(exercise))
    shown = (f"```python\n{given}\n```\n\n" if given else "") + exercise.starter
    if not exercise.answer:
        return shown
    data = {
        "exercise": exercise.id,
        "number": f"{exercise.chapter_number}.{place}",
        "edition": edition(exercise),
        "starter": f"{given}\n\n{code(exercise.starter)}\n".lstrip(),
    }
    attributes = " ".join(f'data-{k}="{escape(v)}"' for k, v in data.items())
    opening = f"<div {attributes}>".replace("\n", "&#10;")
    return f"```{{raw}} html\n{opening}\n```\n\n{shown}\n\n```{{raw}} html\n</div>\n```"


def _question(exercise: Exercise, place: int) -> str:
    checked = (
        f"; checked as `{exercise.id}`" if exercise.answer else f"; id `{exercise.id}`"
    )
    label = f"exercise-{exercise.id}"
    # sphinx-exercise sets no LaTeX label under the name that the index links to.
    anchor = rf"\phantomsection\label{{chapters/{exercise.chapter}:{label}}}"
    return "\n\n".join(
        [
            f"```{{raw}} latex\n{anchor}\n```",
            f"::::::{{exercise}} {exercise.title}\n:label: {label}",
            f"*{exercise.summary.capitalize()}*{checked}.",
            exercise.statement,
            _workspace(exercise, place),
            ":::::{admonition} Hint\n:class: hint dropdown",
            exercise.hint,
            ":::::",
            "::::::",
        ]
    )


def _answer(exercise: Exercise, solution: str) -> str:
    opening = f"::::::{{solution}} exercise-{exercise.id}\n:class: dropdown"
    return f"{opening}\n\n{solution}\n\n::::::"
