"""Names the operator's writes, in a way that is the same in each run."""

import base64
import json
import re

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_VARIABLE = re.compile(r"faults-\w+|[0-9a-f]{8}[0-9a-f-]*|\d{4,}")


def is_write(peer, call):
    # salt-api takes its reads by POST too.
    if peer == "salt" and call.path == "/":
        return b"runner_async" in call.body
    return call.is_write


def status_in(call):
    return json.loads(call.body)[-1]["value"] if call.path.endswith("/status") else None


class Names:
    """Each write to do with an operation is named after that operation's type."""

    def __init__(self):
        self._types = {}

    def of(self, peer, call):
        path = call.path.partition("?")[0]
        if peer != "kubernetes":
            words = [path]
        elif "/events" in path:
            return "kubernetes: an Event"
        else:
            words = [re.sub(r"^/apis?(/[\w.]+)?/v1\w*/(namespaces/(?=.*/))?", "", path)]
            words += self._details(call)
        return _VARIABLE.sub("*", " ".join([f"{peer}:", call.method, *filter(None, words)]))

    def _details(self, call):
        if (status := status_in(call)) is not None:
            operation, ready = status.get("lastOperation", {}), status.get("conditions") or [{}]
            return [self._learn(operation), operation.get("state"), ready[0].get("reason")]

        body = json.loads(call.body or "{}")
        if isinstance(body, dict) and body.get("type") == "lastop.dev/record":
            operation = json.loads(base64.b64decode(body["data"]["record"])).get("operation", {})
            return [self._learn(operation), *sorted(operation.keys() & {"started", "result"})]

        name = body["metadata"].get("name") if call.method == "POST" else None
        ids = _UUID.findall(call.path + (name or ""))
        return [name, *{self._types.get(found) for found in ids}]

    def _learn(self, operation):
        return self._types.setdefault(operation.get("id"), operation.get("type"))
