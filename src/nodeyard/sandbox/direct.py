"""Parameters and results as they would be after a trip over the wire, for calls made in this process."""

from datetime import UTC, datetime
from typing import Any

from botocore.exceptions import ClientError

from .base import Json, Refusal
from .wire import protocols

_SCALARS = {"string": str, "integer": int, "long": int, "float": float, "double": float, "boolean": bool}
_LOST: dict[str, tuple[object, ...]] = {"ec2": ([], {}), "query": ({},)}


def received(service: str, operation: str, params: Json) -> Json:
    """A copy of a request's parameters. The query protocols cannot carry every empty value."""
    shape = protocols.operation_model(service, operation).input_shape
    return dict(_copy(shape, params, protocols.model(service).protocol)) if shape else {}


def returned(service: str, operation: str, result: Json) -> Json:
    """A copy of a result, which may refer to live state."""
    shape = protocols.operation_model(service, operation).output_shape
    encoding = "json" if "json" in protocols.model(service).protocol else "xml"
    copy = _copy(shape, result, encoding) if shape else {}
    return {**copy, "ResponseMetadata": {"HTTPStatusCode": 200}}


def client_error(operation: str, refusal: Refusal) -> ClientError:
    reply: Any = {
        "Error": {"Code": refusal.code, "Message": refusal.message},
        "ResponseMetadata": {"HTTPStatusCode": refusal.status},
    }
    return ClientError(reply, operation)


def _copy(shape: Any, value: Any, encoding: str) -> Any:
    kind = shape.type_name
    if scalar := _SCALARS.get(kind):
        return scalar(value)
    if kind == "structure":
        members, lost = shape.members, _LOST.get(encoding, ())
        copied = {}
        for name, item in value.items():
            if item is None or name not in members:
                continue
            if type(item) is str and members[name].type_name == "string":  # Most are, and need no copy.
                copied[name] = item
            elif (copy := _copy(members[name], item, encoding)) not in lost:
                copied[name] = copy
        return copied
    if kind == "list":
        return [_copy(shape.member, item, encoding) for item in value]
    if kind == "map":
        return {key: _copy(shape.value, item, encoding) for key, item in value.items()}
    if kind == "timestamp" and not isinstance(value, datetime):
        # JSON is rounded to milliseconds, and XML is cut to them.
        moment = datetime.fromtimestamp(round(value, 3) if "json" in encoding else value, UTC)
        return moment.replace(microsecond=moment.microsecond // 1000 * 1000)
    return value
