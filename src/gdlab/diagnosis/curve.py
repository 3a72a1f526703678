"""What a curve of losses shows. It needs only NumPy.

Each check yields signs. A sure one makes the log faulty. The others are doubts, which
only keep it from being called healthy.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gdlab.diagnosis.experiments import EXPERIMENTS
from gdlab.diagnosis.logs import Array, Log
from gdlab.diagnosis.report import HUGE, Diagnosis, Finding, rough

SHORTEST = 10
NO_PROOF = (
    "That is no proof of a minimum: a lower loss may lie elsewhere, so compare this "
    "one with a simple baseline."
)
RESUMED = "A run resumed at or near its minimum would look the same."
LONGER = " Run it longer."
_CANNOT_TELL = (
    "But a log cannot know how low the loss should go, and a layer that never learns "
    "or a slip in the loss can leave a curve like this. Compare it with the loss of "
    "predicting a constant and of a linear model, or look inside with gdlab.watch."
)
_SUMMED = (
    "The values rise at nearly every point, at first by about the first of them. If "
    "they are a running total, record each step's own loss instead. If not, the loss "
    "is climbing: check the sign of the update, and try a tenth of the rate."
)
_MAXIMISED = (
    "The values rise from below 0. If they are meant to, as a log-likelihood's are, "
    "record their negative. If not, check the sign of the update, and try a tenth of "
    "the rate."
)
_CREEPS = (
    "But it may be creeping towards 0, as a classifier's does once it gets every row "
    "right and only its weights grow. A sound network may do that, and so does a "
    "linear model on separable classes, which has no minimum. Log a validation loss."
)


class Sign(NamedTuple):
    """A sentence on what was seen, its key in ``EXPERIMENTS``, and where it lies."""

    text: str
    symptom: str = ""
    step: float | None = None
    sure: bool = False


class Curve:
    """The levels of a curve's finite part, each a mean of enough points to be quiet."""

    def __init__(self, log: Log) -> None:
        finite = np.flatnonzero(np.isfinite(log.loss.values))
        finite = finite.repeat(4 if len(finite) < 4 else 1)  # enough for four quarters
        values = log.loss.values[finite].clip(-HUGE, HUGE)
        self.steps, self.values, n = log.loss.steps[finite], values, len(values)
        self.unit, self.width = log.unit, max(1, n // 10)
        self.smooth = _running_mean(values, self.width)
        self.smooth_steps = _running_mean(self.steps, self.width)
        self.first, self.end, self.best = values[0], self.smooth[-1], self.smooth.min()
        self.quarters = [part.mean() for part in np.array_split(values, 4)]
        self.noise = _noise(values[n // 2 :])
        self.error = self.noise * np.sqrt(8 / n)  # of a difference of two quarters

        # The noise at the start, by a median so that a leap does not count as noise.
        self.calm = 0.6 * np.median(abs(np.diff(values[:20], 2)))
        scatter = self.calm / max(abs(values[:3].mean()), self.calm, 1e-300)
        count = int(min(self.width, 1 + (20 * scatter) ** 2))
        self.start = values[:count].mean()
        self.start_error = self.noise * np.sqrt(1 / count + 1 / self.width)
        # The first few steps of almost any run fall, if only by fitting a constant.
        # Progress is counted after them, so that a far start earns nothing.
        opening = min(10, n // 20)
        self.early = min(self.start, values[opening : opening + count].mean())

    def fall(self, level: float) -> float:
        """The fall from ``level`` to the end, as a share of the larger of the two."""
        return float((level - self.end) / (max(abs(level), abs(self.end)) or 1))

    def crawls(self) -> bool:
        """Whether it fell too little for a sound run that was merely stopped early."""
        return self.fall(self.start) < 0.15

    def is_conclusive(self) -> bool:
        """Whether the loss fell further than a broken run is likely to take it."""
        # Guessing is a baseline. Any other start may just have been a bad one, so
        # only a loss that goes down at every step, and all but vanishes, will do.
        if guessing(self.start, 0.25):
            tame = 0 <= self.values.min() <= self.values.max() < 1.25 * self.start
            return bool(tame and self.end <= self.start / 20)
        steady = (np.diff(self.values) <= 0).all()
        return bool(steady and 0 <= self.values[-1] <= 1e-9 * self.early)

    def creeps_to_zero(self) -> bool:
        """Whether a classifier's loss ends by falling as 1/k, or not much faster."""
        *_, third, last = self.quarters  # on 1/k, the last is 0.71 of the third
        fitted = guessing(self.start, 0.25) and 0 < self.end < self.start / 20
        steady = 0.6 * third < last < 0.85 * third - self.error
        return bool(fitted and steady and self.end < 0.97 * last + 3 * self.error)

    def has_settled(self) -> bool:
        """Whether the fall between the last two quarters is surely over by the end.

        A spike or a sudden drop parts their means too, so medians must bear it out.
        """
        *_, third, last = np.array_split(self.values, 4)
        if len(last) < 6:
            return False
        fall, slack = third.mean() - last.mean(), 4 * _noise(last) / np.sqrt(len(last))
        between = np.median(third) - np.median(last)
        within = np.subtract(*map(np.median, np.array_split(last, 2)))
        # On a straight line, these two are the whole of the fall and half of it.
        return bool(between + slack < fall / 3 or within + 1.5 * slack < fall / 10)

    def __str__(self) -> str:
        moves, tail = (
            np.diff(self.values[-self.width - 1 :]),
            self.values[-self.width :],
        )
        # A spike can lift the mean above nearly all of the values.
        level = np.median(tail) if np.mean(tail < self.end) >= 0.75 else self.end
        end = self.values[-1] if all(moves < 0) or all(moves > 0) else level
        verb = "fell" if end < self.first else "rose"
        ends = rough(self.first, 3), rough(end, 3)
        if ends[0] == ends[1]:
            return f"The loss began and ended near {ends[0]}"
        return f"The loss {verb} from {ends[0]} to about {ends[1]}"


@np.errstate(all="ignore")  # a log may hold any float
def diagnose_log(log: Log) -> Diagnosis:
    """Say what a log shows, which causes fit, and what would tell them apart."""
    signs = [*_vanishing(log), *read(log)]
    if signs and not any(sign.sure for sign in signs):
        signs += map(Sign, log.doubts)
    if not signs:
        curve = Curve(log)
        shown = f"{curve}, and the curve shows no symptom."
        if doubt := _why_not_healthy(curve, log):
            return Diagnosis("unknown", f"{shown} {doubt}")
        if not len(log.validation.values):
            shown += " Only a validation loss could show overfitting."
        return Diagnosis("healthy", f"{shown} {NO_PROOF}")
    sure, text = [sign for sign in signs if sign.sure], " ".join(s.text for s in signs)
    if not sure:
        return Diagnosis("unknown", text)
    first, *others = sure
    (_, instruction), *fitting = EXPERIMENTS[first.symptom].items()
    parts = any(sign.symptom == "parting" for sign in signs)
    if first.symptom == "slow" and not others and parts:  # a higher rate is no cure
        return Diagnosis("unknown", text)
    if first.symptom in ("flat", "slow") and not others and not _looks_new(log, first):
        outcomes = (f"{cause}: {sign}" for cause, sign in fitting)
        if first.symptom == "slow" and not Curve(log).crawls():
            text += " A sound run looks like this early on. If this one should be over,"
        else:
            text += f" {RESUMED} If this one is new,"
        text += " one experiment will tell what stalls it:"
        return Diagnosis("unknown", "\n".join([text, instruction, *outcomes]))
    findings = {
        cause: Finding(cause, f"If this is the cause, {outcome}", "", first.step, False)
        for cause, outcome in fitting
    }
    for sign in others:
        cause = list(EXPERIMENTS[sign.symptom])[1]
        findings.setdefault(cause, Finding(cause, sign.text, "", sign.step, False))
    summary = (
        f"{first.text} A curve shows symptoms, not causes. What fits it is below, and "
        f"one experiment will tell:\n{instruction}"
    )
    return Diagnosis("faulty", summary, tuple(findings.values()))


def _why_not_healthy(curve: Curve, log: Log) -> str:
    """Say what a log with no symptom still lacks, if anything."""
    if log.doubts:
        return " ".join(log.doubts)
    if curve.creeps_to_zero() and not len(log.validation.values):
        return _CREEPS
    return wide_gap(curve, log) if curve.is_conclusive() else _CANNOT_TELL


def wide_gap(curve: Curve, log: Log) -> str:
    """Say so if the validation loss ends far above the training loss."""
    held = log.validation.values
    if len(held) and held[-1] > max(3 * curve.end, curve.start / 10):
        return (
            f"But the last validation loss, {rough(held[-1], 3)}, is far above it. The "
            "model may overfit, or the two sets may be prepared differently: score "
            "some training rows with the validation code."
        )
    return ""


def _vanishing(log: Log) -> Iterator[Sign]:
    """Look for a loss that is all at once 0, which in a file may stand for a NaN."""
    steps, values = log.loss
    place = int(np.argmax(values == 0)) if len(values) else 0
    before, after = values[:place][-3:], values[place:]
    if place and len(after) > 1 and not after.any() and (before > 1e-3).all():
        yield Sign(
            f"From {log.unit} {steps[place]:.0f} on, the loss is exactly 0. Hugging "
            "Face's Trainer can log a NaN as 0, and masked targets can leave nothing "
            "to score: see that the weights are finite, and that a batch has targets."
        )


def _looks_new(log: Log, sign: Sign) -> bool:
    """Whether a stalled loss is at the level of guessing, and so not at its best."""
    curve, held = Curve(log), log.validation.values
    if sign.symptom == "flat":
        # A fine-tune starts near its best, and any loss near 2 is near some log C.
        gains = len(held) > 2 and all(np.diff(held) < 0) and held[-1] < 0.99 * held[0]
        return bool(guessing(curve.end)) and not gains
    # With nothing else to go on, the straight line must stand well clear of the noise.
    *_, third, last = curve.quarters
    clear = third - last > 3 * curve.error + 0.1 * (curve.early - last)
    return bool(guessing(curve.start, 0.1) and clear and curve.crawls())


def read(log: Log, entropy: bool = True, classes: int = 0) -> list[Sign]:
    """Return the signs in a log, the most telling first. A healthy log has none.

    ``entropy`` says whether the loss may be a cross-entropy, and ``classes`` on how
    many, if that is known.
    """
    signs = list(_not_finite(log))
    if any(sign.sure for sign in signs):
        return signs
    if (n := np.isfinite(log.loss.values).sum()) < SHORTEST:
        text = f"Too short to judge: that takes {SHORTEST} losses, and the log has {n}."
        return [Sign(text)]
    if text := other_than_a_loss(log.loss.values):
        return [Sign(text)]
    curve = Curve(log)
    leap = list(_last_leap(curve))  # which would pass for noise, or spoil every mean
    signs += leap or [*_climb(curve, log), *_swings(curve), *_cycle(curve, log)]
    if not (leap or any(sign.sure for sign in signs) or _restarts(log)):
        signs = list(_collapse(curve)) or signs
    if not (leap or any(sign.sure for sign in signs)):
        signs += _softmax_limit(curve) if entropy else ()
        signs += _pace(curve, entropy, classes)
    return [*_rate(curve, log), *signs, *_gradient(log), *_validation(curve, log)]


def other_than_a_loss(values: Array) -> str:
    """Say so if rising values may be a total of losses, or a log-likelihood."""
    if len(values) < SHORTEST or not np.isfinite(values).all() or not values[0]:
        return ""
    terms = np.diff(values) / values[0]
    opens = values[0] > 0 and terms[0] > 0.4 and (terms[:5] > 0).all()
    if opens and np.mean(terms > 0) > 0.8 and np.median(terms) < 1.2:
        return _SUMMED
    end = values[-len(values) // 4 :].mean()
    rose = end - values[0] > 0.1 * -values[0] > 0
    return _MAXIMISED if rose and values.max() < -values[0] else ""


def guessing(loss: float, within: float = 0.02) -> list[int]:
    """The usual numbers of classes for which guessing has this cross-entropy."""
    return [c for c in [*range(2, 11), 100, 1000] if abs(loss - np.log(c)) < within]


def _not_finite(log: Log) -> Iterator[Sign]:
    steps, values = log.loss
    bad, norms = ~np.isfinite(values), log.gradient_norm
    if not bad.any():
        # Hugging Face's Trainer hides a NaN loss, but not a NaN gradient.
        if len(norms.values) > 1 and not np.isfinite(norms.values[-2:]).any():
            step = norms.steps[np.isfinite(norms.values)].max(initial=norms.steps[0])
            text = f"The gradient's norm is not finite after {log.unit} {step:.0f}."
            yield Sign(text, "sudden-nan", step, True)
        return
    place = bad.argmax()
    before, step = values[:place].clip(-HUGE, HUGE), steps[place]
    text = f"The loss is {values[place]} at {log.unit} {step:.0f}"
    if not bad[-1] and bad.sum() < 3:
        yield Sign(f"{text}, though it recovers.")
    elif place == 0:
        yield Sign(f"{text}, its very first value.", "sudden-nan", step, True)
    elif before[-1] < -10 * abs(before[0]) and before[-1] == before.min():
        text += f", after falling to {rough(before[-1])}."
        yield Sign(text, "bottomless", step, True)
    elif place < 3 or before[-5:].max() - before[0] > 0.5 * abs(before[0]):
        if before.max() > before[0]:
            text += f", after climbing from {rough(before[0])} to {rough(before.max())}"
        yield Sign(f"{text}.", "blow-up", step, True)
    else:
        yield Sign(f"{text}, with no great climb before it.", "sudden-nan", step, True)


def _last_leap(curve: Curve) -> Iterator[Sign]:
    """Look for a loss that had fallen, and leaps at its very last value."""
    *_, before, last = curve.values
    usual = abs(curve.values[-21:-1][-len(curve.values) // 4 :]).max()
    if last > max(10 * usual, curve.start / 10) and curve.start > 2 * usual:
        text = (
            f"The loss fell from {rough(curve.first, 3)} to {rough(before, 3)}, and "
            f"leapt to {rough(last, 3)} at the last {curve.unit}."
        )
        # One batch may be an outlier, but hardly a whole epoch.
        sure = len(np.unique(curve.steps)) == len(curve.steps) and curve.unit == "epoch"
        sure = sure or last > 100 * abs(curve.start)
        text += "" if sure else " An unusual batch can do that, or too long a step."
        yield Sign(text, "swings", curve.steps[-1], sure)


def _climb(curve: Curve, log: Log) -> Iterator[Sign]:
    """Look for a loss that ends above its start, or gives back what it had gained."""
    top = max(curve.first, curve.start)
    rise = np.median(curve.values[-curve.width :]) - top
    margin = max(4 * curve.noise * np.sqrt(2 / curve.width), 0.02 * abs(curve.best))
    if curve.end > top and rise > max(
        4 * min(curve.start_error, curve.calm), 0.02 * abs(top)
    ):
        symptom = "blow-up" if rise > 100 * abs(top) else "climb"
        text, step = f"{curve}.", curve.steps[curve.values.argmax()]
        if curve.best < top - abs(top) / 2:
            text += f" On the way it fell to about {rough(curve.best, 3)}."
        if (peak := curve.values.max()) > max(1.5 * abs(curve.end), curve.values[-1]):
            text += f" It peaked at {rough(peak, 3)}, at {curve.unit} {step:.0f}."
        yield Sign(text, symptom, step, True)
        return
    rebounds = curve.smooth - np.minimum.accumulate(curve.smooth)
    gain = curve.early - curve.best
    for place, share in [(len(rebounds) - 1, 0.1), (int(rebounds.argmax()), 0.3)]:
        if rebounds[place] > max(margin, share * gain):
            low = curve.smooth[: place + 1].argmin()
            step = curve.smooth_steps[low]
            # A mean flattens a spike, so the peak is taken from the values themselves.
            peak = np.where(curve.steps >= step, curve.values, -np.inf).argmax()
            text = (
                f"The loss averaged {rough(curve.smooth[low], 3)} around {curve.unit} "
                f"{step:.0f}, and later {rough(curve.smooth[place], 3)}."
            )
            if (most := curve.values[peak]) >= curve.smooth[place]:
                text += f" From then on its peak was {rough(most, 3)}, at {curve.unit} "
                text += f"{curve.steps[peak]:.0f}."
            lost = rebounds[-1] > max(margin, 0.4 * (curve.start - curve.best))
            if policy := abs(curve.end) < -curve.best / 2:
                text += " A policy gradient's loss returns to 0 like this as it learns."
            yield Sign(text, "swings", step, lost and not (policy or _restarts(log)))
            return


def _collapse(curve: Curve) -> Iterator[Sign]:
    """Look for a fall that is undone for good, by medians, which no spike can spoil."""
    parts = np.array_split(curve.values, 10)
    levels = np.array([np.median(part) for part in parts])
    low, late = int(levels.argmin()), levels[-3:].min()
    fell = len(parts[-1]) > 4 and 0 < levels[low] < curve.start / 3
    if fell and late > 0.7 * curve.start and parts[low].max() < late:
        step = np.array_split(curve.steps, 10)[low][0]
        text = (
            f"The loss fell from {rough(curve.first, 3)} to about "
            f"{rough(levels[low], 3)} by {curve.unit} {step:.0f}, but went back up for "
            f"good, and ends near {rough(levels[-1], 3)}."
        )
        yield Sign(text, "swings", step, True)


def _swings(curve: Curve) -> Iterator[Sign]:
    """Look for a loss that zigzags, or leaps far above its start."""
    values = curve.values
    moves = np.diff(values[len(values) // 2 :])
    turns = np.mean(moves[1:] * moves[:-1] < 0)  # 2/3 for noise
    stride, base = float(np.median(abs(moves))), max(abs(curve.first), abs(curve.end))
    if len(moves) >= 15 and turns > 0.95 and stride > 0.05 * base:
        text = f"The loss zigzags by about {rough(stride)} from each point to the next."
        wide = stride > 0.5 * abs(curve.end) or curve.end > 0.9 * curve.values[:2].max()
        text += "" if wide else " A few batches in a fixed order can do that too."
        yield Sign(text, "swings", curve.steps[-1], wide)

    # A single batch may be an outlier, so a modest leap has to last for three points.
    lasting = np.minimum(np.minimum(values[2:], values[1:-1]), values[:-2]).max()
    scatter = min(1, curve.noise / (abs(curve.end) or 1))
    height = values.max() - curve.first
    if lasting - curve.first > (0.3 + 2 * scatter) * base or height > 20 * base:
        step = curve.steps[values.argmax()]
        verb = "leapt to" if values.argmax() < len(values) - curve.width else "reached"
        text = (
            f"The loss, which began at {rough(curve.first)}, {verb} "
            f"{rough(values.max())} at {curve.unit} {step:.0f}."
        )
        # With much scatter, the first value may have been low by chance.
        far = height > (3 + 30 * scatter) * (
            base if scatter < 0.5 else max(base, curve.start)
        )
        text += "" if far else " A few hard batches can do that, or too long a step."
        yield Sign(text, "swings", step, far and curve.fall(curve.first) < 0.7)
    elif (place := _spike(curve)) is not None:
        text = f"The loss spikes to {rough(values[place])}"
        text += f" at {curve.unit} {curve.steps[place]:.0f}. A small or unusual batch"
        yield Sign(f"{text} can do that, and so can too long a step.", "spike")


def _spike(curve: Curve) -> int | None:
    """Find the highest point above the start, and far above those before it."""
    values = curve.values
    high = np.flatnonzero(values > 1.5 * abs(max(curve.first, curve.start)))[:200]
    for place in high[np.argsort(-values[high])]:
        before = values[max(place - 20, 0) : place]
        if place > 4 and values[place] > before.mean() + 6 * before.std():
            return int(place)
    return None


def _cycle(curve: Curve, log: Log) -> Iterator[Sign]:
    """Look for a pattern that repeats, as the loss does on rows in a sorted order."""
    moves = np.diff(curve.values[len(curve.values) // 4 :])
    if len(moves) < 40 or curve.noise <= 0.02 * abs(curve.end) or _restarts(log):
        return
    lags = _autocorrelation(moves)[: len(moves) // 3]
    # A smooth curve resembles itself at short lags, so those are passed over.
    dip = int(np.argmax(lags < 0))
    period = max(3, dip) + int(lags[max(3, dip) :].argmax())
    if lags.min() < 0 and lags[period] > 0.55:
        # A pattern also repeats at every multiple of its period.
        parts = (p for p in range(dip, period + 1) if period % p == 0)
        least = next(p for p in parts if lags[p] > 0.8 * lags[period])
        text = (
            f"The loss repeats one pattern every {least} points. Batches in a fixed "
            "order do that, as do a short last batch and steps that swing to and fro."
        )
        # Fixed batches of random rows repeat too, but neighbours are then unrelated,
        # which gives successive moves a correlation of -0.5.
        yield Sign(text, "cycle", curve.steps[-period], period > 11 and lags[1] > -0.1)


def _softmax_limit(curve: Curve) -> Iterator[Sign]:
    """With C classes and a softmax taken twice, no loss is below log(1 + (C - 1)/e)."""
    classes = max(2, round(np.exp(min(curve.first, 12))))
    chance, limit = np.log(classes), np.log1p((classes - 1) / np.e)
    lowest, left = curve.values.min(), (curve.end - limit) / (chance - limit)
    rests = left < 0.3 and curve.quarters[2] - curve.end < 0.25 * (chance - limit)
    if abs(curve.first - chance) < 0.05 and lowest > limit - 1e-3 and rests:
        text = (
            f"The loss never goes below {rough(limit, 3)}. If it is a cross-entropy on "
            f"{classes} classes, that is the least that a softmax applied twice allows."
        )
        # The batches of a sound run would scatter to both sides of any such level.
        pressed = left < 0.15 and lowest < limit + 0.02 and classes > 2
        usual = classes in guessing(curve.first, 0.05)  # any high start is near a log C
        yield Sign(text, "softmax-limit", curve.steps[-1], pressed and usual)


def _pace(curve: Curve, entropy: bool, known: int) -> Iterator[Sign]:
    """Look for a loss that does not fall, falls too slowly or never stops falling."""
    first, _, third, last = curve.quarters
    fall, progress = curve.fall(curve.start), curve.fall(curve.early)
    step = curve.steps[-1]
    trend = first - last > 3 * curve.error
    # The last quarter's share of the fall, which is 0.29 on a straight line.
    late = (third - last) / (curve.early - last) if curve.early > last else 0
    settled = curve.has_settled()
    # Noise can hide the bend of a curve that has gone some way, so that needs a margin.
    margin = 0.1 * (curve.early - last) if fall >= 0.1 else 0
    falling = third - last > 2 * curve.error + margin
    straight = trend and late > 0.17 and falling and not settled
    classes = guessing(curve.end) if entropy else []
    chance = "".join(
        f" If it is a cross-entropy on {c} classes, guessing scores the same, log {c}."
        for c in classes
        if known in (0, c)
    )
    usual = np.median(curve.values[-curve.width :])
    tail = curve.values[-max(curve.width, min(20, len(curve.values) // 2)) :]
    height, calm = rough(tail.mean(), 3), tail.std() < 0.1 * abs(curve.end)
    stays = "stays near" if calm else "goes up and down about"
    level = Sign(f"The loss {stays} {height}.{chance}", "flat", step, True)

    if np.ptp(curve.values) == 0:
        masked = "" if curve.end else " Is every target masked, or a NaN logged as 0?"
        yield Sign(f"The loss is {height} throughout.{masked}", "constant", step, True)
    elif max(curve.end, usual) < min(0, curve.start - 10 * abs(curve.start)):
        # A falling rate slows even a fall that has no end.
        doubt = "far below 0. That can suit a log-likelihood, but check its sign."
        pace = "and is not slowing." if straight else doubt
        yield Sign(f"{curve}, {pace}", "bottomless", step, straight)
    elif not trend and curve.start - curve.end <= 3 * curve.start_error:
        noisy = Sign("The loss is too noisy to show whether it falls.", "noisy")
        yield noisy if curve.error > 0.05 * abs(curve.end) else level
    elif straight and fall < 0.5 and not (classes and fall < 0.002):
        yield Sign(f"{curve}, and has hardly begun to level off.", "slow", step, True)
    elif fall < 0.1 and classes:
        yield level
    elif progress < 0.25 or (
        curve.early - curve.end < 2 * curve.start_error and not trend
    ):
        if curve.first - curve.early > curve.early - curve.end + 4 * curve.noise:
            doubt = "Most of that came early, so it either converged at once or"
        else:
            doubt = "After its first values it gains little beside its size or its "
            doubt += "noise, so it may have"
        text = (
            f"{curve}. {doubt} learnt little. See whether predicting a constant does "
            f"as well.{chance}"
        )
        yield Sign(text, "noisy" if curve.noise > 0.2 * abs(curve.end) else "flat")
    elif progress < 0.9 and late > 0.1 and settled:
        yield Sign(f"{curve}, unevenly.")
    elif progress < 0.9 and late > 0.1:
        pace = "is still falling" if falling else "may still be falling"
        yield Sign(f"{curve}, and {pace}.{LONGER}", "slow")
    elif classes in ([2], [10]):
        yield Sign(f"{curve}.{chance}")


def _rate(curve: Curve, log: Log) -> Iterator[Sign]:
    steps, rates = log.learning_rate
    alive = np.flatnonzero(rates > 1e-3 * np.nanmax(rates, initial=0))
    if len(rates) > 1 and not rates.any():
        yield Sign("The learning rate is 0 throughout.", "constant", steps[0], True)
    elif alive.size and alive[-1] < 0.7 * len(rates) - 1:
        text = (
            f"The learning rate is below a thousandth of its peak after {log.unit} "
            f"{steps[alive[-1]]:.0f}. Is the schedule advanced too often? "
            "Try a constant rate first."
        )
        if alive[-1] < len(rates) / 3 - 1:
            yield Sign(text, "slow", steps[alive[-1]], curve.fall(curve.start) < 0.6)
        elif curve.fall(curve.start) < 0.95:  # it may have frozen the run on its way
            yield Sign(text)


def _restarts(log: Log) -> bool:
    """Whether the learning rate ever rises again after a fall."""
    moves = np.diff(log.learning_rate.values)
    return bool(np.any((moves > 0) & np.maximum.accumulate(moves < 0)))


def _gradient(log: Log) -> Iterator[Sign]:
    norms = log.gradient_norm.values[np.isfinite(log.gradient_norm.values)]
    if len(norms) >= SHORTEST:
        early, *_, late = (np.median(part) for part in np.array_split(norms, 5))
        if late > 100 * early:
            yield Sign(
                f"The gradient's norm grew from {rough(early)} to {rough(late)}."
            )


def _validation(curve: Curve, log: Log) -> Iterator[Sign]:
    steps, values = log.validation
    if not np.isfinite(values).all():
        often = "not always" if np.isfinite(values).any() else "never"
        yield Sign(f"The validation loss is {often} finite.")
    if len(values) < 4 or not np.isfinite(values).all():
        return
    width = max(1, len(values) // 10)
    smooth = _running_mean(values, width)
    best, end = smooth.min(), smooth[-1]
    step = _running_mean(steps, width)[smooth.argmin()]
    rise, gain = end - best, values[0] - best
    clear = rise > 3 * _noise(values[len(values) // 2 :]) / np.sqrt(width)
    # Small rises are usual once a classifier grows confident.
    size = min(rise / (abs(best) or 1), 2 * rise / gain if gain > 0 else np.inf)
    fall, noise = curve.start - curve.end, 3 * curve.start_error
    stays = end > max(4 * abs(curve.end), 0.7 * values[0])
    lags = end - curve.end > 0.3 * fall and gain < fall / 2  # whatever the loss's zero
    if clear and (size > (0.08 if gain > 0 else 0.03) or rise > 0.06 * gain > 0):
        lowest = steps[values.argmin()]
        low, high = _told_apart(values.min(), max(end, values[-1]))
        text = (
            f"The validation loss rose from its lowest, {low} at "
            f"{log.unit} {lowest:.0f}, to about {high}"
        )
        falling = curve.fall(np.interp(step, curve.smooth_steps, curve.smooth)) > 0.1
        falling = falling and fall > 0
        text += ", while the training loss fell." if falling else "."
        if falling and curve.start - best < 0.03 * fall:
            text += " Even at its lowest, training had done little or nothing for it, "
            text += "so first see that each row goes with its target, and is prepared "
            text += "as in training."
        lasting = np.median(values[-3:]) - best > rise / 2
        wide = size > (0.15 if end > 20 * abs(curve.end) else 0.25)
        yield Sign(text, "parting", lowest, falling and lasting and wide)
    elif (stays and curve.fall(curve.start) > 0.5) or (lags and fall > noise):
        text = (
            f"The validation loss, {rough(end, 3)}, did not follow the training loss "
            "down. Score some training rows with the validation code, to see that it "
            "treats them alike."
        )
        yield Sign(text, "parting")


def _told_apart(low: float, high: float) -> tuple[str, str]:
    digits = next((n for n in range(3, 6) if rough(low, n) != rough(high, n)), 6)
    return rough(low, digits), rough(high, digits)


def _running_mean(values: Array, width: int) -> Array:
    """Means of ``width`` points, each summed afresh: a huge one spoils no other."""
    starts = np.linspace(0, len(values) - width, min(len(values) - width + 1, 200))
    return np.array([values[i : i + width].mean() for i in starts.round().astype(int)])


def _noise(values: Array) -> float:
    """The scatter of points about a smooth curve, from their second differences."""
    bends = np.diff(values.clip(-HUGE, HUGE), 2)
    return float(np.sqrt(np.mean(bends**2) / 6)) if len(bends) else 0.0


def _autocorrelation(values: Array) -> Array:
    centred = values - values.mean()
    spectrum = np.fft.rfft(centred / (abs(centred).max() or 1), 2 * len(values))
    products = np.fft.irfft(abs(spectrum) ** 2)[: len(values)]
    return products / (products[0] or 1)
