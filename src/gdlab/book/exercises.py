"""Appending the bank's exercises to the chapters."""

import json

from sphinx.application import Sphinx

from gdlab.exercises.catalogue import by_chapter
from gdlab.exercises.key import draw_given, given_code
from gdlab.exercises.source import Exercise
from gdlab.exercises.workbook import text_cell


def add_exercises(app: Sphinx, docname: str, source: list[str]) -> None:
    """Extend a page's source as it is read."""
    name = docname.removeprefix("chapters/")
    if exercises := by_chapter().get(name):
        notebook = json.loads(source[0])
        parts = ["## Exercises", _workbook_note(name), *map(_directives, exercises)]
        notebook["cells"].append(text_cell("exercises", "\n\n".join(parts)))
        source[0] = json.dumps(notebook)


def _workbook_note(chapter: str) -> str:
    return (
        f"The {{download}}`workbook for this chapter <../workbooks/{chapter}.ipynb>` "
        "has these exercises with starter code, and checks that tell you what is wrong "
        "with an answer. "
        f"On Binder or under `make lab` it is `workbooks/{chapter}.ipynb`."
    )


def _directives(exercise: Exercise) -> str:
    given = given_code(draw_given(exercise))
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
            f"```python\n{given}\n```" if given else "",
            exercise.starter,
            ":::::{admonition} Hint\n:class: hint dropdown",
            exercise.hint,
            ":::::",
            "::::::",
            f"::::::{{solution}} {label}\n:class: dropdown",
            exercise.solution,
            "::::::",
        ]
    )
