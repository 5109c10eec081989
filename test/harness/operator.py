"""`lastop run` as a process on the host."""

import contextlib
import fcntl
import functools
import http.client
import json
import os
import random
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pytest

from harness import sanitizers
from harness.cluster import OPERATOR_NAMESPACE
from harness.metrics import Metrics
from harness.waiting import eventually

# Below the ephemeral range, so no outgoing connection takes a port while its operator is down.
_PORTS = iter(random.sample(range(10000, 20000), 10000))


@functools.cache
def _reservations() -> int:
    """A file whose nth byte is locked by the process that has port n."""
    path = Path(tempfile.gettempdir(), f"lastop-test-ports-{os.geteuid()}")
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)


def free_port() -> int:
    """No other worker gets it, even while nothing listens there."""
    for port in _PORTS:
        with socket.socket() as probe, contextlib.suppress(OSError):
            fcntl.lockf(_reservations(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)
            probe.bind(("127.0.0.1", port))
            return port
    raise RuntimeError("no free port is left")


class Operator:
    """Can be stopped and started again, on the same ports and with one continuous log."""

    def __init__(
        self,
        home: Path,
        flags: Sequence[str],
        kubeconfig: Path | None,
        sanitizer: sanitizers.Sanitizer,
        env: Mapping[str, str],
    ) -> None:
        self.home = home
        self.metrics_port = free_port()
        self.health_port = free_port()
        self.process: subprocess.Popen[bytes] | None = None
        self._log = home / "operator.log"
        self._log.touch()
        self._env = {**sanitizers.environment(home), "TMPDIR": str(home), **env}

        defaults = {
            "--kubeconfig": kubeconfig,
            "--operator-namespace": OPERATOR_NAMESPACE,
            "--metrics-bind-address": f"127.0.0.1:{self.metrics_port}",
            "--health-probe-bind-address": f"127.0.0.1:{self.health_port}",
            "--log-encoding": "json",
        }
        given = {flag.partition("=")[0] for flag in flags}
        self.command = [*sanitizers.launcher(), str(sanitizers.binary(sanitizer)), "run"]
        for flag, value in defaults.items():
            if value and flag not in given:
                self.command += [flag, str(value)]
        self.command += flags

    @property
    def pid(self) -> int:
        assert self.process, "the operator is not running"
        return self.process.pid

    def start(self, wait: bool = True) -> None:
        assert not self.process, "the operator is already running"
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.home,
                env=self._env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        if wait:
            eventually(self._ready, what="the operator's /readyz")

    def stop(self) -> None:
        """Sends SIGTERM and expects exit status 0. Does nothing if already stopped."""
        if self.process:
            self.process.terminate()
            if (status := self.wait()) != 0:
                pytest.fail(f"the operator's exit status is {status}, not 0", pytrace=False)

    def kill(self) -> None:
        assert self.process, "the operator is not running"
        if self.process.poll() is not None:
            pytest.fail(f"the operator had already ended with status {self.wait()}")
        self.process.kill()
        self.wait()

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        assert self.process, "the operator is not running"
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def wait(self, timeout: float = 60) -> int:
        """Waits for the operator to end, and returns its exit status."""
        assert self.process, "the operator is not running"
        process, self.process = self.process, None
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            pytest.fail(f"the operator did not end within {timeout:g} s", pytrace=False)
        sanitizers.fail_on_report(status, self.logs())
        return status

    def logs(self) -> str:
        return self._log.read_text(encoding="utf-8", errors="replace")

    def records(self) -> list[dict[str, Any]]:
        """The log's complete lines, each of which must be JSON."""
        return [json.loads(line) for line in self.logs().split("\n")[:-1]]

    def probe(self, path: str) -> int | None:
        """The HTTP status of /healthz or /readyz, or None if nothing answers."""
        try:
            return _get(self.health_port, path)[0]
        except OSError:
            return None

    def metrics(self) -> Metrics:
        status, body = _get(self.metrics_port, "/metrics")
        assert status == 200, body
        return Metrics(body)

    def _ready(self) -> bool:
        if self.process and self.process.poll() is not None:
            pytest.fail(f"the operator ended at start with status {self.wait()}", pytrace=False)
        return self.probe("/readyz") == 200


def _get(port: int, path: str) -> tuple[int, str]:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as client:
        client.request("GET", path)
        response = client.getresponse()
        return response.status, response.read().decode()
