"""Waiting for a state instead of sleeping."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def eventually(predicate: Callable[[], T | None], timeout: float = 120, what: str = "") -> T:
    """Calls `predicate` until it returns something true, and returns that.

    A failed assertion counts as "not yet". The last one is shown when the time is up.
    """
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        try:
            if result := predicate():
                return result
            last = f"it returned {result!r}"
        except AssertionError as failure:
            last = str(failure)
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s for {what or 'a condition'}; {last}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
