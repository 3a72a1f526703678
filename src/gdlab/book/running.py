"""Handing Sphinx each chapter with its outputs, so that Sphinx itself runs nothing."""

from multiprocessing.pool import AsyncResult, ThreadPool
from pathlib import Path

import nbformat
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.errors import SphinxError
from sphinx.util import logging

from gdlab.book.quoted import fill_in
from gdlab.book.runs import ExecutionError, executed, needs_running
from gdlab.live.stand_in import remove_stand_ins

AT_ONCE = 2


class ChapterFailed(SphinxError):
    category = "ExecutionError"


class Runner:
    """Runs chapters in the background, while Sphinx reads the pages that are ready."""

    def __init__(self, app: Sphinx) -> None:
        self._pool = ThreadPool(AT_ONCE)
        self._running: dict[str, AsyncResult[nbformat.NotebookNode]] = {}
        app.connect("env-before-read-docs", self._start)
        app.connect("source-read", self._supply, priority=100)  # before any addition
        app.connect("build-finished", lambda *_: self._pool.terminate())

    def _start(self, app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
        # The later chapters take the longest, and should not be left to finish alone.
        for page in sorted(pages, reverse=True):
            path = Path(env.doc2path(page))
            if path.suffix == ".ipynb" and needs_running(path):
                self._running[page] = self._pool.apply_async(executed, [path])
        pages[:] = [p for p in pages if p not in self._running] + list(self._running)
        logging.getLogger(__name__).info(f"chapters to run: {len(self._running)}")

    def _supply(self, app: Sphinx, page: str, source: list[str]) -> None:
        path = Path(app.env.doc2path(page))
        if path.suffix == ".ipynb":
            run = self._running.pop(page, None)
            try:
                notebook = run.get() if run else executed(path)
            except ExecutionError as error:
                raise ChapterFailed(str(error)) from None
            remove_stand_ins(notebook.cells)
            source[0] = nbformat.writes(fill_in(notebook))
