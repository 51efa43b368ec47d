"""What a pool's own Auto Scaling group has in common with the one behind a node group."""

from nodeyard.model import operations
from nodeyard.model.actions import Call
from nodeyard.model.disruption import Clearance
from nodeyard.model.plan import Change
from nodeyard.model.resources import ScalingGroup
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.resolve.desired import Desired


def terminate(draft: Draft, change: Change, clearance: Clearance, member: Member, *, decrement: bool) -> None:
    request = {"InstanceId": member.id, "ShouldDecrementDesiredCapacity": decrement}
    draft.do(
        change, f"terminated {member}", Call(operations.TERMINATE_IN_GROUP, request, clearance), "NodeRemoved"
    )


def keep_from_rebalancing(draft: Draft, desired: Desired, group: ScalingGroup) -> None:
    if "AZRebalance" in group.suspended:
        return
    if desired.adopted:
        draft.warn("zone rebalancing stays on until the first rollout, and may remove a node undrained")
    else:
        summary = "suspend zone rebalancing, which removes nodes undrained"
        suspend_rebalancing(draft, draft.change("update", "rebalancing", summary, routine=True), group.name)


def suspend_rebalancing(draft: Draft, change: Change, group: str) -> None:
    draft.call(
        change, "", operations.SUSPEND_PROCESSES, AutoScalingGroupName=group, ScalingProcesses=["AZRebalance"]
    )
