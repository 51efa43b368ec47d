"""IAM's grammar: statements, the text that is safe in them, and documents that fit the size limit."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nodeyard.errors import Problem, SpecError

MAX_CHARACTERS = 6144  # of a managed policy
_ROOM = MAX_CHARACTERS - 100  # for a statement alone, beside the document's frame and a Sid's number

Document = dict[str, Any]
Conditions = Mapping[tuple[str, str], Sequence[str]]
"""Values by operator and key."""


@dataclass(frozen=True)
class Reach:
    """These resources, where all these conditions hold."""

    resources: Sequence[str]
    conditions: Conditions = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.resources) and all(self.conditions.values())


@dataclass(frozen=True)
class Statement:
    sid: str
    actions: Sequence[str]
    reach: Reach

    def as_json(self) -> dict[str, Any]:
        conditions: dict[str, dict[str, Any]] = {}
        for (operator, key), values in self.reach.conditions.items():
            conditions.setdefault(operator, {})[key] = _one_or_many(values)
        return {
            "Sid": self.sid,
            "Effect": "Allow",
            "Action": _one_or_many(self.actions),
            "Resource": _one_or_many(self.reach.resources),
            **({"Condition": conditions} if conditions else {}),
        }


def literal(text: str) -> str:
    """So that IAM sees no wildcard and no variable in someone's name or tag."""
    return re.sub(r"[*?$]", r"${\g<0>}", text)


def size(value: object) -> int:
    return len(json.dumps(value, separators=(",", ":")))


def document(statements: Iterable[Mapping[str, Any]]) -> Document:
    return {"Version": "2012-10-17", "Statement": list(statements)}


def documents(statements: Iterable[Statement]) -> list[Document]:
    """In order, a new document whenever the last is full."""
    packed: list[Document] = []
    seen: Counter[str] = Counter()
    for part in (part for statement in statements for part in _parts(statement)):
        seen[part.sid] += 1
        item = replace(part, sid=f"{part.sid}{seen[part.sid] if seen[part.sid] > 1 else ''}").as_json()
        if not packed or size(packed[-1]) + len(",") + size(item) > MAX_CHARACTERS:
            packed.append(document([]))
        packed[-1]["Statement"].append(item)
    return packed


def _parts(statement: Statement) -> Iterator[Statement]:
    """A list of resources or values means any of them, so the longest can be halved."""
    if size(statement.as_json()) <= _ROOM:
        yield statement
        return
    reach = statement.reach
    lists = [(None, reach.resources), *reach.conditions.items()]
    key, items = max(lists, key=lambda each: size(each[1]) * (len(each[1]) > 1))
    if len(items) == 1:
        message = f"statement {statement.sid} cannot fit a policy's {MAX_CHARACTERS:,} characters"
        raise SpecError(Problem(message, hint="select by fewer tags"))
    for half in (items[: len(items) // 2], items[len(items) // 2 :]):
        halved = (
            Reach(reach.resources, {**reach.conditions, key: half}) if key else Reach(half, reach.conditions)
        )
        yield from _parts(replace(statement, reach=halved))


def _one_or_many(values: Sequence[str]) -> str | list[str]:
    unique = list(dict.fromkeys(values))
    return unique[0] if len(unique) == 1 else unique
