"""A rough reading of trust and key policies: whom they allow what, conditions aside."""

import json
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import Any


def allows(policy: str | Mapping[str, Any], kind: str, principals: Collection[str], action: str) -> bool:
    """A denial counts only if it has no condition."""
    document = json.loads(policy) if isinstance(policy, str) else policy
    effects = {
        statement.get("Effect")
        for statement in _listed(document.get("Statement"))
        if _names(statement.get("Principal", {}), kind, principals)
        and any(fnmatchcase(action.lower(), each.lower()) for each in _listed(statement.get("Action")))
        and (statement.get("Effect") == "Allow" or "Condition" not in statement)
    }
    return effects == {"Allow"}


def _names(principal: str | Mapping[str, Any], kind: str, wanted: Collection[str]) -> bool:
    named = [principal] if isinstance(principal, str) else _listed(principal.get(kind))
    return any(each == "*" or each in wanted for each in named)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
