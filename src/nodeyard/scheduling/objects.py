"""The fields of Kubernetes objects that decide where a pod fits. The decoder skips all others.

`kube/objects.py` reads other fields of the same objects, for drains. The two stay apart because every pod
of a cluster is decoded with these, and each further field would cost time and memory.
"""

from msgspec import Struct, field

from nodeyard.model import well_known
from nodeyard.model.selectors import Requirement, Taint, Toleration
from nodeyard.scheduling.quantities import Quantity

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class Fields(Struct, rename="camel", frozen=True, gc=False):
    """Maps snake_case attributes to camelCase JSON."""


class Owner(Fields, frozen=True):
    kind: str
    name: str = ""
    controller: bool = False


class Marks(Fields, frozen=True):
    """A pod's annotations. The others can be far larger than all the rest that is read of it."""

    mirror: str | None = field(name=well_known.MIRROR, default=None)
    do_not_disrupt: str = field(name=well_known.DO_NOT_DISRUPT, default="")
    karpenter_do_not_disrupt: str = field(name=well_known.KARPENTER_DO_NOT_DISRUPT, default="")
    safe_to_evict: str = field(name=well_known.SAFE_TO_EVICT, default="")
    default_class: str = field(name="storageclass.kubernetes.io/is-default-class", default="")


class Metadata(Fields, frozen=True):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    labels: dict[str, str] = {}
    annotations: Marks = Marks()
    owner_references: tuple[Owner, ...] = ()
    creation_timestamp: str | None = None
    deletion_timestamp: str | None = None


class Resources(Fields, frozen=True):
    requests: dict[str, Quantity] = {}
    limits: dict[str, Quantity] = {}


class Port(Fields, frozen=True):
    container_port: int = 0
    host_port: int = 0
    protocol: str = "TCP"
    host_ip: str = field(name="hostIP", default="")


class Container(Fields, frozen=True):
    resources: Resources = Resources()
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""


class LabelSelector(Fields, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Requirement, ...] = ()


class NodeTerm(Fields, frozen=True):
    match_expressions: tuple[Requirement, ...] = ()
    match_fields: tuple[Requirement, ...] = ()


class NodeSelector(Fields, frozen=True):
    node_selector_terms: tuple[NodeTerm, ...] = ()


class NodeAffinity(Fields, frozen=True):
    required: NodeSelector | None = field(name=_REQUIRED, default=None)


class AffinityTerm(Fields, frozen=True):
    topology_key: str
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()


class PodAffinity(Fields, frozen=True):
    required: tuple[AffinityTerm, ...] = field(name=_REQUIRED, default=())


class Affinity(Fields, frozen=True):
    node_affinity: NodeAffinity = NodeAffinity()
    pod_affinity: PodAffinity = PodAffinity()
    pod_anti_affinity: PodAffinity = PodAffinity()


class SpreadConstraint(Fields, frozen=True):
    topology_key: str
    max_skew: int = 1
    when_unsatisfiable: str = "DoNotSchedule"
    label_selector: LabelSelector | None = None
    min_domains: int = 1
    node_affinity_policy: str = "Honor"
    node_taints_policy: str = "Ignore"
    match_label_keys: tuple[str, ...] = ()


class ClaimSpec(Fields, frozen=True):
    volume_name: str = ""
    storage_class_name: str | None = None


class Claim(Fields, frozen=True):
    metadata: Metadata = Metadata()
    spec: ClaimSpec = ClaimSpec()


class ClaimSource(Fields, frozen=True):
    claim_name: str


class EphemeralSource(Fields, frozen=True):
    volume_claim_template: Claim = Claim()


class Volume(Fields, frozen=True):
    persistent_volume_claim: ClaimSource | None = None
    ephemeral: EphemeralSource | None = None
    aws_elastic_block_store: Fields | None = None
    iscsi: Fields | None = None
    rbd: Fields | None = None


class PodSpec(Fields, frozen=True):
    node_name: str = ""
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    overhead: dict[str, Quantity] = {}
    resources: Resources = Resources()
    node_selector: dict[str, str] = {}
    affinity: Affinity = Affinity()
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[SpreadConstraint, ...] = ()
    volumes: tuple[Volume, ...] = ()
    host_network: bool = False
    scheduler_name: str = ""
    priority: int = 0
    preemption_policy: str = ""
    runtime_class_name: str = ""
    scheduling_gates: tuple[Fields, ...] = ()
    resource_claims: tuple[Fields, ...] = ()


class Condition(Fields, frozen=True):
    type: str
    status: str
    reason: str = ""


class PodStatus(Fields, frozen=True):
    phase: str = ""
    conditions: tuple[Condition, ...] = ()
    nominated_node_name: str = ""


class PodObject(Fields, frozen=True):
    """A pod, or a pod template."""

    metadata: Metadata = Metadata()
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()


class DaemonSetSpec(Fields, frozen=True):
    template: PodObject = PodObject()


class DaemonSetObject(Fields, frozen=True):
    metadata: Metadata
    spec: DaemonSetSpec = DaemonSetSpec()


class NodeSpec(Fields, frozen=True):
    provider_id: str = field(name="providerID", default="")
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()


class NodeStatus(Fields, frozen=True):
    capacity: dict[str, Quantity] = {}
    allocatable: dict[str, Quantity] = {}
    conditions: tuple[Condition, ...] = ()


class NodeObject(Fields, frozen=True):
    metadata: Metadata
    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()


class VolumeCount(Fields, frozen=True):
    count: int | None = None


class NodeDriver(Fields, frozen=True):
    name: str
    allocatable: VolumeCount = VolumeCount()


class CsiNodeSpec(Fields, frozen=True):
    drivers: tuple[NodeDriver, ...] | None = None


class CsiNode(Fields, frozen=True):
    metadata: Metadata
    spec: CsiNodeSpec = CsiNodeSpec()


class CsiSource(Fields, frozen=True):
    driver: str


class VolumeAffinity(Fields, frozen=True):
    required: NodeSelector | None = None


class PersistentVolumeSpec(Fields, frozen=True):
    csi: CsiSource | None = None
    aws_elastic_block_store: Fields | None = None
    node_affinity: VolumeAffinity = VolumeAffinity()


class PersistentVolume(Fields, frozen=True):
    metadata: Metadata
    spec: PersistentVolumeSpec = PersistentVolumeSpec()


class TopologyLabel(Fields, frozen=True):
    key: str
    values: tuple[str, ...] = ()


class Topology(Fields, frozen=True):
    match_label_expressions: tuple[TopologyLabel, ...] = ()


class StorageClass(Fields, frozen=True):
    metadata: Metadata
    provisioner: str = ""
    volume_binding_mode: str = "Immediate"
    allowed_topologies: tuple[Topology, ...] = ()
