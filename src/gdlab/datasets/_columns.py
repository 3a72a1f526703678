"""What kind of thing a column holds: a quantity, a category, an id or a time."""

import re
import warnings
from typing import Any

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from gdlab.datasets.reading import fold

MOST_CATEGORIES = 50
FEWEST_ROWS = 20

_DATES = "it holds dates, which tables.in_years can turn into a trend"
ID_NAME = re.compile(r"(?:^|[\W_])(?i:id)$|^(?i:id)[\W_]|[a-z]I[dD]$")
_CALENDAR_WORDS = {"year", "yr", "date", "timestamp"}
_TIME_WORDS = _CALENDAR_WORDS | {"time", "day", "week", "month", "quarter", "period"}
_SUBJECT_NAME = re.compile(
    r"(?i)(?:subj(?:ect)?|patient|participant|person|respondent|customer|student|user)"
    r"[\W_]*(?:no\.?|nr|number|code)?"
)
_FEWEST_GROUPS = 10
_SPAN_WORDS = {"age", "years", "months", "weeks", "days", "hours", "minutes"}
_SERIAL_NAME = re.compile(r"(?:[\W_]|[a-z](?=N))(?i:number|no|nr)\.?$")
_BIRTH_WORDS = {"birth", "birthday", "birthdate", "born", "dob"}
_MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
)
# pandas would also take "1st", "May" or "3.5" for a date.
_DATE_SHAPE = (
    r"\d{4}(?:[-/]\d\d?|[- ]?Q[1-4])$|\d\d?/\d{4}$|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
    r"|(?:19|20)\d\d[01]\d[0-3]\d(?:T\d{6})?$"
    rf"|(?=.*\d\d)[\w\s,.-]*\b{_MONTH}\b"
)
_MONTH_CODES = {r"(?:19|20)\d\d[01]\d": "%Y%m", r"[01]?\d\.(?:19|20)\d\d": "%m.%Y"}
DATED = "dated"
"""The key in a table's ``attrs`` for its dates that were turned into years."""


def is_number(column: pd.Series) -> bool:
    """Say whether a column holds quantities. True and False are categories."""
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def column_name(table: pd.DataFrame, name: str) -> str:
    """Return a column's name as the table spells it, whatever the letter case given."""
    same = [own for own in table.columns if fold(own) == fold(name)]
    if name not in same and len(same) != 1:
        raise ValueError(
            f"Expected one column called {name!r}, but found {list(table.columns)[:30]}"
        )
    return name if name in same else same[0]


def unusable_columns(features: pd.DataFrame) -> dict[str, str]:
    """Return the columns that should not be features, each with the reason.

    They are the constant ones, ids, dates, and text with over 50 different values or
    few repeats. A number that counts years, or is named for a time, is kept. So is a
    column of ticks and blanks, since a missing category counts as a category.
    """
    reasons = {name: _unusable(name, features[name]) for name in features.columns}
    if all(reasons.values()):
        trend = "".join(
            f". To fit a trend, add converters={{{name!r}: tables.in_years("
            '"%Y-%m-%d")} to READ_OPTIONS, with the format that the file uses'
            for name, reason in reasons.items()
            if reason == _DATES
        )
        raise ValueError(f"No column can serve as a feature: {reasons}{trend}")
    return {name: reason for name, reason in reasons.items() if reason}


def time_column(table: pd.DataFrame) -> str | None:
    """Return the column that seems to date the rows, if there is one.

    It holds dates, other than of birth, or it is a number by which the file is sorted
    and which counts years or is named for a time. Nine tenths of the rows must have it.
    """
    in_order: list[str] = []
    others: list[str] = []
    for name in table.columns:
        column = table[name].dropna()
        if column.nunique() < 2 or _words(name) & _BIRTH_WORDS:
            continue
        if len(column) < 0.9 * len(table):
            continue  # it dates some event, such as a complaint, and not the rows
        if name in table.attrs.get(DATED, ()):
            (in_order if _sorted(column) else others).append(name)
        elif is_number(column) and _counts_time(name, column) and _sorted(column):
            in_order.append(name)
        elif readings := date_readings(column):
            (in_order if any(map(_sorted, readings)) else others).append(name)
    return next(iter(in_order + others), None)


def time_order(column: pd.Series) -> pd.Series:
    """Number a column's different times from 1, the earliest. An unknown time is NaN.

    The column holds numbers or dates. Where the order depends on whether 01/02 is in
    January or February, or on the century of a short year, a ``ValueError`` asks.
    """
    readings = [column] if is_number(column) else date_readings(column.dropna())
    orders = [times.rank(method="dense").reindex(column.index) for times in readings]
    if len(orders) != 1 and not (orders and orders[0].equals(orders[1])):
        doubt = "with the day or the month first" if orders else "in no sure way"
        raise ValueError(
            f"Column {column.name!r} should date the rows, but values such as "
            f"{column.dropna().head(3).tolist()} can be read {doubt}. Add parse_dates="
            f'[{column.name!r}], date_format="%d/%m/%Y" (or the format that the file '
            'uses, such as "%b-%y" for Sep-22) to READ_OPTIONS, or set TIME = None.'
        )
    if not is_number(column):
        refuse_doubtful_century(column, readings[0].dt.year)
    return orders[0]


def refuse_doubtful_century(text: pd.Series, years: pd.Series) -> None:
    """Refuse two-digit years that would lie closer together in other centuries."""
    years = (years.dropna() // 1).sort_values()
    if text.astype(str).str.contains(r"\d{4}").any() or years.empty:
        return
    if years.diff().max() >= 100 - (years.max() - years.min()):
        first, last = (f"{text[i]!r} as {years[i]:.0f}" for i in years.index[[0, -1]])
        raise ValueError(
            f"Column {text.name!r} gives years in two digits, so the order of its "
            f"dates is a guess: it reads {first}, and {last}. Write the years in full "
            "in the file, or set TIME = None and leave the column as text."
        )


def doubts_about_shuffling(table: pd.DataFrame) -> list[str]:
    """Return a sentence on each column that suggests that the rows are related."""
    doubts = []
    for name in table.columns:
        column = table[name].dropna()
        if column.nunique() < 2 or len(column) < len(table) / 2:
            continue  # a split by it would lose most of the rows
        if _words(name) & _CALENDAR_WORDS or _date_shaped(column):
            doubts.append(f"to predict later rows, set TIME = {name!r}")
        elif column.duplicated().mean() > 0.2 and (
            ID_NAME.search(name)
            or (not is_number(column) and too_varied(column))
            or _names_subjects(table, name)
        ):
            doubts.append(
                f"if rows with one {name} are related, the test and the intervals "
                f"will be too sure: set GROUP = {name!r}"
            )
    return doubts


def date_readings(column: pd.Series) -> list[pd.Series]:
    """Return the readings of a text column as dates: none, one, or two if ambiguous."""
    if is_number(column):
        return []
    text = column.astype(str)
    for shape, form in _MONTH_CODES.items():
        if text.str.fullmatch(shape).mean() >= 0.9:
            months = pd.to_datetime(text, format=form, errors="coerce", utc=True)
            plain = months.notna().mean() >= 0.9 and months.dt.month.nunique() > 2
            return [months] if plain else []
    if not _date_shaped(column):
        return []
    if text.str.contains(r"\d{4}|\d\D+\d").mean() < 0.9:  # Jan-20: a day, or a year?
        bare = text.str.replace(r"[\s-]+", " ", regex=True)
        months = pd.to_datetime(bare, format="%b %y", errors="coerce", utc=True)
        # Days that were taken for years would jump back at the end of each month.
        is_series = months.notna().mean() >= 0.9 and _sorted(months.drop_duplicates())
        return [months] if is_series else []
    ambiguous = text.str.match(r"\d\d?[-/.]\d\d?[-/.]").mean() > 0.5
    ways: list[dict[str, Any]] = [{"dayfirst": False}, {"dayfirst": True}]
    with warnings.catch_warnings(action="ignore"):  # about the format that it infers
        readings = [
            pd.to_datetime(text, errors="coerce", utc=True, **way)
            for way in (ways if ambiguous else [{"format": "mixed"}])
        ]
    most = max(dates.count() for dates in readings)
    return [dates for dates in readings if dates.count() == most >= 0.9 * len(text)]


def is_declared(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def too_varied(column: pd.Series) -> bool:
    most = min(MOST_CATEGORIES, max(2, len(column) / 2))
    return not is_declared(column) and column.nunique() > most


def _unusable(name: str, column: pd.Series) -> str:
    blanks, column = column.isna().sum(), column.dropna()
    distinct = column.nunique()
    if distinct == 1 and min(blanks, len(column)) >= 5:
        cure = f'To count blanks as another, add dtype={{{name!r}: "category"}}'
        return f"it has only one value. {cure}" if is_number(column) else ""
    if distinct < 2:
        return "it has only one value" if distinct else "it is empty"
    if not is_declared(column) and date_readings(column):
        return _DATES
    if not is_number(column):
        many = f"it has {distinct} different texts, like an id or a comment"
        if blanks > len(column):
            many += f", and {blanks} blanks. If cells were merged, fill them down"
        return many if too_varied(column) else ""
    if ID_NAME.search(name):
        return "its name says that it is an id"
    if _counts_time(name, column) or _words(name) & _SPAN_WORDS:
        return ""
    if (column % 1 == 0).all() and distinct >= max(0.95 * len(column), FEWEST_ROWS):
        # A few dozen measurements can nearly fill a short range by chance.
        least = 0.7 if distinct > 50 else 0.9
        counts_on = column.sort_values().diff().eq(1).mean() > least
        in_step = column.diff().nunique() == 1
        if counts_on or in_step or (_SERIAL_NAME.search(name) and _sorted(column)):
            return "it is a running number, like an id"
    return ""


def _names_subjects(table: pd.DataFrame, name: str) -> bool:
    """Say whether a column is named for people, or marks runs that share a trait."""
    distinct = table[name].nunique()
    if _SUBJECT_NAME.fullmatch(name):
        return distinct > 3
    table = table[table[name].notna()]
    same = table[name].eq(table[name].shift())
    if distinct < _FEWEST_GROUPS or (~same).sum() != distinct:
        return False
    others = table.drop(columns=name)
    return bool((others.eq(others.shift())[same].all() & (others.nunique() > 1)).any())


def _date_shaped(column: pd.Series) -> bool:
    if is_number(column) or column.empty:
        return False
    return bool(column.astype(str).str.match(_DATE_SHAPE, case=False).mean() >= 0.9)


def _counts_time(name: str, column: pd.Series) -> bool:
    steps = column.drop_duplicates().sort_values().diff().dropna()
    years = column.between(1700, 2100).all() and steps.eq(1).all()
    return bool(years or _words(name) & _TIME_WORDS) and not ID_NAME.search(name)


def _sorted(column: pd.Series) -> bool:
    known = column.dropna()
    return known.is_monotonic_increasing or known.is_monotonic_decreasing


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", name)}
