"""The few fields of Kubernetes objects that nodeyard reads.

The decoder skips all others, so a large cluster costs little memory.
"""

from datetime import datetime
from typing import Generic, TypeVar

from msgspec import Raw, Struct, field

Item = TypeVar("Item")


class ApiModel(Struct, rename="camel", frozen=True):
    """A base class that maps snake_case attributes to camelCase JSON."""


class Owner(ApiModel, frozen=True):
    kind: str
    controller: bool = False


class Metadata(ApiModel, frozen=True):
    name: str
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: tuple[Owner, ...] = ()
    creation_timestamp: str = ""
    deletion_timestamp: datetime | None = None


class Condition(ApiModel, frozen=True):
    type: str
    status: str


READY = Condition("Ready", "True")


class NodeSpec(ApiModel, frozen=True):
    provider_id: str = field(name="providerID", default="")
    unschedulable: bool = False


class NodeInfo(ApiModel, frozen=True):
    kubelet_version: str = ""


class AttachedVolume(ApiModel, frozen=True):
    name: str


class NodeStatus(ApiModel, frozen=True):
    conditions: tuple[Condition, ...] = ()
    node_info: NodeInfo = NodeInfo()
    volumes_attached: tuple[AttachedVolume, ...] = ()


class NodeObject(ApiModel, frozen=True):
    metadata: Metadata
    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()


class Toleration(ApiModel, frozen=True):
    key: str = ""
    effect: str = ""


class PodSpec(ApiModel, frozen=True):
    node_name: str = ""
    tolerations: tuple[Toleration, ...] = ()


class PodStatus(ApiModel, frozen=True):
    phase: str = ""
    conditions: tuple[Condition, ...] = ()


class PodObject(ApiModel, frozen=True):
    metadata: Metadata
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()


class SelectorRequirement(ApiModel, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()


class Selector(ApiModel, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[SelectorRequirement, ...] = ()


class BudgetSpec(ApiModel, frozen=True):
    selector: Selector | None = None
    unhealthy_pod_eviction_policy: str = ""


class BudgetStatus(ApiModel, frozen=True):
    observed_generation: int = 0
    disruptions_allowed: int = 0
    current_healthy: int = 0
    desired_healthy: int = 0


class Budget(ApiModel, frozen=True):
    metadata: Metadata
    spec: BudgetSpec = BudgetSpec()
    status: BudgetStatus = BudgetStatus()


class DataObject(ApiModel, frozen=True):
    """A Secret or a ConfigMap."""

    data: dict[str, str] = {}


class ListMeta(ApiModel, frozen=True):
    continue_token: str = field(name="continue", default="")


class Page(ApiModel, Generic[Item], frozen=True):
    items: list[Item]
    metadata: ListMeta


class WatchEvent(ApiModel, frozen=True):
    type: str
    object: Raw
    """A Status if the type is ERROR, and otherwise the object that changed."""


class Versioned(ApiModel, frozen=True):
    """Any object, of which only the metadata is read."""

    metadata: Metadata


class Status(ApiModel, frozen=True):
    """The body of an error from the API server."""

    message: str = ""
    reason: str = ""
    code: int = 0
