"""Replays requests recorded against real NBIs, and compares status, headers and whole bodies.

Identifiers that the server invents are paired with the recorded ones as they appear; times and
ports are compared by type. `pytest -s` prints the exchanges that are not covered.
"""

import hashlib
import io
import json
import re
import tarfile

import pytest
import yaml
from sim_archives import pack_members

from osmsim.client import COLLECTIONS, Simulator

INVENTED = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|TOKEN-\d+")
UNREPEATABLE = {
    *("created", "modified", "create-time", "created-time", "startTime", "statusEnteredTime"),
    *("issued_at", "expires", "last_login", "remote_port", "vim_password"),
}
HEADERS = ("Content-Type", "Location", "WWW-Authenticate")

FALLBACK_VERSION = "the recorded server ran from source and gave a fallback version"
UNCOVERED = {19: {1: FALLBACK_VERSION}, 8: {219: FALLBACK_VERSION}}


class Replay:
    def __init__(self, sim):
        self.sim = sim
        self.ours = {}  # What this run calls each recorded identifier.
        self.uploads = {}  # By the MD5 of each archive sent, the archive.
        self.by_note = {}
        self.last_reply = None

    def translate(self, text):
        return INVENTED.sub(lambda match: self.ours.get(match[0], match[0]), text)

    def same_text(self, recorded, actual):
        """Also learns the identifiers that `recorded` is the first to mention."""
        fresh = [name for name in INVENTED.findall(recorded) if name not in self.ours]
        pattern = re.escape(self.translate(recorded))
        for number, name in enumerate(dict.fromkeys(fresh)):
            pattern = pattern.replace(re.escape(name), f"(?P<n{number}>[\\w-]{{36,43}})", 1)
            pattern = pattern.replace(re.escape(name), f"(?P=n{number})")
        match = re.fullmatch(pattern, actual)
        if match:
            self.ours.update(zip(dict.fromkeys(fresh), match.groups(), strict=True))
        return bool(match)

    def differences(self, recorded, actual, path):
        if isinstance(recorded, dict) and isinstance(actual, dict):
            for key in sorted(recorded.keys() ^ actual.keys()):
                yield f"{path}.{key} is {'missing' if key in recorded else 'unexpected'}"
            for key in (key for key in recorded if key in actual):
                if key not in UNREPEATABLE or type(recorded[key]) is not type(actual[key]):
                    yield from self.differences(recorded[key], actual[key], f"{path}.{key}")
        elif (
            isinstance(recorded, list) and isinstance(actual, list) and len(recorded) == len(actual)
        ):
            if path == "body" and all(isinstance(name, str) for name in recorded):
                recorded = sorted(recorded)  # A directory listing, in the order of someone's disk.
            for index, pair in enumerate(zip(recorded, actual, strict=True)):
                yield from self.differences(*pair, f"{path}[{index}]")
        elif isinstance(recorded, str) and isinstance(actual, str):
            if not self.same_text(recorded, actual):
                yield f"{path}: {actual!r} is not {recorded!r}"
        elif recorded != actual or type(recorded) is not type(actual):
            yield f"{path}: {str(actual)[:200]} is not {str(recorded)[:200]}"

    def send(self, exchange):
        headers = {name: self.translate(v) for name, v in exchange["request_headers"].items()}
        given, body = exchange["request_body"] or {}, None
        if "archive" in given:
            body = pack_members(given["archive"])
            self.uploads[hashlib.md5(body).hexdigest()] = body
            # The recording has the members but not the bytes, so a true checksum is redone.
            if headers.get("Content-File-MD5", "").strip("0"):
                headers["Content-File-MD5"] = hashlib.md5(body).hexdigest()
        elif "json" in given:
            body = self.translate(json.dumps(given["json"])).encode()
        elif given:
            body = given["text"].encode()
        if "Transfer-Encoding" in headers:
            body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
        return self.sim.http(exchange["method"], self.translate(exchange["path"]), body, headers)

    def body_pair(self, recorded, reply):
        if recorded is None:
            return b"", reply.body
        if "json" in recorded:
            return recorded["json"], reply.json()
        if "gzip_members" in recorded:
            with tarfile.open(fileobj=io.BytesIO(reply.body)) as tar:
                sent = reply.body in self.uploads.values()
                return [recorded["gzip_members"], True], [tar.getnames(), sent]
        if reply.headers["Content-Type"] == "application/yaml":
            return yaml.safe_load(recorded["text"]), yaml.safe_load(reply.body)
        return recorded["text"], reply.body.decode()

    def check(self, exchange):
        self.by_note[exchange["note"]] = exchange
        reply = self.last_reply = self.send(exchange)
        if reply.status != exchange["status"]:
            return [f"status {reply.status} is not {exchange['status']}: {reply.body[:300]}"]
        headers = {name: reply.headers[name] for name in HEADERS if name in reply.headers}
        return [
            *self.differences(*self.body_pair(exchange["response_body"], reply), "body"),
            *self.differences(exchange["response_headers"], headers, "headers"),
        ]

    def begin_run(self):
        """A later run keeps the accounts, and has logged in off the record."""
        for instance in self.sim.instances():
            self.sim.api("DELETE", f"/nslcm/v1/ns_instances/{instance['_id']}?FORCE").ok()
        for kind, path in COLLECTIONS.items():
            for package in self.sim.packages(kind):
                self.sim.api("DELETE", f"{path}/{package['_id']}?FORCE").ok()
        self.ours = {old: new for old, new in self.ours.items() if not old.startswith("TOKEN")}
        self.ours["TOKEN-1"] = self.sim.control("POST", "token")["id"]

    def prepare(self, exchange):
        """Redo what the recording describes as done by hand, or leaves out as set-up."""
        by_hand = exchange.get("state_set_in_database_beforehand", "")
        if by_hand.startswith("token expiry"):
            token = self.translate(exchange["request_headers"]["Authorization"]).split()[-1]
            self.sim.control("POST", "expire-tokens", {"id": token})
        elif by_hand.startswith("_admin.nsState"):
            instance = self.translate(exchange["path"]).split("/")[-2]
            edit = {
                "table": "nsrs",
                "id": instance,
                "patch": {"_admin": {"nsState": "INSTANTIATED"}},
            }
            self.sim.control("PATCH", "records", edit)
        if exchange["note"] == "first login of a new user":
            roles = [{"project": "admin", "role": "project_user"}]
            user = exchange["request_body"]["json"] | {"project_role_mappings": roles}
            self.sim.api("POST", "/admin/v1/users", user).ok()

    def clean_up(self, exchange):
        """Redo the tidying that the recording leaves out, and that later replies depend on."""
        note = exchange["note"]
        if note in ("NS create, unknown member and KDU names", "duplicate id with FORCE"):
            self.sim.api("DELETE", self.last_reply.headers["Location"] + "?FORCE").ok()
        elif note == "NSD PATCH now fails":
            self.send(self.by_note["update with a mark in the query string"]).ok()


@pytest.mark.parametrize("release", [19, 8])
def test_replay(shared_data, release):
    recording = json.loads((shared_data / "osm-nbi-exchanges.json").read_text())
    exchanges = [exchange for exchange in recording["exchanges"] if exchange["release"] == release]
    mismatches = {}
    with Simulator("--release", release, "--no-lcm") as sim:
        replay, run = Replay(sim), exchanges[0]["run"]
        for exchange in exchanges:
            if exchange["run"] != run:
                run = exchange["run"]
                replay.begin_run()
            replay.prepare(exchange)
            if differences := replay.check(exchange):
                mismatches[exchange["seq"]] = f"{exchange['note']}: {'; '.join(differences)}"
            replay.clean_up(exchange)

    print(f"\nrelease {release}: {len(exchanges) - len(mismatches)} of {len(exchanges)} match")
    for seq, difference in mismatches.items():
        print(f"  {seq} not covered, {UNCOVERED[release].get(seq, 'UNEXPECTEDLY')} ({difference})")
    assert mismatches.keys() == UNCOVERED[release].keys()
