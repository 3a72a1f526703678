"""A marker sees all that a student wrote, and is told when any of it changes."""

import pytest

from gdlab.exercises.workbook import text_cell
from tests.teaching.classroom import HALF, RIGHT, Course, gdlab
from tests.teaching.test_revising import PENCIL


def written(course, words="By calculus.", answers=RIGHT, stray="", **more):
    notebook = course.work(answers=answers)
    (cell,) = (c for c in notebook["cells"] if c["id"] == f"{PENCIL}-notes")
    cell |= {"source": words, **more}
    notebook["cells"].insert(1, text_cell("own", stray))
    return notebook


def mark_then_send(course, first, second):
    course.hand_in("in/al.ipynb", first)
    course.grade()
    course.enter("al", {PENCIL: "3", f"{PENCIL} comment": "Neat."})
    course.hand_in("in/al.ipynb", second)
    course.grade()
    return course.rows["al"]["status"]


def test_a_comment_holds_while_its_written_answer_is_unchanged(course):
    better = written(course, answers={"half-square": HALF})
    assert mark_then_send(course, written(course, answers={}), better) == "graded"


def test_a_proof_that_changes_in_another_cell_is_reviewed(course):
    both = (written(course, "See the top.", stray=proof) for proof in ["Old.", "New."])
    assert "entered for other work" in mark_then_send(course, *both)


@pytest.mark.parametrize("editor", ["jupyter", "colab"])
@pytest.mark.parametrize("second", ["AAAA", "BBBB"])
def test_a_pasted_picture_is_named_and_reviewed_if_replaced(course, editor, second):
    def pasted(data, answers):
        if editor == "colab":
            return written(course, f"![p.png](data:image/png;base64,{data})", answers)
        held = {"p.png": {"image/png": data}}
        return written(course, "![p.png](attachment:p.png)", answers, attachments=held)

    status = mark_then_send(course, pasted("AAAA", {}), pasted(second, RIGHT))
    assert (status == "graded") == (second == "AAAA")
    page = course.page(f"pencil/{PENCIL}")
    assert "see the notebook]" in page
    assert "p.png" not in page


@pytest.mark.parametrize("before", [None, "%PDF old"])
def test_a_file_that_comes_after_a_written_mark_is_reviewed_once(course, before):
    course.hand_in("in/al/hw.ipynb")
    course.hand_in("in/bo/hw.ipynb", course.work(answers={}))
    if before:
        course.hand_in("in/al/proof.pdf", before)
    course.grade()
    course.enter("al/hw", {PENCIL: "1"})
    course.hand_in("in/al/proof.pdf", "%PDF new")
    course.grade()
    assert "proof.pdf came after your mark" in course.rows["al/hw"]["status"]
    course.enter("al/hw", {PENCIL: "3"})
    course.grade()
    assert course.cells("al/hw", PENCIL, "status") == ["3", "graded"]


def test_prose_under_no_heading_is_shown_and_the_handouts_own_is_not(course):
    course.hand_in("in/al.ipynb")
    course.grade()
    assert "Written elsewhere" not in course.page(f"pencil/{PENCIL}")
    course.hand_in("in/bo.ipynb", {"cells": [text_cell("x", "Q3: set <b> to zero")]})
    course.grade()
    assert "Q3: set &lt;b&gt; to zero" in course.page(f"pencil/{PENCIL}")


def test_a_picture_in_a_cells_output_is_named_and_reviewed_if_replaced(course):
    def shown(data):
        output = {"output_type": "display_data", "data": {"image/png": data}}
        return written(course, "Image('p.png')", cell_type="code", outputs=[output])

    assert "other work" in mark_then_send(course, shown("AAAA"), shown("BBBB"))
    assert "see the notebook]" in course.page(f"pencil/{PENCIL}")


def test_an_answer_under_the_next_heading_is_shown(tmp_path):
    assert gdlab("handout", PENCIL, "best-single-price", "--out", tmp_path / "hw") == 0
    course = Course(tmp_path, tmp_path / "hw")
    notebook = course.work()
    notebook["cells"].append(text_cell("own", "Q1: by calculus. Q2: the mean."))
    course.hand_in("in/al.ipynb", notebook)
    course.grade()
    assert "Q1: by calculus." in course.page(f"pencil/{PENCIL}")


@pytest.mark.parametrize(
    ("notebook", "scan"), [("{0}/{1}", "{0}/scan"), ("{0} HW2", "{0} HW2")]
)
def test_a_scan_follows_its_notebook_to_a_student_on_the_roster(
    rostered, notebook, scan
):
    for name, student in [("Jim Bond", "007"), ("Rob Roy", "bob")]:
        path = f"in/{notebook.format(name, student)}.ipynb"
        rostered.hand_in(path, rostered.work(student))
        rostered.hand_in(f"in/{scan.format(name)}.pdf", f"%PDF {name}")
    rostered.grade()
    rostered.enter("bob", {PENCIL: "1"})
    rostered.grade()
    found = {s: rostered.cells(s, "attempts", "status") for s in rostered.rows}
    assert found == {"007": ["1", "graded"], "bob": ["1", "graded"]}
