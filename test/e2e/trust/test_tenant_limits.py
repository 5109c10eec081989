"""What a tenant cannot reach through the operator."""

import shutil

from trust_kit import refusal

from osm_samples import EXAMPLE, connection_to, put

SERVICE = {"connectionRef": {"name": "mine"}, "nsName": "a", "nsdName": "a", "vimAccountName": "a"}
REPOSITORY = {"connectionRef": {"name": "mine"}, "source": {"directory": {"path": "/git"}}}
ORCHESTRATION = {"masterRef": {"name": "a"}, "steps": [{"name": "a", "mods": ["a"]}]}


def keys_of(*names):
    return [{"secretKeyRef": {"name": name, "key": f"k{i}"}} for i, name in enumerate(names)]


def specs_that_name(secret):
    yield "OsmRepository", REPOSITORY | {"allowedSecrets": [secret]}
    yield "OsmRepository", REPOSITORY | {"webhook": {"secretRef": {"name": secret}}}
    yield "OsmNetworkService", SERVICE | {"connectionRef": {"name": secret}}
    yield "OsmNetworkService", SERVICE | {"valuesFrom": keys_of(secret)}
    yield "SaltOrchestration", ORCHESTRATION | {"pillarFrom": keys_of(secret)}
    for before in range(8):
        sources = keys_of(*["mine"] * before, secret)
        yield "ServiceInstance", {"offering": "a", "parametersFrom": sources}


def test_each_secret_is_checked_whenever_a_spec_is_set(kubectl, api, namespace, eventually):
    kubectl("create", "role", "mine", "--verb=get", "--resource=secrets", "--resource-name=mine")
    for role in "--role=mine", "--clusterrole=lastop-edit", "--clusterrole=lastop-salt-edit":
        kubectl("create", "rolebinding", role.partition("=")[2], role, "--user=tenant")

    def create(kind, spec):
        return refusal(api, "tenant", "POST", kind, namespace, "new", spec=spec)

    for kind, spec in specs_that_name("mine"):
        eventually(lambda kind=kind, spec=spec: create(kind, spec) == "", what=str(spec))
    for kind, spec in specs_that_name("vault"):
        assert "you may not get Secret vault" in create(kind, spec), spec
    nine = keys_of(*["mine"] * 8, "vault")
    assert "more than 8" in create("OsmNetworkService", SERVICE | {"valuesFrom": nine})

    # Whoever could change the address alone would be sent the password.
    spec = {"url": "https://salt.invalid", "secretRef": {"name": "vault"}}
    api.create("SaltMaster", namespace, "theirs", spec=spec)

    def change(**fields):
        return refusal(api, "tenant", "PATCH", "SaltMaster", namespace, "theirs", **fields)

    assert "you may not get Secret vault" in change(spec={"url": "https://tenant.invalid"})
    assert change(metadata={"annotations": {"lastop.dev/reconcile-at": "now"}}) == ""


def test_the_stock_roles_gain_neither_salt_nor_the_catalog(api, eventually):
    def resources(role):
        rules = api.request("GET", f"/apis/rbac.authorization.k8s.io/v1/clusterroles/{role}")[
            "rules"
        ]
        return {
            name
            for rule in rules
            if "lastop.dev" in rule["apiGroups"]
            for name in rule["resources"]
        }

    wanted = {"osmnetworkservices", "osmpackages", "osmrepositories"}
    wanted |= {"servicebindings", "serviceinstances"}
    for role in "view", "edit", "admin":
        eventually(lambda role=role: resources(role) == wanted, what=role)
    for kind in "ServiceBundle", "ServiceBroker", "ServiceOffering":
        assert "cannot create resource" in refusal(api, "tenant", "POST", kind, "", "new")


def test_another_namespaces_files_and_secrets_are_out_of_reach(
    estate, api, new_namespace, operator, osm, tmp_path
):
    other = new_namespace()
    login = {"url": osm.url, "project": "admin", "user": "admin", "password": "admin"}
    api.create("Secret", other, "theirs", stringData=login)
    estate.secret("osm", login)
    # One root's name begins with the other's.
    own, theirs = tmp_path / "git", shutil.copytree(EXAMPLE, tmp_path / "git-other")
    shutil.copytree(EXAMPLE, own / "plain")
    connection = connection_to(osm, shutil.copytree(EXAMPLE, own / "with-file"))
    put(connection.parent, {"osm_ops_config.yaml": f"connectionFile: {connection.name}\n"})
    (own / "ops").mkdir()
    put(theirs, {"their.osmops.yaml": "kind: NsInstance\n"})
    (own / "ops/a.osmops.yaml").symlink_to(theirs / "their.osmops.yaml")

    def at(path):
        return {"directory": {"path": str(path)}}

    estate.repository("root", "--source-root", at(theirs))
    estate.repository("dots", "outside the source", at(own / "../git-other"))
    estate.repository("ops-file", "outside the source", at(own / "ops"))
    estate.repository("by-name", "does not exist", at(own / "plain"), "theirs")
    estate.repository("by-key", "Secret", at(own / "plain"), f"{other}/theirs")
    estate.repository("by-path", "Secret", at(own / "plain"), f"../../{other}/secrets/theirs")
    estate.repository("by-file", "does not exist", at(own / "with-file"), "absent")
    roots = f"--source-root={estate.namespace}={own}", f"--source-root={other}={theirs}"
    operator("--controllers=osm", *roots)
    estate.settle()
    assert osm.writes() == []
