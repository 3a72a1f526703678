"""What a page needs changed for print."""

import re

from docutils import nodes
from sphinx.application import Sphinx

from gdlab.book.companions import WELCOME

_FIRST_APPENDIX = "chapters/summary"
_APPENDICES = r"""```{raw} latex
\appendix
\setcounter{secnumdepth}{0}
\addtocontents{toc}{\protect\setcounter{tocdepth}{0}}
```

"""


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


def title_proofs(app: Sphinx, doctree: nodes.document) -> None:
    """Move the word "Proof" into the title bar, which LaTeX draws even when empty."""
    if app.builder.format != "latex":
        return
    for box in doctree.findall(nodes.admonition):
        if "proof" in box["classes"] and not isinstance(box[0], nodes.title):
            opening = next(box.findall(nodes.Text))
            rest = opening.astext().removeprefix("Proof.").lstrip()
            opening.parent.replace(opening, nodes.Text(rest))
            box.insert(0, nodes.title("", "Proof"))
