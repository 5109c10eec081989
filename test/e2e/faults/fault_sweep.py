"""Plays a life cycle cleanly, then under faults, and compares the stories."""

import concurrent.futures
import queue
import secrets
import traceback

from fault_kinds import WRITE_FAULTS, BadWatches, EveryWrite, OneWrite, Recorder
from fault_run import Run

LANES = 4


class Sweep:
    def __init__(self, cluster, api, cycle, home):
        self.cluster, self.api, self.cycle, self.home = cluster, api, cycle, home
        self._namespaces = queue.SimpleQueue()
        clean = Recorder()
        self.story = self.play(clean).story
        self.writes = clean.writes

    def single_faults(self):
        return [
            OneWrite(fault, write, nth)
            for write, count in sorted(self.writes.items())
            for nth in range(1, count + 1)
            for fault in WRITE_FAULTS
        ]

    def storms(self):
        plans = [EveryWrite(fault, self.writes) for fault in WRITE_FAULTS]
        return plans + [BadWatches(fault) for fault in BadWatches.FAULTS]

    def _namespace(self):
        """Deleting one is costly, so one that a run has left clean is used again."""
        try:
            return self._namespaces.get_nowait()
        except queue.Empty:
            name = f"faults-{secrets.token_hex(4)}"
            self.api.create("Namespace", "", name)
            return name

    def play(self, plan):
        run = Run(self.cluster, self.api, self._namespace(), plan, self.home)
        try:
            with run.stack:
                self.cycle(run)
                run.assert_clean()
        except BaseException as failure:
            log = run.operator.logs().splitlines()[-25:] if run.operator else []
            raise AssertionError("\n".join([str(failure), *log])) from failure
        self.api.delete("Secret", run.namespace)
        self._namespaces.put(run.namespace)
        return run

    def _judge(self, plan):
        try:
            story = self.play(plan).story
            assert story == self.story, f"the story is\n{story}\nand not\n{self.story}"
        except AssertionError:
            return f"--- {plan.name}\n{traceback.format_exc(limit=-3)}"
        return None

    def failures(self, plans):
        with concurrent.futures.ThreadPoolExecutor(LANES) as pool:
            return [failure for failure in pool.map(self._judge, plans) if failure]
