"""The files that were handed in, read in place from a folder or a zip."""

import hashlib
import stat
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from io import FileIO
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from gdlab.teaching.examining.notebooks import Cell, Notebook, parse_notebook

FILE_MB, ZIP_MB, ZIP_FILES = 50, 1000, 20_000
_LITTER = (".ds_store", "thumbs.db", "desktop.ini", "__macosx", "__pycache__")
_LITTER_STARTS = ("._", ".ipynb_checkpoints", ".git")


@dataclass(frozen=True)
class File:
    """One file, which is read only when it is needed."""

    path: PurePosixPath
    open: Callable[[], IO[bytes]]

    @cached_property
    def is_notebook(self) -> bool:
        """Whether it is one or is named as one, and is not just something beside it."""
        try:
            return self.path.suffix.lower() == ".ipynb" or bool(self.notebook())
        except ValueError:
            return False

    @cached_property
    def is_blank(self) -> bool:
        """Whether it is a notebook with nothing in it, as a stray Untitled is."""
        try:
            return not any(cell.text.strip() for cell in self.notebook().cells)
        except ValueError:
            return False

    def notebook(self) -> Notebook:
        return parse_notebook(self._read())

    def script(self) -> Notebook:
        """Return a Python file as a notebook of one cell."""
        text = self._read().decode("utf-8-sig", "replace")
        return Notebook([Cell("", True, text)], "")

    @cached_property
    def fingerprint(self) -> str:
        try:
            return hashlib.sha256(self._read()).hexdigest()
        except ValueError:
            return ""

    def _read(self) -> bytes:
        try:
            with self.open() as file:
                data = file.read(FILE_MB * 10**6 + 1)
        except Exception as error:  # each kind of compression has errors of its own
            raise ValueError(f"the file cannot be read ({error})") from error
        if len(data) > FILE_MB * 10**6:
            raise ValueError(f"the file is larger than {FILE_MB} MB")
        return data


@contextmanager
def open_submissions(source: Path) -> Iterator[list[File]]:
    if source.is_dir():
        paths = [p for p in source.rglob("*") if p.is_file() or not p.exists()]
        names = [PurePosixPath(path.relative_to(source).as_posix()) for path in paths]
        yield _tidy(source, [File(n, partial(FileIO, source / n)) for n in names])
        return
    try:
        archive = zipfile.ZipFile(source)
    except zipfile.BadZipFile as error:
        raise ValueError(f"{source} is neither a folder nor a whole zip") from error
    with archive:
        _vet(source, archive.infolist())
        files = [
            File(PurePosixPath(e.filename.replace("\\", "/")), partial(archive.open, e))
            for e in archive.infolist()
            if not e.is_dir()
        ]
        yield _tidy(source, files)


def _vet(source: Path, entries: list[zipfile.ZipInfo]) -> None:
    for entry in entries:
        path = PureWindowsPath(entry.filename)  # it splits at either kind of slash
        if path.anchor or ".." in path.parts or stat.S_ISLNK(entry.external_attr >> 16):
            raise ValueError(
                f"{source} is refused: {entry.filename!r} points outside its folder"
            )
    if len(entries) > ZIP_FILES or sum(e.file_size for e in entries) > ZIP_MB * 10**6:
        raise ValueError(
            f"{source} is refused: it unpacks to more than {ZIP_MB} MB "
            f"or {ZIP_FILES} files"
        )


def _tidy(source: Path, files: list[File]) -> list[File]:
    kept = [
        file
        for file in files
        if not any(
            part.lower() in _LITTER or part.startswith(_LITTER_STARTS)
            for part in file.path.parts
        )
    ]
    if not kept:
        raise ValueError(f"{source} holds no submissions")
    return sorted(kept, key=lambda file: file.path)
