"""Instance refreshes, which replace a group's instances all at once and drain none."""

from ..base import Json, operation, pick, refuse_if
from ..state import Group, Region
from ..wire.listing import auto_scaling_page
from . import group_settings, scaling
from .groups import find

REFRESH_SECONDS = 60


@operation("autoscaling")
def start_instance_refresh(region: Region, params: Json) -> Json:
    group = find(region, params)
    refuse_if(group.refresh, "InstanceRefreshInProgress", "An Instance Refresh is already in progress.")
    refresh = pick(params, "AutoScalingGroupName", "Strategy") | {
        "InstanceRefreshId": region.new_uuid(),
        "Status": "InProgress",
        "StartTime": region.now,
        "PercentageComplete": 0,
        "InstancesToUpdate": len(group.live),
        "Preferences": {"MinHealthyPercentage": 90, "SkipMatching": False, "AutoRollback": False}
        | params.get("Preferences", {}),
        "number": len(group.refreshes),
    }
    if source := group_settings.source(region, params.get("DesiredConfiguration", {}), group.settings):
        group_settings.dry_run_launches(region, group, scaling.with_source(group.settings, source))
        refresh["DesiredConfiguration"] = source
    group.refreshes.append(refresh)
    region.after(REFRESH_SECONDS, _finish_refresh, group, refresh)
    return refresh


def _finish_refresh(region: Region, group: Group, refresh: Json) -> None:
    if group.refresh is not refresh or group.deleting:
        return
    refresh |= {
        "Status": "Successful",
        "EndTime": region.now,
        "PercentageComplete": 100,
        "InstancesToUpdate": 0,
    }
    group.settings = scaling.with_source(group.settings, refresh.get("DesiredConfiguration", {}))
    current = scaling.template_of(group.settings)
    for instance in group.live:
        matches = current and instance.membership.get("LaunchTemplate") == current
        if instance.launched <= refresh["StartTime"] and not (
            matches and refresh["Preferences"]["SkipMatching"]
        ):
            scaling.remove(region, group, instance, "an instance refresh")


@operation("autoscaling")
def cancel_instance_refresh(region: Region, params: Json) -> Json:
    group = find(region, params)
    refuse_if(
        not group.refresh,
        "ActiveInstanceRefreshNotFound",
        "No in progress or pending Instance Refresh found.",
    )
    group.refreshes[-1] |= {"Status": "Cancelled", "EndTime": region.now}
    return group.refreshes[-1]


@operation("autoscaling")
def describe_instance_refreshes(region: Region, params: Json) -> Json:
    ids = params.get("InstanceRefreshIds")
    found = [
        r for r in find(region, params, to_change=False).refreshes if not ids or r["InstanceRefreshId"] in ids
    ]
    return auto_scaling_page(
        region, params, "InstanceRefreshes", found, lambda refresh: str(10**9 - 1 - refresh["number"])
    )
