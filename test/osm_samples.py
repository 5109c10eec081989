"""Repositories and OSM states that the tests of OSM packages start from."""

import shutil

from harness.checkout import ROOT

EXAMPLE = ROOT / "examples" / "osm-repo"
GATEWAY = "osm-pkgs/functions/gateway_vnf"
GATEWAY_VNFD = f"{GATEWAY}/gateway_vnfd.yaml"
CLOUD_INIT = f"{GATEWAY}/cloud_init/proxy.cfg"
CACHE_VNFD = "osm-pkgs/functions/cache_knf/cache_vnfd.yaml"
EDGE_NSD = "osm-pkgs/services/edge_ns/edge_nsd.yaml"
EDGE_NST = "osm-pkgs/slices/edge_nst/edge_nst.yaml"
EXAMPLE_IDS = {"cache_knf", "gateway_vnf", "edge_ns", "gateway_ns", "edge_nst"}


def example(path):
    return (EXAMPLE / path).read_text()


def put(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def knf(id):
    return example(CACHE_VNFD).replace("id: cache_knf", f"id: {id}")


def nested_nsd(id, *inner):
    return f"nsd:\n  nsd:\n  - id: {id}\n    name: {id}\n    nested-nsd-id: [{', '.join(inner)}]\n"


def copy_real_tree(shared_data, into):
    """The 23 published packages that a real OSM accepts together."""
    for name in (shared_data / "osm-tree.txt").read_text().split():
        shutil.copytree(
            shared_data / "osm-packages" / name,
            into / "osm-pkgs" / name,
            copy_function=shutil.copyfile,
        )


def ids_in(osm):
    """Every package's id. A duplicate or an empty record fails the test."""
    records = [(kind, r["id"]) for kind in ("vnfd", "nsd", "nst") for r in osm.packages(kind)]
    assert len(records) == len(set(records))
    return {id for _, id in records}


def marks(osm, kind, id):
    return osm.package(kind, id)["_admin"]["userDefinedData"]


def instantiate(osm, nsd):
    """Creates an instance, which puts its packages in use. Returns its id."""
    body = {"nsName": nsd, "nsdId": osm.package("nsd", nsd)["_id"], "vimAccountId": osm.add_vim()}
    return osm.api("POST", "/nslcm/v1/ns_instances", body).ok().json()["id"]
