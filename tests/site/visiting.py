"""Opening the built site's pages."""

DESKTOP = {"width": 1280, "height": 800}
# Scrollers are marked a frame after the layout changes.
_FRAMES = """async () => {
    await window.MathJax?.startup?.promise;
    for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
}"""


def visit(page, site, name):
    page.goto((site / f"{name}.html").as_uri())
    settle(page)


def settle(page):
    page.evaluate(_FRAMES)


def scrolls_sideways(page):
    width = page.evaluate("document.documentElement.scrollWidth")
    return width > page.viewport_size["width"]
