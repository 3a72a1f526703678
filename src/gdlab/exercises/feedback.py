"""What the checker says."""

import re
from dataclasses import dataclass, field
from html import escape
from typing import Literal

Status = Literal["passed", "wrong", "not attempted"]

_MARKS = {"passed": "✓", "wrong": "✗", "not attempted": "○"}
_COLORS = {"passed": "#009e73", "wrong": "#d55e00", "not attempted": "#8a8f98"}


@dataclass(frozen=True, repr=False)
class Feedback:
    """The verdict on one answer.

    Attributes:
        exercise_id: The exercise.
        status: ``"passed"``, ``"wrong"`` or ``"not attempted"``.
        headline: The verdict or the mistake, in a sentence or two.
        details: The failing input and the section to reread, a line each.
        error: What the answer raised, if that is the verdict: a ``TimeoutError`` if it
            had to be stopped.
    """

    exercise_id: str
    status: Status
    headline: str
    details: tuple[str, ...] = ()
    error: BaseException | None = field(default=None, compare=False)

    @property
    def passed(self) -> bool:
        """Whether the answer is right."""
        return self.status == "passed"

    @property
    def message(self) -> str:
        """Everything that there is to say, as plain text."""
        return "\n".join([self.headline, *self.details])

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"{_MARKS[self.status]} {self.exercise_id}: {self.message}"

    def _repr_html_(self) -> str:
        details = escape("\n".join(self.details))
        headline = re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(self.headline))
        # The class keeps a dollar sign in a learner's text from starting a formula.
        return (
            f'<div class="mathjax_ignore" style="border-left: 4px solid '
            f'{_COLORS[self.status]}; padding: 0.3em 0.8em">'
            f"<b>{_MARKS[self.status]} {escape(self.exercise_id)}</b>: {headline}"
            + (f'<pre style="white-space: pre-wrap">{details}</pre>' if details else "")
            + "</div>"
        )
