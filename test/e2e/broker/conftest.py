import contextlib

import pytest
from broker_site import Site
from osb_platform import PARAMETERS, Platform

from harness.sweeper import Sweeper


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    """A leader and a standby, which last for the module."""
    with contextlib.ExitStack() as stack:
        stack.callback(Sweeper(cluster).sweep)
        site = Site(cluster, tmp_path_factory.mktemp("broker"), stack)
        site.start()
        site.register("stub")
        site.start(sanitizer="thread")
        yield site


@pytest.fixture(scope="module")
def platform(site):
    return Platform([replica.port for replica in site.replicas[:2]], site.authority)


@pytest.fixture(scope="module")
def stub(site):
    return site.offered("stub")


@pytest.fixture(scope="module")
def ready(request, platform, stub):
    """Instances that are provisioned side by side. The module's READY gives each one's plan."""
    instances = {name: platform.instance(stub, plan) for name, plan in request.module.READY.items()}
    for instance in instances.values():
        assert instance.put(parameters=PARAMETERS).status == 202
    for instance in instances.values():
        instance.ends()
    return instances
