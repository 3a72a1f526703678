"""Keeping a chapter's prose true to its runs."""

import os
import sys
from functools import lru_cache
from types import FrameType

STRICT_VARIABLE = "GDLAB_STRICT_CLAIMS"


def claim(holds: object, statement: str) -> None:
    """Check something that the text says about a run.

    A false claim fails the tests and the build, which set ``GDLAB_STRICT_CLAIMS=1``.
    A learner who has changed a number is only told that the text no longer matches.
    """
    if holds:
        return
    if os.environ.get(STRICT_VARIABLE) == "1":
        raise AssertionError(f"The text says, wrongly: {statement}")
    _tell(statement, sys._getframe(1))


@lru_cache(maxsize=32)
def _tell(statement: str, caller: FrameType) -> None:
    """Print once for each run of the caller, which may be looping over seeds."""
    print(f"With these settings the text no longer matches. It says: {statement}")
