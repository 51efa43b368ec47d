"""The types of the settings that a node's programs read. Values may be secret, so none is ever quoted."""

import ipaddress
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from nodeyard.spec.base import DNS_NAME
from nodeyard.spec.places import closest


@dataclass(frozen=True)
class Scalar:
    description: str
    accepts: Callable[[Any], object]


@dataclass(frozen=True)
class ListOf:
    item: "Shape"
    or_one: bool = False
    """A single item may stand for the list."""


@dataclass(frozen=True)
class MapOf:
    value: "Shape"
    key: Scalar | None = None


Shape: TypeAlias = "Scalar | ListOf | MapOf | Mapping[str, Shape]"
"""A mapping stands for an object with these fields."""


class Flaw(NamedTuple):
    path: str
    message: str
    hint: str = ""
    unknown: bool = False
    """The path ends in a name that the shape lacks."""


def matching(description: str, pattern: str) -> Scalar:
    return Scalar(
        description, lambda value: isinstance(value, str) and re.fullmatch(pattern, value, re.ASCII)
    )


def one_of(*choices: str) -> Scalar:
    return Scalar(f"one of {', '.join(choices)}", lambda value: value in choices)


def between(low: int, high: int) -> Scalar:
    return Scalar(f"from {low} to {high}", lambda value: NUMBER.accepts(value) and low <= value <= high)


def at_least(low: int) -> Scalar:
    return Scalar(f"at least {low}", lambda value: NUMBER.accepts(value) and value >= low)


def _whole_number(bits: int) -> Scalar:
    # 5.0 reaches kubelet as 5.
    return Scalar(
        "a whole number",
        lambda value: (
            NUMBER.accepts(value) and -(2 ** (bits - 1)) <= value < 2 ** (bits - 1) and not value % 1
        ),
    )


def _is_address(value: object) -> bool:
    try:
        return isinstance(value, str) and bool(ipaddress.ip_address(value))
    except ValueError:
        return False


_DECIMAL = r"(\d+\.?\d*|\.\d+)"
_SECONDS = {"ns": 1e-9, "us": 1e-6, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_SPAN = f"{_DECIMAL}({'|'.join(_SECONDS)})"
_WORD = r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?"

ANYTHING = Scalar("anything", lambda _: True)
TEXT = Scalar("text", lambda value: isinstance(value, str | date))  # PyYAML alone reads a bare date as one.
BOOLEAN = Scalar("true or false", lambda value: isinstance(value, bool))
NUMBER = Scalar("a number", lambda value: isinstance(value, int | float) and not isinstance(value, bool))
INT32, INT64 = _whole_number(32), _whole_number(64)
ADDRESS = Scalar("an IP address", _is_address)
DURATION = matching("a duration, such as 90s or 1h30m", f"[-+]?(0|({_SPAN})+)")
QUANTITY = matching("a quantity, such as 500m or 1Gi", rf"\+?{_DECIMAL}([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?")
LABEL_KEY = matching("a label's key, such as example.com/team", f"({DNS_NAME}/)?{_WORD}")
LABEL_VALUE = matching("a label's value, of up to 63 letters, digits, '-', '_' or '.'", f"({_WORD})?")
EFFECT = one_of("NoSchedule", "PreferNoSchedule", "NoExecute")


@lru_cache(maxsize=64)  # Every pool is checked against the same few defaults.
def seconds(duration: str) -> float:
    total = sum(float(count) * _SECONDS[unit] for count, unit in re.findall(_SPAN, duration))
    return -total if duration.startswith("-") else total


def percentage(value: object) -> float | None:
    is_one = isinstance(value, str) and re.fullmatch(rf"\+?{_DECIMAL}%", value, re.ASCII)
    return float(str(value)[:-1]) if is_one else None


def flaws(value: Any, shape: Shape, path: str, quote: Callable[[object], str]) -> Iterator[Flaw]:
    """Where a value departs from its shape. A null counts as left out. `quote` shows the user's keys."""
    if value is None:
        return
    if isinstance(shape, Scalar):
        if not shape.accepts(value):
            yield Flaw(path, f"must be {shape.description}", _quoting_hint(value, shape))
    elif isinstance(shape, ListOf):
        if isinstance(value, list | tuple):
            for index, item in enumerate(value):
                yield from flaws(item, shape.item, f"{path}[{index}]", quote)
        elif shape.or_one:
            yield from flaws(value, shape.item, path, quote)
        else:
            yield Flaw(path, "must be a list", "put it in [ ]")
    elif not isinstance(value, Mapping):
        yield Flaw(path, "must be a mapping of names to values")
    else:
        for key, item in value.items():
            yield from _entry_flaws(str(key), item, shape, f"{path}." if path else "", quote)


def _quoting_hint(value: object, shape: Scalar) -> str:
    if isinstance(value, Mapping):  # TOML reads a bare a.b as the table a.
        return "quote a key that has dots"
    return "quote it" if isinstance(value, int | float) and shape.accepts(str(value)) else ""


def _entry_flaws(
    key: str, item: Any, shape: "MapOf | Mapping[str, Shape]", prefix: str, quote: Callable[[object], str]
) -> Iterator[Flaw]:
    if not isinstance(shape, MapOf):
        if key in shape:
            yield from flaws(item, shape[key], prefix + key, quote)
        else:
            yield Flaw(prefix + quote(key), "is unknown", suggestion(key, tuple(shape)), unknown=True)
    elif shape.key and not shape.key.accepts(key):
        hint = _quoting_hint(item, shape.key) if isinstance(item, Mapping) else ""
        yield Flaw(prefix + quote(key), f"has a name that must be {shape.key.description}", hint)
    else:
        yield from flaws(item, shape.value, prefix + quote(key), quote)


def suggestion(name: str, names: tuple[str, ...]) -> str:
    match = closest(name, names)
    return f"did you mean {match}?" if match else ""


def fits(value: Any, shape: Shape) -> bool:
    return all(flaw.unknown for flaw in flaws(value, shape, "", str))
