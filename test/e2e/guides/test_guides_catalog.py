"""The guides to registering bundles and brokers."""

import base64

import pytest
from guide_kit import answered, reaches

from e2e.catalog import broker_front
from e2e.services.shop import INSTANCE, resource, secret
from harness import registry
from harness.cluster import OPERATOR_NAMESPACE

BUNDLE = "servicebundle"
DEFINITION = b"""
name: rds-apb
plans:
  - name: production
    parameters:
      - {name: aws_access_key, type: string}
      - {name: aws_secret_key, type: string}
      - {name: engine, type: string}
"""


def publish(registries, version):
    labels = {"com.redhat.apb.spec": base64.b64encode(DEFINITION).decode(), "version": version}
    image = registry.image(labels | {"com.redhat.apb.runtime": "2"})
    registries.push("bundles/rds-apb", "1", image)
    return image.digest


@pytest.fixture
def registries(tmp_path_factory):
    with registry.running(tmp_path_factory.mktemp("registry")) as registries:
        yield registries


@pytest.mark.page("docs/catalog.md")
def test_a_bundle(guide, kubectl, operator, registries, eventually):
    operator("--controllers=catalog,services")
    first = publish(registries, "1")
    guide.own = {
        "image: registry.example": f"registry: {{plainHTTP: true}}\n  image: {registries.open}"
    }
    assert "rds-apb" in guide.run("kind: ServiceBundle", "kubectl wait", "get serviceofferings")
    assert kubectl.get(BUNDLE, "rds")["status"]["image"].endswith(first)

    second = publish(registries, "2")
    guide.run("reconcile-at")
    assert answered(kubectl, BUNDLE, "rds")["status"]["image"].endswith(second)

    trust = {"plainHTTP": False, "ca": registries.ca}
    private = {"image": f"{registries.basic}/bundles/rds-apb:1", "registry": trust}
    kubectl.patch(BUNDLE, "rds", {"spec": private})
    reaches(kubectl, BUNDLE, "rds", "ImageUnreadable")
    guide.own = {"registry.example": registries.basic, "robot": registry.USER}
    guide.env |= {"PASSWORD": registry.PASSWORD, "KEY_ID": "an-id", "KEY": "a-key"}
    guide.run("secret docker-registry", "pullSecretRef")
    assert reaches(kubectl, BUNDLE, "rds")["status"]["image"].startswith(registries.basic)

    guide.run("secret generic aws-key")
    kubectl.patch(BUNDLE, "rds", guide.yaml("planLimits"))
    kubectl.patch(BUNDLE, "rds", guide.yaml("fixedParameters"))
    name = reaches(kubectl, BUNDLE, "rds")["status"]["offering"]
    (plan,) = kubectl.get("serviceoffering", name)["spec"]["plans"]
    assert "engine" in str(plan["schemas"]) and "aws_" not in str(plan["schemas"])
    kubectl.apply(resource("ServiceInstance", "db", {"offering": "rds-apb"}))
    reaches(kubectl, INSTANCE, "db", "PlanNotAllowed")
    kubectl.delete(INSTANCE, "db")

    guide.run("kubectl delete")
    eventually(lambda: not kubectl.get("serviceoffering", name))


@pytest.mark.page("docs/brokers.md")
def test_a_broker(guide, kubectl, operator, tmp_path, eventually):
    operator("--controllers=catalog,services")
    with broker_front.running(tmp_path) as front:
        guide.own = {"https://broker.example": front.url("cloud")}
        guide.env["PASSWORD"] = broker_front.PASSWORD
        guide.run("create secret")
        authority = {"stringData": {"ca.crt": front.ca}}
        kubectl.patch("secret", "cloud-broker", authority, namespace=OPERATOR_NAMESPACE)
        assert "queue" in guide.run("kind: ServiceBroker", "kubectl wait", "get serviceofferings")

        reads = len(front.catalog_reads)
        guide.run("reconcile-at")
        answered(kubectl, "servicebroker", "cloud")
        assert len(front.catalog_reads) > reads

        kubectl.apply(secret("cloud-account", zone="north"), OPERATOR_NAMESPACE)
        kubectl.patch("servicebroker", "cloud", guide.yaml("fixedParameters"))
        reaches(kubectl, "servicebroker", "cloud")
        kubectl.apply(resource("ServiceInstance", "jobs", {"offering": "queue", "plan": "instant"}))
        reaches(kubectl, INSTANCE, "jobs")
        assert [thing["parameters"]["zone"] for thing in front.things().values()] == ["north"]
        kubectl.delete(INSTANCE, "jobs")

        guide.run("kubectl delete")
        eventually(lambda: "queue" not in kubectl("get", "serviceofferings"))
