"""Auto Scaling has no conditional write, so a group is read once more before it is shrunk or deleted."""

from nodeyard.aws import listings, parsing
from nodeyard.aws.client import Aws
from nodeyard.errors import RetryLater
from nodeyard.model.actions import Call


def check(aws: Aws, call: Call) -> None:
    """Raise if the call would now end nodes that it was not planned to end."""
    if not (seen := call.planned_on):
        return
    for item in listings.groups_named(aws, [seen.name]):
        group = parsing.scaling_group(item, {}, aws.now())
        if leaving := call.decremented_id:
            # AWS would still lower the size, and then make room for the successor by ending any node.
            if all(each.id != leaving for each in group.live):
                raise RetryLater(f"{leaving} has ended since it was last read", reason="InstanceHasEnded")
            return
        if (limit := call.size_limit) is not None:
            grown = group.desired > max(seen.desired, limit)
        else:
            known = {each.id for each in seen.instances}
            grown = group.desired > seen.desired or any(each.id not in known for each in group.live)
        if grown:
            raise RetryLater(f"{call.group} has grown since it was last read", reason="GroupHasGrown")
