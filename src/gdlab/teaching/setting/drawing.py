"""Drawing a handout's hidden inputs and each student's numbers from a secret."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from gdlab.exercises.comparing import Tolerance
from gdlab.exercises.judging import judge
from gdlab.exercises.key import draw_given, make_key
from gdlab.exercises.source import Exercise
from gdlab.teaching.handout import EVERYONE, Copy, Handout
from gdlab.teaching.storage import digest
from gdlab.teaching.tables import Names

TRIES = 40


def draw_handout(
    title: str,
    exercises: list[Exercise],
    roster: Sequence[str],
    secret: str | None,
    part_marks: bool,
) -> Handout:
    """Return a handout. With no roster and no secret, it has the book's numbers."""
    redraw = bool(roster or secret)
    secret = secret or secrets.token_hex()
    name = digest(secret, title, [exercise.id for exercise in exercises])[:16]
    seed = _seed(secret, "hidden inputs")
    blank = Handout(name, title, seed, exercises, {}, part_marks)
    return _with_copies(blank, roster, secret if redraw else None)


def revise_handout(
    old: Handout, exercises: list[Exercise], roster: Sequence[str], part_marks: bool
) -> Handout:
    """Return the same handout with corrected exercises, and copies for newcomers."""
    names = [exercise.id for exercise in old.exercises]
    if {exercise.id for exercise in exercises} != set(names):
        raise ValueError(f"a revision must name the same exercises: {' '.join(names)}")
    if roster and not old.roster:
        raise ValueError("that handout has no roster, so a revision cannot have one")
    exercises = sorted(exercises, key=lambda exercise: names.index(exercise.id))
    for was, now in zip(old.exercises, exercises, strict=True):
        held = old.copy_for(EVERYONE).given.get(was.id, {})
        with _blamed_on(now):
            wanted = draw_given(now)
        if (was.answer, held.keys()) != (now.answer, wanted.keys()):
            raise ValueError(
                f"a revision must keep the names in students' notebooks: {was.id} "
                f"gives {', '.join(held) or 'nothing'} "
                f"and asks for {was.answer or 'words'}"
            )
    known = Names(old.roster)
    students = old.roster + [student for student in roster if not known.exact(student)]
    revised = replace(old, exercises=exercises, part_marks=part_marks or old.part_marks)
    revised = replace(revised, revised=datetime.now(UTC).isoformat("T", "microseconds"))
    return _with_copies(revised, students, digest(old.seed, "revision"))


def _with_copies(
    handout: Handout, roster: Sequence[str], secret: str | None
) -> Handout:
    """Solve each student's copy. Numbers that are already handed out are kept."""
    # Students see the code, so it is made from the id and says nothing of the seeds.
    copies = {s: Copy(digest(handout.id, s)[:12], {}, {}) for s in roster or [EVERYONE]}
    for exercise in handout.exercises:
        with _blamed_on(exercise, " on the numbers in use" * bool(handout.copies)):
            _try_solution(exercise, handout.seed)
            if exercise.given:
                _deal(exercise, copies, secret, handout.copies)
    return replace(handout, copies=copies)


@contextmanager
def _blamed_on(exercise: Exercise, when: str = "") -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a private exercise's code may raise anything
        raise ValueError(f"exercise {exercise.id} fails{when}: {error!r}") from error


def _seed(*parts: object) -> int:
    return int(digest(*parts)[:12], 16)


def _try_solution(exercise: Exercise, seed: int) -> None:
    if exercise.answer:
        key = make_key(exercise, None, seed)
        if not (feedback := judge(exercise, key, key.solution)):
            raise ValueError(f"its own solution is rejected: {feedback.headline}")


def _deal(
    exercise: Exercise,
    copies: dict[str, Copy],
    secret: str | None,
    earlier: dict[str, Copy],
) -> None:
    printed = draw_given(exercise)
    used = {digest(printed)}  # the book gives the answer to these
    for student, copy in copies.items():
        kept = earlier[student].given[exercise.id] if student in earlier else None
        for attempt in range(TRIES if secret else 1):
            seed = _seed(secret, student, exercise.id, attempt) if secret else 0
            given = kept or draw_given(exercise, seed)
            answer, telling = _solve(exercise, given)
            if kept or (telling and digest(given) not in used):
                break
        used.add(digest(given))
        copy.given[exercise.id] = given
        if answer is not None:
            copy.answers[exercise.id] = answer


def _solve(exercise: Exercise, given: dict[str, Any]) -> tuple[Any, bool]:
    """Return the right value, and whether it differs from every known mistake."""
    if not exercise.answer or callable((key := make_key(exercise, given)).solution):
        return None, True
    agree = Tolerance(exercise.rtol, exercise.atol).agree
    telling = not any(agree(wrong, key.solution) for _, wrong in key.mistakes)
    return _plain(key.solution), telling


def _plain(value: Any) -> Any:
    if isinstance(value, tuple | list):
        return [_plain(part) for part in value]
    return np.asarray(value).tolist()
