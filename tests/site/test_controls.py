"""A chapter's folds, figures and equations, worked by mouse, touch and keyboard."""

import pytest
from playwright.sync_api import expect

from tests.helpers import axe_violations
from tests.site.visiting import DESKTOP, settle, visit

OPEN = ".admonition.toggle:not(.toggle-hidden), details[open]"


@pytest.fixture
def chapter(page, site):
    visit(page, site, "chapters/02-gradient-descent")
    return page


def test_a_title_opens_its_own_fold_and_nothing_else(chapter):
    address = chapter.url
    for kind in (".solution", ".hint", "details.hide"):
        fold = chapter.locator(f"article {kind}").nth(1)
        title = fold.locator("> :is(.admonition-title, summary)")
        key = title if kind == "details.hide" else title.get_by_role("button")
        words = {"position": {"x": 150, "y": 15}}
        for act, how in [
            (title.click, words),
            (title.tap, words),
            (key.click, {}),
            (key.press, {"key": "Enter"}),
            (key.press, {"key": "Space"}),
        ]:
            act(**how)
            assert chapter.locator(OPEN).count() == 1
            assert fold.evaluate("(fold, open) => fold.matches(open)", OPEN)
            act(**how)
            assert chapter.locator(OPEN).count() == 0
    assert chapter.url == address
    name = "Solution to Exercise 2.1"
    expect(chapter.get_by_role("button", name=name)).to_have_count(1)

    chapter.emulate_media(media="print")
    chapter.evaluate("dispatchEvent(new Event('beforeprint'))")
    last_words = chapter.locator(".solution > section").last
    assert last_words.evaluate("(e) => getComputedStyle(e).opacity") == "1"
    assert chapter.locator("details.hide:visible, .toggle-button:visible").count() == 0
    chapter.evaluate("dispatchEvent(new Event('afterprint'))")
    assert chapter.locator(OPEN).count() == 0


def test_the_contents_close_on_the_section_that_was_chosen(chapter):
    chapter.locator("button.secondary-toggle:visible").first.tap()
    chapter.locator("dialog[open] a", has_text="Finding the cliff").tap()
    expect(chapter.locator("dialog[open]")).to_have_count(0)
    expect(chapter.get_by_role("heading", name="Finding the cliff")).to_be_in_viewport()


def test_the_notebook_and_the_package_are_saved_and_not_shown(chapter):
    links = chapter.locator(".dropdown-download-buttons a")
    assert links.evaluate_all("(a) => a.map((a) => a.hasAttribute('download'))") == [
        True,
        True,
    ]


def test_the_dark_theme_is_put_aside_for_printing(chapter):
    root = chapter.locator("html")
    chapter.emulate_media(color_scheme="dark")
    expect(root).to_have_attribute("data-theme", "dark")
    for event, theme in [("beforeprint", "light"), ("afterprint", "dark")]:
        chapter.evaluate(f"dispatchEvent(new Event('{event}'))")
        expect(root).to_have_attribute("data-theme", theme)


def test_a_live_figure_is_printed_light_and_with_no_change_of_width(chapter):
    frame = chapter.locator(".live-figure iframe").first
    root, width = frame.content_frame.locator("html"), frame.bounding_box()["width"]
    chapter.emulate_media(color_scheme="dark")
    expect(root).to_contain_class("dark")
    root.evaluate("() => dispatchEvent(new Event('beforeprint'))")
    expect(root).not_to_contain_class("dark")
    root.evaluate("() => dispatchEvent(new Event('afterprint'))")
    expect(root).to_contain_class("dark")
    chapter.evaluate("dispatchEvent(new Event('beforeprint'))")
    chapter.emulate_media(media="print")
    chapter.set_viewport_size({"width": 700, "height": 1000})
    assert frame.bounding_box()["width"] == pytest.approx(width, abs=1)


def test_a_live_figure_fits_a_phone_held_sideways(chapter):
    chapter.set_viewport_size({"width": 750, "height": 340})
    frame = chapter.locator(".live-figure iframe").first
    frame.evaluate(
        "(e) => scrollBy({top: e.getBoundingClientRect().top, behavior: 'instant'})"
    )
    expect(frame).to_be_in_viewport(ratio=0.99)
    expect(chapter.locator(".bd-header-article")).not_to_be_in_viewport()


def test_a_figure_enlarges_pans_and_returns(chapter):
    figure, dialog = (
        chapter.locator("button.enlarge").first,
        chapter.locator(".enlarged"),
    )
    address, pane = chapter.url, dialog.locator(".pane")
    figure.locator("img").tap(position={"x": 280, "y": 40})
    # A tick label is 9 points, at 130 dots an inch.
    scale = dialog.locator("img").evaluate("(img) => img.width / img.naturalWidth")
    assert scale * 9 / 72 * 130 > 12.5
    assert pane.evaluate("(pane) => pane.scrollLeft") > 300
    place = chapter.evaluate("scrollY")
    dialog.get_by_role("button", name="Close").tap()
    expect(dialog).to_have_count(0)
    assert chapter.evaluate("scrollY") == place

    figure.press("Enter")
    assert axe_violations(chapter) == []
    chapter.keyboard.press("ArrowRight")
    expect(pane).not_to_have_js_property("scrollLeft", 0)
    chapter.keyboard.press("Escape")
    expect(dialog).to_have_count(0)
    expect(figure).to_be_focused()
    assert chapter.url == address


@pytest.mark.parametrize("way", ["Back", "Close"])
def test_back_closes_an_enlarged_figure_and_only_then_leaves(chapter, way):
    address, dialog = chapter.url, chapter.locator(".enlarged")
    chapter.evaluate("location.hash = 'exercises'")
    settle(chapter)
    chapter.locator("button.enlarge").nth(2).tap()
    place = chapter.evaluate("scrollY")
    if way == "Back":
        chapter.go_back()
    else:
        dialog.get_by_role("button", name="Close").tap()
    expect(dialog).to_have_count(0)
    chapter.wait_for_function("history.state === null")
    settle(chapter)
    assert chapter.evaluate("scrollY") == place
    assert chapter.url == f"{address}#exercises"
    chapter.go_back()
    assert chapter.url == address


@pytest.mark.parametrize("enlarged", [False, True])
def test_turning_the_phone_keeps_the_place(chapter, enlarged):
    figure = chapter.locator("button.enlarge").nth(2)
    figure.evaluate("(e) => e.scrollIntoView({behavior: 'instant'})")
    chapter.wait_for_timeout(500)  # the place is noted once scrolling pauses
    if enlarged:
        figure.tap()
    for width, height in [(740, 375), (375, 740), (740, 375)]:
        chapter.set_viewport_size({"width": width, "height": height})
        settle(chapter)
    if enlarged:
        chapter.go_back()
        settle(chapter)
    expect(figure).to_be_in_viewport()


def test_forward_leaves_no_idle_entry_for_a_closed_figure(chapter):
    chapter.locator("button.enlarge").first.tap()
    chapter.go_back()
    expect(chapter.locator(".enlarged")).to_have_count(0)
    chapter.evaluate(
        "() => new Promise((done) => { onpopstate = done; history.forward() })"
    )
    chapter.wait_for_function("!history.state?.enlarged")


def test_an_equation_that_cannot_fit_says_so_and_scrolls_by_keyboard(chapter):
    address = chapter.url
    chapter.set_viewport_size({"width": 200, "height": 740})
    settle(chapter)
    equation = chapter.locator("#equation-cost-close-up")
    formula, number = equation.locator("mjx-container"), equation.locator(".eqno")
    box = formula.bounding_box()
    assert number.bounding_box()["y"] >= box["y"] + box["height"]
    cue = "(e) => getComputedStyle(e, '::before').content"
    assert "scroll" in equation.evaluate(cue)
    formula.press("ArrowRight")
    expect(formula).to_contain_class("more-left")
    assert chapter.url == address

    chapter.set_viewport_size({"width": 375, "height": 740})
    settle(chapter)
    assert equation.evaluate(cue) == "none"


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("part", ["article p", ".bd-docs-nav", ".page-toc"])
def test_a_link_is_legible_under_the_pointer(page, site, part, theme):
    page.set_viewport_size(DESKTOP)
    page.emulate_media(color_scheme=theme)
    visit(page, site, "chapters/run-it")
    page.locator(f"{part} a:visible").last.hover()
    assert axe_violations(page) == []
