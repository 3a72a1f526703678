"""The index: lunr scores each word in each passage, and search.js adds the scores."""

import json
import re
from collections import Counter, defaultdict
from functools import cache

from lunr.builder import Builder
from lunr.stemmer import PorterStemmer
from lunr.stop_word_filter import WORDS
from sphinx.search.en import js_porter_stemmer

from gdlab.book.search.passages import Passage

# Applied to the book and to the query, so that they need only agree, not be English.
_SPELLINGS = [
    (r"([iy])z", "$1s"),
    (r"(col|behavi|neighb|fav)our", "$1or"),
    (r"^center(?:ed|ing|s)?$", "centre"),
    (r"^figure$", "fig"),
    (r"^eqn?$", "equation"),
    (r"-", ""),
]
# People write these prefixes with a hyphen or with none.
_PREFIX = r"(?:(?:mini|hyper|non|over|under|pre|l|warm)-)?"
_WORD = rf"[0-9]+\.[0-9]+|[α-ω∇∂]|{_PREFIX}[a-z0-9]+"
_STOP_WORDS = WORDS | {"s", "t", "go", "goes", "use", "don", "doesn", "isn", "won"}
_FIELDS = {"title": 2.0, "terms": 1.5, "page": 0.6, "prose": 1.0, "code": 0.3}
_KINDS = {
    "section": 1.0,
    "aside": 0.6,
    "term": 0.55,
    "exercise": 0.45,
    "name": 0.5,
    "member": 0.25,
}
_stemmer = PorterStemmer()


def index_script(passages: list[Passage]) -> str:
    """Return the index as a script, which a page on disk may load, unlike JSON."""
    # Headings often avoid the technical term, but the glossary says where it is taught.
    terms: dict[str, list[str]] = defaultdict(list)
    for passage in passages:
        terms[passage.taught_at].append(passage.title)
    index = {
        "passages": [
            [p.address, p.page, p.title, p.prose, terms[p.address], p.numbered]
            for p in passages
        ],
        "scores": _scores(passages, terms),
        "word": _WORD,
        "spellings": _SPELLINGS,
        "stopWords": sorted(_STOP_WORDS),
    }
    data = json.dumps(index, ensure_ascii=False, separators=(",", ":"))
    return f"{js_porter_stemmer}\nconst SEARCH_INDEX = {data};\n"


def _scores(
    passages: list[Passage], terms: dict[str, list[str]]
) -> dict[str, list[tuple[int, int]]]:
    """Return, for each stem, the passages that have it and their BM25 scores."""
    builder = Builder()
    builder.b(0.3)  # a long section is the likelier to explain a thing
    builder.k1(2)
    for field, boost in _FIELDS.items():
        builder.field(field, boost)
    for number, passage in enumerate(passages):
        texts = vars(passage) | {"terms": " ".join(terms[passage.address])}
        fields = {field: _stems(texts[field]) for field in _FIELDS}
        builder.add(fields | {"id": number}, {"boost": _weight(passage)})
    index = builder.build()
    stems = {entry["_index"]: stem for stem, entry in index.inverted_index.items()}
    scores: dict[str, Counter[int]] = defaultdict(Counter)
    for field_of_passage, vector in index.field_vectors.items():
        number, pairs = int(field_of_passage.split("/")[1]), vector.serialize()
        for stem, score in zip(pairs[::2], pairs[1::2], strict=True):
            scores[stems[stem]][number] += round(10 * score)
    return {stem: list(found.items()) for stem, found in scores.items()}


def _weight(passage: Passage) -> float:
    # Recaps and back pages repeat the chapters' words, and explain less.
    repeats = passage.address.endswith("#recap") or not passage.page[0].isdigit()
    return 0.6 if repeats and passage.kind == "section" else _KINDS[passage.kind]


def _stems(text: str) -> list[str]:
    words = re.findall(_WORD, text.lower())
    return [_stem(word) for word in words if word not in _STOP_WORDS]


@cache
def _stem(word: str) -> str:
    """Reduce a word as search.js does."""
    for pattern, replacement in _SPELLINGS:
        word = re.sub(pattern, replacement.replace("$", "\\"), word, count=1)
    return str(_stemmer.stem(word))
