"""The few fields of Kubernetes objects that nodeyard reads.

The decoder skips all others, so a large cluster costs little memory.
"""

from datetime import datetime
from typing import Generic, TypeVar

from msgspec import Raw, Struct, field

Item = TypeVar("Item")


class Fields(Struct, rename="camel", frozen=True):
    """Python names for camelCase JSON."""


class Owner(Fields, frozen=True):
    kind: str
    controller: bool = False


class Metadata(Fields, frozen=True):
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


class Condition(Fields, frozen=True):
    type: str
    status: str


READY = Condition("Ready", "True")


class NodeSpec(Fields, frozen=True):
    provider_id: str = field(name="providerID", default="")
    unschedulable: bool = False


class NodeInfo(Fields, frozen=True):
    kubelet_version: str = ""


class NodeStatus(Fields, frozen=True):
    conditions: tuple[Condition, ...] = ()
    node_info: NodeInfo = NodeInfo()


class NodeObject(Fields, frozen=True):
    metadata: Metadata
    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()


class Toleration(Fields, frozen=True):
    key: str = ""
    effect: str = ""


class PodSpec(Fields, frozen=True):
    node_name: str = ""
    tolerations: tuple[Toleration, ...] = ()


class PodStatus(Fields, frozen=True):
    phase: str = ""
    conditions: tuple[Condition, ...] = ()


class PodObject(Fields, frozen=True):
    metadata: Metadata
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()


class Requirement(Fields, frozen=True):
    key: str
    operator: str
    values: tuple[str, ...] = ()


class Selector(Fields, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()


class BudgetSpec(Fields, frozen=True):
    selector: Selector | None = None
    unhealthy_pod_eviction_policy: str = ""


class BudgetStatus(Fields, frozen=True):
    observed_generation: int = 0
    disruptions_allowed: int = 0
    current_healthy: int = 0
    desired_healthy: int = 0


class Budget(Fields, frozen=True):
    metadata: Metadata
    spec: BudgetSpec = BudgetSpec()
    status: BudgetStatus = BudgetStatus()


class Data(Fields, frozen=True):
    """A Secret or a ConfigMap."""

    data: dict[str, str] = {}


class Cursor(Fields, frozen=True):
    next_page: str = field(name="continue", default="")


class Page(Fields, Generic[Item], frozen=True):
    items: list[Item]
    metadata: Cursor


class WatchEvent(Fields, frozen=True):
    type: str
    object: Raw
    """A Status if the type is ERROR, and otherwise the object that changed."""


class Versioned(Fields, frozen=True):
    """Any object, of which only the metadata is read."""

    metadata: Metadata


class Status(Fields, frozen=True):
    """The API server's account of a failure."""

    message: str = ""
    reason: str = ""
    code: int = 0
