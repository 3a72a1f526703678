"""A worked solution with its results, for a reader who cannot run it."""

import io
import json
import re
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from gdlab.book.runs import store, stored_result
from gdlab.exercises.key import draw_given, given_code, run_code
from gdlab.exercises.source import PYTHON_BLOCK, Exercise, code_blocks


def solutions(chapter: Path, exercises: Sequence[Exercise]) -> list[str]:
    """Return a chapter's solutions, running them unless a stored run still holds."""
    stored = stored_result(chapter, f"{chapter.stem}-solutions")
    if not stored.exists():
        store([with_results(exercise) for exercise in exercises], stored)
    return list(json.loads(stored.read_text(encoding="utf-8")))


def with_results(exercise: Exercise) -> str:
    """Follow each block of the solution with what it prints, or the answer it finds."""
    names = run_code(given_code(draw_given(exercise)), exercise, {})

    def run(block: re.Match[str]) -> str:
        nonlocal names
        with redirect_stdout(io.StringIO()) as printed:
            names = run_code(block[1], exercise, names)
        text, answer = printed.getvalue().rstrip(), names.get(exercise.answer)
        is_first = block[1] == code_blocks(exercise.solution)[0]
        if is_first and exercise.answer and not callable(answer):
            text = f"{text}\n{exercise.answer}: {_shown(answer)}".lstrip("\n")
        result = f"\n\n```{{code-block}} text\n:class: result\n\n{text}\n```"
        return block[0] + (result if text else "")

    with np.printoptions():  # which a solution may set
        return PYTHON_BLOCK.sub(run, exercise.solution)


def _shown(value: Any) -> str:
    if isinstance(value, np.ndarray | np.generic):
        return _shown(value.tolist())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    return f"{value + 0:.7g}" if isinstance(value, float) else repr(value)
