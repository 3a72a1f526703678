"""A chapter's numbers and links, as a notebook far from the site needs them."""

import posixpath
from pathlib import Path
from urllib.parse import unquote, urlsplit

from docutils import nodes
from markdown_it.tree import SyntaxTreeNode
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.util.nodes import split_explicit_title

from gdlab.book.portable.markdown import NotPortable, PlainMarkdown, literal, parse
from gdlab.book.repository import addresses

BIBLIOGRAPHY = "chapters/bibliography"
_ROLES = {
    "eq": ("math", "eq"),
    "prf:ref": ("prf", "ref"),
    "numref": ("std", "numref"),
    "ref": ("std", "ref"),
}


class References:
    def __init__(self, app: Sphinx, page: str) -> None:
        self._app, self._page = app, page
        self._site, self._repository = addresses(app.config)
        self._cited: set[str] = set()

    def role(self, name: str, content: str) -> str:
        explicit, title, target = split_explicit_title(content)
        if name == "term":
            return title
        if name not in _ROLES:
            raise NotPortable(f"the role {name}")
        domain, kind = _ROLES[name]
        question = pending_xref(refdomain=domain, reftype=kind, refexplicit=explicit)
        env, words = self._app.env, nodes.inline("", title)
        answer = env.get_domain(domain).resolve_xref(
            env, self._page, self._app.builder, kind, target, question, words
        )
        # Sphinx has already warned of a target that is missing.
        return title if answer is None else answer.astext()

    def figure(self, name: str) -> str:
        """Return a named figure's title, with the number that the site gives it."""
        figures = self._app.env.toc_fignumbers.get(self._page, {}).get("figure", {})
        number = ".".join(map(str, figures.get(nodes.make_id(name), ())))
        return f"Figure {number}".strip()

    def link(self, text: str, address: str) -> str:
        """Link to the published book. If it has no address, only name the place."""
        parts = urlsplit(address)
        if parts.scheme:
            return f"[{text}]({address})"
        file = posixpath.normpath(posixpath.join(self._page, "..", unquote(parts.path)))
        page = posixpath.splitext(file)[0] if parts.path else self._page
        if page not in self._app.env.found_docs:
            if self._repository:
                return f"[{text}]({self._repository}/blob/HEAD/{file})"
            return text if file in text else f"{text} (in the repository, `{file}`)"
        anchor = unquote(parts.fragment)
        if heading := self._app.env.metadata[page].get("myst_slugs", {}).get(anchor):
            anchor = heading[1]
            if page == BIBLIOGRAPHY:
                self._cited.add(heading[2])
        if not self._site:
            return text
        return f"[{text}]({self._site}{page}.html{'#' * bool(anchor)}{anchor})"

    def cited(self) -> list[str]:
        """Return the bibliography's entries for the works linked to so far."""
        if not self._cited:
            return []
        text = Path(self._app.env.doc2path(BIBLIOGRAPHY)).read_text(encoding="utf-8")
        entries: dict[str, list[SyntaxTreeNode]] = {}
        entry: list[SyntaxTreeNode] = []
        for block in parse(text).children:
            if block.type == "heading":
                entry = entries[block.children[0].content] = []
            else:
                entry.append(block)
        wanted = [name for name in entries if name in self._cited]
        plain = PlainMarkdown(self)
        return [f"**{literal(n)}.** {plain.blocks(entries[n])}" for n in wanted]
