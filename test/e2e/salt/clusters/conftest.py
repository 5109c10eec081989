"""One Salt installation for all these tests, on whose minions the real kubeadm builds a cluster."""

import pytest
from kubeadm_hosts import prepare
from salt_site import MINIONS, Site


@pytest.fixture(scope="module")
def hosts(start_salt):
    # A minion that is busy on a loaded machine must not pass for a silent one.
    salt = start_salt(minions=MINIONS, master_config={"gather_job_timeout": 15})
    return salt, prepare(salt)


@pytest.fixture
def site(hosts, kubectl, operator):
    salt, repository = hosts
    kubectl.apply(salt.manifests())
    yield Site(salt, repository, kubectl, operator())
    for minion in salt.minions.values():
        minion.sh("rm -f /run/standin/fail-* /run/standin/wait-* /run/standin/unready")


@pytest.fixture
def edge(site):
    """The SaltCluster `edge`, on a cluster of cp1 and the worker. It is built once."""
    site.add_cluster("edge")
    if not site.is_built():
        site.succeed(site.bootstrap())
    return site
