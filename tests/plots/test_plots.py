import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose

import gdlab
from gdlab import plots
from gdlab.plots.sketches import convergence
from tests.helpers import random_regression, three_points


def run_at(rate):
    return gdlab.minimize(three_points(), gdlab.GradientDescent(rate), record_every=3)


def test_the_cost_curve_is_the_gap_against_updates():
    run, ax = run_at(0.1), plt.subplots()[1]
    assert plots.cost_curve(run, -1.0, ax=ax) is ax
    assert_allclose(ax.lines[0].get_xydata(), np.c_[run.steps, run.costs + 1])
    assert ax.get_yscale() == "log"


@pytest.mark.parametrize("rate", [0.1, 0.4, 1e300])
def test_the_path_is_drawn_over_contours_even_if_it_diverges(rate):
    run = run_at(rate)
    ax = plots.contour_path(run)
    assert_allclose(ax.lines[0].get_xydata(), run.path)
    assert ax.collections
    assert ax.get_aspect() == 1


def test_a_contour_joins_equal_costs():
    cost = three_points()
    ax = plots.contours(cost, (-2, 4), (0, 4), levels=[2.0])
    vertices = ax.collections[-1].get_paths()[0].vertices
    assert_allclose([cost.value(theta) for theta in vertices], 2, rtol=0.01)


def test_the_surface_needs_two_weights():
    assert plots.error_surface(three_points(), (0, 2), (0, 4)).name == "3d"
    with pytest.raises(ValueError, match="two weights"):
        plots.error_surface(gdlab.LeastSquares(*random_regression(0)), (0, 1), (0, 1))


def test_the_fit_draws_its_line_and_keeps_a_name_as_text():
    ax = plots.fit(pd.Series([1, 2, 3], name=r"$\bad$"), [3, 5, 7], [1, 2])
    x, y = ax.lines[0].get_data()
    assert_allclose(y, 1 + 2 * x)
    ax.figure.canvas.draw()


def test_labels_of_lines_that_meet_are_moved_apart():
    ax = plt.subplots()[1]
    ax.plot([0, 1], [0, 1], label="first")
    ax.plot([0, 1], [2, 1], label="second")
    labels = plots.label_lines(ax).texts
    ax.figure.draw_without_rendering()
    first, second = map(Text.get_window_extent, labels)
    assert not first.overlaps(second)
    for words in labels:  # each is tied to the end of its own line
        assert words.xy == pytest.approx((1, 1))
        assert words.arrow_patch is not None


def test_every_item_gets_a_colour():
    items, colors = zip(*plots.colored(range(8), plots.SERIES[2]), strict=True)
    assert items == tuple(range(8))
    assert colors[0] == plots.SERIES[2]
    assert set(colors[:6]) == set(plots.SERIES)


@pytest.mark.parametrize("gap", [-0.01, 0, 0.01])
def test_labels_of_points_that_meet_do_not_cover_each_other(gap):
    fig, ax = plt.subplots()
    for place, name in enumerate(["first", "second", "third"]):
        plots.label(name, (0.5, 0.5 + place * gap), ax=ax)
    plots.label("apart", (0.1, 0.5), ax=ax)
    for _ in "12":  # a notebook draws a figure more than once
        fig.draw_without_rendering()
        *close, apart = (words.get_window_extent() for words in ax.texts)
        steps = np.diff(sorted(box.y0 for box in close))
        assert_allclose(steps, apart.height, rtol=0.3)
        assert close[0].y0 == pytest.approx(apart.y0, abs=2)


def test_a_label_that_is_written_twice_shows_once():
    fig, ax = plt.subplots()
    for _ in "12":
        plots.label("start", (0.5, 0.5), ax=ax)
    fig.draw_without_rendering()
    assert_allclose(*(words.get_window_extent() for words in ax.texts))


def test_rounding_errors_are_not_drawn_as_a_broken_bound():
    run, bound = [1, 1e-8, 0, 1e-16, -1e-16], [1, 1e-5, 1e-10, 1e-15, 1e-20]
    ax = convergence.against(range(5), run, bound, ax=plt.subplots()[1])
    assert [np.isfinite(line.get_ydata()).sum() for line in ax.lines] == [2, 3]


def test_the_first_layout_leaves_room_for_a_label_on_a_log_axis():
    figure, (left, right) = plt.subplots(1, 2, layout="constrained")
    left.semilogy([1, 2], [1, 10], label="a rather long name")
    [words] = plots.label_lines(left).texts
    figure.draw_without_rendering()
    assert words.get_window_extent().x1 < right.get_tightbbox().x0


def test_a_minimum_that_the_run_passes_is_not_believed():
    with pytest.warns(UserWarning, match="falls to 1, so 2 is not its minimum"):
        plots.cost_curve([4, 3, 1], minimum=2)


def test_labelled_paths_can_be_told_apart():
    ax = plots.contour_path([[0, 0], [1, 1]], label="one")
    plots.contour_path([[0, 0], [1, 2]], label="two", ax=ax)
    first, second = ax.get_legend_handles_labels()[0]
    assert first.get_color() != second.get_color()
