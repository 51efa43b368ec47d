"""Unquoted YAML scalars, whose meaning waits for the field: 1.30 may be a version or a number."""

from collections.abc import Mapping
from typing import Any


class Unquoted(str):
    """A number or truth value as it was typed. A text field takes the text; `plain` takes the value."""

    value: bool | int | float


def plain(data: Any) -> Any:
    """The data as ordinary YAML would give it, for where no model says which type is meant."""
    if isinstance(data, Mapping):
        return {key: plain(value) for key, value in data.items()}
    if isinstance(data, list):
        return [plain(item) for item in data]
    return data.value if isinstance(data, Unquoted) else data
