"""The bulk listings that every read is made of, each at the largest page size that AWS allows."""

import re
from collections.abc import Iterable, Mapping, Sequence

from nodeyard.aws import parsing
from nodeyard.aws.client import Aws, Json
from nodeyard.model import operations
from nodeyard.model.batching import batches
from nodeyard.model.resources import Instance, ScalingGroup, Version

FILTER_VALUES = 190  # EC2 takes 200 values in all the filters of one request
LIVE = {"instance-state-name": ["pending", "running", "stopping", "stopped"]}


def ec2_filters(filters: Mapping[str, Sequence[str]]) -> list[Json]:
    """Filters that match these values exactly: EC2 would read * and ? as wildcards."""
    return [
        {"Name": name, "Values": [re.sub(r"([*?\\])", r"\\\1", value) for value in values]}
        for name, values in filters.items()
    ]


def instances(aws: Aws, filters: Mapping[str, Sequence[str]]) -> dict[str, Instance]:
    reservations = aws.items(
        operations.DESCRIBE_INSTANCES, "Reservations", Filters=ec2_filters(filters), MaxResults=1000
    )
    return {item["InstanceId"]: parsing.instance(item) for each in reservations for item in each["Instances"]}


def instances_with_ids(aws: Aws, ids: Iterable[str]) -> dict[str, Instance]:
    """By filter, since asking by id fails the whole call if one is unknown."""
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
    """Groups by name, after reading those of their members that are not known yet."""
    members = {member["InstanceId"] for item in items for member in item.get("Instances", ())}
    listed = {**known, **instances_with_ids(aws, members - known.keys())}
    return {item["AutoScalingGroupName"]: parsing.scaling_group(item, listed, now) for item in items}
