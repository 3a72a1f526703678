"""What a notebook that is not trusted shows in a live figure's place."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape
from io import BytesIO
from typing import Any

from PIL import Image

# Jupyter strips an untrusted output of its frame and of this rule, and shows the rest.
_OPENING = '<div class="live-stand-in">'
_RULE = "<style>.live-figure:has(iframe)+.live-stand-in{display:none}</style>"
_ADVICE = (
    "This is a still picture, because the notebook is not trusted. For the sliders, "
    "read its code and then choose <b>Run → Run All Cells</b>."
)


def stand_in(png: bytes, title: str, description: str) -> str:
    """Return the HTML to put directly after the figure's own."""
    picture, small = Image.open(BytesIO(png)), BytesIO()
    picture.thumbnail((700, 700))
    picture.save(small, "webp", quality=55)
    address = "data:image/webp;base64," + b64encode(small.getvalue()).decode()
    image = f'<img src="{address}" alt="{escape(f"{title}. {description}")}">'
    return f"{_OPENING}{_RULE}{image}<p>{_ADVICE}</p></div>"


def remove_stand_ins(cells: Iterable[Mapping[str, Any]]) -> None:
    """Lighten a notebook's outputs for a page that strips nothing from them."""
    for cell in cells:
        for output in cell.get("outputs", []):
            if html := output.get("data", {}).get("text/html"):
                output["data"]["text/html"] = html.partition(_OPENING)[0]
