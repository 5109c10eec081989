import pytest


class Probe:
    """The cheapest resource to reconcile: an instance that waits for an offering."""

    def __init__(self, kubectl, eventually):
        self.kubectl, self.eventually = kubectl, eventually

    def apply(self, *names, namespace=None, **spec):
        items = [
            {
                "apiVersion": "lastop.dev/v1alpha1",
                "kind": "ServiceInstance",
                "metadata": {"name": name},
                "spec": {"offering": "absent", **spec},
            }
            for name in names
        ]
        self.kubectl.apply(items, namespace=namespace)

    def seen(self, namespace=None):
        """The names of those whose status is for their present spec."""
        return {
            item["metadata"]["name"]
            for item in self.kubectl.list("serviceinstances", namespace=namespace)
            if item["status"]["observedGeneration"] == item["metadata"]["generation"]
        }

    def wait(self, *names, namespace=None, timeout=120):
        self.eventually(lambda: set(names) <= self.seen(namespace), timeout, f"status of {names}")

    def check(self, name, **options):
        self.apply(name)
        self.wait(name, **options)


@pytest.fixture
def probe(kubectl, eventually):
    return Probe(kubectl, eventually)
