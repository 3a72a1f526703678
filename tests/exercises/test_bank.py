"""Every exercise in the bank, tried with its own right and wrong answers."""

import ast
import json
import re
from collections import Counter
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pytest

import gdlab
from gdlab.exercises.catalogue import bank
from gdlab.exercises.judging import judge
from gdlab.exercises.key import draw_given, given_code, make_key, run_code
from gdlab.exercises.source import code
from tests.helpers import ROOT

ALL = list(bank().values())
CHECKED = [exercise for exercise in ALL if exercise.answer]


def each(exercises):
    names = [f"{e.chapter[:2]}-{e.id}" for e in exercises]
    return pytest.mark.parametrize("exercise", exercises, ids=names)


def run(exercise, *sections):
    program = "\n".join([given_code(draw_given(exercise)), *map(code, sections)])
    return run_code(program, exercise, {})


@each(ALL)
def test_it_is_complete_and_points_to_a_real_section(exercise):
    notebook = json.loads(
        (ROOT / f"chapters/{exercise.chapter}.ipynb").read_text("utf-8")
    )
    lines = [line.strip() for cell in notebook["cells"] for line in cell["source"]]
    assert {f"## {exercise.reread}", f"### {exercise.reread}"} & set(lines)
    assert exercise.hint
    assert (
        len(re.sub(r"```.*?```", "", exercise.solution, flags=re.DOTALL).split()) >= 40
    )
    assert exercise.answer or exercise.rubric
    if not exercise.answer or exercise.kind in ("derive", "predict"):
        assert "assert" in code(exercise.verify)
    # The text must also render in a workbook, in any Jupyter and from any folder.
    assert not re.search(r"\]\(\w|\{\w+\}`|:::", exercise.statement + exercise.hint)


@each(ALL)
def test_the_solution_runs_and_what_it_says_holds(exercise):
    names = run(exercise, exercise.solution, exercise.verify)
    plt.close("all")
    assert (
        not exercise.answer or gdlab.check(exercise.id, names[exercise.answer]).passed
    )


@each(CHECKED)
def test_the_starter_is_not_attempted(exercise):
    answer = run(exercise, exercise.starter)[exercise.answer]
    assert gdlab.check(exercise.id, answer).status == "not attempted"
    names = run(exercise)
    for statement in ast.parse(code(exercise.starter)).body:  # as a notebook runs it
        exec(ast.unparse(statement), names)
    assert gdlab.check(exercise.id, names[exercise.answer]).status == "not attempted"


@each(CHECKED)
def test_other_right_answers_pass_and_each_mistake_is_named(exercise):
    # Handouts draw other numbers and inputs, so the book's seed is not enough.
    for seed in range(12 if exercise.given else 3):
        key = make_key(exercise, draw_given(exercise, seed), seed)
        assert key.alternatives
        assert len(dict(key.mistakes)) == len(key.mistakes) >= 2
        for right in [key.solution, *key.alternatives]:
            feedback = judge(exercise, key, right)
            assert feedback.passed, (seed, feedback)
        for text, wrong in key.mistakes:
            feedback = judge(exercise, key, wrong)
            assert not feedback.passed, (seed, text)
            assert seed > 0 or feedback.headline == text


def test_two_mistakes_that_give_one_value_are_both_named():
    exercise = bank()["how-much-of-the-start-is-left"]
    key = make_key(exercise)
    twins = replace(key, mistakes=[("A slip.", 77.0), ("Another.", 77.0)])
    assert judge(exercise, twins, 77.0).headline.endswith("A slip. Or: Another.")


@each([exercise for exercise in ALL if exercise.given])
def test_given_numbers_give_many_different_answers(exercise):
    keys = [make_key(exercise, draw_given(exercise, seed)) for seed in range(12)]
    assert len({str(key.solution) for key in keys}) >= 9


@each(ALL)
def test_it_does_not_overwrite_another_exercises_answer(exercise):
    program = "\n".join(map(code, [exercise.starter, exercise.solution]))
    assigned = set(draw_given(exercise))
    for statement in ast.parse(program).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            assigned.add(statement.name)
        else:
            names = [n for n in ast.walk(statement) if isinstance(n, ast.Name)]
            assigned |= {n.id for n in names if isinstance(n.ctx, ast.Store)}
    assert not assigned & {other.answer for other in CHECKED if other is not exercise}


def test_the_bank_covers_the_book():
    files = list((ROOT / "src/gdlab/exercises/bank").glob("*/*.md"))
    assert len(files) == len(ALL) >= 100
    assert len(CHECKED) >= 60
    chapters = {path.stem for path in (ROOT / "chapters").glob("*.ipynb")}
    counts = Counter(exercise.chapter for exercise in ALL)
    assert min(counts[chapter] for chapter in chapters) >= 5
    assert {exercise.chapter for exercise in ALL if exercise.given} == chapters


def test_a_one_pass_answer_may_not_keep_its_chunks():
    def hoard(chunks):
        table = np.vstack(list(chunks))
        return table.mean(axis=0), table.std(axis=0)

    assert "chunks are kept" in str(gdlab.check("statistics-in-one-pass", hoard))
