"""The limits in the API models that AWS enforces and botocore does not: maximums and enumerations."""

from collections.abc import Iterator
from typing import Any

from ..base import Refusal
from ..state import Request
from .protocols import operation_model

_CODES = {
    "ec2": "InvalidParameterValue",
    "autoscaling": "ValidationError",
    "elbv2": "ValidationError",
    "sts": "ValidationError",
    "eks": "InvalidParameterException",
}
# The handlers check these shapes themselves, because AWS has special error codes for them.
_CHECKED_LATER = {"InstanceType", "LaunchTemplateName"}


def check(request: Request) -> None:
    if shape := operation_model(request.service, request.operation).input_shape:
        for problem in _problems(shape, request.params, ""):
            raise Refusal(_CODES.get(request.service, "ValidationException"), problem)


def _problems(shape: Any, value: Any, path: str) -> Iterator[str]:
    if shape.name in _CHECKED_LATER:
        return
    yield from _own_problems(shape, value, path)
    if shape.type_name == "structure":
        for name, item in value.items():
            yield from _problems(shape.members[name], item, f"{path}.{name}" if path else name)
    elif shape.type_name == "list":
        for item in value:
            yield from _problems(shape.member, item, path)
    elif shape.type_name == "map":
        for key, item in value.items():
            yield from _problems(shape.key, key, path)
            yield from _problems(shape.value, item, f"{path}.{key}")


def _own_problems(shape: Any, value: Any, path: str) -> Iterator[str]:
    limits = shape.metadata
    for name in limits.get("required", ()):
        if name not in value:
            yield f"The request must contain the parameter {path}.{name}".replace(" .", " ")
    if "enum" in limits and value not in limits["enum"]:
        yield f"Value '{value}' at '{path}' is not one of: {', '.join(limits['enum'])}"
    if "min" in limits or "max" in limits:
        size, what = (value, "value") if isinstance(value, int | float) else (len(value), "length")
        if size < limits.get("min", size):
            yield f"'{path}' must have {what} greater than or equal to {limits['min']}"
        if size > limits.get("max", size):
            yield f"'{path}' must have {what} less than or equal to {limits['max']}"
