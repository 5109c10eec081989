"""The PostgreSQL sample, with real playbooks and a real server."""

from shop import BINDING, resource, timeline, workload

from harness.checkout import ROOT


def test_a_bound_pod_logs_in_as_its_own_user_until_it_is_unbound(shop, cluster, eventually):
    kubectl, image = shop.kubectl, cluster.load_image("postgresql")
    definition = (ROOT / "contrib/bundles/postgresql/apb.yml").read_text()
    shop.apply(resource("ServiceBundle", "postgresql", {"image": image, "definition": definition}))
    shop.apply(workload("web", image))
    kubectl("apply", "-f", ROOT / "manifests/samples/servicebinding.yaml")

    bound = kubectl.wait_ready(BINDING, "web-db", timeout=600)
    assert any(step.startswith("60%: creating the user") for step in timeline(bound))
    entries = shop.entries("web-db")
    assert kubectl.get("secret", "web-db")["type"] == "servicebinding.io/postgresql"

    def in_web(script):
        kubectl("rollout", "status", "deployment/web")
        eventually(lambda: len(kubectl.list("pods", selector="app=web")) == 1)
        return kubectl.run("exec", "deployment/web", "--", "sh", "-c", script)

    query = "-Atc 'select session_user'"
    for uri in ("$(cat $SERVICE_BINDING_ROOT/web-db/uri)", "$DATABASE_URL"):
        done = in_web(f'psql "{uri}" {query}')
        assert done.stdout.strip() == entries["username"] != "postgres", done.stderr

    kubectl.delete(BINDING, "web-db", timeout=300)
    assert "authentication failed" in in_web(f"psql '{entries['uri']}' {query}").stderr
    assert in_web("test -e /bindings || printenv DATABASE_URL").returncode == 1
