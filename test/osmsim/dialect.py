"""What a kind of descriptor must provide, and the parts that do not depend on the release."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .archive import Content
from .documents import Doc, each
from .errors import CrashError, require
from .model import Conformer
from .vocabularies import NST


@dataclass(frozen=True)
class Context:
    """What a descriptor is judged against."""

    content: Content | None
    force: bool
    # Finds a package by table and descriptor id, in the caller's project.
    lookup: Callable[[str, str], Doc | None]

    def has_file(self, *parts: str) -> bool:
        content = self.content
        return content is not None and content.read(content.inside(*parts)) is not None

    def has_files_in(self, directory: str) -> bool:
        if self.content is None:
            return False
        path = self.content.inside(directory)
        return self.content.is_directory(path) and bool(self.content.listing(path))


class Dialect:
    """One kind of descriptor in one release."""

    def unwrap(self, document: Doc) -> Doc:
        """The descriptor without its envelope."""
        raise NotImplementedError

    def validate(self, descriptor: Doc, context: Context) -> Doc:
        """The descriptor as OSM stores it."""
        raise NotImplementedError

    def check_dependencies(self, descriptor: Doc, context: Context) -> None:
        """Refuse references to what other packages do not provide."""


def as_mapping(value: Any) -> Doc:
    if not isinstance(value, dict):
        raise CrashError(f"'{type(value).__name__}' object has no attribute 'get'")
    return value


def descend(document: Doc, *keys: str) -> Doc:
    """What the first of these keys holds, or the document itself if it has none."""
    return as_mapping(next((document[key] for key in keys if document.get(key)), document))


def sole_entry(document: Doc, *keys: str, wording: str = "a list of only one element") -> Doc:
    for key in keys:
        if entries := document.get(key):
            single = isinstance(entries, list) and len(entries) == 1
            require(single, f"'{key}' must be {wording}", 400)
            return as_mapping(entries[0])
    return document


def check_unique_names(node: Doc, position: str = "") -> None:
    """The first entry decides if a list is keyed by id or name. Only lists are descended into."""
    for key, entries in node.items():
        if not (isinstance(entries, list) and entries and isinstance(entries[0], dict)):
            continue
        field = "id" if entries[0].get("id") else "name"
        seen = []
        for index, entry in enumerate(entries):
            if not isinstance(entry, dict):
                continue
            here = f"{position}.{key}[{index}]"
            check_unique_names(entry, here)
            if entries[0].get(field) and (name := entry.get(field)):
                require(
                    name not in seen,
                    f"Error: identifier {field} '{name}' is not unique and repeats at '{here}'",
                )
                seen.append(name)


class SliceTemplate(Dialect):
    def unwrap(self, document: Doc) -> Doc:
        return sole_entry(document, "nst", "nst:nst", wording="a list only one element")

    def validate(self, descriptor: Doc, context: Context) -> Doc:
        return Conformer(context.force).entry(NST, descriptor)

    def check_dependencies(self, descriptor: Doc, context: Context) -> None:
        for subnet in each(descriptor, "netslice-subnet"):
            require(
                context.lookup("nsds", subnet["nsd-ref"]),
                f"Descriptor error at 'netslice-subnet':'nsd-ref'='{subnet['nsd-ref']}' "
                "references a non existing nsd",
                409,
            )
