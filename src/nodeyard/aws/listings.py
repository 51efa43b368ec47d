"""The bulk listings that every read is made of, each at the largest page size that AWS allows."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from nodeyard.aws import parsing
from nodeyard.aws.client import Aws, Json
from nodeyard.model import operations
from nodeyard.model.batching import batches
from nodeyard.model.facts import SecurityGroup
from nodeyard.model.operations import Operation
from nodeyard.model.resources import Instance, ScalingGroup, Version

FILTER_VALUES = 190  # EC2 accepts 200 values across all the filters of one request.
FEW_TEMPLATES = 3  # With more templates, one listing of the whole Region is cheaper than a call for each.
LIVE = {"instance-state-name": ["pending", "running", "stopping", "stopped"]}


def ec2_filters(filters: Mapping[str, Sequence[str]]) -> list[Json]:
    """Filters that match these values exactly: EC2 would read * and ? as wildcards."""
    return [
        {"Name": name, "Values": [re.sub(r"([*?\\])", r"\\\1", value) for value in values]}
        for name, values in filters.items()
    ]


def matching(
    aws: Aws, operation: Operation, key: str, name: str, values: Iterable[str], /, **params: object
) -> list[Json]:
    """The items of an EC2 listing that match any of these values of one filter.

    A filter skips an unknown id, whereas asking for that id directly would fail the whole call.
    """
    return [
        item
        for batch in batches(sorted(set(values)), FILTER_VALUES)
        for item in aws.items(operation, key, Filters=ec2_filters({name: batch}), **params)
    ]


def subnets(aws: Aws, filter_name: str, values: Iterable[str]) -> list[Json]:
    return matching(aws, operations.DESCRIBE_SUBNETS, "Subnets", filter_name, values, MaxResults=1000)


def security_groups(aws: Aws, vpc_id: str) -> tuple[SecurityGroup, ...]:
    return security_groups_by_vpc(aws, [vpc_id])[vpc_id]


def security_groups_by_vpc(aws: Aws, vpc_ids: Collection[str]) -> dict[str, tuple[SecurityGroup, ...]]:
    operation = operations.DESCRIBE_SECURITY_GROUPS
    items = matching(aws, operation, "SecurityGroups", "vpc-id", vpc_ids, MaxResults=1000)
    found: dict[str, list[SecurityGroup]] = {vpc_id: [] for vpc_id in vpc_ids}
    for item in sorted(items, key=lambda item: item["GroupId"]):
        found[item["VpcId"]].append(SecurityGroup(item["GroupId"], item["GroupName"], parsing.tags(item)))
    return {vpc_id: tuple(each) for vpc_id, each in found.items()}


def images(aws: Aws, ids: Iterable[str]) -> dict[str, Json]:
    items = matching(aws, operations.DESCRIBE_IMAGES, "Images", "image-id", ids, IncludeDeprecated=True)
    return {item["ImageId"]: item for item in items}


def instances(aws: Aws, filters: Mapping[str, Sequence[str]]) -> dict[str, Instance]:
    reservations = aws.items(
        operations.DESCRIBE_INSTANCES, "Reservations", Filters=ec2_filters(filters), MaxResults=1000
    )
    return {item["InstanceId"]: parsing.instance(item) for each in reservations for item in each["Instances"]}


def instances_with_ids(aws: Aws, ids: Iterable[str]) -> dict[str, Instance]:
    """Uses a filter, because asking by id fails the whole call if one id is unknown."""
    found: dict[str, Instance] = {}
    for batch in batches(sorted(ids), FILTER_VALUES):
        found |= instances(aws, {"instance-id": batch})
    return found


def templates(aws: Aws, filters: Mapping[str, Sequence[str]]) -> list[Json]:
    return list(
        aws.items(
            operations.DESCRIBE_TEMPLATES, "LaunchTemplates", Filters=ec2_filters(filters), MaxResults=200
        )
    )


def versions(aws: Aws, **selection: object) -> Iterable[Version]:
    found = aws.items(operations.DESCRIBE_VERSIONS, "LaunchTemplateVersions", MaxResults=200, **selection)
    return map(parsing.version, found)


def groups(aws: Aws, **selection: object) -> list[Json]:
    return list(aws.items(operations.DESCRIBE_GROUPS, "AutoScalingGroups", MaxRecords=100, **selection))


def groups_named(aws: Aws, names: Iterable[str]) -> list[Json]:
    return [
        item for batch in batches(sorted(names), 100) for item in groups(aws, AutoScalingGroupNames=batch)
    ]


def with_instances(
    aws: Aws, items: Sequence[Json], known: Mapping[str, Instance], now: float
) -> dict[str, ScalingGroup]:
    """Returns the groups by name, and reads any of their instances that `known` lacks."""
    members = {member["InstanceId"] for item in items for member in item.get("Instances", ())}
    listed = {**known, **instances_with_ids(aws, members - known.keys())}
    return {item["AutoScalingGroupName"]: parsing.scaling_group(item, listed, now) for item in items}
