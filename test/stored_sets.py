"""Sets of objects that an earlier operator left in mid-operation. See docs/stored-state.md.

A set is loaded as it was captured, but for what belongs to the cluster and the day: namespaces,
addresses, UIDs and times.
"""

import base64
import datetime
import json
import os
import re
import time
import uuid

import pytest

from harness.api import path_of
from harness.checkout import ROOT

SETS = ROOT / "test/e2e/upgrade/sets"
CAPTURE = os.environ.get("LASTOP_CAPTURE")

_SERVERS_OWN = ("managedFields", "resourceVersion", "creationTimestamp")
_DAY = 86400

captures = pytest.mark.skipif(not CAPTURE, reason="LASTOP_CAPTURE names no new set")


def each_set(part):
    paths = [SETS / CAPTURE / f"{part}.json"] if CAPTURE else sorted(SETS.glob(f"*/{part}.json"))
    assert paths, f"{SETS} has no set"
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.parent.name)


def new_path(part):
    path = SETS / CAPTURE / f"{part}.json"
    assert not path.exists(), f"{path} exists, and a set is never replaced"
    return path


def _readable(item):
    metadata = {key: value for key, value in item["metadata"].items() if key not in _SERVERS_OWN}
    item = {**item, "metadata": metadata}
    if item["kind"] == "Secret":
        data = item.pop("data", {})
        item["stringData"] = {key: base64.b64decode(text).decode() for key, text in data.items()}
    if "lastop.dev" not in item["apiVersion"]:
        item.pop("status", None)
    if item["kind"] == "Pod":
        del item["spec"]["nodeName"]
    return item


def save(path, places, objects, **peers):
    """`places` are texts that differ from one run to the next. Each is stored as @name@."""
    content = {"at": int(time.time()), **peers, "objects": [_readable(item) for item in objects]}
    text = json.dumps(content, indent=1, ensure_ascii=False)
    for name, value in sorted(places.items(), key=lambda place: -len(place[1])):
        text = text.replace(value, f"@{name}@")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x") as file:
        file.write(text + "\n")


def _moved_to_now(text):
    then = json.loads(text)["at"]
    gap = int(time.time()) - then

    def date(match):
        moved = datetime.datetime.fromisoformat(match[0]) + datetime.timedelta(seconds=gap)
        return moved.isoformat()

    def number(match):
        return str(int(match[0]) + gap) if abs(int(match[0]) - then) < _DAY else match[0]

    text = re.sub(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d", date, text)
    # Seconds since 1970, or microseconds.
    return re.sub(r"(?<=[: ])\d{10}(?=(\d{6})?\b)", number, text)


class StoredSet:
    def __init__(self, path, **places):
        self._text = _moved_to_now(path.read_text())
        for name, value in places.items():
            self.replace(f"@{name}@", str(value))
        # The sandboxes of an earlier test may still be going.
        for item in self["objects"]:
            if item["kind"] == "Namespace":
                self.replace(item["metadata"]["labels"]["lastop.dev/operation"], str(uuid.uuid4()))

    def __getitem__(self, part):
        return json.loads(self._text)[part]

    def replace(self, old, new):
        self._text = self._text.replace(old, new)

    def load(self, api):
        """Creates the objects, each with its generation, status and deletion."""
        for position in range(len(self["objects"])):
            item = self["objects"][position]
            old, new = item["metadata"]["uid"], _create(api, item)["metadata"]["uid"]
            # An id stays, although it may be the same text as the UID.
            self._text = re.sub(rf'(uid\\?": ?\\?"){old}', rf"\g<1>{new}", self._text)
            self.replace(f"operation=apply-{old[:8]}", f"operation=apply-{new[:8]}")


def _create(api, item):
    metadata, status = item["metadata"], item.pop("status", None)
    deleting = metadata.pop("deletionTimestamp", None)
    generation = metadata.pop("generation", 1)
    for key in ("uid", "deletionGracePeriodSeconds"):
        metadata.pop(key, None)
    collection = path_of(item["kind"], metadata.get("namespace", ""))
    if status is None:
        return api.request("POST", collection, item)

    # Only a change of the spec, or a deletion, raises the generation.
    spec, path = item["spec"], f"{collection}/{metadata['name']}"
    key, other = ("dir", "-") if "dir" in spec else ("suspend", not spec.get("suspend"))
    changes = generation - 1 - bool(deleting)
    values = [other if left % 2 else spec.get(key) for left in range(changes, -1, -1)]
    api.request("POST", collection, {**item, "spec": {**spec, key: values[0]}} if changes else item)
    for value in values[1:]:
        api.request("PATCH", path, {"spec": {key: value}})
    if deleting:
        api.request("DELETE", path)

    # Strictly, so that a field which a CRD has lost since is noticed.
    stored = api.request("PATCH", f"{path}/status?fieldValidation=Strict", {"status": status})
    assert stored["metadata"]["generation"] == generation, stored
    return stored
