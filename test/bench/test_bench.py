"""hack/bench takes every measure and judges it rightly. No test holds a figure to a target."""

import json
import os
import subprocess

import pytest

from bench import report
from harness.checkout import ROOT


def test_a_missed_target_is_marked():
    figures = {"lastop": 12.0, "relay": 10.0, "Go": 20.0}
    targets = [report.against(figures, "relay", 1.15), report.against(figures, "Go", 1.05)]
    rows = [report.Row("Latency", "ms", figures, targets)]

    assert report.table(rows).splitlines()[-1] == (
        "| Latency | 12 ms | relay 10 ms; Go 20 ms "
        "| 1.2 × relay (at most 1.15: MISSED); 0.6 × Go (at most 1.05) |"
    )
    assert [target["met"] for target in report.document(rows)[0]["targets"]] == [False, True]


def test_a_floor_is_met_from_above():
    assert report.against({"lastop": 50, "peer": 10}, "peer", 5, at_least=True).met
    assert not report.against({"lastop": 49, "peer": 10}, "peer", 5, at_least=True).met


def test_percentiles_are_by_nearest_rank():
    samples = list(range(200, 0, -1))
    assert [report.percentile(samples, percent) for percent in (50, 99)] == [100, 198]


@pytest.mark.slow
def test_every_measure_is_taken(tmp_path):
    command = [ROOT / "hack/bench", "--scale", "0.05", "--json", tmp_path / "result.json"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr

    rows = json.loads((tmp_path / "result.json").read_text())["rows"]
    assert all(f"| {row['measure']} |" in done.stdout for row in rows)
    contenders = {name for row in rows for name in row["figures"]}
    assert contenders >= {"lastop", "relay", "Go", "Kopf", "bare fetch", "replay", "openbrokerapi"}


@pytest.mark.slow
def test_a_peer_that_does_not_build_is_no_missed_target():
    env = os.environ | {"GOFLAGS": "-no-such-flag"}
    done = subprocess.run([ROOT / "hack/bench"], env=env, capture_output=True, text=True)
    assert (done.returncode, "no-such-flag" in done.stderr) == (2, True)
