import json

from harness import rights


def entry(right, user=rights.OPERATOR, decision="allow"):
    resource, _, subresource = right.resource.partition("/")
    target = {"resource": resource, "subresource": subresource, "apiGroup": right.group}
    event = {"verb": right.verb, "user": {"username": user}, "objectRef": target}
    return json.dumps(event | {"annotations": {"authorization.k8s.io/decision": decision}}) + "\n"


def test_a_right_is_unused_until_the_operator_was_allowed_a_request_by_it(tmp_path, capsys):
    logs, nodes = rights.Right("get", "pods/log", ""), rights.Right("list", "nodes", "")
    others = rights.granted() - rights.IMPLICIT.keys() - {logs}
    (tmp_path / "a.log").write_text("".join(map(entry, others)) + '{"cut')
    (tmp_path / "b.log").write_text(entry(logs, user="admin") + entry(nodes, decision="forbid"))
    assert rights.main(tmp_path) == 1
    assert capsys.readouterr().out.startswith("unused: get pods/log\nrefused: list nodes\nimplicit")

    (tmp_path / "c.log").write_text(entry(logs))
    assert rights.main(tmp_path) == 0
