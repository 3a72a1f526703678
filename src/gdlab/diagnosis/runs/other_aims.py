"""Runs whose steps lead somewhere other than the minimum of their cost.

They level off above it as a noisy run does, but a smaller step is no cure.
"""

import time
from dataclasses import replace

from gdlab import AdamW, Clipped, Optimizer
from gdlab.diagnosis.report import rough
from gdlab.diagnosis.runs.measurements import Measurements


def other_aim(m: Measurements) -> str:
    """Say why the steps aim elsewhere, if they do."""
    return "" if m.diverged else _summed(m) or _other_stream(m) or _decayed(m)


def _summed(m: Measurements) -> str:
    n, size = m.bare.n_examples, m.run.batch_size
    if m.model or not (n and size and any(hasattr(p, "strength") for p in m.penalties)):
        return ""
    parts = (m.bare.batch(rows) for rows in (slice(n // 2), slice(n // 2, None)))
    whole = m.bare.at(m.end).cost
    if not abs(sum(part.at(m.end).cost for part in parts) - whole) < 1e-6 * abs(whole):
        return ""
    return (
        "The cost adds up its rows, but each batch pays the whole penalty, which so "
        f"weighs {rough(n / size)} times too much. Take the mean over the rows, and "
        f"divide the penalty's strength by {n}."
    )


def _other_stream(m: Measurements) -> str:
    late = m.run.costs[len(m.run.costs) // 2 :]
    # Noise in d weights makes the gap vary by about √(2/d) of itself, or more.
    steady = late.std() < 0.2 * m.gap / m.end.size**0.5
    if not (m.run.streamed and m.rises >= 0.25 and steady):
        return ""
    return (
        "It rests there too steadily for noise. See that the stream's costs have the "
        "same penalty, scaling and kind of rows as the objective. If they have, the "
        "rate may have decayed too soon, or the objective may hold too few rows."
    )


def _decayed(m: Measurements) -> str:
    if (undecayed := _without_decay(m.method)) is None:
        return ""
    run = replace(m.run, method=undecayed)
    free = Measurements(run, m.bare.deadline - time.monotonic())
    held = m.trial("optimum", 1, "shuffled")
    if not held > max(0.02 * m.gap, 5 * free.trial("optimum", 1, "shuffled")):
        return ""
    return (
        "Weight decay draws the weights away from that minimum, the intercept too. If "
        "that is not meant, set weight_decay=0, or scale the weights to be near 1."
    )


def _without_decay(method: Optimizer) -> Optimizer | None:
    if type(method) is Clipped and (inner := _without_decay(method.method)):
        return replace(method, method=inner)
    return replace(method, weight_decay=0) if type(method) is AdamW else None
