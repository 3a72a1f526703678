from dataclasses import replace

import numpy as np

from gdlab.book.solutions import with_results
from gdlab.exercises.catalogue import bank


def results(exercise):
    blocks = with_results(exercise).split(":class: result\n\n")[1:]
    return [block.partition("\n```")[0] for block in blocks]


def test_a_solution_shows_its_answer_and_what_it_prints():
    found = results(bank()["same-line-new-units"])
    assert found == ["weights_in_new_units: [187361.6, 1269.68]", "288936 288936"]


def test_a_solution_that_only_defines_a_function_is_unchanged():
    exercise = bank()["perfect-fit-bad-score"]
    assert with_results(exercise) == exercise.solution


def test_one_solution_does_not_change_how_the_next_prints():
    before = np.get_printoptions()
    solution = "```python\nnp.set_printoptions(precision=1)\nprint(np.ones(1) / 3)\n```"
    exercise = replace(bank()["read-the-residuals"], solution=solution)
    assert results(exercise) == ["[0.3]"]
    assert np.get_printoptions() == before
