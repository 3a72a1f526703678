"""The real configuration, tried on a book of one small chapter."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.helpers import ROOT, build_book

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


@pytest.fixture
def book(tmp_path):
    shutil.copy(ROOT / "_config.yml", tmp_path)
    (tmp_path / "chapters").mkdir()
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: chapters/small\n")
    return tmp_path


def write_chapter(book, *cells):
    cells = [new_markdown_cell("# Small"), *cells]
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    nbformat.write(notebook, book / "chapters/small.ipynb")


def built_page(book, name="small", **variables):
    result = build_book(book, **variables)
    assert result.returncode == 0, result.stdout
    return (book / f"_build/html/chapters/{name}.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("cell", "complaint"),
    [
        (new_markdown_cell("[a link](nowhere.md)"), "nowhere"),
        (new_code_cell("import warnings; warnings.warn('careful')"), "stderr"),
        (
            new_code_cell(
                "import gdlab; gdlab.claim(False, 'untrue')",
                metadata={"tags": ["remove-input"]},
            ),
            "small.ipynb, cell 2",
        ),
    ],
    ids=["broken reference", "warning", "false claim in a hidden last cell"],
)
def test_a_fault_fails_the_build_twice(book, cell, complaint):
    write_chapter(book, cell)
    for _ in range(2):
        result = build_book(book, GDLAB_STRICT_CLAIMS="")
        assert result.returncode != 0
        assert complaint in result.stdout


def test_a_change_in_imported_code_reaches_the_page(book):
    write_chapter(book, new_code_cell("import words; print(words.WORD)"))
    for word in ["aardvark", "zebra"]:
        (book / "chapters/words.py").write_text(f"WORD = {word!r}")
        assert word in built_page(book)


def test_the_address_decides_the_buttons(book):
    write_chapter(book, new_code_cell("1"))
    plain = built_page(book)
    assert "mybinder" not in plain
    assert "github.com" not in plain
    assert "colab" not in plain
    linked = built_page(book, GDLAB_REPOSITORY_URL="https://github.com/me/fork.git")
    assert (
        "mybinder.org/v2/gh/me/fork/HEAD?urlpath=lab/tree/chapters/small.ipynb"
        in linked
    )
    assert "google.com/github/me/fork/blob/built-notebooks/small.ipynb" in linked
    assert "origin built-notebooks" in (ROOT / ".github/workflows/book.yml").read_text()
    notebook = (book / "_build/html/notebooks/small.ipynb").read_text(encoding="utf-8")
    assert "https://me.github.io/fork/notebooks/gdlab-" in notebook
    refused = build_book(book, GDLAB_REPOSITORY_URL="me/fork")
    assert "https://github.com/OWNER/NAME" in refused.stdout


def test_the_pdf_and_slides_are_linked_only_once_built(book):
    (book / "_toc.yml").write_text("format: jb-book\nroot: chapters/welcome\n")
    (book / "chapters/welcome.md").write_text("# Welcome\n")
    assert "Other formats" not in built_page(book, "welcome")
    for path in ["latex/downhill.pdf", "slides/01-small.html"]:
        (book / "_build" / path).parent.mkdir()
        (book / "_build" / path).touch()
    page = built_page(book, "welcome")
    for path in ["downhill.pdf", "slides/01-small.html"]:
        assert f'href="../{path}"' in page
        assert (book / "_build/html" / path).exists()


def test_one_setting_adds_a_hub_button(book):
    write_chapter(book, new_code_cell("1"))
    settings = (book / "_config.yml").read_text()
    hub = 'jupyterhub_url: "https://hub.example.edu"'
    (book / "_config.yml").write_text(settings.replace('jupyterhub_url: ""', hub))
    page = built_page(book, GDLAB_REPOSITORY_URL="https://github.com/me/fork")
    assert "https://hub.example.edu/hub/user-redirect/git-pull?repo=" in page
    assert 'urlpath=lab/tree/fork/chapters/small.ipynb"' in page


def test_paper_gets_page_numbers_whole_proofs_and_solutions_last(book):
    name = "01-linear-models"
    toc = (
        f"format: jb-book\nroot: chapters/welcome\nchapters:\n- file: chapters/{name}\n"
    )
    (book / "_toc.yml").write_text(toc)
    links = f"[the claim]({name}.ipynb#a-claim), in [chapter 1]({name}.ipynb)"
    (book / "chapters/welcome.md").write_text(f"# Welcome\n\nSee {links}.\n")
    proof = "::::{admonition} Why\n:::{prf:proof}\nIt is so.\n:::\n::::"
    write_chapter(book, new_markdown_cell(f"## A claim\n\n{proof}"))
    (book / "chapters/small.ipynb").rename(book / f"chapters/{name}.ipynb")
    address = "https://github.com/me/fork"
    result = build_book(book, "--builder", "latex", GDLAB_REPOSITORY_URL=address)
    assert result.returncode == 0, result.stdout
    tex = (book / "_build/latex/downhill.tex").read_text(encoding="utf-8")
    assert "https://me.github.io/fork/" in tex
    assert tex.count(r"\pageref*") == 1
    assert rf"\pageref*{{\detokenize{{chapters/{name}:a-claim}}}}" in tex
    assert "{Proof. Why}" in tex
    assert "{Proof}" not in tex
    assert r"It is so.\unskip\nobreak\hfill$\square$" in tex
    assert tex.rindex("{Hint}") < tex.index("Solution to")
