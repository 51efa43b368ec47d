"""Where instances can launch. Older policies lack these reads, so a denial is an answer and no error."""

from collections.abc import Callable, Mapping, Sequence

from nodeyard.aws import listings, parsing
from nodeyard.aws.client import Aws
from nodeyard.errors import AccessDenied
from nodeyard.model import operations
from nodeyard.model.facts import Denied
from nodeyard.model.operations import Operation


def zones_offering(aws: Aws, instance_types: Sequence[str]) -> Mapping[str, object]:
    operation = operations.DESCRIBE_OFFERINGS

    def read() -> dict[str, object]:
        more = {"LocationType": "availability-zone", "MaxResults": 1000}
        items = listings.matching(
            aws, operation, "InstanceTypeOfferings", "instance-type", instance_types, **more
        )
        return {
            name: frozenset(item["Location"] for item in items if item["InstanceType"] == name)
            for name in instance_types
        }

    return _unless_denied(operation, instance_types, read)


def groups(aws: Aws, names: Sequence[str]) -> Mapping[str, object]:
    operation = operations.DESCRIBE_PLACEMENT_GROUPS

    def read() -> dict[str, object]:
        items = listings.matching(aws, operation, "PlacementGroups", "group-name", names)
        return {item["GroupName"]: parsing.placement_group(item) for item in items}

    return _unless_denied(operation, names, read)


def reservations(aws: Aws, ids: Sequence[str]) -> Mapping[str, object]:
    """No filter takes an id, and one unknown id fails a whole call, so each is read by itself."""
    operation = operations.DESCRIBE_RESERVATIONS

    def read() -> dict[str, object]:
        replies = aws.threads.in_parallel(
            lambda each: aws.call(operation, CapacityReservationIds=[each]), ids
        )
        items = (item for reply in replies for item in reply.get("CapacityReservations", ()))
        return {item["CapacityReservationId"]: parsing.reservation(item) for item in items}

    return _unless_denied(operation, ids, read)


def _unless_denied(
    operation: Operation, keys: Sequence[str], read: Callable[[], Mapping[str, object]]
) -> Mapping[str, object]:
    try:
        return read()
    except AccessDenied:
        return dict.fromkeys(keys, Denied(operation.action))
