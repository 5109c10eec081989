"""A broker built on openbrokerapi, which shares no code with lastop. Usage: PORT PASSWORD.

On the plan `instant` everything is synchronous. On the others an operation takes three polls.
GET /state shows what exists.
"""

import logging
import sys
from collections.abc import Callable
from typing import Any

import flask
from openbrokerapi import api, errors
from openbrokerapi import service_broker as osb
from openbrokerapi.catalog import Schemas, ServicePlan

SIZE = {"type": "integer", "minimum": 1, "default": 1}
TEXT = {"type": "string"}


def schema(*required: str, **properties: object) -> dict[str, object]:
    body = {"type": "object", "additionalProperties": False, "properties": properties}
    return {"parameters": body | ({"required": required} if required else {})}


def plan(name: str, **more: object) -> ServicePlan:
    create = schema("zone", zone=TEXT, size=SIZE, api_key=TEXT)
    schemas = Schemas(
        {"create": create, "update": schema(size=SIZE)}, {"create": schema(role=TEXT)}
    )
    return ServicePlan(f"{name}-id", name, f"The {name} plan", schemas=schemas, **more)


class Broker(osb.ServiceBroker):
    def __init__(self) -> None:
        self.things: dict[str, dict[str, Any]] = {}  # instances and bindings, by id
        self.running: dict[str, tuple[list[str], Callable[[], object]]] = {}

    def catalog(self) -> osb.Service:
        plans = [
            plan("instant", maintenance_info={"version": "1.0.0"}),
            plan("small", binding_rotatable=True),
            plan("large"),
            plan("hasty", maximum_polling_duration=3),
        ]
        flags = {"plan_updateable": True, "bindings_retrievable": True}
        return osb.Service("queue-id", "queue", "A message queue", True, plans, **flags)

    def begin(
        self, verb: str, key: str, plan_id: str, may_wait: bool, effect: Callable[[], object]
    ) -> str | None:
        """Gives the operation, which needs escaping in a URL, unless it is done already."""
        if plan_id == "instant-id":
            effect()
            return None
        if not may_wait:
            raise errors.ErrAsyncRequired()
        operation = f"{verb} {key}&more=#"
        self.running.setdefault(operation, ([f"20%: {verb} queued", f"60%: {verb} runs"], effect))
        return operation

    def make(self, key: str, details: Any, may_wait: bool) -> str | None:
        thing = {"plan": details.plan_id, "parameters": details.parameters or {}}
        return self.begin(
            "create", key, details.plan_id, may_wait, lambda: self.things.setdefault(key, thing)
        )

    def remove(self, key: str, details: Any, may_wait: bool) -> str | None:
        return self.begin("delete", key, details.plan_id, may_wait, lambda: self.things.pop(key, 0))

    def provision(self, instance_id: str, details: Any, async_allowed: bool) -> Any:
        operation = self.make(instance_id, details, async_allowed)
        state = osb.ProvisionState.IS_ASYNC if operation else osb.ProvisionState.SUCCESSFUL_CREATED
        return osb.ProvisionedServiceSpec(state, f"https://queue.example/{instance_id}", operation)

    def update(self, instance_id: str, details: Any, async_allowed: bool) -> Any:
        thing = self.things[instance_id]
        changed = {
            "plan": details.plan_id or thing["plan"],
            "parameters": thing["parameters"] | (details.parameters or {}),
        }
        operation = self.begin(
            "update", instance_id, thing["plan"], async_allowed, lambda: thing.update(changed)
        )
        return osb.UpdateServiceSpec(bool(operation), operation)

    def deprovision(self, instance_id: str, details: Any, async_allowed: bool) -> Any:
        if instance_id not in self.things:
            raise errors.ErrInstanceDoesNotExist()
        operation = self.remove(instance_id, details, async_allowed)
        return osb.DeprovisionServiceSpec(bool(operation), operation)

    def bind(self, instance_id: str, binding_id: str, details: Any, async_allowed: bool) -> Any:
        if operation := self.make(binding_id, details, async_allowed):
            return osb.Binding(osb.BindState.IS_ASYNC, operation=operation)
        return osb.Binding(credentials=self.get_binding(instance_id, binding_id).credentials)

    def get_binding(self, instance_id: str, binding_id: str) -> Any:
        if binding_id not in self.things:
            raise errors.ErrBindingDoesNotExist()
        return osb.GetBindingSpec({"password": f"secret-{binding_id}", "port": 5672})

    def unbind(self, instance_id: str, binding_id: str, details: Any, async_allowed: bool) -> Any:
        if binding_id not in self.things:
            raise errors.ErrBindingDoesNotExist()
        operation = self.remove(binding_id, details, async_allowed)
        return osb.UnbindSpec(bool(operation), operation)

    def last_operation(self, instance_id: str, operation_data: str, *_: Any, **__: Any) -> Any:
        steps, effect = self.running[operation_data]
        if steps:
            return osb.LastOperation(osb.OperationState.IN_PROGRESS, steps.pop(0))
        effect()
        return osb.LastOperation(osb.OperationState.SUCCEEDED, "the queue is in order")

    def last_binding_operation(
        self, instance_id: str, binding_id: str, operation_data: str, *_: Any, **__: Any
    ) -> Any:
        return self.last_operation(instance_id, operation_data)


if __name__ == "__main__":
    broker, app = Broker(), flask.Flask(__name__)
    login = api.BrokerCredentials("platform", sys.argv[2])
    app.register_blueprint(api.get_blueprint(broker, login, logging.getLogger()))
    app.add_url_rule("/state", "state", lambda: dict(broker.things))
    app.run("127.0.0.1", int(sys.argv[1]))
