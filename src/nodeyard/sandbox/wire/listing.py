"""Filtering and pagination for AWS's Describe and List operations."""

import base64
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from ..base import Json, Refusal, not_implemented, refuse_if
from ..state import Region, Tags

_T = TypeVar("_T")
Fields = Mapping[str, Callable[[_T], Any]]
"""For each filter name, a function that reads a resource's value, list of values, or None."""


def wildcards(values: list[str]) -> Callable[[str], object]:
    """Match any of an EC2 filter's values, where `*` and `?` are wildcards unless escaped."""
    if not any(character in value for value in values for character in "*?\\"):
        return frozenset(values).__contains__

    def translate(piece: re.Match[str]) -> str:
        return {"*": ".*", "?": "."}.get(piece[0]) or re.escape(piece[0][-1])

    patterns = (re.sub(r"\\.|.", translate, value, flags=re.DOTALL) for value in values)
    return re.compile("|".join(patterns), re.DOTALL).fullmatch


def _field(name: str, fields: Fields[_T], tags: Callable[[_T], Tags] | None) -> Callable[[_T], Any]:
    if name in fields:
        return fields[name]
    if tags and name.startswith("tag:"):
        return lambda item: tags(item).get(name[4:])
    if tags and name == "tag-key":
        return lambda item: list(tags(item))
    if tags and name == "tag-value":
        return lambda item: list(tags(item).values())
    raise Refusal("InvalidParameterValue", f"The filter '{name}' is invalid, or the sandbox lacks it")


def _texts(value: Any) -> list[str]:
    if value is None:
        return []
    if isinstance(value, list):
        return [text for item in value for text in _texts(item)]
    return [str(value).lower() if isinstance(value, bool) else str(value)]


def filtered(
    items: Iterable[_T], params: Json, fields: Fields[_T], tags: Callable[[_T], Tags] | None = None
) -> list[_T]:
    """Apply EC2's filters. An item must match every filter, and any one of a filter's values."""
    filters = params.get("Filters", [])
    values = [value for term in filters for value in term.get("Values", [])]
    refuse_if(
        len(filters) > 50 or len(values) > 200,
        "FilterLimitExceeded",
        "The maximum number of filters is 50, and of filter values specified on a single call is 200",
    )
    refuse_if(
        any(len(v) > 255 for v in values), "InvalidParameterValue", "A filter value exceeds 255 characters"
    )
    found = list(items)
    for term in filters:
        read, matches = _field(term.get("Name", ""), fields, tags), wildcards(term.get("Values", []))
        found = [item for item in found if _any_matches(matches, read(item))]
    return found


def _any_matches(matches: Callable[[str], object], value: Any) -> object:
    return matches(value) if type(value) is str else any(map(matches, _texts(value)))


def keys(**names: str) -> Fields[Json]:
    """Define filters that read a dictionary's keys. An underscore in a name stands for a hyphen."""
    return {name.replace("_", "-"): _getter(key) for name, key in names.items()}


def _getter(key: str) -> Callable[[Json], Any]:
    return lambda item: item.get(key)


def named(known: Mapping[str, _T], ids: Iterable[str] | None, code: str, noun: str) -> list[_T]:
    """The resources with these ids, or all of them if no id is given. One unknown id fails the call."""
    if not ids:
        return list(known.values())
    missing = [name for name in ids if name not in known]
    refuse_if(missing, code, f"The {noun} '{', '.join(missing)}' does not exist")
    return [known[name] for name in dict.fromkeys(ids)]


def page(
    region: Region,
    params: Json,
    result_key: str,
    items: Iterable[_T],
    key: Callable[[_T], str],
    show: Callable[[_T], Any] = lambda item: item,
    *,
    sizes: tuple[int, int] = (5, 1000),
    default: int | None = None,
    code: str = "InvalidParameterValue",
) -> Json:
    """One page of items, sorted by `key`. The token holds the last key, so deletions shift no later page."""
    token_key = "NextToken" if result_key[0].isupper() else "nextToken"
    size = next((params[k] for k in ("MaxResults", "MaxRecords", "maxResults") if k in params), default)
    refuse_if(
        size is not None and not sizes[0] <= size <= sizes[1],
        code,
        f"The page size {size} is not between {sizes[0]} and {sizes[1]}.",
    )
    number, last = _read_token(params.get(token_key), code)
    rest = sorted((item for item in items if key(item) > last), key=key)
    shown = rest[:size]
    if fault := region.faults.active("short-pages"):
        shown = shown[: fault.random.randint(0, (len(shown) + 1) // 2)]
    result: Json = {result_key: [show(item) for item in shown]}
    if len(shown) < len(rest):
        position = f"{number + 1}:{key(shown[-1]) if shown else last}"
        result[token_key] = base64.urlsafe_b64encode(position.encode()).decode()
    return result


def _read_token(token: str | None, code: str) -> tuple[int, str]:
    if not token:
        return 0, ""
    try:
        number, last = base64.urlsafe_b64decode(token).decode().split(":", 1)
        return int(number), last
    except ValueError:
        invalid = {"InvalidParameterValue": "InvalidPaginationToken", "ValidationError": "InvalidNextToken"}
        raise Refusal(invalid.get(code, code), f"The token '{token}' is invalid.") from None


def auto_scaling_page(
    region: Region,
    params: Json,
    result_key: str,
    items: Iterable[_T],
    key: Callable[[_T], str],
    show: Callable[[_T], Any] = lambda item: item,
    *,
    most: int = 100,
) -> Json:
    """One page of an Auto Scaling listing."""
    return page(
        region, params, result_key, items, key, show, sizes=(1, most), default=50, code="ValidationError"
    )


def refuse_unsupported(params: Json, *names: str) -> None:
    """Fail on parameters that would otherwise be silently ignored."""
    for name in names:
        if params.get(name):
            raise not_implemented(f"the parameter {name}")
