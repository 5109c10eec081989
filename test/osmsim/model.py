"""Checks a descriptor against a vocabulary, and types its values, as pyangbind does.

A vocabulary is a blank-separated list of nodes:

    name            text            name(...)        a mapping; `name()` takes any content
    name:int        see _SCALARS    name[key](...)   a list of mappings, each with that key
    name=a|b        one of these    name*            a list of scalars
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from .documents import Doc, as_list
from .errors import NbiError

_NODE = re.compile(r"\)|([\w-]+)(\*)?(?:\[([\w,-]+)\])?(?::(\w+)|=([\w|-]+))?(\()?")
_BOOLEANS = {"true": True, "True": True, "1": True, "false": False, "False": False, "0": False}


def _unsigned(value: Any) -> int:
    if int(value) < 0:
        raise ValueError(value)
    return int(value)


# RFC 7951 writes 64-bit and decimal numbers as text, and so OSM stores them.
_SCALARS: dict[str, tuple[str, Callable[[Any], Any]]] = {
    "text": ("string", str),
    "int": ("uint32", _unsigned),
    "long": ("uint64", lambda value: str(_unsigned(value))),
    "dec": ("decimal64", lambda value: str(float(Decimal(str(value))))),
    "bool": ("boolean", lambda value: _BOOLEANS[str(value)]),
}


@dataclass(frozen=True)
class Node:
    name: str
    scalar: str = "text"
    options: tuple[str, ...] = ()
    repeated: bool = False
    keys: tuple[str, ...] = ()
    children: dict[str, "Node"] | None = None


def vocabulary(notation: str) -> Node:
    """The model of a descriptor: an entry of a list keyed by id."""
    return Node("descriptor", keys=("id",), children=_read_nodes(_NODE.finditer(notation)))


def _read_nodes(tokens: Iterator[re.Match[str]]) -> dict[str, Node]:
    nodes = {}
    for token in tokens:
        name, star, keys, scalar, options, opens = token.groups()
        if name is None:
            break
        nodes[name] = Node(
            name,
            scalar or "text",
            tuple(options.split("|")) if options else (),
            bool(star),
            tuple(keys.split(",")) if keys else (),
            _read_nodes(tokens) if opens else None,
        )
    return nodes


def refusal(reason: str) -> NbiError:
    return NbiError(422, f"Error in pyangbind validation: {reason}")


@dataclass(frozen=True)
class Conformer:
    """`force` tolerates unknown keys. With `verbatim`, what the model ignores stays."""

    force: bool
    verbatim: bool = False

    def entry(self, node: Node, value: Any) -> Doc:
        if not isinstance(value, dict):
            raise refusal("string indices must be integers")
        for key in node.keys:
            if key not in value:
                raise refusal(repr(key))
        return self.mapping(node, value)

    def mapping(self, node: Node, value: Doc) -> Doc:
        if not node.children:
            return value
        result = {}
        for key, item in value.items():
            name = str(key).rpartition(":")[2]
            child = node.children.get(name)
            if child is None:
                self._unknown(name, item)
            typed = None if child is None else self._value(child, item)
            if typed not in (None, [], {}):
                result[key if self.verbatim else name] = typed
            elif self.verbatim:
                result[key] = item
        return result

    def _unknown(self, name: str, value: Any) -> None:
        if isinstance(value, list):
            if value:
                raise refusal("List specified that did not exist")
        elif not self.force:
            if isinstance(value, dict):
                raise refusal(f"Invalid attribute specified ({name})")
            raise refusal(f"JSON object contained a key that did not exist ({name})")

    def _value(self, node: Node, value: Any) -> Any:
        if value is None or value == []:
            return None
        if isinstance(value, dict):
            if node.children is not None and not node.keys:
                return self.mapping(node, value)
            for key, item in value.items():
                self._unknown(key, item)
            return None
        if node.children is not None:
            if not (node.keys and isinstance(value, list)):
                raise _mismatch(node, "list" if node.keys else "container")
            return [self.entry(node, item) for item in value]
        if node.repeated:
            typed = [_scalar(node, item) for item in as_list(value)]
            return value if self.verbatim and isinstance(value, list) else typed
        return _scalar(node, value)


def _scalar(node: Node, value: Any) -> Any:
    if node.options and value not in node.options:
        raise _mismatch(node, "enumeration")
    name, convert = _SCALARS[node.scalar]
    try:
        return convert(value)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise _mismatch(node, name) from error


def _mismatch(node: Node, kind: str) -> NbiError:
    text = f"{node.name.replace('-', '_')} must be of a type compatible with {kind}"
    return refusal(str({"error-string": text, "defined-type": kind}))
