"""Network slice instances: one NS per subnet of the template, started and ended together."""

from collections.abc import Callable

from . import bodies
from .documents import Doc, each
from .instances import Instances
from .lcm import Lcm
from .operations import Operations, new_operation
from .placement import check_vim
from .routing import Call, Router
from .store import Database, new_id
from .wire import Reply, created

_SLICES = "/nsilcm/v1/netslice_instances"


class Slices:
    def __init__(
        self, db: Database, instances: Instances, operations: Operations, lcm: Lcm
    ) -> None:
        self._db = db
        self._instances = instances
        self._operations = operations
        self._lcm = lcm

    def register(self, router: Router) -> None:
        router.add_reads(_SLICES, self._db["nsis"])
        router.add_reads(f"{_SLICES}_content", self._db["nsis"])
        router.add_reads("/nsilcm/v1/nsi_lcm_op_occs", self._db["nsilcmops"])
        router.add("POST", f"{_SLICES}_content", self._create)
        router.add("DELETE", _SLICES + "_content/{}", self._delete)

    def _create(self, call: Call) -> Reply:
        bodies.NEW_SLICE(call.payload, ())
        session, request, nsi_id = call.session, call.document, new_id()
        nst = self._db["nsts"].visible(session, request["nstId"])
        check_vim(self._db, session, request["vimAccountId"])
        subnets: list[Doc] = []
        parts = []
        try:
            for subnet in each(nst, "netslice-subnet"):
                nsd = self._db["nsds"].one({**session.scope(), "id": subnet["nsd-ref"]})
                body = {"nsName": f"{request['nsiName']}.{subnet['id']}", "nsdId": nsd["_id"]}
                body |= {k: request[k] for k in ("vimAccountId", "ssh_keys") if k in request}
                nsr_id = self._instances.create(session, body)["_id"]
                subnets.append({"nsrId": nsr_id, "nss-id": subnet["id"]})
                parts.append(self._operations.start(session, nsr_id, "instantiate", body))
        except Exception:
            for subnet in subnets:
                self._db.drop_instance(subnet["nsrId"], release_packages=False)
            raise
        nsi = {
            "_id": nsi_id,
            "id": nsi_id,
            "name": request["nsiName"],
            "description": request.get("nsiDescription", ""),
            "nst-ref": nst["id"],
            "nsr-ref-list": [{"nsr-ref": subnet["nsrId"]} for subnet in subnets],
            "operational-status": "init",
            "_admin": session.stamp(**{"nst-id": nst["_id"], "nsrs-detailed-list": subnets}),
        }
        self._db["nsis"].put(nsi)

        def settle(succeeded: bool) -> None:
            nsi["operational-status"] = "running" if succeeded else "failed"

        operation_id = self._follow(call, nsi_id, "instantiate", parts, settle)
        return created({"id": nsi_id, "nsilcmop_id": operation_id}, f"{call.path}/{nsi_id}")

    def _delete(self, call: Call) -> Reply:
        nsr_ids = each(self._db["nsis"].visible(call.session, call.id), "nsr-ref-list.nsr-ref")

        def remove(succeeded: bool) -> None:
            if succeeded:
                self._db["nsis"].remove({"_id": call.id})
                self._db["nsilcmops"].remove({"netsliceInstanceId": call.id})
                for nsr_id in nsr_ids:
                    self._db.drop_instance(nsr_id)

        query = {"_id": nsr_ids, "_admin.nsState": "INSTANTIATED"}
        running = [] if call.session.force else self._db["nsrs"].select(query)
        if not running:
            remove(True)
            return Reply(204)
        body = {"netsliceInstanceId": call.id}
        parts = [self._operations.start(call.session, n["_id"], "terminate", body) for n in running]
        return Reply(202, {"_id": self._follow(call, call.id, "terminate", parts, remove)})

    def _follow(
        self, call: Call, nsi_id: str, kind: str, parts: list[Doc], then: Callable[[bool], None]
    ) -> str:
        """A slice operation, which ends when the NS operations that it stands for have."""
        operation = new_operation(call.session, kind, call.document)
        self._db["nsilcmops"].put(operation)["netsliceInstanceId"] = nsi_id

        def finish(succeeded: bool) -> None:
            operation["operationState"] = "COMPLETED" if succeeded else "FAILED"
            operation["detailed-status"] = "Done" if succeeded else "An NS operation failed"
            then(succeeded)

        self._lcm.after(parts, finish)
        return str(operation["_id"])
