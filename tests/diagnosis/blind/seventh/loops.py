"""Seventy-five training loops: 25 sound, and 50 with one planted fault.

The cases are model-labelled, without reading or running the diagnosis.

Each builder is sound at its defaults and returns the watcher and a held-out error,
whose best achievable level its docstring gives. The labels were checked with a dummy
watcher, by comparing that error with the same run's without the fault.
"""

import math
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from torch.optim import lr_scheduler

from tests.diagnosis.blind.case import Case

# NumPy loops


def enzyme_kinetics(watch, lr=0.5, chain_rule_sign=-1):
    """Michaelis-Menten curve by full-batch descent. MSE; the noise is 0.0025."""
    rng = np.random.default_rng(701)
    s = rng.uniform(0.05, 5, 260)
    v = 2.4 * s / (0.8 + s) + 0.05 * rng.normal(size=260)
    (s, s_test), (v, v_test) = np.split(s, [60]), np.split(v, [60])
    vmax, km = 1.0, 1.5
    watcher = watch()
    for _ in range(350):
        residual = vmax * s / (km + s) - v
        loss = np.mean(residual**2)
        d_vmax = 2 * np.mean(residual * s / (km + s))
        d_km = 2 * np.mean(residual * chain_rule_sign * vmax * s / (km + s) ** 2)
        vmax -= lr * d_vmax
        km -= lr * d_km
        watcher.record(
            loss,
            weights={"vmax": np.array([vmax]), "km": np.array([km])},
            gradients={"vmax": np.array([d_vmax]), "km": np.array([d_km])},
        )
    return watcher, np.mean((vmax * s_test / (km + s_test) - v_test) ** 2)


def delivery_times(watch, lr=0.1, standardise=True, column_target=False):
    """Linear regression on metres, stops and rain. MSE; the noise is 4."""
    rng = np.random.default_rng(702)
    x = np.column_stack(
        [rng.uniform(300, 9000, 500), rng.poisson(3, 500), rng.random(500) < 0.3]
    )
    y = 8 + x @ [0.002, 3.5, 9] + 2 * rng.normal(size=500)
    if standardise:
        x = (x - x[:150].mean(0)) / x[:150].std(0)
    x = np.column_stack([np.ones(500), x])
    (x, x_test), (y, y_test) = np.split(x, [150]), np.split(y, [150])
    if column_target:
        y = y.reshape(-1, 1)
    w = np.zeros(4)
    watcher = watch()
    for _ in range(200):
        error = x @ w - y
        loss = np.mean(error**2)
        gradient = 2 * np.atleast_2d(error).mean(0) @ x / len(x)
        w -= lr * gradient
        watcher.record(loss, weights={"w": w}, gradients={"w": gradient})
    return watcher, np.mean((x_test @ w - y_test) ** 2)


def insurance_claims(watch, lr=0.05):
    """Poisson regression, logging only the loss. Squared error of the log rate; 0."""
    rng = np.random.default_rng(703)
    x = np.column_stack([np.ones(900), rng.normal(size=(900, 5))])
    truth = np.array([1.0, 0.5, -0.3, 0.2, 0.0, 0.4])
    x, x_test = np.split(x, [600])
    counts = rng.poisson(np.exp(x @ truth))
    beta = np.zeros(6)
    watcher = watch()
    for _ in range(150):
        eta = x @ beta
        loss = np.mean(np.exp(eta) - counts * eta)
        beta -= lr * x.T @ (np.exp(eta) - counts) / len(x)
        watcher.record(loss)
    return watcher, np.mean((x_test @ (beta - truth)) ** 2)


def biopsy_markers(watch, penalty=0.01):
    """Logistic fit to 40 rows that a plane separates. Log loss; about 0.2."""
    rng = np.random.default_rng(704)
    x = rng.normal(size=(1040, 6))
    y = 1.0 * (x[:, :3] @ [5, -4.5, 4] + rng.logistic(size=1040) > 0)
    (x, x_test), (y, y_test) = np.split(x, [40]), np.split(y, [40])
    w, b = np.zeros(6), np.zeros(1)
    watcher = watch()
    for _ in range(4000):
        z = x @ w + b
        loss = np.mean(np.logaddexp(0, z) - y * z) + penalty * w @ w / 2
        error = 0.5 * (1 + np.tanh(z / 2)) - y
        dw, db = x.T @ error / 40 + penalty * w, error.mean(keepdims=True)
        w, b = w - dw, b - db
        watcher.record(loss, weights={"w": w, "b": b}, gradients={"w": dw, "b": db})
    z = x_test @ w + b
    return watcher, np.mean(np.logaddexp(0, z) - y_test * z)


def film_ratings(watch, constant_start=False, mask_gradient=True):
    """Rank-3 completion of a ratings table. MSE; the noise is 0.01."""
    rng = np.random.default_rng(705)
    table = rng.normal(size=(60, 3)) @ rng.normal(size=(3, 45))
    table += 0.1 * rng.normal(size=table.shape)
    seen = rng.random(table.shape) < 0.4
    known = np.where(seen, table, 0)
    users, films = 0.1 * rng.normal(size=(60, 3)), 0.1 * rng.normal(size=(45, 3))
    if constant_start:
        users, films = np.full((60, 3), 0.1), np.full((45, 3), 0.1)
    watcher = watch()
    for _ in range(400):
        error = users @ films.T - known
        loss = 0.5 * np.sum(error[seen] ** 2)
        if mask_gradient:
            error = error * seen
        d_users, d_films = error @ films, error.T @ users
        users -= 0.005 * d_users
        films -= 0.005 * d_films
        watcher.record(
            loss,
            weights={"users": users, "films": films},
            gradients={"users": d_users, "films": d_films},
        )
    return watcher, np.mean((users @ films.T - table)[~seen] ** 2)


def pinwheel_by_hand(watch, slope_of_scores=False):
    """A hand-written tanh network on three spiral arms. Error rate; about 0."""
    rng = np.random.default_rng(706)
    y = rng.integers(3, size=700)
    radius = rng.uniform(0.3, 2, 700)
    angle = 2 * np.pi * y / 3 + 2 * radius + 0.2 * rng.normal(size=700)
    x = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    (x, x_test), (y, y_test) = np.split(x, [300]), np.split(y, [300])
    p = {
        "W1": rng.normal(size=(2, 24)),
        "b1": np.zeros(24),
        "W2": rng.normal(size=(24, 3)) / 5,
        "b2": np.zeros(3),
    }
    watcher = watch()
    for _ in range(700):
        z = x @ p["W1"] + p["b1"]
        h = np.tanh(z)
        scores = h @ p["W2"] + p["b2"]
        log_p = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        loss = -log_p[np.arange(300), y].mean()
        d_scores = (np.exp(log_p) - np.eye(3)[y]) / 300
        dz = d_scores @ p["W2"].T * (1 - (z if slope_of_scores else h) ** 2)
        g = {"W1": x.T @ dz, "b1": dz.sum(0), "W2": h.T @ d_scores}
        g["b2"] = d_scores.sum(0)
        for name in p:
            p[name] -= 0.4 * g[name]
        watcher.record(loss, weights=p, gradients=g)
    scores = np.tanh(x_test @ p["W1"] + p["b1"]) @ p["W2"] + p["b2"]
    return watcher, np.mean(scores.argmax(1) != y_test)


def room_echo(watch, decay=0.01):
    """An eight-tap filter by SGD on pairs of samples. MSE; the noise is 0.09."""
    rng = np.random.default_rng(707)
    x = np.lib.stride_tricks.sliding_window_view(rng.normal(size=3007), 8)
    y = x @ (1.5 * (-0.7) ** np.arange(8)) + 0.3 * rng.normal(size=3000)
    taps = np.zeros(8)
    watcher = watch()
    for step in range(1500):
        rows = rng.integers(2000, size=2)
        error = x[rows] @ taps - y[rows]
        gradient = error @ x[rows]
        taps = taps - 0.15 / (1 + decay * step) * gradient
        watcher.record(
            np.mean(error**2), weights={"taps": taps}, gradients={"taps": gradient}
        )
    return watcher, np.mean((x[2000:] @ taps - y[2000:]) ** 2)


# What the PyTorch loops share


def mlp(*widths, activation=nn.ReLU):
    layers = []
    for fan_in, fan_out in pairwise(widths):
        layers += [nn.Linear(fan_in, fan_out), activation()]
    return nn.Sequential(*layers[:-1])


def batches(n, size, epochs, shuffle=True):
    for _ in range(epochs):
        yield from (torch.randperm(n) if shuffle else torch.arange(n)).split(size)


def evaluate(model, measure, x, y):
    model.eval()
    with torch.no_grad():
        value = measure(model(x), y).item()
    model.train()
    return value


def error_rate(scores, y):
    return (scores.argmax(1) != y).float().mean()


def flat_mse(prediction, y):
    return F.mse_loss(prediction.flatten(), y.flatten())


class Recurrent(nn.Module):
    """A recurrent layer, read out at the last time step."""

    def __init__(self, cell, outputs):
        super().__init__()
        self.cell = cell
        self.head = nn.Linear(cell.hidden_size, outputs)

    def forward(self, x):
        return self.head(self.cell(x)[0][:, -1])


# PyTorch loops


def concrete_strength(
    watch, lr=0.02, squeeze=True, clear=True, raw_units=False, shuffle=True
):
    """A regression MLP with momentum. MSE; the noise is 0.01."""
    torch.manual_seed(711)
    x = torch.randn(1400, 5)
    y = torch.tanh(x[:, 0] + x[:, 1]) - 0.6 * x[:, 2] + 0.4 * x[:, 3].abs()
    y += 0.1 * torch.randn(1400)
    order = y[:1024].argsort()  # The table lists the mixes from weak to strong.
    x[:1024], y[:1024] = x[order], y[order]
    if raw_units:
        x = x * torch.tensor([100, 0.05, 0.1, 30, 80])
        x += torch.tensor([350, 0.5, 0.3, 90, 950])
    model = mlp(5, 32, 32, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=lr, momentum=0.9)
    watcher = watch(model, optimizer)
    for rows in batches(1024, 64, 40, shuffle):
        if clear:
            optimizer.zero_grad()
        prediction = model(x[rows])
        loss = F.mse_loss(prediction.squeeze(1) if squeeze else prediction, y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, flat_mse, x[1024:], y[1024:])


def loan_defaults(watch, standardise=True, lr=3e-3):
    """A tabular classifier with dropout and AdamW. Log loss; about 0.27."""
    torch.manual_seed(712)
    x = torch.randn(3000, 6)
    logit = x @ torch.tensor([-1.0, 3, 0.5, -2, 2, 0]) + x[:, 1] * x[:, 3]
    y = torch.bernoulli(torch.sigmoid(logit))[:, None]
    if not standardise:
        x = x * torch.tensor([15000, 0.1, 11, 50, 0.08, 4000])
        x += torch.tensor([55000, 0.35, 42, 680, 0.3, 14000])
    model = nn.Sequential(nn.Linear(6, 32), nn.GELU(), nn.Dropout(0.1), mlp(32, 16, 1))
    optimizer = torch.optim.AdamW(model.parameters(), lr=lr)
    criterion = nn.BCEWithLogitsLoss()
    watcher = watch(model, optimizer)
    for step, rows in enumerate(batches(2048, 64, 12), 1):
        loss = criterion(model(x[rows]), y[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 32:
            watcher.record(loss.item())
        else:
            held_out = evaluate(model, criterion, x[2048:], y[2048:])
            watcher.record(loss.item(), validation=held_out)
    return watcher, held_out


def fabric_weaves(watch, lr=0.03, clear=True, shuffle=True):
    """A batch-normalised CNN on four weaves stored by class. Error rate; about 0."""
    torch.manual_seed(713)
    y = torch.cat([torch.arange(4).repeat_interleave(n) for n in (128, 64)])
    angle = (y * math.pi / 4)[:, None, None]
    grid = torch.arange(8.0)
    phase = 1.4 * (angle.cos() * grid + angle.sin() * grid[:, None])
    x = torch.sin(phase + 6.3 * torch.rand(768, 1, 1)) + 0.9 * torch.randn(768, 8, 8)
    x = x[:, None]
    model = nn.Sequential(
        nn.Conv2d(1, 8, 3, padding=1),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 12, 3, padding=1),
        nn.BatchNorm2d(12),
        nn.ReLU(),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(12, 4),
    )
    optimizer = torch.optim.SGD(
        model.parameters(), lr=lr, momentum=0.9, nesterov=True, weight_decay=5e-4
    )
    schedule = lr_scheduler.MultiStepLR(optimizer, [140], 0.2)
    watcher = watch(model, optimizer)
    for rows in batches(512, 32, 12, shuffle):
        loss = F.cross_entropy(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
        if clear:
            optimizer.zero_grad()
        schedule.step()
    return watcher, evaluate(model, error_rate, x[512:], y[512:])


def pulse_widths(watch, lr=5e-3, bias=None):
    """A 1-D CNN measures a pulse under a Huber loss. MSE; about 0.02, from 0.75."""
    torch.manual_seed(714)
    y = 1 + 3 * torch.rand(1100, 1)
    centre = 8 + 16 * torch.rand(1100, 1)
    x = torch.exp(-(((torch.arange(32) - centre) / y) ** 2))
    x = (x + 0.05 * torch.randn(1100, 32))[:, None]
    model = nn.Sequential(
        nn.Conv1d(1, 8, 5, stride=2),
        nn.ReLU(),
        nn.Conv1d(8, 8, 3, stride=2),
        nn.ReLU(),
        nn.Flatten(),
        mlp(48, 16, 1),
    )
    if bias is not None:
        nn.init.constant_(model[2].bias, bias)
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for rows in batches(768, 32, 14):
        optimizer.zero_grad()
        loss = F.smooth_l1_loss(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, F.mse_loss, x[768:], y[768:])


def tide_forecast(watch, lr=0.01, column_target=True, take_step=True):
    """A GRU forecasts the next reading. MSE; about 0.015."""
    torch.manual_seed(715)
    t = torch.arange(1010.0)
    level = torch.sin(0.5 * t) + 0.5 * torch.sin(0.23 * t) + 0.08 * torch.randn(1010)
    windows = level.unfold(0, 11, 1)
    x, y = windows[:, :10, None], windows[:, 10:] if column_target else windows[:, 10]
    model = Recurrent(nn.GRU(1, 16, batch_first=True), 1)
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for rows in batches(768, 48, 14):
        optimizer.zero_grad()
        loss = ((model(x[rows]) - y[rows]) ** 2).mean()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        if take_step:
            optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, flat_mse, x[768:], y[768:])


def reservoir_level(watch, recurrent_std=0.1):
    """A plain tanh RNN tracks a leaky sum over 40 steps. MSE; 0, from 0.7."""
    torch.manual_seed(716)
    x = torch.randn(1000, 40, 1)
    y = 0.5 * (x * 0.8 ** torch.arange(39, -1, -1)[:, None]).sum(1)
    model = Recurrent(nn.RNN(1, 24, batch_first=True), 1)
    nn.init.normal_(model.cell.weight_hh_l0, std=recurrent_std)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.02)
    watcher = watch(model, optimizer)
    for rows in batches(768, 64, 45):
        optimizer.zero_grad()
        loss = F.mse_loss(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, F.mse_loss, x[768:], y[768:])


class NextNote(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(16, 12)
        self.lstm = nn.LSTM(12, 32, batch_first=True)
        self.head = nn.Linear(32, 16)

    def forward(self, notes):
        return self.head(self.lstm(self.embed(notes))[0]).transpose(1, 2)


def melodies(watch, lr=0.01, tunes=1024, clear=True):
    """An LSTM language model of a Markov chain. Cross-entropy; about 1.3."""
    torch.manual_seed(717)
    transitions = torch.softmax(2.5 * torch.randn(16, 16), 1)
    notes = [torch.randint(16, (1224,))]
    for _ in range(12):
        notes.append(torch.multinomial(transitions[notes[-1]], 1)[:, 0])
    notes = torch.stack(notes, 1)
    x, y = notes[:, :-1], notes[:, 1:]
    model = NextNote()
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for step in range(1, 241):
        rows = torch.randperm(tunes)[:24]
        if clear:
            optimizer.zero_grad()
        loss = F.cross_entropy(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        if step % 15:
            watcher.record(loss)
        else:
            held_out = evaluate(model, F.cross_entropy, x[1024:], y[1024:])
            watcher.record(loss, validation=held_out)
    return watcher, held_out


class MarkedToken(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(20, 16)
        self.position = nn.Parameter(0.02 * torch.randn(6, 16))
        self.block = nn.TransformerEncoderLayer(16, 2, 32, 0.05, batch_first=True)
        self.head = nn.Linear(16, 10)

    def forward(self, tokens):
        return self.head(self.block(self.embed(tokens) + self.position)[:, 0])


def find_the_marked(watch, lr=8e-3):
    """A transformer with warm-up names the one marked token. Error rate; 0."""
    torch.manual_seed(718)
    x, y = torch.randint(10, (1400, 6)), torch.randint(10, (1400,))
    x[torch.arange(1400), torch.randint(6, (1400,))] = y + 10
    model = MarkedToken()
    optimizer = torch.optim.AdamW(model.parameters(), lr=lr, betas=(0.9, 0.98))
    schedule = lr_scheduler.LambdaLR(
        optimizer, lambda k: min((k + 1) / 20, (192 - k) / 172)
    )
    watcher = watch(model, optimizer)
    for rows in batches(1024, 32, 6):
        loss = F.cross_entropy(model(x[rows]), y[rows], label_smoothing=0.1)
        optimizer.zero_grad(set_to_none=True)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        watcher.record(loss)
    return watcher, evaluate(model, error_rate, x[1024:], y[1024:])


def support_tickets(watch, softmax=False):
    """A bag of embeddings routes tickets to 20 queues. Error rate; about 0.03."""
    torch.manual_seed(719)
    y = torch.cat([torch.arange(20).repeat_interleave(n) for n in (96, 25)])
    topics = torch.softmax(1.6 * torch.randn(20, 120), 1)
    x = torch.multinomial(topics[y], 10, replacement=True)
    model = nn.Sequential(nn.EmbeddingBag(120, 24), nn.Linear(24, 20))
    if softmax:
        model.append(nn.Softmax(dim=1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2, momentum=0.9)
    criterion = nn.CrossEntropyLoss()
    watcher = watch(model, optimizer)
    for rows in batches(1920, 32, 12):
        optimizer.zero_grad()
        loss = criterion(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, error_rate, x[1920:], y[1920:])


class Tastes(nn.Module):
    def __init__(self):
        super().__init__()
        self.listener = nn.Embedding(50, 4)
        self.song = nn.Embedding(40, 4)
        for table in self.parameters():
            nn.init.normal_(table, std=0.1)

    def forward(self, pairs):
        return (self.listener(pairs[:, 0]) * self.song(pairs[:, 1])).sum(1)


def playlists(watch, lr=0.1, anneal=True):
    """Dot-product embeddings with a cosine schedule. MSE; the noise is 0.04."""
    torch.manual_seed(720)
    x = torch.cartesian_prod(torch.arange(50), torch.arange(40))[torch.randperm(2000)]
    y = (0.5 * torch.randn(50, 4) @ torch.randn(4, 40))[x[:, 0], x[:, 1]]
    y += 0.2 * torch.randn(2000)
    model = Tastes()
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    schedule = lr_scheduler.CosineAnnealingLR(optimizer, 750)
    watcher = watch(model, optimizer)
    for rows in batches(1600, 32, 15):
        optimizer.zero_grad()
        loss = F.mse_loss(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        if anneal:
            schedule.step()
        watcher.record(loss.item())
    return watcher, evaluate(model, F.mse_loss, x[1600:], y[1600:])


def spectra(watch, lr=5e-3, detach_code=False, constant_start=None):
    """A denoising autoencoder of three-dye mixtures. MSE; about 0.001."""
    torch.manual_seed(721)
    dyes = torch.exp(-(((torch.arange(24) - torch.tensor([[5], [12], [19]])) / 4) ** 2))
    x = torch.randn(1300, 3) @ dyes
    encoder = mlp(24, 16, 3, activation=nn.ELU)
    decoder = mlp(3, 16, 24, activation=nn.ELU)
    model = nn.Sequential(encoder, decoder)
    if constant_start is not None:
        for parameter in model.parameters():
            nn.init.constant_(parameter, constant_start)
    optimizer = torch.optim.Adam(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for rows in batches(1024, 64, 50):
        code = encoder(x[rows] + 0.1 * torch.randn(64, 24))
        loss = F.mse_loss(decoder(code.detach() if detach_code else code), x[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    noisy = x[1024:] + 0.1 * torch.randn(276, 24)
    return watcher, evaluate(model, F.mse_loss, noisy, x[1024:])


def punch_cards(watch, log_of_sigmoid=False):
    """A VAE of six binary patterns. Negative ELBO; about 3, from 22."""
    torch.manual_seed(722)
    x = torch.bernoulli(torch.full((6, 32), 0.5))[torch.randint(6, (1300,))]
    model = nn.ModuleDict({"encoder": mlp(32, 32, 6), "decoder": mlp(3, 32, 32)})

    def negative_elbo(cards):
        mean, log_var = model["encoder"](cards).chunk(2, 1)
        z = mean + torch.randn_like(mean) * (0.5 * log_var).exp()
        logits = model["decoder"](z)
        if log_of_sigmoid:
            p = torch.sigmoid(logits)
            misfit = -(cards * p.log() + (1 - cards) * (1 - p).log())
        else:
            misfit = F.binary_cross_entropy_with_logits(logits, cards, reduction="none")
        divergence = 0.5 * (mean**2 + log_var.exp() - 1 - log_var)
        return (misfit.sum() + divergence.sum()) / len(cards)

    optimizer = torch.optim.Adam(model.parameters(), lr=5e-3)
    watcher = watch(model, optimizer)
    for rows in batches(1024, 64, 45):
        optimizer.zero_grad()
        loss = negative_elbo(x[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    with torch.no_grad():
        return watcher, negative_elbo(x[1024:]).item()


def new_head(watch, optimizer_first=False, softmax=False):
    """A new head on a pretrained, frozen trunk. Error rate; about 0.03."""
    torch.manual_seed(723)
    y = torch.randint(24, (2000,))
    x = 0.9 * torch.randn(24, 20)[y] + 0.7 * torch.randn(2000, 20)
    model = mlp(20, 64, 6)
    pretraining = torch.optim.Adam(model.parameters(), lr=5e-3)
    for rows in batches(1536, 128, 4):
        pretraining.zero_grad()
        F.cross_entropy(model(x[rows]), y[rows] // 4).backward()
        pretraining.step()
    model.zero_grad()
    model[0].requires_grad_(False)
    before = list(model.parameters())
    model[2] = nn.Linear(64, 24)
    chosen = before if optimizer_first else model.parameters()
    optimizer = torch.optim.SGD(chosen, lr=0.02, momentum=0.9)
    watcher = watch(model, optimizer)
    for rows in batches(1536, 48, 20):
        model.zero_grad()
        scores = model(x[rows])
        loss = F.cross_entropy(scores.softmax(1) if softmax else scores, y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, error_rate, x[1536:], y[1536:])


def robot_arm(watch, accumulate=4, root_of_square=False):
    """Forward kinematics, accumulating micro-batches. Mean miss; 0, from 1."""
    torch.manual_seed(724)
    x = 3 * torch.rand(1400, 2) - 1.5
    joints = x.cumsum(1)
    y = torch.stack([joints.cos().sum(1), joints.sin().sum(1)], 1)
    model = nn.Sequential(
        nn.Linear(2, 32),
        nn.LayerNorm(32),
        nn.SiLU(),
        mlp(32, 32, 2, activation=nn.SiLU),
    )

    def miss(tip, target):
        # A miss of under 0.02 along an axis is within tolerance, and costs nothing.
        gap = (tip - target).abs()
        excess = (gap - 0.02) * (gap > 0.02)
        if root_of_square:
            return excess.pow(2).sum(1).sqrt().mean()
        return excess.norm(dim=1).mean()

    optimizer = torch.optim.Adam(model.parameters())
    schedule = lr_scheduler.OneCycleLR(optimizer, 0.02, total_steps=160)
    watcher = watch(model, optimizer)
    for big_batch in batches(1024, 64, 10):
        total = 0.0
        for rows in big_batch.chunk(accumulate):
            loss = miss(model(x[rows]), y[rows]) / accumulate
            loss.backward()
            total += loss.item()
        optimizer.step()
        schedule.step()
        watcher.record(total)
        optimizer.zero_grad()
    return watcher, evaluate(model, miss, x[1024:], y[1024:])


def deep_rings(watch, activation=nn.Tanh, std=None):
    """Eight hidden layers tell a disc from its surround. Error rate; about 0.02."""
    torch.manual_seed(725)
    x = torch.randn(1400, 2)
    y = (x.norm(dim=1) > 1.18).long()
    model = mlp(2, *[24] * 8, 2, activation=activation)
    for layer in model[::2]:
        if std is None:
            nn.init.xavier_normal_(layer.weight)
        else:
            nn.init.normal_(layer.weight, std=std)
        if layer is not model[0]:
            nn.init.zeros_(layer.bias)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    watcher = watch(model, optimizer)
    for rows in batches(1024, 128, 70):
        optimizer.zero_grad()
        loss = F.cross_entropy(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, error_rate, x[1024:], y[1024:])


def gene_panel(watch, patients=3000, task="relapse"):
    """A wide MLP on a noisy outcome. Log loss, about 0.46; or for dose, MSE, 1."""
    torch.manual_seed(726)
    x = torch.randn(3600, 20)
    signal = x[:, :4].sum(1, keepdim=True)
    if task == "relapse":
        y, criterion = torch.bernoulli(signal.sigmoid()), nn.BCEWithLogitsLoss()
    else:
        y, criterion = 0.5 * signal + torch.randn(3600, 1), nn.MSELoss()
    model = mlp(20, 64, 32, 1)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    watcher = watch(model, optimizer)
    for step in range(1, 401):
        rows = torch.randint(patients, (32,))
        optimizer.zero_grad()
        loss = criterion(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        if step % 20:
            watcher.record(loss)
        else:
            held_out = evaluate(model, criterion, x[3000:], y[3000:])
            watcher.record(loss, validation=held_out)
    return watcher, held_out


def wind_quantiles(watch, anneal=True):
    """Three linear quantiles by RMSprop. Pinball loss; about 0.075."""
    torch.manual_seed(727)
    x = torch.randn(2600, 6)
    y = x @ torch.tensor([[1.2], [-0.8], [0.5], [0.3], [0], [-0.4]])
    y += 0.3 * torch.randn(2600, 1)
    levels = torch.tensor([0.1, 0.5, 0.9])

    def pinball(quantiles, target):
        error = target - quantiles
        return torch.maximum(levels * error, (levels - 1) * error).mean()

    model = nn.Linear(6, 3)
    optimizer = torch.optim.RMSprop(model.parameters(), lr=0.15)
    schedule = lr_scheduler.StepLR(optimizer, 128, 0.3 if anneal else 1.0)
    watcher = watch(model, optimizer)
    for rows in batches(2048, 16, 5):
        optimizer.zero_grad()
        loss = pinball(model(x[rows]), y[rows])
        loss.backward()
        optimizer.step()
        schedule.step()
        watcher.record(loss)
    return watcher, evaluate(model, pinball, x[2048:], y[2048:])


def matching_views(watch, bare_exponential=False):
    """Two towers under a contrastive loss. Retrieval error rate; about 0."""
    torch.manual_seed(728)
    thing = torch.randn(1124, 8)
    left = thing @ torch.randn(8, 16) / 3 + 0.05 * torch.randn(1124, 16)
    right = thing @ torch.randn(8, 12) / 3 + 0.05 * torch.randn(1124, 12)
    model = nn.ModuleList([mlp(16, 32, 12), mlp(12, 32, 12)])

    def similarity(rows):
        a, b = F.normalize(model[0](left[rows])), F.normalize(model[1](right[rows]))
        return a @ b.T / 0.01

    optimizer = torch.optim.Adam(model.parameters(), lr=3e-3)
    watcher = watch(model, optimizer)
    for rows in batches(1024, 64, 35):
        scores = similarity(rows)
        if bare_exponential:
            loss = -(scores.diag().exp() / scores.exp().sum(1)).log().mean()
        else:
            loss = F.cross_entropy(scores, torch.arange(64))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    with torch.no_grad():
        scores = similarity(torch.arange(1024, 1124))
    return watcher, error_rate(scores, torch.arange(100)).item()


def cooling_coffee(watch, seconds=False, lr=0.1):
    """A quadratic trend by full-batch descent. MSE; the noise is 0.25."""
    torch.manual_seed(729)
    t = 2 * torch.rand(500, 1) - 1
    y = 50 - 18 * t + 9 * t**2 + 0.5 * torch.randn(500, 1)
    if seconds:
        t = 600 * (t + 1)
    x = torch.cat([t, t**2], 1)
    model = nn.Linear(2, 1)
    optimizer = torch.optim.SGD(model.parameters(), lr=lr)
    watcher = watch(model, optimizer)
    for _ in range(500):
        optimizer.zero_grad()
        loss = F.mse_loss(model(x[:200]), y[:200])
        loss.backward()
        optimizer.step()
        watcher.record(loss)
    return watcher, evaluate(model, F.mse_loss, x[200:], y[200:])


def run(builder, settings, watch):
    return builder(watch, **settings)[0]


def case(truth, builder, also=(), **settings):
    words = [f"{key}={getattr(v, '__name__', v)}" for key, v in settings.items()]
    name = " ".join([builder.__name__, *words])
    return Case(name, truth, partial(run, builder, settings), also)


CASES = [
    case("sound", enzyme_kinetics),
    case("sound", delivery_times),
    case("sound", insurance_claims),
    case("sound", biopsy_markers),
    case("sound", film_ratings),
    case("sound", pinwheel_by_hand),
    case("sound", room_echo),
    case("sound", concrete_strength),
    case("sound", loan_defaults),
    case("sound", fabric_weaves),
    case("sound", pulse_widths),
    case("sound", tide_forecast),
    case("sound", reservoir_level),
    case("sound", melodies),
    case("sound", find_the_marked),
    case("sound", support_tickets),
    case("sound", playlists),
    case("sound", spectra),
    case("sound", punch_cards),
    case("sound", new_head),
    case("sound", robot_arm),
    case("sound", deep_rings),
    case("sound", gene_panel),
    case("sound", wind_quantiles),
    case("sound", matching_views),
    case("step-too-large", delivery_times, lr=1.0),
    case("step-too-large", insurance_claims, lr=0.5),
    case("step-too-large", concrete_strength, ("dead-units",), lr=0.5),
    case("step-too-large", find_the_marked, lr=0.5),
    case("step-too-large", melodies, lr=1.0),
    case("step-too-large", spectra, ("dead-units",), lr=0.3),
    case("step-too-large", tide_forecast, lr=1.0),
    case("step-too-small", enzyme_kinetics, lr=1e-3),
    case("step-too-small", fabric_weaves, lr=1e-4),
    case("step-too-small", find_the_marked, lr=2e-5),
    case("step-too-small", loan_defaults, lr=1e-5),
    case("step-too-small", playlists, lr=1e-3),
    # Where raw units force a small rate, it is near the largest that is stable.
    case("poor-scaling", delivery_times, standardise=False, lr=2e-8),
    case("poor-scaling", loan_defaults, standardise=False),
    case("poor-scaling", concrete_strength, ("step-too-large",), raw_units=True),
    case("poor-scaling", cooling_coffee, seconds=True, lr=1e-12),
    case("noise-floor", room_echo, decay=0),
    case("noise-floor", playlists, anneal=False),
    case("noise-floor", wind_quantiles, anneal=False),
    case("unshuffled", fabric_weaves, shuffle=False),
    case("unshuffled", concrete_strength, shuffle=False),
    case("wrong-gradient", enzyme_kinetics, chain_rule_sign=1),
    case("wrong-gradient", film_ratings, mask_gradient=False),
    case("wrong-gradient", pinwheel_by_hand, slope_of_scores=True),
    case("no-minimum", biopsy_markers, ("overfitting", "separable"), penalty=0),
    case("unstable-formula", punch_cards, log_of_sigmoid=True),
    case("unstable-formula", robot_arm, root_of_square=True),
    case("unstable-formula", matching_views, bare_exponential=True),
    case("shape-mismatch", delivery_times, column_target=True),
    case("shape-mismatch", concrete_strength, squeeze=False),
    case("shape-mismatch", tide_forecast, column_target=False),
    case("dead-units", pulse_widths, bias=-1.0),
    case("dead-units", pulse_widths, ("step-too-large",), lr=0.3),
    case("symmetric-start", film_ratings, constant_start=True),
    case("symmetric-start", spectra, constant_start=0.05),
    case("vanishing-gradients", deep_rings, activation=nn.Sigmoid),
    case("vanishing-gradients", deep_rings, std=0.01),
    case("exploding-gradients", reservoir_level, recurrent_std=1.0),
    case("exploding-gradients", deep_rings, activation=nn.ReLU, std=1.0),
    case("gradients-not-cleared", concrete_strength, clear=False),
    case("gradients-not-cleared", fabric_weaves, clear=False),
    case("gradients-not-cleared", melodies, clear=False),
    case("not-updated", tide_forecast, take_step=False),
    case("not-updated", spectra, detach_code=True),
    case("not-updated", new_head, optimizer_first=True),
    case("double-softmax", support_tickets, softmax=True),
    case("double-softmax", new_head, softmax=True),
    case("overfitting", melodies, tunes=32),
    case("overfitting", gene_panel, patients=150),
    case("overfitting", gene_panel, patients=200, task="dose"),
]
