"""Training loops, sound or with one planted fault. The causes are model-labelled.

Each builder returns its watcher and a held-out error. Each broken case is a sound
one with the fault passed in, so the harm can be measured against that twin.
"""

from functools import cache, partial
from itertools import pairwise

import numpy as np
import torch
from sklearn import datasets
from torch import nn, optim
from torch.nn import functional as F
from torch.optim import lr_scheduler

from tests.diagnosis.blind.case import Case

# Data: training inputs and targets, then held-out inputs and targets.


def split(X, y, n, scale=False):
    order = np.random.default_rng(10).permutation(len(X))
    X, y = X[order], y[order]
    if scale:
        X = (X - X[:n].mean(0)) / X[:n].std(0)
    return X[:n], y[:n], X[n:], y[n:]


@cache
def bundled(name):
    return getattr(datasets, f"load_{name}")(return_X_y=True)


def digits(n=1300):
    X, y = bundled("digits")
    return split(X / 16, y, n)


def tumours(scale=True):
    X, benign = bundled("breast_cancer")
    return split(X, 1 - benign, 400, scale)


def wines(scale=True):
    return split(*bundled("wine"), 120, scale)


def irises(species=2):
    """One species against the rest; only species 0 can be cut off by a plane."""
    X, y = bundled("iris")
    return split(X, y == species, 110, scale=True)


def cars(scale=True):
    """Price in thousands from mileage, age and engine size; noise variance 1."""
    rng = np.random.default_rng(1)
    X = rng.uniform([5e3, 1, 1], [15e4, 15, 3], (900, 3))
    y = 24 + X @ [-7e-5, -0.8, 4] + rng.normal(size=900)
    return split(X, y, 600, scale)


def friedman(n=1000, noise=1.0):
    """The noise variance of the target is (noise / 5)²."""
    X, y = datasets.make_friedman1(n + 500, 8, noise=noise, random_state=2)
    return split((X - 0.5) * 3.5, (y[:, None] - 14) / 5, n)


def moons():
    X, y = datasets.make_moons(1000, noise=0.2, random_state=3)
    return split(X, y, 600, scale=True)


def clusters(n=1500, flip=0.03):
    X, y = datasets.make_classification(
        n + 600,
        16,
        n_informative=8,
        n_classes=4,
        n_clusters_per_class=1,
        class_sep=2.1,
        flip_y=flip,
        random_state=4,
    )
    return split(X, y, n, scale=True)


def waves(length=16, offset=0.0, gain=1.0):
    """The next value of a noisy sinusoid; noise variance 0.01."""
    rng = np.random.default_rng(5)
    phase, speed = rng.uniform([0, 0.2], [6.3, 0.7], (1100, 2)).T[..., None]
    v = np.sin(phase + speed * np.arange(length + 1))
    v += rng.normal(0, 0.1, v.shape)
    return split(offset + gain * v[:, :-1, None], v[:, -1:], 800)


def votes():
    """The commonest of four groups of tokens, without ties."""
    X = np.random.default_rng(6).integers(0, 16, (2000, 10))
    counts = np.eye(4)[X % 4].sum(1)
    clear = np.diff(np.sort(counts))[:, -1] > 0
    return split(X[clear], counts[clear].argmax(1), 1000)


def cued(length=16):
    """The class is the first token, and the others are distractions."""
    X = np.random.default_rng(7).integers(0, 16, (1100, length))
    X[:, 0] %= 4
    X[:, 1:] = 4 + X[:, 1:] % 12
    return split(X, X[:, 0], 800)


def markov():
    """Next-token prediction on a chain with an entropy of about 0.8 nats."""
    rng = np.random.default_rng(8)
    jumps = rng.choice([1, 3, 7], (900, 13), p=[0.7, 0.2, 0.1])
    text = (rng.integers(0, 16, (900, 1)) + jumps.cumsum(1)) % 16
    return split(text[:, :-1], text[:, 1:], 640)


def batches(y, size, rng, shuffle=True):
    """Unshuffled rows come in order of their target, as files often do."""
    order = rng.permutation(len(y)) if shuffle else np.argsort(y.ravel(), kind="stable")
    size = size or len(y)
    return [order[i : i + size] for i in range(0, len(y), size)]


# NumPy loops.


def sigmoid(z):
    return 0.5 + 0.5 * np.tanh(z / 2)


def log_softmax(z):
    z = z - z.max(1, keepdims=True)
    return z - np.log(np.exp(z).sum(1, keepdims=True))


def least_squares(
    watch,
    lr=0.05,
    epochs=200,
    size=None,
    decay=0.0,
    scale=True,
    shuffle=True,
    column=False,
    clear=True,
):
    X, y, Xv, yv = cars(scale)
    rng, watcher = np.random.default_rng(11), watch()
    w, b, dw, db = np.zeros(3), np.zeros(1), np.zeros(3), np.zeros(1)
    if column:
        w, dw = w[:, None], dw[:, None]
    for epoch in range(epochs):
        rate = lr / (1 + decay * epoch)
        for rows in batches(y, size, rng, shuffle):
            error = X[rows] @ w + b - y[rows]
            if clear:
                dw, db = np.zeros_like(w), np.zeros(1)
            pull = error.mean(1, keepdims=True) if column else error
            dw += 2 * X[rows].T @ pull / len(rows)
            db += 2 * error.mean()
            w -= rate * dw
            b -= rate * db
            watcher.record(
                np.mean(error**2),
                weights={"w": w, "b": b},
                gradients={"w": dw, "b": db},
            )
    return watcher, np.mean((Xv @ w.ravel() + b - yv) ** 2)


def logistic(watch, data=tumours, lr=0.5, steps=400, l2=0.002, naive=False):
    X, y, Xv, yv = data()
    w, b, watcher = np.zeros(X.shape[1]), 0.0, watch()
    for _ in range(steps):
        z = X @ w + b
        p = 1 / (1 + np.exp(-z))
        if naive:
            loss = -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))
        else:
            loss = np.mean(np.logaddexp(0, z) - y * z)
        loss += l2 * w @ w / 2
        dw, db = X.T @ (p - y) / len(y) + l2 * w, np.mean(p - y)
        w, b = w - lr * dw, b - lr * db
        watcher.record(
            loss,
            weights={"w": w, "b": np.array([b])},
            gradients={"w": dw, "b": np.array([db])},
        )
    return watcher, np.mean((Xv @ w + b > 0) != yv)


def softmax_regression(watch, lr=0.8, epochs=12, shuffle=True):
    X, y, Xv, yv = digits()
    rng, watcher = np.random.default_rng(12), watch()
    W, b = np.zeros((64, 10)), np.zeros(10)
    for epoch in range(epochs):
        rate = lr * 0.5 ** (epoch // 6)
        for rows in batches(y, 32, rng, shuffle):
            logp, target = log_softmax(X[rows] @ W + b), np.eye(10)[y[rows]]
            loss = -np.sum(target * logp) / len(rows) + 5e-4 * np.sum(W**2)
            delta = (np.exp(logp) - target) / len(rows)
            dW, db = X[rows].T @ delta + 1e-3 * W, delta.sum(0)
            W -= rate * dW
            b -= rate * db
            watcher.record(loss, weights={"W": W, "b": b}, gradients={"W": dW, "b": db})
    return watcher, np.mean((Xv @ W + b).argmax(1) != yv)


def cooling(watch, lr=0.15, unit=1.0, slip=False):
    """Fit a·exp(−kt) + c with momentum; noise variance 0.0025."""
    rng, watcher = np.random.default_rng(13), watch()
    t = np.linspace(0, 4, 80)
    y, yv = 2.5 * np.exp(-1.3 * t) + 0.6 + rng.normal(0, 0.05, (2, 80))
    t = t * unit
    theta, velocity = np.array([1.0, 0.4 / unit, 0.0]), np.zeros(3)
    for _ in range(400):
        a, k, c = theta
        e = np.exp(-k * t)
        r = a * e + c - y
        by_k = a * t * e if slip else -a * t * e
        g = 2 * np.array([np.mean(r * e), np.mean(r * by_k), np.mean(r)])
        velocity = 0.7 * velocity - lr * g
        theta = theta + velocity
        watcher.record(np.mean(r**2), weights={"theta": theta}, gradients={"theta": g})
    return watcher, np.mean((a * e + c - yv) ** 2)


def poisson(watch, lr=0.04, normaliser=True):
    """The error is the squared distance from the true coefficients."""
    rng, watcher = np.random.default_rng(14), watch()
    X = np.c_[np.ones(800), rng.normal(size=(800, 4))]
    true = np.array([1.2, 0.5, -0.3, 0.2, 0.0])
    y, beta = rng.poisson(np.exp(X @ true)), np.zeros(5)
    for _ in range(250):
        eta = X @ beta
        mean = np.exp(eta) if normaliser else 0
        loss, g = np.mean(mean - y * eta), X.T @ (mean - y) / len(y)
        beta -= lr * g
        watcher.record(loss, weights={"beta": beta}, gradients={"beta": g})
    return watcher, np.sum((beta - true) ** 2)


def mixture(watch, start=(-0.5, 0.2, 1.0), outlier=False, naive=False):
    """The means of three equally likely unit Gaussians in 2-D, by likelihood."""
    rng, watcher = np.random.default_rng(15), watch()
    centres = np.array([[-4, -2], [0, 3], [4, 0]])
    X, Xv = centres[rng.integers(0, 3, (2, 900))] + rng.normal(size=(2, 900, 2))
    if outlier:
        X[417] = 35, -30
    mu = np.outer(start, [1, 0.3])
    for _ in range(25):
        for rows in batches(X[:, 0], 100, rng):
            gap = X[rows, None] - mu
            score = -0.5 * np.sum(gap**2, 2) - np.log(6 * np.pi)
            if naive:
                total = np.exp(score).sum(1, keepdims=True)
                log_total, share = np.log(total), np.exp(score) / total
            else:
                log_total = np.logaddexp.reduce(score, 1, keepdims=True)
                share = np.exp(score - log_total)
            g = -np.mean(share[..., None] * gap, 0)
            mu -= 0.2 * g
            watcher.record(-log_total.mean(), weights={"mu": mu}, gradients={"mu": g})
    score = -0.5 * np.sum((Xv[:, None] - mu) ** 2, 2) - np.log(6 * np.pi)
    return watcher, -np.logaddexp.reduce(score, 1).mean()


def ratings(watch, lr=6.0, rank=3, l2=2e-4, steps=400, constant=False, mask=True):
    """Complete a matrix of rank 3; noise variance 0.09."""
    rng, watcher = np.random.default_rng(16), watch()
    R = rng.normal(size=(70, 3)) @ rng.normal(size=(3, 50))
    R += rng.normal(0, 0.3, R.shape)
    known = rng.random(R.shape) < 0.5
    U, V = rng.normal(0, 0.1, (70, rank)), rng.normal(0, 0.1, (50, rank))
    if constant:
        U, V = np.full_like(U, 0.1), np.full_like(V, 0.1)
    for step in range(steps):
        E = U @ V.T - R * known
        loss = np.mean(E[known] ** 2) + l2 * (np.sum(U**2) + np.sum(V**2))
        E = 2 * (E * known if mask else E) / known.sum()
        dU, dV = E @ V + 2 * l2 * U, E.T @ U + 2 * l2 * V
        U, V = U - lr * dU, V - lr * dV
        held = np.mean((U @ V.T - R)[~known] ** 2)
        extra = {"validation": held} if step % 10 == 9 else {}
        watcher.record(
            loss, weights={"U": U, "V": V}, gradients={"U": dU, "V": dV}, **extra
        )
    return watcher, held


ACTIVATIONS = {
    "relu": (lambda z: np.maximum(z, 0), lambda a: a > 0),
    "tanh": (np.tanh, lambda a: 1 - a**2),
    "sigmoid": (sigmoid, lambda a: a * (1 - a)),
}


def backprop(
    watch,
    data=digits,
    sizes=(64, 40, 10),
    act="relu",
    lr=0.3,
    epochs=15,
    size=32,
    std=None,
    bias=0.0,
    cosine=False,
    fault=None,
):
    X, y, Xv, yv = data()
    rng, watcher = np.random.default_rng(17), watch()
    (f, slope), depth, P = ACTIVATIONS[act], len(sizes) - 1, {}
    for i in range(1, depth + 1):
        spread = np.sqrt(2 / sizes[i - 1]) if std is None else std
        P[f"W{i}"] = spread * rng.normal(size=sizes[i - 1 : i + 1])
        P[f"b{i}"] = np.full(sizes[i], bias)

    def forward(a):
        layers = [a]
        for i in range(1, depth):
            layers.append(f(layers[-1] @ P[f"W{i}"] + P[f"b{i}"]))
        return layers, log_softmax(layers[-1] @ P[f"W{depth}"] + P[f"b{depth}"])

    for epoch in range(epochs):
        rate = lr * (1 + np.cos(np.pi * epoch / epochs)) / 2 if cosine else lr
        for rows in batches(y, size, rng):
            layers, logp = forward(X[rows])
            target = np.eye(sizes[-1])[y[rows]]
            delta, G = (np.exp(logp) - target) / len(rows), {}
            for i in range(depth, 0, -1):
                a = layers[i - 1]
                G[f"W{i}"], G[f"b{i}"] = a.T @ delta, delta.sum(0)
                W = P[f"W{i}"]
                delta = delta @ (W if fault == "transpose" and 1 < i < depth else W.T)
                delta = delta * (a * (1 - a) if fault == "slope" else slope(a))
            for name, value in P.items():
                if fault == "rebound":
                    value = value - rate * G[name]
                else:
                    value -= rate * G[name]
            watcher.record(
                -np.sum(target * logp) / len(rows),
                weights=P,
                gradients={name: G[name] for name in P},
            )
    return watcher, np.mean(forward(Xv)[1].argmax(1) != yv)


# PyTorch models.


def mlp(*sizes, act=nn.ReLU, dropout=0.0, norm=None, last=None, init=None):
    layers = []
    for a, b in pairwise(sizes[:-1]):
        layers += [nn.Linear(a, b), *([norm(b)] if norm else []), act()]
        layers += [nn.Dropout(dropout)] if dropout else []
    model = nn.Sequential(*layers, nn.Linear(*sizes[-2:]), *([last()] if last else []))
    for layer in model:
        if init and isinstance(layer, nn.Linear):
            init(layer)
    return model


def net(*sizes, **options):
    return partial(mlp, *sizes, **options)


def he(layer):
    nn.init.kaiming_normal_(layer.weight)
    nn.init.zeros_(layer.bias)


def flat(layer):
    nn.init.constant_(layer.weight, 0.05)
    nn.init.zeros_(layer.bias)


def randn(layer):
    nn.init.normal_(layer.weight)


def convnet(norm=False, softmax=False, bias=None):
    layers = [nn.Unflatten(1, (1, 8, 8))]
    for a, b in (1, 8), (8, 16):
        conv = nn.Conv2d(a, b, 3, padding=1)
        if bias is not None:
            nn.init.constant_(conv.bias, bias)
        layers += [conv, *([nn.BatchNorm2d(b)] if norm else [])]
        layers += [nn.ReLU(), nn.MaxPool2d(2)]
    layers += [nn.Flatten(), nn.Linear(64, 10)]
    return nn.Sequential(*layers, *([nn.Softmax(1)] if softmax else []))


def frozen_features():
    model = mlp(64, 256, 10, init=he)
    model[0].requires_grad_(False)
    return model


class Temporal(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Conv1d(1, 12, 5)
        self.second = nn.Conv1d(12, 12, 3, dilation=2)
        self.head = nn.Linear(96, 1)

    def forward(self, x):
        h = F.gelu(self.second(F.gelu(self.first(x.transpose(1, 2)))))
        return self.head(h.flatten(1))


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Linear(8, 32)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(32), mlp(32, 48, 32, act=nn.SiLU))
            for _ in range(3)
        )
        self.head = nn.Linear(32, 1)

    def forward(self, x):
        h = self.stem(x)
        for block in self.blocks:
            h = h + block(h)
        return self.head(h)


class Recurrent(nn.Module):
    def __init__(
        self, cell, outputs=1, tokens=False, every=False, gain=None, **options
    ):
        super().__init__()
        self.embed = nn.Embedding(16, 12) if tokens else nn.Identity()
        self.rnn = cell(12 if tokens else 1, 24, batch_first=True, **options)
        self.head, self.every = nn.Linear(24, outputs), every
        if gain:
            nn.init.orthogonal_(self.rnn.weight_hh_l0, gain)

    def forward(self, x):
        h, _ = self.rnn(self.embed(x))
        return self.head(h).transpose(1, 2) if self.every else self.head(h[:, -1])


class Transformer(nn.Module):
    def __init__(self, causal=False, softmax=False, dropout=0.0):
        super().__init__()
        self.embed, self.position = nn.Embedding(16, 24), nn.Embedding(12, 24)
        self.block = nn.TransformerEncoderLayer(24, 2, 48, dropout, batch_first=True)
        self.head = nn.Linear(24, 16 if causal else 4)
        self.causal, self.softmax = causal, softmax

    def forward(self, x):
        n = x.shape[1]
        h = self.embed(x) + self.position(torch.arange(n))
        if self.causal:
            mask = nn.Transformer.generate_square_subsequent_mask(n)
            z = self.head(self.block(h, mask)).transpose(1, 2)
        else:
            z = self.head(self.block(h).mean(1))
        return z.softmax(1) if self.softmax else z


def gaussian_nll(out, y, right_sign=True):
    mean, log_sd = out[:, :1], out[:, 1:]
    fit = 0.5 * ((y - mean) * torch.exp(-log_sd)) ** 2
    return torch.mean(fit + log_sd if right_sign else fit - log_sd)


def binary(z, y):
    return F.binary_cross_entropy_with_logits(z[:, 0], y.float())


def binary_as_written(z, y):
    p, y = torch.sigmoid(z[:, 0]), y.float()
    return -torch.mean(y * torch.log(p) + (1 - y) * torch.log(1 - p))


def distance(out, y):
    return torch.linalg.vector_norm(F.relu((out - y).abs() - 0.05), dim=1).mean()


def distance_as_written(out, y):
    excess = (out - y).abs() - 0.05
    return ((excess * (excess > 0)) ** 2).sum(1).sqrt().mean()


def against_flat(out, y, loss=torch.square):
    return loss(out - y.flatten()).mean()


def warm_cosine(optimizer, steps):
    def factor(k):
        return min((k + 1) / (0.1 * steps), (1 + np.cos(np.pi * k / steps)) / 2)

    return lr_scheduler.LambdaLR(optimizer, factor)


def one_cycle(optimizer, steps):
    return lr_scheduler.OneCycleLR(optimizer, optimizer.defaults["lr"], steps)


def stairs(optimizer, steps):
    return lr_scheduler.StepLR(optimizer, steps // 3, 0.2)


def restarts(optimizer, steps):
    return lr_scheduler.CosineAnnealingWarmRestarts(optimizer, steps // 3 + 1)


def linear(optimizer, steps):
    return lr_scheduler.LinearLR(optimizer, 1.0, 0.0, steps)


def tensor(a):
    return torch.tensor(a, dtype=torch.float32 if a.dtype.kind == "f" else torch.long)


def fit(
    watch,
    data,
    model,
    loss=F.cross_entropy,
    opt=optim.Adam,
    lr=3e-3,
    epochs=10,
    size=32,
    schedule=None,
    clip=None,
    accumulate=1,
    validate=False,
    shuffle=True,
    fault=None,
):
    """The held-out error is the share misclassified, the MSE, or a text's loss."""
    torch.manual_seed(20)
    rng = np.random.default_rng(21)
    X, y, Xv, yv = map(tensor, data())
    build, model = model, model()
    optimizer = opt([p for p in model.parameters() if p.requires_grad], lr=lr)
    if fault == "rebuilt":
        model = build()
    per_epoch = -(-len(y) // (size or len(y)))
    scheduler = schedule and schedule(optimizer, epochs * per_epoch // accumulate)
    watcher, count = watch(model, optimizer), 0
    for _ in range(epochs):
        for i, rows in enumerate(batches(y.numpy(), size, rng, shuffle), 1):
            value = loss(model(X[rows]), y[rows])
            (value / accumulate if accumulate > 1 else value).backward()
            count += 1
            if count % accumulate == 0:
                if clip:
                    nn.utils.clip_grad_norm_(model.parameters(), clip)
                if fault == "cleared early":
                    optimizer.zero_grad()
                if fault != "no step":
                    optimizer.step()
                if fault != "uncleared":
                    optimizer.zero_grad()
                if scheduler:
                    scheduler.step()
            if validate and i == per_epoch:
                model.eval()
                with torch.no_grad():
                    held = loss(model(Xv), yv).item()
                model.train()
                watcher.record(value, validation=held)
            else:
                watcher.record(value)
    with torch.no_grad():
        out = model.eval()(Xv)
    if yv.is_floating_point():
        return watcher, F.mse_loss(out[:, : yv.shape[1]], yv).item()
    if yv.ndim == 2:
        return watcher, F.cross_entropy(out, yv).item()
    guess = out[:, 0] > 0 if out.shape[1] == 1 else out.argmax(1)
    return watcher, (guess != yv).float().mean().item()


def squares():
    X, _, Xv, _ = digits()
    return X, X, Xv, Xv


def loop(data, model, **options):
    return partial(fit, data=data, model=model, **options)


MSE = F.mse_loss
MOMENTUM = partial(optim.SGD, momentum=0.9)
NESTEROV = partial(optim.SGD, momentum=0.9, nesterov=True, weight_decay=5e-4)
DECAYED = partial(optim.SGD, momentum=0.9, weight_decay=0.02)
ADAMW = partial(optim.AdamW, weight_decay=0.05)
DEEP = (16, *[32] * 8, 4)
RELU_RNN = partial(Recurrent, nn.RNN, nonlinearity="relu")

SOUND = {
    "cars": least_squares,
    "cars-sgd": partial(least_squares, lr=0.1, size=4, epochs=12, decay=4.0),
    "tumours-logistic": logistic,
    "iris-logistic": partial(logistic, data=irises, lr=1.0, steps=800, l2=0.003),
    "digits-softmax": softmax_regression,
    "cooling": cooling,
    "counts": poisson,
    "mixture": partial(mixture, outlier=True),
    "ratings": ratings,
    "digits-backprop": partial(backprop, cosine=True),
    "moons-backprop": partial(
        backprop,
        data=moons,
        sizes=(2, 16, 16, 2),
        act="tanh",
        lr=0.3,
        epochs=600,
        size=None,
    ),
    "digits-dropout": loop(
        digits, net(64, 96, 10, dropout=0.25), opt=ADAMW, epochs=15, validate=True
    ),
    "digits-frozen": loop(digits, frozen_features, lr=0.01, size=64, epochs=20),
    "digits-accumulated": loop(digits, net(64, 48, 10), size=10, accumulate=5, lr=0.01),
    "digits-log-softmax": loop(
        digits,
        net(64, 48, 10, last=partial(nn.LogSoftmax, 1)),
        loss=F.nll_loss,
        opt=optim.SGD,
        lr=0.2,
        epochs=15,
    ),
    "digits-conv": loop(
        digits, convnet, opt=MOMENTUM, lr=0.05, epochs=18, schedule=stairs
    ),
    "digits-conv-norm": loop(
        digits,
        partial(convnet, norm=True),
        opt=NESTEROV,
        lr=0.1,
        size=64,
        epochs=8,
        schedule=one_cycle,
        validate=True,
    ),
    "digits-autoencoder": loop(
        squares, net(64, 48, 12, 48, 64, act=nn.ELU), loss=MSE, size=64, epochs=30
    ),
    "tumours-mlp": loop(
        tumours, net(30, 16, 1), loss=binary, opt=NESTEROV, lr=0.03, epochs=25
    ),
    "wines-mlp": loop(
        wines, net(13, 16, 3, act=nn.Tanh), opt=DECAYED, lr=0.02, size=None, epochs=250
    ),
    "iris-linear": loop(
        partial(irises, 0),
        net(4, 1),
        loss=binary,
        opt=DECAYED,
        lr=0.1,
        size=None,
        epochs=600,
    ),
    "clusters-deep": loop(
        clusters,
        net(*DEEP, init=he),
        opt=MOMENTUM,
        lr=0.01,
        size=50,
        epochs=20,
        schedule=linear,
    ),
    "clusters-smoothed": loop(
        clusters,
        net(16, 48, 48, 4, norm=nn.BatchNorm1d),
        loss=partial(F.cross_entropy, label_smoothing=0.1),
        size=100,
        epochs=15,
        schedule=restarts,
        validate=True,
    ),
    "friedman-mlp": loop(
        friedman,
        net(8, 48, 48, 1),
        loss=MSE,
        lr=0.01,
        epochs=20,
        schedule=linear,
        validate=True,
    ),
    "friedman-residual": loop(
        friedman,
        Residual,
        loss=F.smooth_l1_loss,
        opt=ADAMW,
        lr=0.01,
        size=64,
        epochs=20,
        schedule=warm_cosine,
    ),
    "friedman-variance": loop(
        friedman,
        net(8, 32, 2, act=nn.Tanh),
        loss=gaussian_nll,
        lr=0.02,
        size=100,
        epochs=60,
        schedule=linear,
        clip=5.0,
    ),
    "friedman-tube": loop(
        friedman,
        net(8, 48, 1, act=nn.GELU),
        loss=distance,
        opt=optim.RMSprop,
        lr=0.01,
        size=8,
        epochs=9,
        schedule=stairs,
    ),
    "waves-lstm": loop(
        waves,
        partial(Recurrent, nn.LSTM),
        loss=MSE,
        lr=0.01,
        epochs=30,
        clip=1.0,
        schedule=linear,
    ),
    "waves-rnn": loop(
        partial(waves, 30),
        partial(RELU_RNN, gain=0.8),
        loss=MSE,
        opt=MOMENTUM,
        lr=0.03,
        epochs=25,
        schedule=linear,
    ),
    "waves-conv": loop(
        waves, Temporal, loss=F.l1_loss, opt=optim.Adagrad, lr=0.06, epochs=30
    ),
    "cued-rnn": loop(
        cued,
        partial(Recurrent, nn.RNN, 4, tokens=True, gain=1.0),
        lr=2e-3,
        epochs=20,
        clip=2.0,
    ),
    "text-gru": loop(
        markov,
        partial(Recurrent, nn.GRU, 16, tokens=True, every=True),
        lr=0.01,
        validate=True,
    ),
    "votes-attention": loop(
        votes,
        partial(Transformer, dropout=0.1),
        opt=ADAMW,
        lr=5e-3,
        epochs=6,
        schedule=warm_cosine,
    ),
    "text-attention": loop(
        markov,
        partial(Transformer, causal=True),
        opt=ADAMW,
        lr=0.01,
        size=16,
        accumulate=2,
        epochs=6,
        schedule=warm_cosine,
        clip=1.0,
    ),
}

# For each cause: the sound twin, what changes, and any other true causes.
BROKEN = {
    "step-too-large": [
        ("cars", {"lr": 1.0}),
        ("counts", {"lr": 0.4}),
        ("ratings", {"lr": 30.0}),
        ("friedman-mlp", {"opt": MOMENTUM, "lr": 0.5}, "dead-units"),
        ("digits-dropout", {"lr": 0.3}, "dead-units"),
        ("text-gru", {"lr": 1.0}),
        ("votes-attention", {"lr": 0.5}),
    ],
    "step-too-small": [
        ("tumours-logistic", {"lr": 1e-4}),
        ("digits-backprop", {"lr": 1e-3}),
        ("digits-conv-norm", {"lr": 1e-4}),
        ("waves-lstm", {"lr": 1e-5}),
        ("text-attention", {"lr": 5e-5}),
    ],
    "poor-scaling": [
        # Where the rate changes too, it is cut until the run stays finite.
        ("cars", {"scale": False, "lr": 5e-11}),
        ("cooling", {"unit": 600.0, "lr": 5e-7}),
        ("wines-mlp", {"data": partial(wines, scale=False)}),
        ("tumours-mlp", {"data": partial(tumours, scale=False)}, "dead-units"),
        ("waves-lstm", {"data": partial(waves, offset=1000.0, gain=20.0)}),
    ],
    "noise-floor": [
        ("cars-sgd", {"lr": 0.25, "decay": 0.0}),
        ("friedman-tube", {"schedule": None, "lr": 0.02, "epochs": 14}),
        ("friedman-mlp", {"schedule": None, "size": 4, "epochs": 5, "lr": 0.015}),
    ],
    "unshuffled": [
        ("digits-softmax", {"shuffle": False}),
        ("digits-conv-norm", {"shuffle": False}),
        ("digits-log-softmax", {"shuffle": False}),
        ("friedman-residual", {"shuffle": False}),
    ],
    "wrong-gradient": [
        ("cooling", {"slip": True}),
        ("ratings", {"mask": False}),
        ("moons-backprop", {"fault": "slope"}),
        ("digits-backprop", {"fault": "transpose", "sizes": (64, 32, 32, 32, 10)}),
    ],
    "no-minimum": [
        ("counts", {"normaliser": False}),
        ("digits-log-softmax", {"model": net(64, 48, 10), "epochs": 3, "lr": 0.02}),
        ("friedman-variance", {"loss": partial(gaussian_nll, right_sign=False)}),
    ],
    "separable": [
        ("iris-logistic", {"data": partial(irises, 0), "l2": 0.0}),
        ("iris-linear", {"opt": MOMENTUM}),
    ],
    "unstable-formula": [
        ("tumours-logistic", {"naive": True}),
        ("mixture", {"naive": True}),
        ("tumours-mlp", {"loss": binary_as_written}),
        ("friedman-tube", {"loss": distance_as_written}),
    ],
    "shape-mismatch": [
        ("cars", {"column": True}),
        ("friedman-mlp", {"loss": against_flat}),
        ("waves-lstm", {"loss": against_flat}),
        ("waves-conv", {"loss": partial(against_flat, loss=torch.abs)}),
    ],
    "dead-units": [
        ("digits-backprop", {"bias": -2.5}),
        ("digits-conv", {"model": partial(convnet, bias=-1.0)}),
        ("friedman-mlp", {"lr": 0.6}, "step-too-large"),
    ],
    "symmetric-start": [
        ("moons-backprop", {"std": 0.0}),
        ("ratings", {"constant": True}),
        (
            "digits-log-softmax",
            {"model": net(64, 48, 10, last=partial(nn.LogSoftmax, 1), init=flat)},
        ),
    ],
    "vanishing-gradients": [
        (
            "digits-backprop",
            {"sizes": (64, *[32] * 6, 10), "act": "sigmoid", "std": 0.1},
        ),
        ("clusters-deep", {"model": net(*DEEP, act=nn.Sigmoid)}),
        ("cued-rnn", {"model": partial(Recurrent, nn.RNN, 4, tokens=True, gain=0.2)}),
    ],
    "exploding-gradients": [
        ("clusters-deep", {"model": net(*DEEP, init=randn)}),
        ("waves-rnn", {"model": partial(RELU_RNN, gain=2.0)}),
        (
            "cued-rnn",
            {
                "clip": None,
                "model": partial(Recurrent, nn.RNN, 4, tokens=True, gain=6.0),
            },
        ),
    ],
    "gradients-not-cleared": [
        ("cars", {"clear": False}),
        ("digits-conv", {"fault": "uncleared"}),
        ("digits-autoencoder", {"fault": "uncleared"}),
        ("text-gru", {"fault": "uncleared"}),
    ],
    "not-updated": [
        ("digits-backprop", {"fault": "rebound"}),
        ("digits-dropout", {"fault": "rebuilt"}),
        ("waves-conv", {"fault": "no step"}),
        ("votes-attention", {"fault": "cleared early"}),
    ],
    "double-softmax": [
        ("digits-conv", {"model": partial(convnet, softmax=True)}),
        ("digits-accumulated", {"model": net(64, 48, 10, last=partial(nn.Softmax, 1))}),
        ("text-attention", {"model": partial(Transformer, causal=True, softmax=True)}),
    ],
    "overfitting": [
        ("ratings", {"rank": 20, "l2": 0.0, "steps": 1200}),
        ("friedman-mlp", {"data": partial(friedman, 150, 4.0), "epochs": 120}),
        (
            "clusters-smoothed",
            {
                "data": partial(clusters, 200, flip=0.3),
                "loss": F.cross_entropy,
                "epochs": 150,
            },
        ),
        (
            "text-gru",
            {"data": lambda: split(*markov()[:2], 40), "size": 20, "epochs": 100},
        ),
    ],
}


def case(name, truth, run, also=()):
    def make(watch):
        # Overflow is part of several faults.
        with np.errstate(all="ignore"):
            return run(watch)[0]

    return Case(name, truth, make, tuple(also))


CASES = [case(name, "sound", run) for name, run in SOUND.items()] + [
    case(f"{twin}-{truth}", truth, partial(SOUND[twin], **changes), also)
    for truth, rows in BROKEN.items()
    for twin, changes, *also in rows
]
