"""One operation in the hands of the lifecycle manager: its pace, its reports and its ending."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from .documents import Doc
from .store import Database


class LcmError(Exception):
    """The operation fails, for the reason given."""


class AbandonedError(Exception):
    """The operation's records were deleted under it."""


@dataclass
class Job:
    db: Database
    operation: Doc
    nsr: Doc
    step_time: float
    # What a test ordered. Both take effect in `attempt`.
    held: bool = False
    failure: str | None = None
    # The stage, or for operations without stages the step, that a failure is blamed on.
    position: str = "Waiting for previous operations to terminate"
    stages: list[str] = field(default_factory=list)

    @property
    def params(self) -> Doc:
        return dict(self.operation["operationParams"])

    @property
    def vnfrs(self) -> list[Doc]:
        return self.db["vnfrs"].select({"nsr-id-ref": self.nsr["_id"]})

    @property
    def gone(self) -> bool:
        return self.operation["_id"] not in self.db["nslcmops"].rows

    def wait(self, seconds: float | None, until: Callable[[], bool] = lambda: False) -> None:
        operation = self.operation
        self.db.pause(seconds, lambda: self.gone or operation["isCancelPending"] or until())
        if self.gone:
            raise AbandonedError
        if operation["isCancelPending"]:
            raise LcmError("Operation was cancelled")

    def begin(self, activity: str, ns_state: str | None = None) -> None:
        self.nsr |= {"currentOperation": activity, "currentOperationID": self.operation["_id"]}
        self.nsr |= {"errorDescription": None, "errorDetail": None}
        if ns_state:
            self.nsr["nsState"] = ns_state

    def report(self, stage: str, step: str, vim: str = "") -> None:
        """Show progress, and leave it there for one step's time."""
        self.position = stage
        text = f"{stage} {step} {vim}"
        self.operation |= {"stage": stage, "detailed-status": text, "queuePosition": 0}
        self.stages.append(self.operation["stage"])
        if vim:
            self.nsr["detailed-status"] = text
        self.wait(self.step_time)

    def attempt(self, task: str = "") -> None:
        """The operation's real work: where a held one waits and a doomed one fails."""
        self.wait(None, lambda: not self.held)
        if self.failure is not None:
            raise LcmError(f"{task}: {self.failure}" if task else self.failure)

    def end(self, state: str, detail: object, error: str | None) -> None:
        operation = self.operation
        operation |= {"operationState": state, "statusEnteredTime": time.time()}
        operation |= {"stage": "", "detailed-status": detail, "errorMessage": error}
        operation["queuePosition"] = 0
        if operation.pop("cancelMode", None):
            operation |= {"operationState": "FAILED_TEMP", "isCancelPending": False}
        if self.nsr["currentOperationID"] == operation["_id"]:
            self.nsr |= {"currentOperation": "IDLE", "currentOperationID": None}
