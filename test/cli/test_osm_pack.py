"""`lastop osm pack`: what an archive holds."""

import hashlib
import os
import shutil
import tarfile

import pytest

from osm_samples import CLOUD_INIT, GATEWAY, example, put


@pytest.fixture
def pack(lastop, tmp_path):
    def run(directory, **options):
        lastop("osm", "pack", directory, "-o", tmp_path / "out.tgz", check=True, **options)
        return tmp_path / "out.tgz"

    return run


def members(path):
    """By name below the top: a file's bytes, a link's target, or None for a directory."""
    with tarfile.open(path) as tar:
        return {
            m.name.partition("/")[2]: tar.extractfile(m).read()
            if m.isfile()
            else m.linkname or None
            for m in tar
        }


def test_bytes_depend_on_nothing_but_content(pack, repo, tmp_path):
    put(repo / GATEWAY, {"icons/réseau 网络.png": "x", "long/" + "n" * 200: "y"})
    first = pack(repo / GATEWAY).read_bytes()
    other = shutil.copytree(repo / GATEWAY, tmp_path / "elsewhere" / "gateway_vnf")
    for path in other.rglob("*"):
        os.utime(path, (1, 1))
        path.chmod(0o700 if path.is_dir() else 0o600)
    again = pack(other, env={"LC_ALL": "C", "TZ": "Asia/Tokyo"})
    assert again.read_bytes() == first
    assert members(again)["icons/réseau 网络.png"] == b"x"


def test_checksums_are_made_anew(pack, repo):
    put(repo / GATEWAY, {"checksums.txt": "stale"})
    lines = members(pack(repo / GATEWAY))["checksums.txt"].decode().splitlines()
    md5 = hashlib.md5(example(CLOUD_INIT).encode()).hexdigest()
    assert lines[0] == f"{md5}\tgateway_vnf/cloud_init/proxy.cfg"
    assert len(lines) == 2


def test_built_charms_keep_their_modes_and_inner_links(pack, repo):
    charms = repo / GATEWAY / "charms"
    put(charms, {"builds/proxy/dispatch": "#!", "builds/proxy/hooks/x": "", "layers/proxy/a": ""})
    (charms / "builds/proxy/dispatch").chmod(0o755)
    (charms / "builds/proxy/hooks/start").symlink_to("../dispatch")
    archive = pack(repo / GATEWAY)
    assert {name: held for name, held in members(archive).items() if "charms" in name} == {
        "charms": None,
        "charms/proxy": None,
        "charms/proxy/dispatch": b"#!",
        "charms/proxy/hooks": None,
        "charms/proxy/hooks/start": "../dispatch",
        "charms/proxy/hooks/x": b"",
    }
    with tarfile.open(archive) as tar:
        assert tar.getmember("gateway_vnf/charms/proxy/dispatch").mode == 0o755


def test_a_link_that_would_dangle_is_packed_as_its_content(pack, repo):
    package = repo / GATEWAY
    put(repo, {"common/lib/a.sh": "a", f"{GATEWAY}/tmp/scratch": "s"})
    (repo / "common/lib/b.sh").symlink_to("a.sh")
    (package / "gateway_vnfd.yaml").rename(repo / "common/vnfd.yaml")
    (package / "gateway_vnfd.yaml").symlink_to("../../../common/vnfd.yaml")
    (package / "lib").symlink_to("../../../common/lib")
    (package / "kept").symlink_to("tmp/scratch")
    held = members(pack(package))
    assert (held["lib"], held["lib/a.sh"], held["lib/b.sh"]) == (None, b"a", "a.sh")
    assert held["kept"] == b"s"
    assert held["gateway_vnfd.yaml"].startswith(b"vnfd:")


def test_the_digest_follows_modes_and_links(plan, repo):
    def digest():
        return plan(repo)["packages"][1]["digest"]

    seen = [digest()]
    (repo / CLOUD_INIT).chmod(0o755)
    seen.append(digest())
    for target in "cloud_init", "cloud_init/proxy.cfg":
        (repo / GATEWAY / "link").unlink(missing_ok=True)
        (repo / GATEWAY / "link").symlink_to(target)
        seen.append(digest())
    assert len(set(seen)) == 4


def test_a_failure_leaves_the_output_as_it_was(lastop, repo, tmp_path):
    put(tmp_path, {"out.tgz": "earlier"})
    (repo / GATEWAY / "x").symlink_to("gone")
    done = lastop("osm", "pack", repo / GATEWAY, "-o", tmp_path / "out.tgz")
    assert (done.returncode, (tmp_path / "out.tgz").read_text()) == (1, "earlier")
    assert "dangling link" in done.stderr
