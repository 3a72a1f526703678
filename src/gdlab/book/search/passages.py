"""A built page, cut into the passages that a search can lead to."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urljoin

from lxml.html import HtmlElement, document_fromstring

from gdlab.book.search.formulas import plain_formula

_HEADINGS = "h1 | h2 | h3 | h4 | h5 | h6"
# A search must not give an answer away, nor quote a table of figures or drawing code.
_UNSEARCHED = {"solution", "hint", "headerlink", "hide", "text_html", "viewcode-link"}


@dataclass(frozen=True)
class Passage:
    kind: str  # "section", "aside", "exercise", "term", or the API's "name", "member"
    address: str
    page: str
    title: str
    prose: str
    code: str
    taught_at: str  # for a term of the glossary, the address that it links to
    numbered: list[str]  # what it holds, such as "Theorem 8.3" and "Fig. 8.1"


def passages(address: str, html: str) -> Iterator[Passage]:
    """Yield a page's exercises, terms and API names, and the rest of each section."""
    article = document_fromstring(html).find(".//article")
    for number in article.find_class("eqno"):  # it stays when its equation goes
        label = number.makeelement("span", {"class": "caption-number"})
        label.text = f" Equation {number.text} "
        number.getparent().addprevious(label)
    for tag in article.xpath(".//*[@class]"):
        classes = set(tag.get("class").split())
        if classes & _UNSEARCHED or (tag.tag == "div" and "math" in classes):
            tag.drop_tree()
        elif "math" in classes:
            tag.text, tag[:] = plain_formula(tag.text_content()[2:-2]), []
    page = next(map(_text, article.iter("h1")), address)
    # Last first, so that each is taken out of the passage that contains it.
    for tag in reversed(article.xpath("(.//section | .//div | .//dt)[@id]")):
        if parts := _parts(tag):
            kind, title, body = parts
            numbered = [_text(label) for label in tag.find_class("caption-number")]
            heading = _take(title)
            code = [_take(block) for block in body.findall(".//pre")]
            for cell in body.xpath(".//td | .//th"):
                cell.tail = f" ·{cell.tail or ''}"
            links = body.xpath(".//a/@href") if kind == "term" else []
            yield Passage(
                kind=kind,
                address=f"{address}#{tag.get('id')}",
                page=page,
                title=tag.get("id") if kind in ("name", "member") else heading,
                prose=_take(body),
                code=" ".join(code),
                taught_at=urljoin(address, links[-1]) if links else "",
                numbered=numbered,
            )


def _parts(tag: HtmlElement) -> tuple[str, HtmlElement, HtmlElement] | None:
    """Return the kind, title and body of the passage that a tag begins, if any."""
    if tag.tag == "dt":
        kind = "term" if tag.get("id").startswith("term-") else "name"
        kind = "member" if tag.xpath("ancestor::dd") else kind
        bodies = tag.xpath("following-sibling::dd")
        return (kind, tag, bodies[0]) if bodies else None
    kind = "exercise" if "exercise" in tag.classes else "section"
    kind = "aside" if tag.get("id").startswith("aside-") else kind
    titles = tag.xpath(_HEADINGS if kind == "section" else ".//p")
    return (kind, titles[0], tag) if titles else None


def _take(tag: HtmlElement) -> str:
    """Remove an element from the page, and return its text."""
    tag.drop_tree()
    return _text(tag)


def _text(tag: HtmlElement) -> str:
    return " ".join(tag.text_content().split())
