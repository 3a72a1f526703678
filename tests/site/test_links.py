"""The ways into the site, and from one page to another."""

from pathlib import Path

import pytest

import gdlab
from gdlab import datasets, plots
from gdlab.exercises.catalogue import by_chapter
from tests.helpers import ROOT
from tests.site.visiting import visit


def test_every_public_name_is_on_the_api_page(site):
    html = (site / "chapters/api.html").read_text(encoding="utf-8")
    for module in (gdlab, datasets, plots):
        for name in module.__all__:
            # Constants are described in their module's own text.
            assert (
                f">{name}<" if name.isupper() else f'{module.__name__}.{name}"'
            ) in html


def test_released_section_anchors_still_work(site):
    released = Path(__file__).with_name("released_anchors.txt").read_text("utf-8")
    for name, *anchors in map(str.split, released.splitlines()):
        html = (site / "chapters" / f"{name}.html").read_text(encoding="utf-8")
        assert [anchor for anchor in anchors if f'id="{anchor}"' not in html] == [], (
            name
        )


@pytest.mark.parametrize("name", ["api", "02-gradient-descent"])
def test_a_page_links_to_the_source(page, site, name):
    visit(page, site, f"chapters/{name}")
    page.locator('article a[href*="source/loop.html"]').last.click()
    assert "def descend(" in page.locator("article").inner_text()


def test_the_front_door_leads_to_the_welcome_page(page, site):
    page.goto((site / "index.html").as_uri())
    page.wait_for_url("**/welcome.html")
    assert "Downhill" in page.title()


def test_the_menu_opens_on_a_phone(page, site):
    visit(page, site, "chapters/welcome")
    page.locator("button.primary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Feature scaling").click()
    page.wait_for_url("**/03-feature-scaling.html")


def test_the_exercise_index_offers_each_workbook_and_reads_on_a_phone(page, site):
    visit(page, site, "chapters/exercises")
    links = page.locator("section section a.download")
    files = links.evaluate_all("(all) => all.map((a) => a.getAttribute('href'))")
    for file, chapter in zip(files, by_chapter(), strict=True):
        workbook = ROOT / "workbooks" / f"{chapter}.ipynb"
        assert (site / "chapters" / file).read_bytes() == workbook.read_bytes()
    assert page.locator(".exercise-index td").first.bounding_box()["width"] > 300
    assert page.locator("article .more-right").count() == 0
