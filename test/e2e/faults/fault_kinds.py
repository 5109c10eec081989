"""What can go wrong between the operator and a peer. Each fault is a Proxy's interceptor."""

import collections
import itertools
import json
import re
import threading
import time

_VARIABLE = re.compile(r"faults-\w+|[0-9a-f]{8}[0-9a-f-]*|\d{4,}")


def signature(peer, call):
    """Names a write in a way that is the same in each run, or gives None for any other call."""
    # An Event is best effort, and nothing reads it back.
    if not call.is_write or call.path.endswith("/events") or "/events/" in call.path:
        return None
    # salt-api takes its reads by POST too.
    if peer == "salt" and call.path == "/" and b"runner_async" not in call.body:
        return None
    text = f"{peer}: {call.method} {call.path.partition('?')[0]}"
    if call.path.endswith("/status"):
        status = json.loads(call.body)[-1]["value"]
        operation, ready = status.get("lastOperation", {}), (status.get("conditions") or [{}])[0]
        text += f" {operation.get('type', '')} {operation.get('state', '')} {ready.get('reason')}"
    return _VARIABLE.sub("*", text)


def kill_before(run, exchange):
    run.crash()
    exchange.drop()


def kill_after(run, exchange):
    exchange.forward().read()
    run.crash()
    exchange.drop()


def drop_reply(run, exchange):
    exchange.forward().read()
    exchange.drop()


def refuse(status, reason):
    def fault(run, exchange):
        exchange.answer(status, {"code": status, "reason": reason, "message": "an injected fault"})

    return fault


WRITE_FAULTS = {
    "kill-before": kill_before,
    "kill-after": kill_after,
    "drop-reply": drop_reply,
    "500": refuse(500, "InternalError"),
    "429": refuse(429, "TooManyRequests"),
    "409": refuse(409, "Conflict"),
}


class Recorder:
    """Spoils nothing. The other plans extend it."""

    name = "clean"

    def __init__(self):
        self.writes = collections.Counter()
        self.spoiled = []
        self._lock = threading.Lock()

    def intercept(self, run, peer, exchange):
        if write := signature(peer, exchange.call):
            with self._lock:
                self.writes[write] += 1
                fault = self.choose(write, self.writes[write])
                if fault:
                    self.spoiled.append(write)
            if fault:
                WRITE_FAULTS[fault](run, exchange)

    def choose(self, write, count):
        return None


class OneWrite(Recorder):
    """Spoils the nth write with one signature."""

    def __init__(self, fault, write, nth):
        super().__init__()
        self.fault, self.point = fault, (write, nth)
        self.name = f"{fault} at {write} #{nth}"

    def choose(self, write, count):
        return self.fault if (write, count) == self.point else None


class EveryWrite(Recorder):
    """Spoils each write to Kubernetes within one run, and lets its next attempt through."""

    def __init__(self, fault, clean):
        super().__init__()
        self.fault, self.clean = fault, clean
        self.name = f"{fault} at every write"

    def choose(self, write, count):
        due = count % 2 == 1 and count < 2 * self.clean[write]
        return self.fault if due and write.startswith("kubernetes") else None


class BadWatches(Recorder):
    """Delays each event, or at every third one cuts, expires or rewinds the watch."""

    FAULTS = ("delay", "cut", "expire", "replay")

    def __init__(self, fault):
        super().__init__()
        self.fault, self.name = fault, f"{fault} watches"
        self._first = {}  # for each collection, the version that it was first watched from
        self._newest = collections.Counter()
        self._news = itertools.count(1)

    def intercept(self, run, peer, exchange):
        call = exchange.call
        if not call.is_watch:
            return
        collection = call.path.partition("&watch")[0]
        rest, _, version = call.path.rpartition("=")
        if self.fault == "replay":
            call.path = f"{rest}={self._first.setdefault(collection, version)}"
        exchange.relay(self._events(collection, exchange))

    def _is_news(self, collection, line):
        metadata = json.loads(line).get("object", {}).get("metadata", {})
        version, newest = int(metadata.get("resourceVersion", 0)), self._newest[collection]
        self._newest[collection] = max(version, newest)
        return version > newest

    def _events(self, collection, exchange):
        for line in exchange.lines():
            if self.fault == "delay":
                self.spoiled.append(collection)
                time.sleep(0.25)
            elif self._is_news(collection, line) and next(self._news) % 3 == 0:
                self.spoiled.append(collection)
                yield self._last_words(line)
                raise ConnectionError
            yield line

    def _last_words(self, line):
        expired = {"type": "ERROR", "object": {"code": 410, "reason": "Expired"}}
        endings = {"cut": line[: len(line) // 2], "expire": json.dumps(expired).encode()}
        return endings.get(self.fault, line)
