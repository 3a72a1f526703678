"""MyST rewritten as the Markdown that Colab, VS Code, GitHub and Jupyter all show."""

import re
from collections.abc import Iterable
from html import escape
from textwrap import indent
from typing import Protocol

from markdown_it.renderer import RendererHTML
from markdown_it.tree import SyntaxTreeNode as Node
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.mdit import create_md_parser

from gdlab.book.live_figure import data_address

_SYNTAX = MdParserConfig(enable_extensions={"amsmath", "colon_fence", "dollarmath"})
_PARSER = create_md_parser(_SYNTAX, RendererHTML)
_PARSER.add_render_rule(
    "math_inline", lambda _, tokens, at, *rest: f"${escape(tokens[at].content)}$"
)
_NOTES = {"attention", "caution", "hint", "important", "note", "tip", "warning"}
_OPTION = re.compile(r":([\w-]+):(.*)\n?")
# Jupyter would take an escaped bracket, or two bare dollars, for a formula.
_ESCAPES = str.maketrans(
    {mark: f"\\{mark}" for mark in "\\`*_"}
    | {mark: f"&#{ord(mark)};" for mark in "<&~["}
    | {"$": r"<span>\$</span>"}
)


class Targets(Protocol):
    """What only the whole book knows."""

    def role(self, name: str, content: str) -> str:
        """Return the words that a reference shows, such as "(2.1)" or "Lemma 8.2"."""

    def link(self, text: str, address: str) -> str:
        """Return Markdown for a link that was written relative to the chapter."""


class NotPortable(Exception):
    """Some MyST has no plain equivalent here."""


def parse(text: str) -> Node:
    return Node(_PARSER.parse(text))


class PlainMarkdown:
    def __init__(self, targets: Targets, demote: int = 0) -> None:
        self._targets, self._demote = targets, demote

    def __call__(self, text: str) -> str:
        return self.blocks(parse(text).children)

    def blocks(self, nodes: Iterable[Node], gap: str = "\n\n") -> str:
        return gap.join(filter(None, map(self._block, nodes)))

    def _block(self, node: Node) -> str:
        match node.type:
            case "paragraph":
                return self._spans(node)
            case "heading":
                return f"{'#' * (int(node.tag[1]) + self._demote)} {self._spans(node)}"
            case "math_block" | "amsmath":
                return _display(node.content)
            case "math_block_label":
                number = self._targets.role("eq", node.info).strip("()")
                return _display(rf"{node.content} \tag{{{number}}}")
            case "fence" | "colon_fence" if node.info.startswith("{"):
                return self._directive(node)
            case "fence":
                return f"{node.markup}{node.info}\n{node.content}{node.markup}"
            case "code_block":
                return indent(node.content.rstrip(), "    ")
            case "bullet_list" | "ordered_list":
                return self._list(node)
            case "blockquote":
                return _quoted(self.blocks(node.children))
            case "table":
                return self._table(node)
            case "html_block":
                return node.content.strip()
            case "hr":
                return "---"
            case "myst_target" | "myst_line_comment":
                return ""
        raise NotPortable(node.type)

    def _list(self, node: Node) -> str:
        tight = all(
            part.type != "paragraph" or part.hidden
            for item in node.children
            for part in item.children
        )
        gap, items = "\n" if tight else "\n\n", []
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            mark = "- " if node.type == "bullet_list" else f"{number}. "
            body = indent(self.blocks(item.children, gap), " " * len(mark))
            items.append(mark + body.lstrip())
        return gap.join(items)

    def _table(self, node: Node) -> str:
        rows = [
            [self._spans(cell).replace("|", r"\|") for cell in row.children]
            for part in node.children
            for row in part.children
        ]
        rules = {"text-align:right": "--:", "text-align:center": ":-:"}
        heads = node.children[0].children[0].children
        rows.insert(1, [rules.get(str(h.attrs.get("style")), "---") for h in heads])
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def _directive(self, node: Node) -> str:
        name, _, title = node.info[1:].partition("}")
        title, body, options = self(title.strip()), node.content, {}
        while option := _OPTION.match(body):
            options[option[1]], body = option[2].strip(), body[option.end() :]
        if name == "raw":  # meant for one builder
            return ""
        if name == "live-figure":
            still = _still(node.info.partition("}")[2].strip())
            return f"![{literal(options.get('alt', ''))}]({still})\n\n{self(body)}"
        if name.startswith("prf:"):
            kind = name.removeprefix("prf:").title()
            if "label" in options:
                kind = self._targets.role("prf:ref", options["label"])
            title = f"{kind} ({title})" if title else kind
        elif name in _NOTES:
            title, body = name.title(), f"{node.info.partition('}')[2]}\n{body}"
        elif name not in ("admonition", "dropdown"):
            raise NotPortable(f"the directive {name}")
        if name == "dropdown" or "dropdown" in options.get("class", "").split():
            return _folded(title, self(body))
        return _quoted(f"**{title}**\n\n{self(body)}")

    def _spans(self, node: Node) -> str:
        return "".join(map(self._span, node.children))

    def _span(self, node: Node) -> str:
        match node.type:
            case "inline":
                return self._spans(node)
            case "text":
                return literal(node.content)
            case "softbreak":
                return " "
            case "hardbreak":
                return "<br>"
            case "em" | "strong":
                return f"{node.markup}{self._spans(node)}{node.markup}"
            case "code_inline":
                space = " " * ("`" in node.content)
                return f"{node.markup}{space}{node.content}{space}{node.markup}"
            case "math_inline":
                return f"${_one_line(node.content)}$"
            case "html_inline":
                return node.content
            case "link":
                return self._targets.link(self._spans(node), str(node.attrs["href"]))
            case "myst_role":
                return literal(self._targets.role(node.meta["name"], node.content))
        raise NotPortable(node.type)


def literal(text: str) -> str:
    return text.translate(_ESCAPES)


def _still(name: str) -> str:
    from gdlab.live.figures import ALL  # loads matplotlib, which few builds need

    if name not in ALL:
        raise NotPortable(f"the live figure {name}")
    return data_address(ALL[name]().png())


def _one_line(formula: str) -> str:
    return " ".join(formula.split())


def _display(formula: str) -> str:
    # On one line, or Jupyter would read the marks of a quotation as part of it.
    return f"$${_one_line(formula)}$$"


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def _folded(title: str, body: str) -> str:
    summary = _PARSER.renderInline(title)
    # The comment lets jupyterlab-myst typeset what follows.
    return f"<details>\n<summary>{summary}</summary><!-- -->\n\n{body}\n\n</details>"
