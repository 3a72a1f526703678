"""Runs inside a student's kernel: notes each definition, and marks them at the end."""

import ast
import builtins
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import numpy as np

import gdlab
from gdlab.exercises.feedback import Feedback
from gdlab.exercises.key import given_code, make_key
from gdlab.exercises.source import code
from gdlab.exercises.workbook import PREAMBLE
from gdlab.teaching.examining.answers import Answer, Definition
from gdlab.teaching.examining.findings import Doubt, Findings, Reason, Verdict
from gdlab.teaching.examining.statements import (
    DEFINITIONS,
    Statement,
    describe,
    obstacle,
    obstacle_before,
    read_statement,
)
from gdlab.teaching.handout import Handout, read_handout
from gdlab.teaching.storage import write_text

EXAMINER = "_gdlab_examiner"
"""The built-in name by which cells reach the examiner; `%reset` leaves it alone."""


class Examiner(ast.NodeTransformer):
    """Sees each answer after every statement, since a later one may rebind its name."""

    def __init__(
        self,
        handout: Handout,
        student: str,
        fatal: dict[str, str],
        names: dict[str, Any],
    ) -> None:
        self.handout, self.names = handout, names
        given = self.given = handout.copy_for(student).given
        # The keys are made first, before a cell can change anything that they use.
        self.answers = [
            Answer(e, make_key(e, given.get(e.id, {}), handout.seed))
            for e in handout.checked
        ]
        self.findings = Findings()
        self.statements: list[Statement] = []
        self.fresh: dict[str, Definition] = {}
        self.missing = ""
        """The first obstacle in the notebook, which may have left a name undefined."""
        self.hindered = ""
        """The obstacle in this cell, on which its later errors are blamed."""
        self.fatal, self.cause = fatal, ""
        """What ended Python on an earlier run, by the cell's text, and in this cell."""
        # A student may have deleted the cells that hold these.
        exec("\n".join([PREAMBLE, *map(given_code, given.values())]), names)

    def before_cell(self, cell: Any) -> None:
        self.cause = self.fatal.get(cell.raw_cell, "")

    def visit_Module(self, node: ast.Module) -> ast.Module:
        """Watch each statement. Of a fatal cell, keep only the definitions."""
        body: list[ast.stmt] = []
        for step in node.body:
            self.statements.append(read_statement(step, self.names))
            harmless = isinstance(step, (*DEFINITIONS, ast.Import, ast.ImportFrom))
            if self.cause and not harmless:
                self.statements[-1].obstacle = self.hindered = self.cause
                self.missing = self.missing or self.cause
            elif getattr(step, "module", None) == "__future__":
                self.statements.pop()
                body.append(step)
            else:
                body += _watched(step, len(self.statements) - 1, step is node.body[-1])
        node.body = body
        return node

    @contextmanager
    def watching(self, place: int) -> Iterator[None]:
        """Go on to the next statement if this one fails for want of something."""
        statement, self.value = self.statements[place], None
        statement.is_due = False
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            statement.obstacle = (
                obstacle(error)
                or self.hindered
                or (self.missing if isinstance(error, NameError) else "")
                or (describe(error) if statement.is_magic else "")
            )
            if not statement.obstacle:
                if statement.changes & statement.reads:  # as `answer[0] = a` does
                    statement.obstacle = describe(error)
                raise
            self.hindered = statement.obstacle
            self.missing = self.missing or statement.obstacle
        finally:
            self._note()

    def _note(self) -> None:
        for answer in self.answers:
            name, past = answer.exercise.answer, answer.definitions
            if name not in self.names:
                continue
            value = self.names[name]
            if not (past and _is_same(past[-1].value, value)):
                # A copy, since a later cell may change the array in place.
                kept = value.copy() if _is_small_array(value) else value
                past.append(Definition(kept, dict(self.names)))
                self.fresh[name] = past[-1]

    def check(
        self, exercise_id: Any = "", answer: Any = None, *_: Any, **__: Any
    ) -> Feedback:
        """Stand in for gdlab.check, which need not use up the notebook's time."""
        for known in self.answers:
            if known.exercise.id == exercise_id:
                known.offered = Definition(answer, dict(self.names))
        return Feedback("", "passed", "Not run.")

    def after_cell(self, result: Any) -> None:
        for definition in self.fresh.values():
            definition.names |= self.names  # helpers may follow it in its cell
            definition.cell = result.info.raw_cell if result else ""
        error = result and (result.error_before_exec or result.error_in_exec)
        if isinstance(error, SystemExit) and not self.findings.has(Doubt.EXITS):
            self.findings.reasons.append(Reason(Doubt.EXITS, "the notebook exits"))
        if isinstance(error, SyntaxError):  # a newer Python may read it
            self.missing = self.missing or describe(error)
        for statement in self.statements if error else ():
            if statement.is_due:  # the error may be one that we cannot tell is ours
                statement.is_due = False
                statement.obstacle = statement.obstacle or describe(error)
        for answer in self.answers if error or self.hindered else ():
            name = answer.exercise.answer
            defines = rf"(?m)^\s*((def|class)\s+{name}\b|([\w ]+, *)*{name} *[=,][^=])"
            starter = re.escape(code(answer.exercise.starter).strip())
            own = re.sub(rf"{starter}\s*(\n\b|$)", "", result.info.raw_cell)
            if name not in self.fresh and re.search(defines, own):
                answer.failure = self.hindered or describe(error)
                answer.outdated = len(answer.definitions)
        self.fresh, self.hindered = {}, ""

    def finish(self, report: str) -> None:
        verdicts, reasons = self.findings.verdicts, self.findings.reasons
        for answer in self.answers:
            name = answer.exercise.id
            needed = obstacle_before(answer.exercise.answer, self.statements)
            verdict, reason = answer.mark(
                self.handout, self.names, needed, self.missing
            )
            imports = [statement for statement in self.statements if statement.imports]
            lost = obstacle_before(answer.exercise.answer, imports)
            if lost and verdict.status == "not attempted" and not reason:
                words = f"it may be defined elsewhere ({lost})"
                reason = Reason(Doubt.SETTING, words, name)
            if verdict.status == "wrong" and (clash := answer.misread(self.given)):
                words = f"it is worked out from another exercise's `{clash}`"
                reason = reason or Reason(Doubt.UNCLEAR, words, name)
            own = self.given.get(name, {})
            if verdict.status == "wrong" and (others := answer.fits(self.handout, own)):
                words = "the answer is right only for another student's variant"
                reason = Reason(Doubt.COPIED, words, name)
                self.findings.others += others
            if reason:
                reasons.append(reason)
                why = "" if reason.is_private else f": {reason.words}"
                said = () if verdict.status == "not attempted" else (verdict.message,)
                verdict = Verdict("review", f"To be reviewed{why}.", said)
            verdicts[name] = verdict
        if not any(a.definitions or a.failure or a.offered for a in self.answers):
            words = "it defines none of the answers: is it the right notebook?"
            reasons.append(Reason(Doubt.FILE, words))
            verdicts.clear()
        write_text(Path(report), json.dumps(asdict(self.findings)))


def _is_small_array(value: Any) -> bool:
    return type(value) is np.ndarray and value.size <= 10_000


def _is_same(old: Any, new: Any) -> bool:
    if _is_small_array(old) and _is_small_array(new):
        return bool(old.shape == new.shape and old.tobytes() == new.tobytes())
    return old is new


def _watched(step: ast.stmt, place: int, is_last: bool) -> list[ast.stmt]:
    frame = f"with {EXAMINER}.watching({place}): {EXAMINER}.value = 0\n{EXAMINER}.value"
    block, value = cast(tuple[Any, ast.stmt], ast.parse(frame).body)
    ast.copy_location(block, step)
    if is_last and isinstance(step, ast.Expr):
        # A last value is wanted: by `_`, or by `answer = %time f()`.
        block.body[0].value = step.value
        return [block, value]
    block.body = [step]
    return [block]


def begin(handout: str, student: str, fatal: dict[str, str]) -> None:
    """Start watching. This is the first cell of a notebook that is being graded."""
    shell = vars(builtins)["get_ipython"]()
    names = shell.user_ns
    examiner = Examiner(read_handout(Path(handout)), student, fatal, names)
    setattr(builtins, EXAMINER, examiner)
    shell.ast_transformers.append(examiner)
    shell.events.register("pre_run_cell", examiner.before_cell)
    shell.events.register("post_run_cell", examiner.after_cell)
    # IPython's own would end the kernel, and lose the other answers' marks.
    names["exit"] = names["quit"] = sys.exit
    vars(gdlab)["check"] = examiner.check
    # Output has no say in the mark, and need not use up its time.
    shell.register_magic_function(lambda line: None, "line", "matplotlib")
    shell.display_pub.publish = shell.showtraceback = lambda *_, **__: None
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
