"""The notebooks and the wheel in the site, and the buttons that lead to them."""

import sys
from pathlib import Path
from typing import Any

import nbformat
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.environment import BuildEnvironment
from sphinx.util import logging
from sphinx.util.parallel import ParallelTasks, SerialTasks

from gdlab.book.portable.installing import FOLDER, WHEEL, sources
from gdlab.book.portable.markdown import NotPortable
from gdlab.book.portable.notebook import portable
from gdlab.book.repository import addresses

BRANCH = "built-notebooks"  # the workflow pushes the folder there, for Colab
RUN_IT = "chapters/run-it"
_GITHUB = "https://github.com/"


def setup(app: Sphinx) -> None:
    # Sphinx writes its pages on one core, so the notebooks take another. Its tasks
    # fork, which is safe only on Linux.
    tasks = ParallelTasks(1) if sys.platform == "linux" else SerialTasks()

    def start(app: Sphinx, builder: Builder) -> None:
        if builder.format == "html":
            tasks.add_task(lambda: _write_notebooks(app))

    def finish(app: Sphinx) -> list[Any]:
        tasks.join()
        return []

    app.connect("source-read", _complete_run_it)
    app.connect("write-started", start)
    app.connect("html-collect-pages", finish)
    app.connect("html-page-context", _add_buttons, priority=900)  # after the theme's


def _chapters(env: BuildEnvironment) -> list[str]:
    return sorted(p for p in env.found_docs if str(env.doc2path(p)).endswith(".ipynb"))


def _file(page: str) -> str:
    return f"{Path(page).name}.ipynb"


def _in_colab(app: Sphinx, page: str) -> str | None:
    repository = addresses(app.config).repository
    if not repository.startswith(_GITHUB):
        return None
    name = repository.removeprefix(_GITHUB)
    return (
        f"https://colab.research.google.com/github/{name}/blob/{BRANCH}/{_file(page)}"
    )


def _write_notebooks(app: Sphinx) -> None:
    # This loads pandas, which at the top would delay the first chapter's run.
    from gdlab.teaching.platforms.wheel import write_wheel

    folder = Path(app.outdir, FOLDER)
    folder.mkdir(exist_ok=True)
    write_wheel(folder)
    for page in _chapters(app.env):
        try:
            nbformat.write(portable(app, page), folder / _file(page))
        except NotPortable as error:
            message = f"gdlab.book.portable has no plain Markdown for {error}"
            logging.getLogger(__name__).warning(message, location=page)


def _add_buttons(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    if context.get("page_source_suffix") != ".ipynb":
        return
    groups = {group.get("label"): group for group in context["header_buttons"]}
    folder = context["pathto"](FOLDER, 1)
    downloads = groups["download-buttons"]["buttons"]
    notebook = next(b for b in downloads if b["label"] == "download-source-button")
    notebook.update(url=f"{folder}/{_file(page)}", tooltip="Download the notebook")
    wheel = {
        "url": f"{folder}/{WHEEL}",
        "text": "gdlab",
        "tooltip": "Download the package that the notebook needs",
        "icon": "fas fa-cube",
        "label": "download-wheel-button",
    }
    downloads.insert(downloads.index(notebook) + 1, notebook | wheel)
    if (colab := _in_colab(app, page)) and "launch-buttons" in groups:
        groups["launch-buttons"]["buttons"].insert(0, _colab_button(colab))


def _colab_button(address: str) -> dict[str, str]:
    return {
        "type": "link",
        "url": address,
        "text": "Open in Colab",
        "tooltip": "Open in Colab",
        "icon": "_static/images/logo_colab.png",
    }


def _complete_run_it(app: Sphinx, page: str, source: list[str]) -> None:
    """Fill in the addresses, and list the notebooks."""
    if page != RUN_IT:
        return
    book = addresses(app.config)
    if known := sources(book):
        source[0] = source[0].replace(f"install {WHEEL}", f"install {known[0]}")
    if book.repository:
        source[0] = source[0].replace("URL_OF_THE_REPOSITORY", book.repository)
    if app.builder.format == "html":
        source[0] = source[0].replace(f"`{WHEEL}`", _download(WHEEL))
        source[0] += "\n## The notebooks\n\n"
        for chapter in _chapters(app.env):
            links, colab = [_download(_file(chapter))], _in_colab(app, chapter)
            links += [f"[open in Colab]({colab})"] if colab else []
            source[0] += f"- {', or '.join(links)}\n"


def _download(file: str) -> str:
    return f'<a href="../{FOLDER}/{file}" download>{file}</a>'
