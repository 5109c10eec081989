import json
import shutil

import pytest

from osm_samples import EXAMPLE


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
