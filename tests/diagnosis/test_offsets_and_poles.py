"""A verdict must not turn on an origin, a constant, a sum, or ground beyond a pole."""

import autograd.numpy as anp
import numpy as np
import pytest
from autograd import grad, hessian
from autograd.scipy.special import logsumexp

import gdlab
from gdlab import LBFGS, Adam, Function, GradientDescent, minimize
from tests.diagnosis.score import paste

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(400, 4)), RNG.normal(size=400)
X -= X.mean(0)


def diagnose(cost, method, start, **settings):
    run = minimize(Function(cost), method, start, **settings)
    return gdlab.diagnose(run, budget=np.inf)


@pytest.mark.parametrize("origin", [0, 1e3, 1e5, 1e7])
@pytest.mark.parametrize("noise", [0, 5])
def test_the_origin_of_a_weight_changes_no_verdict(origin, noise):
    def cost(w):
        return anp.mean((w[0] - origin - noise * NOISE) ** 2)

    assert diagnose(cost, GradientDescent(1e-5), [origin - 25.0]).causes == [
        "step-too-small"
    ]
    for start in origin - 25.0, -1.0:
        arrived = diagnose(cost, GradientDescent(0.1), [start])
        assert arrived.verdict == "healthy"
        assert ("minimum is 0" in arrived.summary) == (noise == 0)


def test_a_run_that_wanders_far_from_tiny_weights_is_not_healthy():
    t = np.linspace(0, 5e-3, 50)
    current = 2e-6 * np.exp(-t / 1e-3) + 2e-8 * NOISE[:50]

    def cost(w):
        return anp.mean((w[0] * anp.exp(-t / w[1]) - current) ** 2)

    assert diagnose(cost, Adam(0.01), [1e-6, 3e-3]).verdict == "faulty"


@pytest.mark.parametrize("constant", [-1e3, 1e3])
@pytest.mark.parametrize(("rate", "verdict"), [(1e-4, "unknown"), (0.1, "healthy")])
def test_a_large_constant_hides_no_slow_run(constant, rate, verdict):
    def cost(w):
        return constant + anp.sum((w - 2) ** 2)

    assert diagnose(cost, GradientDescent(rate), [1.5, 2.3]).verdict == verdict


@pytest.mark.parametrize(
    ("cost", "start"),
    [
        (lambda w: w[0] + 1 / w[0], [2.0]),
        (lambda w: w[0] * w[1] + 8 / w[0] + 8 / w[1], [1.0, 1.5]),
        (lambda r: 1000 * anp.exp(-r[0] / 0.3) - 30 / r[0] ** 6, [3.0]),
    ],
)
def test_a_minimum_is_no_plateau_for_what_lies_beyond_a_pole(cost, start):
    diagnosis = diagnose(cost, LBFGS(), start)
    assert diagnosis.verdict == "healthy"
    assert "local one" in diagnosis.summary


def test_a_step_too_large_is_not_cured_by_crossing_a_pole():
    tank = Function(lambda r: 754 * r[0] ** 2 + 8000 / r[0])
    run = minimize(tank, GradientDescent(0.001), [4.0])
    first = gdlab.diagnose(run, budget=np.inf).findings[0]
    assert first.cause == "step-too-large"
    best = (8000 / 2 / 754) ** (1 / 3)
    assert paste(first.cure, run)["cured"].theta == pytest.approx([best])


def test_a_cure_does_not_end_in_a_variance_of_zero():
    x = np.r_[
        np.random.default_rng(10).normal(55, 6, 100),
        np.random.default_rng(11).normal(80, 6, 170),
    ]

    def cost(w):
        a, b = (
            -anp.logaddexp(0, sign * w[4]) - s - ((x - mean) / anp.exp(s)) ** 2 / 2
            for sign, mean, s in [(-1, w[0], w[2]), (1, w[1], w[3])]
        )
        return 0.919 - anp.mean(anp.logaddexp(a, b))

    run = minimize(Function(cost), Adam(0.1), [70.0, 70, 2, 2, 0])
    cure = gdlab.diagnose(run, budget=np.inf).findings[0].cure
    means = paste(cure, run)["cured"].theta[:2]
    assert sorted(means) == pytest.approx([55, 80], abs=2)


def filter_misfit(p):
    """A resistance in ohms beside a capacitance in farads."""
    frequencies = np.logspace(2, 6, 30)

    def gain(R, C):
        return anp.log(R) - anp.log(1 + (frequencies * R * C) ** 2) / 2

    return anp.mean((gain(p[0], p[1]) - gain(47e3, 2.2e-9) - NOISE[:30] / 100) ** 2)


@pytest.mark.parametrize("method", [gdlab.Backtracking(), GradientDescent(1e-18)])
def test_a_tiny_weight_beside_a_large_one_is_no_corner(method):
    run = minimize(Function(filter_misfit), method, [1e4, 1e-9], max_steps=200)
    first = gdlab.diagnose(run, budget=np.inf).findings[0]
    assert first.cause == "poor-scaling"
    assert paste(first.cure, run)["theta"] == pytest.approx([47e3, 2.2e-9], rel=0.02)
    curvature = float(first.evidence.split()[4])
    exact = hessian(filter_misfit)(np.array([47e3, 2.2e-9]))[1, 1]
    assert curvature == pytest.approx(exact, rel=0.1)


@pytest.mark.parametrize("start", [0.6, 0.9, 1.5])
def test_a_negative_cost_with_a_tiny_weight_has_its_true_minimum(start):
    returns = NOISE[:60] / 100

    def cost(p):
        variance = p[0] + p[1] * returns[:-1] ** 2
        return anp.sum(anp.log(variance) + returns[1:] ** 2 / variance) / 2

    diagnosis = diagnose(cost, GradientDescent(1e-11), [1e-4, start])
    assert diagnosis.verdict != "healthy"
    assert diagnosis.causes in ([], ["poor-scaling"])


@pytest.mark.parametrize("centre", [0.0, 500.0, 620.0])
def test_a_peak_that_misses_the_data_is_not_a_fault_of_the_update(centre):
    x = np.linspace(640, 670, 120)

    def peak(p):
        return p[0] * anp.exp(-(((x - p[1]) / p[2]) ** 2) / 2) + p[3]

    y = peak([5, 656.3, 1.2, 1]) + NOISE[:120] / 10
    start = [1, centre, 1, 0]
    diagnosis = diagnose(lambda p: anp.mean((peak(p) - y) ** 2), LBFGS(), start)
    assert diagnosis.verdict != "healthy"
    assert diagnosis.causes in ([], ["plateau"])


def dip_misfit(origin):
    """A transit 0.04 days wide, in a record whose clock may be the Julian date."""
    t = origin + np.linspace(-0.3, 0.3, 150)

    def dip(p):
        return 1 - p[1] * anp.exp(-(((t - p[0]) / 0.04) ** 2) / 2)

    y = dip([origin + 0.02, 0.3]) + NOISE[:150] / 200
    return lambda p: anp.mean((dip(p) - y) ** 2)


@pytest.mark.parametrize("origin", [0, 1e3, 1e4, 2459000])
def test_a_narrow_well_far_from_zero_is_probed_from_within(origin):
    cost, start = dip_misfit(origin), [origin, 0.2]
    assert diagnose(cost, GradientDescent(1e-6), start).causes == ["step-too-small"]
    assert diagnose(cost, GradientDescent(0.1), start).verdict == "healthy"
    flipped = Function(cost, lambda p: grad(cost)(p) * [-1, 1])
    run = minimize(flipped, GradientDescent(0.1), start)
    assert gdlab.diagnose(run, budget=np.inf).causes == ["wrong-gradient"]


@pytest.mark.parametrize("origin", [0, 1e3])
def test_a_poisson_fit_has_a_minimum_and_a_checked_gradient_at_any_origin(origin):
    counts = np.random.default_rng(1).poisson(np.exp(1 + X[:, 0] / 2))
    A = gdlab.add_intercept(X[:, :2])

    def cost(w):
        return anp.mean(anp.exp(A @ (w - origin)) - counts * (A @ (w - origin)))

    start = np.full(3, float(origin))
    assert diagnose(cost, GradientDescent(0.1), start).verdict == "healthy"
    assert not gdlab.check_gradient(cost, lambda w: -grad(cost)(w), start).passed


@pytest.mark.parametrize("origin", [0, 1e3])
@pytest.mark.parametrize("method", [GradientDescent(1), Adam(0.1), LBFGS()])
def test_the_rating_of_an_unbeaten_team_has_no_minimum(method, origin):
    winners, losers = np.array([[0, 0, 1, 2, 1, 3, 2, 3], [1, 2, 2, 1, 3, 1, 3, 2]])

    def cost(rating):
        return anp.mean(anp.logaddexp(0, rating[losers] - rating[winners]))

    assert diagnose(cost, method, np.full(4, float(origin))).verdict != "healthy"


@pytest.mark.parametrize("method", [gdlab.Backtracking(), GradientDescent(1e-19)])
def test_a_line_against_unix_time_is_not_certified_in_its_flat_valley(method):
    seconds = 1.7e9 + 3600 * np.arange(200)
    y = 20 + np.arange(200) / 200 + NOISE[:200] / 15

    def cost(w):
        return anp.mean((w[0] + w[1] * seconds - y) ** 2)

    diagnosis = diagnose(cost, method, [0.0, 0.0])
    assert diagnosis.causes[0] in ("poor-scaling", "collinear")
    least = np.polyfit(np.arange(200), y, 1, full=True)[1][0] / 200
    assert f"where {least:.2g} is possible" in diagnosis.summary


@pytest.mark.parametrize("method", [LBFGS(), Adam(1)])
def test_an_open_valley_is_not_cured_by_crossing_a_pole(method):
    diagnosis = diagnose(lambda q: anp.sum(np.r_[900, 50, 3] / q), method, [40.0, 9, 1])
    assert diagnosis.verdict != "healthy"
    assert diagnosis.causes in ([], ["no-minimum"])


def regression(y, times=1.0, carry=0.0, rate=0.05, batch=400, shift=0.0, seed=0):
    rng, watcher = np.random.default_rng(seed), gdlab.watch()
    w, g = {"w": np.zeros(4), "b": np.zeros(1)}, {"w": 0, "b": 0}
    for _ in range(500):
        rows = rng.permutation(400)[:batch]
        error = X[rows] @ w["w"] + w["b"] - y[rows]
        new = {"w": error @ X[rows] / batch, "b": error.mean(keepdims=True)}
        g = {name: carry * g[name] + 2 * times * new[name] for name in w}
        w = {name: w[name] - rate / times * g[name] for name in w}
        watcher.record(times * np.mean(error**2) + shift, weights=w, gradients=g)
    return gdlab.diagnose(watcher)


SIGNAL = X @ [1, -2, 0.5, 1] + 0.3 * NOISE


@pytest.mark.parametrize("times", [0.1, 1, 400])
@pytest.mark.parametrize("offset", [10, 100])
@pytest.mark.parametrize("batch", [32, 400])
def test_fitting_only_an_offset_is_no_health_in_any_multiple(times, offset, batch):
    assert regression(NOISE + offset, times, batch=batch).verdict == "unknown"


@pytest.mark.parametrize("times", [0.1, 1, 400])
def test_a_sound_fit_is_healthy_in_any_multiple(times):
    assert regression(SIGNAL + 10, times).verdict == "healthy"


@pytest.mark.parametrize("seed", range(6))
def test_a_running_sum_is_named_whatever_the_first_batches(seed):
    diagnosis = regression(SIGNAL, carry=1, rate=0.003, batch=16, seed=seed)
    assert diagnosis.causes[0] == "gradients-not-cleared"


@pytest.mark.parametrize("batch", [32, 400])
def test_momentum_that_dies_away_is_no_running_sum(batch):
    assert not regression(SIGNAL, carry=0.9, rate=0.002, batch=batch).causes


@pytest.mark.parametrize("shift", [-10, 0, 3])
def test_a_constant_in_the_loss_hides_no_rising_validation_loss(shift):
    k = np.arange(200)
    loss = 3 * np.exp(-k / 10) + shift
    table = {"loss": loss, "val_loss": loss + 0.002 * k}
    assert "validation loss rose" in gdlab.diagnose(table).summary


def test_a_straight_fall_below_zero_may_lead_to_a_distant_minimum():
    assert gdlab.diagnose(1.0 - np.arange(100)).causes == [
        "no-minimum",
        "step-too-small",
    ]


def test_a_rate_that_only_the_optimum_would_bear_is_not_too_small():
    hours = 8000 * np.random.default_rng(0).weibull(2.4, 120)

    def weibull(p):
        shape, ratios = p[0], hours / p[1]
        logs = anp.log(shape / p[1]) + (shape - 1) * anp.log(ratios)
        return anp.sum(ratios**shape - logs)

    found = diagnose(weibull, GradientDescent(0.002), [1, 5000.0], max_steps=2000)
    assert found.causes == ["poor-scaling"]


def test_a_weight_left_behind_is_not_hidden_by_a_constant_and_the_others_fall():
    def cost(w):
        return 1e4 * (w[0] - 1) ** 2 + (w[1] - 3) ** 2 + 1e5

    found = diagnose(cost, GradientDescent(1e-5), [0.9, 0.5], max_steps=100)
    assert found.causes == ["poor-scaling"]
    assert "weight 1 has hardly left 0.5" in found.summary


@pytest.mark.parametrize("unit", [1e-9, 1e-6, 1])
def test_the_cure_for_a_wrong_gradient_suits_the_size_of_the_weights(unit):
    def cost(w):
        return anp.sum(anp.cosh(w / unit - 2))

    mistaken = Function(cost, lambda w: -grad(cost)(w))
    start = unit * np.array([1.0, 3.5])
    run = minimize(mistaken, GradientDescent(0.01 * unit**2), start, max_steps=5)
    found = gdlab.diagnose(run, budget=np.inf)
    assert found.causes == ["wrong-gradient"]
    cured = paste(found.findings[0].cure, run)["cured"]
    assert cured.theta / unit == pytest.approx(2, 1e-4)


def test_a_minimum_beside_the_edge_of_the_domain_leaves_no_weight_behind():
    found = diagnose(lambda w: 50 * w[0] - anp.log(w[0]), Adam(0.01), [1.0])
    assert found.verdict == "healthy"


def test_a_constant_that_drowns_every_weight_is_suspected():
    found = diagnose(lambda w: 1e9 + anp.sum((w - 2) ** 2), LBFGS(), [0.0, 0.0])
    assert found.verdict == "unknown"
    assert "large constant term" in found.summary


@pytest.mark.parametrize("total", [anp.mean, anp.sum])
def test_counts_are_not_taken_for_classes_when_their_cost_is_a_sum(total):
    design = np.c_[np.ones(400), X[:, 0], X[:, 1] > 1]
    counts = np.random.default_rng(0).poisson(2, 400) * (X[:, 1] <= 1)

    def poisson(w):
        return total(anp.exp(design @ w) - counts * (design @ w))

    assert diagnose(poisson, LBFGS(), np.zeros(3)).causes == ["no-minimum"]


@pytest.mark.parametrize("total", [anp.mean, anp.sum])
@pytest.mark.parametrize("classes", [2, 3, 5])
def test_classes_are_separable_whether_their_cost_is_a_mean_or_a_sum(classes, total):
    labels = np.arange(60) % classes

    def cross_entropy(w):
        scores = np.eye(classes)[labels] @ w
        return total(logsumexp(scores, axis=1) - scores[np.arange(60), labels])

    found = diagnose(cross_entropy, Adam(0.1), np.zeros((classes, classes)))
    assert found.causes[0] == "separable"


@pytest.mark.parametrize("level", [1e3, 1e4, 1e6])
@pytest.mark.parametrize("constant", [0, 2], ids=["negative", "positive"])
@pytest.mark.parametrize("centre", [0, 1])
def test_large_counts_do_not_hide_an_unfinished_slope(level, constant, centre):
    rng = np.random.default_rng(0)
    A = gdlab.add_intercept(rng.normal(centre, 1, 200))
    counts = rng.poisson(np.exp(A @ [np.log(level), 0.1]))
    shift = constant * level * np.log(level)
    cost = gdlab.Function(lambda w: anp.mean(anp.exp(A @ w) - counts * (A @ w)) + shift)
    start, method = [np.log(level) - 0.3, 0], gdlab.GradientDescent(0.01 / level)
    short, long = (
        gdlab.minimize(cost, method, start, max_steps=k) for k in (150, 2000)
    )
    assert abs(short.theta[1] - 0.1) > 0.015
    assert gdlab.diagnose(short).verdict != "healthy"
    assert gdlab.diagnose(long).verdict == "healthy"


def counts_cost(level, effects, centre=0):
    """A summed Poisson cost with its constant dropped, and the curvature's bound."""
    rng = np.random.default_rng(1)
    Z = rng.normal(size=(500, len(effects)))
    counts = rng.poisson(level * np.exp(Z @ effects))
    A = gdlab.add_intercept(Z + np.array([centre, 0]))
    start = [np.log(counts.mean()), 0, 0]
    top = np.linalg.eigvalsh(A.T * counts @ A)[-1]
    return Function(lambda w: anp.sum(anp.exp(A @ w) - counts * (A @ w))), start, top


@pytest.mark.parametrize("trouble", ["an uncentred feature", "bouncing"])
def test_a_dropped_constant_hides_no_wrong_weight(trouble):
    if trouble == "bouncing":
        cost, start, _ = counts_cost(8000, [0.2, 0.005])
        run = minimize(cost, gdlab.RMSProp(0.01), [8, 0, 0], max_steps=600)
    else:
        cost, start, top = counts_cost(1000, [0.03, 0.5], centre=20)
        run = minimize(cost, GradientDescent(1 / top), start, max_steps=3000)
    found = gdlab.diagnose(run)
    assert found.causes == ([] if trouble == "bouncing" else ["collinear"])
    assert found.verdict != "healthy"
    assert "a search takes it to" in found.summary
    finished = minimize(run.objective, gdlab.LBFGS(), run.theta)
    assert run.costs[-1] - finished.costs[-1] > 10
    assert gdlab.diagnose(finished).verdict == "healthy"


def test_a_plain_peak_on_large_counts_is_not_called_needless():
    x = np.linspace(-5, 5, 100)

    def mean(w):
        return anp.exp(w[0]) + anp.exp(w[1] - ((x - w[2]) / anp.exp(w[3])) ** 2 / 2)

    counts = np.random.default_rng(0).poisson(mean([9, 6.5, 0.5, -0.3]))
    cost = Function(lambda w: anp.sum(mean(w) - counts * anp.log(mean(w))))
    assert (
        gdlab.diagnose(minimize(cost, gdlab.LBFGS(), [9, 6, 0, 0])).verdict == "healthy"
    )


def logistic_loss(w, A, y):
    return anp.mean(anp.logaddexp(0, A @ w) - y * (A @ w))


def test_a_weight_that_belongs_at_zero_casts_no_doubt():
    A = gdlab.add_intercept([-9, -2, -1, -0.2, 0.2, 1, 2, 30])
    cost = Function(logistic_loss, data=(A, np.array([0, 0, 0, 1, 0, 1, 1, 1])))
    found = gdlab.diagnose(minimize(cost, GradientDescent(0.1), [0, 0]))
    assert (found.verdict, "But weight" in found.summary) == ("healthy", False)


def test_batches_do_not_excuse_a_rare_features_weight():
    rng = np.random.default_rng(0)
    A = gdlab.add_intercept(np.c_[rng.normal(size=20_000), rng.random(20_000) < 0.002])
    y = rng.random(20_000) < 1 / (1 + np.exp(-A @ [-0.6, 1, 1.4]))
    method = GradientDescent(gdlab.ExponentialDecay(0.5, 300))
    cost = Function(logistic_loss, data=(A, 1.0 * y))
    run = minimize(cost, method, np.zeros(3), batch_size=200, max_steps=3000)
    found = gdlab.diagnose(run, budget=np.inf)
    assert found.verdict != "healthy"
    assert "But weight 2" in found.summary


def test_the_noise_of_batches_is_not_hidden_by_a_dropped_constant():
    rng = np.random.default_rng(0)
    A = gdlab.add_intercept(rng.normal(size=(400, 3)))
    counts = rng.poisson(np.exp(A @ [5, 0.3, 0.03, 0]))
    cost = Function(
        lambda w, A, y: anp.mean(anp.exp(A @ w) - y * (A @ w)), data=(A, 1.0 * counts)
    )
    run = minimize(cost, gdlab.Adam(0.03), [5, 0, 0, 0], batch_size=8, max_steps=1000)
    assert (
        400 * (run.costs[-1] - minimize(cost, gdlab.LBFGS(), run.theta).costs[-1]) > 8
    )
    assert gdlab.diagnose(run, budget=np.inf).verdict != "healthy"


def test_an_offset_does_not_hide_a_step_past_the_limit():
    def energy(w):
        return 1e-3 * anp.sum((w - 1) ** 2) - 76.4

    found = diagnose(energy, GradientDescent(1010), [0.5, 1.2], max_steps=40)
    assert found.causes == ["step-too-large"]
