"""Fits, likelihoods, energies and small networks, each sound or with one fault.

Every builder is sound with its defaults, and one keyword breaks it. The cases are
model-labelled, and checked against SciPy's optimum or the sound twin.
"""

from functools import partial
from itertools import pairwise

import autograd.numpy as anp
import numpy as np

import gdlab
from tests.diagnosis.blind.case import Case


def log_sum_exp(scores):
    top = anp.max(scores, axis=1, keepdims=True)
    return top + anp.log(anp.sum(anp.exp(scores - top), axis=1, keepdims=True))


def cross_entropy(scores, one_hot):
    return -anp.mean(anp.sum(one_hot * (scores - log_sum_exp(scores)), axis=1))


def with_ones(X):
    return np.column_stack([np.ones(len(X)), X])


class OwnDescent(gdlab.Optimizer):
    """Plain descent that adds each gradient into a buffer, and then clears it."""

    def __init__(self, rate, clear=True):
        self.rate = rate
        self.clear = clear

    def start(self, objective, theta):
        return np.zeros_like(theta)

    def update(self, objective, point, state, k):
        buffer = state + point.gradient
        theta = point.theta - self.rate * buffer
        return theta, np.zeros_like(buffer) if self.clear else buffer


class BlockMomentum(gdlab.Optimizer):
    """Momentum, applied to each of the listed slices of the weights."""

    def __init__(self, rate, blocks):
        self.rate = rate
        self.blocks = blocks

    def start(self, objective, theta):
        return np.zeros_like(theta)

    def update(self, objective, point, state, k):
        velocity = 0.8 * state - self.rate * point.gradient
        theta = point.theta.copy()
        for block in self.blocks:
            theta[block] += velocity[block]
        return theta, velocity


# Curve fits


def cooling(chain_rule=True, rate=0.3):
    """An exponential approach to room temperature, with a gradient by hand."""
    rng = np.random.default_rng(1)
    t = np.linspace(0, 4, 60)
    y = 2.4 * np.exp(-1.3 * t) + 0.7 + rng.normal(0, 0.04, t.size)

    def cost(w, t, y):
        return np.mean((w[0] * np.exp(-w[1] * t) + w[2] - y) ** 2)

    def gradient(w, t, y):
        decay = np.exp(-w[1] * t)
        error = w[0] * decay + w[2] - y
        inner = -t if chain_rule else -1.0
        columns = [decay, w[0] * decay * inner, np.ones_like(t)]
        return 2 * np.array(columns) @ error / t.size

    objective = gdlab.Function(cost, gradient, data=(t, y))
    return gdlab.minimize(objective, gdlab.GradientDescent(rate), [1, 0.5, 0])


def enzyme(unit=1.0):
    """Michaelis–Menten kinetics; a unit of 1000 turns millimolar to micromolar."""
    rng = np.random.default_rng(2)
    substrate = np.repeat([0.1, 0.2, 0.5, 1, 2, 4, 8], 4)
    speed = 1.8 * substrate / (0.9 + substrate) + rng.normal(0, 0.04, 28)

    def cost(w, s, v):
        return anp.mean((w[0] * s / (w[1] + s) - v) ** 2)

    objective = gdlab.Function(cost, data=(unit * substrate, speed))
    return gdlab.minimize(objective, gdlab.GradientDescent(0.8), [1, 2 * unit])


def spectrum(centre=5.5):
    """One spectral line, whose centre has to be guessed."""
    rng = np.random.default_rng(3)
    x = np.linspace(0, 10, 150)
    y = 3 * np.exp(-0.5 * ((x - 6.2) / 0.5) ** 2) + rng.normal(0, 0.05, x.size)

    def cost(w, x, y):
        line = w[0] * anp.exp(-0.5 * ((x - w[1]) / anp.exp(w[2])) ** 2)
        return anp.mean((line - y) ** 2)

    objective = gdlab.Function(cost, data=(x, y))
    method = gdlab.HeavyBall(0.1, momentum=0.8)
    return gdlab.minimize(objective, method, [1, centre, 0], max_steps=600)


def dose_response(column=False):
    """A four-parameter logistic curve; the responses may come as a column."""
    rng = np.random.default_rng(4)
    dose = np.repeat(np.linspace(-3, 3, 12), 4)
    y = 0.2 + 1.6 / (1 + np.exp(-1.8 * (dose - 0.4))) + rng.normal(0, 0.06, 48)

    def cost(w, dose, y):
        curve = w[0] + w[1] / (1 + anp.exp(-w[2] * (dose - w[3])))
        return anp.mean((curve - y) ** 2)

    objective = gdlab.Function(cost, data=(dose, y[:, None] if column else y))
    return gdlab.minimize(objective, gdlab.Adam(0.03), [0, 1, 1, 0], max_steps=800)


def thermometer(orthogonal=True):
    """A calibration polynomial, in Legendre terms or in standardised powers."""
    rng = np.random.default_rng(5)
    x = np.linspace(1, 3, 90)
    y = np.sin(2.5 * x) + 0.5 * x + rng.normal(0, 0.03, x.size)
    if orthogonal:
        terms = np.polynomial.legendre.legvander(x - 2, 5)[:, 1:]
    else:
        terms = x[:, None] ** np.arange(1, 6)
    X = with_ones((terms - terms.mean(axis=0)) / terms.std(axis=0))
    objective = gdlab.LeastSquares(X, y)
    return gdlab.minimize(objective, gdlab.GradientDescent(0.15), max_steps=2000)


# Regressions and likelihoods


def crop_yield(decay=True, shuffle=True):
    """Mini-batch least squares, on rows that were filed in order of yield."""
    rng = np.random.default_rng(6)
    X = with_ones(rng.normal(size=(800, 5)))
    y = X @ [4, 1.2, -0.8, 0.5, 0, 0.3] + rng.normal(0, 1, 800)
    order = np.argsort(y)

    def cost(w, X, y):
        return np.mean((X @ w - y) ** 2) / 2

    def gradient(w, X, y):
        return X.T @ (X @ w - y) / len(y)

    return gdlab.minimize(
        gdlab.Function(cost, gradient, data=(X[order], y[order])),
        gdlab.GradientDescent(gdlab.InverseDecay(0.2, delay=40) if decay else 0.2),
        np.zeros(6),
        batch_size=8,
        shuffle=shuffle,
        max_steps=1000,
    )


def body_fat(rate=0.2, overlap=0.3):
    """Least squares on four girths, which share a part of their variance."""
    rng = np.random.default_rng(7)
    size, own = rng.normal(size=(200, 1)), rng.normal(size=(200, 4))
    girths = np.sqrt(overlap) * size + np.sqrt(1 - overlap) * own
    y = 2 + size[:, 0] + own @ [0.6, -0.5, 0.2, -0.3] + rng.normal(0, 0.4, 200)

    def cost(w, X, y):
        return anp.mean((X @ w - y) ** 2)

    objective = gdlab.Function(cost, data=(with_ones(girths), y))
    method = gdlab.GradientDescent(rate)
    return gdlab.minimize(objective, method, np.zeros(5), max_steps=500)


def insurance_claims(rate=0.2, sign=-1):
    """Poisson regression; a sign of 1 minimises the log-likelihood itself."""
    rng = np.random.default_rng(8)
    X = with_ones(rng.normal(size=(300, 3)))
    counts = rng.poisson(np.exp(X @ [0.8, 0.5, -0.3, 0.2]))

    def cost(w, X, counts):
        return sign * anp.mean(counts * (X @ w) - anp.exp(X @ w))

    objective = gdlab.Function(cost, data=(X, counts))
    method = gdlab.GradientDescent(rate)
    return gdlab.minimize(objective, method, np.zeros(4), max_steps=700)


def loan_default(standardise=True):
    """Logistic regression on age in years, debt ratio and income in pounds."""
    rng = np.random.default_rng(9)
    z = rng.normal(size=(400, 3))
    y = rng.random(400) < 1 / (1 + np.exp(0.7 - z @ [-0.6, 1.5, -0.8]))
    X = with_ones(z if standardise else z * [11, 0.12, 9000])

    def cost(w, X, y):
        return anp.mean(anp.logaddexp(0, X @ w) - y * (X @ w))

    objective = gdlab.Function(cost, data=(X, y.astype(float)))
    method = gdlab.Backtracking(initial=4)
    return gdlab.minimize(objective, method, np.zeros(4), max_steps=120)


def gene_panel(penalty=0.02):
    """Logistic regression with more genes than patients."""
    rng = np.random.default_rng(10)
    X = rng.normal(size=(40, 60))
    y = np.sign(X[:, :4].sum(axis=1) + rng.normal(size=40))

    def cost(w, X, y):
        return anp.mean(anp.logaddexp(0, -y * (X @ w))) + penalty * w @ w

    objective = gdlab.Function(cost, data=(X, y))
    method = gdlab.Nesterov(0.3, momentum=0.9)
    return gdlab.minimize(objective, method, np.zeros(60), max_steps=800)


def pass_mark(stable=True):
    """Logistic regression with a sharp boundary, and scores far to each side."""
    rng = np.random.default_rng(11)
    X = with_ones(rng.normal(size=(500, 2)))
    y = (X @ [2, 18, 9] + rng.logistic(size=500) > 0).astype(float)

    def cost(w, X, y):
        if stable:
            return np.mean(np.logaddexp(0, X @ w) - y * (X @ w))
        p = 1 / (1 + np.exp(-X @ w))
        return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))

    def gradient(w, X, y):
        return X.T @ (1 / (1 + np.exp(-X @ w)) - y) / len(y)

    objective = gdlab.Function(cost, gradient, data=(X, y))
    return gdlab.minimize(objective, gdlab.HeavyBall(3.0), np.zeros(3), max_steps=2000)


def waiting_times(stable=True):
    """A normal mixture; the likelihood is a sum of logs or the log of a product."""
    rng = np.random.default_rng(12)
    x = np.concatenate([rng.normal(0.2, 0.02, 250), rng.normal(0.5, 0.04, 350)])

    def cost(w):
        z = (x[:, None] - w[:2] / 10) / anp.exp(w[2:4])
        shares = anp.array([w[4], 0]) - anp.logaddexp(w[4], 0)
        logs = log_sum_exp(shares - w[2:4] - z**2 / 2 - np.log(2 * np.pi) / 2)
        total = anp.sum(logs) if stable else anp.log(anp.prod(anp.exp(logs)))
        return -total / x.size

    start = [1, 6, -1.5, -1.5, 0]
    return gdlab.minimize(gdlab.Function(cost), gdlab.Adam(0.03), start, max_steps=600)


def delivery_times(decay=True):
    """A median regression, by subgradients of the absolute error."""
    rng = np.random.default_rng(13)
    X = with_ones(rng.normal(size=(45, 3)))
    y = X @ [3, 1, -0.6, 0.4] + 0.1 * rng.standard_t(3, 45)

    def cost(w, X, y):
        return anp.mean(anp.abs(X @ w - y))

    rate = gdlab.ExponentialDecay(0.4, half_life=60) if decay else 0.4
    objective = gdlab.Function(cost, data=(X, y))
    return gdlab.minimize(objective, gdlab.GradientDescent(rate), np.zeros(4))


def step_signal(decay=True):
    """Total-variation denoising of a signal with three jumps."""
    rng = np.random.default_rng(14)
    noisy = np.repeat([0, 2, 0.5, 1.5], 15) + rng.normal(0, 0.2, 60)

    def cost(u):
        return anp.sum((u - noisy) ** 2) / 2 + 0.6 * anp.sum(anp.abs(anp.diff(u)))

    rate = gdlab.WarmupCosine(0.05, warmup=0, total=1200) if decay else 0.05
    method = gdlab.GradientDescent(rate)
    return gdlab.minimize(gdlab.Function(cost), method, noisy, max_steps=1200)


def grape_variety(shuffle=True, constant_rate=None, penalty_sign=1):
    """Softmax regression in mini-batches, on rows that are grouped by class."""
    rng = np.random.default_rng(15)
    labels = np.repeat(np.arange(3), 160)
    X = with_ones(rng.normal(0, 0.7, (3, 6))[labels] + rng.normal(size=(480, 6)))

    def cost(W, X, Y):
        return cross_entropy(X @ W, Y) + 0.01 * np.sum(W**2)

    def gradient(W, X, Y):
        scores = X @ W
        error = np.exp(scores - log_sum_exp(scores)) - Y
        return X.T @ error / len(X) + penalty_sign * 0.02 * W

    rate = constant_rate or gdlab.WarmupCosine(0.1, warmup=30, total=720)
    return gdlab.minimize(
        gdlab.Function(cost, gradient, data=(X, np.eye(3)[labels])),
        gdlab.Adam(rate),
        np.zeros((7, 3)),
        batch_size=8,
        shuffle=shuffle,
        max_steps=720,
    )


# Factorisations and energies


def ratings(spread=0.3, both_factors=True, rate=0.01):
    """A rank-2 factorisation of a table of ratings with gaps in it."""
    rng = np.random.default_rng(16)
    table = rng.normal(size=(20, 2)) @ rng.normal(size=(2, 15))
    table += rng.normal(0, 0.2, table.shape)
    seen = rng.random(table.shape) < 0.7

    def cost(w):
        users, films = w[:40].reshape(20, 2), w[40:].reshape(15, 2)
        return anp.sum((seen * (users @ films.T - table)) ** 2) / 2 + 0.1 * w @ w

    blocks = [slice(0, 40), slice(40, 70)] if both_factors else [slice(0, 40)]
    start = spread * rng.normal(size=70)
    method = BlockMomentum(rate, blocks)
    return gdlab.minimize(gdlab.Function(cost), method, start, max_steps=600)


def argon_cluster(rate=0.002, attraction=6):
    """Seven Lennard-Jones atoms; the power 6 comes down in the derivative."""
    rng = np.random.default_rng(17)
    angles = 2 * np.pi * np.arange(5) / 5
    ring = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(5)])
    start = 1.2 * np.vstack([ring, [0, 0, 0.6], [0, 0, -0.6]])
    start += rng.normal(0, 0.04, start.shape)

    def pairs(x):
        offsets = x[:, None] - x
        squares = np.sum(offsets**2, axis=2)
        return offsets, (1 - np.eye(7)) / (squares + np.eye(7))

    def energy(x):
        _, inverse = pairs(x)
        return 2 * np.sum(inverse**6 - inverse**3)

    def gradient(x):
        offsets, inverse = pairs(x)
        pull = 4 * (attraction * inverse**4 - 12 * inverse**7)
        return np.sum(pull[:, :, None] * offsets, axis=1)

    objective = gdlab.Function(energy, gradient)
    return gdlab.minimize(objective, gdlab.GradientDescent(rate), start)


def hanging_chain(anchored=True, clear=True):
    """Nine masses on springs under gravity, with the ends fixed or loose."""

    def energy(x):
        points = anp.vstack([[[0.0, 0.0]], x, [[8.0, 0.0]]]) if anchored else x
        lengths = anp.sqrt(anp.sum((points[1:] - points[:-1]) ** 2, axis=1))
        return 10 * anp.sum((lengths - 0.7) ** 2) + anp.sum(x[:, 1])

    start = np.column_stack([np.linspace(0.8, 7.2, 9), np.zeros(9)])
    method = OwnDescent(0.02, clear=clear)
    return gdlab.minimize(gdlab.Function(energy), method, start)


def town_map(spread=0.3):
    """Place towns in a plane from their distances, starting near a straight line."""
    rng = np.random.default_rng(18)
    towns = rng.normal(size=(12, 2)) * [1.5, 1]
    i, j = np.triu_indices(12, 1)
    given = np.linalg.norm(towns[i] - towns[j], axis=1) * rng.normal(1, 0.04, i.size)

    def stress(x):
        return anp.mean((anp.sum((x[i] - x[j]) ** 2, axis=1) - given**2) ** 2)

    start = np.column_stack([np.linspace(-1, 1, 12), spread * rng.normal(size=12)])
    return gdlab.minimize(gdlab.Function(stress), gdlab.LBFGS(), start, max_steps=300)


# Networks


def layers_of(w, sizes):
    used = 0
    for n_in, n_out in pairwise(sizes):
        end = used + n_in * n_out
        yield w[used:end].reshape(n_in, n_out), w[end : end + n_out]
        used = end + n_out


def first_weights(rng, sizes, gain=1.0, bias=0.0):
    parts = []
    for n_in, n_out in pairwise(sizes):
        parts += [rng.normal(0, gain / np.sqrt(n_in), n_in * n_out), [bias] * n_out]
    return np.concatenate(parts)


def forward(w, X, sizes, activation):
    *hidden, (W_out, b_out) = layers_of(w, sizes)
    for W, b in hidden:
        X = activation(X @ W + b)
    return X @ W_out + b_out


def relu(z):
    return anp.maximum(z, 0)


def sigmoid(z):
    return (1 + anp.tanh(z / 2)) / 2


def spirals(softmax_output=False, constant=None):
    """One hidden layer of tanh units tells three spiral arms apart."""
    rng = np.random.default_rng(19)
    labels = np.repeat(np.arange(3), 60)
    radius = rng.uniform(0.3, 2, 180)
    angle = 2 * np.pi * labels / 3 + 1.8 * radius + rng.normal(0, 0.15, 180)
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    sizes = (2, 16, 3)

    def cost(w, X, Y):
        scores = forward(w, X, sizes, anp.tanh)
        if softmax_output:
            scores = anp.exp(scores - log_sum_exp(scores))
        return cross_entropy(scores, Y) + 1e-4 * w @ w

    start = first_weights(rng, sizes)
    if constant is not None:
        start = np.full_like(start, constant)
    objective = gdlab.Function(cost, data=(X, np.eye(3)[labels]))
    return gdlab.minimize(objective, gdlab.HeavyBall(0.2), start, max_steps=450)


def terrain(bias=0.1, squeeze=True):
    """A ReLU network learns a height from two co-ordinates."""
    rng = np.random.default_rng(20)
    X = rng.uniform(-1, 1, (150, 2))
    y = np.sin(3 * X[:, 0]) + X[:, 1] ** 2 + rng.normal(0, 0.05, 150)
    sizes = (2, 16, 16, 1)

    def cost(w, X, y):
        height = forward(w, X, sizes, relu)
        return anp.mean(((height[:, 0] if squeeze else height) - y) ** 2)

    start = first_weights(rng, sizes, gain=np.sqrt(2), bias=bias)
    method = gdlab.Adam(gdlab.WarmupCosine(0.02, warmup=20, total=500))
    objective = gdlab.Function(cost, data=(X, y))
    return gdlab.minimize(objective, method, start, max_steps=500)


def rings(activation=anp.tanh, gain=1.0):
    """Ten narrow hidden layers tell a disc from the ring around it."""
    rng = np.random.default_rng(21)
    labels = np.arange(100) % 2
    radius = 0.6 + labels + rng.normal(0, 0.15, 100)
    angle = rng.uniform(0, 2 * np.pi, 100)
    X = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    sizes = (2, *[10] * 10, 2)

    def cost(w, X, Y):
        return cross_entropy(forward(w, X, sizes, activation), Y)

    objective = gdlab.Function(cost, data=(X, np.eye(2)[labels]))
    start = first_weights(rng, sizes, gain=gain)
    method = gdlab.HeavyBall(0.04, momentum=0.8)
    return gdlab.minimize(objective, method, start, max_steps=200)


CASES = [
    Case("cooling", "sound", cooling),
    Case("enzyme", "sound", enzyme),
    Case("spectrum", "sound", spectrum),
    Case("dose response", "sound", dose_response),
    Case("thermometer", "sound", thermometer),
    Case("crop yield", "sound", crop_yield),
    Case("body fat", "sound", body_fat),
    Case("insurance claims", "sound", insurance_claims),
    Case("loan default", "sound", loan_default),
    Case("gene panel", "sound", gene_panel),
    Case("waiting times", "sound", waiting_times),
    Case("delivery times", "sound", delivery_times),
    Case("grape variety", "sound", grape_variety),
    Case("ratings", "sound", ratings),
    Case("argon cluster", "sound", argon_cluster),
    Case("hanging chain", "sound", hanging_chain),
    Case("spirals", "sound", spirals),
    Case("terrain", "sound", terrain),
    Case(
        "body fat, rate past the limit", "step-too-large", partial(body_fat, rate=0.625)
    ),
    Case(
        "insurance claims, bold rate",
        "step-too-large",
        partial(insurance_claims, rate=0.9),
    ),
    Case(
        "argon cluster, bold rate", "step-too-large", partial(argon_cluster, rate=0.008)
    ),
    Case(
        "insurance claims, timid rate",
        "step-too-small",
        partial(insurance_claims, rate=1e-4),
    ),
    Case("ratings, timid rate", "step-too-small", partial(ratings, rate=2e-5)),
    Case("enzyme, micromolar", "poor-scaling", partial(enzyme, unit=1000.0)),
    Case(
        "loan default, raw units",
        "poor-scaling",
        partial(loan_default, standardise=False),
    ),
    Case(
        "thermometer, plain powers", "collinear", partial(thermometer, orthogonal=False)
    ),
    Case(
        "body fat, girths nearly equal", "collinear", partial(body_fat, overlap=0.9998)
    ),
    Case(
        "cooling, inner derivative lost",
        "wrong-gradient",
        partial(cooling, chain_rule=False),
    ),
    Case(
        "argon cluster, factor lost",
        "wrong-gradient",
        partial(argon_cluster, attraction=1),
    ),
    Case("crop yield, constant rate", "noise-floor", partial(crop_yield, decay=False)),
    Case(
        "grape variety, constant rate",
        "noise-floor",
        partial(grape_variety, constant_rate=0.2),
    ),
    Case("crop yield, sorted rows", "unshuffled", partial(crop_yield, shuffle=False)),
    Case(
        "grape variety, grouped rows",
        "unshuffled",
        partial(grape_variety, shuffle=False),
    ),
    Case(
        "delivery times, constant rate",
        "non-smooth",
        partial(delivery_times, decay=False),
    ),
    Case("step signal, constant rate", "non-smooth", partial(step_signal, decay=False)),
    Case(
        "gene panel, no penalty",
        "separable",
        partial(gene_panel, penalty=0.0),
        also=("no-minimum",),
    ),
    Case(
        "ratings, zero start",
        "saddle",
        partial(ratings, spread=0.0),
        also=("symmetric-start",),
    ),
    Case("town map, start on a line", "saddle", partial(town_map, spread=0.0)),
    Case("spectrum, guess far from the line", "plateau", partial(spectrum, centre=1.0)),
    Case(
        "hanging chain, loose ends",
        "no-minimum",
        partial(hanging_chain, anchored=False),
    ),
    Case(
        "insurance claims, sign lost", "no-minimum", partial(insurance_claims, sign=1)
    ),
    Case(
        "pass mark, log of a probability",
        "unstable-formula",
        partial(pass_mark, stable=False),
    ),
    Case(
        "waiting times, log of a product",
        "unstable-formula",
        partial(waiting_times, stable=False),
    ),
    Case(
        "dose response, column of responses",
        "shape-mismatch",
        partial(dose_response, column=True),
    ),
    Case(
        "terrain, column of outputs", "shape-mismatch", partial(terrain, squeeze=False)
    ),
    Case("terrain, negative biases", "dead-units", partial(terrain, bias=-2.0)),
    Case("spirals, equal weights", "symmetric-start", partial(spirals, constant=0.1)),
    Case(
        "rings, sigmoid layers",
        "vanishing-gradients",
        partial(rings, activation=sigmoid),
        also=("plateau",),
    ),
    Case(
        "rings, large first weights", "exploding-gradients", partial(rings, gain=10.0)
    ),
    Case(
        "hanging chain, buffer kept",
        "gradients-not-cleared",
        partial(hanging_chain, clear=False),
    ),
    Case(
        "ratings, films left out", "not-updated", partial(ratings, both_factors=False)
    ),
    Case(
        "spirals, softmax before the loss",
        "double-softmax",
        partial(spirals, softmax_output=True),
    ),
    Case("cooling, timid rate", "step-too-small", partial(cooling, rate=3e-4)),
    Case(
        "grape variety, penalty's sign wrong in the gradient",
        "wrong-gradient",
        partial(grape_variety, penalty_sign=-1),
    ),
]
