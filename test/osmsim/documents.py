"""Reading and editing JSON-like documents."""

import copy
from collections.abc import Iterable
from typing import Any

from .errors import NbiError

Doc = dict[str, Any]


def each(node: Any, path: str) -> list[Any]:
    """Every value under a dotted path, looking through the lists on the way and at the end."""
    found = [node]
    for key in path.split("."):
        values = [item[key] for item in found if isinstance(item, dict) and key in item]
        found = [item for value in values for item in as_list(value) if item is not None]
    return found


def first(node: Any, path: str) -> Any:
    return next(iter(each(node, path)), None)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def find(items: Iterable[Doc], key: str, value: object) -> Doc | None:
    return next((item for item in items if item.get(key) == value), None)


def merge_patch(target: Doc, patch: Doc) -> Doc:
    """Apply an RFC 7396 merge patch in place."""
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            old = target.get(key)
            target[key] = merge_patch(old if isinstance(old, dict) else {}, value)
        else:
            target[key] = copy.deepcopy(value)
    return target


def override(document: Doc, query: Doc) -> None:
    """Write query parameters into a document: a dot nests, and an empty value removes."""
    for name, value in query.items():
        *parents, last = name.split(".")
        node: Any = document
        for key in parents:
            node = node[_open_slot(node, key, name)]
        slot = _open_slot(node, last, name)
        if value is None:
            del node[slot]
        else:
            node[slot] = value


def _open_slot(node: Any, key: str, parameter: str) -> str | int:
    """Make sure that a mapping or list holds a container at key, and return its subscript."""
    slot: str | int = key
    if isinstance(node, list):
        if not key.isdecimal():
            raise NbiError(
                400,
                f"Invalid query string '{parameter}'. "
                f"Expected integer index list instead of '{key}'",
            )
        slot = int(key)
        if slot > len(node) + 1000:
            raise NbiError(400, f"Invalid query string '{parameter}'. Index '{key}' out of  range")
        node.extend([None] * (slot + 1 - len(node)))
    else:
        node.setdefault(key, None)
    if not isinstance(node[slot], dict | list):
        node[slot] = {}
    return slot
