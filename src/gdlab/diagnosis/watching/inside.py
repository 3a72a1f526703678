"""Faults that show in the sizes and directions of a watched loop's gradients.

Sizes vary widely among sound runs, so on a healthy curve they raise at most a doubt.
"""

import numpy as np

from gdlab.diagnosis import curve, layers
from gdlab.diagnosis.report import rough
from gdlab.diagnosis.watching.loop import RISING, Loop, Note, Notes, median, total

# PyTorch's operations that can make NaN or infinity out of ordinary numbers.
_FRAGILE = {"log", "log1p", "log2", "log10", "exp", "expm1", "sqrt", "rsqrt", "acos"}
_SINKS = (
    "It may have no minimum, so check its signs, and that no exp or other term is "
    "missing. Only if the formula is right, run it longer."
)


def _scaling(loop: Loop) -> Notes:
    if loop.wiring:
        if loop.wiring.input_size == 0 and "flat" in loop.symptoms:
            cure = "Look at a batch as it enters the model. Was it rounded to integers?"
            yield Note("poor-scaling", "The first batch is all zeros.", cure=cure)
        if text := layers.raw_inputs(loop.wiring.input_size):
            harm = loop.hints or loop.wiring.output_size > 3
            yield Note("poor-scaling", text, bool(harm))
        return
    # A weight's gradient is its feature's size times that of its unit's bias.
    first = (loop.matrices or loop.names)[0]
    if not loop.matrices and (times := _lasting_imbalance(loop, first)) > 25:
        text = (
            f"To the end, the batches shake one weight of {loop.named(first)} "
            f"{rough(times, 1)} times as hard as another, as a larger feature would."
        )
        yield Note("poor-scaling", text, bool(loop.hints))
    layer, *rest = map(loop.at_first, dict.fromkeys([first, *loop.names]))
    bias = next((x.gradient for x in rest if x.silent is not None and x.rows > 3), 0)
    # In centred, balanced rows a bias's slope cancels, so the weights' must be large.
    root = loop.height**0.5
    if rest and not rest[-1].is_matrix:  # a sum over rows is steeper, in its bias too
        root = np.fmax(root, rest[-1].peak / 2)
    feature = layer.peak / bias if bias and layer.peak > root else np.nan
    if layer.imbalance > 1e12:
        return  # the other slopes are zero but for rounding
    times = np.fmax(layer.imbalance, feature)
    # A far intercept is lopsided too. But the slope of a squared error is at most twice
    # its root times the feature's size, so a steeper one proves a large feature.
    steep = layer.peak > 10 * root
    plain = (layer.imbalance > 100 and steep) or feature > 15
    if plain or (times > 12 and loop.hints):
        text = (
            f"At the first step, some weights of {loop.named(first)} have gradients "
            f"{rough(times, 1)} times the size of others in their layer."
        )
        sure = bool(plain and loop.hints) or feature > 100
        text += "" if sure else " See whether standardising the features helps."
        yield Note("poor-scaling", text, sure)
    elif len(loop.names) <= 2 and loop.losses[:2].max() > 1000 * abs(loop.losses[0]):
        text = "One step raised the loss a thousandfold. Are the features standardised?"
        yield Note("poor-scaling", text, sure=False)


def _lasting_imbalance(loop: Loop, name: str) -> float:
    """In a linear model, the noise in a weight's gradient grows with its feature."""
    seen = [look.layers[name].entries for look in loop.looks[6:] if name in look.layers]
    slopes = [entries for entries in seen if entries is not None]
    batched = loop.is_noisy() and loop.agreement > -0.9  # and not just overshooting
    if len(slopes) < 6 or len(set(map(len, slopes))) > 1 or not batched:
        return np.nan
    sizes = np.median(abs(np.diff(slopes, axis=0)), axis=0)
    # A sparse feature, or a gradient with no noise, shows nothing of its size.
    telling = np.all(slopes) and sizes.all()
    return float(sizes.max() / sizes.min()) if telling else np.nan


def _order(loop: Loop) -> Notes:
    """In sorted rows a step suits the next batch too, yet the loss gains little."""
    repeats = "cycle" in loop.hints and loop.agreement > 0.25
    # With no cycle, a wrong gradient or a moving target would look the same.
    # With one bias left to learn each cosine is 1 or -1, so the median is not enough.
    agree = loop.agreement > 0.75 and np.mean(loop.cosines < 0) < 0.3
    lasts = loop.wiring and loop.hints and agree
    noisy = 0.02 * abs(median(loop.losses)) < median(abs(np.diff(loop.losses)))
    harmed = loop.hints & RISING or loop.unkept() > 2
    if loop.wiring and loop.wiring.searches and loop.hints and loop.is_noisy():
        text = "L-BFGS takes every batch for the same cost. Give it all rows at once."
        yield Note("noise-floor", text, sure=False)
    elif (repeats and harmed) or (lasts and noisy and loop.unkept() > 10):
        text = "Successive batches pull the same way, and later ones undo their work."
        # A sum of gradients that is never cleared swings too, and ever more widely.
        steeper = loop.gradients[-1] > 100 * loop.gradients[0]
        higher = loop.curve.end > 3 * loop.curve.quarters[0]
        swells = not loop.wiring and (higher or steeper)
        # Random rows in a fixed order repeat too, and momentum makes their gradients
        # agree. But their batches differ little, and the loss falls well.
        end = abs(loop.curve.end)
        marked = loop.curve.noise > 0.4 * end or end > loop.curve.start / 2
        agrees = loop.agreement > 0.5 and median(loop.cosines[:4]) > 0
        plain = marked and agrees and "cycle" in loop.hints
        if not plain:
            text = "If the rows come in a fixed order, see whether shuffling helps."
        yield Note("unshuffled", text, plain and not swells)


def _gradient(loop: Loop) -> Notes:
    uphill = [look.slope > 0 for look in loop.looks if not np.isnan(look.slope)]
    if len(uphill) < 6:
        return
    quarters, error = loop.curve.quarters, loop.curve.error
    lasting = quarters[-1] > min(quarters) + 3 * error
    risen = (loop.hints if lasting else loop.symptoms) & RISING
    if loop.hints and np.mean(uphill) > 0.85 and median(loop.cosines[:5]) > 0:
        text = "The updates go along the gradient, not against it."
        yield Note("wrong-gradient", text)
    elif loop.wiring and risen and _ascends(loop):
        text = "The loss climbs to its end, yet successive gradients agree. Is "
        text += "backward() called on its negative, or are the rows sorted by target "
        text += "or by time? Repeat one batch: if its loss climbs too, check the sign."
        yield Note("wrong-gradient", text, sure=False)
    elif loop.wiring or loop.overshoots():  # autograd's gradient is right
        return
    elif risen and loop.losses[1] > 3 * abs(loop.losses[0]):
        text = "The first update, which was not seen, threw the loss up. Check the "
        yield Note("step-too-large", f"{text}update rule and the rate.", sure=False)
    elif risen and loop.agreement > 0.15 and np.mean(uphill) < 0.1:
        text = "The loss rose, on steps that went against the gradient and did not "
        text += "overshoot."
        yield from _unless_penalised(loop, text, "cycle" not in loop.hints)
    elif np.mean(loop.cosines[-6:] > 0.15) > 0.8 and (times := loop.unkept()) > 3:
        text = f"The gradients promise {rough(times, 1)} times the fall that there is, "
        text += "as a wrong gradient would, or a momentum buffer given in its place."
        yield Note("wrong-gradient", text, sure=False)


def _ascends(loop: Loop) -> bool:
    modest = max(loop.strides[:3], default=0) < 0.5
    rising = modest and np.argmax(loop.curve.quarters) == 3
    return bool(rising and max(loop.agreement, median(loop.cosines[-3:])) > 0.6)


def _not_the_slope(loop: Loop) -> Notes:
    """On the full batch, each step is a finite difference that tests the gradient."""
    if loop.wiring or len(kept := loop.kept()) < 6:
        return
    shares = np.array([share for _, share in kept])
    best = abs(shares).max()
    enough = 0.05 * abs(loop.curve.end) / loop.updates
    off = [
        (look, share)
        for look, share in kept
        if share < min(best, 1) / 3 and -look.slope * best > enough
    ]
    if len(off) >= 3:
        look, share = min(off, key=lambda pair: pair[1])
        text = (
            f"Near step {look.step} the loss changes by {rough(share)} times what the "
            "gradient predicts, and elsewhere by another factor. So the gradient is "
            "not the slope of the loss that was recorded."
        )
        yield from _unless_penalised(loop, text, bool(loop.hints))
    elif best > 2 * shares.min():  # for a right gradient they agree to a fifth or so
        text = (
            f"The loss changes by between {rough(shares.min())} and "
            f"{rough(shares.max())} times what its gradient predicts. Is it the "
            "gradient of another loss, or has it a penalty that is not recorded?"
        )
        yield Note("wrong-gradient", text, sure=False)


def _unless_penalised(loop: Loop, text: str, sure: bool) -> Notes:
    """A penalty that the recorded loss leaves out looks the same, as weights shrink."""
    sizes = [sum(x.square for x in look.layers.values()) for look in loop.looks]
    yield Note("wrong-gradient", text, sure and sizes[-1] >= sizes[0])
    if sizes[-1] < sizes[0]:
        text = "If the gradient has a penalty in it, record the loss with it too."
        yield Note("wrong-gradient", text, sure=False)


def _exploding(loop: Loop) -> Notes:
    names = [n for n in loop.matrices if 0 < loop.at_first(n).gradient < np.inf]
    recurrent = any("_hh" in name for name in names)
    if len(names) <= (1 if recurrent else layers.DEEP):
        return
    top = max(names[:-1], key=lambda name: loop.at_first(name).gradient)
    sizes = [(loop.named(n), loop.at_first(n).gradient) for n in (top, names[-1])]
    growth = loop.wiring.output_size if loop.wiring else np.nan
    early, late = sizes[0][1], sizes[1][1]
    # About 1.1 for He's start. Large targets give large gradients too, but not this.
    gain = median(x.size * x.rows**0.5 for x in map(loop.at_first, names[1:-1]))
    text = layers.exploding_gradients(sizes, growth) if early > 0.1 else ""
    if not text and np.isnan(growth) and early > 1 and gain > 1.8:
        text = f"The first gradient is about {rough(early, 1)} in {sizes[0][0]}, and "
        text += "the weights, when first recorded, are larger than He's start."
    jump = loop.gradients[:2][-1] / loop.gradients[0]
    if (
        recurrent
        and jump > 10
        and loop.hints & RISING
        and median(loop.strides[:1]) < 0.03
    ):
        text = (
            text or f"One short update made the gradient {rough(jump, 1)} times larger."
        )
    if text:
        extreme = growth > 1000 or early > max(1, 300 * late)
        sure = bool(loop.hints or extreme) and not loop.own_backward
        text += "" if sure else " See whether smaller starting weights end lower."
        yield Note("exploding-gradients", text, sure)


def _dead(loop: Loop) -> Notes:
    # An overflow switches units off, and a loss of exactly 0 has no gradient either.
    if loop.symptoms & {"sudden-nan", "blow-up"} or abs(loop.losses[-1]) < 1e-6:
        return
    if loop.plunges():
        return
    recent, off = loop.looks[-max(3, len(loop.looks) // 4) :], {}
    for name in loop.names:
        seen = [look.layers[name] for look in recent if name in look.layers]
        masks = [layer.silent for layer in seen if layer.silent is not None]
        if len(masks) > 2 and len(set(map(len, masks))) == 1:
            off[name] = np.logical_and.reduce(masks)
    if not loop.wiring and len(off) > 1 and np.array_equal(*list(off.values())[-2:]):
        off.popitem()  # not a bias, but the weights from those units to a single output
    if not off:
        return
    # A dead layer silences all before it, so the last of the worst is at fault.
    name = max(reversed(off), key=lambda name: off[name].mean())
    share, born = off[name].mean(), loop.at_first(name).silent
    text = layers.dead_units(loop.named(name), off[name].sum(), len(off[name]))
    killed, sure = born is not None and born.mean() < 0.7 * share, bool(loop.hints)
    gentle = max(loop.strides[:6], default=0) < 0.1
    if not text or (gentle and any(_vanishing(loop))):
        return  # biases may outgrow a signal that was faint from the start
    if not killed and share < 0.95 and np.sum(~off[name]) > 100:
        return  # a wide, trained layer uses few of its units for any one task
    text = f"{text.removesuffix('.')} in the batches looked at."
    operations = loop.wiring.operations if loop.wiring else set()
    if loop.wiring and loop.wiring.ending and name in loop.matrices[-1:]:
        operations = {loop.wiring.ending.lower()}
    if operations & {"tanh", "sigmoid"} and "relu" not in operations:
        cause = "step-too-large" if killed else "vanishing-gradients"
        yield Note(cause, f"{text} They are saturated.", sure)
        return
    first = (loop.matrices or loop.names)[0]
    if loop.matrices and loop.at_first(first).size == 0 and not killed:
        began = f"The weights of {loop.named(first)} all began at zero."
        yield Note("symmetric-start", began)
    leapt = not loop.losses.max() < 1.1 * abs(loop.losses[0])
    quiet = not leapt and max(loop.strides[:6], default=0) < 0.2
    slight = max(loop.strides, default=0) < 0.005  # too slight to cause a leap
    if killed and (quiet or slight or (gentle and not loop.wiring)):
        text += " No one large step switched them off. Try a tenth of the rate; but a "
        text += "wrong gradient can do it too, or targets unrelated to the inputs."
        yield Note("dead-units", text, sure=False)
        return
    if killed:  # this comes first, since a new start would die in the same way
        yield Note("step-too-large", "Updates switched off living units.", sure)
    cure = "Start again: a lower rate now would not revive them." if killed else ""
    yield Note("dead-units", text, sure or (share == 1 and not killed), cure)


def _vanishing(loop: Loop) -> Notes:
    # What follows a violent update is that update's doing, and not the start's.
    calm = 1 + next((i for i, x in enumerate(loop.strides[:4]) if x > 1), 4)
    sizes = {name: median(loop.history(name, "gradient")[:calm]) for name in loop.names}
    sizes = {name: size for name, size in sizes.items() if size > 0}
    matrices = [name for name in loop.matrices if name in sizes]
    if len(matrices) < layers.DEEP or "blow-up" in loop.symptoms:
        return
    half = max(4, len(matrices) // 2)  # four reach from an embedding to the values
    early = matrices[:-1][: half if _has_quiet_parts(loop) else 1]
    first = max(early, key=sizes.__getitem__)
    later = list(sizes)[list(sizes).index(matrices[matrices.index(first) + 1]) :]
    top = max(later, key=sizes.__getitem__)
    # If even the largest gradient hardly moves its array, the step may be at fault.
    travel = median(loop.history(top, "change")[:5]) * loop.updates
    faint = 1e-5 if not loop.hints else 1e-3 if travel > 0.02 else 1e-4
    if _has_quiet_parts(loop) and loop.wiring and "layernorm" in loop.wiring.operations:
        faint = 1e-5  # a sound transformer's early gradients can be a thousandth
    ends = [(loop.named(name), sizes[name]) for name in (first, top)]
    if text := layers.vanishing_gradients(ends, faint):
        yield Note(
            "vanishing-gradients", text, bool(loop.hints and not loop.own_backward)
        )


def _has_quiet_parts(loop: Loop) -> bool:
    """Whether some early matrix may have a faint gradient that has not faded.

    An embedding's, or attention's queries', is faint by nature, and so is the gradient
    before a matrix that starts at zero, as in LoRA. Then all the early ones must be.
    """
    kinds = " ".join(loop.wiring.operations) if loop.wiring else ""
    zero = any(loop.at_first(name).size == 0 for name in loop.matrices)
    return zero or "embedding" in kinds or "attention" in kinds


def _end(loop: Loop) -> Notes:
    """Causes that the curve's end suggests, and that nothing inside contradicts."""
    grown = total(loop.looks[-1], "size") / (total(loop.first, "size") or np.nan)
    wild = median(loop.strides[-2:]) > 0.5 or (grown > 100 and len(loop.matrices) > 1)
    # So early, a curve cannot tell a NaN from a blow-up, but a graph can.
    calm = not (loop.losses > loop.losses[0]).any() and bool(_fragile(loop))
    sudden = len(loop.looks) == 1 or "sudden-nan" in loop.symptoms or calm
    left = median(loop.gradients[-5:]) / (median(loop.gradients[:5]) or np.nan)
    if "bottomless" in loop.symptoms or loop.plunges():
        # A slow descent to a distant, negative minimum is straight too, but no steeper.
        lost = not np.isfinite(loop.losses).all()
        sure = left > 1.2 or (lost and float(np.nanmin(loop.losses)) < -30)
        doubt = "Look for a formula that overflows." if lost else _SINKS
        text = "The loss falls ever further below zero." if sure else doubt
        yield Note("no-minimum", text, sure)
    elif "softmax-limit" in loop.symptoms and loop.matrices and not loop.wiring:
        yield Note("double-softmax", "The loss is pressed against that limit.")
    elif _only_the_gradient_fails(loop):
        text = f"At step {loop.looks[-1].step} the loss is ordinary, but its gradient"
        yield Note("unstable-formula", f"{text} is NaN, as that of a root is at 0.")
    elif sudden and not wild and not np.isfinite(loop.losses).all():
        yield _breakdown(loop)
    elif not (loop.hints or loop.is_layered):
        yield from _separable(loop)


def _fragile(loop: Loop) -> list[str]:
    return sorted(loop.wiring.operations & _FRAGILE) if loop.wiring else []


def _breakdown(loop: Loop) -> Note:
    """Tell a formula that fails on ordinary numbers from data that hold a NaN."""
    wiring, place = loop.wiring, np.isfinite(loop.losses).argmin()
    # Outside PyTorch, the weights are first seen after their first update.
    if place and not (wiring or loop.strides):
        text = "The first update was not seen. Standardise the features and lower "
        text += "the rate; if that is no cure, look for a formula that overflows."
        return Note("unstable-formula", text, sure=False)
    text = "No large update came before it. "
    if wiring and wiring.graph_seen:
        sure = bool(fragile := _fragile(loop))
        uses = " and ".join(fragile) or "no log, exp or root"
        text += f"The loss's last operations include {uses}."
    else:
        # Bad rows turn up at once, and a formula fails once the model is confident.
        late = place and loop.losses[:place].min() < loop.losses[0] / 2
        sure = bool(late or np.isinf(loop.losses[place]))
        text += "The formula was not seen: that takes a PyTorch tensor as the loss."
    data = "a NaN or infinity among the inputs and targets"
    if sure:
        return Note("unstable-formula", f"{text} Rule out {data} too.")
    text += f" Look first for {data}, and then for log 0, 0/0, an exp that overflows, "
    text += "or a softmax over a row that is wholly masked."
    return Note("unstable-formula", text, sure=False)


def _only_the_gradient_fails(loop: Loop) -> bool:
    last = loop.looks[-1]
    # An array that has no gradient does not change, so its change is not NaN.
    lost = any(np.isnan([x.gradient, x.change]).all() for x in last.layers.values())
    ordinary = abs(loop.losses[: last.step + 1]).max() < 3 * abs(loop.losses[0])
    failed = loop.symptoms & {"blow-up", "sudden-nan"}
    return bool(lost and ordinary and loop.strides and failed)


def _separable(loop: Loop) -> Notes:
    """See whether a classifier of one layer is still gaining by larger weights."""
    *_, third, last = loop.curve.quarters
    sizes = [total(look, "size") for look in loop.looks[-6:]]
    fading = 0 < last < min(0.9 * third, loop.curve.start / 10)
    growing = len(sizes) > 1 and (np.diff(sizes) > 0).all()
    if not (curve.guessing(loop.losses[0], 0.25) and fading and growing):
        return
    # This is the margin of the rows that still cost anything, and grows as log k. A
    # row on the wrong side, or a penalty, pulls it down. PyTorch's decay is not seen.
    margins = [-k.radial / np.interp(k.step, *loop.log.loss) for k in loop.late]
    grows = margins and margins[-1] > 2.5 and 1.05 < margins[-1] / margins[0] < 1.6
    if grows and loop.classes(0.05) > 1 and not (loop.wiring or loop.is_noisy()):
        text = (
            f"To the end, weights 1% larger would cost {rough(margins[-1])}% less. No "
            "misclassified row holds them back, and no penalty does so far."
        )
        cure = "Add λ times the weights to their gradient, with λ near 0.01 at first."
        yield Note("separable", text, cure=cure)
    else:
        text = "The loss keeps falling as the weights grow. If the classes are "
        text += "separable there is no minimum: see whether a penalty stops them."
        yield Note("separable", text, sure=False)


# Each is apt to produce the symptoms of those after it.
CHECKS = (
    _scaling,
    _order,
    _gradient,
    _not_the_slope,
    _exploding,
    _dead,
    _vanishing,
    _end,
)
