"""Whose each file is: by the gradebook, its name, or the copy it was made from."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path, PurePosixPath
from posixpath import dirname

from gdlab.datasets.reading import fold
from gdlab.teaching.examining.files import File
from gdlab.teaching.grading.record import Attempt
from gdlab.teaching.handout import Handout
from gdlab.teaching.platforms import sender_of
from gdlab.teaching.platforms.gradebook import Gradebook, Sender
from gdlab.teaching.storage import file_name
from gdlab.teaching.tables import Names

_COPY = re.compile(r"(?i)^copy of |( ?\(\d+\)|[ _-]+copy ?\d*)+$")


@dataclass
class Submission:
    """Everything that one student handed in with this batch."""

    student: str
    team: list[str]
    root: str
    files: dict[File, Sender | None] = field(default_factory=dict)


class Owners:
    """Finds the owners of a batch's files, in keeping with the earlier attempts."""

    def __init__(
        self, handout: Handout, earlier: Sequence[Attempt], gradebook: Gradebook | None
    ) -> None:
        self.handout, self.gradebook = handout, gradebook
        self.roster = Names(handout.roster)
        self.accounts = gradebook.students(handout.roster) if gradebook else {}
        is_named = gradebook and not gradebook.is_anonymous
        if gradebook and is_named and handout.roster and not self.accounts:
            export = gradebook.table.path
            raise ValueError(f"no column of {export} holds the roster's ids")
        self.spelling = {fold(a.student): a.student for a in earlier}
        self.sent_by: dict[object, list[str]] = defaultdict(list)
        # For notebooks with no sender: who has each name, in each folder.
        self.homes: dict[str, dict[str, str]] = defaultdict(dict)
        for a in earlier:
            if a.sender and (not handout.roster or self.roster.exact(a.student)):
                self.sent_by[a.sender.account].append(a.student)
                # Marks given under an alias stay with the work once it has a name.
                self.sent_by[a.upload] = [a.student] * bool(a.upload)
            elif a.notebook:
                path = PurePosixPath(a.notebook)
                for name in _stem(path), a.student.rpartition("/")[2]:
                    self.homes[fold(name)][str(path.parent)] = a.student
        self.loose = [a for a in earlier if a.notebook and not a.sender]
        self.notes: list[str] = []

    def sort_out(self, root: Path, files: Sequence[File]) -> list[Submission]:
        self.root = root
        self.crowds = Counter(file.path.parent for file in files if file.is_notebook)
        self.folders: dict[str, set[str]] = defaultdict(set)
        for path in (file.path for file in files if file.is_notebook):
            self.folders[fold(_stem(path))].add(str(path.parent))
        self._follow_moved_folders(files)
        found: dict[str, Submission] = {}
        self.placed: dict[PurePosixPath, str] = {}
        # Notebooks come first, so that other files can follow them.
        for file in sorted(files, key=lambda file: not file.is_notebook):
            is_an_id = self.roster.exact(_stem(file.path))
            sender = None if is_an_id else sender_of(file.path)
            owners = self._owners(file, sender)
            team = [self.spelling.setdefault(fold(s), s) for s in owners]
            if sender:
                self.sent_by[sender.account] = team
            elif file.is_notebook:
                self.placed[file.path] = team[0]
            if sender and self.gradebook:
                sender = replace(sender, late=self.gradebook.is_late(sender))
            for student in team:
                place = "" if sender or self.handout.roster else str(root)
                submission = found.setdefault(student, Submission(student, team, place))
                submission.files[file] = sender
        return list(found.values())

    def _follow_moved_folders(self, files: Sequence[File]) -> None:
        """See by known files if a batch has one folder more on top, or one less."""
        batch = {file.path: file.fingerprint for file in files if file.is_notebook}
        moves = set()
        for attempt in self.loose:
            old, work = PurePosixPath(attempt.notebook), attempt.work[0]
            for new in (p for p, w in batch.items() if w == work != batch.get(old)):
                depth = min(len(old.parts), len(new.parts))
                if old.parts[-depth:] == new.parts[-depth:] and len(new.parts) > 1:
                    moves.add((old.parents[depth - 1], new.parents[depth - 1]))
        for homes, (old, new) in product(self.homes.values(), sorted(moves)):
            for folder, student in list(homes.items()):
                if (path := PurePosixPath(folder)).is_relative_to(old):
                    homes.setdefault(str(new / path.relative_to(old)), student)

    def _owners(self, file: File, sender: Sender | None) -> list[str]:
        if not sender:
            return [self._on_roster(file) or self._follows(file) or self._by_name(file)]
        alias = f"{sender.name}_{sender.number}"
        if self.accounts and self.gradebook and self.gradebook.knows(sender):
            members = self.gradebook.members(sender)
            # An account that is tied to nobody must not pass for someone else.
            return [self.accounts[a] for a in members if a in self.accounts] or [alias]
        note = "Who sent each file was not checked: that needs names, and --gradebook."
        self.notes += [note] * bool(self.handout.roster and note not in self.notes)
        known = self.sent_by.get(sender.upload) or self.sent_by.get(sender.account)
        return known or [self._on_roster(file) or alias]

    def _follows(self, file: File) -> str | None:
        """Return whose notebook a file is named after, or is alone in a folder with."""
        if file.is_notebook or not self.handout.roster:
            return None
        beside = {p: s for p, s in self.placed.items() if p.parent == file.path.parent}
        alike = {s for p, s in beside.items() if fold(p.stem) == fold(file.path.stem)}
        owners = alike or set(beside.values() if file.path.parent.name else [])
        return owners.pop() if len(owners) == 1 else None

    def _by_name(self, file: File) -> str:
        """Return the file's name, with its folder if another folder has it too."""
        stem, folder = _stem(file.path), str(file.path.parent)
        # The very file that was graded before, unless a row has its bare name.
        for a in self.loose if fold(stem) not in self.spelling else ():
            if a.root and Path(a.root, a.path) == self.root / file.path:
                return a.student
        original = _COPY.sub("", stem)
        if self.homes.get(fold(original)) or self.folders.get(fold(original)):
            stem = original
        homes = self.homes[fold(stem)]
        if folder in homes:
            return homes[folder]
        if not file.is_notebook:
            beside = {h[folder] for h in self.homes.values() if folder in h}
            alone = len(beside) == 1 and folder != "." and len(homes) != 1
            return beside.pop() if alone else stem
        personal = not _is_as_handed_out(stem, self.handout)
        elsewhere = {*homes, *self.folders[fold(stem)]} - {folder}
        shared = folder != "." and bool(elsewhere or not personal)
        if shared and personal and fold(stem) in map(fold, homes.values()):
            self.notes.append(
                f"{file.path} is not taken to be {stem}'s, being in another folder. "
                "If it is, grade that folder by itself."
            )
        alike = [
            h for h in homes if h.endswith(f"/{folder}") or folder.endswith(f"/{h}")
        ]
        if shared and alike:
            self.notes.append(
                f"{file.path} is not taken to be {homes[alike[0]]}'s. If it is, put it "
                f"in a folder {alike[0]}, and grade the folder above that."
            )
        here = {a.student for a in self.loose if dirname(a.notebook) == folder}
        if len(here) == 1 and (neighbour := here.pop()).startswith(f"{folder}/"):
            shared = True
            self.notes.append(
                f"{file.path} is not taken to be {neighbour}'s, having another name. "
                f"If it is, rename it {neighbour.rpartition('/')[2]}.ipynb."
            )
        homes[folder] = f"{folder}/{stem}" if shared else stem
        return homes[folder]

    def _on_roster(self, file: File) -> str | None:
        if not self.handout.roster:
            return None
        stem, path = _stem(file.path), fold(str(file.path))
        # A student's own folder outranks the name, which may be a friend's.
        own = file.path.parent.name * (self.crowds[file.path.parent] == 1)
        for name in (own, stem, _COPY.sub("", stem), file.path.parent.name):
            if student := self.roster.exact(name):
                return student
        try:
            holder = next(iter(file.notebook().holders(self.handout)), None)
        except ValueError:
            holder = None
        # A very short id could be there by chance, as the 1 of "homework 1" is.
        named = [
            student
            for student in self.handout.roster
            if len(student) > 2
            and fold(student) in path
            and re.search(rf"(?<![^\W_]){re.escape(fold(student))}(?![^\W_])", path)
        ]
        return named[0] if len(named) == 1 else holder


def in_own_folder(
    files: Sequence[File], source: Path, handout: Handout, earlier: Sequence[Attempt]
) -> tuple[Path, list[File]]:
    """A lone notebook that is named as it was handed out goes by its folder's name."""
    paths = [file.path for file in files if file.is_notebook]
    root = Path(str(source.resolve()).removesuffix(".zip"))
    if handout.roster or len(paths) != 1:
        return root, list(files)
    names = [*paths[0].parts[:-1], _stem(paths[0])]
    has_a_row = any(fold(a.notebook) == fold(str(paths[0])) for a in earlier)
    if has_a_row or not all(_is_as_handed_out(name, handout) for name in names):
        return root, list(files)
    return root.parent, [replace(file, path=root.name / file.path) for file in files]


def _is_as_handed_out(name: str, handout: Handout) -> bool:
    """Say whether a name is the handout's own, and so says nothing of whose it is."""
    return fold(file_name(handout.title)) in (fold(name), fold(_COPY.sub("", name)))


def _stem(path: PurePosixPath) -> str:
    return path.stem.removesuffix(".ipynb").strip() or path.name
