"""The book's figures. Each function draws on ``ax``, or new axes, and returns them.

Colours keep their meaning throughout: ``DATA`` (grey) for observations, ``MODEL``
(blue) for the run under discussion, ``ERROR`` (vermilion) for what has gone wrong,
``INK`` (black) for exact answers and theory, and the six ``SERIES`` for alternatives.
"""

from gdlab.plots.annotations import arrow, label, label_lines, mark_minimum
from gdlab.plots.classes import calibration, class_scatter, confusion, decision_regions
from gdlab.plots.curves import cost_curve, training_curve
from gdlab.plots.data import fit, matrix
from gdlab.plots.landscape import contour_path, contours, error_surface
from gdlab.plots.style import (
    DATA,
    ERROR,
    INK,
    MODEL,
    SERIES,
    colored,
    literal,
    use_style,
)

__all__ = [
    "DATA",
    "ERROR",
    "INK",
    "MODEL",
    "SERIES",
    "arrow",
    "calibration",
    "class_scatter",
    "colored",
    "confusion",
    "contour_path",
    "contours",
    "cost_curve",
    "decision_regions",
    "error_surface",
    "fit",
    "label",
    "label_lines",
    "literal",
    "mark_minimum",
    "matrix",
    "training_curve",
    "use_style",
]
