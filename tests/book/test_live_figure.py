"""A live figure in a built book: an iframe on the web, and a still in LaTeX."""

import re
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.helpers import ROOT, build_book

DIRECTIVE = "```{live-figure} parabola\n:alt: Steps.\n:name: one\n\nFrom *text*.\n```"
LOOK = {"figure": {"caption": "From a cell.", "name": "two"}, "image": {"alt": "Hops."}}
KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


@pytest.fixture
def book(tmp_path):
    shutil.copy(ROOT / "_config.yml", tmp_path)
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: small\n")
    code = "from gdlab.live import figures\nfigures.scale()"
    cells = [
        new_markdown_cell(f"# Small\n\n{DIRECTIVE}"),
        new_code_cell(code, metadata={"mystnb": LOOK}),
    ]
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    nbformat.write(notebook, tmp_path / "small.ipynb")
    return tmp_path


def test_the_site_has_frames_with_captions(book):
    result = build_book(book)
    assert result.returncode == 0, result.stdout
    html = (book / "_build/html/small.html").read_text(encoding="utf-8")
    first, second = re.findall(r"<figure.*?</figure>", html, re.DOTALL)
    for figure, caption in [(first, "From <em>text</em>."), (second, "From a cell.")]:
        assert "<iframe" in figure
        assert "<img" not in figure
        assert caption in figure.split("<figcaption>")[1]
    plain = (book / "_build/html/notebooks/small.ipynb").read_text(encoding="utf-8")
    assert "![Steps.](data:image/png;base64," in plain


def test_latex_has_stills_with_captions(book):
    result = build_book(book, "--builder", "latex")
    assert result.returncode == 0, result.stdout
    (source,) = (book / "_build/latex").glob("*.tex")
    text = source.read_text(encoding="utf-8")
    stills = re.findall(r"sphinxincludegraphics.*?\{\{(\w+)\}\.png\}", text)
    assert len(stills) == len(re.findall(r"\\caption\{From", text)) == 2
    assert all((source.parent / f"{name}.png").is_file() for name in stills)
    assert "iframe" not in text
