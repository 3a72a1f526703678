"""A live figure of a language model's next character, and of its samples."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from gdlab import datasets, softmax
from gdlab._checks import Array
from gdlab._colors import MODEL
from gdlab.live.axis import Axis
from gdlab.live.figure import LiveFigure
from gdlab.live.scene import Frame, Panel, Reading, Slider, slider

ALPHABET = " ,.abcdefghijklmnopqrstuvwxyz"
PROMPTS = ("and then th", "the white ", "said quee")
BARS, LINES, LENGTH = 10, 6, 30
TEMPERATURES = (0.05, *np.arange(1, 21) / 10, 2.5, 3, 4, 5)

Predictor = Callable[[Sequence[str]], Array]
"""Gives, for each text, a row of logits for its next character."""


def temperature(
    predict: Predictor | None = None, alphabet: Sequence[str] = ALPHABET
) -> LiveFigure:
    """The temperature against the chances of the next character, and against samples.

    Without ``predict``, the model is a table of counts from *Moby-Dick*.
    """
    model = predict or counting_model()
    chances = Panel(
        Axis("the likeliest next characters", -0.6, BARS - 0.4, ticks={}),
        Axis("probability", 0, 1.12),
        0.6,
    )
    page = Panel(
        Axis("six continuations", 0, 1, ticks={}), Axis("", LINES, 0, ticks={}), 0.6
    )
    # Every frame uses the same random numbers, so only the sliders change the text.
    noise = np.random.default_rng(0).gumbel(size=(LENGTH, LINES, len(alphabet)))

    def written(heat: float, prompt: str) -> Frame:
        logits = model([prompt])
        p = softmax(logits / heat)[0]
        marks: Frame = []
        for place, c in enumerate(np.argsort(-logits[0], kind="stable")[:BARS]):
            sides, shown = (place - 0.4, place + 0.4), alphabet[c].replace(" ", "_")
            marks += [
                chances.box(sides, (0, p[c]), fill=MODEL, width=0),
                chances.text(place, p[c], shown, dy=8),
            ]
        texts = [prompt] * LINES
        for jitter in noise:
            # The largest logit after Gumbel noise is an exact draw from the softmax.
            drawn = np.argmax(model(texts) / heat + jitter, axis=1)
            texts = [text + alphabet[c] for text, c in zip(texts, drawn, strict=True)]
        for line, text in enumerate(texts):
            tail = "…" + text[len(prompt) - 3 :]
            marks.append(page.text(0.02, line + 0.5, tail, anchor="start"))
        entropy = -p @ np.log(p.clip(1e-300))
        return [
            *marks,
            Reading("top probability", f"{p.max():.2f}"),
            Reading("entropy", f"{entropy:.2f}"),
        ]

    sliders = {
        "heat": slider("temperature T", TEMPERATURES, 0.8),
        "prompt": Slider("prompt", PROMPTS, [p.replace(" ", "_") for p in PROMPTS], 0),
    }
    about = "The chances of the next character after a prompt, and six sampled lines."
    return LiveFigure("Turn up the heat", about, sliders, [chances, page], [written])


def counting_model() -> Predictor:
    """Predict from how often each character has followed the last three."""
    text = re.sub("[^a-z,.]+", " ", datasets.load_moby_dick().lower())
    counts = Counter(text[i : i + 4] for i in range(len(text) - 3))

    def predict(texts: Sequence[str]) -> Array:
        seen = [[counts[text[-3:] + c] for c in ALPHABET] for text in texts]
        logits: Array = np.log(np.add(seen, 0.1))
        return logits

    return predict
