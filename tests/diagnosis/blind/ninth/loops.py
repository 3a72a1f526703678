"""Training loops with model-labelled causes: 34 sound, 68 with one planted fault.

Each builder is sound at its defaults and returns its watcher and held-out error.
"""

import numpy as np
import torch
import torch.nn.functional as F
from sklearn.datasets import load_digits
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from tests.diagnosis.blind.case import Case


def seeded(seed):
    torch.manual_seed(seed)
    return np.random.default_rng(seed)


def zscore(x):
    return (x - x.mean(0)) / x.std(0)


def sigmoid(z):
    return 0.5 * (1 + np.tanh(z / 2))


def batches(order, size):
    return [order[i : i + size] for i in range(0, len(order), size)]


# NumPy


def tide_gauge(watch, seed=1, lr=0.1, column=False, trend_unit=None, size=None):
    """Three tidal constituents and a drift, by least squares."""
    rng = seeded(seed)
    hours = rng.uniform(0, 720, 600)
    phase = 2 * np.pi * hours[:, None] / [12.42, 12.0, 23.93]
    waves = np.c_[np.sin(phase), np.cos(phase)]
    level = waves @ [1.1, 0.4, -0.3, 0.6, -0.2, 0.25] + 2.4 + 4e-4 * hours
    level += rng.normal(0, 0.1, 600)
    X = np.c_[waves, zscore(hours) if trend_unit is None else hours / trend_unit]
    if trend_unit is not None:
        lr = 0.5 / np.mean(X[:, -1] ** 2)  # lowered until the loop is stable
    y = level[:450, None] if column else level[:450]
    w, b = np.zeros(7), np.zeros(1)
    watcher = watch()
    for _ in range(300):
        rows = rng.integers(450, size=size) if size else np.arange(450)
        error = X[rows] @ w + b - y[rows]
        loss = np.mean(error**2)
        dw = np.array([2 * np.mean(error * x) for x in X[rows].T])
        db = np.array([2 * error.mean()])
        w, b = w - lr * dw, b - lr * db
        watcher.record(loss, weights={"w": w, "b": b}, gradients={"w": dw, "b": db})
    return watcher, np.mean((X[450:] @ w + b - level[450:]) ** 2)


def wind_survey(watch, seed=2, lr=0.1, normaliser=True):
    """Weibull likelihood of wind speeds, in log shape and log scale."""
    rng = seeded(seed)
    speed, unseen = 7.5 * rng.weibull(2.2, (2, 800))
    theta = np.array([0.0, 1.0])
    watcher = watch()
    for _ in range(250):
        k = np.exp(theta[0])
        u = k * (np.log(speed) - theta[1])
        loss = np.mean(np.exp(u))
        grad = np.array([np.mean(u * np.exp(u)), -k * loss])
        if normaliser:
            loss += np.mean(np.log(speed) - u) - theta[0]
            grad += [-1 - u.mean(), k]
        theta -= lr * grad
        watcher.record(loss, weights={"theta": theta}, gradients={"theta": grad})
    u = np.exp(theta[0]) * (np.log(unseen) - theta[1])
    return watcher, np.mean(np.exp(u) - u + np.log(unseen)) - theta[0]


def pipe_bursts(watch, seed=3, lr=0.03, scale=True, copied_loss=False):
    """Poisson regression of bursts in water mains, in mini-batches."""
    rng = seeded(seed)
    raw = rng.normal([45, 300, 4, 7], [15, 80, 0.9, 0.6], (3000, 4))
    y = rng.poisson(np.exp(0.6 + zscore(raw) @ [0.5, -0.3, 0.35, -0.2]))
    X = zscore(raw) if scale else raw
    beta, intercept = np.zeros(4), np.zeros(1)
    watcher = watch()
    for _ in range(6):
        for rows in batches(rng.permutation(2000), 64):
            eta = X[rows] @ beta + intercept
            loss = np.mean(np.exp(eta) - y[rows] * eta)
            delta = np.exp(eta) - y[rows]
            if copied_loss:
                delta = np.exp(eta) - y[rows] * eta
            g, g0 = X[rows].T @ delta / len(rows), delta.mean(keepdims=True)
            beta -= lr * g
            intercept -= lr * g0
            watcher.record(
                loss,
                weights={"beta": beta, "intercept": intercept},
                gradients={"beta": g, "intercept": g0},
            )
    eta = X[2000:] @ beta + intercept
    return watcher, np.mean(np.exp(eta) - y[2000:] * eta)


def weld_porosity(watch, seed=4, n=600, lr=1.0, size=None):
    """Logistic regression on welding logs."""
    rng = seeded(seed)
    X = rng.normal(size=(n + 2000, 12))
    y = 1.0 * (rng.random(len(X)) < sigmoid(X @ rng.normal(0, 0.7, 12) - 0.3))
    w, b = np.zeros(12), np.zeros(1)
    queue = []
    watcher = watch()
    for _ in range(800):
        if not queue:
            queue = batches(rng.permutation(n), size or n)
        rows = queue.pop(0)
        z = X[rows] @ w + b
        loss = np.mean(np.logaddexp(0, z) - y[rows] * z)
        dz = (sigmoid(z) - y[rows]) / len(rows)
        grads = {"w": X[rows].T @ dz, "b": dz.sum(keepdims=True)}
        w, b = w - lr * grads["w"], b - lr * grads["b"]
        watcher.record(loss, weights={"w": w, "b": b}, gradients=grads)
    z = X[n:] @ w + b
    return watcher, np.mean(np.logaddexp(0, z) - y[n:] * z)


def dust_sources(watch, seed=5, lr=3.0, constant_start=False):
    """Rank-three factorisation of a site-by-element table with gaps."""
    rng = seeded(seed)
    table = rng.normal(0.3, 1, (70, 3)) @ rng.normal(0.3, 1, (3, 30))
    table += rng.normal(0, 0.2, table.shape)
    seen = rng.random(table.shape) < 0.6
    U, V = rng.normal(0, 0.1, (70, 3)), rng.normal(0, 0.1, (3, 30))
    if constant_start:
        U, V = np.full_like(U, 0.1), np.full_like(V, 0.1)
    watcher = watch()
    for _ in range(300):
        residual = seen * (U @ V - table)
        loss = 0.5 * np.sum(residual**2) / seen.sum()
        dU, dV = residual @ V.T / seen.sum(), U.T @ residual / seen.sum()
        U -= lr * dU
        V -= lr * dV
        watcher.record(loss, weights={"U": U, "V": V}, gradients={"U": dU, "V": dV})
    return watcher, np.mean((U @ V - table)[~seen] ** 2)


def kiln_shrinkage(watch, seed=6, lr=0.02, bias=0.0, gate="relu", clear=True):
    """A hand-written ReLU network with momentum and gradient buffers."""
    rng = seeded(seed)
    X = rng.uniform(-1, 1, (1600, 4))
    y = 2 * np.abs(X[:, :1]) + 1.5 * X[:, 1:2] * X[:, 2:3] + 0.5 * X[:, 3:]
    y += rng.normal(0, 0.15, y.shape)
    p = {
        "W1": rng.normal(0, 0.5, (4, 32)),
        "b1": np.full(32, bias),
        "W2": rng.normal(0, 0.18, (32, 1)),
        "b2": np.zeros(1),
    }
    g = {k: np.zeros_like(v) for k, v in p.items()}
    velocity = {k: np.zeros_like(v) for k, v in p.items()}
    watcher = watch()
    for _ in range(30):
        for rows in batches(rng.permutation(1200), 60):
            if clear:
                for buffer in g.values():
                    buffer.fill(0)
            h = np.maximum(X[rows] @ p["W1"] + p["b1"], 0)
            error = h @ p["W2"] + p["b2"] - y[rows]
            out = 2 * error / len(rows)
            back = out @ p["W2"].T
            if gate == "relu":
                back = back * (h > 0)
            g["W1"] += X[rows].T @ back
            g["b1"] += back.sum(0)
            g["W2"] += h.T @ out
            g["b2"] += out.sum(0)
            for k in p:
                velocity[k] = 0.9 * velocity[k] - lr * g[k]
                p[k] += velocity[k]
            watcher.record(np.mean(error**2), weights=p, gradients=g)
    h = np.maximum(X[1200:] @ p["W1"] + p["b1"], 0)
    return watcher, np.mean((h @ p["W2"] + p["b2"] - y[1200:]) ** 2)


def manuscript_scribes(watch, seed=7, lr=0.1, stable=True):
    """Multinomial mixture of scribes' spelling habits, fitted to word counts."""
    rng = seeded(seed)
    habits = rng.dirichlet(np.full(25, 8.0), 4)
    lengths = rng.integers(120, 260, 700)
    counts = rng.multinomial(lengths, habits[rng.integers(4, size=700)])
    train = counts[:500]
    logits = rng.normal(0, 0.05, (4, 25))
    m, v = np.zeros_like(logits), np.zeros_like(logits)
    train, logits = train.astype("float32"), logits.astype("float32")

    def log_softmax(a):
        return a - np.logaddexp.reduce(a, axis=1, keepdims=True)

    watcher = watch()
    for t in range(1, 301):
        log_p = log_softmax(logits)
        joint = train @ log_p.T
        if stable:
            page = np.logaddexp.reduce(joint, axis=1, keepdims=True)
        else:
            page = np.log(np.exp(joint).sum(1, keepdims=True))
        loss = -page.sum() / train.sum()
        share = np.exp(joint - page).T @ train / train.sum()
        grad = share.sum(1, keepdims=True) * np.exp(log_p) - share
        m, v = 0.9 * m + 0.1 * grad, 0.999 * v + 0.001 * grad**2
        step = m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        logits = (logits - lr * step).astype("float32")
        watcher.record(loss, weights={"logits": logits}, gradients={"logits": grad})
    pages = np.logaddexp.reduce(counts[500:] @ log_softmax(logits).T, axis=1)
    return watcher, -pages.mean()


def whale_position(watch, seed=8, lr=0.3, clock_sign=1):
    """A call's position and time, from its arrivals at sixty hydrophones."""
    rng = seeded(seed)
    phones = rng.uniform(-6, 6, (60, 2))
    arrival = np.linalg.norm(phones - [2.1, -1.4], axis=1) / 1.5 + 0.8
    arrival += rng.normal(0, 0.03, 60)
    position, clock = np.zeros(2), np.zeros(1)
    watcher = watch()
    for _ in range(150):
        offset = position - phones[:40]
        distance = np.linalg.norm(offset, axis=1)
        late = distance / 1.5 + clock - arrival[:40]
        grads = {
            "position": (late / distance) @ offset / (1.5 * 40),
            "clock": clock_sign * late.mean(keepdims=True),
        }
        position = position - lr * grads["position"]
        clock = clock - lr * grads["clock"]
        watcher.record(
            0.5 * np.mean(late**2),
            weights={"position": position, "clock": clock},
            gradients=grads,
        )
    predicted = np.linalg.norm(position - phones[40:], axis=1) / 1.5 + clock
    return watcher, np.mean((predicted - arrival[40:]) ** 2)


def rock_facies(
    watch, seed=9, lr=0.15, squash="tanh", shuffle=True, slope_of_output=False
):
    """A hand-written network of five hidden layers, classifying well logs."""
    rng = seeded(seed)
    y = rng.integers(4, size=5000)
    centres = rng.normal(0, 1.1, (4, 2, 7))
    X = zscore(centres[y, rng.integers(2, size=5000)] + rng.normal(0, 0.8, (5000, 7)))
    sizes = [7, 20, 20, 20, 20, 20, 4]
    W = [rng.normal(0, sizes[i] ** -0.5, sizes[i : i + 2]) for i in range(6)]
    b = [np.zeros(n) for n in sizes[1:]]
    f = np.tanh if squash == "tanh" else sigmoid

    def forward(x):
        a = [x]
        for i in range(5):
            a.append(f(a[-1] @ W[i] + b[i]))
        z = a[-1] @ W[5] + b[5]
        return a, z - np.logaddexp.reduce(z, axis=1, keepdims=True)

    by_depth = np.argsort(y[:4000], kind="stable")
    watcher = watch()
    for _ in range(8):
        lr *= 0.8
        for rows in batches(rng.permutation(4000) if shuffle else by_depth, 40):
            a, log_p = forward(X[rows])
            delta = (np.exp(log_p) - np.eye(4)[y[rows]]) / len(rows)
            dW, db = [None] * 6, [None] * 6
            for i in reversed(range(6)):
                dW[i], db[i] = a[i].T @ delta, delta.sum(0)
                slope = 1 - a[i] ** 2 if squash == "tanh" else a[i] * (1 - a[i])
                if slope_of_output:
                    slope = a[i] * (1 - a[i])  # the sigmoid's slope, kept for tanh
                delta = delta @ W[i].T * slope
            weights, gradients = {}, {}
            for i in range(6):
                W[i] -= lr * dW[i]
                b[i] -= lr * db[i]
                weights |= {f"W{i + 1}": W[i], f"b{i + 1}": b[i]}
                gradients |= {f"W{i + 1}": dW[i], f"b{i + 1}": db[i]}
            loss = -log_p[np.arange(len(rows)), y[rows]].mean()
            watcher.record(loss, weights=weights, gradients=gradients)
    return watcher, -forward(X[4000:])[1][np.arange(1000), y[4000:]].mean()


# PyTorch


def evaluate(model, criterion, x, y):
    model.eval()
    with torch.no_grad():
        value = criterion(model(x), y).item()
    model.train()
    return value


def mlp(*sizes, act=nn.ReLU):
    layers = []
    for i in range(len(sizes) - 1):
        layers += [nn.Linear(sizes[i], sizes[i + 1]), act()]
    return nn.Sequential(*layers[:-1])


def greenhouse_water(watch, seed=10, lr=3e-3, scale=True, flat=False, clear=True):
    """An MLP with dropout and AdamW, on five climate sensors."""
    seeded(seed)
    z = torch.randn(1600, 5)
    y = z[:, :1] + 0.6 * z[:, 1:2] * torch.tanh(z[:, 2:3]) - 0.7 * z[:, 3:4].abs()
    y = y + 0.3 * torch.randn_like(y)
    raw = z * torch.tensor([3, 9000, 0.1, 0.4, 120.0])
    raw += torch.tensor([22, 30000, 0.65, 1.2, 600])
    X = zscore(raw) if scale else raw
    loader = DataLoader(TensorDataset(X[:1200], y[:1200]), 64, shuffle=True)
    model = nn.Sequential(nn.Linear(5, 64), nn.ReLU(), nn.Dropout(0.05), mlp(64, 32, 1))
    optimizer = torch.optim.AdamW(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for _ in range(25):
        for xb, yb in loader:
            if clear:
                optimizer.zero_grad()
            loss = F.mse_loss(model(xb), yb.squeeze() if flat else yb)
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    return watcher, evaluate(model, F.mse_loss, X[1200:], y[1200:])


def gearbox_vibration(watch, seed=11, lr=0.05, shuffle=True):
    """A one-dimensional CNN with batch norm, naming six kinds of wear."""
    seeded(seed)
    y = torch.cat([torch.arange(6).repeat_interleave(480), torch.arange(6).repeat(60)])
    angle = (0.4 + 0.35 * y[:, None]) * torch.arange(48) + 7 * torch.rand(3240, 1)
    X = (angle.sin() + 0.9 * torch.randn(3240, 48))[:, None]
    model = nn.Sequential(
        nn.Conv1d(1, 12, 9, stride=2, bias=False),
        nn.BatchNorm1d(12),
        nn.ReLU(),
        nn.Conv1d(12, 16, 5, stride=2, bias=False),
        nn.BatchNorm1d(16),
        nn.ReLU(),
        nn.AdaptiveAvgPool1d(1),
        nn.Flatten(),
        nn.Linear(16, 6),
    )
    optimizer = torch.optim.SGD(model.parameters(), lr, 0.9, weight_decay=5e-4)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 8)
    loader = DataLoader(TensorDataset(X[:2880], y[:2880]), 32, shuffle=shuffle)
    watcher = watch(model, optimizer)
    for _ in range(8):
        for xb, yb in loader:
            loss = F.cross_entropy(model(xb), yb)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            watcher.record(loss)
        schedule.step()
    return watcher, evaluate(model, F.cross_entropy, X[2880:], y[2880:])


def fabric_flaws(watch, seed=12, lr=3e-3, clear=True, gain=1.0, shuffle=True):
    """A CNN telling clean cloth from warp, weft and spot flaws."""
    rng = seeded(seed)
    y = torch.randint(4, (2900,))
    X = 0.4 + 0.12 * torch.randn(2900, 1, 10, 10)
    for image, kind in zip(X.numpy(), y.tolist(), strict=True):
        i, j = rng.integers(1, 8, 2)
        if kind == 1:
            image[0, i] += 0.3
        elif kind == 2:
            image[0, :, j] += 0.3
        elif kind == 3:
            image[0, i : i + 2, j : j + 2] += 0.4
    X = gain * (X - X.mean()) / X.std()
    model = nn.Sequential(
        nn.Conv2d(1, 8, 3),
        nn.ReLU(),
        nn.Conv2d(8, 12, 3),
        nn.ReLU(),
        nn.MaxPool2d(6),
        nn.Flatten(),
        mlp(12, 24, 4),
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for _ in range(8):
        order = torch.randperm(2500) if shuffle else y[:2500].argsort(stable=True)
        for rows in order.split(40):
            loss = F.cross_entropy(model(X[rows]), y[rows])
            loss.backward()
            optimizer.step()
            watcher.record(loss)
            if clear:
                model.zero_grad()
    return watcher, evaluate(model, F.cross_entropy, X[2500:], y[2500:])


class LastState(nn.Module):
    def __init__(self, rnn, detach=False):
        super().__init__()
        self.rnn, self.head = rnn, nn.Linear(rnn.hidden_size, 1)
        self.detach = detach

    def forward(self, x):
        state = self.rnn(x)[0][:, -1]
        return self.head(state.detach() if self.detach else state)


def sewer_inflow(watch, seed=13, lr=0.01, cell=nn.GRU, squeeze=True, detach=False):
    """A clipped recurrent network, from ten hours of weather to inflow."""
    seeded(seed)
    X = torch.randn(1500, 10, 2)
    store = torch.zeros(1500)
    for hour in X.unbind(1):
        store = (0.5 + 0.4 * hour[:, 1].sigmoid()) * store + hour[:, 0].relu()
    y = zscore(store) + 0.15 * torch.randn(1500)
    model = LastState(cell(2, 16, batch_first=True), detach)
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for step in range(1, 301):
        rows = torch.randint(1200, (48,))
        out = model(X[rows])
        loss = (((out.squeeze(1) if squeeze else out) - y[rows]) ** 2).mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        if step % 25:
            watcher.record(loss)
        else:
            held = evaluate(model, F.mse_loss, X[1200:], y[1200:, None])
            watcher.record(loss, validation=held)
    return watcher, held


def battery_charge(watch, seed=14, lr=0.02, recurrent_std=None):
    """A plain ReLU RNN that tracks charge from thirty current readings."""
    seeded(seed)
    X = torch.randn(1200, 30, 1)
    y = zscore((X * 0.85 ** torch.arange(29, -1, -1)[:, None]).sum(1))
    y += 0.1 * torch.randn_like(y)
    model = LastState(nn.RNN(1, 24, nonlinearity="relu", batch_first=True))
    if recurrent_std:
        nn.init.normal_(model.rnn.weight_hh_l0, std=recurrent_std)
    optimizer = torch.optim.SGD(model.parameters(), lr=lr, momentum=0.7)
    watcher = watch(model, optimizer)
    for _ in range(16):
        for rows in torch.randperm(1000).split(50):
            optimizer.zero_grad()
            loss = F.mse_loss(model(X[rows]), y[rows])
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    return watcher, evaluate(model, F.mse_loss, X[1000:], y[1000:])


class AlarmReader(nn.Module):
    def __init__(self):
        super().__init__()
        self.token = nn.Embedding(12, 24)
        self.place = nn.Parameter(0.5 * torch.randn(8, 24))
        self.block = nn.TransformerEncoderLayer(24, 2, 48, 0.0, batch_first=True)
        self.head = nn.Linear(24, 6)

    def forward(self, x):
        return self.head(self.block(self.token(x) + self.place).mean(1))


def alarm_triage(watch, seed=15, lr=5e-3, softmax=False):
    """A transformer with warm-up, finding the one root alarm among routine ones."""
    seeded(seed)
    X, y = torch.randint(6, 12, (4000, 8)), torch.randint(6, (4000,))
    X[torch.arange(4000), torch.randint(8, (4000,))] = y
    y = torch.where(torch.rand(4000) < 0.08, torch.randint(6, (4000,)), y)
    model = AlarmReader()
    optimizer = torch.optim.AdamW(model.parameters(), lr=lr, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda t: min((t + 1) / 20, (200 - t) / 180)
    )
    watcher = watch(model, optimizer)
    for _ in range(200):
        rows = torch.randint(3200, (48,))
        out = model(X[rows])
        loss = F.cross_entropy(out.softmax(-1) if softmax else out, y[rows])
        loss.backward()
        optimizer.step()
        schedule.step()
        watcher.record(loss)
        optimizer.zero_grad()
    return watcher, evaluate(model, F.cross_entropy, X[3200:], y[3200:])


def meter_digits(watch, seed=16, lr=0.01, stale_optimizer=False, softmax=False):
    """A pretrained trunk with its first layer frozen, under a new head."""
    seeded(seed)
    X, y = load_digits(return_X_y=True)
    order = torch.randperm(len(y))
    X, y = torch.tensor(X / 16).float()[order], torch.tensor(y)[order]
    model = mlp(64, 48, 32, 64)
    pretrain = torch.optim.Adam(model.parameters(), 0.01)
    for _ in range(150):
        xb = X[torch.randint(1400, (64,))]
        F.mse_loss(model(xb), xb).backward()
        pretrain.step()
        pretrain.zero_grad()
    model[0].requires_grad_(False)
    if stale_optimizer:
        optimizer = torch.optim.Adam(model[4].parameters(), lr)
    model[4] = nn.Linear(32, 10)
    if not stale_optimizer:
        optimizer = torch.optim.Adam(model[2:].parameters(), lr)
    watcher = watch(model, optimizer)
    for _ in range(30):
        for rows in torch.randperm(1400).split(70):
            model.zero_grad()
            out = model(X[rows])
            loss = F.cross_entropy(F.softmax(out, 1) if softmax else out, y[rows])
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    return watcher, evaluate(model, F.cross_entropy, X[1400:], y[1400:])


def pigment_spectra(watch, seed=17, lr=3e-3, fill=None, step=True):
    """An autoencoder for the spectra of mixtures of three pigments."""
    seeded(seed)
    bands = torch.linspace(0, 1, 40) - torch.tensor([[0.2], [0.5], [0.8]])
    X = torch.rand(1300, 3) @ torch.exp(-((bands / 0.14) ** 2))
    X += 0.03 * torch.randn_like(X)
    model = nn.Sequential(mlp(40, 24, 3, act=nn.Tanh), mlp(3, 24, 40, act=nn.Tanh))
    if fill is not None:
        for weight in model.parameters():
            nn.init.constant_(weight, fill)
    optimizer = torch.optim.NAdam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for _ in range(30):
        for xb in X[torch.randperm(1000)].split(50):
            optimizer.zero_grad()
            loss = F.mse_loss(model(xb), xb)
            loss.backward()
            if step:
                optimizer.step()
            watcher.record(loss)
    return watcher, evaluate(model, F.mse_loss, X[1000:], X[1000:])


def ferry_delay(watch, seed=18, n=2000, sign=1, lr=3e-3):
    """A network giving the mean and log variance of a crossing's delay."""
    seeded(seed)
    X = torch.randn(n + 600, 6)
    y = X[:, 0].relu() + 0.7 * X[:, 1].sin()
    y += (0.2 + 0.5 * X[:, 2].sigmoid()) * torch.randn(n + 600)

    def nll(out, target, sign=1):
        mean, log_var = out.unbind(1)
        return 0.5 * (sign * log_var + (target - mean) ** 2 / log_var.exp()).mean()

    model = mlp(6, 32, 32, 2, act=nn.SiLU)
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for step in range(1, 601):
        rows = torch.randperm(n)[:64]
        loss = nll(model(X[rows]), y[rows], sign)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 30:
            watcher.record(loss)
        else:
            held = evaluate(model, nll, X[n:], y[n:])
            watcher.record(loss, validation=held)
    return watcher, held


def ticket_routing(watch, seed=19, noise_words=0, lr=0.01, softmax=False):
    """A bag of word embeddings, routing help-desk tickets to five teams."""
    seeded(seed)
    y = torch.arange(5).repeat(600)
    X = torch.multinomial((0.8 * torch.randn(5, 60)).softmax(1)[y], 8, True)
    if noise_words:  # reference numbers are left in the text
        X = torch.cat([X, 60 + torch.randint(3000, (3000, noise_words))], 1)
    model = nn.Sequential(nn.EmbeddingBag(int(X.max()) + 1, 16), nn.Linear(16, 5))
    if softmax:
        model.append(nn.Softmax(dim=1))
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for _ in range(15):
        order = torch.randperm(2400)
        for i, rows in enumerate(order.split(60), 1):
            optimizer.zero_grad()
            loss = F.cross_entropy(model(X[rows]), y[rows])
            loss.backward()
            optimizer.step()
            if i < 40:
                watcher.record(loss)
        held = evaluate(model, F.cross_entropy, X[2400:], y[2400:])
        watcher.record(loss, validation=held)
    return watcher, held


class GraphNet(nn.Module):
    def __init__(self, adjacency):
        super().__init__()
        self.register_buffer("adjacency", adjacency)
        self.first, self.second = nn.Linear(30, 32), nn.Linear(32, 3)

    def forward(self, x):
        h = F.relu(self.adjacency @ self.first(x))
        return self.second(self.adjacency @ h)


def supplier_graph(watch, seed=20, lr=0.01, decay=0.01, clear=True):
    """A full-batch graph network, assigning firms to sectors."""
    seeded(seed)
    y = torch.randint(3, (400,))
    linked = torch.rand(400, 400) < torch.where(y[:, None] == y, 0.012, 0.002)
    A = (linked | linked.T | torch.eye(400, dtype=torch.bool)).float()
    X = 0.2 * torch.randn(3, 30)[y] + torch.randn(400, 30)
    model = GraphNet(A / A.sum(1, keepdim=True))
    optimizer = torch.optim.Adam(model.parameters(), lr=lr, weight_decay=decay)
    watcher = watch(model, optimizer)
    for _ in range(250):
        if clear:
            optimizer.zero_grad()
        loss = F.cross_entropy(model(X)[:200], y[:200])
        loss.backward()
        optimizer.step()
        with torch.no_grad():
            held = F.cross_entropy(model(X)[200:], y[200:]).item()
        watcher.record(loss, validation=held)
    return watcher, held


def cooling_fin(watch, seed=21, lr=0.01, flat_source=False):
    """A physics-informed network for u'' = 4u - source, with both ends at zero."""
    seeded(seed)
    model = mlp(1, 20, 20, 1, act=nn.Tanh)
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 150, 0.4)
    x = torch.linspace(-1, 1, 48)[:, None].requires_grad_()
    source = (4 + np.pi**2) * torch.sin(np.pi * x.detach())
    watcher = watch(model, optimizer)
    for _ in range(450):
        u = (1 - x**2) * model(x)
        (du,) = torch.autograd.grad(u.sum(), x, create_graph=True)
        (ddu,) = torch.autograd.grad(du.sum(), x, create_graph=True)
        loss = (ddu - 4 * u + (source[:, 0] if flat_source else source)).pow(2).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        watcher.record(loss)
    t = 2 * torch.rand(200, 1) - 1
    with torch.no_grad():
        return watcher, F.mse_loss((1 - t**2) * model(t), (np.pi * t).sin()).item()


def hull_drag(watch, seed=22, lr=0.01, start="he", bias=0.0):
    """A ReLU surrogate of eight hidden layers, trained by Nesterov's method."""
    seeded(seed)
    X = 2 * torch.rand(2400, 4) - 1
    y = zscore((1.2 + X[:, :1]) ** 2 * (1 + 0.4 * X[:, 1:2]) + X[:, 2:3].abs())
    y += 0.15 * torch.randn_like(y)
    model = mlp(4, *[24] * 8, 1)
    for layer in model[::2]:
        nn.init.kaiming_normal_(layer.weight)
        if start != "he":
            nn.init.normal_(layer.weight, std=start)
        nn.init.constant_(layer.bias, bias)
    optimizer = torch.optim.SGD(model.parameters(), lr, 0.9, nesterov=True)
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimizer, [10, 13], 0.3)
    watcher = watch(model, optimizer)
    for _ in range(15):
        for rows in torch.randperm(2000).split(64):
            loss = F.mse_loss(model(X[rows]), y[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            watcher.record(loss)
        schedule.step()
    return watcher, evaluate(model, F.mse_loss, X[2000:], y[2000:])


def orchard_disease(watch, seed=23, lr=0.01, by_hand=False, n=2000):
    """Multi-label screening of leaves; some diseases are unmistakable."""
    seeded(seed)
    X = torch.randn(n + 800, 10)
    scores = X @ torch.randn(10, 4) * torch.tensor([0.5, 0.8, 1.5, 4.0])
    Y = torch.bernoulli(scores.sigmoid())
    model = mlp(10, 32, 4, act=nn.GELU)
    optimizer = torch.optim.RMSprop(model.parameters(), lr=lr)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.997)
    criterion = nn.BCEWithLogitsLoss()
    watcher = watch(model, optimizer)
    for step in range(1, 501):
        rows = torch.randint(n, (64,))
        out, target = model(X[rows]), Y[rows]
        if by_hand:
            p = torch.sigmoid(out)
            loss = -(target * p.log() + (1 - target) * (1 - p).log()).mean()
        else:
            loss = criterion(out, target)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 50:
            watcher.record(loss)
        else:
            held = evaluate(model, criterion, X[n:], Y[n:])
            watcher.record(loss, validation=held)
    return watcher, held


def sherd_matching(watch, seed=24, lr=3e-3, library_distance=True):
    """A Siamese embedding of pottery sherds; a few pairs repeat one scan."""
    seeded(seed)
    mixing = torch.randn(5, 16) / 2
    pot = torch.randn(4000, 5) @ mixing
    same = torch.rand(4000) < 0.5
    left = pot + 0.3 * torch.randn_like(pot)
    right = torch.where(same[:, None], pot, pot.roll(1, 0))
    right = right + 0.3 * torch.randn_like(pot)
    repeated = same & (torch.rand(4000) < 0.002)
    right[repeated] = left[repeated]
    model = mlp(16, 32, 6, act=nn.LeakyReLU)

    def contrastive(rows):
        a, b = model(left[rows]), model(right[rows])
        if library_distance:
            d = F.pairwise_distance(a, b)
        else:
            d = (a - b).pow(2).sum(1).sqrt()
        return torch.where(same[rows], d**2, (1 - d).relu() ** 2).mean()

    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for _ in range(8):
        for rows in torch.randperm(3200).split(64):
            optimizer.zero_grad()
            loss = contrastive(rows)
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    with torch.no_grad():
        return watcher, contrastive(torch.arange(3200, 4000)).item()


def bakery_demand(watch, seed=25, lr=0.2, decay=True, scale=True):
    """Linear regression of the 80th percentile of sales, by small-batch SGD."""
    seeded(seed)
    z = torch.randn(3000, 6)
    y = 3 + z @ torch.tensor([0.8, -0.5, 0.3, 0.6, -0.4, 0.2])[:, None]
    y += 0.12 * torch.randn_like(y)
    units = torch.tensor([400, 0.3, 6, 2, 0.1, 15])
    X = z if scale else (z + 3) * units

    def pinball(out, target):
        return torch.maximum(0.8 * (target - out), 0.2 * (out - target)).mean()

    model = nn.Linear(6, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for _ in range(5):
        for rows in torch.randperm(2000).split(8):
            loss = pinball(model(X[rows]), y[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            watcher.record(loss)
        if decay:
            optimizer.param_groups[0]["lr"] *= 0.35
    return watcher, evaluate(model, pinball, X[2000:], y[2000:])


class SetNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.each = mlp(3, 32, 16)
        self.whole = nn.Sequential(nn.LayerNorm(16), mlp(16, 16, 1))

    def forward(self, trees):
        return self.whole(self.each(trees).mean(1)).squeeze(-1)


def forest_plots(watch, seed=26, lr=5e-3, parts=3, clear=True, head_only=False):
    """A set network for timber volume, accumulating over micro-batches."""
    seeded(seed)
    X = 3.4 * torch.rand(2000, 9, 3) - 1.7
    y = zscore(((1 + 0.4 * X[..., 0]) ** 2 * (1 + 0.3 * X[..., 1])).sum(1))
    y += 0.2 * torch.randn(2000)
    model = SetNet()
    trained = model.whole if head_only else model
    optimizer = torch.optim.Adam(trained.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for _ in range(20):
        for group in torch.randperm(1500).split(60):
            total = torch.zeros(())
            for rows in group.chunk(parts):
                loss = F.smooth_l1_loss(model(X[rows]), y[rows]) / parts
                loss.backward()
                total += loss.detach()
            optimizer.step()
            watcher.record(total)
            if clear:
                optimizer.zero_grad()
    return watcher, evaluate(model, F.mse_loss, X[1500:], y[1500:])


def case(builder, truth="sound", also=(), **settings):
    def make(watch):
        return builder(watch, **settings)[0]

    make.builder, make.settings = builder, settings
    words = [f"{k}={getattr(v, '__name__', v)}" for k, v in settings.items()]
    return Case(f"{builder.__name__}({', '.join(words)})", truth, make, also)


BUILDERS = [
    tide_gauge,
    wind_survey,
    pipe_bursts,
    weld_porosity,
    dust_sources,
    kiln_shrinkage,
    manuscript_scribes,
    whale_position,
    rock_facies,
    greenhouse_water,
    gearbox_vibration,
    fabric_flaws,
    sewer_inflow,
    battery_charge,
    alarm_triage,
    meter_digits,
    pigment_spectra,
    ferry_delay,
    ticket_routing,
    supplier_graph,
    cooling_fin,
    hull_drag,
    orchard_disease,
    sherd_matching,
    bakery_demand,
    forest_plots,
]

CASES = [
    *(case(builder) for builder in BUILDERS),
    case(weld_porosity, size=20, lr=0.2),
    case(kiln_shrinkage, seed=106, lr=0.03),
    case(dust_sources, seed=105, lr=6.0),
    case(sewer_inflow, seed=113, cell=nn.LSTM),
    case(gearbox_vibration, seed=111, lr=0.1),
    case(forest_plots, seed=126, parts=6),
    case(greenhouse_water, seed=110, lr=5e-3),
    case(alarm_triage, seed=115, lr=3e-3),
    case(tide_gauge, "step-too-large", lr=1.0),
    case(wind_survey, "step-too-large", lr=0.5),
    case(dust_sources, "step-too-large", lr=60.0),
    case(gearbox_vibration, "step-too-large", lr=10.0),
    case(alarm_triage, "step-too-large", lr=0.5),
    case(battery_charge, "step-too-large", ("exploding-gradients",), lr=0.5),
    case(cooling_fin, "step-too-large", lr=1.0),
    case(sewer_inflow, "step-too-large", lr=0.5),
    case(fabric_flaws, "step-too-large", ("dead-units",), lr=0.3),
    case(whale_position, "step-too-small", lr=0.003),
    case(dust_sources, "step-too-small", lr=0.01),
    case(gearbox_vibration, "step-too-small", lr=2e-4),
    case(alarm_triage, "step-too-small", lr=2e-5),
    case(pigment_spectra, "step-too-small", lr=1e-5),
    case(meter_digits, "step-too-small", lr=1e-4),
    case(sherd_matching, "step-too-small", lr=1e-5),
    case(tide_gauge, "poor-scaling", trend_unit=1),
    case(pipe_bursts, "poor-scaling", ("step-too-large",), scale=False),
    case(greenhouse_water, "poor-scaling", scale=False),
    case(bakery_demand, "poor-scaling", ("step-too-large",), scale=False),
    case(fabric_flaws, "poor-scaling", gain=255.0),
    case(rock_facies, "unshuffled", shuffle=False),
    case(gearbox_vibration, "unshuffled", shuffle=False),
    case(fabric_flaws, "unshuffled", shuffle=False),
    case(tide_gauge, "noise-floor", ("step-too-large",), size=1),
    case(weld_porosity, "noise-floor", ("step-too-large",), size=4),
    case(bakery_demand, "noise-floor", ("step-too-large",), decay=False),
    case(pipe_bursts, "wrong-gradient", copied_loss=True),
    case(kiln_shrinkage, "wrong-gradient", gate=None),
    case(whale_position, "wrong-gradient", clock_sign=-1),
    case(rock_facies, "wrong-gradient", slope_of_output=True),
    case(wind_survey, "no-minimum", normaliser=False),
    case(ferry_delay, "no-minimum", sign=-1),
    case(weld_porosity, "separable", ("no-minimum", "overfitting"), n=25),
    case(manuscript_scribes, "unstable-formula", stable=False),
    case(orchard_disease, "unstable-formula", by_hand=True),
    case(sherd_matching, "unstable-formula", library_distance=False),
    case(tide_gauge, "shape-mismatch", column=True),
    case(greenhouse_water, "shape-mismatch", flat=True),
    case(sewer_inflow, "shape-mismatch", squeeze=False),
    case(cooling_fin, "shape-mismatch", flat_source=True),
    case(kiln_shrinkage, "dead-units", bias=-3.0),
    case(hull_drag, "dead-units", bias=-1.0),
    case(dust_sources, "symmetric-start", constant_start=True),
    case(pigment_spectra, "symmetric-start", fill=0.01),
    case(hull_drag, "symmetric-start", ("dead-units",), start=0.0),
    case(rock_facies, "vanishing-gradients", squash="sigmoid"),
    case(hull_drag, "vanishing-gradients", start=0.02),
    case(battery_charge, "exploding-gradients", recurrent_std=0.5),
    case(hull_drag, "exploding-gradients", start=1.0),
    case(kiln_shrinkage, "gradients-not-cleared", clear=False),
    case(greenhouse_water, "gradients-not-cleared", clear=False),
    case(fabric_flaws, "gradients-not-cleared", clear=False),
    case(supplier_graph, "gradients-not-cleared", clear=False),
    case(forest_plots, "gradients-not-cleared", clear=False),
    case(sewer_inflow, "not-updated", detach=True),
    case(meter_digits, "not-updated", stale_optimizer=True),
    case(pigment_spectra, "not-updated", step=False),
    case(forest_plots, "not-updated", head_only=True),
    case(ticket_routing, "double-softmax", softmax=True),
    case(alarm_triage, "double-softmax", softmax=True),
    case(meter_digits, "double-softmax", softmax=True),
    case(ferry_delay, "overfitting", n=80),
    case(ticket_routing, "overfitting", noise_words=4),
    case(supplier_graph, "overfitting", decay=0.0),
    case(orchard_disease, "overfitting", n=100),
    case(manuscript_scribes, "step-too-large", lr=10.0),
    case(rock_facies, "step-too-small", lr=1e-3),
]
