"""The playground page, with real Python in Chromium, served under a sub-path."""

import json

import pytest
from playwright.sync_api import expect

from tests.helpers import axe_violations

PAGE = "chapters/playground.html"
SLOW = {"timeout": 120_000}


@pytest.fixture(scope="module")
def page(shared_page, address):
    shared_page.set_viewport_size({"width": 375, "height": 800})
    shared_page.goto(address + PAGE)
    return shared_page


def write(page, label, text):
    page.get_by_role("textbox", name=f"{label}, as Python").focus()
    page.locator(".cm-content:focus").fill(text)


def race(page, words="The race is run"):
    page.get_by_role("button", name="Race", exact=True).press("Enter")
    expect(status(page)).to_contain_text(words, **SLOW)


def status(page, part="race"):
    return page.locator(f"#playground-{part}").get_by_role("status").first


def row(page, name):
    return page.locator(".playground-results tr", has_text=name)


def test_an_experiment_is_raced_and_its_start_moved(page):
    page.locator("[data-experiment=cliff] button").click()
    expect(row(page, "yours")).to_contain_text("4.309e−8", **SLOW)
    expect(page.locator(".playground-still")).to_be_hidden()
    frame = page.frame_locator("#playground-race iframe")
    path = frame.locator("[data-name=path]").first
    before, rings = path.get_attribute("d"), frame.locator("path").count()
    frame.get_by_role("slider", name="start, up").press("End")
    expect(path).not_to_have_attribute("d", before, **SLOW)
    assert frame.locator("path").count() == rings
    expect(page.get_by_role("textbox", name="Start, up")).not_to_have_value("1.5")
    frame.get_by_role("slider", name="your learning rate").press("End")
    expect(row(page, "yours")).to_contain_text("ran away", **SLOW)
    frame.locator("#panels > div").first.click(position={"x": 220, "y": 60})
    expect(page.get_by_role("textbox", name="Start, across")).not_to_have_value("-4")
    frame.get_by_role("button", name="Reset").click()
    expect(path).to_have_attribute("d", before, **SLOW)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for theme in ("dark", "light"):
        page.evaluate(f"document.documentElement.dataset.theme = '{theme}'")
        expect(frame.locator("html.dark")).to_have_count(int(theme == "dark"))
        assert not axe_violations(page)


def test_slips_are_told_as_text_and_the_next_race_runs(page):
    write(page, "The cost", "math.cosh(x) + y^2")
    write(page, "Your optimiser", "def step(w, g):\n    raise KeyError('<b>no</b>')")
    page.get_by_role("checkbox", name="Newton").check()
    race(page)
    printed = page.locator("#playground-race pre").last
    expect(printed).to_contain_text("line 2, in step", **SLOW)
    expect(printed).to_contain_text("<b>no</b>")
    assert page.locator("#playground-race b").count() == 0
    expect(row(page, "Newton")).to_contain_text("1")
    page.get_by_role("textbox", name="Steps").fill("1,5")
    race(page, "Steps must be a whole number")
    page.get_by_role("textbox", name="Steps").fill("7")
    write(page, "Your optimiser", "def step(w, g):\n    while True: pass")
    race(page, "racing")
    page.get_by_role("button", name="Stop").click()
    expect(status(page)).to_contain_text("topped")
    write(page, "Your optimiser", "def step(w, g):\n    w *= 0\n    return w")
    race(page)
    expect(row(page, "yours")).to_contain_text("x = 0, y = 0")


def test_a_log_is_read_from_the_box_or_a_dropped_file(page):
    place = page.locator("#playground-log")
    place.locator("textarea").fill("3, 2, 1")
    for _ in range(2):
        place.get_by_role("button", name="Try an example").click()
    place.get_by_role("button", name="Previous log").click()
    expect(place.locator("textarea")).to_have_value("3, 2, 1")
    place.get_by_role("button", name="Try an example").click()
    expect(place).to_contain_text("overfitting", **SLOW)
    expect(place.frame_locator("iframe").locator("[data-name=curve]")).to_be_visible()
    rows = [{"step": k, "loss": 1.1**k} for k in range(300)]
    dropped = page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "trainer_state.json"));
            return transfer;
        }""",
        json.dumps({"log_history": rows}),
    )
    place.locator("textarea").dispatch_event("drop", {"dataTransfer": dropped})
    expect(place).to_contain_text("step-too-large", **SLOW)
    place.locator("textarea").fill("<i>loss</i>")
    place.get_by_role("button", name="Diagnose").click()
    expect(status(page, "log")).to_contain_text("<i>loss</i>")
    assert status(page, "log").inner_text().startswith("The log is not a list")


def test_no_name_in_the_table_is_broken(page):
    names = page.locator("#what-you-can-write td:first-child code span")
    for width in (1200, 375):
        page.set_viewport_size({"width": width, "height": 800})
        lines = names.evaluate_all("all => all.map((e) => e.getClientRects().length)")
        assert lines == [1] * 4
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_drafts_survive_an_example_and_a_reload(page):
    write(page, "The cost", "x**4 + y**2")
    page.get_by_role("textbox", name="Start, up").fill("0.25")
    page.locator("#playground-log textarea").fill("3, 2, 1")
    page.reload()
    cost = page.get_by_role("textbox", name="The cost, as Python")
    expect(cost).to_have_value("x**4 + y**2")
    expect(page.get_by_role("textbox", name="Start, up")).to_have_value("0.25")
    expect(page.locator("#playground-log textarea")).to_have_value("3, 2, 1")
    for choice, text in [("A bowl", "x**2 + 10 * y**2"), ("My own", "x**4 + y**2")]:
        page.get_by_role("combobox", name="The cost").select_option(choice)
        expect(cost).to_have_value(text)


def test_editing_an_example_keeps_the_draft_before_it(page):
    choices = page.get_by_role("combobox", name="The cost")
    write(page, "The cost", "x**6 + y**2")
    for power in (8, 10):
        count = choices.locator("option").count()
        choices.select_option("A bowl")
        write(page, "The cost", f"x**{power}")
        write(page, "The cost", f"x**{power} + y**2")
        expect(choices.locator("option")).to_have_count(count + 1)
    page.reload()
    cost, kept = page.get_by_role("textbox", name="The cost, as Python"), set()
    expect(cost).to_have_value("x**10 + y**2")
    for name in choices.locator("option").all_inner_texts():
        choices.select_option(name)
        kept.add(cost.input_value())
    assert {f"x**{power} + y**2" for power in (6, 8, 10)} <= kept


def test_from_disk_it_shows_a_race_and_how_to_run_one(page, small_site):
    page.goto((small_site / PAGE).as_uri())
    expect(page.locator(".python-off")).to_contain_text("make serve")
    expect(page.locator(".playground-still img")).to_be_visible()
    assert page.locator("article .python-button").count() == 0
