"""Settings of an Auto Scaling group that someone else has made, and that are in the way of a removal."""

from typing import Any

from nodeyard.errors import Refused, Unfinished
from nodeyard.model.words import some
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools.base import Driver

_RESUME = "resume it with `aws autoscaling resume-processes`"


def warn(draft: Draft, driver: Driver[Any]) -> None:
    group = driver.group
    if group.state == "deleting":
        return
    if "Launch" in group.suspended:
        draft.warn(f"{driver} cannot grow or replace a node while its Launch process is suspended")
    if "Terminate" in group.suspended:
        draft.warn(f"{driver} removes no instance by itself while its Terminate process is suspended")
    if group.standby:
        draft.warn(f"{driver} has {some(group.standby)} in Standby, which is neither counted nor replaced")


def to_replacement(driver: Driver[Any]) -> Unfinished | None:
    """Why a node that leaves this group would get no working successor."""
    group = driver.group
    needed = ("Launch", "AddToLoadBalancer") if group.target_group_arns else ("Launch",)
    for process in needed:
        if process in group.suspended:
            message = f"no node of {driver} is replaced while its {process} process is suspended; {_RESUME}"
            return Unfinished(message, reason="ProcessSuspended")
    return None


def refuse_deletion(draft: Draft, driver: Driver[Any]) -> None:
    """Refuse before any node is drained, if the group could not be deleted afterwards."""
    group = driver.group
    if group.standby:
        message = (
            f"{driver} has {some(group.standby)} in Standby, which would go with it undrained; "
            "take them out of Standby first"
        )
        draft.refuse(Refused(message, reason="InstancesInStandby"))
    if group.deletion_protection and group.state != "deleting":
        message = (
            f"{driver} has deletion protection ({group.deletion_protection}); set that to none on "
            f"Auto Scaling group {(group.backing or group).name} first"
        )
        draft.refuse(Refused(message, reason="DeletionProtected"))
