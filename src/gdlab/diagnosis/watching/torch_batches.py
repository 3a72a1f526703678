"""What a PyTorch batch shows: its inputs, and the loss's slope at its outputs."""

from collections.abc import Iterable
from itertools import product
from math import inf
from operator import methodcaller
from typing import Any

_SMOOTHINGS = 0.0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3  # of labels


def tables(output: Any, gradient: Any) -> tuple[Any, Any]:
    p, g = output.float(), gradient.detach().float()
    return (p[:, None], g[:, None]) if p.ndim == 1 else (p, g)


def class_axes(gradient: Any) -> list[int]:
    """Cross-entropy's gradient is probabilities less labels, which add up to 0."""
    size = gradient.abs().sum()
    return [a for a in (-1, 1) if gradient.sum(a).abs().sum() < 0.01 * size]


def few_classes(labels: Any, classes: int) -> frozenset[int]:
    """The classes of nine tenths of a batch, if few for its size and the task."""
    counts, names = labels.bincount().sort(descending=True)
    needed = 1 + int((counts.cumsum(0) < 0.9 * len(labels)).sum())
    few = needed <= max(1, min(classes / 3, len(labels) / 8))
    return frozenset(names[:needed].tolist() if few else [])


def faint_features(inputs: Any) -> int:
    rows = inputs.detach().real.float().reshape(-1, inputs.shape[-1])
    spread = rows.amax(0) - rows.amin(0)
    dense = (rows != 0).all(0) & (spread > 0) & (len(rows) >= 8)
    return int((dense & (spread < spread.max() / 50)).sum())


def held(outputs: Any, gradient: Any, low: float, high: float) -> float:
    """The share of the gradient that presses outputs against their limits."""
    # On a probability, a cross-entropy keeps a least slope however right it is.
    sizes = gradient.abs()
    pull = (sizes - sizes.flatten().kthvalue(sizes.numel() // 4).values).relu()
    dead = outputs == 0  # no gradient passes a ReLU there, in either direction
    held = dead | (outputs <= low) & (gradient > 0) | (outputs >= high) & (gradient < 0)
    return float(pull[held].sum() / sizes.sum())


def surprise(logits: Any, gradient: Any, axis: int) -> list[float]:
    """Sum the cross-entropy of each row, and that of the rows' mean probabilities."""
    logits, gradient = (t.movedim(axis, -1).flatten(0, -2) for t in (logits, gradient))
    counted = gradient.any(1)  # padding is not
    p, g = logits[counted].softmax(1), gradient[counted]
    # The gradient is a multiple of p less the targets, which may be soft but not < 0.
    y = (p - (p / g).where(g > 0, inf).min() * g).clamp(min=0)
    return [-float((y * q.clamp(min=1e-9).log()).sum()) for q in (p, p.mean(0))]


def shift_of_targets(inputs: Iterable[Any], gradient: Any, axis: int) -> int | None:
    """Return 0 if the targets are the input tokens, and 1 if they are the next ones."""
    labels, counted = gradient.argmin(axis).flatten(), gradient.any(axis).flatten()
    for tokens, (shift, along) in product(inputs, [(0, 0), (1, 0), (1, 1)]):
        if tokens.numel() == len(labels):
            same = tokens.roll(-shift, along).flatten().to(labels.device) == labels
            if same[counted].float().mean() > (0.75 if shift else 0.99):
                return int(shift)
    return None


def squashed_twice(squash: str, already: bool, outputs: Any, gradient: Any) -> bool:
    """Whether this is the gradient of a cross-entropy that squashes probabilities."""
    counted, softmax = gradient.any(1), squash == "Softmax"  # padding is not counted
    outputs, gradient = outputs[counted], gradient[counted]
    apply = methodcaller("softmax", 1) if softmax else methodcaller("sigmoid")
    p, y = outputs if already else apply(outputs), 1.0 * (gradient < 0)
    if softmax:
        y = p.new_zeros(p.shape).scatter(1, gradient.argmin(1, keepdim=True), 1)
    # At the probabilities: a second squash, a squared error and an absolute error.
    slopes = [apply(p) - y, p - y, -y]
    if not already:  # the chain rule, back through the first squash
        slopes = [
            p * (d - ((p * d).sum(1, True) if softmax else p * d)) for d in slopes
        ]
    # At the outputs: one cross-entropy, and a robust loss far from its targets.
    smoothed = (p - y.lerp(y.mean(), share) for share in _SMOOTHINGS)
    twice, *sound = (_angle(gradient, d) for d in [*slopes, *smoothed, gradient.sign()])
    return twice < min(1e-3, *(0.1 * angle for angle in sound))


def ignores_targets(outputs: Any, gradient: Any) -> bool:
    """Whether the gradient is one rising function of the outputs, for every row.

    It is if each output meets every target. The slope of a mean squared error is then
    2/n and that of a robust loss less, but above a cross-entropy's 0.25/n.
    """
    rising = gradient[outputs.argsort()].diff().min() >= -1e-6 * gradient.abs().max()
    slope = len(outputs) * gradient.std() / outputs.std()
    return bool(rising and 0.3 < slope < 2.02 and outputs.abs().max() < 30)


def _angle(a: Any, b: Any) -> float:
    return float((a / a.norm() - b / b.norm()).norm())
