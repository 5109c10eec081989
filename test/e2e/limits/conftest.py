import contextlib

import pytest

from caps import capped, environment


@pytest.fixture
def capped_operator(operator, tmp_path):
    def start(*flags, env=None, **options):
        caps = {"ASAN_OPTIONS": environment(tmp_path)["ASAN_OPTIONS"]}
        return stack.enter_context(capped(operator(*flags, env=caps | (env or {}), **options)))

    with contextlib.ExitStack() as stack:
        yield start
