"""VIM accounts and Kubernetes clusters. The simulator never connects to either."""

import base64
import hashlib
from collections.abc import Callable

from . import bodies
from .documents import Doc
from .errors import require
from .options import Options
from .routing import Call, Router
from .store import Database, new_id
from .wire import Reply, created, deleted, identity


class Accounts:
    def __init__(self, db: Database, options: Options) -> None:
        self._db = db
        self._options = options

    def register(self, router: Router) -> None:
        routes: tuple[tuple[str, str, Callable[[Call], Reply], Callable[[Call], Reply]], ...] = (
            ("vim_accounts", "vim_accounts", self._create_vim, self._delete_vim),
            ("vims", "vim_accounts", self._create_vim, self._delete_vim),
            ("k8sclusters", "k8sclusters", self._create_cluster, self._delete_cluster),
        )
        for topic, table, create, delete in routes:
            router.add_reads(f"/admin/v1/{topic}", self._db[table])
            router.add("POST", f"/admin/v1/{topic}", create)
            router.add("DELETE", f"/admin/v1/{topic}/{{}}", delete)

    def _create_vim(self, call: Call) -> Reply:
        bodies.NEW_VIM(call.payload, ())
        # OSM lists the password encrypted. Nothing here needs it back, so a digest stands in.
        digest = hashlib.sha256(call.document["vim_password"].encode()).digest()
        password = base64.b64encode(digest[:16]).decode()
        return self._create(call, "vim_accounts", {"vim_password": password})

    def _create_cluster(self, call: Call) -> Reply:
        bodies.NEW_CLUSTER(call.payload, ())
        return self._create(call, "k8sclusters", {})

    def _create(self, call: Call, table: str, changes: Doc) -> Reply:
        name = call.document["name"]
        taken = self._db[table].select({**call.session.scope(), "name": name})
        require(not taken, f"name '{name}' already exists for {table}", 409)
        admin = call.session.stamp(current_operation=None)
        enabled = self._options.lcm
        admin["operationalState"] = "ENABLED" if enabled else "PROCESSING"
        admin["operations"] = [
            {
                "lcmOperationType": "create",
                "operationState": "COMPLETED" if enabled else "PROCESSING",
                "startTime": admin["created"],
                "statusEnteredTime": admin["created"],
                "detailed-status": "Done" if enabled else "",
                "operationParams": None,
            }
        ]
        account_id = new_id()
        record = {"_id": account_id, **call.document, **changes, "_admin": admin}
        record["schema_version"] = "1.11"
        if not self._options.legacy:
            record["key"] = "registered"
        self._db[table].put(record)
        data = identity(account_id, self._options) | {"op_id": f"{account_id}:0"}
        return created(data, f"{call.path}/{account_id}", 202)

    def _delete_vim(self, call: Call) -> Reply:
        return self._delete(call, "vim_accounts", "vim-account-id", "VIM account")

    def _delete_cluster(self, call: Call) -> Reply:
        return self._delete(call, "k8sclusters", "kdur.k8s-cluster.id", "k8scluster")

    def _delete(self, call: Call, table: str, reference: str, noun: str) -> Reply:
        self._db[table].visible(call.session, call.id)
        used = self._db["vnfrs"].select({reference: call.id})
        require(call.session.force or not used, f"There is at least one VNF using this {noun}", 409)
        del self._db[table].rows[call.id]
        return deleted(self._options) if call.session.force else Reply(202, {"_id": f"{call.id}:1"})
