"""Sixty runs on costs that a user wrote: twenty sound, and forty with one fault.

The cases are model-labelled, by a model that never read or ran ``diagnose``. Each
builder is sound at its defaults, and one keyword plants a fault. A sound fit ends
within 0.1% of SciPy's optimal cost, and a sound network fits its data well.
"""

from functools import partial
from itertools import pairwise

import autograd.numpy as np
from autograd.scipy.special import gammaln, logsumexp
from numpy.random import default_rng
from scipy.special import expit

import gdlab
from gdlab import Adam, Function, GradientDescent, HeavyBall, minimize
from tests.diagnosis.blind.case import Case


def random_network(rng, sizes, gain=1.0, bias=0.0):
    """Return flat weights: each layer's matrix, and then its biases."""
    parts = []
    for m, n in pairwise(sizes):
        parts += [rng.normal(0, gain / np.sqrt(m), m * n), np.full(n, bias)]
    return np.concatenate(parts)


def layers(theta, sizes):
    offset = 0
    for m, n in pairwise(sizes):
        end = offset + m * n
        yield theta[offset:end].reshape(m, n), theta[end : end + n]
        offset = end + n


def forward(theta, sizes, X, activation):
    *hidden, (W_out, b_out) = layers(theta, sizes)
    for W, b in hidden:
        X = activation(X @ W + b)
    return X @ W_out + b_out


def relu(z):
    return np.maximum(z, 0)


def log_softmax(scores):
    return scores - logsumexp(scores, axis=1, keepdims=True)


def enzyme_kinetics(rate=0.2):
    substrate = np.repeat([0.1, 0.25, 0.5, 1, 2, 4, 8], 3)
    speed = 2.4 * substrate / (0.7 + substrate) + default_rng(1).normal(0, 0.06, 21)

    def cost(theta):
        top_speed, half_point = theta
        return np.mean((top_speed * substrate / (half_point + substrate) - speed) ** 2)

    return minimize(Function(cost), GradientDescent(rate), [1.5, 1.5], max_steps=800)


def cooling_coffee(chain_rule=True, first_decay=0.5):
    hours = np.linspace(0.2, 3, 30)
    warmth = 0.3 + 1.4 * np.exp(-1.3 * hours) + default_rng(2).normal(0, 0.02, 30)

    def errors(theta):
        return theta[0] + theta[1] * np.exp(-theta[2] * hours) - warmth

    def gradient(theta):
        decay = np.exp(-theta[2] * hours)
        inner = -hours if chain_rule else 1.0
        slopes = np.array([np.ones(30), decay, theta[1] * inner * decay])
        return 2 * slopes @ errors(theta) / 30

    cost = Function(lambda theta: np.mean(errors(theta) ** 2), gradient)
    return minimize(cost, HeavyBall(0.2), [0, 1, first_decay], max_steps=1500)


def emission_line(first_centre=5.5, column=False):
    position = np.linspace(0, 10, 80)
    flux = 3 * np.exp(-0.5 * ((position - 6.2) / 0.6) ** 2)
    flux = flux + default_rng(3).normal(0, 0.1, 80)

    def cost(theta, position, flux):
        height, centre, log_width = theta
        line = height * np.exp(-0.5 * ((position - centre) / np.exp(log_width)) ** 2)
        return np.mean((line - flux) ** 2)

    data = (position, flux[:, None] if column else flux)
    return minimize(
        Function(cost, data=data), GradientDescent(0.3), [2, first_centre, 0]
    )


def insurance_claims(standardise=True, sign=-1):
    rng = default_rng(4)
    age, mileage = rng.uniform(18, 80, 300), rng.normal(12_000, 3_000, 300)
    claims = rng.poisson(np.exp(0.6 - 0.02 * age + 7e-5 * mileage))
    features = np.column_stack([age, mileage])
    if standardise:
        features = (features - features.mean(0)) / features.std(0)

    def cost(w, X, counts):
        score = X @ w
        return sign * np.mean(counts * score - np.exp(score) - gammaln(counts + 1))

    data = (gdlab.add_intercept(features), claims)
    return minimize(
        Function(cost, data=data), gdlab.Backtracking(), np.zeros(3), max_steps=200
    )


def loan_default(leak=False, stable=True):
    rng = default_rng(5)
    X = gdlab.add_intercept(rng.normal(size=(250, 3)))
    X[0, 1] = 24.0  # one very large debt
    y = 1.0 * (rng.random(250) < expit(X @ [-0.5, 2.2, -1.0, 0.5]))
    if leak:  # the sum written off is known only after a default
        X = np.column_stack([X, y * rng.uniform(1, 2, 250)])

    def cost(w):
        if stable:
            return np.mean(np.logaddexp(0, X @ w) - y * (X @ w))
        p = expit(X @ w)
        return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p))

    def gradient(w):
        return X.T @ (expit(X @ w) - y) / len(y)

    return minimize(Function(cost, gradient), GradientDescent(1), np.zeros(X.shape[1]))


def film_ratings(fill=None):
    rng = default_rng(6)
    ratings = rng.normal(size=(20, 3)) @ rng.normal(size=(3, 15))
    ratings = ratings + rng.normal(0, 0.1, ratings.shape)
    seen = rng.random(ratings.shape) < 0.7

    def cost(factors):
        errors = seen * (factors[:20] @ factors[20:].T - ratings)
        return np.sum(errors**2) / seen.sum() + 1e-4 * np.sum(factors**2)

    start = rng.normal(0, 0.3, (35, 3)) if fill is None else np.full((35, 3), fill)
    return minimize(Function(cost), HeavyBall(1.5), start, max_steps=900)


def crop_yield(decay=True, shuffle=True):
    rng = default_rng(7)
    X = gdlab.add_intercept(rng.normal(size=(320, 4)))
    y = X @ [5, 0.8, -0.5, 0.3, 0.1] + rng.normal(0, 1, 320)
    order = np.argsort(y)  # the table came ranked by yield
    cost = Function(
        lambda w, X, y: np.mean((X @ w - y) ** 2),
        lambda w, X, y: 2 * X.T @ (X @ w - y) / len(y),
        data=(X[order], y[order]),
    )
    rate = gdlab.InverseDecay(0.2, delay=12) if decay else 0.2
    return minimize(
        cost,
        GradientDescent(rate),
        np.zeros(5),
        batch_size=8,
        shuffle=shuffle,
        max_steps=320,
    )


def delivery_quantile(decay=True, rate=1.5):
    rng = default_rng(8)
    X = gdlab.add_intercept(rng.normal(size=(41, 2)))
    hours = X @ [3, 0.9, 0.4] + rng.exponential(0.2, 41)

    def pinball(w):
        late = hours - X @ w
        return np.mean(np.maximum(0.8 * late, -0.2 * late))

    schedule = gdlab.ExponentialDecay(rate, half_life=70) if decay else rate
    return minimize(Function(pinball), GradientDescent(schedule), np.zeros(3))


def relu_surface(bias=0.0, squeeze=True, rate=0.01):
    rng = default_rng(9)
    X = rng.uniform(-1, 1, (120, 2))
    y = np.sin(2.5 * X[:, 0]) + X[:, 1] ** 2 + rng.normal(0, 0.05, 120)
    sizes = (2, 16, 16, 1)

    def cost(theta, X, y):
        output = forward(theta, sizes, X, relu)
        return np.mean(((output[:, 0] if squeeze else output) - y) ** 2)

    start = random_network(rng, sizes, np.sqrt(2), bias)
    return minimize(Function(cost, data=(X, y)), Adam(rate), start, max_steps=500)


def deep_rings(gain=1.0):
    rng = default_rng(10)
    label = np.arange(80) % 2
    angle, radius = rng.uniform(0, 2 * np.pi, 80), 0.6 + label + rng.normal(0, 0.3, 80)
    X = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    sizes = (2, *[10] * 9, 1)

    def cost(theta):
        score = forward(theta, sizes, X, np.tanh)[:, 0]
        return np.mean(np.logaddexp(0, score) - label * score)

    start = random_network(rng, sizes, gain)
    return minimize(Function(cost), HeavyBall(0.01), start, max_steps=240)


def mineral_classifier(softmax_output=False, shuffle=True):
    rng = default_rng(11)
    label = np.repeat(np.arange(4), 120)
    X = rng.normal(0, 1.0, (4, 6))[label] + rng.normal(size=(480, 6))
    sizes = (6, 8, 4)

    def cost(theta, X, targets):
        output = forward(theta, sizes, X, np.tanh)
        if softmax_output:
            output = np.exp(log_softmax(output))
        return -np.mean(np.sum(targets * log_softmax(output), axis=1))

    return minimize(
        Function(cost, data=(X, np.eye(4)[label])),
        HeavyBall(gdlab.InverseDecay(0.2, delay=40)),
        random_network(rng, sizes),
        batch_size=20,
        shuffle=shuffle,
        max_steps=600,
    )


def backprop_by_hand(zero_grad=True, tanh_slope=lambda h: 1 - h**2):
    rng = default_rng(12)
    X = np.linspace(-2, 2, 60)[:, None]
    y = np.sin(2 * X) + rng.normal(0, 0.08, X.shape)
    sizes = (1, 10, 1)
    start = random_network(rng, sizes)
    buffer = np.zeros(start.size)

    def cost(theta):
        return np.mean((forward(theta, sizes, X, np.tanh) - y) ** 2)

    def backward(theta):
        if zero_grad:
            buffer[:] = 0
        (W1, b1), (W2, b2) = layers(theta, sizes)
        hidden = np.tanh(X @ W1 + b1)
        outer = 2 * (hidden @ W2 + b2 - y) / len(y)
        inner = outer @ W2.T * tanh_slope(hidden)
        parts = [X.T @ inner, inner.sum(0), hidden.T @ outer, outer.sum(0)]
        buffer[:] += np.concatenate([part.ravel() for part in parts])
        return buffer.copy()

    return minimize(
        Function(cost, backward), GradientDescent(0.08), start, max_steps=3000
    )


class HomeMadeDescent(gdlab.Optimizer):
    """Descent through a gradient buffer, as in a PyTorch loop."""

    def __init__(self, rate, zero_grad, assign):
        self.rate, self.zero_grad, self.assign = rate, zero_grad, assign

    def start(self, objective, theta):
        return np.zeros(theta.shape)

    def update(self, objective, point, state, k):
        gradient = point.gradient if self.zero_grad else state + point.gradient
        moved = point.theta - self.rate * gradient
        return (moved if self.assign else point.theta), gradient


def locate_beacon(zero_grad=True, assign=True):
    rng = default_rng(13)
    masts = rng.uniform(-10, 10, (7, 2))
    ranges = np.linalg.norm(masts - [2.5, -1.5], axis=1) + rng.normal(0, 0.2, 7)

    def cost(place):
        return np.mean((np.sqrt(np.sum((masts - place) ** 2, axis=1)) - ranges) ** 2)

    method = HomeMadeDescent(0.1, zero_grad, assign)
    return minimize(Function(cost), method, [0, 1], max_steps=400)


def fish_length_mixture(first_means=(-0.5, 0.5)):
    rng = default_rng(14)
    length = np.concatenate([rng.normal(-1.5, 0.5, 90), rng.normal(1.2, 0.7, 110)])

    def cost(theta):
        means, log_widths, logits = theta
        z = (length[:, None] - means) / np.exp(log_widths)
        joint = logits - logsumexp(logits) - log_widths - z**2 / 2
        return np.log(2 * np.pi) / 2 - np.mean(logsumexp(joint, axis=1))

    start = [first_means, [0, 0], [0, 0]]
    return minimize(Function(cost), Adam(0.05), start, max_steps=600)


def river_flow(gauge_gap=1.0, rain_unit=1.0):
    rng = default_rng(15)
    rain, local, snow = rng.normal(size=(3, 150))
    second_gauge = rain + gauge_gap * local
    flow = 4 + 1.5 * rain + 0.8 * local + 0.6 * snow + rng.normal(0, 0.3, 150)
    X = np.column_stack([np.ones(150), rain * rain_unit, second_gauge, snow])
    cost = Function(lambda w, X, y: np.mean((X @ w - y) ** 2) / 2, data=(X, flow))
    rate = 150 / np.linalg.norm(X, 2) ** 2  # 1/L
    return minimize(cost, GradientDescent(rate), np.zeros(4))


def bearing_lifetimes(normaliser=True, rate=0.1):
    life = 2.0 * default_rng(16).gamma(3.0, 1 / 3, 150)

    def gamma_cost(theta):
        shape, inverse_scale = np.exp(theta)
        log_density = (shape - 1) * np.log(life) - inverse_scale * life
        if normaliser:
            log_density = log_density + shape * theta[1] - gammaln(shape)
        return -np.mean(log_density)

    return minimize(Function(gamma_cost), GradientDescent(rate), [0, 0])


def league_strengths(unbeaten=False, count_repeats=True):
    rng = default_rng(17)
    strength = rng.normal(0, 0.7, 8)
    home, away = np.array([rng.choice(8, 2, replace=False) for _ in range(160)]).T
    home_wins = rng.random(160) < expit(strength[home] - strength[away])
    if unbeaten:
        home_wins = (home_wins | (home == 3)) & (away != 3)
    winner, loser = np.where(home_wins, home, away), np.where(home_wins, away, home)

    def cost(s):  # Bradley–Terry, with the mean strength held at zero
        return np.mean(np.logaddexp(0, s[loser] - s[winner])) + np.mean(s) ** 2

    def gradient(s):
        upset = expit(s[loser] - s[winner]) / 160
        total = np.full(8, np.mean(s) / 4)
        if count_repeats:
            return total + np.bincount(loser, upset, 8) - np.bincount(winner, upset, 8)
        total[loser] += upset
        total[winner] -= upset
        return total

    start = rng.normal(0, 0.1, 8)
    return minimize(Function(cost, gradient), GradientDescent(3), start)


def recurrent_filter(recurrent_gain=0.5, rate=0.02):
    rng = default_rng(18)
    inputs = rng.normal(size=(60, 20))
    target = inputs @ 0.7 ** np.arange(19, -1, -1) + rng.normal(0, 0.1, 60)

    def cost(theta):
        W, read_in, read_out = theta[:6], theta[6], theta[7]
        state = np.zeros((60, 6))
        for column in inputs.T:
            state = state @ W + column[:, None] * read_in
        return np.mean((state @ read_out - target) ** 2)

    W = recurrent_gain * np.linalg.qr(rng.normal(size=(6, 6)))[0]
    start = np.vstack([W, rng.normal(0, 0.3, (2, 6))])
    return minimize(Function(cost), GradientDescent(rate), start, max_steps=180)


def map_from_distances(on_a_line=False, batch_size=None):
    rng = default_rng(19)
    towns = rng.normal(size=(12, 2))
    first, second = np.triu_indices(12, 1)
    road = np.linalg.norm(towns[first] - towns[second], axis=1)
    road = road * rng.uniform(0.85, 1.15, road.size)
    pairs = np.eye(12)[first] - np.eye(12)[second]

    def stress(places, pairs, road):
        return np.mean((np.sqrt(np.sum((pairs @ places) ** 2, axis=1)) - road) ** 2)

    start = towns + rng.normal(0, 0.5, towns.shape)  # a rough sketch
    if on_a_line:
        start[:, 1] = 0
    cost = Function(stress, data=(pairs, road))
    return minimize(cost, GradientDescent(1.5), start, batch_size=batch_size)


class HomeMadeAdaGrad(gdlab.Optimizer):
    """AdaGrad that writes its step into an array of the given type."""

    def __init__(self, rate, dtype):
        self.rate, self.dtype = rate, dtype

    def start(self, objective, theta):
        return np.zeros(theta.shape)

    def update(self, objective, point, state, k):
        squares = state + point.gradient**2
        step = np.zeros(squares.shape, dtype=self.dtype)
        step[:] = self.rate * point.gradient / (np.sqrt(squares) + 1e-8)
        return point.theta - step, squares


def travel_choice(probabilities_in=False, dtype=float):
    rng = default_rng(20)
    X = gdlab.add_intercept(rng.normal(size=(300, 3)))
    utility = X @ rng.normal(0, 1.5, (4, 3)) + rng.gumbel(size=(300, 3))
    chosen = np.eye(3)[utility.argmax(1)]

    def cost(W, X, chosen):
        scores = np.exp(log_softmax(X @ W)) if probabilities_in else X @ W
        return -np.mean(np.sum(chosen * log_softmax(scores), axis=1))

    method = HomeMadeAdaGrad(0.5, dtype)
    start = np.zeros((4, 3))
    return minimize(Function(cost, data=(X, chosen)), method, start, max_steps=600)


def sound(builder):
    return Case(builder.__name__, "sound", builder)


def broken(builder, truth, *also, **fault):
    return Case(f"{builder.__name__}-{truth}", truth, partial(builder, **fault), also)


CASES = [
    sound(enzyme_kinetics),
    broken(enzyme_kinetics, "step-too-large", rate=2.0),
    broken(enzyme_kinetics, "step-too-small", rate=3e-4),
    sound(cooling_coffee),
    broken(cooling_coffee, "wrong-gradient", chain_rule=False),
    broken(cooling_coffee, "plateau", first_decay=60),
    sound(emission_line),
    broken(emission_line, "plateau", first_centre=16),
    broken(emission_line, "shape-mismatch", column=True),
    sound(insurance_claims),
    broken(insurance_claims, "poor-scaling", standardise=False),
    broken(insurance_claims, "no-minimum", sign=1),
    sound(loan_default),
    broken(loan_default, "separable", "no-minimum", leak=True),
    broken(loan_default, "unstable-formula", stable=False),
    sound(film_ratings),
    broken(film_ratings, "saddle", "symmetric-start", fill=0.0),
    broken(film_ratings, "symmetric-start", "saddle", fill=0.1),
    sound(crop_yield),
    broken(crop_yield, "noise-floor", decay=False),
    broken(crop_yield, "unshuffled", shuffle=False),
    sound(delivery_quantile),
    broken(delivery_quantile, "non-smooth", decay=False),
    broken(delivery_quantile, "step-too-small", rate=0.005),
    sound(relu_surface),
    broken(relu_surface, "dead-units", bias=-3.0),
    broken(relu_surface, "shape-mismatch", squeeze=False),
    broken(relu_surface, "step-too-large", "dead-units", rate=1.0),
    sound(deep_rings),
    broken(deep_rings, "vanishing-gradients", "plateau", gain=0.1),
    broken(deep_rings, "exploding-gradients", gain=10.0),
    sound(mineral_classifier),
    broken(mineral_classifier, "double-softmax", softmax_output=True),
    broken(mineral_classifier, "unshuffled", shuffle=False),
    sound(backprop_by_hand),
    broken(backprop_by_hand, "gradients-not-cleared", zero_grad=False),
    broken(backprop_by_hand, "wrong-gradient", tanh_slope=lambda h: h * (1 - h)),
    sound(locate_beacon),
    broken(locate_beacon, "gradients-not-cleared", zero_grad=False),
    broken(locate_beacon, "not-updated", assign=False),
    sound(fish_length_mixture),
    broken(fish_length_mixture, "symmetric-start", "saddle", first_means=(0, 0)),
    sound(river_flow),
    broken(river_flow, "collinear", gauge_gap=0.01),
    broken(river_flow, "poor-scaling", rain_unit=250.0),
    sound(bearing_lifetimes),
    broken(bearing_lifetimes, "no-minimum", normaliser=False),
    broken(bearing_lifetimes, "step-too-large", rate=0.7),
    sound(league_strengths),
    broken(league_strengths, "separable", "no-minimum", unbeaten=True),
    broken(league_strengths, "wrong-gradient", count_repeats=False),
    sound(recurrent_filter),
    broken(recurrent_filter, "exploding-gradients", recurrent_gain=1.5),
    broken(recurrent_filter, "step-too-small", rate=1e-5),
    sound(map_from_distances),
    broken(map_from_distances, "saddle", on_a_line=True),
    broken(map_from_distances, "noise-floor", batch_size=4),
    sound(travel_choice),
    broken(travel_choice, "double-softmax", probabilities_in=True),
    broken(travel_choice, "not-updated", dtype=int),
]
