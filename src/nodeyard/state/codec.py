"""How a record is written into a tag or a version's description: `name=value name=value`.

A value may hold spaces, since a field ends only where the next `name=` starts. Characters that some AWS
service refuses in a tag are written as `@` and two hexadecimal digits.
"""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Self, get_type_hints

from nodeyard.errors import NodeyardError

MAX_TAG_VALUE = 256
MAX_DESCRIPTION = 255

_PARSERS: dict[type, Callable[[str], Any]] = {str: str, int: int, float: float, bool: "1".__eq__}


@dataclass(frozen=True, kw_only=True)
class Record:
    """Fields may be added. None may be renamed or change its meaning, and one at its default is left out."""

    def encode(self) -> str:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return join({field.name: _text(value) for field, value in values if value != field.default})

    @classmethod
    def decode(cls, text: str) -> Self:
        """A field that is unknown or unreadable is skipped, so that the record never passes for absent."""
        kind: type = cls
        parsers, values = _parsers(kind), {}
        for name, value in split(text).items():
            with suppress(KeyError, ValueError):
                values[name] = parsers[name](value)
        return cls(**values)

    def shortened(self) -> Self | None:
        """The record without its least important detail, or None if it has none to spare."""
        return None


def fit(value: Record | str | int, limit: int = MAX_TAG_VALUE) -> str:
    """The text to store. This is the one place that checks a stored value's length."""
    text = value.encode() if isinstance(value, Record) else str(value)
    if len(text) <= limit:
        return text
    if isinstance(value, Record) and (shorter := value.shortened()):
        return fit(shorter, limit)
    raise NodeyardError(f"AWS stores at most {limit} characters, and nodeyard has to store {text!r}")


def join(values: Mapping[str, str]) -> str:
    return " ".join(f"{name}={_escape(value)}" for name, value in values.items())


def split(text: str) -> dict[str, str]:
    pairs = (field.partition("=") for field in re.split(r" (?=[^ =]+=)", text) if field)
    return {name: _unescape(value) for name, _, value in pairs}


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, bool) else value)


def _escape(value: str) -> str:
    return re.sub(
        r"[^\w +.:/-]", lambda found: "".join(f"@{byte:02X}" for byte in found[0].encode()), value, flags=re.A
    )


def _unescape(value: str) -> str:
    return re.sub(
        r"(@[0-9A-F]{2})+",
        lambda found: bytes.fromhex(found[0].replace("@", "")).decode(errors="replace"),
        value,
    )


@cache
def _parsers(record: type) -> dict[str, Callable[[str], Any]]:
    hints = get_type_hints(record)
    return {field.name: _PARSERS.get(hints[field.name], str) for field in fields(record)}
