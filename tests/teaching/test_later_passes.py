"""Entries hold for the same work in a later batch, and are doubted otherwise."""

import shutil

import pytest

from tests.teaching.classroom import HALF
from tests.teaching.test_revising import PENCIL, answer, set_work


@pytest.fixture
def faulty(tmp_path):
    """Al's right answer, failed by a wrong key."""
    course = set_work(tmp_path, "week", factor=3)
    answer(course)
    course.grade()
    course.enter("al", {PENCIL: "3"})
    return course


def mend(course, **options):
    return set_work(course.root, "mended", "--revise", course.handout, **options)


def test_the_old_handout_cannot_undo_a_correction(faulty):
    mended = mend(faulty)
    mended.grade()
    assert "a later revision" in faulty.grade(code=1)
    assert mended.cells("al", "twice", "complete") == ["1", "yes"]
    undone = set_work(faulty.root, "undone", "--revise", faulty.handout, factor=3)
    assert "twice 1 -> 0" in undone.grade()


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"twice": "0.5"}, "has come to earn 1"),
        ({"adjustment": "1"}, "risen since your adjustment"),
        ({"twice": "1"}, "graded"),
        ({"twice": "1", "adjustment": "0.5"}, "graded"),
        ({"adjustment": "-1"}, "graded"),
    ],
)
def test_amends_for_a_faulty_key_are_reviewed_once_it_is_mended(faulty, entry, words):
    faulty.enter("al", entry)
    mended = mend(faulty)
    mended.grade()
    assert words in mended.rows["al"]["status"]
    mended.enter("al", {"status": "graded"})
    mended.grade("in", "--regrade")
    assert mended.cells("al", *entry, "complete") == [*entry.values(), "yes"]


def test_a_mark_above_the_points_cannot_be_settled(faulty):
    faulty.grade()
    mended = mend(faulty, points=1)
    mended.grade()
    mended.enter("al", {"status": "graded"})
    assert "older copy" not in mended.grade()
    assert "it is out of 1" in mended.rows["al"]["status"]


@pytest.mark.parametrize("column", ["comment", "adjustment", PENCIL])
def test_an_entry_that_another_copy_replaces_is_quoted(course, column):
    course.hand_in("in/al.ipynb")
    course.grade()
    left_open = course.rows
    course.enter("al", {column: "1"})
    assert "Two copies" not in course.grade()
    left_open["al"][column] = "2"
    course.save(left_open)
    assert "'2' replaces '1'" in course.grade()
    course.enter("al", {column: "3"})
    assert "Two copies" not in course.grade()


@pytest.mark.parametrize("change", ["none", "saved again", "a cell", "a file"])
def test_entries_hold_for_the_same_work_sent_again(course, change):
    course.hand_in("in/al_5_1001_hw.ipynb")
    course.grade()
    course.enter("al_5", {PENCIL: "2", "comment": "Neat.", "attempt": "1"})
    work = course.work(after=["x = 1"] * (change == "a cell"))
    if change == "saved again":
        work["metadata"]["language_info"] = {"name": "python"}
    elif change == "a file":
        course.hand_in("late/al_5_1003_proof.pdf", "%PDF")
    course.hand_in("late/al_5_1002_hw.ipynb", work)
    course.grade("late")
    holds = change in ("none", "saved again")
    assert course.cells("al_5", "attempts", "complete") == [
        "2",
        "yes" if holds else "no",
    ]


def test_a_comment_on_earlier_work_is_reviewed(course):
    course.hand_in("in/cy.ipynb", course.work(after=["# cy"]))
    course.hand_in("in/al.ipynb", course.work(answers={"half-square": HALF}))
    course.grade()
    course.enter("al", {"comment": "The gradient is missing."})
    course.hand_in("late/al.ipynb")
    course.grade("late")
    assert "comment was written for other work" in course.rows["al"]["status"]
    course.enter("al", {"comment": ""})
    course.grade("late")
    assert course.rows["al"]["status"] == "graded"


@pytest.mark.parametrize("names", [("al", "bo"), ("al/hw", "bo/hw")])
@pytest.mark.parametrize("order", [("top/in", "top"), ("top", "top/in")])
def test_one_more_folder_on_top_makes_no_new_students(course, names, order):
    for name in names:
        course.hand_in(f"top/in/{name}.ipynb", course.work(after=[f"# {name}"]))
    course.grade(order[0])
    first, second = course.rows
    course.enter(first, {PENCIL: "2"})
    course.hand_in(f"top/in/{names[1]}.ipynb", course.work(after=["# again"]))
    for batch in order[::-1]:
        course.grade(batch)
        assert list(course.rows) == [first, second]
        assert course.cells(first, "attempts", "complete") == ["1", "yes"]
        assert course.rows[second]["attempts"] == "2"


def test_a_late_folder_once_graded_alone_stays_merged(course):
    course.hand_in("in/al.ipynb", course.work(answers={}))
    course.grade()
    course.hand_in("late/al.ipynb")
    shutil.move(course.root / "late", course.root / "in")
    for batch in ["in", "in/late", "in", "in"]:
        course.grade(batch)
    assert {s: row["total"] for s, row in course.rows.items()} == {"al": "10"}


def test_naming_a_file_takes_it_from_the_student_whose_copy_it_is(rostered):
    rostered.hand_in("in/007.ipynb", rostered.work("007"))
    rostered.grade()
    own = rostered.rows["007"]["total"]
    rostered.hand_in("late/homework.ipynb", rostered.work("007", answers={}))
    rostered.grade("late")
    late = rostered.root / "late"
    (late / "homework.ipynb").rename(late / "bob.ipynb")
    assert "Attempt 2 of 007 is now bob's" in rostered.grade("late")
    assert rostered.cells("007", "total", "attempts") == [own, "1"]


def test_a_file_that_comes_back_under_another_students_name_is_mentioned(course):
    course.hand_in("in/cy.ipynb", course.work(after=["# cy"]))
    course.hand_in("in/al.ipynb")
    course.grade()
    (course.root / "in/al.ipynb").rename(course.root / "in/bo.ipynb")
    assert "the same file as attempt 1 of al, who keeps it" in course.grade()


def test_students_own_folders_may_be_graded_one_at_a_time(course):
    name = next(course.handout.glob("student/*.ipynb"))

    def hand_in(student, file=name.name):
        course.hand_in(
            f"in/{student}/{file}", course.work(after=[f"# {student}{file}"])
        )

    hand_in("al"), hand_in("bo")
    course.grade()
    for student in ["cy", "di"]:
        hand_in(student)
        course.grade(f"in/{student}")
    (course.root / "in/al" / name.name).unlink()
    hand_in("al", "final.ipynb")
    assert f"rename it {name.name}" in course.grade()
    (course.root / "in/al/final.ipynb").rename(course.root / "in/al" / name.name)
    course.grade()
    attempts = {s.split("/")[0]: row["attempts"] for s, row in course.rows.items()}
    assert attempts == {"al": "2", "bo": "1", "cy": "1", "di": "1"}


def test_a_row_under_the_handouts_name_takes_a_lone_resubmission(course):
    name = next(course.handout.glob("student/*.ipynb"))
    course.hand_in(f"in/{name.name}", course.work(answers={}))
    course.hand_in("in/bo.ipynb", course.work(after=["# bo"]))
    course.grade()
    course.hand_in(f"late/{name.name}")
    course.grade("late")
    assert set(course.rows) == {"bo", name.stem}
    assert course.cells(name.stem, "total", "attempts") == ["10", "2"]


@pytest.mark.parametrize("late", ["al.zip", "al.py"])
def test_later_work_that_cannot_be_opened_is_reviewed(course, late):
    course.hand_in("in/al.ipynb", course.work(answers={}))
    course.grade()
    course.hand_in(f"late/{late}", HALF)
    course.grade("late")
    assert f"{late} came after this notebook" in course.rows["al"]["status"]
    course.enter("al", {"status": "graded"})
    course.grade("late")
    assert course.rows["al"]["status"] == "graded"
    course.hand_in(f"late/{late}", HALF + "\n# once more")
    course.grade("late")
    assert "needs review" in course.rows["al"]["status"]


@pytest.mark.parametrize("form", ["{}", "{} (1)", "Copy of {}", "{0}/{0}"])
def test_a_name_that_is_the_handouts_never_merges_two_students(course, form):
    name = form.format(next(course.handout.glob("student/*.ipynb")).stem)
    for student in ["al", "bo", "al"]:
        course.hand_in(f"{student}/{name}.ipynb", course.work(after=[f"# {student}"]))
        assert "is not taken to be" not in course.grade(student)
    attempts = {s.split("/")[0]: row["attempts"] for s, row in course.rows.items()}
    assert attempts == {"al": "1", "bo": "1"}


def test_a_batch_with_a_copys_name_is_graded_again_in_silence(course):
    name = next(course.handout.glob("student/*.ipynb")).stem
    course.hand_in(f"in/al/{name}.ipynb")
    course.hand_in(f"in/bo/{name} (1).ipynb", course.work(answers={}))
    course.grade()
    assert "is not taken to be" not in course.grade()
    assert len(course.rows) == 2


@pytest.mark.parametrize("name", ["Untitled", "Copia de hw", "submission/hw"])
def test_a_name_that_only_ever_came_alone_may_be_anybodys(course, name):
    for student in ["al", "bo"]:
        path = f"in/{student}/{name}.ipynb"
        course.hand_in(path, course.work(after=[f"# {student}"]))
        course.grade(f"in/{student}")
    course.grade()
    (row,) = course.rows.values()
    assert "If they are two students'" in row["status"]
    for student in ["al", "bo"]:
        folder = course.root / "in" / student
        (folder / f"{name}.ipynb").rename(folder / f"{student}.ipynb")
    course.grade()
    found = {student: row["status"] for student, row in course.rows.items()}
    assert found == {"al": "graded", "bo": "graded"}


def test_one_students_folder_is_graded_again_into_their_row(course):
    for student in ["al", "bo"]:
        course.hand_in(
            f"in/{student}/hw.ipynb", course.work(answers={}, after=[student])
        )
    course.grade()
    course.grade("in/bo")
    course.hand_in("in/al/hw.ipynb")
    course.grade("in/al")
    found = {s: course.cells(s, "total", "status") for s in course.rows}
    assert found == {"al/hw": ["10", "graded"], "bo/hw": ["0", "graded"]}


def test_a_friends_copy_in_ones_own_folder_is_not_the_friends(rostered):
    rostered.hand_in("in/bob.ipynb", rostered.work("bob"))
    rostered.grade()
    before = rostered.rows["bob"]
    rostered.hand_in("late/007/bob.ipynb", rostered.work("bob", answers={}))
    rostered.grade("late")
    assert rostered.rows["bob"] == before
    assert "another student's variant" in rostered.rows["007"]["status"]


@pytest.mark.parametrize("copy", ["late/cy/hw.ipynb", "late/cy.ipynb"])
def test_a_classmates_copy_takes_nobodys_row(course, copy):
    course.hand_in("in/al/hw.ipynb")
    course.hand_in("in/bo/hw.ipynb", course.work(answers={}))
    course.grade()
    course.hand_in(copy)
    assert "attempt 1 of al/hw, who keeps it" in course.grade("late")
    assert course.cells("al/hw", "total", "status") == ["10", "graded"]


@pytest.mark.parametrize(("name", "held"), [("homework", True), ("al", False)])
def test_a_name_met_in_one_folder_may_be_anothers_in_the_next(course, name, held):
    course.hand_in(f"in/al/{name}.ipynb")
    course.hand_in("in/bo/mine.ipynb", course.work(after=["# bo"]))
    course.grade()
    course.hand_in(f"late/{name}.ipynb", course.work(answers={}))
    course.grade("late")
    assert ("If they are two students'" in course.rows[name]["status"]) == held


def test_a_folder_that_may_be_an_earlier_one_is_mentioned(course):
    course.hand_in("in/top/al/hw.ipynb")
    course.hand_in("in/top/bo/hw.ipynb", course.work(answers={}))
    course.grade()
    course.hand_in("late/bo/hw.ipynb", course.work(after=["# again"]))
    assert "bo/hw.ipynb is not taken to be top/bo/hw's" in course.grade("late")


@pytest.mark.parametrize(("words", "held"), [("By calculus.", False), ("Newer.", True)])
def test_a_mark_for_written_work_holds_while_that_is_unchanged(course, words, held):
    def work(answers, words):
        notebook = course.work(answers=answers)
        (cell,) = (c for c in notebook["cells"] if c["id"] == f"{PENCIL}-notes")
        cell["source"] = words
        return notebook

    course.hand_in("in/al.ipynb", work({}, "By calculus."))
    course.grade()
    course.enter("al", {PENCIL: "3"})
    course.hand_in("in/al.ipynb", work({"half-square": HALF}, words))
    course.grade()
    assert ("entered for other work" in course.rows["al"]["status"]) == held


@pytest.mark.parametrize(
    ("name", "held"),
    [("homework2", True), ("HW 2 final", True), ("al hw2", False), ("20417", False)],
)
def test_a_name_that_anybody_might_choose_merges_nobody_in_silence(course, name, held):
    course.hand_in(f"in/{name}.ipynb")
    course.hand_in("in/bo.ipynb", course.work(after=["# bo"]))
    course.grade()
    course.hand_in(f"late/{name}.ipynb", course.work(answers={}))
    course.grade("late")
    assert ("If they are two students'" in course.rows[name]["status"]) == held


@pytest.mark.parametrize(
    ("late", "held"),
    [
        ("Eve Eze homework", True),
        ("Eve Eze/bob", True),
        ("bob fixed", False),
        ("bob/anything", False),
        ("homework v2", False),
    ],
)
def test_a_copy_under_a_strange_name_replaces_no_work_in_silence(rostered, late, held):
    rostered.hand_in("in/bob.ipynb", rostered.work("bob"))
    rostered.grade()
    rostered.hand_in(f"late/{late}.ipynb", rostered.work("bob", answers={}))
    rostered.grade("late")
    assert ("replaces bob.ipynb" in rostered.rows["bob"]["status"]) == held
    if held:
        (rostered.root / "late/007").mkdir()
        (rostered.root / f"late/{late}.ipynb").rename(
            rostered.root / "late/007/a.ipynb"
        )
        rostered.grade("late")
        assert rostered.cells("bob", "half-square", "status") == ["8", "graded"]


def test_a_mark_typed_before_the_points_were_lowered_is_reviewed(faulty):
    mended = mend(faulty, points=1)
    mended.grade()
    assert "it is out of 1" in mended.rows["al"]["status"]


@pytest.mark.parametrize(
    ("first", "second", "held"),
    [
        ("chen", "Chen_v2", True),
        ("chen v1", "chen final FIXED", True),
        ("chen1", "chen2", False),
        ("chen", "chen_li", False),
    ],
)
def test_a_renamed_resubmission_is_not_plainly_a_new_student(
    course, first, second, held
):
    course.hand_in(f"in/{first}.ipynb", course.work(answers={}, after=["# first"]))
    course.grade()
    course.hand_in(f"late/{second}.ipynb")
    course.grade("late")
    statuses = [row["status"] for row in course.rows.values()]
    assert ["may be the same student" in status for status in statuses] == [held, held]
    course.enter(first, {"status": "ignore"})
    course.grade("late")
    assert course.rows[second]["status"] == "graded"


def test_a_mark_that_the_new_work_earns_needs_no_review(course):
    course.hand_in("in/al.ipynb", course.work(answers={}))
    course.grade()
    course.enter("al", {"half-square": "8"})
    course.hand_in("in/al.ipynb")
    course.grade()
    assert course.cells("al", "half-square", "status") == ["8", "graded"]


def test_a_blank_notebook_beside_the_real_one_is_passed_over(course):
    course.hand_in("in/al_5_1001_hw.ipynb")
    course.hand_in("in/al_5_1002_Untitled.ipynb", {"cells": []})
    course.grade()
    assert course.cells("al_5", "total", "status") == ["10", "graded"]
