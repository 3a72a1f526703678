"""Running what a reader typed, and explaining how it failed."""

import linecache
import traceback
from collections.abc import Mapping
from typing import Any

import numpy as np

import gdlab

_LOOKALIKES = "‘’“”−–—\N{NO-BREAK SPACE}"
_ABSENT = {"gdlab.plots", "matplotlib", "pandas", "scipy", "sklearn", "tqdm"}
_titles: set[str] = set()


def run(
    source: str, title: str = "your code", names: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Run ``source``, and return the names that it leaves."""
    namespace = prepare(source, title, names)
    exec(compile(source, title, "exec"), namespace)
    return namespace


def prepare(
    source: str, title: str, names: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Let tracebacks quote ``source``, and return the names that it starts with."""
    _titles.add(title)
    linecache.cache[title] = (len(source), None, source.splitlines(True), title)
    return {"__name__": "__main__", "np": np, "gdlab": gdlab, **(names or {})}


def own_traceback(error: BaseException) -> str:
    """Return the traceback with only the reader's lines, or "" if it has none."""
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename in _titles]
    if not report.stack and not isinstance(error, SyntaxError):
        return ""
    return "".join(report.format(chain=False))[-5000:]


def describe(error: BaseException) -> str:
    """Name an error in one line, with advice where the browser is the cause."""
    if isinstance(error, SystemExit):
        return "Your code calls `sys.exit()`, which ends it early. Take that out."
    # The last line, since a syntax error opens by quoting the code.
    lines = traceback.format_exception_only(error)
    summary = lines[-1 if isinstance(error, SyntaxError) else 0].strip()[:500]
    return f"{summary}\n{advice(error)}".strip()


def advice(error: BaseException | None) -> str:
    if isinstance(error, ModuleNotFoundError):
        elsewhere = " The chapter's workbook has it." if error.name in _ABSENT else ""
        return f"This page has only NumPy, autograd and gdlab's core.{elsewhere}"
    if isinstance(error, FileNotFoundError):
        return "This page has no data files. The chapter's workbook has them."
    if isinstance(error, SyntaxError) and set(error.text or "") & set(_LOOKALIKES):
        return (
            "That line has a typographic quote, dash or space, which phones and word "
            "processors put in. Python needs the plain ones."
        )
    return ""
