"""The throwaway cluster has every part that the other tests rely on."""

import concurrent.futures
import time

import pytest

from harness.kubectl import KubectlError
from harness.sweeper import Sweeper


def pod(name, image, script):
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "labels": {"app": name}},
        "spec": {
            "restartPolicy": "Never",
            "containers": [{"name": "main", "image": image, "command": ["sh", "-c", script]}],
        },
    }


@pytest.mark.node
def test_a_pod_reaches_another_through_a_service(cluster, kubectl, eventually):
    image = cluster.load_image("busybox")
    kubectl.apply(pod("web", image, "cd /dev/shm; echo hello >index.html; httpd -f -p 8080"))
    kubectl("expose", "pod", "web", "--port=80", "--target-port=8080")
    kubectl.wait_ready("pod", "web")
    address = kubectl.get("service", "web")["spec"]["clusterIP"]

    kubectl.apply(pod("client", image, f"until wget -qO- {address}; do sleep 0.2; done"))

    eventually(lambda: kubectl.get("pod", "client")["status"]["phase"] == "Succeeded")
    assert kubectl("logs", "client").endswith("hello\n")


def test_rbac_refuses_until_a_role_is_bound(kubectl, eventually):
    tenant = kubectl.as_user("tenant")
    with pytest.raises(KubectlError, match="Forbidden"):
        tenant.list("configmaps")

    kubectl("create", "rolebinding", "tenant", "--clusterrole=edit", "--user=tenant")

    eventually(lambda: tenant("create", "configmap", "mine"))


def test_pod_security_is_enforced(kubectl, namespace, eventually):
    kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")

    attempt = ("run", "root", "--image=localhost/none", "--dry-run=server")
    eventually(lambda: "violates PodSecurity" in kubectl.run(*attempt).stderr)


def test_admission_policies_are_enforced(request, kubectl, namespace, eventually):
    policy = f"""
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: {namespace}}}
spec:
  matchConstraints:
    namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {namespace}}}}}
    resourceRules:
      - {{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}}
  validations: [{{expression: "object.metadata.name != 'bad'", message: a bad name}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: {namespace}}}
spec: {{policyName: {namespace}, validationActions: [Deny]}}
"""
    kubectl.apply(policy)
    request.addfinalizer(lambda: kubectl("delete", "-f", "-", input=policy))

    attempt = ("create", "configmap", "bad", "--dry-run=server")
    eventually(lambda: "a bad name" in kubectl.run(*attempt).stderr)


def test_the_api_server_goes_away_and_returns_with_its_data(cluster, kubectl, eventually):
    kubectl("create", "configmap", "kept", "--from-literal=a=b")
    began = time.monotonic()

    with concurrent.futures.ThreadPoolExecutor() as pool:
        restart = pool.submit(cluster.restart_apiserver, down=2)
        eventually(lambda: kubectl.run("get", "--raw=/readyz", "--request-timeout=1s").returncode)
        restart.result()

    assert time.monotonic() - began >= 2
    assert kubectl.get("configmap", "kept")["data"] == {"a": "b"}


def test_a_sweep_removes_new_objects_despite_our_finalizers(cluster, kubectl):
    kubectl("create", "secret", "generic", "old")
    sweeper = Sweeper(cluster)
    kubectl("create", "secret", "generic", "new")
    kubectl.patch("secret", "new", {"metadata": {"finalizers": ["lastop.dev/in-use"]}})

    sweeper.sweep()

    assert [secret["metadata"]["name"] for secret in kubectl.list("secrets")] == ["old"]


@pytest.mark.node
def test_a_claim_gets_no_class_and_a_volume_that_takes_the_fs_group(cluster, kubectl, eventually):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "data"}}
    kubectl.apply(claim | {"spec": spec})
    assert "storageClassName" not in kubectl.get("pvc", "data")["spec"]

    writer = pod("writer", cluster.load_image("busybox"), "touch /data/file && stat -c %g /data")
    writer["spec"]["securityContext"] = {"runAsUser": 1001, "fsGroup": 2002}
    writer["spec"]["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    writer["spec"]["containers"][0]["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    kubectl.apply(writer)

    eventually(lambda: kubectl.get("pod", "writer")["status"]["phase"] == "Succeeded")
    assert kubectl("logs", "writer") == "2002\n"
