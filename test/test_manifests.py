"""The CRDs agree with each other, with the table of kinds, and with their reference pages."""

import re
import runpy
import shutil
import subprocess

import pytest
import yaml

from harness.checkout import ROOT

CRDS = {
    crd["names"]["kind"]: crd
    for path in sorted((ROOT / "manifests/crds").glob("*.yaml"))
    for crd in [yaml.safe_load(path.read_text())["spec"]]
}
TABLE = {kind.name: kind for kind in runpy.run_path(str(ROOT / "hack/kinds"))["OURS"]}
COMMON = (
    "observedGeneration",
    "lastHandledReconcileAt",
    "conditions",
    "summary",
    "lastOperation",
    "history",
)


def schema(kind):
    return CRDS[kind]["versions"][0]["schema"]["openAPIV3Schema"]


def status(kind):
    return schema(kind)["properties"]["status"]["properties"]


def fields(node, path=""):
    for name, field in node.get("items", node).get("properties", {}).items():
        yield f"{path}{name}", field
        yield from fields(field, f"{path}{name}.")


def reference(name):
    return (ROOT / f"docs/reference/{name.lower()}.md").read_text().replace("[]", "")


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
    columns = crd["versions"][0]["additionalPrinterColumns"]
    assert [column for column in columns if ".status.lastOperation" in column["jsonPath"]] == []


@pytest.mark.parametrize("kind", CRDS)
def test_a_reference_page_names_every_field(kind):
    """By its whole path, or within a row for its parent by its own name."""
    page = reference(kind) + reference("status")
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


@pytest.mark.parametrize("kind", CRDS)
def test_a_reference_page_names_no_other_field(kind):
    named = set(re.findall(r"`((?:spec|status)\.[\w.]+)", reference(kind)))
    assert named
    assert named - dict(fields(schema(kind))).keys() == set()


@pytest.mark.parametrize("kind", CRDS)
def test_a_reference_page_gives_the_short_names_and_defaults(kind):
    page = reference(kind)
    assert [name for name in CRDS[kind]["names"]["shortNames"] if f"`{name}`" not in page] == []
    for path, field in fields(schema(kind)):
        if path.startswith("spec.") and field.get("default", {}) != {}:
            name, default = path.rpartition(".")[2], re.escape(str(field["default"]))
            assert re.search(rf"(?m)^\|[^|]*\b{name}`.*\b(?i:{default})\b", page), path


def test_each_reference_page_has_a_kind():
    pages = {path.stem for path in ROOT.glob("docs/reference/*.md")}
    assert pages == {"status", *map(str.lower, CRDS)}


def test_the_table_of_kinds_has_each_crd():
    assert {name: (kind.plural, kind.cluster_scoped) for name, kind in TABLE.items()} == {
        name: (crd["names"]["plural"], crd["scope"] == "Cluster") for name, crd in CRDS.items()
    }


@pytest.mark.parametrize("kind", [kind for kind in CRDS if CRDS[kind]["scope"] == "Namespaced"])
def test_the_table_of_kinds_has_each_field_that_names_a_secret(kind):
    """One that it lacks would let a tenant have the operator read any Secret of the namespace."""
    named = {
        path
        for path, _ in fields(schema(kind)["properties"]["spec"])
        if re.search(r"(?i)((secret(key)?|connection)ref\.name|secrets)$", path)
    }
    assert named == {field.replace("[]", "") for field in TABLE[kind].items("secret_fields")}


def kinds(root, *arguments):
    run = subprocess.run([root / "hack/kinds", *arguments], capture_output=True, text=True)
    return run.returncode, run.stderr


def test_the_lists_of_kinds_are_up_to_date():
    assert kinds(ROOT, "--check") == (0, "")


def test_a_new_row_reaches_every_list(tmp_path):
    for folder in "hack", "manifests", "deploy/argocd", "controller/runtime", "server/console":
        shutil.copytree(ROOT / folder, tmp_path / folder, symlinks=True)
    table = tmp_path / "controller/runtime/kinds.c"
    widget = """
        const Resource WIDGET = {LASTOP_API, "Widget", "widgets"};
        {&WIDGET, .role = "salt", .verbs = "patch", .user_roles = "salt-view",
         .secret_fields = "keys[].name", .noun = "Widget", .path = "/widgets"},
    """
    table.write_text(table.read_text() + widget)
    assert "manifests/rbac/salt.yaml is stale" in kinds(tmp_path, "--check")[1]
    assert kinds(tmp_path) == kinds(tmp_path, "--check") == (0, "")
    for path, text in {
        "manifests/kustomization.yaml": "- crds/widgets.yaml",
        "manifests/rbac/salt.yaml": "[widgets], verbs: [get, list, watch, patch]",
        "manifests/rbac/users.yaml": "saltorchestrations, widgets]",
        "manifests/tenant-policy.yaml": "object.spec.?keys.orValue([]).map(item, item.name)",
        "deploy/argocd/health.yaml": "lastop.dev_Widget: *check",
        "server/console/assets/model/kinds.js": 'noun: "Widget", path: "/widgets"',
    }.items():
        assert (tmp_path / path).read_text().count(text) == 1, path

    table.write_text(table.read_text().replace('.role = "salt", ', '.role = "other", '))
    assert "hack/kinds: operator-rules other" in kinds(tmp_path)[1]
