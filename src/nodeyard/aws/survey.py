"""Everything that a cluster's live groups launch, whoever made them. Nothing here writes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from nodeyard.aws import estate, listings, parsing
from nodeyard.aws.client import Aws, Json
from nodeyard.aws.nodegroups import NodeGroups
from nodeyard.model import foreign, operations
from nodeyard.model.batching import batches
from nodeyard.model.facts import ControlPlane, SecurityGroup
from nodeyard.model.migration import Configuration
from nodeyard.model.operations import Operation
from nodeyard.model.resources import Group, NodeGroup, ScalingGroup, TemplateRef, Version
from nodeyard.state import tags


@dataclass(frozen=True, kw_only=True)
class Survey:
    account: str
    region: str
    control_plane: ControlPlane | None  # None unless EKS runs the cluster
    groups: tuple[Group, ...]  # without EKS's backing groups
    nodegroups: Mapping[str, Json]  # as EKS describes them, by name
    configurations: Mapping[str, Configuration] = field(repr=False)
    versions: Mapping[TemplateRef, Version]
    security_groups: Mapping[str, tuple[SecurityGroup, ...]]  # of each subnet's VPC
    vpcs: Mapping[str, str]  # by subnet
    samples: Mapping[str, Json]  # a running instance of each group that has one
    images: Mapping[str, Json]


def survey(aws: Aws, cluster: str) -> Survey:
    account = aws.call(operations.GET_CALLER_IDENTITY)["Account"]
    may_be_eks = re.fullmatch(r"[0-9A-Za-z][\w-]{0,99}", cluster, re.ASCII)
    eks = aws.call(operations.DESCRIBE_CLUSTER, name=cluster) if may_be_eks else {}
    scaling = estate.groups(aws)
    reader = NodeGroups(aws, cluster)
    items = reader.describe(reader.names()) if eks else []
    managed = [parsing.nodegroup(item, scaling.get(parsing.backing_name(item) or ""), None) for item in items]
    own = [
        group
        for _, group in sorted(scaling.items())
        if cluster in foreign.clusters(group.tags) and tags.NODEGROUP not in group.tags
    ]
    groups: tuple[NodeGroup | ScalingGroup, ...] = (*managed, *own)
    launching = (*groups, *(group.backing for group in managed if group.backing))
    versions = estate.versions(aws, {group.template for group in launching if group.template})
    names = {group.launch_configuration for group in own if group.launch_configuration}
    configurations = estate.configurations(aws, names)
    sampled = {group.live[0].id: group.name for group in groups if group.live}
    samples = {
        sampled[item["InstanceId"]]: item
        for each in _by_id(aws, operations.DESCRIBE_INSTANCES, "Reservations", "instance-id", sampled)
        for item in each["Instances"]
    }
    sources = (*(each.data for each in versions.values()), *configurations.values(), *samples.values())
    image_ids = {each["ImageId"] for each in sources if each.get("ImageId", "").startswith("ami-")}
    images = _by_id(aws, operations.DESCRIBE_IMAGES, "Images", "image-id", image_ids, IncludeDeprecated=True)
    subnets = [subnet for group in own for subnet in group.subnet_ids[:1]]
    return Survey(
        account=account,
        region=aws.region,
        control_plane=parsing.control_plane(eks["cluster"]) if eks else None,
        groups=groups,
        nodegroups={item["nodegroupName"]: item for item in items},
        configurations=configurations,
        versions=versions,
        security_groups=estate.security_groups(aws, subnets) if configurations else {},
        vpcs={subnet: item["VpcId"] for subnet, item in estate.subnets(aws, subnets).items()},
        samples=samples,
        images={item["ImageId"]: item for item in images},
    )


def _by_id(aws: Aws, operation: Operation, key: str, by: str, ids: Iterable[str], **more: bool) -> list[Json]:
    """By filter, since asking by id fails the whole call if one is unknown."""
    return [
        item
        for batch in batches(sorted(ids), listings.FILTER_VALUES)
        for item in aws.items(operation, key, Filters=listings.ec2_filters({by: batch}), **more)
    ]
