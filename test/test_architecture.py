"""The sources keep to the rules of docs/architecture.md, which describes them as they are."""

import collections
import graphlib
import re
import subprocess

import pytest

from harness import sanitizers
from harness.checkout import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text()
LAYERS = re.findall(r"(?m)^\| `(\w+)/", PAGE)
SOURCES = {
    str(path.relative_to(ROOT)): path.read_text()
    for layer in LAYERS
    for path in sorted((ROOT / layer).rglob("*.[ch]"))
}
FILES_IN_A_FOLDER_MAX = 40


def code(path):
    """Without its comments and strings."""
    return re.sub(r"""(?s)/\*.*?\*/|//[^\n]*|(["'])(?:\\.|.)*?\1""", "", SOURCES[path])


def includes(folder=""):
    return {
        (path, header)
        for path, text in SOURCES.items()
        if path.startswith(folder)
        for header in re.findall(r'(?m)^#include "(\w+/.+)"', text)
    }


def test_each_folder_of_sources_is_a_layer():
    built = re.findall(r"subdir\('(\w+)", (ROOT / "meson.build").read_text())
    assert set(LAYERS) == set(built) - {"test"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_none_below_it(layer):
    allowed = tuple(f"{name}/" for name in LAYERS[: LAYERS.index(layer) + 1])
    assert [pair for pair in includes(f"{layer}/") if not pair[1].startswith(allowed)] == []


@pytest.mark.parametrize("family", [path.name for path in ROOT.glob("reconcilers/*/")])
def test_a_family_includes_no_other(family):
    headers = [header.split("/") for _, header in includes(f"reconcilers/{family}/")]
    assert {parts[1] for parts in headers if parts[0] == "reconcilers"} == {family}


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("watch/kube/", ("watch/source/",)),
        ("watch/source/", ("watch/kube/",)),
        ("controller/status/", ("controller/operation/", "controller/runtime/")),
        ("controller/operation/", ("controller/runtime/",)),
    ],
)
def test_the_folders_of_a_layer_keep_their_order(folder, forbidden):
    assert includes(folder)
    assert [pair for pair in includes(folder) if pair[1].startswith(forbidden)] == []


def test_no_folder_is_crowded():
    sizes = collections.Counter(path.rpartition("/")[0] for path in SOURCES)
    assert [folder for folder, size in sizes.items() if size > FILES_IN_A_FOLDER_MAX] == []


def links():
    """Pairs of sources in which the first uses a symbol that the second defines."""
    library = sanitizers.build_directory("address") / "liblastop.a"
    listing = subprocess.check_output(
        ["nm", "--extern-only", "--portability", "-A", library], text=True
    )
    sources = {f"{path.replace('/', '_')}.o": path for path in SOURCES}
    symbols = [
        (sources[member], name, kind)
        for member, name, kind in re.findall(r"(?m)([^/\[]+)\]: (\S+) (\w)", listing)
        if member in sources
    ]
    defined = {name: path for path, name, kind in symbols if kind != "U"}
    return {
        (path, defined[name]) for path, name, kind in symbols if kind == "U" and name in defined
    }


def test_no_modules_form_a_circle():
    """A module is a .c and its .h. Symbols show what a header that several share would hide."""
    linked = links()
    assert ("cli/run.c", "controller/runtime/manager.c") in linked
    uses = collections.defaultdict(set)
    for user, used in sorted(includes() | linked):
        if user[:-2] != used[:-2]:
            uses[user[:-2]].add(used[:-2])
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" uses ".join(reversed(error.args[1])), pytrace=False)


def test_only_the_engine_and_package_sync_begin_and_finish_operations():
    callers = {
        path
        for path in SOURCES
        if not path.startswith("controller/operation/")
        and re.search(r"\boperation_(begin|finish)\b", code(path))
    }
    assert callers == {"reconcilers/osm/osmpackage.c", "reconcilers/osm/sync_status.c"}


def test_no_switch_over_an_enum_of_ours_has_a_default():
    """Without one, -Wswitch fails the build for each switch that lacks a new value."""
    ours = {
        name
        for path in SOURCES
        for body in re.findall(r"\benum\b[\w\s]*\{([^}]*)\}", code(path))
        for name in re.findall(r"(?:^|,)\s*(\w+)", body)
    }
    # clang-format aligns a switch's labels and its closing brace with it.
    has_default = [
        (path, re.search(rf"(?m)^{indent}default:", body) is not None)
        for path in SOURCES
        for indent, body in re.findall(r"(?ms)^(?=( +)switch \((.*?)^\1\})", code(path))
        if ours & set(re.findall(rf"(?m)^{indent}case (\w+)", body))
    ]
    assert has_default
    assert [path for path, found in has_default if found] == []


def test_the_files_that_it_names_exist():
    named = re.findall(r"`(\w+/[\w/-]+\.\w+)`", PAGE)
    assert [path for path in named if not (ROOT / path).exists()] == ["docs/reference/widget.md"]
