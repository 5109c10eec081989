"""A reader who follows one page, in a shell whose directory is like a checkout."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from harness import pages, sanitizers
from harness.checkout import ROOT
from harness.waiting import eventually


class Terminal:
    """A command that is running."""

    def __init__(self, process: "subprocess.Popen[bytes]", log: Path) -> None:
        self.process, self._log = process, log

    def output(self) -> str:
        return self._log.read_text(errors="replace")

    def sees(self, pattern: str) -> "re.Match[str]":
        def look() -> "re.Match[str]":
            ended = self.process.poll() is not None
            match = re.search(pattern, self.output(), re.M)
            if ended and not match:
                raise RuntimeError(f"it ended without {pattern!r}:\n{self.output()}")
            assert match, self.output()
            return match

        return eventually(look, 1200, repr(pattern))

    def close(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGTERM)
        sanitizers.fail_on_report(self.process.wait(), self.output())


class Guide:
    """An example is named by words that no other on the page has. test/test_guides.py looks for
    those in calls of `run`, `start` and `yaml`, so they must be written out there."""

    def __init__(self, page: str, home: Path, stack: contextlib.ExitStack) -> None:
        self.page, self.home, self._stack = page, home, stack
        # What is the reader's own to fill in, such as a host or a free port.
        self.own: dict[str, object] = {}
        self.bin, checkout = home / "bin", home / "checkout"
        self.bin.mkdir()
        for name in ("lastop", "kubectl-lastop"):
            (self.bin / name).symlink_to(sanitizers.binary("address"))
        for name in ("contrib", "deploy", "examples", "manifests"):
            shutil.copytree(ROOT / name, checkout / name, symlinks=True)
        (checkout / "hack").symlink_to(ROOT / "hack")
        self.env = sanitizers.environment(home)
        self.env |= {"PATH": f"{self.bin}:{self.env['PATH']}", "PWD": str(checkout)}
        self._started = 0

    @property
    def directory(self) -> Path:
        return Path(self.env["PWD"])

    def fill(self, text: str) -> str:
        for placeholder, value in self.own.items():
            text = text.replace(placeholder, str(value))
        assert not re.search(r"\w\.example\b", text), f"an example's host is left in: {text}"
        return text

    def yaml(self, words: str) -> Any:
        return yaml.safe_load(self._text(words))

    def shown(self, words: str) -> str:
        return self.fill(pages.find(self.page, words).shown)

    def start(self, words: str) -> Terminal:
        """For a command that runs until Ctrl-C. It ends with the test."""
        return self._open(self._text(words))

    def run(self, *commands: str, on: Callable[..., str] | None = None) -> str:
        """Each must succeed, and leaves its variables and directory to the next. Returns what
        the last one printed. `on` runs a program on another machine, which sees the checkout."""
        __tracebackhide__ = True
        saved, output = self.home / "environment", ""
        for text in map(self._text, commands):
            if on:
                output = on("bash", "-euc", f"cd '{ROOT}'\n{text}")
                continue
            terminal = self._open(f"{text}\nenv -0 >'{saved}'")
            status, output = terminal.process.wait(), terminal.output()
            print(f"$ {text}\n{output}")
            assert status == 0, f"{self.page}: {text}\nexited with {status}:\n{output}"
            self.env = dict(entry.split("=", 1) for entry in saved.read_text().split("\0")[:-1])
        return output

    def _text(self, words: str) -> str:
        return self.fill(pages.find(self.page, words).text)

    def _open(self, script: str) -> Terminal:
        self._started += 1
        log = self.home / f"terminal-{self._started}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [*sanitizers.launcher(), "bash", "--norc", "-aeuo", "pipefail", "-c", script],
                cwd=self.directory,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        terminal = Terminal(process, log)
        self._stack.callback(terminal.close)
        return terminal
