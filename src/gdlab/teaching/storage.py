"""Writing files whole, and reading those that carry a format version."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

FORMAT = 2
"""The newest that can be read. A file bears the oldest that describes it."""


def digest(*parts: object) -> str:
    """Return a fingerprint of some plain values."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def file_name(student: str) -> str:
    """Return a name that stays inside its folder, and differs for each student."""
    safe = re.sub(r"[^\w@.+ -]|^[. -]", "_", student)[:50]
    return safe if safe == student else f"{safe}-{digest(student)[:8]}"


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Replace a file in one step, so that an interruption leaves the old one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.write_text(text, encoding, errors="backslashreplace", newline="")
    try:
        draft.replace(path)
    except PermissionError as error:  # Windows, while a spreadsheet has it open
        raise ValueError(f"{path} is in use: close it, and run this again") from error


def save(path: Path, content: dict[str, Any], version: int = 1) -> None:
    write_text(path, json.dumps({"format": version, **content}, indent=1) + "\n")


def load(path: Path, *fields: str, **optional: Any) -> list[Any]:
    """Return the named fields of a file that ``save`` wrote, and then optional ones."""
    try:
        content = optional | json.loads(path.read_text("utf-8-sig"))
        if content["format"] <= FORMAT:
            return [content[name] for name in [*fields, *optional]]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged ({error!r})") from error
    raise ValueError(f"{path} is in a newer format than this gdlab reads; upgrade it")
