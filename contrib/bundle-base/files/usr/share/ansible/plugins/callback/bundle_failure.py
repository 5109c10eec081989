"""Tells the entrypoint which task failed the playbook, and why."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.plugins.callback import CallbackBase

DOCUMENTATION = """
name: bundle_failure
type: aggregate
short_description: Record the task that failed a playbook
description:
  - Writes the name and message of the failed task to the file named by C(BUNDLE_FAILURE_FILE).
  - Ignored and rescued failures are left out, and so is the message of a C(no_log) task.
"""

HIDDEN = "its output is hidden by no_log"


def explain(result: Mapping[str, Any]) -> str:
    """The message of a task's result, or of the first item that failed in its loop."""
    if "censored" in result:
        return HIDDEN
    items = result.get("results")
    for item in items if isinstance(items, list) else []:
        if isinstance(item, Mapping) and (item.get("failed") or "censored" in item):
            return explain(item)
    # A command's message is only "non-zero return code"; the cause tends to end its stderr.
    stderr = str(result.get("stderr") or result.get("module_stderr") or "").strip()
    # Ansible follows some messages with a blank line and an excerpt of the playbook.
    message = str(result.get("msg") or "").split("\n\nThe error appears to be in")[0].strip()
    parts = [message, *stderr.splitlines()[-1:]]
    return ": ".join(part for part in parts if part) or "it gave no message"


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "bundle_failure"
    CALLBACK_NEEDS_ENABLED = False

    def __init__(self) -> None:
        super().__init__()
        self.failures: dict[str, str] = {}

    def record(self, result: Any) -> None:
        reason = HIDDEN if result._task.no_log else explain(result._result)
        self.failures[result._host.get_name()] = f'task "{result.task_name}" failed: {reason}'

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        if not ignore_errors:
            self.record(result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        if not result._task.ignore_unreachable:
            self.record(result)

    def v2_playbook_on_stats(self, stats: Any) -> None:
        # Only now is it known which failures were rescued.
        path = os.environ.get("BUNDLE_FAILURE_FILE")
        for host, failure in self.failures.items():
            if path and (stats.failures.get(host) or stats.dark.get(host)):
                Path(path).write_bytes(failure.encode(errors="replace"))
                return
