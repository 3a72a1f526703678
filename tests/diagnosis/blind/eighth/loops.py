"""Seventy-five model-labelled training loops: 25 sound, 50 with one planted fault.

Each builder is sound at its defaults, and one keyword turns a fault on. A builder
returns its watcher and its held-out error, so that a label can be checked against
the same run without the fault.
"""

import numpy as np
import torch
from sklearn import datasets
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

# isort: split
from tests.diagnosis.blind.case import Case


def seeded(seed):
    torch.manual_seed(seed)
    return np.random.default_rng(seed)


def standardise(X):
    return (X - X.mean(0)) / X.std(0)


def sigmoid(z):
    return np.exp(-np.logaddexp(0, -z))


def digits(rng):
    """Return 1,400 training rows and 397 held-out rows, with pixels in [0, 1]."""
    X, y = datasets.load_digits(return_X_y=True)
    order = rng.permutation(len(y))
    X, y = X[order] / 16, y[order]
    return X[:1400], y[:1400], X[1400:], y[1400:]


def tensors(*arrays):
    return [
        torch.tensor(a, dtype=torch.float32 if a.dtype.kind == "f" else torch.long)
        for a in arrays
    ]


def evaluate(model, criterion, X, y):
    model.eval()
    with torch.no_grad():
        value = criterion(model(X), y).item()
    model.train()
    return value


def error_rate(scores, y):
    return (scores.argmax(-1) != y).float().mean()


# NumPy


def rents(watch, lr=0.1, scale=True, column=False):
    """Full-batch least squares. The noise variance is 0.25."""
    rng = np.random.default_rng(1)
    area = rng.uniform(25, 160, 500)
    rooms = np.round(area / 30 + rng.normal(0, 0.8, 500)).clip(1)
    age, floor = rng.uniform(0, 90, 500), rng.integers(0, 8, 500)
    X = np.column_stack([area, rooms, age, floor])
    y = 4 + X @ [0.06, 0.8, -0.03, 0.3] + rng.normal(0, 0.5, 500)
    if scale:
        X = standardise(X)
    else:
        lr = 5e-5  # Lowered until the cost stopped overflowing.
    X, X_test, y, y_test = X[:300], X[300:], y[:300], y[300:]
    w, b = np.zeros((4, 1) if column else 4), np.zeros(1)
    watcher = watch()
    for _ in range(400):
        error = X @ w + b - y
        cost = np.mean(error**2)
        dw, db = 2 * X.T @ error / len(y), np.array([2 * error.mean()])
        w, b = w - lr * dw, b - lr * db
        watcher.record(cost, weights={"w": w, "b": b}, gradients={"w": dw, "b": db})
    return watcher, np.mean((X_test @ w.reshape(4, -1)[:, 0] + b - y_test) ** 2)


def dose_response(watch, lr=0.2, chain_rule=True):
    """Fit a four-parameter logistic curve. The noise variance is 0.0025."""
    rng = np.random.default_rng(2)

    def sample(n):
        x = rng.uniform(-3, 3, n)
        return x, 0.3 + 1.8 * sigmoid(2.2 * (x - 0.8)) + rng.normal(0, 0.05, n)

    x, y = sample(90)
    x_test, y_test = sample(500)
    theta = np.array([0.0, 1.0, 1.0, 0.0])
    watcher = watch()
    for _ in range(2000):
        base, span, slope, middle = theta
        s = sigmoid(slope * (x - middle))
        r = base + span * s - y
        ds = span * s * (1 - s)
        inner = -slope if chain_rule else 1.0
        grad = 2 * np.array([r, r * s, r * ds * (x - middle), r * ds * inner]).mean(1)
        theta = theta - lr * grad
        watcher.record(
            np.mean(r**2), weights={"theta": theta}, gradients={"theta": grad}
        )
    base, span, slope, middle = theta
    fitted = base + span * sigmoid(slope * (x_test - middle))
    return watcher, np.mean((fitted - y_test) ** 2)


def tumours(watch, penalty=0.02, scale=True):
    """Logistic regression with momentum on 120 rows of 30 features."""
    rng = np.random.default_rng(3)
    X, y = datasets.load_breast_cancer(return_X_y=True)
    X = standardise(X) if scale else X
    order = rng.permutation(len(y))
    train, test = order[:120], order[120:]
    w, b, vw, vb = np.zeros(30), np.zeros(1), 0, 0

    def log_loss(rows):
        z = X[rows] @ w + b
        return np.mean(np.logaddexp(0, z) - y[rows] * z)

    watcher = watch()
    for _ in range(1500):
        loss = log_loss(train) + penalty / 2 * w @ w
        r = sigmoid(X[train] @ w + b) - y[train]
        dw, db = X[train].T @ r / len(r) + penalty * w, r.mean(keepdims=True)
        vw, vb = 0.9 * vw + dw, 0.9 * vb + db
        w -= 0.3 * vw
        b -= 0.3 * vb
        watcher.record(loss, weights={"w": w, "b": b}, gradients={"w": dw, "b": db})
    return watcher, log_loss(test)


def ratings(watch, constant_start=False, mask_gradient=True):
    """Complete a matrix of rank three with five factors. The noise variance is 0.09."""
    rng = np.random.default_rng(4)
    R = rng.normal(size=(90, 3)) @ rng.normal(size=(3, 70))
    R += rng.normal(0, 0.3, R.shape)
    cells, observed = rng.permutation(R.size), 3600
    mask = np.isin(np.arange(R.size), cells[:observed]).reshape(R.shape)
    held_out = cells[-1500:]
    U, V = rng.normal(0, 0.1, (90, 5)), rng.normal(0, 0.1, (70, 5))
    if constant_start:
        U, V = np.full_like(U, 0.1), np.full_like(V, 0.1)
    watcher = watch()
    for step in range(600):
        E = mask * (U @ V.T - R)
        loss = ((E**2).sum() + 0.3 * ((U**2).sum() + (V**2).sum())) / observed
        if not mask_gradient:
            E = U @ V.T - mask * R  # Missing cells count as ratings of zero.
        dU, dV = 2 * (E @ V + 0.3 * U) / observed, 2 * (E.T @ U + 0.3 * V) / observed
        U -= 4 * dU
        V -= 4 * dV
        error = np.mean((U @ V.T - R).ravel()[held_out] ** 2)
        extra = {"validation": error} if step % 10 == 9 else {}
        watcher.record(
            loss, weights={"U": U, "V": V}, gradients={"U": dU, "V": dV}, **extra
        )
    return watcher, error


def scratch_digits(watch, lr=0.2, in_class_order=False, clear=True):
    """A 64-48-10 ReLU network whose backward pass adds into gradient buffers."""
    rng = np.random.default_rng(5)
    X, y, X_test, y_test = digits(rng)
    p = {
        "W1": rng.normal(0, np.sqrt(2 / 64), (64, 48)),
        "b1": np.zeros(48),
        "W2": rng.normal(0, np.sqrt(1 / 48), (48, 10)),
        "b2": np.zeros(10),
    }
    g = {name: np.zeros_like(value) for name, value in p.items()}

    def forward(x):
        h = np.maximum(x @ p["W1"] + p["b1"], 0)
        z = h @ p["W2"] + p["b2"]
        return h, z - np.logaddexp.reduce(z, axis=1, keepdims=True)

    watcher = watch()
    for _ in range(25):
        order = (
            np.argsort(y, kind="stable") if in_class_order else rng.permutation(1400)
        )
        for rows in order.reshape(-1, 28):
            if clear:
                for buffer in g.values():
                    buffer.fill(0)
            h, log_p = forward(X[rows])
            target = np.eye(10)[y[rows]]
            loss = -(target * log_p).sum(1).mean()
            dz = (np.exp(log_p) - target) / len(rows)
            dh = dz @ p["W2"].T * (h > 0)
            g["W2"] += h.T @ dz
            g["b2"] += dz.sum(0)
            g["W1"] += X[rows].T @ dh
            g["b1"] += dh.sum(0)
            for name in p:
                p[name] -= lr * g[name]
            watcher.record(loss, weights=p, gradients=g)
    return watcher, np.mean(forward(X_test)[1].argmax(1) != y_test)


def lifetimes(watch, lr=0.05):
    """Weibull regression by maximum likelihood, with the shape on a log scale."""
    rng = np.random.default_rng(6)
    X = np.column_stack([np.ones(1400), rng.normal(size=(1400, 3))])
    log_t = X @ [0.8, 0.5, -0.4, 0.1] + np.log(rng.weibull(1.8, 1400))
    beta, log_k = np.zeros(4), np.zeros(1)
    watcher = watch()
    for _ in range(300):
        k = np.exp(log_k)
        z = k * (log_t[:400] - X[:400] @ beta)
        loss = np.mean(np.exp(z) - z + log_t[:400] - log_k)
        d_beta = -k * (X[:400].T @ (np.exp(z) - 1)) / 400
        d_log_k = np.mean((np.exp(z) - 1) * z, keepdims=True) - 1
        beta -= lr * d_beta
        log_k -= lr * d_log_k
        watcher.record(
            loss,
            weights={"beta": beta, "log_k": log_k},
            gradients={"beta": d_beta, "log_k": d_log_k},
        )
    z = np.exp(log_k) * (log_t[400:] - X[400:] @ beta)
    return watcher, np.mean(np.exp(z) - z + log_t[400:] - log_k)


def mixture(watch, log_space=True):
    """The means of three unit Gaussians in 64 dimensions, in single precision."""
    rng = np.random.default_rng(7)
    centres = rng.normal(0, 0.9, (3, 64))
    X = (centres[rng.integers(3, size=900)] + rng.normal(size=(900, 64))).astype("f")
    X, X_test = X[:600], X[600:]
    means = rng.normal(0, 0.1, (3, 64)).astype("f")
    constant = float(32 * np.log(2 * np.pi) + np.log(3))

    def log_joint(x):
        return -0.5 * ((x[:, None] - means) ** 2).sum(2) - constant

    watcher = watch()
    for _ in range(200):
        scores = log_joint(X)
        if log_space:
            log_like = np.logaddexp.reduce(scores, axis=1, keepdims=True)
            share = np.exp(scores - log_like)
        else:
            like = np.exp(scores).sum(1, keepdims=True)
            log_like, share = np.log(like), np.exp(scores) / like
        grad = (share.sum(0)[:, None] * means - share.T @ X) / len(X)
        means -= 0.3 * grad
        watcher.record(
            -log_like.mean(), weights={"means": means}, gradients={"means": grad}
        )
    return watcher, -np.logaddexp.reduce(log_joint(X_test), axis=1).mean()


def echo_filter(watch, decay=True):
    """Learn 16 filter taps from two samples a step. The noise variance is 0.25."""
    rng = np.random.default_rng(8)
    taps = 1.5 * 0.8 ** np.arange(16) * np.cos(np.arange(16))
    X = np.lib.stride_tricks.sliding_window_view(rng.normal(size=4015), 16)
    y = X @ taps + rng.normal(0, 0.5, 4000)
    w = np.zeros(16)
    watcher = watch()
    for step in range(2000):
        rows = rng.integers(3000, size=2)
        r = X[rows] @ w - y[rows]
        grad = X[rows].T @ r / 2
        w = w - (0.1 / (1 + step / 60) if decay else 0.1) * grad
        watcher.record(np.mean(r**2) / 2, weights={"w": w}, gradients={"w": grad})
    return watcher, np.mean((X[3000:] @ w - y[3000:]) ** 2)


def moons(watch, start=1.0, derivative="tanh", lr=1.0):
    """A 2-10-1 tanh network with one column for each example, on the full batch."""
    rng = np.random.default_rng(9)
    X, y = datasets.make_moons(1000, noise=0.22, random_state=9)
    X, Y = standardise(X).T, y[None]
    X, X_test, Y, Y_test = X[:, :400], X[:, 400:], Y[:, :400], Y[:, 400:]
    W1, b1 = start * rng.normal(0, 0.7, (10, 2)), np.zeros((10, 1))
    W2, b2 = start * rng.normal(0, 0.3, (1, 10)), np.zeros((1, 1))
    watcher = watch()
    for _ in range(1500):
        A1 = np.tanh(W1 @ X + b1)
        Z2 = W2 @ A1 + b2
        cost = np.mean(np.logaddexp(0, Z2) - Y * Z2)
        dZ2 = (sigmoid(Z2) - Y) / 400
        slope = 1 - A1**2 if derivative == "tanh" else A1 * (1 - A1)
        dZ1 = W2.T @ dZ2 * slope
        grads = {
            "W1": dZ1 @ X.T,
            "b1": dZ1.sum(1, keepdims=True),
            "W2": dZ2 @ A1.T,
            "b2": dZ2.sum(1, keepdims=True),
        }
        params = {"W1": W1, "b1": b1, "W2": W2, "b2": b2}
        for name, value in params.items():
            value -= lr * grads[name]
        watcher.record(cost, weights=params, gradients=grads)
    Z2 = W2 @ np.tanh(W1 @ X_test + b1) + b2
    return watcher, np.mean(np.logaddexp(0, Z2) - Y_test * Z2)


# PyTorch


def dropout_digits(watch, lr=0.05, softmax=False, zero_grad=True):
    """An MLP with dropout and momentum, fed by a DataLoader."""
    X, y, X_test, y_test = tensors(*digits(seeded(10)))
    model = nn.Sequential(
        nn.Linear(64, 96), nn.ReLU(), nn.Dropout(0.2), nn.Linear(96, 10)
    )
    if softmax:
        model.append(nn.Softmax(dim=1))
    optimizer = torch.optim.SGD(model.parameters(), lr, momentum=0.9, weight_decay=1e-4)
    criterion = nn.CrossEntropyLoss()
    loader = DataLoader(TensorDataset(X, y), batch_size=64, shuffle=True)
    watcher = watch(model, optimizer)
    for _ in range(16):
        for inputs, labels in loader:
            if zero_grad:
                optimizer.zero_grad()
            loss = criterion(model(inputs), labels)
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    return watcher, evaluate(model, error_rate, X_test, y_test)


def conv_digits(watch, lr=5e-3, shuffle=True):
    """Convolutions with batch norm and a cosine schedule, on rows stored by class."""
    X, y, X_test, y_test = tensors(*digits(seeded(11)))
    stored = y.argsort(stable=True)
    X, y = X[stored], y[stored]
    model = nn.Sequential(
        nn.Unflatten(1, (1, 8, 8)),
        nn.Conv2d(1, 8, 3, padding=1),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.Conv2d(8, 16, 3, stride=2, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(256, 10),
    )
    optimizer = torch.optim.AdamW(model.parameters(), lr)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 8)
    watcher = watch(model, optimizer)
    for _ in range(8):
        order = torch.randperm(1400) if shuffle else torch.arange(1400)
        for i, rows in enumerate(order.split(50)):
            loss = F.cross_entropy(model(X[rows]), y[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if i == 27:
                held_out = evaluate(model, F.cross_entropy, X_test, y_test)
                watcher.record(loss, validation=held_out)
            else:
                watcher.record(loss)
        schedule.step()
    return watcher, evaluate(model, error_rate, X_test, y_test)


class Forecaster(nn.Module):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(1, 16, batch_first=True)
        self.head = nn.Linear(16, 1)

    def forward(self, x):
        return self.head(self.gru(x)[0][:, -1])


def forecast(watch, squeeze=True, step=True, offset=0.0):
    """A GRU predicts the next point of a wave. The noise variance is 0.01."""
    seeded(12)
    t = torch.arange(1500.0)
    series = torch.sin(0.5 * t) + 0.5 * torch.sin(0.21 * t) + 0.1 * torch.randn(1500)
    windows = (series + offset).unfold(0, 11, 1)
    X, y = windows[:, :10, None], windows[:, 10]
    model = Forecaster()
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    watcher = watch(model, optimizer)
    for _ in range(10):
        for rows in torch.randperm(1200).split(48):
            optimizer.zero_grad()
            out = model(X[rows])
            loss = ((out.squeeze(1) if squeeze else out) - y[rows]).pow(2).mean()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            if step:
                optimizer.step()
            watcher.record(loss)
    return watcher, evaluate(model, F.mse_loss, X[1200:], y[1200:, None])


class Attender(nn.Module):
    def __init__(self):
        super().__init__()
        self.token = nn.Embedding(12, 24)
        self.position = nn.Parameter(0.5 * torch.randn(7, 24))
        self.block = nn.TransformerEncoderLayer(24, 2, 48, 0.0, batch_first=True)
        self.head = nn.Linear(24, 12)

    def forward(self, x):
        return self.head(self.block(self.token(x) + self.position))


def reversal(watch, lr=5e-3, zero_grad=True):
    """A transformer block with warm-up reverses seven tokens; labels are 5% noise."""
    seeded(13)
    model = Attender()
    optimizer = torch.optim.AdamW(model.parameters(), lr, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / 20)
    )
    watcher = watch(model, optimizer)
    for _ in range(260):
        x = torch.randint(12, (32, 7))
        y = torch.where(torch.rand(32, 7) < 0.05, torch.randint_like(x, 12), x.flip(1))
        loss = F.cross_entropy(model(x).transpose(1, 2), y)
        loss.backward()
        optimizer.step()
        schedule.step()
        watcher.record(loss)
        if zero_grad:
            optimizer.zero_grad(set_to_none=True)
    x = torch.randint(12, (400, 7))
    return watcher, evaluate(model, error_rate, x, x.flip(1))


class BagOfWords(nn.Module):
    def __init__(self):
        super().__init__()
        self.words = nn.EmbeddingBag(300, 16)
        self.topic = nn.Linear(16, 20)

    def forward(self, x):
        return self.topic(self.words(x))


def topics(watch, lr=0.3, probabilities=False):
    """Mean word embeddings and Adagrad, on twenty topics of unequal frequency."""
    seeded(14)
    vocabulary = (1.3 * torch.randn(20, 300)).softmax(1)
    y = torch.multinomial(1 / torch.arange(1.0, 21), 41000, replacement=True)
    X = torch.multinomial(vocabulary[y], 12, replacement=True)
    model = BagOfWords()
    optimizer = torch.optim.Adagrad(model.parameters(), lr)
    watcher = watch(model, optimizer)
    for _ in range(2):
        for rows in torch.randperm(40000).split(200):
            out = model(X[rows])
            loss = F.cross_entropy(out.softmax(1) if probabilities else out, y[rows])
            model.zero_grad()
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    return watcher, evaluate(model, F.cross_entropy, X[40000:], y[40000:])


def autoencoder(watch, lr=4e-3, bias=None, detach=False):
    """Compress digits to twelve numbers. Twelve principal components give 0.016."""
    X, _, X_test, _ = tensors(*digits(seeded(15)))
    X, X_test = X - X.mean(0), X_test - X.mean(0)
    encoder = nn.Sequential(nn.Linear(64, 48), nn.ReLU(), nn.Linear(48, 12))
    decoder = nn.Sequential(nn.Linear(12, 48), nn.ReLU(), nn.Linear(48, 64))
    model = nn.Sequential(encoder, decoder)
    if bias is not None:
        nn.init.constant_(encoder[0].bias, bias)
    optimizer = torch.optim.Adam(model.parameters(), lr)
    watcher = watch(model, optimizer)
    for _ in range(28):
        for batch in X[torch.randperm(1400)].split(64):
            code = encoder(batch)
            loss = F.mse_loss(decoder(code.detach() if detach else code), batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    return watcher, evaluate(model, F.mse_loss, X_test, X_test)


def robot_arm(watch, mixed_units=False, lr=0.01):
    """Predict a hand's position, accumulating gradients. Noise variance: 0.0025."""
    seeded(16)
    X = 2 * torch.rand(3000, 3) - 1
    a, b, reach = X[:, 0], X[:, 0] + X[:, 1], 1 + 0.5 * X[:, 2]
    Y = torch.stack([a.cos() + reach * b.cos(), a.sin() + reach * b.sin()], 1)
    Y += 0.05 * torch.randn_like(Y)
    if mixed_units:
        X[:, 2] = 1000 * reach  # Millimetres beside radians.
    model = nn.Sequential(
        nn.Linear(3, 32), nn.SiLU(), nn.Linear(32, 32), nn.SiLU(), nn.Linear(32, 2)
    )
    optimizer = torch.optim.Adam(model.parameters(), lr)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, 10, 0.3)
    watcher = watch(model, optimizer)
    for _ in range(30):
        for i, rows in enumerate(torch.randperm(2400).split(32), start=1):
            loss = F.mse_loss(model(X[rows]), Y[rows])
            (loss / 3).backward()
            if i % 3 == 0:
                optimizer.step()
                watcher.record(loss)
                optimizer.zero_grad()
        schedule.step()
    return watcher, evaluate(model, F.mse_loss, X[2400:], Y[2400:])


def claims(watch, lr=0.03, in_count_order=False, batch=80):
    """Poisson regression. The error is the excess loss over the true rates."""
    seeded(17)
    X = torch.randn(3000, 6)
    log_rate = X @ torch.tensor([0.5, -0.4, 0.3, 0.0, 0.2, -0.1]) + 0.7
    y = torch.poisson(log_rate.exp())
    model = nn.Linear(6, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr)
    criterion = nn.PoissonNLLLoss()
    by_count = y[:2000].argsort(stable=True)
    watcher = watch(model, optimizer)
    for _ in range(12):
        for rows in (by_count if in_count_order else torch.randperm(2000)).split(batch):
            optimizer.zero_grad()
            loss = criterion(model(X[rows]).flatten(), y[rows])
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    best = F.poisson_nll_loss(log_rate[2000:], y[2000:]).item()
    return watcher, evaluate(model, F.poisson_nll_loss, X[2000:], y[2000:, None]) - best


def fine_tune(watch, stale_optimizer=False):
    """Reuse a digit classifier for odd against even, with its first layer frozen."""
    X, y, X_test, y_test = tensors(*digits(seeded(18)))
    model = nn.Sequential(
        nn.Linear(64, 48), nn.ReLU(), nn.Linear(48, 32), nn.ReLU(), nn.Linear(32, 10)
    )
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for rows in torch.randint(1400, (150, 64)):
        optimizer.zero_grad()
        F.cross_entropy(model(X[rows]), y[rows]).backward()
        optimizer.step()
    model.zero_grad()
    model[0].requires_grad_(False)
    old_head, model[4] = model[4], nn.Linear(32, 2)
    trained = old_head.parameters() if stale_optimizer else model.parameters()
    optimizer = torch.optim.Adam([p for p in trained if p.requires_grad], 0.01)
    watcher = watch(model, optimizer)
    for _ in range(24):
        for rows in torch.randperm(1400).split(56):
            optimizer.zero_grad()
            loss = F.cross_entropy(model(X[rows]), y[rows] % 2)
            loss.backward()
            optimizer.step()
            watcher.record(loss)
    return watcher, evaluate(model, error_rate, X_test, y_test % 2)


def deep_stack(watch, activation=nn.ReLU, std=None):
    """Eight hidden layers sort points into three rings."""
    seeded(19)
    y = torch.randint(3, (2000,))
    X = F.normalize(torch.randn(2000, 2)) * (0.6 * y[:, None] + 0.5)
    X += 0.14 * torch.randn(2000, 2)
    model = nn.Sequential()
    for fan_in in [2] + [32] * 7:
        layer = nn.Linear(fan_in, 32)
        nn.init.normal_(layer.weight, std=std or (2 / fan_in) ** 0.5)
        nn.init.zeros_(layer.bias)
        model.extend([layer, activation()])
    model.append(nn.Linear(32, 3))
    optimizer = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9, nesterov=True)
    watcher = watch(model, optimizer)
    for rows in torch.randint(1500, (400, 64)):
        loss = F.cross_entropy(model(X[rows]), y[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, error_rate, X[1500:], y[1500:])


def diabetes(watch, epochs=25, column_target=True):
    """A wide MLP on 300 rows. Least squares gives a held-out error near 0.5."""
    rng = seeded(20)
    X, y = datasets.load_diabetes(return_X_y=True)
    order = rng.permutation(len(y))
    X, y = tensors(standardise(X)[order], standardise(y)[order, None])
    target = y[:300] if column_target else y[:300, 0]
    model = nn.Sequential(
        nn.Linear(10, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1)
    )
    optimizer = torch.optim.Adam(model.parameters(), 1e-3)
    watcher = watch(model, optimizer)
    for _ in range(epochs):
        for i, rows in enumerate(torch.randperm(300).split(100)):
            optimizer.zero_grad()
            loss = torch.mean((model(X[rows]) - target[rows]) ** 2)
            loss.backward()
            optimizer.step()
            if i < 2:
                watcher.record(loss)
            else:
                held_out = evaluate(model, F.mse_loss, X[300:], y[300:])
                watcher.record(loss, validation=held_out)
    return watcher, held_out


def tagging(watch, by_hand=False, rows_kept=3000):
    """Four tags for each row, with RMSprop. The error is the excess cross-entropy."""
    seeded(21)
    X = torch.randn(4000, 12)
    logits = 1.6 * X @ torch.randn(12, 4) - 2
    Y = torch.bernoulli(logits.sigmoid())
    model = nn.Sequential(nn.Linear(12, 40), nn.LeakyReLU(), nn.Linear(40, 4))
    optimizer = torch.optim.RMSprop(model.parameters(), 4e-3)
    criterion = nn.BCEWithLogitsLoss()
    watcher = watch(model, optimizer)
    for step in range(1, 601):
        rows = torch.randint(rows_kept, (64,))
        z, y = model(X[rows]), Y[rows]
        if by_hand:
            p = torch.sigmoid(z)
            loss = -(y * torch.log(p) + (1 - y) * torch.log(1 - p)).mean()
        else:
            loss = criterion(z, y)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 25:
            watcher.record(loss)
        else:
            held_out = evaluate(model, criterion, X[3000:], Y[3000:])
            watcher.record(loss, validation=held_out)
    return watcher, held_out - criterion(logits[3000:], Y[3000:]).item()


class CharacterModel(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(16, 12)
        self.lstm = nn.LSTM(12, 40, batch_first=True)
        self.out = nn.Linear(40, 16)

    def forward(self, x):
        return self.out(self.lstm(self.embed(x))[0]).transpose(1, 2)


def characters(watch, lines=3000, optimizer_class=torch.optim.Adam):
    """An LSTM learns a Markov chain. The error is the excess cross-entropy."""
    seeded(22)
    chain = (2 * torch.randn(16, 16)).softmax(1)
    columns = [torch.randint(16, (3300,))]
    for _ in range(12):
        columns.append(torch.multinomial(chain[columns[-1]], 1)[:, 0])
    text = torch.stack(columns, 1)
    X, Y = text[:, :-1], text[:, 1:]
    model = CharacterModel()
    optimizer = optimizer_class(model.parameters(), lr=0.01)
    watcher = watch(model, optimizer)
    for step in range(1, 301):
        rows = torch.randint(lines, (32,))
        loss = F.cross_entropy(model(X[rows]), Y[rows])
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5.0)
        optimizer.step()
        extra = {}
        if step % 20 == 0:
            extra["validation"] = evaluate(model, F.cross_entropy, X[3000:], Y[3000:])
        watcher.record(loss, **extra)
    return watcher, extra["validation"] + chain[X[3000:], Y[3000:]].log().mean().item()


def twins(watch, guarded=True, sign=1):
    """A contrastive embedding of digits, scored by its nearest neighbours."""
    X, y, X_test, y_test = tensors(*digits(seeded(23)))
    model = nn.Sequential(nn.Linear(64, 64), nn.GELU(), nn.Linear(64, 10))
    optimizer = torch.optim.NAdam(model.parameters(), 3e-3)
    watcher = watch(model, optimizer)
    for _ in range(450):
        left, right = torch.randint(1400, (2, 128))
        squared = (model(X[left]) - model(X[right])).pow(2).sum(1)
        distance = (squared + 1e-9).sqrt() if guarded else squared.sqrt()
        apart = F.relu(1 - distance) ** 2
        loss = torch.where(y[left] == y[right], sign * squared, apart).mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    with torch.no_grad():
        nearest = torch.cdist(model(X_test), model(X)).argmin(1)
    return watcher, (y[nearest] != y_test).float().mean().item()


def error_bars(watch, negate=True):
    """Fit a mean and a spread by likelihood. The error is the excess loss."""
    seeded(24)
    x = 4 * torch.rand(2000, 1) - 2
    truth = torch.distributions.Normal(torch.sin(1.5 * x), 0.2 + 0.1 * x**2)
    y = truth.sample()
    model = nn.Sequential(nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 2))
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.02, total_steps=500)

    def log_likelihood(out, y):
        mean, log_sd = out.chunk(2, dim=1)
        return (-0.5 * ((y - mean) / log_sd.exp()) ** 2 - log_sd - 0.9189).mean()

    watcher = watch(model, optimizer)
    for rows in torch.randint(1500, (500, 96)):
        optimizer.zero_grad()
        loss = log_likelihood(model(x[rows]), y[rows])
        loss = -loss if negate else loss
        loss.backward()
        optimizer.step()
        schedule.step()
        watcher.record(loss)
    best = truth.log_prob(y)[1500:].mean().item()
    return watcher, best - evaluate(model, log_likelihood, x[1500:], y[1500:])


def case(name, truth, builder, also=(), **options):
    def make(watch):
        with np.errstate(all="ignore"):
            return builder(watch, **options)[0]

    return Case(name, truth, make, also)


BUILDERS = [
    rents,
    dose_response,
    tumours,
    ratings,
    scratch_digits,
    lifetimes,
    mixture,
    echo_filter,
    moons,
    dropout_digits,
    conv_digits,
    forecast,
    reversal,
    topics,
    autoencoder,
    robot_arm,
    claims,
    fine_tune,
    deep_stack,
    diabetes,
    tagging,
    characters,
    twins,
    error_bars,
]

CASES = [
    *(case(builder.__name__, "sound", builder) for builder in BUILDERS),
    case("deep_stack with tanh", "sound", deep_stack, activation=nn.Tanh),
    case("rents at 0.6", "step-too-large", rents, lr=0.6),
    case("lifetimes at 0.8", "step-too-large", lifetimes, lr=0.8),
    case(
        "dropout_digits at 1", "step-too-large", dropout_digits, ("dead-units",), lr=1.0
    ),
    case("reversal at 0.3", "step-too-large", reversal, lr=0.3),
    case("claims at 0.5", "step-too-large", claims, lr=0.5),
    case("robot_arm at 0.5", "step-too-large", robot_arm, lr=0.5),
    case("dose_response at 0.001", "step-too-small", dose_response, lr=1e-3),
    case("scratch_digits at 0.001", "step-too-small", scratch_digits, lr=1e-3),
    case("conv_digits at 1e-5", "step-too-small", conv_digits, lr=1e-5),
    case("topics at 0.01", "step-too-small", topics, lr=0.01),
    case(
        "characters with SGD at Adam's rate",
        "step-too-small",
        characters,
        optimizer_class=torch.optim.SGD,
    ),
    case("rents in raw units", "poor-scaling", rents, scale=False),
    case(
        "tumours in raw units",
        "poor-scaling",
        tumours,
        ("step-too-large",),
        scale=False,
    ),
    case("robot_arm in millimetres", "poor-scaling", robot_arm, mixed_units=True),
    case("forecast in kelvin", "poor-scaling", forecast, offset=290.0),
    case(
        "scratch_digits in class order",
        "unshuffled",
        scratch_digits,
        in_class_order=True,
    ),
    case("conv_digits in class order", "unshuffled", conv_digits, shuffle=False),
    case("claims in count order", "unshuffled", claims, in_count_order=True),
    case(
        "echo_filter at a constant rate",
        "noise-floor",
        echo_filter,
        ("step-too-large",),
        decay=False,
    ),
    case(
        "claims in batches of two", "noise-floor", claims, ("step-too-large",), batch=2
    ),
    case(
        "dose_response without an inner derivative",
        "wrong-gradient",
        dose_response,
        chain_rule=False,
    ),
    case(
        "moons with the sigmoid's derivative",
        "wrong-gradient",
        moons,
        derivative="sigmoid",
    ),
    case(
        "ratings with an unmasked gradient",
        "wrong-gradient",
        ratings,
        mask_gradient=False,
    ),
    case(
        "error_bars minimising the likelihood", "no-minimum", error_bars, negate=False
    ),
    case("twins with a wrong sign", "no-minimum", twins, sign=-1),
    case(
        "tumours without a penalty",
        "separable",
        tumours,
        ("no-minimum", "overfitting"),
        penalty=0.0,
    ),
    case("mixture with raw densities", "unstable-formula", mixture, log_space=False),
    case("tagging with log of sigmoid", "unstable-formula", tagging, by_hand=True),
    case("twins with the root of zero", "unstable-formula", twins, guarded=False),
    case("rents with column weights", "shape-mismatch", rents, column=True),
    case("forecast without squeeze", "shape-mismatch", forecast, squeeze=False),
    case(
        "diabetes with a flat target", "shape-mismatch", diabetes, column_target=False
    ),
    case("autoencoder with negative biases", "dead-units", autoencoder, bias=-1.0),
    case("autoencoder at 0.1", "dead-units", autoencoder, ("step-too-large",), lr=0.1),
    case("moons from zeros", "symmetric-start", moons, start=0.0),
    case("ratings from a constant", "symmetric-start", ratings, constant_start=True),
    case(
        "deep_stack with sigmoids",
        "vanishing-gradients",
        deep_stack,
        activation=nn.Sigmoid,
    ),
    case("deep_stack from tiny weights", "vanishing-gradients", deep_stack, std=0.01),
    case("deep_stack from unit weights", "exploding-gradients", deep_stack, std=1.0),
    case(
        "scratch_digits with stale buffers",
        "gradients-not-cleared",
        scratch_digits,
        clear=False,
    ),
    case(
        "dropout_digits without zero_grad",
        "gradients-not-cleared",
        dropout_digits,
        zero_grad=False,
    ),
    case(
        "reversal without zero_grad", "gradients-not-cleared", reversal, zero_grad=False
    ),
    case("forecast without step", "not-updated", forecast, step=False),
    case(
        "fine_tune optimising the old head",
        "not-updated",
        fine_tune,
        stale_optimizer=True,
    ),
    case("autoencoder with a detached code", "not-updated", autoencoder, detach=True),
    case(
        "dropout_digits ending in softmax",
        "double-softmax",
        dropout_digits,
        softmax=True,
    ),
    case("topics passing probabilities", "double-softmax", topics, probabilities=True),
    case("diabetes for 300 epochs", "overfitting", diabetes, epochs=300),
    case("tagging on 100 rows", "overfitting", tagging, rows_kept=100),
    case("characters on 60 lines", "overfitting", characters, lines=60),
]
