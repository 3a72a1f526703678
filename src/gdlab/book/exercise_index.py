"""The page that lists every exercise, chapter by chapter."""

import json
from collections.abc import Sequence
from html import escape
from pathlib import Path

from sphinx.application import Sphinx

from gdlab.browser.exercises import edition
from gdlab.exercises.catalogue import bank, by_chapter
from gdlab.exercises.source import LEVELS, Exercise

INDEX = "chapters/exercises"


def list_exercises(app: Sphinx, docname: str, source: list[str]) -> None:
    """Extend the index's source as it is read."""
    if docname == INDEX:
        source[0] += _progress()
        for chapter, exercises in by_chapter().items():
            source[0] += _section(app, chapter, exercises)


def _progress() -> str:
    """Return the place where a script shows what the reader has passed."""
    editions = {e.id: edition(e) for e in bank().values() if e.answer}
    panel = f'<div data-editions="{escape(json.dumps(editions))}"></div>'
    return f"\n```{{needs-python}} progress\n```\n\n```{{raw}} html\n{panel}\n```\n"


def _section(app: Sphinx, chapter: str, exercises: Sequence[Exercise]) -> str:
    number = exercises[0].chapter_number
    notebook = Path(app.srcdir, "chapters", f"{chapter}.ipynb").read_text("utf-8")
    title = json.loads(notebook)["cells"][0]["source"][0].strip("# \n")
    workbook = f"../workbooks/{chapter}.ipynb"
    link = f"{{download}}`Workbook for chapter {number} <{workbook}>`\n"
    lines = [
        f"\n## {number}. {title}\n",
        link if app.builder.format == "html" else "",
        ":::{table}\n:class: exercise-index\n",
        "| exercise | kind | level | minutes | checked |",
        "|---|---|---|---|---|",
        *(
            f"| {{ref}}`{number}.{place} {e.title} <exercise-{e.id}>` | {e.kind} "
            f"| {LEVELS[e.level]} | {e.minutes} | {'yes' if e.answer else 'no'} |"
            for place, e in enumerate(exercises, start=1)
        ),
        ":::\n",
    ]
    return "\n".join(lines)
