"""What a rollout waits for when its group is behind target groups."""

from collections.abc import Sequence
from dataclasses import replace

from nodeyard.model.questions import TargetHealthOf
from nodeyard.model.resources import Group
from nodeyard.model.words import some
from nodeyard.planning.disruption.node_health import usability
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.resolve.desired import Desired

# A target is "unused" without a load balancer, and "unavailable" without a health check.
_SERVING = ("healthy", "unused", "unavailable")


def require_health(draft: Draft, desired: Desired, group: Group, members: Sequence[Member]) -> list[Member]:
    """A new node is Ready only as a healthy target. An unhealthy old one still runs pods, so it counts."""
    health = [draft.ask(TargetHealthOf(arn)) for arn in group.target_group_arns]
    return [
        replace(member, ready=False, unusable="it is not a healthy target")
        if member.ready
        and usability.is_new(desired, member)
        and any(each.get(member.id) not in _SERVING for each in health)
        else member
        for member in members
    ]


def await_deregistration(draft: Draft, group: Group) -> int:
    """How many terminated members a load balancer still sends their last requests to."""
    if not (terminated := [instance.id for instance in group.instances if instance.dead or instance.held]):
        return 0
    health = [draft.ask(TargetHealthOf(arn)) for arn in group.target_group_arns]
    if found := [target for target in terminated if any(each.get(target) == "draining" for each in health)]:
        draft.wait(f"{some(found)} to leave the target groups", 5)
    return len(found)
