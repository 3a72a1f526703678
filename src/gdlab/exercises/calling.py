"""Calling a learner's function, which may raise, change its input or never return."""

import ctypes
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from copy import deepcopy
from dataclasses import dataclass
from io import StringIO
from typing import Any

import numpy as np

TIME_LIMIT = 3.0  # seconds, for one call


class TimeUpError(BaseException):
    """Raised inside an answer to end it. `except Exception` does not catch it."""


@dataclass
class Outcome:
    """What one call did."""

    arguments: tuple[Any, ...]
    """The arguments as the call left them."""
    value: Any = None
    error: BaseException | None = None
    timed_out: bool = False


class _Discard(StringIO):
    def write(self, text: str) -> int:
        return len(text)


def attempt(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Outcome:
    """Call ``function`` on a copy of the arguments, and stop it if it overruns."""
    outcome = Outcome(deepcopy(arguments))

    def work() -> None:
        try:
            with np.errstate(all="ignore"):
                value = function(*outcome.arguments)
                outcome.value = list(value) if isinstance(value, Iterator) else value
        except TimeUpError:
            outcome.timed_out = True
        except BaseException as error:  # sys.exit() too is only a wrong answer
            if not outcome.timed_out:
                outcome.error = error

    with warnings.catch_warnings(action="ignore"), redirect_stdout(_Discard()):
        if sys.platform == "emscripten":  # a browser, where no thread can start
            with time_limit(TIME_LIMIT):
                work()
        else:
            _in_thread(work, outcome)
    return outcome


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Stop a block that overruns, in a browser, whose worker keeps sending SIGALRM."""
    deadline = time.monotonic() + seconds

    def look_at_the_clock(*_: object) -> None:
        if time.monotonic() > deadline:
            raise TimeUpError

    previous = signal.signal(signal.SIGALRM, look_at_the_clock)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, previous)


def _in_thread(work: Callable[[], None], outcome: Outcome) -> None:
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        worker.join(TIME_LIMIT)
    finally:  # also if the learner interrupts the kernel
        outcome.timed_out = worker.is_alive()
        _stop(worker)


def _stop(worker: threading.Thread) -> None:
    # Signals reach only the main thread, and not on every platform. The exception is
    # sent repeatedly, in case a bare `except:` swallows it.
    deadline = time.monotonic() + 0.5
    while worker.is_alive() and time.monotonic() < deadline:
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(worker.ident or 0), ctypes.py_object(TimeUpError)
        )
        worker.join(0.02)
