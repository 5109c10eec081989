"""Takes one instance from provision to deprovision as the operator would, printing each step."""

import base64
import hashlib
import json
import re
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

from definition import Json, Plan
from entrypoint import EXIT_NO_SUCH_ACTION
from local_pod import Account, Container, Exit, LocalPod
from memory_store import KINDS, Key, Store

SANDBOX = "bundle-test-sandbox"
IMAGE = "localhost/bundle-test"
LOG_TAIL_LINES = 15
INTERRUPTED = Exit(130, "it was interrupted")
NO_CREDENTIALS = (
    "provision left no credentials; give it a task asb_encode_binding, or write project/bind.yml"
)
ANNOTATIONS = {
    "apb_last_operation": "",
    "apb_final_operation": "",
    "apb_dashboard_url": "dashboard: ",
}


@dataclass(frozen=True)
class Terms:
    plan: Plan
    parameters: Json


@dataclass(frozen=True)
class Order:
    bundle: Path
    provisioned: Terms
    updated: Terms
    bind_parameters: Json
    namespace: str
    kubeconfig: Path | None
    verbose: bool


@dataclass(frozen=True)
class Result:
    exit: Exit
    credentials: Json | None

    @property
    def succeeded(self) -> bool:
        return self.exit.status == 0

    @property
    def has_playbook(self) -> bool:
        return self.exit.status != EXIT_NO_SUCH_ACTION


def tell(text: str, indent: str = "  ") -> None:
    for line in text.splitlines():
        print(indent + re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", line), flush=True)


def tell_fields(title: str, fields: Json) -> None:
    tell(f"{title}:")
    for name, value in fields.items():
        tell(f"  {name}: {json.dumps(value, ensure_ascii=False)}")


def tell_change(key: Key, before: Json | None, after: Json | None) -> None:
    if key.namespace != SANDBOX:
        verb = "deleted" if not after else "changed" if before else "created"
        remark = ", which gets no address here" if key.kind.name == "Service" and not before else ""
        tell(f"({verb} {key}{remark})")
    elif before and after:
        old, new = (item["metadata"].get("annotations", {}) for item in (before, after))
        for annotation, prefix in ANNOTATIONS.items():
            if new.get(annotation) and new[annotation] != old.get(annotation):
                tell(prefix + new[annotation])


def in_sandbox(kind: str, name: str) -> Key:
    return Key(next(k for k in KINDS if k.name == kind), SANDBOX, name)


def catalog_id(name: str) -> str:
    return hashlib.md5(name.encode(), usedforsecurity=False).hexdigest()


def log_tail(log: str, reason: str) -> str:
    """Without the reason, with which the entrypoint ends it, and without Ansible's totals."""
    tasks = log.removesuffix(f"{reason}\n").partition("\nPLAY RECAP *")[0]
    return "\n".join([line for line in tasks.splitlines() if line][-LOG_TAIL_LINES:])


class LifeCycle:
    def __init__(self, order: Order, store: Store, account: Account) -> None:
        self.failures: list[str] = []
        self._order, self._store, self._account = order, store, account
        self._id = str(uuid.uuid4())
        self._terms = order.provisioned
        self._credentials: Json | None = None
        self._state: dict[str, str] = {}

    def run(self) -> None:
        provision = self._act("provision", self._instance_variables(self._terms))
        self._judge("provision", provision)
        if not provision.has_playbook:
            return
        self._credentials = provision.credentials
        if provision.succeeded:
            self._update()
        if self.failures:
            tell("so all but deprovision is skipped")
        elif self._terms.plan.bindable:
            self._bind_and_unbind()
        else:
            tell("bind", indent="")
            tell(f"skipped: the plan {self._terms.plan.name} is not bindable")
        variables = self._instance_variables(self._terms) | self._provision_credentials()
        self._judge("deprovision", self._act("deprovision", variables))

    def _own_variables(self, plan: Plan) -> Json:
        return {
            "namespace": self._order.namespace,
            "cluster": "kubernetes",
            "_apb_plan_id": plan.name,
            "_apb_service_class_id": catalog_id(plan.offering),
            "_apb_service_instance_id": self._id,
            "_apb_last_requesting_user": "",
        }

    def _instance_variables(self, terms: Terms) -> Json:
        return terms.parameters | self._own_variables(terms.plan)

    def _provision_credentials(self) -> Json:
        return {"_apb_provision_creds": self._credentials or {}}

    def _update(self) -> None:
        """With nothing to change, it is the update that an upgrade to a new image runs."""
        terms = self._order.updated
        update = self._act(
            "update", self._instance_variables(terms) | self._provision_credentials()
        )
        if not update.has_playbook and terms == self._terms:
            tell("skipped: there is no project/update.yml, so no parameter or plan can change")
            return
        self._judge("update", update)
        if update.succeeded:
            self._terms = terms
            if update.credentials is not None:
                self._credentials = update.credentials

    def _bind_and_unbind(self) -> None:
        plan = self._terms.plan
        binding = self._own_variables(plan) | self._provision_credentials()
        binding["_apb_service_binding_id"] = str(uuid.uuid4())
        bind = self._act("bind", self._order.bind_parameters | binding)
        if not bind.has_playbook:
            if self._credentials is None:
                self._fail("bind", NO_CREDENTIALS)
            else:
                tell("there is no project/bind.yml, so a binding gets the credentials of provision")
            return
        credentials = self._credentials if bind.credentials is None else bind.credentials
        if bind.succeeded and credentials is None:
            tell("warning: neither it nor provision left credentials, so a binding gets none")
        elif bind.succeeded and bind.credentials is None:
            tell("it left no credentials, so a binding gets those of provision")
        self._judge("bind", bind)

        given = {
            "_apb_plan_id": catalog_id(f"{plan.offering}-{plan.name}"),
            "_apb_bind_creds": credentials or {},
            "provision_params": self._instance_variables(self._terms),
        }
        unbind = self._act("unbind", binding | given)
        if unbind.has_playbook:
            self._judge("unbind", unbind)
        else:
            tell("there is no project/unbind.yml, so nothing is revoked")

    def _judge(self, action: str, result: Result) -> None:
        if result.succeeded:
            tell(f"{action} succeeded")
        elif result.has_playbook:
            self._fail(action, result.exit.message or f"exit code {result.exit.status}")
        else:
            self._fail(action, f"there is no project/{action}.yml")

    def _fail(self, action: str, reason: str) -> None:
        """The reasons are printed at the end."""
        self.failures.append(f"{action} failed: {reason}")
        tell(f"{action} failed")

    def _act(self, action: str, variables: Json) -> Result:
        """Runs a playbook in a sandbox of its own, and keeps the state that it saves."""
        tell(action, indent="")
        name = f"bundle-{uuid.uuid4()}"
        containers = [{"name": "apb", "image": IMAGE}]
        self._store.put(in_sandbox("Pod", name), {"spec": {"containers": containers}})
        self._store.put(in_sandbox("ConfigMap", name), {"data": self._state})

        pod = LocalPod(self._order.bundle, name, SANDBOX, self._account, self._order.kubeconfig)
        exit = self._run_container(pod, action, variables)

        state = self._data_of(in_sandbox("ConfigMap", name))
        if saved := {key: value for key, value in state.items() if self._state.get(key) != value}:
            tell_fields("state", saved)
        self._state |= state
        credentials = None
        if fields := self._data_of(in_sandbox("Secret", name)).get("fields"):
            credentials = json.loads(base64.b64decode(fields))
            tell_fields("credentials", credentials)
        return Result(exit, credentials)

    def _run_container(self, pod: LocalPod, action: str, variables: Json) -> Exit:
        with tempfile.TemporaryFile() as log:
            output = None if self._order.verbose else log
            try:
                with Container(pod, action, variables, self._state, output) as container:
                    exit = container.wait()
            except KeyboardInterrupt:
                return INTERRUPTED
            if exit.status not in (0, EXIT_NO_SUCH_ACTION):
                log.seek(0)
                tell(log_tail(log.read().decode(errors="replace"), exit.message), indent="  | ")
            return exit

    def _data_of(self, key: Key) -> dict[str, str]:
        return dict(self._store.objects.get(key, {}).get("data", {}))
