"""WorkerPool: how many nodes, of which instance types, and how they are replaced."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from nodeyard.spec.autoscale import Autoscale
from nodeyard.spec.base import (
    API_VERSION,
    DNS_NAME,
    Duration,
    Int32,
    Invalid,
    KubernetesVersion,
    Line,
    Metadata,
    Model,
    Name,
    Selector,
    Shape,
    Tags,
    selects,
)
from nodeyard.spec.node import NodeTemplateSpec
from nodeyard.spec.requirements import InstanceRequirements
from nodeyard.spec.rollout import Repair, Rollout
from nodeyard.spec.spellings import AnySpelling

PoolType = Literal["Managed", "AutoScaling", "Machines"]
CapacityType = Literal["OnDemand", "Spot"]
SpotStrategy = Literal[
    "price-capacity-optimized",
    "capacity-optimized",
    "capacity-optimized-prioritized",
    "lowest-price",
    "diversified",
]
OnDemandStrategy = Literal["prioritized", "lowest-price"]
TaintEffect = Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]
ScaleInOrder = Literal["Oldest", "Newest", "Random"]


def _above_floor_price(price: str) -> str:
    if float(price) <= 0.001:
        raise Invalid("must be more than 0.001", "leave it out to pay at most the on-demand price")
    return price


_WORD = r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?"
_WORD_RULE = "up to 63 letters, digits, '-', '_' or '.', with a letter or digit at each end"


def _short_prefix(key: str) -> str:
    if len(key.rpartition("/")[0]) > 253:
        raise Invalid("the part before the / may have at most 253 characters")
    return key


LabelKey = Annotated[
    str,
    Field(max_length=317),
    Shape(f"({DNS_NAME}/)?{_WORD}", f"{_WORD_RULE}, after an optional prefix: example.com/"),
    AfterValidator(_short_prefix),
]
LabelValue = Annotated[str, Shape(f"({_WORD})?", f"empty, or {_WORD_RULE}")]
Count = Annotated[Int32, Field(ge=0)]
Price = Annotated[
    str,
    Shape(r"\d{1,6}(\.\d{1,12})?", "a price in US dollars an hour", 'such as "0.05"'),
    AfterValidator(_above_floor_price),
]
InstanceType = Annotated[
    str, Shape(r"[a-z][a-z0-9-]{0,30}\.[a-z0-9-]{1,30}", "an instance type", "such as m6a.large")
]
Zone = Annotated[
    str, Shape(r"[a-z][a-z0-9]*(-[a-z0-9]+){1,7}", "a zone's name or id", "such as us-east-1a or use1-az1")
]
TargetGroupArn = Annotated[
    str,
    Shape(
        r"arn:aws[a-z-]*:elasticloadbalancing:[a-z0-9-]+:\d{12}:targetgroup/[\w-]+/\w+",
        "a target group's ARN",
    ),
]


class Size(Model):
    """How many nodes a pool has."""

    min: Count = Field(description="The fewest nodes.")
    max: Count = Field(description="The most nodes.")
    desired: Count | None = Field(
        default=None,
        description="A fixed number of nodes, which every apply restores. Default: start at `min`, and let "
        "an autoscaler size the pool.",
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min > self.max:
            raise Invalid(
                f"min ({self.min}) is above max ({self.max})", "raise max or lower min", field="min"
            )
        if self.desired is not None and not self.min <= self.desired <= self.max:
            raise Invalid(f"must be between min ({self.min}) and max ({self.max})", field="desired")
        return self


class Mix(Model):
    """How a pool is split between on-demand and spot."""

    on_demand_base: Count = Field(default=0, description="This many nodes are on-demand before any is spot.")
    on_demand_percent: int = Field(
        default=100, ge=0, le=100, description="The on-demand share of the nodes above the base."
    )
    on_demand_strategy: Annotated[OnDemandStrategy, AnySpelling()] = Field(
        default="prioritized", description="How AWS picks among the types for on-demand nodes."
    )


class Spot(Model):
    """How spot capacity is bought."""

    strategy: Annotated[SpotStrategy, AnySpelling()] = Field(
        default="price-capacity-optimized",
        description="How AWS picks among the types for spot nodes. `diversified` is for Machines pools only.",
    )
    max_price: Price | None = Field(
        default=None, description="The most to pay, in US dollars an hour. Default: the on-demand price."
    )
    capacity_rebalance: bool = Field(
        default=False, description="Let AWS replace spot nodes that are at risk. AutoScaling pools only."
    )
    instance_pools: int | None = Field(
        default=None,
        ge=1,
        le=20,
        description="How many of the cheapest spot capacity pools `lowest-price` spreads over.",
    )


class FallbackEntry(Model):
    """One instance type, or all that meet some requirements, in one market."""

    instance_type: InstanceType | None = Field(
        default=None, description="The instance type. Give this or `instanceRequirements`."
    )
    instance_requirements: InstanceRequirements | None = Field(
        default=None, description="Use any instance type that meets these requirements, the cheapest first."
    )
    capacity_type: Annotated[CapacityType, AnySpelling()] = Field(
        default="OnDemand", description="Whether this entry is on-demand or spot."
    )
    max_price: Price | None = Field(
        default=None, description="The most to pay for Spot, in US dollars an hour."
    )
    deletion_priority: Int32 | None = Field(
        default=None,
        ge=-(2**31),
        description="A scale-in first removes machines of the entry with the highest number. Default: the "
        "entry's index.",
    )

    @model_validator(mode="after")
    def _says_what(self) -> Self:
        if (self.instance_type is None) == (self.instance_requirements is None):
            raise Invalid(
                "needs exactly one of instanceType and instanceRequirements",
                "such as instanceType: m6a.large",
            )
        return self

    @property
    def asks_for(self) -> str:
        """Its instance type, or its requirements in words."""
        return self.instance_type or f"({self.instance_requirements})"


class Taint(Model):
    """A Kubernetes taint."""

    key: LabelKey = Field(description="The taint's key.")
    value: LabelValue = Field(default="", description="The taint's value.")
    effect: Annotated[TaintEffect, AnySpelling()] = Field(
        description="The effect on pods that do not tolerate the taint."
    )


class WarmPool(Model):
    """Instances that are launched ahead of need, and join the cluster only when the pool grows."""

    min: Count = Field(default=0, description="The fewest warm instances.")
    max: Count | None = Field(
        default=None,
        description="Keep warm instances until they and the pool's nodes add up to this number. Default: "
        "`size.max`.",
    )
    state: Annotated[Literal["Stopped", "Running", "Hibernated"], AnySpelling()] = Field(
        default="Stopped",
        description="The state of warm instances. A stopped instance costs only its volumes.",
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.max is not None and self.min > self.max:
            raise Invalid(
                f"min ({self.min}) is above max ({self.max})", "raise max or lower min", field="min"
            )
        return self


def _long_enough_to_serve(age: Duration) -> Duration:
    if age.seconds < 3600:
        raise Invalid("must be at least 1h, or nodes would be replaced without a break", "such as 30d")
    return age


class Adopt(Model):
    """Something that already runs, to be taken over."""

    name: Line = Field(
        description="A node group or Auto Scaling group; for Machines, a detached pool's launch template."
    )
    allow_cloud_formation: bool = Field(
        default=False, description="Adopt the group even if a CloudFormation stack owns it."
    )


class WorkerPoolSpec(Model):
    """The settings of a pool."""

    cluster: Name | None = Field(
        default=None, description="The TargetCluster's name. May be left out when there is only one."
    )
    type: Annotated[PoolType, AnySpelling()] = Field(
        description="An EKS node group, an Auto Scaling group, or machines that nodeyard launches one by one."
    )
    size: Size = Field(description="How many nodes the pool has.")
    autoscale: Autoscale | None = Field(
        default=None,
        description="Have the operator size the pool by its pods, instead of `size.desired`. "
        "`autoscale: {}` takes the defaults. Machines pools only.",
    )
    kubernetes_version: KubernetesVersion | None = Field(
        default=None,
        description="The nodes' Kubernetes version. Default: the TargetCluster's. If that has none, a new "
        "pool takes the control plane's version, and then keeps it.",
    )
    instance_types: tuple[InstanceType, ...] = Field(
        default=(),
        description="Instance types, the preferred first. Give this, `instanceRequirements` or `fallback`.",
    )
    instance_requirements: InstanceRequirements | None = Field(
        default=None,
        description="Use any instance type that meets these requirements, the cheapest first, instead of "
        "`instanceTypes`.",
    )
    capacity_type: Annotated[CapacityType, AnySpelling()] | None = Field(
        default=None, description="Whether all nodes are on-demand or spot. Default: OnDemand."
    )
    mix: Mix | None = Field(
        default=None,
        description="On-demand and spot together, instead of `capacityType`. Not for Managed pools.",
    )
    spot: Spot = Field(default=Spot(), description="How spot capacity is bought. Not for Managed pools.")
    fallback: tuple[FallbackEntry, ...] = Field(
        default=(),
        description="What to launch, tried in order, instead of `instanceTypes` and `capacityType`. "
        "Machines pools only.",
    )
    return_to_preferred: bool = Field(
        default=False,
        description="Replace machines with those of earlier `fallback` entries when capacity returns.",
    )
    scale_in_order: Annotated[ScaleInOrder, AnySpelling()] = Field(
        default="Oldest", description="Which node a scale-in removes first, when no other rule decides."
    )
    subnets: tuple[Annotated[Selector, selects("subnet")], ...] = Field(
        default=(),
        description="Use the subnets that match any of these selectors. Default: those with the discovery "
        "tag, else the cluster's.",
    )
    zones: tuple[Zone, ...] = Field(
        default=(),
        description="Use only the subnets in these zones, given by name or id. Default: all zones.",
    )
    target_group_arns: tuple[TargetGroupArn, ...] = Field(
        default=(),
        alias="targetGroupARNs",
        description="Load balancer target groups. AutoScaling pools only.",
    )
    labels: Mapping[LabelKey, LabelValue] = Field(default={}, description="Kubernetes labels of the nodes.")
    taints: tuple[Taint, ...] = Field(default=(), description="Kubernetes taints of the nodes.")
    startup_taints: tuple[Taint, ...] = Field(
        default=(),
        description="Taints that a node starts with, and that an agent removes. The node counts as Ready "
        "only once they are gone.",
    )
    tags: Tags = Field(default={}, description="AWS tags, which add to and override the cluster's.")
    rollout: Rollout = Field(default=Rollout(), description="How nodes are replaced and drained.")
    warm_pool: WarmPool | None = Field(
        default=None, description="Keep instances ready for a scale-up. Not for Machines pools."
    )
    drain_on_terminate: bool = Field(
        default=False,
        description="Have the operator drain the nodes that Auto Scaling itself removes. "
        "AutoScaling pools only.",
    )
    repair: Repair | None = Field(
        default=None, description="Replace nodes that do not work. `repair: {}` takes the defaults."
    )
    max_node_age: Annotated[Duration, AfterValidator(_long_enough_to_serve)] | None = Field(
        default=None, description="Replace nodes that are older than this, as a rollout would. At least 1h."
    )
    adopt: Adopt | None = Field(
        default=None, description="Take over an existing group, without replacing its nodes."
    )
    renamed_from: Name | None = Field(
        default=None,
        description="The pool's previous name. The old pool is drained and deleted once this pool's nodes "
        "are Ready.",
    )
    deletion_protection: bool = Field(
        default=False,
        description="Refuse to destroy or prune the pool. The setting is stored in AWS, and lasts until "
        "you apply `false`.",
    )
    template_ref: Name | None = Field(default=None, description="The name of a NodeTemplate.")
    template: NodeTemplateSpec | None = Field(
        default=None,
        description="The fields of a NodeTemplate. They override those of `templateRef`: maps merge, lists "
        "replace, null unsets.",
    )

    def on_demand_share(self, size: int) -> int:
        """How many nodes of a pool of this size should be on-demand. It rounds up, as in Auto Scaling."""
        if not self.mix:
            return 0 if self.capacity_type == "Spot" else size
        return size - max(0, size - self.mix.on_demand_base) * (100 - self.mix.on_demand_percent) // 100


class WorkerPool(Model):
    """A set of like worker nodes in one cluster."""

    api_version: Literal["nodeyard.dev/v1alpha1"] = Field(default=API_VERSION, description="The format.")
    kind: Literal["WorkerPool"] = Field(default="WorkerPool", description="The kind of document.")
    metadata: Metadata = Field(description="The document's name, labels and annotations.")
    spec: WorkerPoolSpec = Field(description="The settings of a pool.")
