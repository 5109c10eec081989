"""Runs one action of a bundle: ACTION --extra-vars JSON, or @FILE in place of JSON.

Exits 0 when the action's playbook succeeds, 8 when the bundle has no such playbook, and 1 on any
failure, whose reason goes to the container's termination message.
"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

EXIT_FAILURE = 1
EXIT_NO_SUCH_ACTION = 8
MAX_TERMINATION_MESSAGE = 4096  # The kubelet keeps only the end of a longer one.
MAX_ERROR_LINES = 50
# The format of bundles prescribes this variable, so their authors can do nothing about it.
NAMESPACE_WARNING = "[WARNING]: Found variable using reserved name: namespace\n"

BUNDLE_DIR = Path(os.environ.get("BUNDLE_DIR", "/opt/apb"))
SECRETS_DIR = Path("/etc/apb-secrets")
TERMINATION_LOG = Path(os.environ.get("BUNDLE_TERMINATION_LOG", "/dev/termination-log"))
SERVICE_ACCOUNT = os.environ.get(
    "BUNDLE_SERVICE_ACCOUNT", "/var/run/secrets/kubernetes.io/serviceaccount"
)


class ActionError(Exception):
    """Why the action failed, in words fit for a resource's status."""


def parse_arguments(arguments: list[str]) -> tuple[str, dict[str, object]]:
    if len(arguments) != 3 or arguments[1] != "--extra-vars":
        raise ActionError("usage: ACTION --extra-vars JSON")
    action, _, text = arguments
    if not re.fullmatch(r"[a-z][a-z0-9_-]{0,62}", action):
        raise ActionError("ACTION must be a lower-case word, such as provision")
    try:
        variables = json.loads(Path(text[1:]).read_bytes() if text.startswith("@") else text)
    except (ValueError, RecursionError) as error:
        raise ActionError(f"--extra-vars is not valid JSON: {error}") from None
    if not isinstance(variables, dict):
        raise ActionError("--extra-vars must be a JSON object")
    return action, variables


def find_playbook(action: str) -> Path | None:
    candidates = (
        BUNDLE_DIR / directory / f"{action}.{suffix}"
        for directory in ("project", "actions")
        for suffix in ("yaml", "yml")
    )
    return next((path for path in candidates if path.is_file()), None)


def literal(value: object) -> object:
    """Marks the strings in value so that Ansible never evaluates them as templates."""
    if isinstance(value, str) and "{" in value:
        return {"__ansible_unsafe": value}
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return value


def mounted_secrets() -> dict[str, object]:
    """Each key of each Secret that the administrator has mounted."""
    secrets: dict[str, object] = {}
    for path in sorted(SECRETS_DIR.glob("*/*")):
        if path.is_file():
            # A binary key cannot be a variable; the playbook can still read its file.
            with suppress(UnicodeDecodeError):
                secrets[path.name] = path.read_bytes().decode()
    return secrets


def playbook_variables(given: dict[str, object]) -> dict[str, object]:
    """Ids and credentials are data. Whether a parameter may be a template is the runner's call."""
    data = {
        name: value
        for name, value in given.items()
        if name.startswith("_apb_") or name == "provision_params"
    }
    return given | {name: literal(value) for name, value in (data | mounted_secrets()).items()}


def write_kubeconfig() -> None:
    """Names the API server by address, since a cluster may have no DNS."""
    host = os.environ.get("KUBERNETES_SERVICE_HOST")
    path = Path.home() / ".kube" / "config"
    if not host or path.exists() or Path(os.environ.get("KUBECONFIG", path)).is_file():
        return
    port = os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    cluster = {
        "server": f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}",
        "certificate-authority": f"{SERVICE_ACCOUNT}/ca.crt",
    }
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "local", "cluster": cluster}],
        "users": [{"name": "bundle", "user": {"tokenFile": f"{SERVICE_ACCOUNT}/token"}}],
        "contexts": [{"name": "bundle", "context": {"cluster": "local", "user": "bundle"}}],
        "current-context": "bundle",
    }
    path.parent.mkdir(exist_ok=True)
    path.touch(mode=0o600)
    path.write_text(json.dumps(config, indent=2))


def relay_errors(stream: Iterable[bytes], error: list[str]) -> None:
    """Copies Ansible's standard error to ours. `error` gets the lines from its last fault on."""
    for line in stream:
        text = line.decode(errors="replace")
        if text == NAMESPACE_WARNING:
            continue
        sys.stderr.buffer.write(line)
        sys.stderr.buffer.flush()
        if found := re.match(r"(?:ERROR!|\[ERROR\]:) (.+\n?)", text):
            error[:] = [found[1]]
        elif 0 < len(error) < MAX_ERROR_LINES:
            error.append(text)


def explain(error: str) -> str:
    """One line for a fault that stopped Ansible outside any task. It quotes no playbook."""
    syntax = re.search(r"Syntax Error while loading YAML\.\s+(.+?)(?:\. while .*)?\n", error)
    place = re.search(r"appears to be in '(.+)': line (\d+)", error)
    if not (syntax and place):
        return " ".join(re.split(r"\n[\n\[]", error)[0].split())
    advice = "; put quotes around a value that starts with {{" if "missing quotes" in error else ""
    return f"line {place[2]} of {Path(place[1]).name} is not valid YAML: {syntax[1]}{advice}"


def run_playbook(playbook: Path, variables: dict[str, object], scratch: Path) -> None:
    variables_file = scratch / "extra-vars.json"
    # A surrogate pair's escapes would not survive a YAML parser, so the text goes in as UTF-8.
    variables_file.write_bytes(json.dumps(variables, ensure_ascii=False).encode(errors="replace"))
    failure_file = scratch / "failure"
    command = ["ansible-playbook", str(playbook), "--extra-vars", f"@{variables_file}"]
    if os.environ.get("BUNDLE_DEBUG") == "true":
        command.append("-vv")

    ansible = subprocess.Popen(
        command,
        cwd=playbook.parent,
        env=os.environ | {"BUNDLE_FAILURE_FILE": str(failure_file), "PYTHONUNBUFFERED": "1"},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    # Process 1 gets no signal that it does not handle.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: ansible.terminate())
    error: list[str] = []
    relay = threading.Thread(target=relay_errors, args=(ansible.stderr, error), daemon=True)
    relay.start()
    status = ansible.wait()
    relay.join(timeout=1)  # A process that outlives Ansible may hold the pipe open.

    if status == 0:
        return
    if status < 0:
        raise ActionError(f"{playbook.name} was stopped by signal {-status}")
    if failure_file.exists():
        raise ActionError(failure_file.read_text(encoding="utf-8"))
    reason = explain("".join(error)) or f"ansible-playbook exited with status {status}"
    raise ActionError(f"{playbook.name}: {reason}")


def report_failure(reason: str) -> None:
    print(reason, file=sys.stderr)
    message = reason.encode(errors="replace")[:MAX_TERMINATION_MESSAGE].decode(errors="ignore")
    with suppress(OSError):  # Outside a pod there is no such file.
        TERMINATION_LOG.write_text(message, encoding="utf-8")


def main() -> int:
    try:
        action, variables = parse_arguments(sys.argv[1:])
        playbook = find_playbook(action)
        if playbook is None:
            # No termination message: some runners take one for a failure, whatever the status.
            print(f"this bundle has no {action} playbook", file=sys.stderr)
            return EXIT_NO_SUCH_ACTION
        write_kubeconfig()
        with tempfile.TemporaryDirectory() as scratch:
            run_playbook(playbook, playbook_variables(variables), Path(scratch))
    except (ActionError, OSError) as error:
        report_failure(str(error))
        return EXIT_FAILURE
    return 0


if __name__ == "__main__":
    sys.exit(main())
