"""Falls that are no sign of health: a constant's, and those that stop short."""

import numpy as np

from gdlab.diagnosis.curve import guessing
from gdlab.diagnosis.logs import Array, Series
from gdlab.diagnosis.report import rough
from gdlab.diagnosis.watching.loop import Loop, median, total


def fits_a_constant(loop: Loop) -> bool:
    """Whether the whole fall may come from the targets' mean or the classes' shares."""
    wiring, end, first = loop.wiring, loop.curve.end, loop.losses[0]
    if not np.isnan(loop.skill):
        return loop.skill < 0.1
    if wiring and wiring.sway:
        # A constant in the loss moves its level, but not its spread over the rows.
        spread = loop.curve.noise * wiring.rows**0.5 * loop.is_noisy()
        return bool(median(wiring.sway) < max(abs(end) / 2, spread / 10))
    if end > _least_entropy(loop) * (0.3 if loop.is_noisy() else 0.8):
        return True
    # An intercept's slope g is twice the mean residual, so it can take g²/4 off a
    # squared error, or g²/2 off half of one.
    slopes = [x.peak for x in loop.first.layers.values() if not x.is_matrix]
    levels = [first - g * g / c for g in slopes for c in (2, 4)]
    *_, third, last = loop.curve.quarters
    rounding = 1e-5 * first if last > third / 2 else 0  # it matters only on a floor
    near = (abs(x - end) < end / 2 + rounding for x in levels if x < first / 2)
    return any(near) or _intercept_explains(loop)


def _intercept_explains(loop: Loop) -> bool:
    """The same for a sum of squares, or any other multiple of their mean."""
    name, curve = loop.names[-1], loop.curve
    sizes, slopes = loop.history(name, "size"), loop.history(name, "gradient")
    if loop.wiring or loop.at_first(name).rows != 1 or min(len(sizes), len(slopes)) < 6:
        return False
    # On a parabola, the fall is half of the first slope times the way to the bottom.
    way, start = abs(sizes[-1] - sizes[1]), loop.losses[1]
    if 0.8 < slopes[1] / (way or np.nan) < 2.5:
        return False  # the curvature of a mean, which was tested more exactly
    level = start - slopes[1] * way / 2
    # That slope is a batch's, and the late ones show how far off it may be.
    slack = 2 * way * np.mean(slopes[-6:]) + 1e-5 * start
    return bool(level < start / 2 and level - slack < 1.5 * curve.end)


def _least_entropy(loop: Loop) -> float:
    """What a constant would score at best, if one class seems to outnumber the rest."""
    # From a start that guesses, a bias's slope is 1/C less the share of its class.
    slope = loop.at_first(loop.names[-1]).steepest
    top = 1 / loop.classes() + slope
    if not (slope > 0.2 and top < 1.15):
        return np.nan
    shares = np.clip([top, 1 - top], 1e-9, 1)
    return float(-shares @ np.log(shares))


def last_fall(loop: Loop) -> str:
    """Say so if the loss still falls between its last two quarters.

    Beside a high start any end looks level, and a decaying rate levels any curve.
    So the end is compared with itself, and the rates added up serve as the clock.
    """
    curve = loop.curve
    fitted = loop.skill > 0.9 and not (loop.wiring and loop.wiring.partial)
    if curve.is_conclusive() or loop.classifies_well or fitted:
        return ""  # a classifier that fits its rows goes on gaining confidence
    spent = np.interp(curve.steps, *_rates(loop)) * np.gradient(curve.steps)
    clock, area = spent.cumsum(), (spent * curve.values).cumsum()
    marks = clock[-1] * np.array([0.5, 0.75, 1])
    third, last = np.diff(np.interp(marks, clock, area)) / np.diff(marks)
    # A negative loss's own size is no yardstick, since it grows as the loss falls.
    notable = min(0.08 * abs(last), (0.1 if last > 0 else 0.01) * (curve.early - last))
    if third - last <= notable + 2 * curve.error:
        return ""
    step = np.interp(marks[0], clock, curve.steps)
    fall = f"fell from {rough(third, 3)} to {rough(last, 3)}"
    if step < curve.steps[-1] / 4:
        return (
            f"The steps died away as it {fall}. If a schedule did that, it may have "
            "stopped short: see whether a slower decay ends lower."
        )
    still = f"After step {step:.0f} it still {fall}"
    held = loop.log.validation.values
    if len(held) > 3 and held[-1] > 0.98 * held[len(held) // 2] > 0:
        return f"{still}, but the validation loss gained little or nothing by that."
    if last < 0 < curve.start:
        return (
            f"{still}. Below 0 a loss may have no minimum, so check its signs. If they "
            "are right, run it longer."
        )
    cure = "raise the rate, or run" if loop.agreement > 0.9 else "run"
    return (
        f"{still}, so it may have further to go. To see, {cure} it longer, and "
        "stretch any schedule to match."
    )


def creeps(loop: Loop) -> str:
    """Say so if a linear model's last falls, continued, add up to 1% of its loss."""
    curve = loop.curve
    if loop.is_layered or loop.classifies_well or loop.is_noisy() or curve.width < 4:
        return ""
    a, b, c = curve.values[-1 :: -curve.width][2::-1]
    # If each fall is the same share of the last, (b - c)² / (a - 2b + c) is to come.
    real = b - c > 30 * curve.noise + 1e-9 * abs(c)
    if not (real and (b - c) ** 2 > 0.01 * abs(c) * (a - 2 * b + c)):
        return ""
    return (
        "It ends on a slight slope that hardly fades, as along a narrow valley, so it "
        "may have far to go. Look for features that are nearly collinear."
    )


def leaves_a_pattern(loop: Loop) -> str:
    """Say so if the errors that remain are large, and the inputs still predict them."""
    wiring = loop.wiring
    if not (wiring and wiring.errors):
        return ""
    if not (loop.skill < 0.9 or abs(loop.curve.end) > median(wiring.sway) / 10):
        return ""  # even a close fit's errors are smooth, if the targets have no noise
    last = wiring.errors[-1]
    late = [
        np.hstack([e.inputs, e.slopes])
        for e in reversed(wiring.errors)
        if e.step > loop.log.loss.steps[-1] / 2
        and e.inputs.shape[1] == last.inputs.shape[1]
        and e.slopes.shape[1] == last.slopes.shape[1]
    ]
    if not (late and np.isfinite(table := np.vstack(late).astype(float)).all()):
        return ""
    inputs, errors = np.hsplit(table, [last.inputs.shape[1]])
    # A row seen twice would predict its own noise.
    rows = np.sort(np.unique(inputs, axis=0, return_index=True)[1])[:600]
    if len(rows) < 40 or not (share := _predictable(inputs[rows], errors[rows])) > 0.4:
        return ""
    return (
        "Its late errors are not noise: rows with like inputs err alike, which "
        f"explains {share:.0%} of the errors' squared size. Unless the model is meant "
        "to be that simple, look for a missing activation, swapped axes, or too much "
        "regularisation, and see whether a larger model or a longer run ends lower."
    )


def ends_high(loop: Loop) -> str:
    """Say so if a network keeps over 40% of a constant prediction's loss."""
    # With one layer, the floor is the least that the model allows.
    if not (loop.wiring and loop.is_layered) or loop.classifies_well:
        return ""
    # A squared error that keeps 40% is 0.64 of its sway. A cross-entropy need not be.
    high = loop.curve.end > 0.64 * median(loop.wiring.sway) * loop.wiring.parts
    if guessing(loop.curve.start, 0.1) and "mseloss" not in loop.wiring.operations:
        high = high and loop.curve.end > 0.4 * loop.curve.start
    if not (high or loop.skill < 0.6):
        return ""
    return (
        "Much of the loss seems to remain, and the run cannot show why. Noisy or "
        "smoothed targets leave such a floor in a sound run. So do rows paired with "
        "the wrong targets, inputs that have lost what the targets depend on, and "
        "heavy dropout. Read a few rows of a batch beside their targets, and see "
        "whether a run without dropout and weight decay, or a simple model of the raw "
        "data, ends much lower."
    )


def _predictable(inputs: Array, errors: Array) -> float:
    """The R² of each row's errors, predicted from the others' by kernel regression."""
    z = np.nan_to_num((inputs - inputs.mean(0)) / inputs.std(0))
    products = z @ z.T / z.shape[1]
    distances = products.diagonal()[:, None] + products.diagonal() - 2 * products
    missed = []
    for width in (2, 0.25):
        inverse = np.linalg.inv(np.exp(-distances / width) + 0.3 * np.eye(len(z)))
        # This is how far each row is missed by a fit that leaves it out.
        missed += [np.sum((inverse @ errors / inverse.diagonal()[:, None]) ** 2)]
    return float(1 - min(missed) / np.sum(errors**2))


def _rates(loop: Loop) -> Series:
    """The optimiser's rates or, failing those, what the updates show of them."""
    if loop.log.learning_rate.values.any():
        return loop.log.learning_rate
    steps = np.array([look.step for look in loop.looks])
    changes = np.array([total(look, "change") for look in loop.looks])
    if not (seen := (changes > 0) & (loop.gradients > 0)).any():
        return Series(steps, np.ones(len(steps)))
    # Plain descent's rate is an update over its gradient, and Adam's the update itself.
    either = changes[seen] / loop.gradients[seen], changes[seen]
    return Series(steps[seen], np.maximum(*map(_lasting_share, either)))


def _lasting_share(values: Array) -> Array:
    """Each value as a share of the largest, with passing dips and spikes removed."""
    calm = [median(values[max(i - 1, 0) : i + 2]) for i in range(len(values))]
    return np.maximum.accumulate(calm[::-1])[::-1] / max(calm)
