"""What every emulated service needs: refusals, and the table of operations."""

from collections.abc import Callable
from typing import Any, TypeVar

Json = dict[str, Any]
"""Parameters and results, shaped as boto3 shapes them. Times are seconds since the epoch."""

_STATUSES = {
    "AuthFailure": 401,
    "AccessDenied": 403,
    "AccessDeniedException": 403,
    "ExpiredToken": 403,
    "ExpiredTokenException": 403,
    "UnauthorizedOperation": 403,
    "NoSuchEntity": 404,
    "NotFoundException": 404,
    "ResourceNotFoundException": 404,
    "ResourceInUseException": 409,
    "DryRunOperation": 412,
    "InsufficientInstanceCapacity": 500,
    "InternalError": 500,
    "InternalFailure": 500,
    "ResourceContention": 500,
    "ServerException": 500,
    "RequestLimitExceeded": 503,
    "ServiceUnavailable": 503,
    "ServiceUnavailableException": 503,
    "Unavailable": 503,
}


class Refusal(Exception):
    """An AWS error reply."""

    def __init__(self, code: str, message: str, status: int | None = None, shape: str = "") -> None:
        super().__init__(code, message, status, shape)
        self.code = code
        self.message = message
        self.status = status or _STATUSES.get(code, 400)
        self.shape = shape
        """The error's name in the API model, where that differs from its code, as it does in SQS."""


def refuse_if(condition: object, code: str, message: str) -> None:
    if condition:
        raise Refusal(code, message)


def not_implemented(what: str) -> Refusal:
    """The error for something that AWS has and the sandbox does not. No client retries it."""
    return Refusal("NotImplementedInSandbox", f"The sandbox does not implement {what}.")


def stop_if_dry_run(params: Json) -> None:
    refuse_if(
        params.get("DryRun"), "DryRunOperation", "Request would have succeeded, but DryRun flag is set."
    )


def pick(source: Json, *keys: str) -> Json:
    return {key: source[key] for key in keys if key in source}


def omit(source: Json, *keys: str) -> Json:
    return {key: value for key, value in source.items() if key not in keys}


Handler = Callable[[Any, Json], Json]
_H = TypeVar("_H", bound=Handler)
HANDLERS: dict[tuple[str, str], Handler] = {}


def operation(service: str) -> Callable[[_H], _H]:
    """Register a function as the handler of the operation whose boto3 method has the same name.

    A handler must not change its parameters, because the call log keeps them. It must also be deterministic,
    with time and random numbers only from the world, because other processes replay it from the journal.
    """

    def register(handler: _H) -> _H:
        HANDLERS[service, handler.__name__] = handler
        return handler

    return register
