"""Each life cycle must pass through the same states, whatever goes wrong."""

import os
import re

import pytest
from cycles import CYCLES, in_its_tier
from fault_kinds import WRITE_FAULTS, BadWatches
from fault_plans import SEED, PeerSample, Sample, bad_watches, is_harmless
from fault_sweep import Sweep, in_lanes

GAP = int(os.environ.get("LASTOP_FAULT_GAP", "5"))
ONLY = os.environ.get("LASTOP_FAULT_WRITES", "")


@pytest.fixture(params=[in_its_tier(cycle, name) for name, cycle in CYCLES.items()])
def sweep(request, cluster, api, prepare, tmp_path):
    return Sweep(cluster, api, prepare(request.param), tmp_path)


def test_a_sample_of_faults(sweep):
    sweep.record()
    plans = [Sample(SEED, odds=6, watches=BadWatches(BadWatches.FAULTS[1:], every=10))]
    if not all(map(is_harmless, sweep.points)):
        plans.append(PeerSample(SEED, odds=2))
    in_lanes(sweep.judge, plans)
    assert not sweep.failures
    assert plans[0].met


@pytest.mark.slow
@pytest.mark.timeout(0)
def test_each_fault_at_each_write(sweep):
    sweep.record(runs=2)
    points = [point for point in sweep.points if re.search(ONLY, point[0])]
    print("", *(f"{write} #{nth}" for write, nth in points), sep="\n", flush=True)
    missed = sweep.cover(points, GAP)
    watching = [bad_watches(fault) for fault in BadWatches.FAULTS if not ONLY]
    in_lanes(sweep.judge, watching)

    planned = len(points) * len(WRITE_FAULTS)
    print(*(f"not met: {fault} at {write} #{nth}" for fault, (write, nth) in missed), sep="\n")
    print(f"{len(points)} writes, {planned - len(missed)} of {planned} faults met", end=", ")
    print(f"{len(sweep.plans)} runs, {len(sweep.failures)} failed")
    assert not sweep.failures
    assert len(missed) < planned / 10
    assert all(plan.watches.met for plan in watching)
