import json
import threading

import pytest

EXPIRED = {"kind": "Status", "code": 410, "reason": "Expired", "message": "too old"}


def on_instances(call):
    return call.path.startswith("/apis/lastop.dev/v1alpha1/serviceinstances?")


def lists(proxy):
    return [call for call in proxy.calls if on_instances(call) and not call.is_watch]


def test_restarting_the_api_server_loses_no_change(cluster, operator, probe):
    running = operator(sanitizer="thread")
    probe.apply("edited", "kept")
    probe.wait("edited", "kept")

    # Frozen, it cannot have seen the changes on either side of the restart.
    with running.frozen():
        probe.apply("before")
        probe.apply("edited", plan="other")
        cluster.restart_apiserver(down=1)
        probe.apply("after")
    probe.wait("before", "edited", "after")

    cluster.restart_apiserver(down=2)
    probe.check("last")
    assert running.probe("/healthz") == 200


@pytest.mark.parametrize("form", ["status", "event"])
def test_an_expired_watch_lists_again(api_proxy, operator, probe, form):
    expire = threading.Event()

    def intercept(exchange):
        if on_instances(exchange.call) and exchange.call.is_watch and len(lists(api_proxy)) == 1:
            expire.wait()
            event = json.dumps({"type": "ERROR", "object": EXPIRED}).encode()
            exchange.answer(*((410, EXPIRED) if form == "status" else (200, event)))

    api_proxy.intercept = intercept
    operator(kubeconfig=api_proxy.kubeconfig)
    probe.apply("missed")
    assert not probe.seen()
    expire.set()
    probe.wait("missed")
    assert len(lists(api_proxy)) == 2


def test_a_watch_cut_in_mid_event_resumes_without_a_list(api_proxy, operator, probe):
    cuts = []

    def halved(exchange):
        line = next(exchange.lines())
        cuts.append(line)
        yield line[: len(line) // 2]
        raise ConnectionError

    def intercept(exchange):
        if on_instances(exchange.call) and exchange.call.is_watch and not cuts:
            exchange.relay(halved(exchange))

    api_proxy.intercept = intercept
    operator(kubeconfig=api_proxy.kubeconfig)
    probe.check("one")
    assert cuts
    assert len(lists(api_proxy)) == 1


def test_a_list_of_several_pages_is_whole_and_a_restart_writes_nothing(
    api_proxy, operator, probe, eventually
):
    def shrink_pages(exchange):
        exchange.call.path = exchange.call.path.replace("limit=500", "limit=7")

    names = [f"n{number}" for number in range(30)]
    probe.apply(*names)
    api_proxy.intercept = shrink_pages
    running = operator(kubeconfig=api_proxy.kubeconfig)
    probe.wait(*names)
    assert len(lists(api_proxy)) >= 5

    running.stop()
    api_proxy.calls.clear()
    running.start()
    runs = "controller_runtime_reconcile_total"
    eventually(lambda: running.metrics().total(runs, controller="serviceinstance") >= 30)
    assert [call for call in api_proxy.calls if call.is_write] == []


@pytest.mark.slow
def test_a_silently_dead_watch_is_replaced_within_a_minute(api_proxy, operator, probe):
    dead = []

    def intercept(exchange):
        if on_instances(exchange.call) and exchange.call.is_watch and not dead:
            dead.append(exchange.call)
            exchange.relay(iter(api_proxy.closing.wait, True))

    api_proxy.intercept = intercept
    operator(kubeconfig=api_proxy.kubeconfig)
    probe.check("one", timeout=60)
    assert dead


def test_it_starts_before_the_api_server_answers(api_proxy, operator, probe, eventually):
    api_proxy.intercept = lambda exchange: exchange.answer(503)
    running = operator(kubeconfig=api_proxy.kubeconfig, wait=False)
    eventually(lambda: running.probe("/healthz") == 200 and len(lists(api_proxy)) > 1)
    assert running.probe("/readyz") != 200

    api_proxy.intercept = lambda exchange: None
    probe.check("one")
    assert running.probe("/readyz") == 200


@pytest.mark.parametrize("status", [409, 429, 500])
def test_a_refused_status_write_is_made_again(api_proxy, operator, probe, status):
    refused = []

    def intercept(exchange):
        if exchange.call.path.endswith("/one/status") and len(refused) < 3:
            refused.append(exchange.call)
            exchange.answer(status)

    api_proxy.intercept = intercept
    operator(kubeconfig=api_proxy.kubeconfig)
    probe.check("one")
    assert len(refused) == 3
