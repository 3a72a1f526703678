"""The directive that puts the playground's race on its page."""

import json
from base64 import b64encode
from html import escape
from typing import ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import OptionSpec


class PlaygroundDirective(SphinxDirective):
    """``{playground}``: a place for the form, and a still of the opening race."""

    has_content = True
    option_spec: ClassVar[OptionSpec] = {"alt": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        from gdlab.browser import playground
        from gdlab.browser import playground_examples as examples
        from gdlab.live.methods import family

        rivals = playground.RIVALS.items()
        offered = {
            "costs": examples.COSTS,
            "optimisers": examples.OPTIMISERS,
            "rivals": {name: family(method).has_rate for name, (method, _) in rivals},
            "opening": examples.OPENING,
            "experiments": examples.EXPERIMENTS,
            "log": examples.example_log(),
        }
        place = (
            '<div id="playground-race" class="mathjax_ignore" '
            f'data-examples="{escape(json.dumps(offered))}"></div>'
        )
        still = playground.hold_race(**examples.OPENING).figure.png()
        address = "data:image/png;base64," + b64encode(still).decode()
        caption, problems = self.parse_inline(
            " ".join(self.content), lineno=self.lineno
        )
        figure = nodes.figure(
            "",
            nodes.image(uri=address, alt=self.options["alt"]),
            nodes.caption("", "", *caption),
            classes=["playground-still"],
        )
        self.set_source_info(figure)
        return [nodes.raw("", place, format="html"), figure, *problems]
