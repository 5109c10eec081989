"""The CRDs agree with each other and with their reference pages."""

import pytest
import yaml

from harness.checkout import ROOT

CRDS = {
    crd["names"]["kind"]: crd
    for path in sorted((ROOT / "manifests/crds").glob("*.yaml"))
    for crd in [yaml.safe_load(path.read_text())["spec"]]
}
COMMON = ("observedGeneration", "lastHandledReconcileAt", "conditions", "lastOperation", "history")


def schema(kind):
    return CRDS[kind]["versions"][0]["schema"]["openAPIV3Schema"]


def status(kind):
    return schema(kind)["properties"]["status"]["properties"]


def fields(node, path=""):
    for name, field in node.get("items", node).get("properties", {}).items():
        yield f"{path}{name}", field
        yield from fields(field, f"{path}{name}.")


@pytest.mark.parametrize("kind", CRDS)
def test_a_kind_follows_the_conventions(kind):
    crd = CRDS[kind]
    category = "lastop" if crd["scope"] == "Namespaced" else "lastop-catalog"
    assert crd["names"]["categories"] == [category]
    assert crd["names"]["shortNames"]
    assert schema(kind)["description"]
    assert [path for path, field in fields(schema(kind)) if "description" not in field] == []
    assert [status(kind)[name] for name in COMMON] == [
        status("OsmPackage")[name] for name in COMMON
    ]


@pytest.mark.parametrize("kind", CRDS)
def test_a_reference_page_names_every_field(kind):
    """By its whole path, or within a row for its parent by its own name."""
    page = "".join(
        (ROOT / f"docs/reference/{name}.md").read_text() for name in (kind.lower(), "status")
    ).replace("[]", "")
    missing = [
        path
        for path, _ in fields(schema(kind))
        if "." in path
        and not path.startswith(("metadata.", "status.history."))
        and not any(
            f"{before}{path.rpartition('.')[2]}{after}" in page for before in "`." for after in "`."
        )
    ]
    assert missing == []
