"""Sixty runs of ``minimize``: twenty sound, and forty with one planted fault.

The cases are model-labelled, without reading or running the diagnosis. Each builder
is sound at its defaults. A sound fit ends within 0.1% of SciPy's optimal cost, a sound
network fits its data well, and a broken run is clearly worse than its sound twin.
"""

from functools import partial
from itertools import pairwise

import autograd.numpy as np
from autograd.scipy.special import logsumexp
from numpy.random import default_rng

import gdlab as gd
from tests.diagnosis.blind.case import Case


class Momentum(gd.Optimizer):
    """A user's own rule, with a gradient buffer as in a framework."""

    def __init__(self, rate, clear=True, assign=True):
        self.rate, self.clear, self.assign = rate, clear, assign

    def update(self, objective, point, state, k):
        buffer, velocity = state or (0.0, 0.0)
        buffer = point.gradient + (0.0 if self.clear else buffer)
        velocity = 0.5 * velocity - self.rate * buffer
        moved = point.theta + velocity
        return (moved if self.assign else point.theta), (buffer, velocity)


def cooling(rate=0.4, guess=1.0, sign=-1, method=None):
    """Newton's law of cooling, with a hand-written gradient."""
    t = np.linspace(0.2, 5, 45)
    y = 0.6 + 2.2 * np.exp(-0.7 * t) + default_rng(1).normal(0, 0.03, 45)

    def cost(w):
        return np.mean((w[0] + w[1] * np.exp(-w[2] * t) - y) ** 2) / 2

    def gradient(w):
        e = np.exp(-w[2] * t)
        r = w[0] + w[1] * e - y
        return np.array([r, r * e, sign * r * w[1] * t * e]).mean(axis=1)

    method = method or gd.GradientDescent(rate)
    f = gd.Function(cost, gradient)
    return gd.minimize(f, method, [0.0, 1.0, guess], max_steps=2500)


def spectrum(centre=4.5, rate=0.3):
    """The height, place and log width of a spectral line."""
    x = np.linspace(0, 20, 160)
    y = 3 * np.exp(-((x - 5.2) ** 2) / 1.3) + default_rng(2).normal(0, 0.08, 160)

    def cost(w):
        line = w[0] * np.exp(-0.5 * ((x - w[1]) / np.exp(w[2])) ** 2)
        return np.mean((line - y) ** 2)

    method = gd.HeavyBall(rate, 0.6)
    return gd.minimize(gd.Function(cost), method, [1.0, centre, 0.0], max_steps=600)


def rents(standard=True, overlap=0.0, column=False, rate=0.2):
    """Rent from floor area, age, distance and heated area."""
    rng = default_rng(3)
    X = rng.normal(size=(150, 4))
    X[:, 3] = overlap * X[:, 0] + np.sqrt(1 - overlap**2) * X[:, 3]
    y = 9 + X @ np.array([3.0, -0.8, -1.2, -1.5]) + rng.normal(0, 0.1, 150)
    X = gd.add_intercept(X if standard else X * np.array([350, 20, 0.8, 1]))

    def cost(w, X, y):
        return np.mean((X @ w - y) ** 2)

    f = gd.Function(cost, data=(X, y[:, None] if column else y))
    method = gd.GradientDescent(rate) if standard else gd.Backtracking()
    return gd.minimize(f, method, np.zeros(5), max_steps=200)


def claims(decay=True, shuffle=True, peak=0.15, scale=1.0):
    """Poisson regression in batches, on a table sorted by its counts."""
    rng = default_rng(4)
    X = gd.add_intercept(rng.normal(size=(600, 3)))
    y = rng.poisson(np.exp(X @ np.array([1.0, 0.5, -0.3, 0.2])))
    order = np.argsort(y, kind="stable")
    X = X / np.array([1, scale, 1, 1])

    def cost(w, X, y):
        return np.mean(np.exp(X @ w) - y * (X @ w) + y * np.log(y + 1e-12) - y)

    def gradient(w, X, y):
        return X.T @ (np.exp(X @ w) - y) / len(y)

    f = gd.Function(cost, gradient, data=(X[order], y[order]))
    rate = gd.InverseDecay(peak, delay=30) if decay else peak
    options = {"batch_size": 10, "shuffle": shuffle, "max_steps": 1800}
    return gd.minimize(f, gd.GradientDescent(rate), np.zeros(4), **options)


def screening(ridge=0.02, naive=False, sign=1):
    """A hand-written logistic regression on two groups that do not overlap."""
    rng = default_rng(5)
    y = np.arange(80) % 2
    X = gd.add_intercept(rng.normal(size=(80, 4)) + 2.4 * (y[:, None] - 0.5))
    X[7, 1:] *= 40  # One extreme patient, on the right side.

    def cost(w):
        z = X @ w
        if naive:
            p = 1 / (1 + np.exp(-z))
            loss = -y * np.log(p) - (1 - y) * np.log(1 - p)
        else:
            loss = np.logaddexp(0, z) - y * z
        return np.mean(loss) + ridge * w @ w / 2

    def gradient(w):
        return X.T @ (gd.sigmoid(X @ w) - y) / 80 + sign * ridge * w

    method = gd.Adam(0.02)
    return gd.minimize(gd.Function(cost, gradient), method, np.zeros(5), max_steps=1500)


def cultivars(twice=False, shuffle=True, spread=1.0, method=None):
    """Softmax regression in batches, on rows grouped by class."""
    rng = default_rng(6)
    labels = np.repeat(np.arange(4), 100)
    X = spread * 1.1 * rng.normal(size=(4, 5))[labels] + rng.normal(size=(400, 5))

    def cost(W, X, Y):
        z = X @ W
        if twice:
            z = np.exp(z - logsumexp(z, axis=1, keepdims=True))
        return np.mean(logsumexp(z, axis=1) - np.sum(Y * z, axis=1))

    def gradient(W, X, Y):
        P = gd.softmax(X @ W)
        E = (gd.softmax(P) if twice else P) - Y
        if twice:
            E = P * (E - np.sum(P * E, axis=1, keepdims=True))
        return X.T @ E / len(X)

    f = gd.Function(cost, gradient, data=(gd.add_intercept(X), np.eye(4)[labels]))
    options = {"batch_size": None if method else 25, "shuffle": shuffle}
    method = method or gd.Adam(gd.WarmupCosine(0.3, warmup=20, total=1120))
    return gd.minimize(f, method, np.zeros((6, 4)), max_steps=1120, **options)


def ratings(init="random", both=True):
    """A rank-three factorisation of a table with missing entries."""
    rng = default_rng(7)
    R = rng.normal(size=(18, 3)) @ rng.normal(size=(3, 12))
    R = R + rng.normal(0, 0.1, R.shape)
    seen = rng.random(R.shape) < 0.8

    def cost(W):
        return np.sum((seen * (W[:18] @ W[18:].T - R)) ** 2) / 2 + np.sum(W**2) / 20

    def gradient(W):
        E = seen * (W[:18] @ W[18:].T - R)
        items = E.T @ W[:18] + W[18:] / 10 if both else np.zeros((12, 3))
        return np.vstack([E @ W[18:] + W[:18] / 10, items])

    start = rng.normal(0, 0.3, (30, 3)) if init == "random" else np.full((30, 3), init)
    method = gd.HeavyBall(0.01)
    return gd.minimize(gd.Function(cost, gradient), method, start, max_steps=1000)


def deliveries(decay=True):
    """The 80th percentile of delivery time, by the pinball loss."""
    rng = default_rng(8)
    X = gd.add_intercept(rng.normal(size=(70, 3)))
    y = X @ np.array([4.0, 1.5, -1.0, 0.5]) + rng.exponential(0.3, 70)

    def cost(w):
        r = y - X @ w
        return np.mean(np.maximum(0.8 * r, -0.2 * r))

    method = gd.GradientDescent(gd.ExponentialDecay(1.5, 80) if decay else 1.5)
    return gd.minimize(gd.Function(cost), method, np.zeros(4), max_steps=1000)


def staircase(rounding=0.05):
    """Total-variation denoising, with the corners rounded off."""
    y = np.repeat([0.0, 1.0, 0.3], 12) + default_rng(9).normal(0, 0.15, 36)

    def cost(u):
        d = u[1:] - u[:-1]
        size = np.sqrt(d**2 + rounding**2) - rounding if rounding else np.abs(d)
        return np.sum((u - y) ** 2) / 2 + 0.6 * np.sum(size)

    return gd.minimize(gd.Function(cost), gd.GradientDescent(0.03), y, max_steps=700)


def geyser(means=(-1.0, 4.0), stable=True):
    """A mixture of two normals of one known width, with a stray reading."""
    rng = default_rng(10)
    x = np.concatenate([rng.normal(-2, 0.5, 300), rng.normal(2, 0.5, 300), [22.0]])

    def cost(mu):
        z = -2 * (x[:, None] - mu) ** 2
        total = logsumexp(z, axis=1) if stable else np.log(np.sum(np.exp(z), axis=1))
        return -np.mean(total)

    def gradient(mu):
        d = x[:, None] - mu
        return -4 * np.mean(gd.softmax(-2 * d**2) * d, axis=0)

    f = gd.Function(cost, gradient)
    return gd.minimize(f, gd.GradientDescent(0.1), means, max_steps=150)


def returns(normaliser=True, rate=0.03):
    """The mean and log volatility of a normal model, each linear in one input."""
    rng = default_rng(11)
    x = rng.normal(size=200)
    y = 0.5 + x + np.exp(0.3 + 0.4 * x) * rng.normal(size=200)

    def cost(w):
        s = w[2] + w[3] * x
        misfit = ((y - w[0] - w[1] * x) * np.exp(-s)) ** 2 / 2
        return np.mean(misfit + (s if normaliser else 0))

    return gd.minimize(gd.Function(cost), gd.Adam(rate), np.zeros(4), max_steps=800)


def league(clear=True, assign=True, rate=1.0):
    """Bradley-Terry strengths, by the user's own optimiser."""
    rng = default_rng(12)
    home = rng.integers(0, 10, 300)
    X = np.eye(10)[home] - np.eye(10)[(home + rng.integers(1, 10, 300)) % 10]
    won = rng.random(300) < gd.sigmoid(X @ rng.normal(size=10))
    f = gd.Logistic(X[:, 1:], won)
    return gd.minimize(f, Momentum(rate, clear, assign), max_steps=900)


def beacons(metres=1.0, chain=True):
    """A position and a clock offset from ranges to seven beacons."""
    rng = default_rng(13)
    B = rng.uniform(-6, 6, (7, 2))
    ranges = np.linalg.norm(B - [1.5, -2.0], axis=1) + 0.7 + rng.normal(0, 0.05, 7)

    def cost(w):
        d = np.sqrt(np.sum((w[:2] - B) ** 2, axis=1))
        return np.mean((d + metres * w[2] - ranges) ** 2)

    def gradient(w):
        d = np.linalg.norm(w[:2] - B, axis=1)
        r = 2 * (d + metres * w[2] - ranges) / 7
        return np.append((r / d if chain else r) @ (w[:2] - B), metres * r.sum())

    method = gd.Backtracking()
    return gd.minimize(gd.Function(cost, gradient), method, np.zeros(3), max_steps=200)


def _network(sizes, activation, gain, bias, seed):
    """Return a start, and the function from flat weights and inputs to outputs."""
    rng = default_rng(seed)
    shapes = list(pairwise(sizes))
    parts = [(gain * rng.normal(size=m * n) / m**0.5, [bias] * n) for m, n in shapes]

    def forward(w, h):
        at = 0
        for i, (m, n) in enumerate(shapes):
            W, b = w[at : at + m * n], w[at + m * n : at + m * n + n]
            h = (activation(h) if i else h) @ W.reshape(m, n) + b
            at += m * n + n
        return h

    return np.concatenate([p for pair in parts for p in pair]), forward


def _relu(z):
    return np.maximum(z, 0)


def _sigmoid(z):
    return (1 + np.tanh(z / 2)) / 2


def surface(bias=0.1, flatten=True, rate=0.02, batch_size=None):
    """A ReLU network for a curved surface."""
    X = default_rng(14).uniform(-1, 1, (128, 2))
    y = np.sin(2.5 * X[:, 0]) * X[:, 1] + X[:, 0] ** 2
    start, forward = _network([2, 20, 1], _relu, 1.0, bias, 15)

    def cost(w, X, y):
        out = forward(w, X)
        return np.mean(((out[:, 0] if flatten else out) - y) ** 2)

    f = gd.Function(cost, data=(X, y))
    method = gd.Adam(gd.ExponentialDecay(rate, 250))
    return gd.minimize(f, method, start, max_steps=700, batch_size=batch_size)


def rings(twice=False, constant=None):
    """A classifier of three rings that overlap a little, with weight decay."""
    rng = default_rng(16)
    Y = np.eye(3)[np.arange(150) % 3]
    radius = Y @ np.array([0.3, 1.1, 1.9]) + rng.normal(0, 0.17, 150)
    angle = rng.uniform(0, 2 * np.pi, 150)
    X = (radius * np.array([np.cos(angle), np.sin(angle)])).T
    start, forward = _network([2, 10, 3], np.tanh, 1.0, 0.0, 17)

    def cost(w):
        z = forward(w, X)
        if twice:
            z = np.exp(z - logsumexp(z, axis=1, keepdims=True))
        return np.mean(logsumexp(z, axis=1) - np.sum(Y * z, axis=1)) + 2e-4 * w @ w

    start = start if constant is None else np.full_like(start, constant)
    return gd.minimize(gd.Function(cost), gd.HeavyBall(0.35), start, max_steps=450)


def tower(activation=np.tanh, gain=1.0):
    """Eight narrow hidden layers, trained with momentum."""
    X = default_rng(18).normal(size=(64, 3))
    y = np.tanh(X[:, :1] * 2 - X[:, 1:2]) + 0.4 * np.abs(X[:, 2:])
    start, forward = _network([3, *[8] * 8, 1], activation, gain, 0.0, 19)
    f = gd.Function(lambda w: np.mean((forward(w, X) - y) ** 2))
    return gd.minimize(f, gd.HeavyBall(0.02), start, max_steps=350)


def memory(gain=0.5):
    """A small recurrent network that learns a fading sum of its inputs."""
    rng = default_rng(20)
    X = rng.normal(size=(40, 20))
    y = X @ (0.5 * 0.7 ** np.arange(20)[::-1])
    start = rng.normal(size=(8, 6)) / 6**0.5
    start[:6] *= gain

    def cost(W):
        h = np.zeros((40, 6))
        A, b = W[:6], W[6]
        for t in range(20):
            h = h @ A + X[:, t, None] * b
        return np.mean((h @ W[7] - y) ** 2)

    return gd.minimize(gd.Function(cost), gd.HeavyBall(0.02), start, max_steps=130)


def _case(truth, builder, *also, **settings):
    """Name a case by its builder and its settings."""
    words = [builder.__name__]
    for key, value in settings.items():
        if isinstance(value, gd.Optimizer):
            value = type(value).__name__
        words.append(f"{key}={getattr(value, '__name__', value)}".replace(" ", ""))
    return Case("-".join(words), truth, partial(builder, **settings), also)


CASES = [
    _case("sound", cooling),
    _case("sound", cooling, method=gd.LBFGS()),
    _case("sound", spectrum),
    _case("sound", rents),
    _case("sound", claims),
    _case("sound", screening),
    _case("sound", cultivars),
    _case("sound", cultivars, method=gd.LBFGS()),
    _case("sound", ratings),
    _case("sound", deliveries),
    _case("sound", staircase),
    _case("sound", geyser),
    _case("sound", returns),
    _case("sound", league),
    _case("sound", beacons),
    _case("sound", surface),
    _case("sound", surface, batch_size=32),
    _case("sound", rings),
    _case("sound", tower),
    _case("sound", memory),
    _case("step-too-large", rents, rate=1.0),
    _case("step-too-large", spectrum, "plateau", rate=8.0),
    _case("step-too-large", league, rate=60.0),
    _case("step-too-small", cooling, rate=2e-4),
    _case("step-too-small", returns, rate=1e-4),
    _case("step-too-small", surface, rate=2e-5),
    _case("poor-scaling", rents, standard=False),
    _case("poor-scaling", beacons, metres=300.0),
    _case("poor-scaling", claims, scale=100.0),
    _case("collinear", rents, overlap=0.999),
    _case("wrong-gradient", cooling, sign=1),
    _case("wrong-gradient", screening, sign=-1),
    _case("wrong-gradient", beacons, chain=False),
    _case("noise-floor", claims, "step-too-large", decay=False),
    _case("unshuffled", claims, shuffle=False),
    _case("unshuffled", cultivars, shuffle=False),
    _case("non-smooth", deliveries, "step-too-large", decay=False),
    _case("non-smooth", staircase, rounding=0.0),
    _case("separable", screening, "no-minimum", ridge=0.0),
    _case("separable", cultivars, "no-minimum", spread=4.0),
    _case("saddle", ratings, "symmetric-start", init=0.0),
    _case("saddle", geyser, "symmetric-start", means=(0.0, 0.0)),
    _case("plateau", spectrum, centre=26.0),
    _case("plateau", cooling, guess=60.0),
    _case("no-minimum", returns, normaliser=False),
    _case("unstable-formula", screening, naive=True),
    _case("unstable-formula", geyser, stable=False),
    _case("shape-mismatch", rents, column=True),
    _case("shape-mismatch", surface, flatten=False),
    _case("dead-units", surface, bias=-3.0),
    _case("symmetric-start", ratings, "saddle", init=0.1),
    _case("symmetric-start", rings, constant=0.3),
    _case("vanishing-gradients", tower, "plateau", activation=_sigmoid),
    _case("vanishing-gradients", tower, "plateau", gain=0.2),
    _case("exploding-gradients", memory, gain=1.6),
    _case("gradients-not-cleared", league, clear=False),
    _case("not-updated", league, assign=False),
    _case("not-updated", ratings, "wrong-gradient", both=False),
    _case("double-softmax", cultivars, twice=True),
    _case("double-softmax", rings, twice=True),
]
