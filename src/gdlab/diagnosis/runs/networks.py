"""Faults of networks and their starts. Each test returns its evidence, or nothing."""

import numpy as np

from gdlab._checks import Array
from gdlab.diagnosis import layers
from gdlab.diagnosis.report import rough
from gdlab.diagnosis.runs import probes, steps
from gdlab.diagnosis.runs.measurements import Measurements
from gdlab.diagnosis.runs.operations import operations
from gdlab.diagnosis.runs.probes import rms

_FLAT_FROM = {"tanh": 3, "expit": 6, "exp": 6}  # where the slope is down to 1%


def symmetric_start(m: Measurements) -> str:
    if m.convex or m.diverged:
        return ""
    for number, layer in enumerate(m.layers[:-1], 1):
        units = m.end.ravel()[layer.indices]
        distinct = np.unique((units / probes.size_of(units)).round(6), axis=1).shape[1]
        if distinct <= units.shape[1] / 2:
            return (
                f"The {units.shape[1]} units of layer {number} began alike, so they "
                f"got the same gradients, and they still do the work of {distinct}."
            )
    marks = m.start, m.smooth.at(m.start).gradient, m.end
    pairs = np.transpose([(a.ravel() / probes.size_of(a)).round(6) for a in marks])
    if not m.layers:  # weights that never move are held by a saddle, alike or not
        pairs = pairs[(m.start != m.end).ravel()]
    counts = np.unique(pairs, axis=0, return_counts=True)[1]
    twins = counts[counts > 1].sum()
    if twins < m.end.size / 2 or np.allclose(m.start, m.end, rtol=0.01, atol=0):
        return ""
    least, greatest, _ = probes.curvatures(m.smooth, m.end)
    if not (m.layers or least < -1e-6 * abs(greatest)):
        return ""
    return (
        f"Of {m.end.size} weights, {twins} began equal to another and still are. Equal "
        "parts of a model get equal gradients, so descent cannot tell them apart."
    )


def dead_units(m: Measurements) -> str:
    if m.model or m.diverged:
        return ""
    if not m.layers and m.bare.at(m.end).gradient.all():  # such as an idle penalty
        return ""
    dead, units, number = _deadest(m, m.end)
    evidence = layers.dead_units(f"layer {number or 1}", dead, units)
    if evidence and _deadest(m, m.start)[0] >= dead / 2:
        return f"{evidence} At least half of them were so from the start."
    return evidence and f"{evidence} The steps killed all or most of them."


def _deadest(m: Measurements, theta: Array) -> tuple[int, int, int]:
    """Return the worst layer of ReLUs: its dead units, all its units, its number."""
    worst, notes = (0, 1, 0), operations(m.bare, theta)

    # A comparison may belong to a leaky unit, whose gradient is never 0.
    gates = ["maximum", "clip"] + ["greater"] * (not m.bare.at(theta).gradient.all())
    for position, step in enumerate(notes):
        if any(step.traced) and step.name in gates:
            z = step.inputs[step.traced.index(True)]
            if z.ndim and any(x.ndim == 0 and x == 0 for x in step.inputs):
                rows = z.ndim == 2 and z.shape[1] == (m.bare.n_examples or 0) != len(z)
                table = z.T if rows else z.reshape(len(z), -1)
                dead, units = int((table <= 0).all(axis=0).sum()), table.shape[1]
                if dead / units > worst[0] / worst[1]:
                    worst = dead, units, sum(x.position < position for x in m.layers)
    return worst


def _signals(m: Measurements) -> list[Array]:
    """Return what goes into each layer at the start, and what comes out of the last."""
    notes = operations(m.bare, m.start)
    if not m.layers or len(notes) <= m.layers[-1].position:
        return []
    inputs = [notes[layer.position].inputs[layer.signal] for layer in m.layers]
    return [*inputs, notes[m.layers[-1].position].result]


def _gradients(m: Measurements, biases: bool) -> list[tuple[str, float]]:
    """Return each layer's largest gradient at the start; the last may take biases'."""
    slopes = np.abs(m.bare.at(m.start).gradient).ravel()
    sizes = [slopes[layer.indices].max() for layer in m.layers]
    if biases:
        for layer in m.layers[:-1]:
            slopes[layer.indices] = 0
        sizes[-1] = slopes.max()
    return [(f"layer {number}", size) for number, size in enumerate(sizes, 1)]


def exploding_gradients(m: Measurements) -> str:
    if len(m.layers) < layers.DEEP or not (signals := _signals(m)):
        return ""
    growth = rms(signals[-1]) / max(rms(signals[0]), 1)
    return layers.exploding_gradients(_gradients(m, biases=False), growth)


def vanishing_gradients(m: Measurements) -> str:
    if not m.layers or m.climbed:
        return ""
    if len(m.layers) >= layers.DEEP:
        faint = 0.01 if len(m.layers) > layers.DEEP and not steps.crawls(m) else 0.003
        if evidence := layers.vanishing_gradients(_gradients(m, biases=True), faint):
            return evidence
        # A signal that fades on the way up leaves every layer's gradient equally faint.
        if (signals := _signals(m)) and rms(signals[0]):
            left = rms(signals[-2]) / min(rms(signals[0]), 1)
            if 0 < left < 1e-4:
                return (
                    f"At the start the signal fades to {rough(left, 1)} of its size on "
                    "its way to the last layer, and the gradient fades with it."
                )
    looped = [x.indices for x in m.layers if x.hidden]
    loop = looped[len(looped) // 2]
    uses = sum(np.array_equal(loop, layer.indices) for layer in m.layers)
    if uses > 5 and loop.shape[0] == loop.shape[1] and not steps.crawls(m):
        gain = np.abs(np.linalg.eigvals(m.start.ravel()[loop])).max()
        if gain**uses < 1e-4 and m.learned < 0.3:
            return (
                f"At the start, each of {uses} passes through the recurrent weights "
                f"multiplies the gradient by about {rough(gain)}, so almost none "
                "reaches the early inputs."
            )
    for step in operations(m.bare, m.start)[: m.layers[-1].position]:
        if step.name in _FLAT_FROM:
            share = np.mean(np.abs(step.inputs[0]) > _FLAT_FROM[step.name])
            if share > 0.6:
                return (
                    f"At the start {share:.0%} of a layer's inputs lie on the flat "
                    "ends of its tanh or sigmoid, which let little gradient through."
                )
    return ""


def capped_outputs(m: Measurements) -> str:
    """Only a doubt: a regression may end in a function of too short a range."""
    if not (m.layers and m.last > m.blank / 10 > 0):
        return ""
    notes = operations(m.bare, m.end)[m.layers[-1].position + 1 :]
    ending = [x for x in notes if x.name not in ("add", "negative", "ravel", "squeeze")]
    if not ending or not any(ending[0].traced):
        return ""
    if any(x.name.startswith("log") for x in ending):  # a cross-entropy
        return ""
    name, z = ending[0].name, ending[0].inputs[ending[0].traced.index(True)]
    held = z < 0 if name == "maximum" else abs(z) > _FLAT_FROM.get(name, np.inf) / 2
    if held.mean() < 0.25:
        return ""
    return (
        f"But the model's last activation holds {held.mean():.0%} of its outputs at a "
        "limit. Remove it, unless every target lies in its range."
    )


def raw_inputs(m: Measurements) -> str:
    if not m.layers or m.layers[0].hidden or not (signals := _signals(m)):
        return ""
    X = signals[0] if m.layers[0].signal == 0 else signals[0].T
    sizes = np.sqrt(np.mean(np.square(X.reshape(-1, X.shape[-1]), dtype=float), axis=0))
    return layers.raw_inputs(sizes.max())
