"""An OSM whose replies never end, or are small as text and vast as trees."""

import json
import types

import pytest

from caps import MIB, endless
from harness.proxy import Proxy
from osm_samples import EXAMPLE, connection_to

LOGIN, VNFDS, NSDS = "/tokens", "/vnf_packages", "/ns_descriptors"
HEAVY = b'{"id": "x", "many": [' + b"{}," * 2 * MIB + b"{}]}"
NEEDY = json.dumps({"id": "x", "vnfd-id": [f"v{n}" for n in range(50)]}).encode()


@pytest.fixture
def plan_with(capped_lastop, osm, tmp_path):
    def run(path, chunks):
        def intercept(exchange):
            if exchange.call.path.endswith(path) and exchange.call.method != "DELETE":
                exchange.relay(chunks)

        with Proxy(osm.url) as proxy:
            proxy.intercept = intercept
            connection = connection_to(types.SimpleNamespace(port=proxy.server_port), tmp_path)
            status, text = capped_lastop("osm", "plan", EXAMPLE, "--connection", connection)
        return status, text, f"127.0.0.1:{proxy.server_port}"

    return run


CASES = {
    "endless reply": (LOGIN, lambda: endless(b'{"id": "', b"x"), "larger than 8192 KiB"),
    "heavy reply": (LOGIN, lambda: [HEAVY], "more than 16 MiB of memory"),
    "deep reply": (LOGIN, lambda: [b"[" * 100_000], "did not answer in JSON"),
    "endless list": (VNFDS, lambda: endless(b"[", b"{},"), "more than 50000 records"),
    "endless record": (VNFDS, lambda: endless(b'[{"id": "', b"x"), "larger than 64 MiB"),
    "large record": (VNFDS, lambda: [b'[{"id": "%s"}]' % (b"x" * 9 * MIB)], "larger than 8 MiB"),
    "heavy record": (VNFDS, lambda: [b"[", HEAVY, b"]"], "record 1: its JSON would take more"),
    "references": (NSDS, lambda: [b"[", b",".join([NEEDY] * 4100), b"]"], "than 200000 times"),
    "cut list": (VNFDS, lambda: [b'[{"id": "x"}, {"id'], "is not a JSON list"),
    "no list": (VNFDS, lambda: endless(b"<html>", b"x"), "is not a JSON list"),
}


@pytest.mark.parametrize(("path", "chunks", "words"), CASES.values(), ids=CASES)
def test_a_reply_far_past_a_limit_is_refused_by_its_peers_name(plan_with, path, chunks, words):
    status, text, peer = plan_with(path, chunks())
    assert status == 1 and words in text and peer in text, text


def test_a_list_of_five_thousand_large_packages_is_read(plan_with):
    records = [{"_id": f"{n}", "id": f"p{n}", "description": "x" * 4000} for n in range(5000)]
    status, text, _ = plan_with(VNFDS, [json.dumps(records, indent=4).encode()])
    assert status == 0, text
