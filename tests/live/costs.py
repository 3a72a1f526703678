"""Costs as readers write them, with weights of very different sizes."""

import autograd.numpy as anp
import numpy as np

import gdlab

T = np.linspace(0, 100, 20)
DOSE = np.geomspace(1e-7, 1e-4, 8)
AREA = np.array([900.0, 1400, 1800, 2500, 3100])
VALUES = np.array([4.7, 4.9, 5, 5.1, 5.3])


def fit(model, best):
    wanted = model(*best)
    return lambda w: anp.mean((model(w[0], w[1]) - wanted) ** 2)


def gaussian(w):
    return anp.log(w[1]) + anp.mean((VALUES - w[0]) ** 2) / (2 * w[1] ** 2)


def rosenbrock(w):
    return (1 - w[0]) ** 2 + 100 * (w[1] - w[0] ** 2) ** 2


def himmelblau(w):
    return (w[0] ** 2 + w[1] - 11) ** 2 + (w[0] + w[1] ** 2 - 7) ** 2


def line(a, b):
    return a + b * AREA


# The cost, the start, and the minimum that the map must show, if there is one.
COSTS = {
    "decay": (
        fit(lambda a, k: a * anp.exp(-k * T), (200, 0.05)),
        (100, 0.1),
        (200, 0.05),
    ),
    "growth": (
        fit(lambda a, r: a * anp.exp(r * T), (3e6, 0.02)),
        (1e6, 0.01),
        (3e6, 0.02),
    ),
    "saturation": (
        fit(lambda v, K: v * DOSE / (K + DOSE), (80, 5e-6)),
        (50, 1e-5),
        (80, 5e-6),
    ),
    "power": (fit(lambda c, p: c * AREA**p, (400, 0.8)), (200, 0.8), (400, 0.8)),
    "wave": (fit(lambda a, f: a * anp.sin(f * T), (30, 0.2)), (10, 0.19), (30, 0.2)),
    "houses": (
        gdlab.LeastSquares(gdlab.add_intercept(AREA), line(5e4, 110)),
        (0, 0),
        (5e4, 110),
    ),
    "classes": (
        gdlab.Logistic(gdlab.add_intercept(AREA), [0, 1, 0, 1, 1]),
        (0, 0),
        (-3.855, 0.002387),
    ),
    "gaussian": (gaussian, (4, 1), (5, 0.2)),
    "rosenbrock": (rosenbrock, (-1.2, 1), (1, 1)),
    "himmelblau": (himmelblau, (0, 0), (3, 2)),
    "offset": (
        lambda w: (w[0] - 2024) ** 2 + 1e8 * (w[1] - 1e-4) ** 2,
        (2020, 0),
        (2024, 1e-4),
    ),
    "corners": (lambda w: abs(w[0] - 500) + 1000 * abs(w[1]), (100, 0.3), (500, 0)),
    "ellipse": (lambda w: w[0] ** 2 + 10 * w[1] ** 2, (5, 1), (0, 0)),
    "hyperbola": (lambda w: (w[0] * w[1] - 1) ** 2, (2, 2), (1, 1)),
    "saddle": (lambda w: w[0] ** 2 - w[1] ** 2, (1, 0.001), None),
    "fading": (lambda w: anp.exp(-w[0] / 300) + anp.exp(-50 * w[1]), (100, 0.01), None),
}
