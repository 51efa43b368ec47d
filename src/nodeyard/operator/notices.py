"""Reading the EventBridge events that arrive in the interruption queue. Pure."""

import json
import re
from typing import Any, NamedTuple

_INSTANCE_ID = re.compile(r"i-[0-9a-f]{8,32}")


class Notice(NamedTuple):
    instance_id: str

    cause: str | None
    """Why the instance has to be replaced. None if it is going already, and its pool only needs a look."""


def read(body: str) -> list[Notice]:
    """Nothing, for any message that is malformed or calls for no action."""
    try:
        ids, cause = _subjects(json.loads(body))
    except (ValueError, RecursionError):
        return []
    return [Notice(each, cause) for each in ids if isinstance(each, str) and _INSTANCE_ID.fullmatch(each)]


def _subjects(event: Any) -> tuple[list[Any], str | None]:
    match event:
        case {
            "source": "aws.ec2",
            "detail-type": "EC2 Spot Instance Interruption Warning",
            "detail": {"instance-id": instance},
        }:
            return [instance], "spot interruption"
        case {
            "source": "aws.ec2",
            "detail-type": "EC2 Capacity Reservation Instance Interruption Warning",
            "detail": {"instance-id": instance},
        }:
            return [instance], "capacity reservation interruption"
        case {
            "source": "aws.health",
            "detail-type": "AWS Health Event",
            "detail": {
                "service": "EC2",
                "eventTypeCategory": "scheduledChange",
                "affectedEntities": [*entities],
            } as detail,
        } if detail.get("statusCode") != "closed":
            return [each.get("entityValue") for each in entities if isinstance(each, dict)], "scheduled event"
        case {
            "source": "aws.ec2",
            "detail-type": "EC2 Instance State-change Notification",
            "detail": {
                "instance-id": instance,
                "state": "stopping" | "stopped" | "shutting-down" | "terminated",
            },
        } | {
            "source": "aws.autoscaling",
            "detail-type": "EC2 Instance-terminate Lifecycle Action",
            "detail": {"EC2InstanceId": instance},
        }:
            return [instance], None
    return [], None
