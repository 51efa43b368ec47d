"""The steps that a node group's updates share, whether or not a Kubernetes cluster is attached."""

from ..autoscaling import scaling
from ..base import Json
from ..state import Group, Instance, Nodegroup, Region, Template
from . import nodegroups

POD_EVICTION_FAILURE = ("PodEvictionFailure", "Reached max retries while trying to evict pods from nodes")


def use_template_version(group: Group, derived: Template, number: int) -> None:
    derived.default = number
    policy = group.settings["MixedInstancesPolicy"]
    source = policy["LaunchTemplate"] | {
        "LaunchTemplateSpecification": nodegroups.derived_reference(derived, number)
    }
    group.settings["MixedInstancesPolicy"] = policy | {"LaunchTemplate": source}


def resize(group: Group, by: int) -> None:
    low = group.settings["MinSize"]
    group.settings["MaxSize"] = max(low, group.settings["MaxSize"] + by)
    group.desired = max(low, group.desired + by)


def end(region: Region, nodegroup: Nodegroup, update: Json, error: tuple[str, str] | None) -> None:
    update["status"] = "Failed" if error else "Successful"
    if error:
        update["errors"] = [{"errorCode": error[0], "errorMessage": error[1], "resourceIds": []}]
    nodegroups.update_health(region, nodegroup)


def end_version_update(
    region: Region,
    nodegroup: Nodegroup,
    update: Json,
    leaving: list[Instance],
    surge: int,
    error: tuple[str, str] | None,
) -> None:
    """Give up what is left of the surge, and terminate those of these instances that still run."""
    assert nodegroup.group
    resize(nodegroup.group, -surge)
    for instance in leaving:
        if instance.alive:
            scaling.remove(region, nodegroup.group, instance, "a node group update")
    scaling.scale(region, nodegroup.group)
    end(region, nodegroup, update, error)
