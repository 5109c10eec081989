"""Runs lastop's commands."""

import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import sanitizers


@dataclass(frozen=True)
class Lastop:
    home: Path

    def __call__(
        self,
        *args: object,
        check: bool = False,
        input: str = "",
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float = 120,
        sanitizer: sanitizers.Sanitizer = "address",
    ) -> subprocess.CompletedProcess[str]:
        """Runs one command to its end. A crash or a sanitizer's report fails the test."""
        __tracebackhide__ = True
        done = subprocess.run(
            [*sanitizers.launcher(), sanitizers.binary(sanitizer), *map(str, args)],
            input=input,
            cwd=cwd or self.home,
            env={**sanitizers.environment(self.home), **(env or {})},
            timeout=timeout,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
        )
        sanitizers.fail_on_report(done.returncode, done.stderr)
        if done.returncode < 0:
            pytest.fail(f"lastop died of signal {-done.returncode}:\n{done.stderr}")
        if check and done.returncode != 0:
            raise AssertionError(f"lastop exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done
