"""Nothing is sent to a peer whose certificate is in doubt."""

from trust_kit import docker_config, serve_echo

from harness.certificates import SelfSigned

LOGIN = {"username": "deploy", "password": "hunter2"}


def test_tls_is_verified_unless_a_field_turns_that_off(estate, operator, tmp_path):
    right, misnamed = SelfSigned(tmp_path / "right"), SelfSigned(tmp_path / "b", "DNS:b.invalid")
    expected = set()

    def add(case, status, server, trusts=None, insecure=False):
        """The status keeps the cases apart at the server."""
        ca = trusts.certificate.read_text() if trusts else ""
        trust = {"ca.crt": ca} if trusts else {}
        switch = {"insecureSkipTLSVerify": insecure}
        gets_through = insecure or trusts is right

        def at(peer):
            if gets_through:
                expected.add(f"{peer}/{status}/raw")
            answer = "remote: " if peer == "git" else f" {status}"
            words = answer if gets_through else "certificate"
            return f"{peer}-{case}", words, f"{server.url}/{peer}/{status}/raw"

        name, words, url = at("osm")
        login = {"url": url, "user": "deploy", "password": "hunter2", **trust}
        estate.network_service(
            name, words, login | {"insecureSkipTLSVerify": str(insecure).lower()}
        )
        estate.broker(*at("broker"), LOGIN | trust, **switch)
        estate.salt(*at("salt"), LOGIN | trust, **switch)
        registry = switch | ({"ca": ca} if trusts else {})
        estate.image(*at("registry"), docker_config(server.url, **LOGIN), **registry)
        if not insecure:
            estate.git(*at("git"), LOGIN | trust)

    with serve_echo(right) as server, serve_echo(misnamed) as impostor:
        estate.secret("osm", {"url": server.url, "user": "a", "password": "a"})
        add("trusted", 500, server, trusts=right)
        add("unknown", 501, server)
        add("other-authority", 502, server, trusts=misnamed)
        add("other-name", 503, impostor, trusts=misnamed)
        add("insecure", 504, server, insecure=True)
        process = operator()
        estate.settle()
        process.stop()

    assert (set(server.heard), impostor.heard) == (expected, {})
