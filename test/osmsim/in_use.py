"""What release 19 lets an upload change in a package that an instance refers to.

It compares the two descriptor files as parsed YAML, and sees through unprefixed envelopes only.
"""

from collections.abc import Iterator
from typing import Any

from .documents import Doc, as_list, each
from .errors import CrashError, NbiError
from .sol006 import DAY_1_2

_PRIMITIVES = ("initial-config-primitive", "config-primitive", "terminate-config-primitive")


def check_vnfd(old: Doc, new: Doc) -> None:
    old, new = old.get("vnfd") or old, new.get("vnfd") or new
    if (old.get("software-version") or "1.0") != (new.get("software-version") or "1.0"):
        return
    for vnfd in (old, new):
        _drop(each(vnfd, f"df.{DAY_1_2}"), _PRIMITIVES)
        _drop(each(vnfd, "df"), ("scaling-aspect", "healing-aspect"))
        _drop(each(vnfd, "vdu"), ("alarm", "monitoring-parameter"))
    _refuse_changes(old, new, "VNF", separator=" , ", ending="")


def check_nsd(old: Doc, new: Doc) -> None:
    old, new = _bare_nsd(old), _bare_nsd(new)
    _drop(each(old, "ns-configuration") + each(new, "ns-configuration"), _PRIMITIVES)
    _refuse_changes(old, new, "NS", separator=", ", ending=" ")


def _bare_nsd(document: Any) -> Any:
    while isinstance(document, dict) and document.get("nsd"):
        document = document["nsd"]
    return as_list(document)[0]


def _drop(mappings: list[Doc], keys: tuple[str, ...]) -> None:
    for mapping in mappings:
        for key in keys:
            mapping.pop(key, None)


def _changed_values(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """Where both sides hold a scalar of one type, and it differs."""
    if type(old) is not type(new):
        return
    if isinstance(old, dict):
        for key in (key for key in new if key in old):
            yield from _changed_values(old[key], new[key], f"{path}[{key!r}]")
    elif isinstance(old, list):
        for index, (before, after) in enumerate(zip(old, new, strict=False)):
            yield from _changed_values(before, after, f"{path}[{index}]")
    elif old != new:
        yield path


def _refuse_changes(old: Doc, new: Doc, kind: str, separator: str, ending: str) -> None:
    if changed := list(_changed_values(old, new)):
        raise NbiError(
            422,
            f"Error in validating new descriptor: {separator.join(changed)} cannot be modified, "
            f"there are disallowed changes in the {kind.lower()} descriptor.{ending}",
        )
    if old != new:
        # The NBI fails while wording the refusal when keys were only added or removed.
        raise CrashError(
            f"{kind} Descriptor could not be processed with error: "
            "'NoneType' object has no attribute 'keys'."
        )
