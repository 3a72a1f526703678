"""A training log's curve, as the playground shows it beside a diagnosis."""

import numpy as np

from gdlab._checks import Array
from gdlab._colors import DATA, ERROR, MODEL, SERIES
from gdlab.diagnosis.logs import Log, Series
from gdlab.live.axis import Axis, number
from gdlab.live.figure import LiveFigure
from gdlab.live.scene import Frame, Layer, Mark, Panel, Reading, slider

_COLUMNS = 400  # a longer log is drawn by the lowest and highest of each column
_DESCRIPTION = "The loss of a training log against its steps. A slider smooths it."


def figure(log: Log) -> LiveFigure | None:
    """Draw the losses, unless fewer than two of them are finite."""
    loss, held = _finite(log.loss), _finite(log.validation)
    if len(loss.values) < 2:
        return None
    steps = np.concatenate([log.loss.steps, held.steps])
    across = Axis(log.unit, steps.min(), max(steps.max(), steps.min() + 1))
    panel = Panel(across, _loss_axis(np.concatenate([loss.values, held.values])), 0.5)
    fixed: Frame = [_line(panel, loss, color=DATA, width=0.8)]
    if len(held.values):
        dots = 5 * (len(held.values) < 60)
        fixed.append(_line(panel, held, name="held", color=SERIES[1], dots=dots))
    lost = log.loss.steps[~np.isfinite(log.loss.values)]
    if len(lost):
        fixed.append(panel.upright(lost[0], color=ERROR, width=1.2, dashed=True))
    fixed.append(Reading("last loss", number(log.loss.values[-1], 4)))
    if len(held.values):
        fixed.append(Reading("validation (orange)", number(held.values[-1], 4)))
    elif len(lost):
        fixed.append(Reading("first not finite", f"{log.unit} {lost[0]:,.10g}"))

    def smoothed(span: int) -> Frame:
        means = np.convolve(loss.values / span, np.ones(span), "valid")
        line = Series(loss.steps[span // 2 :][: len(means)], means)
        return [_line(panel, line, name="curve", color=MODEL, width=1.6)]

    most = np.clip(len(loss.values) // 5, 1, 1000)
    spans = np.unique(np.geomspace(1, most, 12).round().astype(int))
    sliders = {"span": slider("entries averaged", spans, 1)}
    layers: list[Layer] = [lambda: fixed, smoothed]
    return LiveFigure("Your log", _DESCRIPTION, sliders, [panel], layers)


def _finite(series: Series) -> Series:
    kept = np.isfinite(series.values)
    return Series(series.steps[kept], series.values[kept])


def _loss_axis(values: Array) -> Axis:
    low, high = np.clip([values.min(), values.max()], -1e300, 1e300).tolist()
    if low > 0 and high > 30 * low:
        return Axis("loss", max(low / 1.5, 1e-300), high * 1.5, log=True)
    room = max(high - low, 1e-6 * abs(high)) or 1.0
    return Axis("loss", low - 0.05 * room, high + 0.05 * room)


def _line(panel: Panel, series: Series, **style: object) -> Mark:
    """Join the values. Thinning keeps every spike."""
    kept = np.arange(len(series.values))
    if len(kept) > 2 * _COLUMNS:
        parts = [(part, series.values[part]) for part in np.array_split(kept, _COLUMNS)]
        kept = np.unique([part[[ys.argmin(), ys.argmax()]] for part, ys in parts])
    return panel.line(series.steps[kept], series.values[kept], **style)
