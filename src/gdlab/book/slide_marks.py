"""Comments in the site's pages that show where each cell tagged ``slide`` went."""

import json
from collections.abc import Mapping
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

START, END = "slide ", "/slide"


def start_mark(metadata: Mapping[str, Any]) -> str:
    """Return the opening comment, which carries what the deck needs of the metadata."""
    options = {
        "last_sentence": "slide-last-sentence" in metadata["tags"],
        "symbols": metadata.get("symbols", {}),
    }
    inert = json.dumps(options).replace(">", r"\u003e")  # or it could end the comment
    return f"<!--{START}{inert}-->"


def mark_text(app: Sphinx, docname: str, source: list[str]) -> None:
    """Mark Markdown cells before parsing, which leaves no trace of their edges."""
    is_notebook = str(app.env.doc2path(docname)).endswith(".ipynb")
    if app.builder.format != "html" or not is_notebook:
        return
    notebook = json.loads(source[0])
    for cell in notebook["cells"]:
        tags = cell["metadata"].get("tags", [])
        if cell["cell_type"] == "markdown" and "slide" in tags:
            headings, lines = [], "".join(cell["source"]).splitlines()
            while lines and lines[0][:1] in ("#", ""):
                headings.append(lines.pop(0))
            start, end = start_mark(cell["metadata"]), f"<!--{END}-->"
            cell["source"] = "\n".join([*headings, start, "", *lines, "", end])
    source[0] = json.dumps(notebook)


def mark_code(app: Sphinx, doctree: nodes.document) -> None:
    for cell in list(doctree.findall(nodes.container)):
        if "tag_slide" in cell["classes"]:
            place, start = cell.parent.index(cell), start_mark(cell["cell_metadata"])
            cell.parent.insert(place + 1, nodes.raw("", f"<!--{END}-->", format="html"))
            cell.parent.insert(place, nodes.raw("", start, format="html"))
