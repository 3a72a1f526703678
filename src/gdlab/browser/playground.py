"""What the playground page asks of Python. Each call stands alone."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Any, NamedTuple

import numpy as np

import gdlab
from gdlab._colors import MODEL, SERIES
from gdlab.browser import reader_code
from gdlab.browser.typed_cost import Typed, function_in, read_cost
from gdlab.datasets.log_files import parse_log
from gdlab.live import loss_curve, race, survey
from gdlab.live.axis import number
from gdlab.live.explorer import map_panel, outcome
from gdlab.live.figure import LiveFigure
from gdlab.live.methods import Family, Trail, family, follow, step_family
from gdlab.live.packing import pack_scene
from gdlab.live.rates import best_rate

YOURS = "yours"
RIVALS = {
    "descent": (gdlab.GradientDescent, SERIES[1]),
    "heavy ball": (gdlab.HeavyBall, SERIES[2]),
    "Adam": (gdlab.Adam, SERIES[3]),
    "Newton": (gdlab.Newton, SERIES[5]),
    "L-BFGS": (gdlab.LBFGS, SERIES[4]),
}
_TITLE = "your optimiser"

Rates = Mapping[str, float | None]
"""The racers by name, each with a learning rate, or None if it has none as yet."""


class Race(NamedTuple):
    """A race as it is first drawn, and what ``rerun`` needs to repeat it."""

    figure: LiveFigure
    racers: list[race.Racer]
    setting: dict[str, Any]
    notes: list[str]
    labels: list[str]


@np.errstate(all="ignore")
def hold_race(
    cost: str, optimiser: str, start: Sequence[float], rivals: Rates, steps: int
) -> Race:
    """Survey the cost, find a rate for each racer that lacks one, and run them all."""
    typed = read_cost(cost)
    land = survey.survey(typed.cost, _usable(typed, start), typed.xlim, typed.ylim)
    chosen = ({YOURS: None} if optimiser.strip() else {}) | dict(rivals)
    if not chosen:
        raise ValueError("there is nobody to race: write an optimiser, or tick one")
    with redirect_stdout(None):
        for name, rate in chosen.items():
            method = _family(name, optimiser)
            if method.has_rate:
                chosen[name] = rate or method.rate or best_rate(land, method, steps)
    racers = _run(land, optimiser, chosen, steps)
    setting = {
        "window": land.window.tolist(),
        "minimum": None if land.minimum is None else land.minimum.tolist(),
        "rates": chosen,
        "steps": steps,
    }
    figure = race.figure(land, racers, steps, typed.labels, chosen.get(YOURS))
    return Race(figure, racers, setting, _notes(typed, land), typed.labels)


def first_race(**entries: Any) -> dict[str, Any]:
    """Return the figure's HTML, the table of results, and the setting."""
    held = hold_race(**entries)
    rows = _rows(held.racers, held.setting["rates"], held.labels)
    shown = {"html": held.figure.html(), "rows": rows, "notes": held.notes}
    return shown | {"setting": held.setting}


@np.errstate(all="ignore")
def rerun(
    cost: str, optimiser: str, start: Sequence[float], setting: Mapping[str, Any]
) -> dict[str, Any]:
    """Race from another start, on the same map. Return the runs, for the player."""
    typed, minimum, steps = read_cost(cost), setting["minimum"], setting["steps"]
    land = survey.Land(
        survey.guarded(typed.cost),
        _usable(typed, start),
        np.array(setting["window"]),
        None if minimum is None else np.array(minimum),
        None,
    )
    racers = _run(land, optimiser, setting["rates"], steps)
    ground = map_panel(land, typed.labels, ("x", "y"))
    curve, marks = race.runs(land, ground, racers, steps)
    scene = pack_scene({}, [ground, curve], [lambda: marks])
    return {"scene": scene, "rows": _rows(racers, setting["rates"], typed.labels)}


def read_log(text: str, loss: str = "", validation: str = "") -> dict[str, Any]:
    """Return what ``gdlab diagnose`` would print, and the curve."""
    if not text.strip():
        raise ValueError("the box is empty: paste some losses, or drop a file on it")
    try:
        log = parse_log(text, "the log", loss or None, validation or None)
    except ValueError as error:
        raise ValueError(_as_boxes(str(error))) from None
    with np.errstate(all="ignore"):
        curve = loss_curve.figure(log)
    diagnosis = gdlab.diagnose(log)
    # The page announces the verdict, and wraps the lines to the width of the screen.
    reading = _as_boxes(str(diagnosis)).removeprefix(f"Diagnosis: {diagnosis.verdict}.")
    paragraphs = [" ".join(part.split()) for part in reading.split("\n\n")]
    shown = {"paragraphs": paragraphs, "html": curve and curve.html()}
    return {"verdict": diagnosis.verdict, **shown}


def _as_boxes(message: str) -> str:
    """Point to the page's own boxes, in place of an argument or an option."""
    return re.sub(
        r"with\s(\w+)=NAME,\sor\s--\w+\sNAME\sin\sa\sshell",
        lambda found: f"in the box {found[1].title()} column",
        message,
    )


def _usable(typed: Typed, start: Sequence[float]) -> Any:
    """Try the cost unguarded, so that a slip in it is shown at the reader's line."""
    theta = np.array(start, dtype=float)
    try:
        value = typed.cost.value(theta)
    except ArithmeticError:
        value = math.inf
    if not math.isfinite(value):
        raise ValueError(
            f"the cost is {value} at the start, where {_place(theta, typed.labels)}: "
            "start elsewhere"
        )
    return theta


def _family(name: str, source: str) -> Family:
    if name != YOURS:
        return family(RIVALS[name][0])

    def load() -> Family:
        with redirect_stdout(None):
            names = reader_code.run(source, _TITLE, {"math": math})
        if "method" in names:
            return family(names["method"])
        if step := function_in(names, "step", _TITLE):
            return step_family(step)
        raise ValueError(
            "your optimiser must define step(theta, gradient), or set method to an "
            "optimiser, as in method = gdlab.RMSProp(0.01)"
        )

    # Loaded afresh for each run, in case it keeps its memory in global variables.
    return load()._replace(make=lambda rate: load().make(rate))


def _run(
    land: survey.Land, optimiser: str, chosen: Rates, steps: int
) -> list[race.Racer]:
    racers = []
    for name, rate in chosen.items():
        method = _family(name, optimiser).make(rate or 1.0)
        color = MODEL if name == YOURS else RIVALS[name][1]
        trail = follow(land.cost, method, land.start, steps)
        racers.append(race.Racer(name, color, trail))
    return racers


def _rows(
    racers: Sequence[race.Racer], chosen: Rates, labels: list[str]
) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "color": color,
            "rate": number(rate, 6) if (rate := chosen[name]) else "none",
            "cost": outcome(trail),
            "end": _ending(trail, labels),
            "early": trail.ending != "finished",
            "traceback": _traceback(trail.error) if trail.error else "",
        }
        for name, color, trail in racers
    ]


def _ending(trail: Trail, labels: list[str]) -> str:
    if trail.ending == "finished":
        return _place(trail.path[-1], labels)
    why = {
        "diverged": "ran away",
        "undefined": "stepped to where the cost is undefined",
        "NaN": "gave weights of NaN",
    }.get(trail.ending)
    if trail.error:
        why = f"stopped with {type(trail.error).__name__}"
    taken = len(trail.path) - 1
    return f"After {taken} step{'s' * (taken != 1)}, it {why}"


def _traceback(error: Exception) -> str:
    return reader_code.own_traceback(error) or reader_code.describe(error)


def _place(theta: Any, labels: list[str]) -> str:
    pairs = zip(labels, theta, strict=True)
    return ", ".join(f"{label} = {number(weight, 4)}" for label, weight in pairs)


def _notes(typed: Typed, land: survey.Land) -> list[str]:
    notes = {
        "A search from this start found no minimum with rising ground around it.": (
            land.minimum is None
        ),
        "The gradient is zero at the start, so no gradient method will leave it.": (
            not land.cost.at(land.start).gradient.any()
        ),
        "Autograd could not differentiate this cost, so finite differences did.": (
            not typed.cost.is_traced
        ),
    }
    return [note for note, holds in notes.items() if holds]
