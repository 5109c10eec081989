"""The operator's rights: where they end, and those that only rare events call for."""

import uuid

import pytest
import yaml
from trust_kit import PATIENCE, refusal

from harness.api import ApiError
from harness.checkout import ROOT
from harness.rights import OPERATOR
from osm_samples import knf, put

CONFINED = "may write only its sandboxes"


def test_the_operator_binds_only_the_listed_roles_and_never_in_a_system_namespace(api, namespace):
    def bind(role, where):
        reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": role}
        name = f"bundle-{uuid.uuid4()}"
        return refusal(api, OPERATOR, "POST", "RoleBinding", where, name, roleRef=reference)

    assert bind("edit", namespace) == bind("lastop-sandbox", namespace) == ""
    for role in "view", "admin", "cluster-admin":
        assert "not currently held" in bind(role, namespace)
    for where in "kube-system", "kube-public", "lastop-system":
        assert CONFINED in bind("edit", where)


def test_the_operator_orders_and_deletes_only_for_its_broker_api(api, namespace):
    def attempt(method, name, **fields):
        return refusal(api, OPERATOR, method, "ServiceInstance", namespace, name, **fields)

    spec, label = {"offering": "a"}, {"labels": {"lastop.dev/origin": "broker-api"}}
    api.create("ServiceInstance", namespace, "theirs", spec=spec)
    assert attempt("POST", "new", spec=spec, metadata=label) == ""
    assert "of its broker API" in attempt("POST", "new", spec=spec)
    assert "of its broker API" in attempt("DELETE", "theirs")


def test_only_the_operator_may_make_a_sandbox(kubectl, api, namespace, request, eventually):
    def make(user, name):
        return refusal(api, user, "POST", "Namespace", "", name)

    request.addfinalizer(lambda: kubectl.delete("clusterrole,clusterrolebinding", namespace))
    kubectl("create", "clusterrole", namespace, "--verb=create", "--resource=namespaces")
    kubectl("create", "clusterrolebinding", namespace, f"--clusterrole={namespace}", "--user=maker")
    eventually(lambda: make("maker", "ordinary") == "")
    sandbox = f"lastop-{uuid.uuid4()}"
    assert "kept for lastop's sandboxes" in make("maker", sandbox)
    assert make(OPERATOR, sandbox) == ""
    assert CONFINED in make(OPERATOR, "ordinary")


def test_the_operators_pod_meets_the_restricted_standard(api):
    deployment = yaml.safe_load((ROOT / "manifests/deployment.yaml").read_text())
    spec = deployment["spec"]["template"]["spec"]
    path = "/api/v1/namespaces/lastop-system/pods?dryRun=All"
    pod = {"metadata": {"name": "trial"}, "spec": spec}
    assert api.request("POST", path, pod)
    del spec["securityContext"]
    with pytest.raises(ApiError, match=r"violates PodSecurity \W+restricted"):
        api.request("POST", path, pod)


def test_every_kind_is_read_again_after_a_conflict(
    estate, api_proxy, operator, osm, tmp_path, eventually
):
    """For several kinds, nothing else needs the right to get."""
    put(tmp_path, {"osm-pkgs/a/vnfd.yaml": knf("a")})
    estate.secret("osm", {"url": osm.url, "project": "admin", "user": "admin", "password": "admin"})
    estate.repository("a", "1 package", {"directory": {"path": str(tmp_path)}})
    estate.bundle("conflicted")
    estate.network_service("service", "is needed", {"user": "a"})
    estate.broker("conflicted", "needs both", osm.url, {"username": "a"})
    estate.salt("master", "no key password", osm.url, {"username": "a"})
    absent, steps = {"name": "absent"}, [{"name": "a", "mods": ["a"]}]
    estate.add("ServiceInstance", "a", "absent", offering="absent")
    estate.add("ServiceBinding", "a", "absent", instanceRef=absent)
    estate.add("SaltOrchestration", "a", "absent", masterRef=absent, steps=steps)
    estate.add(
        "SaltCluster", "a", "absent", masterRef=absent, managementNode="a", provider="kubeadm"
    )
    estate.add("SaltClusterAction", "a", "absent", clusterRef=absent, type="RefreshNodes")
    conflicts = {}

    def conflict_once(exchange):
        path = exchange.call.path.partition("?")[0]
        if path.endswith("/status") and path not in conflicts:
            conflicts[path] = len(api_proxy.calls)
            exchange.answer(409, {"kind": "Status", "reason": "Conflict", "code": 409})

    def kinds_read_again():
        return {
            path.split("/")[-3]
            for path, since in conflicts.copy().items()
            for call in api_proxy.calls[since:]
            if (call.method, f"{call.path}/status", call.status) == ("GET", path, 200)
        }

    api_proxy.intercept = conflict_once
    operator(f"--source-root={estate.namespace}={tmp_path}", kubeconfig=api_proxy.kubeconfig)
    estate.settle()
    kinds = {path.stem for path in (ROOT / "manifests/crds").glob("*.yaml")}
    eventually(lambda: kinds_read_again() == kinds, PATIENCE, f"a read of each of {kinds}")


def test_an_event_that_repeats_is_counted(estate, api, operator, eventually):
    """Nothing else needs the right to patch Events."""
    refused = "--broker-namespace"
    estate.add("ServiceInstance", "a", refused, offering="a", targetNamespace="default")
    operator("--controllers=services")
    for suspend, words in (False, refused), (True, "holds the provision back"), (False, refused):
        api.patch("ServiceInstance", estate.namespace, "a", spec={"suspend": suspend})
        estate.expected["ServiceInstance", "a"] = words
        estate.settle()
    eventually(lambda: [e["count"] for e in api.items("Event", estate.namespace)] == [2])
