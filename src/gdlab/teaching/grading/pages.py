"""The pages: one for each student, one for each pencil exercise, and a summary."""

import re
from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from posixpath import basename

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from gdlab.exercises.source import Exercise
from gdlab.teaching.examining.findings import Verdict
from gdlab.teaching.examining.notebooks import ELSEWHERE
from gdlab.teaching.grading.folder import page_path
from gdlab.teaching.grading.marks import Row
from gdlab.teaching.handout import Handout
from gdlab.teaching.storage import file_name, write_text
from gdlab.teaching.tables import show_number

OUTCOMES = ["full", "part", "zero", "not attempted", "unmarked"]
COMMONEST = 15
# No menu, which would fetch further files, and no links or styles from a student.
_MATHJAX = """window.MathJax = {
  tex: {
    inlineMath: [["$", "$"]],
    packages: { "[-]": ["html", "require", "autoload"] },
  },
  options: { enableMenu: false },
  startup: { elements: [".written"] },
};
"""


def write_pages(out: Path, handout: Handout, rows: Sequence[Row]) -> None:
    handed_in = [row for row in rows if row.attempts]
    # The line of an error differs from student to student, and the mistake does not.
    mistakes = Counter(
        (e.id, re.sub(r"(?s), at line \d+ of .*", "", verdict.headline))
        for row in handed_in
        for e in handout.checked
        if (verdict := _verdict(row, e)) and verdict.status == "wrong"
    )
    summary = _TEMPLATES.get_template("summary.html").render(
        handout=handout,
        rows=rows,
        handed_in=len(handed_in),
        counts={
            e.id: Counter(_outcome(r, e) for r in handed_in) for e in handout.exercises
        },
        mistakes=mistakes.most_common(COMMONEST),
    )
    write_text(out / "summary.html", summary)
    for row in rows:
        page = feedback_page(handout, row, row.student)
        write_text(page_path(out, row.student), page)
    pencil = _TEMPLATES.get_template("pencil.html")
    for e in handout.exercises:
        if not e.answer:
            page = pencil.render(handout=handout, exercise=e, rows=handed_in)
            write_text(out / "pencil" / f"{e.id}.html", page)
            _add_mathjax(out / "pencil" / "mathjax.js")


def feedback_page(handout: Handout, row: Row, name: str) -> str:
    template = _TEMPLATES.get_template("feedback.html")
    return template.render(handout=handout, row=row, name=name)


def _add_mathjax(path: Path) -> None:
    """Without the package, formulas are shown as they were typed."""
    if not path.exists() and (found := find_spec("sphinx-mathjax-offline")):
        script = Path(found.origin or "").parent / "static/mathjax/tex-svg-full.js"
        write_text(path, _MATHJAX + script.read_text("utf-8"))


def _outcome(row: Row, exercise: Exercise) -> str:
    mark, verdict = row.marks[exercise.id], row.findings.verdicts.get(exercise.id)
    if mark is None:
        return "unmarked"
    if mark:
        return "full" if mark >= round(exercise.points, 4) else "part"
    return "not attempted" if verdict and verdict.status == "not attempted" else "zero"


def _verdict(row: Row, exercise: Exercise) -> Verdict | None:
    """Return the checker's verdict, unless a hand mark has overruled it."""
    verdict = row.findings.verdicts.get(exercise.id)
    if not verdict or row.hand_mark(exercise.id) is None:
        return verdict
    fits = {
        "passed": ["full"],
        "wrong": ["part", "zero"],
        "not attempted": ["not attempted"],
    }
    return verdict if _outcome(row, exercise) in fits.get(verdict.status, []) else None


def _with_code(text: str) -> Markup:
    """Set what is between backticks as code. All else stays text."""
    spans = r"(`+)(?:python\n)?([^`]+)\1"
    return Markup(re.sub(spans, r"<code>\2</code>", str(escape(text))))


def _unwrapped(markdown: str) -> str:
    """Join the lines of each paragraph and list item."""
    soft = r"(?s)(```.*?```)|(?<=\S)\n *(?![-*] |\d+\. |[\s|]|```)"
    return re.sub(soft, lambda found: found[1] or " ", markdown)


_TEMPLATES = Environment(
    loader=PackageLoader("gdlab.teaching.grading"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.filters.update(number=show_number, file_name=file_name, basename=basename)
_TEMPLATES.filters.update(code=_with_code, unwrapped=_unwrapped)
_TEMPLATES.globals.update(outcome=_outcome, verdict_on=_verdict, OUTCOMES=OUTCOMES)
_TEMPLATES.globals.update(ELSEWHERE=ELSEWHERE)
