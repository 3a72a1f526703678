"""Runs whose curves mislead: a fall that means little, or a harmless rise."""

import autograd.numpy as anp
import numpy as np
import pytest
from scipy.special import expit, softmax

import gdlab

RNG = np.random.default_rng(0)
X = RNG.normal(size=(2000, 5))
SCORE = X[:, 0] + X[:, 1] + 0.5 * RNG.normal(size=2000)


def labels(share, classes):
    """The first class has this share of the rows."""
    return np.digitize(SCORE, np.quantile(SCORE, np.linspace(share, 1, classes)[:-1]))


@pytest.fixture
def fit(torch):
    def run(
        outputs, y, criterion, *ending, rate=0.01, batch=64, shown=lambda x: x, **how
    ):
        torch.manual_seed(0)
        nn, A, y = torch.nn, torch.tensor(X).float(), torch.tensor(y)
        y = y.float() if y.is_floating_point() else y
        model = nn.Sequential(nn.Linear(5, 16), nn.ReLU(), nn.Linear(16, outputs))
        model.extend(getattr(nn, name)() for name in ending)
        optimizer = torch.optim.Adam(model.parameters(), rate)
        watcher = gdlab.watch(model, optimizer)
        for rows in torch.randint(2000, (400, batch)):
            loss = getattr(nn.functional, criterion)(model(A[rows]), y[rows], **how)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            watcher.record(shown(loss))
        return gdlab.diagnose(watcher)

    return run


@pytest.mark.parametrize("rate", [0.003, 0.01])
@pytest.mark.parametrize(("share", "classes"), [(0.9, 2), (0.99, 2), (0.8, 10)])
def test_learning_only_the_shares_of_the_classes_is_no_health(
    fit, share, classes, rate
):
    apart = np.random.default_rng(1).permutation(labels(share, classes))
    diagnosis = fit(classes, apart, "cross_entropy", rate=rate)
    assert diagnosis.verdict == "unknown"
    assert "a constant" in diagnosis.summary


@pytest.mark.parametrize("classes", [2, 10])
def test_unequal_classes_that_are_told_apart_are_healthy(fit, classes):
    score = X[:, 0] + X[:, 1]
    edges = np.quantile(score, np.linspace(0.8, 1, classes)[:-1])
    y = labels(0.8, 2) if classes == 2 else np.digitize(score, edges)
    assert fit(classes, y, "cross_entropy").verdict == "healthy"


def test_unequal_classes_that_overlap_are_doubted_only_for_their_floor(fit):
    diagnosis = fit(10, labels(0.8, 10), "cross_entropy")
    assert diagnosis.verdict == "unknown"
    assert "Noisy or smoothed targets" in diagnosis.summary
    assert "a constant" not in diagnosis.summary


@pytest.mark.parametrize("batch", [128, 2000])
@pytest.mark.parametrize("own_bias", [False, True])
@pytest.mark.parametrize("share", [0.8, 0.95])
def test_a_numpy_classifier_must_beat_the_shares_too(share, own_bias, batch):
    rng, watcher = np.random.default_rng(1), gdlab.watch()
    A, Y = np.c_[X, np.ones(2000)], np.eye(5)[rng.permutation(labels(share, 5))]
    W = np.zeros((6, 5))

    def named(M):
        return {"W": M[:5], "b": M[5]} if own_bias else {"W": M}

    for _ in range(600):
        rows = rng.permutation(2000)[:batch]
        p = softmax(A[rows] @ W, axis=1)
        G = A[rows].T @ (p - Y[rows]) / batch
        W = W - 0.1 * G
        loss = -np.log(p[Y[rows] == 1]).mean()
        watcher.record(loss, weights=named(W), gradients=named(G))
    assert gdlab.diagnose(watcher).verdict == "unknown"


@pytest.mark.parametrize("batch", [32, 1000])
@pytest.mark.parametrize("rate", [0.001, 0.003, 0.01, 0.2])
@pytest.mark.parametrize(
    "decay",
    [lambda k: 0.99**k, lambda k: 0.1 ** (k // 125), lambda k: 1 / (1 + k / 10)],
)
def test_a_schedule_written_by_hand_hides_no_fall(decay, rate, batch):
    rng, watcher, theta = np.random.default_rng(1), gdlab.watch(), np.zeros(6)
    A, y = gdlab.add_intercept(X[:1000]), 5 + 2 * SCORE[:1000]  # the least loss is 1
    for k in range(500):
        rows = rng.permutation(1000)[:batch]
        error = A[rows] @ theta - y[rows]
        slope = 2 * error @ A[rows] / batch
        theta = theta - rate * decay(k) * slope
        watcher.record(np.mean(error**2), weights={"θ": theta}, gradients={"θ": slope})
    diagnosis = gdlab.diagnose(watcher)
    if np.mean((A @ theta - y) ** 2) > 1.5:
        assert diagnosis.verdict != "healthy"
        assert diagnosis.causes in ([], ["step-too-small"])
    else:
        assert diagnosis.verdict != "faulty"


@pytest.mark.parametrize("ending", ["ReLU", "Tanh", "Sigmoid"])
def test_a_last_activation_that_cannot_reach_the_targets_is_named(fit, ending):
    diagnosis = fit(1, 2 * SCORE[:, None], "mse_loss", ending)
    assert diagnosis.verdict == "unknown"
    assert f"ends in a {ending.lower()}" in diagnosis.summary


@pytest.mark.parametrize("batch", [32, 512])
def test_a_sigmoid_before_its_own_cross_entropy_is_fine(fit, batch):
    y = 1.0 * labels(0.5, 2)[:, None]
    diagnosis = fit(1, y, "binary_cross_entropy", "Sigmoid", batch=batch)
    assert diagnosis.verdict != "faulty"
    assert "ends in" not in diagnosis.summary


@pytest.mark.filterwarnings("ignore:Implicit dimension")
def test_probabilities_given_to_nll_loss_are_not_healthy(fit):
    diagnosis = fit(3, labels(0.33, 3), "nll_loss", "Softmax")
    assert diagnosis.verdict == "unknown"
    assert "log_softmax" in diagnosis.summary


@pytest.mark.parametrize("epoch", [25, 400])
def test_a_running_total_is_not_blamed_on_the_training(fit, epoch):
    losses, totals = [], []

    def total(loss):
        losses.append(loss.item())
        totals.append(sum(losses[(len(losses) - 1) // epoch * epoch :]))
        return totals[-1]

    watched = fit(3, labels(0.33, 3), "cross_entropy", shown=total)
    for diagnosis in watched, gdlab.diagnose(totals):
        assert diagnosis.verdict == "unknown"
        assert "running total" in diagnosis.summary


@pytest.mark.parametrize("rate", [0.03, 0.3])
def test_a_run_with_nothing_to_learn_is_not_told_to_hurry(torch, rate):
    torch.manual_seed(0)
    nn, A, y = torch.nn, torch.tensor(X).float(), torch.randint(2, (2000,))
    model = nn.Sequential(nn.Linear(5, 32), nn.ReLU(), nn.Linear(32, 2))
    optimizer = torch.optim.SGD(model.parameters(), rate)
    watcher = gdlab.watch(model, optimizer)
    for _ in range(400):
        optimizer.zero_grad()
        (loss := nn.functional.cross_entropy(model(A), y)).backward()
        optimizer.step()
        watcher.record(loss)
    assert gdlab.diagnose(watcher).verdict == "unknown"


@pytest.mark.parametrize("rate", [1, 5])
@pytest.mark.parametrize(
    ("wrong_rows", "penalty", "causes"),
    [(0, 0, ["separable"]), (1, 0, []), (0, 0.001, [])],
)
def test_one_stray_row_or_a_penalty_rules_out_separable(
    wrong_rows, penalty, causes, rate
):
    A, y = X[:300].copy(), 1.0 * (X[:300, 0] > 0)
    A[:, 0] += y - 0.5
    y[:wrong_rows] = 1 - y[:wrong_rows]
    watcher, w = gdlab.watch(), np.zeros(5)
    for _ in range(1000):
        z = A @ w
        loss = np.mean(np.logaddexp(0, z) - y * z) + penalty / 2 * w @ w
        slope = (expit(z) - y) @ A / 300 + penalty * w
        w = w - rate * slope
        watcher.record(loss, weights={"w": w}, gradients={"w": slope})
    assert gdlab.diagnose(watcher).causes == causes


@pytest.mark.parametrize("batch", [50, 125])
@pytest.mark.parametrize("rate", [0.01, 0.03])
def test_random_rows_in_a_fixed_order_are_no_fault(torch, rate, batch):
    torch.manual_seed(0)
    nn, A, y = torch.nn, torch.tensor(X).float(), torch.tensor(SCORE[:, None]).float()
    model = nn.Sequential(nn.Linear(5, 32), nn.ReLU(), nn.Linear(32, 1))
    optimizer = torch.optim.Adam(model.parameters(), rate)
    watcher = gdlab.watch(model, optimizer)
    for rows in torch.arange(700 * batch).view(700, -1) % 2000:
        optimizer.zero_grad()
        (loss := nn.functional.mse_loss(model(A[rows]), 3 * y[rows])).backward()
        optimizer.step()
        watcher.record(loss)
    assert gdlab.diagnose(watcher).verdict != "faulty"


@pytest.mark.parametrize("rate", [0.02, 1.0])
def test_a_likelihood_that_is_maximised_is_no_wrong_gradient(rate):
    y, w, watcher, values = labels(0.5, 2), np.zeros(5), gdlab.watch(), []
    for _ in range(200):
        values.append(np.mean(y * (X @ w) - np.logaddexp(0, X @ w)))
        slope = (y - expit(X @ w)) @ X / 2000
        w = w + rate * slope
        watcher.record(values[-1], weights={"w": w}, gradients={"w": slope})
    for diagnosis in gdlab.diagnose(watcher), gdlab.diagnose(values):
        assert diagnosis.verdict == "unknown"
        assert "record their negative" in diagnosis.summary


@pytest.mark.parametrize("batches", [(2.0, 2.6), (2.0, 2.7, 2.1, 2.5)])
def test_a_few_fixed_batches_zigzag_without_a_fault(batches):
    losses = np.resize(batches, 200) + 4 * 0.9 ** np.arange(200)
    diagnosis = gdlab.diagnose(losses)
    assert diagnosis.verdict == "unknown"
    assert "fixed order" in diagnosis.summary


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        (lambda z: z, "healthy"),
        (lambda z: anp.maximum(z, 0), "unknown"),
        (anp.tanh, "unknown"),
        (lambda z: 1 / (1 + anp.exp(-z)), "unknown"),
    ],
)
def test_a_cost_whose_last_activation_falls_short_is_in_doubt(ending, verdict):
    def cost(theta):
        hidden = anp.tanh(X[:500] @ theta[:40].reshape(5, 8) + theta[40:48])
        outputs = hidden @ theta[48:56].reshape(8, 1) + theta[56]
        return anp.mean((ending(outputs[:, 0]) - 2 * SCORE[:500]) ** 2)

    start = np.random.default_rng(1).normal(0, 0.3, 57)
    run = gdlab.minimize(gdlab.Function(cost), gdlab.Adam(0.01), start, max_steps=600)
    diagnosis = gdlab.diagnose(run, budget=60)
    assert diagnosis.verdict == verdict
    assert ("last activation" in diagnosis.summary) == (verdict == "unknown")


@pytest.mark.parametrize("paired", [True, False])
def test_smoothed_labels_are_compared_with_a_constant_too(fit, paired):
    y = X.argmax(1) if paired else np.random.default_rng(1).permutation(labels(0.8, 5))
    diagnosis = fit(5, y, "cross_entropy", label_smoothing=0.1)
    assert ("beats a constant" in diagnosis.summary) != paired
    assert diagnosis.verdict == ("healthy" if paired else "unknown")


@pytest.mark.parametrize("rate", [0.003, 0.01, 0.03])
def test_a_policy_whose_loss_returns_to_zero_is_not_faulty(torch, rate):
    torch.manual_seed(0)
    nn = torch.nn
    model = nn.Sequential(nn.Linear(3, 32), nn.Tanh(), nn.Linear(32, 3))
    optimizer = torch.optim.Adam(model.parameters(), rate)
    watcher = gdlab.watch(model, optimizer)
    for states in torch.randn(250, 64, 3):
        policy = torch.distributions.Categorical(logits=model(states))
        actions = policy.sample()
        rewards = (actions == states.argmax(1)).float()
        loss = -(policy.log_prob(actions) * (rewards - rewards.mean())).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    assert rewards.mean() > 0.85
    assert gdlab.diagnose(watcher).verdict == "unknown"


def test_a_regression_that_stops_at_a_softmaxs_limit_has_no_softmax():
    first, limit = np.log(21), np.log1p(20 / np.e)
    x, w, watcher, losses = 1.0, 0.0, gdlab.watch(), []
    for _ in range(100):
        losses.append(limit + (first - limit) * (w - x) ** 2)
        slope = 2 * (first - limit) * (w - x)
        w -= 0.05 * slope
        watcher.record(losses[-1], weights={"w": w}, gradients={"w": slope})
    assert gdlab.diagnose(watcher).causes == gdlab.diagnose(losses).causes == []


def test_a_negative_log_that_returns_to_zero_is_in_doubt():
    k, noise = np.arange(250), np.random.default_rng(1).normal(0, 0.003, 250)
    diagnosis = gdlab.diagnose(-0.03 * k * 0.96**k + noise)
    assert diagnosis.verdict == "unknown"
    assert "policy" in diagnosis.summary


@pytest.mark.parametrize("decay", [1, 0.995])
@pytest.mark.parametrize("rate", [0.003, 0.01])
@pytest.mark.parametrize("mean", [30, 300])
def test_a_slow_poisson_fit_has_a_minimum(torch, mean, rate, decay):
    torch.manual_seed(0)
    A, model = torch.tensor(X).float(), torch.nn.Linear(5, 1)
    counts = torch.poisson(mean * (0.3 * A[:, :1]).exp())
    optimizer = torch.optim.Adam(model.parameters(), rate)
    watcher = gdlab.watch(model, optimizer)
    for _ in range(400):
        optimizer.zero_grad()
        (loss := torch.nn.functional.poisson_nll_loss(model(A), counts)).backward()
        optimizer.step()
        optimizer.param_groups[0]["lr"] *= decay
        watcher.record(loss)
    assert gdlab.diagnose(watcher).causes in ([], ["step-too-small"])


def test_a_noisy_plunge_below_zero_is_called_that():
    scatter = np.random.default_rng(0).lognormal(0, 3, 300)
    losses = 100 - np.exp(np.arange(300) / 6) * scatter
    assert "far below 0" in gdlab.diagnose(losses).summary


@pytest.mark.parametrize("seed", range(3))
def test_a_table_of_zeros_is_not_blamed_for_what_a_long_step_did(torch, seed):
    torch.manual_seed(seed)
    nn, tokens = torch.nn, torch.randint(20, (2000,))

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.places = nn.Parameter(torch.zeros(8, 16))
            self.embed, self.out = nn.Embedding(20, 16), nn.Linear(16, 20)
            layer = nn.TransformerEncoderLayer(16, 2, 32, 0, batch_first=True)
            self.body = nn.TransformerEncoder(layer, 2)

        def forward(self, x):
            return self.out(self.body(self.embed(x) + self.places))

    model = Model()
    optimizer = torch.optim.AdamW(model.parameters(), 0.5)
    watcher = gdlab.watch(model, optimizer)
    for rows in torch.randint(2000, (120, 16, 8)):
        x = tokens[rows]
        loss = nn.functional.cross_entropy(model(x).transpose(1, 2), x.roll(1, 1))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    assert gdlab.diagnose(watcher).causes[0] == "step-too-large"
