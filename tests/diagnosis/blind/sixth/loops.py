"""Ninety training loops: 30 sound, and 60 with one planted fault.

The cases are model-labelled, without reading or running the diagnosis. Each builder
is sound at its defaults and returns its watcher and an error on held-out data, by
which the labels were checked. One keyword plants a fault.
"""

from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import nn, optim
from torch.nn import functional as F

from tests.diagnosis.blind.case import Case


def rents(watch, lr=0.1, units=(1, 1, 1, 1), column=False, momentum=0.0):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(500, 4))
    y = X @ [1.0, -2.0, 1.5, 2.5] + 4 + rng.normal(0, 0.3, 500)
    X = X * units
    A, target = X[:300], y[:300, None] if column else y[:300]
    w, b, v, watcher = np.zeros(4), np.zeros(1), 0, watch()
    for _ in range(250):
        r = A @ w + b - target
        dw, db = 2 * (r @ A).reshape(-1, 4).sum(0) / r.size, 2 * r.mean()[None]
        v = momentum * v + dw
        w, b = w - lr * v, b - lr * db
        watcher.record(
            np.mean(r**2), weights={"w": w, "b": b}, gradients={"w": dw, "b": db}
        )
    return watcher, np.mean((X[300:] @ w + b - y[300:]) ** 2)


def churn(watch, shuffle=True, decay=1e-3):
    rng = np.random.default_rng(2)
    y = rng.integers(4, size=1600)
    X = rng.normal(size=(4, 8))[y] * 0.8 + rng.normal(size=(1600, 8))
    X[:, 0] = 1
    W, watcher = np.zeros((8, 4)), watch()

    def log_p(X):
        z = X @ W
        z = z - z.max(1, keepdims=True)
        return z - np.log(np.exp(z).sum(1, keepdims=True))

    for _ in range(6):
        order = rng.permutation(1200) if shuffle else y[:1200].argsort(kind="stable")
        for i in order.reshape(-1, 24):
            logs, hot = log_p(X[i]), np.eye(4)[y[i]]
            loss = -np.sum(hot * logs) / 24 + decay / 2 * np.sum(W**2)
            g = X[i].T @ (np.exp(logs) - hot) / 24 + decay * W
            W = W - 0.4 * g
            watcher.record(loss, weights={"W": W}, gradients={"W": g})
    return watcher, -log_p(X)[np.arange(1200, 1600), y[1200:]].mean()


def echo(watch, anneal=40.0, lr=0.06):
    """An adaptive filter that sees each pair of samples once."""
    rng = np.random.default_rng(3)
    true, w, watcher = rng.normal(size=16), np.zeros(16), watch()
    for t in range(1500):
        X = rng.normal(size=(2, 16))
        r = X @ (w - true) + rng.normal(size=2)
        g = X.T @ r
        w = w - lr / (1 + t / anneal) * g
        watcher.record(np.mean(r**2), weights={"taps": w}, gradients={"taps": g})
    return watcher, 1 + np.sum((w - true) ** 2)


def ratings(watch, lr=3.0, rank=3, constant=False, masked=True):
    rng = np.random.default_rng(4)
    R = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 40))
    R += rng.normal(0, 0.6, R.shape)
    seen, watcher = rng.random(R.shape) < 0.45, watch()
    R0 = R * seen
    U, V = (rng.normal(0, 0.1, (n, rank)) for n in R.shape)
    if constant:
        U[:], V[:] = 0.1, 0.1
    for _ in range(700):
        E = U @ V.T - R0
        D = 2 * (E * seen if masked else E) / seen.sum()
        g = {"U": D @ V, "V": D.T @ U}
        U, V = U - lr * g["U"], V - lr * g["V"]
        held = np.mean((U @ V.T - R)[~seen] ** 2)
        loss = np.mean(E[seen] ** 2)
        watcher.record(loss, validation=held, weights={"U": U, "V": V}, gradients=g)
    return watcher, held


def scratch(watch, slope=lambda h: 1 - h**2, clear=True, lr=0.1, fill=None):
    rng = np.random.default_rng(5)
    X = rng.normal(size=(900, 2))
    y = np.sin(2 * X[:, :1]) + np.tanh(X[:, :1] * X[:, 1:])
    p = {"W1": rng.normal(size=(2, 24)), "b1": rng.normal(size=24)}
    p |= {"W2": rng.normal(0, 0.2, (24, 1)), "b2": np.zeros(1)}
    if fill is not None:
        p = {k: np.full_like(v, fill) for k, v in p.items()}
    g, watcher = dict.fromkeys(p, 0.0), watch()
    for _ in range(800):
        i = rng.integers(600, size=64)
        h = np.tanh(X[i] @ p["W1"] + p["b1"])
        r = h @ p["W2"] + p["b2"] - y[i]
        dz = r @ p["W2"].T * slope(h)
        new = zip(p, (X[i].T @ dz, dz.sum(0), h.T @ r, r.sum(0)), strict=True)
        g = {k: d / 64 + (0 if clear else g[k]) for k, d in new}
        p = {k: p[k] - lr * g[k] for k in p}
        watcher.record(np.mean(r**2) / 2, weights=p, gradients=g)
    out = np.tanh(X[600:] @ p["W1"] + p["b1"]) @ p["W2"] + p["b2"]
    return watcher, np.mean((out - y[600:]) ** 2)


def fit(watch, model, opt, X, y, loss_fn=F.cross_entropy, *, held=200, **how):
    """The loop of the PyTorch builders. The last ``held`` rows are held out."""
    n, size, every = len(X) - held, how.get("batch", 32), how.get("accumulate", 1)
    steps, watcher, batches = how.get("steps", 250), watch(model, opt), []
    schedule = how["schedule"](opt, steps) if how.get("schedule") else None

    def evaluate(measure):
        model.eval()
        with torch.no_grad():
            value = float(measure(model(X[n:]), y[n:]))
        model.train()
        return value

    for step in range(1, steps + 1):
        if how.get("clear", True):
            opt.zero_grad()
        total = 0
        for _ in range(every):
            if not batches:
                order = y[:n].argsort() if how.get("by_label") else torch.randperm(n)
                batches = list(order.split(size))
            i = batches.pop(0)
            loss = loss_fn(model(X[i]), y[i]) / every
            loss.backward()
            total = total + loss.detach()
        if how.get("clip"):
            nn.utils.clip_grad_norm_(model.parameters(), how["clip"])
        if how.get("update", True):
            opt.step()
        if schedule:
            schedule.step()
        if how.get("validate") and step % how["validate"] == 0:
            watcher.record(total, validation=evaluate(loss_fn))
        else:
            watcher.record(total)
    return watcher, evaluate(how.get("score", loss_fn))


COSINE = optim.lr_scheduler.CosineAnnealingLR


def mistakes(out, y):
    return (out.argmax(1) != y).float().mean()


def mse(out, y):
    return ((out.flatten() - y) ** 2).mean()


def mlp(*sizes, act=nn.ReLU, dropout=0.0):
    layers = []
    for a, b in pairwise(sizes[:-1]):
        layers += [nn.Linear(a, b), act(), *[nn.Dropout(dropout)] * (dropout > 0)]
    return nn.Sequential(*layers, nn.Linear(*sizes[-2:]))


def linears(model):
    return [m for m in model.modules() if isinstance(m, nn.Linear)]


def blobs(n, features, classes, spread=1.0):
    y = torch.randint(classes, (n,))
    return torch.randn(classes, features)[y] + spread * torch.randn(n, features), y


def strokes(n):
    """Noisy 8 × 8 images of a row, a column or one of two diagonals."""
    row = torch.zeros(8, 8).index_fill(0, torch.tensor(0), 1)
    shapes = torch.stack([row, row.T, torch.eye(8), torch.eye(8).flip(0)])
    y, shifts = torch.randint(4, (n,)), torch.randint(8, (n, 2)).tolist()
    X = torch.stack([s.roll(k, (0, 1)) for s, k in zip(shapes[y], shifts, strict=True)])
    return (2 * X + 0.6 * torch.randn(n, 8, 8))[:, None], y


def species(watch, lr=0.05, softmax=False, fill=None, bias=None, dropout=0.0, **how):
    X, y = blobs(1480, 20, 20, 1.1)
    model = mlp(20, 48, 48, 20, dropout=dropout)
    if softmax:
        model.append(nn.Softmax(1))
    for p in model.parameters() if fill is not None else ():
        nn.init.constant_(p, fill)
    if bias is not None:
        nn.init.constant_(model[0].bias, bias)
    opt = optim.SGD(model.parameters(), lr, momentum=0.9)
    return fit(watch, model, opt, X, y, score=mistakes, **how)


def concrete(watch, lr=0.005, flat=True, units=1.0, bias=None, **how):
    X = torch.randn(1224, 6)
    y = X[:, 0] * X[:, 1] + X[:, 2].abs() + X[:, 3] + 0.1 * torch.randn(1224)
    X[:, 4:] *= units
    model = mlp(6, 48, 32, 1)
    if bias is not None:
        nn.init.constant_(model[2].bias, bias)
    loss = mse if flat else lambda out, y: ((out - y) ** 2).mean()
    opt = optim.Adam(model.parameters(), lr)
    return fit(watch, model, opt, X, y, loss, score=mse, steps=400, **how)


def tower(watch, act=nn.Tanh, gain=1.0, **how):
    X, y = blobs(1000, 12, 5)
    model = mlp(12, *[32] * 11, 5, act=act)
    for layer in linears(model):
        nn.init.xavier_normal_(layer.weight, gain)
        nn.init.zeros_(layer.bias)
    opt = optim.SGD(model.parameters(), 0.04)
    return fit(watch, model, opt, X, y, score=mistakes, steps=200, **how)


def clinic(watch, rows=3200, lr=0.003, dropout=0.0, **how):
    X = torch.randn(rows + 400, 16)
    y = (X[:, :4].sum(1) + 1.2 * torch.randn(len(X)) > 0).long()
    model = mlp(16, 64, 2, dropout=dropout)
    opt = optim.AdamW(model.parameters(), lr)
    return fit(watch, model, opt, X, y, held=400, steps=500, validate=20, **how)


def sensor(watch, schedule=COSINE, sign=1, lr=0.08, **how):
    X = torch.randn(2400, 24)
    y = X @ torch.randn(24) / 2 + 0.5 * torch.randn(2400)
    model = nn.Linear(24, 1)
    opt = optim.Adam(model.parameters(), lr)
    how |= {"batch": 4, "steps": 900, "schedule": schedule, "score": mse}
    return fit(watch, model, opt, X, y, lambda o, y: sign * mse(o, y), held=400, **how)


def spam(watch, formula="logits", units=1.0, **how):
    X, y = blobs(1000, 10, 2)
    X[:, 0] *= units
    model = mlp(10, 32, 1)

    def loss(out, y):
        z, y = out.flatten(), y.float()
        if formula == "by hand":
            p = z.sigmoid()
            return -(y * p.log() + (1 - y) * (1 - p).log()).mean()
        if formula == "margin":  # a hinge with its clamp left out
            return (1 - (2 * y - 1) * z).mean()
        if formula == "hinge":
            return (1 - (2 * y - 1) * z).relu().mean()
        return F.binary_cross_entropy_with_logits(z, y)

    def score(out, y):
        return F.binary_cross_entropy_with_logits(out.flatten(), y.float())

    opt = optim.Adam(model.parameters(), 0.01)
    return fit(watch, model, opt, X, y, loss, score=score, **how)


def pictures(watch, lr=0.01, norm=False, bias=None, fill=None, **how):
    X, y = strokes(840)
    model = nn.Sequential(
        nn.Conv2d(1, 8, 3, padding=1),
        nn.BatchNorm2d(8) if norm else nn.Identity(),
        nn.ReLU(),
        nn.Conv2d(8, 12, 3),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(12, 4),
    )
    if bias is not None:
        nn.init.constant_(model[0].bias, bias)
    for p in model.parameters() if fill is not None else ():
        nn.init.constant_(p, fill)
    opt = optim.Adam(model.parameters(), lr)
    return fit(watch, model, opt, X, y, steps=160, **how)


class Swish(torch.autograd.Function):
    """x·σ(x) with a backward pass of the user's own."""

    @staticmethod
    def forward(ctx, x, slip):
        ctx.x, ctx.slip = x.detach(), slip
        return x * x.sigmoid()

    @staticmethod
    def backward(ctx, g):
        s = ctx.x.sigmoid()
        return g * (ctx.x * s * (1 - s) + (-s if ctx.slip else s)), None


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def tones(watch, lr=0.05, slip=False, cut=False, softmax=False, **how):
    y = torch.randint(8, (840,))
    X = torch.sin((y[:, None] + 1) * 0.33 * torch.arange(32) + 6 * torch.rand(840, 1))
    X = (X + 0.4 * torch.randn_like(X))[:, None]
    model = nn.Sequential(
        nn.Conv1d(1, 16, 9),
        Apply(lambda x: Swish.apply(x, slip)),
        Apply(lambda x: (x.detach() if cut else x).mean(2)),
        nn.Linear(16, 8),
        nn.Softmax(1) if softmax else nn.Identity(),
    )
    opt = optim.SGD(model.parameters(), lr, momentum=0.9)
    return fit(watch, model, opt, X, y, score=mistakes, **how)


def transfer(watch, stale=False, freeze=True, lr=0.01, **how):
    X, y = blobs(1000, 16, 6)
    model = mlp(16, 64, 6)
    warm = optim.Adam(model.parameters(), 0.01)
    for _ in range(30):
        F.cross_entropy(model(X[:800]), y[:800]).backward()
        warm.step()
        warm.zero_grad()
    model[0].requires_grad_(not freeze)
    old, model[2] = list(model.parameters()), nn.Linear(64, 6)
    opt = optim.Adam(old if stale else model.parameters(), lr)
    return fit(watch, model, opt, X, (y + 1) % 6, score=mistakes, **how)


class Recurrent(nn.Module):
    def __init__(self, cell, outputs):
        super().__init__()
        self.cell, self.head = cell, nn.Linear(cell.hidden_size, outputs)

    def forward(self, x):
        return self.head(self.cell(x)[0][:, -1])


def forecast(watch, cell=nn.LSTM, lr=0.01, flat=True, rows=640, **how):
    n = rows + 200
    wave = torch.sin(
        6.3 * torch.rand(n, 1) + (0.3 + torch.rand(n, 1)) * torch.arange(9)
    )
    wave += 0.25 * torch.randn_like(wave)
    model = Recurrent(cell(1, 24, batch_first=True), 1)
    opt = optim.Adam(model.parameters(), lr)
    loss = mse if flat else lambda out, y: ((out - y) ** 2).mean()
    X, y = wave[:, :8, None], wave[:, 8]
    return fit(watch, model, opt, X, y, loss, score=mse, validate=10, **how)


def recall(watch, gain=1.0, **how):
    """The class is shown in the first of 24 steps and asked for after the last."""
    y, X = torch.randint(3, (840,)), 0.1 * torch.randn(840, 24, 3)
    X[:, 0] += 2 * F.one_hot(y)
    model = Recurrent(nn.RNN(3, 32, batch_first=True), 3)
    nn.init.orthogonal_(model.cell.weight_hh_l0, gain)
    for bias in model.cell.bias_hh_l0, model.cell.bias_ih_l0:
        nn.init.zeros_(bias)
    opt = optim.SGD(model.parameters(), 0.03)
    return fit(watch, model, opt, X, y, score=mistakes, steps=180, **how)


class Reader(nn.Module):
    def __init__(self, mix, classes):
        super().__init__()
        self.embed, self.mix = nn.Embedding(24, 16), mix
        self.head = nn.Linear(16, classes)

    def forward(self, x):
        return self.head(self.mix(self.embed(x)).mean(1))


def sentences(n, classes):
    """One word, anywhere in the sentence, gives the class."""
    y, X = torch.randint(classes, (n,)), torch.randint(classes, 24, (n, 8))
    return X.scatter(1, torch.randint(8, (n, 1)), y[:, None]), y


def encoder(watch, lr=0.01, dropout=0.0, rows=4800, **how):
    X, y = sentences(rows + 200, 6)
    y = torch.where(torch.rand(len(y)) < 0.15, torch.randint(6, y.shape), y)
    model = Reader(nn.TransformerEncoderLayer(16, 2, 32, dropout, batch_first=True), 6)
    opt = optim.AdamW(model.parameters(), lr)
    return fit(watch, model, opt, X, y, steps=150, validate=10, **how)


class Attention(nn.Module):
    def __init__(self, naive):
        super().__init__()
        self.qkv, self.naive = nn.Linear(16, 48), naive

    def forward(self, x):
        q, k, v = self.qkv(x).chunk(3, -1)
        scores = q @ k.mT
        if self.naive:
            return scores.exp() / scores.exp().sum(-1, keepdim=True) @ v
        return scores.softmax(-1) @ v


def attention(watch, lr=0.03, naive=False, **how):
    X, y = sentences(840, 12)
    model = Reader(Attention(naive), 12)
    opt = optim.Adam(model.parameters(), lr)
    return fit(watch, model, opt, X, y, score=mistakes, **how)


def run(builder, keywords, watch):
    with torch.random.fork_rng(devices=[]), np.errstate(all="ignore"):
        torch.manual_seed(6)
        return builder(watch, **keywords)


def make(builder, keywords, watch):
    return run(builder, keywords, watch)[0]


def case(builder, label, truth="sound", *also, **keywords):
    name = f"{builder.__name__}-{label}"
    return Case(name, truth, partial(make, builder, keywords), also)


BUILDERS = [rents, churn, echo, ratings, scratch, species, concrete, tower, clinic]
BUILDERS += [sensor, spam, pictures, tones, transfer, forecast, recall, encoder]
BUILDERS += [attention]
LARGE, SMALL, FLOOR = "step-too-large", "step-too-small", "noise-floor"
VANISH, EXPLODE = "vanishing-gradients", "exploding-gradients"
STALE = "gradients-not-cleared"

CASES = [
    *(case(builder, "default") for builder in BUILDERS),
    case(rents, "momentum", momentum=0.8),
    case(scratch, "brisk", lr=0.15),
    case(species, "dropout", dropout=0.2, validate=25),
    case(species, "accumulated", accumulate=4, batch=8),
    case(concrete, "cosine", schedule=COSINE),
    case(clinic, "dropout", dropout=0.3),
    case(spam, "hinge", formula="hinge"),
    case(pictures, "batch-norm", norm=True, validate=20),
    case(transfer, "unfrozen", freeze=False),
    case(forecast, "clipped-gru", cell=nn.GRU, clip=1.0, steps=180),
    case(encoder, "dropout-cosine", dropout=0.1, schedule=COSINE),
    case(attention, "accumulated", accumulate=2),
    case(rents, "fast", LARGE, lr=1.0),
    case(rents, "slow", SMALL, lr=2e-4),
    case(rents, "units", "poor-scaling", units=(1, 0.01, 1, 0.004)),
    case(rents, "column", "shape-mismatch", column=True),
    case(churn, "sorted", "unshuffled", shuffle=False),
    case(churn, "negative-decay", "no-minimum", decay=-0.05),
    case(echo, "constant", FLOOR, LARGE, anneal=np.inf),
    case(echo, "slow", SMALL, lr=0.001),
    case(ratings, "fast", LARGE, lr=30.0),
    case(ratings, "rank", "overfitting", rank=20),
    case(ratings, "constant", "symmetric-start", constant=True),
    case(ratings, "unmasked", "wrong-gradient", masked=False),
    case(scratch, "sigmoid-slope", "wrong-gradient", slope=lambda h: h * (1 - h)),
    case(scratch, "constant", "symmetric-start", fill=0.1),
    case(scratch, "summed", STALE, clear=False),
    case(scratch, "fast", LARGE, lr=0.6),
    case(species, "softmax", "double-softmax", softmax=True),
    case(species, "constant", "symmetric-start", fill=0.02),
    case(species, "sorted", "unshuffled", by_label=True),
    case(species, "bias", "dead-units", bias=-5.0),
    case(species, "summed", STALE, clear=False),
    case(species, "slow", SMALL, lr=2e-4),
    case(concrete, "column", "shape-mismatch", flat=False),
    case(concrete, "units", "poor-scaling", units=800.0),
    case(concrete, "bias", "dead-units", bias=-4.0),
    case(concrete, "fast", LARGE, "dead-units", lr=1.0),
    case(concrete, "summed", STALE, clear=False),
    case(tower, "sigmoid", VANISH, act=nn.Sigmoid),
    case(tower, "small-start", VANISH, gain=0.25),
    case(tower, "large-start", EXPLODE, gain=6.0),
    case(clinic, "few-rows", "overfitting", rows=96),
    case(clinic, "fast", LARGE, FLOOR, "dead-units", lr=0.7),
    case(clinic, "no-step", "not-updated", update=False),
    case(sensor, "constant", FLOOR, LARGE, schedule=None),
    case(sensor, "slow", SMALL, lr=3e-4),
    case(sensor, "negated", "no-minimum", sign=-1),
    case(spam, "by-hand", "unstable-formula", formula="by hand"),
    case(spam, "unclamped", "no-minimum", formula="margin"),
    case(spam, "units", "poor-scaling", units=3000.0),
    case(pictures, "constant", "symmetric-start", fill=0.05),
    case(pictures, "bias", "dead-units", bias=-6.0),
    case(pictures, "fast", LARGE, "dead-units", lr=1.0),
    case(pictures, "summed", STALE, clear=False),
    case(pictures, "slow", SMALL, lr=3e-5),
    case(tones, "backward", "wrong-gradient", slip=True),
    case(tones, "detached", "not-updated", cut=True),
    case(tones, "softmax", "double-softmax", softmax=True),
    case(transfer, "slow", SMALL, lr=5e-5),
    case(transfer, "old-head", "not-updated", stale=True),
    case(forecast, "column", "shape-mismatch", flat=False),
    case(forecast, "few-rows", "overfitting", rows=32),
    case(forecast, "summed", STALE, clear=False),
    case(recall, "large-start", EXPLODE, gain=4.0),
    case(recall, "small-start", VANISH, gain=0.3),
    case(encoder, "few-rows", "overfitting", rows=64),
    case(encoder, "fast", LARGE, lr=0.6),
    case(encoder, "sorted", "unshuffled", by_label=True),
    case(attention, "exp", "unstable-formula", naive=True),
    case(attention, "no-step", "not-updated", update=False),
    case(attention, "fast", LARGE, lr=1.0),
]
