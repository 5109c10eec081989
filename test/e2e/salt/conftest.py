"""Real Salt. Starting it is slow, so a module's tests share it."""

import contextlib

import pytest

from harness.operator import free_port
from harness.salt import running


@pytest.fixture(scope="module")
def start_salt(tmp_path_factory):
    """Takes the options of `harness.salt.running`. What it starts ends with the module."""
    with contextlib.ExitStack() as stack:

        def start(**options):
            directory = tmp_path_factory.mktemp("salt")
            return stack.enter_context(running(directory, free_port(), **options))

        yield start
