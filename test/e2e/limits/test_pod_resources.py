"""What the operator shares among sources: its disk, and the memory of git."""

import contextlib
import os
import socketserver

from caps import MIB, serving, small_disk
from harness.gitserver import Upstream, serve_http
from osm_samples import ids_in, knf
from osm_site import REPOSITORY, Site, resource


def test_a_full_or_read_only_spool_is_named_and_outlived(
    capped_operator, kubectl, namespace, git_sync, osm, tmp_path
):
    site, disk = Site(kubectl, git_sync, osm), tmp_path / "disk"
    git_sync.commit({"osm-pkgs/a/vnfd.yaml": knf("a"), "osm-pkgs/a/image": os.urandom(2 * MIB)})
    with small_disk(disk) as remount:
        root = f"--source-root={namespace}={git_sync.root}"
        capped_operator("--controllers=osm", root, env={"TMPDIR": str(disk)})
        site.connect()
        site.repository()
        site.until(REPOSITORY, "edge", "CannotPack", "archive of a: No space left on device")
        assert ids_in(osm) == set()

        remount("size=32m")
        site.synced()

        remount("ro")
        git_sync.commit({"osm-pkgs/b/vnfd.yaml": knf("b")})
        site.until(REPOSITORY, "edge", "CannotPack", f"in {disk}: Read-only file system")

        remount("rw")
        site.synced()
        assert ids_in(osm) == {"a", "b"}


class Hoarder(socketserver.BaseRequestHandler):
    """Sends 50 MiB of references, all of which git keeps, and then nothing more."""

    def handle(self):
        self.request.recv(65536)
        self.request.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\n")
        with contextlib.suppress(OSError):
            for _ in range(50):
                self.request.sendall(b"x" * MIB)
            self.request.recv(1)


def test_fetches_share_one_allowance_of_memory(capped_operator, kubectl, osm, tmp_path, eventually):
    def repository(name, url):
        return resource("OsmRepository", name, source={"git": {"url": url, "timeout": "10m"}})

    def cut_off():
        items = kubectl.list(REPOSITORY)
        return sum("more than its share of the 128 MiB" in str(item["status"]) for item in items)

    site = Site(kubectl, None, osm)
    with serving(Hoarder) as peer:
        capped_operator("--controllers=osm")
        site.connect()
        kubectl.apply([repository(f"greedy-{number}", f"http://{peer}/x") for number in range(4)])
        eventually(lambda: cut_off() >= 2)

        with serve_http(tmp_path) as http:
            Upstream(tmp_path / "modest").commit({"osm-pkgs/a/vnfd.yaml": knf("a")})
            kubectl.apply(repository("modest", f"{http.url}/modest"))
            site.until(REPOSITORY, "modest", "InSync")
