"""The operator lends nobody its rights, and has few of its own."""

import json

import pytest
import yaml

from harness.checkout import ROOT

OPERATOR = "system:serviceaccount:lastop-system:lastop"
FROM_SECRET = [{"secretKeyRef": {"name": "vault", "key": "k"}}]
OSM = {"connectionRef": {"name": "mine"}, "source": {"directory": {"path": "/git"}}}
GIT = {"url": "https://git.example/a.git"}
VAULT = {"secretRef": {"name": "vault"}}
BINDING = {"instanceRef": {"name": "a"}, "secretName": "mine"}

BORROWERS = [
    ("ServiceInstance", {"offering": "a", "parametersFrom": FROM_SECRET}),
    ("ServiceInstance", {"offering": "a", "targetNamespace": "default"}),
    ("ServiceBinding", {**BINDING, "parametersFrom": FROM_SECRET}),
    ("ServiceBinding", {**BINDING, "secretName": "vault"}),
    ("ServiceBinding", {**BINDING, "workload": {"kind": "Deployment", "name": "vault"}}),
    ("OsmRepository", {**OSM, "connectionRef": {"name": "vault"}}),
    ("OsmRepository", {**OSM, "source": {"git": {**GIT, **VAULT}}}),
    ("OsmRepository", {**OSM, "source": {"git": {**GIT, "verify": VAULT}}}),
    ("OsmRepository", {**OSM, "source": {"flux": {"name": "vault"}}}),
    ("SaltMaster", {"url": "https://salt.example", **VAULT}),
]


def create(kubectl, kind, spec):
    item = {"apiVersion": "lastop.dev/v1alpha1", "kind": kind, "metadata": {"name": "x"}}
    return kubectl.run(
        "create", "--dry-run=server", "-f-", input=json.dumps({**item, "spec": spec})
    )


def grant(kubectl, name, user, *rule):
    kubectl("create", "role", name, *rule)
    kubectl("create", "rolebinding", name, f"--role={name}", f"--user={user}")


def test_a_spec_may_name_only_what_its_author_may_use(kubectl, eventually):
    for role in ("lastop-edit", "lastop-salt-edit"):
        kubectl("create", "rolebinding", role, f"--clusterrole={role}", "--user=tenant")
    grant(kubectl, "mine", "tenant", "--verb=get", "--resource=secrets", "--resource-name=mine")
    tenant = kubectl.as_user("tenant")
    eventually(lambda: create(tenant, "OsmRepository", OSM).returncode == 0)

    for kind, spec in BORROWERS:
        assert "you may not" in create(tenant, kind, spec).stderr, spec
        assert create(kubectl, kind, spec).stderr == ""


def references(schema, path=""):
    """The paths of a spec's fields that name a Secret."""
    for name, field in schema.get("items", schema).get("properties", {}).items():
        if "secret" in name.lower() or name == "connectionRef":
            yield f"{path}{name}"
        else:
            yield from references(field, f"{path}{name}.")


def test_the_policy_knows_every_field_that_names_a_secret():
    policy = (ROOT / "manifests/tenant-policy.yaml").read_text().replace("?", "")
    for path in (ROOT / "manifests/crds").glob("*.yaml"):
        crd = yaml.safe_load(path.read_text())["spec"]
        spec = crd["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
        for reference in references(spec) if crd["scope"] == "Namespaced" else []:
            assert f"spec.{reference.removesuffix('.secretKeyRef')}" in policy, path.name


def test_edit_gives_no_salt(kubectl, eventually):
    kubectl("create", "rolebinding", "edit", "--clusterrole=edit", "--user=tenant")

    def may(verb, kind):
        return kubectl.as_user("tenant").run("auth", "can-i", verb, kind).returncode == 0

    eventually(lambda: may("create", "serviceinstances") and may("list", "osmpackages"))
    assert may("list", "serviceofferings")
    assert not may("create", "servicebundles")
    assert not may("create", "saltorchestrations")
    assert not may("create", "saltclusteractions")


def test_the_operator_cannot_act_outside_its_sandboxes(kubectl):
    kubectl("create", "secret", "generic", "theirs", "--from-literal=a=b")
    for command in (
        "run x --image=x",
        "create serviceaccount x",
        "create rolebinding x --clusterrole=edit --user=x",
        "create rolebinding x --clusterrole=cluster-admin --user=x",
        "create namespace x",
        'patch secret theirs --patch={"stringData":{"a":"c"}}',
        "delete secret theirs",
    ):
        done = kubectl.as_user(OPERATOR).run(*command.split(), "--dry-run=server")
        assert "forbidden" in done.stderr.lower(), command


@pytest.mark.parametrize(
    "overlay", sorted(path.parent.name for path in ROOT.glob("deploy/*/kustomization.yaml"))
)
def test_an_overlay_applies_and_meets_the_restricted_standard(cluster, overlay):
    done = cluster.kubectl.run("apply", "--dry-run=server", "-k", ROOT / "deploy" / overlay)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_samples_are_valid(kubectl):
    done = kubectl.run("create", "--dry-run=server", "-f", ROOT / "manifests/samples")
    assert (done.returncode, done.stderr) == (0, "")
