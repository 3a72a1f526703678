import os
import shutil
from importlib import import_module
from importlib.util import find_spec

import matplotlib
import pytest
from playwright.sync_api import sync_playwright

# Chosen here and not by MPLBACKEND, which the chapters' kernels would inherit.
matplotlib.use("agg")


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("GDLAB_CHROMIUM", ""), "chromium", "google-chrome"]
    # Ubuntu's `chromium` is often a snap, which cannot read temporary folders.
    found = [path for path in map(shutil.which, names) if path and "snap" not in path]
    if not found:
        stop = pytest.fail if os.environ.get("GDLAB_REQUIRE_BROWSER") else pytest.skip
        stop("no Chromium: put it on PATH, or name it in GDLAB_CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found[0])


@pytest.fixture(scope="session")
def torch():
    """The PyTorch module, which is optional everywhere but in .ci/run."""
    if not find_spec("torch"):
        stop = pytest.fail if os.environ.get("GDLAB_REQUIRE_TORCH") else pytest.skip
        stop("no PyTorch: install it into .venv as pytorch.org advises")
    return import_module("torch")
