"""Find the table in the lines of a CSV file, with the standard library alone.

The caller names a column. The header is the first line that has such a cell between
commas, semicolons or tabs, which settles both the separator and how much of the file
is a title.
"""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

SEPARATORS = (",", ";", "\t")
MISALIGNED = (
    "the rows do not line up with the header. Look for a stray separator or quote, "
    "or a title that is also a column's name."
)
_LONGEST_TITLE = 200  # lines
_TALLEST_HEADER = 20  # lines, since a quoted name may hold line breaks


@dataclass
class Table:
    """A header, and the rows that are not empty, by their line in the file."""

    path: Path
    header: list[str]
    rows: dict[int, list[str]]
    delimiter: str

    def find(self, name: str) -> int | None:
        """Return the place of a column, whatever its letter case."""
        places = [i for i, own in enumerate(self.header) if fold(own) == fold(name)]
        if len(places) > 1:
            raise ValueError(f"{self.path} has two columns named {name!r}")
        return places[0] if places else None

    def column(self, name: str) -> int:
        """Return the place of a column that must be there."""
        if (place := self.find(name)) is None:
            raise ValueError(f"{self.path} has no column {name!r}, only {self.header}")
        return place


def fold(text: str) -> str:
    """Return what is left of a name without its letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def table_in(path: str | PathLike[str], lines: list[str], *names: str) -> Table:
    """Keep every cell as text, from the first line with a column of these names."""
    above, separator, header = find_header(path, lines, names, SEPARATORS)
    # Strict, or a stray quote would swallow the next row.
    reader = csv.reader(
        lines[above:], delimiter=separator, skipinitialspace=True, strict=True
    )
    rows, width = {}, len(header)
    try:
        for row in reader:
            line = above + reader.line_num
            if "".join(row[width:]).strip():
                raise ValueError(
                    f"{path}, line {line}: more cells than the header names"
                )
            if "".join(row).strip():
                rows[line] = row[:width] + [""] * (width - len(row))
    except csv.Error as error:
        line = above + reader.line_num
        raise ValueError(f"{path}: {MISALIGNED} At line {line}: {error}") from error
    del rows[min(rows)]
    return Table(Path(path), header, rows, separator)


def find_header(
    path: object,
    lines: list[str],
    names: Sequence[str],
    separators: Iterable[str],
    quote: str = '"',
) -> tuple[int, str, list[str]]:
    """Return the number of lines above the header, its separator and its cells."""
    wanted = set(map(fold, names))
    for above in range(min(len(lines), _LONGEST_TITLE)):
        text = "".join(lines[above : above + _TALLEST_HEADER])
        if not any(name in fold(text.replace('""', '"')) for name in wanted):
            continue
        splits = [(sep, _first_row(text, sep, quote)) for sep in separators]
        if found := [split for split in splits if wanted & set(map(fold, split[1]))]:
            return above, *max(found, key=lambda split: len(split[1]))
    raise ValueError(
        f"{path} has no column {' or '.join(map(repr, names))} between commas, "
        f"semicolons or tabs; it begins {''.join(lines[:50]).strip()[:300]!r}"
    )


def _first_row(text: str, separator: str, quote: str) -> list[str]:
    if len(separator) > 1:  # which pandas takes for a pattern
        return re.split(separator, text.partition("\n")[0].strip())
    cells = csv.reader(
        io.StringIO(text), delimiter=separator, quotechar=quote, skipinitialspace=True
    )
    try:
        return next(cells, [])
    except csv.Error:
        return []
