import json
import shutil

import pytest

from osm_samples import EXAMPLE, connection_to


@pytest.fixture
def repo(tmp_path):
    """A copy of the example repository."""
    return shutil.copytree(EXAMPLE, tmp_path / "repo")


@pytest.fixture
def plan(lastop):
    def run(directory, *flags):
        done = lastop("osm", "plan", directory, "-o", "json", *flags)
        result = json.loads(done.stdout)
        assert done.returncode == (1 if result["errors"] else 0)
        return result

    return run


@pytest.fixture
def apply(lastop, osm, repo, tmp_path):
    def run(*flags, to=osm, source=repo, status=0, password="admin"):
        to.clear_requests()
        connection = connection_to(to, tmp_path, password)
        done = lastop("osm", "apply", source, "--connection", connection, *flags)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
