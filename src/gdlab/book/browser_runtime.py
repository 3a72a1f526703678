"""Fetching Python for the browser, pinned, and putting it into the site."""

import hashlib
import json
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

PACKAGE = Path(__file__).parent.parent
SCRIPTS = PACKAGE / "book" / "python"
PINS = ("package.json", "package-lock.json", "requirements-browser.txt")
_PLATFORM = ["--platform", "pyemscripten_2026_0_wasm32", "--python-version", "3.14"]
_EDITOR, _PRECOMPILE = "codemirror.js", "precompile.mjs"
# Not every server knows the ending .mjs, and a module needs the right type.
_PYODIDE = {
    "pyodide.mjs": "pyodide.js",
    "pyodide.asm.mjs": "pyodide.asm.js",
    "pyodide.asm.wasm": "pyodide.asm.wasm",
    "python_stdlib.zip": "python_stdlib.zip",
    "pyodide-lock.json": "pyodide-lock.json",
}
# These need libraries that the browser lacks.
_LEFT_OUT = ("book/", "datasets/files/", "plots/", "teaching/")


class UnavailableError(Exception):
    """The runtime cannot be had. The message says why, in a few words."""


def fetch(root: Path) -> Path:
    """Return the folder of what the pins in ``root`` name, downloading it once."""
    if missing := [name for name in PINS if not (root / name).is_file()]:
        raise UnavailableError(f"there is no {missing[0]}")
    inputs = [root / name for name in PINS]
    inputs += [SCRIPTS / _EDITOR, SCRIPTS.with_name(_PRECOMPILE), Path(__file__)]
    folder = root / "_build" / "browser" / _digest(*inputs)
    if folder.is_dir():
        return folder
    if not (npm := shutil.which("npm")):
        raise UnavailableError("npm is not installed")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix="partial-") as temporary:
        work = Path(temporary).resolve()
        for path in inputs:
            shutil.copy(path, work)
        (work / "out").mkdir()
        _from_npm(npm, work, work / "out")
        _from_pip(work, work / "out")
        _run("Node.js could not run Pyodide", ["node", _PRECOMPILE], work)
        if not folder.is_dir():  # another build may have got there first
            (work / "out").rename(folder)
    return folder


def install(fetched: Path, target: Path) -> None:
    """Write the runtime, our scripts, and gdlab as it is now, into ``target``."""
    shutil.copytree(SCRIPTS, target, dirs_exist_ok=True)
    shutil.copytree(fetched, target, dirs_exist_ok=True)  # with the bundled editor
    _write_zip(target / "gdlab.zip", _package_files())
    files = [target / name for name in [*_PYODIDE.values(), "wheels.zip", "gdlab.zip"]]
    manifest = {f.name: {"size": f.stat().st_size, "digest": _digest(f)} for f in files}
    (target / "manifest.json").write_text(json.dumps(manifest), encoding="utf-8")


def _package_files() -> Iterator[tuple[str, bytes]]:
    for path in sorted(PACKAGE.rglob("*")):
        name = path.relative_to(PACKAGE).as_posix()
        if path.is_file() and path.suffix != ".pyc" and not name.startswith(_LEFT_OUT):
            yield f"gdlab/{name}", path.read_bytes()


def _from_npm(npm: str, work: Path, out: Path) -> None:
    quiet = ["--no-audit", "--no-fund", "--prefer-offline", "--fetch-retries=0"]
    install = [npm, "ci", "--omit=dev", "--ignore-scripts", *quiet]
    _run("npm could not fetch Pyodide", install, work)
    bundle = [npm, "exec", "--no", "--", "esbuild", _EDITOR, "--bundle", "--minify"]
    bundle += ["--format=esm", f"--outfile=out/{_EDITOR}"]
    _run("npm could not bundle the editor", bundle, work)
    modules = work / "node_modules"
    for name, served in _PYODIDE.items():
        shutil.copyfile(modules / "pyodide" / name, out / served)
    licences = [*modules.glob("@*/*/LICENSE"), *modules.glob("*/LICENSE")]
    notices = [
        "Pyodide is under the Mozilla Public License 2.0, and its source is at "
        "https://github.com/pyodide/pyodide. Each wheel's licence is in wheels.zip.",
        *(f"{p.parent.name}\n\n{p.read_text('utf-8')}" for p in sorted(licences)),
    ]
    (out / "LICENCES.txt").write_text("\n\n".join(notices), encoding="utf-8")


def download_wheels(work: Path) -> list[Path]:
    """Download the wheels that the pins in ``work`` name."""
    download = [sys.executable, "-m", "pip", "download", "--no-deps", "--retries=1"]
    download += ["--only-binary=:all:", *_PLATFORM, "-d", "wheels", "-r", PINS[-1]]
    _run("pip could not fetch NumPy for the browser", download, work)
    return sorted(work.glob("wheels/*.whl"))


def _from_pip(work: Path, out: Path) -> None:
    files = []
    for path in download_wheels(work):
        with ZipFile(path) as wheel:
            # Tests, type stubs and C headers are half of NumPy's files.
            files += [
                (name, wheel.read(name))
                for name in wheel.namelist()
                if "/tests/" not in name
                and not name.endswith(("/", ".pyi", ".h", ".a"))
            ]
    _write_zip(out / "wheels.zip", files)


def _run(failure: str, command: list[str], folder: Path) -> None:
    try:
        subprocess.run(
            command, cwd=folder, check=True, capture_output=True, timeout=300
        )
    except (OSError, subprocess.SubprocessError) as error:
        log = folder.with_name("failure.log")
        log.write_bytes(f"{error}\n".encode() + (getattr(error, "stderr", b"") or b""))
        raise UnavailableError(f"{failure} (see {log})") from error


def _write_zip(path: Path, files: Iterable[tuple[str, bytes]]) -> None:
    with ZipFile(path, "w") as archive:
        for name, content in files:
            # No dates, so that a reader's cached copy outlives a rebuild.
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED)


def _digest(*paths: Path) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()[:16]
