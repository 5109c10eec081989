"""Helm releases, and the values that LCM's install and upgrade commands leave in them."""

import copy
import json
import re
import secrets
from dataclasses import dataclass
from typing import Any

import yaml

from .documents import Doc
from .job import LcmError
from .records import YAML_MARK
from .store import new_id

_VALUE_MODES = ("kdu_reset_values", "kdu_reuse_values", "kdu_reset_then_reuse_values")


def decode_values(stored: Any) -> Doc:
    """Values as they were sent, from a record's JSON text with YAML text inside."""
    values = json.loads(stored) if isinstance(stored, str) else copy.deepcopy(stored or {})
    for key, value in values.items():
        if isinstance(value, str) and value.startswith(YAML_MARK):
            values[key] = yaml.safe_load(value.removeprefix(YAML_MARK))
    return dict(values)


def _chart(model: str) -> Doc:
    """A version of None means the newest in the repository."""
    name, _, version = model.partition(":")
    if "://" in model or not version:
        return {"chart": model, "version": None}
    return {"chart": name, "version": version}


def _coalesce(new: Doc, old: Doc) -> Doc:
    """Helm's merge for reused values: mappings merge deeply, and null removes an old key."""
    merged = dict(new)
    for key, value in old.items():
        if key not in new:
            merged[key] = value
        elif new[key] is None:
            del merged[key]
        elif isinstance(value, dict) and isinstance(new[key], dict):
            merged[key] = _coalesce(new[key], value)
    return merged


def install(nsr: Doc, vnfr: Doc, kdur: Doc) -> Doc:
    model = kdur.get("helm-chart") or kdur.get("juju-bundle", "")
    generated = f"{re.sub('[^a-z0-9]', '-', model.lower())[:35]}-{secrets.randbelow(10**8):010}"
    release = {
        "_id": new_id(),
        "name": kdur.get("kdu-deployment-name") or generated,
        "namespace": kdur["k8s-namespace"],
        "cluster": kdur["k8s-cluster"]["id"],
        "nsInstanceId": nsr["_id"],
        "nsName": nsr["name"],
        "member": vnfr["member-vnf-index-ref"],
        "kdu": kdur["kdu-name"],
        "revision": 0,
        "history": [],
    }
    _deploy(release, _chart(model) | {"values": decode_values(kdur["additionalParams"])})
    return release


def _deploy(release: Doc, content: Doc) -> None:
    release |= content | {"revision": release["revision"] + 1, "status": "deployed"}
    release["history"].append(content)


def rollback(release: Doc) -> None:
    if len(release["history"]) < 2:
        raise LcmError("Error: release has no 0 version")
    _deploy(release, release["history"][-2])


def _switch(params: Doc, key: str, *, default: bool = False, keep: bool = False) -> bool:
    """Read a control key. One that is empty or false in JSON stays among the values."""
    value = params.get(key)
    if not value:
        return default
    if not isinstance(value, str):
        raise LcmError(f"AttributeError: '{type(value).__name__}' object has no attribute 'lower'")
    if not keep:
        del params[key]
    return value.lower() in ("yes", "true", "1")


@dataclass(frozen=True)
class Upgrade:
    content: Doc
    atomic: bool

    @classmethod
    def plan(cls, release: Doc, kdur: Doc, primitive_params: Any) -> "Upgrade":
        params = decode_values(primitive_params)
        if params.get("kdu_model"):
            chart = _chart(params.pop("kdu_model"))
        else:
            chart = {"chart": release["history"][0]["chart"], "version": None}
        atomic = _switch(params, "kdu_atomic_upgrade", default=True)
        # LCM forgets to take the last of these out, so it reaches the chart as a value.
        modes = [_switch(params, key, keep=key == _VALUE_MODES[-1]) for key in _VALUE_MODES]
        if sum(modes) > 1:
            raise LcmError(
                "Cannot upgrade the KDU simultaneously with two true options to handle values"
            )
        if not modes[0]:
            sent = decode_values(kdur["additionalParams"]) | params
            params = _coalesce(sent, release["history"][-1]["values"])
        return cls(chart | {"values": params}, atomic)

    def succeed(self, release: Doc) -> None:
        _deploy(release, self.content)

    def fail(self, release: Doc) -> None:
        release |= self.content | {"revision": release["revision"] + 1, "status": "failed"}
        if self.atomic:
            _deploy(release, release["history"][-1])
