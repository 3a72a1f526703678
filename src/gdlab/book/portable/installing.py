"""The cell that gets gdlab. No index has it, so it is never asked for by name."""

import json
from importlib import metadata

from gdlab.book.repository import Addresses

FOLDER = "notebooks"
WHEEL = f"gdlab-{metadata.version('gdlab')}-py3-none-any.whl"

_CELL = """\
# Installs the book's package, gdlab, if it is missing.
import importlib.util
import os
import subprocess
import sys


def install_gdlab(wheel, addresses):
    errors = ""
    for source in [wheel] if os.path.exists(wheel) else addresses:
        command = [sys.executable, "-m", "pip", "install", source]
        pip = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if pip.returncode == 0:
            return importlib.invalidate_caches()
        errors += pip.stderr
    raise RuntimeError(
        f"{{errors}}gdlab is not installed. Download {{wheel}} from the book's "
        f"'Run it' page, put it in {{os.getcwd()}} (in Colab, upload it in the "
        "Files pane), and run this cell again."
    )


if importlib.util.find_spec("gdlab") is None:
    install_gdlab(
        "{wheel}",
        addresses={addresses},
    )"""


def sources(book: Addresses) -> list[str]:
    """Return the addresses that pip can install the package from, best first."""
    found = [f"{book.site}{FOLDER}/{WHEEL}"] if book.site else []
    return [*found, f"git+{book.repository}"] if book.repository else found


def install_cell(book: Addresses) -> str:
    listed = json.dumps(sources(book), indent=4).replace("\n", "\n        ")
    return _CELL.format(wheel=WHEEL, addresses=listed)
