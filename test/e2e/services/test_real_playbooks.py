"""The sample bundles, with Ansible and the servers that they deploy.

All of it meets the restricted Pod Security Standard, and runs under random ids as on OpenShift.
"""

import pytest
from shop import BINDING, last, ready, resource, timeline, workload

from harness.assigned_ids import assigning_ids, random_id, restricted_pod
from harness.checkout import ROOT

pytestmark = pytest.mark.node

SIDE_BY_SIDE = True


@pytest.fixture(scope="module")
def ids(cluster, new_shop, tmp_path_factory):
    with assigning_ids(cluster, tmp_path_factory.mktemp("ids")) as assigner:
        yield assigner


def register(shop, name, image):
    spec = {
        "image": image,
        "definition": (ROOT / f"contrib/bundles/{name}/apb.yml").read_text(),
        "podTemplate": {"spec": restricted_pod(runAsUser=random_id(), runAsGroup=random_id())},
    }
    shop.apply(resource("ServiceBundle", name, spec))


def in_server(kubectl, *command):
    (server,) = kubectl.list("deployments", selector="app.kubernetes.io/instance")
    return kubectl("exec", f"deployment/{server['metadata']['name']}", "--", *command).strip()


def test_a_real_playbook_survives_a_killed_operator(shop, new_shop, cluster, ids):
    operator, shop = shop.operator, new_shop()
    kubectl = shop.kubectl
    uid = ids.assign(shop.namespace)
    register(shop, "hello", cluster.load_image("sample-bundle"))
    kubectl("apply", "-f", ROOT / "manifests/samples/serviceinstance.yaml")

    running = shop.wait("hello", lambda item: last(item).get("progress", 0) >= 20)
    assert "InProgress" in kubectl("get", "lastop")
    (pod,) = kubectl.list("pods", "-A", selector="bundle-fqname=hello")
    # A pod that broke the standard would get a warning.
    enforce = (pod["metadata"]["namespace"], "pod-security.kubernetes.io/enforce=restricted")
    labelled = kubectl.run("label", "--overwrite", "namespace", *enforce)
    assert (labelled.returncode, labelled.stderr) == (0, "")
    operator.kill()
    operator.start()
    shop.wait("hello", lambda item: last(item)["progress"] >= 60)
    pods = kubectl.list("pods", "-A", selector="bundle-fqname=hello")
    assert [p["metadata"]["uid"] for p in pods] == [pod["metadata"]["uid"]]

    done = kubectl.wait_ready("serviceinstance", "hello", timeout=300)
    assert (last(done)["id"], last(done)["progress"]) == (last(running)["id"], 100)
    assert "history" not in done["status"]
    # The step at 40% may come and go while the operator is down.
    assert [step for step in timeline(done) if "%" in step and "40%" not in step] == [
        "20%: storing the message",
        "60%: creating the deployment",
        "80%: waiting for the server",
    ]
    assert ready(done)["message"].startswith("serving at http://hello-")
    (deployment,) = kubectl.list("deployments")
    assert deployment["status"]["availableReplicas"] == 1
    assert in_server(kubectl, "id", "-u") == str(uid)
    shop.wait_cleaned(done)

    kubectl.delete("serviceinstance", "hello", timeout=300)
    assert not kubectl.list("deployments,services")
    assert not shop.record(done)


def test_a_bound_pod_logs_in_as_its_own_user_until_it_is_unbound(shop, cluster, ids, eventually):
    kubectl, image = shop.kubectl, cluster.load_image("postgresql")
    uid = ids.assign(shop.namespace)
    register(shop, "postgresql", image)
    confined = restricted_pod()
    web = workload("web", image, securityContext=confined["containers"][0]["securityContext"])
    web["spec"]["template"]["spec"]["securityContext"] = confined["securityContext"]
    shop.apply(web)
    kubectl("apply", "-f", ROOT / "manifests/samples/servicebinding.yaml")

    bound = kubectl.wait_ready(BINDING, "web-db", timeout=600)
    assert any(step.startswith("60%: creating the user") for step in timeline(bound))
    entries = shop.entries("web-db")
    assert kubectl.get("secret", "web-db")["type"] == "servicebinding.io/postgresql"
    assert in_server(kubectl, "id", "-u") == str(uid)

    # The data outlasts a change of uid. The kubelet does this chmod only on some kinds of volume.
    in_server(kubectl, "chmod", "-R", "g+rwX", "/var/lib/postgresql/data")
    uid = ids.assign(shop.namespace)
    # A local volume gets a new fsGroup only once no pod has it mounted.
    server = "app.kubernetes.io/name=postgresql"
    kubectl("scale", "deployment", f"--selector={server}", "--replicas=0")
    eventually(lambda: not kubectl.list("pods", selector=server))
    kubectl("scale", "deployment", f"--selector={server}", "--replicas=1")
    kubectl("rollout", "status", "deployment", f"--selector={server}")
    assert eventually(lambda: in_server(kubectl, "id", "-u")) == str(uid)

    def in_web(script):
        kubectl("rollout", "status", "deployment/web")
        eventually(lambda: len(kubectl.list("pods", selector="app=web")) == 1)
        return kubectl.run("exec", "deployment/web", "--", "sh", "-c", script)

    query = "-Atc 'select session_user'"
    for uri in ("$(cat $SERVICE_BINDING_ROOT/web-db/uri)", "$DATABASE_URL"):
        login = f'psql "{uri}" {query}'
        user = eventually(lambda login=login: in_web(login).stdout.strip(), what=login)
        assert user == entries["username"] != "postgres"

    kubectl.delete(BINDING, "web-db", timeout=300)
    assert "authentication failed" in in_web(f"psql '{entries['uri']}' {query}").stderr
    assert in_web("test -e /bindings || printenv DATABASE_URL").returncode == 1
