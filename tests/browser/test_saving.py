"""Drafts, passes, export and import. None of this needs Python to start."""

import json
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from gdlab.exercises import checker
from gdlab.exercises.catalogue import by_chapter
from tests.browser.reader import CHAPTER, INDEX, Workspace, solution, without_python
from tests.browser.serving import OTHER_BOOK, SUB_PATH
from tests.helpers import axe_violations

STORED = Path(__file__).parent / "stored" / "answers-1.json"
ANSWERS = json.loads(STORED.read_text("utf-8"))
# Only for our scripts, since the theme's own throw when storage is blocked.
BLOCK = """const storage = localStorage;
Object.defineProperty(window, "localStorage", { get() {
    if (!new Error().stack.includes("/_static/python/")) return storage;
    throw new DOMException("", "SecurityError");
} })"""
FILL = """(room) => {
    for (let size = 2 ** 22, filler = ""; size >= 1; size /= 2) {
        try {
            localStorage.filler = filler + "x".repeat(size);
            filler = localStorage.filler;
        } catch {}
    }
    localStorage.filler = localStorage.filler.slice(room);
}"""


@pytest.fixture
def visit(page, address):
    without_python(page)

    def visit(name, tab=page):
        tab.goto(address + name)
        tab.locator(".python-bar").first.wait_for()
        return Workspace(tab)

    return visit


def download(page, name):
    with page.expect_download() as event:
        page.get_by_role("button", name=name).filter(has_text=name).click()
    return event.value.path().read_text("utf-8")


def import_file(page, content):
    status = page.locator("[data-editions]").get_by_role("status")
    status.evaluate("e => e.replaceChildren()")
    with page.expect_file_chooser() as event:
        page.get_by_role("button", name="Import").click()
    text = content if isinstance(content, str) else json.dumps(content)
    event.value.set_files({"name": "a.json", "mimeType": "", "buffer": text.encode()})
    expect(status).not_to_be_empty()
    return status.inner_text()


def stored(page):
    return page.evaluate("({ ...localStorage })")


def test_a_draft_survives_a_reload_and_reset_can_be_undone(page, visit):
    work = visit(CHAPTER)
    starter = work.code
    work.write("mine = 1")
    page.keyboard.type("2")
    assert visit(CHAPTER).code == "mine = 12"
    work.button("Reset").click()
    work.button("Reset").click()
    assert visit(CHAPTER).code == starter
    work.button("Undo").click()
    assert work.code == "mine = 12"
    expect(work.button("Undo")).to_be_hidden()


def test_two_tabs_keep_each_others_work_and_two_books_do_not_mix(page, visit, address):
    tab = page.context.new_page()
    first, second = visit(CHAPTER), visit(CHAPTER, tab)
    first.write("one = 1")
    Workspace(tab, "slowest-direction").write("two = 2")
    expect(second.box).to_have_value("one = 1")
    second.write("one = 11")
    expect(first.box).to_have_text("one = 11")
    assert visit(CHAPTER).code == "one = 11"
    assert Workspace(page, "slowest-direction").code == "two = 2"
    tab.goto(address.replace(SUB_PATH, OTHER_BOOK) + CHAPTER)
    assert "NotImplementedError" in second.code


def test_a_stored_export_opens_whole_in_a_later_edition(page, visit):
    visit(INDEX)
    assert "3 exercises" in import_file(page, "\ufeff" + STORED.read_text("utf-8"))
    assert json.loads(download(page, "Export")) == ANSWERS
    assert "Passed 1 of" in page.inner_text("[data-editions]")
    assert "and 1 more edited since" in page.inner_text("[data-editions]")
    marks = page.locator(".python-mark:not(:empty)").all_inner_texts()
    assert marks == ["edited since it passed", "✓ passed in another edition"]
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert axe_violations(page) == []
    assert "check has changed" in visit(CHAPTER).status.inner_text()
    visit("chapters/02-gradient-descent.html")
    work = Workspace(page, "least-squares-gradient")
    assert work.code.endswith("# θ ✓\n")
    expect(work.status).to_contain_text("starter or its given values have changed")
    work.button("Reset").click()
    expect(work.status).not_to_contain_text("have changed")


def test_an_import_keeps_the_draft_that_it_replaces(page, visit):
    visit(CHAPTER).write("newer = 1")
    visit(INDEX)
    assert "replaced 1 draft" in import_file(page, ANSWERS)
    import_file(page, ANSWERS)
    work = visit(CHAPTER)
    assert work.code == ANSWERS["exercises"]["z-score"]["draft"]["code"]
    work.button("Undo").click()
    assert work.code == "newer = 1"


def test_a_bad_import_changes_nothing(page, visit):
    visit(CHAPTER).write("mine = 1")
    visit(INDEX)
    before = stored(page)

    def with_entry(entry):
        return ANSWERS | {"exercises": ANSWERS["exercises"] | entry}

    for content, reason in [
        ("", "not a file that Export wrote"),
        ("null", "not a file that Export wrote"),
        (json.dumps(ANSWERS)[:-9], "cut short"),
        ({"cells": []}, "a notebook"),
        (ANSWERS | {"version": 2}, "newer edition"),
        (ANSWERS | {"exercises": []}, "damaged"),
        (with_entry({"zz": {"draft": {"code": 1, "starter": ""}}}), '"zz" is damaged'),
        (with_entry({"zz": {"draft": None}}), '"zz" is damaged'),
        (with_entry({"<b>": {}}), '"<b>" is damaged'),
    ]:
        assert reason in import_file(page, content)
        assert stored(page) == before
    page.evaluate(FILL, 500)  # room for the first entry, and not for all
    before = stored(page)
    assert "full" in import_file(page, ANSWERS)
    assert stored(page) == before


@pytest.mark.parametrize("fault", ["full", "blocked"])
def test_work_that_cannot_be_saved_is_said_and_can_be_downloaded(page, visit, fault):
    if fault == "blocked":
        page.add_init_script(f"if (window === top) {{ {BLOCK} }}")
    work = visit(CHAPTER)
    if fault == "full":
        page.evaluate(FILL, 0)
    work.write("precious = 1")
    expect(work.status).to_contain_text("Not saved")
    assert "precious = 1" in download(page, "Download my answers")
    if fault == "full":
        page.evaluate("localStorage.removeItem('filler')")
        work.write("precious = 2")
        expect(work.status).not_to_contain_text("Not saved")


def test_the_downloaded_answers_run_as_a_workbook(page, visit, capsys, monkeypatch):
    visit(CHAPTER)
    _, *done = [e.id for e in by_chapter()["03-feature-scaling"] if e.answer]
    for name in done:
        Workspace(page, name).write(solution(name))
    notebook = nbformat.reads(download(page, "Download my answers"), as_version=4)
    nbformat.validate(notebook)
    monkeypatch.setattr(checker, "_latest", {})
    names = {}
    for cell in notebook.cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    assert f"Passed {len(done)} of {len(done) + 1}." in capsys.readouterr().out
    givens = [cell.source for cell in notebook.cells if cell.id.endswith("-given")]
    program = "\n".join(cell.source for cell in notebook.cells)
    assert [program.count(given) for given in givens] == [1] * len(givens) != []


def test_a_draft_is_printed_whole(page, visit):
    space, draft = visit(CHAPTER), "x = 1\ny = " + "x + " * 100 + "1"
    space.write(draft)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    box = space.root.locator(".python-editor")
    printed = box.evaluate("(box) => getComputedStyle(box, '::after').content")
    assert printed.endswith("x + " * 100 + '1"')
    assert box.evaluate("(box) => box.scrollWidth <= box.clientWidth")
    expect(space.box).to_be_hidden()
