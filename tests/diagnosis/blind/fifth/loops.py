"""Training loops, model-labelled without reading or running the diagnosis.

Each builder is sound at its defaults, and one keyword plants one fault. A builder
returns the watcher and a held-out error, by which the labels were checked.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from torch.optim import SGD, Adam, AdamW, RMSprop, lr_scheduler

from tests.diagnosis.blind.case import Case


def rents(watch, lr=0.03, standardise=True, column=False):
    rng = np.random.default_rng(1)
    z = rng.normal(size=(1200, 5))
    y = z @ [0.8, -1.5, 2.0, 1.0, -0.7] + 3 + 0.3 * rng.normal(size=1200)
    X = z * [400, 12, 1, 0.8, 0.1]
    if standardise:
        X = X / X.std(0)
    lr /= X.var(0).max()
    w, b, watcher = np.zeros(5), np.zeros(1), watch()
    for _ in range(20):
        for i in rng.permutation(1000).reshape(-1, 50):
            r = X[i] @ w + b - (y[i, None] if column else y[i])
            gw, gb = 2 * (r * X[i].T[:, None]).mean((1, 2)), 2 * r.mean()[None]
            w, b = w - lr * gw, b - lr * gb
            grads = {"w": gw, "b": gb}
            watcher.record(np.mean(r**2), weights={"w": w, "b": b}, gradients=grads)
    return watcher, np.mean((X[1000:] @ w + b - y[1000:]) ** 2) / y.var()


def assay(watch, penalty=0.03):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(2070, 30))
    y = np.sign(X[:, :4].sum(1) + 0.6 * rng.normal(size=2070))
    A, w, watcher = X[:70] * y[:70, None], np.zeros(30), watch()
    for _ in range(1500):
        loss = np.logaddexp(0, -A @ w).mean() + penalty * w @ w / 2
        g = -A.T @ np.exp(-np.logaddexp(0, A @ w)) / 70 + penalty * w
        w = w - 2.0 * g
        watcher.record(loss, weights={"w": w}, gradients={"w": g})
    return watcher, np.logaddexp(0, -y[70:] * (X[70:] @ w)).mean()


def ratings(watch, spread=0.1, decay=True):
    rng = np.random.default_rng(3)
    R = rng.normal(size=(40, 3)) @ rng.normal(size=(3, 30))
    u, v = rng.integers(40, size=3500), rng.integers(30, size=3500)
    y = R[u, v] + 0.5 * rng.normal(size=3500)
    P, Q = (0.1 + spread * rng.normal(size=(n, 3)) for n in (40, 30))
    watcher = watch()
    for t in range(1500):
        i = rng.integers(3000, size=32)
        r = (P[u[i]] * Q[v[i]]).sum(1) - y[i]
        gP, gQ = np.zeros_like(P), np.zeros_like(Q)
        np.add.at(gP, u[i], r[:, None] * Q[v[i]] / 16)
        np.add.at(gQ, v[i], r[:, None] * P[u[i]] / 16)
        lr = 2.2 * (1 - t / 1500 if decay else 1)
        P, Q = P - lr * gP, Q - lr * gQ
        grads = {"P": gP, "Q": gQ}
        watcher.record(np.mean(r**2), weights={"P": P, "Q": Q}, gradients=grads)
    return watcher, np.mean(((P @ Q.T)[u, v] - y)[3000:] ** 2)


def scratch(watch, lr=0.5, slope=lambda h: 1 - h**2, shift=True):
    rng = np.random.default_rng(4)
    X = 2 * rng.normal(size=(1200, 2))
    y = (np.arctan2(X[:, 1], X[:, 0]) * 4 // np.pi % 4).astype(int)
    shapes = {"W1": (2, 32), "b1": (32,), "W2": (32, 4)}
    p = {k: rng.normal(size=s) / s[0] ** 0.5 for k, s in shapes.items()}
    watcher = watch()
    for _ in range(2000):
        i = rng.integers(900, size=100)
        h = np.tanh(X[i] @ p["W1"] + p["b1"])
        z = (h @ p["W2"]).astype(np.float16)
        e = np.exp(z - z.max(1, keepdims=True) if shift else z)
        prob = (e / e.sum(1, keepdims=True)).astype(float)
        loss = -np.log(prob[np.arange(100), y[i]] + 1e-9).mean()
        dz = (prob - np.eye(4)[y[i]]) / 100
        dh = dz @ p["W2"].T * slope(h)
        g = {"W1": X[i].T @ dh, "b1": dh.sum(0), "W2": h.T @ dz}
        p = {k: p[k] - lr * g[k] for k in p}
        watcher.record(loss, weights=p, gradients=g)
    guess = (np.tanh(X[900:] @ p["W1"] + p["b1"]) @ p["W2"]).argmax(1)
    return watcher, np.mean(guess != y[900:])


def mlp(*sizes, act=nn.ReLU, dropout=0.0):
    layers = []
    for a, b in pairwise(sizes[:-1]):
        layers += [nn.Linear(a, b), act(), *([nn.Dropout(dropout)] if dropout else [])]
    return nn.Sequential(*layers, nn.Linear(*sizes[-2:]))


def wrong(out, y):
    return (out.argmax(-1) != y).float().mean()


def fit(watch, model, opt, X, y, epochs, batch=32, cost=F.cross_entropy, **how):
    """The usual loop. The last 300 rows are held out."""
    watcher, n, every = watch(model, opt), len(X) - 300, how.get("accumulate", 1)

    def held_out(measure):
        model.eval()
        with torch.no_grad():
            value = measure(model(X[n:]), y[n:]).item()
        model.train()
        return value

    for _ in range(epochs):
        order = y[:n].argsort() if how.get("by_label") else torch.randperm(n)
        batches = order.split(batch)
        for k, i in enumerate(batches, 1):
            if how.get("clear", True):
                opt.zero_grad()
            loss = 0
            for j in i.chunk(every):
                part = cost(model(X[j]), y[j]) / every
                part.backward()
                loss += part.detach()
            if how.get("clip"):
                nn.utils.clip_grad_norm_(model.parameters(), how["clip"])
            if how.get("step", True):
                opt.step()
            if how.get("schedule"):
                how["schedule"].step()
            if how.get("validate") and k == len(batches):
                watcher.record(loss, validation=held_out(cost))
            else:
                watcher.record(loss)
    return watcher, held_out(how.get("score", F.cross_entropy))


def products(watch, lr=0.1, softmax=False, **how):
    torch.manual_seed(5)
    y = torch.randint(20, (1900,))
    X = 0.7 * torch.randn(20, 24)[y] + 0.7 * torch.randn(1900, 24)
    model = mlp(24, 64, 20, dropout=0.2)
    if softmax:
        model.append(nn.Softmax(1))
    opt = SGD(model.parameters(), lr, momentum=0.9)
    return fit(watch, model, opt, X, y, 6, score=wrong, **how)


def yields(watch, anneal=True, squeeze=True, units=1.0, bias=None):
    torch.manual_seed(6)
    X = torch.randn(1900, 4)
    y = X[:, 0].sin() + X[:, 1].abs() + X[:, 2] * 0.7 + 0.3 * torch.randn(1900)
    X[:, 3] *= units
    model = mlp(4, 32, 32, 1)
    model[3] = nn.Tanh()
    if bias is not None:
        nn.init.constant_(model[0].bias, bias)
    opt = Adam(model.parameters(), 0.03)
    how = {"score": lambda out, y: F.mse_loss(out[:, 0], y)}
    if anneal:
        how["schedule"] = lr_scheduler.CosineAnnealingLR(opt, 800)

    def cost(out, y):
        return ((out.squeeze(1) if squeeze else out) - y).square().mean()

    return fit(watch, model, opt, X, y, 4, 8, cost, **how)


def tower(watch, act=nn.Tanh, gain=1.0, constant=None):
    torch.manual_seed(7)
    X = torch.randn(1580, 8)
    y = (X[:, 0] > 0) + 2 * (X[:, 1] + X[:, 2] > 0)
    model = mlp(8, *[32] * 10, 4, act=act)
    for layer in model[::2]:
        nn.init.xavier_normal_(layer.weight, gain)
        nn.init.zeros_(layer.bias)
        if constant:
            nn.init.constant_(layer.weight, constant)
    opt = SGD(model.parameters(), 0.05)
    return fit(watch, model, opt, X, y, 12, 64, score=wrong)


def strokes(watch, lr=0.03, norm=False, bias=None, softmax=False, **how):
    torch.manual_seed(8)
    y = torch.randint(4, (940,))
    marks = torch.zeros(4, 8, 8)
    marks[0, 3], marks[1, :, 3], marks[2] = 1, 1, torch.eye(8)
    marks[3] = marks[2].flip(0)
    X = torch.stack([marks[c].roll(torch.randint(8, (2,)).tolist(), (0, 1)) for c in y])
    X = (2 * X + 0.6 * torch.randn_like(X))[:, None]
    layers = []
    for a, b in (1, 8), (8, 16):
        layers += [nn.Conv2d(a, b, 3, padding=1), *([nn.BatchNorm2d(b)] * norm)]
        layers += [nn.ReLU(), nn.MaxPool2d(2)]
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(64, 4))
    if softmax:
        model.append(nn.Softmax(1))
    if bias is not None:
        nn.init.constant_(model[0].bias, bias)
    opt = SGD(model.parameters(), lr, momentum=0.9)
    return fit(watch, model, opt, X, y, 5, score=wrong, **how)


class Reader(nn.Module):
    def __init__(self, front, rnn, outputs, detach=False):
        super().__init__()
        self.front, self.rnn, self.detach = front, rnn, detach
        self.head = nn.Linear(rnn.hidden_size, outputs)

    def forward(self, x):
        h = self.rnn(self.front(x))[0][:, -1]
        return self.head(h.detach() if self.detach else h)


def signals(watch, gain=1.0):
    torch.manual_seed(9)
    X = torch.randn(1260, 30, 2)
    y = X[:, -6:, 0].sum(1, keepdim=True) / 6**0.5
    model = Reader(nn.Identity(), nn.RNN(2, 32, batch_first=True), 1)
    nn.init.normal_(model.rnn.weight_hh_l0, std=0.7 * gain / 32**0.5)
    opt = SGD(model.parameters(), 0.04)
    return fit(watch, model, opt, X, y, 8, 32, F.mse_loss, score=F.mse_loss)


def reviews(watch, cell=nn.GRU, lr=0.01, detach=False, rows=960, **how):
    torch.manual_seed(10)
    X = torch.randint(12, (rows + 300, 9))
    y = ((X < 4).sum(1) - (X > 7).sum(1)).sign() + 1
    model = Reader(nn.Embedding(12, 8), cell(8, 24, batch_first=True), 3, detach)
    opt = Adam(model.parameters(), lr)
    return fit(watch, model, opt, X, y, 6720 // rows, validate=True, **how)


class Attender(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(16, 24)
        self.position = nn.Parameter(torch.randn(6, 24))
        self.block = nn.TransformerEncoderLayer(24, 2, 48, 0.05, batch_first=True)
        self.head = nn.Linear(24, 16)

    def forward(self, x):
        return self.head(self.block(self.embed(x) + self.position)).transpose(1, 2)


def reverser(watch, lr=0.01, warm=False, **how):
    torch.manual_seed(11)
    X, model = torch.randint(16, (1260, 6)), Attender()
    opt = AdamW(model.parameters(), lr)
    if warm:
        how["schedule"] = lr_scheduler.OneCycleLR(opt, 2 * lr, total_steps=180)

    how["score"] = lambda out, y: wrong(out.transpose(1, 2), y)
    return fit(watch, model, opt, X, X.flip(1), 6, **how)


def transfer(watch, freeze=True, stale=False):
    torch.manual_seed(12)
    X, A = torch.randn(1100, 10), torch.randn(10, 5) / 3
    model = mlp(10, 48, 24, 5)
    opt = Adam(model.parameters(), 0.02)
    for _ in range(60):
        opt.zero_grad()
        F.mse_loss(model(X[:400]), X[:400] @ A).backward()
        opt.step()
    model.zero_grad()
    model[:4].requires_grad_(not freeze)
    old, model[4] = list(model.parameters()), nn.Linear(24, 3)
    opt = Adam(old if stale else model.parameters(), 0.02 if freeze else 0.003)
    return fit(watch, model, opt, X, (X @ A)[:, :3].argmax(1), 10, validate=True)


def survey(watch, rows=3000, decay=0.01):
    torch.manual_seed(13)
    X = torch.randn(rows + 300, 20)
    y = (X[:, 0] - X[:, 1] + X[:, 2] + 0.8 * torch.randn(len(X)) > 0).long()
    model = mlp(20, 96, 2, act=nn.GELU)
    opt = AdamW(model.parameters(), 0.004, weight_decay=decay)
    return fit(watch, model, opt, X, y, 500 * 60 // rows, 60, validate=True)


class Swish(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, slip):
        ctx.save_for_backward(x)
        ctx.slip = slip
        return x * x.sigmoid()

    @staticmethod
    def backward(ctx, g):
        (x,) = ctx.saved_tensors
        s = x.sigmoid()
        return (1 if ctx.slip else g) * (s + x * s * (1 - s)), None


def coder(watch, slip=False, cost=F.binary_cross_entropy_with_logits):
    class Act(nn.Module):
        def forward(self, x):
            return Swish.apply(x, slip)

    torch.manual_seed(14)
    X = (torch.randn(1260, 4) @ torch.randn(4, 24) > 0).float()
    model = mlp(24, 32, 6, 32, 24, act=Act)
    opt = RMSprop(model.parameters(), 0.004)
    score = F.binary_cross_entropy_with_logits
    return fit(watch, model, opt, X, X, 15, 32, cost, score=score)


def log_of_sigmoid(out, y):
    p = out.sigmoid()
    return -(y * p.log() + (1 - y) * (1 - p).log()).mean()


def signed_targets(out, y):
    return F.binary_cross_entropy_with_logits(out, 2 * y - 1)


def case(build, label, truth="sound", also=(), **options):
    def make(watch):
        with np.errstate(all="ignore"), torch.random.fork_rng(devices=[]):
            watcher, make.held_out = build(watch, **options)
        return watcher

    return Case(f"{build.__name__}: {label}", truth, make, also)


CASES = [
    case(rents, "defaults"),
    case(rents, "raw units", "poor-scaling", standardise=False),
    case(rents, "targets as a column", "shape-mismatch", column=True),
    case(rents, "long step", "step-too-large", lr=0.98),
    case(assay, "defaults"),
    case(
        assay,
        "separable, no penalty",
        "no-minimum",
        ("overfitting", "separable"),
        penalty=0,
    ),
    case(ratings, "defaults"),
    case(ratings, "equal factors", "symmetric-start", spread=0),
    case(ratings, "constant step", "noise-floor", ("step-too-large",), decay=False),
    case(scratch, "defaults"),
    case(scratch, "slope of a sigmoid", "wrong-gradient", slope=lambda h: h * (1 - h)),
    case(scratch, "short step", "step-too-small", lr=3e-4),
    case(scratch, "softmax without the shift", "unstable-formula", shift=False),
    case(products, "dropout"),
    case(products, "softmax layer", "double-softmax", softmax=True),
    case(products, "sorted by label", "unshuffled", by_label=True),
    case(products, "no zero_grad", "gradients-not-cleared", clear=False),
    case(yields, "cosine schedule"),
    case(yields, "no schedule", "noise-floor", ("step-too-large",), anneal=False),
    case(yields, "no squeeze", "shape-mismatch", squeeze=False),
    case(yields, "one feature in grams", "poor-scaling", units=3000.0),
    case(yields, "negative biases", "dead-units", bias=-4.0),
    case(tower, "defaults"),
    case(tower, "sigmoids", "vanishing-gradients", act=nn.Sigmoid),
    case(tower, "wide start", "exploding-gradients", gain=6.0),
    case(
        tower,
        "constant start",
        "symmetric-start",
        ("vanishing-gradients",),
        constant=0.03,
    ),
    case(tower, "narrow start", "vanishing-gradients", gain=0.25),
    case(strokes, "defaults"),
    case(strokes, "softmax layer", "double-softmax", softmax=True),
    case(strokes, "batch norm", norm=True, validate=True),
    case(strokes, "negative biases", "dead-units", bias=-5.0),
    case(strokes, "sorted by label", "unshuffled", ("dead-units",), by_label=True),
    case(strokes, "no step", "not-updated", step=False),
    case(signals, "defaults"),
    case(signals, "wide recurrence", "exploding-gradients", gain=6.0),
    case(reviews, "GRU"),
    case(reviews, "LSTM, clipped", cell=nn.LSTM, clip=1.0),
    case(reviews, "long step", "step-too-large", lr=1.0),
    case(reviews, "state detached", "not-updated", detach=True),
    case(reviews, "no zero_grad", "gradients-not-cleared", clear=False),
    case(reviews, "few rows", "overfitting", rows=96),
    case(reverser, "defaults"),
    case(reverser, "accumulation, one cycle", warm=True, accumulate=2),
    case(reverser, "short step", "step-too-small", lr=2e-5),
    case(reverser, "long step", "step-too-large", lr=0.5),
    case(transfer, "frozen body"),
    case(transfer, "all layers", freeze=False),
    case(transfer, "head replaced too late", "not-updated", stale=True),
    case(survey, "defaults"),
    case(survey, "few rows", "overfitting", rows=180),
    case(coder, "defaults"),
    case(coder, "chain rule left out", "wrong-gradient", slip=True),
    case(coder, "log of a sigmoid", "unstable-formula", cost=log_of_sigmoid),
    case(coder, "targets of -1 and 1", "no-minimum", cost=signed_targets),
]
