"""Inline formulas as plain text, for excerpts."""

import re

from docutils.utils.math.tex2unichar import mathalpha, mathbin, mathord, mathrel

_SYMBOLS = mathalpha | mathbin | mathord | mathrel
_SYMBOLS |= {name: f" {name} " for name in ("log", "exp", "tanh", "max", "min")}
_SYMBOLS |= {"lVert": "‖", "rVert": "‖", "lvert": "|", "rvert": "|", "top": "T"}
_SYMBOLS |= {"dots": "…", "sqrt": "√", "sum": "Σ", "epsilon": "ε"}
_SMALL = {
    "^": dict(zip("0123456789+-()ikntT*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁱᵏⁿᵗᵀ*", strict=True)),
    "_": dict(zip("0123456789+-ijkmnt", "₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₘₙₜ", strict=True)),
}


def plain_formula(tex: str) -> str:
    r"""Return a simple formula in Unicode, and an ellipsis for any other.

    >>> plain_formula(r"\alpha < 2/\lambda_1"), plain_formula(r"\theta^{(k+1)}")
    ('α < 2/λ₁', 'θ⁽ᵏ⁺¹⁾')
    >>> plain_formula(r"\frac{a}{b}")
    '…'
    """
    text = re.sub(r"\\[,;! ]", " ", tex)
    text = re.sub(r"\\(?:text|mathrm|operatorname){([\w ]*)}", r"\1", text)
    text = re.sub(r"\\([a-zA-Z]+)", lambda name: _SYMBOLS.get(name[1], name[0]), text)
    text = re.sub(r"([_^])(?:{([^{}]*)}|(.))", _shrink, text)
    return "…" if re.search(r"[\\{}^_]", text) else " ".join(text.split())


def _shrink(script: re.Match[str]) -> str:
    # A character with no small form leaves a mark, which gives the formula up.
    return "".join(_SMALL[script[1]].get(c, "_") for c in script[2] or script[3] or "")
