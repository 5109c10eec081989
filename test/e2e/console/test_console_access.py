"""Who gets in, what RBAC lets them do, and what happens when a connection drops."""

import contextlib
import http.client
import json
import re
import ssl

import console_scene as scene
import pytest
import yaml
from console_kit import app, audit, cell, from_menu, press, row, set_status, stage, verbs_sent
from playwright.sync_api import expect

from harness.certificates import SelfSigned
from harness.checkout import ROOT
from harness.operator import free_port
from harness.waiting import eventually

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


class Office:
    """Two namespaces with instances, and the operator's console. It reconciles none of them."""

    def __init__(self, new_tenant, start_operator):
        (self.own, self.kubectl), (self.other, elsewhere) = new_tenant(), new_tenant()
        done = scene.operation("provision", "Succeeded", "provisioned")
        store = scene.offering("store", "Store", "A store")
        stage(self.kubectl, [store, app("web"), scene.instance("ours", "store", done)])
        stage(elsewhere, [scene.instance("theirs", "store", done)])

        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        flags = [f"--console-bind-address=127.0.0.1:{self.port}", "--console-host=console.example"]
        self.operator = start_operator("--controllers=salt", *flags, sanitizer="thread")

    def token(self, name, role=None):
        self.kubectl("create", "serviceaccount", name)
        if role:
            self.grant(name, role)
        return self.kubectl("create", "token", name).strip()

    def grant(self, name, role, binding="rolebinding"):
        subject = f"--serviceaccount={self.own}:{name}"
        self.kubectl("create", binding, f"{self.own}-{name}", f"--clusterrole={role}", subject)

    @contextlib.contextmanager
    def token_for_everywhere(self, name, role):
        token = self.token(name)
        self.grant(name, role, "clusterrolebinding")
        try:
            yield token
        finally:
            self.kubectl.delete("clusterrolebinding", f"{self.own}-{name}")

    def sign_in(self, page, token, path="/"):
        page.goto(self.url + path)
        page.get_by_label("Kubernetes token").fill(token)
        press(page, "Sign in")

    def say(self, description):
        last = scene.operation("update", "Succeeded", description)
        set_status(self.kubectl, "ServiceInstance", "ours", {"lastOperation": last})


@pytest.fixture(scope="module")
def office(new_tenant, start_operator):
    return Office(new_tenant, start_operator)


def get(port, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    connection.request("GET", path, headers=headers)
    reply = connection.getresponse()
    connection.close()
    return reply


def converse(page, token, *queries):
    """Each query's last reply on a new socket of the page, or the code that it was closed with."""
    return page.evaluate(
        """([token, queries]) => new Promise((resolve) => {
          const socket = new WebSocket(`ws://${location.host}/api/socket`);
          const replies = {};
          const send = (message) => socket.send(JSON.stringify(message));
          socket.onopen = () => send({token});
          socket.onclose = ({code}) => resolve(code);
          socket.onmessage = ({data}) => {
            const {welcome, id, error, result} = JSON.parse(data);
            if (welcome) queries.forEach((query, i) => send({id: i + 1, ...query}));
            if (error || result) replies[id] = error ?? result;
            if (Object.keys(replies).length === queries.length) resolve(Object.values(replies));
          };
        })""",
        [token, list(queries)],
    )


def start_calls(page, token, queries):
    """Leaves them running on a new socket of the page. `window.refusal` gets the first error."""
    page.evaluate(
        """([token, queries]) => {
          const socket = new WebSocket(`ws://${location.host}/api/socket`);
          socket.onopen = () => [{token}, ...queries.map((query, i) => ({id: i + 1, ...query}))]
            .forEach((message) => socket.send(JSON.stringify(message)));
          socket.onmessage = ({data}) => JSON.parse(data).error && (window.refusal ??= data);
        }""",
        [token, queries],
    )


def test_a_user_with_one_namespace_works_in_it_alone(page, office):
    office.sign_in(page, office.token("developer", "edit"))
    expect(row(page, "ours")).to_be_visible()
    assert page.url == f"{office.url}/?namespace={office.own}"
    expect(page.get_by_label("Namespace").get_by_role("option")).to_have_text(
        [office.own, "Another…"]
    )
    expect(page.get_by_text("Not shown")).to_contain_text("SaltCluster")

    page.get_by_role("link", name="Instances").click()
    dialog = from_menu(page, "ours", "Bind")
    expect(dialog.get_by_label("App")).to_have_value("Deployment/web")
    press(dialog, "Bind")
    expect(dialog).to_have_count(0)
    assert office.kubectl.get("servicebinding", "ours-web")

    page.get_by_role("link", name="Marketplace").click()
    expect(page.get_by_role("button", name="Create Store")).to_be_enabled()
    for path in (f"/instances/{office.other}/theirs", f"/instances?namespace={office.other}"):
        page.goto(office.url + path)
        expect(page.get_by_role("main")).to_contain_text(re.compile(f"no access .* {office.other}"))

    page.goto(office.url)
    expect(row(page, "ours")).to_be_visible()
    expect(page.get_by_label("Namespace").get_by_role("option")).to_have_text(
        [office.own, "Another…"]
    )

    second = page.context.new_page()
    second.goto(f"{office.url}/instances/{office.own}/ours")
    press(second, "Sign out")
    expect(page.get_by_label("Kubernetes token")).to_be_visible()
    assert page.evaluate("sessionStorage.length + document.cookie.length") == 0


def test_a_viewer_is_offered_no_change_and_can_make_none(page, office):
    token = office.token("viewer", "view")
    office.sign_in(page, token, "/instances")
    press(page, "Actions for ours")
    expect(page.get_by_role("menuitem", disabled=True)).to_have_count(4)

    subject = {"resource": "serviceinstances", "namespace": office.own, "name": "ours"}
    secret = {"resource": "secrets", "namespace": "lastop-system", "name": "any"}
    queries = [{"verb": "delete", **subject}, {"verb": "describe-parameters", **secret}]
    for reply in converse(page, token, *queries):
        assert reply["status"] == 403 and f"{office.own}:viewer" in reply["message"]


def test_create_on_all_namespaces_needs_one_that_allows_it(page, office):
    with office.token_for_everywhere("auditor", "view") as token:
        office.sign_in(page, token, "/marketplace")
        expect(page.get_by_label("Namespace")).to_have_value("")
        for section, name in {"Marketplace": "Create Store", "Instances": "Add a service"}.items():
            page.get_by_role("navigation").get_by_role("link", name=section).click()
            # It is disabled while the rights are being asked for, too, but says so.
            create = page.get_by_role("button", name=name)
            expect(create).to_have_attribute("title", re.compile("^Choose a namespace"))
            expect(create).to_be_disabled()

        subject = f"--serviceaccount={office.own}:auditor"
        role = ("rolebinding", "auditor", "--clusterrole=edit", subject)
        office.kubectl("create", *role, namespace=office.other)
        page.goto(f"{office.url}/instances?namespace={office.other}")
        expect(row(page, "theirs")).to_be_visible()
        page.goto(f"{office.url}/marketplace/store")
        press(page, "Create with plan dev")
        namespace = page.get_by_label("In namespace")
        expect(namespace).to_have_value(office.other)
        namespace.select_option(office.own)
        expect(namespace).to_have_accessible_description(re.compile("You may not create"))


def test_a_tab_works_while_others_hold_all_of_the_tokens_watches(page, office):
    token = office.token("busy", "view")
    office.sign_in(page, token, "/no/page")
    subject = {"resource": "serviceinstances", "namespace": office.own}
    [listed] = converse(page, token, {"verb": "list", **subject})
    watches = [{"verb": "watch", "from": listed["resourceVersion"], **subject}] * 50
    for _ in range(2):
        start_calls(page, token, watches)
    assert "from a user" in eventually(lambda: page.evaluate("window.refusal"))

    late = page.context.new_page()
    late.goto(f"{office.url}/instances")
    expect(row(late, "ours")).to_be_visible()
    office.say("seen without a watch")
    expect(row(late, "ours")).to_contain_text("seen without a watch")
    expect(late.get_by_text("Live", exact=True)).to_be_visible()


@pytest.mark.slow
def test_twelve_tabs_with_one_token_all_follow_a_change(page, office):
    with office.token_for_everywhere("keen", "cluster-admin") as token:
        path = f"/?q={office.own}+instance"
        office.sign_in(page, token, path)
        expect(row(page, "ours")).to_be_visible()
        tabs = [page, *(page.context.new_page() for _ in range(11))]
        for tab in tabs[1:]:
            tab.goto(office.url + path)
            expect(row(tab, "ours")).to_be_visible()
        office.say("seen by all")
        for tab in tabs:
            expect(row(tab, "ours")).to_contain_text("seen by all")
            expect(tab.get_by_text("Live", exact=True)).to_be_visible()


def test_a_hidden_tab_watches_nothing_until_it_is_shown(page, office, console):
    verbs = verbs_sent(page)
    page.add_init_script(
        "Object.defineProperty(document, 'hidden', {get: () => !window.shown, configurable: true})"
    )
    page.goto(console.at(f"/instances?namespace={office.own}"))
    expect(row(page, "ours")).to_be_visible()
    office.say("while it was hidden")
    assert "list" in verbs and "watch" not in verbs
    page.evaluate("window.shown = true; document.dispatchEvent(new Event('visibilitychange'))")
    expect(row(page, "ours")).to_contain_text("while it was hidden")


def test_a_user_with_no_rights_is_told_what_to_ask_for(page, office):
    office.sign_in(page, office.token("nobody"))
    main = page.get_by_role("main")
    expect(main).to_contain_text(f"You have no access to operations in namespace {office.own}")
    expect(main).to_contain_text(f"You are system:serviceaccount:{office.own}:nobody")
    audit(page, "no-access")

    press(page, "Choose another namespace")
    page.get_by_label("Name", exact=True).fill(office.other)
    press(page, "Show")
    expect(main).to_contain_text(f"in namespace {office.other}")
    expect(page.get_by_role("table")).to_have_count(0)

    office.kubectl.delete("serviceaccount", "nobody")
    expect(page.get_by_text("Your token is no longer valid.")).to_be_visible()


def test_a_plain_user_names_their_namespace(page, office, cluster, start_console, tmp_path):
    office.kubectl("create", "rolebinding", "person", "--clusterrole=view", "--user=person")
    admin = yaml.safe_load(cluster.kubeconfig.read_text())["users"][0]["user"]
    config = cluster.write_kubeconfig(tmp_path / "config", user=admin | {"as": "person"})
    console = start_console(kubeconfig=config)
    page.goto(console.address)
    press(page, "Choose another namespace")
    page.get_by_label("Name", exact=True).fill(office.own)
    press(page, "Show")
    expect(row(page, "ours")).to_be_visible()

    page.goto(console.at("/instances"))
    expect(row(page, "ours")).to_be_visible()


def test_a_wrong_token_gets_nothing(page, office, console):
    office.sign_in(page, "not-a-token")
    expect(page.get_by_text("Kubernetes does not accept this token.")).to_be_visible()
    audit(page, "sign-in")
    listing = {"verb": "list", "resource": "serviceinstances"}
    assert converse(page, "", listing) == 4401
    assert converse(page, "not-a-token", listing)[0]["status"] == 401

    page.goto(f"http://127.0.0.1:{console.port}/")
    expect(page.get_by_role("heading")).to_have_text("Open the full address")
    assert converse(page, console.token[:-1], listing) == 4401
    assert converse(page, console.token, listing)[0]["resourceVersion"]
    assert (
        converse(page, console.token, {"verb": "list", "resource": "secrets"})[0]["status"] == 400
    )
    page.goto(console.address)
    expect(page.get_by_role("heading", name="Operations")).to_be_visible()


def test_a_tab_gets_only_so_many_calls_at_once(page, office, console):
    page.goto(console.at("/no/page"))
    subject = {"resource": "serviceinstances", "namespace": office.own}
    # Over etcd 3.4, a watch from no version ends at once, and makes room.
    [listed] = converse(page, console.token, {"verb": "list", **subject})
    watches = [{"verb": "watch", "from": listed["resourceVersion"], **subject}] * 64
    start_calls(page, console.token, [*watches, {"verb": "list", **subject}])
    refusal = json.loads(eventually(lambda: page.evaluate("window.refusal")))
    assert (refusal["id"], refusal["error"]["status"]) == (65, 429)


def test_host_and_origin_are_checked(office, console):
    for port in (office.port, console.port):
        policy = get(port).getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert get(port, Host="other.example").status == 403
        assert get(port, "/api/socket", **UPGRADE, Origin=f"http://127.0.0.1:{port}").status == 101
        for origin in ({}, {"Origin": "http://other.example"}, {"Origin": "http://127.0.0.1:1"}):
            assert get(port, "/api/socket", **UPGRADE, **origin).status == 403
    assert get(office.port, Host="console.example").status == 200
    assert get(console.port, Host="console.example").status == 403

    tag = get(console.port, "/assets/main.js").getheader("ETag")
    assert get(console.port, "/assets/main.js", **{"If-None-Match": tag}).status == 304
    assert get(console.port, "/assets/absent.js").status == 404


def test_a_page_reconnects_and_catches_up(page, office):
    office.sign_in(page, office.token("patient", "view"), "/instances")
    last = cell(row(page, "ours"), "Last operation")
    expect(last).to_contain_text("Succeeded")
    page.evaluate("window.neverReloaded = true")

    office.operator.stop()
    expect(page.get_by_role("alert")).to_contain_text("The connection to lastop is lost")
    audit(page, "offline")
    office.say("changed in the dark")
    office.operator.start()
    expect(last).to_contain_text("changed in the dark")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert page.evaluate("window.neverReloaded")


def test_a_silent_cluster_is_shown_too(page, office, cluster, console):
    page.goto(console.at(f"/instances?namespace={office.own}"))
    expect(row(page, "ours")).to_be_visible()
    page.evaluate("""new MutationObserver(() => {
      window.said ??= document.querySelector('[role=alert]')?.textContent;
    }).observe(document.body, {childList: true, subtree: true})""")
    cluster.restart_apiserver(down=3)
    office.say("after the restart")
    expect(row(page, "ours")).to_contain_text("after the restart")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert "Kubernetes is not answering" in page.evaluate("window.said")


def test_the_console_can_be_served_over_tls(start_operator, tmp_path):
    pair, port = SelfSigned(tmp_path / "console"), free_port()
    files = [f"--console-tls-cert-file={pair.certificate}", f"--console-tls-key-file={pair.key}"]
    operator = start_operator(
        "--controllers=salt", f"--console-bind-address=127.0.0.1:{port}", *files
    )
    trust = ssl.create_default_context(cafile=pair.certificate)
    connection = http.client.HTTPSConnection("127.0.0.1", port, context=trust, timeout=60)
    connection.request("GET", "/api/settings")
    assert json.load(connection.getresponse()) == {"local": False}

    connection.sock.sendall(
        b"GET /api/socket HTTP/1.1\r\nHost: localhost\r\nOrigin: https://localhost\r\n"
        b"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        b"Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n"
    )
    with connection.sock.makefile("rb") as replies:
        assert b"s3pPLMBiTxaQ9kYGzzhZRbK+xOo=" in b"".join(iter(replies.readline, b"\r\n"))
        connection.sock.sendall(b'\x81\x8d\0\0\0\0{"token":"t"}')
        assert replies.read(16) == b'\x81\x0e{"welcome":{}}'
        operator.stop()


def test_the_overlay_leads_its_service_to_the_console(cluster):
    built = cluster.kubectl("kustomize", ROOT / "deploy/console")
    items = {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(built)}
    service, deployment = items["Service", "lastop-console"], items["Deployment", "lastop"]
    cluster.kubectl(
        "apply", "--dry-run=server", "-f", "-", input=yaml.dump_all([service, deployment])
    )

    pod = deployment["spec"]["template"]
    assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    container = pod["spec"]["containers"][0]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    port = ports[service["spec"]["ports"][0]["targetPort"]]
    assert f"--console-bind-address=:{port}" in container["args"]
