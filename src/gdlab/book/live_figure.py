"""A directive that puts one of the book's live figures on a page with no kernel."""

from base64 import b64encode
from typing import ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx import addnodes
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import OptionSpec


def data_address(png: bytes) -> str:
    return "data:image/png;base64," + b64encode(png).decode()


class LiveFigureDirective(SphinxDirective):
    """``{live-figure} NAME``, with the options ``alt`` and ``name``, and a caption."""

    required_arguments = 1
    has_content = True
    option_spec: ClassVar[OptionSpec] = {
        "alt": directives.unchanged_required,
        "name": directives.unchanged_required,
    }

    def run(self) -> list[nodes.Node]:
        from gdlab.live.figures import ALL  # loads matplotlib, which few builds need

        if self.arguments[0] not in ALL:
            raise self.error(f"there is no such live figure; choose from {list(ALL)}")
        if not self.content or "alt" not in self.options:
            raise self.error("a live figure needs a caption and an alt option")
        live = ALL[self.arguments[0]]()
        still = nodes.image(uri=data_address(live.png()), alt=self.options["alt"])
        caption, problems = self.parse_inline(
            " ".join(self.content), lineno=self.lineno
        )
        figure = nodes.figure(
            "",
            nodes.raw("", live.html(), format="html"),
            addnodes.only("", still, expr="not html"),
            nodes.caption("", "", *caption),
        )
        self.set_source_info(figure)
        self.add_name(figure)
        return [figure, *problems]
