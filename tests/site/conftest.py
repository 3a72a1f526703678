"""The whole book, built once and opened in Chromium with no network."""

import os
from pathlib import Path

import pytest
from filelock import FileLock

from tests.helpers import ROOT, build_book


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The folder of a fresh build, or of the one that GDLAB_SITE names."""
    if built := os.environ.get("GDLAB_SITE"):
        return Path(built).resolve()
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent  # which this run's workers share
    with FileLock(folder / "site.lock"):
        if not (folder / "site.built").exists():
            result = build_book(ROOT, "--path-output", folder / "site")
            assert result.returncode == 0, result.stdout
            (folder / "site.built").touch()
    return folder / "site" / "_build" / "html"


@pytest.fixture
def page(browser):
    """A page 375 px wide, which fails its test on a script error or a lost request."""
    context = browser.new_context(
        offline=True,
        has_touch=True,
        reduced_motion="reduce",
        viewport={"width": 375, "height": 740},
    )
    context.set_default_timeout(120_000)  # a busy machine typesets slowly
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))

    def note_loss(request):
        # Leaving a page cancels its icon, which the browser fetches after loading.
        if request.failure != "net::ERR_ABORTED":
            problems.append(f"{request.url}: {request.failure}")

    page.on("requestfailed", note_loss)
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    yield page
    context.close()
    assert not problems
