"""The Sphinx extension that builds the book: strict, always fresh, and offline."""

import atexit
import gc
from importlib.resources import files
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.environment import BuildEnvironment

from gdlab.book.companions import link_companions
from gdlab.book.exercise_index import list_exercises
from gdlab.book.exercises import add_exercises
from gdlab.book.live_figure import LiveFigureDirective
from gdlab.book.playground import PlaygroundDirective
from gdlab.book.printing import (
    add_page_numbers,
    add_preamble,
    prepare_boxes,
    prepare_for_print,
)
from gdlab.book.repository import link_repository, use_default_branch
from gdlab.book.running import Runner
from gdlab.book.slide_marks import mark_code, mark_text
from gdlab.book.source_pages import (
    SharedSidebar,
    SourcePages,
    link_chapters_to_source,
    source_of,
)

_STATIC = Path(__file__).parent / "static"
MATHJAX = "tex-svg-full.js"


def setup(app: Sphinx) -> dict[str, Any]:
    # Doctrees are millions of lasting objects. Collect only young garbage, and none at
    # exit: that saves a quarter of a rebuild's time, for a quarter more memory.
    gc.set_threshold(10_000, 1_000_000)
    atexit.register(gc.freeze)
    Runner(app)
    app.setup_extension("sphinx.ext.linkcode")
    app.setup_extension("gdlab.book.browser_pages")
    app.setup_extension("gdlab.book.portable.publishing")
    app.setup_extension("gdlab.book.search")
    app.connect("config-inited", _add_static_files)
    app.connect("config-inited", link_repository)
    app.connect("config-inited", add_preamble)
    app.connect("env-get-outdated", _every_page)
    app.connect("source-read", add_exercises)
    app.connect("source-read", list_exercises)
    app.connect("source-read", link_companions)
    app.connect("source-read", prepare_for_print)
    app.connect("source-read", mark_text)
    app.connect("doctree-read", mark_code)
    app.connect("doctree-read", prepare_boxes)
    app.connect("doctree-resolved", add_page_numbers)
    # Early, or Sphinx would offer each linked module as a download.
    app.connect("doctree-read", link_chapters_to_source, priority=100)
    SourcePages(app)
    app.connect("html-page-context", SharedSidebar(), priority=400)  # before the theme
    app.connect("html-page-context", use_default_branch, priority=900)
    app.add_directive("live-figure", LiveFigureDirective)
    app.add_directive("playground", PlaygroundDirective)
    app.add_css_file("downhill.css")
    for script in ("downhill.js", "enlarge.js", "scrolling.js"):
        app.add_js_file(script)
    app.add_css_file("live.css")
    return {"parallel_read_safe": False}  # a forked reader would lack the runs


def _add_static_files(app: Sphinx, config: Config) -> None:
    mathjax = files("sphinx-mathjax-offline") / "static" / "mathjax" / MATHJAX
    config.html_static_path += [str(_STATIC), str(mathjax)]
    config.templates_path.insert(0, str(_STATIC.with_name("templates")))
    config.linkcode_resolve = source_of
    config.mathjax_path = MATHJAX
    # A chapter has hundreds of formulas. scrolling.js makes a stop of any that scrolls.
    menu = {"menuOptions": {"settings": {"inTabOrder": False}}}
    config.mathjax3_config = {"options": menu} | (config.mathjax3_config or {})
    config.html_theme_options["logo"] = {"text": "Downhill", "alt_text": ""}
    # Otherwise a second header appears, with its own search box and menu button.
    config.html_theme_options["navbar_persistent"] = []
    config.html_logo = config.html_favicon = str(_STATIC / "logo.svg")


def _every_page(app: Sphinx, env: BuildEnvironment, *changes: set[str]) -> set[str]:
    # Sphinx cannot see a change in the package, and forgets a cached page's warnings.
    return env.found_docs
