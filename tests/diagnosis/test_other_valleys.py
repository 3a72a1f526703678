"""Fits that converge, but to the wrong frequency, peak or side."""

import autograd.numpy as anp
import numpy as np
import pytest

import gdlab

T = np.linspace(0, 10, 200)
BEACONS = np.array([[-4, 0], [-1, 0.8], [2, 0], [5, 1], [8, 0.2], [10, 1.2]])


def tones(p):
    return p[0] * anp.sin(p[1] * T) + p[2] * anp.sin(p[3] * T)


def echo(p):
    return p[0] * anp.exp(-((T - p[1]) ** 2) / 3) * anp.cos(5 * (T - p[1]))


def ranges(p):
    return anp.sqrt(anp.sum((BEACONS - p) ** 2, axis=1))


FITS = [
    (tones, [2, 1.1, 0.8, 3.1], [2, 1.1, 0.1, 6]),
    (echo, [2, 5.3], [1, 4]),
    (ranges, [3, 6], [3, -5]),
]


def diagnosed(model, truth, start, seed):
    clean = model(np.array(truth, dtype=float))
    y = clean + 0.1 * np.random.default_rng(seed).normal(size=clean.shape)
    cost = gdlab.Function(lambda p: anp.mean((model(p) - y) ** 2))
    return gdlab.diagnose(gdlab.minimize(cost, gdlab.LBFGS(), start), budget=60)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("model", "truth", "start"), FITS)
def test_a_far_better_minimum_is_found_and_named(model, truth, start, seed):
    diagnosis = diagnosed(model, truth, start, seed)
    assert diagnosis.verdict == "unknown"
    assert "poor local minimum" in diagnosis.summary
    named = diagnosis.summary.partition("[")[2].partition("]")[0].split(",")
    fitted = model(np.array(named, dtype=float))
    assert fitted == pytest.approx(model(np.array(truth, dtype=float)), abs=0.3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("model", "truth"), [fit[:2] for fit in FITS])
def test_the_best_minimum_stays_healthy(model, truth, seed):
    assert diagnosed(model, truth, 1.01 * np.array(truth), seed).verdict == "healthy"


@pytest.mark.parametrize("offset", [0, 1000])
@pytest.mark.parametrize("start", [0.0, 10.0])
def test_a_valley_that_looks_convex_from_close_by_is_compared_too(offset, start):
    x = np.r_[np.linspace(-0.5, 0.6, 6), np.linspace(11, 13, 20)] + start
    cost = gdlab.Function(lambda p: offset + anp.sum(anp.log1p((x - p[0]) ** 2)))
    diagnosis = gdlab.diagnose(gdlab.minimize(cost, gdlab.Newton(), [start]))
    assert diagnosis.verdict == "unknown"
    assert "poor local minimum" in diagnosis.summary


def test_of_two_perfect_fits_neither_is_poor():
    cost = gdlab.Function(lambda p: (p[0] ** 2 - 2) ** 2 + (p[0] * p[1] - 1) ** 2)
    run = gdlab.minimize(cost, gdlab.GradientDescent(0.02), [1.0, 1.0], max_steps=300)
    assert gdlab.diagnose(run).verdict == "healthy"
