"""Real packages get the verdict that the real NBI gave them."""

import csv

import pytest
from osmsim.client import COLLECTIONS, Simulator
from sim_archives import pack_directory

ORDER = list(COLLECTIONS)


@pytest.fixture
def index(shared_data):
    with (shared_data / "osm-packages.tsv").open(newline="") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


def upload(sim, shared_data, row):
    return sim.upload(row["kind"], pack_directory(shared_data / "osm-packages" / row["dir"]))


def upload_dependencies(sim, shared_data, rows, row):
    """Of the packages that share a needed id, the first accepted one, own source first."""
    if row["kind"] == "vnfd":
        return
    kind = ORDER[ORDER.index(row["kind"]) - 1]
    for name in row["dependency_ids"].split(","):
        candidates = [r for r in rows if (r["kind"], r["descriptor_id"]) == (kind, name)]
        for candidate in sorted(candidates, key=lambda r: r["source_repo"] != row["source_repo"]):
            upload_dependencies(sim, shared_data, rows, candidate)
            if upload(sim, shared_data, candidate).status in (201, 409):
                break


@pytest.mark.parametrize("release", [19, 8])
def test_each_package_gets_the_recorded_verdict(shared_data, index, release):
    rows = [row for row in index if row["nbi_verdict"].startswith(f"R{release} ")]
    verdicts = {}
    with Simulator("--release", release) as sim:
        for row in rows:
            sim.reset()
            upload_dependencies(sim, shared_data, rows, row)
            reply = upload(sim, shared_data, row)
            verdict = f"R{release} {reply.status} {reply.json().get('detail', '')}"
            verdicts[row["dir"]] = verdict.strip()
    assert rows
    assert verdicts == {row["dir"]: row["nbi_verdict"] for row in rows}
    print(f"release {release}: {len(rows)} verdicts matched")


def test_the_tree_is_accepted_in_dependency_order_only(shared_data, index):
    names = (shared_data / "osm-tree.txt").read_text().split()
    rows = sorted((r for r in index if r["dir"] in names), key=lambda r: ORDER.index(r["kind"]))
    with Simulator() as sim:
        early = [upload(sim, shared_data, row).status for row in rows if row["kind"] != "vnfd"]
        assert early == [409] * 10
        for row in rows:
            upload(sim, shared_data, row).ok()
        assert [len(sim.packages(kind)) for kind in ORDER] == [13, 9, 1]
        for row in rows:
            source = shared_data / "osm-packages" / row["dir"] / row["descriptor_file"]
            stored = sim.download(row["kind"], row["descriptor_id"], row["descriptor_file"])
            assert stored == source.read_bytes()
