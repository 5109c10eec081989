"""Creating and binding services in the console, with the real operator and real bundle pods."""

import base64
import json
import re

import pytest
from console_bundle import bundle
from console_kit import (
    app,
    cell,
    fact,
    from_menu,
    on_step,
    panel,
    press,
    resource,
    row,
    secret_parameters,
)
from playwright.sync_api import expect

pytestmark = pytest.mark.node


class Shop:
    def __init__(self, namespace, kubectl):
        self.namespace, self.kubectl = namespace, kubectl

    def open_gate(self, kind, name):
        """Lets the pod of the running operation go on from its gate()."""
        id = self.kubectl.get(kind, name)["status"]["lastOperation"]["id"]
        self.kubectl("annotate", "pod", f"bundle-{id}", "gate=open", namespace=f"lastop-{id}")

    def given_to(self, action, instance):
        """The variables of the latest such run."""
        id = self.kubectl.get("serviceinstance", instance)["status"]["id"]
        notes = self.kubectl.list("configmaps", selector=f"run-of={id}")
        runs = sorted((json.loads(note["data"]["run"]) for note in notes), key=lambda r: r["at"])
        return [run["vars"] for run in runs if run["action"] == action][-1]


@pytest.fixture(scope="module")
def shop(cluster, new_tenant, start_operator):
    image = cluster.load_image("scripted")
    namespace, kubectl = new_tenant()
    start_operator("--controllers=catalog,services")
    slow = {"on_unbind": "say('revoking the account'); gate()"}
    kubectl.apply(
        [
            bundle("store", image),
            *(app(name) for name in ("web", "worker", "reports")),
            resource("ServiceInstance", "slow", offering="store", plan="large", parameters=slow),
            resource("ServiceInstance", "spare", offering="store", plan="large"),
        ]
    )
    return Shop(namespace, kubectl)


def test_a_row_binds_and_unbinds_while_last_binding_follows(page, console, shop):
    page.goto(console.at(f"/instances?namespace={shop.namespace}"))
    page.evaluate("window.neverReloaded = true")
    expect(cell(row(page, "slow"), "Last operation")).to_contain_text("Succeeded")
    last_binding = cell(row(page, "slow"), "Last binding")
    expect(last_binding).to_have_text("None")

    dialog = from_menu(page, "slow", "Bind")
    on_step(dialog, "Instance")
    expect(dialog.get_by_role("radio", name="Bind to an existing instance")).to_be_checked()
    dialog.get_by_label("App").select_option(label="worker (Deployment)")
    press(dialog, "Previous")
    dialog.get_by_label("On bind").fill("say('creating the account'); gate(); credentials(A='a')")
    press(dialog, "Previous")
    expect(dialog.get_by_role("radio", name="large")).to_be_checked()
    press(dialog, "Next")
    press(dialog, "Next")
    expect(dialog.get_by_label("Instance", exact=True)).to_have_value("slow")
    expect(dialog.get_by_label("App")).to_have_value("Deployment/worker")
    press(dialog, "Bind")
    expect(dialog).to_have_count(0)

    expect(last_binding).to_contain_text(re.compile("In progress.*Bind.*creating the account"))
    shop.open_gate("servicebinding", "slow-worker")
    expect(last_binding).to_contain_text(re.compile("Succeeded.*Bind"))
    shop.kubectl.wait_ready("servicebinding", "slow-worker")
    assert shop.kubectl.get("deployment", "worker")["spec"]["template"]["spec"]["volumes"]

    press(from_menu(page, "slow", "Unbind"), "Unbind")
    expect(last_binding).to_contain_text(re.compile("In progress.*Unbind.*revoking the account"))
    shop.open_gate("servicebinding", "slow-worker")
    expect(last_binding).to_contain_text(re.compile("Succeeded.*Unbind"))
    assert page.evaluate("window.neverReloaded")


def test_an_app_binds_an_existing_instance_and_deleting_that_unbinds_it(page, console, shop):
    page.goto(console.at(f"/deployments/{shop.namespace}/reports"))
    press(page, "Add a service")
    dialog = page.get_by_role("dialog")
    for choice in ("store", "large"):
        dialog.get_by_role("radio", name=choice).check()
        press(dialog, "Next")
    press(dialog, "Next")
    dialog.get_by_role("radio", name="Bind to an existing instance").check()
    dialog.get_by_label("Instance", exact=True).select_option("spare")
    press(dialog, "Bind")
    expect(cell(row(page, "spare"), "Status")).to_contain_text("Succeeded")

    row(page, "spare").get_by_role("link", name="spare", exact=True).click()
    expect(row(panel(page, "Bound apps"), "reports")).to_be_visible()
    press(page, "Delete")
    press(page.get_by_role("dialog"), "Unbind and delete")
    expect(page.get_by_text("The instance has been deleted")).to_be_visible()
    assert not shop.kubectl.get("servicebinding", "spare-reports")


def test_an_app_creates_and_binds_at_once_and_passwords_stay_in_secrets(page, console, shop):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
    page.goto(console.at(f"/deployments/{shop.namespace}/web"))
    press(page, "Add a service")
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("radio", name="store").check()
    press(dialog, "Next")
    press(dialog, "Next")
    dialog.get_by_label("PIN").fill("hush-pin")
    press(dialog, "Next")
    entered = {"Instance name": "books", "Admin password": "hush-1", "Backup key": "hush-key"}
    entered |= {"Size": "3", "On provision": "say('20%: making room'); gate()"}
    for label, value in entered.items():
        dialog.get_by_label(label).fill(value)
    press(dialog, "Create and bind")
    expect(dialog).to_have_count(0)

    expect(cell(row(page, "books"), "Instance")).to_contain_text("20%")
    shop.open_gate("serviceinstance", "books")
    expect(cell(row(page, "books"), "Status")).to_contain_text("Succeeded")
    binding = shop.kubectl.get("servicebinding", "books-web")
    assert secret_parameters(shop.kubectl, binding) == {"pin": "hush-pin"}
    given = shop.given_to("provision", "books")
    assert (given["password"], given["size"], given["database"]) == ("hush-1", 3, "app")

    page.get_by_role("link", name="books", exact=True).click()
    press(page, "Edit")
    dialog.get_by_label("Plan").select_option("large")
    expect(dialog.get_by_label("Size")).to_have_value("3")
    dialog.get_by_label("Size").fill("4")
    dialog.get_by_label("Admin password").fill("hush-2")
    press(dialog, "Save")
    expect(fact(page, "Status")).to_contain_text(re.compile("Succeeded.*Update"))
    expect(fact(page, "Plan")).to_have_text("large")

    instance = shop.kubectl.get("serviceinstance", "books")
    assert secret_parameters(shop.kubectl, instance) == {
        "password": "hush-2",
        "backup_key": "hush-key",
    }
    assert shop.given_to("update", "books")["size"] == 4
    assert shop.kubectl("get", "secrets", "-o", "name").count("/books-parameters-") == 1
    assert "hush" not in json.dumps([instance, binding, frames])
    assert base64.b64encode(b'{"backup_key":').decode()[:16] not in json.dumps(frames)
