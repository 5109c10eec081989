"""Every page and count says of a resource what its conditions do. No operator runs."""

import re
import shlex

import console_scene as scene
import pytest
from console_kit import (
    app,
    audit,
    cell,
    condition,
    fact,
    operation,
    panel,
    press,
    resource,
    row,
    set_status,
    stage,
    verbs_sent,
    visit,
)
from playwright.sync_api import expect

ATTENTION = "Needs attention"
QUEUED = operation("orchestrate", "Queued", "queued")
PROVISIONED = operation("provision", "Succeeded", "provisioned", 50)


def waiting(reason, message, last=None):
    return condition("Reconciling", reason, message) | ({"lastOperation": last} if last else {})


def after(type, state, description, **more):
    return {"lastOperation": operation(type, state, description, **more)}


def run(name, status, **spec):
    steps = [{"name": "unlock", "mods": ["orch.unlock"]}]
    return resource(
        "SaltOrchestration", name, status, masterRef={"name": "salt"}, steps=steps, **spec
    )


def cluster(name, status):
    spec = {"masterRef": {"name": "salt"}, "managementNode": "cp1", "provider": "kubeadm"}
    return resource("SaltCluster", name, status, **spec)


def repository(name, status, **spec):
    spec |= {"source": {"directory": {"path": "/source"}}, "connectionRef": {"name": "osm"}}
    return resource("OsmRepository", name, status, **spec)


def instance(name, status, plan="dev"):
    status = {"provisioned": True, "plan": {"name": "dev", "id": "1"}} | status
    return resource("ServiceInstance", name, status, offering="platform-pg-1f3a", plan=plan)


def binding(name, of, status, **spec):
    spec |= {"instanceRef": {"name": of}, "workload": {"kind": "Deployment", "name": "web"}}
    return resource("ServiceBinding", name, status, **spec)


def refused_action(name, **spec):
    status = after("JoinNode", "Failed", "inspect: w9 does not answer", reason="MinionSilent")
    inspect = scene.job("inspect", "Failed", "w9 does not answer") | {"reason": "MinionSilent"}
    status["runnerJobs"] = [inspect]
    return scene.action(name, "JoinNode", status, nodes=[{"minion": "w9"}], **spec)


def shown_command(page):
    """The arguments of the kubectl command on the page."""
    program, *words = shlex.split(page.get_by_role("group", name="Command").inner_text())
    assert program == "kubectl"
    return words


def cases():
    """Each resource, with its badges, words of its message, and whether it needs attention."""
    sync = operation("sync", "Succeeded", "5 packages in sync")
    retried = "finally 1 of 1: unlock: attempt 8 did not succeed"
    nodes = [scene.node("cp1"), scene.node("w1", ready=False), scene.node("w2", ready=False)]
    unprovisioned = "waiting for ServiceInstance broken to be provisioned"
    queued = {"name": "broken-web", "type": "bind", "state": "Queued", "message": unprovisioned}
    broken = after("provision", "Failed", "no quota") | {
        "provisioned": False,
        "lastBinding": queued,
    }
    reverted = after("update", "Failed", "refused") | condition("Ready", "Unchanged", "as it was")
    return [
        (
            run("lost", waiting("MasterNotReady", "SaltMaster salt does not exist", QUEUED)),
            ["Queued", ATTENTION],
            "does not exist",
            True,
        ),
        (
            run(
                "cut-off",
                waiting(
                    "MasterNotReady",
                    "salt-api does not answer",
                    operation("orchestrate", "InProgress", "step 2"),
                ),
            ),
            ["In progress", ATTENTION],
            "does not answer",
            True,
        ),
        (
            run(
                "untidy",
                after("orchestrate", "InProgress", retried, reason="FinallyFailed", progress=66),
            ),
            ["In progress", ATTENTION],
            "attempt 8",
            True,
        ),
        (
            run(
                "unaccounted",
                {"lastOperation": operation("orchestrate", "InProgress", "step 2")}
                | condition("Stalled", "JobUnaccountedFor", "the job may still run"),
            ),
            ["Stalled"],
            "may still run",
            True,
        ),
        (
            run(
                "held",
                waiting("Suspended", "spec.suspend holds step unlock back", QUEUED),
                suspend=True,
            ),
            ["Suspended"],
            "othing new will start",
            False,
        ),
        (
            run("too-late", after("orchestrate", "Succeeded", "2 changed"), cancel=True),
            ["Succeeded"],
            "It had finished before the cancel",
            False,
        ),
        (
            run(
                "later",
                after(
                    "orchestrate",
                    "Queued",
                    "waiting until 2099-01-01T00:00:00Z",
                    reason="Scheduled",
                ),
            ),
            ["Queued"],
            re.compile(r"waiting until Jan 1, 2099, 9:00:00\sAM"),
            False,
        ),
        (
            repository("gone", waiting("SourceUnavailable", "/source does not exist", sync)),
            ["Waiting", ATTENTION],
            "/source does not exist",
            True,
        ),
        (
            repository("paused", waiting("Suspended", "suspended", sync), suspend=True),
            ["Suspended"],
            "othing new will start",
            False,
        ),
        (
            cluster("ailing", condition("Ready", "Idle", "1 of 3 nodes ready") | {"nodes": nodes}),
            ["Degraded"],
            "1 of 3 nodes ready",
            True,
        ),
        (
            cluster("paris", waiting("ActionRunning", "running upgrade (UpgradeNode)")),
            ["In progress"],
            "running upgrade",
            False,
        ),
        (refused_action("unseen"), ["Failed"], "w9 does not answer", True),
        (refused_action("seen", acknowledged=True), ["Failed"], "w9 does not answer", False),
        (instance("broken", broken), ["Failed"], "no quota", True),
        (
            instance("stuck", after("update", "Failed", "no room"), "prod"),
            ["Failed"],
            "no room",
            True,
        ),
        (instance("reverted", reverted), ["Ready"], "refused", False),
        (
            binding("broken-web", "broken", waiting("WaitingForInstance", unprovisioned)),
            ["Blocked"],
            "The provision of broken failed: no quota",
            True,
        ),
    ]


PATHS = {
    "OsmRepository": "repositories",
    "SaltCluster": "clusters",
    "SaltClusterAction": "actions",
    "SaltOrchestration": "orchestrations",
    "ServiceBinding": "bindings",
    "ServiceInstance": "instances",
}


@pytest.fixture(scope="module")
def site(new_tenant):
    namespace, kubectl = new_tenant()
    offering = scene.offering("platform-pg-1f3a", "PostgreSQL", "A database")
    stage(kubectl, [offering, app("web"), app("idle"), *(item for item, *_ in cases())])
    return namespace, kubectl


@pytest.fixture(scope="module")
def workshop(site, new_tenant):
    """For the tests that change things."""
    return new_tenant()


def test_a_resource_stands_the_same_on_its_page_in_its_list_and_in_the_count(page, console, site):
    namespace, _ = site
    page.context.new_cdp_session(page).send(
        "Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"}
    )
    page.goto(console.at(f"/?namespace={namespace}&state=needs-attention"))
    troubled = {item["metadata"]["name"] for item, *_, attention in cases() if attention}
    expect(fact(page, "Need attention")).to_have_text(str(len(troubled)))
    assert set(page.locator("td[data-title=Resource] a").all_inner_texts()) == troubled
    expect(fact(page, "In progress")).to_have_text("2")
    expect(page.locator("td .badge", has_text="In progress")).to_have_count(2)
    expect(page.get_by_role("progressbar")).to_have_count(0)
    audit(page, "attention")

    for item, badges, words, _ in cases():
        name, path = item["metadata"]["name"], PATHS[item["kind"]]
        visit(page, f"/{path}/{namespace}/{name}")
        expect(page.get_by_role("heading", level=1)).to_have_text(name)
        expect(page.locator(".heading .badge")).to_have_text(badges)
        expect(page.get_by_role("main")).to_contain_text(words)
        if badges == ["Suspended"]:
            expect(page.locator("main .notice")).to_have_count(1)
            expect(panel(page, "Last operation")).not_to_contain_text(re.compile("queued", re.I))
        if path not in ("actions", "bindings"):
            visit(page, f"/{path}?namespace={namespace}")
            expect(
                row(page, name).locator("td:not([data-title='Last binding']) .badge")
            ).to_have_text(badges)


def test_a_failure_is_not_told_as_something_else(page, console, site):
    namespace, _ = site
    page.goto(console.at(f"/instances/{namespace}/stuck"))
    expect(fact(page, "Plan")).to_have_text("dev (the change to prod failed)")
    expect(fact(page, "Offering")).to_have_text("PostgreSQL")

    visit(page, f"/instances?namespace={namespace}")
    expect(cell(row(page, "broken"), "Last binding")).to_contain_text(
        re.compile("Blocked.*web.*no quota")
    )
    visit(page, f"/deployments/{namespace}/web")
    expect(cell(row(page, "broken"), "Instance")).to_contain_text("PostgreSQL")
    expect(cell(row(page, "broken"), "Message")).to_contain_text("no quota")

    visit(page, f"/actions/{namespace}/unseen")
    expect(fact(panel(page, "Runner jobs"), "Reason")).to_have_text("Minion silent")
    expect(fact(page, "Result code")).to_have_count(0)


def test_searches_and_filters_take_what_people_type(page, console, site):
    namespace, _ = site
    page.goto(console.at(f"/?namespace={namespace}&state=failed&kind=instance"))
    names = page.locator("td:is([data-title=Resource], [data-title=Name]) a")
    expect(page.get_by_label("State")).to_have_value("Failed")
    expect(page.get_by_label("Kind")).to_have_value("ServiceInstance")
    expect(names).to_have_count(3)
    visit(page, f"/?namespace={namespace}&state=shaky")
    expect(page.get_by_label("State")).to_have_value("shaky")

    for address, found in {
        f"/?q={namespace}+SaltCluster+nodes": ["ailing"],
        f"/?q={namespace}+binding+postgresql": ["broken-web"],
        f"/apps?q={namespace}+postgresql": ["web"],
        f"/apps?q={namespace}+broken": ["web"],
        f"/instances?q={namespace}+postgresql+web": ["broken"],
        f"/clusters?q={namespace}+degraded": ["ailing"],
    }.items():
        visit(page, address)
        expect(names).to_have_text(found)


def test_ready_is_not_shown_for_a_spec_that_the_operator_has_not_seen(page, console, workshop):
    namespace, kubectl = workshop
    stage(kubectl, [instance("changed", {"lastOperation": PROVISIONED})])
    page.goto(console.at(f"/instances/{namespace}/changed"))
    expect(page.locator(".heading .badge")).to_have_text("Succeeded")
    kubectl.patch("serviceinstance", "changed", {"spec": {"plan": "prod"}})
    expect(page.locator(".heading .badge")).to_have_text("Waiting")


def test_a_cancel_that_comes_too_late_says_so(page, console, workshop):
    namespace, kubectl = workshop
    stage(kubectl, [run("brief", after("orchestrate", "InProgress", "step 1"))])
    page.goto(console.at(f"/orchestrations?namespace={namespace}"))
    press(page, "Cancel brief")
    set_status(kubectl, "SaltOrchestration", "brief", after("orchestrate", "Succeeded", "done"))
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("It had finished before the cancel.")
    press(dialog, "OK")
    assert not kubectl.get("saltorchestration", "brief")["spec"].get("cancel")


def test_a_cancel_during_the_clean_up_names_the_way_out(page, console, workshop):
    namespace, kubectl = workshop
    status = after("orchestrate", "InProgress", "attempt 8", reason="FinallyFailed")
    status["stepsOutcome"] = {"state": "Failed", "reason": "StateFailed", "description": "no SLS"}
    status["runnerJobs"] = [
        scene.job("deploy", "Failed", "no SLS"),
        scene.job("unlock", "Failed", "no SLS") | {"finally": True},
    ]
    stage(kubectl, [run("untidy", status)])
    page.goto(console.at(f"/orchestrations?namespace={namespace}"))
    press(page, "Cancel untidy")
    kubectl(*shown_command(page))
    annotations = kubectl.get("saltorchestration", "untidy")["metadata"]["annotations"]
    assert annotations["lastop.dev/give-up"] == "unlock"


def test_a_binding_says_how_to_read_its_credentials(page, console, workshop):
    namespace, kubectl = workshop
    stage(kubectl, [binding("login", "any", after("bind", "Succeeded", "bound"), secretName="key")])
    kubectl("create", "secret", "generic", "key", "--from-literal=a=1", "--from-literal=b.c=2")
    page.goto(console.at(f"/bindings/{namespace}/login?namespace={namespace}"))
    assert kubectl(*shown_command(page)) == "a: 1\nb.c: 2\n"
    expect(page.get_by_label("Namespace")).to_have_value(namespace)


def test_an_order_leads_to_its_instance_whose_page_confirms_a_deletion(page, console, workshop):
    namespace, _ = workshop
    page.goto(console.at(f"/marketplace/platform-pg-1f3a?namespace={namespace}"))
    press(page, "Create with plan dev")
    dialog = page.get_by_role("dialog")
    press(dialog, "Next")
    dialog.get_by_label("Instance name").fill("ordered")
    press(dialog, "Create")
    expect(page.get_by_role("heading", level=1)).to_have_text("ordered")
    expect(page.get_by_label("Namespace")).to_have_value(namespace)

    press(page, "Delete")
    press(dialog, "Delete")
    expect(page.get_by_text("The instance has been deleted")).to_be_visible()


def test_the_dialogs_say_what_unbinding_will_do_and_to_which_app(page, console, workshop):
    namespace, kubectl = workshop
    bound = after("bind", "Succeeded", "bound")
    effects = {
        "own": "The credentials are revoked. The Secret is deleted, and web restarts without it.",
        "kept": "the credentials stay valid, and the Secret stays mounted in web.",
        "shared": "The credentials are the instance's own, so they stay valid.",
    }
    stage(
        kubectl,
        [
            instance("db", {"lastOperation": PROVISIONED}),
            binding("own", "db", bound),
            binding("kept", "db", bound, deletionPolicy="Orphan"),
            binding("shared", "db", bound | {"credentials": {"shared": True}}),
        ],
    )
    page.goto(console.at(f"/instances/{namespace}/db"))
    dialog = page.get_by_role("dialog")
    for name, effect in effects.items():
        press(page, f"Unbind {name}")
        expect(dialog).to_contain_text(effect)
        assert ("revoked" in dialog.inner_text()) == (name == "own")
        press(dialog, "Cancel")
    press(page, "Delete")
    expect(dialog).to_contain_text("This first unbinds web (binding kept), web (binding own)")
    expect(dialog).to_contain_text(effects["kept"])


def test_a_failed_unbind_is_tried_again_where_it_blocks_the_deletion(page, console, workshop):
    namespace, kubectl = workshop
    awaits = waiting(
        "WaitingForBindings", "waiting for ServiceBinding old-web to be deleted", PROVISIONED
    )
    items = [
        binding("old-web", "old", after("unbind", "Failed", "no answer")),
        instance("old", awaits),
    ]
    for item in items:
        item["metadata"]["finalizers"] = ["lastop.dev/cleanup"]
    stage(kubectl, items)
    kubectl("delete", "--wait=false", "servicebinding/old-web", "serviceinstance/old")

    verbs = verbs_sent(page)
    page.goto(console.at(f"/instances?namespace={namespace}"))
    expect(row(page, "old")).to_contain_text("The unbind of old-web failed: no answer")
    press(page, "Actions for old")
    expect(page.get_by_role("menuitem", name="Try again")).to_be_enabled()

    visit(page, f"/instances/{namespace}/old")
    expect(panel(page, "Bound apps").get_by_role("button", name="Try again")).to_be_enabled()
    audit(page, "blocked")
    again = page.get_by_role("alert").get_by_role("button", name="Try again")
    again.dblclick()
    expect(again).to_be_disabled()
    assert verbs.count("patch") == 1
    annotations = kubectl.get("servicebinding", "old-web")["metadata"]["annotations"]
    assert "lastop.dev/reconcile-at" in annotations


def test_suspend_acts_once_on_a_double_click(page, console, workshop):
    namespace, kubectl = workshop
    stage(kubectl, [repository("edge", after("sync", "Succeeded", "in sync"))])
    verbs = verbs_sent(page)
    page.goto(console.at(f"/repositories/{namespace}/edge"))
    press(page, "Suspend")
    page.get_by_role("button", name="Resume").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    # Whatever the second click sent has left before this page's list.
    visit(page, f"/clusters?namespace={namespace}")
    expect(page.get_by_text("There are no clusters")).to_be_visible()
    assert verbs.count("patch") == 1
