"""Costs given to ``minimize``. A builder's defaults are sound."""

from dataclasses import dataclass
from functools import partial

import autograd.numpy as anp
import numpy as np
from autograd.scipy.special import gammaln, logsumexp
from sklearn import datasets

import gdlab as gd
from tests.diagnosis.blind.case import Case

CASES = []


def add(build, label="", truth="sound", also=(), **changes):
    name = f"{build.__name__}-{label}".strip("-").replace("_", "-")
    CASES.append(Case(name, truth, partial(build, **changes), also))


def standardized(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


def unflatten(w, shapes):
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    return [
        w[end - np.prod(shape) : end].reshape(shape)
        for shape, end in zip(shapes, ends, strict=True)
    ]


def enzyme(right=True, lr=0.6):
    s = np.repeat([0.1, 0.25, 0.5, 1, 2, 4, 8], 4)
    v = 2.2 * s / (0.7 + s) + np.random.default_rng(21).normal(0, 0.04, s.size)

    def sse(p):
        return np.mean((p[0] * s / (p[1] + s) - v) ** 2)

    def slopes(p):
        r = 2 * (p[0] * s / (p[1] + s) - v)
        by_km = -p[0] * s / (p[1] + s) ** 2 if right else p[0] / (p[1] + s)
        return np.array([np.mean(r * s / (p[1] + s)), np.mean(r * by_km)])

    cost = gd.Function(sse, gradient=slopes)
    return gd.minimize(cost, gd.GradientDescent(lr), [1.0, 1.5], max_steps=400)


add(enzyme)
add(enzyme, "quotient-rule", "wrong-gradient", right=False, lr=0.05)
add(enzyme, "cautious", "step-too-small", lr=3e-4)


def adoption(guess=(1.0, 0.5, 2008.0), column=False):
    year = np.arange(1995.0, 2025)
    share = 0.85 / (1 + np.exp(-0.4 * (year - 2010)))
    share += np.random.default_rng(22).normal(0, 0.015, 30)

    def misfit(p, year, share):
        curve = p[0] * (1 + anp.tanh(p[1] * (year - p[2]) / 2)) / 2
        return anp.mean(anp.square(curve - share))

    cost = gd.Function(misfit, data=[year[:, None] if column else year, share])
    return gd.minimize(cost, gd.Adam(0.05), guess, max_steps=500)


add(adoption)
add(adoption, "ones", "plateau", guess=(1.0, 1.0, 1.0))
add(adoption, "column", "shape-mismatch", column=True)


def lifetimes(lr=0.2):
    rng = np.random.default_rng(23)
    t = 3 * rng.weibull(1.7, 150)
    failed, t = (t < 4).astype(float), np.minimum(t, 4)

    def weibull(p, t, failed):
        z = anp.exp(p[0]) * (anp.log(t) - p[1])
        return anp.mean(anp.exp(z) - failed * (p[0] + z - anp.log(t)))

    cost = gd.Function(weibull, data=(t, failed))
    return gd.minimize(cost, gd.GradientDescent(lr), [0, 0.5], max_steps=300)


add(lifetimes)
add(lifetimes, "bouncing", "step-too-large", lr=1.3)


def rainfall(sign=-1):
    x = np.random.default_rng(24).gamma(2.5, 1.5, 250)

    def gamma(p):
        a, b = anp.exp(p)
        density = a * p[1] - gammaln(a) + (a - 1) * anp.log(x) - b * x
        return sign * anp.mean(density)

    return gd.minimize(gd.Function(gamma), gd.Adam(0.03), [0.0, 0.0], max_steps=500)


add(rainfall)
add(rainfall, "likelihood-not-negated", "no-minimum", sign=1)


def mixture(means=(-1.0, 1.0)):
    rng = np.random.default_rng(25)
    x = np.append(rng.normal(-1.5, 1, 90), rng.normal(3, 1, 110))

    def nll(mu):
        return -anp.mean(logsumexp(-0.5 * (x[:, None] - mu) ** 2, axis=1)) + 1.612

    return gd.minimize(gd.Function(nll), gd.GradientDescent(0.5), means, max_steps=200)


add(mixture)
add(mixture, "equal-means", "saddle", ("symmetric-start",), means=(0.0, 0.0))


def completion(masked=True, scale=0.5, lr=0.01):
    rng = np.random.default_rng(26)
    seen = rng.random((20, 15)) < 0.6
    M = seen * (rng.uniform(0.5, 1.5, (20, 3)) @ rng.uniform(0.3, 1.5, (3, 15)))

    def cost(w):
        U, V = unflatten(w, [(20, 3), (3, 15)])
        return np.sum((seen * (U @ V - M)) ** 2) / 2 + 0.25 * w @ w

    def gradient(w):
        U, V = unflatten(w, [(20, 3), (3, 15)])
        E = (U @ V - M) * (seen if masked else 1)
        return np.append(E @ V.T, U.T @ E) + 0.5 * w

    w = scale * rng.random(105)
    method = gd.HeavyBall(lr, 0.9)
    return gd.minimize(gd.Function(cost, gradient), method, w, max_steps=600)


add(completion)
add(completion, "mask-forgotten", "wrong-gradient", masked=False)
add(completion, "zeros", "saddle", ("symmetric-start",), scale=0)


def league(unbeaten=False):
    rng = np.random.default_rng(27)
    pairs = np.array([rng.choice(6, 2, replace=False) for _ in range(120)])
    X = np.eye(6)[pairs[:, 0]] - np.eye(6)[pairs[:, 1]]
    won = np.sign(X @ np.linspace(-1, 1, 6) + rng.logistic(size=120))
    if unbeaten:
        won = np.where(X[:, 5] != 0, X[:, 5], won)

    def bradley_terry(skill):
        return anp.mean(anp.log1p(anp.exp(-won * (X[:, 1:] @ skill))))

    cost = gd.Function(bradley_terry)
    return gd.minimize(cost, gd.Nesterov(2.0, 0.8), np.zeros(5), max_steps=400)


add(league)
add(league, "unbeaten-team", "separable", ("no-minimum",), unbeaten=True)


def tumours(raw=False, lr=1.0, rows=569, columns=(0, 1, 4, 23)):
    X, y = datasets.load_breast_cancer(return_X_y=True)
    X = X[:, list(columns)] if raw else standardized(X[:, list(columns)])
    keep = np.random.default_rng(28).permutation(569)[:rows]
    cost = gd.Logistic(gd.add_intercept(X[keep]), y[keep])
    return gd.minimize(cost, gd.HeavyBall(lr, 0.95), max_steps=600)


add(tumours, lr=4.0)
add(tumours, "raw", "poor-scaling", raw=True, lr=3e-6)
add(tumours, "wide", "separable", rows=60, columns=range(30))


def calibration(orthogonal=True):
    x = np.linspace(1, 2, 70)
    y = np.sin(6 * x) + np.random.default_rng(29).normal(0, 0.05, 70)
    X = standardized(np.vander(x, 5)[:, :-1])
    X = np.linalg.qr(X)[0] * np.sqrt(70) if orthogonal else X
    cost = gd.Function(lambda w: anp.mean((w[0] + anp.dot(X, w[1:]) - y) ** 2) / 2)
    return gd.minimize(cost, gd.GradientDescent(0.4), np.zeros(5), max_steps=500)


add(calibration, "powers", "collinear", orthogonal=False)


def sensor(lr=None, batch=10, drift=False, overlap=False, units=1):
    rng = np.random.default_rng(30)
    X = rng.normal(size=(300, 4))
    if overlap:
        X[:, 3] = (X[:, 0] + X[:, 1]) / np.sqrt(2) + 0.01 * X[:, 3]
    y = 100 + X @ [1, -2, 0.5, 1.5] + rng.normal(0, 1.5, 300)
    if overlap:
        y += 200 * (X[:, 3] - (X[:, 0] + X[:, 1]) / np.sqrt(2))
    if drift:
        X, y = X[np.argsort(y)], np.sort(y)
    X[:, 2] *= units
    cost = gd.Function(
        lambda w, A, b: np.mean((A @ w - b) ** 2) / 2,
        lambda w, A, b: A.T @ (A @ w - b) / len(b),
        data=(gd.add_intercept(X), y),
    )
    method = gd.GradientDescent(lr or gd.ExponentialDecay(0.2, 70))
    return gd.minimize(
        cost, method, np.zeros(5), max_steps=600, batch_size=batch, shuffle=not drift
    )


add(sensor)
add(sensor, "single-rows", "noise-floor", lr=0.2, batch=1)
add(sensor, "sorted", "unshuffled", lr=0.1, drift=True)
add(sensor, "redundant", "collinear", lr=0.5, batch=None, overlap=True)
add(sensor, "decays-too-soon", "step-too-small", lr=gd.ExponentialDecay(0.05, 10))
add(sensor, "millivolts", "poor-scaling", lr=1e-6, batch=None, units=1000)


def spam(lr=None, batch=8, ordered=False):
    rng = np.random.default_rng(31)
    y = np.repeat([0, 1, 2], 64)
    X = gd.add_intercept(rng.normal(size=(192, 3)) + 1.2 * np.eye(3)[y])

    def entropy(W, X, y):
        z = anp.dot(X, W)
        return anp.mean(logsumexp(z, axis=1) - z[np.arange(len(y)), y])

    return gd.minimize(
        gd.Function(entropy, data=(X, y)),
        gd.Adam(lr or gd.ExponentialDecay(0.1, 70)),
        np.zeros((4, 3)),
        max_steps=480,
        batch_size=batch,
        shuffle=not ordered,
    )


add(spam)
add(spam, "by-class", "unshuffled", lr=0.2, ordered=True)
add(spam, "fixed-rate", "noise-floor", lr=0.25, batch=3)


def sparse(lr=0.4, proximal=True):
    rng = np.random.default_rng(32)
    X = gd.add_intercept(rng.normal(size=(80, 14)))
    y = X[:, :3] @ [2, -1, 1.5] + rng.normal(0, 0.3, 80)
    if proximal:
        cost = gd.Penalized(gd.LeastSquares(X, y), gd.L1(0.4))
        return gd.minimize(cost, gd.ProximalGradient(lr), max_steps=300)
    cost = gd.Function(
        lambda w: anp.mean((X @ w - y) ** 2) / 2 + 0.4 * anp.sum(anp.abs(w[1:]))
    )
    return gd.minimize(cost, gd.GradientDescent(lr), np.zeros(15), max_steps=300)


add(sparse)
add(sparse, "subgradient", "non-smooth", proximal=False)


def enclosing_circle(method=None):
    points = np.random.default_rng(33).normal([3, -1], 1, (25, 2))
    cost = gd.Function(lambda c: anp.max(anp.sqrt(anp.sum((points - c) ** 2, axis=1))))
    method = method or gd.GradientDescent(gd.ExponentialDecay(0.5, 40))
    return gd.minimize(cost, method, [0, 0], max_steps=500)


add(enclosing_circle, "fixed-rate", "non-smooth", method=gd.GradientDescent(0.4))


@dataclass
class Rprop(gd.Optimizer):
    first_move: float = 0.1

    def start(self, objective, theta):
        return np.full(theta.shape, self.first_move), np.zeros(theta.shape)

    def update(self, objective, point, state, k):
        sizes, before = state
        signs = np.sign(point.gradient)
        sizes = sizes * np.select(
            [signs * before > 0, signs * before < 0], [1.2, 0.5], 1
        )
        return point.theta - sizes * signs, (sizes, signs)


@dataclass
class Averaged(gd.Optimizer):
    alpha: float
    direction: int = -1

    def update(self, objective, point, state, k):
        mean = point.gradient if k == 0 else 0.7 * state + 0.3 * point.gradient
        return point.theta + self.direction * self.alpha * mean, mean


def beacon(method=None):
    masts = np.array([[0, 0], [10, 0], [0, 10], [10, 10], [5, -3.0]])
    ranges = np.linalg.norm(masts - [3, 6], axis=1)
    ranges += np.random.default_rng(34).normal(0, 0.1, 5)

    def misfit(p):
        return anp.sum((anp.sqrt(anp.sum((masts - p) ** 2, axis=1)) - ranges) ** 2)

    return gd.minimize(gd.Function(misfit), method or Rprop(), [7, 2], max_steps=200)


add(beacon)
add(beacon, "overshoots", "step-too-large", method=Averaged(4.0))
add(beacon, "crawls", "step-too-small", method=Averaged(1e-4))


def chain(pinned=True, lr=0.02):
    def energy(h):
        nodes = anp.concatenate([[0.0], h, [1.0]]) if pinned else h
        return 10 * anp.sum((nodes[1:] - nodes[:-1]) ** 2) + 0.98 * anp.sum(h)

    method = gd.HeavyBall(lr, 0.7)
    return gd.minimize(
        gd.Function(energy), method, np.linspace(0, 1, 12), max_steps=400
    )


add(chain)
add(chain, "unpinned", "no-minimum", pinned=False)
add(chain, "stiff", "step-too-large", lr=0.045)


def choices(shifted=True):
    rng = np.random.default_rng(35)
    price = 400 + rng.normal(size=(150, 3))
    quality = rng.normal(size=(150, 3))
    chosen = np.argmax(quality - 2.5 * price + rng.gumbel(size=(150, 3)), axis=1)

    def logit(b):
        utility = b[0] * price + b[1] * quality
        if shifted:
            utility = utility - anp.max(utility, axis=1, keepdims=True)
        shares = anp.exp(utility) / anp.sum(anp.exp(utility), axis=1, keepdims=True)
        return -anp.mean(anp.log(shares[np.arange(150), chosen]))

    def slopes(b):
        features = np.stack([price, quality], axis=2)
        utility = features @ b
        e = np.exp(utility - shifted * utility.max(axis=1, keepdims=True))
        expected = np.einsum("ij,ijk->ik", e / e.sum(axis=1, keepdims=True), features)
        return np.mean(expected - features[np.arange(150), chosen], axis=0)

    cost = gd.Function(logit, slopes)
    return gd.minimize(cost, gd.GradientDescent(0.8), [0, 0], max_steps=500)


add(choices)
add(choices, "underflow", "unstable-formula", shifted=False)


def wine_net(gate=True, scale=0.3, lr=0.2, bias=0.0):
    X, y = datasets.load_wine(return_X_y=True)
    shapes = [(13, 10), (10,), (10, 3), (3,)]

    def forward(w, X):
        W, b, V, c = unflatten(w, shapes)
        h = np.maximum(X @ W + b, 0)
        return h, h @ V + c - logsumexp(h @ V + c, axis=1, keepdims=True), V

    def loss(w, X, Y):
        return -np.sum(Y * forward(w, X)[1]) / len(X) + 0.002 * w @ w

    def backprop(w, X, Y):
        h, log_p, V = forward(w, X)
        dz = (np.exp(log_p) - Y) / len(X)
        dh = dz @ V.T * (h > 0 if gate else h <= 0)
        parts = [X.T @ dh, dh.sum(0), h.T @ dz, dz.sum(0)]
        return np.concatenate([part.ravel() for part in parts]) + 0.004 * w

    w = scale * np.random.default_rng(36).normal(size=173)
    w[130:140] += bias
    cost = gd.Function(loss, backprop, data=(standardized(X), np.eye(3)[y]))
    return gd.minimize(cost, gd.GradientDescent(lr), w, max_steps=400)


add(wine_net)
add(wine_net, "gate-reversed", "wrong-gradient", gate=False)
add(wine_net, "zeros", "symmetric-start", ("dead-units", "saddle"), scale=0)
add(wine_net, "negative-biases", "dead-units", bias=-8.0)


def wave_net(depth=2, sigmoid=False, scale=0.6, column=True, lr=0.03):
    rng = np.random.default_rng(37)
    x = rng.uniform(-2, 2, (60, 1))
    y = np.sin(2 * x) + rng.normal(0, 0.05, x.shape)
    shapes = [(2, 6), *[(7, 6)] * (depth - 1), (7, 1)]

    def loss(w, h, y):
        *hidden, last = unflatten(w, shapes)
        for W in hidden:
            z = anp.dot(h, W[1:]) + W[0]
            h = 1 / (1 + anp.exp(-z)) if sigmoid else anp.tanh(z)
        return anp.mean((anp.dot(h, last[1:]) + last[0] - y) ** 2)

    w = scale * rng.normal(size=sum(a * b for a, b in shapes))
    cost = gd.Function(loss, data=(x, y if column else y.ravel()))
    return gd.minimize(cost, gd.HeavyBall(lr, 0.9), w, max_steps=800 // max(depth, 2))


add(wave_net)
add(wave_net, "flat-targets", "shape-mismatch", column=False)
add(
    wave_net,
    "deep",
    "vanishing-gradients",
    ("plateau",),
    depth=6,
    sigmoid=True,
    scale=0.2,
)
