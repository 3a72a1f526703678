"""Blind training loops for ``diagnose(watcher)``: 18 sound, 36 with one fault.

The cases are model-labelled, without reading or running the diagnosis. Each builder
is sound at its defaults, and one keyword breaks it. It returns the watcher and an
error on held-out data, by which a broken run was compared with its sound twin.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from tests.diagnosis.blind.case import Case


def batches(rows, size, epochs, shuffle=True):
    for _ in range(epochs):
        order = torch.randperm(rows) if shuffle else torch.arange(rows)
        yield from order.split(size)


def mlp(widths, activation=nn.ReLU):
    layers = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), activation()]
    return nn.Sequential(*layers[:-1])


def clusters(rows, features, classes, spread):
    labels = torch.randint(classes, (rows,))
    centres = torch.randn(classes, features)
    return centres[labels] + spread * torch.randn(rows, features), labels


@torch.no_grad()
def evaluate(model, criterion, inputs, targets):
    model.eval()
    value = criterion(model(inputs), targets).item()
    model.train()
    return value


def error_rate(scores, labels):
    return (scores.argmax(1) != labels).float().mean()


def numpy_rents(watch, rate=0.1, area_unit=1.0, column_targets=False, batch=300):
    """Linear regression. Held out: squared error, at best 0.25."""
    rng = np.random.default_rng(1)
    X = rng.normal(size=(600, 5))
    X[:, 1] = 0.6 * X[:, 0] + 0.8 * X[:, 1]
    y = X @ [2.0, 1.0, -1.5, 0.5, 0.8] + 3 + 0.5 * rng.normal(size=600)
    X[:, 0] *= area_unit
    targets = y[:, None] if column_targets else y
    w, b = np.zeros((5, 1) if column_targets else 5), 0.0
    watcher = watch()
    for _ in range(250):
        rows = rng.permutation(300)[:batch]
        residual = (X[rows] @ w).ravel() + b - targets[rows]
        dw = 2 * X[rows].T @ residual / batch
        if column_targets:
            # The learner averages away the extra axis to make the shapes fit.
            dw = 2 * X[rows].T @ residual.mean(0)[:, None] / batch
        db = 2 * residual.mean()
        w, b = w - rate * dw, b - rate * db
        watcher.record(
            np.mean(residual**2),
            weights={"w": w, "b": b},
            gradients={"w": dw, "b": db},
        )
    return watcher, np.mean(((X[300:] @ w).ravel() + b - y[300:]) ** 2)


def numpy_screening(watch, penalty=0.02, stable=True):
    """Logistic regression on few, separable rows. Held out: log loss."""
    rng = np.random.default_rng(2)
    X = rng.normal(size=(2060, 20))
    y = 1.0 * (X[:, :3] @ [3.0, -2.0, 2.0] + 0.7 * rng.logistic(size=2060) > 0)
    X[0, :3], y[0] = [14, -10, 10], 1  # One extreme but correctly labelled row.
    inputs, labels = X[:60], y[:60]
    w, b = np.zeros(20), 0.0
    watcher = watch()
    for _ in range(3000):
        z = inputs @ w + b
        if stable:
            p = np.exp(-np.logaddexp(0, -z))
            losses, dz = np.logaddexp(0, z) - labels * z, p - labels
        else:
            p = 1 / (1 + np.exp(-z))
            losses = -labels * np.log(p) - (1 - labels) * np.log(1 - p)
            dz = (-labels / p + (1 - labels) / (1 - p)) * p * (1 - p)
        loss = losses.mean() + penalty * w @ w / 2
        dw, db = inputs.T @ dz / 60 + penalty * w, dz.mean()
        w, b = w - 0.5 * dw, b - 0.5 * db
        watcher.record(loss, weights={"w": w, "b": b}, gradients={"w": dw, "b": db})
    z = X[60:] @ w + b
    return watcher, np.mean(np.logaddexp(0, z) - y[60:] * z)


def numpy_rings(watch, start=0.7, slope_of="tanh", updated=("W1", "b1", "W2", "b2")):
    """A tanh network tells three rings apart. Held out: error rate."""
    rng = np.random.default_rng(3)
    y = rng.integers(3, size=800)
    angle = rng.uniform(0, 2 * np.pi, 800)
    radius = 0.5 + 0.8 * y + 0.13 * rng.normal(size=800)
    X = radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    shapes = {"W1": (2, 12), "b1": (12,), "W2": (12, 3), "b2": (3,)}
    weights = {name: np.zeros(shape) for name, shape in shapes.items()}
    for name in ("W1", "W2"):
        weights[name] += start * rng.normal(size=shapes[name]) if start else 0.1
    W1, b1, W2, b2 = weights.values()
    inputs, one_hot = X[:400], np.eye(3)[y[:400]]
    watcher = watch()
    for _ in range(900):
        hidden = np.tanh(inputs @ W1 + b1)
        scores = hidden @ W2 + b2
        log_p = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        d_scores = (np.exp(log_p) - one_hot) / 400
        slope = 1 - hidden**2 if slope_of == "tanh" else hidden * (1 - hidden)
        d_hidden = d_scores @ W2.T * slope
        gradients = {
            "W1": inputs.T @ d_hidden,
            "b1": d_hidden.sum(0),
            "W2": hidden.T @ d_scores,
            "b2": d_scores.sum(0),
        }
        for name in updated:
            weights[name] -= 0.3 * gradients[name]
        loss = -np.sum(one_hot * log_p) / 400
        watcher.record(loss, weights=weights, gradients=gradients)
    predicted = (np.tanh(X[400:] @ W1 + b1) @ W2 + b2).argmax(1)
    return watcher, np.mean(predicted != y[400:])


def numpy_ratings(watch, clear=True, sign=1):
    """Matrix factorisation of observed ratings. Held out: squared error."""
    rng = np.random.default_rng(4)
    ratings = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 30))
    ratings += 0.2 * rng.normal(size=ratings.shape)
    seen = rng.random(ratings.shape) < 0.6
    users, items = 0.3 * rng.normal(size=(40, 3)), 0.3 * rng.normal(size=(30, 3))
    d_users, d_items = np.zeros_like(users), np.zeros_like(items)
    watcher = watch()
    for _ in range(300):
        if clear:
            d_users[:], d_items[:] = 0, 0
        residual = seen * (users @ items.T - ratings)
        d_users += sign * 2 * residual @ items / seen.sum()
        d_items += 2 * residual.T @ users / seen.sum()
        users -= d_users
        items -= d_items
        watcher.record(
            np.sum(residual**2) / seen.sum(),
            weights={"users": users, "items": items},
            gradients={"users": d_users, "items": d_items},
        )
    return watcher, np.mean((users @ items.T - ratings)[~seen] ** 2)


def customers(watch, accumulate=1, clear=True, softmax=False, income_unit=1.0):
    """An MLP sorts table rows into twenty classes. Held out: error rate."""
    torch.manual_seed(5)
    X, y = clusters(1800, 16, 20, spread=0.8)
    X[:, 0] *= income_unit
    model = mlp([16, 48, 20])
    if softmax:
        model.append(nn.Softmax(dim=1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.03, momentum=0.9)
    watcher = watch(model, optimizer)
    for rows in batches(1280, 64, epochs=15):
        if clear:
            optimizer.zero_grad()
        total = 0.0
        for part in rows.chunk(accumulate):
            loss = F.cross_entropy(model(X[part]), y[part]) / accumulate
            loss.backward()
            total += loss.item()
        optimizer.step()
        watcher.record(total)
    return watcher, evaluate(model, error_rate, X[1280:], y[1280:])


def strokes(watch, rate=0.05, shuffle=True, batch_norm=False, step=True):
    """A convolutional network on images stored by class. Held out: error rate."""
    torch.manual_seed(6)
    line = torch.zeros(8, 8)
    line[3] = 1
    shapes = torch.stack([line, line.T, torch.eye(8), torch.eye(8).flip(0)])
    y = torch.cat([torch.arange(4).repeat_interleave(n) for n in (240, 80)])
    X = torch.stack(
        [shapes[k].roll(torch.randint(8, (2,)).tolist(), (0, 1)) for k in y]
    )
    X = (2 * X + 0.6 * torch.randn_like(X))[:, None]
    model = nn.Sequential(
        nn.Conv2d(1, 8, 3, padding=1),
        nn.BatchNorm2d(8) if batch_norm else nn.Identity(),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 12, 3, padding=1),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(12, 4),
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=rate, momentum=0.9)
    watcher = watch(model, optimizer)
    for rows in batches(960, 24, epochs=6, shuffle=shuffle):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(X[rows]), y[rows])
        loss.backward()
        if step:
            optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, error_rate, X[960:], y[960:])


class SequenceReader(nn.Module):
    def __init__(self, cell, outputs):
        super().__init__()
        self.cell = cell
        self.head = nn.Linear(cell.hidden_size, outputs)

    def forward(self, sequences):
        return self.head(self.cell(sequences)[0][:, -1])


def running_total(watch, recurrent_std=0.1):
    """A ReLU RNN gives a discounted sum. Held out: squared error, from 1."""
    torch.manual_seed(7)
    X = torch.randn(900, 30, 1)
    y = 0.6 * X[..., 0] @ 0.8 ** torch.arange(29, -1, -1)[:, None]
    cell = nn.RNN(1, 24, nonlinearity="relu", batch_first=True)
    nn.init.normal_(cell.weight_hh_l0, std=recurrent_std)
    model = SequenceReader(cell, 1)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    watcher = watch(model, optimizer)
    for rows in batches(640, 32, epochs=10):
        loss = F.mse_loss(model(X[rows]), y[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss.item())
    return watcher, evaluate(model, F.mse_loss, X[640:], y[640:])


def forecast(watch, rate=0.01, flat_targets=False, clear=True):
    """A GRU predicts a wave's next value. Held out: squared error, from 0.5."""
    torch.manual_seed(8)
    frequency, phase = 0.3 + 0.5 * torch.rand(900, 1), 6.28 * torch.rand(900, 1)
    waves = torch.sin(frequency * torch.arange(11) + phase)
    waves += 0.05 * torch.randn_like(waves)
    X, y = waves[:, :10, None], waves[:, 10:]
    targets = y[:, 0] if flat_targets else y
    model = SequenceReader(nn.GRU(1, 16, batch_first=True), 1)
    optimizer = torch.optim.Adam(model.parameters(), lr=rate)
    watcher = watch(model, optimizer)
    for rows in batches(640, 32, epochs=12):
        loss = ((model(X[rows]) - targets[rows]) ** 2).mean()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
        if clear:
            optimizer.zero_grad()
    return watcher, evaluate(model, F.mse_loss, X[640:], y[640:])


class MarkReader(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(24, 24)
        self.encoder = nn.TransformerEncoderLayer(24, 2, 48, 0.1, batch_first=True)
        self.head = nn.Linear(24, 12)

    def forward(self, tokens):
        return self.head(self.encoder(self.tokens(tokens))[:, 0])


def marked_token(watch, rate=0.005, warm_up=False):
    """A transformer names the one marked token. Held out: error rate."""
    torch.manual_seed(9)
    X, y = torch.randint(12, (1000, 6)), torch.randint(12, (1000,))
    X[torch.arange(1000), torch.randint(1, 6, (1000,))] = y + 12
    model = MarkReader()
    optimizer = torch.optim.AdamW(model.parameters(), lr=rate)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda k: min((k + 1) / 40, (200 - k) / 160) if warm_up else 1.0
    )
    watcher = watch(model, optimizer)
    for rows in batches(800, 32, epochs=8):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(X[rows]), y[rows])
        loss.backward()
        optimizer.step()
        schedule.step()
        watcher.record(loss.item())
    return watcher, evaluate(model, error_rate, X[800:], y[800:])


def spectra(watch, rate=0.004, bias=None, constant=None):
    """A ReLU autoencoder of rank-four rows. Held out: squared error."""
    torch.manual_seed(10)
    X = torch.randn(1000, 4) @ torch.randn(4, 20) / 2 + 0.1 * torch.randn(1000, 20)
    model = nn.Sequential(mlp([20, 32, 4]), mlp([4, 32, 20]))
    if bias is not None:
        nn.init.constant_(model[0][0].bias, bias)
    if constant is not None:
        for parameter in model.parameters():
            nn.init.constant_(parameter, constant)
    optimizer = torch.optim.Adam(model.parameters(), lr=rate)
    watcher = watch(model, optimizer)
    for rows in batches(800, 50, epochs=25):
        optimizer.zero_grad()
        loss = F.mse_loss(model(X[rows]), X[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, F.mse_loss, X[800:], X[800:])


def reviews(watch, rows_kept=4000, sign=1, shuffle=True):
    """Word embeddings with dropout, on noisy labels. Held out: cross-entropy."""
    torch.manual_seed(11)
    X = torch.randint(120, (4600, 12))
    y = (torch.randn(120)[X].sum(1) + 1.5 * torch.randn(4600) > 0).long()
    stored = y[:rows_kept].argsort(stable=True)
    inputs, labels = X[stored], y[stored]
    model = nn.Sequential(nn.EmbeddingBag(120, 16), nn.Dropout(0.1), nn.Linear(16, 2))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    watcher = watch(model, optimizer)
    loader = batches(rows_kept, 50, 20_000 // rows_kept, shuffle)
    for step, rows in enumerate(loader, start=1):
        optimizer.zero_grad()
        loss = sign * F.cross_entropy(model(inputs[rows]), labels[rows])
        loss.backward()
        optimizer.step()
        if step % 20 == 0:
            validation = evaluate(model, F.cross_entropy, X[4000:], y[4000:])
            watcher.record(loss.item(), validation=sign * validation)
        else:
            watcher.record(loss.item())
    return watcher, evaluate(model, F.cross_entropy, X[4000:], y[4000:])


def deep_stack(watch, activation=nn.Tanh, weight_std=0.177):
    """Ten hidden layers under plain SGD. Held out: error rate."""
    torch.manual_seed(12)
    X, y = clusters(900, 32, 5, spread=1.5)
    model = mlp([32] * 11 + [5], activation)
    for layer in model[::2]:
        nn.init.normal_(layer.weight, std=weight_std)
        nn.init.zeros_(layer.bias)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.03)
    watcher = watch(model, optimizer)
    for rows in batches(640, 40, epochs=15):
        model.zero_grad()
        loss = F.cross_entropy(model(X[rows]), y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss.item())
    return watcher, evaluate(model, error_rate, X[640:], y[640:])


def new_head(watch, stale_optimizer=False, softmax=False, stable=True):
    """A new head is trained on a frozen body. Held out: error rate."""
    torch.manual_seed(13)
    X, y = clusters(1400, 24, 30, spread=0.6)
    model = mlp([24, 128, 10])
    nn.init.normal_(model[0].weight, std=1.0)
    model[0].requires_grad_(False)
    trained = list(model[2].parameters())
    model[2] = nn.Linear(128, 30)
    if not stale_optimizer:
        trained = model[2].parameters()
    optimizer = torch.optim.Adam(trained, lr=0.02)
    watcher = watch(model, optimizer)
    for rows in batches(1000, 50, epochs=12):
        model.zero_grad()
        scores = model(X[rows])
        if softmax:
            scores = scores.softmax(1)
        if stable:
            loss = F.cross_entropy(scores, y[rows])
        else:
            log_p = (scores.exp() / scores.exp().sum(1, keepdim=True)).log()
            loss = -(F.one_hot(y[rows], 30) * log_p).sum(1).mean()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, error_rate, X[1000:], y[1000:])


def sensor(watch, decay=True, rows_kept=2000):
    """Noisy regression in small batches. Held out: error from the noiseless truth."""
    torch.manual_seed(14)
    X = torch.randn(2500, 6)
    truth = X[:, :1] - 0.7 * X[:, 1:2] + X[:, 2:3].abs()
    y = truth + 0.7 * torch.randn_like(truth)
    model = mlp([6, 40, 1])
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 1000)
    watcher = watch(model, optimizer)
    for step in range(1, 1001):
        rows = torch.randint(rows_kept, (4,))
        optimizer.zero_grad()
        loss = F.mse_loss(model(X[rows]), y[rows])
        loss.backward()
        optimizer.step()
        if decay:
            schedule.step()
        if step % 50 == 0:
            validation = evaluate(model, F.mse_loss, X[2000:], y[2000:])
            watcher.record(loss, validation=validation)
        else:
            watcher.record(loss)
    return watcher, evaluate(model, F.mse_loss, X[2000:], truth[2000:])


def case(name, truth, builder, also=(), **change):
    def make(watch):
        with np.errstate(all="ignore"):
            return builder(watch, **change)[0]

    return Case(f"{builder.__name__}: {name}", truth, make, also)


CASES = [
    case("defaults", "sound", numpy_rents),
    case("mini-batches", "sound", numpy_rents, batch=100),
    case("rate past the limit", "step-too-large", numpy_rents, rate=0.7),
    case("area in tiny units", "poor-scaling", numpy_rents, area_unit=0.02),
    case("targets as a column", "shape-mismatch", numpy_rents, column_targets=True),
    case("one row a step", "noise-floor", numpy_rents, ("step-too-large",), batch=1),
    case("defaults", "sound", numpy_screening),
    case(
        "no penalty",
        "no-minimum",
        numpy_screening,
        ("overfitting", "separable"),
        penalty=0.0,
    ),
    case("log of a sigmoid", "unstable-formula", numpy_screening, stable=False),
    case("defaults", "sound", numpy_rings),
    case("equal weights", "symmetric-start", numpy_rings, start=None),
    case("sigmoid's slope for tanh", "wrong-gradient", numpy_rings, slope_of="sigmoid"),
    case("first layer left out", "not-updated", numpy_rings, updated=("W2", "b2")),
    case("defaults", "sound", numpy_ratings),
    case("buffers never reset", "gradients-not-cleared", numpy_ratings, clear=False),
    case("one sign flipped", "wrong-gradient", numpy_ratings, sign=-1),
    case("defaults", "sound", customers),
    case("four parts to a step", "sound", customers, accumulate=4),
    case("no zero_grad", "gradients-not-cleared", customers, clear=False),
    case("softmax layer", "double-softmax", customers, softmax=True),
    case(
        "income in raw units",
        "poor-scaling",
        customers,
        ("step-too-large",),
        income_unit=300.0,
    ),
    case("defaults", "sound", strokes),
    case("batch norm", "sound", strokes, batch_norm=True),
    case("timid rate", "step-too-small", strokes, rate=1e-4),
    case("folder order", "unshuffled", strokes, shuffle=False),
    case("no optimizer.step", "not-updated", strokes, step=False),
    case("defaults", "sound", running_total),
    case(
        "large recurrent weights",
        "exploding-gradients",
        running_total,
        recurrent_std=0.5,
    ),
    case("defaults", "sound", forecast),
    case("flat targets", "shape-mismatch", forecast, flat_targets=True),
    case("fine-tuning rate", "step-too-small", forecast, rate=2e-5),
    case("no zero_grad", "gradients-not-cleared", forecast, clear=False),
    case("defaults", "sound", marked_token),
    case("warm-up and decay", "sound", marked_token, warm_up=True),
    case("an SGD rate for AdamW", "step-too-large", marked_token, rate=0.3),
    case("defaults", "sound", spectra),
    case("negative biases", "dead-units", spectra, bias=-4.0),
    case("Adam at one", "dead-units", spectra, ("step-too-large",), rate=1.0),
    case("constant start", "symmetric-start", spectra, constant=0.05),
    case("defaults", "sound", reviews),
    case("a hundred reviews", "overfitting", reviews, rows_kept=100),
    case("log-likelihood minimised", "no-minimum", reviews, sign=-1),
    case("sorted by label", "unshuffled", reviews, shuffle=False),
    case("defaults", "sound", deep_stack),
    case("sigmoids", "vanishing-gradients", deep_stack, activation=nn.Sigmoid),
    case("small start", "vanishing-gradients", deep_stack, weight_std=0.03),
    case("unit normal start", "exploding-gradients", deep_stack, weight_std=1.0),
    case("defaults", "sound", new_head),
    case("optimizer holds the old head", "not-updated", new_head, stale_optimizer=True),
    case("softmax before the loss", "double-softmax", new_head, softmax=True),
    case("softmax as written", "unstable-formula", new_head, stable=False),
    case("defaults", "sound", sensor),
    case("no decay", "noise-floor", sensor, ("step-too-large",), decay=False),
    case("forty rows", "overfitting", sensor, rows_kept=40),
]
