"""What the API server refuses, so that no odd text ever reaches a state."""

import pytest
from salt_site import ACTION, action, resource

from harness.kubectl import KubectlError

CLUSTER = {"masterRef": {"name": "salt"}, "managementNode": "mgmt", "provider": "kubeadm"}
BAD_CLUSTERS = [
    ({"managementNode": "*"}, "spec.managementNode"),
    ({"provider": "../other"}, "spec.provider"),
    ({"lockedPackages": ["--purge"]}, "spec.lockedPackages"),
    ({"packageRepository": "https://a/\ndeb https://b"}, "spec.packageRepository"),
    ({"ssh": {"user": "a ALL=(ALL) ALL"}}, "spec.ssh.user"),
    ({"providerSettings": {"kubeconfig": "__slot__:salt:test.ping()"}}, "__slot__"),
    ({"networkPlugin": {"source": "https://example.org/cni.yaml"}}, "needs sha256"),
    ({"networkPlugin": {}}, "exactly one"),
]
BAD_ACTIONS = [
    ("JoinNode", {"nodes": [{"minion": "a,b"}]}, r"nodes\[0\].minion"),
    ("JoinNode", {"nodes": [{"minion": "a", "name": "{{ a }}"}]}, r"nodes\[0\].name"),
    ("JoinNode", {"nodes": [{"name": "a"}]}, "needs minion"),
    ("RemoveNode", {}, "need nodes"),
    ("UpgradeNode", {}, "need version"),
    ("UpgradeNode", {"version": "1.34.3; true"}, "spec.version"),
    ("UpgradeNode", {"version": "1.34.3", "force": True}, "only RemoveNode"),
    ("Bootstrap", {"version": "1.34.3", "nodes": [{"minion": "a"}]}, "role control-plane"),
]


def test_bad_specs_are_refused(kubectl):
    for changes, message in BAD_CLUSTERS:
        with pytest.raises(KubectlError, match=message):
            kubectl.apply(resource("SaltCluster", "edge", {**CLUSTER, **changes}))
    for type, spec, message in BAD_ACTIONS:
        with pytest.raises(KubectlError, match=message):
            kubectl.apply(action("bad", type, **spec))


def test_an_action_keeps_what_it_was_asked(kubectl):
    kubectl.apply(action("upgrade", "UpgradeNode", version="1.34.3", preview=True))
    for change in ({"version": "1.35.0"}, {"preview": None}, {"nodes": [{"name": "a"}]}):
        with pytest.raises(KubectlError, match="cannot change"):
            kubectl.patch(ACTION, "upgrade", {"spec": change})
    kubectl.patch(ACTION, "upgrade", {"spec": {"cancel": True, "acknowledged": True}})
    assert kubectl.get(ACTION, "upgrade")["spec"]["cancel"]
