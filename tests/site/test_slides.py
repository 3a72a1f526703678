"""`make slides`, on a small book. The real decks are checked in test_real_decks.py."""

import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from gdlab.book.slide_breaks import in_parts, words
from tests.helpers import ROOT, python
from tests.site import decks

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def text(source, *tags, **metadata):
    return new_markdown_cell(source, metadata={"tags": ["slide", *tags], **metadata})


BOOK = {
    "01-first": [new_markdown_cell("# First")],
    "02-small": [
        text("# Small\n\nWhy, after [chapter 1](01-first.ipynb)?"),
        new_markdown_cell("## Sums\n\nUntagged."),
        new_code_cell("answer = 6 * 7\nprint(answer)", metadata={"tags": ["slide"]}),
        text(
            "Earlier. It is {eval}`answer`:\n\n$$\nx = 1\n$$ (one)",
            "slide-last-sentence",
            symbols={"x": "<b>one</b> --> of $n$"},
        ),
        text("## Recap\n\n- a\n- b\n- c\n- d"),
        text("\n\n".join(["Too much."] * 30)),
    ],
}


@pytest.fixture(scope="module")
def deck(tmp_path_factory):
    book = tmp_path_factory.mktemp("book")
    shutil.copy(ROOT / "_config.yml", book)
    (book / "chapters").mkdir()
    (book / "chapters/welcome.md").write_text("# Welcome\n")
    contents = "format: jb-book\nroot: chapters/welcome\nchapters:\n"
    for name, cells in BOOK.items():
        notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        nbformat.write(notebook, book / f"chapters/{name}.ipynb")
        contents += f"- file: chapters/{name}\n"
    (book / "_toc.yml").write_text(contents)
    result = python("-m", "gdlab.book.slides", "chapters/02-small.ipynb", cwd=book)
    assert result.returncode == 0, result.stdout
    return book / "_build/slides/02-small.html"


@pytest.fixture
def page(browser, deck):
    with browser.new_context(offline=True, has_touch=True) as context:
        page = context.new_page()
        decks.open_deck(page, deck)
        yield page


def test_tagged_cells_become_slides(page):
    headings = page.locator("h2").all_text_contents()
    assert headings == ["Small", "Sums", "Sums", "Recap", "Recap", "Recap"]
    bodies = [" ".join(b.split()) for b in page.locator(".body").all_text_contents()]
    assert bodies[:2] == ["Why, after chapter 1?", "answer = 6 * 7 print(answer) 42"]
    assert bodies[2].startswith("It is 42: (1)")
    assert bodies[3:5] == ["ab", "cd"]
    assert not page.locator("a").count()


def test_a_key_shows_its_symbols_as_maths_and_its_words_as_text(page):
    assert page.locator(".key mjx-container").count() == 2
    assert page.locator(".key dd").text_content().startswith("<b>one</b> --> of")


def test_long_prose_is_shared_evenly_and_an_equation_keeps_its_words():
    sentence = "Word " + "word " * 18 + "<em>end.</em> "
    html = f'<p>{sentence * 4}So</p><div class="math">x</div><p>where x is 1.</p>'
    parts = in_parts(list(BeautifulSoup(html, "html.parser").children))
    assert [sum(map(words, part)) for part in parts] == [40, 46]


def test_an_overfull_slide_is_noticed(page):
    assert decks.faults(page) == ["slide 7: cut off"]


def test_keys_buttons_and_swipes_turn_the_slides(page):
    for key, number in [("ArrowLeft", 1), ("End", 7), ("Home", 1), ("ArrowRight", 2)]:
        page.keyboard.press(key)
        assert page.inner_text("#number") == f"{number} / 7"
    page.tap("#next")
    screen = page.context.new_cdp_session(page)
    for kind, places in [("Start", [800]), ("Move", [500]), ("End", [])]:
        points = [{"x": x, "y": 300} for x in places]
        screen.send(
            "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
        )
    page.wait_for_url("**#4")
    page.reload()
    assert page.inner_text("#number") == "4 / 7"


def test_an_unknown_chapter_is_refused():
    result = python("-m", "gdlab.book.slides", "chapters/99-none.ipynb")
    assert result.returncode == 1
    assert "Not a chapter in _toc.yml: 99-none" in result.stdout
