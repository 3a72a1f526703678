"""Each deck stands alone, as far as its source shows. Nothing is built or run.

python -m tests.book.test_decks chapters/02-gradient-descent.ipynb prints a deck.
"""

import re
import sys
from pathlib import Path

import nbformat
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.myst_blocks import myst_block_plugin
from mdit_py_plugins.myst_role import myst_role_plugin

from gdlab.book.slide_breaks import WORDS_A_SLIDE, words
from gdlab.book.slide_marks import END, start_mark
from gdlab.book.slides import slides_of
from tests.helpers import CHAPTERS

GREEK = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta kappa lambda mu nu xi "
    "rho sigma tau phi varphi chi psi omega Gamma Theta Lambda Sigma Phi Psi Omega ell"
)
LETTERS = {*(rf"\{name}" for name in GREEK.split()), r"\nabla"}
WORDS_IN_TEX = r"\\(?:text\w*|mathrm|operatorname\*?|mathbb|begin|end|label)\{[^}]*\}"


def directive(renderer, tokens, index, options, env):
    name, _, title = tokens[index].info.strip().partition("}")
    if not name.startswith("{"):
        return renderer.fence(tokens, index, options, env)
    body = re.sub(r"(?m)^:[\w-]+:.*\n", "", tokens[index].content)
    if name == "{math":
        body = f"$$\n{body}$$"
    return f"<div>{MARKDOWN.render(title)}{MARKDOWN.render(body)}</div>"


MARKDOWN = MarkdownIt("commonmark").enable("table")
for plugin in (
    colon_fence_plugin,
    dollarmath_plugin,
    myst_role_plugin,
    myst_block_plugin,
):
    MARKDOWN.use(plugin)
MARKDOWN.add_render_rule("fence", directive)
MARKDOWN.add_render_rule("colon_fence", directive)


def sketch(cell):
    """Return roughly the HTML that the build makes of a cell, with no outputs."""
    if cell.cell_type == "markdown":
        return MARKDOWN.render(cell.source)
    if caption := cell.metadata.get("mystnb", {}).get("figure", {}).get("caption"):
        return f"<figure>Fig. 1 {MARKDOWN.renderInline(caption)}</figure>"
    return "<div>" + MARKDOWN.render(f"```python\n{cell.source}\n```") + "</div>"


def deck(chapter):
    html = ""
    for cell in nbformat.read(chapter, as_version=4).cells:
        part = BeautifulSoup(sketch(cell), "html.parser")
        for target in part.select(".myst-target"):
            target.extract()
        html += "".join(str(heading.extract()) for heading in part.select("h1, h2, h3"))
        if "slide" in cell.metadata.get("tags", []):
            html += f"{start_mark(cell.metadata)}{part}<!--{END}-->"
    slides = "".join(slides_of(BeautifulSoup(html, "html.parser")))
    return BeautifulSoup(slides, "html.parser").select("section")


def letters(formulas):
    tex = re.sub(WORDS_IN_TEX, "", " ".join(formula.text for formula in formulas))
    tex = re.sub(r"\\\\(\[\w+\])?", " ", tex)
    found = re.findall(r"\\[a-zA-Z]+|[a-zA-Z]", tex)
    return {name for name in found if len(name) == 1 or name in LETTERS} - {"e"}


def faults(slides):
    defined = set()
    for slide in slides:
        defined |= letters(slide.select(".key dt"))
        found = []
        if unknown := letters(slide.select(".math")) - defined:
            found.append(f"not in a key: {' '.join(sorted(unknown))}")
            defined |= unknown
        if (count := words(slide.select_one(".body"))) > WORDS_A_SLIDE:
            found.append(f"{count} words")
        yield found


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_a_deck_defines_its_symbols_and_is_brief(chapter):
    slides = deck(chapter)
    assert len(slides) >= 12
    assert not {n: found for n, found in enumerate(faults(slides), start=2) if found}


if __name__ == "__main__":
    for name in sys.argv[1:]:
        slides = deck(Path(name))
        for number, (slide, found) in enumerate(
            zip(slides, faults(slides), strict=True), 2
        ):
            heading, *rest = (" ".join(part.text.split()) for part in slide.children)
            print(
                f"[{number}] {heading}",
                *rest,
                *(f"FAULT {f}" for f in found),
                sep="\n    ",
            )
