"""EC2's calls on tags, for the resources that are kept here and for those that moto keeps."""

from collections.abc import Iterator, Mapping

from .. import tags
from ..base import Json, operation, pick, refuse_if, stop_if_dry_run
from ..moto_backend import ask
from ..state import Attachment, Instance, Region, Tags, Template
from ..wire.listing import filtered, keys, named, page


def _taggable(
    region: Region,
) -> Iterator[tuple[str, str, str, Mapping[str, Instance | Attachment | Template]]]:
    """For each resource type that moto does not hold: its id prefix, name, not-found code and resources."""
    yield "i-", "instance", "InvalidInstanceID.NotFound", region.instances
    yield "vol-", "volume", "InvalidVolume.NotFound", region.volumes
    yield "eni-", "network-interface", "InvalidNetworkInterfaceID.NotFound", region.interfaces
    yield "lt-", "launch-template", "InvalidLaunchTemplateId.NotFound", region.templates


def _tag_targets(region: Region, params: Json) -> tuple[list[Tags], list[str]]:
    """The tags of each resource that is kept here, and the ids of those that moto keeps."""
    ids = params["Resources"]
    refuse_if(len(ids) > 1000, "InvalidParameterValue", "A request takes at most 1000 resource IDs.")
    ours: dict[str, Tags] = {}
    for prefix, noun, code, known in _taggable(region):
        if asked := [each for each in ids if each.startswith(prefix)]:
            ours |= {resource.id: resource.tags for resource in named(known, asked, code, noun)}
    return list(ours.values()), [each for each in ids if each not in ours]


@operation("ec2")
def create_tags(region: Region, params: Json) -> Json:
    ours, in_moto = _tag_targets(region, params)
    new = tags.of(params)
    for existing in ours or [{}]:
        tags.check(new, existing)
    stop_if_dry_run(params)
    if in_moto:
        ask(region, "ec2", "CreateTags", Resources=in_moto, Tags=params["Tags"])
    for existing in ours:
        existing.update(new)
    return {}


@operation("ec2")
def delete_tags(region: Region, params: Json) -> Json:
    """Delete the named tags, or all if none is named. A tag given with a value must have that value."""
    ours, in_moto = _tag_targets(region, params)
    for key in tags.of(params):
        tags.check({key: ""})
    stop_if_dry_run(params)
    if in_moto:
        ask(region, "ec2", "DeleteTags", Resources=in_moto, **pick(params, "Tags"))
    for existing in ours:
        for tag in params.get("Tags") or [{"Key": key} for key in existing if not key.startswith("aws:")]:
            if tag["Key"] in existing and existing[tag["Key"]] == tag.get("Value", existing[tag["Key"]]):
                del existing[tag["Key"]]
    return {}


@operation("ec2")
def describe_tags(region: Region, params: Json) -> Json:
    rows = ask(region, "ec2", "DescribeTags")["Tags"] + [
        {"ResourceId": resource.id, "ResourceType": kind, "Key": key, "Value": value}
        for _, kind, _, known in _taggable(region)
        for resource in known.values()
        for key, value in resource.tags.items()
    ]
    fields = keys(resource_id="ResourceId", resource_type="ResourceType", key="Key", value="Value")
    found = filtered(rows, params, fields, lambda row: {row["Key"]: row["Value"]})
    return page(region, params, "Tags", found, lambda row: f"{row['ResourceId']} {row['Key']}", default=1000)
