"""ServiceBundles: their definitions, their registries and the administrator's rules."""

import base64
import json

import pytest
import yaml
from broker_front import answer
from catalog_support import plans_of, ready, resource

from harness import registry
from harness.checkout import ROOT
from harness.definitions import faults_by_bundle_test
from harness.proxy import Proxy
from harness.waiting import eventually

DEFINITION = """
name: NAME
plans:
  - name: dev
    updates_to: [prod]
    parameters: &parameters
      - {name: zone, type: enum, enum: [north, south], default: north, display_group: Place}
      - {name: cloud_key, type: string, required: true, display_type: password}
      - {name: nodes, title: Nodes, type: int, default: 1, maximum: 5, updatable: true}
    bind_parameters:
      - {name: role, type: string, pattern: '^[a-z]+$'}
  - {name: prod, free: false, parameters: *parameters}
"""

FAULTY = """name: faulty
plans:
  - name: good
    updates_to: [nowhere]
    parameters:
      - {name: fine, type: int}
      - {name: odd, type: colour}
      - {name: loose, type: string, pattern: '('}
      - {title: nameless}
      - {name: fine, type: string}
  - description: nameless
  - {name: broken, parameters: none}
  - name: good
  - name: last
"""


def bundle(name, **spec):
    spec = {"definition": DEFINITION.replace("NAME", name)} | spec
    return resource(
        "ServiceBundle", name, image="localhost/absent", imagePullPolicy="Never", **spec
    )


def labels(name, runtime="2"):
    encoded = base64.encodebytes(DEFINITION.replace("NAME", name).encode()).decode()
    return {"com.redhat.apb.spec": encoded, "com.redhat.apb.runtime": runtime}


def instance(name, offering, plan="dev", **parameters):
    return resource("ServiceInstance", name, offering=offering, plan=plan, parameters=parameters)


@pytest.fixture(scope="module")
def registries(tmp_path_factory):
    with registry.running(tmp_path_factory.mktemp("registry")) as registries:
        yield registries


@pytest.fixture(scope="module")
def pull_secret(site, registries):
    def make(name, password=registry.PASSWORD):
        login = {"username": registry.USER, "password": password}
        auths = dict.fromkeys((registries.basic, registries.token), login)
        return site.secret(name, {".dockerconfigjson": json.dumps({"auths": auths})})

    return make


def test_every_published_definition_gives_an_offering(site, shared_data):
    texts = {p.parent.name: p.read_text() for p in shared_data.glob("apb-specs/*/apb.yml")}
    assert len(texts) == 23
    site.create(*(bundle(f"real-{name}", definition=text) for name, text in texts.items()))
    bundles = site.settle("servicebundles", "real-")
    offerings = site.settle("serviceofferings", "real-")

    for name, text in texts.items():
        offering = offerings[bundles[f"real-{name}"]["status"]["offering"]]
        assert ready(offering)["status"] == "True"
        for source, plan in zip(
            yaml.safe_load(text)["plans"], offering["spec"]["plans"], strict=True
        ):
            assert (plan["name"], plan["free"]) == (source["name"], str(source["free"]) == "True")
            for key, which in (("parameters", "create"), ("bind_parameters", "bind")):
                names = [parameter["name"] for parameter in source.get(key) or []]
                assert [field["name"] for field in plan.get("forms", {}).get(which, [])] == names
                assert sorted(plan["schemas"][which]["properties"]) == sorted(names)

    problems = {n: b["status"]["problems"] for n, b in bundles.items() if "problems" in b["status"]}
    assert problems.keys() == {"real-aerogear-digger", "real-automation-broker"}
    assert "ANDROID_LICENSE_AGREEMENT: its default" in problems["real-aerogear-digger"][0]
    assert "cluster_service_broker_name: it has no type" in problems["real-automation-broker"][0]


def test_the_samples_are_accepted(site):
    samples = [*ROOT.glob("manifests/samples/servicebundle*")]
    samples += ROOT.glob("manifests/samples/servicebroker*")
    assert len(samples) >= 2
    site.kubectl("create", "--dry-run=server", *(f"--filename={path}" for path in samples))


def test_an_offering_keeps_what_a_form_needs_and_its_ids(site):
    site.create(bundle("form"))
    site.is_ready("servicebundle", "form")
    offering = site.offerings("form")["form"]
    dev, prod = offering["spec"]["plans"]
    assert dev["forms"] == {
        "create": [
            {"name": "zone", "group": "Place"},
            {"name": "cloud_key", "displayType": "password"},
            {"name": "nodes"},
        ],
        "update": [{"name": "nodes"}],
        "bind": [{"name": "role"}],
    }
    nodes = {"title": "Nodes", "type": "integer", "default": 1, "maximum": 5}
    assert dev["schemas"]["update"]["properties"] == {"nodes": nodes}
    assert (dev["updatesTo"], dev["free"], prod["free"]) == (["prod"], True, False)
    tenant = site.kubectl.as_user("someone")
    assert tenant.get("serviceoffering", offering["metadata"]["name"])
    assert "forbidden" in tenant.run("get", "servicebundles").stderr

    site.kubectl.delete("servicebundle", "form")
    site.is_gone("serviceoffering", offering["metadata"]["name"])
    site.create(bundle("form"))
    site.is_ready("servicebundle", "form")
    assert site.offerings("form")["form"]["spec"] == offering["spec"]


def test_a_fault_is_named_and_hides_nothing_else(site):
    site.create(bundle("faulty", definition=FAULTY), bundle("broken", definition="name: a\n\tb"))
    status = site.says("servicebundle", "faulty", "8 in", "PublishedWithProblems")["status"]
    expected = [
        "line 7: plan good, parameter odd: colour is not a type",
        "line 8: plan good, parameter loose: the pattern ( is malformed",
        "line 9: plan good, parameter without a name",
        "line 10: plan good, parameter fine: it is declared twice",
        "line 11: a plan has no name",
        "line 12: plan broken: parameters must be a list",
        "line 13: a second plan is named good",
        "plan good: updates_to names nowhere",
    ]
    for problem, start in zip(status["problems"], expected, strict=True):
        assert problem.startswith(start)
    for fault, start in zip(sorted(faults_by_bundle_test(FAULTY)), sorted(expected), strict=True):
        assert fault.startswith(start)
    plans = plans_of(site.offerings("faulty")["faulty"])
    assert list(plans) == ["good", "last"]
    assert [field["name"] for field in plans["good"]["forms"]["create"]] == ["fine", "odd", "loose"]
    site.says("servicebundle", "broken", "spec.definition: line 2", "InvalidDefinition")


def test_wrong_parameters_are_refused_by_name_before_anything_runs(site):
    cases = {
        "parameter zone must be one of: north, south": {"cloud_key": "k", "zone": "hunter2"},
        "parameter nodes must be at most 5": {"cloud_key": "k", "nodes": 6},
        "parameter nodes must be of type integer": {"cloud_key": "k", "nodes": "hunter2"},
        "parameter role_name is not declared": {"cloud_key": "k", "role_name": "hunter2"},
        "parameter cloud_key is required": {},
    }
    wrong = [instance(f"wrong-{i}", "strict", **given) for i, given in enumerate(cases.values())]
    site.create(bundle("strict"), *wrong)
    expected = {f"wrong-{i}": (text, "InvalidParameters") for i, text in enumerate(cases)}
    for item in site.all_say("serviceinstances", expected):
        status = item["status"]
        assert "lastOperation" not in status
        assert "hunter2" not in json.dumps(status)


def test_a_plan_is_kept_to_the_selected_namespaces(site):
    limits = [
        {"plans": ["prod"], "namespaceSelector": {"matchLabels": {"tier": "prod"}}},
        {
            "namespaceSelector": {
                "matchExpressions": [{"key": "banned", "operator": "DoesNotExist"}]
            }
        },
    ]
    site.create(
        bundle("limited", planLimits=limits),
        instance("limited-dev", "limited"),
        instance("limited-prod", "limited", "prod"),
    )
    # An instance that may have its plan gets as far as its parameters.
    site.says("serviceinstance", "limited-dev", "cloud_key is required")
    site.says("serviceinstance", "limited-prod", f"not open to namespace {site.namespace}")
    selector = plans_of(site.offerings("limited")["limited"])["prod"]["namespaceSelector"]
    assert [term["key"] for term in selector["matchExpressions"]] == ["tier", "banned"]

    site.kubectl("label", "namespace", site.namespace, "tier=prod")
    site.poke("serviceinstance", "limited-prod")
    site.says("serviceinstance", "limited-prod", "cloud_key is required")

    typo = [{"op": "replace", "path": "/spec/planLimits/0/plans", "value": ["prood"]}]
    site.kubectl.patch("servicebundle", "limited", typo)
    site.says(
        "servicebundle", "limited", "spec.planLimits[0]: there is no plan prood", "UnknownPlan"
    )
    site.says("serviceinstance", "limited-prod", "waiting for ServiceBundle limited")


def test_a_fixed_secret_that_is_absent_or_wrong_is_the_administrators_to_mend(site):
    rule = {"secretRef": {"namespace": site.namespace, "name": "late"}, "plans": ["prod"]}
    site.create(bundle("late", fixedParameters=[rule], interval="1s"))
    site.says("servicebundle", "late", "Secret late does not exist", "SecretUnusable")
    site.secret("late", {"nodes": "hunter2"})
    item = site.says("servicebundle", "late", "fixed parameter nodes is not of type integer")
    assert "hunter2" not in json.dumps(item)
    assert not site.offerings("late")

    site.secret("late", {"nodes": "3"})
    site.is_ready("servicebundle", "late")
    plans = plans_of(site.offerings("late")["late"])
    assert "nodes" in plans["dev"]["schemas"]["create"]["properties"]
    assert "nodes" not in json.dumps([plans["prod"]["schemas"], plans["prod"]["forms"]])
    site.kubectl.delete("servicebundle", "late")


def test_labels_are_read_from_every_kind_of_registry_and_manifest(site, registries, pull_secret):
    wanted, other = registry.image(labels("read")), registry.image({})
    docker = registry.image(labels("read"), docker=True)
    platforms = {"unknown/unknown": other, "windows/amd64": other, "linux/s390x": other}
    contents = {
        "oci": wanted,
        "docker": docker,
        "index": registry.index(platforms | {"linux/amd64": wanted, "linux/arm64": wanted}),
        "list": registry.index({"linux/ppc64le": docker}, docker=True),
    }
    for tag, content in contents.items():
        registries.push("team/db", tag, content)
    registries.push("public/db", "latest", wanted)

    plain = {"registry": {"plainHTTP": True}}
    trusted = {"registry": {"ca": registries.ca}}
    login = trusted | {"pullSecretRef": pull_secret("pull")}
    cases = [(f"{registries.open}/team/db", f":{t}", plain, c) for t, c in contents.items()] + [
        (f"{registries.open}/team/db", f":docker@{wanted.digest}", plain, wanted),
        (f"{registries.basic}/team/db", ":oci", login, wanted),
        (f"{registries.token}/team/db", ":index", login, contents["index"]),
        (f"{registries.token}/public/db", "", trusted, wanted),
        (
            f"{registries.token}/public/db",
            "",
            {"registry": {"insecureSkipTLSVerify": True}},
            wanted,
        ),
    ]
    site.create(
        *(
            resource("ServiceBundle", f"read-{i}", image=name + tag, **spec)
            for i, (name, tag, spec, _) in enumerate(cases)
        )
    )
    bundles = site.settle("servicebundles", "read-")
    for i, (name, _, _, content) in enumerate(cases):
        assert ready(bundles[f"read-{i}"])["message"] == "offers read"
        assert bundles[f"read-{i}"]["status"]["image"] == f"{name}@{content.digest}"

    assert len(registries.blob_requests) == 3
    assert not any("authorization" in headers for headers in registries.blob_requests)


def test_an_image_that_cannot_be_used_says_why(site, registries, pull_secret):
    tampered = registry.image(labels("tampered"))
    unversioned = {"com.redhat.apb.spec": labels("old")["com.redhat.apb.spec"]}
    for tag, content in {
        "good": registry.image(labels("good")),
        "one": registry.image(labels("old", runtime="1")),
        "unversioned": registry.image(unversioned),
        "outranked": registry.image(labels("new") | {"com.redhat.bundle.runtime": "3"}),
        "plain": registry.image({}),
        "garbled": registry.image(labels("x") | {"com.redhat.apb.spec": "name: x"}),
        "windows": registry.index({"windows/amd64": tampered}),
        "tampered": tampered,
    }.items():
        registries.push("bad/db", tag, content)
    config = tampered.parts[0]
    registries.blob_path(config).write_bytes(config.data.replace(b"linux", b"Linux"))

    def at(host, tag, **spec):
        access = {"plainHTTP": True} if host == registries.open else {"ca": registries.ca}
        return {"image": f"{host}/bad/db:{tag}", "registry": access} | spec

    wrong = pull_secret("wrong", "wr0ng-p4ssword")
    cases = [
        (at(registries.open, "one"), "UnsupportedRuntime", "runtime 1 bundle"),
        (at(registries.open, "unversioned"), "UnsupportedRuntime", "runtime 1 bundle"),
        (at(registries.open, "outranked"), "UnsupportedRuntime", "runtime 3"),
        (at(registries.open, "plain"), "NotABundle", "no label com.redhat.apb.spec"),
        (at(registries.open, "garbled"), "InvalidDefinition", "not base64"),
        (at(registries.open, "windows"), "ImageUnreadable", "no Linux image"),
        (at(registries.open, "tampered"), "ImageUnreadable", "another digest"),
        (at(registries.open, "absent"), "ImageUnreadable", "HTTP 404"),
        (at(registries.open, "../x"), "InvalidImage", "spec.image"),
        (at(registries.basic, "good"), "ImageUnreadable", "without a pull secret"),
        (at(registries.token, "good"), "ImageUnreadable", "without a pull secret"),
        (at(registries.basic, "good", pullSecretRef=wrong), "ImageUnreadable", "HTTP 401"),
        (at(registries.token, "good", pullSecretRef=wrong), "ImageUnreadable", "token service"),
        (at(registries.basic, "good", registry={}), "ImageUnreadable", "certificate"),
    ]
    site.create(*(resource("ServiceBundle", f"bad-{i}", **c[0]) for i, c in enumerate(cases)))
    site.all_say("servicebundles", {f"bad-{i}": (c[2], c[1]) for i, c in enumerate(cases)})
    assert "p4ssword" not in site.all_that_is_shown()
    site.kubectl(
        "delete", "servicebundle", *(f"bad-{i}" for i in range(len(cases))), "--wait=false"
    )


def test_a_manifest_is_pulled_again_only_when_its_tag_has_moved(site, registries):
    first, second = (registry.image(labels("thrifty") | {"release": n}) for n in "12")
    contents = {"tag": first, "digest": first, "headless": first, "blobless": first}
    contents["unusable"] = registry.index({"windows/amd64": first})
    for name, content in contents.items():
        registries.push(f"thrifty-{name}", "1", content)

    def intercept(exchange):
        if exchange.call.method == "HEAD" and "-headless/" in exchange.call.path:
            exchange.answer(405)
        elif "-blobless/blobs/" in exchange.call.path:
            exchange.answer(404)

    def methods(name):
        return [call.method for call in proxy.calls if f"-{name}/manifests/" in call.path]

    def follows(name, content):
        bundle = site.kubectl.get("servicebundle", f"thrifty-{name}")
        return bundle["status"].get("image", "").endswith(content.digest)

    with Proxy(f"http://{registries.open}") as proxy:
        proxy.intercept = intercept
        for name in contents:
            reference = f"@{first.digest}" if name == "digest" else ":1"
            image = f"127.0.0.1:{proxy.server_port}/thrifty-{name}{reference}"
            spec = {"image": image, "interval": "1s", "registry": {"plainHTTP": True}}
            site.create(resource("ServiceBundle", f"thrifty-{name}", **spec))
        eventually(lambda: follows("digest", first))
        site.poke("servicebundle", "thrifty-digest")
        for name in "tag", "blobless", "unusable":
            eventually(lambda name=name: len(methods(name)) >= 3)
            assert methods(name)[:3] == ["GET", "HEAD", "HEAD"]
        site.says("servicebundle", "thrifty-unusable", "no Linux image")

        for name in "tag", "headless", "unusable":
            registries.push(f"thrifty-{name}", "1", second)
        eventually(lambda: all(follows(name, second) for name in ("tag", "headless", "unusable")))
        assert methods("tag").count("GET") == 2
        assert methods("digest") == ["GET"]
        site.kubectl("delete", "servicebundle", *(f"thrifty-{n}" for n in contents), "--wait=false")


def test_a_registry_that_misleads_is_not_followed(site, registries):
    lies = {
        "/v2/looping/manifests/1": answer(307, Location="/v2/looping/manifests/1"),
        "/v2/plain/manifests/1": answer(307, Location=f"http://{registries.open}/v2/"),
        "/v2/realm/manifests/1": answer(
            401, WWW_Authenticate=f'Bearer realm="http://{registries.open}"'
        ),
        "/v2/huge/manifests/1": answer(200, b" " * (5 << 20)),
    }
    expected = {
        "looping": ("redirects more than 5 times", "ImageUnreadable"),
        "plain": ("an address without TLS", "ImageUnreadable"),
        "realm": ("an address without TLS", "ImageUnreadable"),
        "huge": ("larger than 4096 KiB", "ImageUnreadable"),
    }
    with Proxy(f"http://{registries.open}", tls=registries.tls.server()) as proxy:
        proxy.intercept = lambda exchange: lies[exchange.call.path](exchange)
        host, access = proxy.url.removeprefix("https://"), {"ca": registries.ca}
        site.create(
            *(
                resource("ServiceBundle", n, image=f"{host}/{n}:1", registry=access)
                for n in expected
            )
        )
        site.all_say("servicebundles", expected)
        site.kubectl("delete", "servicebundle", *expected, "--wait=false")


@pytest.mark.node
def test_an_instance_runs_the_digest_with_the_fixed_parameters(
    site, cluster, registries, pull_secret, tmp_path
):
    script = """case $3 in *'"cloud_key":"cl0ud-k3y"'*'"nodes":3'*) ;; *) exit 9 ;; esac
        case $3 in *south*) echo "cannot use $3" >/dev/termination-log; exit 1 ;; esac"""
    first = registry.image(labels("cloud"), script)
    pinned = f"{registries.basic}/team/cloud@{first.digest}"
    registries.push("team/cloud", "1", first)
    (tmp_path / "image.tar").write_bytes(registry.archive(first, pinned))
    cluster.hack("load", tmp_path / "image.tar")

    fixed = site.secret("cloud", {"cloud_key": "cl0ud-k3y", "nodes": "3"})
    spec = {
        "image": f"{registries.basic}/team/cloud:1",
        "registry": {"ca": registries.ca},
        "pullSecretRef": pull_secret("pull"),
        "fixedParameters": [{"secretRef": fixed}],
        "interval": "1s",
    }
    site.create(
        resource("ServiceBundle", "cloud", **spec),
        instance("cloud", "cloud"),
        instance("cloud-chatty", "cloud", zone="south"),
        instance("cloud-override", "cloud", cloud_key="mine"),
    )
    assert site.is_ready("serviceinstance", "cloud")["status"]["revision"] == pinned
    site.says("serviceinstance", "cloud-override", "cloud_key is fixed by the administrator")
    site.says("serviceinstance", "cloud-chatty", '"cloud_key":"***"')
    schema = plans_of(site.offerings("cloud")["cloud"])["dev"]["schemas"]["create"]
    assert (list(schema["properties"]), schema.get("required")) == (["zone"], None)
    assert "cl0ud-k3y" not in site.all_that_is_shown()

    # The node has only the first image, so the deprovision can succeed with no other.
    second = registry.image(labels("cloud") | {"release": "2"})
    registries.push("team/cloud", "1", second)
    eventually(lambda: site.offerings("cloud")["cloud"]["spec"]["image"].endswith(second.digest))
    site.kubectl.delete("servicebundle", "cloud")
    eventually(lambda: site.offerings("cloud")["cloud"]["spec"].get("removed"))
    site.kubectl.delete("serviceinstance", "cloud")
