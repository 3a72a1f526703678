"""From someone's own CSV file to a table that is fit for a model.

The separator, a title above the header, empty rows and the letter case of a name need
no options. What a number or a date means is never guessed: :func:`check` refuses a
table that looks misread, and names the options of ``pandas.read_csv`` that cure it.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from typing import Any

import pandas as pd

from gdlab.datasets._columns import (
    DATED,
    FEWEST_ROWS,
    MOST_CATEGORIES,  # noqa: F401 (released under this module's name)
    column_name,
    date_readings,
    doubts_about_shuffling,
    is_declared,
    is_number,
    refuse_doubtful_century,
    time_column,
    time_order,
    unusable_columns,
)
from gdlab.datasets._misreading import (
    LAYOUT,
    check,
    misread,
    point_at,
    report,
    spelling,
)
from gdlab.datasets.reading import Source, fold, read_frame

__all__ = [
    "check",
    "column_name",
    "doubts_about_shuffling",
    "explained_errors",
    "in_years",
    "is_number",
    "new_rows",
    "read",
    "respelt",
    "summary",
    "time_column",
    "time_order",
    "trimmed",
    "unusable_columns",
    "without",
]

_ENCODING = (
    'The text could not be decoded. Save the file as "CSV UTF-8", or add '
    'encoding="cp1252" or encoding="utf-16" to READ_OPTIONS.'
)
_TYPED = "should be a number, written as 1200.5 is, with no quotes."
_CONVERSIONS = ("dtype", "converters", "na_values", "parse_dates", "date_format")


@dataclass(frozen=True)
class _Converter:
    """A converter that can also heed the options with which its file is read."""

    convert: Callable[[str, Mapping[str, Any]], Any]
    reads_dates: bool = False

    def __call__(self, cell: str) -> Any:
        return self.convert(cell, {})


def read(path: Source, column: str, **options: Any) -> pd.DataFrame:
    """Read a CSV file into a trimmed table, indexed by the rows' numbers in the file.

    A blank cell is missing, and so are pandas' usual marks, such as NA. In a column of
    text, None is a category.

    Args:
        path: The file, which may be compressed or already open. Commas, semicolons or
            tabs may part its columns.
        column: The name of any one column, by which the header is found.
        options: Options of ``pandas.read_csv``, such as ``decimal=","``.
    """
    ours = {
        name: converter
        for name, converter in options.get("converters", {}).items()
        if isinstance(converter, _Converter)
    }
    if options.keys() & {"converters", "skipfooter"}:
        given = options.get("converters", {})
        options["converters"] = {k: v for k, v in given.items() if k not in ours}
        options = {"engine": "python", **options}  # which heeds na_values as well
    table = _read(path, column, options)
    written = _as_written(path, column, options).reindex(table.index)
    for name, cells in table.items():
        if is_declared(cells):  # pandas would make one label of 1.1, 1.10 and 01.1
            cells = table[name] = written[name].where(cells.notna()).astype("category")
        marks = options.get("na_values", [])
        marks = marks.get(name, []) if isinstance(marks, Mapping) else marks
        none = written[name].eq("None") & cells.isna()
        if (
            none.any()
            and not is_number(cells)
            and "None" not in pd.Series(marks).values
        ):
            table[name] = cells.astype(object).mask(none, "None")
            table[name] = table[name].astype(
                "category" if is_declared(cells) else object
            )
        elif is_number(cells) and (
            options.get("thousands") or len(cells) >= FEWEST_ROWS
        ):
            text = written[name].where(cells.notna())
            if date_readings(text.dropna()):  # such as 02.07.2024, or 20240702
                table[name] = text
    # These get the text as written, since pandas may have taken marks out of it.
    for key, converter in ours.items():
        name = table.columns[key] if isinstance(key, int) else _own_name(table, key)
        if name in table:
            text = written[name].where(table[name].notna())
            table[name] = _converted(text, converter, options)
            if converter.reads_dates:
                refuse_doubtful_century(text, table[name])
                table.attrs.setdefault(DATED, []).append(name)
    for name in options.get("parse_dates") or []:
        if name in table and (dates := date_readings(table[name].dropna())):
            refuse_doubtful_century(written[name], dates[0].dt.year)
    return trimmed(table)


def summary(path: Source, column: str, **options: Any) -> str:
    """Describe each column as :func:`read` reads it, given the same arguments.

    A column of numbers shows its range and a few values, each beside the text in the
    file where the two differ. The marks that were taken for gaps are counted.
    """
    table = read(path, column, **options)
    written = _as_written(path, column, options).reindex(table.index)
    width = min(max(map(len, table.columns)), 24)
    lines = [f"{len(table)} rows, {len(table.columns)} columns"]
    for name in table.columns:
        cells, text = table[name].dropna(), written[name].fillna("blank")
        gaps = text.drop(cells.index).value_counts()
        facts = _describe(cells, text[cells.index])
        if len(gaps):
            facts.append("missing: " + ", ".join(f"{n} {m}" for m, n in gaps.items()))
        lines.append(f"{name:<{width}}  " + f"\n{'':<{width}}  ".join(facts))
    return "\n".join(lines)


def new_rows(rows: Any, like: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Return rows to predict for, with the columns and labels of the training rows.

    A missing column, or text in place of a number, raises a ``ValueError``. A category
    that training never saw gives a warning. So does a number outside its range there,
    or a gap in a column that had none.

    Args:
        rows: The path of a CSV file, a data frame, a dict or a list of them.
        like: The features of the training rows.
        options: Those with which the training file was read. The ones that choose its
            rows or columns, such as ``skipfooter``, are not applied to the new file.
    """
    labels = [name for name in like.columns if not is_number(like[name])]
    if is_file := isinstance(rows, str | PathLike) or hasattr(rows, "read"):
        for option in ("skiprows", "skipfooter", "nrows", "usecols", "parse_dates"):
            options.pop(option, None)
        converted = options.get("converters", {})
        options["dtype"] = {name: str for name in labels if name not in converted}
        table = read(rows, like.columns[0], **options)
    else:
        table = trimmed(_typed(rows, like))
        if options.get("keep_default_na", True):  # as in the training file
            table = table.mask(table.isin(["NA", "N/A", "n/a"]))
        for key, converter in options.get("converters", {}).items():
            name = _own_name(table, str(key))
            is_text = name in table and not is_number(table[name])
            if is_text and isinstance(converter, _Converter):
                table[name] = _converted(table[name], converter, options)
    table = table[[column_name(table, name) for name in like.columns]]
    table = table.set_axis(like.columns, axis=1)
    problems: list[str] = []
    unseen, outside = [], []
    for name in like.columns:
        cells, known = table[name].dropna(), like[name].dropna()
        if name in labels:
            table[name] = table[name].astype(object).map(_as_in(known), "ignore")
            strange = set(table[name].dropna()) - set(known)
            unseen += [f"{name} = {label!r}" for label in sorted(strange)[:3]]
        elif cells.empty or is_number(cells):
            table[name] = table[name].astype(float)
            if not table[name].dropna().between(known.min(), known.max()).all():
                outside.append(name)
        elif is_file:
            problems += list(misread(cells)) or point_at(cells, "should be a number.")
        else:  # reading options do not apply to what is typed
            text = cells[pd.to_numeric(cells, errors="coerce").isna()]
            problems += point_at(text if len(text) else cells, _TYPED)
    report(problems)
    gaps = like.columns[table.isna().any() & like.notna().all()]
    for found, words in [
        (list(gaps), "These columns have gaps, but had none in the training rows"),
        (unseen, "No training row has these, so they count as the reference"),
        (outside, "These columns go outside their range in the training rows"),
    ]:
        if found:
            warnings.warn(f"{words}: {', '.join(found)}", stacklevel=2)
    return table.astype(dict.fromkeys(labels, object))


def without(
    unit: str, decimal: str | None = None, thousands: str | None = None
) -> Callable[[str], Any]:
    """Return a converter for ``read_csv`` that reads numbers which carry a unit.

    Unless marks are given here, it follows the ``decimal`` and ``thousands`` that are
    given to :func:`read`.

    Example:
        >>> without("%")("5.8%"), without("€", decimal=",", thousands=".")("1.200,5 €")
        (5.8, 1200.5)
    """

    def convert(cell: str, options: Mapping[str, Any]) -> Any:
        own = {"decimal": decimal, "thousands": thousands}
        marks = own if decimal or thousands else options
        point = marks.get("decimal") or "."
        bare = cell.replace(unit, "").replace(marks.get("thousands") or "", "").strip()
        if point != "." and "." in bare:
            return cell
        try:
            return float(bare.replace(point, ".") or "nan")
        except ValueError:
            return cell  # for `check` to point at

    return _Converter(convert)


def in_years(date_format: str) -> Callable[[str], float]:
    """Return a converter for ``read_csv`` that makes a date a number, for a trend.

    Example:
        >>> in_years("%d.%m.%Y")("02.07.2024")
        2024.5
    """

    def convert(cell: str, _: Mapping[str, Any]) -> float:
        if not cell.strip():
            return float("nan")
        date = datetime.strptime(cell.strip(), date_format)
        start, end = (datetime(date.year + n, 1, 1) for n in (0, 1))
        return date.year + (date.replace(tzinfo=None) - start) / (end - start)

    return _Converter(convert, reads_dates=True)


def respelt(spellings: Mapping[str, str]) -> Callable[[str], str]:
    """Return a converter for ``read_csv`` that replaces some labels by others.

    Example:
        >>> respelt({"York.": "York"})("York.")
        'York'
    """
    return lambda cell: spellings.get(cell.strip(), cell)


@contextmanager
def explained_errors() -> Iterator[None]:
    """Around a call of ``pandas.read_csv``, add the likely cure to its errors.

    It also turns the warning that a row's last cells were dropped into an error.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Length of header", pd.errors.ParserWarning)
        try:
            yield
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            raise ValueError(
                f"The rows do not line up with the first line. {LAYOUT} Otherwise "
                f"look for a stray comma or quote. pandas says: {error}"
            ) from error
        except UnicodeError as error:
            raise ValueError(_ENCODING) from error


def trimmed(table: pd.DataFrame) -> pd.DataFrame:
    """Return a copy with no spaces around names and text, and blank text missing."""
    table = table.rename(columns=lambda name: str(name).strip())
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"Two columns are called {twice!r}. Rename one of them.")
    for name, column in table.items():
        if not is_number(column):
            text = column.astype(str).str.strip()
            text = text.where(column.notna() & (text != ""))
            table[name] = text.astype("category" if is_declared(column) else object)
    return table


def _typed(rows: Any, like: pd.DataFrame) -> pd.DataFrame:
    """Make a table of dicts, in which a misspelt key would pass for a gap."""
    if isinstance(rows, Mapping) and all(map(pd.api.types.is_scalar, rows.values())):
        rows = [rows]
    if not (isinstance(rows, list) and all(isinstance(row, Mapping) for row in rows)):
        return pd.DataFrame(rows)
    rows = [{_own_name(like, str(k)): v for k, v in row.items()} for row in rows]
    lacking = [row for row in rows if set(like.columns) - set(row)]
    if others := sorted({key for row in lacking for key in row} - set(like.columns)):
        warnings.warn(f"These are not features, so are ignored: {others}", stacklevel=3)
    return pd.DataFrame(rows)


def _own_name(table: pd.DataFrame, name: str) -> str:
    """Return a name as the table spells it, or unchanged if it has no such column."""
    same = (own for own in table.columns if fold(own) == fold(name))
    return name if name in table else next(same, name)


def _converted(
    text: pd.Series, converter: _Converter, options: Mapping[str, Any]
) -> pd.Series:
    return text.map(lambda cell: converter.convert(cell, options), "ignore")


def _read(path: Source, column: str, options: Mapping[str, Any]) -> pd.DataFrame:
    try:
        return trimmed(read_frame(path, column, **options).infer_objects())
    except ValueError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise ValueError(_ENCODING) from error
        raise


def _as_written(path: Source, column: str, options: Mapping[str, Any]) -> pd.DataFrame:
    layout = {key: value for key, value in options.items() if key not in _CONVERSIONS}
    text = {
        "dtype": str,
        "keep_default_na": False,
        "na_values": [""],
        "thousands": None,
    }
    return _read(path, column, layout | text)


def _describe(cells: pd.Series, text: pd.Series) -> list[str]:
    if cells.empty:
        return ["empty"]
    if not is_number(cells):
        if date_readings(cells):
            return [
                f"dates: {text.iloc[0]} in the first row, {text.iloc[-1]} in the last"
            ]
        labels = cells.value_counts().index
        some = ", ".join(str(label)[:20] for label in labels[:4])
        return [f"text, {len(labels)} different: {some}{', ...' * (len(labels) > 4)}"]
    shown = cells.map("{:.12g}".format)
    alike = (text == shown) | (text == shown + ".0") | text.str.match(r"-?[\d.]{14}")
    pairs = shown.where(alike, text + " as " + shown)
    # The values that reading has changed are the ones to look at.
    samples = pd.concat([pairs[~alike].head(1), pairs]).unique()[:3]
    ends = f"{cells.min():.12g}", f"{cells.max():.12g}"
    facts = [f"numbers from {ends[0]} to {ends[1]}: {'; '.join(samples)}"]
    fractions = text[cells % 1 != 0]
    if len(fractions) and text.str.fullmatch(r"0|-?[1-9]\d{0,2}([.,]\d{3})?").all():
        value = fractions.iloc[0]
        mark, other = (".", ",") if "." in value else (",", ".")
        facts.append(
            f"could {value} mean {value.replace(mark, '')}? "
            f'If so, add thousands="{mark}", decimal="{other}"'
        )
    return facts


def _as_in(known: pd.Series) -> Callable[[str], str]:
    """Return a function that gives a label the spelling that it has among the known."""
    exact = set(known)
    usual = {spelling(label): label for label in reversed(known.value_counts().index)}

    def respell(label: Any) -> str:
        text = f"{label:.12g}" if isinstance(label, float) else str(label)
        return text if text in exact else usual.get(spelling(text), text)

    return respell
