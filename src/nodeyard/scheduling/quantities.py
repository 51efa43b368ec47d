"""Kubernetes's quantities, such as 500m and 2Gi."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from nodeyard.model.scheduling import CPU

Quantity = str | int | float

_FORM = re.compile(r"\+?(\d+\.?\d*|\.\d+)(?:[eE]([+-]?\d{1,2})|([KMGTPE]i|[numkMGTPE]))?")
_FACTORS = {
    **{f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)},
    **{letter: Fraction(1000) ** power for power, letter in enumerate("num kMGTPE", -3)},
}


def number(quantity: Quantity) -> Fraction | None:
    """Its exact value, or None if it is not a quantity."""
    if not (found := _FORM.fullmatch(str(quantity).strip())):
        return None
    return Fraction(found[1]) * Fraction(10) ** int(found[2] or 0) * _FACTORS[found[3] or " "]


@lru_cache(maxsize=4096)
def amount(resource: str, quantity: Quantity) -> int:
    """In millicores for CPU, and otherwise in whole units. The scheduler rounds up too."""
    if (value := number(quantity)) is None:
        raise ValueError(f"{quantity!r} is not a quantity of {resource}")
    return math.ceil(value * 1000 if resource == CPU else value)


def text(resource: str, value: int) -> str:
    if resource == CPU:
        return f"{value}m" if value % 1000 else str(value // 1000)
    unit = next((each for each in ("Gi", "Mi") if not value % _FACTORS[each]), None)
    return f"{value // _FACTORS[unit]}{unit}" if unit else str(value)


def amounts(quantities: Mapping[str, Quantity]) -> dict[str, int]:
    return {name: amount(name, quantity) for name, quantity in quantities.items()}
