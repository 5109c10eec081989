import pytest

from osm_site import Site
from osmsim.client import Simulator


@pytest.fixture
def osm(request):
    """Takes its flags from `@pytest.mark.parametrize("osm", …, indirect=True)`."""
    with Simulator("--stage-time", 0.05, *getattr(request, "param", "").split()) as simulator:
        yield simulator


@pytest.fixture
def site(request, operator, kubectl, namespace, git_sync, osm):
    """With a running operator and the Secret `osm`. Its parameter is the sanitizer."""
    site = Site(kubectl, git_sync, osm)
    site.operator = operator(
        "--controllers=osm",
        f"--source-root={namespace}={git_sync.root}",
        sanitizer=getattr(request, "param", "address"),
    )
    site.connect()
    return site
