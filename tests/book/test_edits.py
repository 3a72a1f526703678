"""A learner who changes a chapter's numbers still reaches its end, and reads sense.

Each row is an edit that once broke something. Rows with the same first field are made
together, in one run of the cells that they affect; a letter after the chapter's number
starts another run.
"""

from functools import cache

import pytest

from tests.book.editing import run_edited

EDITS = [
    ("02", "(0.1, 0.5, 0.85, 1.05)", "(0.1, 1.0, 1.2, 0.3, 0.5)"),
]


@cache
def outcome(run):
    return run_edited(run[:2], [edit for name, *edit in EDITS if name == run])


@pytest.mark.parametrize("run", sorted({name for name, *_ in EDITS}))
def test_a_chapter_survives_its_edits(run):
    assert not outcome(run).faults


def test_titles_follow_the_rates():
    titles = {"bouncing\nα = 1.0", "divergent\nα = 1.2", "steady\nα = 0.3"}
    assert titles <= outcome("02").words


def test_nonsense_is_noticed():
    far = "ax.text(99, 0, 'far')"
    edits = [("ax.label_outer()", far), ("factors = [1 -", "factors = [np.nan -")]
    faults = " ".join(run_edited("02", [*edits, (", 0.5, 0.85, 1.05", ",")]).faults)
    assert "far outside" in faults
    assert "factors_text is nan" in faults
