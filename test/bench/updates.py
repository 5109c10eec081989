"""What it takes to carry a pod's annotation into a resource's status: time, and CPU."""

import random
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from bench.contenders import LEADING, GoPeer, KopfPeer, Lastop, Relay
from bench.control_plane import ControlPlane, control_plane
from bench.operations import Observer, Operation, offer, order
from bench.population import TIMELINE_MAX, copies, originals, step_text
from bench.process import Process
from bench.report import Row, against, percentile
from bench.sizes import Scale
from harness.waiting import eventually

ROUND = 100  # samples
WARM_UP = 10
KOPF_SHARE = 10  # Kopf is slow, so it takes part in one round of this many


def _begin(plane: ControlPlane, count: int) -> list[Operation]:
    """Running operations whose timelines are full, so that they grow no more."""
    with Lastop(plane):
        offer(plane)
        for number in range(count):
            order(plane, f"live-{number}")
        operations = [Operation.of(plane, f"live-{number}") for number in range(count)]
        _say_in_bulk(plane, operations, TIMELINE_MAX)
    return operations


def _say_in_bulk(plane: ControlPlane, operations: list[Operation], steps: int) -> None:
    with Observer(plane) as observer, ThreadPoolExecutor(8) as pool:
        for _ in range(steps):
            step = step_text("web")
            sent = [pool.submit(operation.say, step) for operation in operations]
            observer.see(step, len(operations))
            for request in sent:
                request.result()


def _controllers(plane: ControlPlane) -> dict[str, Callable[[], Process]]:
    return {
        "lastop": lambda: Lastop(plane, elect=False),
        "Go": lambda: GoPeer(plane),
        "Kopf": lambda: KopfPeer(plane),
    }


def _turns(names: list[str], rounds: int) -> Iterator[str]:
    for number in range(rounds):
        order = random.sample(names, len(names))
        yield from (name for name in order if name != "Kopf" or number % KOPF_SHARE == 0)


def latency(scale: Scale) -> Iterator[Row]:
    """One contender runs at a time, and all work on the same pod and instance."""
    samples: dict[str, list[float]] = defaultdict(list)
    with control_plane() as plane:
        (operation,) = _begin(plane, 1)
        starts = _controllers(plane)
        starts["relay"] = lambda: Relay(plane, operation.pod, operation.instance)
        for name in _turns(list(starts), scale(5000 // ROUND)):
            with starts[name](), Observer(plane, operation.name) as observer:
                times = [observer.time(operation, step_text("web")) for _ in range(WARM_UP + ROUND)]
                samples[name] += times[WARM_UP:]

    p50, p99 = ({name: percentile(samples[name], p) for name in starts} for p in (50, 99))
    title = f"Annotation to status, {len(samples['lastop']):,} samples"
    yield Row(f"{title}: p50", "ms", p50, [against(p50, "relay", 1.15), against(p50, "Go", 1.05)])
    yield Row("The same: p99", "ms", p99, [against(p99, "relay", 1.5)])


def _backlog(lastop: Lastop) -> float:
    return lastop.metric("workqueue_depth", name="serviceinstance")


def first_sync(scale: Scale) -> Iterator[Row]:
    """lastop and the relay take turns, each on a pod and an instance of its own."""
    count = scale(10_000)
    samples: dict[str, list[float]] = defaultdict(list)
    with control_plane() as plane:
        ours, theirs = _begin(plane, 2)
        with Lastop(plane) as lastop:
            theirs.finish()
            lastop.settle()
        # lastop does not watch a pod without its label.
        plane.api.create("ServiceAccount", "default", "default")
        spec = {"containers": [{"name": "bundle", "image": "none"}]}
        theirs.pod = plane.api.create("Pod", "default", "relayed", spec=spec)
        operations = {"lastop": ours, "relay": theirs}

        for _ in range(scale(3)):
            plane.store(copies(originals().suspended, count))
            with (
                Relay(plane, theirs.pod, theirs.instance),
                Observer(plane, ours.name) as our_observer,
                Observer(plane, theirs.name) as their_observer,
                Lastop(plane) as lastop,
            ):
                observers = {"lastop": our_observer, "relay": their_observer}
                lastop.says(LEADING)
                eventually(lambda: _backlog(lastop), what="the first sync")
                while _backlog(lastop) > 0:
                    for name in random.sample(list(operations) * 10, 20):
                        samples[name].append(observers[name].time(operations[name], step_text("a")))

    p99 = {name: percentile(samples[name], 99) for name in operations}
    title = f"The same while {count:,} are first synced, {len(samples['lastop']):,} samples: p99"
    yield Row(title, "ms", p99, [against(p99, "relay", 2)])
    # A stall of any length is one sample, which p99 would leave out.
    yield Row("The same: the slowest", "ms", {name: max(samples[name]) for name in operations})


def cpu(scale: Scale) -> Iterator[Row]:
    count, steps = scale(100), 10
    costs: dict[str, list[float]] = defaultdict(list)
    with control_plane() as plane:
        operations = _begin(plane, count)
        starts = _controllers(plane)
        for name in _turns(list(starts), scale(9)):
            with starts[name]() as contender:
                _say_in_bulk(plane, operations, 2)
                before = contender.cpu()
                _say_in_bulk(plane, operations, steps)
                costs[name].append(1000 * (contender.cpu() - before) / (count * steps))

    figures = {name: statistics.median(costs[name]) for name in starts}
    title = f"CPU for a status update, {count} operations at once"
    yield Row(title, "ms", figures, [against(figures, "Go", 0.7)])
