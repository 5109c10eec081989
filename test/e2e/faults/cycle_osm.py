"""Life cycles in OSM."""

from fault_run import MARK, condition

from harness.gitsync import GitSync
from osm_samples import CLOUD_INIT, EDGE_NST, EXAMPLE, GATEWAY_VNFD, ids_in, upload_example
from osmsim.client import Simulator


def connect(run):
    osm = run.stack.enter_context(Simulator("--stage-time", 0.05, "--login-delay", 0))
    login = {"url": run.proxy("osm", osm.url), "project": "admin", "user": "admin"}
    run.create("Secret", "osm", stringData={**login, "password": "admin"})
    return osm


def start_with_repository(run):
    """Returns the simulator, the git repository, and the spec that joins them."""
    osm, git = connect(run), GitSync(run.home / "git")
    git.copy_tree(EXAMPLE / "osm-pkgs", "osm-pkgs")
    run.start("--controllers=osm", f"--source-root={run.namespace}={git.root}")
    spec = {"source": {"directory": {"path": str(git.link)}}, "connectionRef": {"name": "osm"}}
    return osm, git, {**spec, "prune": True, "deletionPolicy": "Delete"}


def packages(run):
    osm, git, spec = start_with_repository(run)

    def synced(moment):
        run.ready("OsmRepository", "edge", lambda status: status.get("revision") == git.revision)
        reports = run.api.items("OsmPackage", run.namespace)
        run.note(
            moment,
            in_osm=ids_in(osm),
            reported={item["spec"]["id"]: bool(condition(item, "Ready")) for item in reports},
            file=osm.download("vnfd", "gateway_vnf", "cloud_init/proxy.cfg"),
            descriptor=osm.download("vnfd", "gateway_vnf", GATEWAY_VNFD.rpartition("/")[2]),
        )

    run.create("OsmRepository", "edge", spec=spec)
    synced("created")
    git.commit({CLOUD_INIT: "#cloud-config\n", EDGE_NST: None})
    synced("changed and pruned")
    run.remove("OsmRepository", "edge")
    run.note("gone", in_osm=ids_in(osm))
    run.api.delete("OsmPackage", run.namespace)


def start_with_packages(run):
    osm = connect(run)
    upload_example(osm)
    osm.add_vim("lab")
    run.create("Secret", "values", stringData={"key": MARK})
    run.start("--controllers=osm")
    return osm


def service_spec(replicas):
    return {
        "connectionRef": {"name": "osm"},
        "nsName": "web",
        "nsdName": "edge_ns",
        "vimAccountName": "lab",
        "kdus": [{"memberIndex": "cache", "name": "redis", "params": {"replicas": replicas}}],
        "valuesFrom": [{"secretKeyRef": {"name": "values", "key": "key"}, "targetPath": "auth"}],
    }


def network_service(run):
    osm = start_with_packages(run)

    def running(moment):
        run.ready("OsmNetworkService", "web")
        run.note(
            moment,
            instances=[(item["name"], item["nsState"]) for item in osm.instances()],
            values=[release["values"] for release in osm.releases()],
            operations=[item["lcmOperationType"] for item in osm.operations()],
        )

    run.create("OsmNetworkService", "web", spec=service_spec(1))
    running("created")
    run.patch("OsmNetworkService", "web", spec=service_spec(2))
    running("upgraded")
    run.remove("OsmNetworkService", "web")
    run.note("gone", instances=osm.instances(), releases=osm.releases())
