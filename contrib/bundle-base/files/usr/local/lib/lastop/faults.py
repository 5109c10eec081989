"""The faults of an apb.yml that the operator would list in status.problems, in its words.

The operator is not at hand in a bundle's image. test/e2e/catalog compares the two.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from definition import BOOLEANS, TYPE_NAMES, Parameter, Section, names_at
from spelling import nearest


@dataclass(frozen=True)
class Level:
    noun: str
    keys: list[str]
    flags: list[str]  # those of its keys that are booleans


STRING_RULES = ["max_length", "maxlength", "min_length", "pattern"]
NUMBER_RULES = ["exclusive_maximum", "exclusive_minimum", "maximum", "minimum", "multiple_of"]
FORM_KEYS = ["dependencies", "description", "display_group", "display_type", "title"]
DISPLAY_TYPES = ["checkbox", "password", "select", "text", "textarea"]
COMMON_KEYS = ["bindable", "description", "id", "metadata", "name"]
PARAMETER_LISTS = ["parameters", "bind_parameters"]

BUNDLE = Level(
    "the top level",
    sorted([*COMMON_KEYS, "alpha", "async", "image", "plans", "tags", "version"]),
    ["bindable"],
)
PLAN = Level(
    "a plan",
    sorted([*COMMON_KEYS, *PARAMETER_LISTS, "default", "free", "updates_to"]),
    ["bindable", "free"],
)
VALUE_KEYS = ["default", "enum", "name", "required", "type", "updatable"]
PARAMETER = Level(
    "a parameter",
    sorted([*VALUE_KEYS, *FORM_KEYS, *STRING_RULES, *NUMBER_RULES]),
    ["required", "updatable"],
)

# Python refuses some of PCRE's syntax, such as \p{L}. These errors are errors in both.
MALFORMED = ("missing ), unterminated", "unbalanced", "unterminated character", "min repeat")


def items_at(holder: Section, key: str) -> list[Section]:
    """An item that is no mapping counts as an empty one."""
    items = holder.get(key)
    if not isinstance(items, list):
        return []
    return [item if isinstance(item, Section) else Section(holder.lines[key]) for item in items]


def key_faults(section: Section, level: Level, place: str) -> Iterator[str]:
    anchored = [value for plan in items_at(section, "plans") for value in plan.values() if value]
    for key, value in section.items():
        at = f"line {section.lines[key]}: {place}{key}"
        if key in level.flags and value is not None and str(value).lower() not in BOOLEANS:
            yield f"{at} is neither true nor false; that is ignored"
        if key in level.keys or key.startswith(("_", ".", "x-")):
            continue
        home = next((other for other in (PLAN, PARAMETER, BUNDLE) if key in other.keys), None)
        if home and not (isinstance(value, list) and any(value is used for used in anchored)):
            yield f"{at} is ignored here; it belongs to {home.noun}"
        elif meant := nearest(key, level.keys):
            yield f"{at} is ignored; did you mean {meant}?"


def form_faults(source: Section, place: str) -> Iterator[str]:
    written = str(source.get("display_type") or "")
    if (meant := nearest(written, DISPLAY_TYPES)) and meant != written.lower():
        at = f"line {source.lines['display_type']}: {place}"
        yield f"{at}the display_type {written} is ignored; did you mean {meant}?"
    if not isinstance(source.get("enum"), list | None):
        yield f"line {source.lines['enum']}: {place}enum is not a list; that is ignored"


def rule_faults(source: Section) -> Iterator[str]:
    parameter = Parameter(source["name"], source)
    written = source.get("type", "")
    if written is not None and str(written).lower() not in TYPE_NAMES:
        fault = f"{written} is not a type" if written else "it has no type"
        yield f"{fault}; it is taken for a string"

    by_kind = {"string": STRING_RULES, "integer": NUMBER_RULES, "number": NUMBER_RULES}
    for key in (key for key in source if key in STRING_RULES + NUMBER_RULES):
        if key not in by_kind.get(parameter.kind, []):
            yield f"{key} does not apply to the type {parameter.kind}; that is ignored"
        elif key == "pattern":
            yield from pattern_faults(str(source[key] or ""))
        elif source[key] is not None and parameter.limit(key) is None:
            yield f"{key} is not a number; that is ignored"
    if parameter.default is not None and parameter.fault(parameter.default):
        yield "its default breaks its own rules; the default is ignored"


def pattern_faults(pattern: str) -> Iterator[str]:
    try:
        re.compile(pattern)
    except re.error as error:
        if error.msg.startswith(MALFORMED) or (error.msg, error.pos) == ("nothing to repeat", 0):
            yield f"the pattern {pattern} is malformed: {error.msg}; that is ignored"


def parameter_faults(plan: str, sources: list[Section]) -> Iterator[str]:
    names = set()
    for source in sources:
        name = str(source.get("name") or "")
        place = f"plan {plan}, parameter {name or 'without a name'}: "
        yield from key_faults(source, PARAMETER, place)
        yield from form_faults(source, place)
        if not name:
            faults = ["name is missing; it is left out"]
        elif name in names:
            faults = ["it is declared twice; the first one counts"]
        else:
            faults = list(rule_faults(source))
        names.add(name)
        yield from (f"line {source.line}: {place}{fault}" for fault in faults)


def plan_faults(plans: list[Section]) -> Iterator[str]:
    names = [str(plan.get("name") or "") for plan in plans]
    for index, (name, plan) in enumerate(zip(names, plans, strict=True)):
        yield from key_faults(plan, PLAN, f"plan {name or 'without a name'}: ")
        if not name or name in names[:index]:
            fault = f"a second plan is named {name}" if name else "a plan has no name"
            yield f"line {plan.line}: {fault}; the plan is left out"
        for key in PARAMETER_LISTS:
            if not isinstance(plan.get(key), list | None):
                yield f"line {plan.line}: plan {name}: {key} must be a list; the plan is left out"
            yield from parameter_faults(name, items_at(plan, key))
        for target in names_at(plan, "updates_to"):
            if target not in names:
                yield f"plan {name}: updates_to names {target}, which is not a plan"


def find_faults(definition: Section) -> list[str]:
    return [
        *key_faults(definition, BUNDLE, ""),
        *plan_faults(items_at(definition, "plans")),
        *(
            f"line {line}: {key} is given twice; the last one counts"
            for key, line in definition.repeats
        ),
    ]
