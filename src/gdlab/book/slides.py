"""A deck for each chapter, lifted from its built page so that the two cannot differ.

Usage: python -m gdlab.book.slides chapters/01-linear-models.ipynb ..., from the
book's folder.
"""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from html import escape
from itertools import takewhile
from pathlib import Path
from string import Template

from bs4 import BeautifulSoup, Comment, Tag

from gdlab.book import MATHJAX
from gdlab.book.slide_breaks import in_parts, sentences
from gdlab.book.slide_marks import END, START

_DECK = Path(__file__).parent / "deck"
# A figure has the slide to itself, even where the book shows its code.
_UNWANTED = (
    ".headerlink, .section-number, details.above-input, "
    ".cell:has(figure) .cell_input, .cell_output:has(figure) > :not(figure)"
)


def write_deck(site: Path, chapter: str, folder: Path) -> Path:
    """Write one chapter's deck, and all that it loads, from a built site."""
    page = (site / "chapters" / f"{chapter}.html").read_text(encoding="utf-8")
    (article,) = BeautifulSoup(page, "html.parser").select("article.bd-article")
    for unwanted in article.select(_UNWANTED):
        unwanted.extract()
    for wrapper in article.select("a, section"):  # a deck has no book to link to
        wrapper.unwrap()

    assets = folder / "assets"
    shutil.rmtree(assets / chapter, ignore_errors=True)
    (assets / chapter).mkdir(parents=True)
    for name in (MATHJAX, "pygments.css", "logo.svg"):
        shutil.copy(site / "_static" / name, assets)
    for name in ("deck.css", "deck.js"):
        shutil.copy(_DECK / name, assets)

    title = article.select("h1")[0].decode_contents()
    slides = BeautifulSoup("\n".join(slides_of(article)), "html.parser")
    for image in slides.select("img[src^='../_images/']"):
        name = Path(str(image["src"])).name
        shutil.copy(site / "_images" / name, assets / chapter)
        image["src"] = f"assets/{chapter}/{name}"
    html = Template((_DECK / "deck.html").read_text(encoding="utf-8")).substitute(
        title=title,
        number=chapter.partition("-")[0].lstrip("0"),
        mathjax=MATHJAX,
        slides=slides,
    )
    deck = folder / f"{chapter}.html"
    deck.write_text(html, encoding="utf-8")
    return deck


def slides_of(article: Tag) -> Iterator[str]:
    """Yield the slides of the marked cells, given an article with no sections."""
    for mark in [part for part in article.descendants if isinstance(part, Comment)]:
        if not mark.startswith(START):
            continue
        options = json.loads(mark.removeprefix(START))
        inside = takewhile(lambda part: str(part) != END, mark.next_siblings)
        blocks = [part for part in inside if isinstance(part, Tag)]
        if options["last_sentence"]:
            blocks[0] = sentences(blocks[0])[-1]
        heading, key = _heading(mark), _key(options["symbols"], blocks)
        for part in in_parts(blocks):
            body = f'<div class="body">{"".join(map(str, part))}</div>'
            yield f'<section tabindex="-1"><h2>{heading}</h2>{body}{key}</section>'


def _heading(mark: Comment) -> str:
    nearest = mark.find_all_previous(["h1", "h2", "h3"], limit=1)[0]
    section = mark.find_all_previous(["h1", "h2"], limit=1)[0]
    above = "" if nearest is section else f"<small>{section.decode_contents()}</small>"
    return f"<span>{nearest.decode_contents()}</span>{above}"


def _key(symbols: Mapping[str, str], blocks: list[Tag]) -> str:
    """List the symbols in the order of their use, since a notebook stores no order."""
    text = " ".join(block.text for block in blocks)

    def first_use(entry: tuple[str, str]) -> int:
        symbol = re.escape(entry[0].partition(",")[0])
        use = re.search(rf"(?<![a-zA-Z\\]){symbol}(?![a-zA-Z])", text)
        return use.start() if use else len(text)

    entries = "".join(
        f"<div><dt>{_with_maths(f'${tex}$')}</dt> <dd>{_with_maths(words)}</dd></div>"
        for tex, words in sorted(symbols.items(), key=first_use)
    )
    return entries and f'<dl class="key">{entries}</dl>'


def _with_maths(text: str) -> str:
    return "".join(
        rf'<span class="math">\({part}\)</span>' if index % 2 else part
        for index, part in enumerate(escape(text).split("$"))
    )


def main(notebooks: list[str]) -> int | str:
    chapters = [Path(notebook).stem for notebook in notebooks]
    if not chapters:
        return __doc__
    contents = Path("_toc.yml").read_text(encoding="utf-8").split()
    if unknown := [name for name in chapters if f"chapters/{name}" not in contents]:
        return f"Not a chapter in _toc.yml: {', '.join(unknown)}"
    book = (
        shutil.which("jupyter-book", path=Path(sys.executable).parent) or "jupyter-book"
    )
    if subprocess.run([book, "build", ".", "--quiet"]).returncode:
        return "The slides were not built: the site, which they come from, failed."
    site, folder = Path("_build", "html"), Path("_build", "slides")
    for chapter in chapters:
        print("Wrote", write_deck(site, chapter, folder))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
