"""One chapter, with its figures, exercises and sources, as a notebook by itself."""

from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from sphinx.application import Sphinx

from gdlab.book.portable.installing import WHEEL, install_cell
from gdlab.book.portable.markdown import PlainMarkdown
from gdlab.book.portable.references import References
from gdlab.book.quoted import fill_in
from gdlab.book.repository import addresses
from gdlab.book.runs import executed
from gdlab.exercises.catalogue import by_chapter
from gdlab.exercises.workbook import workbook

_FOLDED = {"hide-input", "remove-input", "hide-cell", "remove-cell"}
_NOTE = """\
> From {book}; text and figures under CC BY 4.0, code under the MIT licence. Run the
cells in order. The first installs the book's package, `gdlab`, if it is missing{needs}.
The numbers in the text are those of the book's own run, and stay as they are when you
change the code. A figure with controls is a still picture until you run its cell."""
_EXERCISES = """\
## Exercises

Run the next cell, and then take the exercises in any order. Replace each `...` or
`raise NotImplementedError` with your answer, run its cell, and run the check below it.
If an exercise comes with a cell of numbers, run that just before your answer. The
worked solutions are at the end of [this chapter in the book](#exercises)."""


def portable(app: Sphinx, page: str) -> NotebookNode:
    path, book = Path(app.env.doc2path(page)), addresses(app.config)
    chapter, references = fill_in(executed(path)), References(app, page)
    cells = [*_chapter(chapter, references), *_exercises(path.stem, references)]
    title = f"*{app.config.html_title}*"
    note = _NOTE.format(
        book=f"[{title}]({book.site})" if book.site else title,
        needs="" if any(book) else f", from the file `{WHEEL}` beside this notebook",
    )
    cells.insert(1, new_markdown_cell(note.replace("\n", " ")))
    cells.insert(0, _fold(new_code_cell(install_cell(book))))
    if cited := references.cited():
        cells.append(new_markdown_cell("\n\n".join(["## References", *cited])))
    for place, cell in enumerate(cells):
        cell.id = f"cell-{place}"
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}}
    notebook: NotebookNode = new_notebook(cells=cells, metadata=metadata)
    return notebook


def _chapter(chapter: NotebookNode, references: References) -> Iterator[NotebookNode]:
    plain = PlainMarkdown(references)
    for cell in chapter.cells:
        tags, shown = cell.metadata.get("tags", []), cell.metadata.get("mystnb", {})
        if cell.cell_type == "markdown" and "remove-cell" not in tags:
            yield new_markdown_cell(plain(cell.source))
        elif cell.cell_type == "code":
            for output in cell.outputs:
                _still(output, shown.get("image", {}).get("alt"))
            code = new_code_cell(cell.source, execution_count=cell.execution_count)
            code.outputs = cell.outputs
            yield _fold(code) if _FOLDED.intersection(tags) else code
            if figure := shown.get("figure"):
                title = references.figure(figure.get("name", ""))
                yield new_markdown_cell(f"**{title}.** {plain(figure['caption'])}")


def _still(output: NotebookNode, description: str | None) -> None:
    """Keep only the picture: a viewer would choose the HTML, and strip its script."""
    if "image/png" in output.get("data", {}):
        output.data.pop("text/html", None)
        if description:  # what a viewer gives a screen reader
            output.metadata.setdefault("image/png", {})["alt"] = description
            output.data["text/plain"] = description


def _fold(cell: NotebookNode) -> NotebookNode:
    cell.metadata.update(jupyter={"source_hidden": True}, cellView="form")  # Colab's
    return cell


def _exercises(name: str, references: References) -> Iterator[NotebookNode]:
    if exercises := by_chapter().get(name):
        yield new_markdown_cell(PlainMarkdown(references)(_EXERCISES))
        plain = PlainMarkdown(references, demote=1)
        _welcome, *cells = nbformat.reads(workbook(exercises), as_version=4).cells
        for cell in cells:
            if cell.cell_type == "markdown":
                cell.source = plain(cell.source)
            yield cell
