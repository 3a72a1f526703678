"""What a page needs changed for print."""

import re
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx_exercise.nodes import is_exercise_node, is_solution_node

from gdlab.book.companions import WELCOME

_FIRST_APPENDIX = "chapters/summary"
_APPENDICES = r"""```{raw} latex
\appendix
\setcounter{secnumdepth}{0}
\addtocontents{toc}{\protect\setcounter{tocdepth}{0}}
```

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
    elif docname == _FIRST_APPENDIX:
        source[0] = _APPENDICES + source[0]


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
    for box in doctree.findall(nodes.admonition):
        if "proof" in box["classes"] and not isinstance(box[0], nodes.title):
            opening = next(box.findall(nodes.Text))
            rest = opening.astext().removeprefix("Proof.").lstrip()
            opening.parent.replace(opening, nodes.Text(rest))
            box.insert(0, nodes.title("", "Proof"))
