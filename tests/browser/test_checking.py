"""Run and Check, in one page whose Python starts once."""

import numpy as np
import pytest
from playwright.sync_api import expect

from gdlab.browser.exercises import edition
from gdlab.exercises.catalogue import bank, by_chapter
from gdlab.exercises.key import draw_given, given_code, make_key
from gdlab.exercises.source import code
from tests.browser.reader import CHAPTER, PATIENCE, Workspace, first_mistake, solution
from tests.helpers import ROOT, axe_violations

CHECKED = [exercise for exercise in bank().values() if exercise.answer]
ON_PAGE = [e for e in by_chapter()["03-feature-scaling"] if e.answer]
RIGHT = solution("z-score")
DEF = "def z_score(train, new):\n    "
CALL = """async (values) => {
    const { call } = await import("../_static/python/python.js");
    return (await call("gdlab.browser.exercises:check", values, { seconds: 60 })).value;
}"""


@pytest.fixture(scope="module")
def page(shared_page, address):
    shared_page.goto(address + CHAPTER)
    return shared_page


@pytest.fixture
def work(page):
    return Workspace(page)


def check(page, exercise, source, **changes):
    values = {"exercise_id": exercise.id, "page_edition": edition(exercise)}
    return page.evaluate(CALL, values | {"source": source} | changes)


@pytest.mark.parametrize("exercise", CHECKED, ids=lambda e: e.id)
def test_every_exercise_gets_the_workbooks_verdicts(page, exercise):
    key = make_key(exercise)
    assert check(page, exercise, solution(exercise.id))["status"] == "passed"
    wrong = check(page, exercise, first_mistake(exercise))
    assert (wrong["status"], wrong["headline"]) == ("wrong", key.mistakes[0][0])
    starter = f"{given_code(draw_given(exercise))}\n\n{code(exercise.starter)}"
    assert check(page, exercise, starter)["status"] == "not attempted"
    if not callable(key.solution):  # the browser's integers have only 32 bits
        with np.printoptions(floatmode="unique"):
            source = f"from numpy import *\n{exercise.answer} = {key.solution!r}"
        assert check(page, exercise, source)["status"] == "passed"


def test_the_manual_counts_them():
    manual = (ROOT / "docs/browser.md").read_text("utf-8")
    assert f"All {len(CHECKED)} checked exercises" in manual


@pytest.mark.parametrize("exercise", ON_PAGE, ids=lambda e: e.id)
def test_a_chapter_can_be_done_in_its_page(page, exercise):
    work = Workspace(page, exercise.id)
    assert work.code.startswith(given_code(draw_given(exercise)))
    assert "not attempted" in work.press("Check")
    mistake = make_key(exercise).mistakes[0][0].replace("`", "")
    assert mistake in work.press("Check", first_mistake(exercise))
    assert "✓ Right" in work.press("Check", solution(exercise.id))


def test_run_shows_prints_warnings_and_the_last_value_as_text(work):
    work.press("Run", "print('<img src=x> $a$')\nnp.mean([])\n[1, 2]")
    printed = work.output.inner_text()
    assert printed.startswith("<img src=x> $a$\n")
    assert "Mean of empty slice" in printed
    assert printed.endswith("[1, 2]\n")
    assert work.output.locator("*").count() == 0


def test_check_says_that_it_hides_a_functions_prints(work):
    assert "press Run" in work.press("Check", f"{DEF}print(new)\n    return new")
    assert "press Run" not in work.press("Check", f"print(1)\n{DEF}return new")


@pytest.mark.parametrize("name", ["Run", "Check"])
def test_a_traceback_has_the_readers_lines_and_no_others(work, name):
    call = "\nz_score(0, [[1, 2]])" * (name == "Run")
    said = work.press(name, f"{DEF}return np.linalg.inv(np.ones((1, 2))){call}")
    assert "LinAlgError" in said
    lines = work.output.inner_text()
    assert "line 2, in z_score\n    return np.linalg.inv(" in lines
    assert ".py" not in lines


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"{DEF}while True: pass", "stopped after 3 seconds"),
        ("while True: print('more')", "too much output"),
        ("x = []\nwhile True: x.append(np.empty(10**7))", "too much memory"),
        (f"{DEF}return np.empty(2 * 10**8)", "too much memory"),
        (f"{DEF}return z_score(train, new)", "RecursionError"),
        ("input('n? ')", "input() cannot be used here"),
        ("import sys\nsys.exit()", "sys.exit()"),
        ("import os\nos._exit(1)", "Python crashed"),
        ("import pandas", "workbook has it"),
        ("gdlab.datasets.load_ames()", "workbook has"),
        ("name = “z”", "typographic quote"),
        ("def zscore(train, new): pass", "must define z_score"),
        (f"{DEF}np.where = lambda *_: 1\n    return new", "replaces numpy.where"),
    ],
)
def test_a_mishap_is_named_and_the_next_check_works(work, source, expected):
    assert expected in work.press("Check", source)
    assert work.code == source
    assert len(work.output.inner_text()) < 60_000
    assert "✓ Right" in work.press("Check", RIGHT)


@pytest.mark.parametrize(
    "damage",
    [
        "np.where = None",
        "del np.where, np.random.default_rng",
        "import builtins\nbuiltins.len = builtins.isinstance = None",
        "import sys\nsys.stdout = None\nsys.modules['numpy'] = None",
        "import sys\nsys.setrecursionlimit(30)",
        "np.seterr(all='raise')\nnp.set_printoptions(precision=0)",
        "import gdlab.exercises.judging as j\nj.judge = j.len = None",
        "import gdlab.exercises.comparing as c\nc.Tolerance.agree = max",
        "z_score = 'left over'\nnp.extra = 1",
    ],
)
def test_damage_does_not_outlive_its_run(page, work, damage):
    assert "It ran" in work.press("Run", damage)
    probe = "print(np.array([0.5]), np.geterr()['under'], hasattr(np, 'extra'))\n"
    assert "✓ Right" in work.press("Check", probe + RIGHT)
    assert work.output.inner_text() == "[0.5] ignore False\n"
    assert check(page, bank()["z-score"], f"{DEF}return new")["status"] == "wrong"


def test_loops_that_cannot_be_interrupted_end_with_their_worker(page):
    kinds = page.evaluate(
        """async (sources) => {
            const { call } = await import("../_static/python/python.js");
            const run = (source) => call("gdlab.browser.exercises:run",
                { exercise_id: "z-score", source }, { seconds: 0.5 });
            const failure = (error) => error.kind + error.output;
            return Promise.all(sources.map((source) => run(source).catch(failure)));
        }""",
        ["while True: pass", "print('!')\nsum(iter(int, 1))"],
    )
    assert kinds == ["time", "time!\n"]


def test_stop_ends_a_run_while_the_page_still_answers(work):
    work.write("print('started')\nwhile True: pass")
    work.button("Run").click()
    expect(work.output).to_have_text("started", timeout=PATIENCE)
    work.button("Stop").click()
    assert work.verdict() == "Stopped."
    expect(work.button("Check")).to_be_focused()
    assert "✓ Right" in work.press("Check", RIGHT)


def test_changed_given_values_are_pointed_out(page):
    exercise = next(e for e in ON_PAGE if e.given)
    name = next(iter(draw_given(exercise)))
    verdict = check(page, exercise, f"{name} = 7\n{exercise.answer} = -7")
    assert f"Your `{name}` is not the given one" in verdict["headline"]


def test_a_page_from_another_edition_is_not_judged(page):
    verdict = check(page, bank()["z-score"], RIGHT, page_edition="older")
    assert "Reload" in verdict["headline"]


def test_a_pass_belongs_to_the_code_that_earned_it(page, work):
    work.write(RIGHT)
    page.keyboard.press("Control+Enter")
    assert "✓ Right" in work.verdict()
    work.box.focus()
    page.keyboard.press("Control+End")
    page.keyboard.type("x")
    expect(work.status).to_contain_text("edited since")
    page.keyboard.press("Backspace")
    expect(work.status).to_have_text("✓ Passed.")

    expect(work.button("Restore")).to_be_hidden()
    work.write("attempt = 2")
    work.button("Restore").click()
    assert work.code == RIGHT
    work.button("Undo").click()
    assert work.code == "attempt = 2"


@pytest.mark.parametrize(("width", "theme"), [(375, "dark"), (1280, "light")])
def test_editors_and_verdicts_fit_and_are_accessible(page, work, width, theme):
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("(theme) => (document.documentElement.dataset.theme = theme)", theme)
    work.press("Check", f"{DEF}return new @ 'a' * 2  # {'long ' * 40}")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert axe_violations(page) == []
