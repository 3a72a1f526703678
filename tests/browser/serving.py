"""A small site with the real editors, and a server like GitHub Pages.

`python -m tests.browser.serving OUT` builds it, to be looked at by hand.
"""

import json
import shutil
import sys
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from gdlab.book import browser_runtime
from tests.helpers import ROOT, python

CHAPTERS = ["02-gradient-descent", "03-feature-scaling"]
SUB_PATH, OTHER_BOOK = "/course/downhill/", "/another/"


def write_small_book(folder):
    """Write the index and two chapters' exercises, with none of the chapters' code."""
    (folder / "chapters").mkdir(parents=True, exist_ok=True)
    shutil.copytree(ROOT / "workbooks", folder / "workbooks", dirs_exist_ok=True)
    for name in browser_runtime.PINS:
        shutil.copy(ROOT / name, folder)
    shutil.copy(ROOT / "_config.yml", folder)
    for path in (ROOT / "chapters").glob("*.ipynb"):
        notebook = json.loads(path.read_text("utf-8"))
        title = notebook["cells"][0] | {"metadata": {}}
        notebook["cells"] = [title | {"source": title["source"][:1]}]
        notebook["metadata"]["mystnb"] = {"execution_mode": "off"}
        (folder / "chapters" / path.name).write_text(json.dumps(notebook), "utf-8")
    others = [p.stem for p in (ROOT / "chapters").glob("playground.md")]
    for name in ["exercises", *others]:
        shutil.copy(ROOT / "chapters" / f"{name}.md", folder / "chapters")
    files = "".join(f"- file: chapters/{name}\n" for name in CHAPTERS + others)
    toc = f"format: jb-book\nroot: chapters/exercises\nchapters:\n{files}"
    (folder / "_toc.yml").write_text(toc)


def build(folder, **variables):
    """Build it, though not strictly, since it links to chapters that are left out."""
    command = "from jupyter_book.cli.main import main; main()"
    result = python(
        "-c", command, "build", folder, GDLAB_REPOSITORY_URL="", **variables
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


def build_small_site(folder):
    write_small_book(folder)
    fetched = browser_runtime.fetch(ROOT)
    cached = folder / fetched.relative_to(ROOT)
    shutil.copytree(fetched, cached, dirs_exist_ok=True)
    build(folder)
    return folder / "_build" / "html"


class _Handler(SimpleHTTPRequestHandler):
    """Python's own server, with no header of ours, and the site at two sub-paths."""

    def translate_path(self, path):
        for prefix in (SUB_PATH, OTHER_BOOK):
            if path.startswith(prefix):
                return super().translate_path("/" + path.removeprefix(prefix))
        return ""

    def log_message(self, *_):
        pass


@contextmanager
def served(site):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=site))
    server.handle_error = lambda *_: None  # a closed page breaks its downloads
    Thread(target=server.serve_forever, daemon=True).start()
    with server:
        yield f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
        server.shutdown()


if __name__ == "__main__":
    print(build_small_site(Path(sys.argv[1])))
