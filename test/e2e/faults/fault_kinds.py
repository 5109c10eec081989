"""What can go wrong between the operator and a peer."""

import collections
import itertools
import json
import time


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


KILLS = {"kill-before": kill_before, "kill-after": kill_after}
FAILURES = {
    "drop-reply": drop_reply,
    "500": refuse(500, "InternalError"),
    "429": refuse(429, "TooManyRequests"),
    "409": refuse(409, "Conflict"),
}
WRITE_FAULTS = KILLS | FAILURES


class BadWatches:
    """Delays each event, or at every nth new one cuts, expires or rewinds the watch."""

    FAULTS = ("delay", "cut", "expire", "replay")

    def __init__(self, faults, every=3):
        self.met = 0
        self._faults, self._every = itertools.cycle(faults), every
        self._first = {}  # for each collection, the version that it was first watched from
        self._newest = collections.Counter()
        self._news = itertools.count(1)

    def relay(self, exchange):
        call, fault = exchange.call, next(self._faults)
        collection = call.path.partition("&watch")[0]
        rest, _, version = call.path.rpartition("=")
        if fault == "replay":
            call.path = f"{rest}={self._first.setdefault(collection, version)}"
        else:
            self._first[collection] = version
        exchange.relay(self._events(fault, collection, exchange))

    def _is_news(self, collection, line):
        metadata = json.loads(line).get("object", {}).get("metadata", {})
        version, newest = int(metadata.get("resourceVersion", 0)), self._newest[collection]
        self._newest[collection] = max(version, newest)
        return version > newest

    def _events(self, fault, collection, exchange):
        expired = {"type": "ERROR", "object": {"code": 410, "reason": "Expired"}}
        for line in exchange.lines():
            if fault == "delay":
                self.met += 1
                time.sleep(0.25)
            elif self._is_news(collection, line) and next(self._news) % self._every == 0:
                self.met += 1
                endings = {"cut": line[: len(line) // 2], "expire": json.dumps(expired).encode()}
                yield endings.get(fault, line)
                raise ConnectionError
            yield line
