"""On convex costs with a known minimum, "converged" means being there."""

from itertools import product

import autograd.numpy as anp
import numpy as np
import pytest

import gdlab

# Each takes the cost's greatest curvature near its minimum, and the weights' unit.
METHODS = {
    "descent": lambda L, unit: gdlab.GradientDescent(1 / L),
    "slow descent": lambda L, unit: gdlab.GradientDescent(0.1 / L),
    "frozen descent": lambda L, unit: gdlab.GradientDescent(1e-18 / L),
    "decay": lambda L, unit: gdlab.GradientDescent(gdlab.ExponentialDecay(1 / L, 5)),
    "heavy ball": lambda L, unit: gdlab.HeavyBall(1 / L, 0.5),
    "Nesterov": lambda L, unit: gdlab.Nesterov(1 / L, 0.5),
    "backtracking": lambda L, unit: gdlab.Backtracking(1 / L),
    "AdaGrad": lambda L, unit: gdlab.AdaGrad(3 * unit),
    "RMSProp": lambda L, unit: gdlab.RMSProp(gdlab.ExponentialDecay(unit, 20)),
    "Adam": lambda L, unit: gdlab.Adam(0.3 * unit, 0.7),
    "Newton": lambda L, unit: gdlab.Newton(),
    "L-BFGS": lambda L, unit: gdlab.LBFGS(),
    "proximal": lambda L, unit: gdlab.ProximalGradient(1 / L),
    "frozen proximal": lambda L, unit: gdlab.ProximalGradient(1e-18 / L),
    "FISTA": lambda L, unit: gdlab.AcceleratedProximalGradient(1 / L),
}
KINDS = ["noisy", "exact", "Huber", "function", "exp", "softplus"]


def problem(kind, rng):
    """Return a cost, its minimiser, its curvature there and the unit of its weights."""
    d = rng.choice([1, 3, 15])
    unit, offset = rng.choice([1e-9, 1, 1, 1e9]), rng.choice([0, 0, 1e4, 1e9])
    best = rng.choice([-2.0, 0, 1, 3], d)
    best[0] = 1 + offset
    best *= unit
    if kind in ("exp", "softplus"):
        constant, size = rng.choice([0, -1, 1e9]), rng.choice([1e-12, 1, 1e12])

        def f(theta):
            t = (theta - best) / unit
            terms = anp.exp(t) - t if kind == "exp" else anp.logaddexp(t, -t)
            return size * (anp.mean(terms) + constant)

        return gdlab.Function(f), best, size / unit**2 / d, unit
    X = np.c_[np.ones(60), rng.normal(size=(60, d - 1))]
    if rng.random() < 0.5:  # then the intercept is fitted apart from the slopes
        X[:, 1:] -= X[:, 1:].mean(axis=0)
    noise = rng.normal(size=60) * (kind != "exact")
    y = X @ best + unit * (noise - X @ np.linalg.lstsq(X, noise)[0])
    cost = gdlab.Huber(X, y, 10 * unit) if kind == "Huber" else gdlab.LeastSquares(X, y)
    if kind == "function":
        cost = gdlab.Function(lambda theta: anp.mean((X @ theta - y) ** 2) / 2)
    return cost, best, np.linalg.norm(X, 2) ** 2 / 60, unit


def trial(kind, name, seed):
    """Return a run's status, and whether it is true of where the run ended."""
    rng = np.random.default_rng([seed, KINDS.index(kind), list(METHODS).index(name)])
    cost, best, curvature, unit = problem(kind, rng)
    far = rng.choice([0, 1, 30] if kind == "exp" else [0, 1, 30, 1e9])
    start = best + far * unit * rng.normal(size=best.shape)
    if kind != "exp" and rng.random() < 0.3:
        start = np.zeros(best.shape)
    method = METHODS[name](curvature, unit)
    if isinstance(method, gdlab.ProximalGradient):
        cost = cost + gdlab.L1(0)
    run = gdlab.minimize(cost, method, start, max_steps=rng.integers(10, 200))
    error, rounding = abs(run.theta - best).max(), np.spacing(abs(best).max())
    if run.status != "converged":
        return run.status, error > max(1e-10 * unit, 10 * rounding)
    # With one weight and no cost at the minimum, only its digits can be judged.
    digits = 1e-8 * abs(best).min() if cost.value(best) == 0 else 0
    # A constant of 10⁹ in the cost hides an error of 10⁻³ in its last place.
    hidden = 2e-3 * unit if kind in ("exp", "softplus") else 1e-6 * unit
    return run.status, error < max(hidden, digits, 1000 * rounding)


@pytest.mark.parametrize(("kind", "name"), list(product(KINDS, METHODS)))
def test_converged_means_there_and_there_means_converged(kind, name):
    for seed in range(3):
        status, true = trial(kind, name, seed)
        assert true, (status, seed)


def test_a_weight_thrown_far_up_a_gentle_slope_has_not_converged():
    status, _ = trial("exp", "heavy ball", 46)
    assert status == "max_steps"


@pytest.mark.parametrize("seed", range(100))
def test_many_weights_in_mixed_units_converge_only_at_the_minimum(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 16))
    cost = gdlab.LeastSquares(X, X @ rng.normal(size=16))
    best = gdlab.solve_least_squares(cost.X, cost.y)
    units = 10.0 ** rng.choice([0, 0, 0, -16, -9, -4, 5, 12], 16)
    own = gdlab.Function(
        lambda w: cost.value(w / units), lambda w: cost.gradient(w / units) / units
    )
    start = (best + 0.3 * rng.normal(size=16)) * units
    run = gdlab.minimize(own, gdlab.LBFGS(), start, max_steps=60)
    assert run.status != "converged" or run.costs[-1] < 1e-12
