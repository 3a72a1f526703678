"""What a notebook that the site serves must hold, and a place to run one."""

import os
import re
import subprocess
import sysconfig
import venv
from pathlib import Path

import nbformat
from bs4 import BeautifulSoup
from nbconvert.filters import markdown2html_mistune

from gdlab.exercises.catalogue import by_chapter


def python_without_gdlab(folder):
    """Return a function that runs code in a new environment, from ``folder``.

    It borrows the other libraries from this one, so that pip needs no index.
    """
    venv.create(folder / "env")
    inside = {"base": folder / "env", "platbase": folder / "env"}
    own = Path(sysconfig.get_path("purelib", "venv", inside))
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if "gdlab" not in library.name:
            (own / library.name).symlink_to(library)
    python = Path(sysconfig.get_path("scripts", "venv", inside), "python")
    variables = {"PIP_NO_INDEX": "1", "PIP_COMPILE": "0", "no_proxy": "127.0.0.1"}
    return lambda code: subprocess.run(
        [python, "-c", code],
        cwd=folder,
        env=os.environ | variables | {"PYTHONPATH": ""},
        capture_output=True,
        text=True,
    )


def assert_stands_alone(site, chapter):
    notebook = nbformat.read(site / "notebooks" / chapter.name, as_version=4)
    nbformat.validate(notebook)
    own = [c for c in nbformat.read(chapter, 4).cells if c.cell_type == "code"]
    install, *code = [c for c in notebook.cells if c.cell_type == "code"]
    assert install == notebook.cells[0]
    assert [c.source for c in code[: len(own)]] == [c.source for c in own]
    appended = "".join(c.source for c in code[len(own) :])
    for exercise in by_chapter()[chapter.stem]:
        assert not exercise.answer or f'gdlab.check("{exercise.id}"' in appended

    # Read by nbconvert's parser, which knows no MyST, and compared with the page.
    text = "\n\n".join(c.source for c in notebook.cells if c.cell_type == "markdown")
    shown = BeautifulSoup(markdown2html_mistune(text), "html.parser")
    html = (site / "chapters" / f"{chapter.stem}.html").read_text(encoding="utf-8")
    page = BeautifulSoup(html, "html.parser")
    for link in shown.select("a:not(.anchor-link)"):
        assert link["href"].startswith("https://")
    for literal in shown.select("pre, code"):
        literal.decompose()
    prose = shown.get_text()
    assert re.findall(r"\{(?:eq|eval|ref|prf:\w+)\}|:::|:class:|:label:", prose) == []
    for formula in re.finditer(r"\$\$.*?\$\$|\$.*?\$", prose, re.DOTALL):
        around = prose[formula.start() - 1] + prose[formula.end() : formula.end() + 1]
        assert not re.search(r"\w", around), f"VS Code leaves {formula[0]} raw"
    for number in page.select("figure .caption-number, .proof .caption-number"):
        assert number.get_text().strip().replace("Fig.", "Figure") in prose
    for number in page.select(".eqno"):
        assert rf"\tag{{{number.get_text().strip('()#')}}}" in prose
    outputs = [o.get("data", {}) for c in code for o in c.outputs]
    stills = [data for data in outputs if "image/png" in data]
    assert len(stills) >= sum("figure" in c.metadata.get("mystnb", {}) for c in own)
    assert not any("text/html" in data for data in stills)
    button = page.select_one(".btn-download-source-button")
    assert button["href"] == f"../notebooks/{chapter.name}"
