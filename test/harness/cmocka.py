"""Presents each case of a cmocka program, test_*.c, as a pytest test."""

import functools
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import sanitizers
from harness.checkout import ROOT

_FOLDERS = (ROOT / "test/unit", ROOT / "test/conformance")
_CASE = re.compile(r"\b(?:CASE|cmocka_unit_test\w*)\(\s*(\w+)")
_DEFINE = re.compile(r"^#\s*define(?:.*\\\n)*.*", re.MULTILINE)


class Program(pytest.File):
    """Cases are found in the source, so collecting builds nothing. The program runs once."""

    def collect(self) -> Iterator[pytest.Item]:
        source = _DEFINE.sub("", self.path.read_text(errors="replace"))
        for name in dict.fromkeys(_CASE.findall(source)):
            yield Case.from_parent(self, name=name)
        yield CleanExit.from_parent(self, name="exits_cleanly")

    @functools.cached_property
    def run(self) -> subprocess.CompletedProcess[str]:
        program = sanitizers.build_directory("address") / self.path.relative_to(ROOT)
        with tempfile.TemporaryDirectory() as home:
            return subprocess.run(
                ["timeout", "--verbose", "300", *sanitizers.launcher(), program.with_suffix("")],
                cwd=ROOT,
                env={**sanitizers.environment(Path(home)), "TMPDIR": home},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )


class _Item(pytest.Item):
    parent: Program

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class Case(_Item):
    def runtest(self) -> None:
        output = self.parent.run.stdout
        _, started, rest = output.partition(f"[ RUN      ] {self.name}\n")
        if not started:
            pytest.fail(f"the program did not reach this case:\n{output[-500:]}", pytrace=False)
        own = rest.partition("[ RUN      ]")[0]
        if f"[  SKIPPED ] {self.name}\n" in own:
            pytest.skip(own.partition("[  SKIPPED ]")[0].strip() or "skipped by the case")
        if f"[       OK ] {self.name}\n" not in own:
            pytest.fail(own or "the program ended in this case", pytrace=False)


class CleanExit(_Item):
    """Catches leaks, which show only at exit, and failures of cases missed in the source."""

    def runtest(self) -> None:
        run = self.parent.run
        sanitizers.fail_on_report(run.returncode, run.stdout)
        if run.returncode != 0:
            pytest.fail(f"exit status {run.returncode}:\n{run.stdout}", pytrace=False)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Program | None:
    if file_path.parent in _FOLDERS and file_path.match("test_*.c"):
        return Program.from_parent(parent, path=file_path)
    return None
