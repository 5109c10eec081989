"""Syncing packages into the simulated OSM."""

import contextlib
import json
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.contenders import Lastop
from bench.control_plane import TENANT, ControlPlane, control_plane
from bench.process import BenchError
from bench.report import Row, Target, against, at_most
from bench.sizes import Scale
from harness.api import path_of
from harness.checkout import ROOT
from harness.gitsync import GitSync
from osmsim.client import Simulator

EXAMPLE = ROOT / "examples/osm-repo/osm-pkgs"
REPOSITORY = "OsmRepository"
WRITE_LATENCY = 0.3


def _files(count: int) -> dict[str, str | bytes]:
    """Pairs of a VNF and an NS that needs it."""
    vnfd = (EXAMPLE / "functions/gateway_vnf/gateway_vnfd.yaml").read_text()
    nsd = (EXAMPLE / "services/gateway_ns/gateway_nsd.yaml").read_text()
    files: dict[str, str | bytes] = {}
    for number in range(max(count // 2, 1)):
        name = f"gateway{number}_"
        files[f"osm-pkgs/{name}vnf/vnfd.yaml"] = vnfd.replace("gateway_", name)
        files[f"osm-pkgs/{name}vnf/cloud_init/proxy.cfg"] = f"#cloud-config\nhostname: {name}\n"
        files[f"osm-pkgs/{name}ns/nsd.yaml"] = nsd.replace("gateway_", name)
    return files


@dataclass
class Site:
    plane: ControlPlane
    git: GitSync
    osm: Simulator
    lastop: Lastop

    def sync(self) -> float:
        """Seconds from creating the OsmRepository until it is Ready."""
        login = {"url": self.osm.url, "project": "admin", "user": "admin", "password": "admin"}
        self.plane.api.create("Secret", TENANT, "osm", stringData=login)
        source = {"directory": {"path": str(self.git.link)}}
        spec = {"connectionRef": {"name": "osm"}, "source": source}
        # Not timed, since the API server holds back a create for 2 s while the CRD is new.
        self.plane.api.create(REPOSITORY, TENANT, "edge", spec=spec)
        start = time.perf_counter()
        self.await_revision()
        return time.perf_counter() - start

    def await_revision(self) -> None:
        with contextlib.closing(self.plane.api.connect()) as connection:
            connection.request("GET", f"{path_of(REPOSITORY, TENANT)}?watch=1")
            for event in connection.getresponse():
                if b'"Stalled"' in event:
                    last = json.loads(event)["object"]["status"]["lastOperation"]
                    raise BenchError(f"the sync has stalled: {last['description']}")
                if b'"InSync"' in event and f'"revision":"{self.git.revision}"'.encode() in event:
                    return
        raise BenchError("the API server ended the benchmark's watch")


@contextlib.contextmanager
def _site(files: dict[str, str | bytes], write_latency: float = 0) -> Iterator[Site]:
    flags = ("--write-latency", write_latency, "--quota", len(files))
    with control_plane() as plane, Simulator(*flags) as osm:
        git = GitSync(plane.home / "git")
        git.commit(files)
        with Lastop(plane, f"--source-root={TENANT}={git.root}") as lastop:
            lastop.settle()
            yield Site(plane, git, osm, lastop)


def _replay(packages: Path) -> float:
    """Seconds to upload ready-made archives, one after another."""
    archives = []
    with tempfile.TemporaryDirectory() as scratch:
        for kind in "vnf", "ns":
            for directory in packages.glob(f"*_{kind}"):
                archive = Path(scratch, "package.tar.gz")
                command = ["lastop", "osm", "pack", str(directory), "-o", str(archive)]
                subprocess.run(command, check=True, capture_output=True)
                archives.append((f"{kind}d", archive.read_bytes()))

    with Simulator("--write-latency", WRITE_LATENCY) as osm:
        start = time.perf_counter()
        for kind, content in archives:
            osm.upload(kind, content).ok()
        return time.perf_counter() - start


def _change_one(site: Site) -> tuple[int, float]:
    """Commits a change. Returns the uploads, and the milliseconds from the swap to the first."""
    site.lastop.settle()
    site.osm.clear_requests()
    content = f"#cloud-config\nhostname: h{random.getrandbits(32)}\n"
    site.git.commit({"osm-pkgs/gateway0_vnf/cloud_init/proxy.cfg": content})
    site.await_revision()
    site.lastop.settle()
    uploads = [write for write in site.osm.writes() if write["method"] in ("POST", "PUT")]
    if not uploads:
        raise BenchError("the changed package was not uploaded")
    return len(uploads), 1000 * (uploads[0]["time"] - site.git.link.lstat().st_mtime)


def sync(scale: Scale) -> Iterator[Row]:
    count = scale(200)
    with _site(_files(count), WRITE_LATENCY) as site:
        figures = {"lastop": site.sync(), "replay": _replay(site.git.link / "osm-pkgs")}
        yield Row(
            f"First sync of {count} packages", "s", figures, [against(figures, "replay", 1.05)]
        )

        uploads, delays = zip(*(_change_one(site) for _ in range(5)), strict=True)
        yield at_most("A commit that changes one, the worst of 5", "uploads", max(uploads), 1)
        yield at_most("The same: link swap to upload", "ms", max(delays), 200)


def _cost(files: dict[str, str | bytes]) -> tuple[float, float]:
    """The seconds that a first sync takes, and the MiB that it adds. Medians of three."""
    seconds, added = [], []
    for _ in range(3):
        with _site(files) as site:
            before = site.lastop.resident()
            seconds.append(site.sync())
            added.append(site.lastop.peak() - before)
    return statistics.median(seconds), statistics.median(added)


def _times(measure: str, small: float, large: float) -> Row:
    return at_most(f"{measure} ({large:.3g} s and {small:.3g} s)", "times", large / small, 10)


def growth(scale: Scale) -> Iterator[Row]:
    few = scale(200)
    (small, _), (large, _) = (_cost(_files(count)) for count in (few, 10 * few))
    yield _times(f"Time to sync {10 * few:,} packages, against {few}", small, large)

    size = scale(9)
    (small, small_memory), (large, large_memory) = (
        _cost(_files(2) | {"osm-pkgs/gateway0_vnf/images/disk.img": random.randbytes(mb * 10**6)})
        for mb in (size, 10 * size)
    )
    yield _times(f"Time to sync a package of {10 * size} MB, against {size} MB", small, large)
    figures = {"lastop": large_memory, f"for {size} MB": small_memory}
    more = Target("{} MiB more", large_memory - small_memory, 1)
    yield Row("The same: peak memory added", "MiB", figures, [more])
