"""What must hold on every page. Each is loaded once, since typesetting is slow."""

from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest

from tests.helpers import ROOT, axe_violations
from tests.site.visiting import DESKTOP, scrolls_sideways, settle, visit

PAGES = sorted(
    path.stem
    for pattern in ("*.ipynb", "[a-z]*.md")
    for path in (ROOT / "chapters").glob(pattern)
)
# Clicks the innermost words of each title, and lists those that open anything else.
UNFOLD = """() => {
    const folded = () => [...document.querySelectorAll(".toggle-hidden")];
    return folded().filter((box) => {
        const others = folded().length - 1;
        const title = box.querySelector(".admonition-title");
        (title.querySelector("span, a") ?? title).click();
        return folded().includes(box) || folded().length !== others;
    }).map((box) => box.id);
}"""
PROSE = """() => {
    const article = document.querySelector("article").cloneNode(true);
    article.querySelectorAll("pre, code, .math, textarea").forEach((e) => e.remove());
    return article.textContent;
}"""
OVERFLOWING = """(boxes) => boxes
    .filter((box) => box.clientWidth && box.scrollWidth > box.clientWidth + 1)
    .map((box) => ({
        text: box.textContent.slice(0, 80),
        cued: box.classList.contains("more-right") && box.tabIndex === 0,
    }))"""
# They are half of a page's elements, and axe would walk them all. No size changes.
DROP_GLYPHS = """() => document
    .querySelectorAll("mjx-container > svg[aria-hidden=true]")
    .forEach((formula) => formula.replaceChildren())"""
FIGURES = """(figures) => figures.map((figure) => ({
    words: (figure.alt || figure.title).split(" ").length,
    captioned: !!figure.closest("figure:has(figcaption)"),
    enlarges: figure.matches("iframe, button.enlarge > img"),
}))"""


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole_fits_and_is_accessible(page, site, name):
    visit(page, site, f"chapters/{name}")
    assert_typeset(page)
    assert_links_lead_somewhere(page)
    for figure in page.locator("article :is(img, iframe)").evaluate_all(FIGURES):
        assert figure["words"] >= 8
        assert figure["captioned"]
        assert figure["enlarges"]

    assert page.evaluate(UNFOLD) == []
    settle(page)
    assert overflowing(page, "div.math mjx-container") == [], "break these equations"
    scrollers = overflowing(page, "pre, .pst-scrollable-table-container")
    assert [box for box in scrollers if not box["cued"]] == []
    page.evaluate(DROP_GLYPHS)
    assert_fits_and_is_accessible(page, "light")
    assert page.locator("span.math mjx-container[tabindex='0']").count() == 0
    page.set_viewport_size({"width": 320, "height": 568})
    settle(page)
    assert not scrolls_sideways(page)

    page.set_viewport_size(DESKTOP)
    page.emulate_media(color_scheme="dark")
    settle(page)
    assert overflowing(page, ".cell_input pre") == []
    assert_fits_and_is_accessible(page, "dark")

    page.set_viewport_size({"width": 700, "height": 1000})  # A4, less its margins
    page.emulate_media(media="print")
    assert overflowing(page, "pre, div.math mjx-container") == []


@pytest.mark.parametrize(
    "name", ["genindex", "py-modindex", "prf-prf", "search", "source/loop"]
)
def test_a_generated_page_fits_a_phone(page, site, name):
    visit(page, site, name)
    assert not scrolls_sideways(page)


def assert_typeset(page):
    assert page.locator(".math:not(:has(mjx-container))").count() == 0
    assert page.locator("[data-mjx-error], mjx-container [fill=red]").count() == 0
    prose = page.evaluate(PROSE)
    for raw in ["$", "{eval}", ":::", "Run All Cells"]:
        assert raw not in prose


def assert_links_lead_somewhere(page):
    for link in page.evaluate("[...new Set([...document.links].map((a) => a.href))]"):
        address = urlsplit(link)
        if address.scheme == "file":
            target = Path(url2pathname(address.path))
            assert target.is_file(), link
            if address.fragment:
                assert f'id="{address.fragment}"' in text_of(target), link


def assert_fits_and_is_accessible(page, theme):
    assert page.get_attribute("html", "data-theme") == theme
    assert not scrolls_sideways(page)
    assert axe_violations(page) == []


def overflowing(page, selector):
    return page.locator(f"article :is({selector})").evaluate_all(OVERFLOWING)


@cache
def text_of(path):
    return path.read_text("utf-8")
