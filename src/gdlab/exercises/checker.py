"""The learner's two calls: check an answer, and see what has passed."""

from collections.abc import Mapping
from typing import Any

from gdlab.exercises.catalogue import bank, find
from gdlab.exercises.feedback import Feedback
from gdlab.exercises.judging import judge
from gdlab.exercises.key import make_key

_UNCHECKED = "not checked"
_WHY_UNCHECKED = f"""
"{_UNCHECKED}" means that the check has not run since this kernel started.
A restart forgets the verdicts, but not your answers, and each notebook has its
own kernel. To count earlier work, run all the cells of its workbook again."""

_latest: dict[str, Feedback] = {}


def check(
    exercise_id: str, answer: Any, *, given: Mapping[str, Any] | None = None
) -> Feedback:
    """Try an answer on several inputs, and say what is wrong with it, if anything.

    Only behaviour is judged, so any right answer passes. An answer that raises, or that
    runs for more than three seconds, gets feedback and not an exception. What it prints
    while it is being checked is not shown.

    Args:
        exercise_id: The id that the book gives with the exercise.
        answer: The function or the value that the exercise asks for.
        given: The exercise's numbers, if a handout has changed them from the book's.

    Example:
        >>> check("z-score", lambda train, new: None).headline
        'Your function returns nothing. Is a `return` missing?'
    """
    exercise = find(exercise_id)
    if not exercise.answer:
        raise ValueError(
            f"exercise {exercise_id!r} has no automatic check: "
            "compare your work with the solution in the book"
        )
    _latest[exercise_id] = judge(exercise, make_key(exercise, given), answer)
    return _latest[exercise_id]


def progress(chapter: int | None = None) -> None:
    """Print the latest verdict on each checked exercise, of one chapter or of all.

    Verdicts last as long as the Python process: run a workbook again to restore them.
    """
    names = [
        e.id
        for e in bank().values()
        if e.answer and chapter in (None, e.chapter_number)
    ]
    if not names:
        raise ValueError(f"chapter must be the number of a chapter, not {chapter!r}")
    statuses = [_latest[n].status if n in _latest else _UNCHECKED for n in names]
    print(f"Passed {statuses.count('passed')} of {len(names)}.")
    for name, status in zip(names, statuses, strict=True):
        print(f"  {status:<14}{name}")
    if _UNCHECKED in statuses:
        print(_WHY_UNCHECKED)
