"""The results that a chapter's prose quotes with the ``{eval}`` role."""

import ast
import re

from nbformat import NotebookNode

_ROLE = re.compile(r"\{eval\}`([^`]+)`")
_MARKUP = re.compile(r"[\\`*_\[\]<>$|&~{]")


def expressions_in(cell: NotebookNode) -> list[str]:
    """Return what a Markdown cell quotes, in order."""
    return _ROLE.findall(cell.source) if cell.cell_type == "markdown" else []


def fill_in(notebook: NotebookNode) -> NotebookNode:
    """Replace each role in an executed notebook with its value, as plain text."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _filled(cell)
            cell.metadata.pop("user_expressions", None)
    return notebook


def _filled(cell: NotebookNode) -> str:
    shown = {
        item["expression"]: item["result"]["data"]["text/plain"]
        for item in cell.metadata.get("user_expressions", [])
    }
    return _ROLE.sub(lambda role: _as_markdown(shown[role[1]]), cell.source)


def _as_markdown(shown: str) -> str:
    text = ast.literal_eval(shown) if shown.startswith(("'", '"')) else shown
    return _MARKUP.sub(r"\\\g<0>", text)
