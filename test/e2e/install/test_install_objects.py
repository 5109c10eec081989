"""What the API server and a running operator say of the objects that are installed.

Nothing here changes the shared cluster's installation: each write to it is a dry run.
"""

import json
import re

import pytest
import yaml

from harness.checkout import ROOT
from harness.installers import render

DRY_RUN = "--dry-run=server"


def test_the_server_accepts_the_chart_with_every_value_set(cluster):
    values = yaml.safe_load((ROOT / "test/deploy/all-values.yaml").read_text())
    values["topologySpreadConstraints"][0]["labelSelector"] = {"matchLabels": values["podLabels"]}
    # These are in the cluster already, or are the Prometheus Operator's.
    left_out = ("apiextensions.", "admissionregistration.", "monitoring.")
    objects = [item for item in render(values) if not item["apiVersion"].startswith(left_out)]
    manifest = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})

    done = cluster.kubectl.run("apply", DRY_RUN, "-f", "-", input=manifest)

    # A pod that broke the restricted standard would get a warning.
    assert (done.returncode, done.stderr) == (0, "")


def test_what_holds_state_cannot_be_deleted_while_lastop_is_installed(
    cluster, kubectl, namespace, eventually
):
    def refusals(*what):
        return kubectl.run("delete", *what, DRY_RUN).stderr.count("kept on purpose")

    eventually(lambda: refusals("namespace", "lastop-system"))
    assert refusals("crd", *cluster.custom_kinds) == len(cluster.custom_kinds)

    kubectl("delete", "namespace", namespace, DRY_RUN)
    broker = yaml.safe_load((ROOT / "deploy/broker-api/component/namespace.yaml").read_text())
    labels = broker["metadata"]["labels"]
    try:
        kubectl.patch("namespace", namespace, {"metadata": {"labels": labels}})
        eventually(lambda: refusals("namespace", namespace))
    finally:
        kubectl.patch("namespace", namespace, {"metadata": {"labels": dict.fromkeys(labels)}})


@pytest.mark.parametrize(
    ("role", "may", "may_not"),
    [
        ("view", ["list serviceinstances"], ["create serviceinstances", "list saltmasters"]),
        ("lastop-salt-view", ["list saltmasters"], ["create saltorchestrations"]),
        ("lastop-salt-edit", ["create saltorchestrations"], ["create serviceinstances"]),
    ],
)
def test_a_role_for_people_gives_its_own_rights(kubectl, eventually, role, may, may_not):
    kubectl("create", "rolebinding", "person", f"--clusterrole={role}", "--user=person")

    def allowed(action):
        return kubectl.as_user("person").run("auth", "can-i", *action.split()).stdout.strip()

    eventually(lambda: all(allowed(action) == "yes" for action in may))
    assert [action for action in may_not if allowed(action) != "no"] == []


def test_the_alerts_use_only_metrics_and_labels_of_a_real_scrape(operator, kubectl, eventually):
    rules = yaml.safe_load((ROOT / "deploy/monitoring/component/alerts.yaml").read_text())
    running = operator("--leader-elect", "--controllers=salt")
    master = {"url": "http://127.0.0.1", "secretRef": {"name": "absent"}}
    head = {"apiVersion": "lastop.dev/v1alpha1", "kind": "SaltMaster", "metadata": {"name": "any"}}
    kubectl.apply(head | {"spec": master})

    def check():
        # Prometheus adds `up`, and these labels.
        scraped = {"up": {"job", "pod"}}
        for sample in running.metrics().samples:
            scraped.setdefault(sample.name, {"job", "pod"}).update(sample.labels)
        for rule in rules["spec"]["groups"][0]["rules"]:
            selectors = re.findall(r"(\w+)\{(.*?)\}", rule["expr"])
            assert selectors
            grouped = re.findall(r"by \((\w+)\)", rule["expr"])
            for name, matchers in selectors:
                assert name in scraped
                assert {*grouped, *re.findall(r"(\w+)=", matchers)} <= scraped[name], name
        return True

    eventually(check, 120)
