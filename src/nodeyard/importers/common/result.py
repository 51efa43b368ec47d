"""What an import gives: spec documents as plain data, and notes on what they do not say."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from nodeyard.spec import API_VERSION
from nodeyard.spec.places import Path

GAP_KEY = "FILL_IN"


@dataclass(frozen=True)
class Note:
    """One thing that the user should know about an import."""

    where: str
    """The source: a file, line and field, or a live group and its field."""
    message: str
    """Never the content of user data."""
    kind: Literal["left behind", "note"] = "left behind"
    """`--strict` fails on what was left behind."""

    def __str__(self) -> str:
        return f"{self.kind}: {self.where}: {self.message}"


@dataclass(frozen=True)
class Imported:
    documents: list[dict[str, Any]]
    notes: list[Note] = field(default_factory=list)


def document(kind: str, name: str, spec: dict[str, Any]) -> dict[str, Any]:
    return {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def gap(what: str) -> dict[str, str]:
    """Stands where only the user can supply a text, a number or a list.

    It is a mapping, which no such field takes, so a spec with a gap cannot be applied by mistake.
    """
    return {GAP_KEY: what}


def is_gap(value: Any) -> bool:
    return isinstance(value, dict) and GAP_KEY in value


def gaps(value: Any, path: Path = ()) -> Iterator[tuple[Path, str]]:
    """Where each gap is, and what belongs there."""
    if is_gap(value):
        yield path, value[GAP_KEY]
    elif isinstance(value, dict | list):
        for step, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from gaps(child, (*path, step))


def spec_name(name: str) -> str:
    """The nearest name that every kind of document and pool may have."""
    name = unicodedata.normalize("NFKD", name)
    plain = "".join(char for char in name if not unicodedata.combining(char))
    words = re.sub(r"[^a-z0-9-]+", "-", plain.lower()).strip("-")
    if 0 < len(words) <= 63:
        return words
    return f"{words[:54]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")
