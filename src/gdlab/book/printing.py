"""What a page needs changed for print."""

import re
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx_exercise.nodes import is_exercise_node, is_solution_node

from gdlab.book.companions import WELCOME
from gdlab.book.repository import addresses

_FIRST_APPENDIX = "chapters/summary"
_APPENDICES = r"""```{raw} latex
\appendix
\renewcommand{\thefigure}{\thechapter.\arabic{figure}}
\setcounter{secnumdepth}{0}
\addtocontents{toc}{\protect\setcounter{tocdepth}{0}}
```

"""
_INTRODUCTION = r"""
```{raw} latex
\chapter*{Introduction}\markboth{Introduction}{Introduction}
\addcontentsline{toc}{chapter}{Introduction}
```

:::{admonition} This is the printed edition
The book is also a website, and a set of notebooks. WHERE
Every figure here is a still: where the text asks you to drag, slide or choose, go to
the site. Folded asides and proofs are printed in full, and the code that only draws is
left out. A raised number after a link is its page.
:::
"""


def add_preamble(app: Sphinx, config: Config) -> None:
    """Have the preamble copied to where LaTeX will look for it."""
    preamble = Path(__file__).with_name("downhill-preamble.tex.txt")
    config.latex_additional_files = [*config.latex_additional_files, str(preamble)]


def prepare_for_print(app: Sphinx, docname: str, source: list[str]) -> None:
    """Adjust a page's source as it is read, if the builder is LaTeX."""
    if app.builder.format != "latex":
        return
    # The drawing code that the site folds away would fill pages.
    source[0] = source[0].replace('"hide-input"', '"remove-input"')
    if docname == WELCOME:  # whose sections would each count as a chapter
        source[0] = re.sub(r"(?m)^##+ (.*)", r"```{rubric} \1\n```", source[0])
        title, _, rest = source[0].partition("\n")
        source[0] = title + _INTRODUCTION.replace("WHERE", _where(app.config)) + rest
    elif docname == _FIRST_APPENDIX:
        source[0] = _APPENDICES + source[0]


def _where(config: Config) -> str:
    site, repository = addresses(config)
    found = f"The site is at <{site}>. " if site else ""
    found += f"The notebooks and workbooks are at <{repository}>." if repository else ""
    return found or "[Run it](run-it.md) shows how to open them."


def add_page_numbers(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    """Give its page to each link that paper could not otherwise follow."""
    if app.builder.format != "latex":
        return
    for link in list(doctree.findall(nodes.reference)):
        page, _, anchor = link.get("refuri", "").removeprefix("%").partition("#")
        is_ours = link.get("refuri", "").startswith("%")
        if "refid" in link:
            page, anchor, is_ours = _page_of(link), link["refid"], True
        # A chapter, figure, equation or source is found by its number or its name.
        is_numbered = re.search(r"\d", link.astext()) and "exercise-" not in anchor
        is_listed = page in ("chapters/api", "chapters/bibliography")
        if is_ours and not (is_numbered or is_listed or _is_in_a_title(link)):
            label = f"{page}:{anchor or ':doc'}"
            mark = rf"\textsuperscript{{\,\pageref*{{\detokenize{{{label}}}}}}}"
            link.parent.insert(
                link.parent.index(link) + 1, nodes.raw("", mark, format="latex")
            )


def _page_of(node: nodes.Element) -> str:
    return str(node["docname"]) if "docname" in node else _page_of(node.parent)


def _is_in_a_title(node: nodes.Element) -> bool:
    return isinstance(node.parent, nodes.title)


def prepare_boxes(app: Sphinx, doctree: nodes.document) -> None:
    """Adjust a page's proofs, exercises and solutions, if the builder is LaTeX."""
    if app.builder.format == "latex":
        _title_proofs(doctree)
        _unframe_outer_boxes(doctree)


def _unframe_outer_boxes(doctree: nodes.document) -> None:
    opening = r"\needspace{6\baselineskip}\begingroup\unframenotes"
    for box in list(doctree.findall(nodes.Element)):
        nests = isinstance(box, nodes.admonition) and box.next_node(nodes.admonition)
        if nests or is_exercise_node(box) or is_solution_node(box):
            place = box.parent.index(box)
            box.parent.insert(place + 1, nodes.raw("", r"\endgroup", format="latex"))
            box.parent.insert(place, nodes.raw("", opening, format="latex"))


def _title_proofs(doctree: nodes.document) -> None:
    # LaTeX draws a title bar even when it is empty, so the first word moves into it.
    for box in list(doctree.findall(nodes.admonition)):
        if "proof" in box["classes"] and not isinstance(box[0], nodes.title):
            opening = next(box.findall(nodes.Text))
            rest = opening.astext().removeprefix("Proof.").lstrip()
            opening.parent.replace(opening, nodes.Text(rest))
            box.insert(0, nodes.title("", "Proof"))
            _mark_the_end(box)
            proof, fold = box.parent, box.parent.parent
            if isinstance(fold, nodes.admonition) and fold.index(proof) == 1:
                title = next(fold.findall(nodes.title))
                title.insert(0, nodes.Text("Proof. "))  # one bar, and not two
                proof.replace_self(box.children[1:])


def _mark_the_end(proof: nodes.Element) -> None:
    *_, last = proof.findall(
        lambda n: isinstance(n, nodes.paragraph | nodes.math_block)
    )
    square = nodes.raw("", r"\unskip\nobreak\hfill$\square$", format="latex")
    (last if isinstance(last, nodes.paragraph) else proof).append(square)
