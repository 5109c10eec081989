"""A throwaway host: namespaces of its own over a copy-on-write view of this machine's files."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from harness.waiting import eventually

_INIT = Path(__file__).parent / "salt_hosts" / "init"
_AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_NAMESPACES = ("--mount", "--net", "--uts", "--ipc", "--pid")


class HostError(AssertionError):
    """A command failed. The message holds what it printed."""


class Host:
    """It ends with `close`, or with the process that made it, however that ends."""

    def __init__(self, name: str, address: str, logs: Path, shared: Sequence[Path], bin: Path):
        """The host can write to `logs` and `shared`. `bin` comes last on its PATH."""
        self.name = name
        self.address = address
        self._logs = logs
        self._env = ["env", "-i", f"PATH={_PATH}:{bin}", "HOME=/root", "LANG=C.UTF-8"]
        unshare = ["unshare", *_NAMESPACES, "--fork", "--kill-child"]
        self._init = subprocess.Popen(
            [*_AS_ROOT, *self._env, *unshare, _INIT, name, logs, *shared],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._init.stdout
        with self._init.stdout as output:
            if not (line := output.readline()):
                raise HostError(f"{name} could not start; it needs root and overlayfs")
        self.pid = int(line)

    def close(self) -> None:
        assert self._init.stdin
        self._init.stdin.close()
        self._init.wait()

    def command(self, *args: object, network: int | None = None) -> list[str]:
        """The command line that runs `args` here, in the network of the process `network`."""
        enter = ["nsenter", f"--target={self.pid}", "--mount", "--uts", "--ipc", "--pid"]
        enter.append(f"--net=/proc/{network or self.pid}/ns/net")
        return [*_AS_ROOT, *self._env, *enter, *map(str, args)]

    def run(self, *args: object, input: str = "") -> subprocess.CompletedProcess[str]:
        """Runs a command as root, and leaves judging the result to the caller."""
        return subprocess.run(
            self.command(*args), input=input, capture_output=True, text=True, errors="replace"
        )

    def __call__(self, *args: object, input: str = "") -> str:
        """Returns standard output, or raises HostError."""
        __tracebackhide__ = True
        done = self.run(*args, input=input)
        if done.returncode != 0:
            words = " ".join(map(str, args))
            raise HostError(f"{self.name}: {words}: {done.stdout}{done.stderr}")
        return done.stdout

    def sh(self, script: str) -> str:
        return self("sh", "-ec", script)

    def read(self, path: str | Path) -> str | None:
        """A file's text, or None if it is not there."""
        done = self.run("cat", path)
        return done.stdout if done.returncode == 0 else None

    def write(self, path: str | Path, text: str, mode: str = "644") -> None:
        script = 'mkdir -p "${1%/*}" && cat >"$1.new" && chmod "$2" "$1.new" && mv "$1.new" "$1"'
        self("sh", "-c", script, "sh", path, mode, input=text)

    def start(self, service: str, *args: object, network: int | None = None) -> None:
        """Starts a daemon that stays in the foreground. `args` default to its name."""
        script = 'echo $$ >"/run/$1.service"; exec >>"$2" 2>&1; shift 2; exec "$@"'
        words = ("setsid", "--fork", "sh", "-c", script, "sh", service, self.log(service))
        # Reading the output to its end waits until the id is written.
        command = self.command(*words, *(args or [service]), network=network)
        subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=True)

    def signal(self, service: str, name: str) -> None:
        """Signals a daemon's process group."""
        self("bash", "-c", f'kill -{name} -- "-$(</run/{service}.service)"')

    def kill(self, service: str) -> None:
        self.signal(service, "KILL")
        eventually(lambda: not self.is_running(service), what=f"{service} to end")

    def is_running(self, service: str) -> bool:
        return self.run("bash", "-c", f'kill -0 -- "-$(</run/{service}.service)"').returncode == 0

    def log(self, service: str) -> Path:
        return self._logs / f"{self.name}.{service}.log"

    def plug_into(self, switch: "Host", bridge: str) -> None:
        """Gives this host an eth0 on a bridge of `switch`."""
        link = f"link add to-{self.pid} up master {bridge} type veth peer eth0 netns {self.pid}"
        # Outside the switch's PID namespace, where this host's id means something.
        enter = ["nsenter", f"--target={switch.pid}", "--net"]
        subprocess.run([*_AS_ROOT, *self._env, *enter, "ip", *link.split()], check=True)
        self.sh(
            f"ip address add {self.address}/24 dev eth0; ip link set eth0 up;"
            f"ip route add default via {switch.address}"
        )
