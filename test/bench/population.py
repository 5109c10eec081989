"""Thousands of objects, each a copy of a real one with ids, times and words of its own."""

import datetime
import functools
import json
import random
import re
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench.contenders import Lastop
from bench.control_plane import TENANT, ControlPlane, control_plane
from bench.operations import INSTANCE, Operation, offer, order
from bench.process import BenchError
from harness.api import Object

TIMELINE_MAX, HISTORY_MAX = 20, 5

_VERBS = ["creating", "waiting for", "configuring", "scaling", "checking", "restarting", "copying"]
_THINGS = ["deployment", "service", "volume claim", "database", "route", "user", "schema", "key"]
_VARIABLE = re.compile(
    r"(?P<id>[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    r"|(?P<time>\d{4}-\d\d-\d\dT[\d:]{8}Z)"
    r"|(?P<step>STEP-\d+-\d+)"
    r"|(?P<name>original-\w+)"
)


def step_text(name: str) -> str:
    """What a playbook might say."""
    verb, thing = random.choice(_VERBS), random.choice(_THINGS)
    return f"{random.randrange(100)}%: {verb} the {thing} {name}-{random.getrandbits(24):06x}"


@dataclass(frozen=True)
class Originals:
    """As lastop and the API server stored them, managedFields included."""

    settled: Object  # one finished operation of 6 timeline entries
    full: Object  # timeline and history full
    suspended: Object  # never seen by lastop, which has only its status to write
    pod: Object
    secret: Object


def _run(plane: ControlPlane, name: str, number: int, steps: int) -> Object:
    operation = Operation.of(plane, name)
    for step in range(steps):
        operation.say(f"STEP-{number}-{step}")
        operation.shows("description", f"STEP-{number}-{step}")
    return operation.finish()


@functools.cache
def originals() -> Originals:
    with control_plane() as plane:
        with Lastop(plane):
            offer(plane)
            order(plane, "original-settled")
            pod = Operation.of(plane, "original-settled").pod
            settled = _run(plane, "original-settled", 0, 4)

            order(plane, "original-full")
            for number in range(HISTORY_MAX):
                _run(plane, "original-full", number, 1)
                change = {"parameters": {"replicas": number + 2}}
                plane.api.patch(INSTANCE, TENANT, "original-full", spec=change)
            full = _run(plane, "original-full", HISTORY_MAX, TIMELINE_MAX)

        spec = settled["spec"] | {"suspend": True}
        suspended = plane.api.create(INSTANCE, TENANT, "original-suspended", spec=spec)
        secret = plane.api.create("Secret", TENANT, "original-secret", stringData={"k": "v" * 1000})

    lengths = [len(item["status"]["lastOperation"]["timeline"]) for item in (settled, full)]
    if lengths != [6, TIMELINE_MAX] or len(full["status"]["history"]) != HISTORY_MAX:
        raise BenchError(f"the originals' timelines have {lengths} entries")
    pod["metadata"] |= {"namespace": TENANT, "labels": {"app": "unrelated"}, "finalizers": []}
    return Originals(settled, full, suspended, pod, secret)


def copy_of(text: str, name: str) -> Object:
    now = datetime.datetime(2026, 1, 1) + datetime.timedelta(seconds=random.randrange(10**7))

    @functools.cache
    def replace(kind: str | None, _: str) -> str:
        if kind == "id":
            return str(uuid.uuid4())
        return step_text(name) if kind == "step" else name

    def vary(found: re.Match[str]) -> str:
        nonlocal now
        if found.lastgroup != "time":
            return replace(found.lastgroup, found[0])
        now += datetime.timedelta(seconds=random.randrange(20))
        return f"{now.isoformat()}Z"

    item: Object = json.loads(_VARIABLE.sub(vary, text))
    item["metadata"]["name"] = name
    del item["metadata"]["resourceVersion"]
    return item


def copies(
    original: Object, count: int, name_of: Callable[[int], str] = "copy-{:05}".format
) -> Iterator[Object]:
    text = json.dumps(original)
    return (copy_of(text, name_of(number)) for number in range(count))
