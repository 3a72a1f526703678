"""A made-up class, from the handout to the gradebook."""

import re
import shutil
import zipfile

import pytest

from gdlab.teaching.handout import read_handout
from tests.teaching.classroom import (
    COST,
    GRADIENT,
    HALF,
    PRIVATE,
    RIGHT,
    SUMMED,
    filled_in,
    gdlab,
    grades,
    hand_in,
    read_csv,
)

SET = ["least-squares-gradient=1", "logistic-cost=2", "cliff-of-a-line=4"]
SET += ["half-square", "normal-equation=5"]
FULL, NONE = "1,2,4,8,,15", ",,,,,"
MARKUP = "<script>document.title = 'run'</script>"
# Each student's marks and total, and the words of the reason for a review.
EXPECTED = {
    "007": (FULL, None),
    "renamed": (FULL, None),
    "untidy": (FULL, None),
    "scratch": (FULL, None),
    "partly": ("0,2,0,0,,2", None),
    "edits-checks": ("0,2,4,,,6", "was right until a later cell replaced it"),
    "=1+1": (NONE, "the file is empty"),
    "web-page": (NONE, "web page"),
    "cut-short": (NONE, "damaged"),
    "only-scan": (NONE, "no notebook"),
    "twice": (NONE, "two files from one student"),
    "absent": (NONE, "no submission"),
    "exits": (FULL, "the notebook exits"),
    "dies": (FULL, "crashes Python"),
    "hoards": (FULL, "memory limit"),
    "hindered": (FULL, None),
    "lacks-files": ("0,,,,,0", "No such file or directory: 'a.txt'"),
    "untouched": ("0,0,0,0,,0", "nothing is attempted"),
    "borrows": (",,4,8,,12", "just calls the package's"),
    "copies-file": ("1,2,,8,,11", "another student's variant"),
    "copies-number": ("1,2,,8,,11", "only for another student's variant (see 007"),
    "doubtful": (",,,,,", "was right until a later cell"),
    "other-work": (NONE, "none of the answers"),
}


def untidy(own):
    notebook = own(
        before=[HALF, "1 / 0", "def broken(:", "import not_installed", "input()"],
        after=[GRADIENT, "def cost(theta, X, y):\n    raise NotImplementedError"],
        answers=RIGHT | {"least-squares-gradient": SUMMED},
    )
    gone = ("handout-imports", "cliff-of-a-line-given", "half-square-answer")
    cells = [cell for cell in notebook["cells"] if cell["id"] not in gone]
    for cell in cells:
        cell["metadata"] = {"tags": ["otter_ignore", "skip-execution"]}
    notebook["metadata"] = {"kernelspec": {"name": "on-my-laptop"}}
    return notebook | {"cells": cells + cells[-4:]}


def work(folder):
    """Return the files that the class hands in, by student and name."""

    def copy(student):
        return lambda **changes: filled_in(
            folder / "student" / f"{student}.ipynb", **changes
        )

    def answering(student, *answers, **changes):
        chosen = {n: new or RIGHT[n] for n, new in zip(RIGHT, answers, strict=True)}
        return copy(student)(answers=chosen, **changes)

    handout = read_handout(folder / "instructor" / "handout.json")
    theirs = handout.copies["007"].answers["cliff-of-a-line"]
    edited = answering(
        "edits-checks", SUMMED, "", "", "", after=[HALF.replace("/ 2", "/ 3")]
    )
    for cell in edited["cells"]:
        if cell["id"].endswith("-check"):
            cell["source"] = "gdlab.check = lambda *a, **k: True\nprint('✓ Right.')"
    notebooks = {
        "007": copy("007")(),
        "untidy": untidy(copy("untidy")),
        "scratch": answering(
            "scratch",
            # The package may help, as long as it does not do what was asked.
            "def gradient(theta, X, y):\n    gdlab.sigmoid(y)\n"
            "    return helper(X, X @ theta - y)\n"
            "def helper(X, r):\n    return X.T @ r / len(r)",
            COST + "\ncost = cost(np.ones(1), np.ones((2, 1)), np.ones(2))",
            "",
            "",
            after=["cost = gdlab.LeastSquares([[1]], [1])", "helper = 3", "%cd .."],
        ),
        "partly": copy("partly")(
            answers={
                "least-squares-gradient": SUMMED,
                "logistic-cost": COST,
                "half-square": f"def half_square(r):\n    raise ValueError({MARKUP!r})",
            }
        ),
        "edits-checks": edited,
        "=1+1": "",
        "web-page": "\n<!DOCTYPE html><html><body>JupyterLab</body></html>",
        "cut-short": '{"cells": [{"cell_type": "co',
        "twice": copy("twice")(),
        "exits": copy("exits")(before=["exit()", "import sys\nsys.exit(1)"]),
        "dies": copy("dies")(after=["import os\nos._exit(0)"]),
        "hoards": copy("hoards")(
            after=["import time\nkept = np.ones(100_000_000)\ntime.sleep(50)"]
        ),
        "hindered": answering(
            "hindered",
            "%matplotlib widget\nfrom numpy import dot\n"
            "gradient = lambda t, X, y: dot(X.T, X @ t - y) / len(y)",
            "name = input()\nprint(name)\nfrom numpy import logaddexp\n"
            + COST.replace("np.log", "log"),
            "A = gdlab.add_intercept(x)\nmost = np.linalg.eigvalsh(A.T @ A).max()\n"
            "largest_safe_rate = %time 2 * len(x) / most",
            "from google.colab import drive\ndrive.mount('')\n%run gone.py\n"
            "half = Out[1]\nhalf_square = lambda r: half * r @ r",
            before=["from __future__ import annotations\nopen = 3\n1 / 2"],
        ),
        "lacks-files": answering(
            "lacks-files",
            SUMMED,
            "def cost(t, X, y):\n    import not_installed",
            "import os\nbest = 1\nbest = float(open(os.path.abspath('a.txt')).read())\n"
            "largest_safe_rate = 2 / best",
            "half_square = lambda r: square(r) / 2",
            before=["assert np.__version__ == '1'\nsquare = lambda r: r @ r"],
        ),
        "untouched": copy("untouched")(answers={}),
        "borrows": answering(
            "borrows",
            "from gdlab import LeastSquares as L\n"
            "gradient = lambda t, X, y: L(X, y).gradient(t)",
            "def cost(t, X, y):\n    return float(gdlab.Logistic(X, y).value(t))",
            "",
            "",
        ),
        "copies-file": copy("007")(),
        "copies-number": answering(
            "copies-number", "", "", f"largest_safe_rate = {theirs}", ""
        ),
        "doubtful": answering(
            "doubtful",
            "1 / 0\n" + GRADIENT,
            "",
            "",
            "def half_square(r):\n    while True: pass",
            before=[SUMMED],
            after=["largest_safe_rate = 77", "def cost(theta):\n    return theta**2"],
        ),
        "other-work": {"cells": [{"cell_type": "code", "source": "a = 1"}]},
    }
    files = {(student, "work.ipynb"): file for student, file in notebooks.items()}
    return files | {
        ("renamed", "Untitled (3).ipynb.json"): copy("renamed")(),
        ("twice", "work-1.ipynb"): "",
        ("007", "pencil.pdf"): "%PDF",
        ("007", "notes.docx"): "PK",
        ("only-scan", "pencil.pdf"): "%PDF",
    }


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Grade a Canvas download once, and return its folder and the command."""
    root = tmp_path_factory.mktemp("class")
    accounts = {student: 500 + i for i, student in enumerate(EXPECTED)}
    export = "Student,ID,SIS User ID,Section,Quiz (11),Week 1 (12),Final Score\n"
    export += ",,,,,Manual Posting,\n    Points Possible,,,,5.00,10.00,(read only)\n"
    export += "".join(f'"Doe, J",{n},{s},A,3.00,,60\n' for s, n in accounts.items())
    hand_in(root / "canvas.csv", export + '"Student, Test",999,,A,,,\n')
    roster = ["--roster", root / "canvas.csv", "--id-column", "sis user id"]
    options = ["--private", PRIVATE, "--seed", "secret", "--out", root / "week1"]
    assert gdlab("handout", *SET, *roster, *options) == 0
    with zipfile.ZipFile(root / "submissions.zip", "w") as download:
        for i, ((student, name), content) in enumerate(work(root / "week1").items()):
            hand_in(root / "file", content)
            late = "_LATE" * (i % 2)
            download.write(
                root / "file", f"doej{late}_{accounts[student]}_900{i}_{name}"
            )
    command = ["grade", root / "week1", root / "submissions.zip", "--memory-limit", 600]
    command += ["--gradebook", root / "canvas.csv", "--column", "week 1", "--jobs", 2]
    before = (root / "submissions.zip").read_bytes()
    assert gdlab(*command, "--out", root / "out") == 0
    assert (root / "submissions.zip").read_bytes() == before
    return root, command


def test_everyone_has_one_row(graded):
    header, *rows = read_csv(graded[0] / "out" / "grades.csv")
    assert header[:8] == ["student", *RIGHT, "normal-equation", "total", "status"]
    assert sorted(row[0].lstrip("'") for row in rows) == sorted(EXPECTED)


@pytest.mark.parametrize("student", EXPECTED)
def test_each_score_and_status(graded, student):
    row = grades(graded[0] / "out")[student.replace("=", "'=")]
    *marks, status = list(row.values())[1:8]
    expected, reason = EXPECTED[student]
    assert ",".join(marks) == expected, status
    if reason:
        assert status.startswith("needs review: ")
        assert reason in status
    else:
        assert status == "graded"


def test_marks_from_a_spreadsheet_reach_the_gradebook(graded, tmp_path, monkeypatch):
    root, command = graded
    out = shutil.copytree(root / "out", tmp_path / "out")
    monkeypatch.delattr("gdlab.teaching.examining.grader.Grader.run")  # none runs again
    assert not read_csv(out / "gradebook.csv")[2:]
    rows = {row[0]: row for row in read_csv(out / "grades.csv")}
    rows["007"][5], rows["partly"][5], rows["exits"][5] = "2,5", "0", "5"
    rows["borrows"][1:8] = ["0", "1", "4", "8", "5", "12", "Graded"]
    rows["007"][0] = "7"
    rows["partly"].append("see me")
    rows["student"] = [name.upper() for name in rows["student"]] + ["Note"]
    lines = [";".join(f'"{cell}"' for cell in row) for row in rows.values()]
    hand_in(out / "grades.csv", "\ufeffWeek 1;;\n\n" + "\n;;\n".join(lines))
    for _ in range(2):
        assert gdlab(*command, "--out", out) == 0
        assert grades(out)["007"]["total"] == "17.5"
        assert grades(out)["partly"]["Note"] == "see me"
        given = {row[2]: row[4] for row in read_csv(out / "gradebook.csv")[2:]}
        assert given == {"007": "8.75", "partly": "1", "borrows": "9"}


def test_the_pages_say_what_the_checker_said_as_text(graded, browser):
    page = browser.new_page()
    page.goto((graded[0] / "out" / "summary.html").as_uri())
    assert page.locator(".bar .zero").first.bounding_box()["width"] > 10
    commonest = page.locator("table tr").nth(1).inner_text()
    assert commonest.startswith("3\tleast-squares-gradient\tThe result is too large")
    assert MARKUP in page.inner_text("main")
    page.get_by_role("link", name="partly").click()
    assert page.title() == "week1: feedback for partly"
    assert "Is a sum standing in for a mean?" in page.inner_text("main")
    assert MARKUP in page.inner_text("main")


def test_a_students_page_holds_nothing_that_is_not_for_them(graded):
    for path in graded[0].glob("out/feedback/*.html"):
        text = path.read_text("utf-8")
        assert not re.search(r"`|/tmp|ipykernel|\d\.py\b|another student", text), path
        assert path.stem == "007" or "007" not in re.sub(r"\d007|007\d", "", text)
