"""Training loops on small synthetic problems, sound or with one planted fault.

Each builder is sound with its defaults. It returns the watcher and a score on
held-out data: accuracy for a classifier, and otherwise the share of a constant
prediction's error that the model removes. The cases are model-labelled.
"""

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from tests.diagnosis.blind.case import Case


def batches(n, size, steps, shuffle=True):
    """Yield the row numbers of ``steps`` batches, epoch after epoch."""
    per_epoch = n // size
    for step in range(steps):
        k = step % per_epoch
        if k == 0:
            order = torch.randperm(n) if shuffle else torch.arange(n)
        yield order[k * size : (k + 1) * size]


def mlp(sizes, activation=nn.ReLU, dropout=0.0):
    layers = []
    for k in range(len(sizes) - 2):
        layers += [nn.Linear(sizes[k], sizes[k + 1]), activation()]
        if dropout:
            layers.append(nn.Dropout(dropout))
    return nn.Sequential(*layers, nn.Linear(*sizes[-2:]))


def linears(model):
    return [layer for layer in model.modules() if isinstance(layer, nn.Linear)]


def predict(model, x):
    model.eval()
    with torch.no_grad():
        output = model(x)
    model.train()
    return output


def accuracy(model, x, y):
    return (predict(model, x).argmax(-1) == y).float().mean().item()


def explained(prediction, y):
    return float(1 - ((prediction - y) ** 2).mean() / ((y - y.mean(0)) ** 2).mean())


def spirals(watch, lr=0.05, clear=True, constant=None, bias=None, schedule=False):
    """Tell three spiral arms apart with an MLP."""
    torch.manual_seed(11)
    y = torch.randint(3, (1400,))
    radius = 0.2 + 1.8 * torch.rand(1400)
    angle = 2.2 * radius + 2 * torch.pi * y / 3 + 0.25 * torch.randn(1400)
    x = radius[:, None] * torch.stack([angle.cos(), angle.sin()], 1)
    model = mlp([2, 48, 48, 3])
    if constant is not None:
        for parameter in model.parameters():
            nn.init.constant_(parameter, constant)
    if bias is not None:
        for layer in linears(model)[:-1]:
            nn.init.constant_(layer.bias, bias)
    optimizer = torch.optim.SGD(model.parameters(), lr=lr, momentum=0.9)
    if schedule:
        scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4 * lr, 600)
    watcher = watch(model, optimizer)
    for rows in batches(1000, 50, 600):
        if clear:
            optimizer.zero_grad()
        loss = F.cross_entropy(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        if schedule:
            scheduler.step()
        watcher.record(loss.item())
    return watcher, accuracy(model, x[1000:], y[1000:])


def rents(watch, raw=False, flat_target=False, stale_optimizer=False, bias=None):
    """Predict a flat's rent from its area, rooms, age, distance and local income."""
    torch.manual_seed(12)
    z = torch.randn(1300, 5)
    y = 0.8 * z[:, 0] + 0.3 * z[:, 1] - 0.3 * z[:, 2].abs() - 0.5 * z[:, 3].tanh()
    y = (y + 0.25 * z[:, 0] * z[:, 4] + 0.15 * torch.randn(1300))[:, None]
    x = z
    if raw:
        spread = torch.tensor([25.0, 1.0, 18.0, 1500.0, 9000.0])
        x = torch.tensor([85.0, 3.0, 60.0, 5000.0, 38000.0]) + spread * z
    model = mlp([5, 32, 32, 1])
    if bias is not None:
        nn.init.constant_(model[2].bias, bias)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.005)
    if stale_optimizer:
        model = mlp([5, 32, 32, 1])
    watcher = watch(model, optimizer)
    for step, rows in enumerate(batches(1000, 40, 500), 1):
        target = y[rows, 0] if flat_target else y[rows]
        loss = ((model(x[rows]) - target) ** 2).mean()
        model.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 25 == 0:
            held_out = F.mse_loss(predict(model, x[1000:]), y[1000:])
            watcher.record(loss.item(), validation=held_out.item())
        else:
            watcher.record(loss.item())
    return watcher, explained(predict(model, x[1000:]), y[1000:])


def gratings(watch, lr=0.05, scale=1.0, softmax=False, by_class=False, norm=False):
    """Name the orientation, one of six, of a noisy grating with a small CNN."""
    torch.manual_seed(13)
    y = torch.randint(6, (1260,))
    if by_class:
        y[:960] = y[:960].sort().values
    angle = (y * torch.pi / 6)[:, None, None]
    grid = torch.arange(10.0)
    along = angle.cos() * grid[:, None] + angle.sin() * grid
    x = torch.sin(1.3 * along + 2 * torch.pi * torch.rand(1260, 1, 1))
    x = scale * (x + 0.9 * torch.randn(1260, 10, 10))[:, None]
    model = nn.Sequential(
        nn.Conv2d(1, 8, 3, bias=not norm),
        nn.BatchNorm2d(8) if norm else nn.Identity(),
        nn.ReLU(),
        nn.Conv2d(8, 12, 3, stride=2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(108, 6),
        nn.Softmax(1) if softmax else nn.Identity(),
    )
    optimizer = torch.optim.SGD(model.parameters(), lr=lr, momentum=0.8)
    watcher = watch(model, optimizer)
    for rows in batches(960, 32, 240, shuffle=not by_class):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss.item())
    return watcher, accuracy(model, x[960:], y[960:])


class Forecaster(nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.cell = cell
        self.head = nn.Linear(cell.hidden_size, 1)

    def forward(self, x):
        return self.head(self.cell(x)[0][:, -1])


def tides(watch, lr=0.01, clear=True, flat_target=False):
    """Forecast a noisy two-tone signal three samples ahead with an LSTM."""
    torch.manual_seed(14)
    time = torch.arange(1100.0)
    level = (0.45 * time).sin() + 0.5 * (0.17 * time).sin() + 0.1 * torch.randn(1100)
    windows = level.unfold(0, 17, 1)
    x, y = windows[:, :14, None], windows[:, -1:]
    model = Forecaster(nn.LSTM(1, 16, batch_first=True))
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for rows in batches(800, 32, 250):
        if clear:
            optimizer.zero_grad()
        target = y[rows, 0] if flat_target else y[rows]
        loss = (model(x[rows]) - target).square().mean()
        loss.backward()
        optimizer.step()
        watcher.record(loss.item())
    return watcher, explained(predict(model, x[820:]), y[820:])


def tank(watch, gain=0.7):
    """Predict a leaking tank's level from 40 inflows with a plain RNN."""
    torch.manual_seed(15)
    x = torch.randn(900, 40, 1)
    y = 0.6 * (x * 0.8 ** torch.arange(39.0, -1, -1)[:, None]).sum(1)
    model = Forecaster(nn.RNN(1, 32, batch_first=True))
    nn.init.normal_(model.cell.weight_hh_l0, std=gain / 32**0.5)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.03)
    watcher = watch(model, optimizer)
    for rows in batches(640, 32, 200):
        optimizer.zero_grad()
        loss = F.mse_loss(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss.item())
    return watcher, explained(predict(model, x[640:]), y[640:])


class Reverser(nn.Module):
    def __init__(self):
        super().__init__()
        self.tokens = nn.Embedding(12, 24)
        self.positions = nn.Parameter(torch.randn(6, 24))
        self.block = nn.TransformerEncoderLayer(24, 2, 48, 0.05, batch_first=True)
        self.head = nn.Linear(24, 12)

    def forward(self, x):
        return self.head(self.block(self.tokens(x) + self.positions))


def reversal(watch, lr=0.03, warm_up=False, softmax=False):
    """Reverse six tokens with one transformer block."""
    torch.manual_seed(16)
    model = Reverser()
    optimizer = torch.optim.AdamW(model.parameters(), lr=lr)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda k: min((k + 1) / 30, (200 - k) / 170) if warm_up else 1.0
    )
    watcher = watch(model, optimizer)
    for _ in range(200):
        x = torch.randint(12, (24, 6))
        output = model(x).softmax(-1) if softmax else model(x)
        loss = F.cross_entropy(output.flatten(0, 1), x.flip(1).flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        scheduler.step()
        watcher.record(loss.item())
    x = torch.randint(12, (200, 6))
    return watcher, accuracy(model, x, x.flip(1))


def spectra(watch, accumulate=1, decoder_only=False, constant=None):
    """Compress 32-channel spectra of two peaks to four numbers and back."""
    torch.manual_seed(17)
    channel = torch.linspace(0, 1, 32)
    centre = 0.1 + 0.8 * torch.rand(1300, 2, 1)
    x = (-(((channel - centre) / 0.12) ** 2)).exp().sum(1)
    x = x + 0.03 * torch.randn(1300, 32)
    encoder, decoder = mlp([32, 40, 4], nn.ELU), mlp([4, 40, 32], nn.ELU)
    model = nn.Sequential(encoder, decoder)
    if constant is not None:
        for parameter in model.parameters():
            nn.init.constant_(parameter, constant)
    trained = decoder if decoder_only else model
    optimizer = torch.optim.Adam(trained.parameters(), lr=0.004)
    watcher = watch(model, optimizer)
    for step, rows in enumerate(batches(1024, 64 // accumulate, 400 * accumulate), 1):
        loss = F.mse_loss(model(x[rows]), x[rows])
        (loss / accumulate).backward()
        if step % accumulate == 0:
            optimizer.step()
            model.zero_grad()
        watcher.record(loss.item())
    return watcher, explained(predict(model, x[1024:]), x[1024:])


class Factors(nn.Module):
    def __init__(self, rank):
        super().__init__()
        self.viewers = nn.Embedding(80, rank)
        self.films = nn.Embedding(60, rank)
        for table in (self.viewers, self.films):
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, pairs):
        return (self.viewers(pairs[:, 0]) * self.films(pairs[:, 1])).sum(1)


def ratings(watch, rank=3):
    """Factorise a partly observed table of centred film ratings."""
    torch.manual_seed(18)
    table = torch.randn(80, 3) @ torch.randn(3, 60) / 3**0.5
    pairs = torch.cartesian_prod(torch.arange(80), torch.arange(60))
    pairs = pairs[torch.randperm(4800)[:3000]]
    y = table[pairs[:, 0], pairs[:, 1]] + 0.5 * torch.randn(3000)
    model = Factors(rank)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
    watcher = watch(model, optimizer)
    for step, rows in enumerate(batches(2400, 120, 600), 1):
        optimizer.zero_grad()
        loss = F.mse_loss(model(pairs[rows]), y[rows])
        loss.backward()
        optimizer.step()
        if step % 20 == 0:
            held_out = F.mse_loss(predict(model, pairs[2400:]), y[2400:])
            watcher.record(loss.item(), validation=held_out.item())
        else:
            watcher.record(loss.item())
    return watcher, explained(predict(model, pairs[2400:]), y[2400:])


def patients(watch, n=4000, dropout=0.2, sign=1):
    """Predict an uncertain outcome from twenty measurements, few of which matter."""
    torch.manual_seed(19)
    x = torch.randn(4600, 20)
    odds = 2 * x[:, 0] - 1.5 * x[:, 1] + x[:, 2] * x[:, 3]
    y = torch.bernoulli(odds.sigmoid()).long()
    model = nn.Sequential(mlp([20, 48, 2], dropout=dropout), nn.LogSoftmax(1))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.003)
    watcher = watch(model, optimizer)
    for step, rows in enumerate(batches(n, 50, 560), 1):
        optimizer.zero_grad()
        loss = -sign * model(x[rows]).gather(1, y[rows, None]).mean()
        loss.backward()
        optimizer.step()
        if step % 20 == 0:
            held_out = sign * F.nll_loss(predict(model, x[4000:]), y[4000:])
            watcher.record(loss.item(), validation=held_out.item())
        else:
            watcher.record(loss.item())
    return watcher, accuracy(model, x[4000:], y[4000:])


def rings(watch, activation=nn.Tanh, gain=1.0):
    """Separate a ball from the shell round it with ten hidden layers."""
    torch.manual_seed(20)
    x = torch.randn(1300, 3)
    y = (x.norm(dim=1) > 1.54).long()
    model = mlp([3, *[24] * 10, 2], activation)
    for layer in linears(model):
        nn.init.xavier_normal_(layer.weight, gain)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02, momentum=0.8)
    watcher = watch(model, optimizer)
    for rows in batches(1000, 50, 400):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss.item())
    return watcher, accuracy(model, x[1000:], y[1000:])


def transfer(watch, step_taken=True):
    """Pre-train on eight clusters, freeze the body and fit a head for four groups."""
    torch.manual_seed(21)
    cluster = torch.randint(8, (1200,))
    x = torch.randn(8, 16)[cluster] + torch.randn(1200, 16)
    body = nn.Sequential(nn.Linear(16, 32), nn.GELU(), nn.Linear(32, 24), nn.GELU())
    source = nn.Sequential(body, nn.Linear(24, 8))
    optimizer = torch.optim.Adam(source.parameters(), lr=0.005)
    for rows in batches(500, 50, 80):
        F.cross_entropy(source(x[rows]), cluster[rows]).backward()
        optimizer.step()
        optimizer.zero_grad()
    body.requires_grad_(False)
    y = cluster % 4
    model = nn.Sequential(body, nn.Linear(24, 4))
    optimizer = torch.optim.Adam(model[1].parameters(), lr=0.005)
    watcher = watch(model, optimizer)
    for rows in batches(960, 32, 300):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x[rows]), y[rows])
        loss.backward()
        if step_taken:
            optimizer.step()
        watcher.record(loss.item())
    return watcher, accuracy(model, x[960:], y[960:])


def banknotes(watch, by_hand=False):
    """Spot forgeries, which are nearly separable, by binary cross-entropy."""
    torch.manual_seed(22)
    x = torch.randn(1300, 6)
    y = (x[:, 0] + x[:, 1] - 0.5 * x[:, 2] ** 2 + 0.5 > 0).float()
    model = nn.Sequential(mlp([6, 32, 1]), nn.Flatten(0))
    optimizer = torch.optim.RMSprop(model.parameters(), lr=0.003)
    watcher = watch(model, optimizer)
    for rows in batches(1000, 50, 500):
        logit, target = model(x[rows]), y[rows]
        if by_hand:
            p = logit.sigmoid()
            loss = -(target * p.log() + (1 - target) * (1 - p).log()).mean()
        else:
            loss = F.binary_cross_entropy_with_logits(logit, target)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss.item())
    return watcher, ((predict(model, x[1000:]) > 0) == y[1000:]).float().mean().item()


def yields(watch, lr=0.05, size=32, units=None):
    """Fit crop yields to eight measurements by least squares, in NumPy."""
    rng = np.random.default_rng(23)
    x = rng.normal(size=(1300, 8))
    y = x @ rng.normal(size=8) + 0.8 * rng.normal(size=1300)
    if units is not None:
        # The largest unit limits the step that is stable.
        x, lr = x * units, 0.5 / max(units) ** 2
    w = np.zeros(8)
    watcher = watch()
    for _ in range(600):
        rows = rng.choice(1000, size, replace=False)
        error = x[rows] @ w - y[rows]
        gradient = 2 * x[rows].T @ error / size
        w = w - lr * gradient
        watcher.record(np.mean(error**2), weights={"w": w}, gradients={"w": gradient})
    return watcher, explained(x[1000:] @ w, y[1000:])


def topics(watch, lr=0.3, by_class=False, sign=1):
    """Softmax regression on five overlapping topics, in NumPy."""
    rng = np.random.default_rng(24)
    y = rng.integers(5, size=1400)
    if by_class:
        y[:1000].sort()
    x = 0.6 * rng.normal(size=(5, 12))[y] + rng.normal(size=(1400, 12)) + 0.5
    w, b = np.zeros((12, 5)), np.zeros(5)
    watcher = watch()
    for _ in range(10):
        order = np.arange(1000) if by_class else rng.permutation(1000)
        for rows in order.reshape(-1, 20):
            z = x[rows] @ w + b
            z -= z.max(1, keepdims=True)
            log_p = z - np.log(np.exp(z).sum(1, keepdims=True))
            hot = np.eye(5)[y[rows]]
            delta = sign * (np.exp(log_p) - hot) / 20
            dw, db = x[rows].T @ delta, delta.sum(0)
            w, b = w - lr * dw, b - lr * db
            watcher.record(
                -(hot * log_p).sum() / 20,
                weights={"w": w, "b": b},
                gradients={"w": dw, "b": db},
            )
    return watcher, np.mean((x[1000:] @ w + b).argmax(1) == y[1000:])


def surface(watch, slope=lambda h: 1 - h**2, lr=0.1):
    """Fit a wavy surface with back-propagation written out in NumPy."""
    rng = np.random.default_rng(25)
    x = rng.uniform(-2, 2, (500, 2))
    y = np.sin(1.5 * x[:, :1]) + 0.7 * np.cos(2 * x[:, 1:])
    y += 0.1 * rng.normal(size=y.shape)
    p = {
        "w1": rng.normal(size=(2, 20)),
        "b1": rng.normal(size=20),
        "w2": 0.2 * rng.normal(size=(20, 1)),
        "b2": np.zeros(1),
    }
    watcher = watch()
    for _ in range(700):
        h = np.tanh(x[:300] @ p["w1"] + p["b1"])
        error = h @ p["w2"] + p["b2"] - y[:300]
        back = (error @ p["w2"].T) * slope(h)
        g = {
            "w1": x[:300].T @ back / 300,
            "b1": back.mean(0),
            "w2": h.T @ error / 300,
            "b2": error.mean(0),
        }
        p = {name: p[name] - lr * g[name] for name in p}
        watcher.record(0.5 * np.mean(error**2), weights=p, gradients=g)
    prediction = np.tanh(x[300:] @ p["w1"] + p["b1"]) @ p["w2"] + p["b2"]
    return watcher, explained(prediction, y[300:])


def calls(watch, factorial=False):
    """Poisson regression of hourly call counts on four covariates, in NumPy."""
    rng = np.random.default_rng(26)
    x = np.c_[np.ones(900), rng.normal(size=(900, 4))]
    y = rng.poisson(np.exp(x @ [4.0, 0.3, -0.25, 0.15, 0.1]))
    log_factorial = np.r_[0, np.log(np.arange(1, y.max() + 1)).cumsum()][y]
    w = np.array([3.0, 0, 0, 0, 0])
    watcher = watch()
    for _ in range(300):
        rows = rng.choice(700, 50, replace=False)
        log_rate = x[rows] @ w
        rate = np.exp(log_rate)
        if factorial:
            mass = rate ** y[rows] * np.exp(-rate) / np.exp(log_factorial[rows])
            loss = -np.log(mass).mean()
            mass_slope = mass * (y[rows] - rate)
            slope = -mass_slope / mass
        else:
            loss = np.mean(rate - y[rows] * log_rate + log_factorial[rows])
            slope = rate - y[rows]
        gradient = x[rows].T @ slope / 50
        w = w - 0.001 * gradient
        watcher.record(loss, weights={"w": w}, gradients={"w": gradient})
    return watcher, explained(np.exp(x[700:] @ w), y[700:])


def case(name, truth, builder, also=(), **changes):
    def make(watch):
        with np.errstate(all="ignore"):
            return builder(watch, **changes)[0]

    return Case(f"{builder.__name__}-{name}", truth, make, also)


CASES = [
    case("momentum", "sound", spirals),
    case("one-cycle", "sound", spirals, schedule=True),
    case("validated", "sound", rents),
    case("batch-norm", "sound", gratings, norm=True),
    case("plain", "sound", gratings),
    case("lstm", "sound", tides),
    case("rnn", "sound", tank),
    case("warm-up", "sound", reversal, warm_up=True),
    case("plain", "sound", spectra),
    case("accumulated", "sound", spectra, accumulate=4),
    case("low-rank", "sound", ratings),
    case("dropout", "sound", patients),
    case("tanh", "sound", rings),
    case("frozen-body", "sound", transfer),
    case("logits", "sound", banknotes),
    case("mini-batch", "sound", yields),
    case("shuffled", "sound", topics),
    case("full-batch", "sound", surface),
    case("long-step", "step-too-large", spirals, ("dead-units",), lr=1.0),
    case("long-step", "step-too-large", reversal, lr=0.3),
    case("long-step", "step-too-large", surface, lr=0.55),
    case("short-step", "step-too-small", tides, lr=1e-5),
    case("short-step", "step-too-small", gratings, lr=2e-4),
    case("short-step", "step-too-small", yields, lr=1e-4),
    case("raw-units", "poor-scaling", rents, raw=True),
    case("mixed-units", "poor-scaling", yields, units=(1, 300, 1, 0.1, 5, 1, 2, 1)),
    case(
        "pixel-units",
        "poor-scaling",
        gratings,
        ("dead-units",),
        scale=255.0,
    ),
    case("square-forgotten", "wrong-gradient", surface, slope=lambda h: 1 - h),
    case("gradient-sign", "wrong-gradient", topics, sign=-1),
    case("single-rows", "noise-floor", yields, ("step-too-large",), size=1),
    case("sorted", "unshuffled", gratings, by_class=True),
    case("sorted", "unshuffled", topics, by_class=True),
    case("loss-sign", "no-minimum", patients, sign=-1),
    case("log-of-sigmoid", "unstable-formula", banknotes, by_hand=True),
    case("factorial", "unstable-formula", calls, factorial=True),
    case("flat-target", "shape-mismatch", rents, flat_target=True),
    case("flat-target", "shape-mismatch", tides, flat_target=True),
    case("negative-bias", "dead-units", spirals, bias=-2.0),
    case("negative-bias", "dead-units", rents, bias=-1.5),
    case("constant-start", "symmetric-start", spirals, constant=0.05),
    case("constant-start", "symmetric-start", spectra, constant=0.02),
    case("sigmoid", "vanishing-gradients", rings, activation=nn.Sigmoid),
    case("small-weights", "vanishing-gradients", rings, gain=0.15),
    case("large-weights", "exploding-gradients", rings, gain=8.0),
    case("large-recurrence", "exploding-gradients", tank, gain=3.0),
    case("never-cleared", "gradients-not-cleared", spirals, clear=False),
    case("never-cleared", "gradients-not-cleared", tides, clear=False),
    case("stale-optimiser", "not-updated", rents, stale_optimizer=True),
    case("encoder-left-out", "not-updated", spectra, decoder_only=True),
    case("no-step", "not-updated", transfer, step_taken=False),
    case("softmax-layer", "double-softmax", gratings, softmax=True),
    case("softmax-output", "double-softmax", reversal, softmax=True),
    case("few-rows", "overfitting", patients, n=150),
    case("high-rank", "overfitting", ratings, rank=12),
]
