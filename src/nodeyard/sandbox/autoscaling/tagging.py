"""Auto Scaling's calls on tags."""

from .. import tags
from ..base import Json, operation
from ..state import Group, Region
from ..wire.listing import auto_scaling_page
from .group_settings import invalid_if
from .groups import find, put_tag, tag_filters


def _tags_by_group(region: Region, params: Json) -> dict[Group, list[Json]]:
    invalid_if(len(params["Tags"]) > 25, "A call adds or removes at most 25 tags.")
    found: dict[Group, list[Json]] = {}
    for tag in params["Tags"]:
        invalid_if(
            tag.get("ResourceType") != "auto-scaling-group", "ResourceType must be auto-scaling-group."
        )
        found.setdefault(find(region, {"AutoScalingGroupName": tag.get("ResourceId")}), []).append(tag)
    return found


@operation("autoscaling")
def create_or_update_tags(region: Region, params: Json) -> Json:
    """Instances that already run do not get the new tags."""
    changes = _tags_by_group(region, params)
    for group, given in changes.items():
        invalid_if(any("PropagateAtLaunch" not in tag for tag in given), "Each tag needs PropagateAtLaunch.")
        tags.check(tags.as_map(given), group.tags, "autoscaling")
    for group, given in changes.items():
        for tag in given:
            put_tag(group, tag["Key"], tag.get("Value", ""), tag["PropagateAtLaunch"])
    return {}


@operation("autoscaling")
def delete_tags(region: Region, params: Json) -> Json:
    changes = _tags_by_group(region, params)
    tags.check(tags.of(params), service="autoscaling")
    for group, given in changes.items():
        for tag in given:
            group.tags.pop(tag["Key"], None)
    return {}


@operation("autoscaling")
def describe_tags(region: Region, params: Json) -> Json:
    fields = {"auto-scaling-group": "ResourceId", "key": "Key", "value": "Value"}
    found = [tag for group in region.groups.values() for tag in group.tags.values()]
    for name, values in tag_filters(params):
        invalid_if(name not in fields, f"Filter type {name} is not correct.")
        found = [tag for tag in found if tag[fields[name]] in values]
    return auto_scaling_page(region, params, "Tags", found, lambda tag: f"{tag['ResourceId']} {tag['Key']}")
