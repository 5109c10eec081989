"""The NS and VNF records that a creation request and its descriptors give."""

import copy
import json
import re
import time
from dataclasses import dataclass
from typing import Any

import yaml

from . import shapes
from .documents import Doc, each, find
from .errors import CrashError, require
from .store import Session, new_id

YAML_MARK = "!!yaml "
_LEGACY_NSD_KEYS = ("_id", "id", "name", "vld", "constituent-vnfd", "ns-configuration")
_SUPPLIED_BY_LCM = ("<rw_mgmt_ip>", "<VDU_SCALE_INFO>", "<ns_config_info>", "<OSM>")


@dataclass(frozen=True)
class Blueprint:
    """Builds the records of one instance. Like the NBI, it rewrites values inside `request`."""

    request: Doc
    session: Session
    legacy: bool

    def ns_record(self, nsd: Doc) -> Doc:
        request, nsr_id = self.request, new_id()
        name = request["nsName"]
        values = self._values(dict(request.get("additionalParamsForNs", {})), "ForNs")
        _check_supplied(nsd, nsd.get("ns-configuration", {}), values)
        if "name" not in nsd:
            raise CrashError("'name'")
        kept = {key: nsd[key] for key in nsd if key in _LEGACY_NSD_KEYS or not self.legacy}
        idle = "currentOperationID errorDescription errorDetail deploymentStatus"
        nsr = {
            "_id": nsr_id,
            **dict.fromkeys(("name", "name-ref", "short-name"), name),
            "admin-status": "ENABLED",
            "nsState": "NOT_INSTANTIATED",
            "currentOperation": "IDLE",
            **dict.fromkeys([*idle.split(), "configurationStatus", "vcaStatus"]),
            "nsd": copy.deepcopy(kept),
            "datacenter": request["vimAccountId"],
            "resource-orchestrator": "osmopenmano",
            "description": request.get("nsDescription", ""),
            "constituent-vnfr-ref": [],
            "operational-status": "init",
            "config-status": "init",
            "detailed-status": "scheduled",
            "orchestration-progress": {},
            "create-time": time.time(),
            "nsd-name-ref": nsd["name"],
            "operational-events": [],
            "nsd-ref": nsd["id"],
            "nsd-id": nsd["_id"],
            "vnfd-id": [],
            "instantiate_params": {
                key: copy.deepcopy(value)
                for key, value in request.items()
                if not key.startswith("additionalParams")
            },
            "additionalParamsForNs": values,
            "ns-instance-config-ref": nsr_id,
            "id": nsr_id,
            "ssh-authorized-key": request.get("ssh_keys"),
            "_admin": self.session.stamp(nsState="NOT_INSTANTIATED"),
        }
        if not self.legacy:
            lists = "flavor image affinity-or-anti-affinity-group shared-volumes vnffgd"
            nsr |= {key: [] for key in lists.split()} | {"revision": nsd["_admin"]["revision"]}
        if links := copy.deepcopy(each(nsd, "vld") or _links(nsd)):
            nsr["vld"] = links
        request["nsr_id"] = nsr_id
        return nsr

    def vnf_record(self, nsr: Doc, index: Any, vnfd: Doc) -> Doc:
        given = find(each(self.request, "additionalParamsForVnf"), "member-vnf-index", index) or {}
        where = f"ForVnf[member-vnf-index={index}]"
        values = self._values(dict(given.get("additionalParams", {})), where)
        _check_supplied(vnfd, shapes.configuration(vnfd), values)
        vnfr_id = new_id()
        vnfr = {
            "_id": vnfr_id,
            "id": vnfr_id,
            "nsr-id-ref": nsr["_id"],
            "member-vnf-index-ref": index,
            "additionalParamsForVnf": values,
            "created-time": time.time(),
            "vnfd-ref": vnfd["id"],
            "vnfd-id": vnfd["_id"],
            "vim-account-id": None,
            "vdur": [],
            "connection-point": _connection_points(vnfd),
            "ip-address": None,
            "_admin": self.session.stamp(nsState="NOT_INSTANTIATED"),
        }
        if not self.legacy:
            vnfr |= {"vca-id": None, "revision": vnfd["_admin"]["revision"]}
        if vnfd.get("k8s-cluster"):
            vnfr["k8s-cluster"] = _cluster_needs(nsr, index, vnfd)
        if vnfd.get("kdu"):
            vnfr["kdur"] = [self._kdu_record(kdu, given, where) for kdu in vnfd["kdu"]]
        for vdu in each(vnfd, "vdu"):
            own = find(each(given, "additionalParamsForVdu"), "vdu_id", vdu["id"]) or {}
            at = f"{where}.additionalParamsForVdu[vdu_id={vdu['id']}]"
            vdu_values = self._values(own.get("additionalParams", {}), at) or values
            _check_supplied(vnfd, shapes.configuration(vnfd, vdu_id=vdu["id"]), vdu_values)
            if not self.legacy and "name" not in vdu:
                raise CrashError("'name'")
            for count in range(shapes.initial_count(vnfd, vdu)):
                vnfr["vdur"].append(vdu_record(vnfd, vdu, count) | {"additionalParams": vdu_values})
        return vnfr

    def _kdu_record(self, kdu: Doc, member: Doc, where: str) -> Doc:
        given = find(each(member, "additionalParamsForKdu"), "kdu_name", kdu["name"]) or {}
        where += f".additionalParamsForKdu[kdu_name={kdu['name']}]"
        values = self._values(given.get("additionalParams", {}), where, any_name=True)
        scopes = (given, member, self.request, {"k8s-namespace": self.session.project_id})
        kdur = {
            "additionalParams": json.dumps(values) if values and not self.legacy else values,
            "k8s-namespace": next(s["k8s-namespace"] for s in scopes if "k8s-namespace" in s),
            "kdu-name": kdu["name"],
            "ip-address": None,
            "k8s-cluster": {},
        }
        if not self.legacy:
            kdur["kdu-deployment-name"] = given.get("kdu-deployment-name", "")
        for source in ("helm-chart", "juju-bundle"):
            if kdu.get(source):
                kdur[source] = given.get("kdu_model", kdu[source])
        return kdur

    def _values(self, values: Doc, where: str, *, any_name: bool = False) -> Doc | None:
        """Check the keys, and turn each nested value into marked YAML text, in place."""
        banned, rule = (".$", "dots or $") if self.legacy else ("$", "$ symbol")
        for key, value in values.items():
            at = f"additionalParams{where}:{key}"
            require(
                any_name or re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII),
                f"Invalid param name at {at}. Must contain only alphanumeric characters and "
                "underscores, and cannot start with a digit",
                400,
            )
            clean = not set(key) & set(banned)
            require(clean, f"Invalid param at {at}. Keys must not contain {rule}", 400)
            if isinstance(value, dict | list):
                values[key] = YAML_MARK + yaml.safe_dump(value)
        return values or None


def vdu_record(vnfd: Doc, vdu: Doc, count: int) -> Doc:
    vdur_id = new_id()
    return {
        "_id": vdur_id,
        "id": vdur_id,
        "vdu-id-ref": vdu["id"],
        "vdu-name": vdu.get("name"),
        "count-index": count,
        "ip-address": None,
        "interfaces": shapes.interfaces(vnfd, vdu),
        **({"pdu-type": vdu["pdu-type"]} if vdu.get("pdu-type") else {}),
    }


def _check_supplied(descriptor: Doc, configuration: Doc, values: Doc | None) -> None:
    for primitive in each(configuration, "initial-config-primitive"):
        for value in map(str, each(primitive, "parameter.value")):
            if value.startswith("<") and value.endswith(">") and value not in _SUPPLIED_BY_LCM:
                require(
                    value[1:-1] in (values or {}),
                    f"Parameter '{value}' needed for vnfd[id={descriptor['id']}]:day1-2 "
                    f"configuration:initial-config-primitive[name={primitive.get('name')}] "
                    "not supplied",
                    400,
                )


def _links(nsd: Doc) -> list[Doc]:
    """A SOL006 NSD's links, in the older form that NS records keep."""
    links = {
        link["id"]: {**link, "name": link["id"], "vnfd-connection-point-ref": []}
        for link in each(nsd, "virtual-link-desc")
    }
    for profile in each(nsd["df"][0], "vnf-profile") if links else []:
        for joint in each(profile, "virtual-link-connectivity"):
            name = joint["virtual-link-profile-id"]
            if name not in links:
                raise CrashError(repr(name))
            links[name]["vnfd-connection-point-ref"] += [
                {
                    "member-vnf-index-ref": end["constituent-base-element-id"],
                    "vnfd-connection-point-ref": end["constituent-cpd-id"],
                    "vnfd-id-ref": profile["vnfd-id"],
                }
                for end in each(joint, "constituent-cpd-id")
            ]
        if not isinstance(profile["id"], str):
            raise CrashError(f"'{type(profile['id']).__name__}' object is not subscriptable")
    return list(links.values())


def _connection_points(vnfd: Doc) -> list[Doc]:
    return [
        {"name": port["name"], "connection-point-id": port.get("id"), "id": port.get("id")}
        for port in each(vnfd, "connection-point")
    ] + [
        {
            "name": port["id"],
            "connection-point-id": (port.get("int-cpd") or {}).get("cpd"),
            "connection-point-vdu-id": (port.get("int-cpd") or {}).get("vdu-id"),
            "id": port["id"],
        }
        for port in each(vnfd, "ext-cpd")
    ]


def _cluster_needs(nsr: Doc, index: Any, vnfd: Doc) -> Doc:
    needs: Doc = copy.deepcopy(vnfd["k8s-cluster"])
    for net in each(needs, "nets"):
        if port := find(each(vnfd, "ext-cpd"), "k8s-cluster-net", net["id"]):
            net["external-connection-point-ref"] = port["id"]
            continue
        # Only the older format leads to the NS link that the network belongs to.
        end = (index, net.get("external-connection-point-ref"))
        for link in each(nsr, "vld"):
            for ref in each(link, "vnfd-connection-point-ref"):
                if (ref["member-vnf-index-ref"], ref["vnfd-connection-point-ref"]) == end:
                    net["ns-vld-id"] = link["id"]
    return needs
