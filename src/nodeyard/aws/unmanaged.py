"""Bulk reads of the groups that nodeyard does not manage, for migration and import."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from nodeyard.aws import listings, parsing
from nodeyard.aws.client import Aws
from nodeyard.errors import AwsError
from nodeyard.model import operations
from nodeyard.model.facts import Image, SecurityGroup
from nodeyard.model.migration import Configuration, MigratedTemplate
from nodeyard.model.resources import Instance, ScalingGroup, TemplateRef, Version
from nodeyard.state.tags import MIGRATED_FROM

_NAMES_A_CALL = 50


def groups(aws: Aws, **selection: object) -> dict[str, ScalingGroup]:
    """Auto Scaling groups by name. Their instances are not read."""
    found = (parsing.scaling_group(item, {}, 0) for item in listings.groups(aws, **selection))
    return {group.name: group for group in found}


def with_instances(aws: Aws, chosen: Collection[ScalingGroup]) -> dict[str, ScalingGroup]:
    """These groups, with what EC2 knows of their instances."""
    listed = listings.instances_with_ids(aws, (each.id for group in chosen for each in group.live))

    def completed(member: Instance) -> Instance:
        return replace(listed.get(member.id, member), launch_configuration=member.launch_configuration)

    return {group.name: replace(group, instances=tuple(map(completed, group.live))) for group in chosen}


def configurations(aws: Aws, names: Collection[str]) -> dict[str, Configuration]:
    if not names:
        return {}
    selection = {"LaunchConfigurationNames": sorted(names)} if len(names) <= _NAMES_A_CALL else {}
    items = aws.items(
        operations.DESCRIBE_LAUNCH_CONFIGURATIONS, "LaunchConfigurations", MaxRecords=100, **selection
    )
    return {name: item for item in items if (name := item["LaunchConfigurationName"]) in names}


def migrated_templates(aws: Aws, name: str | None = None) -> dict[str, MigratedTemplate]:
    """The launch templates that a migration created, by id."""
    filters = {"tag-key": [MIGRATED_FROM]} | ({"launch-template-name": [name]} if name else {})
    return {
        item["LaunchTemplateId"]: MigratedTemplate(
            item["LaunchTemplateId"], item["LaunchTemplateName"], parsing.tags(item)[MIGRATED_FROM]
        )
        for item in listings.templates(aws, filters)
    }


def versions(aws: Aws, refs: Collection[TemplateRef]) -> dict[TemplateRef, Version]:
    """Resolves each reference, including $Latest and $Default. A deleted version is left out."""
    found: dict[TemplateRef, Version] = {}
    if len(refs) > listings.FEW_TEMPLATES:
        for version in listings.versions(aws, Versions=["$Latest"]):
            found[version.ref] = found[TemplateRef(version.template_id, "$Latest")] = version
    rest = [ref for ref in refs if ref not in found]
    read = aws.threads.in_parallel(lambda ref: _version(aws, ref), rest)
    found |= {ref: version for ref, version in zip(rest, read, strict=True) if version}
    return {ref: found[ref] for ref in refs if ref in found}


def _version(aws: Aws, ref: TemplateRef) -> Version | None:
    try:
        return next(iter(listings.versions(aws, LaunchTemplateId=ref.id, Versions=[ref.version])), None)
    except AwsError as error:
        if error.code == "InvalidLaunchTemplateId.VersionNotFound":
            return None
        raise


def vpc_ids(aws: Aws, subnet_ids: Iterable[str]) -> dict[str, str]:
    """The VPC of each of these subnets."""
    return {item["SubnetId"]: item["VpcId"] for item in listings.subnets(aws, "subnet-id", subnet_ids)}


def security_groups(aws: Aws, subnet_ids: Iterable[str]) -> dict[str, tuple[SecurityGroup, ...]]:
    """For each of these subnets, the security groups of its VPC."""
    vpcs = vpc_ids(aws, subnet_ids)
    found = listings.security_groups_by_vpc(aws, set(vpcs.values()))
    return {subnet: found[vpc] for subnet, vpc in vpcs.items()}


def images(aws: Aws, ids: Iterable[str]) -> list[Image]:
    return list(map(parsing.image, listings.images(aws, ids).values()))


def security_group_names(aws: Aws, ids: Iterable[str]) -> dict[str, str]:
    operation = operations.DESCRIBE_SECURITY_GROUPS
    items = listings.matching(aws, operation, "SecurityGroups", "group-id", ids, MaxResults=1000)
    return {item["GroupId"]: item["GroupName"] for item in items}
