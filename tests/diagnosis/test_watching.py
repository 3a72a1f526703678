"""Watched loops that use only NumPy."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest

import gdlab

RNG = np.random.default_rng(0)
X = RNG.normal(size=(100, 4))
Y = np.abs(X[:, :1]) + X[:, 1:2]


def train(rate=0.1, *, fill=None, bias=0.0, units=1, carry=0, sign=1, skip=""):
    rng, x = np.random.default_rng(1), X * [1, 1, 1, units]
    w = {"W": rng.normal(0, 0.5, (4, 16)), "b": np.full(16, bias)}
    w |= {"V": rng.normal(0, 0.25, (16, 1)), "c": np.zeros(1)}
    if fill is not None:
        w["W"][:] = w["V"][:] = fill
    watcher, g = gdlab.watch(), dict.fromkeys(w, 0)
    with np.errstate(all="ignore"):
        for _ in range(200):
            h = np.maximum(x @ w["W"] + w["b"], 0)
            error = h @ w["V"] + w["c"] - Y
            d = sign * error / len(x)
            e = d @ w["V"].T * (h > 0)
            new = {"W": x.T @ e, "b": e.sum(0), "V": h.T @ d, "c": d.sum(0)}
            g = {name: carry * g[name] + new[name] for name in w}
            for name in w.keys() - set(skip):
                w[name] -= rate * g[name]
            watcher.record(np.mean(error**2) / 2, weights=w, gradients=g)
    return watcher


def train_tanh(slope=lambda h: 1 - h**2, shown=lambda j: j, factor=1, decay=0, seed=1):
    rng, watcher = np.random.default_rng(seed), gdlab.watch()
    w = {"W": rng.normal(0, 0.5, (4, 16)), "V": rng.normal(0, 0.25, (16, 1))}
    for _ in range(600):
        h = np.tanh(X @ w["W"])
        error = h @ w["V"] - np.sin(2 * X[:, :1]) - X[:, 1:2]
        d = error / len(X)
        g = {"W": X.T @ (d @ w["V"].T * slope(h)), "V": h.T @ d}
        g = {name: factor * (g[name] + decay * w[name]) for name in w}
        w = {name: w[name] - 0.1 / factor * g[name] for name in w}
        watcher.record(shown(np.mean(error**2) / 2), weights=w, gradients=g)
    return watcher


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("slope", [lambda h: h * (1 - h), lambda h: 1, lambda h: -h])
def test_a_wrong_slope_on_the_full_batch_is_never_healthy(slope, seed):
    diagnosis = gdlab.diagnose(train_tanh(slope, seed=seed))
    assert diagnosis.verdict != "healthy"
    assert diagnosis.causes in ([], ["wrong-gradient"])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "habit",
    [{"shown": np.sqrt}, {"factor": 100}, {"factor": 0.5}]
    + [{"decay": decay} for decay in (0.001, 0.01, 0.1)],
    ids=str,
)
def test_a_root_a_sum_or_an_unrecorded_penalty_is_no_wrong_gradient(habit, seed):
    diagnosis = gdlab.diagnose(train_tanh(**habit, seed=seed))
    assert "wrong-gradient" not in diagnosis.causes


@pytest.mark.parametrize("seed", range(3))
def test_a_fit_that_converges_near_chance_is_not_told_to_hurry(seed):
    rng, watcher, w = np.random.default_rng(seed), gdlab.watch(), np.zeros(10)
    x = rng.normal(size=(5000, 10))
    cost = gdlab.Logistic(x, rng.random(5000) < gdlab.sigmoid(0.2 * x[:, 0]))
    for _ in range(150):
        loss, gradient = cost.value_and_gradient(w)
        w = w - gradient
        watcher.record(loss, weights={"w": w}, gradients={"w": gradient})
    assert gdlab.diagnose(watcher).verdict == "unknown"


def jitter(gradient, every=1):
    rng, watcher = np.random.default_rng(0), gdlab.watch()
    for k in range(200):
        g = gradient(rng, k)
        arrays = {"weights": {"w": rng.normal(size=np.shape(g))}, "gradients": {"w": g}}
        watcher.record(1 + rng.random(), **(arrays if k % every == 0 else {}))
    return gdlab.diagnose(watcher)


@pytest.mark.parametrize(
    ("gradient", "every"),
    [
        (lambda rng, k: rng.normal(size=3 + k // 50), 1),
        (lambda rng, k: [1, *rng.normal(size=2)], 1),
        (lambda rng, k: rng.normal(), 1),
        (lambda rng, k: rng.normal(size=3), 150),
    ],
    ids=["growing", "one entry constant", "one weight", "seldom given"],
)
def test_weights_that_only_jitter_are_neither_unscaled_nor_slow(gradient, every):
    assert not {"poor-scaling", "step-too-small"} & set(jitter(gradient, every).causes)


def test_tensors_may_be_given_as_arrays(torch):
    tensors = jitter(lambda rng, k: torch.tensor(rng.normal(size=3)))
    assert repr(tensors) == repr(jitter(lambda rng, k: rng.normal(size=3)))


def test_a_sound_loop_is_healthy():
    assert gdlab.diagnose(train()).verdict == "healthy"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"rate": 1e-5}, "step-too-small"),
        ({"rate": 30}, "step-too-large"),
        ({"fill": 0.1}, "symmetric-start"),
        ({"bias": -9.0}, "dead-units"),
        ({"units": 1000}, "poor-scaling"),
        ({"carry": 1, "rate": 0.01}, "gradients-not-cleared"),
        ({"sign": -1, "rate": 0.001}, "wrong-gradient"),
        ({"rate": -0.001}, "wrong-gradient"),
        ({"skip": "WbVc"}, "not-updated"),
        ({"skip": "Wb"}, "not-updated"),
    ],
)
def test_a_fault_is_named(fault, cause):
    assert gdlab.diagnose(train(**fault)).causes[0] == cause


@pytest.mark.parametrize(("up", "causes"), [(0, ["symmetric-start"]), (0.5, [])])
def test_a_residual_branch_may_start_with_one_matrix_at_zero_but_not_two(up, causes):
    rng, watcher = np.random.default_rng(1), gdlab.watch()
    w = {"W": rng.normal(0, 0.5, (4, 8)), "up": rng.normal(0, up, (8, 8))}
    w |= {"down": np.zeros((8, 8)), "V": rng.normal(0, 0.3, (8, 1))}
    for _ in range(200):
        z = X @ w["W"]
        h = np.maximum(z @ w["up"], 0)
        top = z + h @ w["down"]
        error = top @ w["V"] - Y
        d = error @ w["V"].T / len(X)
        e = d @ w["down"].T * (h > 0)
        g = {"W": X.T @ (d + e @ w["up"].T), "up": z.T @ e, "down": h.T @ d}
        g["V"] = top.T @ error / len(X)
        w = {name: w[name] - 0.05 * g[name] for name in w}
        watcher.record(np.mean(error**2) / 2, weights=w, gradients=g)
    assert gdlab.diagnose(watcher).causes == causes


def deep(gain, rate=0.05):
    rng, watcher = np.random.default_rng(2), gdlab.watch()
    shapes = dict(enumerate([(4, 32), *[(32, 32)] * 7, (32, 1)]))
    w = {i: rng.normal(0, (2 * gain / s[0]) ** 0.5, s) for i, s in shapes.items()}
    with np.errstate(all="ignore"):
        for _ in range(30):
            inputs = [X]
            for i in range(8):
                inputs.append(np.maximum(inputs[i] @ w[i], 0))
            error = inputs[8] @ w[8] - Y
            d, g = error / len(X), {}
            for i in reversed(w):
                g[i], d = inputs[i].T @ d, d @ w[i].T * (inputs[i] > 0)
                w[i] -= rate * g[i]
            watcher.record(np.mean(error**2) / 2, weights=w, gradients=g)
    return watcher


def test_a_blow_up_is_blamed_on_large_weights_only_if_they_are_large():
    assert gdlab.diagnose(deep(gain=4)).causes == ["exploding-gradients"]
    assert "step-too-large" in gdlab.diagnose(deep(gain=1, rate=5)).causes


def line(rate, batch):
    rng, watcher = np.random.default_rng(3), gdlab.watch()
    y, w = X.sum(1) + rng.normal(0, 0.5, 100), np.zeros(4)
    for rows in rng.integers(100, size=(400, batch)):
        g = X[rows].T @ (X[rows] @ w - y[rows]) / batch
        w -= rate * g
        watcher.record(
            np.mean((X @ w - y) ** 2) / 2, weights={"w": w}, gradients={"w": g}
        )
    return watcher


def test_a_high_noise_floor_is_named():
    assert gdlab.diagnose(line(0.25, batch=1)).causes == ["noise-floor"]
    assert gdlab.diagnose(line(0.02, batch=20)).verdict == "healthy"


def classifier(rate=0.2, *, batch=100, slope=lambda h: 1 - h**2, skip=0, order=None):
    """Train a tanh network, and watch it after ``skip`` steps."""
    rng, watcher = np.random.default_rng(4), gdlab.watch()
    labels = np.digitize(Y[:, 0] + rng.normal(0, 0.5, 100), [0.3, 1.3])
    rows = np.argsort(labels) if order == "sorted" else np.arange(100)
    w = {"W": rng.normal(0, 0.5, (4, 8)), "b": np.zeros(8)}
    w["V"] = rng.normal(0, 0.35, (8, 3))
    for k in range(skip + 200):
        i = rows[k * batch % 100 :][:batch]
        h = np.tanh(X[i] @ w["W"] + w["b"])
        p = gdlab.softmax(h @ w["V"])
        d = (p - np.eye(3)[labels[i]]) / batch
        e = d @ w["V"].T * slope(h)
        g = {"W": X[i].T @ e, "b": e.sum(0), "V": h.T @ d}
        w = {name: w[name] - rate * g[name] for name in w}
        if k >= skip:
            loss = -np.log(p[np.arange(batch), labels[i]]).mean()
            watcher.record(loss, weights=w, gradients=g)
    return gdlab.diagnose(watcher)


@pytest.mark.parametrize("slope", [lambda h: h**2 - 1, lambda h: h * (1 - h)])
def test_a_loss_that_rises_on_short_steps_is_not_blamed_on_them(slope):
    assert classifier(slope=slope).causes == ["wrong-gradient"]


@pytest.mark.parametrize(("sign", "causes"), [(1, ["step-too-small"]), (-1, [])])
def test_a_crawl_uphill_is_not_told_to_hurry(sign, causes):
    assert gdlab.diagnose(train(1e-6, sign=sign)).causes == causes


def test_a_crawl_is_told_from_a_run_resumed_at_its_minimum():
    assert classifier(1e-4).causes == ["step-too-small"]
    resumed = classifier(skip=1000)
    assert (resumed.verdict, "resumed" in resumed.summary) == ("unknown", True)


def test_batches_in_a_fixed_order_are_a_fault_only_if_sorted():
    assert classifier(batch=10, order="sorted").causes == ["unshuffled"]
    assert classifier(1e-5, batch=10).causes != ["unshuffled"]


def test_a_run_that_spikes_on_its_way_down_is_not_healthy():
    assert classifier(8, batch=20).verdict != "healthy"


@pytest.mark.parametrize("finite", [0, 1, 2, 7])
def test_a_loop_that_breaks_down_at_once_gets_a_verdict(finite):
    watcher = gdlab.watch()
    for k in range(12):
        w = {"w": np.full(3, 1 + k / 100 if k < finite else np.nan)}
        watcher.record(1 / w["w"][0], weights=w, gradients=w)
    assert gdlab.diagnose(watcher).verdict != "healthy"


def test_dead_units_are_named_by_their_bias():
    assert "In 'b', 16 of 16" in gdlab.diagnose(train(bias=-9.0)).findings[0].evidence


def test_losses_alone_are_read_as_a_log():
    watcher, losses = gdlab.watch(), 1.1 ** np.arange(50)
    for loss in losses:
        watcher.record(loss)
    assert repr(gdlab.diagnose(watcher)) == repr(gdlab.diagnose(losses))


def test_validation_may_be_recorded_by_itself():
    watcher = gdlab.watch()
    for k in range(200):
        watcher.record(np.exp(-k / 30))
        if k % 20 == 0:
            watcher.record(validation=np.exp(-k / 30) + k / 100)
    assert gdlab.diagnose(watcher).causes == ["overfitting"]


def test_a_long_run_stays_small_and_keeps_its_opening():
    watcher, w, sizes = gdlab.watch(), {"w": np.ones(3)}, []
    for k in range(2**15):
        watcher.record(1 + 1 / (1 + k), weights=w)
        if k in (4090, 2**15 - 1):
            sizes.append(len(pickle.dumps(watcher)))
    assert sizes[1] < 1.1 * sizes[0]
    assert "from 2 to about 1" in gdlab.diagnose(watcher).summary


def test_the_plot_marks_the_finding():
    ax = train(rate=30).plot()
    assert [text.get_text() for text in ax.texts] == ["not finite", "step-too-large"]
    ax.figure.canvas.draw()
    plt.close()


def test_bad_records_are_refused():
    with gdlab.watch() as watcher:
        with pytest.raises(ValueError, match=r"one number, not an array of shape \(2,"):
            watcher.record(np.ones(2))
        with pytest.raises(ValueError, match="weights must be a dict"):
            watcher.record(1.0, weights=[np.ones(2)])
    with pytest.raises(ValueError, match="closed"):
        watcher.record(1.0)
    with pytest.raises(ValueError, match=r"torch\.nn\.Module"):
        gdlab.watch("model")
    assert gdlab.diagnose(watcher).verdict == "unknown"


def regression(offset, *, broadcast, centred=False, dtype=float):
    features = X - centred * X.mean(0)
    A, y = np.c_[np.ones(100), features], offset + X.sum(1) + Y[:, 0] / 10
    A, y, w = A.astype(dtype), y.astype(dtype), np.zeros(5, dtype)
    watcher = gdlab.watch()
    for _ in range(200):
        error = A @ w - (y[:, None] if broadcast else y)
        g = 2 * np.atleast_2d(error).mean(0) @ A / 100
        w = w - 0.1 * g
        watcher.record(np.mean(error**2), weights={"w": w}, gradients={"w": g})
    return gdlab.diagnose(watcher)


@pytest.mark.parametrize("dtype", [float, np.float32])
@pytest.mark.parametrize("centred", [False, True])
@pytest.mark.parametrize("offset", [5, 100, 10_000])
def test_learning_only_the_mean_is_neither_health_nor_scaling(offset, centred, dtype):
    diagnosis = regression(offset, broadcast=True, centred=centred, dtype=dtype)
    assert diagnosis.verdict == "unknown"
    assert "one shape" in diagnosis.summary


@pytest.mark.parametrize("offset", [0, 5, 100])
def test_a_sound_regression_is_healthy_with_an_offset(offset):
    assert regression(offset, broadcast=False).verdict == "healthy"


def test_units_that_are_off_because_all_weights_are_zero_began_as_copies():
    assert gdlab.diagnose(train(fill=0.0)).causes[0] == "symmetric-start"


@pytest.mark.parametrize("given", ["weights", "gradients"])
@pytest.mark.parametrize(("steps", "verdict"), [(40, "unknown"), (400, "healthy")])
def test_a_steady_fall_is_seen_whatever_is_recorded(given, steps, verdict):
    A, theta, watcher = gdlab.add_intercept(X[:, :3]), np.zeros(4), gdlab.watch()
    y = A @ [9, 1, 2, 3] + 0.3 * X[:, 3]
    for _ in range(steps):
        error = A @ theta - y
        gradient = 2 * error @ A / len(y)
        theta = theta - 0.03 * gradient
        arrays = {"weights": theta, "gradients": gradient}
        watcher.record(np.mean(error**2), **{given: {"θ": arrays[given]}})
    assert gdlab.diagnose(watcher).verdict == verdict


@pytest.mark.parametrize("every", [15, 50])
@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (3,), (2, 2, 2)])
def test_odd_arrays_that_are_seldom_given_prove_nothing(shape, every):
    watcher = gdlab.watch()
    for k in range(40):
        weights = {"w": np.full(shape, np.log(k + 2))}
        slopes = {"w": np.full(shape, -1 / (k + 1))}
        arrays = {"weights": weights, "gradients": slopes} if k % every == 0 else {}
        watcher.record(np.log(2) / (k + 1), **arrays)
    assert gdlab.diagnose(watcher).verdict == "unknown"


def test_a_nan_from_the_first_step_points_to_the_data():
    found = gdlab.diagnose(train(units=np.nan))
    assert found.verdict == "unknown"
    assert "Look first for a NaN or infinity among the inputs" in found.summary


def record_then_update(rate, rows, carry=0):
    rng, watcher = np.random.default_rng(5), gdlab.watch()
    x = rng.normal(size=(400, 6))
    targets = x @ [2, -1, 0.5, 3, -2, 1] + rng.normal(0, 0.5, 400)
    w = g = np.zeros(6)
    for _ in range(1500):
        batch = rng.permutation(400)[:rows]
        errors = x[batch] @ w - targets[batch]
        g = carry * g + 2 * x[batch].T @ errors / rows
        watcher.record(np.mean(errors**2), weights={"w": w}, gradients={"w": g})
        w = w - rate * g
    return gdlab.diagnose(watcher)


def test_a_noise_floor_shows_if_the_loop_records_before_it_updates():
    assert record_then_update(0.09, rows=1).verdict != "healthy"
    assert record_then_update(0.01, rows=400).verdict == "healthy"


@pytest.mark.parametrize("rate", [0.03, 0.1, 0.12, 0.15, 0.2])
def test_a_running_sum_on_the_full_batch_is_no_matter_of_order(rate):
    assert record_then_update(rate, 400, carry=1).causes == ["gradients-not-cleared"]


@pytest.mark.parametrize(
    ("alike", "verdict"), [(1, "healthy"), (0.01, "unknown"), (0.003, "unknown")]
)
def test_a_creep_along_a_narrow_valley_is_no_arrival(alike, verdict):
    A = np.c_[X[:, 0], X[:, 0] + alike * X[:, 1], X[:, 2]]
    y = X[:, :3] @ [2, 0.3, 1] + 0.1 * X[:, 3]
    watcher, w = gdlab.watch(), np.zeros(3)
    for _ in range(1000):
        error = A @ w - y
        g = A.T @ error / len(A)
        w = w - 0.1 * g
        watcher.record(np.mean(error**2) / 2, weights={"w": w}, gradients={"w": g})
    diagnosis = gdlab.diagnose(watcher)
    assert diagnosis.verdict == verdict
    assert ("collinear" in diagnosis.summary) == (verdict == "unknown")


def test_a_loss_that_swings_is_not_said_to_stay_put():
    swinging = 36 + 15 * np.random.default_rng(0).uniform(-1, 1, 400)
    assert "goes up and down about" in gdlab.diagnose(swinging).summary
    assert "stays near" in gdlab.diagnose(35 + swinging / 36).summary
