"""Re-execute chapters, and store their text outputs and the numbers they quote.

Usage: python -m gdlab.book.refresh chapters/01-linear-models.ipynb ...
"""

import hashlib
import symtable
import sys
from pathlib import Path
from typing import Any

import nbformat

from gdlab.book.excerpts import excerpt
from gdlab.book.quoted import expressions_in
from gdlab.book.runs import executed

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def refresh(path: Path) -> None:
    """Run one notebook and rewrite it. If a cell fails, the file is left as it was."""
    notebook = executed(path)
    notebook.metadata = {"kernelspec": _KERNEL, "language_info": {"name": "python"}}
    notebook.nbformat_minor = 5
    taken: set[str] = set()
    for cell in notebook.cells:
        if "include" in cell.metadata:
            cell.source = excerpt(path, cell.metadata["include"])
        cell.id = _stable_id(cell.source, taken)
        _tidy(cell)
    mark_assigners(notebook)
    nbformat.write(notebook, path)


def mark_assigners(notebook: nbformat.NotebookNode) -> None:
    """List in each code cell's metadata the names it assigns for the prose to quote.

    Our JupyterLab extension reads those numbers again whenever that cell runs.
    """
    assigners = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.metadata.pop("quoted", None)
            for symbol in symtable.symtable(cell.source, "cell", "exec").get_symbols():
                if symbol.is_assigned():
                    assigners[symbol.get_name()] = cell.metadata
        for name in expressions_in(cell):
            if name not in assigners:
                raise ValueError(f"{{eval}}`{name}` is not a name assigned above it")
            metadata = assigners[name]
            metadata["quoted"] = sorted({name, *metadata.get("quoted", [])})


def _stable_id(source: str, taken: set[str]) -> str:
    """Name a cell after its text, so that an unchanged cell stays out of a diff."""
    name = hashlib.sha256(source.encode()).hexdigest()[:8]
    while name in taken:
        name += "-"
    taken.add(name)
    return name


def _tidy(cell: Any) -> None:
    cell.metadata.pop("trusted", None)  # left by a save from JupyterLab
    if {"hide-input", "remove-input"} & set(cell.metadata.get("tags", [])):
        cell.metadata["jupyter"] = {"source_hidden": True}  # collapsed in JupyterLab
    for output in cell.get("outputs", []):
        if "data" in output:
            output.data = {"text/plain": output.data["text/plain"]}
            output.metadata = {}


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        refresh(Path(argument))
        print("refreshed", argument)
