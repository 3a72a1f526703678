"""Adding a batch to the record: each piece of work once, and run only if it is new."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, replace
from functools import partial
from itertools import count
from pathlib import Path

from tqdm import tqdm

from gdlab.datasets.reading import fold
from gdlab.teaching.examining.findings import Doubt, only
from gdlab.teaching.examining.grader import Grader
from gdlab.teaching.grading.folder import result_path, write_result
from gdlab.teaching.grading.names import doubts_about_owner, told_apart
from gdlab.teaching.grading.owners import Submission
from gdlab.teaching.grading.record import Attempt, Record
from gdlab.teaching.handout import Handout
from gdlab.teaching.platforms.gradebook import Sender
from gdlab.teaching.storage import digest


def withdraw_moved(
    record: Record, submissions: Sequence[Submission], handout: Handout
) -> Iterator[str]:
    """Withdraw what is now another student's, by the gradebook or by a new name."""
    batch = [attempt for submission in submissions for attempt in _split(submission)]
    distinct, roster = told_apart(record.attempts(), handout), handout.roster
    for old in record.attempts():
        same = [new for new in batch if new.work == old.work]
        if any(new.student == old.student for new in same):
            continue
        unsure = "/" in old.student or bool(old.root and old.student not in distinct)
        unplaced = old.student not in roster if roster else unsure
        # A file that named nobody went to the student whose copy it is. If that is
        # their only work, it may be the new file that was copied from it.
        named = old.sender or fold(old.student) in fold(old.notebook)
        own = record.attempts(old.student)
        doubted = not named or any(doubts_about_owner(own, old, handout, True))
        unplaced = unplaced or bool(old.notebook and len(own) > 1 and doubted)
        for new in same:
            seen = any(a.work == new.work for a in record.attempts(new.student))
            named_alike = (old.notebook or old.files) == (new.notebook or new.files)
            resent = named_alike or old.upload == new.upload > 0
            if resent or (unplaced and not seen and not _is_a_copy(new, old)):
                record.add(replace(old, withdrawn=True))
                yield f"Attempt {old.number} of {old.student} is now {new.student}'s."
                if record.entries.get(old.student):
                    yield f"Your entries stay with {old.student}: move or empty them."
                break
            if old.notebook and not (seen or old.sender):
                yield (
                    f"{new.notebook} is the same file as attempt {old.number} of "
                    f"{old.student}, who keeps it. If it was misnamed, mend that row."
                )


def _is_a_copy(new: Attempt, old: Attempt) -> bool:
    """With no roster, a file was not renamed if it is still there, or names nobody."""
    was, now = Path(old.root, old.path), Path(new.root, new.path)
    still_there = bool(old.path) and was != now and was.exists()
    return bool(new.root) and (still_there or "/" in new.student)


def add_attempts(
    record: Record,
    submissions: Sequence[Submission],
    grader: Grader,
    out: Path,
    jobs: int,
    regrade: bool,
) -> list[Attempt]:
    """Record the batch, and return its attempts, whether new or seen before."""
    work = [
        (attempt, submission, regrade or not result_path(out, attempt.student).exists())
        for submission in submissions
        for attempt in _numbered(_split(submission), record)
    ]
    with ThreadPoolExecutor(jobs) as pool:
        try:
            # In the batch's order, so that an interruption changes nobody's numbers.
            done = pool.map(partial(_examined, grader), *zip(*work, strict=True))
            for attempt in tqdm(done, "Grading", len(work)):
                if attempt not in record.attempts(attempt.student):
                    record.add(attempt)
                    write_result(out, attempt)
        finally:
            grader.cancelled.set()
            pool.shutdown(cancel_futures=True)
    return [attempt for attempt, *_ in work]


def _split(submission: Submission) -> list[Attempt]:
    """Return an attempt for each notebook, with the other files beside it."""
    files, attempts = submission.files, list[Attempt]()
    beside = {str(f.path): f.fingerprint for f in files if not f.is_notebook}
    notebooks = [f for f in files if f.is_notebook]
    for file in [f for f in notebooks if not f.is_blank] or notebooks or [*files][:1]:
        name = str(file.path)
        own = {name: file.fingerprint} | beside
        new = Attempt(submission.student, 0, name * file.is_notebook, own, files[file])
        new = replace(
            new, root=submission.root, path=new.notebook * bool(submission.root)
        )
        if not any(a.work == new.work and not _rivals(new, a) for a in attempts):
            attempts.append(new)
    return attempts


def _is_same(new: Attempt, old: Attempt) -> bool:
    again = new.upload and old.upload and new.upload != old.upload
    return new.work == old.work and not again and not _rivals(new, old)


def _rivals(new: Attempt, old: Attempt) -> bool:
    """Say whether two accounts have handed in work as one student's."""
    if not (new.sender and old.sender):
        return False
    (*kind, number), (*its_kind, its_number) = new.sender.account, old.sender.account
    return kind == its_kind and number != its_number


def _numbered(batch: list[Attempt], record: Record) -> Iterator[Attempt]:
    """Give work that was seen before its old place, and new work the next."""
    earlier = record.attempts(batch[0].student)
    numbers = count(record.next_number(batch[0].student))
    known = {content for attempt in earlier for content in attempt.files.values()}
    for new in batch:
        contested = len(batch) > 1 or any(_rivals(new, a) for a in earlier)
        added = {name: c for name, c in new.files.items() if c not in known}
        known |= set(added.values())
        if not (old := next((a for a in earlier if _is_same(new, a)), None)):
            # The same notebook, uploaded again, need not run again.
            if twin := next((a for a in earlier if a.work == new.work), None):
                new = replace(new, stamp=twin.stamp, findings=twin.findings)
            yield replace(new, number=next(numbers), contested=contested)
            continue
        if added:  # new files have come beside the old notebook
            yield Attempt(new.student, next(numbers), "", added, new.sender)
        if old.notebook != new.notebook:
            old = replace(old, notebook=new.notebook, files=new.files)
        is_latest = old.number == earlier[-1].number and not added
        sender = _better(old.sender, new.sender, is_latest)
        yield replace(old, sender=sender, contested=contested and old.contested)


def _better(old: Sender | None, new: Sender | None, is_latest: bool) -> Sender | None:
    """Return the sender that says more about the same work."""
    if not (old and new):
        return old or new
    # A worksheet says only whether the latest work was late.
    says_less = new.late is None or new.is_alias > old.is_alias
    return old if says_less or not (is_latest or new.upload) else new


def _examined(
    grader: Grader, attempt: Attempt, submission: Submission, afresh: bool
) -> Attempt:
    handout = grader.handout
    stamp = attempt.stamp_for(handout)
    limited = digest(stamp, astuple(grader.limits))
    try:
        if not attempt.notebook:
            zipped = any(name.lower().endswith(".zip") for name in attempt.files)
            raise ValueError("no notebook was handed in" + ", unless zipped" * zipped)
        file = next(f for f in submission.files if str(f.path) == attempt.notebook)
        notebook = file.notebook()
    except ValueError as error:
        findings = only(Doubt.FILE, str(error))
    else:
        written, cells = notebook.written(handout), notebook.cells
        read = [cell.text for cell in cells if cell.text.strip()]
        read += [c.picture for c in cells if c.picture and c.picture in str(written)]
        attempt = replace(attempt, written=written, text=digest(*read))
        if attempt.stamp in (stamp, limited) and not afresh:
            return attempt
        try:
            findings = grader.examine(notebook, submission.team)
        except Exception as error:  # with no stamp, the next run tries again
            findings = only(Doubt.NOT_RUN, f"not run: {error}")
            return replace(attempt, stamp="", findings=findings)
    if attempt.stamp == stamp and not afresh:
        return attempt
    stamp = limited if findings.has(Doubt.LIMIT) else stamp
    return replace(attempt, stamp=stamp, findings=findings)
