"""Chapters and workbooks as a learner meets them: in JupyterLab, with its defaults."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from threading import Thread

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from playwright.sync_api import expect

from gdlab import LeastSquares, add_intercept, datasets
from gdlab.book.quoted import expressions_in
from gdlab.book.refresh import refresh
from gdlab.exercises.catalogue import bank
from gdlab.exercises.workbook import exercise_cells, notebook_text
from tests.helpers import ROOT

OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
CHAPTER = "chapters/01-linear-models.ipynb"
PENDING = "[not yet computed]"
PATIENCE = 180_000
NOTEBOOK = "jupyterapp.shell.currentWidget"

# Before each paint, note any name or error that stands where a number should.
WATCH = """
window.glimpsed = new Set();
(function look() {
  const places = ".myst code, .myst [data-mime-type], .jp-MarkdownCell .cm-line";
  for (const node of document.querySelectorAll(places)) {
    const text = node.textContent;
    const wrong = NAMES.includes(text) || /NameError|{eval}/.test(text);
    if (wrong && node.checkVisibility({ opacityProperty: true })) glimpsed.add(text);
  }
  requestAnimationFrame(look);
})();
"""


class Tab:
    """One notebook, open in the browser."""

    def __init__(self, page, address, names):
        self.page, self.address = page, address
        self.notebook = page.locator(".jp-Notebook").first
        page.set_default_timeout(PATIENCE)
        page.add_init_script(WATCH.replace("NAMES", json.dumps(names)))
        self.load()

    def load(self):
        self.page.goto(self.address)
        self.page.wait_for_function(
            f"window.jupyterapp && {NOTEBOOK}?.sessionContext?.session?.kernel"
        )

    def do(self, command):
        self.page.evaluate(
            "(id) => jupyterapp.commands.execute(id).then(() => {})", command
        )

    def run(self, index, source=None):
        """Run one cell, after replacing its text if a source is given."""
        self.page.evaluate(
            f"""([index, source]) => {{
                const notebook = {NOTEBOOK}.content;
                notebook.deselectAll();
                notebook.activeCellIndex = index;
                if (source) notebook.activeCell.model.sharedModel.setSource(source);
            }}""",
            [index, source],
        )
        self.do("notebook:run-cell")

    def settle(self):
        """Wait until the kernel has answered all that it was asked."""
        self.page.evaluate(
            f"""async () => {{
                const kernel = {NOTEBOOK}.sessionContext.session.kernel;
                await kernel.requestExecute({{ code: "" }}).done;
                await new Promise(requestAnimationFrame);
            }}"""
        )

    def wait_until_drawn(self):
        """Wait for the Markdown cells, which are drawn whenever the page is idle."""
        self.page.wait_for_function(
            f"""{NOTEBOOK}.content.widgets.every(
                (cell) => cell.model.type === "code" || cell.node.querySelector(".myst")
            )"""
        )

    def shows(self, text):
        expect(self.notebook).to_contain_text(text, timeout=PATIENCE)

    def glimpsed(self):
        return self.page.evaluate("[...glimpsed]")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    shutil.copytree(ROOT / "chapters", home / "chapters")
    # The installed extension is a copy, which may be older than the source.
    extension = ROOT / "src/gdlab/book/labextension"
    shutil.copytree(extension, home / "data/labextensions/gdlab")
    return home


@pytest.fixture(scope="module")
def server(home):
    folders = {
        "JUPYTER_CONFIG_DIR": home / "config",
        "JUPYTER_DATA_DIR": home / "data",
        "JUPYTER_PATH": home / "data",
        "JUPYTER_RUNTIME_DIR": home / "run",
    }
    command = [sys.executable, "-m", "jupyterlab", *OPTIONS]
    with subprocess.Popen(
        command, cwd=home, env=os.environ | folders, stderr=subprocess.PIPE, text=True
    ) as process:
        log = Thread(target=process.stderr.read)
        try:
            assert any("To access the server" in line for line in process.stderr)
            log.start()  # a full pipe would stop the server
            yield json.loads(next(home.glob("run/jpserver-*.json")).read_text())
        finally:
            process.terminate()
            if log.is_alive():
                log.join()


@pytest.fixture
def lab(browser, home, server):
    """A function that opens a notebook."""

    def open_notebook(path):
        cells = nbformat.read(home / path, as_version=4).cells
        names = [name for cell in cells for name in expressions_in(cell)]
        address = f"{server['url']}lab/tree/{path}?reset&token={server['token']}"
        return Tab(context.new_page(), address, names)

    with browser.new_context() as context:
        yield open_notebook


def test_a_chapter_run_as_soon_as_it_opens(lab):
    tab = lab(CHAPTER)
    page, notebook = tab.page, tab.notebook
    tab.do("notebook:run-all-cells")
    tab.settle()
    tab.wait_until_drawn()
    tab.shows("goes with 112 dollars")
    expect(notebook).not_to_contain_text(PENDING)
    assert notebook.locator("aside", has_text="Predict").count() >= 2
    assert notebook.locator(".katex-display").count() >= 8
    assert notebook.locator(".katex-error").count() == 0
    assert notebook.locator(".jp-RenderedImage img").count() >= 6
    assert tab.glimpsed() == []

    notebook.locator(".live-figure").scroll_into_view_if_needed()
    expect(notebook.locator(".live-stand-in")).to_be_hidden()
    frame = page.frame_locator(".live-figure iframe")
    frame.get_by_role("slider", name="intercept").fill("0")
    frame.get_by_role("slider", name="slope").press("End")
    houses = datasets.load_ames()
    cost = LeastSquares(add_intercept(houses["living_area"]), houses["price"])
    expect(frame.locator("dd").first).to_have_text(f"{cost.value([-120, 0.2]):,.0f}")
    assert frame.locator("#panels").bounding_box()["height"] > 200
    assert frame.locator("html").evaluate("(page) => page.scrollHeight <= innerHeight")

    notebook.get_by_role("link", name="the next chapter", exact=True).first.click()
    next_chapter = page.locator(".lm-TabBar-tab", has_text="02-gradient")
    expect(next_chapter).to_be_visible(timeout=PATIENCE)


def small_chapter(home, name):
    cells = [
        new_code_cell("rate = 2"),
        new_code_cell("shrink = f'{10 * rate}'"),
        new_markdown_cell("First {eval}`shrink`."),
        new_code_cell("shrink = f'{12 // (5 - rate)}'"),
        new_markdown_cell("Second {eval}`shrink`."),
    ]
    path = home / f"small/chapters/{name}.ipynb"
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=cells), path)
    refresh(path)
    return path.relative_to(home).as_posix()


def test_a_saved_run_stays_live_and_a_strangers_shows_a_still(lab, home):
    path = small_chapter(home, "trust")
    notebook = nbformat.read(home / path, as_version=4)
    figure = "from gdlab.live.figures import ALL\nALL['parabola']()"
    notebook.cells.append(new_code_cell(figure))
    nbformat.write(notebook, home / path)
    tab = lab(path)
    tab.do("notebook:run-all-cells")
    tab.settle()
    tab.do("docmanager:save")
    tab.load()
    still, frame = (
        tab.notebook.locator(".live-stand-in"),
        tab.notebook.locator("iframe"),
    )
    expect(frame).to_be_visible(timeout=PATIENCE)
    expect(still).to_be_hidden()

    # A change made outside Jupyter leaves it unsigned, like someone else's copy.
    notebook = nbformat.read(home / path, as_version=4)
    planted = {"text/plain": "20", "text/html": "<iframe></iframe>"}
    notebook.cells[2].metadata.user_expressions[0].result.data = planted
    nbformat.write(notebook, home / path)
    tab.load()
    expect(still).to_contain_text("not trusted", timeout=PATIENCE)
    expect(still.locator("img")).to_have_js_property("naturalWidth", 700)
    assert frame.count() == 0

    # Running other cells, or the prose itself, must not vouch for the planted value.
    tab.run(3, "shrink = '4'")
    tab.run(2)
    tab.settle()
    contents = f"{NOTEBOOK}.context.model.toJSON().cells"
    assert not tab.page.evaluate(contents)[2]["metadata"].get("trusted")
    assert tab.glimpsed() == []


def test_a_quoted_number_is_current_or_withdrawn(lab, home):
    tab = lab(small_chapter(home, "numbers"))

    def reads(first, second):
        tab.settle()
        tab.shows(f"First {first}.")
        tab.shows(f"Second {second}.")

    reads(20, 4)
    tab.run(2)  # the prose before its code
    reads(20, 4)
    tab.run(0, "rate = 3")
    reads(PENDING, PENDING)
    tab.do("notebook:run-all-cells")
    reads(30, 6)
    tab.run(0, "rate = 5")  # the second cell that assigns now divides by zero
    tab.do("notebook:run-all-cells")
    reads(50, PENDING)
    tab.run(4)
    reads(50, PENDING)
    tab.page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel()")
    tab.run(2)
    reads(50, PENDING)
    tab.run(0, "rate = 1")
    tab.do("notebook:run-all-cells")
    reads(10, 3)
    assert tab.glimpsed() == []


def test_a_hint_is_folded_and_its_formulas_are_typeset(lab, home):
    hint = "Try $\\frac{a}{b}$.\n\n$$\nx_i < y_i\n$$\n\nThen stop."
    exercise = replace(bank()["z-score"], statement="Do it.", hint=hint)
    cells = exercise_cells(exercise, "1.", {}, "")
    cells[0]["source"].append("\n\nA note of my own.")
    (home / "hint.ipynb").write_text(notebook_text(cells), encoding="utf-8")
    notebook = lab("hint.ipynb").notebook.locator(".myst").first
    formulas = notebook.locator(".katex")
    expect(formulas).to_have_count(2, timeout=PATIENCE)
    parts = [*formulas.all(), notebook.get_by_text("Then stop.")]
    expect(notebook.get_by_text("A note of my own.")).to_be_visible()
    assert not any(part.is_visible() for part in parts)
    notebook.get_by_text("Hint (click to open)").click()
    assert all(part.is_visible() for part in parts)
