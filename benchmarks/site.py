"""Builds of the book against the first release's, and the weight of its pages."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat

ROOT = Path(__file__).parent.parent
RELEASE = "68b8dd5"  # which has 13 chapters
EDITED = ["02-gradient-descent", "18-language-model"]  # a usual one, and the slowest


def weight(page):
    """Return the bytes of a page and its pictures, without the shared scripts."""
    pictures = set(re.findall(r'src="(\.\./_images/[^"]+)"', page.read_text("utf-8")))
    return sum(
        path.stat().st_size for path in [page, *map(page.parent.joinpath, pictures)]
    )


def seconds_to_build(book):
    """Time what `make book` does, with the package that is in the book's folder."""
    program = Path(sys.executable).with_name("jupyter-book")
    variables = {"PYTHONPATH": str(book / "src"), "GDLAB_RUN_CACHE": ""}
    start = time.perf_counter()
    for folder in ["html", ".doctrees", "jupyter_execute"]:
        shutil.rmtree(book / "_build" / folder, ignore_errors=True)
    subprocess.run(
        [program, "build", ".", "-W", "-n"],
        cwd=book,
        env=os.environ | variables,
        check=True,
        capture_output=True,
    )
    return time.perf_counter() - start


def edit(chapter):
    notebook = nbformat.read(chapter, as_version=4)
    next(c for c in notebook.cells if c.cell_type == "code").source += "\nedited = True"
    nbformat.write(notebook, chapter)


def measure():
    with tempfile.TemporaryDirectory() as folder:
        released, book = Path(folder, "released"), Path(folder, "book")
        archive = ["git", "archive", "--output", f"{released}.zip", RELEASE]
        subprocess.run(archive, cwd=ROOT, check=True)
        shutil.unpack_archive(f"{released}.zip", released)
        left_out = shutil.ignore_patterns(".*", "_build", "node_modules")
        shutil.copytree(ROOT, book, ignore=left_out)
        if (ROOT / "node_modules").exists():
            (book / "node_modules").symlink_to(ROOT / "node_modules")

        before = seconds_to_build(released)
        yield "cold build of the release, seconds", before, None
        yield "cold build, to the release's", seconds_to_build(book) / before, 1.25
        for name in EDITED:
            edit(book / "chapters" / f"{name}.ipynb")
            ratio = seconds_to_build(book) / before
            yield f"build after editing {name}, to the same", ratio, 1.25 / 4
        pages = book.glob("_build/html/chapters/[0-9]*.html")
        size, name = max((weight(page), page.stem) for page in pages)
        yield f"heaviest page ({name}), MB", size / 1e6, 1.5
