"""A handout that is made again after it was given out."""

import json
import re

import pytest

from gdlab.teaching.examining.notebooks import Cell, Notebook
from gdlab.teaching.handout import read_handout
from tests.teaching.classroom import STORED, Course, gdlab, hand_in

PENCIL = "normal-equation"
TWICE = """+++
title = "Twice"
kind = "code"
level = 1
minutes = 1
answer = "twice"
+++

Set `twice` to twice `a`.

## Given

```python
def given(rng):
    return {{"a": round(rng.uniform(2, {top}), 3)}}
```

## Starter

```python
twice = ...
```

## Solution

```python
twice = {factor} * a
```

## Check

```python
@mistake("This halves it.")
def _():
    return a / 2
```
"""


def set_work(root, out, *options, points=3, top=9, factor=2, ids=("al", "bo")):
    hand_in(root / "own" / "twice.md", TWICE.format(top=top, factor=factor))
    hand_in(root / "roster.csv", "\n".join(["id", *ids]))
    options += ("--roster", root / "roster.csv", "--id-column", "id")
    options += ("--private", root / "own", "--out", root / out)
    assert gdlab("handout", "twice", f"{PENCIL}={points}", *options) == 0
    return Course(root, root / out)


def answer(course, student="al", text="twice = 2 * a"):
    work = course.work(student, answers={"twice": text})
    course.hand_in(f"in/{student}.ipynb", work)


def stored(course):
    return read_handout(course.handout / "instructor" / "handout.json")


def test_a_revision_mends_the_marks_and_keeps_numbers_and_entries(tmp_path):
    first = set_work(tmp_path, "week", factor=3)
    answer(first)
    first.grade()
    first.enter("al", {PENCIL: "2", "comment": "Neat."})
    mended = set_work(
        tmp_path, "mended", "--revise", first.handout, top=90, ids=("late", "AL")
    )
    assert "twice 0 -> 1" in mended.grade()
    assert mended.cells("al", "total", "status", "comment") == ["3", "graded", "Neat."]
    old, new = stored(first), stored(mended)
    assert new.roster == ["al", "bo", "late"]
    assert (new.title, new.seed) == (old.title, old.seed)
    for student, copy in old.copies.items():
        assert new.copies[student].given == copy.given
        assert new.copies[student].code == copy.code
    assert len({str(copy.given) for copy in new.copies.values()}) == 3


def test_a_released_handout_can_be_revised(tmp_path, rostered):
    old = stored(rostered)
    choices = [f"{e.id}={e.points}" for e in old.exercises]
    options = ["--private", STORED.parent / "private", "--revise", rostered.handout]
    assert gdlab("handout", *choices, *options, "--out", tmp_path / "new") == 0
    new = stored(Course(tmp_path, tmp_path / "new"))
    assert new.id == old.id
    for student, copy in old.copies.items():
        assert new.copies[student].given == copy.given
        assert new.copies[student].code == copy.code


def test_a_revision_keeps_to_the_same_exercises(tmp_path, capsys):
    first = set_work(tmp_path, "week")
    assert gdlab("handout", PENCIL, "--revise", first.handout, "--out", tmp_path) == 1
    assert f"the same exercises: twice {PENCIL}" in capsys.readouterr().err


@pytest.mark.parametrize("seed", [(), ("--seed", "s")])
def test_work_on_numbers_that_were_drawn_again_is_not_failed(tmp_path, seed):
    answer(set_work(tmp_path, "week", *seed))
    again = set_work(tmp_path, "again", *seed, top=90)
    again.grade()
    mark, status = again.cells("al", "twice", "status")
    assert mark == ""
    assert "given numbers are not this handout's" in status


def test_a_wrong_answer_on_the_right_numbers_is_failed(tmp_path):
    course = set_work(tmp_path, "week")
    answer(course, text="twice = a / 2")
    course.grade()
    assert course.cells("al", "twice", "status") == ["0", "graded"]


@pytest.mark.parametrize(("points", "recorded"), [(2, True), (6, True), (6, False)])
def test_a_mark_entered_for_other_points_is_held_back(tmp_path, points, recorded):
    first = set_work(tmp_path, "week")
    answer(first)
    first.grade()
    first.enter("al", {PENCIL: "3"})
    if recorded:
        first.grade()
    second = set_work(tmp_path, "second", "--revise", first.handout, points=points)
    assert f"out of 4 -> {points + 1}" in second.grade()
    assert f"your entry (it is out of {points})" in second.rows["al"]["status"]
    assert second.rows["al"]["complete"] == "no"
    second.enter("al", {PENCIL: "2"})
    second.grade()
    assert second.cells("al", "total", "complete") == ["3", "yes"]


def test_each_change_of_the_points_is_a_new_doubt(tmp_path):
    course = first = set_work(tmp_path, "week")
    answer(course)
    course.grade()
    course.enter("al", {PENCIL: "3"})
    for turn, points in enumerate([6, 2, 6]):
        course = set_work(tmp_path, f"{turn}", "--revise", first.handout, points=points)
        course.grade()
        assert course.rows["al"]["complete"] == "no"
        course.enter("al", {PENCIL: str(points), "status": "graded"})
        course.grade()
        assert course.cells("al", PENCIL, "complete") == [str(points), "yes"]


@pytest.mark.parametrize("taken_in", [False, True])
def test_a_released_mark_is_doubted_when_its_points_change(released, taken_in):
    if taken_in:
        released.grade()
    options = ["--private", STORED.parent / "private", "--revise", released.handout]
    choices = ["least-squares-gradient=2", "half-square=8", f"{PENCIL}=6"]
    released.handout = released.root / "revised"
    assert gdlab("handout", *choices, *options, "--out", released.handout) == 0
    released.grade()
    marked = [row for row in released.rows.values() if float(row[PENCIL] or 0)]
    assert marked
    assert all("points have changed" in row["status"] for row in marked)


@pytest.mark.parametrize(("text", "suspect"), [("{} + 0 * a", False), ("{}", True)])
def test_a_value_from_a_students_own_numbers_is_no_copy(tmp_path, text, suspect):
    course = set_work(tmp_path, "week")
    other = stored(course).copies["bo"].answers["twice"]
    answer(course, text="twice = " + text.format(other))
    course.grade()
    assert ("another student" in course.rows["al"]["status"]) == suspect


def test_work_that_is_not_run_again_after_a_revision_is_held_back(tmp_path):
    first = set_work(tmp_path, "week", factor=3)
    answer(first)
    first.grade()
    mended = set_work(tmp_path, "mended", "--revise", first.handout)
    mended.hand_in("late/bo.ipynb", mended.work("bo", answers={"twice": "twice = 2*a"}))
    mended.grade("late")
    assert "revised: grade al.ipynb again" in mended.rows["al"]["status"]
    mended.grade()
    assert mended.cells("al", "twice", "status") == ["1", "graded"]


@pytest.mark.parametrize("names", [("twice", "double"), (r"\ba\b", "b")])
def test_a_revision_keeps_the_names_that_students_hold(tmp_path, capsys, names):
    first = set_work(tmp_path, "week")
    path = tmp_path / "own" / "twice.md"
    path.write_text(re.sub(*names, path.read_text()))
    options = ["--private", path.parent, "--revise", first.handout]
    assert gdlab("handout", "twice", PENCIL, *options, "--out", tmp_path / "new") == 1
    assert "twice gives a and asks for twice" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("cell", "changed"),
    [
        ("v = np.array([1.0, -2.5])\nrate = 0.1", False),
        ("v = np.array(\n    [1, -2.5], dtype=np.float64\n)\nrate = .10", False),
        ("v, rate = [1., -2.5], 1e-1", False),
        ("print('the cell was deleted')", False),
        ("v = np.array([1.0, 2.5])\nrate = 0.1", True),
        ("v, rate = [1.0, -2.5], 0.15", True),
    ],
)
def test_given_numbers_are_compared_by_value(cell, changed):
    notebook = Notebook([Cell("", True, cell)], "")
    assert notebook.changes({"v": [1.0, -2.5], "rate": 0.1}) == changed


@pytest.mark.parametrize("same_exercises", [False, True])
def test_another_handouts_notebook_is_doubted_if_it_lacks_an_exercise(
    course, same_exercises
):
    work = course.work()
    work["metadata"]["gdlab"]["handout"] = "0123456789abcdef"
    if not same_exercises:
        work["cells"] = [c for c in work["cells"] if "half_square" not in json.dumps(c)]
    course.hand_in("in/al.ipynb", work)
    course.grade()
    assert ("another handout" in course.rows["al"]["status"]) != same_exercises


@pytest.mark.parametrize(("text", "mark"), [("2 * a", "1"), ("3 * a.item()", "0")])
def test_a_given_number_may_become_a_tensor(torch, tmp_path, text, mark):
    course = set_work(tmp_path, "week")
    tensor = "import torch\na = torch.tensor(a, requires_grad=True, dtype=float)"
    answer(course, text=f"{tensor}\ntwice = {text}")
    course.grade("in", "--memory-limit", 8000)
    assert course.cells("al", "twice", "status") == [mark, "graded"]
