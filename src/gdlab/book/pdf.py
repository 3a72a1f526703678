"""The book in print.

Usage: python -m gdlab.book.pdf, from the book's folder.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

PROGRAMS = {"xelatex": "texlive-xetex", "latexmk": "latexmk"}
TEX_FILES = {
    "fncychap.sty": "texlive-latex-extra",
    "pzdr.tfm": "texlive-fonts-recommended",
    "FreeSerif.otf": "fonts-freefont-otf",
    "tgtermes.sty": "tex-gyre",
}
# In points, sideways and downwards. The footer begins about a line below the text.
OVERFLOW_ALLOWED = {"h": 5, "v": 15}


def missing_packages() -> list[str]:
    """Return the Debian packages that the PDF needs and this system lacks."""
    missing = [package for name, package in PROGRAMS.items() if not shutil.which(name)]
    return missing + [
        package for name, package in TEX_FILES.items() if not _found(name)
    ]


def _found(name: str) -> bool:
    finder = shutil.which("kpsewhich")
    return bool(finder and subprocess.run([finder, name], capture_output=True).stdout)


def faults(log: str) -> list[str]:
    """Return what TeX only logs: lost characters, dead links and text in a margin."""
    found = re.findall(
        r"(?m)^(?:Missing character|LaTeX Warning: There were undefined).*", log
    )
    for box in re.finditer(r"(?m)^Overfull \\([hv])box \(([\d.]+)pt.*", log):
        if float(box[2]) > OVERFLOW_ALLOWED[box[1]]:
            found.append(box[0])
    return list(dict.fromkeys(found))


def main() -> int | str:
    if missing := missing_packages():
        return (
            "The PDF needs TeX. On Debian or Ubuntu:\n"
            f"  sudo apt-get install {' '.join(missing)}\n"
            "Elsewhere, install TeX Live in full, or MacTeX."
        )
    folder = Path("_build", "latex")
    shutil.rmtree(folder, ignore_errors=True)
    book = (
        shutil.which("jupyter-book", path=Path(sys.executable).parent) or "jupyter-book"
    )
    steps = [
        ([book, "build", ".", "--builder", "latex", "-W", "-n", "--keep-going"], "."),
        (["latexmk", "-pdf", "-silent", "-halt-on-error", "downhill.tex"], str(folder)),
    ]
    for command, where in steps:
        if subprocess.run(command, cwd=where, stdin=subprocess.DEVNULL).returncode:
            return f"The PDF was not built: {Path(command[0]).name} failed."
    log = (folder / "downhill.log").read_text(encoding="utf-8", errors="replace")
    if found := faults(log):
        return "\n".join([f"Faults in {folder / 'downhill.tex'}:", *found])
    print(f"Wrote {folder / 'downhill.pdf'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
