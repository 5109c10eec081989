"""What many settled resources cost: memory, a restart, and idling."""

import re
import statistics
import time
from collections.abc import Callable, Iterator

from bench.contenders import CACHES_FULL, GoPeer, KopfPeer, Lastop
from bench.control_plane import ControlPlane, control_plane
from bench.operations import INSTANCE
from bench.population import copies, originals
from bench.process import Process
from bench.report import Row, Target, against, at_most
from bench.sizes import Scale
from harness.api import path_of

CONTENDERS: dict[str, Callable[[ControlPlane], Process]] = {
    "lastop": Lastop,
    "Go": GoPeer,
    "Kopf": KopfPeer,
}


def _weigh(
    plane: ControlPlane, name: str, read: Callable[[Process], float], instances: int = 0
) -> float:
    """The median of three starts of lastop or the Go peer; one of Kopf."""
    figures = []
    for _ in range(1 if name == "Kopf" else 3):
        with CONTENDERS[name](plane) as contender:
            contender.settle()
            figures.append(read(contender))
            if isinstance(contender, Lastop):
                contender.check_reconciled(instances)
    return statistics.median(figures)


def memory(scale: Scale) -> Iterator[Row]:
    count = scale(10_000)
    with control_plane() as plane:
        empty = {name: _weigh(plane, name, Process.resident) for name in CONTENDERS}
        limit = Target("{} MiB", empty["lastop"], 22)
        yield Row("Resident after start, everything enabled", "MiB", empty, [limit])

        def added() -> dict[str, float]:
            return {name: _weigh(plane, name, Process.peak, count) - empty[name] for name in empty}

        plane.store(copies(originals().settled, count))
        figures = added()
        targets = [Target("{} MiB", figures["lastop"], 12), against(figures, "Go", 0.25)]
        yield Row(f"Peak added by {count:,} instances", "MiB", figures, targets)

        plane.store(copies(originals().full, count))
        figures = added()
        limit = Target("{} MiB", figures["lastop"], 25)
        yield Row("The same with timeline and history full", "MiB", figures, [limit])


def unrelated(scale: Scale) -> Iterator[Row]:
    count = scale(10_000)
    with control_plane() as plane:
        empty = _weigh(plane, "lastop", Process.peak)
        plane.store(copies(originals().secret, count))
        plane.store(copies(originals().pod, count))
        added = _weigh(plane, "lastop", Process.peak) - empty
    yield at_most(f"Added by {2 * count:,} unrelated Secrets and pods", "MiB", added, 0.5)


def _fetch(plane: ControlPlane) -> float:
    """Seconds to read the pages that lastop reads, parsing nothing."""
    connection, start, token = plane.api.connect(), time.perf_counter(), ""
    while True:
        connection.request("GET", f"{path_of(INSTANCE)}?limit=500&continue={token}")
        page = connection.getresponse().read()
        if not (found := re.search(rb'"continue":"([^"]+)"', page[-1000:] + page[:1000])):
            connection.close()
            return time.perf_counter() - start
        token = found[1].decode()


def restart(scale: Scale) -> Iterator[Row]:
    count, seconds = scale(10_000), scale(60)
    with control_plane(audit=True) as plane:
        plane.store(copies(originals().settled, count))
        ours, bare = [], []
        for _ in range(5):
            bare.append(_fetch(plane))
            with Lastop(plane) as lastop:
                ours.append(lastop.says(CACHES_FULL))
                lastop.settle()
                lastop.check_reconciled(count)
        figures = {"lastop": statistics.median(ours), "bare fetch": statistics.median(bare)}
        title = f"Restart over {count:,} instances"
        yield Row(f"{title}: caches full", "s", figures, [against(figures, "bare fetch", 1.5)])
        yield at_most("The same: writes", "writes", plane.writes(), 0)

        with Lastop(plane) as lastop:
            lastop.settle()
            writes, used = plane.writes(), lastop.cpu()
            time.sleep(seconds)
            share = 100 * (lastop.cpu() - used) / seconds
            yield at_most(f"Idle for {seconds} s: CPU", "% of a core", share, 0.1)
            yield at_most("The same: writes but the Lease's", "writes", plane.writes() - writes, 0)


def growth(scale: Scale) -> Iterator[Row]:
    few, times, floors = scale(5000), [], []
    with control_plane() as plane:
        for count in few, 10 * few:
            plane.store(copies(originals().settled, count))
            starts = []
            for _ in range(3):
                with Lastop(plane) as lastop:
                    starts.append(lastop.settle())
                    lastop.check_reconciled(count)
            times.append(statistics.median(starts))
            floors.append(statistics.median(_fetch(plane) for _ in range(3)))

    figures = {"lastop": times[1] / times[0], "bare fetch": floors[1] / floors[0]}
    title = f"Time to start over {10 * few:,} instances, against {few:,}"
    yield Row(title, "times", figures, [Target("{} times", figures["lastop"], 10)])
