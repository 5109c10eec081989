"""Which engine hack/cluster has kind use. Stand-ins play the three programs."""

import pytest

from harness.checkout import ScriptError, hack


@pytest.fixture
def recovered():
    """These tests need no cluster."""


def stand_ins(directory, scripts):
    """Returns the environment in which hack/cluster finds them."""
    for name, script in scripts.items():
        (directory / name).write_text(f"#!/bin/sh\n{script}\n")
        (directory / name).chmod(0o755)
    return {
        "PATH": f"{directory}:/usr/bin:/bin",
        "LASTOP_CACHE": str(directory),
        "LASTOP_CLUSTER_DRIVER": "kind",
        "KIND_EXPERIMENTAL_PROVIDER": "",
    }


@pytest.fixture
def up(tmp_path):
    def up(answering, chosen=""):
        """Returns what was printed, up to where the stand-in for kind fails."""
        scripts = {name: f"exit {int(name not in answering)}" for name in ("docker", "podman")}
        scripts["kind"] = 'echo "$1 with $KIND_EXPERIMENTAL_PROVIDER"; [ "$1" = delete ]'
        scripts["kubectl"] = "exit 1"
        env = stand_ins(tmp_path, scripts) | {"KIND_EXPERIMENTAL_PROVIDER": chosen}
        with pytest.raises(ScriptError) as failure:
            hack("cluster", "up", env=env)
        # What is left would tie the cluster's name to this driver.
        assert list(tmp_path.glob("clusters/*")) == []
        return str(failure.value)

    return up


@pytest.mark.parametrize(
    ("answering", "chosen", "used"),
    [
        (["podman"], "", "podman"),
        (["docker", "podman"], "", "docker"),
        (["docker", "podman"], "podman", "podman"),
    ],
)
def test_kind_is_given_an_engine_that_answers(up, answering, chosen, used):
    assert f"create with {used}\ndelete with {used}\n" in up(answering, chosen)


def test_without_an_engine_nothing_is_started(up):
    assert up([]).endswith("neither Docker nor Podman answers\n")


def test_a_cluster_is_removed_by_the_engine_that_made_it(tmp_path):
    scripts = {
        "docker": "exit 0",
        "podman": "echo true",
        "kind": f'echo "$1 with $KIND_EXPERIMENTAL_PROVIDER" >>{tmp_path}/calls',
        "kubectl": '[ "$1" != create ] || cat; echo True',
    }
    env = stand_ins(tmp_path, scripts)
    hack("cluster", "up", env=env | {"KIND_EXPERIMENTAL_PROVIDER": "podman"})

    hack("cluster", "down", env=env)

    assert (tmp_path / "calls").read_text() == "create with podman\ndelete with podman\n"
