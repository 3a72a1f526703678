"""A built page, cut into the passages that a search can lead to."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from bs4.filter import SoupStrainer

from gdlab.book.search.formulas import plain_formula

_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
# A search must not give an answer away, nor quote a table of figures or drawing code.
_UNSEARCHED = {"solution", "hint", "headerlink", "hide", "text_html", "viewcode-link"}


@dataclass(frozen=True)
class Passage:
    kind: str  # "section", "exercise", "term", or the API's "name" or "member"
    address: str
    page: str
    title: str
    prose: str
    code: str
    taught_at: str  # for a term of the glossary, the address that it links to


def passages(address: str, html: str) -> Iterator[Passage]:
    """Yield a page's exercises, terms and API names, and the rest of each section."""
    article = BeautifulSoup(html, "html.parser", parse_only=SoupStrainer("article"))
    for tag in article.find_all(class_=True):
        classes = set(tag.get_attribute_list("class"))
        if classes & _UNSEARCHED or (tag.name == "div" and "math" in classes):
            tag.extract()
        elif "math" in classes:
            tag.string = plain_formula(tag.get_text()[2:-2])
    page = _text(article.h1) if article.h1 else address
    # Last first, so that each is taken out of the passage that contains it.
    for tag in reversed(article.find_all(["section", "div", "dt"], id=True)):
        if parts := _parts(tag):
            kind, title, body = parts
            name = str(tag["id"]) if kind in ("name", "member") else _text(title)
            title.extract()
            body.extract()
            code = [_text(block.extract()) for block in body.find_all("pre")]
            for cell in body.find_all(["td", "th"]):
                cell.append(" ·")
            links = body.find_all("a", href=True) if kind == "term" else []
            yield Passage(
                kind=kind,
                address=f"{address}#{tag['id']}",
                page=page,
                title=name,
                prose=_text(body),
                code=" ".join(code),
                taught_at=urljoin(address, str(links[-1]["href"])) if links else "",
            )


def _parts(tag: Tag) -> tuple[str, Tag, Tag] | None:
    """Return the kind, title and body of the passage that a tag begins, if any."""
    if tag.name == "dt":
        kind = "term" if str(tag["id"]).startswith("term-") else "name"
        kind = "member" if tag.find_parent("dd") else kind
        return (kind, tag, body) if (body := tag.find_next_sibling("dd")) else None
    if "exercise" in tag.get_attribute_list("class"):
        return ("exercise", tag.p, tag) if tag.p else None
    heading = tag.find(_HEADINGS, recursive=False)
    return ("section", heading, tag) if heading else None


def _text(tag: Tag) -> str:
    return " ".join(tag.get_text().split())
