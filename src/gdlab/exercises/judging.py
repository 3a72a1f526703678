"""Judging one answer against an exercise's key, by behaviour alone."""

import ast
import inspect
import traceback
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gdlab.exercises.calling import TIME_LIMIT, Outcome, attempt
from gdlab.exercises.comparing import Tolerance, show
from gdlab.exercises.feedback import Feedback
from gdlab.exercises.key import Key
from gdlab.exercises.near_misses import rounds_to
from gdlab.exercises.patterns import Trial, explain, right_entries
from gdlab.exercises.source import Exercise, code

UNRECOGNISED = "The result is not right, and the mistake is not one that we recognise."


class Finding(NamedTuple):
    headline: str
    details: list[str]
    error: BaseException | None = None


def judge(exercise: Exercise, key: Key, answer: Any) -> Feedback:
    """Return the feedback for an answer."""
    tolerance = Tolerance(exercise.rtol, exercise.atol)
    not_attempted = Feedback(exercise.id, "not attempted", "This is not attempted yet.")
    if answer is ...:
        return not_attempted
    try:
        examine = _examine_function if callable(key.solution) else _examine_value
        finding = examine(key, answer, tolerance)
    except NotImplementedError:
        return not_attempted
    if finding is None:
        inputs = len(key.cases) + len(key.hard_cases)
        verdict = f"Right, on all {inputs} inputs." if inputs else "Right."
        return Feedback(exercise.id, "passed", verdict)
    if _is_starter(exercise, answer):
        return not_attempted
    headline, details, error = finding
    if exercise.reread:
        chapter = f" in chapter {exercise.chapter_number}" if exercise.chapter else ""
        details.append(f'Reread "{exercise.reread}"{chapter}.')
    return Feedback(exercise.id, "wrong", headline, tuple(details), error)


def _examine_value(key: Key, answer: Any, tolerance: Tolerance) -> Finding | None:
    if tolerance.agree(answer, key.solution):
        return None
    trial = Trial(dict(key.given), answer, key.solution, is_value=True)
    cause = (
        _known_value(key, answer, tolerance)
        or ("The answer is None." if answer is None else "")
        or explain(trial, [trial], tolerance)
        or f"{UNRECOGNISED} {right_entries(trial, tolerance)}".strip()
    )
    # The expected value would be the solution, so it is not shown.
    return Finding(cause, [f"You gave: {show(answer)}"])


def _known_value(key: Key, answer: Any, tolerance: Tolerance) -> str:
    """Return the mistakes that give this value, in full or with fewer digits."""
    fits = [text for text, value in key.mistakes if tolerance.agree(answer, value)]
    if not (fits or rounds_to(key.solution, answer, tolerance)):
        fits = [t for t, value in key.mistakes if rounds_to(value, answer, tolerance)]
    several = "More than one mistake gives this value. " * (len(fits) > 1)
    return several + " Or: ".join(fits)


def _examine_function(key: Key, answer: Any, tolerance: Tolerance) -> Finding | None:
    if not callable(answer):
        return Finding("Pass the function itself, with no brackets after its name.", [])
    # With a custom `call`, its parameters are the ones that describe a case.
    names = list(inspect.signature(key.call).parameters)[1:]
    if names == ["arguments"]:
        names = list(inspect.signature(key.solution).parameters)
    trials: list[Trial] = []
    changed = None
    for number, case in enumerate(key.cases + key.hard_cases):
        inputs = dict(zip(names, case, strict=False))
        outcome = attempt(partial(key.call, answer), case)
        if isinstance(outcome.error, NotImplementedError):
            raise NotImplementedError
        hard = number >= len(key.cases)
        trial = Trial(inputs, outcome.value, _result(key, key.solution, case), hard)
        if outcome.timed_out or outcome.error:
            earlier = [t for t in trials if not tolerance.agree(t.got, t.expected)]
            if earlier:  # the simpler input tells more
                break
            error = outcome.error or TimeoutError()
            return Finding(_crash(outcome), _lines(trial, show_result=False), error)
        trials.append(trial)
        changed = changed or _changed_input(trial, outcome)
    failed = next((t for t in trials if not tolerance.agree(t.got, t.expected)), None)
    if failed is None:
        return changed
    ordinary = [trial for trial in trials if not trial.hard]
    cause = (
        _known_mistake(key, trials, failed, tolerance)
        or _symptom(key, answer)
        or explain(failed, ordinary, tolerance)
    )
    if not cause and changed:
        return Finding(changed.headline, _lines(failed))
    return Finding(cause or _what_is_right(failed, trials, tolerance), _lines(failed))


def _what_is_right(failed: Trial, trials: Sequence[Trial], tolerance: Tolerance) -> str:
    """Narrow down a mistake that has no name."""
    passed = sum(tolerance.agree(trial.got, trial.expected) for trial in trials)
    inputs = f"It is right on {passed} of {len(trials)} inputs, but not on this one."
    clues = [UNRECOGNISED, inputs if passed else "", right_entries(failed, tolerance)]
    return " ".join(filter(None, clues))


def _result(key: Key, function: Any, case: Sequence[Any]) -> Any:
    outcome = attempt(partial(key.call, function), tuple(case))
    if function is key.solution and (outcome.error or outcome.timed_out):
        raise RuntimeError("the exercise's own solution fails") from outcome.error
    return outcome.value


def _known_mistake(
    key: Key, trials: Sequence[Trial], failed: Trial, tolerance: Tolerance
) -> str:
    """Return the mistake that gives the same on the failed and all ordinary inputs."""
    if failed.got is None:
        return ""

    def same(wrong: Any, trial: Trial) -> bool:
        theirs = _result(key, wrong, list(trial.inputs.values()))
        return tolerance.agree(trial.got, theirs)

    telling = [failed, *(t for t in trials if not t.hard and t is not failed)]
    # Where several fit, the other hard inputs decide between them.
    fits = {
        text: sum(same(wrong, trial) for trial in trials if trial.hard)
        for text, wrong in key.mistakes
        if all(same(wrong, trial) for trial in telling)
    }
    return max(fits, key=fits.__getitem__, default="")


def _symptom(key: Key, answer: Any) -> str:
    return next(
        (text for text, shows in key.symptoms if attempt(shows, (answer,)).value), ""
    )


def _changed_input(trial: Trial, outcome: Outcome) -> Finding | None:
    for (name, before), after in zip(
        trial.inputs.items(), outcome.arguments, strict=True
    ):
        if isinstance(before, np.ndarray) and not _unchanged(before, after):
            headline = (
                f"Your function changes its input `{name}`. An operation such as `-=` "
                "writes into the caller's array: make a new one."
            )
            afterwards = f"Afterwards: {name} = {show(after)}"
            return Finding(headline, [*_lines(trial), afterwards])
    return None


def _unchanged(before: np.ndarray, after: np.ndarray) -> bool:
    # NaN differs from itself, and `equal_nan` raises on text.
    return before.shape == after.shape and bool(
        np.all((before == after) | ((before != before) & (after != after)))
    )


def _crash(outcome: Outcome) -> str:
    if outcome.error is None:
        return (
            f"Your function was stopped after {TIME_LIMIT:g} seconds. "
            "Is there a loop that never ends?"
        )
    error = f"{type(outcome.error).__name__}: {outcome.error}"[:480]
    frames = traceback.extract_tb(outcome.error.__traceback__)
    # The first frame past the checker's own is the learner's, and so is its file.
    ours = ("<exercise ", frames[0].filename.removesuffix("calling.py"))
    theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
    if not theirs:
        return f"Calling your function, or using its result, raises {error}"
    text = f"Your function raises {error}"
    last = [frame for frame in theirs if frame.filename == theirs[0].filename][-1]
    return f"{text}, at line {last.lineno} of {last.name}" + (
        f": {last.line}" if last.line else ""
    )


def _lines(trial: Trial, *, show_result: bool = True) -> list[str]:
    lines = [f"Input: {name} = {show(value)}" for name, value in trial.inputs.items()]
    lines += [f"It gave:  {show(trial.got)}"] if show_result else []
    return [*lines, f"Expected: {show(trial.expected)}"]


def _is_starter(exercise: Exercise, answer: Any) -> bool:
    """Say whether a wrong answer is just the faulty code that was handed out."""
    if exercise.kind != "debug" or not inspect.isfunction(answer):
        return False
    # A notebook compiles each statement by itself, and a script all together. Calls on
    # an imported module come out differently, so both ways are tried.
    source = code(exercise.starter)
    pieces = [source, *map(ast.unparse, ast.parse(source).body)]
    return any(
        _instructions(answer.__code__) == _instructions(constant)
        for piece in pieces
        for constant in compile(piece, "<starter>", "exec").co_consts
    )


def _instructions(compiled: Any) -> Any:
    if not inspect.iscode(compiled):
        return compiled
    return (
        compiled.co_code,
        compiled.co_names,
        list(map(_instructions, compiled.co_consts)),
    )
