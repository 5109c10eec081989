"""The table of orphan mitigation: each row, for each of the five actions."""

import pytest
from broker_front import answer
from catalog_support import ready, resource

ACTIONS = {
    "provision": "PUT",
    "bind": "PUT",
    "update": "PATCH",
    "deprovision": "DELETE",
    "unbind": "DELETE",
}
CREATES, DELETES = {"provision", "bind"}, {"deprovision", "unbind"}

# The reply, and the actions for which it calls for mitigation. The broker has done the work unless
# it refuses; the reply to a DELETE is always a lie, so that one is left to do.
ROWS = {
    "200": ((200, {}), set()),
    "200-malformed": ((200, b"{"), set()),
    "201": ((201, {}), set()),
    "202": ("the broker's own", set()),
    "201-malformed": ((201, b"[]"), CREATES),
    "202-malformed": ((202, {"operation": 7}), CREATES),
    "204": ((204, b""), CREATES | DELETES),
    "408": ((408, {}), set()),
    "400": ((400, {}), set()),
    "500": ((500, {}), CREATES | DELETES),
    "timeout": ("silence", CREATES),
    "failed": ("a poll that says failed", CREATES | DELETES),
}
SUCCESSES = {"200", "201", "202"}
CELLS = [(row, action) for row in ROWS for action in ACTIONS]


def name_of(row, action):
    return f"cell-{row}-{action}"


def subject_of(row, action):
    return name_of(row, action) + "/binding" * action.endswith("bind")


def arrange(front, row, action):
    subject, verb = subject_of(row, action), ACTIONS[action]
    if row == "timeout":
        front.lie(subject, verb, front.silence)
    elif row == "failed":
        front.lie(subject, verb, answer(202, landed=verb != "DELETE"))
        front.lie(
            subject, f"POLL {verb}", answer(200, {"state": "failed", "description": "no room"})
        )
    elif row != "202":
        status, body = ROWS[row][0]
        landed = row in SUCCESSES or (verb != "DELETE" and status // 100 != 4)
        front.lie(subject, verb, answer(status, body, landed=landed))


@pytest.fixture(scope="module")
def outcomes(site, front, broker):
    """Runs all the cells side by side. Gives what is left of their resources, by subject."""
    # A broker that has timed out gets one request at a time, so each such cell has its own.
    site.create(broker("main"), *(broker(action, requestTimeout="8s") for action in ACTIONS))
    site.settle("servicebrokers", "")
    offerings = {
        item["spec"]["brokerRef"]["name"]: name
        for name, item in site.settle("serviceofferings", "").items()
        if "brokerRef" in item["spec"]
    }

    resources = []
    for row, action in CELLS:
        arrange(front, row, action)
        name = name_of(row, action)
        spec = {
            "offering": offerings[action if row == "timeout" else "main"],
            "plan": "small" if row == "202" else "instant",
            "parameters": {"zone": "north"},
        }
        resources.append(resource("ServiceInstance", name, **spec))
        if action.endswith("bind"):
            resources.append(resource("ServiceBinding", name, instanceRef={"name": name}))
    site.create(*resources)
    site.settle("serviceinstances", "cell-")
    site.settle("servicebindings", "cell-")

    def names(action):
        return [name_of(row, action) for row in ROWS]

    patch = '--patch={"spec": {"parameters": {"size": 2}}}'
    site.kubectl("delete", "serviceinstances", *names("deprovision"), "--wait=false")
    site.kubectl("delete", "servicebindings", *names("unbind"), "--wait=false")
    site.kubectl("patch", "serviceinstances", *names("update"), "--type=merge", patch)
    bindings = site.settle("servicebindings", "cell-")
    return site.settle("serviceinstances", "cell-") | {
        f"{name}/binding": item for name, item in bindings.items()
    }


@pytest.mark.parametrize(("row", "action"), CELLS)
def test_mitigation_follows_the_table(front, outcomes, row, action):
    subject, mitigated = subject_of(row, action), action in ROWS[row][1]
    item = outcomes.get(subject)
    assert len(front.seen(subject, "DELETE")) == (action in DELETES) + mitigated
    if mitigated:
        assert front.seen(subject, "PUT")[0].path.split("/")[-1] not in front.things()

    if action in DELETES and (mitigated or row in SUCCESSES):
        assert not item
    else:
        operation = item["status"]["lastOperation"]
        state = "Succeeded" if row in SUCCESSES else "Failed"
        assert (operation["type"], operation["state"]) == (action, state)
    if action == "bind":
        assert ready(outcomes[name_of(row, action)])["status"] == "True"
    if item and row == "failed":
        assert "no room" in ready(item)["message"]


def test_mitigation_goes_on_until_it_succeeds_or_is_called_off(site, front, outcomes):
    spec = outcomes[name_of("200", "provision")]["spec"]
    for name, refusals in (("stubborn", 2), ("hopeless", 99)):
        front.lie(name, "PUT", answer(500, {"description": "out of disks"}, landed=True))
        front.lie(name, "DELETE", *[answer(503)] * refusals)
        site.create(resource("ServiceInstance", name, **spec))

    site.says("serviceinstance", "hopeless", "HTTP 503", "OrphanMitigation")
    site.kubectl.patch("serviceinstance", "hopeless", {"spec": {"deletionPolicy": "Orphan"}})
    site.kubectl.delete("serviceinstance", "hopeless")

    identity = site.says("serviceinstance", "stubborn", "out of disks", "BrokerError")["status"][
        "id"
    ]
    assert len(front.seen("stubborn", "DELETE")) == 3
    assert identity not in front.things()
    site.poke("serviceinstance", "stubborn")
    site.is_ready("serviceinstance", "stubborn")
    assert len(front.seen("stubborn", "PUT")) == 2
