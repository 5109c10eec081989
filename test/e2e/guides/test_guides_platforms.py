"""The examples for other people's clusters, none of which needs a node."""

import json

import pytest

from e2e.services.shop import Shop, bundle, instance
from harness.argocd import KEY
from harness.checkout import ROOT
from harness.installers import parse, program, render
from harness.waiting import eventually


@pytest.mark.page("docs/platforms.md")
def test_argo_cd(guide, cluster, kubectl, namespace):
    guide.own = {"--namespace argocd": f"--namespace {namespace}"}
    kubectl("create", "configmap", "argocd-cm", "--from-literal=url=theirs")
    guide.run("patch configmap")
    data = kubectl.get("configmap", "argocd-cm")["data"]
    assert (data["url"], len(data)) == ("theirs", len(cluster.custom_kinds) + 1)
    assert "Healthy" in data[f"{KEY}ServiceInstance"]


def operator_container(objects):
    (deployment,) = (item for item in objects if item["kind"] == "Deployment")
    return deployment["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.page("docs/platforms.md")
def test_an_application_for_argo_cd(guide, kubectl):
    """Renders and applies it as Argo CD does, but as a dry run: the cluster has an installation."""
    guide.own = {".example": ".test"}
    spec = guide.yaml("kind: Application")["spec"]
    source, namespace = spec["source"], spec["destination"]["namespace"]
    objects = render(source["helm"]["valuesObject"], namespace, ROOT / source["path"])
    assert operator_container(objects)["image"] == "registry.test/lastop:0.1.0"
    items = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    kubectl("apply", "--dry-run=server", "--filename=-", input=items, namespace=namespace)
    for link in (ROOT / source["path"]).glob("files/*"):
        assert not link.readlink().is_absolute() and link.resolve().is_relative_to(ROOT)


@pytest.mark.page("docs/platforms.md")
def test_a_route_fits_the_chart(guide):
    guide.own = {".example": ".test"}
    values, route = guide.yaml("tlsSecret:"), guide.yaml("kind: Route")
    objects, spec = render(values, route["metadata"]["namespace"]), route["spec"]
    assert f"--console-host={spec['host']}" in operator_container(objects)["args"]
    services = {item["metadata"]["name"]: item for item in objects if item["kind"] == "Service"}
    service = services[spec["to"]["name"]]
    assert [port["name"] for port in service["spec"]["ports"]] == [spec["port"]["targetPort"]]
    assert values["console"]["tlsSecret"] in service["metadata"]["annotations"].values()


@pytest.mark.page("docs/installing.md")
def test_rendering_the_chart(guide):
    (guide.bin / "helm").symlink_to(program("helm"))
    guide.own = {".example": ".test"}
    guide.run("helm template")
    objects = parse((guide.directory / "lastop.yaml").read_text())
    assert operator_container(objects)["image"] == "registry.test/lastop:0.1.0"
    assert "Namespace" not in {item["kind"] for item in objects}


@pytest.mark.page("docs/installing.md")
def test_a_release(guide, kubectl):
    """As a dry run, since the cluster has an installation."""
    dry_run = "--server-side --force-conflicts --dry-run=server"
    guide.own = {"registry.example": "registry.test", "--server-side": dry_run}
    guide.own["hack/release"] = ROOT / "hack/release"
    guide.env["LASTOP_DIST"] = str(guide.directory / "build-dist")
    guide.run("hack/release")
    assert "deployment.apps/lastop serverside-applied" in guide.run("install.yaml")


@pytest.mark.page("docs/services.md")
def test_a_pod_template(guide, kubectl, operator):
    shop = Shop(kubectl, "localhost/absent:1")
    operator("--controllers=catalog,services")
    shop.apply(
        [bundle("scripted", shop.image, **guide.yaml("podTemplate:")["spec"]), instance("db")]
    )
    name, sandbox = shop.pod(shop.wait("db", lambda item: "lastOperation" in item["status"]))
    assert eventually(lambda: kubectl.get("pod", name, sandbox))["spec"]["nodeSelector"]

    # A pod that broke the standard would get a warning.
    restricted = "pod-security.kubernetes.io/enforce=restricted"
    done = kubectl.run("label", "--overwrite", "--dry-run=server", "namespace", sandbox, restricted)
    assert (done.returncode, done.stderr) == (0, "")
