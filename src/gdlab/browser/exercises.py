"""The buttons Run and Check, under an exercise."""

import ast
import hashlib
from typing import Any

import numpy as np

from gdlab.browser import reader_code
from gdlab.browser.snapshot import Snapshot
from gdlab.exercises import checker
from gdlab.exercises.catalogue import bank
from gdlab.exercises.key import draw_given, given_code
from gdlab.exercises.source import Exercise, code, code_blocks

_TITLE = "your code"
_UNSHOWN = (
    "Check does not show what your function prints. To see that, call the function "
    "on a last line of your own, and press Run."
)


def edition(exercise: Exercise) -> str:
    """Return a digest of all that decides a verdict, which the prose does not."""
    parts = [code(exercise.given), code_blocks(exercise.solution)[0]]
    parts += [code(exercise.check), exercise.answer, f"{exercise.rtol, exercise.atol}"]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:10]


def run(exercise_id: str, source: str) -> None:
    """Run the code as a notebook would, showing the value of its last line."""
    names = reader_code.prepare(source, _TITLE, _given(bank()[exercise_id]))
    program = ast.parse(source, _TITLE)
    shown: ast.expr = ast.Constant(None, lineno=1, col_offset=0)
    if program.body and isinstance(last := program.body[-1], ast.Expr):
        program.body.pop()
        shown = last.value
    last_line = compile(ast.Expression(shown), _TITLE, "eval")
    exec(compile(program, _TITLE, "exec"), names)
    if (value := eval(last_line, names)) is not None:
        print(repr(value))


def check(exercise_id: str, source: str, page_edition: str) -> dict[str, Any]:
    """Run the code, and return what the workbooks' checker says of its answer."""
    exercise = bank().get(exercise_id)
    if exercise is None or edition(exercise) != page_edition:
        return _unjudged("The book has changed since you opened this page. Reload it.")
    snapshot = Snapshot()
    try:
        names = reader_code.run(source, _TITLE, _given(exercise))
    except NotImplementedError:
        names = {exercise.answer: ...}
    if replaced := snapshot.restore_names():
        print(f"Your code replaces {replaced[0]}. The check uses the original.")
    if exercise.answer not in names:
        return _unjudged(f"Your code must define `{exercise.answer}`, but does not.")
    try:
        feedback = checker.check(exercise_id, names[exercise.answer])
    except Exception:
        if not (replaced := snapshot.restore_names()):
            raise
    else:
        replaced = snapshot.restore_names()
    if replaced:  # the solution ran with it too, so the verdict means nothing
        return _unjudged(f"Your function replaces `{replaced[0]}`. Use another name.")
    if isinstance(feedback.error, MemoryError):
        raise feedback.error
    notes = [reader_code.advice(feedback.error)]
    if feedback.status == "wrong":
        notes.append(_changed_given(exercise, names))
    is_muted = callable(names[exercise.answer]) and _has_printing_function(source)
    return {
        "status": feedback.status,
        "headline": " ".join(filter(None, [feedback.headline, *notes])),
        "details": [*feedback.details, *[_UNSHOWN] * is_muted],
        "traceback": reader_code.own_traceback(feedback.error)
        if feedback.error
        else "",
    }


def _has_printing_function(source: str) -> bool:
    return any(
        isinstance(node, ast.Name) and node.id == "print"
        for function in ast.walk(ast.parse(source))
        if isinstance(function, ast.FunctionDef | ast.Lambda)
        for node in ast.walk(function)
    )


def _unjudged(headline: str) -> dict[str, Any]:
    return {"status": "unjudged", "headline": headline, "details": [], "traceback": ""}


def _given(exercise: Exercise) -> dict[str, Any]:
    """Return the given values, which stay defined if the reader deletes their lines."""
    given, names = draw_given(exercise), {"np": np}
    exec(given_code(given), names)
    return {name: names[name] for name in given}


def _changed_given(exercise: Exercise, names: dict[str, Any]) -> str:
    for name, value in _given(exercise).items():
        if not np.array_equal(names.get(name, value), value):
            return f"Your `{name}` is not the given one, which is what the check uses."
    return ""
