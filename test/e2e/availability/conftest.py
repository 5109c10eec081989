import contextlib

import pytest
import yaml
from availability_kit import Broker, Tenant, definition

from harness.proxy import Proxy
from osmsim.client import Simulator


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def tenant(api, namespace):
    return Tenant(api, namespace)


@pytest.fixture
def osm():
    with Simulator("--stage-time", 0.05) as simulator:
        simulator.add_vim("lab")
        yield simulator


@pytest.fixture
def broker(namespace):
    """Its offering has the namespace's name."""
    with Broker(namespace) as broker:
        yield broker


@pytest.fixture
def scripted(cluster, api, sweeper):
    spec = {"image": cluster.load_image("scripted"), "definition": definition("scripted")}
    api.create("ServiceBundle", "", "scripted", spec=spec)


@pytest.fixture
def second_proxy(api, api_proxy, tmp_path):
    """Like `api_proxy`, for another operator."""
    config = yaml.safe_load(api_proxy.kubeconfig.read_text())
    with Proxy(api.server, api.trust) as proxy:
        config["clusters"][0]["cluster"] = {"server": proxy.url}
        proxy.kubeconfig = tmp_path / "second-kubeconfig"
        proxy.kubeconfig.write_text(yaml.safe_dump(config))
        yield proxy
