"""Pages that run Python: the directive that asks for it, and the files it brings."""

import re
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.util.docutils import SphinxDirective

from gdlab.book import browser_runtime

_TURN_ON = (
    "You can write and run Python on this page once it is served, with scripts on. "
    "For a copy on your own disk, run <code>make serve</code> and open the address "
    "that it prints."
)
_NOT_BUILT = (
    "This copy of the book was built without its editors. To write and run Python on "
    "this page, install npm and run <code>make serve</code>."
)
# For each build, the fetched runtime or the reason why there is none.
_runtimes: WeakKeyDictionary[Sphinx, Path | str] = WeakKeyDictionary()


class NeedsPythonDirective(SphinxDirective):
    """``{needs-python} NAME`` loads NAME.js, or says how to turn it on."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        note = f'<p class="python-off" data-python="{self.arguments[0]}"></p>'
        return [nodes.raw("", note, format="html")]


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_directive("needs-python", NeedsPythonDirective)
    app.connect("html-page-context", _equip_page)
    app.connect("build-finished", _install)
    return {"parallel_read_safe": True, "parallel_write_safe": False}


def _equip_page(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    empty_note = r'<p class="python-off" data-python="([\w-]+)"></p>'
    if not (modules := re.findall(empty_note, context.get("body", ""))):
        return
    if app not in _runtimes:
        try:
            _runtimes[app] = browser_runtime.fetch(Path(app.srcdir))
        except browser_runtime.UnavailableError as error:
            _runtimes[app] = str(error)
    if isinstance(_runtimes[app], str):
        note = f'<p class="python-off">{_NOT_BUILT}</p>'
    else:
        note = rf'<p class="python-off" data-python="\1">{_TURN_ON}</p>'
        app.add_js_file("python/loader.js", loading_method="defer")
        for name in ["python", *modules]:
            if (browser_runtime.SCRIPTS / f"{name}.css").is_file():
                app.add_css_file(f"python/{name}.css")
    context["body"] = re.sub(empty_note, note, context["body"])


def _install(app: Sphinx, error: Exception | None) -> None:
    runtime = _runtimes.get(app)
    if isinstance(runtime, Path):
        browser_runtime.install(runtime, Path(app.outdir, "_static", "python"))
    elif runtime:
        # Not a warning, which would fail the build: the site is whole without them.
        logging.getLogger(__name__).info(
            "The exercises link to their workbooks. npm would add editors that check "
            f"answers in the page, but {runtime}."
        )
