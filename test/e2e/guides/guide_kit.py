"""What the tests of the guides share."""

from e2e.services.shop import ready
from harness.waiting import eventually


def reaches(kubectl, kind, name, reason="", **status):
    """Waits until it has this reason, or else is ready, and has these fields in its status."""
    __tracebackhide__ = True

    def check():
        item = kubectl.get(kind, name)
        assert item, "it does not exist"
        wanted = {"reason": reason} if reason else {"status": "True"}
        assert wanted.items() <= ready(item).items(), item["status"]
        assert status.items() <= item["status"].items(), item["status"]
        return item

    return eventually(check, 300, f"{kind} {name}")


def answered(kubectl, kind, name):
    """Waits until it is ready after the request in its annotation."""
    asked = kubectl.get(kind, name)["metadata"]["annotations"]["lastop.dev/reconcile-at"]
    return reaches(kubectl, kind, name, lastHandledReconcileAt=asked)
