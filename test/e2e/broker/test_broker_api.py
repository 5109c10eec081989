"""The broker API, served. Requests go to the leader and the standby in turn."""

import base64
import concurrent.futures
import dataclasses
import json
import shutil
import socket
import ssl
import threading

import pytest
import yaml
from broker_site import HOOKS, definition
from osb_platform import PASSWORD, Platform, basic, plan_id

from harness.bundles import buildah
from harness.certificates import SelfSigned
from harness.checkout import ROOT

BUSY = (422, "ConcurrencyError")
ASYNC_REQUIRED = (422, "AsyncRequired")
PARAMETERS = {"size": 2, "key": "t0p-secret"}


def identity(platform, **who):
    value = base64.b64encode(json.dumps(who).encode()).decode()
    return {"X-Broker-API-Originating-Identity": f"{platform} {value}"}


@pytest.fixture(scope="module")
def ready(site, platform, stub):
    """Instances that are provisioned side by side, each for the test that is named after it."""
    plans = dict.fromkeys(["shared", "update", "failed update", "delete", "stale"], "small")
    plans |= {"for-apps": "for-apps", "unbindable": "unbindable"}
    instances = {name: platform.instance(stub, plan) for name, plan in plans.items()}
    for instance in instances.values():
        assert instance.put(parameters=PARAMETERS).status == 202
    for instance in instances.values():
        instance.ends()
    return instances


def test_the_catalog_describes_a_bundle(platform, stub):
    plans = {plan["name"]: plan for plan in stub["plans"]}
    assert (stub["description"], stub["tags"]) == ("A stub", ["test"])
    assert stub["metadata"]["displayName"] == "Stub"
    for flag in ("bindable", "plan_updateable", "instances_retrievable", "bindings_retrievable"):
        assert stub[flag] is True
    assert (plans["small"]["free"], plans["large"]["free"]) == (True, False)
    assert (plans["small"]["plan_updateable"], plans["large"]["plan_updateable"]) == (True, False)
    assert (plans["small"]["bindable"], plans["unbindable"]["bindable"]) == (True, False)
    assert all(plan["id"] and plan["description"] for plan in plans.values())

    schemas = plans["small"]["schemas"]
    hooks = {"on_bind", *(hook["name"] for hook in HOOKS)}
    for schema, names in [
        (schemas["service_instance"]["create"], {"size", "note", "zone", "key"}),
        (schemas["service_instance"]["update"], {"size", "note"}),
        (schemas["service_binding"]["create"], {"role"}),
    ]:
        assert "draft-04" in schema["parameters"]["$schema"]
        assert schema["parameters"]["properties"].keys() - hooks == names
    form = plans["small"]["metadata"]["schemas"]["service_instance"]["create"]
    assert form["openshift_form_definition"][:3] == [
        "size",
        {"type": "fieldset", "title": "More", "items": ["note", "zone"]},
        {"key": "key", "type": "password"},
    ]

    tag = platform("GET", "/v2/catalog").headers["ETag"]
    assert platform("GET", "/v2/catalog", headers={"If-None-Match": tag}).status == 304


def test_the_administrator_selects_bundles_and_their_ids_survive(site, platform, eventually):
    site.register("other")
    before = site.offered("other")
    site.register("other", labels={"private": "yes"})
    eventually(lambda: all("other" not in r.platform.services() for r in site.replicas[:2]))
    platform.instance(before, "small").put().refuses(400, "not in the catalog")

    site.kubectl.delete("servicebundle", "other")
    eventually(lambda: "other" not in site.kubectl("get", "serviceofferings", "-o", "name"))
    site.register("other")
    assert site.offered("other") == before

    site.register("twin", definition=definition("other"))
    eventually(lambda: len(platform("GET", "/v2/catalog").body["services"]) == 3)
    eventually(lambda: len(platform.services()) == 3, what="names that differ")
    site.kubectl("delete", "servicebundle", "other", "twin")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": None}, 401),
        ({"Authorization": basic("platform", "wrong")}, 401),
        ({"Authorization": basic("other", PASSWORD)}, 401),
        ({"Authorization": basic("platform", PASSWORD + "\0")}, 401),
        ({"Authorization": "Bearer x"}, 401),
        ({"X-Broker-API-Version": None}, 400),
        ({"X-Broker-API-Version": "3.0"}, 412),
        ({"X-Broker-API-Version": "2"}, 412),
        ({"X-Broker-API-Version": "2.0"}, 200),
        ({"X-Broker-API-Version": "2.99"}, 200),
    ],
)
def test_headers_are_checked(platform, headers, status):
    reply = platform(
        "GET", "/v2/catalog", headers=headers | {"X-Broker-API-Request-Identity": "r1"}
    )
    assert reply.status == status
    assert reply.headers["X-Broker-API-Request-Identity"] == "r1"
    assert ("WWW-Authenticate" in reply.headers) == (status == 401)


def test_a_refused_provision_changes_nothing(site, platform, stub):
    instance = platform.instance(stub, "small")
    closed = site.new_namespace()
    for fields, words in [
        ({"service_id": None}, "service_id is missing"),
        ({"plan_id": None}, "plan_id is missing"),
        ({"plan_id": 7}, "plan_id must be a string"),
        ({"service_id": "nope"}, "not in the catalog"),
        ({"plan_id": "nope"}, "not a plan of stub"),
        ({"plan_id": plan_id(stub, "limited")}, "not open to namespace"),
        ({"parameters": []}, "parameters must be an object"),
        ({"parameters": {"size": 10}}, "size"),
        ({"parameters": {"colour": "red"}}, "colour"),
        ({"parameters": {"note": "{{ 6 * 7 }}"}}, "note"),
        *(
            ({"context": {"namespace": name}}, "is not open to this broker")
            for name in (closed, "absent", "kube-system", "lastop-system", "a/../b")
        ),
    ]:
        instance.put(**fields).refuses(400, words)
    for body in ("", "{", "[]", "[" * 100_000, b"\xff"):
        platform("PUT", instance.path, body).refuses(400, "the body")
    instance.put(parameters={"note": "x" * 300_000}).refuses(413, "larger than 262144 bytes")

    assert instance.put(polls=False, parameters=PARAMETERS).outcome == ASYNC_REQUIRED
    conflict = instance.put(maintenance_info={"version": "0.9.0"})
    assert conflict.outcome == (422, "MaintenanceInfoConflict")
    assert (site.resource(instance), site.parameter_secrets(instance)) == (None, [])

    for id in ("x" * 1025, "bell\a"):
        platform.instance(stub, "small", id).put().refuses(400, "an id must be")
    assert platform.instance(stub, "small", "line\nbreak").put().status == 400


def test_what_is_unknown(platform, stub, ready):
    instance, binding = platform.instance(stub, "small"), ready["shared"].binding()
    for thing in (instance, binding, instance.binding()):
        assert (thing.get().status, thing.poll().status) == (404, 404)
        assert thing.poll(operation="apply-00000000-1").status == 404
        assert (thing.delete().status, thing.delete().body) == (410, {})
        thing.delete(plan_id=None).refuses(400, "plan_id is missing")
    instance.patch().refuses(400, "not known")
    instance.binding().put().refuses(400, "not known")
    assert platform("GET", "/v2/other").status == 404
    assert platform("POST", instance.path, {}).status == 405
    assert platform("PUT", f"{instance.path}/service_bindings/", instance.ids).status == 404


def test_provision(site, platform, stub):
    instance = platform.instance(stub, "small")
    site.script(instance, provision="hold")
    first = instance.put(parameters=PARAMETERS, unknown_field=1)
    assert first.status == 202
    assert instance.poll().body["state"] == "in progress"
    instance.reaches("60%: provision")
    assert int(instance.poll().headers["Retry-After"]) > 0
    assert instance.poll(operation=None).body == instance.poll().body

    repeat = instance.put(parameters=PARAMETERS)
    assert (repeat.status, repeat.body) == (202, first.body)
    assert instance.put(parameters=PARAMETERS, polls=False).outcome == ASYNC_REQUIRED
    assert instance.get().status == 404
    for reply in (instance.patch(), instance.delete(), instance.binding().put()):
        assert reply.outcome == BUSY

    site.script(instance, provision="go")
    instance.ends()
    dashboard = {"dashboard_url": "https://stub.example/"}
    repeat = instance.put(parameters=PARAMETERS, polls=False)
    assert (repeat.status, repeat.body) == (200, dashboard)
    assert instance.get().body == {
        **instance.ids,
        **dashboard,
        "parameters": {"size": 2},
        "maintenance_info": stub["plans"][0]["maintenance_info"],
    }

    resource, [secret] = site.resource(instance), site.parameter_secrets(instance)
    assert resource["spec"]["externalID"] == instance.id
    assert secret["metadata"]["ownerReferences"][0]["uid"] == resource["metadata"]["uid"]
    assert secret["immutable"]
    assert "t0p-secret" not in json.dumps(resource) + "".join(r.logs() for r in site.replicas)


def test_the_same_id_with_other_attributes_conflicts(stub, ready):
    for name, fields in {
        "service_id": {"service_id": "other"},
        "plan_id": {"plan_id": plan_id(stub, "large")},
        "parameters": {"parameters": {"size": 3}},
        "space_guid": {"space_guid": "other"},
        "context.namespace": {"context": {"namespace": "other"}},
    }.items():
        ready["shared"].put(**{"parameters": PARAMETERS} | fields).refuses(409, name)


def test_racing_provisions_make_one_instance(site, platform, stub):
    instance = platform.instance(stub, "small")
    site.script(instance, provision="hold")
    sizes = [1, 2] * 6
    with concurrent.futures.ThreadPoolExecutor(len(sizes)) as pool:
        replies = list(pool.map(lambda size: instance.put(parameters={"size": size}), sizes))
    assert [reply.status for reply in replies] in ([202, 409] * 6, [409, 202] * 6)
    assert len({reply.body["operation"] for reply in replies if reply.status == 202}) == 1
    assert len(site.parameter_secrets(instance)) == 1
    site.script(instance, provision="go")


def test_a_failed_provision_can_be_repeated_and_removed(site, platform, stub):
    instance = platform.instance(stub, "small")
    site.script(instance, provision="fail")
    first = instance.put().body["operation"]
    assert "told to fail" in instance.ends("failed")
    assert instance.get().status == 404
    instance.patch().refuses(422, "provision failed")
    instance.binding().put().refuses(422, "provision failed")

    assert instance.put().body["operation"] != first
    instance.ends("failed")
    assert len(site.resource(instance)["status"]["history"]) == 1
    assert instance.delete().status == 202
    instance.goes()


def test_a_refused_update_changes_nothing(site, stub, ready):
    instance = ready["shared"]
    instance.patch(service_id=None).refuses(400, "service_id is missing")
    instance.patch(service_id="other").refuses(400, "not that of the instance")
    instance.patch(parameters={"size": "big"}).refuses(400, "size")
    instance.patch(parameters={"zone": "south"}).refuses(400, "zone")
    instance.patch(plan_id=plan_id(stub, "limited")).refuses(400, "not open to namespace")
    instance.patch(plan_id=plan_id(stub, "for-apps")).refuses(422, "cannot be changed to")
    assert instance.patch(parameters={"size": 3}, polls=False).outcome == ASYNC_REQUIRED
    conflict = instance.patch(maintenance_info={"version": "9.0.0"})
    assert conflict.outcome == (422, "MaintenanceInfoConflict")

    current = {"maintenance_info": stub["plans"][0]["maintenance_info"], **instance.ids}
    for fields in ({}, {"parameters": {"size": 2}}, {"context": {"instance_name": "x"}}, current):
        assert instance.patch(polls=False, **fields).status == 200
    assert site.resource(instance)["metadata"]["generation"] == 1


def test_update(site, stub, ready):
    instance = ready["update"]
    provision = instance.operation
    change = {"plan_id": plan_id(stub, "large"), "parameters": {"note": "hi", "size": None}}
    site.script(instance, update="hold")
    first = instance.patch(**change)
    assert first.status == 202
    assert instance.poll().body["state"] == "in progress"
    instance.reaches("60%: update")

    repeat = instance.patch(**change)
    assert (repeat.status, repeat.body) == (202, first.body)
    for reply in (instance.patch(), instance.get(), instance.delete(), instance.binding().put()):
        assert reply.outcome == BUSY
    assert instance.poll(operation=provision).body["state"] == "succeeded"

    site.script(instance, update="go")
    instance.ends()
    fetched = instance.get().body
    assert (fetched["plan_id"], fetched["parameters"]) == (change["plan_id"], {"note": "hi"})
    [secret] = site.parameter_secrets(instance)
    kept = json.loads(base64.b64decode(secret["data"]["parameters"]))
    assert kept == {"key": "t0p-secret", "note": "hi"}


def test_a_failed_update_keeps_the_instance_as_it_was(site, stub, ready):
    instance = ready["failed update"]
    site.script(instance, update="fail")
    instance.patch(plan_id=plan_id(stub, "large"), parameters={"size": 5})
    assert "told to fail" in instance.ends("failed")
    fetched = instance.get().body
    assert (fetched["plan_id"], fetched["parameters"]) == (instance.plan_id, {"size": 2})
    binding = instance.binding()
    assert binding.put().status == 202
    binding.ends()

    site.script(instance, update="go")
    instance.patch(parameters={"note": "hi"})
    assert "upgradeRequest" not in site.resource(instance)["spec"]
    instance.ends()
    fetched = instance.get().body
    assert fetched["plan_id"] == instance.plan_id
    assert fetched["parameters"] == {"size": 2, "note": "hi"}


def test_a_new_image_is_offered_as_maintenance(site, platform):
    site.register("aging")
    before = site.offered("aging")
    instance = platform.instance(before, "small")
    instance.put()
    instance.ends()

    newer = site.image.replace(":dev", ":newer")
    buildah("tag", site.image, newer)
    site.cluster.hack("load", newer)
    site.register("aging", image=newer)
    offered = site.offered("aging", lambda service: service != before)["plans"][0]
    assert instance.get().body["maintenance_info"] == before["plans"][0]["maintenance_info"]
    assert instance.patch(maintenance_info=offered["maintenance_info"]).status == 202
    instance.ends()
    assert instance.get().body["maintenance_info"] == offered["maintenance_info"]

    # As when a node has pulled the tag from a registry.
    pinned = json.dumps({"status": {"revision": f"localhost/aging@sha256:{'0' * 64}"}})
    patch = ("patch", "serviceinstance", instance.name, "--subresource=status", "--type=merge")
    site.kubectl(*patch, f"--patch={pinned}", namespace=site.namespace)
    assert instance.get().body["maintenance_info"] == offered["maintenance_info"]
    assert instance.patch(maintenance_info=offered["maintenance_info"]).status == 200


def test_a_refused_bind_changes_nothing(site, stub, ready):
    binding = ready["shared"].binding()
    binding.put(plan_id=None).refuses(400, "plan_id is missing")
    binding.put(service_id="other").refuses(400, "not that of the instance")
    binding.put(plan_id=plan_id(stub, "large")).refuses(400, "not that of the instance")
    binding.put(parameters={"role": "admin"}).refuses(400, "role")
    assert binding.put(polls=False).outcome == ASYNC_REQUIRED
    assert site.resource(binding) is None
    ready["unbindable"].binding().put().refuses(400, "not bindable")


def test_a_plan_can_require_an_app(ready):
    binding = ready["for-apps"].binding()
    assert binding.put(bind_resource={"route": "example"}).outcome == (422, "RequiresApp")
    assert binding.put(app_guid="a").status == 202
    assert binding.put(bind_resource={"app_guid": "a"}).status in (200, 202)
    binding.put(bind_resource={"app_guid": "b"}).refuses(409, "bind_resource")


def test_bind_and_unbind(site, ready):
    instance = ready["shared"]
    binding = instance.binding()
    request = {"parameters": {"role": "write"}, "headers": identity("kubernetes", username="ops")}
    site.script(binding, bind="hold", unbind="hold")
    first = binding.put(**request)
    assert (first.status, list(first.body)) == (202, ["operation"])
    binding.reaches("60%: bind")
    repeat = binding.put(**request)
    assert (repeat.status, repeat.body) == (202, first.body)
    assert (binding.get().status, binding.delete().outcome) == (404, BUSY)

    site.script(binding, bind="go")
    binding.ends()
    fetched, repeat = binding.get(), binding.put(**request)
    assert (fetched.status, repeat.status, repeat.body) == (200, 200, fetched.body)
    credentials = fetched.body["credentials"]
    assert (credentials["password"], credentials["port"]) == ("hunter2", 5432)
    given = {
        "role": "write",
        "_apb_service_instance_id": instance.id,
        "_apb_service_binding_id": binding.id,
        "_apb_last_requesting_user": "ops",
    }
    assert {name: credentials["variables"][name] for name in given} == given
    binding.put(parameters={"role": "read"}).refuses(409, "parameters")
    instance.delete().refuses(422, binding.id)

    elsewhere = ready["for-apps"].binding(binding.id)
    assert elsewhere.poll(operation=binding.operation).status == 404
    assert (elsewhere.get().status, elsewhere.delete().status) == (404, 410)
    elsewhere.put(app_guid="a").refuses(409, "in use elsewhere")

    # A poll straight after the DELETE must not say 410 while the playbook is still to run.
    assert binding.delete(polls=False).outcome == ASYNC_REQUIRED
    first = binding.delete()
    assert first.status == 202
    for reply in (binding.poll(), binding.poll(), binding.poll(operation=None)):
        assert (reply.status, reply.body["state"]) == (200, "in progress")
    binding.reaches("60%: unbind")
    assert binding.delete().body == first.body
    assert binding.put(**request).outcome == BUSY

    site.script(binding, unbind="go")
    binding.goes()
    assert (binding.poll(operation=None).status, binding.delete().status) == (410, 410)


def test_a_client_from_before_asynchronous_bindings_is_kept_waiting(site, ready):
    old = {"polls": False, "headers": {"X-Broker-API-Version": "2.13"}}
    binding = ready["shared"].binding()
    site.script(binding, bind="fail")
    binding.put(**old).refuses(500, "told to fail")
    site.script(binding, bind="go")
    made = binding.put(**old)
    assert (made.status, made.body["credentials"]["password"]) == (201, "hunter2")
    removed = binding.delete(**old)
    assert (removed.status, removed.body, site.resource(binding)) == (200, {}, None)


def test_deprovision(site, ready, eventually):
    instance = ready["delete"]
    provision = instance.operation
    assert instance.delete(polls=False).outcome == ASYNC_REQUIRED
    site.script(instance, deprovision="hold")
    first = instance.delete()
    assert first.status == 202
    instance.reaches("60%: deprovision")
    assert instance.delete().body == first.body
    for reply in (instance.put(), instance.patch(), instance.binding().put()):
        assert reply.outcome == BUSY
    assert instance.poll(operation=provision).body["state"] == "succeeded"

    site.script(instance, deprovision="fail")
    assert "told to fail" in instance.ends("failed")
    for reply in (instance.put(), instance.patch(), instance.binding().put()):
        assert reply.outcome == 422
        reply.refuses(422, "can only be deleted again")
    site.script(instance, deprovision="go")
    assert instance.delete().body != first.body
    instance.goes()
    assert (instance.poll(operation=None).status, instance.delete().status) == (410, 410)
    eventually(lambda: not site.parameter_secrets(instance))

    # The id's next use does not change the answer.
    assert dataclasses.replace(instance).put().status == 202
    assert instance.poll().status == 410


def test_what_only_waits_can_be_deleted_at_once(site, platform, stub, eventually):
    instance = platform.instance(stub, "small")
    metadata = {"name": instance.name, "labels": {"lastop.dev/origin": "broker-api"}}
    kind = {"apiVersion": "lastop.dev/v1alpha1", "kind": "ServiceInstance"}
    spec = {"offering": "withdrawn", "externalID": instance.id}
    site.kubectl.apply({**kind, "metadata": metadata, "spec": spec}, site.namespace)
    eventually(lambda: "withdrawn" in instance.poll().body["description"])
    removed = instance.delete()
    assert (removed.status, removed.body, site.resource(instance)) == (200, {}, None)


def test_a_platform_touches_only_what_came_through_the_api(site, platform, stub):
    instance = platform.instance(stub, "small")
    kind = {"apiVersion": "lastop.dev/v1alpha1", "kind": "ServiceInstance"}
    spec = {"offering": "stub", "plan": "small", "externalID": instance.id, "suspend": True}
    own = {**kind, "metadata": {"name": instance.name}, "spec": spec}
    uid = site.kubectl.apply(own, site.namespace)["metadata"]["uid"]

    assert instance.poll(operation=f"apply-{uid[:8]}-1").status == 404
    assert (instance.get().status, instance.delete().status) == (404, 410)
    assert (instance.patch().status, instance.binding().put().status) == (400, 400)
    instance.put(parameters=PARAMETERS).refuses(409, "in use elsewhere")
    assert site.resource(instance)["metadata"]["generation"] == 1
    assert site.parameter_secrets(instance) == []

    operator = site.kubectl.as_user("system:serviceaccount:lastop-system:lastop")
    refusal = operator.run("delete", "serviceinstance", instance.name, namespace=site.namespace)
    assert "only the instances and bindings of its broker API" in refusal.stderr


def test_platforms_with_and_without_namespaces(site, platform, stub):
    """Two instances as Cloud Foundry asks for them, and one as Kubernetes does."""
    target = site.new_namespace(open="yes", tier="gold")
    guids = {"organization_guid": "org-1", "space_guid": "space-1"}
    cloud_foundry = {
        **guids,
        "context": {
            "platform": "cloudfoundry",
            "space_name": "dev",
            "instance_name": "db",
            **guids,
        },
        "maintenance_info": stub["plans"][0]["maintenance_info"],
        "headers": {"X-Broker-API-Version": "2.15"} | identity("cloudfoundry", user_id="u-1"),
    }
    kubernetes = {"context": {"platform": "kubernetes", "namespace": target}}
    cases = [
        (platform.instance(stub, "small"), cloud_foundry, site.namespace, "u-1"),
        (platform.instance(stub, "small"), cloud_foundry, site.namespace, "u-1"),
        (platform.instance(stub, "limited", "Service One/é?"), kubernetes, target, ""),
    ]
    for instance, request, _, _ in cases:
        assert instance.put(**request).status == 202
    bindings = [instance.binding() for instance, *_ in cases]
    for (instance, request, _, _), binding in zip(cases, bindings, strict=True):
        instance.ends()
        assert instance.put(**request).status == 200
        assert binding.put(app_guid="app-1", headers=request.get("headers")).status == 202
    for (instance, _, namespace, user), binding in zip(cases, bindings, strict=True):
        binding.ends()
        seen = binding.get().body["credentials"]["variables"]
        assert (seen["namespace"], seen["_apb_last_requesting_user"]) == (namespace, user)
        assert site.resource(instance)["spec"]["externalID"] == instance.id


def test_polls_come_from_the_cache(site, ready):
    standby = site.replicas[1]
    instance = dataclasses.replace(ready["shared"], platform=standby.platform)

    def polls(source):
        return standby.metrics().total("lastop_broker_api_polls_total", source=source)

    before = polls("cache"), polls("live")
    assert {instance.poll().body["state"] for _ in range(5)} == {"succeeded"}
    assert (polls("cache"), polls("live")) == (before[0] + 5, before[1])


@pytest.fixture(scope="module")
def proxied(site, stub):
    """A standby whose requests to the API server pass through `.proxy`."""
    with site.proxy() as proxy:
        replica = site.start(kubeconfig=proxy.kubeconfig)
        replica.proxy = proxy
        yield replica
        replica.stop()


def test_a_replica_with_a_stale_cache_answers_correctly(site, platform, stub, ready, proxied):
    flowing = threading.Event()

    def hold_watches(exchange):
        if exchange.call.is_watch:
            flowing.wait()

    proxied.proxy.intercept = hold_watches
    proxied.proxy.cut()
    new, updated = platform.instance(stub, "small"), ready["stale"]
    try:
        site.script(new, provision="hold")
        site.script(updated, update="hold")
        assert (new.put().status, updated.patch(parameters={"size": 7}).status) == (202, 202)
        for thing in (new, updated):
            stale = dataclasses.replace(thing, platform=proxied.platform)
            assert stale.poll().body["state"] == "in progress"
            assert stale.poll(operation=None).body["state"] == "in progress"
            assert stale.delete().outcome == BUSY
    finally:
        flowing.set()
        site.script(new, provision="go")
        site.script(updated, update="go")


@pytest.mark.parametrize("lost", ["POST /secrets", "POST /serviceinstances", "PATCH /secrets"])
def test_a_lost_reply_leaves_one_instance_or_nothing(site, stub, proxied, lost):
    method, path = lost.split()
    instance = proxied.platform.instance(stub, "small")
    once = [True]

    def lose_reply(exchange):
        if exchange.call.method == method and path in exchange.call.path and once and once.pop():
            exchange.forward()
            exchange.drop()

    site.script(instance, provision="hold")
    proxied.proxy.intercept = lose_reply
    assert instance.put(parameters=PARAMETERS).status in (202, 503)
    assert not once
    assert instance.put(parameters=PARAMETERS).status == 202
    named = site.resource(instance)["spec"]["parametersFrom"][0]["secretKeyRef"]["name"]
    [secret] = site.parameter_secrets(instance)
    assert secret["metadata"]["name"] == named
    assert secret["metadata"]["ownerReferences"]
    site.script(instance, provision="go")


def test_the_delete_after_a_failed_request_removes_what_that_left(site, stub, proxied):
    def fail_creation(exchange):
        if exchange.call.method == "POST" and "/serviceinstances" in exchange.call.path:
            exchange.drop()

    proxied.proxy.intercept = fail_creation
    instance = proxied.platform.instance(stub, "small")
    assert instance.put(parameters=PARAMETERS).status == 503
    assert len(site.parameter_secrets(instance)) == 1
    assert instance.delete().status == 410
    assert site.parameter_secrets(instance) == []


def test_credentials_and_certificates_rotate(site, tmp_path, eventually):
    for name in ("username", "password", "tls.crt", "tls.key"):
        shutil.copy(site.home / name, tmp_path)
    flags = (f"--broker-credentials={tmp_path}", f"--broker-cert-dir={tmp_path}")
    replica = site.start(*flags)

    renewed = SelfSigned(tmp_path / "renewed")
    shutil.copy(renewed.certificate, tmp_path / "tls.crt")
    assert replica.platform("GET", "/v2/catalog").status == 200  # The old key is still there.
    shutil.copy(renewed.key, tmp_path / "tls.key")
    with pytest.raises(ssl.SSLCertVerificationError):
        replica.platform("GET", "/v2/catalog")

    platform = Platform([replica.port], renewed.certificate)
    (tmp_path / "password").write_text("\ufeffsaved on Windows\r\n")
    eventually(lambda: platform("GET", "/v2/catalog").status == 401)
    login = {"Authorization": basic("platform", "saved on Windows")}
    assert platform("GET", "/v2/catalog", headers=login).status == 200
    replica.stop()


def test_a_silent_client_is_dropped(site):
    replica = site.start("--broker-idle-timeout=1s")
    with socket.create_connection(("127.0.0.1", replica.port), timeout=60) as silent:
        assert silent.recv(1) == b""
    replica.stop()


def test_a_wrong_setup_is_explained(site, lastop, tmp_path):
    def refusal(*flags):
        done = lastop("run", f"--kubeconfig={site.cluster.kubeconfig}", *flags)
        assert done.returncode != 0
        return done.stderr

    address, credentials = "--broker-bind-address=127.0.0.1:0", f"--broker-credentials={site.home}"
    assert "needs --broker-credentials" in refusal(address)
    assert "needs --broker-namespace" in refusal(address, credentials)
    for flag, words in [
        ("--broker-namespace=lastop-system", "needs another"),
        (f"--broker-credentials={tmp_path}", f"{tmp_path}/username"),
        (f"--broker-cert-dir={tmp_path}", f"{tmp_path}/tls.crt"),
        ("--broker-target-selector=a in (", "target selector"),
    ]:
        assert words in refusal(address, credentials, "--broker-namespace=b", flag)


def test_the_overlay_is_valid(site, lastop):
    text = site.kubectl("kustomize", ROOT / "deploy/broker-api")
    objects = [
        item for item in yaml.safe_load_all(text) if item["kind"] in ("Deployment", "Service")
    ]
    site.kubectl("apply", "--dry-run=server", "-f", "-", input=yaml.safe_dump_all(objects))
    [pod] = [item["spec"]["template"]["spec"] for item in objects if item["kind"] == "Deployment"]
    known = lastop("run", "--help").stdout
    assert all(arg.partition("=")[0] in known for arg in pod["containers"][0]["args"])


def test_a_real_bundle_from_provision_to_deprovision(site, platform):
    image = site.cluster.load_image("postgresql")
    text = (ROOT / "contrib/bundles/postgresql/apb.yml").read_text()
    site.register("postgresql", image=image, definition=text, planLimits=[])
    service = site.offered("postgresql-apb")
    target = site.new_namespace(open="yes", **{"pod-security.kubernetes.io/enforce": "restricted"})
    instance = platform.instance(service, "small")

    def steps(thing):
        reply, seen = thing.follow()
        assert reply.status == 410 or reply.body["state"] == "succeeded", seen
        return seen

    def psql(uri, sql):
        command = ("exec", server, "--", "psql", uri, "--quiet", "-At", "-c", sql)
        done = site.kubectl.run(*command, namespace=target)
        return (done.stdout + done.stderr).strip()

    assert (
        instance.put(context={"namespace": target}, parameters={"database": "shop"}).status == 202
    )
    assert "60%: waiting for the server" in steps(instance)
    server = site.kubectl("get", "deployments", "-o", "name", namespace=target).strip()

    instance.plan_id = plan_id(service, "large")
    change = {"plan_id": instance.plan_id, "parameters": {"statement_timeout": 70}}
    assert instance.patch(**change).status == 202
    assert steps(instance)[-1] == "the database is on the plan large"

    bindings = writing, reading = instance.binding(), instance.binding()
    assert (writing.put().status, reading.put(parameters={"read_only": True}).status) == (202, 202)
    steps(writing)
    # This step is short enough to fall between two polls.
    timeline = site.resource(writing)["status"]["lastOperation"]["timeline"]
    assert "60%: creating the user" in [step["description"] for step in timeline]
    steps(reading)
    writer, reader = (binding.get().body["credentials"]["uri"] for binding in bindings)
    settings = "SELECT current_setting('work_mem'), current_setting('statement_timeout')"
    assert psql(writer, f"CREATE TABLE t AS SELECT 42; {settings}") == "16MB|70s"
    assert writer.endswith("/shop")
    assert "permission denied" in psql(reader, "DELETE FROM t")

    assert writing.delete().status == 202
    steps(writing)
    assert "authentication failed" in psql(writer, "SELECT 1")
    assert psql(reader, "TABLE t") == "42"

    assert (reading.delete().status, instance.delete().status) == (202, 202)
    assert "60%: removing the server" in steps(instance)
    assert site.kubectl.list("deployments,services,secrets", namespace=target) == []
