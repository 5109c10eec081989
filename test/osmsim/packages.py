"""The routes of one kind of package."""

import copy
import errno
import os
import time

from . import transfer
from .archive import Content, unpack
from .dialect import Context, as_mapping, check_unique_names
from .documents import Doc, each, merge_patch, override
from .errors import NbiError, require
from .kinds import Kind, Referrer
from .options import Options
from .routing import Call, Router
from .store import Database, Session, new_id
from .wire import Reply, created, deleted, identity

_STATES = ("onboardingState", "operationalState", "usageState")
_STORAGE = "/app/storage/"


class Packages:
    def __init__(self, kind: Kind, db: Database, options: Options) -> None:
        self._kind = kind
        self._db = db
        self._options = options
        self._table = db[kind.table]
        # By package: {"content": Content, "pieces": the bytes of an unfinished upload}.
        self._files = db["files"].rows

    def register(self, router: Router) -> None:
        kind = self._kind
        plain, content = kind.collection, f"{kind.collection}_content"
        for path in (plain, content):
            router.add_reads(path, self._table, self._view)
            router.add("DELETE", path + "/{}", self._delete)
        router.add("POST", plain, self._create_empty)
        router.add("POST", content, self._create_with_content, paces_itself=True)
        router.add("PUT", content + "/{}", self._edit)
        router.add("PATCH", plain + "/{}", None if kind.name == "nst" else self._edit)
        router.add("PUT", f"{plain}/{{}}/{kind.archive}", self._update)
        router.add("GET", f"{plain}/{{}}/{kind.archive}", self._download)
        router.add("GET", f"{plain}/{{}}/{kind.name}", self._download)
        router.add("GET", plain + "/{}/artifacts", self._artifact)
        router.add("GET", plain + "/{}/artifacts/*", self._artifact)

    def _view(self, record: Doc) -> Doc:
        kind = self._kind
        path = f"{kind.collection}/{record['_id']}"
        links = {name: {"href": f"{path}/{tail}"} for name, tail in kind.links.items()}
        states = {kind.state_key(state): record["_admin"][state] for state in _STATES}
        return {**record, **states, "_links": {"self": {"href": path}, **links}}

    def _new_record(self, session: Session, marks: Doc) -> str:
        self._table.check_quota(session, self._options.quota)
        admin = session.stamp(
            userDefinedData=marks,
            onboardingState="CREATED",
            operationalState="DISABLED",
            usageState="NOT_IN_USE",
        )
        if not self._options.legacy:
            admin["revision"] = 0
        return str(self._table.put({"_id": new_id(), "_admin": admin})["_id"])

    def _create_empty(self, call: Call) -> Reply:
        marks = call.document.get("userDefinedData", call.document)
        override(marks, call.query)
        package_id = self._new_record(call.session, marks)
        return created(identity(package_id, self._options), f"{call.path}/{package_id}")

    def _create_with_content(self, call: Call) -> Reply:
        resumed = call.request.header("Transaction-Id")
        package_id = resumed or self._new_record(call.session, {})
        try:
            # Readers see a record without an id for as long as the upload takes.
            self._db.pause(self._options.write_latency)
            complete = self._upload(call, package_id)
        except Exception:
            if not resumed:
                self._forget(package_id)
            raise
        if not complete:
            return Reply(201, {"id": package_id}, {"Transaction-Id": package_id})
        return created({"id": package_id}, f"{call.path}/{package_id}")

    def _update(self, call: Call) -> Reply:
        self._upload(call, call.id)
        return Reply(204)

    def _upload(self, call: Call, package_id: str) -> bool:
        """Replace a package's files and merge its record. False while pieces are missing."""
        record = copy.deepcopy(self._table.visible(call.session, package_id))
        stored = self._files.setdefault(package_id, {"_id": package_id})
        upload, complete = transfer.receive(call, stored.get("pieces"))
        stored["pieces"] = None if complete else upload
        if not complete:
            return False
        legacy, header = self._options.legacy, call.request.header
        transfer.verify(call, upload, check_digest=not legacy)
        content = unpack(
            upload, header("Content-Type"), header("Content-Filename"), local_store=legacy
        )
        self._describe_storage(record, content)
        document = as_mapping(content.parse(content.descriptor) or {})
        self._check_in_use(record, stored.get("content"), content)
        descriptor = self._kind.dialect.unwrap(document)
        override(descriptor, call.query)
        record = self._judge(call.session, record, descriptor, content)
        if not legacy:
            for link in content.dangling_links():
                raise _storage_error(errno.ENOENT, f"{package_id}/{link}")
            revision = f"{package_id}:{record['_admin']['revision']}"
            self._db["revisions"].put({**copy.deepcopy(record), "_id": revision, "of": package_id})
        stored["content"] = content
        self._table.put(record)
        return True

    def _describe_storage(self, record: Doc, content: Content) -> None:
        admin, folder = record["_admin"], record["_id"]
        clash = content.archive_name is not None and content.archive_name == content.top
        if self._options.legacy:
            if clash:
                raise _storage_error(errno.EEXIST, f"{folder}_/{content.top}")
        else:
            admin["revision"] += 1
            folder += f":{admin['revision']}"
            if clash:
                raise _storage_error(errno.EISDIR, f"{folder}/{content.top}")
        storage = {
            "fs": "local" if self._options.legacy else "mongo",
            "path": _STORAGE,
            "folder": folder,
            "pkg-dir": content.top,
            "descriptor": content.descriptor,
            "zipfile": content.archive_name,
        }
        admin["storage"] = {key: value for key, value in storage.items() if value is not None}
        admin |= {"onboardingState": "ONBOARDED", "operationalState": "ENABLED"}

    def _check_in_use(self, record: Doc, old: Content | None, new: Content) -> None:
        check = self._kind.check_in_use
        if check and old and self._is_referred(record, self._kind.referrers[0], {}):
            # The old descriptor is sought under the new one's path, so a rename escapes the rule.
            before, after = old.parse(new.descriptor), new.parse(new.descriptor)
            if before and after:
                check(before, after)

    def _judge(self, session: Session, record: Doc, patch: Doc, content: Content | None) -> Doc:
        """Merge a patch into a copy of a record, and validate the whole of the result."""

        def lookup(table: str, name: str) -> Doc | None:
            return next(iter(self._db[table].select({**session.scope(), "id": name})), None)

        kind, package_id = self._kind, record["_id"]
        context = Context(content, session.force, lookup)
        check_unique_names(merge_patch(record, patch))
        admin = record["_admin"] | {"modified": time.time()}
        ignored = {"_id", "_admin", "links", *map(kind.state_key, _STATES)}
        descriptor = {key: value for key, value in record.items() if key not in ignored}
        descriptor = kind.dialect.validate(descriptor, context)
        if "id" in patch and not session.force:
            query = {**session.scope(), "id": descriptor["id"], "_id.ne": package_id}
            detail = f"{kind.name} with id '{descriptor['id']}' already exists for this project"
            require(not self._table.select(query), detail, 409)
        kind.dialect.check_dependencies(descriptor, context)
        if physical := {bool(vdu.get("pdu-type")) for vdu in each(descriptor, "vdu")}:
            admin["type"] = "hnfd" if len(physical) == 2 else "pnfd" if True in physical else "vnfd"
        return {"_id": package_id, **descriptor, "_admin": admin}

    def _edit(self, call: Call) -> Reply:
        """Change the record alone. The stored files keep the old descriptor."""
        patch = self._kind.dialect.unwrap(call.document)
        override(patch, call.query)
        record = copy.deepcopy(self._table.visible(call.session, call.id))
        admin = patch.setdefault("_admin", {})
        state_key = self._kind.state_key("operationalState")
        if state_key in patch:
            state = admin["operationalState"] = patch.pop(state_key)
            valid = state in ("ENABLED", "DISABLED")
            require(valid, f"State '{state}' is not a valid operational state", 400)
        if "userDefinedData" in patch:
            marks = admin["userDefinedData"] = patch.pop("userDefinedData")
            detail = f"userDefinedData should be an object, but is '{type(marks)}' instead"
            require(isinstance(marks, dict), detail, 400)
        state = record["_admin"]["operationalState"]
        require(admin.get("operationalState") != state, f"{state_key} already {state}", 409)
        content = self._files.get(call.id, {}).get("content")
        self._table.put(self._judge(call.session, record, patch, content))
        return Reply(204)

    def _content(self, call: Call) -> Content:
        transfer.acceptable(call)
        state = self._table.visible(call.session, call.id)["_admin"]["onboardingState"]
        require(
            state == "ONBOARDED",
            "Cannot get content because this resource is not at 'ONBOARDED' state. "
            f"onboardingState is {state}",
            409,
        )
        content: Content = self._files[call.id]["content"]
        return content

    def _download(self, call: Call) -> Reply:
        descriptor_wanted = call.request.segments[-1] == self._kind.name
        return transfer.send_package(call, self._content(call), descriptor_wanted=descriptor_wanted)

    def _artifact(self, call: Call) -> Reply:
        return transfer.send_artifact(call, self._content(call), local_store=self._options.legacy)

    def _is_referred(self, record: Doc, referrer: Referrer, scope: Doc) -> bool:
        query = {**scope, referrer.field: record[referrer.key]}
        return bool(self._db[referrer.table].select(query))

    def _delete(self, call: Call) -> Reply:
        record = self._table.visible(call.session, call.id)
        if record.get("id") and not call.session.force:
            for referrer in self._kind.referrers:
                referred = self._is_referred(record, referrer, call.session.scope())
                require(not referred, referrer.refusal, 409)
        self._forget(call.id)
        return deleted(self._options)

    def _forget(self, package_id: str) -> None:
        self._table.rows.pop(package_id, None)
        self._files.pop(package_id, None)
        self._db["revisions"].remove({"of": package_id})


def _storage_error(code: int, path: str) -> NbiError:
    error = OSError(code, os.strerror(code), _STORAGE + path)
    return NbiError(400, f"invalid upload transaction sequence: '{error}'")
