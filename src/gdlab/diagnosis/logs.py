"""A training log, and how one is made from a sequence or from a table's columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# For each part of a log, patterns for the column's name, best first. Names are matched
# in lower case, with "_" between words. Lightning appends "_step" or "_epoch".
_TRAIN, _HELD = "(train|training|trn)", "(val|valid|validation|eval|dev)"
_LOSS, _BOUND = "(loss|losses|cost)", "(best|min|max)"
PATTERNS = {
    "loss": [
        f"({_TRAIN}_)?{_LOSS}(_{_TRAIN})?_step",
        f"({_TRAIN}_)?{_LOSS}(_{_TRAIN})?(_epoch)?",
        f"(?!(.*_)?({_HELD}|test|{_BOUND})(_|$))(.*_)?{_LOSS}(_.*)?",
        "value",  # TensorBoard's download
    ],
    "validation": [
        f"({_HELD}_{_LOSS}|{_LOSS}_{_HELD})(_epoch)?|{_HELD}",
        f"test_{_LOSS}|{_LOSS}_test",
        f"(?!{_BOUND}_)(.*_)?{_HELD}_{_LOSS}(_epoch)?(_dataloader_idx_0)?",
    ],
    "learning_rate": ["(train_)?(lr|learning_rate)", "(lr|learning_rate)_.*"],
    "gradient_norm": [r"(train_)?grad(ient)?(_2_0)?_norm(_total)?"],
    "step": ["(.*_)?global_step", "steps?", "iter(ation)?s?", "epochs?"],
}
# Names of columns that say which series a row belongs to, or which batch of an epoch.
_SERIES = (
    "(.*_)?(split|phase|stage|mode|set|subset|dataset|run|fold|seed|trial|rank|model"
    "|experiment|tag|metric)(_(id|idx|index|name))?"
)
_BATCH = "(mini_?)?batch(_(id|idx|index|no|num|number))?"
# A column of held-out results that is not plainly something other than a loss.
_HELD_OUT = (
    f"(?!.*(acc|auc|f1|precision|recall|time|second))(.*_)?({_HELD}|test|holdout)(_.*)?"
)
_SECOND_LOSS = f"(?!{_TRAIN}|{_BOUND}_).+loss"
_FEW = 10  # series that might take turns in one column


class Series(NamedTuple):
    """Values, and the step at which each was logged."""

    steps: Array
    values: Array


_EMPTY = Series(np.empty(0), np.empty(0))


@dataclass(frozen=True)
class Log:
    """What was logged during training. All but the loss may be empty.

    ``doubts`` are sentences on how its table was read, which keep it from health.
    """

    loss: Series
    validation: Series = _EMPTY
    learning_rate: Series = _EMPTY
    gradient_norm: Series = _EMPTY
    unit: str = "step"
    doubts: tuple[str, ...] = ()


def as_log(source: Any, loss: str | None = None, validation: str | None = None) -> Log:
    """Make a log from losses, from columns by name, or from rows of named values."""
    if isinstance(source, str | PathLike):
        raise ValueError(
            f"to diagnose a file, run this in a shell: gdlab diagnose {source}"
        )
    if isinstance(source, list | tuple) and source and isinstance(source[0], Mapping):
        source = columns_of(source)
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        return _from_columns(source, loss, validation)
    if loss or validation:
        raise ValueError("loss= and validation= choose columns, so they need a table")
    if isinstance(source, Log):
        return source
    if not hasattr(source, "__len__"):
        raise ValueError(
            "run must be what minimize returns, a fitted estimator's run_, a watcher, "
            f"or a sequence or table of losses, not a {type(source).__name__}"
        )
    values = np.array([number(value, "each loss") for value in source], dtype=float)
    return Log(Series(np.arange(len(values), dtype=float), values))


def columns_of(rows: Any) -> dict[str, list[Any]]:
    """Turn rows into columns, with None where a row has no such entry."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def number(value: Any, name: str) -> float:
    """Return a float from a number, or from an array or tensor of one number."""
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError):
        shape = getattr(value, "shape", ())
        found = f"an array of shape {tuple(shape)}" if shape else repr(value)
        if re.search(r"\d,\d", found):
            found += ": write a point for the decimals, and no commas"
        raise ValueError(f"{name} must be one number, not {found}") from None


def _from_columns(table: Any, loss: str | None, validation: str | None) -> Log:
    names = list(getattr(table, "columns", table))
    if len(set(names)) < len(names):
        raise ValueError(f"two columns have the same name: {names}")
    cells = {name: _cells(table[name], name) for name in names}
    if len(set(map(len, cells.values()))) > 1:
        lengths = {name: len(column) for name, column in cells.items()}
        raise ValueError(f"the columns must be of one length, not {lengths}")
    filled = {name: ~_blank(column) for name, column in cells.items()}
    asked = {"loss": loss, "validation": validation}
    chosen = {part: _choose(part, filled, asked.get(part)) for part in PATTERNS}

    def series(part: str) -> Series:
        if (name := chosen[part]) is None:
            return _EMPTY
        nan = np.array([*map(_is_nan, cells[name])], dtype=bool)
        lost = nan & _lost_at_the_end(name, filled, steps)
        rows = np.flatnonzero(filled[name] | lost)
        values = [number(cells[name][i], f"each entry of {name!r}") for i in rows]
        return Series(steps[rows], np.array(values, dtype=float))

    counter = chosen["step"]
    steps = np.arange(len(cells[chosen["loss"]]), dtype=float)
    if counter is not None and (filled[counter] | ~filled[chosen["loss"]]).all():
        for i in np.flatnonzero(filled[counter]):
            steps[i] = number(cells[counter][i], f"each entry of {counter!r}")
    else:
        counter = "row"
    unit = next((u for u in ["epoch", "row"] if u in str(counter).lower()), "step")
    losses, logged = series("loss"), np.flatnonzero(filled[chosen["loss"]])
    for name in names:
        if name not in (chosen["loss"], chosen["validation"], counter):
            labels = [str(cells[name][i]) if filled[name][i] else "" for i in logged]
            _refuse_labelled_series(name, labels, is_counted=unit != "row")
    if (back := np.flatnonzero(np.diff(losses.steps) < 0)).size:
        before, after = losses.steps[back[0] : back[0] + 2]
        raise ValueError(
            f"{counter!r} goes back from {before:g} to {after:g}, so the log holds "
            "several runs, repeats steps after resuming, or is out of order: keep one "
            "run, sorted, or drop that column"
        )
    # An epoch may have a row for each batch, but a step has only one loss.
    count, distinct = len(logged), len(np.unique(steps[logged]))
    has_batch = any(re.fullmatch(_BATCH, _plain(name)) for name in names)
    is_batched = unit == "epoch" and (has_batch or count > _FEW * distinct)
    allowed = max(2, count / 100)  # each resumption may repeat a step
    if count - distinct > allowed and not is_batched:
        raise ValueError(
            f"several losses have the same {counter!r}, so the log may mix several "
            "series, such as training and validation: keep the rows of one or, if "
            "they are all one run's batches, drop that column"
        )

    rates, norms = series("learning_rate"), series("gradient_norm")
    others = [] if chosen["validation"] else [n for n in names if n != chosen["loss"]]
    doubts = [
        f"The column {name!r} was not read. If it is the validation loss, choose it "
        "with validation=NAME, or --validation NAME in a shell."
        for name in others
        if re.fullmatch(_HELD_OUT, _plain(name))
        or (not loss and re.fullmatch(_SECOND_LOSS, _plain(name)))
    ][:1]
    blank = steps[_lost_at_the_end(chosen["loss"], filled, steps)]
    if len(logged) == len(losses.values) > 0 and blank.size:
        doubts.append(
            f"The losses stop at {unit} {losses.steps[-1]:.0f}, though the rows go on "
            f"to {blank[-1]:.0f}. If pandas saved the file, the blanks may be NaNs."
        )
    return Log(losses, series("validation"), rates, norms, unit, tuple(doubts))


def _refuse_labelled_series(name: Any, labels: list[str], is_counted: bool) -> None:
    """Refuse a log if this column shows that its losses are of several series."""
    kinds = list(dict.fromkeys(labels))
    if not 2 <= len(kinds) <= len(labels) / 2 or re.fullmatch(_BATCH, _plain(name)):
        return
    is_named = bool(re.fullmatch(_SERIES, _plain(name)))
    is_text = any(re.match(r"\s*(?!nan|inf)[^\W\d]", kind) for kind in kinds)
    if sum(a != b for a, b in pairwise(labels)) < len(kinds):
        # One after another, they are stages of one run if the steps keep counting.
        is_mixed = (is_named or is_text) and not is_counted
    else:
        is_split = any(re.fullmatch(f"{_TRAIN}|{_HELD}|test", _plain(k)) for k in kinds)
        in_turn = len(kinds) <= _FEW and labels[len(kinds) :] == labels[: -len(kinds)]
        is_mixed = is_named or is_split or (in_turn and (is_text or not is_counted))
    if is_mixed:
        shown = ", ".join(repr(kind[:20]) for kind in kinds[:3])
        raise ValueError(
            f"{name!r} sorts the losses into several series "
            f"({shown}{', ...' * (len(kinds) > 3)}), which cannot be read as one "
            "curve: keep the rows of one, or give each a column, such as loss and "
            f"val_loss. If they are all one curve, drop {name!r}"
        )


def _choose(part: str, filled: dict[Any, Any], asked: str | None) -> Any:
    """Return the name of the column that holds one part of the log, or None."""
    listing = (
        f"The columns are {', '.join(map(repr, filled))}. "
        f"Choose one with {part}=NAME, or --{part} NAME in a shell."
    )
    for pattern in PATTERNS[part] if asked is None else [re.escape(_plain(asked))]:
        found = [name for name in filled if re.fullmatch(pattern, _plain(name))]
        # Hugging Face ends its log with "train_loss", one mean over the whole run.
        found = [name for name in found if filled[name].sum() > 1] or found
        if len(found) > 1 and part in ("loss", "validation"):
            which = " and ".join(map(repr, found))
            raise ValueError(f"{which} could each be the {part} column. {listing}")
        if found:
            return found[0]
    if asked is not None:
        raise ValueError(f"there is no column {asked!r}. {listing}")
    if part == "loss":
        raise ValueError(f"no column is named like a training loss. {listing}")
    return None


def _plain(name: object) -> str:
    return "_".join(re.findall(r"[^\W_]+", str(name).lower()))


def _cells(column: Any, name: object) -> list[Any]:
    if isinstance(column, str) or not hasattr(column, "__len__"):
        raise ValueError(f"the column {name!r} must be a sequence, not {column!r}")
    return list(column)


def _is_nan(cell: Any) -> bool:
    return isinstance(cell, float | np.floating) and bool(np.isnan(cell))


def _blank(column: list[Any]) -> NDArray[np.bool_]:
    """Mark the gaps. The text "nan" is none: a file has other ways to write a gap."""
    gaps = ("", "None", "NA", "<NA>", "No log")
    return np.array([_is_nan(c) or str(c).strip() in gaps for c in column], dtype=bool)


def _lost_at_the_end(
    name: Any, filled: dict[Any, NDArray[np.bool_]], steps: Array
) -> NDArray[np.bool_]:
    """Mark the gaps where a value was due, since a data frame writes both as NaN.

    They end the column, outlast every earlier gap in rows and in steps, and lie in
    rows that were not logged for the sake of some other column.
    """
    lost, rows = ~filled[name], np.flatnonzero(filled[name])
    if rows.size:
        lost[: rows[-1] + np.diff(rows).max(initial=1)] = False
        lost &= steps >= steps[rows[-1]] + 0.99 * np.diff(steps[rows]).max(initial=0)
        for other in filled.values():
            if not other[rows].any():
                lost &= ~other
    return lost
