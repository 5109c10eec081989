"""Failures that a test orders for requests still to come."""

import json
import re
import threading
from dataclasses import dataclass
from typing import Any

from . import schema
from .documents import Doc
from .errors import NbiError, require
from .wire import JSON_TYPE, Reply, Request


def seconds(value: Any, path: schema.Path) -> None:
    valid = type(value) in (int, float) and 0 <= value <= 3600
    require(valid, f"{path[-1]} must be a number of seconds from 0 to 3600")


_ORDER = schema.record(
    {},
    {
        "method": schema.STRING,
        "path": schema.text(),
        "times": schema.either(schema.integer(1), schema.null),
        "status": schema.integer(200),
        "body": schema.either(schema.text(), schema.mapping, schema.array(schema.mapping)),
        "headers": schema.mapping,
        "drop": schema.choice("before", "after"),
        "delay": seconds,
    },
)


@dataclass
class Fault:
    order: Doc
    pattern: re.Pattern[str]
    remaining: int | None

    def matches(self, request: Request) -> bool:
        method = self.order.get("method", request.method).upper()
        return method == request.method and bool(self.pattern.search(request.target))

    def reply(self) -> Reply:
        status = self.order["status"]
        body = self.order.get("body", NbiError(status, "simulated fault").problem())
        headers = {name: str(value) for name, value in self.order.get("headers", {}).items()}
        if isinstance(body, str):
            return Reply(status, body.encode(), {"Content-Type": "text/html", **headers})
        return Reply(status, json.dumps(body).encode(), {"Content-Type": JSON_TYPE, **headers})


class Faults:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: list[Fault] = []

    def add(self, order: Doc) -> None:
        _ORDER(order, ())
        effects = [key for key in ("status", "drop", "delay") if key in order]
        require(len(effects) == 1, "a fault needs exactly one of status, drop and delay")
        require(order.get("status", 0) < 600, "status must be below 600")
        stray = "status" not in order and ("body" in order or "headers" in order)
        require(not stray, "body and headers go with status")
        try:
            pattern = re.compile(order.get("path", ""))
        except re.error as error:
            raise NbiError(422, f"path is not a regular expression: {error}") from error
        with self._lock:
            self._waiting.append(Fault(order, pattern, order.get("times", 1)))

    def take(self, request: Request) -> Fault | None:
        """The oldest fault that matches, with one use spent."""
        with self._lock:
            fault = next((fault for fault in self._waiting if fault.matches(request)), None)
            if fault is not None and fault.remaining is not None:
                fault.remaining -= 1
                if fault.remaining == 0:
                    self._waiting.remove(fault)
            return fault

    def pending(self) -> list[Doc]:
        with self._lock:
            return [fault.order | {"times": fault.remaining} for fault in self._waiting]

    def clear(self) -> None:
        with self._lock:
            self._waiting.clear()
