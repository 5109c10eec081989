"""One operator goes through every life cycle again and again, while writes and watches fail."""

import collections
import os
import secrets
import time
from pathlib import Path

import pytest
from cycle_broker import start_with_broker
from cycles import CYCLES
from fault_kinds import FAILURES, BadWatches
from fault_plans import SEED, PeerSample, Plan, Sample
from fault_run import Run
from fault_sweep import in_lanes

from harness.waiting import eventually

pytestmark = pytest.mark.node

MINUTES = float(os.environ.get("LASTOP_CHURN_MINUTES", "30"))
# Each run has a namespace of its own, so that whatever is kept for a name adds up.
RUNS_MAX = 1000
CROWD = 10
# Long enough for idle connections to be closed, workers to end, and free memory to be given back.
REST_SECONDS = 90
QUICK = ("packages", "network_service", "crowd")


class Guest(Run):
    """A life cycle under its host's operator."""

    def start(self, *flags):
        pass


def crowd(run):
    peer = start_with_broker(run)
    names = [f"db-{number}" for number in range(CROWD)]
    for name in names:
        run.create("ServiceInstance", name, spec={"offering": peer.name})
    for name in names:
        run.ready("ServiceInstance", name)
    run.api.delete("ServiceInstance", run.namespace)
    for name in names:
        run.remove("ServiceInstance", name)
    run.note("gone", things=peer.things)
    run.remove("ServiceBroker", peer.name)


class Churn:
    def __init__(self, cluster, api, cycles, home):
        watches = BadWatches(BadWatches.FAULTS[1:], every=40)
        self.host = Run(cluster, api, "", Sample(SEED, 25, FAILURES, watches), home)
        self.runs = collections.Counter()
        self._cycles, self._home = cycles, home
        self._prefix = f"faults-{secrets.token_hex(2)}"
        self._states = {}

    def start(self, sanitizer):
        names = [self._namespace("packages", number) for number in range(RUNS_MAX)]
        roots = [f"--source-root={name}={self._home}" for name in names]
        self.host.start_operator(roots, sanitizer, {})

    def _namespace(self, cycle, number):
        return f"{self._prefix}{cycle.replace('_', '')}{number}"

    def _play(self, name):
        api, number = self.host.api, self.runs[name]
        namespace = self._namespace(name, number)
        plan = PeerSample(f"{SEED} {number}", 4, FAILURES) if number else Plan()
        api.create("Namespace", "", namespace)
        run = Guest(self.host.cluster, api, namespace, plan, self._home)
        with run.stack:
            self._cycles[name](run)
            run.assert_nothing_is_left()
        api.delete("Namespace", "", namespace)
        assert run.states == self._states.setdefault(name, run.states), f"{name}: {plan}"
        self.runs[name] += 1

    def play_round(self, repeated=()):
        """Plays all at once. Those that are `repeated` go on until the others have ended."""
        waited_for = set(self._cycles) - set(repeated)

        def lane(name):
            try:
                self._play(name)
            finally:
                waited_for.discard(name)
            while name in repeated and waited_for:
                self._play(name)

        in_lanes(lane, self._cycles, len(self._cycles))

    def rest(self):
        """The operator has work for as long as the life cycles' namespaces are going away."""

        def names():
            return [item["metadata"]["name"] for item in self.host.api.items("Namespace")]

        eventually(lambda: not any(name.startswith(self._prefix) for name in names()), 300)
        time.sleep(REST_SECONDS)

    def measure(self):
        process = Path(f"/proc/{self.host.operator.pid}")
        status = dict(line.split(":", 1) for line in (process / "status").read_text().splitlines())
        return {
            "heap KiB": int(status["RssAnon"].split()[0]),
            "resident KiB": int(status["VmRSS"].split()[0]),
            "threads": int(status["Threads"]),
            "descriptors": len(list((process / "fd").iterdir())),
        }


@pytest.fixture
def cataloguer():
    """The operator under test does this too."""


@pytest.fixture
def churn(cluster, api, prepare, tmp_path):
    cycles = {name: prepare(cycle) for name, cycle in {**CYCLES, "crowd": crowd}.items()}
    churn = Churn(cluster, api, cycles, tmp_path)
    with churn.host.stack:
        yield churn
        assert churn.host.errors == []
        churn.host.assert_no_secret_shows()


@pytest.mark.parametrize(
    ("sanitizer", "rounds"),
    [("thread", 1), *(pytest.param(s, 3, marks=pytest.mark.slow) for s in ("thread", "address"))],
)
@pytest.mark.timeout(1200)
def test_a_short_churn_is_clean(churn, sanitizer, rounds):
    churn.start(sanitizer)
    for _ in range(rounds):
        churn.play_round()
    assert churn.host.plan.met


@pytest.mark.slow
@pytest.mark.timeout(0)
def test_a_long_churn_ends_flat(release_build, churn):
    churn.start("address")
    rests = []
    for _ in range(3):
        until = time.monotonic() + MINUTES * 60 / 3
        while time.monotonic() < until:
            churn.play_round(QUICK if churn.runs["packages"] < RUNS_MAX / 2 else ())
            print("after a round:", churn.measure(), flush=True)
        churn.rest()
        rests.append(churn.measure())
        print(f"at rest after {churn.runs.total()} life cycles:", rests[-1], flush=True)

    plan = churn.host.plan
    print(f"runs: {dict(churn.runs)}")
    print(
        f"{plan.landed.total()} writes, {len(plan.met)} failed, {plan.watches.met} broken watches"
    )
    # The first third warms up the libraries, and malloc's arenas and caches.
    _, middle, last = rests
    for name, slack in {"heap KiB": 512, "threads": 2, "descriptors": 6}.items():
        assert last[name] <= middle[name] + slack, name
