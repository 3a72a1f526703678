"""Sharing one cell's prose among as many slides as it needs."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise

from bs4 import Tag

WORDS_A_SLIDE = 70
POINTS_A_SLIDE = 3
_NOT_PROSE = ("pre", "table", "iframe", "script", "style")
_ENDS_A_SENTENCE = re.compile(r"[.?!]\)?$")


def words(block: Tag) -> int:
    """Count the words that an audience reads. A formula is one, and code is none."""
    count = 0
    for part in block.children:
        if not isinstance(part, Tag):
            count += len(re.findall(r"\S*\w\S*", part.get_text()))
        elif "math" in part.get_attribute_list("class"):
            count += 1
        elif part.name not in _NOT_PROSE:
            count += words(part)
    return count


def sentences(paragraph: Tag) -> list[Tag]:
    """Return a paragraph as one paragraph for each of its sentences."""
    found, spaced = [Tag(name="p")], False
    for part in list(paragraph.children):
        for token in (
            [part] if isinstance(part, Tag) else re.findall(r"\s+|\S+", part.text)
        ):
            opens = isinstance(token, Tag) or token[0].isupper()
            if spaced and opens and _ENDS_A_SENTENCE.search(found[-1].text.rstrip()):
                found.append(Tag(name="p"))
            found[-1].append(token)
            spaced = isinstance(token, str) and token.isspace()
    return found


def in_parts(blocks: list[Tag]) -> list[list[Tag]]:
    """Return the fewest, and then the most even, slides that are not too full."""
    pieces = [piece for block in blocks for piece in _pieces(block, len(blocks) == 1)]
    breaks = [i for i in range(1, len(pieces)) if _may_open(pieces[i])]
    sizes = [
        words(piece) if _may_open(piece) or piece.name == "p" else 1 for piece in pieces
    ]

    def fullness(span: tuple[int, int]) -> float:
        points = sum(piece.name in ("ul", "ol") for piece in pieces[slice(*span)])
        return max(sum(sizes[slice(*span)]) / WORDS_A_SLIDE, points / POINTS_A_SLIDE)

    # A piece that is too full by itself sets the best that any sharing can do.
    allowed = max(1, *map(fullness, pairwise([0, *breaks, len(pieces)])))
    for count in range(len(breaks) + 1):
        ways = (
            [*pairwise([0, *cuts, len(pieces)])] for cuts in combinations(breaks, count)
        )
        best = min(ways, key=lambda spans: sorted(map(fullness, spans), reverse=True))
        if max(map(fullness, best)) <= allowed:
            break
    return [pieces[start:end] for start, end in best]


def _pieces(block: Tag, alone: bool) -> Iterator[Tag]:
    if block.name == "p" and (alone or words(block) > WORDS_A_SLIDE):
        yield from sentences(block)
    elif block.name in ("ul", "ol"):
        for number, point in enumerate(block.find_all("li", recursive=False), start=1):
            start = {"start": str(number)} if block.name == "ol" else {}
            piece = Tag(name=block.name, attrs=start)
            piece.append(point)
            yield piece
    else:
        yield block


def _may_open(piece: Tag) -> bool:
    """Keep an equation with the words that lead into it, and with its "where"."""
    is_equation = "math" in piece.get_attribute_list("class")
    return not is_equation and not (piece.name == "p" and piece.text[:1].islower())
