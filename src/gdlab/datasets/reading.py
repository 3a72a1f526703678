"""The one reader of the CSV files that people bring: rosters, logs and tables of data.

text_tables.py finds the header. The rest is left to ``pandas.read_csv``.
"""

import csv
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import IO, Any

import pandas as pd

from gdlab.datasets.text_tables import (
    MISALIGNED,
    SEPARATORS,
    Table,
    find_header,
    fold,
    table_in,
)

__all__ = ["Source", "Table", "fold", "read_frame", "read_lines", "read_table"]

Source = str | PathLike[str] | IO[Any]

_OPENING = ("encoding", "encoding_errors", "compression", "storage_options")
_LAYOUT: dict[str, Any] = {"skipinitialspace": True, "skip_blank_lines": False}
_AS_LINES: dict[str, Any] = dict(
    _LAYOUT,
    header=None,
    dtype=object,
    na_filter=False,
    sep="\x1f",  # a control character, so that each line is one cell
    quoting=csv.QUOTE_NONE,
    names=["line"],
    skipinitialspace=False,
)


def read_table(path: str | PathLike[str], *names: str) -> Table:
    """Read every cell as text, from the first line with a column of these names."""
    return table_in(path, read_lines(path), *names)


def read_frame(path: Source, *names: str, **options: Any) -> pd.DataFrame:
    """Read numbers as numbers, from the first line with a column of these names.

    Empty rows are left out, and the index holds each row's number as a spreadsheet
    shows it. The options go to ``pandas.read_csv``; with ``header`` or ``names`` among
    them, no header is looked for.
    """
    opening = {key: options.pop(key) for key in _OPENING if key in options}
    lines = read_lines(path, **opening)
    skip = options.pop("skiprows", 0)
    skipped = set(range(skip) if isinstance(skip, int) else skip)
    kept = [place for place in range(len(lines)) if place not in skipped]
    if not options.keys() & {"header", "names"}:
        given = options.pop("delimiter", options.get("sep"))
        # A header of one name fits any separator, and the first is taken.
        usual = sorted(SEPARATORS, key=lambda sep: sep == options.get("decimal"))
        above, options["sep"], header = find_header(
            path,
            [lines[i] for i in kept],
            names,
            [given] if given else usual,
            options.get("quotechar", '"'),
        )
        kept = kept[above:]
        own = {fold(name): name for name in header}
        for key in ("dtype", "converters", "na_values"):
            if isinstance(by_column := options.get(key), dict):
                options[key] = {
                    name if name in header else own.get(fold(str(name)), name): value
                    for name, value in by_column.items()
                }
    text = io.StringIO("".join(lines[i] for i in kept))
    options = {"index_col": False, **_LAYOUT, **options}
    with _lined_up(path, above=kept[0] if kept else 0):
        frame: pd.DataFrame = pd.read_csv(text, **options)
    headed = options.get("header", None if "names" in options else 0) is not None
    frame.index = pd.Index(kept[headed:][: len(frame)], name="row") + 1
    return frame.rename(columns=lambda name: str(name).strip()).dropna(how="all")


def read_lines(path: Source, **opening: Any) -> list[str]:
    """Return the lines of whatever pandas can open, such as a compressed file."""
    start = path.tell() if isinstance(path, io.IOBase) and path.seekable() else None
    try:
        lines = pd.read_csv(path, **_AS_LINES, **opening)
        return [f"{line}\n" for line in lines["line"]]
    except UnicodeError as error:
        raise ValueError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from error
    finally:
        if isinstance(path, io.IOBase) and start is not None:
            path.seek(start)  # an open file can then be read again, as a path can


@contextmanager
def _lined_up(path: Source, above: int = 0) -> Iterator[None]:
    """Name the file in pandas' errors, and let it drop no cell with a mere warning."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Length of header", pd.errors.ParserWarning)
        try:
            yield
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            counting = f", counting from line {above + 1}," if above else ""
            raise ValueError(
                f"{path}: {MISALIGNED} pandas{counting} says: {str(error).strip()}"
            ) from error
