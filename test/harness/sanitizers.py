"""The sanitized builds: making them, running them, and noticing their reports."""

import functools
import os
import re
import subprocess
from pathlib import Path
from typing import Literal

import pytest

from harness.checkout import ROOT, ScriptError, hack

Sanitizer = Literal["address", "thread"]

# The default is 1, which would pass for one of lastop's own failures.
REPORT_STATUS = 86

_FLAVOURS = {"address": "asan", "thread": "tsan"}
_OPTIONS = {
    "ASAN_OPTIONS": "detect_leaks=1:detect_stack_use_after_return=1",
    "UBSAN_OPTIONS": "halt_on_error=1:print_stacktrace=1",
    "TSAN_OPTIONS": "halt_on_error=1:second_deadlock_stack=1",
}
_REPORT = re.compile(r"(ERROR|WARNING|FATAL|SUMMARY): \w+Sanitizer|:\d+: runtime error: ")


@functools.cache
def _build_failure(flavour: str) -> str | None:
    try:
        hack("build", flavour)
    except ScriptError as error:
        return str(error)
    return None


def build_directory(sanitizer: Sanitizer) -> Path:
    """Brings the build up to date, once per session."""
    flavour = _FLAVOURS[sanitizer]
    if failure := _build_failure(flavour):
        pytest.fail(failure, pytrace=False)
    return ROOT / f"build-{flavour}"


def binary(sanitizer: Sanitizer) -> Path:
    if chosen := os.environ.get("LASTOP_BINARY"):
        return Path(chosen).resolve()
    return build_directory(sanitizer) / "lastop"


@functools.cache
def launcher() -> tuple[str, ...]:
    """What to put before a sanitized program's command line.

    The runtimes of GCC 12 and 13 crash at start where the kernel randomizes more than 28 address
    bits. Some containers forbid turning that off.
    """
    command = ("setarch", os.uname().machine, "--addr-no-randomize")
    allowed = subprocess.run([*command, "true"], capture_output=True).returncode == 0
    return command if allowed else ()


def environment(home: Path) -> dict[str, str]:
    """An environment that leads to none of the user's clusters, proxies or settings."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
    for name, options in _OPTIONS.items():
        env[name] = f"{options}:exitcode={REPORT_STATUS}:{os.environ.get(name, '')}"
    return env


def fail_on_report(status: int | None, stderr: str) -> None:
    """Fails the test in a way that `eventually` and `pytest.raises(Exception)` cannot swallow."""
    __tracebackhide__ = True
    if report := _REPORT.search(stderr):
        start = stderr.rfind("\n", 0, report.start()) + 1
        pytest.fail(f"a sanitizer reported:\n{stderr[start:]}", pytrace=False)
    if status == REPORT_STATUS:
        pytest.fail(f"a sanitizer ended the program:\n{stderr}", pytrace=False)
