"""Sources just inside and far past each limit, read by `lastop osm plan`."""

import json
import os

import pytest

from caps import GIB, KIB, MIB
from osm_samples import OPS, knf, put

PACKAGE, VNFD = "osm-pkgs/big", "osm-pkgs/big/vnfd.yaml"
OPS_FILE = "big.osmops.yaml"


def sparse(path, size):
    def make(root):
        put(root, {path: ""})
        os.truncate(root / path, size)

    return make


def file(path, text):
    return lambda root: put(root, {path: text})


def extra(text):
    return file(VNFD, knf("big") + f"  extra: {text}\n")


def padded(text, size):
    return text + "#" * (size - len(text))


def aliases(levels):
    """Stands for ten to the power of `levels` values."""
    rows = [f"&a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, levels + 1)]
    return f"[&a0 x, {', '.join(rows)}]"


def entries(count, packages=("big",)):
    """A link that leaves its package is packed as what it leads to, so few files make many."""

    def make(root):
        put(root, {f"common/{number}": "" for number in range(499)})
        for name in packages:
            put(root, {f"osm-pkgs/{name}/vnfd.yaml": knf(name)})
            for number in range(count // 500):
                (root / f"osm-pkgs/{name}/{number}").symlink_to("../../common")

    return make


def copies(pattern, count, text):
    def make(root):
        put(root, {"original": text})
        for number in range(count):
            path = root / pattern.format(number)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.hardlink_to(root / "original")

    return make


def packages(count):
    return lambda root: put(root, {f"osm-pkgs/{n}/vnfd.yaml": knf(f"p{n}") for n in range(count)})


def instances(count, params=""):
    texts = [OPS.replace("name: edge", f"name: edge{n}") + params for n in range(count)]
    return lambda root: put(root, {f"{n}.osmops.yaml": text for n, text in enumerate(texts)})


def slow(name, *values):
    return pytest.param(*values, id=name, marks=pytest.mark.slow)


def case(name, *values):
    return pytest.param(*values, id=name)


@pytest.fixture
def plan(capped_lastop, tmp_path):
    def run(make):
        put(tmp_path, {VNFD: knf("big")})
        make(tmp_path)
        status, text = capped_lastop("osm", "plan", tmp_path, "-o", "json")
        result = json.loads(text)
        assert status == (1 if result["errors"] else 0)
        return result

    return run


@pytest.mark.parametrize(
    "make",
    [
        case("descriptor", file(VNFD, padded(knf("big"), 4 * MIB))),
        case("ops file", file(OPS_FILE, padded(OPS, MIB))),
        case("ignore file", file(".sourceignore", padded("", 64 * KIB))),
        case("YAML depth", extra("[" * 62 + "]" * 62)),
        case("aliases", extra(aliases(5))),
        case("90 MB package", sparse(f"{PACKAGE}/image", 90 * 10**6)),
        case("directory depth", file(f"{PACKAGE}/{'d/' * 28}file", "")),
        slow("package size", sparse(f"{PACKAGE}/image", 511 * MIB)),
        slow("package entries", entries(19_500)),
        slow("packages", packages(4999)),
        slow("instances", instances(1000)),
    ],
)
def test_what_is_just_inside_is_read(plan, make):
    result = plan(make)
    assert result["errors"] == []
    assert all(package["digest"] for package in result["packages"])
    assert "big" in [package["id"] for package in result["packages"]]


@pytest.mark.parametrize(
    ("make", "place", "words"),
    [
        case("descriptor", sparse(VNFD, GIB), VNFD, "larger than 4096 KiB"),
        case("config", sparse("osm_ops_config.yaml", GIB), "osm_ops_config", "than 4096 KiB"),
        case("ops file", sparse(OPS_FILE, GIB), OPS_FILE, "larger than 1024 KiB"),
        case("ignore file", sparse(".sourceignore", GIB), ".sourceignore", "larger than 64 KiB"),
        case("YAML depth", extra("[" * MIB), VNFD, "deeper than 64 levels"),
        case("aliases", extra(aliases(30)), VNFD, "counting what aliases repeat"),
        case("aliased text", extra(f"[&a {'x' * MIB}{', *a' * 9999}]"), VNFD, "aliases repeat"),
        case("YAML values", extra(f"[{'{},' * MIB}]"), VNFD, "more than 250000 values"),
        case("package size", sparse(f"{PACKAGE}/image", 1024 * GIB), "big/image", "past 512 MiB"),
        case("package entries", entries(100_000), PACKAGE, "20000 entries"),
        case("directory depth", file(f"{PACKAGE}/{'d/' * 200}f", ""), "big/d/d", "deeper than 32"),
        case(
            "descriptors together",
            copies("osm-pkgs/{}/vnfd.yaml", 900, padded(knf("same"), 4 * MIB)),
            "the source",
            "more than 96 MiB of memory",
        ),
        case(
            "instances together",
            instances(900, f"    many: {aliases(5)}\n"),
            "the source's instances",
            "more than 48 MiB of memory",
        ),
        case("instances", file(OPS_FILE, f"---\n{OPS}" * 2000), "the source", "1000 instances"),
        slow("packages", packages(6000), "the source", "more than 5000 packages"),
        slow("source entries", entries(19_000, "abcdefghijklmnop"), "the source", "200000 entries"),
    ],
)
def test_what_is_far_past_is_refused_by_name(plan, make, place, words):
    errors = [f"{error['path']}: {error['message']}" for error in plan(make)["errors"]]
    assert any(place in error and words in error for error in errors), errors[:3]


def test_a_flood_of_problems_is_cut_short_and_still_fails(plan):
    result = plan(file(OPS_FILE, "--- {}\n" * 50_000))
    assert result["errors"] and len(result["errors"] + result["warnings"]) == 10_000


def test_an_endless_file_is_refused(capped_lastop, tmp_path):
    put(tmp_path, {VNFD: knf("big")})
    status, text = capped_lastop("osm", "plan", tmp_path, "--connection", "/dev/zero")
    assert status == 1 and "/dev/zero is larger than 1024 KiB" in text
