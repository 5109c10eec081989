"""Receiving a package's bytes, and handing its files back."""

import base64
import hashlib
import re

import yaml

from .archive import Content
from .errors import CrashError, NbiError, require
from .routing import Call
from .wire import Reply

_TEXT = "text/plain;charset=utf-8"


def receive(call: Call, earlier: bytes | None) -> tuple[bytes, bool]:
    """The upload so far, and whether that is all of it. `earlier` is the pieces before."""
    raw = isinstance(call.payload, bytes)
    data = call.payload if raw else yaml.safe_dump(call.document, indent=4).encode()
    header = call.request.header("Content-Range")
    if not header:
        return data, True
    match = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+)", header)
    if match is None:
        raise NbiError(416, "invalid Content-Range header format. Expected 'bytes start-end/total'")
    start, last, total = map(int, match.groups())
    require(start == 0 or earlier is not None, "invalid Transaction-Id header", 404)
    before = earlier if start and earlier else b""
    require(
        start == len(before),
        f"invalid Content-Range start sequence, expected '{len(before)}' but received '{start}'",
        416,
    )
    require(
        len(data) == last + 1 - start,
        f"Mismatch between Content-Range header {start}-{last} and body length of {len(data)}",
        416,
    )
    return before + data, last + 1 == total


def verify(call: Call, upload: bytes, *, check_digest: bool) -> None:
    md5 = call.request.header("Content-File-MD5")
    if md5 and call.payload and isinstance(call.payload, bytes):
        actual = hashlib.md5(upload, usedforsecurity=False).hexdigest()
        require(md5 == actual, "Error, MD5 mismatch", 409)
    if check_digest and (digest := call.request.header("Digest")):
        algorithm, _, encoded = digest.partition("=")
        known = algorithm.strip().lower() == "sha-384"
        require(known, f"Unsupported digest algorithm: {algorithm}", 400)
        matches = base64.b64decode(encoded) == hashlib.sha384(upload).digest()
        require(matches, "Error, SHA384 mismatch", 409)


def acceptable(call: Call) -> tuple[bool, str | None]:
    """Whether the caller takes text, and the label that it wants on an archive."""
    accept = call.request.header("Accept").replace("*/*", "text/plain application/zip")
    label = next((kind for kind in ("application/zip", "application/gzip") if kind in accept), None)
    require(
        label or "text/plain" in accept,
        "provide request header 'Accept' with 'application/zip' or 'text/plain'",
        406,
    )
    return "text/plain" in accept, label


def send_package(call: Call, content: Content, *, descriptor_wanted: bool) -> Reply:
    takes_text, label = acceptable(call)
    names = content.listing(content.top) if content.top else []
    several = len([name for name in names if name != "checksums.txt"]) > 1
    if takes_text and (descriptor_wanted or not several):
        return Reply(200, content.read(content.descriptor), {"Content-Type": _TEXT})
    require(
        label or not several,
        "Packages that contains several files need to be retrieved with "
        "'application/zip'Accept header",
        406,
    )
    require(
        content.archive_name,
        "Only allowed 'text/plain' Accept header for this descriptor. "
        "To be solved in future versions",
        406,
    )
    return Reply(200, content.upload, {"Content-Type": str(label)})


def send_artifact(call: Call, content: Content, *, local_store: bool) -> Reply:
    if content.top is None:
        raise CrashError("Packages does not contains artifacts" if local_store else "'pkg-dir'")
    path = content.inside(*call.args[1:])
    if content.is_directory(path):
        return Reply(200, content.listing(path))
    data = content.read(path)
    require(
        data is not None or not local_store,
        f"storage exception File {call.id}/{path} does not exist",
        404,
    )
    return Reply(200, data or b"", {"Content-Type": "application/octet-stream"})
