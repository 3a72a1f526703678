"""One call from the page: JSON in and out, within limits, leaving nothing behind."""

import json
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from contextvars import copy_context
from io import StringIO
from pkgutil import resolve_name
from typing import NoReturn

import numpy as np

from gdlab.browser.reader_code import describe, own_traceback
from gdlab.browser.snapshot import Snapshot
from gdlab.exercises.calling import TimeUpError, time_limit

OUTPUT_LIMIT = 50_000  # characters


class FloodError(BaseException):
    """Raised inside code that prints too much. `except Exception` does not catch it."""


class _Output(StringIO):
    def __init__(self, emit: Callable[[str], object]) -> None:
        super().__init__()
        self._emit, self._room = emit, OUTPUT_LIMIT

    def write(self, text: str) -> int:
        if shown := text[: max(self._room, 0)]:
            self._emit(shown.encode(errors="replace").decode())
        self._room -= len(text)
        if self._room < 0:
            raise FloodError
        return len(text)


class _NoKeyboard(StringIO):
    def read(self, *_: object) -> NoReturn:
        raise EOFError("input() cannot be used here: write the value in the code")

    readline = __next__ = read


def answer(
    target: str, arguments: str, seconds: float, emit: Callable[[str], object]
) -> str:
    """Call ``module:function``, and return its value or its failure as JSON."""
    function, output = resolve_name(target), _Output(emit)
    sys.stdin = _NoKeyboard()
    with warnings.catch_warnings(), redirect_stdout(output), redirect_stderr(output):
        snapshot = Snapshot()
        try:
            try:
                with time_limit(seconds):
                    try:
                        # NumPy keeps its error and print settings in the context.
                        value = copy_context().run(function, **json.loads(arguments))
                    finally:
                        snapshot.restore_builtins()  # ending the time limit needs them
            finally:
                snapshot.restore()
        except BaseException as error:
            return json.dumps({"failure": _failure(error)})
    text = json.dumps({"value": value}, default=lambda v: np.asarray(v).tolist())
    return json.dumps(json.loads(text, parse_constant=lambda _: None))  # NaN as null


def _failure(error: BaseException) -> dict[str, str]:
    """The page has the words for a stop, since it can also cause one itself."""
    stops = {TimeUpError: "time", FloodError: "output", MemoryError: "memory"}
    for stop, kind in stops.items():
        if isinstance(error, stop):
            return {"kind": kind}
    message, lines = describe(error), own_traceback(error)
    if type(error) is ValueError and not lines:  # a refusal, not the reader's own error
        message = _as_sentence(str(error)[:500])
    return {"kind": "error", "message": message, "traceback": lines}


def _as_sentence(text: str) -> str:
    """Add a full stop, and a capital unless the first word may be a name in code."""
    if text.startswith(("a ", "name ", "the ", "there ", "your ")):
        text = text[0].upper() + text[1:]
    return text if text.endswith((".", "?")) else f"{text}."
