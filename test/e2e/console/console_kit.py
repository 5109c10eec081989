"""Resources for the console to show, and ways to find things in its pages."""

import datetime
import json
import os
from pathlib import Path

from playwright.sync_api import expect

from harness.browser import axe_findings

WIDE, NARROW = {"width": 1280, "height": 800}, {"width": 380, "height": 760}


def resource(kind, name, /, status=None, **spec):
    item = {"apiVersion": "lastop.dev/v1alpha1", "kind": kind, "metadata": {"name": name}}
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
    return said | times | more


def condition(type, reason, message):
    said = {"type": type, "status": "True", "reason": reason, "message": message}
    return {"conditions": [said | {"lastTransitionTime": minutes_ago(4)}]}


def stage(kubectl, items):
    """Creates resources with the statuses that they carry. No operator may be running for them."""
    kubectl.apply([{k: v for k, v in item.items() if k != "status"} for item in items])
    manifest = {"apiVersion": "v1", "kind": "List", "items": [i for i in items if "status" in i]}
    flags = ("--server-side", "--force-conflicts", "--subresource=status", "--field-manager=test")
    kubectl("apply", *flags, "-f", "-", input=json.dumps(manifest))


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
    looks = [("light", WIDE), ("dark", NARROW), *([("dark", WIDE)] if directory else [])]
    for scheme, size in looks:
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        if directory:
            path = Path(directory) / f"{name}-{scheme}-{size['width']}.png"
            page.screenshot(path=path, full_page=not page.get_by_role("dialog").count())
        assert not axe_findings(page), f"{name}, {scheme}"
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    page.emulate_media(color_scheme="light")
    page.set_viewport_size(WIDE)
