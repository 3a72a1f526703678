"""The one reader of training logs, from a file or pasted into the playground.

Text needs only NumPy and the standard library, since a browser has no pandas.
"""

import io
import json
import re
from pathlib import Path
from typing import Any

from gdlab.datasets.text_tables import SEPARATORS, find_header, table_in
from gdlab.diagnosis.logs import Log, as_log, columns_of

# One of these marks the header. Which column holds what is settled afterwards.
_HEADINGS = ("loss", "train_loss", "train loss", "cost", "step", "epoch", "iteration")
# What Python prints around the numbers of a list, an array or a tensor.
_WRAPPING = re.compile(
    r"^\s*[^\W\d]\w*\s*=|\b(np\.float\d+|array|tensor)\(|[][()]"
    r"|\b(grad_fn|device|dtype|requires_grad)=[^,)]*"
)
# Digits that may be one number, with a decimal comma or with marks between thousands.
_ONE_OR_TWO = re.compile(
    r"(?<![\w.])(?<![eE][-+])"
    r"(\d+,\d+(?![\d.])|\d{1,3},\d{3}\.\d*|[1-9]\d{0,2}(\.\d{3})+,\d+(?![\d.])"
    r"|\d{1,3}( 0\d\d|[\xa0\u2009\u202f]\d{3})\b)"
)
# A comma that cannot stand between thousands.
_DECIMAL_COMMA = re.compile(r"\b0,\d|\d,(?!\d{3}\b)\d")
# A plain space is in doubt too, where something else parts the numbers.
_SPACED = re.compile(r"(?<![\w.])\d{1,3} \d{3}\b")


def read_log(path: Path, loss: str | None = None, validation: str | None = None) -> Log:
    """Read a CSV file, Hugging Face's trainer_state.json, or a list of losses."""
    from gdlab.datasets.reading import read_lines  # pandas opens compressed files

    return parse_log("".join(read_lines(path)), str(path), loss, validation)


def parse_log(
    text: str, name: str, loss: str | None = None, validation: str | None = None
) -> Log:
    """Read the text of a log, which messages call ``name``.

    Cells stay text until they are needed, so that a gap is not confused with "nan".
    """
    source: Any
    if name.lower().endswith(".json") or re.match(r"\s*(\[\s*)?\{", text):
        source = _json(text, name)
    elif (source := _losses(text, name)) is None:
        source = _csv(text, name, *filter(None, [loss, validation]))
    try:
        return as_log(source, loss, validation)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _losses(text: str, name: str) -> list[float] | None:
    """Return the numbers of a text that holds nothing else."""
    if "..." in text and re.match(r"\s*(array\(|tensor\()?\[", text):
        raise ValueError(
            f'{name} has "..." in place of most of its values: print its .tolist()'
        )
    lines = list(filter(None, map(_words, text.splitlines())))
    try:
        numbers = [float(word) for line in lines for word in line]
    except ValueError:
        return None
    # Within one pair of brackets, a line break is only where the printing wrapped.
    wrapped = text.count("[") == 1
    groups = re.findall(r"[\[(]([^][()]*)[])]", text)
    rows = [group for group in groups if len(_words(group)) > 1]
    if len(rows) > 1 or (not wrapped and 1 < len(lines) < len(numbers)):
        raise ValueError(
            f"{name} has several numbers in a row, and no header to say which is the "
            "loss. Add one, such as step,loss, or give one loss a line, with a point "
            "for the decimals"
        )
    doubt = _ONE_OR_TWO.search(text)
    if not doubt and re.search("[,;]", text):
        doubt = _SPACED.search(text)
    if doubt:
        raise ValueError(
            f'{name} has "{doubt[0]}", which could be one number or two. Write a point '
            "for the decimals, nothing between the thousands, and a comma and a space "
            "between losses"
        )
    return numbers or None


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", _WRAPPING.sub(" ", text))


def _csv(text: str, name: str, *chosen: str) -> dict[str, list[Any]]:
    lines = io.StringIO(text, newline=None).readlines()
    try:
        find_header(name, lines, (*_HEADINGS, *chosen), SEPARATORS)
    except ValueError:
        opening = text.strip().partition("\n")[0].strip()
        raise ValueError(
            f"{name} is not a list of numbers, and has no column named "
            f"{chosen[0] if chosen else 'loss'!r}: it begins {opening[:30]!r}. Give "
            "the losses alone, one a line, or a CSV table with a header such as "
            "step,loss. Printed lines of progress are not read"
        ) from None
    table = table_in(name, lines, *_HEADINGS, *chosen)
    places = {own.strip(): table.column(own) for own in table.header if own.strip()}
    # A resumed run may write its header again.
    rows = [row for row in table.rows.values() if row != table.header]
    cells = ";".join(map(";".join, rows))
    if table.delimiter == ";" and "." not in cells and _DECIMAL_COMMA.search(cells):
        rows = [[cell.replace(",", ".") for cell in row] for row in rows]
    return {own: [row[i] for row in rows] for own, i in places.items()}


def _json(text: str, name: str) -> dict[str, list[Any]]:
    try:
        # NaN is kept as text, so that it is not taken for a gap.
        state = json.loads(text, parse_constant=str)
    except ValueError as error:
        cure = "For a Python dict, print(json.dumps(history)) writes it as JSON."
        raise ValueError(f"{name} is not JSON: {error}. {cure}") from None
    if isinstance(state, dict) and isinstance(state.get("loss"), list | dict):
        # Keras's history, as it is or by way of a data frame.
        return {
            k: [*v.values()] if isinstance(v, dict) else v for k, v in state.items()
        }
    rows = state.get("log_history") if isinstance(state, dict) else state
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise ValueError(f'{name} has no "log_history", as a trainer_state.json has')
    return columns_of(rows)
