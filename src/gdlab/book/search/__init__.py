"""Search by section, in place of Sphinx's search by page."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

from gdlab.book.exercise_index import INDEX
from gdlab.book.search.index import index_script
from gdlab.book.search.passages import passages


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", _replace_search)
    app.connect("doctree-read", _name_folds)
    app.connect("build-finished", _write_index)
    return {"parallel_read_safe": True}


def _replace_search(app: Sphinx) -> None:
    if isinstance(app.builder, StandaloneHTMLBuilder):
        app.builder.search = False
        app.config.html_additional_pages["search"] = "search.html"


def _name_folds(app: Sphinx, doctree: nodes.document) -> None:
    """Give each folded aside an address, so that a result can open it."""
    for box in doctree.findall(nodes.admonition):
        is_aside = box["classes"] == ["dropdown"] and not box["ids"]
        if is_aside and app.builder.format == "html":
            box["ids"].append(f"aside-{nodes.make_id(box[0].astext())}")


def _write_index(app: Sphinx, failure: Exception | None) -> None:
    if not failure and isinstance(app.builder, StandaloneHTMLBuilder):
        write_index(Path(app.outdir), sorted(app.env.found_docs - {INDEX}))


def write_index(site: Path, pages: list[str]) -> None:
    """Index these pages of a built site."""
    found = [
        passage
        for address in (f"{page}.html" for page in pages)
        for passage in passages(address, (site / address).read_text("utf-8"))
    ]
    (site / "searchindex.js").write_text(index_script(found), "utf-8")
