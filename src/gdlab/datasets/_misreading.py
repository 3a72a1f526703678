"""The signs that a table was misread, each with the reading option that cures it."""

import re
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gdlab.datasets._columns import (
    FEWEST_ROWS,
    ID_NAME,
    date_readings,
    is_declared,
    is_number,
    too_varied,
)
from gdlab.datasets.reading import fold

LAYOUT = (
    "If a title stands above the column names, add skiprows=1 to READ_OPTIONS (or as "
    'many lines as come first). If semicolons part the columns, add sep=";", and '
    'decimal="," for decimal commas; for tabs, add sep="\\t".'
)
_MOST_STRAY_WORDS = 20
# A number as people write it: 3,5 or 1,200 or $4 or (7) or <0.1 or 12%, then any unit.
_NUMBER = (
    r"^[-+−–(<>~'$€£¥\s]*[.,]?\d[\d\s.,'’]*(?:[eE][-+]?\d+)?[-%)$€£¥\s]*"
    r"(?P<unit>[^\d\s][^\d]{0,7})?$"
)
_UNIT = r"([$€£¥%]|[^\W\d][^\d]*$|°[^\d]*$)"
_TOTAL = r"(?i)(?:grand )?(?:totals?|sum|average|mean):?"


def check(table: pd.DataFrame, target: str) -> None:
    """Raise one ``ValueError`` that lists every sign of misreading, with its cure.

    The signs are numbers that were read as text, words among numbers, infinities, one
    label with two uses of capitals, rows of totals, and a target that cannot be
    fitted. Labels that differ in stops or spaces, as York and York. do, may be meant,
    so alone they give only a warning. A column of the ``category`` type is taken at
    its word.

    Args:
        table: A table from :func:`read` or :func:`trimmed`.
        target: The name of the column to predict.
    """
    # A title read as the header names one column, and puts a word at the top of it.
    named = [name for name in table.columns if not name.startswith("Unnamed: ")]
    titled = named == [target] and any(misread(table[target].dropna()))
    if target not in table or len(table.columns) < 2 or titled:
        raise ValueError(
            f"Expected the column {target!r} and at least one other, but found "
            f"{list(table.columns)[:30]}. Check the spelling of TARGET. {LAYOUT}"
        )
    table = table.dropna(how="all")
    problems = list(_totals(table))[:1]
    if problems:
        table = table.iloc[:-1]
    doubts: list[str] = []
    for name in table.columns:
        if name == target or not ID_NAME.search(name):
            column = table[name].dropna()
            found = list(misread(column)) or list(_subtotals(column))
            if not found and _is_text(column):
                labels = column.drop_duplicates()
                in_capitals = labels.str.casefold().duplicated().any()
                (found if in_capitals else doubts).extend(_spellings(column))
            problems += found or (_unfit(column) if name == target else [])
    if problems:
        report(problems + doubts)
    for doubt in doubts:
        warnings.warn(f"{doubt} For now they are kept apart.", stacklevel=2)


def report(problems: list[str]) -> None:
    if len(problems) == 1:
        raise ValueError(problems[0])
    if problems:
        raise ValueError(
            f"{len(problems)} things need attention. Where several name the same "
            "option, give it once, with all their entries.\n- " + "\n- ".join(problems)
        )


def misread(column: pd.Series) -> Iterator[str]:
    """Describe what looks wrong in a column that has no gaps."""
    if is_number(column):
        cure = 'Correct it, or add na_values=["inf", "-inf"] to READ_OPTIONS.'
        yield from point_at(column[np.isinf(column)], f"is not finite. {cure}")
    elif _is_text(column):
        yield from _numbers_as_text(column)


def spelling(label: str) -> str:
    """Return a label without the case, stops and spaces that vary by accident."""
    # Signs and decimal points stay: A+ is not A-, and 1.5 is not 15.
    return (
        re.sub(r"[.,;:'’](?!\d)|(?<=[^\W\d])[-_ ]+(?=\w)| ", "", fold(label)) or label
    )


def point_at(cells: pd.Series, complaint: str) -> Iterator[str]:
    """Complain of the first of some cells, if there are any."""
    if len(cells):
        value, row = str(cells.iloc[0]), cells.index[0]
        where = f"row {row}" if cells.index.name == "row" else f"data row {row + 1}"
        yield f"In column {cells.name!r}, {value!r} ({where}) {complaint}"


def _is_text(column: pd.Series) -> bool:
    plain = is_number(column) or is_declared(column) or column.empty
    return not (plain or date_readings(column))


def _numbers_as_text(column: pd.Series) -> Iterator[str]:
    units = column.str.extract(_NUMBER)["unit"]
    # One unit throughout is a measurement; 1st, 2nd and 3rd are labels.
    numeric = column.str.match(_NUMBER) & (units.isna() | (units.nunique() == 1))
    words = column[~numeric]
    mostly = numeric.mean() >= 0.5 or column[numeric].nunique() > 2 * words.nunique()
    if not mostly or words.nunique() > _MOST_STRAY_WORDS:
        return
    keep = "" if column.nunique() > 12 else f" {_as_categories(column)}"
    yield from point_at(
        words,
        "stands among numbers. Correct it in the file, or, if it is a footnote or "
        f"marks a gap, add na_values={list(words.unique())} to READ_OPTIONS.{keep}",
    )
    dressed = column[numeric & pd.to_numeric(column, errors="coerce").isna()]
    if len(dressed):
        yield from point_at(dressed, f"was read as text. {_cure(dressed)}{keep}")
    elif words.empty:
        yield from point_at(
            column,
            "was read as text. Check decimal and thousands in READ_OPTIONS, and add "
            f"skipinitialspace=True if some cells hold only spaces.{keep}",
        )


def _cure(cells: pd.Series) -> str:
    """Name the option that reads numbers which carry a unit, a comma or a space."""
    marks = (
        'decimal="," if 3,5 means three and a half, thousands="," if 1,200 means '
        'twelve hundred, or thousands=".", decimal="," for numbers such as 1.200,5'
        " (or whichever marks the file uses)"
    )
    has_marks = cells.str.contains(r"\d[,'’\s]\d|\..*\.").any()
    units = cells.str.extract(_UNIT)[0].dropna()
    if units.nunique() == 1:
        option = f"converters={{{cells.name!r}: tables.without({units.iloc[0]!r})}}"
        inside = f" There, too, add {marks}." if has_marks else ""
        return f"Add {option} to READ_OPTIONS.{inside}"
    if has_marks and units.empty:
        return f"To READ_OPTIONS add {marks}."
    return "Write it as a plain number in the file."


def _spellings(column: pd.Series) -> Iterator[str]:
    if too_varied(column):
        return
    labels = column.value_counts().index
    usual = {spelling(label): label for label in reversed(labels)}
    slips = {a: b for a in labels if (b := usual[spelling(a)]) != a}
    yield from point_at(
        column[column.isin(slips)],
        "also occurs with other capitals, stops or spaces. If they mean the same, add "
        f"converters={{{column.name!r}: tables.respelt({slips})}} to READ_OPTIONS. "
        + _as_categories(column),
    )


def _as_categories(column: pd.Series) -> str:
    return f'To keep each as a category, add dtype={{{column.name!r}: "category"}}.'


def _totals(table: pd.DataFrame) -> Iterator[str]:
    """Point at the line of totals that a spreadsheet may add."""
    for _, column in table.items():
        above, last = column.iloc[:-1], column.iloc[-1:].dropna()
        if is_number(column):
            varied = above.nunique() > 5 and above.min() >= 0
            total = last[varied & np.isclose(last, above.sum(), rtol=1e-4, atol=0)]
        else:
            total = last[last.astype(str).str.fullmatch(_TOTAL) & ~last.isin(above)]
        yield from point_at(
            total,
            "looks like part of a row of totals. Delete that row, or add skipfooter=1 "
            'and engine="python" to READ_OPTIONS.',
        )


def _subtotals(column: pd.Series) -> Iterator[str]:
    """Point at a lone label such as "gas Total", where "gas" labels other rows."""
    if _is_text(column):
        group = column.str.replace(r"(?i)^(sub)?total | (sub)?total$", "", regex=True)
        lone = (group != column) & ~column.duplicated(keep=False)
        yield from point_at(
            column[lone & group.isin(column[column.duplicated()])],
            "looks like the label of a subtotal. Delete all such rows from the file. "
            + _as_categories(column),
        )


def _unfit(target: pd.Series) -> list[str]:
    distinct = target.nunique()
    if distinct < 2 or len(target) < FEWEST_ROWS:
        problem = (
            f"The target {target.name!r} has {len(target)} values, {distinct} of them "
            f"different. A fit and a test need at least {FEWEST_ROWS}, and 2."
        )
        if distinct == 1:
            words = {"": "no", str(target.iloc[0]).removesuffix(".0"): "yes"}
            problem += (
                f" If blanks are a second class, add converters={{{target.name!r}: "
                f"tables.respelt({words})}} to READ_OPTIONS."
            )
        return [problem]
    if not is_number(target) and too_varied(target):
        return [
            f"The target {target.name!r} is text with {distinct} different values, "
            f"such as {target.iloc[0]!r}: too many to be classes. Choose another."
        ]
    return []
