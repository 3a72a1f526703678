"""Run a chapter as a learner has changed it, and say what went wrong."""

import dis
import io
import os
import re
import warnings
from contextlib import contextmanager, redirect_stdout
from types import CodeType, SimpleNamespace
from unittest.mock import patch

import matplotlib.pyplot as plt
import nbformat
import numpy as np
from matplotlib.text import Text

from gdlab.claims import STRICT_VARIABLE
from tests.helpers import CHAPTERS

QUOTED = re.compile(r"\{eval\}`([^`]+)`")
NONSENSE = re.compile(r"\b(nan|inf|None)\b|(?<![.\d])\d(,?\d){15}")


def cells_of(chapter):
    """The source of each cell. A Markdown cell becomes the values that it quotes."""
    (path,) = (path for path in CHAPTERS if path.name.startswith(chapter))
    return [
        cell.source
        if cell.cell_type == "code"
        else "\n".join(f"_quote({q!r}, {q})" for q in QUOTED.findall(cell.source))
        for cell in nbformat.read(path, as_version=4).cells
    ]


def edited(cells, edits):
    """Make each replacement in the first cell that has its old text."""
    cells, changed = list(cells), set()
    for old, new in edits:
        places = [i for i, cell in enumerate(cells) if old in cell]
        assert places, f"the chapter no longer has {old!r}"
        cells[places[0]] = cells[places[0]].replace(old, new)
        changed.add(places[0])
    return cells, changed


def names_in(code):
    """The global names that code takes from earlier cells, and those that it sets."""
    taken, made = set(), set()
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            taken |= {step.argval} - made
        elif step.opname == "STORE_NAME":
            made.add(step.argval)
        elif isinstance(step.argval, CodeType):
            taken |= names_in(step.argval)[0] - made
    return taken, made


def affected_and_needed(cells, changed):
    """The cells whose results the edits can reach, and those plus all they rest on."""
    maker, sources, affected = {}, [], set(changed)
    for i, cell in enumerate(cells):
        taken, made = names_in(compile(cell, "", "exec"))
        sources.append({maker[name] for name in taken if name in maker})
        filled = re.findall(r"^\s*(\w+)(?:\[.*\] = |\.append\()", cell, re.MULTILINE)
        maker |= dict.fromkeys(made | (taken & set(filled)), i)
        if sources[i] & affected:
            affected.add(i)
    needed = set(affected)
    for i in reversed(range(len(cells))):
        if i in needed:
            needed |= sources[i]
    return affected, needed


def figure_faults(figure):
    figure.draw_without_rendering()
    # A notebook enlarges the picture to take in every label, however far away.
    if (figure.get_tightbbox().size > 1.5 * figure.get_size_inches()).any():
        yield "a label lies far outside the figure"
    for text in figure.findobj(Text):
        if text.get_visible() and NONSENSE.search(text.get_text()):
            yield f"the figure says {text.get_text()!r}"


@contextmanager
def learners_session():
    """Claims only print, an overflow only warns, and a chapter's style is undone."""
    with (
        patch.dict(os.environ, {STRICT_VARIABLE: "0"}),
        patch.object(plt, "show"),
        warnings.catch_warnings(),
        plt.rc_context(),
        np.printoptions(),
        redirect_stdout(io.StringIO()) as printed,
    ):
        warnings.simplefilter("ignore")
        yield printed


def run_edited(chapter, edits):
    """Return the faults, the quoted values, the figures' words and what was printed."""
    cells, changed = edited(cells_of(chapter), edits)
    affected, needed = affected_and_needed(cells, changed)
    faults, quoted, words = [], {}, set()
    names = {"__name__": __name__, "_quote": quoted.__setitem__}
    with learners_session() as printed:
        for i in sorted(needed):
            exec(compile(cells[i], f"cell {i} of chapter {chapter}", "exec"), names)
            for figure in map(plt.figure, plt.get_fignums() if i in affected else []):
                faults += [f"cell {i}: {fault}" for fault in figure_faults(figure)]
                words |= {text.get_text() for text in figure.findobj(Text)}
            plt.close("all")
    faults += [f"{q} is {v}" for q, v in quoted.items() if NONSENSE.search(str(v))]
    return SimpleNamespace(
        faults=faults, quoted=quoted, words=words, printed=printed.getvalue()
    )


def shared_and_set_twice(cells):
    """Return the names that pass between cells, and that another cell overwrites."""
    codes = [compile(cell, "", "exec") for cell in cells]
    uses, found = [names_in(code) for code in codes], set()
    for i, (taken, made) in enumerate(uses):
        # A function reads its own cell's names when it is called, from any other.
        wanted = set().union(*(later for later, _ in uses[i + 1 :]))
        for part in codes[i].co_consts:
            if isinstance(part, CodeType) and part.co_name in wanted:
                taken = taken | (names_in(part)[0] & made)
        for name in taken:
            setters = [j for j, (_, sets) in enumerate(uses) if name in sets]
            afresh = [j for j in setters if name not in uses[j][0]]
            if len(afresh) > 1 or max(setters, default=i) > i:
                found.add(name)
    return found
