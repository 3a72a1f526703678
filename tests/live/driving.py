"""Use a live figure in Chromium as a reader would, and read back what it draws."""

import re
import time
from functools import cache

import numpy as np

from gdlab.live import explore, figures


def two_hollows(theta):
    return (theta[0] ** 2 - 1) ** 2 + theta[0] / 4 + theta[1] ** 2


MAKERS = figures.ALL | {
    "two_hollows": lambda: explore(
        two_hollows, [0.2, 1], xlim=(-2, 2), ylim=(-1.5, 1.5), steps=6
    )
}


@cache
def made(name):
    return MAKERS[name]()


def read(text):
    return float(text.replace("−", "-").replace(",", ""))


class Shown:
    def __init__(self, page, figure):
        self.page, self.figure = page, figure
        self.frame = page.locator("iframe").element_handle().content_frame()
        self.frame.wait_for_selector(".plot path", state="attached")

    def slider(self, name):
        return self.frame.locator(f"#slider-{name}")

    def set(self, **values):
        for name, value in values.items():
            stops = np.array(self.figure._sliders[name].values, dtype=float)
            gaps = abs(stops - value).reshape(len(stops), -1).sum(axis=1)
            assert gaps.min() < 1e-9, f"{name} has no stop at {value}"
            self.slider(name).fill(str(gaps.argmin()))

    def values(self):
        sliders = self.figure._sliders.items()
        return {n: s.values[int(self.slider(n).input_value())] for n, s in sliders}

    def drawing(self):
        return self.frame.inner_html("#panels")

    def readings(self):
        names, texts = (self.frame.locator(t).all_text_contents() for t in ("dt", "dd"))
        return dict(zip(names, texts, strict=True))

    def shares(self, name, panel, index=0):
        """Return the points of a named mark, in its panel's unit square."""
        plot = self.frame.locator(".plot").nth(panel)
        size = [float(plot.get_attribute(side)) for side in ("width", "height")]
        outline = plot.locator(f"path[data-name={name}]").nth(index).get_attribute("d")
        pixels = np.array(re.findall(r"[ML]([-\d.]+),([-\d.]+)", outline), dtype=float)
        return [0, 1] + [1, -1] * pixels / size

    def assert_draws(self, name, panel, x, y, index=0):
        """Require a mark to be at these values, to within a third of a pixel."""
        axes = self.figure._panels[panel]
        wanted = np.column_stack([axes.x.share(x), axes.y.share(y)])
        drawn, near = self.shares(name, panel, index), abs(wanted).max(axis=1) < 100
        assert drawn.shape == wanted.shape
        assert near.any()
        np.testing.assert_allclose(drawn[near], wanted[near], atol=1e-3)

    def swipe(self, *points, rest=0):
        """Draw a finger through points of the page, after resting for some seconds."""
        self.page.screenshot()  # a touch goes to whatever was last painted there
        # A browser dates no event before its page opened, so let the rest pass first.
        device, now = self.page.context.new_cdp_session(self.page), time.time()
        time.sleep(rest)
        for i, point in enumerate([*points, None]):
            kind = "End" if point is None else "Move" if i else "Start"
            touches = [dict(zip("xy", point, strict=True))] if point else []
            event = {"type": f"touch{kind}", "touchPoints": touches}
            when = now + rest * (i > 0) + 0.02 * i + 0.2 * (point is None)  # no fling
            device.send("Input.dispatchTouchEvent", event | {"timestamp": when})

    def on_screen(self, panel, x, y):
        """Return where a pair of values is in the page."""
        box = self.frame.locator("#panels rect").nth(panel).bounding_box()
        axes = self.figure._panels[panel]
        return (
            box["x"] + box["width"] * axes.x.share(x).item(),
            box["y"] + box["height"] * (1 - axes.y.share(y).item()),
        )
