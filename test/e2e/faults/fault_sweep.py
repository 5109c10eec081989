"""Plays a life cycle cleanly and under faults, and compares the states that it passes through."""

import concurrent.futures
import os
import queue
import secrets
import traceback

from fault_kinds import FAILURES, KILLS, WRITE_FAULTS
from fault_plans import Agenda, Plan, Spaced, is_harmless
from fault_run import Run

LANES = int(os.environ.get("LASTOP_FAULT_LANES", "4"))
# A write that depends on timing may not come again. This many runs wait for it in vain.
DRY_RUNS = 3


def in_lanes(function, items, lanes=LANES):
    with concurrent.futures.ThreadPoolExecutor(lanes) as pool:
        return list(pool.map(function, items))


class Sweep:
    def __init__(self, cluster, api, cycle, home):
        self.cluster, self.api, self.cycle, self.home = cluster, api, cycle, home
        self.points, self.plans, self.failures = [], [], []
        self._namespaces = queue.SimpleQueue()
        self._clean = []

    def record(self, runs=1):
        """Finds the points that each of that many clean runs passes."""
        self._clean = in_lanes(self.play, [Plan() for _ in range(runs)])
        self.points = sorted(set.intersection(*(run.plan.points for run in self._clean)))

    def play(self, plan):
        run = Run(self.cluster, self.api, self._namespace(), plan, self.home)
        try:
            with run.stack:
                self.cycle(run)
                run.assert_clean()
        except BaseException as failure:
            log = run.operator.logs().splitlines()[-25:] if run.operator else []
            raise AssertionError("\n".join([str(failure), f"in {run.home}", *log])) from failure
        self.api.delete("Secret", run.namespace)
        self._namespaces.put(run.namespace)
        return run

    def compare(self, run):
        states = self._clean[0].states
        assert run.states == states, (
            f"in {run.home} the states are\n{run.states}\nand not\n{states}"
        )
        unearned = run.successes().difference(*(clean.successes() for clean in self._clean))
        assert not unearned, f"only under faults do these succeed: {unearned}"

    def judge(self, plan):
        self.plans.append(plan)
        try:
            run = self.play(plan)
            if self._clean:
                self.compare(run)
        except AssertionError:
            self.failures.append(f"--- {plan}\n{traceback.format_exc(limit=-2)}")
            print(self.failures[-1], flush=True)

    def cover(self, points, gap):
        """Meets each fault at each point, and returns those that no run came to.

        Only faults at harmless points share runs. Kills and failures never share one, since a
        restart could mend what a failure had broken.
        """
        ours = [point for point in points if is_harmless(point)]
        shared = [Agenda(ours, KILLS), Agenda(ours, FAILURES)]
        peers = [point for point in points if point not in ours]
        alone = [Agenda([point], [fault]) for point in peers for fault in WRITE_FAULTS]
        dry = dict.fromkeys(shared + alone, 0)

        def work_off(agenda):
            while agenda.left() and dry[agenda] < DRY_RUNS:
                plan = Spaced(agenda, gap)
                self.judge(plan)
                dry[agenda] = 0 if plan.met else dry[agenda] + 1
                print(f"{sum(len(each.left()) for each in dry)} faults to go", flush=True)

        in_lanes(work_off, alone + [agenda for agenda in shared for _ in range(LANES)])
        return [left for agenda in dry for left in agenda.left()]

    def _namespace(self):
        """Deleting one is costly, so one that a run has left clean is used again."""
        try:
            return self._namespaces.get_nowait()
        except queue.Empty:
            name = f"faults-{secrets.token_hex(4)}"
            self.api.create("Namespace", "", name)
            return name
