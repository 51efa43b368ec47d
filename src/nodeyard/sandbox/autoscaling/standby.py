"""Standby: an instance stays in its group and goes on running, but is no part of the group's capacity."""

from .. import elbv2
from ..base import Json, operation
from ..state import Group, Instance, Region
from . import group_settings, scaling
from .group_settings import invalid_if
from .groups import find


def _named(group: Group, params: Json, among: list[Instance], state: str) -> list[Instance]:
    ids, found = params.get("InstanceIds", []), {instance.id: instance for instance in among}
    invalid_if(len(ids) > 20, "The number of instance ids that may be passed in is limited to 20")
    for each in ids:
        invalid_if(
            each not in group.members, f"The instance {each} is not part of Auto Scaling group {group.name}."
        )
        invalid_if(each not in found, f"The instance {each} is not in {state}.")
    return [found[each] for each in dict.fromkeys(ids)]


def _move(region: Region, group: Group, instances: list[Instance], desired: int, *, standby: bool) -> Json:
    group_settings.check_sizes(group.settings, desired)
    group.desired = desired
    for instance in instances:
        instance.standby = standby
    for arn in group.target_groups:
        (elbv2.deregister if standby else elbv2.register)(region, arn, [each.id for each in instances])
    scaling.schedule_scaling(region, group)
    what = f"Moving EC2 instance {'to' if standby else 'out of'} Standby"
    return {
        "Activities": [
            scaling.record_activity(region, group, f"{what}: {each.id}", "a user request")
            for each in instances
        ]
    }


@operation("autoscaling")
def enter_standby(region: Region, params: Json) -> Json:
    group = find(region, params)
    instances = _named(group, params, [each for each in group.live if each.state == "running"], "InService")
    less = sum(map(scaling.weight, instances)) if params["ShouldDecrementDesiredCapacity"] else 0
    return _move(region, group, instances, group.desired - less, standby=True)


@operation("autoscaling")
def exit_standby(region: Region, params: Json) -> Json:
    group = find(region, params)
    instances = _named(group, params, group.standby, "Standby")
    invalid_if("Launch" in group.suspended, "Cannot move instances out of Standby while Launch is suspended.")
    return _move(region, group, instances, group.desired + sum(map(scaling.weight, instances)), standby=False)
