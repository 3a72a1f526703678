"""Runs from the blind sets that were once given a wrong cause, or none."""

from importlib import import_module

import numpy as np
import pytest

import gdlab
from tests.diagnosis.blind.fifth import costs as fifth
from tests.diagnosis.blind.first import costs as first
from tests.diagnosis.blind.fourth import costs as fourth
from tests.diagnosis.blind.score import Logged
from tests.diagnosis.blind.second import costs as second
from tests.diagnosis.blind.third import costs as third


def diagnose_loop(folder, name):
    cases = import_module(f"tests.diagnosis.blind.{folder}.loops").CASES
    (case,) = (case for case in cases if case.name == name)
    with np.errstate(all="ignore"):  # a broken loop may overflow
        watcher = case.make(gdlab.watch)
    return gdlab.diagnose(watcher)


@pytest.mark.parametrize(
    "make",
    [
        lambda: first.adoption(column=True),
        lambda: second.enzyme(column=True, rate=0.05),
    ],
)
def test_a_broadcast_is_seen_behind_weights_that_are_read_one_by_one(make):
    assert gdlab.diagnose(make()).causes[0] == "shape-mismatch"


def test_a_rule_of_signs_is_neither_uncleared_nor_symmetric():
    causes = gdlab.diagnose(second.lifetimes(fade=1.0, size=0.6)).causes
    assert causes[0] == "step-too-large"


def test_noisy_batches_are_not_taken_for_a_wrong_gradient(torch):
    loops = import_module("tests.diagnosis.blind.second.loops")
    watcher = loops.numpy_linear(gdlab.watch, lr=4e-6, units=300)
    assert gdlab.diagnose(watcher).causes[0] == "poor-scaling"


def test_a_trough_that_slopes_for_ever_is_no_valley():
    assert gdlab.diagnose(first.chain(pinned=False)).causes == ["no-minimum"]


def test_a_wrong_gradient_that_leads_to_overshooting_is_not_blamed_on_the_step(torch):
    loops = import_module("tests.diagnosis.blind.second.loops")
    watcher = loops.numpy_net(gdlab.watch, chain=False)
    assert "step-too-large" not in gdlab.diagnose(watcher).causes


def test_a_fall_from_a_wild_start_is_no_evidence_of_health():
    tail = [0.5 + 3e4 * 0.9**k for k in range(300)]
    assert gdlab.diagnose([9e4, 5e4, 4e4, *tail]).verdict == "unknown"
    assert gdlab.diagnose([9e4, 1e3, 4e4, *tail]).verdict == "unknown"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: third.crop_yield(shuffle=False), "unshuffled"),
        (lambda: third.grape_variety(shuffle=False), "unshuffled"),
        (lambda: third.town_map(spread=0.0), "saddle"),
        (lambda: third.terrain(bias=-2.0), "dead-units"),
        (lambda: fourth.emission_line(first_centre=16), "plateau"),
        (lambda: fourth.emission_line(first_centre=12), "plateau"),
        (lambda: fourth.deep_rings(gain=50.0), "vanishing-gradients"),
        (lambda: fourth.deep_rings(gain=0.1), "vanishing-gradients"),
        (lambda: fourth.deep_rings(gain=10.0), "exploding-gradients"),
        (lambda: fourth.mineral_classifier(shuffle=False), "unshuffled"),
        (lambda: fifth.claims(scale=100.0), "poor-scaling"),
    ],
)
def test_a_cause_is_told_from_its_neighbour(make, cause):
    assert gdlab.diagnose(make(), budget=60).causes[0] == cause


def test_a_dip_that_explains_nothing_is_not_a_healthy_minimum():
    assert gdlab.diagnose(third.spectrum(centre=1.0)).verdict == "unknown"


@pytest.mark.parametrize(("penalty", "verdict"), [(0, "faulty"), (0.02, "healthy")])
def test_separable_classes_are_a_fault_until_a_penalty_acts(torch, penalty, verdict):
    loops = import_module("tests.diagnosis.blind.fourth.loops")
    watcher, _ = loops.numpy_screening(gdlab.watch, penalty=penalty)
    diagnosis = gdlab.diagnose(watcher)
    assert diagnosis.verdict == verdict
    assert diagnosis.causes == ([] if penalty else ["separable"])


@pytest.mark.parametrize(
    ("folder", "name", "causes"),
    [
        ("third", "surface-long-step", ["step-too-large"]),
        ("fourth", "numpy_rents: rate past the limit", ["step-too-large"]),
        ("fourth", "sensor: no decay", ["noise-floor"]),
        ("fifth", "ratings: constant step", ["noise-floor"]),
        ("fifth", "rents: raw units", ["poor-scaling"]),
        ("fifth", "tower: wide start", ["exploding-gradients"]),
        ("sixth", "tower-large-start", ["exploding-gradients"]),
        ("sixth", "sensor-negated", ["no-minimum"]),
        ("sixth", "ratings-rank", ["overfitting"]),
        ("sixth", "echo-slow", []),
        ("sixth", "scratch-summed", []),
        ("sixth", "scratch-sigmoid-slope", []),
        ("sixth", "ratings-unmasked", []),
        ("seventh", "playlists anneal=False", ["noise-floor"]),
        ("seventh", "enzyme_kinetics lr=0.001", ["step-too-small"]),
        ("seventh", "delivery_times column_target=True", []),
        ("seventh", "matching_views bare_exponential=True", ["unstable-formula"]),
        ("ninth", "whale_position(lr=0.003)", ["step-too-small"]),
        ("ninth", "pipe_bursts(scale=False)", []),
        ("ninth", "tide_gauge(size=1)", []),
        ("ninth", "bakery_demand(decay=False)", []),
        ("tenth", "ratings-wrong-gradient", []),
        ("tenth", "digits-backprop-wrong-gradient", []),
        ("tenth", "friedman-variance-no-minimum", []),
        ("tenth", "friedman-tube-unstable-formula", ["unstable-formula"]),
        ("tenth", "waves-rnn-exploding-gradients", ["exploding-gradients"]),
        ("tenth", "cars-gradients-not-cleared", ["gradients-not-cleared"]),
    ],
)
def test_a_broken_loop_gets_its_cause_or_none(torch, folder, name, causes):
    diagnosis = diagnose_loop(folder, name)
    assert diagnosis.causes == causes
    assert diagnosis.verdict != "healthy"


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("sixth", "encoder-fast"),
        ("sixth", "attention-fast"),
        ("seventh", "concrete_strength lr=0.5"),
        ("seventh", "pulse_widths lr=0.3"),
    ],
)
def test_a_wild_run_is_blamed_on_its_step(torch, folder, name):
    # These runs are chaotic: how many units die depends on the processor's rounding.
    causes = diagnose_loop(folder, name).causes
    assert causes in (["step-too-large"], ["step-too-large", "dead-units"])


@pytest.mark.parametrize("rate", [3e-4, 1e-3, 3e-3, 1e-2])
def test_a_run_that_only_looks_level_beside_its_start_is_not_healthy(torch, rate):
    loops = import_module("tests.diagnosis.blind.eighth.loops")
    watcher, error = loops.dose_response(gdlab.watch, lr=rate)
    assert error > 2 * 0.0025  # twice the noise
    assert gdlab.diagnose(watcher).verdict != "healthy"


@pytest.mark.parametrize("start", [0.5, 1.0, 2.0])
def test_a_bias_whose_slope_cancels_is_no_sign_of_large_features(torch, start):
    loops = import_module("tests.diagnosis.blind.eighth.loops")
    assert gdlab.diagnose(loops.moons(gdlab.watch, start)[0]).verdict == "healthy"


def test_a_verdict_says_if_the_gradient_was_not_tested(torch):
    loops = import_module("tests.diagnosis.blind.sixth.loops")
    in_batches, whole = loops.scratch(gdlab.watch)[0], loops.ratings(gdlab.watch)[0]
    assert "not tested" in gdlab.diagnose(in_batches).summary
    assert "not tested" not in gdlab.diagnose(whole).summary


def test_sizes_from_a_users_own_backward_are_not_trusted(torch):
    loops = import_module("tests.diagnosis.blind.fifth.loops")
    diagnosis = gdlab.diagnose(loops.coder(gdlab.watch, slip=True)[0])
    assert diagnosis.verdict == "unknown"
    assert "Swish.backward" in diagnosis.summary


def test_a_log_that_creeps_to_zero_is_in_doubt(torch):
    loops = import_module("tests.diagnosis.blind.fourth.loops")
    diagnosis = gdlab.diagnose(loops.numpy_screening(Logged, penalty=0)[0].rows)
    assert diagnosis.verdict == "unknown"
    assert "separable" in diagnosis.summary
