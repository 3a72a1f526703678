"""The notebooks and the wheel that the site serves."""

import shutil

import nbformat
import pytest

from gdlab.book.portable.installing import WHEEL
from gdlab.exercises.catalogue import by_chapter
from gdlab.exercises.source import code
from tests.helpers import CHAPTERS
from tests.site.notebooks import assert_stands_alone, python_without_gdlab


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_a_notebook_stands_alone(site, chapter):
    assert_stands_alone(site, chapter)


def test_run_it_offers_every_file(site):
    html = (site / "chapters/run-it.html").read_text(encoding="utf-8")
    for name in [WHEEL, *(chapter.name for chapter in CHAPTERS)]:
        assert f'href="../notebooks/{name}"' in html


def test_a_download_installs_the_package_and_checks_an_answer(site, tmp_path):
    name = "01-linear-models"
    shutil.copy(site / "notebooks" / WHEEL, tmp_path)
    notebook = nbformat.read(site / "notebooks" / f"{name}.ipynb", as_version=4)
    exercise = next(e for e in by_chapter()[name] if e.kind == "code")
    check = f"gdlab.check({exercise.id!r}, {exercise.answer}).passed"
    last = f"assert {str(tmp_path)!r} in gdlab.__file__\nassert {check}"
    for source in [code(exercise.solution), last]:
        notebook.cells.append(nbformat.v4.new_code_cell(source))
    nbformat.write(notebook, tmp_path / "chapter.ipynb")
    result = python_without_gdlab(tmp_path)(
        "import nbclient, nbformat; nbclient.execute(nbformat.read('chapter.ipynb', 4))"
    )
    assert result.returncode == 0, result.stderr
