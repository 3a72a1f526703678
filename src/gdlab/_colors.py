"""The book's colours. The hues are Okabe and Ito's colour-blind-safe set."""

DATA = "#8a8f98"
"""Grey: observations, and anything that is background."""
MODEL = "#0072b2"
"""Blue: the fitted model, or the run under discussion."""
ERROR = "#d55e00"
"""Vermilion: residuals, and whatever has gone wrong."""
INK = "#1c1e21"
"""Black: exact answers, and (dashed) what theory predicts."""
SERIES = (MODEL, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#7a5c00")
"""Blue, orange, green, pink, sky and brown: alternatives under comparison, in order."""
