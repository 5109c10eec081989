"""Checks of request bodies, worded as the NBI's JSON Schema validator words them."""

import re
from collections.abc import Callable
from typing import Any

from .errors import NbiError

Path = tuple[str | int, ...]
Check = Callable[[Any, Path], None]


def _expect(condition: object, path: Path, message: str) -> None:
    if not condition:
        where = "at '" + ":".join(map(str, path)) + "'" if path else ""
        raise NbiError(422, f"Format error {where} '{message}' ")


def _typed(value: Any, path: Path, kind: type, name: str) -> None:
    _expect(type(value) is kind, path, f"{value!r} is not of type '{name}'")


def text(pattern: str = "", shortest: int = 0, longest: int | None = None) -> Check:
    def check(value: Any, path: Path) -> None:
        _typed(value, path, str, "string")
        _expect(len(value) >= shortest, path, f"{value!r} is too short")
        _expect(longest is None or len(value) <= longest, path, f"{value!r} is too long")
        _expect(re.search(pattern, value), path, f"{value!r} does not match {pattern!r}")

    return check


def integer(minimum: int) -> Check:
    def check(value: Any, path: Path) -> None:
        _typed(value, path, int, "integer")
        _expect(value >= minimum, path, f"{value} is less than the minimum of {minimum}")

    return check


def boolean(value: Any, path: Path) -> None:
    _typed(value, path, bool, "boolean")


def mapping(value: Any, path: Path) -> None:
    _typed(value, path, dict, "object")


def null(value: Any, path: Path) -> None:
    _typed(value, path, type(None), "null")


def choice(*options: str) -> Check:
    return lambda value, path: _expect(
        value in options, path, f"{value!r} is not one of {list(options)}"
    )


def either(*checks: Check) -> Check:
    """The validator reports the first alternative's complaint, and loses its position."""

    def check(value: Any, path: Path) -> None:
        errors = []
        for alternative in checks:
            try:
                return alternative(value, ())
            except NbiError as error:
                errors.append(error)
        raise errors[0]

    return check


def array(item: Check, shortest: int = 0) -> Check:
    def check(value: Any, path: Path) -> None:
        _typed(value, path, list, "array")
        _expect(len(value) >= shortest, path, f"{value!r} is too short")
        for index, element in enumerate(value):
            item(element, (*path, index))

    return check


def record(
    required: dict[str, Check], optional: dict[str, Check] | None = None, fewest: int = 0
) -> Check:
    """A mapping with these keys and no others, and at least `fewest` of them."""
    known = required | (optional or {})

    def check(value: Any, path: Path) -> None:
        mapping(value, path)
        for key in required:
            _expect(key in value, path, f"{key!r} is a required property")
        extra = [repr(key) for key in value if key not in known]
        listed = ", ".join(extra) + (" was" if len(extra) == 1 else " were")
        _expect(not extra, path, f"Additional properties are not allowed ({listed} unexpected)")
        _expect(len(value) >= fewest, path, f"{value!r} does not have enough properties")
        for key, element in value.items():
            known[key](element, (*path, key))

    return check


STRING = text("", 1, 255)
NAME = text("^[^,;()'\"]+$", 1, 255)
UUID = text("^[a-fA-F0-9]{8}(-[a-fA-F0-9]{4}){3}-[a-fA-F0-9]{12}$")
DESCRIPTION = either(text("^[^'\"]+$", 0, 255), null)
