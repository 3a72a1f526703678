"""The live figure in which a larger batch stops saving steps."""

import numpy as np

from gdlab._colors import DATA, INK
from gdlab.live.axis import Axis, number
from gdlab.live.figure import LiveFigure
from gdlab.live.scene import Frame, Panel, Reading, slider

L, MU, TARGET, FIRST_LOSS = 1.0, 0.05, 0.01, 1.0
FEWEST = L / MU / 4 * np.log(FIRST_LOSS / TARGET)


def critical_batch() -> LiveFigure:
    """A run in a noisy valley at the best rate for its batch, and the steps needed."""
    sizes, scales = 2 ** np.arange(3, 11), np.geomspace(16, 128, 25).round()
    valley = Panel(Axis("along the valley", -7, 1), Axis("across", -1, 1), 0.45)
    waits = Panel(
        Axis("batch size b", 7, 1200, log=True), Axis("steps", 8, 1000, log=True)
    )
    start = -np.sqrt(2 * FIRST_LOSS / MU)

    def fixed() -> Frame:
        turn = np.linspace(0, 2 * np.pi, 80)
        ring = np.array([np.cos(turn) / np.sqrt(MU), np.sin(turn) / np.sqrt(L)])
        return [
            *(
                valley.line(*np.sqrt(2 * height) * ring, color=DATA, width=0.8)
                for height in (0.02, 0.1, 0.3, 0.6, 1)
            ),
            valley.dots(start, 0, 11, hollow=True),
            waits.level(FEWEST, color=DATA, width=1, dashed=True),
            waits.text(8, FEWEST, "fewest possible", anchor="start", dy=-12),
        ]

    def theory(B: float) -> Frame:
        b = np.geomspace(8, 1024, 40)
        return [
            waits.line(b, FEWEST * (1 + B / b), color=INK, width=1.2),
            waits.upright(B, color=DATA, width=1),
            waits.text(B, 600, "B", anchor="start", dx=5),
        ]

    def run(b: int, B: float) -> Frame:
        alpha, steps = 2 / L / (1 + B / b), round(FEWEST * (1 + B / b))
        V, across = 2 * L * TARGET * B, [0.0]
        for noise in np.random.default_rng(0).normal(0, np.sqrt(V / b), steps):
            across.append(across[-1] - alpha * (L * across[-1] + noise))
        along = start * (1 - alpha * MU) ** np.arange(steps + 1)
        return [
            valley.line(along, across, name="path", width=1, dots=3),
            waits.dots(b, steps),
            Reading("rate α × L", number(alpha * L, 2)),
            Reading("steps", f"{steps:,}"),
            Reading("examples", f"{steps * b:,}"),
        ]

    sliders = {
        "b": slider("batch size b", sizes, 16),
        "B": slider("noise scale B", scales, 64),
    }
    about = (
        "A noisy path down a valley, and the steps needed, which level off once "
        "the batch passes the noise scale."
    )
    return LiveFigure(
        "Double the batch", about, sliders, [valley, waits], [fixed, theory, run]
    )
