"""Which of a name's definitions is the answer, and when a person should decide."""

import builtins
import inspect
import re
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from gdlab.exercises.comparing import Tolerance, as_array, parts_of
from gdlab.exercises.feedback import Feedback
from gdlab.exercises.judging import judge
from gdlab.exercises.key import Key
from gdlab.exercises.source import Exercise
from gdlab.teaching.examining.borrowing import borrowed
from gdlab.teaching.examining.findings import Doubt, Reason, Verdict
from gdlab.teaching.examining.statements import obstacle
from gdlab.teaching.handout import Handout


@dataclass
class Definition:
    """A value that the answer's name had, and the notebook's names at the time."""

    value: Any
    names: dict[str, Any]
    cell: str = ""


@dataclass
class Answer:
    """All that a notebook did for one exercise."""

    exercise: Exercise
    key: Key
    definitions: list[Definition] = field(default_factory=list)
    failure: str = ""
    """The error in a cell that was meant to define it."""
    outdated: int = 0
    """How many of the definitions came before that cell."""
    offered: Definition | None = None
    """What was last passed to gdlab.check, under whatever name."""

    def mark(
        self, handout: Handout, names: dict[str, Any], needed: str, missing: str
    ) -> tuple[Verdict, Reason | None]:
        """Return the verdict, and any reason to review it.

        ``needed`` is an obstacle to a statement that the answer depends on, and
        ``missing`` is one anywhere in the notebook.
        """
        name = self.exercise.answer
        # `cost = gdlab.LeastSquares(X, y)` in a scratch cell is no new attempt.
        fitting = [d for d in self.definitions if self._could_be(d.value)]
        earlier = list(fitting or self.definitions)
        feedback, last, source = judge(self.exercise, self.key, ...), None, ""
        # Nor is a second copy of the starter.
        while earlier and feedback.status == "not attempted":
            last = earlier.pop()
            feedback, source = self._judge(last, names, self.key)
        wrong, error = feedback.status == "wrong", feedback.error
        details = feedback.details
        part = 0.0
        if last and wrong and handout.part_marks:
            part, words, source = self._part(last, names)
            details += (words,) * bool(part)
        if (wrong or feedback.passed) and last is not self.definitions[-1]:
            reused = f"A later cell reuses the name `{name}`; that was passed over."
            details += (reused,)
        verdict = Verdict(feedback.status, feedback.headline, details, part)

        def doubt(kind: Doubt, words: str) -> tuple[Verdict, Reason]:
            return verdict, Reason(kind, words, self.exercise.id)

        if source:
            words = f"the answer just calls the package's {source}"
            return doubt(Doubt.BORROWED, words)
        if feedback.passed:
            return verdict, None
        drafts = self.definitions[: self.outdated]
        if self.failure and (not wrong or any(last is draft for draft in drafts)):
            words = f"the cell that defines it fails ({self.failure})"
            return doubt(Doubt.UNCLEAR, words)
        if other := self._misnamed(handout, names, is_tried=wrong):
            words = f"`{other}` is a right answer, but is not called `{name}`"
            return doubt(Doubt.UNCLEAR, words)
        if not last or not wrong:
            if self.offered and self._judge(self.offered, names, self.key)[0]:
                words = f"a right answer is checked, but is not called `{name}`"
                return doubt(Doubt.UNCLEAR, words)
            if not self.definitions:
                headline = f"The notebook does not define `{name}`."
                return replace(verdict, headline=headline, details=()), None
            return verdict, None
        if isinstance(error, TimeoutError):
            words = "the answer runs past the time limit for one call"
            return doubt(Doubt.LIMIT, words)
        if cause := obstacle(error) or needed or missing * isinstance(error, NameError):
            return doubt(Doubt.SETTING, f"it may fail only when graded ({cause})")
        if not fitting and callable(self.key.solution):
            return doubt(Doubt.UNCLEAR, f"`{name}` is not a function")
        # Even a function with the same inputs may be a helper for another exercise.
        if any(self._judge(before, names, self.key)[0] for before in earlier[:20]):
            words = f"`{name}` was right until a later cell replaced it"
            return doubt(Doubt.UNCLEAR, words)
        return verdict, None

    def _misnamed(self, handout: Handout, names: dict[str, Any], is_tried: bool) -> str:
        """Return another name of the notebook's, if it holds a right answer."""
        taken = {exercise.answer for exercise in handout.checked}
        free = sorted(name for name in names.keys() - taken if name[0] != "_")
        spelt = {name.lower(): name for name in free}
        wanted, likeness = self.exercise.answer.lower(), 0.8 if is_tried else 0.6
        others = [spelt[n] for n in get_close_matches(wanted, spelt, cutoff=likeness)]
        if callable(self.key.solution) and not is_tried:
            others += [name for name in free if _is_own(names[name], names)][:10]
        for name in dict.fromkeys(others):
            if self._judge(Definition(names[name], dict(names)), names, self.key)[0]:
                return name
        return ""

    def _part(
        self, definition: Definition, names: dict[str, Any]
    ) -> tuple[float, str, str]:
        """Return a wrong answer's share of the points, why, and what it borrows."""
        if self.key.hard_cases:
            easier = replace(self.key, hard_cases=[])
            feedback, source = self._judge(definition, names, easier)
            return feedback.passed / 2, "It does work on the ordinary inputs.", source
        wanted, given = parts_of(self.key.solution), parts_of(definition.value)
        if not wanted or len(given) != len(wanted):
            return 0, "", ""
        agree = Tolerance(self.exercise.rtol, self.exercise.atol).agree
        right = sum(map(agree, given, wanted))
        return right / len(wanted), f"Right parts: {right} of {len(wanted)}.", ""

    def fits(self, handout: Handout, given: dict[str, Any]) -> list[str]:
        """Return the students for whose numbers a wrong value would be right."""
        agree = Tolerance(self.exercise.rtol, self.exercise.atol).agree
        value, name = self.definitions[-1].value, self.exercise.id
        if any(agree(value, wrong) for _, wrong in self.key.mistakes):
            return []
        last = self.definitions[-1]
        intact = all(agree(last.names.get(n), number) for n, number in given.items())
        if intact and given.keys() & re.findall(r"\w+", last.cell):
            return []  # worked out from the student's own numbers, so it fits by chance
        copies = handout.copies.items()
        fit = [
            s for s, c in copies if name in c.answers and agree(value, c.answers[name])
        ]
        # A value that suits many, such as a word, is as likely a guess. So is any, if
        # the answers lie so close that they often suit one another.
        answers = [c.answers[name] for _, c in copies if fit and name in c.answers]
        crowded = sum(sum(agree(a, b) for b in answers) > 1 for a in answers[:20])
        return fit if len(fit) <= 2 and crowded <= 4 else []

    def misread(self, given: dict[str, dict[str, Any]]) -> str:
        """Return a given name that held another exercise's value when it was used."""
        agree, last = Tolerance(1e-12, 0).agree, self.definitions[-1]
        for name, value in given.get(self.exercise.id, {}).items():
            held = last.names.get(name)
            others = (numbers[name] for numbers in given.values() if name in numbers)
            used = name in re.findall(r"\w+", last.cell)
            if used and not agree(held, value) and any(agree(held, o) for o in others):
                return name
        return ""

    def _could_be(self, value: Any) -> bool:
        if callable(self.key.solution):
            return callable(value)
        plain = isinstance(value, str) or as_array(value) is not None
        return plain or bool(parts_of(value))

    def _judge(
        self, definition: Definition, names: dict[str, Any], key: Key
    ) -> tuple[Feedback, str]:
        """Return the feedback, and what a right answer borrows from the package."""
        value, final = definition.value, dict(names)
        try:
            feedback = judge(self.exercise, key, value)
            slow = isinstance(feedback.error, TimeoutError)
            if callable(value) and feedback.status == "wrong" and not slow:
                # A later cell may have reused the name of its data, a helper or `sum`.
                for shadow in final.keys() & vars(builtins).keys():
                    del names[shadow]
                names.update(definition.names)
                feedback = judge(self.exercise, key, value) or feedback
            suspect = feedback.passed and callable(value)
            return feedback, borrowed(self.exercise, key, value) if suspect else ""
        except Exception as error:  # an odd object must not cost the other answers
            words = f"The answer cannot be compared: it raises {error!r}"[:300]
            return Feedback(self.exercise.id, "wrong", words), ""
        finally:
            names.update(final)


def _is_own(value: Any, names: dict[str, Any]) -> bool:
    return inspect.isfunction(value) and value.__globals__ is names
