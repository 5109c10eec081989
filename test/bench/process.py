"""A child process, and what it costs."""

import ctypes
import os
import re
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

P = TypeVar("P", bound="Process")

QUIET_SHARE = 0.01  # of a core


class BenchError(Exception):
    """A measure could not be taken."""


class Process:
    """Runs from its creation to the end of a `with` block."""

    quiet_seconds = 0.5

    def __init__(
        self, command: Sequence[object], log: Path, env: Mapping[str, str] | None = None
    ) -> None:
        self.name, self.log = str(command[0]), log
        with log.open("wb") as output:
            self.started = time.perf_counter()
            self._child = subprocess.Popen(
                [str(word) for word in command],
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def __enter__(self: P) -> P:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is TimeoutError:
            self.check()
        self._child.terminate()
        try:
            self._child.wait(3)
        except subprocess.TimeoutExpired:
            self._child.kill()
            self._child.wait()

    def kill(self) -> None:
        self._child.kill()

    def check(self) -> None:
        if self._child.poll() is not None:
            tail = self.log.read_text(errors="replace")[-2000:]
            raise BenchError(f"{self.name} ended with status {self._child.returncode}:\n{tail}")

    def says(self, words: str, timeout: float = 300) -> float:
        """Waits for these words in its output. Returns the seconds since it was started."""
        while words not in self.log.read_text(errors="replace"):
            self.check()
            if time.perf_counter() > self.started + timeout:
                raise BenchError(f"{self.name} did not say {words!r} within {timeout:g} s")
            time.sleep(0.005)
        return time.perf_counter() - self.started

    def cpu(self) -> float:
        """Seconds, in user and kernel mode, of all its threads."""
        self.check()
        clock = ctypes.c_int()
        ctypes.CDLL(None).clock_getcpuclockid(self._child.pid, ctypes.byref(clock))
        return time.clock_gettime(clock.value)

    def settle(self) -> float:
        """Waits until it has nothing to do. Returns the seconds from its start to its last work."""
        used, busy_until = self.cpu(), time.perf_counter()
        while time.perf_counter() < busy_until + self.quiet_seconds:
            time.sleep(0.02)
            if self.cpu() > used + self.quiet_seconds * QUIET_SHARE:
                used, busy_until = self.cpu(), time.perf_counter()
        return busy_until - self.started

    def resident(self) -> float:
        """In MiB."""
        return self._memory("VmRSS")

    def peak(self) -> float:
        """The most MiB that have been resident."""
        return self._memory("VmHWM")

    def _memory(self, field: str) -> float:
        self.check()
        status = Path(f"/proc/{self._child.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s*(\d+) kB", status)[0]) / 1024
