"""Admitting operations on an NS instance. Carrying them out is the lifecycle manager's job."""

import copy
import json
import time

from . import bodies, placement, shapes
from .documents import Doc, each, find
from .errors import CrashError, NbiError, require
from .lcm import Lcm
from .options import Options
from .store import Database, Session, new_id

_HELM_PRIMITIVES = ("upgrade", "rollback", "status", "inspect", "readme")


def new_operation(session: Session, kind: str, params: Doc) -> Doc:
    """The fields that NS and slice operations share."""
    operation_id, now = new_id(), time.time()
    return {
        "_id": operation_id,
        "id": operation_id,
        "operationState": "PROCESSING",
        "statusEnteredTime": now,
        "lcmOperationType": kind,
        "startTime": now,
        "isAutomaticInvocation": False,
        "operationParams": params,
        "isCancelPending": False,
        "_admin": session.stamp(),
    }


class Operations:
    def __init__(self, db: Database, options: Options, lcm: Lcm) -> None:
        self._db = db
        self._options = options
        self._lcm = lcm
        self.bodies = bodies.operations(options.legacy)

    def start(self, session: Session, nsr_id: str, kind: str, body: Doc) -> Doc:
        """Check an operation and queue it. Others may be running on the instance."""
        params: Doc = copy.deepcopy(body) | {"lcmOperationType": kind, "nsInstanceId": nsr_id}
        self.bodies[kind](params, ())
        nsr = self._db["nsrs"].visible(session, nsr_id)
        if kind == "terminate" and "netsliceInstanceId" not in params:
            for nsi in self._db["nsis"].select({"_admin.nsrs-detailed-list.nsrId": nsr_id}):
                detail = f"The NS instance {nsr_id} cannot be terminated because is used by"
                raise NbiError(409, f"{detail} the slice {nsi['_id']}")
        refusal = f"ns_instance '{nsr_id}' cannot be '{kind}' because it is"
        if nsr["_admin"]["nsState"] != "NOT_INSTANTIATED":
            require(kind != "instantiate" or session.force, f"{refusal} already instantiated", 409)
        else:
            require(kind == "instantiate", f"{refusal} not instantiated", 409)
        if kind == "instantiate":
            self._prepare_instantiation(session, nsr, params)
        elif kind == "action":
            self._check_action(nsr, params)
        elif kind == "scale":
            self._check_scale(nsr, params["scaleVnfData"]["scaleByStepData"])
        elif kind == "update":
            self._check_update(nsr, params["changeVnfPackageData"])
        return self._queue(session, nsr_id, kind, params)

    def _queue(self, session: Session, nsr_id: str, kind: str, params: Doc) -> Doc:
        for key in () if self._options.legacy else ("primitive_params", "additionalParamsForVnf"):
            if params.get(key):
                params[key] = json.dumps(params[key])
        operation = new_operation(session, kind, params)
        operation |= dict.fromkeys(("queuePosition", "stage", "errorMessage", "detailedStatus"))
        operation["nsInstanceId"] = nsr_id
        operation["links"] = {
            "self": f"/osm/nslcm/v1/ns_lcm_op_occs/{operation['_id']}",
            "nsInstance": f"/osm/nslcm/v1/ns_instances/{nsr_id}",
        }
        self._lcm.submit(self._db["nslcmops"].put(operation))
        return operation

    def _member_vnfd(self, nsr: Doc, index: str) -> Doc:
        vnfrs = self._db["vnfrs"].select({"nsr-id-ref": nsr["_id"], "member-vnf-index-ref": index})
        require(
            vnfrs,
            f"Invalid parameter member_vnf_index='{index}' is not one of the nsd:constituent-vnfd",
            400,
        )
        vnfd = self._db.vnfd_of(vnfrs[0])
        if vnfd is None:
            detail = f"vnfd id={vnfrs[0]['vnfd-id']} has been deleted!."
            raise NbiError(400, f"{detail} Operation cannot be performed")
        return vnfd

    def _prepare_instantiation(self, session: Session, nsr: Doc, params: Doc) -> None:
        placement.check_vim(self._db, session, params["vimAccountId"])
        for member in each(params, "vnf"):
            _check_member(member, self._member_vnfd(nsr, member["member-vnf-index"]))
        for name in each(params, "vld.name"):
            known = name in shapes.link_names(nsr["nsd"])
            require(known, f"Invalid parameter vld:name='{name}' is not present at nsd:vld", 400)
        placed = copy.deepcopy(self._db["vnfrs"].select({"nsr-id-ref": nsr["_id"]}))
        for vnfr in placed:
            placement.place(self._db, session, vnfr, params)
        for vnfr in placed:
            self._db["vnfrs"].rows[vnfr["_id"]].update(vnfr)

    def _check_action(self, nsr: Doc, params: Doc) -> None:
        if "vnf_member_index" in params:
            params["member_vnf_index"] = params.pop("vnf_member_index")
        index, vdu, kdu = map(params.get, ("member_vnf_index", "vdu_id", "kdu_name"))
        primitive = params["primitive"]
        configuration = nsr["nsd"].get("ns-configuration")
        if index:
            vnfd = self._member_vnfd(nsr, index)
            if vdu:
                detail = f"Invalid parameter vdu_id='{vdu}' not present at vnfd:vdu:id"
                require(vdu in each(vnfd, "vdu.id"), detail, 400)
            elif kdu:
                detail = f"Invalid parameter kdu_name='{kdu}' not present at vnfd:kdu:name"
                require(kdu in each(vnfd, "kdu.name"), detail, 400)
            configuration = shapes.configuration(vnfd, vdu, kdu)
        if kdu and primitive in _HELM_PRIMITIVES:
            detail = "Missing action parameter 'member_vnf_index' for default KDU primitive"
            require(index, f"{detail} '{primitive}'", 400)
        else:
            _check_primitive(configuration, primitive, params["primitive_params"])

    def _check_scale(self, nsr: Doc, step: Doc) -> None:
        vnfd = self._member_vnfd(nsr, step["member-vnf-index"])
        name = step["scaling-group-descriptor"]
        section = "scaling-group-descriptor" if self._options.legacy else "scaling-aspect"
        if not self._options.legacy and section not in vnfd["df"][0]:
            raise CrashError(repr(section))
        require(
            shapes.scaling_group(vnfd, name),
            f"Invalid scaleVnfData:scaleByStepData:scaling-group-descriptor '{name}' "
            f"is not present at vnfd:{section}",
            400,
        )

    def _check_update(self, nsr: Doc, change: Doc) -> None:
        vnfr_id, refusal = change["vnfInstanceId"], "Error in validating ns-update request:"
        own = vnfr_id in nsr["constituent-vnfr-ref"]
        require(own, f"{refusal} vnf {vnfr_id} does not belong to NS {nsr['_id']}")
        current = self._db["vnfrs"].rows[vnfr_id]["vnfd-id"]
        require(
            change["vnfdId"] == current,
            f"{refusal} vnfd-id {change['vnfdId']} does not match with the vnfd-id: {current} "
            f"of VNF instance: {vnfr_id}",
        )
        self._db["vnfds"].one({"_id": current})


def _check_member(member: Doc, vnfd: Doc) -> None:
    where = f"Invalid parameter vnf[member-vnf-index='{member['member-vnf-index']}']"
    for vdu in each(member, "vdu.id"):
        known = vdu in each(vnfd, "vdu.id")
        require(known, f"{where}:vdu[id='{vdu}'] is not present at vnfd:vdu", 400)
    paths = ("int-virtual-link-desc.id", "internal-vld.id", "internal-vld.name")
    for link in each(member, "internal-vld.name"):
        require(
            any(link in each(vnfd, path) for path in paths),
            f"{where}:internal-vld:name='{link}' is not present at vnfd '{vnfd['id']}'",
            400,
        )


def _check_primitive(configuration: Doc | None, name: str, given: Doc) -> None:
    primitive = find(each(configuration, "config-primitive"), "name", name)
    require(primitive, f"Invalid primitive '{name}' is not present at vnfd/nsd", 400)
    for parameter in each(primitive, "parameter"):
        require(
            parameter["name"] in given or parameter.get("default-value"),
            f"Needed parameter {parameter['name']} not provided for primitive '{name}'",
            400,
        )
    extra = [key for key in given if key not in each(primitive, "parameter.name")]
    detail = f"parameter/s '{extra}' not present at vnfd /nsd for primitive '{name}'"
    require(not extra, detail, 400)
