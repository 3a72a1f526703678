"""The stored notebooks give nbval something to compare, and nbval can fail."""

import re
import shutil
from copy import deepcopy

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from gdlab.book.quoted import expressions_in
from gdlab.book.refresh import mark_assigners, refresh
from tests.helpers import CHAPTERS, ROOT, python

EXCUSES = re.compile(
    r"nbval|pytest_validate|raises-exception|skip-execution|remove.cell", re.IGNORECASE
)
CONTENTS = (ROOT / "_toc.yml").read_text(encoding="utf-8")


def lacks_a_number(cell):
    """JupyterLab shows a value's repr, which suits only text and plain numbers."""
    stored = {
        item["expression"]: item["result"]["data"]["text/plain"]
        for item in cell.metadata.get("user_expressions", [])
    }
    return not all(
        re.fullmatch(r"'[^\\]*'|-?[\d.]+", stored.get(name, ""))
        for name in expressions_in(cell)
    )


def faults(name, notebook):
    found = set()
    if not re.search(rf"file: chapters/{name}$", CONTENTS, re.MULTILINE):
        found.add("missing from the contents")
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    if [cell.execution_count for cell in code] != list(range(1, len(code) + 1)):
        found.add("not executed in order")
    marked = deepcopy(notebook)
    mark_assigners(marked)
    if marked != notebook or any(map(lacks_a_number, notebook.cells)):
        found.add("its quoted numbers are not stored: make refresh")
    for cell in code:
        if EXCUSES.search(" ".join([cell.source, *cell.metadata.get("tags", [])])):
            found.add("excused from comparison")
        shown = [output.data for output in cell.outputs if "data" in output]
        if any(set(data) != {"text/plain"} for data in shown):
            found.add("stores more than text")
        look = cell.metadata.get("mystnb", {})
        described = look.get("figure", {}).get("caption") and look.get("image", {}).get(
            "alt"
        )
        if re.search("<Figure|<Live figure", str(shown)) and not described:
            found.add("a figure lacks its caption or alt text")
    return found


def test_no_notebook_hides_in_a_folder():
    everywhere = set((ROOT / "chapters").rglob("*.ipynb"))
    assert {p for p in everywhere if ".ipynb_checkpoints" not in p.parts} == set(
        CHAPTERS
    )


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_chapter_is_stored_properly(path):
    notebook = nbformat.read(path, as_version=4)
    assert not faults(path.stem, notebook)
    assert any("Run All Cells" in cell.source for cell in notebook.cells[:3])


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"execution_count": None}, "not executed in order"),
        ({"source": "# NBVAL_IGNORE_OUTPUT"}, "excused from comparison"),
        ({"metadata": {"tags": ["nbval-skip"]}}, "excused from comparison"),
    ],
)
def test_faults_are_found(change, fault):
    notebook = deepcopy(nbformat.read(CHAPTERS[0], as_version=4))
    next(cell for cell in notebook.cells if cell.cell_type == "code").update(change)
    assert faults("99-unlisted", notebook) == {fault, "missing from the contents"}


def test_a_broken_gradient_fails_a_chapter(tmp_path):
    chapter = "02-gradient-descent.ipynb"
    shutil.copytree(ROOT / "src", tmp_path / "src")
    for path in ["conftest.py", "pyproject.toml", f"chapters/{chapter}"]:
        shutil.copy(ROOT / path, tmp_path)
    module = tmp_path / "src/gdlab/objectives/regression.py"
    source = module.read_text(encoding="utf-8")
    assert "X.T @ r / n" in source
    module.write_text(
        source.replace("X.T @ r / n", "X.T @ r / n / 2"), encoding="utf-8"
    )

    result = python("-m", "pytest", chapter, cwd=tmp_path, PYTHONPATH=tmp_path / "src")
    assert result.returncode == 1
    assert "Cell outputs differ" in result.stdout
    assert re.search(r"\d+ failed, \d+ passed", result.stdout)


def test_a_stale_number_fails_a_chapter(tmp_path):
    cells = [new_code_cell("steps = 12"), new_markdown_cell("{eval}`steps` steps")]
    path = tmp_path / "chapters/small.ipynb"
    path.parent.mkdir()
    nbformat.write(new_notebook(cells=cells), path)
    refresh(path)
    path.write_text(path.read_text().replace("steps = 12", "steps = 13"))
    for name in ["conftest.py", "pyproject.toml"]:
        shutil.copy(ROOT / name, tmp_path)
    assert "a stale number" in python("-m", "pytest", path, cwd=tmp_path).stdout


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_a_captions_formulas_hold_only_what_the_pdfs_fonts_have(path):
    for cell in nbformat.read(path, as_version=4).cells:
        caption = cell.metadata.get("mystnb", {}).get("figure", {}).get("caption", "")
        assert "".join(caption.split("$")[1::2]).isascii(), caption
