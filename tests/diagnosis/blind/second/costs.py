"""Runs of ``gdlab.minimize``. Each builder is sound with its defaults."""

from functools import partial

import autograd.numpy as anp
import numpy as np
from autograd.scipy.special import gammaln, logsumexp
from sklearn.datasets import load_iris, load_wine, make_moons

import gdlab
from gdlab import Adam, Function, GradientDescent, HeavyBall, minimize
from tests.diagnosis.blind.case import Case


class Lion(gdlab.Optimizer):
    """Steps by the sign of a running mean, with a size that fades."""

    def __init__(self, size, fade):
        self.size, self.fade = size, fade

    def start(self, objective, theta):
        return np.zeros_like(theta)

    def update(self, objective, point, state, k):
        direction = np.sign(0.5 * state + 0.5 * point.gradient)
        state = 0.8 * state + 0.2 * point.gradient
        return point.theta - self.size * self.fade**k * direction, state


class Midpoint(gdlab.Optimizer):
    """Gradient flow, integrated by the midpoint rule."""

    def __init__(self, dt):
        self.dt = dt

    def update(self, objective, point, state, k):
        half = point.theta - self.dt / 2 * point.gradient
        return point.theta - self.dt * objective.gradient(half), state


def standard(X):
    return (X - X.mean(0)) / X.std(0)


def enzyme(rate=0.5, sign=-1, column=False):
    """Michaelis-Menten kinetics, with the derivatives worked by hand."""
    rng = np.random.default_rng(1)
    s = np.geomspace(0.05, 8, 40)
    v = 2.4 * s / (0.7 + s) + rng.normal(0, 0.06, 40)

    def cost(p, s, v):
        return anp.mean((p[0] * s / (p[1] + s) - v) ** 2)

    def gradient(p, s, v):
        q = s / (p[1] + s)
        r = 2 * (p[0] * q - v)
        return np.array([np.mean(r * q), sign * np.mean(r * p[0] * q / (p[1] + s))])

    if column:
        objective = Function(cost, data=(s, v[:, None]))
    else:
        objective = Function(cost, gradient, data=(s, v))
    return minimize(objective, GradientDescent(rate), [1.0, 1.0], max_steps=500)


def spectral_line(centre=1.0, rate=0.05):
    rng = np.random.default_rng(2)
    x = np.linspace(-10, 10, 160)
    y = 3 * np.exp(-((x - 1.8) ** 2) / 1.3) + rng.normal(0, 0.08, 160)

    def cost(p):
        peak = p[0] * anp.exp(-0.5 * ((x - p[1]) / anp.exp(p[2])) ** 2)
        return anp.mean((peak - y) ** 2)

    return minimize(Function(cost), Adam(rate), [1.0, centre, 0.0], max_steps=350)


def dose_response(midpoint=0.0, dt=2.0):
    rng = np.random.default_rng(3)
    dose = np.repeat(np.linspace(-3, 3, 13), 4)
    effect = 1 / (1 + np.exp(-1.6 * (dose - 0.6))) + rng.normal(0, 0.03, 52)

    def cost(p):
        curve = 0.5 + 0.5 * anp.tanh(p[0] * (dose - p[1]))
        return anp.mean((curve - effect) ** 2)

    return minimize(Function(cost), Midpoint(dt), [1.0, midpoint], max_steps=250)


def claims(rate=0.15, raw_units=False, exposure_in_gradient=True):
    """Poisson regression with an exposure."""
    rng = np.random.default_rng(4)
    X = gdlab.add_intercept(rng.normal(size=(300, 3)))
    t = rng.uniform(0.5, 3, 300)
    n = rng.poisson(t * np.exp(X @ [0.3, 0.2, -0.4, 0.4]))
    if raw_units:
        X[:, 1] *= 400

    def nll(w, X, t, n):
        return np.mean(t * np.exp(X @ w) - n * (X @ w))

    def score(w, X, t, n):
        mean = np.exp(X @ w) * (t if exposure_in_gradient else 1)
        return X.T @ (mean - n) / len(n)

    objective = Function(nll, score, data=(X, t, n))
    return minimize(objective, GradientDescent(rate), np.zeros(4), max_steps=400)


def waiting_times(rate=0.25):
    """The likelihood of a gamma distribution, in log shape and log rate."""
    x = np.random.default_rng(5).gamma(2.0, 1.5, 200)

    def nll(p):
        a, b = anp.exp(p[0]), anp.exp(p[1])
        return gammaln(a) - a * p[1] - anp.mean((a - 1) * np.log(x) - b * x)

    method = GradientDescent(rate)
    return minimize(Function(nll), method, [0.0, 0.0], max_steps=300)


def lifetimes(sign=-1, fade=0.96, size=0.1):
    """A Weibull likelihood with censoring."""
    t = 2 * np.random.default_rng(6).weibull(1.7, 250)
    seen, t = t < 3, np.minimum(t, 3)

    def cost(p):
        z = anp.exp(p[0]) * (np.log(t) - p[1])
        return sign * anp.mean(seen * (p[0] + z - np.log(t)) - anp.exp(z))

    return minimize(Function(cost), Lion(size, fade), [0.0, 0.0], max_steps=350)


def mixture(means=(-0.5, 0.5), outlier=False):
    """The means of two Gaussians of known width."""
    rng = np.random.default_rng(7)
    x = np.r_[rng.normal(-2, 1, 100), rng.normal(3, 1, 100)]
    if outlier:
        x[0] = -12

    def nll(mu):
        logs = -0.5 * (x[:, None] - mu) ** 2
        return -anp.mean(logsumexp(logs, axis=1))

    return minimize(Function(nll), GradientDescent(0.5), means, max_steps=200)


def ratings(scale=0.3, rate=0.02, masked=True):
    """Matrix completion at rank two."""
    rng = np.random.default_rng(8)
    R = rng.normal(size=(18, 2)) @ rng.normal(size=(2, 14))
    known = rng.random(R.shape) < 0.65
    R = known * (R + rng.normal(0, 0.1, R.shape))

    def cost(W):
        error = known * (W[:18] @ W[18:].T - R)
        return 0.5 * np.sum(error**2) + 0.05 * np.sum(W**2)

    def gradient(W):
        error = (W[:18] @ W[18:].T - R) * (known if masked else 1)
        return np.vstack([error @ W[18:], error.T @ W[:18]]) + 0.1 * W

    start = scale * rng.normal(size=(32, 2))
    method = HeavyBall(rate, 0.8)
    return minimize(Function(cost, gradient), method, start, max_steps=600)


def cities(flat=False):
    """Recover a map from squared distances."""
    rng = np.random.default_rng(9)
    true = rng.normal(size=(10, 2))

    def squares(P):
        return anp.sum((P[:, None] - P[None]) ** 2, axis=2)

    D = squares(true)
    start = rng.normal(size=(10, 2)) * [1, 0 if flat else 1]
    stress = Function(lambda P: anp.mean((squares(P) - D) ** 2))
    return minimize(stress, HeavyBall(0.03, 0.7), start, max_steps=300)


def iris(overlap=True):
    """Logistic regression of one iris species against another."""
    X, y = load_iris(return_X_y=True)
    rows = y > 0 if overlap else y < 2
    X = gdlab.add_intercept(standard(X[rows, :2]))
    y = 1.0 * (y[rows] == 1)

    def cost(w, X, y):
        z = X @ w
        return anp.mean(anp.logaddexp(0, z) - y * z)

    objective = Function(cost, data=(X, y))
    return minimize(objective, GradientDescent(1.0), np.zeros(3), max_steps=400)


def league(unbeaten=False):
    """Bradley-Terry strengths, with the first team fixed at zero."""
    rng = np.random.default_rng(10)
    a, b = np.tile(np.triu_indices(6, 1), 8)
    skill = rng.normal(0, 0.7, 6)
    chance = a < b if unbeaten else gdlab.sigmoid(skill[a] - skill[b])
    won = np.where(rng.random(len(a)) < chance, 1, -1)
    X = (np.eye(6)[a] - np.eye(6)[b])[:, 1:] * won[:, None]
    cost = Function(lambda s: anp.mean(anp.logaddexp(0, -X @ s)))
    return minimize(cost, gdlab.Nesterov(3.0, 0.8), np.zeros(5), max_steps=300)


def houses(units=(1, 1, 1), twin=False, rate=0.2, column=False):
    rng = np.random.default_rng(11)
    X = rng.normal(size=(120, 3))
    y = 5 + X @ [3, -2, 1.5] + rng.normal(0, 0.3, 120)
    if twin:
        X[:, 1] = X[:, 0] + 0.01 * X[:, 1]
    X = X * units
    y = y[:, None] if column else y
    cost = Function(lambda w: anp.mean((w[0] + X @ w[1:] - y) ** 2))
    return minimize(cost, GradientDescent(rate), np.zeros(4), max_steps=400)


def calibration(orthogonal=True):
    """A quartic fitted on [1, 2], in Legendre or in standardised plain powers."""
    rng = np.random.default_rng(12)
    x = np.linspace(1, 2, 80)
    y = np.sin(7 * x) + rng.normal(0, 0.05, 80)
    X = np.polynomial.legendre.legvander(2 * x - 3, 4)
    if not orthogonal:
        X = gdlab.add_intercept(standard(x[:, None] ** np.arange(1, 5)))
    return minimize(gdlab.LeastSquares(X, y), GradientDescent(0.4), max_steps=600)


def sensor(rate=0.2, decay=20, batch=20, shuffle=True, noise=0.5):
    """A seasonal regression by minibatches, on rows sorted by the reading."""
    rng = np.random.default_rng(13)
    t = rng.uniform(0, 2 * np.pi, 400)
    X = np.c_[np.ones(400), np.sin(t), np.cos(t)]
    y = X @ [1, 1.5, -0.8] + rng.normal(0, noise, 400)
    order = np.argsort(y)
    objective = Function(
        lambda w, X, y: 0.5 * np.mean((X @ w - y) ** 2),
        lambda w, X, y: X.T @ (X @ w - y) / len(y),
        data=(X[order], y[order]),
    )
    method = GradientDescent(gdlab.InverseDecay(rate, decay) if decay else rate)
    options = {"batch_size": batch, "shuffle": shuffle, "max_steps": 600}
    return minimize(objective, method, np.zeros(3), **options)


def wines(shuffle=True, batch=None, rate=0.5, penalty=0.02):
    """Softmax regression with weight decay, on rows sorted by class."""
    X, y = load_wine(return_X_y=True)
    X = gdlab.add_intercept(standard(X[:, [0, 2]]))

    def cost(W, X, Y):
        z = X @ W
        fit = anp.mean(logsumexp(z, axis=1) - anp.sum(Y * z, axis=1))
        return fit + penalty * anp.sum(W**2)

    objective = Function(cost, data=(X, np.eye(3)[y]))
    options = {"batch_size": batch, "shuffle": shuffle, "max_steps": 300}
    return minimize(objective, GradientDescent(rate), np.zeros((3, 3)), **options)


def depot(smooth=True):
    """The point with the least weighted distance to some shops."""
    shops = np.random.default_rng(14).normal(size=(7, 2))
    weights = np.array([9, 1, 1, 1, 1, 1, 1])

    def cost(p):
        squares = anp.sum((shops - p) ** 2, axis=1)
        return weights @ anp.sqrt(squares + (1.0 if smooth else 0.0))

    return minimize(Function(cost), GradientDescent(0.1), [3.0, 3.0], max_steps=200)


def robust(smooth=True):
    rng = np.random.default_rng(15)
    X = gdlab.add_intercept(rng.normal(size=(60, 2)))
    y = X @ [2, -1, 3] + 0.05 * rng.standard_t(3, 60)
    rho = (lambda r: anp.sqrt(1 + r**2)) if smooth else anp.abs
    cost = Function(lambda w, X, y: anp.mean(rho(X @ w - y)), data=(X, y))
    return minimize(cost, GradientDescent(0.6), np.zeros(3), max_steps=300)


def portfolio(risk=2.0):
    """Return against variance, over unconstrained holdings."""
    returns = np.random.default_rng(16).normal(0.2, 1, (90, 5))
    mean, cov = returns.mean(0), np.cov(returns.T)
    cost = Function(lambda w: risk * (w @ cov @ w) - mean @ w)
    return minimize(cost, GradientDescent(0.03), np.full(5, 0.2), max_steps=250)


def softplus_fit(stable=True):
    """A soft hinge, fitted where its argument runs into the hundreds."""
    rng = np.random.default_rng(17)
    x = np.linspace(-100, 300, 90)
    y = np.logaddexp(0, 3 * x) + rng.normal(0, 3, 90)

    def cost(p):
        z = p[0] * x + 100 * p[1]
        hinge = anp.logaddexp(0, z) if stable else anp.log(1 + anp.exp(z))
        return anp.mean((hinge - y) ** 2) / 1e4

    return minimize(Function(cost), GradientDescent(0.05), [0.5, 0.0], max_steps=500)


def moons(relu=False, scale=0.7, bias=0.0, same=False, rate=0.5, slope=True):
    """One hidden layer, with flat weights and backpropagation by hand."""
    X, y = make_moons(160, noise=0.25, random_state=18)
    X = standard(X)

    def forward(w, X):
        z = X @ w[:24].reshape(2, 12) + w[24:36]
        h = np.maximum(z, 0) if relu else np.tanh(z)
        return h, h @ w[36:48] + w[48]

    def cost(w, X, y):
        out = forward(w, X)[1]
        return np.mean(np.logaddexp(0, out) - y * out) + 5e-4 * w @ w

    def backprop(w, X, y):
        h, out = forward(w, X)
        d = (gdlab.sigmoid(out) - y) / len(y)
        local = h > 0 if relu else 1 - h**2 if slope else h * (1 - h)
        dz = np.outer(d, w[36:48]) * local
        return np.r_[(X.T @ dz).ravel(), dz.sum(0), h.T @ d, d.sum()] + 1e-3 * w

    start = np.random.default_rng(18).normal(0, scale, 49)
    start[24:36] = bias
    if same:
        start[:] = 0.1
    objective = Function(cost, backprop, data=(X, y))
    return minimize(objective, HeavyBall(rate, 0.9), start, max_steps=600)


def deep(depth=1, sigmoid=False, scale=0.5):
    """A stack of layers that learns a sine."""
    x = np.linspace(-2, 2, 40)[:, None]
    y = np.sin(1.5 * x)
    shapes = [(1, 6)] + [(6, 6)] * (depth - 1) + [(6, 1)]
    ends = np.cumsum([0] + [a * b for a, b in shapes])

    def cost(w):
        h = x
        for i, shape in enumerate(shapes):
            z = h @ w[ends[i] : ends[i + 1]].reshape(shape)
            h = 0.5 + 0.5 * anp.tanh(z / 2) if sigmoid else anp.tanh(z)
        return anp.mean((z - y) ** 2)

    start = np.random.default_rng(19).normal(0, scale, ends[-1])
    steps = 400 if depth == 1 else 120
    return minimize(Function(cost), HeavyBall(0.08, 0.9), start, max_steps=steps)


def case(truth, builder, also=(), **changes):
    name = "-".join([builder.__name__, *(f"{k}={v}" for k, v in changes.items())])
    return Case(name, truth, partial(builder, **changes), also)


CASES = [
    case("sound", enzyme),
    case("sound", spectral_line),
    case("sound", dose_response),
    case("sound", claims),
    case("sound", waiting_times),
    case("sound", lifetimes),
    case("sound", mixture, outlier=True),
    case("sound", ratings),
    case("sound", cities),
    case("sound", league),
    case("sound", sensor),
    case("sound", wines),
    case("sound", robust),
    case("sound", portfolio),
    case("sound", moons),
    case("sound", deep),
    case("wrong-gradient", enzyme, sign=1),
    case("wrong-gradient", claims, exposure_in_gradient=False),
    case("wrong-gradient", ratings, masked=False),
    case("wrong-gradient", moons, slope=False),
    case("step-too-large", claims, rate=0.9),
    case("step-too-large", ratings, rate=0.25),
    case("step-too-large", lifetimes, fade=1.0, size=0.6),
    case("step-too-small", waiting_times, rate=3e-4),
    case("step-too-small", spectral_line, rate=1e-4),
    case("step-too-small", dose_response, dt=0.002),
    case("poor-scaling", claims, raw_units=True, rate=2e-6),
    case("poor-scaling", houses, units=(900, 1, 0.2), rate=5e-7),
    case("collinear", houses, twin=True),
    case("collinear", calibration, orthogonal=False),
    case("separable", iris, ("no-minimum",), overlap=False),
    case("separable", league, ("no-minimum",), unbeaten=True),
    case("saddle", cities, ("symmetric-start",), flat=True),
    case("saddle", mixture, ("symmetric-start",), means=(0.0, 0.0)),
    case("unshuffled", wines, shuffle=False, batch=12),
    case("noise-floor", sensor, decay=0, rate=0.7, batch=2),
    case("non-smooth", depot, smooth=False),
    case("non-smooth", robust, smooth=False),
    case("plateau", spectral_line, centre=25.0),
    case("plateau", dose_response, midpoint=12.0),
    case("no-minimum", portfolio, risk=0.0),
    case("no-minimum", lifetimes, sign=1),
    case("unstable-formula", softplus_fit, stable=False),
    case("shape-mismatch", enzyme, column=True, rate=0.05),
    case("shape-mismatch", houses, column=True),
    case("dead-units", moons, relu=True, bias=-5.0),
    case("symmetric-start", moons, ("saddle",), same=True),
    case("vanishing-gradients", deep, ("plateau",), depth=7, sigmoid=True),
]
