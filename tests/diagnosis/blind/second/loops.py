"""Training loops in PyTorch and NumPy. Each builder is sound with its defaults."""

from functools import cache, partial
from itertools import pairwise

import numpy as np
import torch
import torch.nn.functional as F
from sklearn.datasets import load_digits, make_friedman1
from torch import nn
from torch.optim import SGD, Adam, AdamW, RMSprop, lr_scheduler

from tests.diagnosis.blind.case import Case


@cache
def digits():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    return torch.tensor(X[order] / 16).float(), torch.tensor(y[order])


def batches(X, y, size, steps, shuffle=True):
    while True:
        order = torch.randperm(len(y)) if shuffle else torch.arange(len(y))
        for rows in order[: len(y) // size * size].split(size):
            if steps == 0:
                return
            steps -= 1
            yield X[rows], y[rows]


def stack(sizes, activation=nn.ReLU):
    layers = []
    for a, b in pairwise(sizes):
        layers += [nn.Linear(a, b), activation()]
    return nn.Sequential(*layers[:-1])


def linears(model):
    return [m for m in model.modules() if isinstance(m, nn.Linear)]


@torch.no_grad()
def evaluate(model, criterion, X, y):
    model.eval()
    loss = criterion(model(X), y).item()
    model.train()
    return loss


def digit_mlp(
    watch,
    lr=0.05,
    clear=True,
    softmax=False,
    dropout=0.0,
    accumulate=1,
    size=32,
    by_class=False,
    constant=None,
    bias=None,
):
    torch.manual_seed(1)
    X, y = digits()
    model = stack([64, 48, 10])
    if dropout:
        model.insert(2, nn.Dropout(dropout))
    if softmax:
        model.append(nn.Softmax(dim=1))
    if constant is not None:
        for p in model.parameters():
            nn.init.constant_(p, constant)
    if bias is not None:
        nn.init.constant_(model[0].bias, bias)
    optimizer = SGD(model.parameters(), lr=lr, momentum=0.9)
    watcher = watch(model, optimizer)
    rows = y[:1500].argsort(stable=True) if by_class else torch.arange(1500)
    total = 0.0
    loader = batches(X[rows], y[rows], size, 360, shuffle=not by_class)
    for i, (xb, yb) in enumerate(loader, 1):
        loss = F.cross_entropy(model(xb), yb) / accumulate
        loss.backward()
        total += loss.item()
        if i % accumulate:
            continue
        optimizer.step()
        if clear:
            optimizer.zero_grad()
        if dropout and i % 30 == 0:
            held_out = evaluate(model, F.cross_entropy, X[1500:], y[1500:])
            watcher.record(total, validation=held_out)
        else:
            watcher.record(total)
        total = 0.0
    return watcher


def regressor(watch, lr=0.01, squeeze=True, cosine=False, units=1.0, step=True):
    torch.manual_seed(2)
    X, y = make_friedman1(600, n_features=5, noise=0.5, random_state=2)
    X = torch.tensor((X - 0.5) * 3.5).float()
    X[:, 0] *= units
    y = torch.tensor((y - y.mean()) / y.std()).float()
    model = stack([5, 32, 1], nn.GELU)
    optimizer = Adam(model.parameters(), lr=lr)
    schedule = lr_scheduler.CosineAnnealingLR(optimizer, 350) if cosine else None
    watcher = watch(model, optimizer)
    for xb, yb in batches(X, y, 48, 350):
        optimizer.zero_grad()
        prediction = model(xb).squeeze(1) if squeeze else model(xb)
        loss = ((prediction - yb) ** 2).mean()
        loss.backward()
        if step:
            optimizer.step()
        if schedule:
            schedule.step()
        watcher.record(loss)
    return watcher


def tower(watch, depth=4, activation=nn.ReLU, std=None, lr=0.03):
    torch.manual_seed(3)
    model = stack([64] + [24] * depth + [10], activation)
    for layer in linears(model):
        if std:
            nn.init.normal_(layer.weight, std=std)
        elif activation is nn.ReLU:
            nn.init.kaiming_normal_(layer.weight)
    optimizer = SGD(model.parameters(), lr=lr, momentum=0.8)
    watcher = watch(model, optimizer)
    for xb, yb in batches(*digits(), 48, 220):
        loss = F.cross_entropy(model(xb), yb)
        model.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss.item())
    return watcher


class ConvNet(nn.Module):
    def __init__(self, norm, softmax, detach):
        super().__init__()
        self.conv = nn.Conv2d(1, 8, 3, stride=2, padding=1)
        self.norm = nn.BatchNorm2d(8) if norm else nn.Identity()
        self.fc = nn.Linear(128, 10)
        self.softmax, self.detach = softmax, detach

    def forward(self, x):
        h = F.relu(self.norm(self.conv(x.view(-1, 1, 8, 8)))).flatten(1)
        logits = self.fc(h.detach() if self.detach else h)
        return F.softmax(logits, dim=1) if self.softmax else logits


def convnet(
    watch,
    lr=0.1,
    norm=False,
    softmax=False,
    detach=False,
    clear=True,
    bias=None,
    one_cycle=False,
):
    torch.manual_seed(4)
    model = ConvNet(norm, softmax, detach)
    if bias is not None:
        nn.init.constant_(model.conv.bias, bias)
    optimizer = SGD(model.parameters(), lr=lr, momentum=0.9, weight_decay=1e-4)
    if one_cycle:
        schedule = lr_scheduler.OneCycleLR(optimizer, 0.3, total_steps=180)
    watcher = watch(model, optimizer)
    criterion = nn.CrossEntropyLoss()
    for images, labels in batches(*digits(), 32, 180):
        if clear:
            optimizer.zero_grad(set_to_none=False)
        loss = criterion(model(images), labels)
        loss.backward()
        optimizer.step()
        if one_cycle:
            schedule.step()
        watcher.record(loss.detach())
    return watcher


class Reader(nn.Module):
    def __init__(self, cell, inputs, outputs):
        super().__init__()
        self.rnn = cell(inputs, 20, batch_first=True)
        self.head = nn.Linear(20, outputs)

    def forward(self, x):
        return self.head(self.rnn(x)[0][:, -1])


def row_reader(watch, cell=nn.LSTM, lr=0.02, clip=1.0, head_only=False):
    """Classify a digit from four double rows of pixels."""
    torch.manual_seed(5)
    model = Reader(cell, 16, 10)
    optimizer = Adam((model.head if head_only else model).parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for xb, yb in batches(*digits(), 32, 160):
        model.zero_grad()
        loss = F.cross_entropy(model(xb.view(-1, 4, 16)), yb)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), clip)
        optimizer.step()
        watcher.record(loss.item())
    return watcher


def forecaster(watch, gain=None, column=True, clear=True, lr=0.03):
    """Predict the next value of a noisy wave with a ReLU recurrent network."""
    torch.manual_seed(6)
    wave = torch.sin(0.45 * torch.arange(500.0)) + 0.1 * torch.randn(500)
    windows = wave.unfold(0, 15, 1)
    model = Reader(partial(nn.RNN, nonlinearity="relu"), 1, 1)
    if gain:
        nn.init.normal_(model.rnn.weight_hh_l0, std=gain)
    optimizer = SGD(model.parameters(), lr=lr, momentum=0.5)
    watcher = watch(model, optimizer)
    for past, target in batches(windows[:, :-1, None], windows[:, -1], 24, 150):
        error = model(past) - (target[:, None] if column else target)
        loss = error.square().mean()
        loss.backward()
        optimizer.step()
        if clear:
            optimizer.zero_grad()
        watcher.record(loss)
    return watcher


class Attender(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(8, 16)
        self.places = nn.Parameter(torch.randn(6, 16))
        self.attention = nn.MultiheadAttention(16, 2, batch_first=True)
        self.norm = nn.LayerNorm(16)
        self.out = nn.Linear(16, 8)

    def forward(self, tokens):
        h = self.tokens(tokens) + self.places
        seen = self.attention(h[:, -1:], h, h, need_weights=False)[0]
        return self.out(self.norm(h[:, -1] + seen[:, 0]))


def recall(watch, lr=0.01, warm_up=1, smoothing=0.0, softmax=False, rebuild=False):
    """Name the second token of a sequence."""
    torch.manual_seed(7)
    model = Attender()
    optimizer = AdamW(model.parameters(), lr=lr)
    if rebuild:  # The optimiser still holds the weights of the first model.
        model = Attender()
    schedule = lr_scheduler.LambdaLR(optimizer, lambda k: min(1, (k + 1) / warm_up))
    watcher = watch(model, optimizer)
    for _ in range(130):
        tokens = torch.randint(8, (32, 6))
        scores = model(tokens).softmax(-1) if softmax else model(tokens)
        loss = F.cross_entropy(scores, tokens[:, 1], label_smoothing=smoothing)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        watcher.record(loss.item())
    return watcher


def fine_tune(watch, frozen=False, new_head=False, lr=0.02):
    """Train on clean digits unwatched, then adapt to noisy ones."""
    torch.manual_seed(8)
    X, y = digits()
    model = stack([64, 32, 10])

    def train(optimizer, X, y, steps):
        for xb, yb in batches(X, y, 64, steps):
            model.zero_grad()
            loss = F.cross_entropy(model(xb), yb)
            loss.backward()
            optimizer.step()
            yield loss.item()

    list(train(Adam(model.parameters(), lr=0.02), X[:900], y[:900], 100))
    model[0].requires_grad_(not frozen)
    if new_head:
        model[2] = nn.Linear(32, 10)
    trainable = [p for p in model.parameters() if p.requires_grad]
    optimizer = SGD(trainable, lr=lr, momentum=0.9)
    watcher = watch(model, optimizer)
    noisy = X[900:] + 0.15 * torch.randn(X[900:].shape)
    for loss in train(optimizer, noisy, y[900:], 200):
        watcher.record(loss)
    return watcher


def screening(watch, rows=2000, by_hand=False, sharpness=1.0, steps=300):
    """A binary classifier, validated every ten steps."""
    torch.manual_seed(9)
    X = torch.randn(rows + 400, 12)
    y = (X[:, :3].sum(1) + torch.randn(len(X)) / sharpness > 0).float()[:, None]
    model = stack([12, 40, 1])
    optimizer = Adam(model.parameters(), lr=0.03 if sharpness > 1 else 0.004)
    watcher = watch(model, optimizer)
    criterion = nn.BCEWithLogitsLoss()
    for i, (xb, yb) in enumerate(batches(X[:rows], y[:rows], 40, steps)):
        if by_hand:
            p = torch.sigmoid(model(xb))
            loss = -(yb * p.log() + (1 - yb) * (1 - p).log()).mean()
        else:
            loss = criterion(model(xb), yb)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if i % 10 == 9:
            held_out = evaluate(model, criterion, X[rows:], y[rows:])
            watcher.record(loss, validation=held_out)
        else:
            watcher.record(loss)
    return watcher


def noisy_labels(watch, rows=1400):
    """Digits with a fifth of their labels redrawn, validated at each step."""
    torch.manual_seed(10)
    X, y = digits()
    y = torch.where(torch.rand(len(y)) < 0.2, torch.randint(10, y.shape), y)
    model = stack([64, 64, 10])
    optimizer = AdamW(model.parameters(), lr=0.008)
    watcher = watch(model, optimizer)
    for xb, yb in batches(X[:rows], y[:rows], 50, 240):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(xb), yb)
        loss.backward()
        optimizer.step()
        held_out = evaluate(model, F.cross_entropy, X[-200:], y[-200:])
        watcher.record(loss.item(), validation=held_out)
    return watcher


def autoencoder(watch, lr=0.003, root=False):
    """Reconstruct digits, with a small penalty on distances between codes."""
    torch.manual_seed(11)
    X = digits()[0]
    model = nn.ModuleDict({"encode": nn.Linear(64, 24), "decode": nn.Linear(24, 64)})
    optimizer = RMSprop(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for xb, _ in batches(X, X, 48, 350):
        code = model["encode"](xb).relu()
        gaps = code[:8, None] - code[:8]
        size = (gaps**2).sum(2).sqrt() if root else gaps.norm(dim=2)
        loss = F.mse_loss(model["decode"](code), xb) + 1e-4 * size.mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss.item())
    return watcher


def numpy_net(watch, lr=0.2, start=None, chain=True, depth=1, sigmoid=False):
    """A network for a wavy surface, with backpropagation by hand."""
    rng = np.random.default_rng(12)
    X = rng.normal(size=(400, 2))
    y = np.sin(1.5 * X[:, :1]) + 0.5 * np.tanh(X[:, 1:] * 2)
    sizes = [2] + [16] * depth + [1]
    weights = {}
    for i in range(depth + 1):
        W = rng.normal(0, sizes[i] ** -0.5, sizes[i : i + 2])
        weights[f"W{i}"] = W if start is None else np.full_like(W, start)
        weights[f"b{i}"] = np.zeros(sizes[i + 1])
    watcher = watch()
    for _ in range(600):
        rows = rng.integers(400, size=64)
        h = [X[rows]]
        for i in range(depth + 1):
            z = h[-1] @ weights[f"W{i}"] + weights[f"b{i}"]
            h.append(1 / (1 + np.exp(-z)) if sigmoid else np.tanh(z))
        error = z - y[rows]
        delta, found = error / 64, {}
        for i in reversed(range(depth + 1)):
            found[f"W{i}"], found[f"b{i}"] = h[i].T @ delta, delta.sum(0)
            slope = h[i] * (1 - h[i]) if sigmoid else 1 - h[i] ** 2
            delta = delta @ weights[f"W{i}"].T * (slope if chain else -slope)
        gradients = {name: found[name] for name in weights}
        for name in weights:
            weights[name] -= lr * gradients[name]
        watcher.record(0.5 * np.mean(error**2), weights=weights, gradients=gradients)
    return watcher


def numpy_linear(watch, lr=0.05, size=32, units=1.0):
    rng = np.random.default_rng(13)
    X = rng.normal(size=(500, 6))
    y = X @ [1, -2, 1.5, 0.5, 2, -1] + 3 + rng.normal(0, 0.5, 500)
    X[:, 0] *= units
    w, b = np.zeros(6), np.zeros(1)
    watcher = watch()
    for _ in range(400):
        rows = rng.choice(500, size, replace=False)
        error = X[rows] @ w + b - y[rows]
        dw, db = 2 * X[rows].T @ error / size, 2 * error.mean(keepdims=True)
        w, b = w - lr * dw, b - lr * db
        watcher.record(
            np.mean(error**2), weights={"w": w, "b": b}, gradients={"w": dw, "b": db}
        )
    return watcher


def case(truth, builder, also=(), **changes):
    words = (f"{k}={getattr(v, '__name__', v)}" for k, v in changes.items())
    name = "-".join([builder.__name__, *words])
    return Case(name, truth, partial(builder, **changes), also)


CASES = [
    case("sound", digit_mlp, dropout=0.3),
    case("sound", digit_mlp, accumulate=3, size=16, lr=0.1),
    case("sound", digit_mlp, size=6, lr=0.02),
    case("sound", regressor, cosine=True),
    case("sound", tower),
    case("sound", convnet, norm=True),
    case("sound", convnet, one_cycle=True),
    case("sound", row_reader),
    case("sound", row_reader, cell=nn.GRU, clip=0.25),
    case("sound", forecaster),
    case("sound", recall, warm_up=30),
    case("sound", recall, smoothing=0.1),
    case("sound", fine_tune, lr=0.005),
    case("sound", fine_tune, frozen=True, new_head=True),
    case("sound", screening),
    case("sound", autoencoder),
    case("sound", numpy_net),
    case("sound", numpy_linear),
    case("step-too-large", digit_mlp, ("dead-units",), lr=2.0),
    case("step-too-large", row_reader, lr=1.0),
    case("step-too-large", recall, lr=1.0),
    case("step-too-large", numpy_linear, lr=0.9),
    case("step-too-small", convnet, lr=1e-4),
    case("step-too-small", regressor, lr=1e-5),
    case("step-too-small", recall, lr=2e-5),
    case("gradients-not-cleared", digit_mlp, clear=False),
    case("gradients-not-cleared", convnet, clear=False, norm=True),
    case("gradients-not-cleared", forecaster, clear=False),
    case("not-updated", regressor, step=False),
    case("not-updated", convnet, detach=True),
    case("not-updated", row_reader, head_only=True),
    case("not-updated", recall, rebuild=True),
    case("double-softmax", digit_mlp, softmax=True),
    case("double-softmax", convnet, softmax=True),
    case("double-softmax", recall, softmax=True),
    case("shape-mismatch", regressor, squeeze=False),
    case("shape-mismatch", forecaster, column=False),
    case("dead-units", digit_mlp, bias=-2.0),
    case("dead-units", convnet, bias=-2.0),
    case("symmetric-start", digit_mlp, constant=0.02),
    case("symmetric-start", numpy_net, start=0.1),
    case("vanishing-gradients", tower, depth=7, activation=nn.Sigmoid),
    case("vanishing-gradients", numpy_net, depth=8, sigmoid=True),
    case("exploding-gradients", tower, depth=8, std=1.0),
    case("exploding-gradients", forecaster, gain=0.6),
    case("overfitting", screening, rows=80),
    case("overfitting", noisy_labels, rows=150),
    case("unstable-formula", screening, by_hand=True, sharpness=20.0),
    case("unstable-formula", autoencoder, root=True),
    case("unshuffled", digit_mlp, by_class=True),
    case("wrong-gradient", numpy_net, chain=False),
    case("poor-scaling", regressor, units=3000.0),
    case("poor-scaling", numpy_linear, units=300.0, lr=4e-6),
    case("noise-floor", numpy_linear, ("step-too-large",), size=2, lr=0.17),
]
