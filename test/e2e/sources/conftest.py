import tempfile

import pytest
from sources_fleet import Fleet

from harness.checkout import need_packages
from harness.gitserver import run, serve_http


@pytest.fixture(scope="session")
def git_tools():
    need_packages("git", "gpg", "gpg-agent", "openssh-client", "openssl")


@pytest.fixture
def idle_fleet(git_tools, kubectl, osm, tmp_path_factory):
    with serve_http(tmp_path_factory.mktemp("upstreams")) as http:
        fleet = Fleet(kubectl, osm, http)
        fleet.connect()
        yield fleet


@pytest.fixture
def fleet(request, idle_fleet, operator):
    """Its parameter is the sanitizer."""
    sanitizer = getattr(request, "param", "address")
    idle_fleet.operator = operator("--controllers=osm", "--log-level=debug", sanitizer=sanitizer)
    return idle_fleet


@pytest.fixture
def gpg(git_tools):
    # The agent's socket needs a short path.
    with tempfile.TemporaryDirectory() as home:
        yield {"GNUPGHOME": home}
        run("gpgconf", "--kill", "gpg-agent", env={"GNUPGHOME": home})
