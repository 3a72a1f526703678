import dataclasses

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gdlab
from gdlab import GradientDescent, LeastSquares, minimize
from tests.helpers import random_regression, three_points


def test_all_weights_move_at_once():
    run = minimize(three_points(), GradientDescent(0.1), max_steps=1)
    assert_allclose(run.path, [[0, 0], [0.5, 17 / 15]])


@pytest.mark.parametrize("batch_size", [None, 2])
def test_each_record_is_its_own_and_has_its_own_full_cost(batch_size):
    cost = three_points()
    run = minimize(cost, GradientDescent(0.1), max_steps=5, batch_size=batch_size)
    assert len(np.unique(run.path, axis=0)) == len(run.path) >= 4
    assert_array_equal(run.costs, [cost.value(theta) for theta in run.path])


def test_an_integer_start_moves():
    start = np.array([0, 0])
    run = minimize(three_points(), GradientDescent(0.01), start, max_steps=20_000)
    assert_allclose(run.theta, [1, 2], atol=1e-5)


def test_duplicating_every_row_changes_nothing():
    once = three_points()
    twice = LeastSquares(np.tile(once.X, (2, 1)), np.tile(once.y, 2))
    run = minimize(twice, GradientDescent(0.1), tol=0)
    assert_allclose(run.path, minimize(once, GradientDescent(0.1), tol=0).path)
    assert_allclose(run.theta, [1, 2], atol=1e-4)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({"record_every": 10}, [0, 10, 20, 25]),
        ({"batch_size": 4}, [0, 10, 20, 25]),
        ({"batch_size": 4, "record_every": 12}, [0, 12, 24, 25]),
        ({"batch_size": 41}, list(range(26))),
    ],
)
def test_recording_keeps_the_last_step(options, steps):
    cost, method = LeastSquares(*random_regression(0)), GradientDescent(0.01)
    run = minimize(cost, method, max_steps=25, **options)
    whole = minimize(cost, method, max_steps=25, **options | {"record_every": 1})
    assert run.steps.tolist() == steps
    assert_array_equal(run.path, whole.path[steps])


def test_a_run_of_no_steps():
    run = minimize(three_points(), GradientDescent(0.1), max_steps=0)
    assert (run.status, run.n_steps, len(run.path)) == ("max_steps", 0, 1)


def test_a_stream_loses_no_batch_and_keeps_a_bounded_record():
    stream = iter([three_points()] * 1003)
    method = GradientDescent(0.1)
    run = minimize(three_points(), method, stream=stream, max_steps=1000, tol=0)
    assert len(list(stream)) == 3
    assert len(run.path) == 101
    assert_array_equal(run.theta, minimize(three_points(), method, tol=0).theta)


def test_a_short_stream_ends_the_run():
    run = minimize(three_points(), GradientDescent(0.1), stream=[three_points()] * 7)
    assert (run.status, run.n_steps) == ("max_steps", 7)


def test_a_run_is_immutable_and_reads_briefly():
    run = minimize(LeastSquares(*random_regression(0, d=30)), GradientDescent(0.1))
    with pytest.raises(dataclasses.FrozenInstanceError):
        run.status = "converged"
    with pytest.raises(ValueError, match="read-only"):
        run.theta[0] = 1
    assert f"{run.n_steps} steps" in repr(run)
    assert len(repr(run)) < 300


def test_the_bar_shows_only_when_asked_for(capsys):
    minimize(three_points(), GradientDescent(0.1), max_steps=20)
    assert capsys.readouterr() == ("", "")
    minimize(three_points(), GradientDescent(0.1), max_steps=20, progress=True)
    assert "20/20" in capsys.readouterr().err


def test_a_point_handed_back_is_not_evaluated_again():
    class Halve(gdlab.Optimizer):
        def update(self, objective, point, state, k):
            return objective.at(point.theta / 2), state

    seen = []
    cost = gdlab.Function(lambda w: seen.append(w.item()) or 1.0, np.sign)
    steps = gdlab.descend(cost, Halve(), [8])
    assert [next(steps).theta.item() for _ in range(3)] == seen == [8, 4, 2]


@pytest.mark.parametrize(
    "method", [GradientDescent(0.1), gdlab.Backtracking()], ids=repr
)
@pytest.mark.parametrize("one_cost", [False, True])
def test_a_stream_may_refill_one_buffer(method, one_cost):
    X, y = random_regression(0)
    chunks = list(zip(np.split(X, 10), np.split(y, 10), strict=True))

    def refilled():
        rows, targets = np.zeros((4, 4)), np.zeros(4)
        shared = LeastSquares(rows, targets)
        for rows[:], targets[:] in chunks:
            yield shared if one_cost else LeastSquares(rows, targets)

    streams = refilled(), (LeastSquares(*chunk) for chunk in chunks)
    runs = [minimize(LeastSquares(X, y), method, stream=s) for s in streams]
    assert_array_equal(runs[0].path, runs[1].path)


@pytest.mark.parametrize("start", [1.0, [1, 2], [1, 2, 3]])
def test_an_update_that_forgets_its_state_is_told_so(start):
    class Forgetful(gdlab.Optimizer):
        def update(self, objective, point, state, k):
            return point.theta - 0.1 * point.gradient

    bowl = gdlab.Function(lambda t: np.sum(t**2), lambda t: 2 * t)
    with pytest.raises(ValueError, match="return new_weights, state"):
        gdlab.minimize(bowl, Forgetful(), start)


def test_a_start_outside_a_box_is_told_so():
    boxed = three_points() + gdlab.Box(1, 2)
    with pytest.raises(ValueError, match="start must lie inside Box"):
        gdlab.minimize(boxed, gdlab.ProximalGradient(0.1))
