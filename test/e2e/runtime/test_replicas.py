import contextlib
import json
import re
from pathlib import Path

import pytest


def leads(operator):
    return operator.metrics().total("leader_election_master_status") == 1


def test_a_standby_is_ready_idle_and_takes_over_a_released_lease(
    operator, probe, kubectl, eventually
):
    leader = operator("--leader-elect", sanitizer="thread")
    eventually(lambda: leads(leader))
    standby = operator("--leader-elect", sanitizer="thread")
    probe.check("one")
    assert standby.metrics().total("controller_runtime_reconcile_total") == 0

    with standby.frozen():
        leader.stop()
        lease = kubectl.get("lease", "lastop", "lastop-system")
        assert lease["spec"]["holderIdentity"] == ""
    probe.check("two")
    assert leads(standby)


def test_a_running_operation_is_taken_up_before_the_backlog(api_proxy, operator, probe, kubectl):
    backlog = [f"backlog-{number}" for number in range(60)]
    probe.apply(*backlog, "running")
    last = {"id": "1", "type": "provision", "state": "InProgress"}
    patch = ("--type=merge", "--patch", json.dumps({"status": {"lastOperation": last}}))
    kubectl("patch", "serviceinstance", "running", "--subresource=status", *patch)

    operator("--concurrent=1", kubeconfig=api_proxy.kubeconfig)
    probe.wait(*backlog, "running")
    paths = [call.path.split("/") for call in api_proxy.calls if call.is_write]
    written = [path[-2] for path in paths if path[-3] == "serviceinstances"]
    assert written.index("running") < len(backlog) / 2


def test_idle_workers_end_and_new_ones_take_over(operator, probe, eventually):
    running = operator(sanitizer="thread")

    def threads():
        with contextlib.suppress(OSError):
            names = [path.read_text() for path in Path(f"/proc/{running.pid}/task").glob("*/comm")]
            return names.count("serviceinstance\n")

    # The informer's thread has the same name, cut to 15 characters.
    probe.apply(*(f"burst-{number}" for number in range(20)))
    eventually(lambda: (threads() or 0) > 1)
    eventually(lambda: threads() == 1, what="the workers to end")
    probe.check("afterwards")


@pytest.mark.slow
def test_idle_connections_are_closed_though_no_request_follows(operator, probe, eventually):
    running = operator()

    def descriptors():
        return len(list(Path(f"/proc/{running.pid}/fd").iterdir()))

    at_first = descriptors()
    probe.apply(*(f"burst-{number}" for number in range(20)))
    eventually(lambda: descriptors() > at_first)
    eventually(lambda: descriptors() <= at_first, 120, "the connections to close")


def test_a_leader_frozen_past_its_lease_sends_nothing_when_it_wakes(
    api_proxy, operator, probe, eventually
):
    leader = operator("--leader-elect", kubeconfig=api_proxy.kubeconfig)
    eventually(lambda: leads(leader))
    standby = operator("--leader-elect")

    with contextlib.ExitStack() as later:
        with leader.frozen():
            probe.check("one")
            assert leads(standby)
            # So that there is work waiting which nobody else does.
            later.enter_context(standby.frozen())
            probe.apply("two")
            api_proxy.calls.clear()
        assert leader.wait() == 1
    assert [call for call in api_proxy.calls if call.is_write] == []
    assert "lost the Lease" in leader.logs()
    probe.wait("two")


def test_shards_serve_only_their_namespaces_and_follow_labels(
    api_proxy, operator, probe, kubectl, namespace, new_namespace, eventually
):
    other = new_namespace()
    kubectl("label", "namespace", namespace, "shard=a")
    flags = ("--leader-elect", "--controllers=services", "--watch-namespace-selector")
    a = operator(*flags, "shard=a", kubeconfig=api_proxy.kubeconfig)
    b = operator(*flags, "shard=b")
    eventually(lambda: leads(a) and leads(b))

    probe.apply("theirs", namespace=other)
    probe.check("ours")
    assert not probe.seen(other)

    kubectl("label", "namespace", other, "shard=b")
    probe.wait("theirs", namespace=other)
    assert not [call for call in api_proxy.calls if other in call.path]


def test_metrics_have_controller_runtimes_names(operator, probe, eventually):
    running = operator()
    probe.check("one")
    # A run is measured after its status is written.
    runs = "controller_runtime_reconcile_time_seconds_count"
    eventually(lambda: running.metrics().total(runs, controller="serviceinstance"))
    metrics = running.metrics()
    for name in (
        "controller_runtime_active_workers",
        "controller_runtime_max_concurrent_reconciles",
        "controller_runtime_reconcile_errors_total",
        "controller_runtime_reconcile_time_seconds_bucket",
        "workqueue_adds_total",
        "workqueue_depth",
        "workqueue_queue_duration_seconds_count",
        "workqueue_unfinished_work_seconds",
        "process_cpu_seconds_total",
        "process_open_fds",
    ):
        assert name in metrics
    assert metrics["process_resident_memory_bytes"] > 2**20
    assert metrics.total("rest_client_requests_total", code="200", method="PATCH") >= 1


def test_text_logs_are_one_line_an_entry(operator):
    running = operator("--log-encoding=text")
    running.stop()
    lines = running.logs().splitlines()
    assert "starting" in lines[0]
    assert all(re.match(r"\d{4}-\d\d-\d\dT", line) for line in lines)
