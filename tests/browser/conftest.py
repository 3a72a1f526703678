import os
from contextlib import contextmanager

import pytest

from gdlab.book import browser_runtime
from tests.browser.serving import build_small_site, served
from tests.helpers import ROOT


@pytest.fixture(scope="session")
def small_site(tmp_path_factory):
    try:
        browser_runtime.fetch(ROOT)
    except browser_runtime.UnavailableError as error:
        stop = pytest.fail if os.environ.get("GDLAB_REQUIRE_BROWSER") else pytest.skip
        stop(f"no Python for the browser: {error}")
    return build_small_site(tmp_path_factory.mktemp("small-site"))


@pytest.fixture(scope="session")
def address(small_site):
    with served(small_site) as address:
        yield address


@contextmanager
def _watched_page(browser, address):
    """A page that fails its test on a script error, or a request outside the site."""
    context, problems = browser.new_context(), []
    context.set_default_timeout(120_000)
    origin = address.split("/course")[0]
    allowed = (origin, "blob:", "data:", "file:")
    context.on("weberror", lambda event: problems.append(str(event.error)))
    context.on("request", lambda r: r.url.startswith(allowed) or problems.append(r.url))
    yield context.new_page()
    context.close()
    assert not problems


@pytest.fixture
def page(browser, address):
    with _watched_page(browser, address) as page:
        yield page


@pytest.fixture(scope="module")
def shared_page(browser, address):
    """One page for a module's tests, so that Python starts once."""
    with _watched_page(browser, address) as page:
        yield page
