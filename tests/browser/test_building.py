"""Fetching the runtime, doing without it, and `make serve`."""

import os
import shutil
import subprocess
import sys
from urllib.request import urlopen
from zipfile import ZipFile

import pytest

from gdlab.book import browser_runtime, serve
from tests.browser.reader import CHAPTER
from tests.browser.serving import build, write_small_book
from tests.helpers import ROOT


def test_without_npm_the_site_links_to_the_workbooks(tmp_path):
    write_small_book(tmp_path)
    said = build(tmp_path, PATH=tmp_path).splitlines()
    (line,) = [line for line in said if "npm would add" in line]
    assert line.endswith("npm is not installed.")
    assert "WARNING" not in line
    html = (tmp_path / "_build/html" / CHAPTER).read_text("utf-8")
    assert "built without its editors" in html
    assert "/03-feature-scaling.ipynb" in html
    assert "_static/python" not in html


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for npm is a shell script")
def test_a_failed_fetch_leaves_only_its_log(tmp_path, monkeypatch):
    for name in browser_runtime.PINS:
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "npm").write_text("#!/bin/sh\necho no network >&2\nexit 1\n")
    (tmp_path / "npm").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(browser_runtime.UnavailableError, match="could not fetch"):
        browser_runtime.fetch(tmp_path)
    (log,) = (tmp_path / "_build/browser").iterdir()
    assert "no network" in log.read_text()


def test_a_second_build_fetches_nothing(small_site, monkeypatch):
    monkeypatch.setattr(subprocess, "run", None)
    with ZipFile(browser_runtime.fetch(ROOT) / "wheels.zip") as wheels:
        assert any(n.startswith("numpy/__pycache__/") for n in wheels.namelist())


def test_serve_gives_the_right_types_on_loopback(small_site, tmp_path, capsys):
    command = ["-m", "gdlab.book.serve", small_site, "--port"]
    with subprocess.Popen(
        [sys.executable, *command, "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = server.stdout.readline().split()[1]
            assert address.startswith("http://127.0.0.1:")
            for name, kind in [
                ("worker.js", "text/javascript"),
                ("pyodide.asm.wasm", "application/wasm"),
            ]:
                with urlopen(f"{address}_static/python/{name}") as response:
                    assert response.headers["Content-Type"] == kind
            port = address.rstrip("/").rpartition(":")[2]
            with pytest.raises(SystemExit):
                serve.main([str(small_site), "--port", port])
            assert "PORT=8001" in capsys.readouterr().err
        finally:
            server.terminate()
    with pytest.raises(SystemExit):
        serve.main([str(tmp_path)])
    assert "make book" in capsys.readouterr().err
