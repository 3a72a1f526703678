"""The costs, optimisers and experiments that the playground offers."""

from typing import Any

import numpy as np

_DECAY = """\
t = np.linspace(0, 100, 20)
measured = 200 * np.exp(-0.05 * t)

def cost(a, k):
    return np.mean((a * np.exp(-k * t) - measured) ** 2)"""
_FOUR = "xlim = ylim = (-5, 5)\n(x**2 + y - 11)**2 + (x + y**2 - 7)**2"
_SEPARABLE = "xlim = ylim = (-2, 8)\nlog(1 + exp(-x - y)) + log(1 + exp(x - 2*y))"

COSTS: dict[str, dict[str, Any]] = {
    name: {"text": text, "start": start}
    for name, text, start in [
        ("A bowl", "x**2 + 10 * y**2", [-4, 1.5]),
        ("A narrow valley", "x**2 + 100 * y**2", [-4, 2]),
        (
            "The valley, turned",
            "(0.8*x + 0.6*y)**2 + 100 * (0.8*y - 0.6*x)**2",
            [-4.4, -0.8],
        ),
        ("A curved valley", "(1 - x)**2 + 100 * (y - x**2)**2", [-1.2, 1]),
        ("Four minima", _FOUR, [-0.5, -0.5]),
        ("A saddle", "ylim = (-1.6, 1.6)\nx**2 + (y**2 - 1)**2", [1.5, 0]),
        ("Corners", "abs(x) + 3 * abs(y)", [-2.03, 1]),
        ("Fitting a decay", _DECAY, [100, 0.1]),
        ("No minimum", _SEPARABLE, [-1, -1]),
    ]
}

OPTIMISERS = {
    "Plain descent": """\
def step(theta, gradient, rate):
    return theta - rate * gradient""",
    "Momentum": """\
def step(theta, gradient, rate, state):
    velocity = state.get("velocity", 0)
    velocity = 0.7 * velocity - rate * gradient
    state["velocity"] = velocity
    return theta + velocity""",
    "Signs alone": """\
def step(theta, gradient, rate):
    return theta - rate * np.sign(gradient)""",
    "A falling rate": """\
def step(theta, gradient, k, rate):
    return theta - rate * 0.9**k * gradient""",
    "A rate for each weight": """\
def step(theta, gradient, rate, objective):
    curvatures = np.diag(objective.hessian(theta))
    return theta - rate * gradient / abs(curvatures)""",
    "Newton, undamped": """\
def step(theta, gradient, objective):
    H = objective.hessian(theta)
    return theta - np.linalg.solve(H, gradient)""",
}


def _race(cost: str, optimiser: str, *rivals: str, steps: int = 50) -> dict[str, Any]:
    return {
        "cost": COSTS[cost]["text"],
        "optimiser": OPTIMISERS[optimiser],
        "start": COSTS[cost]["start"],
        "rivals": dict.fromkeys(rivals),
        "steps": steps,
    }


OPENING = _race("A bowl", "Momentum", "descent", "Adam")
EXPERIMENTS = {
    "cliff": _race("A bowl", "Plain descent")
    | {"optimiser": OPTIMISERS["Plain descent"].replace("rate)", "rate=0.09)")},
    "turned": _race("A narrow valley", "A rate for each weight", "descent", "Newton"),
    "curved": _race("A curved valley", "Momentum", "descent", "Newton", "L-BFGS"),
    "minima": _race("Four minima", "Newton, undamped", "descent", "Newton"),
    "saddle": _race("A saddle", "Plain descent", "Adam", "Newton"),
    "corners": _race("Corners", "A falling rate", "descent", steps=100),
    "units": _race("Fitting a decay", "Plain descent", "Adam", "Newton"),
}


def example_log() -> str:
    """Return a made-up log, in which the validation loss turns upward."""
    epochs = np.arange(1, 61)
    noise = np.random.default_rng(0).normal(scale=0.01, size=(2, len(epochs)))
    loss = 0.1 + 2 * np.exp(-epochs / 10)
    held = loss + 0.05 + 2e-4 * epochs**2
    rows = zip(epochs, loss + noise[0], held + noise[1], strict=True)
    return "epoch,loss,val_loss\n" + "".join(
        f"{k},{a:.3f},{b:.3f}\n" for k, a, b in rows
    )
