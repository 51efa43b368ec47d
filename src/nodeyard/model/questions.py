"""What planning may ask beyond the resources of the pools.

Planning asks only for what its decision needs, and the engine answers the questions of all pools together.
That keeps reads in bulk, and a settled pool costs no call of its own.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from nodeyard.model.facts import (
    Denied,
    Image,
    InstanceType,
    NodeIdentity,
    PlacementGroup,
    Reservation,
    SecurityGroup,
    Subnet,
)
from nodeyard.model.prices import Quote
from nodeyard.model.resources import (
    Hook,
    Instance,
    LaunchAttempt,
    LaunchTemplate,
    NodeGroup,
    ScalingGroup,
    Update,
    Version,
)
from nodeyard.model.scheduling import ClusterView
from nodeyard.model.workloads import DaemonSet, Node, Pod, Workload

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Question(Generic[Answer]):
    """A question about the thing called `key`. An answer of None means that it does not exist."""

    key: str = ""
    lasting: ClassVar[bool] = False
    """Whether an answer other than None may serve later passes too."""


class Subnets(Question[tuple[Subnet, ...]]):
    lasting = True


class SecurityGroups(Question[tuple[SecurityGroup, ...]]):
    lasting = True


class InstanceTypeNamed(Question[InstanceType | None]):
    lasting = True


class InstanceTypes(Question[Mapping[str, InstanceType]]):
    """All that the Region has, by name."""

    lasting = True


class TypesOfferedIn(Question[frozenset[str] | Denied]):
    """The instance types that a zone offers."""

    lasting = True


class ZonesOffering(Question[frozenset[str] | Denied]):
    """The zones that offer an instance type."""

    lasting = True


class OnDemandPrice(Question[Quote]):
    """For an hour. The key is from `Platform.key`, as is that of a spot price."""

    lasting = True


class SpotPrice(Question[Quote]):
    lasting = True


class DiskPrice(Question[Quote]):
    """For a GiB a month, by the volume type."""

    lasting = True


class PlacementGroupNamed(Question[PlacementGroup | Denied | None]):
    lasting = True


class ReservationWithId(Question[Reservation | Denied | None]):
    lasting = True


class Parameter(Question[str | None]):
    lasting = True


class ImageWithId(Question[Image | None]):
    lasting = True


class ImagesNamed(Question[tuple[Image, ...]]):
    """The key is an owner's account id, a slash, and a pattern for names. Deprecated images are left out."""

    lasting = True


class RoleNamed(Question[NodeIdentity | None]):
    """A role by name or ARN, with its instance profile if it has one."""

    lasting = True


class ProfileNamed(Question[NodeIdentity | None]):
    lasting = True


class AccessEntryOf(Question[str | None]):
    """The type of a role's access entry."""

    lasting = True


class InstancesWithRole(Question[tuple[Instance, ...]]):
    """The cluster's live instances that run as this role, whoever made them."""


class VersionsOf(Question[tuple[Version, ...]]):
    """A template's versions, oldest first."""


@dataclass(frozen=True)
class Usage:
    groups: Mapping[str, frozenset[str]]  # The versions or aliases that each group names.
    instances: frozenset[str]


class UsageOf(Question[Usage]):
    """Who in the Region uses a template, ours or not."""


class TemplateNamed(Question[LaunchTemplate | None]):
    pass


class HeldTemplates(Question[tuple[LaunchTemplate, ...]]):
    """The cluster's templates with a hold or a failed change, whichever pools the snapshot covers."""


class ScalingGroupNamed(Question[ScalingGroup | None]):
    pass


class NodeGroupNamed(Question[NodeGroup | None]):
    pass


class LastVersionUpdateOf(Question[Update | None]):
    """By the node group's name. It costs a call for each update that the group has ever had."""


class InstancesWithIds(Question[tuple[Instance, ...]]):
    """The key is their ids, with spaces between. EC2 lists a terminated instance for about an hour."""


class InstancesOfTemplate(Question[tuple[Instance, ...]]):
    pass


class LaunchConfigurationNamed(Question[Mapping[str, Any] | None]):
    pass


class NodeGroupNames(Question[frozenset[str]]):
    pass


class NodeGroupRoles(Question[Mapping[str, str]]):
    """The role of every node group of the cluster, by the group's name."""


class NodeGroupQuota(Question[int]):
    DEFAULT = 30
    lasting = True


class LaunchAttemptsOf(Question[tuple[LaunchAttempt, ...]]):
    """An Auto Scaling group's latest launches, oldest first."""


class TerminationHooksOf(Question[Mapping[str, Hook]]):
    """An Auto Scaling group's, by name."""


class WarmInstancesOf(Question[tuple[Instance, ...]]):
    """As their Auto Scaling group knows them."""


class TargetHealthOf(Question[Mapping[str, str]]):
    """The state of each target of a target group."""


class Nodes(Question[Mapping[str, Node]]):
    """The cluster's nodes by instance id, and by host name those that have no provider id."""


class PodsOn(Question[tuple[Pod, ...]]):
    pass


class WorkloadNamed(Question[Workload]):
    pass


class DaemonSets(Question[Mapping[str, DaemonSet]]):
    """The cluster's DaemonSets, by namespace/name."""


class WholeCluster(Question[ClusterView]):
    """Every node, pod and DaemonSet, as the scheduler sees them. No other read costs as much."""


class SecretValue(Question[bytes]):
    """The key is namespace/name/key."""
