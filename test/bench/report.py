"""Figures, the targets that they are held against, and the table."""

import math
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Target:
    """`text` has {} where the limit goes."""

    text: str
    value: float
    limit: float
    at_least: bool = False

    @property
    def met(self) -> bool:
        return self.value >= self.limit if self.at_least else self.value <= self.limit


@dataclass(frozen=True)
class Row:
    measure: str
    unit: str
    figures: dict[str, float]  # by contender
    targets: list[Target] = field(default_factory=list)


def against(figures: dict[str, float], other: str, limit: float, at_least: bool = False) -> Target:
    """lastop's figure as a multiple of another's."""
    return Target(f"{{}} × {other}", figures["lastop"] / figures[other], limit, at_least)


def at_most(measure: str, unit: str, value: float, limit: float) -> Row:
    return Row(measure, unit, {"lastop": value}, [Target(f"{{}} {unit}", value, limit)])


def percentile(samples: Sequence[float], percent: int) -> float:
    return sorted(samples)[math.ceil(len(samples) * percent / 100) - 1]


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{os.cpu_count()} cores of {models[0] if models else platform.machine()}, {system}"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _verdict(target: Target) -> str:
    bound = f"{'at least' if target.at_least else 'at most'} {target.limit:g}"
    return (
        f"{target.text.format(_number(target.value))} ({bound}{'' if target.met else ': MISSED'})"
    )


def line(row: Row) -> str:
    figures = {who: f"{_number(value)} {row.unit}" for who, value in row.figures.items()}
    ours = figures.pop("lastop")
    others = "; ".join(f"{who} {figure}" for who, figure in figures.items())
    return f"| {row.measure} | {ours} | {others} | {'; '.join(map(_verdict, row.targets))} |"


def table(rows: Sequence[Row]) -> str:
    """In Markdown."""
    head = ["| Measure | lastop | Others | Against the target |", "| --- | --- | --- | --- |"]
    return "\n".join([*head, *map(line, rows)])


def document(rows: Sequence[Row]) -> list[dict[str, Any]]:
    def judged(target: Target) -> dict[str, Any]:
        text = target.text.format("").strip()
        return {"unit": text, "value": target.value, "limit": target.limit, "met": target.met}

    return [asdict(row) | {"targets": [*map(judged, row.targets)]} for row in rows]
