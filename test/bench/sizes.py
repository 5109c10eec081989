"""Shrinks the benchmark, to try it out."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    fraction: float

    def __call__(self, size: int) -> int:
        return math.ceil(size * self.fraction)
