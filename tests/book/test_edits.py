"""A learner who changes a chapter's numbers still reaches its end, and reads sense.

Each row is an edit that once broke something. Rows with the same first field are made
together, in one run of the cells that they affect; a letter after the chapter's number
starts another run.
"""

from functools import cache

import pytest

from tests.book.editing import run_edited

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
    ("03", "names = datasets.AMES_FEATURES", 'names = ["living_area", "lot_area"]'),
    ("03", "[1e-1, 1e-4, 1e-7, 1e-8]", "[1e-4]"),
    ("03", "[0.99, 1.01]", "[2]"),
    ("03", "[1, 2, 4, 8, 16]", "[3]"),
    ("03", "np.array([4.0, 5])", "np.array([4.0, 5, 10])"),
    ("03", '["bedrooms", "garage_area"]', '["year_built"]'),
    ("03", "n_features=2", "n_features=5"),
    ("03", "(0.25), max_steps=500", "(0.0005), max_steps=30"),
    ("04", "32, gdlab.GradientDescent(0.02)", "2048, gdlab.GradientDescent(3)"),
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
]


@cache
def outcome(run):
    return run_edited(run[:2], [edit for name, *edit in EDITS if name == run])


@pytest.mark.parametrize("run", sorted({name for name, *_ in EDITS}))
def test_a_chapter_survives_its_edits(run):
    assert not outcome(run).faults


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
    ],
)
def test_labels_follow_the_data(run, present, absent):
    assert present <= outcome(run).words
    assert not absent & outcome(run).words


def test_the_prose_admits_that_a_run_never_arrived():
    assert outcome("03").quoted["near_steps"] == "more than 30"
    assert outcome("08").quoted["crossing"] == "at no step"
    assert outcome("09").quoted["gain"] == "an unknown factor"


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
