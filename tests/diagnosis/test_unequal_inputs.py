"""Watched loops whose features or batches are unlike, and those that only seem so."""

import numpy as np
import pytest

import gdlab

RNG = np.random.default_rng(0)
X = RNG.normal(size=(640, 12))
SLOPES, NOISE = RNG.normal(size=12), RNG.normal(size=640)


def torch_fit(torch, inputs, targets, outputs, criterion, batches):
    torch.manual_seed(0)
    inputs, model = torch.tensor(inputs).float(), torch.nn.Linear(12, outputs)
    optimizer = torch.optim.SGD(model.parameters(), 0.03)
    with gdlab.watch(model, optimizer) as watcher:
        for rows in batches:
            loss = criterion(model(inputs[rows]), targets[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    return gdlab.diagnose(watcher)


def numpy_fit(loss_and_gradients, weights, rate, steps):
    watcher = gdlab.watch()
    for _ in range(steps):
        loss, gradients = loss_and_gradients(**weights)
        watcher.record(loss, weights=weights, gradients=gradients)
        weights = {name: w - rate * gradients[name] for name, w in weights.items()}
    return gdlab.diagnose(watcher)


@pytest.mark.parametrize(("unit", "verdict"), [(1, "healthy"), (0.004, "unknown")])
def test_features_too_faint_to_be_learnt(torch, unit, verdict):
    y = torch.tensor(X @ SLOPES + NOISE).float()[:, None]
    inputs = X * np.r_[[unit] * 3, [1] * 9]
    batches = np.random.default_rng(1).integers(640, size=(500, 32))
    diagnosis = torch_fit(torch, inputs, y, 1, torch.nn.MSELoss(), batches)
    assert diagnosis.verdict == verdict
    assert ("standardising" in diagnosis.summary) == (unit < 1)


@pytest.mark.parametrize("together", [1, 2, 3])
def test_files_that_hold_a_few_classes_each(torch, together):
    y = X.argmax(1)
    batches = 15 * np.split(np.argsort(y // together, kind="stable"), 20)
    criterion = torch.nn.CrossEntropyLoss()
    diagnosis = torch_fit(torch, X, torch.tensor(y), 12, criterion, batches)
    assert diagnosis.causes == ["unshuffled"]


def test_a_few_common_classes_are_not_an_order(torch):
    y = (X + np.r_[3.5, 3, 2.5, [0] * 9]).argmax(1)
    batches = np.random.default_rng(1).integers(640, size=(500, 32))
    criterion = torch.nn.CrossEntropyLoss()
    diagnosis = torch_fit(torch, X, torch.tensor(y), 12, criterion, batches)
    assert diagnosis.verdict != "faulty"


def test_a_long_run_on_raw_features_is_no_health():
    raw, y = 100 + X * np.geomspace(0.5, 30, 12), 150 + 10 * X @ SLOPES

    def squared_error(w, b):
        r = raw @ w + b - y
        return r @ r / 1280, {"w": raw.T @ r / 640, "b": r.mean(keepdims=True)}

    start = {"w": np.zeros(12), "b": np.zeros(1)}
    diagnosis = numpy_fit(squared_error, start, 1e-5, 8000)
    assert diagnosis.causes == ["poor-scaling"] or "standardising" in diagnosis.summary


@pytest.mark.parametrize("rate", np.linspace(0.17, 0.2, 7))
def test_overshooting_on_the_full_batch_is_not_the_noise_of_a_large_feature(rate):
    rng = np.random.default_rng(3)
    A = np.c_[np.ones(400), rng.normal(size=(400, 4))]
    y = rng.poisson(np.exp(A @ [2, 0.4, -0.3, 0.2, 0]))

    def surprise(w):
        means = np.exp(A @ w)
        return np.mean(means - y * (A @ w)), {"w": A.T @ (means - y) / 400}

    causes = numpy_fit(surprise, {"w": np.zeros(5)}, rate, 200).causes
    assert causes in ([], ["step-too-large"])
