"""What a learner is told, for answers that the bank did not list."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special

import gdlab
from gdlab.exercises import calling
from gdlab.exercises.comparing import Tolerance
from gdlab.exercises.examples import check_examples

GRADIENT = "least-squares-gradient"


def right(theta, X, y):
    return X.T @ (X @ theta - y) / len(y)


def in_place(theta, X, y):
    y -= X @ theta
    return -X.T @ y / len(y)


def cross_entropy(theta, X, y, clip=0.0, epsilon=0.0):
    p = np.clip(1 / (1 + np.exp(-X @ theta)), clip, 1 - clip)
    return -np.mean(y * np.log(p + epsilon) + (1 - y) * np.log(1 - p + epsilon))


@pytest.mark.parametrize(
    ("exercise", "answer"),
    [
        (GRADIENT, lambda t, X, y: list(right(t, X, y))),
        (GRADIENT, lambda t, X, y: tuple(right(t, X, y))),
        (GRADIENT, lambda t, X, y: print("debugging") or right(t, X, y)),
        ("softmax", lambda scores: special.softmax(scores, axis=1)),
        (
            "logistic-cost",
            lambda t, X, y: np.mean(np.logaddexp(0, X @ t) - y * (X @ t)),
        ),
        ("z-score", lambda a, b: (b - a.mean(0)) / np.where(a.std(0) > 0, a.std(0), 1)),
    ],
)
def test_right_answers_pass(exercise, answer):
    assert gdlab.check(exercise, answer).passed is True


@pytest.mark.parametrize(
    ("exercise", "answer", "words"),
    [
        (GRADIENT, lambda *a: -right(*a), "sign is reversed"),
        (GRADIENT, lambda *a: 2 * right(*a), "always 2 times"),
        (GRADIENT, lambda *a: 0.01 * right(*a), "always 0.01 times"),
        (GRADIENT, lambda t, X, y: X.T @ (X @ t - y), "too large by a factor of n,"),
        (GRADIENT, lambda t, X, y: 2 * X.T @ (X @ t - y), "further multiplied by 2"),
        (GRADIENT, lambda t, X, y: right(t, X, y) / len(t), "number of columns of X"),
        (GRADIENT, lambda t, X, y: X.T @ (X @ t - y) / len(t), "rows of X divided by"),
        (GRADIENT, lambda *a: right(*a)[:, None], "axis of length 1"),
        (GRADIENT, lambda *a: right(*a).sum(), "which axis"),
        (GRADIENT, lambda *a: None, "returns nothing"),
        (GRADIENT, lambda *a: "done", "should be numbers"),
        (GRADIENT, lambda t, X, y: [1, [2, 3]], "should be numbers"),
        (GRADIENT, in_place, "changes its input `y`"),
        (GRADIENT, lambda *a: right(*a) + 0.3, "not one that we recognise"),
        (GRADIENT, lambda *a: 0 * right(*a), "not one that we recognise"),
        (GRADIENT, lambda theta: theta, "raises TypeError"),
        (GRADIENT, lambda *a: sys.exit(), "raises SystemExit"),
        (GRADIENT, np.zeros(2), "function itself"),
        ("logistic-cost", cross_entropy, "overflows"),
        ("logistic-cost", lambda *a: cross_entropy(*a, clip=1e-15), "clipped"),
        ("logistic-cost", lambda *a: cross_entropy(*a, epsilon=1e-5), "clipped"),
        ("logistic-cost", lambda *a: -cross_entropy(*a), "sign is reversed"),
        (
            "logistic-cost",
            lambda t, X, y: len(y) * cross_entropy(t, X, y),
            "factor of n",
        ),
        ("softmax", lambda s: special.softmax(s.clip(-500, 500), axis=1), "clipped"),
        ("softmax", lambda s: np.exp(s) / np.exp(s).sum(axis=1), "keepdims"),
        ("z-score", lambda a, b: (b - a.mean(0)) / (a.std(0) + 1e-8), "epsilon"),
        ("cliff-of-a-line", 17.0, "not one that we recognise"),
    ],
)
def test_a_mistake_is_named_and_none_is_invented(exercise, answer, words):
    feedback = gdlab.check(exercise, answer)
    assert feedback.passed is False
    assert words in feedback.headline


def test_feedback_shows_a_small_input_and_a_section_but_no_solution():
    assert gdlab.check(GRADIENT, lambda *a: -right(*a)).message.splitlines()[1:] == [
        "Input: theta = [1, 1]",
        "Input: X = [[1, 1], [1, 2], [1, 3]]",
        "Input: y = [3, 5, 7]",
        "It gave:  [2, 4.666667]",
        "Expected: [-2, -4.666667]",
        'Reread "The gradient of least squares" in chapter 2.',
    ]
    assert "Expected" not in gdlab.check("cliff-of-a-line", 17.0).message


def test_an_error_quotes_the_learners_own_line_as_text():
    def broken(theta, X, y):
        return np.linalg.inv("<b>")

    feedback = gdlab.check(GRADIENT, broken)
    assert 'of broken: return np.linalg.inv("<b>")' in feedback.message
    assert "&lt;b&gt;" in feedback._repr_html_()


def test_an_endless_loop_is_stopped_outside_the_main_thread(monkeypatch):
    def endless(theta, X, y):
        while True:
            try:
                print("again")
            except Exception:
                continue

    monkeypatch.setattr(calling, "TIME_LIMIT", 0.3)
    before = threading.active_count()
    with ThreadPoolExecutor() as pool:
        assert (
            "never ends" in pool.submit(gdlab.check, GRADIENT, endless).result().message
        )
    assert threading.active_count() == before


def test_an_unknown_id_suggests_the_nearest():
    with pytest.raises(ValueError, match="did you mean 'z-score'"):
        gdlab.check("Z_score", right)
    with pytest.raises(ValueError, match="no automatic check"):
        gdlab.check("normal-equation", right)


def test_progress_shows_the_latest_verdict(capsys):
    for answer, status in [(right, "passed"), (in_place, "wrong")]:
        gdlab.check(GRADIENT, answer)
        gdlab.progress(2)
        assert [status, GRADIENT] in map(
            str.split, capsys.readouterr().out.splitlines()
        )


def test_progress_after_a_restart_says_why_and_what_to_do(capsys, monkeypatch):
    monkeypatch.setattr("gdlab.exercises.checker._latest", {})
    gdlab.progress(2)
    said = capsys.readouterr().out
    assert f"not checked   {GRADIENT}" in said
    assert "restart" in said
    assert "run all the cells" in said
    assert "not attempted" not in said


def test_code_in_a_verdict_is_shown_as_code():
    verdict = gdlab.check("z-score", lambda train, new: None)
    assert "<code>return</code>" in verdict._repr_html_()


def test_a_swapped_pair_is_named():
    pair = gdlab.check("parabola-from-footprints", (6.0, 6.4))
    assert "wrong way round" in str(pair)


def test_the_right_and_the_wrong_parts_are_told_apart():
    def said(*answer):
        return gdlab.check("sweep-by-hand", answer).headline

    assert said(41, 7, 581, 630) == "Part 2 of 4 is wrong. Parts 1, 3 and 4 are right."
    assert said(3, 90, 5, 7).count("is wrong") == 3
    assert said(3, 90, 5, 7).endswith("Part 2 is right.")


@pytest.mark.parametrize(
    ("exercise", "answer", "words"),
    [
        ("row-sums-under-a-penalty", [12, 0.899, 7], "Entries 0 and 1 are right"),
        (GRADIENT, lambda *a: np.r_[5, right(*a)[1:]], "Entry 1 is right"),
        (GRADIENT, lambda t, X, y: right(t, X, y) + (len(y) == 3), "not on this one"),
        (
            "z-score",
            lambda a, b: (b - a.mean(0)) / a[:, 0].std() + (b > 9),
            "Column 0 is right",
        ),
    ],
)
def test_a_mistake_without_a_name_is_narrowed_down(exercise, answer, words):
    assert words in gdlab.check(exercise, answer).headline


CLIFF = 2 * 1.42 / 7.9  # 0.3595


@pytest.mark.parametrize(
    ("exercise", "answer", "words"),
    [
        ("cliff-with-momentum", 0.4, "too few. Give at least 3 significant digits"),
        ("odds-of-a-deeper-bill", 0.9, "too few"),
        ("separable-in-part", (-1.3, 0.45), "too few"),
        ("separable-in-part", (-1.3, 9), "Part 1 of 2 is wrong. The digits are right"),
        ("cliff-with-momentum", 0.25, "cliff of plain descent"),
        ("cliff-with-momentum", CLIFF / 2, "too small by a factor of 2."),
        ("cliff-with-momentum", 2.8, "reciprocal"),
        ("cliff-with-momentum", CLIFF**2, "square root missing"),
        ("cliff-with-momentum", 0.355, "within 3%"),
        ("cliff-with-momentum", "0.36", "but it is text"),
        ("odds-of-a-deeper-bill", 87.1, "too large by a factor of 100."),
        ("odds-of-a-deeper-bill", 0.129, "1 minus"),
        ("slowest-direction", 228, "too large by 1."),
        ("cliff-of-random-rows", 1.81, "5, the length of `x`"),
        ("four-flat-curves", (1, 2, 3, 4), "should be a word"),
    ],
)
def test_a_near_miss_in_a_value_is_described(exercise, answer, words):
    feedback = gdlab.check(exercise, answer)
    assert not feedback.passed
    assert words in feedback.headline


def test_arrays_of_text_serve_as_inputs_and_results():
    def shout(names):
        return np.char.upper(names)

    def in_place(names):
        names[:] = shout(names)
        return names

    examples = [({"names": np.array(["al", "bo"])}, np.array(["AL", "BO"]))]
    assert check_examples("shout", shout, examples).passed
    assert not check_examples("shout", lambda names: names[::-1], examples).passed
    assert "changes its input" in check_examples("shout", in_place, examples).headline


def test_an_unusable_result_is_not_blamed_on_an_exception_in_the_answer():
    def stacked(W1, Theta1, W2, Theta2):
        return np.hstack([W1, W2]), np.vstack([Theta1, Theta2]) / 2

    text = str(gdlab.check("average-two-networks", stacked))
    assert "one row of intercepts" in text
    assert "Your function raises" not in text


def test_large_whole_inputs_are_shown_in_full():
    text = str(gdlab.check("statistics-in-one-pass", mean_square_statistics))
    assert "[1000000001]" in text


def mean_square_statistics(chunks):
    table = np.vstack(list(chunks))
    means = table.mean(axis=0)
    return means, np.sqrt(np.mean(table**2, axis=0) - means**2)


def test_words_are_compared_without_their_case_hyphens_or_underscores():
    assert Tolerance(0, 0).agree(" Poor scaling", "poor-scaling")
    assert Tolerance(0, 0).agree("poor_scaling", "poor scaling")
    assert not Tolerance(0, 0).agree("scaling", "poor-scaling")


def test_entries_out_of_order_are_named():
    def shares(rates):
        return np.array([a * np.prod(1 - rates[k + 1 :]) for k, a in enumerate(rates)])

    def said(change):
        return gdlab.check("who-is-remembered", lambda r: change(shares(r))).headline

    assert "in reverse order" in said(np.flip)
    assert "in another order" in said(lambda right: np.roll(right, 1))
    assert "order" not in said(lambda right: np.flip(right) ** 2)


def test_a_decimal_comma_is_named():
    assert "write a point" in gdlab.check("cliff-of-a-line", (0, 733)).message
