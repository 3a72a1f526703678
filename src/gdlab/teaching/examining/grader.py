"""The one grader, which `gdlab grade` and the Gradescope zip both call."""

import json
import re
import shutil
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path

from gdlab.teaching.examining.findings import (
    Doubt,
    Findings,
    Reason,
    Verdict,
    as_findings,
)
from gdlab.teaching.examining.notebooks import ELSEWHERE, Notebook
from gdlab.teaching.handout import Copy, Handout

RESTARTS = 2  # for one notebook
_BEGIN = "__import__('gdlab.teaching.examining.examiner', fromlist=['begin']).begin"


@dataclass(frozen=True)
class Limits:
    """The time for one cell, and the memory for one notebook."""

    seconds: float = 60.0
    megabytes: float = 2000.0


@dataclass
class Grader:
    """Examines notebooks for one handout, which is stored at ``path``."""

    handout: Handout
    path: Path
    limits: Limits = Limits()
    cancelled: threading.Event = field(default_factory=threading.Event)
    beside: Path | None = None
    """A folder whose files the notebook may read and import."""

    def examine(self, notebook: Notebook, senders: Sequence[str]) -> Findings:
        """Return the findings. A fault of this machine's is a RuntimeError."""
        holders, roster = notebook.holders(self.handout), self.handout.roster
        # A team may work on the copy of any of its members.
        student = next((s for s in [*holders, *senders] if s in senders), "")
        found = self.run(notebook.code, student) if self.handout.checked else Findings()
        if roster and student not in roster:
            words = "the file fits nobody on the roster"
            found.reasons.insert(0, Reason(Doubt.STRANGER, words))
        elif others := [holder for holder in holders if holder not in senders]:
            words = "work on another student's variant"
            found.reasons.insert(0, Reason(Doubt.COPIED, words))
            found.others += others
        else:
            _doubt_other_numbers(found, notebook, self.handout.copy_for(student))
        _doubt_unrun_answers(found, notebook, self.handout)
        if notebook.is_foreign(self.handout) and not found.has(Doubt.FILE):
            words = "the notebook belongs to another handout"
            found.reasons.append(Reason(Doubt.FILE, words))
        found.others = sorted(set(found.others))
        statuses = [verdict.status for verdict in found.verdicts.values()]
        untried = statuses == ["not attempted"] * len(self.handout.checked)
        if untried and not notebook.written(self.handout).keys() - {ELSEWHERE}:
            words = "nothing is attempted: is it the right file?"
            found.reasons.append(Reason(Doubt.UNTOUCHED, words))
        return found

    def run(self, cells: list[str], student: str) -> Findings:
        """Run the cells, and start again without the work of one that ends Python."""
        from gdlab.teaching.examining.kernel import Kernel  # slow, and often not needed

        fatal: dict[str, str] = {}
        causes: set[str] = set()
        found = None
        for _ in range(1 + RESTARTS):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                if self.beside:
                    shutil.copytree(self.beside, Path(folder, "work"))
                report = Path(folder, "report.json")
                first = f"{_BEGIN}{(str(self.path.resolve()), student, fatal)!a}"
                steps = [first, *cells, f"_gdlab_examiner.finish({str(report)!a})"]
                kernel = Kernel(*astuple(self.limits))
                kernel.run(steps, Path(folder), self.cancelled)
                found = _read_report(report) if report.exists() else None
            causes |= {f"a cell runs past {limit}" for limit in kernel.passed}
            if found:
                break
            if not kernel.killed:
                causes.add("the notebook exits, or crashes Python")
            if (cell := steps[kernel.place]) in fatal or cell not in cells:
                break
            fatal[cell] = kernel.passed[-1] if kernel.killed else "Python ended"
        found = found or Findings()
        found.reasons += [Reason(Doubt.LIMIT, cause) for cause in sorted(causes)]
        return found


def _doubt_other_numbers(found: Findings, notebook: Notebook, copy: Copy) -> None:
    """A wrong answer may be right for the numbers that the student was sent."""
    for name, verdict in found.verdicts.items():
        if verdict.status == "wrong" and notebook.changes(copy.given.get(name, {})):
            words = "the notebook's given numbers are not this handout's"
            _review(found, name, words)


def _doubt_unrun_answers(found: Findings, notebook: Notebook, handout: Handout) -> None:
    for e in handout.checked:
        untried = (
            e.id in found.verdicts and found.verdicts[e.id].status == "not attempted"
        )
        if untried and notebook.defines_in_prose(e):
            words = f"`{e.answer}` is defined in a text cell, which is not run"
            _review(found, e.id, words)


def _review(found: Findings, exercise: str, words: str) -> None:
    found.reasons.append(Reason(Doubt.UNCLEAR, words, exercise))
    found.verdicts[exercise] = Verdict("review", f"To be reviewed: {words}.")


def _read_report(path: Path) -> Findings:
    # The paths in an error are this machine's, and mean nothing to a student.
    start, folder = r"""[^\s'"(]*""", re.escape(path.parent.name)
    text = re.sub(rf"{start}{folder}[/\\]+work(/|\\\\)", "", path.read_text("utf-8"))
    text = re.sub(rf"{start}({folder}|site-packages)([\w./-]|\\\\)*", "...", text)
    return as_findings(**json.loads(text))
