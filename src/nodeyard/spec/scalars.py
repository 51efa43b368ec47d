"""Unquoted YAML scalars, whose meaning waits for the field: 1.30 may be a version or a number."""

import re
from collections.abc import Mapping
from typing import Any

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_TRUTH = {
    spell(word): word in ("true", "yes", "on")
    for word in ("true", "yes", "on", "false", "no", "off")
    for spell in (str.lower, str.title, str.upper)
}
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,18})(?P<fraction>\.\d{1,20}([eE][-+]?\d\d?)?)?", re.ASCII)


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


def free_form(data: Any, text_maps: frozenset[str] = frozenset()) -> Any:
    """Ordinary values for a field that has no model. Here too, null means omitted."""
    if not isinstance(data, Mapping):
        return plain(data)
    return {
        key: _as_text(value) if key in text_maps else free_form(value)
        for key, value in data.items()
        if value is not None
    }


def _as_text(data: Any) -> Any:
    if isinstance(data, Mapping):
        return {key: _as_text(value) for key, value in data.items() if value is not None}
    if isinstance(data, bool):
        return "true" if data else "false"
    return str(data) if isinstance(data, str | int | float) else plain(data)


def scalar(text: str) -> str | None:
    """What an unquoted scalar stands for. Dates, 1:30 and 0644 are only ever text."""
    if text in _NULLS:
        return None
    value: bool | int | float
    if text in _TRUTH:
        value = _TRUTH[text]
    elif number := _NUMBER.fullmatch(text):
        value = float(text) if number["fraction"] else int(text)
    else:
        return text
    unquoted = Unquoted(text)
    unquoted.value = value
    return unquoted
