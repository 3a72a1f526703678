"""The decks that are cut from the built chapters."""

import pytest

from gdlab.book.slides import write_deck
from tests.helpers import CHAPTERS
from tests.site import decks
from tests.site.visiting import DESKTOP


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_a_deck_is_fit_to_show(page, site, chapter, tmp_path):
    page.set_viewport_size(DESKTOP)
    decks.open_deck(page, write_deck(site, chapter.stem, tmp_path))
    assert page.locator("main > section").count() > decks.count_tagged(chapter)
    assert not decks.faults(page)
    decks.assert_live_figures_respond(page)
