"""Faults in the size of a watched loop's steps."""

import numpy as np

from gdlab.diagnosis import curve
from gdlab.diagnosis.report import rough
from gdlab.diagnosis.watching.loop import RISING, Loop, Note, Notes, median, total

_STALLED = {"constant", "flat", "slow"}
_SLOWER = " See whether a tenth of the rate, given more steps, ends lower."
_DECAY = " See whether a decaying rate helps."


def _too_large(loop: Loop) -> Notes:
    opening, late = max(loop.strides[:6]), median(loop.strides[-6:])
    # A wrong gradient can lead to overshooting too, but not from the first steps.
    early = "blow-up" in loop.symptoms or any(loop.cosines[:4] < 0)
    trusted = bool(loop.wiring or (early and loop.overshoots()))
    # A linear model's first steps may well outgrow its weights; a network's should not.
    ending = median(loop.losses[-20:]) / abs(loop.losses[0])
    rose = ending > 2 and loop.symptoms  # or the first batch was low by chance
    telling = len(loop.matrices) > 1 or (trusted and rose)
    jolted = loop.symptoms or (loop.hints & RISING and any(loop.cosines[:3] < 0))
    mean_cosine = loop.cosines[4:].mean() if len(loop.cosines) > 4 else np.nan
    if telling and opening > (0.5 if jolted else 1.5):
        # Small starting weights, as of embeddings, are soon outgrown in a sound run.
        sure = bool(loop.symptoms or (loop.hints and ending >= 0.2))
        text = _moved("An early", opening)
    elif loop.symptoms & {*RISING, "sudden-nan"}:
        # A loss whose target moves can rise on steps of any size.
        low = loop.losses.min()
        leapt = not loop.losses.max() < 3 * abs(loop.losses[0]) + abs(low)
        text = _moved("One", max(loop.strides))
        least = 5e-3 if leapt else 0.15 if low >= 0 else np.inf
        sure = trusted and max(loop.strides) > least
        if not (sure or leapt):
            text += " A GAN's or a policy's loss can rise like this in a sound run."
    elif late > 0.01 and mean_cosine < (-0.3 if loop.hints else -0.7):
        text = "Each gradient points back against the last."
        sure = trusted and bool(loop.hints - _STALLED)
    else:
        return
    yield Note("step-too-large", text + _SLOWER * (not sure), sure)


def _flattened(loop: Loop) -> Notes:
    """Warm-up and clipping hide the leap of a high rate, but not its result."""
    grown = total(loop.looks[-1], "size") > total(loop.first, "size")  # so no decay
    if loop.skill < 0.15 and loop.is_layered and grown and max(loop.strides) > 0.1:
        text = "It ends little better than a constant prediction. "
        # A short run may have had no time to pull ahead.
        sure = max(loop.strides) > 0.35 and loop.skill < 0.05 and loop.updates > 100
        text += _moved("One", max(loop.strides)) + _SLOWER * (not sure)
        yield Note("step-too-large", text, sure)


def _noise_floor(loop: Loop) -> Notes:
    if len(rates := loop.log.learning_rate.values) and rates[-1] < rates.max() / 30:
        return  # the cure has been taken, and most looks came before it
    # On its noise floor, SGD lies above the minimum by a quarter of the fall that each
    # gradient promises. With momentum, the first update delivers only part of that.
    part = 1 - loop.wiring.momentum if loop.wiring else 1
    excess = -np.mean([look.slope for look in loop.late] or np.nan) / part / 4
    share = excess / abs(np.mean(loop.curve.quarters[1:]))
    stride = median(loop.strides[-6:])
    high = stride > 0.025 and share > 0.2
    wild = stride > 0.12 and share > 0.05 and "noisy" in loop.hints
    # A few gradients measure the floor only roughly, and momentum makes them agree.
    shaken = np.mean(loop.strides[-6:]) > 0.02 and share > 0.08 and loop.is_noisy()
    text = _moved("A typical late", stride)
    if (high or wild) and median(loop.cosines[-8:]) < 0.3:
        text += " Successive gradients do not agree."
        sure = bool(loop.hints or loop.curve.end > loop.curve.start / 10)
        yield Note("noise-floor", text + _DECAY * (not sure), sure)
    elif shaken and not loop.classifies_well:
        yield Note("noise-floor", text + _DECAY, False)


def _too_small(loop: Loop) -> Notes:
    if not loop.hints or loop.classifies_well:
        return  # a model that was trained before has little left to gain
    late = median(loop.strides[-6:])
    travel, left = late * loop.updates, median(loop.gradients[-3:]) / loop.gradients[0]
    if left < 0.02 or late > 0.2:
        return  # the steps are short because little slope is left, or are not short
    # The gradient is nearly as large as it was, and keeps pointing one way.
    heading = median(loop.cosines[-8:])
    unspent = left > (0.4 if travel < 1 else 0.7) and heading > 0.4
    little = "slow" in loop.symptoms or loop.curve.fall(loop.curve.start) < 0.3
    crawls = unspent and little and not abs(loop.unkept()) > 5  # or work is undone
    if (loop.symptoms & _STALLED and travel < 0.3) or (
        crawls and not loop.hints & RISING
    ):
        text, sure = _moved("A typical late", late), _has_far_to_go(loop)
        if all(layer.change == 0 for layer in loop.looks[-1].layers.values()):
            text = "The last update that was seen did not change the weights at all."
        if loop.curve.quarters[-1] > loop.curve.quarters[0] + 3 * loop.curve.error:
            text += " But the loss creeps up: check its sign, and its gradient's."
            sure = False
        elif left < 0.4 or (travel > 0.05 and heading < 0.15):
            text += " But little steady slope is left: is there anything to learn?"
            sure = False
        elif not sure:
            text += f" {curve.RESUMED}"
        yield Note("step-too-small", text, sure)


def _rough_start(loop: Loop) -> Notes:
    leapt = loop.losses[:30].max() > 1.25 * abs(loop.losses[0])
    if leapt and max(loop.strides[:6]) > 0.1 and median(loop.cosines[:6]) < 0:
        text = "In the first steps the loss leapt above its start. Too high a rate "
        text += "does that, and so does a batch with an outlier."
        yield Note("step-too-large", text, sure=False)


def _moved(which: str, share: float) -> str:
    amount = f"{rough(share)} times" if share > 10 else f"{rough(100 * share)}% of"
    return f"{which} update changed the weights by {amount} their size."


def _has_far_to_go(loop: Loop) -> bool:
    """Tell a run that crawls from one that was resumed near its minimum."""
    # An array that began at zero is as large as its first update or two.
    zeros = any(x.size < 3 * x.change for x in loop.looks[:2][-1].layers.values())
    guessing = curve.guessing(loop.curve.start, 0.05)
    new = zeros or guessing or (loop.wiring and loop.wiring.new)
    # At a minimum, batches pull in unrelated directions. One full batch never does.
    batched = loop.curve.noise > 1e-3 * abs(loop.curve.end)
    fell = "slow" in loop.symptoms and loop.curve.fall(loop.curve.early) > 0.25
    return bool(new or fell or (batched and loop.agreement > 0.2))


CHECKS = _too_large, _noise_floor, _too_small, _rough_start, _flattened
