"""What a watcher saw, with the summaries that several checks use."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gdlab.diagnosis.curve import Curve, guessing, read
from gdlab.diagnosis.logs import Log
from gdlab.diagnosis.report import HUGE
from gdlab.diagnosis.watching.looks import Layer, Look, Wiring

RISING = {"blow-up", "climb", "swings"}


class Note(NamedTuple):
    """Evidence for a cause, or only a doubt. A cure given here replaces the table's."""

    cause: str
    text: str
    sure: bool = True
    cure: str = ""


Notes = Iterator[Note]


class Loop:
    """A watched loop, as far as its first loss that is not finite.

    Attributes:
        symptoms: What the curve of training losses surely shows.
        hints: Those, and what it may show. Empty if the curve is healthy.
        accuracy: A PyTorch classifier's on its last batches, and otherwise NaN.
        guesses: Whether it ends by classifying little better than chance.
        skill: The share of its loss that it saves by telling rows apart, or NaN.
        classifies_well: Whether it is mostly right, and not by naming a common class.
        height: How far the first loss is above 0, or above the least if that is lower.
        names: The arrays of weights, from the input to the output.
        agreement: The usual cosine between successive gradients. It is near 1 after
            short steps, near 0 amid noise, and negative after steps that overshoot.
        strides: At each look, a typical array's update as a share of its size.
    """

    def __init__(self, log: Log, looks: list[Look], wiring: Wiring | None) -> None:
        graph = " ".join(wiring.operations) if wiring and wiring.graph_seen else "log"
        entropy = any(word in graph for word in ("log", "entropy", "softplus", "nll"))
        self.log, self.wiring = log, wiring
        self.signs = read(log, entropy, wiring.classes if wiring else 0)
        training = [sign for sign in self.signs if sign.symptom != "parting"]
        self.symptoms = {sign.symptom for sign in training if sign.sure}
        # Many a sound loss starts near 0 and goes below it, as a negative cosine does.
        self.hints = {s.symptom for s in training} - {"bottomless"} | self.symptoms
        self.own_backward = wiring.own_backward if wiring else ""
        chance = wiring.chance if wiring else np.nan
        accuracy = self.accuracy = median(wiring.accuracy if wiring else [])
        self.guesses = accuracy < min(2 * chance, chance + 0.1)
        own, blurred = np.reshape(wiring.surprise if wiring else [], (-1, 2)).sum(0)
        # Luck makes the labels e⁵ times likelier in under one run in a hundred.
        self.skill = float(1 - (own + 5) / (blurred or np.nan))
        self.classifies_well = accuracy > 0.85 and self.skill > 0.4
        self.losses = log.loss.values
        self.height = self.losses[0] - np.nanmin([0, *self.losses.clip(-HUGE)])
        times_guessing = median(self.losses[-20:]) / -np.log(chance)
        if self.guesses or (accuracy < 0.8 and 1 < times_guessing < 3):
            self.hints.add("flat")
        self.updates = (wiring and wiring.steps) or log.loss.steps[-1]
        lost = log.loss.steps[~np.isfinite(self.losses)].min(initial=np.inf)
        self.looks = [look for look in looks if look.step < lost] or looks[:1]
        self.late = [k for k in self.looks if k.step > log.loss.steps[-1] / 3]
        self.first, layers = looks[0], self.looks[-1].layers
        self.names = list(layers)
        if wiring and wiring.ran.keys() >= layers.keys():
            self.names = [name for name in wiring.ran if name in layers]
        self.matrices = [name for name in self.names if layers[name].is_matrix]
        self.is_layered = len(self.names) > 2 or len(self.matrices) > 1
        self.gradients = np.array([total(look, "gradient") for look in self.looks])
        self.cosines = np.array([look.agreement for look in self.looks[1:]])
        self.agreement = median(self.cosines[min(4, len(self.cosines) // 2) :])
        self.strides = [x for x in map(self._stride, self.looks) if not np.isnan(x)]

    @cached_property
    def curve(self) -> Curve:
        return Curve(self.log)

    def at_first(self, name: str) -> Layer:
        return self.first.layers.get(name, Layer(is_matrix=False))

    def history(self, name: str, measure: str) -> list[float]:
        """One measure of one array, at each look where it is known."""
        layers = (look.layers[name] for look in self.looks if name in look.layers)
        return [x for layer in layers if not np.isnan(x := getattr(layer, measure))]

    def is_still(self, name: str) -> bool:
        changes, sizes = self.history(name, "change"), self.history(name, "size")
        return len(changes) > 3 and not any(changes) and len(set(sizes)) == 1

    def is_noisy(self) -> bool:
        """Whether the loss goes up and down at random, as from batch to batch."""
        moves = np.diff(self.losses[len(self.losses) // 2 :])
        turns = np.mean(np.sign(moves[1:]) * np.sign(moves[:-1]) < 0)  # 2/3 for noise
        return bool(0.5 < turns < 0.8 and self.curve.noise > 1e-3 * abs(self.curve.end))

    def classes(self, within: float = 0.25) -> float:
        """How many there are, if the first loss is that of guessing, or else NaN."""
        last = self.at_first(self.names[-1])
        counts = {2, last.rows} - {0, 1} if len(self.names) > 1 else {2}
        counts = set(guessing(self.losses[0], within)) if last.is_matrix else counts
        gaps = {abs(self.losses[0] - np.log(count)): count for count in counts}
        return gaps[min(gaps)] if min(gaps, default=np.inf) < within else np.nan

    def plunges(self) -> bool:
        """Whether the loss falls far below 0, down a slope that grows ever steeper."""
        sinks = any(sign.symptom == "bottomless" for sign in self.signs)
        return sinks and median(self.gradients[-5:]) > 10 * median(self.gradients[:5])

    def overshoots(self) -> bool:
        """Whether steps often land where the gradient points back."""
        return bool(np.mean(self.cosines < -0.15) > 0.15 or not self.agreement > 0.1)

    def unkept(self) -> float:
        """The fall that the gradients promise in the second half, over the real fall.

        It is about 1 if each gradient is a fair sample of the slope of the loss.
        """
        if len(self.losses) < 40 or not np.isfinite(self.losses).all():
            return np.nan
        # A step's own batch flatters it, and the next one's gradient does not.
        promised = median(-k.slope * k.agreement for k in self.late) * self.updates / 2
        curve = self.curve
        fall = max(curve.quarters[1] - curve.quarters[3], 0)
        return float(promised / (fall + 2 * curve.error + 1e-6 * abs(curve.end)))

    def kept(self) -> list[tuple[Look, float]]:
        """The loss's change over what the gradient predicts, where the curve is smooth.

        Every row is then in every step, so a right gradient gives one constant: 1, or
        the factor that it leaves out.
        """
        found, steps = [], self.log.loss.steps
        for look in self.looks:
            place = max(int(np.searchsorted(steps, look.step)), 2)
            near = slice(place - 2, place + 3)
            moves = np.diff(self.losses[near]) / np.diff(steps[near])
            smooth = len(moves) == 4 and np.ptp(moves) < 0.5 * abs(moves).min()
            if smooth and look.agreement > 0.9 and look.slope < 0:
                found.append((look, float(moves.mean() / look.slope)))
        return found

    def trusts_gradient(self) -> bool:
        """Whether it is PyTorch's, or enough steps were smooth for it to be tested."""
        return bool(self.wiring or len(self.kept()) >= 6)

    def named(self, *names: str) -> str:
        """Name a few arrays. In PyTorch, name their layers, with the type of each."""
        labels = {}
        for name in (name for name in self.names if name in names):
            kind = self.wiring.ran.get(name) if self.wiring else None
            layer = name.rpartition(".")[0]
            labels[f"layer '{layer}' ({kind})" if kind and layer else f"'{name}'"] = 0
        *most, last = labels or names
        if len(most) > 2:
            return f"{most[0]}, {most[1]} and {len(most) - 1} more"
        return f"{', '.join(most)} and {last}" if most else last

    def _stride(self, look: Look) -> float:
        names = self.matrices or self.names
        # Any step is a large share of weights that start at zero.
        names = [name for name in names if self.at_first(name).size] or names
        layers = (look.layers[name] for name in names if name in look.layers)
        return median(x.change / x.size for x in layers if x.size and x.change)


def total(look: Look, measure: str) -> float:
    return float(np.nansum([getattr(x, measure) for x in look.layers.values()]))


def median(values: Iterable[float]) -> float:
    known = [value for value in values if np.isfinite(value)]
    return float(np.median(known)) if known else np.nan
