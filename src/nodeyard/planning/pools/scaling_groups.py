"""What a pool's own Auto Scaling group has in common with the one behind a node group."""

from nodeyard.model import operations
from nodeyard.model.actions import Call
from nodeyard.model.disruption import Clearance
from nodeyard.model.plan import Change
from nodeyard.model.resources import ScalingGroup
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Pool

_AUTOSCALER = "k8s.io/cluster-autoscaler"


def discovery_tags(pool: Pool) -> dict[str, str]:
    """Cluster Autoscaler finds a group by these."""
    return {f"{_AUTOSCALER}/enabled": "true", f"{_AUTOSCALER}/{pool.cluster_name}": "owned"}


def hint_tags(pool: Pool) -> dict[str, str]:
    """These tell Cluster Autoscaler what the nodes of an empty group would be like."""
    prefix = f"{_AUTOSCALER}/node-template"
    labels = {f"{prefix}/label/{key}": value for key, value in pool.spec.labels.items()}
    return labels | {f"{prefix}/taint/{each.key}": f"{each.value}:{each.effect}" for each in pool.spec.taints}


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
