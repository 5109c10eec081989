"""The operator's image fetches and verifies with nothing but what is in it.

Pods cannot reach servers on the host, so its files run here, confined as a pod's would be.
"""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest
from sources_fleet import UNAVAILABLE

from harness.assigned_ids import random_id
from harness.checkout import hack
from harness.cluster import IMAGES
from harness.gitserver import basic, certificate, public_key, run, serve_http, serve_ssh, ssh_key

pytestmark = [pytest.mark.slow, pytest.mark.root]

ROOT = () if os.geteuid() == 0 else ("sudo",)
SIZE_MAX = 100 * 10**6
CONFINE = """
root=$1 user=$2 kubeconfig=$3
shift 3
mkdir -p "$root/proc" "$root/dev"
touch "$root/dev/null" "$root/dev/urandom"
install -m 644 "$kubeconfig" "$root/kubeconfig"
mount --bind "$root" "$root"
mount -o remount,bind,ro "$root"
mount --bind /dev/null "$root/dev/null"
mount --bind /dev/urandom "$root/dev/urandom"
mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/tmp"
exec env -i "$@" "$(command -v chroot)" --userspec="$user" "$root" \
    lastop run --controllers=osm --kubeconfig=/kubeconfig
"""


@pytest.fixture(scope="module")
def image():
    """The image's unpacked files, and its configuration."""
    hack("image", "lastop")
    details = json.loads(run(*ROOT, "buildah", "inspect", "--type=image", IMAGES["lastop"]))
    container = run(*ROOT, "buildah", "from", "--pull-never", IMAGES["lastop"])
    try:
        yield run(*ROOT, "buildah", "mount", container), details["OCIv1"]["config"]
    finally:
        run(*ROOT, "buildah", "rm", container)


def children(pid):
    threads = Path(f"/proc/{pid}/task").iterdir()
    return [int(child) for thread in threads for child in (thread / "children").read_text().split()]


@contextlib.contextmanager
def confined(image, kubeconfig, eventually):
    """Runs the operator as process 1, under random ids, on a read-only root. Gives its id."""
    root, config = image
    alone = ("unshare", "--mount", "--pid", "--fork", "--kill-child")
    user = f"{random_id()}:{random_id()}"
    script = ("sh", "-ec", CONFINE, "sh", root, user, kubeconfig, *config["Env"])
    with subprocess.Popen([*ROOT, *alone, *script]) as process:

        def operator():
            pid = process.pid
            # The script's own children, such as mount, come and go.
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                while Path(f"/proc/{pid}/comm").read_text() != "lastop\n":
                    below = children(pid)
                    assert below
                    pid = below[0]
                return pid

        pid = eventually(operator)
        try:
            yield pid
        finally:
            run(*ROOT, "kill", pid)
    assert process.returncode == 0


def test_the_image_is_small(image):
    assert int(run(*ROOT, "du", "--summarize", "--bytes", image[0]).split()[0]) <= SIZE_MAX


def test_the_image_fetches_and_verifies(image, idle_fleet, cluster, gpg, tmp_path, eventually):
    fleet, key, identity = idle_fleet, ssh_key(tmp_path / "key"), certificate(tmp_path / "server")
    locked = ssh_key(tmp_path / "locked", "phrase")
    kubeconfig = cluster.write_kubeconfig(
        tmp_path / "config", user={"token": cluster.operator_token}
    )
    run("gpg", "--batch", "--passphrase=", "--quick-generate-key", "pgp", "ed25519", env=gpg)
    signers = {"ssh": public_key(key), "pgp": run("gpg", "--armor", "--export", env=gpg)}
    by_ssh, by_pgp = fleet.upstream("by-ssh"), fleet.upstream("by-pgp")
    by_ssh.git("-c", "gpg.format=ssh", "commit", "--amend", "-mS", f"-S{key}")
    by_pgp.git("commit", "--amend", "-mS", "-Spgp", env=gpg)

    with (
        serve_ssh(tmp_path, locked) as sshd,
        serve_http(fleet.http.root, identity) as https,
        confined(image, kubeconfig, eventually) as pid,
    ):
        login = {"identity": locked.read_text(), "password": "phrase"}
        login["known_hosts"] = sshd.known_hosts
        fleet.git("by-ssh", f"{sshd.url}{by_ssh.path}", login=login, signers=signers)
        https.protected["by-pgp"] = basic("user", "word")
        login = {"username": "user", "password": "word", "ca.crt": identity[0].read_text()}
        fleet.git("by-pgp", f"{https.url}/by-pgp", login=login, signers=signers)
        fleet.http.hanging.add("stuck")
        fleet.git("stuck", expect=(UNAVAILABLE, "timed out"), timeout="2s")
        fleet.settle()

        assert fleet.ids() == {"by-ssh", "by-pgp"}
        fleet.kubectl.delete("osmrepository", "stuck")
        eventually(lambda: not children(pid), what="the killed helpers to be reaped")
