import functools

import pytest

from caps import run_capped


@pytest.fixture
def capped_lastop(tmp_path_factory):
    return functools.partial(run_capped, tmp_path_factory.mktemp("home"))
