"""Auto Scaling has no conditional write, so a group is read once more before it is shrunk or deleted."""

from nodeyard.aws import listings, parsing
from nodeyard.aws.client import Aws
from nodeyard.errors import RetryLater
from nodeyard.model.actions import Call


def check(aws: Aws, call: Call) -> None:
    """Raise if the call would now end nodes that somebody has added since it was planned."""
    if not (seen := call.planned_on):
        return
    for item in listings.groups_named(aws, [seen.name]):
        group = parsing.scaling_group(item, {}, aws.now())
        if (limit := call.size_limit) is not None:
            grown = group.desired > max(seen.desired, limit)
        else:
            known = {each.id for each in seen.instances}
            grown = group.desired > seen.desired or any(each.id not in known for each in group.live)
        if grown:
            raise RetryLater(f"{call.group} has grown since it was last read", reason="GroupHasGrown")
