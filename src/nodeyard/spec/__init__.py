"""The spec: its models, how it is read and checked, and the resolved form that other layers use."""

from nodeyard.spec.base import API_VERSION, Duration, Metadata, Selector
from nodeyard.spec.canonical import canonical_json
from nodeyard.spec.cluster import DiscoveryTag, Network, SelfManaged, TargetCluster, TargetClusterSpec
from nodeyard.spec.label_rules import kubelet_label_problems
from nodeyard.spec.linking import Check
from nodeyard.spec.loading import Source, load, resolve, starter_spec, user_data_file
from nodeyard.spec.node import (
    Ami,
    AmiType,
    Bootstrap,
    CapacityReservation,
    Disk,
    Family,
    File,
    MetadataService,
    NodeTemplate,
    NodeTemplateSpec,
    Placement,
    SecretRef,
    UserDataFrom,
    Variant,
    Volume,
    VolumeType,
    family_of,
)
from nodeyard.spec.places import Document
from nodeyard.spec.pool import (
    Adopt,
    CapacityType,
    FallbackEntry,
    Mix,
    OnDemandStrategy,
    PoolType,
    ScaleInOrder,
    Size,
    Spot,
    SpotStrategy,
    Taint,
    TaintEffect,
    WarmPool,
    WorkerPool,
    WorkerPoolSpec,
)
from nodeyard.spec.pool_rules import uses_spot
from nodeyard.spec.pool_types import POOL_TYPES, Capabilities
from nodeyard.spec.reader import read_documents
from nodeyard.spec.requirements import InstanceRequirements, Range
from nodeyard.spec.resolved import Cluster, Pool, Spec
from nodeyard.spec.rollout import OnBlocked, Repair, Rollout
from nodeyard.spec.schema import json_schema, structural_schema
from nodeyard.spec.windows import Window, next_closing, next_opening

__all__ = [
    "API_VERSION",
    "POOL_TYPES",
    "Adopt",
    "Ami",
    "AmiType",
    "Bootstrap",
    "Capabilities",
    "CapacityReservation",
    "CapacityType",
    "Check",
    "Cluster",
    "DiscoveryTag",
    "Disk",
    "Document",
    "Duration",
    "FallbackEntry",
    "Family",
    "File",
    "InstanceRequirements",
    "Metadata",
    "MetadataService",
    "Mix",
    "Network",
    "NodeTemplate",
    "NodeTemplateSpec",
    "OnBlocked",
    "OnDemandStrategy",
    "Placement",
    "Pool",
    "PoolType",
    "Range",
    "Repair",
    "Rollout",
    "ScaleInOrder",
    "SecretRef",
    "Selector",
    "SelfManaged",
    "Size",
    "Source",
    "Spec",
    "Spot",
    "SpotStrategy",
    "Taint",
    "TaintEffect",
    "TargetCluster",
    "TargetClusterSpec",
    "UserDataFrom",
    "Variant",
    "Volume",
    "VolumeType",
    "WarmPool",
    "Window",
    "WorkerPool",
    "WorkerPoolSpec",
    "canonical_json",
    "family_of",
    "json_schema",
    "kubelet_label_problems",
    "load",
    "next_closing",
    "next_opening",
    "read_documents",
    "resolve",
    "starter_spec",
    "structural_schema",
    "user_data_file",
    "uses_spot",
]
