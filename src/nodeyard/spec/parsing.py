"""Turns one document into its model, and pydantic's errors into problems that never quote a value."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from nodeyard.errors import Problem
from nodeyard.spec import unknown_fields
from nodeyard.spec.base import Invalid, Model
from nodeyard.spec.places import Origin, Path, closest
from nodeyard.spec.schema import Schema
from nodeyard.spec.spellings import spellings
from nodeyard.spec.unknown_fields import outline_of, schema_at

M = TypeVar("M", bound=Model)

MAX_PROBLEMS = 200
"""For one document."""

STAND_INS: dict[Path, Any] = {
    ("metadata",): {"name": "unnamed"},
    ("spec", "region"): "us-east-1",
    ("spec", "size"): {"min": 0, "max": 1},
}
"""Required parts that the other fields can be checked without."""

_MESSAGES = {
    "missing": "is required",
    "extra_forbidden": "unknown field",
    "string_type": "must be text",
    "string_too_short": "must not be empty",
    "string_too_long": "may have at most {max_length} characters",
    "int_type": "must be a whole number",
    "int_parsing": "must be a whole number",
    "int_parsing_size": "is too large",
    "int_from_float": "must be a whole number",
    "bool_type": "must be true or false",
    "bool_parsing": "must be true or false",
    "tuple_type": "must be a list",
    "dict_type": "must be a mapping",
    "model_type": "must be a mapping",
    "literal_error": "must be {expected}",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
}


@dataclass(frozen=True)
class Parsed(Generic[M]):
    """A document's model. With problems, it is made of the sound parts, and is good only for finding more."""

    model: M | None
    problems: tuple[Problem, ...] = ()
    doubted: frozenset[str] = frozenset()
    """The names of the fields that were left out, or probably meant."""


def parse(model: type[M], data: Any, origin: Origin) -> Parsed[M]:
    parsed, errors = _validate(model, data)
    if parsed:
        return Parsed(parsed)
    problems, doubted = [], set()
    for error in errors[:MAX_PROBLEMS]:
        problems.append(_problem(error, model, origin))
        if error["type"] == "extra_forbidden" and (
            meant := unknown_fields.meant(model.__name__, _path(error), error["input"])
        ):
            doubted.add(str(meant.path[-1]))
    if rest := errors[MAX_PROBLEMS:]:
        problems.append(
            origin.document.problem((), f"has {len(rest):,} more problems", "fix those above first")
        )
    # Leaving a field out can leave its parent incomplete, which then goes in the next round.
    for _ in range(0 if rest else 5):
        for path in map(_removable, errors):
            data = _replaced(data, path, STAND_INS.get(path))
            doubted.update(map(str, path[-1:]))
        parsed, errors = _validate(model, data)
    return Parsed(parsed, tuple(problems), frozenset(doubted))


def problems_of_part(model: type[M], data: Any, origin: Origin) -> Iterator[Problem]:
    """The problems that no document laid over this one could mend by adding fields."""
    for error in _validate(model, data)[1][:MAX_PROBLEMS]:
        between_fields = error["type"] == "value_error" and isinstance(error["input"], Mapping)
        in_list = any(isinstance(step, int) for step in _place(error))
        if in_list or not (between_fields or error["type"] == "missing"):
            yield _problem(error, model, origin)


def _problem(error: ErrorDetails, model: type[M], origin: Origin) -> Problem:
    document, there = origin.locate(_path(error))
    message, hint = _describe(error, outline_of(model.__name__))
    if error["type"] == "extra_forbidden" and not hint:
        # A pool's field may be written in its NodeTemplate or its TargetCluster, and the hint speaks of that.
        hint = unknown_fields.hint(str(document.get(("kind",)) or model.__name__), there, error["input"])
    return document.problem(there, message, hint)


def _validate(model: type[M], data: Any) -> tuple[M | None, list[ErrorDetails]]:
    try:
        return model.model_validate(data, by_alias=True, by_name=False), []
    except ValidationError as error:
        return None, error.errors(include_url=False)


def _place(error: ErrorDetails) -> Path:
    path = error["loc"]
    return path[:-1] if path[-1:] == ("[key]",) and len(path) > 1 else path


def _path(error: ErrorDetails) -> Path:
    cause = error.get("ctx", {}).get("error")
    return (*_place(error), cause.field) if isinstance(cause, Invalid) and cause.field else _place(error)


def _removable(error: ErrorDetails) -> Path:
    """What to leave out to be rid of an error. A list goes whole, so that no index shifts."""
    path = _place(error)
    if error["type"] == "missing" and path not in STAND_INS:
        path = path[:-1]
    return next((path[:index] for index, step in enumerate(path) if isinstance(step, int)), path)


def _replaced(data: Any, path: Path, value: Any) -> Any:
    if not path or not isinstance(data, Mapping):
        return data
    changed = dict(data)
    changed[path[0]] = _replaced(data.get(path[0]), path[1:], value) if path[1:] else value
    if changed[path[0]] is None:
        del changed[path[0]]
    return changed


def _describe(error: ErrorDetails, schema: Schema) -> tuple[str, str]:
    given, context = error["input"], error.get("ctx", {})
    if error["type"] != "missing" and isinstance(given, Mapping) and isinstance(given.get("FILL_IN"), str):
        return "is still to be filled in", given["FILL_IN"][:300]  # how `nodeyard import` marks a gap
    if isinstance(cause := context.get("error"), Invalid):
        message, hint = str(cause), cause.hint
    else:
        message, hint = _MESSAGES.get(error["type"], "is not valid").format(**context), _hint(error, schema)
    return f"the key: {message}" if _place(error) != error["loc"] else message, hint


def _hint(error: ErrorDetails, schema: Schema) -> str:
    path, given = _place(error), error["input"]
    node = schema_at(schema, path)
    match error["type"]:
        case "extra_forbidden":
            return ""
        case "literal_error" if isinstance(given, str):
            choices = spellings(node["enum"])
            if meant := closest(given, tuple(choices)):
                return f"did you mean {choices[meant]}?"
        case "string_type" if given is None:
            return 'write "" for empty text, and quote null, ~ and text that starts with #'
        case "string_type":
            return "quote text that holds ': ' or starts with a bracket"
        case "tuple_type":
            return "start each item with '- ', or write [one, two]"
        case "dict_type" | "model_type" | "missing" if "properties" in node:
            return f"give it fields from: {', '.join(node['properties'])}"
        case "dict_type":
            return "write {key: value}, with a space after the colon"
        case "missing":
            return f"add one of {', '.join(node['enum'])}" if "enum" in node else f"add {path[-1]}"
    return str(node.get("description", "")).removesuffix(".")
