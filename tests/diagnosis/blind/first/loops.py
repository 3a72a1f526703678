"""Training loops. A builder's defaults are sound."""

from functools import partial
from itertools import islice

import numpy as np
import torch
import torch.nn.functional as F
from sklearn import datasets
from torch import nn, optim

from tests.diagnosis.blind.case import Case

CASES = []


def add(build, label="", truth="sound", also=(), **changes):
    name = f"{build.__name__}-{label}".strip("-").replace("_", "-")
    CASES.append(Case(name, truth, partial(build, **changes), also))


def batches(X, y, size, steps, shuffle=True):
    def endless():
        while True:
            order = torch.randperm(len(X)) if shuffle else torch.arange(len(X))
            for rows in order.split(size):
                yield X[rows], y[rows]

    return islice(endless(), steps)


def fit(watch, net, opt, loader, loss_fn, *, valid=None, zero=True, clip=0, plan=None):
    watcher = watch(net, opt)
    for i, (inputs, targets) in enumerate(loader):
        if zero:
            opt.zero_grad()
        loss = loss_fn(net(inputs), targets)
        loss.backward()
        if clip:
            nn.utils.clip_grad_norm_(net.parameters(), clip)
        opt.step()
        if plan:
            plan.step()
        extra = {}
        if valid and i % 15 == 14:
            net.eval()
            with torch.no_grad():
                extra["validation"] = loss_fn(net(valid[0]), valid[1]).item()
            net.train()
        watcher.record(loss.item(), **extra)
    return watcher


def stack(widths, activation=nn.ReLU, dropout=0.0):
    net = nn.Sequential(nn.Linear(*widths[:2]))
    for i in range(1, len(widths) - 1):
        net.append(activation())
        if dropout:
            net.append(nn.Dropout(dropout))
        net.append(nn.Linear(widths[i], widths[i + 1]))
    return net


def blobs(
    watch, lr=0.05, size=32, last=None, ordered=False, rows=960, dropout=0.0, zero=True
):
    torch.manual_seed(41)
    y = torch.randint(6, (1260,))
    X = 0.75 * torch.randn(6, 16)[y] + torch.randn(1260, 16)
    valid, X, y = (X[960:], y[960:]), X[:rows], y[:rows]
    if ordered:
        X, y = X[y.argsort()], y[y.argsort()]
    net = stack([16, 24, 6], dropout=dropout)
    if last:
        net.append(last)
    opt = optim.SGD(net.parameters(), lr=lr, momentum=0.8, weight_decay=1e-3)
    loader = batches(X, y, size, 420, shuffle=not ordered)
    return fit(watch, net, opt, loader, nn.CrossEntropyLoss(), valid=valid, zero=zero)


add(blobs, "dropout", dropout=0.4)
add(blobs, "tiny-batches", size=3, lr=0.008)
add(blobs, "softmax-layer", "double-softmax", last=nn.Softmax(dim=-1))
add(blobs, "by-label", "unshuffled", ordered=True, size=16, lr=0.1)
add(blobs, "no-zero-grad", "gradients-not-cleared", zero=False)


def friedman(watch, lr=0.02, flat=False, raw=False, kind=optim.Adam, bias=None):
    torch.manual_seed(42)
    X, y = datasets.make_friedman1(640, 6, noise=0.5, random_state=42)
    X = (X - 0.5) * 3.5 * ([1, 1, 1, 1, 1, 3000] if raw else 1)
    X, y = torch.tensor(X).float(), torch.tensor(y).float()
    net = stack([6, 32, 32, 1])
    if bias:
        nn.init.constant_(net[2].bias, bias)
    loader = batches(X, y if flat else y[:, None], 64, 600)
    return fit(watch, net, kind(net.parameters(), lr=lr), loader, nn.MSELoss())


add(friedman)
add(friedman, "flat-targets", "shape-mismatch", flat=True)
add(friedman, "raw-column", "poor-scaling", raw=True)
add(friedman, "sgd", "step-too-large", ("dead-units",), kind=optim.SGD, lr=0.2)
add(friedman, "negative-bias", "dead-units", bias=-4.0)
add(friedman, "tiny-rate", "step-too-small", lr=1e-5)


def spirals(watch, depth=3, activation=nn.Tanh, init=None, lr=0.05, cycle=False):
    torch.manual_seed(43)
    t, y = torch.rand(300), torch.arange(300) % 3
    angle = 4 * t + 2.094 * y + 0.15 * torch.randn(300)
    X = (0.3 + 2 * t[:, None]) * torch.stack([angle.cos(), angle.sin()], 1)
    net = stack([2, *[20] * depth, 3], activation)
    for weights in net.parameters() if init else ():
        init(weights)
    opt = optim.SGD(net.parameters(), lr=lr, momentum=0.9)
    plan = optim.lr_scheduler.OneCycleLR(opt, 0.15, total_steps=301) if cycle else None
    return fit(watch, net, opt, [(X, y)] * 300, F.cross_entropy, plan=plan)


add(spirals)
add(spirals, "one-cycle", cycle=True)
add(spirals, "sigmoids", "vanishing-gradients", depth=7, activation=nn.Sigmoid)
add(spirals, "zeros", "symmetric-start", ("saddle",), init=nn.init.zeros_)
add(spirals, "equal", "symmetric-start", init=partial(nn.init.constant_, val=0.1))
add(
    spirals,
    "randn",
    "exploding-gradients",
    depth=9,
    activation=nn.ReLU,
    init=nn.init.normal_,
    lr=0.01,
)
add(
    spirals,
    "small-weights",
    "vanishing-gradients",
    depth=6,
    init=partial(nn.init.normal_, std=0.01),
)


def strokes(n, noise=0.6):
    """Noisy images of a row, a column or a diagonal, anywhere in the frame."""
    y, X = torch.randint(4, (n,)), torch.zeros(n, 1, 8, 8)
    line = torch.zeros(8, 8).index_fill(0, torch.tensor(0), 1)
    kinds = torch.stack([line, line.T, torch.eye(8), torch.eye(8).flip(0)])
    for i, shift in enumerate(torch.randint(8, (n,)).tolist()):
        X[i, 0] = kinds[y[i]].roll((shift, 2 * shift), (0, 1))
    return 1.5 * X + noise * torch.randn_like(X), y


class Vision(nn.Module):
    def __init__(self, norm=False, probabilities=False):
        super().__init__()
        self.conv1, self.conv2 = nn.Conv2d(1, 6, 3), nn.Conv2d(6, 8, 3)
        self.norm = nn.BatchNorm2d(6) if norm else nn.Identity()
        self.fc, self.probabilities = nn.Linear(8, 4), probabilities

    def forward(self, x):
        x = F.relu(self.conv2(F.relu(self.norm(self.conv1(x)))))
        x = self.fc(x.amax((2, 3)))
        return F.softmax(x, dim=1) if self.probabilities else x


def vision(watch, lr=0.01, stale=False, zero=True, rows=768, **design):
    torch.manual_seed(44)
    X, y = strokes(900)
    net = Vision(**design)
    opt = optim.Adam(net.parameters(), lr=lr)
    if stale:
        net = Vision(**design)
    loader, valid = batches(X[:rows], y[:rows], 24, 210), (X[768:], y[768:])
    return fit(watch, net, opt, loader, F.cross_entropy, valid=valid, zero=zero)


add(vision)
add(vision, "batch-norm", norm=True)
add(vision, "softmax", "double-softmax", probabilities=True)
add(vision, "model-rebuilt", "not-updated", stale=True)
add(vision, "huge-rate", "step-too-large", ("dead-units",), lr=0.8)
add(vision, "no-zero-grad", "gradients-not-cleared", zero=False, norm=True)
add(vision, "few-images", "overfitting", rows=48, norm=True)


def transfer(watch, freeze=False):
    torch.manual_seed(45)
    X, y = strokes(512, noise=0.3)
    net = Vision()
    opt = optim.Adam(net.parameters(), lr=0.02)
    for inputs, targets in batches(X, y, 24, 70):
        F.cross_entropy(net(inputs), targets).backward()
        opt.step()
        opt.zero_grad()
    X, y = strokes(640, noise=0.3 if freeze else 0.6)
    if freeze:
        net.requires_grad_(False)
        net.fc = nn.Linear(8, 4)
    opt = optim.AdamW(net.parameters(), lr=0.01 if freeze else 1e-3)
    loader, valid = batches(X[:512], y[:512], 32, 150), (X[512:], y[512:])
    return fit(watch, net, opt, loader, F.cross_entropy, valid=valid)


add(transfer)
add(transfer, "frozen-body", freeze=True)


def denoiser(watch, lr=3e-3, only_decoder=False):
    torch.manual_seed(46)
    clean = torch.sin(torch.arange(24) * 0.4 + 6.3 * torch.rand(400, 1, 1))
    clean = clean * torch.rand(400, 1, 1).add(0.5)
    encoder = nn.Sequential(
        nn.Conv1d(1, 4, 5), nn.GELU(), nn.Flatten(), nn.Linear(80, 2)
    )
    net = nn.Sequential(encoder, stack([2, 24, 24], nn.GELU))
    opt = optim.RMSprop((net[1] if only_decoder else net).parameters(), lr=lr)
    plan = optim.lr_scheduler.StepLR(opt, 80, 0.4)
    loader = batches(clean + 0.4 * torch.randn_like(clean), clean[:, 0], 25, 240)
    return fit(watch, net, opt, loader, F.mse_loss, plan=plan)


add(denoiser)
add(denoiser, "encoder-left-out", "not-updated", only_decoder=True)


TEXT = "the river runs down to the sea and the rain runs down to the river " * 12


class Speller(nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.letters, self.out = nn.Embedding(27, 10), nn.Linear(24, 27)
        self.cell = cell(10, 24, batch_first=True)

    def forward(self, x):
        return self.out(self.cell(self.letters(x))[0]).transpose(1, 2)


def speller(watch, lr=0.01, cell=nn.GRU, std=None, twice=False, **options):
    torch.manual_seed(47)
    codes = torch.tensor([max(ord(letter) - 96, 0) for letter in TEXT])
    windows = codes.unfold(0, 31 if cell is nn.RNN else 11, 1)
    net = Speller(cell)
    if std:
        nn.init.normal_(net.cell.weight_hh_l0, std=std)
    if cell is nn.RNN:
        opt = optim.SGD(net.parameters(), lr=0.5)
    else:
        opt = optim.Adam(net.parameters(), lr=lr)

    def loss_fn(z, y):
        return F.cross_entropy(z.softmax(1) if twice else z, y)

    loader = batches(windows[:, :-1], windows[:, 1:], 16, 150)
    return fit(watch, net, opt, loader, loss_fn, **options)


add(speller, clip=1.0)
add(speller, "elman", cell=nn.RNN, clip=1.0)
add(speller, "elman-randn", "exploding-gradients", cell=nn.RNN, std=1.0)
add(speller, "tiny-rate", "step-too-small", lr=2e-5)
add(speller, "softmax", "double-softmax", twice=True)


class Forecaster(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.linear = nn.LSTM(1, 12), nn.Linear(12, 1)

    def forward(self, x):
        _, (h, _) = self.lstm(x.T[..., None])
        return self.linear(h[0])


def forecast(watch, flat=False, step=True, every=1, clear=True):
    torch.manual_seed(48)
    t = torch.arange(650.0)
    series = (0.5 * t).sin() + 0.5 * (0.17 * t).sin() + 0.05 * torch.randn(650)
    windows = series.unfold(0, 11, 1)
    X, y = windows[:, :10], windows[:, 10] if flat else windows[:, 10:]
    net = Forecaster()
    opt = optim.Adam(net.parameters(), lr=0.02)
    watcher = watch(net, opt)
    for i, (inputs, targets) in enumerate(batches(X, y, 16, 300), 1):
        loss = F.smooth_l1_loss(net(inputs), targets)
        (loss / every).backward()
        if i % every == 0:
            if step:
                opt.step()
            if clear:
                net.zero_grad(set_to_none=False)
        watcher.record(loss.detach())
    return watcher


add(forecast, "accumulated", every=3)
add(forecast, "flat-targets", "shape-mismatch", flat=True)
add(forecast, "no-step", "not-updated", step=False)
add(forecast, "no-zero-grad", "gradients-not-cleared", clear=False)


class Reverser(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(8, 16), nn.Parameter(torch.randn(6, 16))
        self.attention = nn.MultiheadAttention(16, 2, dropout=0.05, batch_first=True)
        self.norm, self.out = nn.LayerNorm(16), nn.Linear(16, 8)

    def forward(self, x):
        h = self.tokens(x) + self.places
        return self.out(self.norm(h + self.attention(h, h, h)[0])).transpose(1, 2)


def reverser(watch, lr=0.02, warm=False, rows=800, steps=180, noise=0.0):
    torch.manual_seed(49)
    X = torch.randint(8, (900, 6))
    y = torch.where(torch.rand(900, 6) < noise, torch.randint(8, (900, 6)), X.flip(1))
    net = Reverser()
    opt = optim.AdamW(net.parameters(), lr=lr, betas=(0.9, 0.98))
    plan = optim.lr_scheduler.LinearLR(opt, 0.01, total_iters=50) if warm else None
    loader, valid = batches(X[:rows], y[:rows], 32, steps), (X[800:], y[800:])
    return fit(watch, net, opt, loader, F.cross_entropy, valid=valid, plan=plan)


add(reverser, "warm-up", warm=True)
add(reverser, "noisy-labels", noise=0.25)
add(reverser, "huge-rate", "step-too-large", lr=2.0)
add(reverser, "few-rows", "overfitting", rows=24, noise=0.25)


def patients(watch, width=4, lr=0.01, rows=340):
    torch.manual_seed(50)
    X, y = map(torch.tensor, datasets.load_diabetes(return_X_y=True))
    X, y = (X / X.std(0)).float(), ((y - y.mean()) / y.std()).float()[:, None]
    net = stack([10, width, width, 1])
    opt = optim.Adam(net.parameters(), lr=lr)
    loader, valid = batches(X[:rows], y[:rows], 34, 450), (X[340:], y[340:])
    return fit(watch, net, opt, loader, F.mse_loss, valid=valid)


add(patients, "wide", "overfitting", width=96, rows=170, lr=0.005)


def recommender(watch, std=0.3, size=64):
    torch.manual_seed(51)
    table = torch.randn(30, 3) @ torch.randn(3, 30) + 0.3 * torch.randn(30, 30)
    net = nn.ModuleDict({name: nn.Embedding(30, 3) for name in ("users", "films")})
    for weights in net.parameters():
        nn.init.normal_(weights, std=std)
    opt = optim.SGD(net.parameters(), lr=1.0)
    watcher = watch(net, opt)
    for _ in range(500):
        user, film = torch.randint(30, (2, size))
        guess = (net["users"](user) * net["films"](film)).sum(1)
        loss = F.mse_loss(guess, table[user, film])
        opt.zero_grad()
        loss.backward()
        opt.step()
        watcher.record(loss)
    return watcher


add(recommender)
add(recommender, "zeros", "saddle", ("symmetric-start",), std=0.0)


def embedding(watch, guard=1e-9):
    torch.manual_seed(52)
    X = torch.randn(200, 5)
    y = (X[:, 0] * X[:, 1] > 0).long()
    net = stack([5, 32, 4])

    def contrastive(z, y):
        distance = ((z[:, None] - z).pow(2).sum(-1) + guard).sqrt()
        return (
            torch.where(y[:, None] == y, distance, F.relu(1 - distance)).pow(2).mean()
        )

    opt = optim.Adam(net.parameters(), lr=0.01)
    return fit(watch, net, opt, batches(X, y, 40, 300), contrastive)


add(embedding, "root-of-zero", "unstable-formula", guard=0.0)


def cultivars(watch, stable=True):
    torch.manual_seed(53)
    X, y = map(torch.tensor, datasets.load_wine(return_X_y=True))
    X = ((X - X.mean(0)) / X.std(0)).float()
    net = stack([13, 48, 48, 3])

    def loss_fn(z, y):
        log_p = (z / 0.05).log_softmax(1) if stable else (z / 0.05).softmax(1).log()
        return -(F.one_hot(y, 3) * log_p).sum(1).mean()

    opt = optim.Adam(net.parameters(), lr=0.03)
    return fit(watch, net, opt, batches(X, y, 30, 200), loss_fn)


add(cultivars, "log-of-softmax", "unstable-formula", stable=False)


def numpy_net(watch, lr=0.1, fill=None, forget=(), gate=True):
    rng = np.random.default_rng(54)
    X = rng.uniform(-2, 2, (400, 2))
    Y = np.sin(X[:, :1]) * X[:, 1:] + rng.normal(0, 0.05, (400, 1))
    shapes = {"W1": (2, 16), "b1": (16,), "W2": (16, 1), "b2": (1,)}
    params = {k: rng.normal(0, 0.5, shape) for k, shape in shapes.items()}
    if fill:
        params = {k: np.full(shape, fill) for k, shape in shapes.items()}
    grads = {}
    watcher = watch()
    for _ in range(600):
        rows = rng.integers(400, size=40)
        h = np.maximum(X[rows] @ params["W1"] + params["b1"], 0)
        error = h @ params["W2"] + params["b2"] - Y[rows]
        back = error @ params["W2"].T * (h > 0 if gate else 1 - h**2)
        new = [X[rows].T @ back, back.sum(0), h.T @ error, error.sum(0)]
        for key, slope in zip(shapes, new, strict=True):
            grads[key] = slope / 40
            if key not in forget:
                params[key] = params[key] - lr * grads[key]
        watcher.record(np.mean(error**2) / 2, weights=params, gradients=grads)
    return watcher


add(numpy_net)
add(numpy_net, "equal", "symmetric-start", fill=0.3)
add(numpy_net, "first-layer-skipped", "not-updated", forget=("W1", "b1"))
add(numpy_net, "tanh-derivative", "wrong-gradient", gate=False)


def numpy_line(watch, lr=0.1, size=200):
    rng = np.random.default_rng(55)
    X = rng.normal(size=(200, 5))
    y = X @ rng.normal(size=5) + 4 + rng.normal(0, 0.5, 200)
    w, b = np.zeros(5), np.zeros(1)
    watcher = watch()
    for _ in range(300):
        rows = rng.permutation(200)[:size]
        error = X[rows] @ w + b - y[rows]
        dw, db = 2 * X[rows].T @ error / size, 2 * error.mean(keepdims=True)
        w, b = w - lr * dw, b - lr * db
        loss = np.mean((X @ w + b - y) ** 2)
        watcher.record(loss, weights={"w": w, "b": b}, gradients={"w": dw, "b": db})
    return watcher


add(numpy_line)
add(numpy_line, "grows", "step-too-large", lr=0.85)
add(numpy_line, "single-rows", "noise-floor", size=1, lr=0.08)
