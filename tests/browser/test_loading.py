"""What a page does before Python is there, and when it cannot come."""

import pytest
from playwright.sync_api import expect

from tests.browser.reader import CHAPTER, PATIENCE, Workspace, solution, without_python


def test_nothing_large_loads_until_an_editor_is_touched(page, address):
    asked = []
    page.context.on("request", lambda request: asked.append(request.url))
    page.goto(address + CHAPTER, wait_until="networkidle")
    expect(page.locator(".python-off")).to_be_hidden()
    assert not [url for url in asked if "codemirror" in url or "worker" in url]
    without_python(page)
    work = Workspace(page)
    work.touch()
    expect(work.root.get_by_role("progressbar")).to_be_visible()


def test_failed_downloads_can_be_retried_and_the_plain_box_works(page, address):
    page.context.route("**/codemirror.js*", lambda route: route.abort())
    page.goto(address + CHAPTER)
    work = Workspace(page)
    failures = {
        "python.js": lambda route: route.abort(),
        "worker.js": lambda route: route.fulfill(status=404),
        "pyodide.asm.js": lambda route: route.abort(),
        "gdlab.zip": lambda route: route.fulfill(body="a hotel's login page"),
    }
    for name, fail in failures.items():
        page.context.route(f"**/python/{name}*", fail)
    work.box.fill(solution("z-score"))
    for name in failures:
        expect(work.status).to_contain_text("could not be loaded", timeout=PATIENCE)
        page.context.unroute(f"**/python/{name}*")
        work.button("Retry").click()
    assert "✓ Right" in work.press("Check")
    expect(work.button("Retry")).to_be_hidden()
    page.context.unroute("**/codemirror.js*")
    work.touch()
    assert work.code == solution("z-score")
    page.reload()
    expect(work.status).to_have_text("✓ Passed.")


@pytest.mark.parametrize("said", ["Python is ready.", "✓ Right"])
def test_a_retry_finishes_what_was_begun(page, address, said):
    page.context.route("**/*.wasm*", lambda route: route.abort())
    page.goto(address + CHAPTER)
    work = Workspace(page)
    work.write(solution("z-score"))
    expect(work.status).to_contain_text("could not be loaded", timeout=PATIENCE)
    if "Right" in said:
        assert "could not be loaded" in work.press("Check")
    page.context.unroute("**/*.wasm*")
    work.button("Retry").click()
    expect(work.status).to_contain_text(said, timeout=PATIENCE)


def test_the_keyboard_indents_and_is_never_trapped(page, address):
    without_python(page)
    page.goto(address + CHAPTER)
    work, keys = Workspace(page), page.keyboard
    for _ in ("textarea", "CodeMirror"):
        expect(work.box).to_have_attribute("autocapitalize", "off")
        expect(work.box).to_have_attribute("autocorrect", "off")
        expect(work.box).to_have_attribute("spellcheck", "false")
        expect(work.box).to_have_accessible_name("Python code for exercise 3.1")
        work.touch()
    keys.press("Tab")  # only passing through
    expect(work.button("Check")).to_be_focused()
    work.write("if 1 / 2:")
    keys.press("ArrowLeft")
    keys.press("ArrowRight")
    keys.press("Enter")
    keys.press("Tab")
    keys.type("“a” / b")
    keys.press("Enter")
    assert work.code == 'if 1 / 2:\n        "a" / b\n        '
    keys.press("Escape")
    keys.press("Tab")
    expect(work.button("Check")).to_be_focused()


@pytest.mark.parametrize("way", ["from disk", "scripts off"])
def test_a_page_without_editors_says_how_to_get_them(browser, small_site, address, way):
    with browser.new_context(java_script_enabled=way == "from disk") as context:
        page = context.new_page()
        on_disk = (small_site / CHAPTER).as_uri()
        page.goto(on_disk if way == "from disk" else address + CHAPTER)
        assert "make serve" in page.locator(".python-off:visible").inner_text()
        work = Workspace(page)
        assert "def z_score" in work.root.locator("pre").inner_text()
        assert work.box.count() == work.button("Check").count() == 0
