"""A bundle's apb.yml, read as the operator's catalog reads it. No error quotes a value."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
    "object": (dict,),
    "array": (list,),
}
TYPE_ALIASES = {"enum": "string", "int": "integer", "bool": "boolean", "nil": "null"}
TYPE_NAMES = {name: name for name in TYPES} | TYPE_ALIASES
TRUE_WORDS = ("true", "yes", "y", "on")
BOOLEANS = (*TRUE_WORDS, "false", "no", "n", "off")


class InputError(Exception):
    """The definition or a parameter is wrong."""


class Unquoted(str):
    """A number or a boolean as it was written. Where text is wanted, 1.10 is not 1.1."""


class Section(Json):
    """A mapping that knows where it was written."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}  # of its keys
        self.repeats: list[tuple[str, int]] = []  # at the top level: every key given twice


class Loader(yaml.SafeLoader):
    """Gives a Section for a mapping, Unquoted for numbers and booleans, and text for dates."""

    def __init__(self, text: bytes) -> None:
        super().__init__(text)
        self.repeats: list[tuple[str, int]] = []

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """Looks for repeats before `<<` has brought in the keys that a mapping may override."""
        node = super().compose_mapping_node(anchor)
        keys = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value != "<<" and key.value in keys[:index]:
                self.repeats.append((key.value, key.start_mark.line + 1))
        return node

    def construct_section(self, node: yaml.MappingNode) -> Section:
        section = Section(node.start_mark.line + 1)
        self.flatten_mapping(node)
        for key, value in node.value:
            name = str(self.construct_scalar(key))
            section[name] = self.construct_object(value, deep=True)
            section.lines[name] = key.start_mark.line + 1
        return section


for tag in ("bool", "int", "float"):
    Loader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: Unquoted(node.value))
Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)
Loader.add_constructor("tag:yaml.org,2002:map", Loader.construct_section)


def read_mapping(path: Path) -> Section:
    try:
        loader = Loader(path.read_bytes())
        mapping = loader.get_single_data()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}:{line}: {error.problem}") from None
    except yaml.YAMLError:
        raise InputError(f"{path} is not YAML text") from None
    if not isinstance(mapping, Section):
        raise InputError(f"{path} must hold a mapping")
    mapping.repeats = loader.repeats
    return mapping


def typed(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return yaml.safe_load(str(value)) if isinstance(value, Unquoted) else value


def value_as(kind: str, value: Any) -> Any:
    """Quotes are left out and put in at will: a string's 9.6 is text, and a number's "5" is 5."""
    if kind == "string":
        return str(value) if isinstance(value, str) else typed(value)
    value = typed(value)
    if not isinstance(value, str):
        return value
    try:
        return json.loads(value.lower() if kind == "boolean" else value)
    except ValueError:
        return value


def flag(holder: Json, key: str, fallback: bool = False) -> bool:
    value = holder.get(key)
    return fallback if value is None else str(value).lower() in TRUE_WORDS


def names_at(holder: Json, key: str) -> list[str]:
    """One name alone counts as a list."""
    names = holder.get(key) or []
    return [str(name) for name in (names if isinstance(names, list) else [names])]


def named_items(holder: Json, key: str) -> dict[str, Json]:
    return {str(item["name"]): item for item in holder.get(key) or []}


def holds_template(value: object) -> bool:
    if isinstance(value, dict):
        return holds_template([*value, *value.values()])
    if isinstance(value, list):
        return any(map(holds_template, value))
    return isinstance(value, str) and bool(re.search(r"\{[{%#]|\A#jinja2:", value))


class Parameter:
    def __init__(self, name: str, declaration: Json) -> None:
        self.name = name
        self._rules = declaration
        written = str(declaration.get("type", "string") or "null").lower()
        self.kind = TYPE_NAMES.get(written, "string")
        self.required = flag(declaration, "required")
        self.default = value_as(self.kind, declaration.get("default"))

    def fault(self, value: Any) -> str | None:
        """The first rule that the value breaks."""
        if type(value) not in TYPES[self.kind]:
            return f"must be of type {self.kind}"
        choices = self._rules.get("enum")
        if isinstance(choices, list) and choices:
            choices = [value_as(self.kind, choice) for choice in choices]
            if value not in choices:
                return f"must be one of {', '.join(map(str, choices))}"
        if self.kind == "string":
            return next(self._text_faults(value), None)
        if self.kind in ("integer", "number"):
            return next(self._number_faults(value), None)
        return None

    def limit(self, key: str) -> Any:
        limit = value_as("number", self._rules.get(key))
        return limit if type(limit) in TYPES["number"] else None

    def _text_faults(self, text: str) -> Iterator[str]:
        if (least := self.limit("min_length")) and len(text) < least:
            yield f"must have at least {least} characters"
        if (most := self.limit("max_length") or self.limit("maxlength")) and len(text) > most:
            yield f"must have at most {most} characters"
        pattern = str(self._rules.get("pattern") or "")
        try:
            if not re.search(pattern, text):
                yield f"must match {pattern}"
        except re.error:
            return  # It may be in a part of PCRE's syntax that Python lacks.

    def _number_faults(self, number: float) -> Iterator[str]:
        if (limit := self.limit("exclusive_minimum")) is not None:
            if number <= limit:
                yield f"must be more than {limit}"
        elif (limit := self.limit("minimum")) is not None and number < limit:
            yield f"must be at least {limit}"
        if (limit := self.limit("exclusive_maximum")) is not None:
            if number >= limit:
                yield f"must be less than {limit}"
        elif (limit := self.limit("maximum")) is not None and number > limit:
            yield f"must be at most {limit}"
        if (step := self.limit("multiple_of")) and Decimal(str(number)) % Decimal(str(step)):
            yield f"must be a multiple of {step}"


def conform(declared: Mapping[str, Json], given: Mapping[str, object]) -> Json:
    """The given values with their types and the defaults, unless the operator would refuse them."""
    if unknown := sorted(given.keys() - declared.keys()):
        known = ", ".join(declared) or "none"
        raise InputError(f"there is no parameter {unknown[0]}; the plan has {known}")
    values: Json = {}
    for parameter in (Parameter(name, rules) for name, rules in declared.items()):
        name = parameter.name
        if name in given:
            values[name] = value_as(parameter.kind, given[name])
            if fault := parameter.fault(values[name]):
                raise InputError(f"parameter {name} {fault}")
        elif parameter.default is not None:
            values[name] = parameter.default
        elif parameter.required:
            raise InputError(f"parameter {name} is required")
    return values


@dataclass(frozen=True)
class Plan:
    offering: str
    name: str
    bindable: bool
    parameters: dict[str, Json]
    bind_parameters: dict[str, Json]
    updates_to: list[str]


def conform_update(plan: Plan, before: Json, given: Json, changes: Json) -> Json:
    """The values after an update to `plan`, of an instance that was `given` some and had `before`.

    An updatable one that was not given gets the default of this plan.
    """
    fixed = {name for name, rules in plan.parameters.items() if not flag(rules, "updatable")}
    kept = {
        name: before[name] for name in before.keys() & plan.parameters.keys() & {*given, *fixed}
    }
    values = conform(plan.parameters, kept | changes)
    for name in sorted(fixed & before.keys()):
        if values[name] != before[name]:
            raise InputError(f"parameter {name} cannot be changed: it is not updatable")
    return values


def read_plan(definition: Json, name: str | None) -> Plan:
    """The plan of that name, or else the first. The definition must have no faults."""
    if not definition.get("name"):
        raise InputError("apb.yml: name is missing")
    if not (isinstance(definition.get("plans"), list) and definition["plans"]):
        raise InputError("apb.yml: plans must list at least one plan")
    plans = named_items(definition, "plans")
    name = name or next(iter(plans))
    if name not in plans:
        raise InputError(f"there is no plan {name}; apb.yml has {', '.join(plans)}")
    plan = plans[name]
    return Plan(
        offering=str(definition["name"]),
        name=name,
        bindable=flag(plan, "bindable", flag(definition, "bindable")),
        parameters=named_items(plan, "parameters"),
        bind_parameters=named_items(plan, "bind_parameters"),
        updates_to=names_at(plan, "updates_to"),
    )
