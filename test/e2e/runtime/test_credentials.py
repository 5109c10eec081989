import base64
import json

import pytest
import yaml

from harness.certificates import SelfSigned


def write(path, **sections):
    path.write_text(yaml.safe_dump(sections))
    return path


def kubeconfig(path, cluster, user):
    return write(
        path,
        clusters=[{"name": "c", "cluster": cluster}],
        users=[{"name": "u", "user": user}],
        contexts=[{"name": "x", "context": {"cluster": "c", "user": "u"}}],
        **{"current-context": "x"},
    )


def require_token(proxy, cluster, accepted):
    """The proxy accepts only the tokens in the list, and puts a real one in their place."""

    def intercept(exchange):
        headers = exchange.call.headers
        if headers.get("authorization", "").removeprefix("Bearer ") in accepted:
            headers["authorization"] = f"Bearer {real}"
        else:
            exchange.answer(401)

    real = cluster.operator_token
    proxy.intercept = intercept


def test_a_kubeconfig_list_merges_with_client_certificates_beside_their_file(
    cluster, operator, probe, tmp_path
):
    admin = yaml.safe_load(cluster.kubeconfig.read_text())
    (tmp_path / "users").mkdir()
    for field in ("client-certificate", "client-key"):
        pem = base64.b64decode(admin["users"][0]["user"][f"{field}-data"])
        (tmp_path / "users" / field).write_bytes(pem)

    user = {"client-certificate": "client-certificate", "client-key": "./client-key"}
    files = [
        tmp_path / "absent",
        write(tmp_path / "users/config", users=[{"name": "u", "user": user}]),
        kubeconfig(tmp_path / "rest", admin["clusters"][0]["cluster"], {"token": "outranked"}),
    ]
    operator(kubeconfig=None, env={"KUBECONFIG": ":".join(map(str, files))})
    probe.check("one")


def test_a_rotated_token_and_authority_need_no_restart(
    cluster, api_proxy, operator, probe, tmp_path
):
    old, new = SelfSigned(tmp_path / "old"), SelfSigned(tmp_path / "new")
    authority, token, accepted = tmp_path / "ca.crt", tmp_path / "token", ["first"]
    authority.write_text(old.certificate.read_text())
    token.write_text("first\n")
    api_proxy.tls = old.server()
    require_token(api_proxy, cluster, accepted)
    server = {"server": api_proxy.url.replace("http", "https"), "certificate-authority": "ca.crt"}
    operator(kubeconfig=kubeconfig(tmp_path / "config", server, {"tokenFile": "token"}))
    probe.check("one")

    token.write_text("second\n")
    accepted[:] = ["second"]
    probe.check("two")

    authority.write_text(new.certificate.read_text())
    api_proxy.tls = new.server()
    api_proxy.cut()
    probe.check("three")


def test_an_exec_plugin_runs_once_and_again_when_its_token_is_refused(
    cluster, api_proxy, operator, probe, tmp_path
):
    version = "client.authentication.k8s.io/v1"
    reply = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": "%s"}}
    plugin = tmp_path / "plugin"
    plugin.write_text(
        f'#!/bin/sh\nprintf "%s\\n" "$KUBERNETES_EXEC_INFO" >>"$1"\n'
        f'printf \'{json.dumps(reply)}\' "$PREFIX$(wc -l <"$1")"\n'
    )
    plugin.chmod(0o755)
    runs, accepted = tmp_path / "runs", ["token-1"]
    require_token(api_proxy, cluster, accepted)
    command = {
        "apiVersion": version,
        "command": "./plugin",
        "args": [str(runs)],
        "env": [{"name": "PREFIX", "value": "token-"}],
    }
    config = kubeconfig(tmp_path / "config", {"server": api_proxy.url}, {"exec": command})
    running = operator(kubeconfig=config)
    probe.check("one")

    accepted[:] = ["token-2"]
    probe.check("two")
    inputs = [json.loads(line) for line in runs.read_text().splitlines()]
    assert [item["kind"] for item in inputs] == ["ExecCredential"] * 2
    assert "token-" not in running.logs()


def test_a_server_that_is_not_trusted_gets_no_request(api_proxy, operator, tmp_path, eventually):
    api_proxy.tls = SelfSigned(tmp_path / "stranger").server()
    trusted = SelfSigned(tmp_path / "trusted").certificate
    server = {
        "server": api_proxy.url.replace("http", "https"),
        "certificate-authority": str(trusted),
    }
    running = operator(
        kubeconfig=kubeconfig(tmp_path / "config", server, {"token": "t"}), wait=False
    )
    eventually(lambda: "certificate" in running.logs())
    assert api_proxy.calls == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("clusters: [\n", "config:2"),
        ("clusters: []\n", "current-context is not set"),
        ("current-context: gone\n", 'no context named \\"gone\\"'),
    ],
)
def test_a_bad_kubeconfig_is_named(lastop, tmp_path, text, complaint):
    (tmp_path / "config").write_text(text)
    done = lastop("run", "--kubeconfig", tmp_path / "config")
    assert done.returncode == 1
    assert complaint in done.stderr
