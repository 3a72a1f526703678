"""What only a real kernel shows: limits, interruptions, installers and part marks."""

import signal
import subprocess
import sys
import time
import zipfile
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from gdlab.exercises.catalogue import find
from gdlab.teaching.handout import read_handout
from tests.teaching.classroom import (
    COST,
    GRADIENT,
    STORED,
    SUMMED,
    Course,
    gdlab,
    hand_in,
)

THREE = """+++
title = "Three numbers"
kind = "predict"
level = 1
minutes = 1
answer = "three"
points = 3
+++
Count to three.
## Starter
```python
three = ...
```
## Solution
```python
three = (1, 2, 3)
```
"""


@pytest.fixture
def real(tmp_path):
    return Course(tmp_path, STORED / "handout")


def test_an_endless_cell_is_stopped_and_the_rest_is_marked(real):
    endless = "while True: print(1)\ndef half_square(r): return r @ r / 2"
    stubborn = "import time\nwhile True:\n    try: time.sleep(99)\n    except: pass"
    real.hand_in("in/007.ipynb", {"cells": [{"cell_type": "code", "source": endless}]})
    cells = [
        stubborn + "\nlargest_safe_rate = 1",
        "def half_square(r): return r @ r / 2",
    ]
    real.hand_in(
        "in/bob.ipynb", {"cells": [{"cell_type": "code", "source": c} for c in cells]}
    )
    real.grade("in", "--time-limit", 4, "--jobs", 2)
    for student, rate in [("007", "0"), ("bob", "")]:
        assert real.cells(student, "half-square", "cliff-of-a-line") == ["8", rate]
        assert "a cell runs past the time limit of 4" in real.rows[student]["status"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_kernel_and_resumes(how, rostered, runs, tmp_path):
    started = tmp_path / "started"
    waits = f"open({str(started)!r}, 'w').close()\nimport time\ntime.sleep(500)"
    rostered.hand_in("in/007.ipynb", "")
    rostered.hand_in("in/bob.ipynb", rostered.work("bob", after=[waits]))
    # A test runner in the background hands down a Ctrl-C that is ignored.
    program = "import signal as s; s.signal(s.SIGINT, s.default_int_handler); "
    program += "from gdlab.cli import main; main()"
    command = ["grade", rostered.handout, "in", "--out", "out", "--jobs", "1"]
    process = subprocess.Popen([sys.executable, "-c", program, *command], cwd=tmp_path)
    while not started.exists():
        assert process.poll() is None
        time.sleep(0.1)
    (kernel,) = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(how)
    process.wait()
    deadline = time.monotonic() + 120
    with suppress(psutil.NoSuchProcess):
        while kernel.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert [path.name for path in rostered.out.glob("results/*")] == ["007.json"]
    rostered.grade()
    assert runs == ["bob"]
    assert rostered.rows["bob"]["status"] == "graded"


def test_pip_installs_nothing(real, tmp_path):
    wheel, target = tmp_path / "tiny-1-py3-none-any.whl", tmp_path / "target"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("tiny-1.dist-info/METADATA", "Name: tiny\nVersion: 1\n")
        archive.writestr("tiny-1.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        archive.writestr("tiny-1.dist-info/RECORD", "")
    install = f"pip install --no-index --target {target} {wheel}"
    command = [sys.executable, "-m", *install.split()]
    call = f"import subprocess\nsubprocess.check_call({command})"
    real.hand_in(
        "in/bob.ipynb",
        real.work(
            "bob", before=[f"!{sys.executable} -m {install}", f"%{install}", call]
        ),
    )
    real.grade()
    assert real.cells("bob", "total", "status") == ["9", "graded"]
    assert not target.exists()
    subprocess.run(command, check=True)
    assert target.exists()


def test_part_marks_are_given_on_request(tmp_path):
    hand_in(tmp_path / "private/three.md", THREE)
    options = [
        "--private",
        tmp_path / "private",
        "--part-marks",
        "--out",
        tmp_path / "set",
    ]
    assert (
        gdlab("handout", "three", "logistic-cost=4", "least-squares-gradient", *options)
        == 0
    )
    course = Course(tmp_path, tmp_path / "set")
    overflows = COST.replace("np.logaddexp(0, (", "np.log1p(np.exp((").replace(
        "theta)))", "theta))))"
    )
    answers = {
        "three": "three = 1, 5, 3",
        "logistic-cost": overflows,
        "least-squares-gradient": SUMMED,
    }
    course.hand_in("in/al.ipynb", course.work(answers=answers))
    course.grade()
    assert course.cells("al", *answers, "status") == ["2", "2", "0", "graded"]
    assert "Right parts: 2 of 3" in course.page("feedback/al")


def test_an_answer_kept_elsewhere_or_spoilt_later_is_not_simply_failed(tmp_path):
    hand_in(tmp_path / "mine/three.md", THREE)
    work = ["three", "least-squares-gradient", "--private", tmp_path / "mine"]
    assert gdlab("handout", *work, "--out", tmp_path / "week") == 0
    course = Course(tmp_path, tmp_path / "week")
    summing = """def gradient(theta, X, y):
    return sum(x * (x @ theta - t) for x, t in zip(X, y)) / len(y)"""
    right = "import numpy as np\nthree = np.zeros(3)\nthree[:] = 1, 2, 3"
    cells = {
        "imports": [right, "from helper import gradient"],
        "runs": [right, "%run helper.py"],
        "misnames": [right, SUMMED.replace("gradient", "gradeint")],
        "spoils": [right, summing, "sum = 3\npercent = three\npercent *= 100"],
        "fills": ["three = np.zeros(3)", "three[:] = a, 2, 3", "a = 1", GRADIENT],
        "checks": ["gdlab.check('three', (1, 2, 3))", GRADIENT],
        "skips": ["undefined\nthree = ...", GRADIENT],
        "retries": ["three = undefined", "three = (7, 7, 7)", GRADIENT],
        "cuda": [right, "def gradient(theta, X, y): assert False, 'no CUDA here'"],
    }
    for student, sources in cells.items():
        code = [{"cell_type": "code", "source": source} for source in sources]
        course.hand_in(f"in/{student}.ipynb", {"cells": code})
    course.grade("in", "--jobs", 2)
    marks = {s: course.cells(s, "three", "least-squares-gradient") for s in cells}
    assert marks.pop("misnames") == ["3", "0"]
    assert marks.pop("skips") == marks.pop("retries") == ["0", "1"]
    assert [marks.pop(s) for s in ("imports", "runs", "cuda")] == [["3", ""]] * 3
    assert list(marks.values()) == [["", "1"]] * 3
    assert "defined elsewhere" in course.rows["runs"]["status"]
    assert "does not define" in course.page("feedback/misnames")


def test_another_exercises_number_under_the_same_name_is_reviewed(tmp_path):
    work = ["cliff-that-moves", "slowest-direction"]
    assert gdlab("handout", *work, "--out", tmp_path / "week") == 0
    course = Course(tmp_path, tmp_path / "week")
    name = find("cliff-that-moves").answer
    late = course.work(answers={}, after=[f"{name} = np.sqrt(2 / (a * alpha))"])
    course.hand_in("in/al.ipynb", late)
    course.grade()
    assert "from another exercise's `alpha`" in course.rows["al"]["status"]


def test_a_guess_among_crowded_answers_names_no_classmate(tmp_path):
    hand_in(tmp_path / "ids.csv", "\n".join(["id", *(f"s{k}" for k in range(60))]))
    roster = ["--roster", tmp_path / "ids.csv", "--id-column", "id", "--seed", "poll"]
    assert (
        gdlab("handout", "size-of-the-poll", *roster, "--out", tmp_path / "week") == 0
    )
    course = Course(tmp_path, tmp_path / "week")
    copies = read_handout(course.handout / "instructor/handout.json").copies
    counts = Counter(copies[f"s{k}"].answers["size-of-the-poll"] for k in range(60))
    own = copies["s0"].answers["size-of-the-poll"]
    guess = next(n for n, times in counts.items() if times == 1 and abs(n - own) > 5)
    answers = {"size-of-the-poll": f"{find('size-of-the-poll').answer} = {guess}"}
    course.hand_in("in/s0.ipynb", course.work("s0", answers=answers))
    course.grade()
    assert course.cells("s0", "total", "status") == ["0", "graded"]


def test_a_right_answer_under_a_near_name_or_in_a_text_cell_is_reviewed(real):
    near = "def halfSquare(r): return r @ r / {}"
    misplaced = real.work("bob", answers={}, after=[near.format(3)])
    (cell,) = (c for c in misplaced["cells"] if c["id"] == "cliff-of-a-line-answer")
    cell |= {"cell_type": "markdown", "source": "largest_safe_rate = 2 / top"}
    real.hand_in("in/bob.ipynb", misplaced)
    real.hand_in("in/007.ipynb", real.work("007", answers={}, after=[near.format(2)]))
    real.grade()
    assert real.cells("007", "half-square", "cliff-of-a-line") == ["", "0"]
    assert "`halfSquare` is a right answer" in real.rows["007"]["status"]
    assert real.cells("bob", "half-square", "cliff-of-a-line") == ["0", ""]
    assert "defined in a text cell" in real.rows["bob"]["status"]


def test_a_right_function_beside_a_wrong_or_missing_one_is_reviewed(real):
    second = [
        "def half_square(r): return r @ r",
        "def half_square2(r): return r @ r / 2",
    ]
    real.hand_in("in/bob.ipynb", real.work("bob", answers={}, after=second))
    unlike = ["def loss(r): return r @ r / 2"]
    real.hand_in("in/007.ipynb", real.work("007", answers={}, after=unlike))
    real.grade()
    assert "`half_square2` is a right answer" in real.rows["bob"]["status"]
    assert "`loss` is a right answer" in real.rows["007"]["status"]


def test_a_later_helper_of_the_answers_name_and_inputs_is_reviewed(real):
    helper = ["def half_square(r): return np.mean(r**2)"]
    real.hand_in("in/bob.ipynb", real.work("bob", after=helper))
    real.grade()
    assert real.cells("bob", "half-square") == [""]
    assert "was right until a later cell replaced it" in real.rows["bob"]["status"]
