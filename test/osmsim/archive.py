"""An uploaded package, unpacked in memory with the habits of each release's file store."""

import io
import posixpath
import tarfile
import zipfile
from dataclasses import dataclass, field
from typing import Any

import yaml

from .errors import CrashError, NbiError, require

_DESCRIPTOR_SUFFIXES = (".yaml", ".yml", ".json")
_UNPACKED_LIMIT = 1 << 30
_LINK_DEPTH = 40


@dataclass
class Content:
    upload: bytes
    # The name under which the upload is kept; None for a bare descriptor.
    archive_name: str | None = None
    descriptor: str = ""
    top: str | None = None
    files: dict[str, bytes] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)
    directories: set[str] = field(default_factory=set)

    def inside(self, *parts: str) -> str:
        return posixpath.normpath(posixpath.join(self.top or "", *parts))

    def resolve(self, path: str) -> str:
        """The path with every symbolic link on it followed."""
        for _ in range(_LINK_DEPTH):
            link = next((name for name in self.links if f"{path}/".startswith(f"{name}/")), None)
            if link is None:
                break
            target = posixpath.join(posixpath.dirname(link), self.links[link])
            path = posixpath.normpath(target + path[len(link) :])
        return path

    def read(self, path: str) -> bytes | None:
        return self.files.get(self.resolve(path))

    def is_directory(self, path: str) -> bool:
        return self.resolve(path) in self.directories

    def listing(self, path: str) -> list[str]:
        parent = self.resolve(path)
        names = (*self.files, *self.links, *self.directories)
        return sorted(posixpath.basename(n) for n in names if posixpath.dirname(n) == parent)

    def dangling_links(self) -> list[str]:
        paths = (*self.files, *self.directories)
        return [
            link
            for link in self.links
            if not any(f"{path}/".startswith(self.resolve(link) + "/") for path in paths)
        ]

    def parse(self, path: str) -> Any:
        try:
            text = (self.read(path) or b"").decode()
        except UnicodeDecodeError as error:
            raise NbiError(400, str(error)) from error
        if path.endswith(".json"):
            raise CrashError("'str' object has no attribute 'read'")
        try:
            return yaml.safe_load(text)
        except (ValueError, yaml.YAMLError) as error:
            raise NbiError(400, f"Invalid yaml format {error}") from error


def unpack(upload: bytes, content_type: str, filename: str, *, local_store: bool) -> Content:
    if "application/zip" in content_type and not local_store:
        return _unpack_zip(Content(upload, filename or "package.zip"))
    if any(f"application/{kind}" in content_type for kind in ("gzip", "x-gzip", "zip")):
        try:
            return _unpack_tar(Content(upload, filename or "package.tar.gz"), local_store)
        except tarfile.ReadError as error:
            raise NbiError(400, f"invalid file content {error}") from error
    name = filename or "package"
    return Content(upload, descriptor=name, files={name: upload})


def _refuse_if(condition: object, reason: str, kind: str) -> None:
    require(not condition, f"{reason} package descriptor {kind}", 400)


def _note_descriptor(content: Content, name: str, kind: str) -> None:
    _refuse_if(content.descriptor, "Found more than one descriptor file at", kind)
    content.descriptor = name


def _check_size(size: int) -> None:
    require(size <= _UNPACKED_LIMIT, "the simulator unpacks at most 1 GiB per package", 413)


def _unpack_tar(content: Content, local_store: bool) -> Content:
    size = 0
    with tarfile.open(fileobj=io.BytesIO(content.upload)) as tar:
        for member in tar:
            parts = member.name.split("/")
            escapes = not parts[0] or ".." in parts
            _refuse_if(escapes, "Absolute path or '..' are not allowed for", "tar.gz")
            loose = len(parts) == 1 and not member.isdir()
            _refuse_if(loose, "All files must be inside a dir for", "tar.gz")
            if member.name.endswith(_DESCRIPTOR_SUFFIXES):
                content.top = parts[0]
                if len(parts) == 2:
                    _note_descriptor(content, member.name, "tar.gz")
            size += member.size
            _check_size(size)
            _store(content, tar, member, local_store)
    _refuse_if(not content.descriptor, "Not found any descriptor file at", "tar.gz")
    linked = content.descriptor in content.links
    require(local_store or not linked, "storage exception File type isn't file", 500)
    return content


def _store(
    content: Content, tar: tarfile.TarFile, member: tarfile.TarInfo, local_store: bool
) -> None:
    """A disk creates missing parents and keeps hard links. The MongoDB store does neither."""
    if member.issym():
        content.links[member.name] = member.linkname
    elif (member.isfile() or (member.islnk() and local_store)) and (
        stream := tar.extractfile(member)
    ):
        content.files[member.name] = stream.read()
    else:
        content.directories.add(member.name)
    parent = posixpath.dirname(member.name)
    while local_store and parent:
        content.directories.add(parent)
        parent = posixpath.dirname(parent)


def _unpack_zip(content: Content) -> Content:
    with zipfile.ZipFile(io.BytesIO(content.upload)) as archive:
        _check_size(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            escapes = name.startswith("/") or ".." in name
            _refuse_if(escapes, "Absolute path or '..' are not allowed for", "zip")
            if name.endswith(_DESCRIPTOR_SUFFIXES) and ("/" not in name or "Definitions" in name):
                _note_descriptor(content, name, "zip")
            if name.endswith("/"):
                content.directories.add(name.rstrip("/"))
            else:
                content.files[name] = archive.read(name)
    _refuse_if(not content.descriptor, "Not found any descriptor file at", "zip")
    content.top = ""
    return content
