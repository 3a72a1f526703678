"""When a stored run is reused, and what a run holds."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from gdlab.book import runs
from gdlab.book.quoted import fill_in


@pytest.fixture
def chapter(tmp_path, monkeypatch):
    monkeypatch.delenv(runs.CACHE_VARIABLE, raising=False)
    monkeypatch.setattr(runs, "_PACKAGE", tmp_path / "src")
    for folder in ["chapters", "src"]:
        (tmp_path / folder).mkdir()
    return tmp_path / "chapters/small.ipynb"


def write(chapter, *cells):
    nbformat.write(new_notebook(cells=cells), chapter)


def test_a_run_is_made_once_and_quotes_each_value_as_it_then_was(chapter):
    write(
        chapter,
        new_code_cell("import uuid; x = 1; print(uuid.uuid4())"),
        new_markdown_cell("First {eval}`x`."),
        new_code_cell("x = '$5 or *6*'"),
        new_markdown_cell("Then {eval}`x`."),
    )
    first = runs.executed(chapter)
    assert runs.executed(chapter) == first
    result = {"status": "ok", "data": {"text/plain": "1"}, "metadata": {}}
    assert first.cells[1].metadata.user_expressions == [
        {"expression": "x", "result": result}
    ]
    prose = [cell.source for cell in fill_in(first).cells[1::2]]
    assert prose == ["First 1.", r"Then \$5 or \*6\*."]


def test_whatever_could_change_the_result_outdates_it(chapter, monkeypatch):
    monkeypatch.setattr(runs, "_run", lambda *_: [])
    book = chapter.parent.parent
    changes = [
        lambda: write(chapter, new_markdown_cell("One")),
        lambda: write(chapter, new_markdown_cell("Two")),
        lambda: (book / "src/data.csv").write_text("1"),
        lambda: (book / "src/data.csv").write_text("2"),
        lambda: (book / "chapters/mine.csv").write_text("1"),
        lambda: (book / "requirements.txt").write_text("numpy==2.0"),
        lambda: monkeypatch.setattr(runs, "_installed", lambda: ["numpy==2.0"]),
        lambda: monkeypatch.setenv(runs.CACHE_VARIABLE, str(book / "elsewhere")),
    ]
    for change in changes:
        change()
        assert runs.needs_running(chapter)
        runs.executed(chapter)
        assert not runs.needs_running(chapter)
    write(chapter.with_name("other.ipynb"))
    assert not runs.needs_running(chapter)
    assert len(list(book.glob("_build/runs/small/*"))) == 1


def test_a_failure_names_its_cell_and_is_not_stored(chapter):
    write(chapter, new_code_cell("x = 1"), new_markdown_cell("{eval}`y`"))
    with pytest.raises(runs.ExecutionError, match=r"small.ipynb, cell 2: .*NameError"):
        runs.executed(chapter)
    assert runs.needs_running(chapter)
