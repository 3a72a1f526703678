"""Real data, shipped with the package. Sources and licences are in files/NOTICE."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gdlab._checks import Array

if TYPE_CHECKING:
    import pandas as pd

_FILES = Path(__file__).parent / "files"

AMES_FEATURES = [
    "living_area",
    "lot_area",
    "year_built",
    "bedrooms",
    "bathrooms",
    "garage_cars",
]
"""The six columns of :func:`load_ames` that make the book's running example."""

PENGUIN_FEATURES = [
    "bill_length_mm",
    "bill_depth_mm",
    "flipper_length_mm",
    "body_mass_g",
]
"""The four measurements of :func:`load_penguins`."""

LABELS = {
    "living_area": "living area (sq ft)",
    "lot_area": "lot area (sq ft)",
    "year_built": "year built",
    "bedrooms": "bedrooms",
    "bathrooms": "full bathrooms",
    "garage_cars": "garage size (cars)",
    "garage_area": "garage area (sq ft)",
    "basement_area": "basement area (sq ft)",
    "first_floor_area": "first-floor area (sq ft)",
    "second_floor_area": "second-floor area (sq ft)",
    "rooms": "rooms",
    "fireplaces": "fireplaces",
    "month_sold": "month of sale",
    "price": "price (thousand dollars)",
    "bill_length_mm": "bill length (mm)",
    "bill_depth_mm": "bill depth (mm)",
    "flipper_length_mm": "flipper length (mm)",
    "body_mass_g": "body mass (g)",
    "chronic_diseases": "chronic disease score",
    "visits": "visits to a doctor",
}
"""Axis labels, with units, by column name."""


def load_ames() -> pd.DataFrame:
    """Return 2,930 house sales in Ames, Iowa, from 2006 to 2010.

    The target, ``price``, is in thousands of dollars, and areas are in square feet.
    """
    return _read(csv_path("ames"))


def load_rand_health() -> pd.DataFrame:
    """Return 20,190 rows of the RAND Health Insurance Experiment.

    The target, ``visits``, counts outpatient visits to a doctor. The other nine
    columns describe the person's insurance plan and health.
    """
    return _read(_FILES / "rand_health.csv.gz")


def load_penguins() -> pd.DataFrame:
    """Return the 333 Palmer penguins that have no missing value, grouped by species."""
    return _read(csv_path("penguins")).dropna().reset_index(drop=True)


def load_digits() -> tuple[Array, NDArray[np.int64]]:
    """Return 1,797 handwritten digits, as rows of 8 × 8 pixels, and their labels.

    A pixel runs from 0, for blank, to 16. The data comes with scikit-learn.
    """
    from sklearn import datasets  # slow to import, and only this set needs it

    pixels, labels = datasets.load_digits(return_X_y=True)
    return pixels, labels


def load_moby_dick() -> str:
    """Return the first 40 chapters of Herman Melville's *Moby-Dick*, as one string."""
    return (_FILES / "moby_dick.txt").read_text(encoding="utf-8")


def csv_path(name: str) -> Path:
    """Return the file behind ``"ames"`` or ``"penguins"``, with its missing values."""
    if name not in ("ames", "penguins"):
        raise ValueError(f"name must be 'ames' or 'penguins', not {name!r}")
    return _FILES / f"{name}.csv"


def _read(path: Path) -> pd.DataFrame:
    import pandas as pd  # a browser lacks it, but reads logs with this package

    return pd.read_csv(path)
