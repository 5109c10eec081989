"""Caps on memory, CPU time and disk, and peers that send too much, for the tests of limits."""

import contextlib
import http.server
import itertools
import os
import re
import resource
import subprocess
import threading
from pathlib import Path

from harness import sanitizers
from harness.gitserver import run
from harness.waiting import eventually

KIB, MIB, GIB = 2**10, 2**20, 2**30
# Twice the Deployment's limit, since ASan's red zones and shadow double what a program takes.
MEMORY_MIB = 512
CPU_SECONDS = 30


def environment(home):
    env = sanitizers.environment(home)
    env["ASAN_OPTIONS"] += f":hard_rss_limit_mb={MEMORY_MIB}:quarantine_size_mb=16"
    return env


def run_capped(home, *args):
    """Runs one command, and gives its exit status and all that it printed."""
    program = [*sanitizers.launcher(), sanitizers.binary("address")]
    command = ["prlimit", f"--cpu={CPU_SECONDS}", *program, *args]
    done = subprocess.run(command, env=environment(home), capture_output=True, text=True)
    sanitizers.fail_on_report(done.returncode, done.stderr)
    assert done.returncode >= 0, f"lastop died of signal {-done.returncode}"
    return done.returncode, done.stdout + done.stderr


@contextlib.contextmanager
def capped(operator):
    """For one that was started with `environment`."""
    resource.prlimit(operator.pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    yield operator
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{operator.pid}/status").read_text())[1])
    print(f"peak {peak // KIB} MiB")
    assert peak < MEMORY_MIB * KIB


def endless(start, piece):
    return itertools.chain([start], itertools.repeat(piece * (1 + 64 * KIB // len(piece))))


@contextlib.contextmanager
def serving(handler):
    """Gives the host and port."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextlib.contextmanager
def small_disk(path):
    """Mounts 1 MiB at `path`, and gives a function that changes the mount's options."""
    root = () if os.geteuid() == 0 else ("sudo",)
    path.mkdir()
    run(*root, "mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", path)

    def remount(options):
        """It is refused while the operator has a file open for writing."""
        command = [*root, "mount", "-o", f"remount,{options}", path]
        eventually(lambda: subprocess.run(command).returncode == 0, what=f"a remount, {options}")

    try:
        yield remount
    finally:
        run(*root, "umount", "--lazy", path)
