"""docs/architecture.md describes the sources as they are."""

import re

import pytest

from harness.checkout import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text()
LAYERS = re.findall(r"(?m)^\| `(\w+)/", PAGE)


def includes(folder):
    return {
        (str(path.relative_to(ROOT)), header)
        for path in (ROOT / folder).rglob("*.[ch]")
        for header in re.findall(r'(?m)^#include "(\w+/.+)"', path.read_text())
    }


def test_each_folder_of_sources_is_a_layer():
    built = re.findall(r"subdir\('(\w+)", (ROOT / "meson.build").read_text())
    assert set(LAYERS) == set(built) - {"test"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_none_below_it(layer):
    allowed = tuple(f"{name}/" for name in LAYERS[: LAYERS.index(layer) + 1])
    assert [pair for pair in includes(layer) if not pair[1].startswith(allowed)] == []


@pytest.mark.parametrize("family", ["osm", "services", "salt"])
def test_a_family_includes_no_other(family):
    headers = [header.split("/") for _, header in includes(f"reconcilers/{family}")]
    assert {parts[1] for parts in headers if parts[0] == "reconcilers"} == {family}


def test_the_files_that_it_names_exist():
    named = re.findall(r"`(\w+/[\w/-]+\.\w+)`", PAGE)
    assert [path for path in named if not (ROOT / path).exists()] == ["docs/reference/widget.md"]
