import pytest

from tests.live.driving import Shown, made


@pytest.fixture
def show(browser, tmp_path):
    """Opens a figure from disk, offline. Any script error or request fails the test."""
    context, problems = browser.new_context(offline=True, has_touch=True), []

    def open_figure(figure, width=760):
        figure = made(figure) if isinstance(figure, str) else figure
        path = tmp_path / "figure.html"
        head = '<!doctype html><meta charset="utf-8"><body style="margin:0">'
        room = '<div style="height:3000px"></div>'  # so that the page can scroll
        path.write_text(head + figure.html() + room, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("requestfailed", lambda request: problems.append(request.url))
        page.on("console", lambda line: problems.append(line.text))
        page.goto(path.as_uri())
        return Shown(page, figure)

    yield open_figure
    context.close()
    assert not problems
