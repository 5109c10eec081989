"""Resources for the console to show, and ways to find things in its pages."""

import base64
import datetime
import functools
import json
import os
from pathlib import Path

from playwright.sync_api import expect

from harness.api import Api, path_of
from harness.browser import axe_findings

WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 380, "height": 760}
# Those of axe-core's rules that a colour or a width can break, or that a hidden label can.
RULES_OF_APPEARANCE = (
    "button-name",
    "color-contrast",
    "link-in-text-block",
    "link-name",
    "scrollable-region-focusable",
    "select-name",
)


def resource(kind, name, /, status=None, **spec):
    item = {"apiVersion": "lastop.dev/v1alpha1", "kind": kind, "metadata": {"name": name}}
    if status and "lastOperation" in status:
        status = conditions_after(status["lastOperation"]) | status
    return item | {"spec": spec} | ({"status": status} if status else {})


def app(name, kind="Deployment"):
    """It runs no pod."""
    labels = {"app": name}
    pod = {"containers": [{"name": "app", "image": f"registry.example/{name}:1.4"}]}
    spec = {"replicas": 0}
    if kind == "DaemonSet":
        spec, pod["nodeSelector"] = {}, {"never": "matches"}
    spec |= {
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    metadata = {"name": name, "labels": labels}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": metadata, "spec": spec}


def minutes_ago(minutes):
    time = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(minutes=minutes)
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


def operation(type, state, description, age=3, **more):
    times = {"startedAt": minutes_ago(age + 2), "updatedAt": minutes_ago(age)}
    if state not in ("Queued", "InProgress"):
        times["finishedAt"] = times["updatedAt"]
    said = {"id": f"{type}-{age}", "type": type, "state": state, "description": description}
    reason = {"InProgress": "Running", "Succeeded": "Completed"}.get(state, state)
    return said | times | {"reason": reason, "generation": 1} | more


def condition(type, reason, message):
    """As controller/status/status.c writes them: Ready, and beside it Reconciling or Stalled."""
    said = {"reason": reason, "message": message, "lastTransitionTime": minutes_ago(4)}
    holding = {"Ready": "False"} | {type: "True"}
    conditions = [
        said | {"type": each, "status": status, "observedGeneration": 1}
        for each, status in holding.items()
    ]
    return {"conditions": conditions, "observedGeneration": 1}


def conditions_after(last):
    """As outcome_of_operation in controller/runtime/reconcile.c sets them."""
    types = {"Queued": "Reconciling", "InProgress": "Reconciling", "Succeeded": "Ready"}
    return condition(types.get(last["state"], "Stalled"), last["reason"], last["description"])


@functools.cache
def _api(kubeconfig):
    return Api(kubeconfig)


def set_status(kubectl, kind, name, status):
    """Merges it in. An operation brings its conditions, unless they are given."""
    api = _api(kubectl.kubeconfig)
    status = resource(kind, name, status)["status"]
    api.request("PATCH", f"{path_of(kind, api.namespace, name)}/status", {"status": status})


def stage(kubectl, items):
    """Creates resources with the statuses that they carry. No operator may be running for them."""
    api = _api(kubectl.kubeconfig)
    for item in items:
        api.request("POST", path_of(item["kind"], api.namespace), item)
        if "status" in item:
            set_status(kubectl, item["kind"], item["metadata"]["name"], item["status"])


def secret_parameters(kubectl, item):
    """What its one Secret gives, which it must own."""
    (source,) = item["spec"]["parametersFrom"]
    secret = kubectl.get("secret", source["secretKeyRef"]["name"])
    assert secret["metadata"]["ownerReferences"][0]["uid"] == item["metadata"]["uid"]
    return json.loads(base64.b64decode(secret["data"][source["secretKeyRef"]["key"]]))


def visit(page, path):
    """As a link would, without loading the page again."""
    # Until the links are drawn, the address may hold a token that the page has yet to take.
    expect(page.locator("nav.sections")).to_be_attached()
    page.evaluate(
        "(to) => { history.pushState(null, '', to); dispatchEvent(new Event('popstate')) }", path
    )


def verbs_sent(page):
    """A list that gains the verb of each call on the sockets that the page opens from now on."""
    verbs = []

    def note(frame):
        verbs.append(json.loads(frame).get("verb"))

    page.on("websocket", lambda socket: socket.on("framesent", note))
    return verbs


def discard(page):
    """Closes a dialog in which something has been entered."""
    page.keyboard.press("Escape")
    press(page, "Discard")


def row(scope, name):
    """The table row with a link of that name."""
    page = getattr(scope, "page", scope)
    return scope.get_by_role("row").filter(has=page.get_by_role("link", name=name, exact=True))


def cell(of_row, title):
    return of_row.locator(f"td[data-title='{title}']")


def panel(page, title):
    return page.get_by_role("region", name=title, exact=True)


def fact(scope, name):
    return scope.locator(f"dt:text-is('{name}') + dd")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def from_menu(page, instance, action):
    press(page, f"Actions for {instance}")
    page.get_by_role("menuitem", name=action, exact=True).click()
    return page.get_by_role("dialog")


def on_step(dialog, title):
    expect(dialog.locator("[aria-current=step] strong")).to_have_text(title)


def audit(page, name):
    """Checks the page as it is, light and wide and then dark and narrow: axe-core finds nothing
    serious, and nothing sticks out. LASTOP_SCREENSHOTS names a directory for pictures."""
    __tracebackhide__ = True
    expect(page.locator(".loading")).to_have_count(0)
    directory = os.environ.get("LASTOP_SCREENSHOTS")
    looks = [("light", WIDE, ()), ("dark", NARROW, RULES_OF_APPEARANCE)]
    for scheme, size, only in looks:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        if directory:
            path = Path(directory) / f"{name}-{scheme}-{size['width']}.png"
            page.screenshot(path=path, full_page=not page.get_by_role("dialog").count())
        assert not axe_findings(page, only), f"{name}, {scheme}"
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(WIDE)
