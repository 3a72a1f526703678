"""The folder of grades: claiming it, and what it has kept since format 1."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path, PurePosixPath

from gdlab.teaching.examining.findings import Doubt, as_findings
from gdlab.teaching.grading.marks import GRADED, doubt_key, mark_column
from gdlab.teaching.grading.record import RECORD, Attempt, Fact, Record, Shown, as_lines
from gdlab.teaching.handout import Handout
from gdlab.teaching.platforms import sender_of
from gdlab.teaching.storage import file_name, load, save, write_text
from gdlab.teaching.tables import show_number

LABEL = "record.json"
_OURS = ["grades.csv", "gradebook.csv", "summary.html", "feedback.zip"]
_OURS += ["feedback", "pencil", "results"]


def open_record(out: Path, handout: Handout) -> Record:
    """Return the record in ``out``, if nothing there belongs to other work."""
    if (out / LABEL).exists():
        version, owner, revised = load(out / LABEL, "format", "handout", revised="")
        if owner != handout.id:
            raise ValueError(
                f"{out} has another handout's grades. If this one corrects it, make it "
                "with gdlab handout --revise, which keeps your marks; else change --out"
            )
        if handout.revised < revised:
            raise ValueError(
                f"{out} was graded with a later revision of this handout, made on "
                f"{revised[:10]}: give that one's folder. To undo a correction, "
                "revise the handout once more"
            )
    else:
        version, revised = 0, ""
        if taken := [out / name for name in _OURS if (out / name).exists()]:
            raise ValueError(f"{taken[0]} would be overwritten; choose another --out")
    if version < 2 and not (out / RECORD).exists():
        write_text(out / RECORD, as_lines(*_format_1(out, handout)) if version else "")
    if version < 2 or revised != handout.revised:
        save(out / LABEL, {"handout": handout.id, "revised": handout.revised}, 2)
    return Record(out / RECORD)


def page_path(out: Path, student: str) -> Path:
    return out / "feedback" / f"{file_name(student)}.html"


def result_path(out: Path, student: str) -> Path:
    return out / "results" / f"{file_name(student)}.json"


def write_result(out: Path, attempt: Attempt) -> None:
    """Write an attempt for other programs to read. Deleting it asks for a fresh run."""
    account = attempt.sender.number if attempt.sender else ""
    content = {"student": attempt.student, "account": account, "files": attempt.files}
    content |= {"stamp": attempt.stamp, **asdict(attempt.findings)}
    reasons = list(map(str, attempt.findings.reasons))
    save(result_path(out, attempt.student), content | {"reasons": reasons})


def _format_1(out: Path, handout: Handout) -> Iterator[Fact]:
    """Yield each result as a first attempt, and the automatic marks as a first row."""
    results = map(_read_result, sorted(out.glob("results/*.json")))
    attempts = {attempt.student: attempt for attempt in results}
    yield from attempts.values()
    for student, automatic in load(out / LABEL, "automatic")[0].items():
        status, attempt = automatic.pop("status"), attempts.get(student)
        number = "1" if attempt else ""
        cells = {mark_column(e): show_number(mark) for e, mark in automatic.items()}
        cells |= {"status": status, "attempt": number}
        # Only the page says what total was last written, and so whether it was edited.
        page = page_path(out, student)
        text = page.read_text("utf-8") if page.exists() else ""
        points = {mark_column(e.id): e.points for e in handout.exercises}
        if total := re.search(r"<p><b>([\d.]+) of ([\d.]+)", text):
            cells["total"] = total[1]
            if abs(float(total[2]) - handout.points) > 1e-3:  # revised, we know not how
                points = dict.fromkeys(points, 0)
        kind = Doubt.FORMAT_1 if attempt else Doubt.ABSENT
        doubts = [doubt_key(kind, "", number, number)] * (status != GRADED)
        yield Shown(student, "", cells, number, doubts, points)


def _read_result(path: Path) -> Attempt:
    fields = ["student", "account", "files", "stamp", "verdicts", "reasons", "others"]
    student, account, files, stamp, verdicts, words, others = load(path, *fields)
    try:
        reasons = [{"kind": Doubt.FORMAT_1, "words": w, "exercise": ""} for w in words]
        findings = as_findings(verdicts, reasons, others=others, inherited=True)
    except (KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error!r})") from error
    names = [n for n in files if not re.search(r"(?i)\.(pdf|png|jpe?g|heic)$", n)]
    names = [n for n in names if n.lower().endswith(".ipynb")] or names
    notebook = names[0] if len(names) == 1 else ""
    sender = sender_of(PurePosixPath(notebook or min(files, default="")))
    sender = sender if account else None
    return Attempt(student, 1, notebook, files, sender, stamp=stamp, findings=findings)
