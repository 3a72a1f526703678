"""Open a deck in Chromium, and find what an audience could not read."""

import nbformat
from playwright.sync_api import expect

FAULTS = """() => [...document.querySelectorAll("section")].flatMap((slide, i) => {
    const found = new Set(), room = slide.getBoundingClientRect();
    const body = slide.querySelector(".body") ?? slide;
    for (const part of slide.querySelectorAll(":not(mjx-container *), svg")) {
        const box = part.getBoundingClientRect();
        if (!box.width) continue;
        const past = [room.left - box.left, box.right - room.right,
                      room.top - box.top, box.bottom - room.bottom];
        const spills = part.matches("pre") && part.scrollWidth > part.clientWidth + 1;
        if (Math.max(...past) > 1 || spills) found.add("cut off");
        if (parseFloat(getComputedStyle(part).fontSize) < 18) found.add("tiny text");
        if (part.matches("figure :is(img, iframe)") && box.height < 400)
            found.add("tiny figure");
        if (part.matches("img") && !part.naturalWidth) found.add("lost image");
    }
    if (body.scrollHeight > body.clientHeight + 1) found.add("cut off");
    if (!body.textContent.trim()) found.add("empty");
    const raw = ".math:not(:has(mjx-container)), [data-mjx-error], [fill=red]";
    if (slide.querySelector(raw)) found.add("unrendered formula");
    return [...found].map((fault) => `slide ${i + 1}: ${fault}`);
})"""


def count_tagged(chapter):
    cells = nbformat.read(chapter, as_version=4).cells
    return sum("slide" in cell.metadata.get("tags", []) for cell in cells)


def open_deck(page, deck):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(deck.as_uri())
    page.wait_for_selector("main.ready")


def faults(page):
    return page.evaluate(FAULTS)


def assert_live_figures_respond(page):
    """Tab to a slider of each, move it, and leave by a clicker and by the arrows."""
    slides = page.locator("main > section").all()
    for number, slide in enumerate(slides, start=1):
        if not slide.locator("iframe").count():
            continue
        page.evaluate(f"location.hash = {number}")
        expect(slide).to_be_focused()
        frame = slide.locator("iframe").element_handle().content_frame()
        frame.wait_for_selector(".plot path", state="attached")
        before = frame.inner_html("#panels")
        page.keyboard.press("Tab")
        expect(slide.locator("iframe")).to_be_focused()
        slider = frame.locator("input").first
        at_start = slider.input_value() == slider.get_attribute("min")
        slider.press("End" if at_start else "Home")
        frame.wait_for_function(
            "(before) => document.getElementById('panels').innerHTML !== before",
            arg=before,
        )
        value = slider.input_value()
        page.keyboard.press("PageDown")
        expect(page.locator("#number")).to_have_text(f"{number + 1} / {len(slides)}")
        page.keyboard.press("PageUp")
        expect(slide).to_be_visible()
        assert slider.input_value() == value
        slider.focus()
        page.mouse.move(400, 360)
        page.mouse.move(640, 10, steps=5)
        page.wait_for_function("document.activeElement.matches('section')")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#number")).to_have_text(f"{number - 1} / {len(slides)}")
