"""The package's source as pages of the site, and the links that lead to them."""

import inspect
from collections.abc import Iterator
from functools import reduce
from html import escape
from importlib import import_module
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

PACKAGE = Path(__file__).parent.parent
_IN_A_CHAPTER = "../src/gdlab/"


def _page(file: Path) -> str:
    return f"source/{file.relative_to(PACKAGE).with_suffix('').as_posix()}"


class SourcePages:
    """Writes a page for each module that is linked to, with an anchor on every line."""

    def __init__(self, app: Sphinx) -> None:
        self._files = {f"../{_page(file)}.html": file for file in PACKAGE.rglob("*.py")}
        self._code: dict[Path, str] = {}
        app.connect("doctree-read", self._highlight, priority=900)  # after the links
        app.connect("html-collect-pages", self._pages)

    def _highlight(self, app: Sphinx, doctree: nodes.document) -> None:
        """Do the slow part while chapters run, when Sphinx has time to spare."""
        if not isinstance(app.builder, StandaloneHTMLBuilder):
            return
        for link in doctree.findall(nodes.reference):
            file = self._files.get(link.get("refuri", "").partition("#")[0])
            if file and file not in self._code:
                self._code[file] = app.builder.highlighter.highlight_block(
                    file.read_text(encoding="utf-8"), "python", lineanchors="line"
                )

    def _pages(self, app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
        for file, code in sorted(self._code.items()):
            name = file.relative_to(PACKAGE.parent).as_posix()
            body = f'<h1 class="source">{escape(name)}</h1>{code}'
            yield _page(file), {"title": name, "body": body}, "page.html"


class SharedSidebar:
    """Draws the sidebar once for each folder of source pages, which it would slow."""

    def __init__(self) -> None:
        self._drawn: dict[str, str] = {}

    def __call__(
        self, app: Sphinx, page: str, template: str, context: dict[str, Any], _: object
    ) -> None:
        if page.startswith("source/"):
            folder, draw = page.rpartition("/")[0], context["toctree"]

            def draw_once(**options: object) -> str:
                if folder not in self._drawn:
                    self._drawn[folder] = draw(**options)
                return self._drawn[folder]

            context["toctree"] = draw_once


def source_of(domain: str, info: dict[str, str]) -> str | None:
    """Return the address, from the API page, of the place where a name is defined."""
    try:
        module = import_module(info["module"])
        thing = inspect.unwrap(reduce(getattr, info["fullname"].split("."), module))  # type: ignore[arg-type]
        file, line = Path(inspect.getfile(thing)), inspect.getsourcelines(thing)[1]
        return f"../{_page(file)}.html#line-{line}"
    except (AttributeError, OSError, TypeError, ValueError):  # data, or not our code
        return None


def link_chapters_to_source(app: Sphinx, doctree: nodes.document) -> None:
    """Turn a link that opens a module in JupyterLab into one that opens its page."""
    for link in list(doctree.findall(addnodes.download_reference)):
        file = PACKAGE / link["reftarget"].removeprefix(_IN_A_CHAPTER)
        if link["reftarget"].startswith(_IN_A_CHAPTER) and file.is_file():
            address = f"../{_page(file)}.html"
            online = nodes.reference("", "", *link.children, refuri=address)
            link.replace_self(online if app.builder.format == "html" else link.children)
