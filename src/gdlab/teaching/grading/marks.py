"""Each student's marks, worked out afresh from the attempts and the hand entries."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from posixpath import basename

from gdlab.datasets.reading import fold
from gdlab.exercises.source import Exercise
from gdlab.teaching.examining.findings import Doubt, Findings, Reason, only
from gdlab.teaching.examining.notebooks import ELSEWHERE
from gdlab.teaching.grading.names import doubts_about_owner, namesakes, told_apart
from gdlab.teaching.grading.record import Attempt, Entry, Record
from gdlab.teaching.handout import Handout
from gdlab.teaching.tables import read_number

COLUMNS = ["total", "status", "out of", "complete", "late", "adjustment", "attempt"]
COLUMNS += ["attempts", "version", "comment"]
"""What follows the student and the exercises in grades.csv."""
GRADED = "graded"
AUTO = "auto"
"""Typed over an entry, this hands the cell back to the grader."""
_CODE = (".py", ".zip", ".7z", ".rar", ".tar", ".gz", ".tgz")


@dataclass
class Row:
    """Where one student stands. A mark that nobody has given yet is None."""

    student: str
    attempts: list[Attempt]
    newest: Attempt | None
    counted: Attempt | None
    findings: Findings
    entered: dict[str, str]
    """The hand entries that stand, by column."""
    marks: dict[str, float | None] = field(default_factory=dict)
    doubts: dict[Reason, str] = field(default_factory=dict)
    """Those that are not settled, each with its key."""

    def hand_mark(self, exercise: str) -> str | None:
        """Return what was entered as an exercise's mark. Empty text withholds it."""
        return self.entered.get(mark_column(exercise))

    def first_like(self, number: str) -> str:
        """Return the first attempt with the same content. An entry holds for both."""
        contents = {number_of(attempt): attempt.content for attempt in self.attempts}
        alike = (
            n for n, content in contents.items() if content == contents.get(number)
        )
        return next(alike, number)

    @property
    def adjustment(self) -> float:
        return read_number(self.entered.get("adjustment", "")) or 0

    @property
    def total(self) -> float | None:
        return add_up(list(self.marks.values()), self.adjustment)

    @property
    def is_held(self) -> bool:
        return self.entered.get("status", GRADED) != GRADED

    @property
    def is_complete(self) -> bool:
        return not (self.is_held or self.doubts or None in self.marks.values())

    @property
    def status(self) -> str:
        if self.is_held or not self.doubts:
            return self.entered.get("status", GRADED)
        others = ", ".join(self.findings.others)
        words = "; ".join(map(str, self.doubts)) + f" (see {others})" * bool(others)
        # A student's error may hold anything, and the cell must come back as it went.
        plain = "".join(c if c.isprintable() else " " for c in words)
        return f"needs review: {plain.strip()}"

    @property
    def late(self) -> str:
        added = any(attempt.late and not attempt.notebook for attempt in self.attempts)
        late = "yes" if self.counted and self.counted.late else "in part" * added
        return self.entered.get("late", late)


def mark_column(exercise: str) -> str:
    """Return the record's name for an exercise's marks, which no other column has."""
    return f"{exercise} mark" if exercise in COLUMNS else exercise


def add_up(marks: list[float | None], adjustment: float) -> float | None:
    given = [mark for mark in marks if mark is not None]
    return max(0, sum(given) + adjustment) if given else None


def number_of(attempt: Attempt | None) -> str:
    return str(attempt.number) if attempt else ""


def doubt_key(kind: Doubt, exercise: str, counted: str, newest: str) -> str:
    """Name a doubt. Settling it leaves open any other, and the same about new work."""
    return f"{kind} {exercise} {counted} {newest}"


def class_rows(handout: Handout, record: Record) -> list[Row]:
    students = {*handout.roster, *(attempt.student for attempt in record.attempts())}
    distinct = told_apart(record.attempts(), handout)
    everyone = students | set(record.entries)
    alike = namesakes(record.attempts())
    rows = [_row(handout, record, s, s in distinct, alike.get(s, [])) for s in everyone]
    rows = [r for r in rows if r.student in students or any(r.entered.values())]
    return sorted(rows, key=lambda row: fold(row.student))


def _row(
    handout: Handout, record: Record, student: str, distinct: bool, alike: list[str]
) -> Row:
    attempts, entries = record.attempts(student), dict[str, Entry]()
    settled: set[str] = set()
    for entry in record.entries.get(student, []):
        entries[entry.column] = entry
        if entry.column == "status" and entry.text in (GRADED, AUTO):
            settled = {*settled, *entry.about} if entry.text == GRADED else set()
    ours = ["status", "attempt", "late"]
    ours += [mark_column(e.id) for e in handout.exercises]
    entries = {c: e for c, e in entries.items() if e.text != AUTO or c not in ours}
    entered = {column: entry.text for column, entry in entries.items()}

    newest = _newest(attempts)
    chosen = next((a for a in attempts if number_of(a) == entered.get("attempt")), None)
    counted = chosen or (None if newest and newest.contested else newest)
    if counted:
        findings = counted.findings
    elif newest:
        words = "two files from one student, or more: enter the attempt that counts"
        words += "" if handout.roster or newest.sender else ", or rename another's"
        findings = only(Doubt.SEVERAL, words)
    else:
        findings = only(Doubt.ABSENT, "no submission")
    row = Row(student, attempts, newest, counted, findings, entered)

    for e in handout.exercises:
        typed = row.hand_mark(e.id)
        row.marks[e.id] = _earned(findings, e) if typed is None else read_number(typed)

    reasons = dict.fromkeys(findings.reasons, "")
    stamped = findings.verdicts and not (
        findings.inherited or findings.has(Doubt.LIMIT)
    )
    if counted and stamped and counted.stamp != (stamp := counted.stamp_for(handout)):
        words = f"marked before the handout was revised: grade {counted.notebook} again"
        reasons[Reason(Doubt.REVISED, words)] = stamp
    for reason in doubts_about_owner(attempts, counted, handout, distinct):
        reasons[reason] = ""
    for other in alike:
        words = (
            f"{other} may be the same student. If so, set one row's status to ignore"
        )
        statuses = [
            e.text for e in record.entries.get(other, []) if e.column == "status"
        ]
        if fold("".join(statuses[-1:])) != "ignore":
            reasons[Reason(Doubt.SEVERAL, words)] = f" {other}"
    reasons |= dict(_unopened(attempts, counted))
    reasons |= dict(_overtaken_entries(handout, record, row, entries))
    about = [row.first_like(number_of(attempt)) for attempt in (counted, newest)]
    worth = {e.id: round(e.points, 4) for e in handout.exercises}
    too_high = {name for name, mark in row.marks.items() if (mark or 0) > worth[name]}
    for reason, occasion in reasons.items():
        key = doubt_key(reason.kind, reason.exercise, *about) + occasion
        impossible = reason.kind == Doubt.POINTS and reason.exercise in too_high
        if impossible or key not in settled:
            row.doubts[reason] = key
    return row


def _unopened(
    attempts: list[Attempt], counted: Attempt | None
) -> Iterator[tuple[Reason, str]]:
    """Yield each later file that is no notebook, but may hold the answers."""
    if not (counted and counted.notebook):
        return
    for later in (a for a in attempts if a.number > counted.number and not a.notebook):
        for name in filter(lambda name: name.lower().endswith(_CODE), later.files):
            words = f"{basename(name)} came after this notebook, and was not opened"
            yield Reason(Doubt.FILE, words), f" {later.number}"


def _overtaken_entries(
    handout: Handout, record: Record, row: Row, entries: dict[str, Entry]
) -> Iterator[tuple[Reason, str]]:
    """Yield each entry whose grounds have changed since it was made.

    With each goes what makes it a new doubt, although one like it has been settled.
    """

    def is_stale(column: str, attempt: Attempt | None) -> bool:
        if not ((entry := entries.get(column)) and entry.text):
            return False
        return [*map(row.first_like, entry.about)] != [
            row.first_like(number_of(attempt))
        ]

    def gain(column: str, e: Exercise) -> float:
        then = record.found_then[row.student, column]
        return (_earned(row.findings, e) or 0) - (_earned(then, e) or 0)

    chosen = row.entered.get("attempt")
    if chosen == number_of(row.counted) and is_stale("attempt", row.newest):
        words = f"attempt {number_of(row.newest)} came after you chose {chosen}"
        yield Reason(Doubt.NEW_WORK, words), ""
    for e in handout.exercises:
        if (mark := row.marks[e.id]) is None or row.hand_mark(e.id) is None:
            continue
        typed, earned = entries[mark_column(e.id)], _earned(row.findings, e)
        holds = earned == mark or _is_as_written(row, typed, e.id)
        if is_stale(typed.column, row.counted) and not holds:
            words = "your mark was entered for other work"
            if not e.answer and row.counted and e.id in row.counted.written:
                words += " (its answer, or other prose or files, changed)"
            elif not e.answer:
                words += " (nothing is under its heading, so look in the new work)"
            words += "" if earned is None else f" (this earns {earned:g})"
            yield Reason(Doubt.NEW_WORK, words, e.id), ""
        elif earned and earned > mark and gain(typed.column, e) > 0:
            words = (
                f"since you entered {mark:g}, the answer has come to earn {earned:g}"
            )
            yield Reason(Doubt.OVERTAKEN, words, e.id), f"{earned}"
        shown = record.shown[row.student][typed.version]
        unseen = row.attempts[int(shown.cells.get("attempts", len(row.attempts))) :]
        for later in (a for a in unseen if not (e.answer or a.notebook)):
            words = f"{', '.join(map(basename, later.files))} came after your mark"
            if later is not row.counted:
                yield Reason(Doubt.NEW_WORK, words, e.id), f" {later.number}"
        then = shown.points.get(typed.column, e.points)
        if mark and (then != e.points or mark > round(e.points, 4)):
            words = f"points have changed since your entry (it is out of {e.points:g})"
            words += ": lower it" * (mark > round(e.points, 4))
            yield Reason(Doubt.POINTS, words, e.id), f"{typed.version} {e.points}"
    if row.adjustment > 0:
        automatic = (e for e in handout.exercises if row.hand_mark(e.id) is None)
        if (rise := sum(max(0, gain("adjustment", e)) for e in automatic)) > 0:
            words = "marks have risen since your adjustment"
            yield (
                Reason(Doubt.OVERTAKEN, words),
                f"{entries['adjustment'].version}{rise}",
            )
    for name in ["", *row.marks]:
        column = f"{name} comment".strip()
        if is_stale(column, row.counted) and not (
            name and _is_as_written(row, entries[column], name)
        ):
            words = "your comment was written for other work"
            yield Reason(Doubt.OLD_COMMENT, words, name), ""


def _is_as_written(row: Row, entry: Entry, exercise: str) -> bool:
    """Say whether a written answer, and all that may add to it, are as once marked."""

    def work(a: Attempt) -> tuple[str | None, str | None, list[str]]:
        beside = (content for name, content in a.files.items() if name != a.notebook)
        return a.written.get(exercise), a.written.get(ELSEWHERE), sorted(beside)

    then = [work(a) for a in row.attempts if [number_of(a)] == entry.about]
    return bool(row.counted and then and then[0][0] and then[0] == work(row.counted))


def _earned(findings: Findings, exercise: Exercise) -> float | None:
    verdict = findings.verdicts.get(exercise.id)
    return verdict.mark(exercise.points) if verdict else None


def _newest(attempts: list[Attempt]) -> Attempt | None:
    """Return the last to be seen, unless its upload's number says that it is older."""
    newest = None
    for attempt in [a for a in attempts if a.notebook] or attempts:
        if not (newest and 0 < attempt.upload < newest.upload):
            newest = attempt
    return newest
