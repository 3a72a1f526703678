"""Running a chapter, and keeping the result until something it rests on changes."""

import hashlib
import json
import os
import site
import sys
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbclient.util import run_sync
from nbformat import NotebookNode

from gdlab.book.quoted import expressions_in
from gdlab.claims import STRICT_VARIABLE

CACHE_VARIABLE = "GDLAB_RUN_CACHE"
SECONDS_A_CELL = 300
_PACKAGE = Path(__file__).parent.parent
_PAGES = (".ipynb", ".md")
# Chapters run side by side, so threads within one would only contend.
_THREADS = ["OMP", "OPENBLAS", "MKL"]
_KERNEL_VARIABLES = {f"{name}_NUM_THREADS": "1" for name in _THREADS} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    STRICT_VARIABLE: "1",
}


class ExecutionError(Exception):
    """A chapter raised an error, made a false claim or wrote to stderr."""


def executed(chapter: Path) -> NotebookNode:
    """Return a chapter with its outputs, running it unless a stored run still holds.

    The values that a Markdown cell quotes are in its ``user_expressions`` metadata, as
    jupyterlab-myst stores them. A run that fails is never stored.
    """
    notebook: NotebookNode = nbformat.read(chapter, as_version=4)
    stored = _stored_run(chapter, notebook)
    if not stored.exists():
        store(_run(chapter, notebook), stored)
    results = json.loads(stored.read_text(encoding="utf-8"))
    for cell in notebook.cells:
        cell.metadata.pop("user_expressions", None)
        if cell.cell_type == "code":
            cell.update(nbformat.from_dict(results.pop(0)))
        elif expressions_in(cell):
            cell.metadata["user_expressions"] = nbformat.from_dict(results.pop(0))
    return notebook


def needs_running(chapter: Path) -> bool:
    return not _stored_run(chapter, nbformat.read(chapter, as_version=4)).exists()


def _stored_run(chapter: Path, notebook: NotebookNode) -> Path:
    cells = [
        (c.cell_type, c.source, c.metadata.get("tags"), expressions_in(c))
        for c in notebook.cells
    ]
    return stored_result(chapter, chapter.stem, cells)


def stored_result(chapter: Path, name: str, cells: Iterable[Any] = ()) -> Path:
    """Return where a result is kept, until something that it rests on changes."""
    book = chapter.resolve().parent.parent
    folder = os.environ.get(CACHE_VARIABLE) or book / "_build" / "runs"
    # What a kernel could import or open: the package, and the chapter's neighbours.
    beside = [f for f in _files(chapter.parent) if f.suffix not in _PAGES]
    files = [*_files(_PACKAGE), *beside, *book.glob("requirements.txt")]
    contents = [(f.name, hashlib.sha256(f.read_bytes()).hexdigest()) for f in files]
    key = json.dumps([cells, contents, sys.version, _installed()])
    return Path(folder, name, f"{hashlib.sha256(key.encode()).hexdigest()}.json")


def _files(folder: Path) -> Iterable[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__pycache__", "_build")):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _files(path)


@cache
def _installed() -> list[str]:
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    return sorted(
        f"{d.name}=={d.version}" for d in metadata.distributions(path=folders)
    )


def store(results: list[Any], file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    for outdated in set(file.parent.glob("*.json")) - {file}:
        outdated.unlink(missing_ok=True)
    # Renamed into place, so that an interrupted build leaves no half of a file.
    with NamedTemporaryFile("w", dir=file.parent, delete=False) as draft:
        json.dump(results, draft)
    os.replace(draft.name, file)


def _run(chapter: Path, notebook: NotebookNode) -> list[Any]:
    """Return a result for each code cell, and for each cell that quotes a value."""
    if not any(c.cell_type == "code" or expressions_in(c) for c in notebook.cells):
        return []
    client = NotebookClient(
        notebook,
        timeout=SECONDS_A_CELL,
        kernel_name="python3",
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": chapter.parent}},
    )
    manager: Any = client.create_kernel_manager()
    client.km = manager
    manager.transport_encryption = "auto"  # or each kernel warns that it has none
    results: list[Any] = []
    with client.setup_kernel(env=os.environ | _KERNEL_VARIABLES):
        for index, cell in enumerate(notebook.cells):
            try:
                if cell.cell_type == "code":
                    results.append(_execute(client, cell, index))
                elif expressions := expressions_in(cell):
                    results.append(_evaluate(client, expressions))
            except (
                CellExecutionError,
                DeadKernelError,
                ExecutionError,
                TimeoutError,
            ) as error:
                place = f"{chapter.name}, cell {index + 1}"
                raise ExecutionError(f"{place}: {error}") from None
        # The client would interrupt first, which a kernel may log as an error.
        run_sync(manager.request_shutdown)()
        run_sync(manager.finish_shutdown)()
    return results


def _execute(client: NotebookClient, cell: NotebookNode, index: int) -> dict[str, Any]:
    cell.update(outputs=[], execution_count=None)
    client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
    for output in cell.outputs:
        if output.get("name") == "stderr":
            raise ExecutionError(f"it wrote to stderr:\n{output.text}")
    return {"outputs": cell.outputs, "execution_count": cell.execution_count}


def _evaluate(client: NotebookClient, expressions: list[str]) -> list[dict[str, Any]]:
    assert client.kc is not None
    asked = {expression: expression for expression in expressions}
    request = client.kc.execute("", silent=True, user_expressions=asked)
    reply = client.wait_for_reply(request)
    assert reply is not None
    values = reply["content"]["user_expressions"]
    for expression, value in values.items():
        if value["status"] != "ok":
            reason = f"{value['ename']}: {value['evalue']}"
            raise ExecutionError(f"{{eval}}`{expression}` raised {reason}")
    return [{"expression": e, "result": values[e]} for e in expressions]
