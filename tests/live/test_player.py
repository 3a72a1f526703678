"""What every live figure must do in a browser."""

import numpy as np
import pytest

import gdlab
from gdlab.live import explore
from gdlab.live.scene import Reading
from tests.helpers import axe_violations, three_points
from tests.live.driving import MAKERS, read, two_hollows

MISFITS = """() => {
    const page = document.documentElement, found = [];
    if (page.scrollHeight > innerHeight) found.push("scrolls down");
    if (page.scrollWidth > innerWidth) found.push("scrolls sideways");
    for (const text of document.querySelectorAll("h1, dt, dd, label, output")) {
        if (text.scrollWidth > text.clientWidth) found.push(text.textContent);
    }
    for (const panel of document.querySelectorAll("#panels > div")) {
        const box = panel.getBoundingClientRect();
        const plot = panel.querySelector("rect").getBBox();
        if (plot.height < box.height - 85) found.push("blank band");
        for (const text of panel.querySelectorAll("text:not(:empty)")) {
            if (parseFloat(getComputedStyle(text).fontSize) < 12) found.push("small");
            const { left, right, top, bottom } = text.getBoundingClientRect();
            const over = [box.left - left, right - box.right];
            over.push(box.top - top, bottom - box.bottom);
            if (Math.max(...over) > 1) found.push(text.textContent);
        }
    }
    return found;
}"""
IS_DARK = "getComputedStyle(document.body).backgroundColor === 'rgb(20, 24, 30)'"
# Lines and words that would be lost on dark paper, and fills that would glare on it.
FAINT = """() => [...document.querySelectorAll("#panels :is(text, path, rect)")]
    .filter((mark) => {
        const { fill, stroke } = getComputedStyle(mark);
        const channels = (color) => color.match(/\\d+/g)?.map(Number) ?? [NaN];
        if (mark.matches("text")) return Math.max(...channels(fill)) < 150;
        const paper = stroke === "rgb(20, 24, 30)", line = !paper && channels(stroke);
        return (line && Math.max(...line) < 120) || Math.min(...channels(fill)) > 190;
    })"""


@pytest.mark.parametrize("name", MAKERS)
def test_keys_change_the_drawing_and_it_matches_the_scene(show, name):
    shown = show(name)
    opening = shown.drawing()
    for key, slider in shown.figure._sliders.items():
        control = shown.frame.get_by_role("slider", name=slider.label, exact=True)
        control.press("Home")
        before = shown.drawing()
        control.press("End")
        assert shown.drawing() != before
        assert shown.frame.inner_text(f"output[for=slider-{key}]") == slider.texts[-1]
        assert control.get_attribute("aria-valuetext") == slider.texts[-1]
        control.press("ArrowLeft")
    frame, panels = shown.figure._frame(**shown.values()), shown.figure._panels
    assert shown.readings() == dict(i for i in frame if isinstance(i, Reading))
    for mark in frame:
        if not isinstance(mark, Reading) and mark.style.name in ("path", "curve"):
            drawn = shown.shares(mark.style.name, panels.index(mark.panel))
            np.testing.assert_allclose(drawn.T, [mark.x, mark.y], atol=1e-3)
    shown.frame.get_by_role("button", name="Reset").press("Enter")
    assert shown.drawing() == opening


@pytest.mark.parametrize("name", MAKERS)
def test_a_figure_fits_its_frame_and_passes_axe(show, name):
    shown = show(name, width=340)
    for width in (340, 539, 540, 760):
        shown.page.set_viewport_size({"width": width, "height": 900})
        shown.frame.wait_for_function(f"innerWidth === {width}")
        shown.frame.evaluate(
            "new Promise((f) => requestAnimationFrame(() => setTimeout(f)))"
        )
        for key in ("Home", "End"):
            shown.frame.get_by_role("slider").first.press(key)
            assert shown.frame.evaluate(MISFITS) == [], width
    assert not axe_violations(shown.frame, ["minor", "moderate", "serious", "critical"])
    shown.page.evaluate("document.documentElement.dataset.theme = 'dark'")
    shown.frame.wait_for_function(IS_DARK)
    shown.frame.wait_for_function(f"({FAINT})().length === 0", timeout=5000)


def test_nothing_moves_until_asked(show):
    shown = show("valley")
    before = shown.drawing()
    shown.page.mouse.move(*shown.on_screen(0, 0, 0))
    shown.page.wait_for_timeout(500)
    assert shown.drawing() == before


def test_a_mouse_drags_the_start(show):
    shown = show("valley")
    mouse = shown.page.mouse
    mouse.move(*shown.on_screen(0, 150, 130))
    mouse.down()
    mouse.move(*shown.on_screen(0, -50, 20), steps=3)
    assert [shown.values()[name] for name in "xy"] == pytest.approx([-50, 20])
    mouse.up()
    mouse.move(*shown.on_screen(0, 0, 0))
    shown.assert_draws("start", 0, -50, 20)


def test_a_finger_drags_the_handle_and_taps(show):
    shown = show("valley", width=340)
    route = [shown.on_screen(0, *at) for at in [(150, 130), (150, 70), (-50, 20)]]
    shown.swipe(*route, rest=0.6)
    shown.frame.wait_for_function(
        "document.querySelectorAll('output')[1].value === '−50'"
    )
    shown.slider("alpha").tap(position={"x": 2, "y": 16})
    shown.frame.wait_for_function("document.querySelector('output').value === '0.01'")
    shown.page.touchscreen.tap(*shown.on_screen(0, 100, 180))
    shown.frame.wait_for_function(
        "document.querySelectorAll('output')[1].value === '100'"
    )


def test_on_any_other_cost_the_start_snaps_to_a_real_run(show):
    shown = show("two_hollows")
    shown.page.mouse.click(*shown.on_screen(0, -1.6, -1.2))
    alpha, start = shown.values().values()
    assert start == pytest.approx((-1.68, -1.26))
    method = gdlab.GradientDescent(alpha)
    run = gdlab.minimize(gdlab.Function(two_hollows), method, start, max_steps=6, tol=0)
    shown.assert_draws("path", 0, *run.path.T)
    shown.assert_draws("curve", 1, run.steps, run.costs)


def test_a_users_text_stays_text(show):
    words = "</script></title><b>\"a\" & 'b'</b> <!-- $x^$ 斜率"
    figure = explore(three_points(), title=words, labels=(words, "<i>y</i>"))
    shown = show(figure)
    assert shown.frame.text_content("h1") == shown.frame.title() == words
    assert shown.page.get_attribute("iframe", "title").startswith(words)
    assert {words, "<i>y</i>"} <= set(shown.frame.locator("text").all_text_contents())
    assert shown.frame.locator("b, i").count() == shown.page.locator("b").count() == 0
    assert figure.png()


def test_a_run_that_overflows_still_draws(show):
    shown = show(explore(three_points(), rates=[0.1, 1e30, 1e300]))
    for alpha in (1e30, 1e300):
        shown.set(alpha=alpha)
        assert not {"NaN", "Infinity"} & set(shown.drawing().replace(",", " ").split())
        assert shown.readings()["after 30 steps"] == "over 1e20"


@pytest.mark.parametrize("name", ["valley", "parabola"])
def test_scrolling_over_a_control_scrolls_and_changes_nothing(show, name):
    shown = show(name, width=375)
    before = shown.values(), shown.drawing()
    shown.page.evaluate("window.scrolls = 0; onscrollend = () => scrolls++; 0")
    controls = shown.frame.locator("input, .handle, #panels rect").all()
    for done, control in enumerate(controls):
        box, top = control.bounding_box(), shown.page.evaluate("scrollY")
        x, y = box["x"] + 0.7 * box["width"], box["y"] + box["height"] / 2
        shown.swipe((x, y), (x + 2, y - 20), (x + 3, y - 25), (x + 3, y - 30))
        shown.page.wait_for_function(f"scrollY > {top} && scrolls > {done}")
        assert (shown.values(), shown.drawing()) == before
    shown.frame.get_by_role("slider").first.focus()
    shown.frame.get_by_role("slider").first.hover()
    top = shown.page.evaluate("scrollY")
    shown.page.mouse.wheel(0, 100)
    shown.page.wait_for_function(f"scrollY > {top}")
    assert (shown.values(), shown.drawing()) == before


def test_a_finger_that_sets_off_sideways_moves_a_slider(show):
    shown = show("parabola", width=375)
    box = shown.slider("alpha").bounding_box()
    shown.swipe(*[(x, box["y"] + 16) for x in (260, 220, 100, 2)])
    shown.frame.wait_for_function("document.querySelector('output').value === '0.02'")


def test_a_clickers_keys_go_to_the_page_and_move_no_slider(show):
    shown = show("parabola")
    shown.page.evaluate("heard = []; onmessage = ({ data }) => heard.push(data); 0")
    for key in ("PageDown", "PageUp", "PageUp"):
        shown.slider("alpha").press(key)
        assert shown.values() == {"alpha": 0.86}
    shown.page.wait_for_function("heard.length === 3")
    assert shown.page.evaluate("heard[0]") == {"liveFigureKey": "PageDown"}


def test_the_theme_follows_jupyterlabs(show):
    shown = show("parabola")
    shown.page.evaluate("document.body.dataset.jpThemeLight = 'false'")
    shown.frame.wait_for_function(IS_DARK)
    shown.page.evaluate("document.body.dataset.jpThemeLight = 'true'")
    shown.frame.wait_for_function(f"!({IS_DARK})")


@pytest.mark.parametrize("rate", [0.7, 0.123456, 1e-7, 40])
def test_a_given_rate_is_drawn_exactly(show, rate):
    shown = show(explore(three_points(), [0.123, 1], learning_rate=rate, steps=2))
    assert shown.values() == {"alpha": rate, "x": 0.123, "y": 1}
    assert read(shown.frame.locator("output").first.inner_text()) == rate
    method = gdlab.GradientDescent(rate)
    run = gdlab.minimize(three_points(), method, [0.123, 1], max_steps=2, tol=0)
    shown.assert_draws("path", 0, *run.path.T)
