"""What a check can conclude."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "warning", "failed", "unchecked"]


@dataclass(frozen=True)
class Finding:
    status: Status
    message: str
    fix: str = ""
    check: str = ""
    cluster: str = ""
    pool: str | None = None


Findings = Iterator[Finding]


def failed(message: str, fix: str) -> Finding:
    return Finding("failed", message, fix)


def warning(message: str, fix: str) -> Finding:
    return Finding("warning", message, fix)


def unchecked(message: str, fix: str) -> Finding:
    return Finding("unchecked", message, fix)
