"""A broker on openbrokerapi that answers `last_operation` from a dictionary."""

import json
import os
from pathlib import Path
from typing import Any

from flask import Flask
from openbrokerapi import api
from openbrokerapi.service_broker import LastOperation, OperationState, ServiceBroker


class Broker(ServiceBroker):  # type: ignore[misc]
    def __init__(self, descriptions: dict[str, str]) -> None:
        self._descriptions = descriptions

    def catalog(self) -> list[Any]:
        return []

    def last_operation(self, instance_id: str, *_: Any, **__: Any) -> LastOperation:
        return LastOperation(OperationState.SUCCEEDED, self._descriptions[instance_id])


app = Flask(__name__)
broker = Broker(json.loads(Path(os.environ["DESCRIPTIONS"]).read_text()))
credentials = api.BrokerCredentials("platform", os.environ["PASSWORD"])
app.register_blueprint(api.get_blueprint(broker, credentials, app.logger))
