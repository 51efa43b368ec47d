"""The AWS resources that make up a pool, as observed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

from nodeyard.spec import POOL_TYPES, Capabilities, PoolType
from nodeyard.state.records import Stamp, Succession
from nodeyard.state.stored import Stored
from nodeyard.state.tags import Tags

GroupState = Literal["active", "creating", "updating", "deleting", "failed"]

TERMINATING = "autoscaling:EC2_INSTANCE_TERMINATING"

EKS_EFFECTS = {
    "NoSchedule": "NO_SCHEDULE",
    "PreferNoSchedule": "PREFER_NO_SCHEDULE",
    "NoExecute": "NO_EXECUTE",
}


class Tagged:
    tags: Tags

    @cached_property
    def stored(self) -> Stored:
        """nodeyard's own tags, decoded once."""
        return Stored.decode(self.tags)


@dataclass(frozen=True, slots=True)
class TemplateRef:
    id: str
    version: str  # A number, or an alias that someone else set.

    @property
    def number(self) -> int | None:
        return int(self.version) if self.version.isdigit() else None


@dataclass(frozen=True)
class Version:
    template_id: str
    number: int
    description: str
    created_at: float
    data: Mapping[str, Any] = field(repr=False)
    default: bool = field(default=False, compare=False)  # As of when it was read.

    @property
    def ref(self) -> TemplateRef:
        return TemplateRef(self.template_id, str(self.number))

    @property
    def summary(self) -> str:
        return self._description_parts[0]

    @cached_property
    def stamp(self) -> Stamp | None:
        """None unless nodeyard wrote this version."""
        stamp = self._description_parts[1]
        return stamp if stamp and stamp.version == self.number else None

    @cached_property
    def _description_parts(self) -> tuple[str, Stamp | None]:
        return Stamp.split(self.description)

    @property
    def secret(self) -> bool:
        """Whether its user data may hold a join token. Someone else's always may."""
        return self.stamp is None or self.stamp.secret


@dataclass(frozen=True)
class LaunchTemplate(Tagged):
    id: str
    name: str
    tags: Tags
    default: int
    newest: Version


@dataclass(frozen=True)
class Instance(Tagged):
    id: str
    state: str  # EC2's; a group may also report "shutting-down" while EC2 still says "running"
    type: str
    zone: str
    launched_at: float
    template: TemplateRef | None = None
    launch_configuration: str | None = None
    listed: bool = True  # While only its group lists it, the fields below are unknown.
    subnet_id: str = ""
    host_name: str = ""
    spot: bool = False
    image_id: str = ""
    profile_arn: str = ""
    tags: Tags = field(default_factory=dict)
    attachments: tuple[str, ...] = ()  # The volumes and interfaces that are deleted with it.
    state_reason: str = ""
    metadata_options: Mapping[str, Any] = field(default_factory=dict)
    protected_from_scale_in: bool = False
    capacity_block: str | None = None
    bound_for_hooks: bool = False  # Its group has begun to terminate it, and any lifecycle hooks come next.
    held: bool = False  # A lifecycle hook holds up its termination, so it goes on running its pods.
    succeeds: Succession | None = None

    @property
    def dead(self) -> bool:
        return self.state in ("shutting-down", "terminated")


@dataclass(frozen=True, slots=True)
class LaunchFailure:
    """Why a group could not launch an instance, in AWS's words."""

    message: str
    shortage: bool  # Capacity or a quota ran out, so the pool's own settings are not at fault.


@dataclass(frozen=True, slots=True)
class LaunchAttempt:
    """One of an Auto Scaling group's activities."""

    at: float
    instance_id: str | None
    ended: bool
    failure: LaunchFailure | None = None


@dataclass(frozen=True, slots=True)
class Hook:
    """A lifecycle hook."""

    timeout: int
    result: str  # What AWS does after the time-out.


@dataclass(frozen=True, slots=True)
class WarmPoolSettings:
    minimum: int
    maximum: int | None  # Of nodes and warm instances together.
    state: str
    reuses: bool = False  # Nodes go back into it at a scale-in.
    deleting: bool = False

    def size(self, nodes: int, most_nodes: int) -> int:
        """How many instances AWS keeps in it."""
        return max(self.minimum, (most_nodes if self.maximum is None else self.maximum) - nodes)


@dataclass(frozen=True, slots=True)
class EksImage:
    """The image of a node group whose template names none, so that EKS supplies it."""

    ami_type: str
    version: str
    release: str


@dataclass(frozen=True, kw_only=True)
class Group(Tagged):
    """What launches a pool's nodes. A pool has two while one replaces the other."""

    type: ClassVar[PoolType]
    name: str
    state: GroupState = "active"
    created_at: float = 0
    minimum: int
    maximum: int
    desired: int
    tags: Tags
    template: TemplateRef | None
    instances: tuple[Instance, ...]
    instance_types: tuple[str, ...] = ()  # Empty when the template names the type.
    subnet_ids: tuple[str, ...] = ()
    target_group_arns: tuple[str, ...] = ()
    load_balancer_names: tuple[str, ...] = ()
    standby: tuple[str, ...] = ()  # Instances in Standby are no part of the desired size.
    suspended: frozenset[str] = frozenset()  # Auto Scaling's processes, such as Launch.
    deletion_protection: str | None = None
    launch_configuration: str | None = None
    weighted: bool = False  # Its size is counted in weights, and not in instances.
    propagated: frozenset[str] = frozenset()  # The keys of the tags that it gives to new instances.
    warm_pool: WarmPoolSettings | None = None  # Its instances are not among `instances`.
    backing: "ScalingGroup | None" = None  # The Auto Scaling group that EKS runs for it.

    @property
    def capabilities(self) -> Capabilities:
        return POOL_TYPES[self.type]

    @cached_property
    def live(self) -> tuple[Instance, ...]:
        """The instances that count towards its size."""
        return tuple(instance for instance in self.instances if not (instance.dead or instance.held))

    @cached_property
    def held(self) -> tuple[Instance, ...]:
        return tuple(instance for instance in self.instances if instance.held)

    @property
    def market(self) -> tuple[int, int] | None:
        """The on-demand base and the percentage above it, if AWS replaces nodes to keep the group to them."""
        return None

    @property
    def eks_image(self) -> EksImage | None:
        return None

    @property
    def taint_keys(self) -> frozenset[str]:
        """Those of the taints that the group gives its nodes, apart from its launch template."""
        return frozenset()

    @property
    def label_keys(self) -> frozenset[str]:
        return frozenset()

    def source_of(self, instance: Instance) -> TemplateRef | None:
        return instance.template

    def shown_source_of(self, instance: Instance) -> TemplateRef | None:
        return self.source_of(instance)


@dataclass(frozen=True, kw_only=True)
class ScalingGroup(Group):
    type: ClassVar[PoolType] = "AutoScaling"
    distribution: Mapping[str, Any] | None = None  # None without a mixed instances policy
    override_templates: tuple[TemplateRef, ...] = ()
    by_requirements: bool = False
    termination_policies: tuple[str, ...] = ()
    capacity_rebalance: bool = False

    @property
    def market(self) -> tuple[int, int] | None:
        if (given := self.distribution) is None:
            return None
        return given.get("OnDemandBaseCapacity", 0), given.get("OnDemandPercentageAboveBaseCapacity", 100)


@dataclass(frozen=True, slots=True)
class Update:
    """An EKS update of a node group."""

    id: str
    kind: str
    status: str
    errors: tuple[str, ...] = ()
    nodes_failed: bool = False  # Its new nodes did not join, and not for lack of capacity.
    created_at: float = 0
    # What an update of the version leads to, as far as EKS says.
    version: str = ""
    release: str = ""
    template_version: str = ""

    @property
    def failed(self) -> bool:
        return self.status in ("Failed", "Cancelled")


@dataclass(frozen=True, kw_only=True)
class NodeGroup(Group):
    type: ClassVar[PoolType] = "Managed"
    arn: str
    modified_at: float
    role_arn: str
    capacity_type: str
    ami_type: str
    version: str
    release: str
    labels: Mapping[str, str]
    taints: frozenset[tuple[str, str, str]]  # Key, value and effect, as Kubernetes spells them.
    update_config: Mapping[str, Any]
    repair_config: Mapping[str, Any] = field(default_factory=dict)
    warm_pool_config: Mapping[str, Any] = field(default_factory=dict)
    disk_gib: int | None = None
    key_name: str | None = None
    issues: tuple[str, ...] = ()
    has_shortage: bool = False  # One of its issues is a lack of capacity or quota.
    update: Update | None = None  # The one in progress, or the last that this process saw start.

    @property
    def eks_image(self) -> EksImage | None:
        return None if self.ami_type == "CUSTOM" else EksImage(self.ami_type, self.version, self.release)

    @property
    def taint_keys(self) -> frozenset[str]:
        return frozenset(key for key, _, _ in self.taints)

    @property
    def label_keys(self) -> frozenset[str]:
        return frozenset(self.labels)

    @property
    def rolling(self) -> bool:
        """Whether EKS is replacing its nodes."""
        return self.state == "updating" and self.update is not None and self.update.kind == "VersionUpdate"

    def source_of(self, instance: Instance) -> TemplateRef | None:
        return self.template  # The instance names a template that EKS derived from this one.

    def shown_source_of(self, instance: Instance) -> TemplateRef | None:
        """EKS names the group's old version until its update has ended, although new nodes have the next."""
        if self.template and self.update and self.update.template_version and self.is_from_update(instance):
            return TemplateRef(self.template.id, self.update.template_version)
        return self.template

    def is_from_update(self, instance: Instance) -> bool:
        """Whether the update that is under way has launched it. Launch times are in whole seconds."""
        if not (self.rolling and self.update and self.backing and instance.template):
            return False
        return instance.template == self.backing.template and instance.launched_at >= int(
            self.update.created_at
        )


@dataclass(frozen=True, kw_only=True)
class MachineSet(Group):
    """Instances that nodeyard launched itself. The set's tags are those of the pool's first template."""

    type: ClassVar[PoolType] = "Machines"


@dataclass(frozen=True, slots=True)
class PoolState:
    """Everything that carries a pool's ownership tags."""

    name: str
    templates: tuple[LaunchTemplate, ...] = ()  # Sorted by name, which puts the state template first.
    groups: tuple[Group, ...] = ()  # The oldest comes first.
    single: tuple[Instance, ...] = ()  # Those in no Auto Scaling group, even if lately terminated.
    terminated: tuple[Instance, ...] = ()  # Of any group. EC2 lists them for about an hour.

    @property
    def resources(self) -> tuple[Group | LaunchTemplate, ...]:
        return (*self.groups, *self.templates)

    @property
    def live_ids(self) -> set[str]:
        grouped = (each for group in self.groups for each in group.live)
        return {each.id for each in (*grouped, *self.single) if not each.dead}

    @property
    def exists(self) -> bool:
        """A Machines pool whose launch template was deleted still has its machines."""
        return bool(self.resources) or not all(each.dead for each in self.single)

    @property
    def type(self) -> str:
        """What it runs as. This names a pool that has left the spec."""
        if self.groups:
            return self.groups[0].type
        is_sized = any(own.stored.size is not None for own in self.templates)
        return MachineSet.type if self.single or is_sized else "launch template only"

    def template(self, name: str) -> LaunchTemplate | None:
        return next((template for template in self.templates if template.name == name), None)
