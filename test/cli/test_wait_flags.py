import pytest


@pytest.mark.parametrize("command", ["provision", "deprovision", "bind", "unbind"])
def test_a_timeout_without_waiting_is_a_usage_error(lastop, command):
    for flags in ["--timeout=5s"], ["--timeout=5s", "--wait=false"]:
        done = lastop(command, "db", *flags)
        assert done.returncode == 2 and "--timeout needs --wait" in done.stderr
    assert "needs --wait" not in lastop(command, "db", "--timeout=5s", "-w").stderr
