"""A bundle that keeps the pod contract, and whose playbooks are its parameters.

For each action it runs the Python in the parameter `on_<action>`, which can call what is defined
here. Before that it notes the run, with its variables, in a ConfigMap of the target namespace.
"""

import http.client
import json
import os
import signal
import ssl
import sys
import time
from pathlib import Path
from typing import Any

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
NAME, SANDBOX = os.environ["POD_NAME"], os.environ["POD_NAMESPACE"]
POD = f"/api/v1/namespaces/{SANDBOX}/pods/{NAME}"
TLS = ssl.create_default_context(cafile=ACCOUNT / "ca.crt")

ACTION, _, ENCODED = sys.argv[1:]
VARS = json.loads(ENCODED)
DEFAULTS = {"bind": "credentials(DB_USER='user', DB_PASSWORD='pw-' + NAME)"}


def api(method: str, path: str, body: object = None) -> tuple[int, Any]:
    host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
    connection = http.client.HTTPSConnection(host, int(port), context=TLS)
    headers = {
        "Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}",
        "Content-Type": "application/merge-patch+json" if method == "PATCH" else "application/json",
    }
    connection.request(method, path, None if body is None else json.dumps(body), headers)
    reply = connection.getresponse()
    return reply.status, json.load(reply)


def must(method: str, path: str, body: object = None) -> Any:
    status, reply = api(method, path, body)
    assert status < 300, reply
    return reply


def annotate(**annotations: str) -> None:
    must("PATCH", POD, {"metadata": {"annotations": annotations}})


def say(description: str) -> None:
    annotate(apb_last_operation=description)


def gate(name: str = "gate") -> None:
    """Waits until the test gives the pod this annotation."""
    while name not in must("GET", POD)["metadata"]["annotations"]:
        time.sleep(0.3)


def raw_credentials(text: str) -> None:
    secret = {"metadata": {"name": NAME}, "stringData": {"fields": text}}
    must("POST", f"/api/v1/namespaces/{SANDBOX}/secrets", secret)


def credentials(**fields: object) -> None:
    raw_credentials(json.dumps(fields))


def save(**fields: str) -> None:
    maps, body = f"/api/v1/namespaces/{SANDBOX}/configmaps", {"metadata": {"name": NAME}}
    api("POST", maps, body)
    must("PATCH", f"{maps}/{NAME}", {"data": fields})


def saved() -> dict[str, str]:
    location = os.environ.get("BUNDLE_STATE_LOCATION")
    return {f.name: f.read_text() for f in Path(location).glob("[!.]*")} if location else {}


def fail(message: str, status: int = 1) -> None:
    Path("/dev/termination-log").write_text(message)
    sys.exit(status)


def main() -> None:
    # Like a careless entrypoint, it exits with 0 when it is told to stop.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))

    run = {"action": ACTION, "vars": VARS, "state": saved(), "at": time.time()}
    labels = {"run-of": VARS["_apb_service_instance_id"]}
    note = {"metadata": {"name": NAME, "labels": labels}, "data": {"run": json.dumps(run)}}
    api("POST", f"/api/v1/namespaces/{VARS['namespace']}/configmaps", note)

    # An unbind is given only the instance's parameters.
    scripts = VARS.get("provision_params", VARS)
    exec(scripts.get(f"on_{ACTION}", DEFAULTS.get(ACTION, "")))


main()
