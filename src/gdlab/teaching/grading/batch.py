"""`gdlab grade`: take in the edits and a batch, then write every view again."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import shorten

from gdlab.teaching.examining.files import open_submissions
from gdlab.teaching.examining.grader import Grader, Limits
from gdlab.teaching.grading.attempts import add_attempts, withdraw_moved
from gdlab.teaching.grading.folder import (
    open_record,
    page_path,
    result_path,
    write_result,
)
from gdlab.teaching.grading.marks import GRADED, Row, class_rows
from gdlab.teaching.grading.owners import Owners, in_own_folder
from gdlab.teaching.grading.pages import feedback_page, write_pages
from gdlab.teaching.grading.sheet import Sheet
from gdlab.teaching.handout import FILE, Handout, read_handout
from gdlab.teaching.platforms.gradebook import UPLOAD, Grade, Gradebook
from gdlab.teaching.tables import show_number

WARNING = "Students' code now runs with your rights. For isolation, use Gradescope."


def grade_class(
    folder: Path,
    source: Path,
    out: Path,
    *,
    limits: Limits,
    jobs: int,
    regrade: bool = False,
    gradebook: Gradebook | None = None,
) -> Iterator[str]:
    """Write everything in ``out``, and yield what the instructor should be told.

    Each change is told before it is written, so that no interruption can hide it.
    """
    path = folder / "instructor" / FILE
    handout = read_handout(path)
    if out.resolve().is_relative_to(source.resolve()):
        raise ValueError("--out must be outside the submissions, which never change")
    if gradebook and gradebook.table.path.resolve() == (out / UPLOAD).resolve():
        raise ValueError("the export would be overwritten; move it out of --out")
    with open_submissions(source) as files:
        record = open_record(out, handout)
        sheet = Sheet(out, handout, record)
        sheet.take_entries()  # a fault should show before the long part
        owners = Owners(handout, record.attempts(), gradebook)
        placed = in_own_folder(files, source, handout, record.attempts())
        submissions = owners.sort_out(*placed)
        yield from owners.notes
        yield from withdraw_moved(record, submissions, handout)
        print(WARNING, file=sys.stderr)
        grader = Grader(handout, path, limits)
        batch = add_attempts(record, submissions, grader, out, jobs, regrade)
    sheet.take_entries()  # it may have been saved meanwhile
    rows = class_rows(handout, record)
    yield from sheet.changes(rows)
    sent = {(attempt.student, attempt.number) for attempt in batch if attempt.notebook}
    if passed_over := [
        row.student
        for row in rows
        if row.counted
        and (row.student, row.counted.number) not in sent
        and any((row.student, attempt.number) in sent for attempt in row.attempts)
    ]:
        yield (
            f"Another attempt than this batch's counts for {', '.join(passed_over)}. "
            "To choose one, enter its number under attempt."
        )
    yield from _regrading(handout, rows, regrade)
    sheet.write(rows)
    for row in rows:
        if attempt := row.counted or row.newest:
            write_result(out, attempt)
        else:
            result_path(out, row.student).unlink(missing_ok=True)
    for student in {*record.shown} - {row.student for row in rows}:
        page_path(out, student).unlink(missing_ok=True)
        result_path(out, student).unlink(missing_ok=True)
    write_pages(out, handout, rows)

    graded = [row for row in rows if row.status == GRADED]
    yield f"{len(graded)} graded, {len(rows) - len(graded)} to review: {sheet.path}"
    if any(row.doubts and not row.is_held for row in rows):
        yield "To settle a review, enter any mark that it lacks, and the status graded."
    if waiting := sum(not row.is_complete for row in graded):
        yield f"Marks for {waiting} are still to be entered there; then run this again."
    yield f"Mistakes, attempts and written answers: {out / 'summary.html'}"
    if gradebook:
        yield from _upload(gradebook, out, handout, rows)
    elif (out / UPLOAD).exists():
        yield f"{out / UPLOAD} is from an earlier run: give --gradebook to renew it."


def _regrading(handout: Handout, rows: Sequence[Row], done: bool) -> Iterator[str]:
    """Say who may gain by a regrade and, after one, which entries hide its marks."""
    doubtful = []
    for row in rows:
        for e in handout.checked:
            verdict, mark = row.findings.verdicts.get(e.id), row.marks[e.id]
            found = verdict.mark(e.points) if verdict else None
            if row.findings.inherited and (mark or 0) < round(e.points, 4):
                doubtful.append(row.student)
            if done and found not in (None, mark):
                yield f"Your entry stands for {row.student}: {e.id} would be {found:g}."
    if doubtful:
        yield (
            f"An earlier gdlab marked {', '.join(dict.fromkeys(doubtful))}, and could "
            "fail a right answer, as after input() or %matplotlib widget. Grade their "
            "files with --regrade, which keeps your entries and prints each change."
        )


def _upload(
    gradebook: Gradebook, out: Path, handout: Handout, rows: Sequence[Row]
) -> Iterator[str]:
    listed = gradebook.students([row.student for row in rows])
    named = {student: account for account, student in listed.items()}
    claims = defaultdict(list)
    for row in rows:
        attempts = [row.counted, *reversed(row.attempts)]
        senders = [attempt.sender for attempt in attempts if attempt and attempt.sender]
        sender = next(filter(gradebook.members, senders), None)
        sent = gradebook.members(sender) if sender else []
        accounts = [named[row.student]] if row.student in named else sent
        if sent and accounts[0] not in sent:
            yield f"Not filled in: {row.student}, whose work came from another account."
            continue
        if row.is_complete and not accounts:
            yield f"Not in the gradebook: {row.student}"
        for account in accounts if row.attempts or row.is_complete else []:
            claims[account].append((row, sender))
    if absent := [
        cells[0]
        for account, cells in gradebook.accounts.items()
        if account not in claims and account not in listed
    ]:
        names = shorten("; ".join(absent), 300)
        yield f"In the gradebook, with no work here ({len(absent)}): {names}"
    grades = {}
    for account, ((row, sender), *others) in claims.items():
        if others:
            both = " and ".join(r.student for r, _ in claims[account])
            yield f"Not filled in: {both}, who have the same account."
        elif row.is_complete:
            share = round((row.total or 0) / handout.points, 6)
            page = feedback_page(handout, row, sender.name if sender else row.student)
            grades[account] = Grade(share, sender, page)
    yield from gradebook.write(out, grades)
    yield (
        f"Filled in {len(grades)} of {len(gradebook.accounts)} grades, counting "
        f"{show_number(handout.points)} points as {gradebook.maximum}: {out / UPLOAD}"
    )
