"""A test that is marked `page(PATH)` gets a `guide` to that page."""

import contextlib

import pytest

from harness.guide import Guide
from osmsim.client import Simulator


@pytest.fixture
def guide(request, tmp_path):
    """Its kubectl leads to the test's namespace if the test has `kubectl`, and else nowhere."""
    kubectl = request.getfixturevalue("kubectl") if "kubectl" in request.fixturenames else None
    (page,) = request.node.get_closest_marker("page").args
    with contextlib.ExitStack() as stack:
        guide = Guide(page, tmp_path, stack)
        if kubectl:
            (guide.bin / "kubectl").symlink_to(kubectl.program)
            guide.env |= {"KUBECONFIG": str(kubectl.kubeconfig), "KUBECACHEDIR": str(kubectl.cache)}
        yield guide


@pytest.fixture
def osm():
    with Simulator("--stage-time", 0.05) as simulator:
        yield simulator
