"""A learner who changes a chapter's numbers still reaches its end, and reads sense.

Each row is an edit that once broke something. Rows with the same first field are made
together, in one run of the cells that they affect; a letter after the chapter's number
starts another run.
"""

from functools import cache

import numpy as np
import pytest

from tests.book.editing import cells_of, run_edited, shared_and_set_twice
from tests.helpers import CHAPTERS

EDITS = [
    ("01", '"living_area", "bedrooms"]]', '"living_area", "bedrooms", "lot_area"]]'),
    ("01", "(2200, 2500)", "(6000, 7000)"),
    ("01", "logspace(0, -7, 120)", "logspace(0, -12, 120)"),
    ("02", "(0.1, 0.5, 0.85, 1.05)", "(0.1, 1.0, 1.2, 0.3, 0.5)"),
    ("02", "path = [0.0]", "path = [5.0]"),
    ("02", "alpha, steps = 0.25, 20", "alpha, steps = 3, 50"),
    ("02", "(0.1, 0.57, 0.59), ames", "(50,), ames"),
    ("02", "GradientDescent(0.02)", "GradientDescent(0.01)"),
    ("02", "(-0.15, 1.5, 0.0)", "(1.5, 5)"),
    ("02", "([0, 1], [0.1, -1])", "([0.01, 1],)"),
    ("02", "([0, 0, 0], [0, 5, -5])", "([0, 0, 0],)"),
    ("02b", "(0.1, 0.5, 0.85, 1.05)", "(1, 1.01)"),
    ("02b", "alpha, steps = 0.25, 20", "alpha, steps = 0.05, 3"),
    ("02b", "two_rates = (0.57, 0.59)", "two_rates = (0.3, 0.59)"),
    ("03", "names = datasets.AMES_FEATURES", 'names = ["living_area", "lot_area"]'),
    ("03", "[1e-1, 1e-4, 1e-7, 1e-8]", "[1e-4]"),
    ("03", "[0.99, 1.01]", "[2]"),
    ("03", "[1, 2, 4, 8, 16]", "[3]"),
    ("03", "np.array([4.0, 5])", "np.array([4.0, 5, 10])"),
    ("03", '["bedrooms", "garage_area"]', '["year_built"]'),
    ("03", "n_features=2", "n_features=5"),
    ("03", "(0.25), max_steps=500", "(0.0005), max_steps=30"),
    ("03b", "[3.0, 5, 7]", "[10.0, 8, 6]"),
    ("03b", "[0.99, 1.01]", "[0.5, 1.0, 1.2]"),
    ("03b", "[1e-1, 1e-4, 1e-7, 1e-8]", "[1e-1, 1e-4, 1e-8, 1e-7]"),
    ("03b", "to_numpy() / 1000", "to_numpy() / 100"),
    ("04", "32, gdlab.GradientDescent(0.02)", "2048, gdlab.GradientDescent(3)"),
    ("04d", 'drop(columns="visits")', 'drop(columns=["visits", *health.columns[1:6]])'),
    ("04", "[1, 4, 16, 64, 256]", "[1, 10]"),
    ("04", "[500, 16, 1]", "[8]"),
    ("04", "steps=2000, runs=1000", "steps=400, runs=10"),
    ("04", '"constant": lambda k: 0.1', '"wild": lambda k: 5'),
    ("04", "for b in 32, 1024:", "for b in [8]:"),
    ("04", "[1, 32, 1024, n]", "[4096]"),
    ("05", '"body_mass_g"]]', '"body_mass_g", "bill_length_mm"]]'),
    ("05", "order[:233], order[233:]", "order[:100], order[100:]"),
    ("05", "costs = 2.5,", "costs = 500,"),
    ("05", "(alpha), max_steps=5000", "(alpha), max_steps=50"),
    ("05", "(axes[1], 4)", "(axes[1], 0.25)"),
    ("05", "max_steps=5000, tol=1e-3", "max_steps=50, tol=1e-3"),
    ("05", "(0.75), max_steps=5000", "(0.75), max_steps=50"),
    (
        "05",
        "blobs, GradientDescent(0.1), max_steps=10_000",
        "blobs, GradientDescent(1)",
    ),
    ("05", "[0, 0, 1, 1])", "[0, 1, 0, 1])"),
    ("06", "[2.0, 1.0, -1.0]", "[20.0, 1.0, -1.0, 3.0]"),
    ("06", "(0.6, 0.3, 0.1), (0.2, 0.3, 0.5)", "(0.5, 0.5, 0), (0, 0.5, 0.5)"),
    ("06", "penalty, GradientDescent(3.0)", "penalty, GradientDescent(3000.0)"),
    ("06", "0.01, 0.001, 0.0001, 0:", "1, 0.1, 0.01, 0.001, 0:"),
    ("06", '"max_steps": 2500', '"max_steps": 30'),
    ("07", '["J", "w3", "w2", "w1", "w4"]', '["J", "w3", "w4", "w2", "w1"]'),
    ("07", "for _ in range(3):", "for _ in range(4):"),
    ("07", "degree = 4.0, 2.0, 5", "degree = 1e5, 2.0, 5"),
    ("07", "GradientDescent(0.1), np", "GradientDescent(0.5), np"),
    ("08", "follow(cost, 1 / curvatures", "follow(cost, 1000 / curvatures"),
    ("08", "L=1.2, mu=0.2", "L=1.2, mu=0"),
    ("08", "1 / 1.2, 300, 7.0", "1 / 1.2, 100, 2.0"),
    ("08", "flat_bottom, 1.0, 1000", "flat_bottom, 1.0, 200"),
    ("08", "alpha = 1 / (2 * L_max)", "alpha = 200 / L_max"),
    ("09", "(0, 0.8, 0.95)", "(0.5,)"),
    ("09", "(0.1, 0.49, 0.9)", "(0.95, 1.1)"),
    ("09", "steps=12_500", "steps=300"),
    ("09", "[(0.02, 0), (0.02, 0.9), (0.002, 0.9)]", "[(0.5, 0.99)]"),
    ("09", "HeavyBall(1 / 9, 4 / 9)", "HeavyBall(1000, 4 / 9)"),
    ("09", "Nesterov(1 / L)", "Nesterov(2 / L)"),
    ("09", "np.full(5, 2.0)", "np.full(5, 10.0)"),
    ("10", "(100, 10, decaying)", "(1000, 100, 0.03, decaying)"),
    ("10", "max_steps=2000", "max_steps=50"),
    ("10", "(3, 30, 300)", "(100,)"),
    ("10", "max_steps=300, tol=0", "max_steps=20, tol=0"),
    ("10", "0, -3, 40)", "0, -1, 3)"),
    ("11", "narrow = eight_runs(units=2)", "narrow = eight_runs(units=3)"),
    ("11", "1.5 * np.tanh(1.5 * x)", "1 + 0 * x"),
    ("11", "max_steps=150", "max_steps=5"),
    ("11", '    "zero": np.zeros(4810),\n', ""),
    ("11", "[-1.2, 1.82], [-1.2, 1.81176]", "[[0, 0]]"),
    ("11", "epochs=50", "epochs=2"),
    ("11", "[0.01, 0.03, 0.1, 0.3, 1, 3, 10]", "[0.1, 1e6]"),
    ("11", "rate, 20, method", "rate, 1, method"),
    ("11", "for seed in range(5)", "for seed in range(2)"),
    ("11", "rate, 20)", "rate, 1)"),
    ("12", ', "second_floor_area"]]', "]]"),
    ("12", "(1), max_steps=3000", "(1), max_steps=30"),
    ("12", "miscopied, GradientDescent(0.02)", "miscopied, GradientDescent(2)"),
    ("12", "for _ in range(3):", "for _ in range(1):"),
    ("12", "np.array([4.0, 5])", "np.array([4.0, 5, 6])"),
    ("12b", "[3.0, 5, 7]", "[10.0, 8, 6]"),
    ("13", "N_SAMPLES = 200", "N_SAMPLES = 0"),
    ("13", "(0.0, 1 / len(y_train))", "(0.1,)"),
    ("14", "DEPTH = 30", "DEPTH = 6"),
    ("14", "WIDTH = 64", "WIDTH = 20"),
    ("14", "in (2, DEPTH)", "in (2, 3, DEPTH)"),
    ("14", "max_steps=96", "max_steps=16"),
    ("14", "HE = np.sqrt(2 / WIDTH)", "HE = 0.0"),
    ("14", "SEEDS = range(3)", "SEEDS = [4]"),
    ("14", '    "batch norm": batch_norm,\n', ""),
    ("14", "[0.01, 0.03, 0.1, 0.3, 1, 3]", "[30]"),
    ("14", "range(32, len(X), 32)", "range(600, len(X), 600)"),
    ("15", "STEPS = 200", "STEPS = 45"),
    ("15", "SEEDS = range(3)", "SEEDS = range(1)"),
    ("15", "in (0.001, 1000)", "in (1,)"),
    ("15", '    "straight": 1 - done,\n', ""),
    ("15", "np.geomspace(0.01, 1, 100)", "np.geomspace(1, 10, 5)"),
    ("15", "range(2401)", "range(201)"),
    ("15", "(0.7, 1.2)", "(0.1, 30)"),
    ("15", "{0: [], 40: []}", "{0: [], 10: [], 20: []}"),
    ("15", "in (None, 1.0)", "in (None, 1.0, 100)"),
    ("15", '    "no fall": lambda peak: recipe(peak, fall=False),\n', ""),
    ("15", "[0.001, 0.003, 0.01, 0.03, 0.1]", "[1e4]"),
    ("16", "np.arange(2, 10), 0.1", "np.arange(5, 7), 0.9"),
    ("16", "min(b / 3, 14)", "1e4"),
    ("16", "(4, 16, 64, 256, 1024)", "(32, 2048)"),
    ("16", "range(301)", "range(31)"),
    ("16", '    "bfloat16": (bfloat16,),\n', ""),
    ("16", "(float16, 2**16)", "(float16, 2**40)"),
    ("17", "n, d, rng = 15, 200", "n, d, rng = 12, 10"),
    ("17", "[[1, 3]], [10]", "[[1, 1]], [4]"),
    ("17", "alpha, grid = 0.01", "alpha, grid = 1.0"),
    ("17", '"bill_depth_mm"]', '"bill_length_mm"]'),
    ("17", '== "Gentoo"', '== "Adelie"'),
    ("17", "max_steps=10_000", "max_steps=50"),
    ("17", "max_steps=100, tol=0", "max_steps=2, tol=0"),
    ("17", "[0.5, 2, 8, 32]", "[0.001, 1e5]"),
    ("17", "sizes = 1, 10", "sizes = 0.1, 1, 3"),
    ("17", "for seed in range(3)", "for seed in range(2)"),
    ("17", "35, 50, 70, 85, 95, 100, 105, 120, 150, 250, 600, 2000", "300"),
    ("18", "np.geomspace(1e-4, 1, 200)", "np.geomspace(1e-4, 1e20, 25)"),
    ("18", "steps=2000", "steps=30"),
    ("18", "PEAK = 0.01", "PEAK = 1e4"),
    ("18", "CONTEXT = 8", "CONTEXT = 3"),
    ("18", "for seed in range(3)]", "for seed in range(1)]"),
    ("18", "32, 64, 700", "8, 8, 20"),
    ("18", "[0.003, 0.01, 0.03, 0.1]", "[1e4]"),
    ("18", "in (1, 2, 3)", "in (1, 2)"),
    ("18", '"call me ishmael. "', '"Whale ahoy~"'),
    ("18", "(0.1, 0.8, 2)", "(0, 1)"),
    ("06c", "K = 3", "K = 4"),
    ("06c", "0.01, 0.001, 0.0001, 0:", "0.1, 0.01, 0.001, 0:"),
    ("15c", "0.01]), 0.1", "0.01]), 0.3"),
    ("08c", "safe_rate = 1 / L", "safe_rate = 0.5 / L"),
    ("08c", "epsilon = 1e-9", "epsilon = 1e-6"),
    (
        "01b",
        'houses["living_area"], houses["price"]',
        'houses["living_area"], houses["price"] / 2',
    ),
    ("01b", "[0.3, 1.7, -0.9]", "[0, 2, -1]"),
    ("06d", "K = 3", "K = 2"),
    ("12b", "GradientDescent(1e-7)", "GradientDescent(4e-7)"),
    ("19", "steps=320", "steps=20"),
    ("19", "in range(3)", "in range(1)"),
    (
        "17s",
        '"flipper_length_mm", "bill_depth_mm"]',
        '"flipper_length_mm", "bill_length_mm"]',
    ),
    ("19", "steps=480", "steps=20"),
    ("19", "factors = (1, 10)", "factors = (1, 3, 100)"),
    ("19", '"ABCDF"', '"EF"'),
    ("19", "drill_rows = 32", "drill_rows = 8"),
    ("19", "depth=8, gain=16", "depth=30, gain=1e30"),
    ("19", "steps=1200", "steps=20"),
]


@cache
def outcome(run):
    return run_edited(run[:2], [edit for name, *edit in EDITS if name == run])


@pytest.mark.parametrize("run", sorted({name for name, *_ in EDITS}))
def test_a_chapter_survives_its_edits(run):
    assert not outcome(run).faults


@pytest.mark.parametrize(
    ("chapter", "old", "new"),
    [
        ("14", "WIDTH = 64", "WIDTH = 16"),  # an example's activations are all zero
        ("16", "(2, 10), 0.1", "(2, 10), 0.02"),  # a batch size never arrives
    ],
)
def test_an_edit_draws_no_warning_from_numpy(chapter, old, new):
    with np.errstate(divide="raise", invalid="raise"):
        assert not run_edited(chapter, [(old, new)]).faults


def test_titles_follow_the_rates():
    titles = {"bouncing\nα = 1.0", "divergent\nα = 1.2", "steady\nα = 0.3"}
    assert titles <= outcome("02").words


@pytest.mark.parametrize(
    ("run", "present", "absent"),
    [
        ("02", {"local minimum", "diverges"}, {"global minimum", "saddle"}),
        ("03", {"× 3", "α = 10⁻⁴", "All 30 steps"}, {"within 1% of $J^*$"}),
        ("04", {"2048 rows a step", "b = 8"}, {"32 rows a step"}),
        ("05", {"Divided by 0.25", "With the other features at their means"}, set()),
        ("06", {"area ∞", "area 0.69"}, set()),
        ("07", {"After $w_2$, $w_1$: all is well", "derivative 4"}, set()),
        ("09", {"ringing, β = 0.95", "divergent, β = 1.1"}, set()),
        ("10", {"α = 1000", "α = 0.03"}, {"α = 10"}),
        ("04d", {"log_coinsurance component (visits)"}, {"disease component (visits)"}),
        ("11", {"3 units", "from (0, 0)"}, {"2 units", "zero", "saddle"}),
        ("15", {"warm-up of 10", "clipped at 100"}, {"no fall"}),
        ("17", {"From zero: diverged", "3 times as large"}, {"10 times as large"}),
        ("17", {"weights of length √8"}, {"weights of length √10"}),
        ("17", {"Adelie", "others"}, {"Gentoo"}),
        ("16", {"2 of 2 sizes did not arrive in time"}, set()),
        ("17s", {"normalised margin"}, {"maximum margin"}),
        ("19", {"α = 0.833", "α = 0.025"}, {"α = 0.25"}),
    ],
)
def test_labels_follow_the_data(run, present, absent):
    assert present <= outcome(run).words
    assert not absent & outcome(run).words


def test_the_prose_admits_that_a_run_never_arrived():
    assert outcome("03").quoted["near_steps"] == "more than 30"
    assert outcome("08").quoted["crossing"] == "at no step"
    assert outcome("09").quoted["gain"] == "an unknown factor"
    assert outcome("10").quoted["plain_steps"] == "more than 20"
    assert outcome("16").quoted["hard_bend"] == "(no result)"
    assert outcome("18").quoted["first_text"] == "(the run diverged)"


@pytest.mark.parametrize(
    ("run", "statement"),
    [
        ("02b", "the two rates are 0.57 and 0.59"),
        ("02b", "the cost falls, and then levels out"),
        ("06c", "there are three classes"),
        ("04", "the small batches hold 32 rows"),
        ("04d", "there are nine features"),
        ("11", "the network has two hidden units"),
        ("10", "the middle threshold is 30 thousand dollars"),
        ("11", "the three starts are zero, equal and random"),
        ("14", "the networks have two and thirty hidden layers"),
        ("16", "each format is run with its safeguard and without"),
        ("17", "there are fifteen points"),
        ("03b", "the training rows are x = 1, 2, 3 and y = 3, 5, 7"),
        ("03b", "the runs are 1% below 2/L and 1% above it"),
        ("03b", "the raw run lasted ten thousand steps"),
        ("03b", "area is in thousands of square feet"),
        ("01b", "the target is the price, in thousands of dollars"),
        ("14", "each layer has 64 units"),
        ("18", "the network sees eight characters"),
        ("12b", "the smallest patient has x = (1, 2, 3) and y = (3, 5, 7)"),
    ],
)
def test_prose_that_cannot_follow_an_edit_says_so(run, statement):
    assert f"It says: {statement}" in outcome(run).printed


def test_a_factor_just_past_the_limit_is_not_rounded_to_it():
    assert outcome("02b").quoted["factors_text"] == "−1, −1.02"


def test_the_line_of_chapter_03_follows_its_targets():
    assert "keep the predictions on the line" not in outcome("03b").printed


def test_chapter_03_shows_that_its_last_run_diverged():
    words = outcome("03b").words
    assert {"α = 10⁻⁷", "Diverged at step 5", "As given: κ = 2,473"} <= words
    assert not any("e+0" in word for word in words)


@pytest.mark.parametrize(
    ("run", "line"),
    [
        ("06c", "log 4 = 1.386"),
        ("06c", "γ = 0.1     converged"),
        ("08c", "promise kept at every step: True"),
        ("08c", "steps to come within 1e-06: 937 promised"),
        ("12b", "at 4e-07: weights"),
        ("15c", "predicted [0.77 0.77 0.77]"),
    ],
)
def test_what_is_printed_follows_an_edit(run, line):
    assert line in outcome(run).printed


def test_a_claim_that_still_holds_is_silent():
    printed = outcome("02").printed
    assert "It says: there are five runs" in printed
    assert "each step multiplies" not in printed  # from another start
    assert "when the run ends" not in printed  # at a slower rate


def test_nonsense_is_noticed():
    far = "ax.text(99, 0, 'far')"
    edits = [("ax.label_outer()", far), ("factors = [1 -", "factors = [np.nan -")]
    faults = " ".join(run_edited("02", [*edits, (", 0.5, 0.85, 1.05", ",")]).faults)
    assert "far outside" in faults
    assert "factors_text is nan" in faults


@pytest.mark.parametrize("chapter", [path.name[:2] for path in CHAPTERS])
def test_a_cell_run_again_after_run_all_finds_the_values_that_it_had(chapter):
    assert not shared_and_set_twice(cells_of(chapter))


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["a = 1", "print(a)", "a = 2"], {"a"}),
        (["for a in 1, 2: pass", "a = 1", "print(a)"], {"a"}),
        (["a = 1\ndef f(): return a", "f()", "a = 2"], {"a"}),
        (["a = 1\nprint(a)", "a = 2\nprint(a)"], set()),
    ],
)
def test_only_a_name_that_passes_between_cells_must_be_set_once(cells, names):
    assert shared_and_set_twice(cells) == names
