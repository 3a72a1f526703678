"""grades.csv. Each row names its version, so an edit is what differs from that."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from gdlab.datasets.reading import Table, fold, read_table
from gdlab.teaching.grading.marks import (
    AUTO,
    COLUMNS,
    GRADED,
    Row,
    add_up,
    mark_column,
    number_of,
)
from gdlab.teaching.grading.record import Entry, Record, Shown
from gdlab.teaching.handout import Handout
from gdlab.teaching.storage import digest
from gdlab.teaching.tables import (
    Names,
    as_text,
    from_text,
    read_number,
    show_number,
    write_table,
)

Cells = dict[str, str]
_WORKED_OUT = {
    "total": "change a mark, or enter the difference under adjustment",
    "out of": "the points are the handout's",
    "complete": "enter the marks, or set the status to graded or hold",
    "attempts": "enter the one that counts under attempt",
}
_SUMMARY = r"^$|\b(totals?|sum|mean|average|avg|median|count|max(imum)?|min(imum)?)\b"


class Sheet:
    """The file, as the instructor's way into the record and as a view of it."""

    def __init__(self, out: Path, handout: Handout, record: Record) -> None:
        self.path, self.record, self.handout = out / "grades.csv", record, handout
        self.points = {mark_column(e.id): e.points for e in handout.exercises}
        self.columns = ["student", *self.points, *COLUMNS]
        self.columns += [f"{e.id} comment" for e in handout.exercises if not e.answer]
        # An exercise that is named like one of our columns keeps its name in the file.
        self.headings = {mark_column(e.id): e.id for e in handout.exercises}
        clashes = {*COLUMNS} & {*self.headings.values()}
        self.headings |= {name: f"gdlab {name}" for name in clashes}
        self.typed: dict[str, Cells] = {}
        self.left_out: list[str] = []
        self.replaced: list[str] = []

    def take_entries(self) -> None:
        """Record every edit, or none and an error that says what to change."""
        if not self.path.exists():
            return
        table = read_table(self.path, "student")
        header = self._header(table)
        names, entries = Names(self.record.shown), list[Entry]()
        owners = {v: s for s, versions in self.record.shown.items() for v in versions}
        self.typed, self.left_out = {}, []
        for line, row in table.rows.items():
            where = f"{self.path}, line {line}"
            cells = {}
            for place, (column, cell) in enumerate(zip(header, row, strict=True), 1):
                if column:
                    cells[column] = self._plain(column, cell)
                elif cell.strip():
                    raise ValueError(
                        f"{where}: column {place} needs a name of its own. Its heading "
                        f"{table.header[place - 1]!r} is empty, or repeats another"
                    )
            name, version = cells.pop("student"), fold(cells.pop("version", ""))
            student = names.find(name)
            if version and re.fullmatch(r"[\d.,]+[Ee]\+\d+", name):
                student = student or owners.get(version)  # a long id, rounded
            if not student and not version and re.search(_SUMMARY, fold(name)):
                self.left_out.append(f"Left out line {line}, as nobody's: {row}")
                continue
            if not student:
                raise ValueError(
                    f"{where}: {name!r} is not among the students. Put the id back; to "
                    "give work to another student, rename the file that was handed in. "
                    "For work on paper, hand in any file under the student's name"
                )
            if student in self.typed:
                raise ValueError(f"{where} is a second row for {student!r}")
            if not (shown := self.record.shown[student].get(version)):
                raise ValueError(
                    f"{where}: {student!r} has no version {version!r}. Keep that "
                    "column as it is written, and sort whole rows"
                )
            try:
                entries += self._edits(shown, cells)
            except ValueError as error:
                raise ValueError(f"{where}: {error} (the row of {student})") from None
            self.typed[student] = cells
        self.replaced += filter(None, map(self._conflict, entries))
        self.record.add(*entries)

    def _conflict(self, new: Entry) -> str:
        """Say so if an entry replaces one that its copy of the sheet did not show."""
        entries = self.record.entries.get(new.student, [])
        old = next((e.text for e in reversed(entries) if e.column == new.column), "")
        seen = self.record.shown[new.student][new.version].cells.get(new.column, "")
        if old in (seen, new.text, "", AUTO, GRADED):
            return ""
        return (
            f"Two copies of the sheet differ on {new.column} for {new.student}. "
            f"The one saved last counts: {new.text!r} replaces {old!r}."
        )

    def _header(self, table: Table) -> list[str]:
        """Return the columns as the record spells them, with none for a repeat."""
        columns = {heading: column for column, heading in self.headings.items()}
        names = [columns.get(fold(name), from_text(name)) for name in table.header]
        versions = {v for shown in self.record.shown.values() for v in shown}
        # A sheet from before there were versions has few of our columns, if any.
        few = len({*COLUMNS[2:]} & {*map(fold, names)}) < 4
        is_first = versions == {""} or ("" in versions and few)
        for name in [*self.points, "status", *(["version"] * (not is_first))]:
            table.column(self.headings.get(name, name))
        ours = [*self.columns, *(f"{e.id} comment" for e in self.handout.exercises)]
        earlier = [e.column for found in self.record.entries.values() for e in found]
        known, header = Names([*earlier, *ours]), list[str]()
        for name in names:
            # What the instructor kept under "Comment" was not meant for the student.
            if is_first and fold(name) in ours[len(self.points) + 3 :]:
                name = f"my {name}"
            name = known.exact(name) or name
            header.append("" if name in header else name)
        return header

    def _plain(self, column: str, cell: str) -> str:
        """Return a cell as we would write it, whatever a spreadsheet has done to it."""
        text = from_text(cell)
        if column in self.points or column in COLUMNS[:-1]:
            if fold(text) in (AUTO, GRADED, "yes", "no"):
                return fold(text)
            if column != "version" and (number := read_number(text)) is not None:
                return show_number(number)
        return text

    def _edits(self, shown: Shown, cells: Cells) -> Iterator[Entry]:
        entries = self.record.entries.get(shown.student, [])
        taken = {e.column: e.text for e in entries if e.version == shown.version}
        # A column of the instructor's own goes when it is deleted.
        gone = {column: "" for column in shown.cells if column not in self.columns}
        for column, text in (gone | cells).items():
            was = shown.cells.get(column, "")
            if fold(text) == fold(was) if column == "status" else text == was:
                continue
            if column in _WORKED_OUT:
                marks = [read_number(cells[name]) for name in self.points]
                total = add_up(marks, read_number(cells.get("adjustment", "")) or 0)
                adds_up = column == "total" and text == show_number(total)
                if column in shown.cells and not adds_up:
                    raise ValueError(
                        f"{column} is worked out, and cannot be set to {text!r}. "
                        f"Put back {was!r}; {_WORKED_OUT[column]}"
                    )
                continue
            text = text or AUTO * (column in ("status", "attempt"))
            if text != taken.get(column):
                self._check(shown, column, text)
                chosen = cells.get("attempt", "")
                about = {"status": shown.doubts, "attempt": [shown.newest]}.get(
                    column, [chosen if chosen.isdigit() else shown.cells["attempt"]]
                )
                yield Entry(shown.student, shown.version, column, text, about)

    def _check(self, shown: Shown, column: str, text: str) -> None:
        number, wanted = read_number(text), ""
        if column in self.points and text not in ("", AUTO):
            # One that was in range before a revision is taken, and then reviewed.
            most = max(self.points[column], shown.points.get(column, 0))
            if number is None or not 0 <= number <= round(most, 4):
                wanted = f"a mark from 0 to {self.points[column]:g}, or {AUTO}"
        elif column == "adjustment" and text:
            if number is None or abs(number) > self.handout.points:
                wanted = "a number of points to add, such as -1, within the maximum"
        elif column == "attempt":
            choices = [*map(number_of, self.record.attempts(shown.student)), AUTO]
            wanted = "" if text in choices else f"one of {', '.join(choices)}"
        if wanted:
            raise ValueError(f"{text!r} under {column} is not {wanted}")

    def changes(self, rows: Sequence[Row]) -> Iterator[str]:
        """Yield each way in which the marks differ from those last written or saved."""
        yield from self.left_out + self.replaced
        watched = [*self.points, "out of", "status", "late", "adjustment"]
        watched += ["attempt", "attempts"]
        for row in rows:
            now, last = self._cells(row), self._last(row.student)
            before = last.cells if last else {}
            if changed := [
                f"{column} {before[column] or 'empty'} -> {now[column] or 'empty'}"
                for column in watched
                if before.get(column, now[column]) != now[column]
                and (before[column] or column not in row.entered)
            ]:
                yield f"Changed for {row.student}: {'; '.join(changed)}"
            if passed := [
                f"{column} stays {now.get(column) or 'empty'}, not {text or 'empty'}"
                for column, text in self.typed.get(row.student, {}).items()
                if text not in (now.get(column, ""), before.get(column), AUTO)
                and column not in _WORKED_OUT
                and (text or column not in ("status", "attempt"))
                and not (column == "status" and text == GRADED and self._is_fresh(row))
            ]:
                yield (
                    f"The row for {row.student} was saved from an older copy; open "
                    f"the file afresh to change it: {'; '.join(passed)}"
                )

    def write(self, rows: Sequence[Row]) -> None:
        added = (column for row in rows for column, text in row.entered.items() if text)
        header = list(dict.fromkeys([*self.columns, *added]))
        lines, fresh = [[self.headings.get(column, column) for column in header]], []
        for row in rows:
            cells, last = self._cells(row), self._last(row.student)
            doubts = [] if row.is_held else list(row.doubts.values())
            content = cells, number_of(row.newest), doubts, self.points
            version = last.version if last else ""
            entries = self.record.entries.get(row.student, [])
            taken = any(entry.version == version for entry in entries)
            was = last and (last.cells, last.newest, last.doubts, last.points)
            if taken or was != content:
                version = "v" + digest(row.student, version, content)[:8]
                fresh.append(Shown(row.student, version, *content))
            cells = cells | {"student": row.student, "version": version}
            lines.append([cells.get(column, "") for column in header])
        self.record.add(*fresh)
        write_table(self.path, ([as_text(cell) for cell in line] for line in lines))

    def _is_fresh(self, row: Row) -> bool:
        """Whether the row's last entry was made in its latest version."""
        last, entries = self._last(row.student), self.record.entries.get(row.student)
        return bool(last and entries and entries[-1].version == last.version)

    def _last(self, student: str) -> Shown | None:
        return next(reversed(self.record.shown.get(student, {}).values()), None)

    def _cells(self, row: Row) -> Cells:
        return {column: text for column, text in row.entered.items() if text} | {
            **{mark_column(e): show_number(mark) for e, mark in row.marks.items()},
            "total": show_number(row.total),
            "status": row.status,
            "out of": show_number(self.handout.points),
            "complete": "yes" if row.is_complete else "no",
            "late": row.late,
            "adjustment": row.entered.get("adjustment", ""),
            "attempt": number_of(row.counted),
            "attempts": str(len(row.attempts)),
        }
