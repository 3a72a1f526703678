"""What the editors cost a reader: bytes, the wait for Python, and each later check."""

import gzip
import os
import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

from gdlab.book import browser_runtime
from gdlab.browser.exercises import edition
from gdlab.exercises.catalogue import bank, by_chapter
from tests.browser.reader import CHAPTER, first_mistake, solution
from tests.browser.serving import SUB_PATH, build_small_site, served
from tests.helpers import ROOT

# From the first touch to the first verdict, which is more than being ready.
OURS = """async (code) => {
    const root = document.querySelector('[data-exercise="z-score"]');
    const box = root.querySelector("textarea");
    box.value = code;
    box.dispatchEvent(new Event("input"));
    const start = performance.now();
    box.focus();
    root.querySelector("button").click();
    await new Promise((done) => new MutationObserver(() => {
        if (root.textContent.includes("✓")) done();
    }).observe(root, { childList: true, subtree: true }));
    return (performance.now() - start) / 1000;
}"""
BARE_WORKER = """import { loadPyodide } from "./pyodide.js";
import createPyodideModule from "./pyodide.asm.js";
const pyodide = await loadPyodide({ indexURL: "./", createPyodideModule });
await pyodide.loadPackage(new URL("./WHEEL", import.meta.url).href);
pyodide.runPython("import numpy");
postMessage("ready");"""
BARE = """async () => {
    const start = performance.now();
    const worker = new Worker("../_static/python/bare.js", { type: "module" });
    await new Promise((done) => (worker.onmessage = done));
    return (performance.now() - start) / 1000;
}"""
CHECK = """async (values) => {
    const { call } = await import("../_static/python/python.js");
    const start = performance.now();
    await call("gdlab.browser.exercises:check", values);
    return (performance.now() - start) / 1000;
}"""


def add_bare_pyodide(site, scratch):
    """Put NumPy's whole wheel beside the runtime, with a worker that loads it."""
    shutil.copy(ROOT / "requirements-browser.txt", scratch)
    (wheel,) = [
        w for w in browser_runtime.download_wheels(scratch) if "numpy" in w.name
    ]
    shutil.copy(wheel, site / "_static/python")
    (site / "_static/python/bare.js").write_text(
        BARE_WORKER.replace("WHEEL", wheel.name)
    )


def visit(browser, address, site):
    """Open the chapter with nothing cached. The set gathers the runtime's files."""
    context, fetched = browser.new_context(), set()

    def note(request):
        path = urlsplit(request.url).path.removeprefix(SUB_PATH)
        if path.startswith("_static/python/"):
            fetched.add(site / path)

    context.on("request", note)
    page = context.new_page()
    page.goto(address + CHAPTER, wait_until="networkidle")
    page.locator('[data-exercise="z-score"] textarea').wait_for()
    return page, fetched


def added_markup():
    """Bound what the editors add to a chapter's HTML, which repeats each starter."""
    return 700 + max(
        sum(150 + 1.2 * len(e.starter + e.given) for e in exercises if e.answer)
        for exercises in by_chapter().values()
    )


def check_times(page):
    for exercise in bank().values():
        if exercise.answer:
            values = {"exercise_id": exercise.id, "page_edition": edition(exercise)}
            for source in (solution(exercise.id), first_mistake(exercise)):
                yield page.evaluate(CHECK, values | {"source": source}), exercise.id


def measure():
    names = [os.environ.get("GDLAB_CHROMIUM", ""), "chromium", "google-chrome"]
    chromium = next(filter(None, map(shutil.which, names)), None)
    if chromium is None or shutil.which("npm") is None:
        print("Python in the page not measured: it needs Chromium and npm")
        return
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = build_small_site(Path(folder, "book"))
        add_bare_pyodide(site, Path(folder))
        browser = playwright.chromium.launch(executable_path=chromium)
        with served(site) as address:
            yield from _measure(browser, address, site)


def _measure(browser, address, site):
    bare, ours = [], []
    for turn in (1, 2, 3):
        page, _ = visit(browser, address, site)
        bare.append(page.evaluate(BARE))
        page.context.close()
        page, fetched = visit(browser, address, site)
        untouched = sum(path.stat().st_size for path in fetched) + added_markup()
        ours.append(page.evaluate(OURS, solution("z-score")))
        if turn < 3:
            page.context.close()
    compressed = sum(len(gzip.compress(path.read_bytes(), 6)) for path in fetched)
    yield "editors, untouched, kB uncompressed", untouched / 1000, 30
    yield "Python and the editor, MB compressed", compressed / 1e6, 15
    yield "first touch to first verdict, seconds", min(ours), None
    yield "that to bare Pyodide with NumPy", min(ours) / min(bare), 1.25
    seconds, name = max(check_times(page))
    yield f"slowest later check ({name}), seconds", seconds, 1
