"""Whose each file is, and which attempt counts. No kernel runs here."""

import json
import zipfile

import pytest

from gdlab.teaching.examining import files
from tests.teaching.classroom import HALF, STORED, gdlab, hand_in

POOR = {"half-square": HALF}  # 8 of the 10 automatic points


def test_work_already_seen_never_displaces_newer_work(course, runs):
    course.hand_in("in/cy.ipynb", course.work(after=["# cy"]))
    course.hand_in("in/al.ipynb", course.work(answers=POOR))
    course.hand_in("late/al.ipynb")
    course.grade()
    assert "al: least-squares-gradient 0 -> 2" in course.grade("late")
    said = course.grade()
    assert "Changed" not in said
    assert "Another attempt than this batch's counts for al" in said
    assert course.cells("al", "total", "attempt", "attempts") == ["10", "2", "2"]
    assert "Attempt 2, <b>which counts" in course.page("summary")
    assert len(runs) == 3

    course.enter("al", {"attempt": "1"})
    course.grade("late")
    assert course.cells("al", "total", "status") == ["8", "graded"]
    course.hand_in("later/al.ipynb", course.work(after=["1"]))
    course.grade("later")
    assert course.rows["al"]["total"] == "8"
    assert "attempt 3 came after you chose 1" in course.rows["al"]["status"]
    course.enter("al", {"attempt": "auto"})
    course.grade()
    assert course.cells("al", "total", "attempt", "status") == ["10", "3", "graded"]


def test_canvas_says_which_upload_is_newer(course):
    course.hand_in("in/al_5_1001_hw.ipynb", course.work(answers=POOR))
    course.hand_in("late/al_LATE_5_1002_hw.ipynb")
    course.grade("late")
    course.grade()
    assert course.cells("al_5", "total", "late") == ["10", "yes"]
    course.hand_in("back/al_5_1003_hw.ipynb", course.work(answers=POOR))
    course.grade("back")
    assert course.cells("al_5", "total", "late", "attempts") == ["8", "", "3"]


def test_two_notebooks_at_once_wait_for_a_choice(course):
    course.hand_in("in/al.ipynb")
    course.hand_in("in/al (1).ipynb", course.work(answers=POOR))
    course.hand_in("in/bo.ipynb")
    course.hand_in("in/bo copy.ipynb")  # the same bytes
    course.grade()
    assert course.cells("bo", "total", "attempts") == ["10", "1"]
    assert course.rows["al"]["total"] == ""
    assert "two files" in course.rows["al"]["status"]
    course.enter("al", {"attempt": "2"})
    course.grade()
    assert course.cells("al", "total", "status") == ["10", "graded"]


def test_other_files_cost_no_marks(course):
    for name in ["in/al.ipynb", "in/x/hw.ipynb", "in/bo_5_1001_hw.ipynb"]:
        course.hand_in(name)
    for name in [
        "in/al.docx",
        "in/x/a.txt",
        "late/al.pdf",
        "late/bo_LATE_5_1002_a.pdf",
    ]:
        course.hand_in(name, "words")
    course.grade()
    assert "attempts 1 -> 2" in course.grade("late")
    found = {s: course.cells(s, "total", "status", "late") for s in course.rows}
    assert found == {
        "al": ["10", "graded", ""],
        "bo_5": ["10", "graded", "in part"],
        "hw": ["10", "graded", ""],
    }
    assert "Also handed in: al.pdf" in course.page("pencil/normal-equation")


def test_a_new_file_beside_an_old_notebook_is_announced(course):
    course.hand_in("in/al.ipynb")
    course.hand_in("in/al.pdf", "first")
    course.grade()
    course.hand_in("in/al.pdf", "second")
    assert "al: attempts 1 -> 2" in course.grade()
    assert "Changed" not in course.grade()
    assert course.cells("al", "total", "attempt") == ["10", "1"]


def test_one_name_in_two_folders_is_two_students(course):
    course.hand_in("in/x/hw.ipynb")
    course.hand_in("in/y/hw.ipynb", course.work(answers=POOR))
    course.hand_in("in/y/hw.pdf", "%PDF")
    course.hand_in("late/z/hw.ipynb", course.work(answers={}))
    for batch in ["in", "late", "in"]:
        course.grade(batch)
    totals = {student: row["total"] for student, row in course.rows.items()}
    assert totals == {"x/hw": "10", "y/hw": "8", "z/hw": "0"}


def test_a_namesake_in_a_later_batch_replaces_nobody(course):
    course.hand_in("in/x/hw.ipynb")
    course.hand_in("late/y/hw.ipynb", course.work(answers=POOR))
    course.grade()
    assert "grade that folder by itself" in course.grade("late")
    assert {s: row["total"] for s, row in course.rows.items()} == {
        "hw": "10",
        "y/hw": "8",
    }
    assert "is now hw's" in course.grade("late/y")
    assert {s: row["total"] for s, row in course.rows.items()} == {"hw": "8"}


def test_without_a_roster_the_student_is_the_files_name(course):
    names = ["Zoë O'Neil", "0042", "@SUM(1)", "liuwei_LATE_31_4567_hw"]
    for name in [*names, "Bo Li_88_assignsubmission_file/hw"]:
        course.hand_in(f"in/{name}.ipynb")
    course.hand_in("in/.ipynb_checkpoints/0042-checkpoint.ipynb", "")
    for _ in range(2):
        course.grade()
        assert set(course.rows) == {*names[:2], "'@SUM(1)", "liuwei_31", "Bo Li_88"}


def test_a_strangers_file_has_a_row_until_it_is_renamed(rostered):
    rostered.hand_in("in/who.ipynb", {"cells": []})
    rostered.hand_in("in/my homework.ipynb", rostered.work("007"))
    rostered.grade()
    assert "nobody on the roster" in rostered.rows["who"]["status"]
    (rostered.root / "in/who.ipynb").rename(rostered.root / "in/week1_BOB.ipynb")
    rostered.grade()
    assert [(s, row["status"]) for s, row in rostered.rows.items()] == [
        ("007", "graded"),
        ("bob", "graded"),
    ]
    assert not list(rostered.out.glob("*/who.*"))


def test_deleting_a_result_runs_the_notebook_afresh(course, runs):
    course.hand_in("in/al.ipynb")
    course.hand_in("in/bo.ipynb")
    course.grade()
    assert json.loads((course.out / "results/al.json").read_text())["student"] == "al"
    (course.out / "results/al.json").unlink()
    course.grade()
    course.grade()
    assert sorted(runs) == ["al", "al", "bo"]


def test_a_damaged_record_is_not_passed_over(course):
    course.hand_in("in/al.ipynb")
    course.grade()
    record = course.out / "record.jsonl"
    record.write_text(text := record.read_text().replace('"number"', "", 1))
    assert "line 1 is damaged" in course.grade(code=1)
    assert record.read_text() == text


@pytest.mark.parametrize("name", ["../a.ipynb", "/a.ipynb", "a\\..\\..\\b", "C:/a", ""])
def test_a_bad_zip_is_refused_at_once(name, course, monkeypatch):
    monkeypatch.setattr(files, "ZIP_MB", 1)
    with zipfile.ZipFile(course.root / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name or "large.ipynb", " " * (1 if name else 2 * 10**6))
    words = "outside its folder" if name else "more than 1 MB"
    assert words in course.grade("in.zip", code=1)
    assert not course.out.exists()


def test_other_work_is_never_overwritten(course, capsys):
    course.hand_in("in/bob.ipynb", "")
    hand_in(course.root / "mine/grades.csv", "mine")
    course.grade()
    for out in ["mine", "in/out", "out"]:
        folders = [STORED / "handout", course.root / "in", "--out", course.root / out]
        assert gdlab("grade", *folders) == 1
    said = capsys.readouterr().err
    assert all(words in said for words in ["overwritten", "outside", "another handout"])
    assert (course.root / "mine/grades.csv").read_text() == "mine"
