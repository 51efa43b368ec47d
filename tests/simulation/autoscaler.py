"""An outside autoscaler, which knows of nodeyard only what Cluster Autoscaler does: one annotation."""

import re

from tests.simulation.account import POOLS, tags_of

_SCAN_SECONDS = 10
_SHIELD = "cluster-autoscaler.kubernetes.io/scale-down-disabled"


def autoscale(world, going_on):
    """Sizes the groups of the pools that have no `size.desired`, for as long as `going_on()`."""
    unneeded = set()
    while going_on():
        nodes = world.cluster.view()
        empty = {
            key
            for key, node in nodes.items()
            if node.available and not node.pods and _SHIELD not in node.annotations
        }
        for name in POOLS:
            if (pool := world.spec.pools.get(name)) and "desired" not in pool["size"]:
                for group in world.account.scaling_groups(name):
                    _scan(world, name, group, nodes, empty & unneeded)
        unneeded = empty
        world.clock.sleep(_SCAN_SECONDS)


def _scan(world, pool, group, nodes, unneeded):
    members = [
        each["InstanceId"] for each in group["Instances"] if each["InstanceId"] in world.account.machines
    ]
    desired = group["DesiredCapacity"]
    if "Status" in group or len(members) != desired or not all(each in nodes for each in members):
        return  # it is being deleted, or nodes are on their way
    if world.cluster.unschedulable():
        if desired < group["MaxSize"]:
            resize(world, "autoscaler", pool, group, desired + 1)
    elif desired > group["MinSize"] and not is_mixed(group) and (idle := sorted(unneeded & set(members))):
        # In a mixed group AWS may answer this by replacing a node, and that would not be nodeyard's doing.
        params = {"InstanceId": idle[0], "ShouldDecrementDesiredCapacity": True}
        world.outsider_calls(
            "autoscaler", pool, "autoscaling", "TerminateInstanceInAutoScalingGroup", **params
        )


def resize(world, actor, pool, group, size):
    if surge := re.match(r"target=(\d+) extra=(\d+)", tags_of(group).get("nodeyard:surge", "")):
        added = min(size, int(surge[1]) + int(surge[2])) - group["DesiredCapacity"]
        world.growth_within_surge += [(len(world.writes), pool)] * added
    params = {"AutoScalingGroupName": group["AutoScalingGroupName"], "DesiredCapacity": size}
    world.outsider_calls(actor, pool, "autoscaling", "SetDesiredCapacity", **params)


def shares(group):
    """Its on-demand base, and its on-demand percentage above that."""
    found = group.get("MixedInstancesPolicy", {}).get("InstancesDistribution", {})
    return found.get("OnDemandBaseCapacity", 0), found.get("OnDemandPercentageAboveBaseCapacity", 100)


def is_mixed(group):
    base, percent = shares(group)
    return percent < 100 and bool(base or percent)
