"""What nodeyard looks up in AWS and never changes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Architecture = Literal["x86_64", "arm64"]
Accelerator = Literal["nvidia", "neuron"]


@dataclass(frozen=True, slots=True)
class ControlPlane:
    """An EKS cluster. Of a self-managed one, only the name and the VPC are known."""

    name: str
    vpc_id: str
    version: str | None = None
    endpoint: str = ""
    certificate: str = ""  # base64, as EKS gives it
    ip_family: Literal["ipv4", "ipv6"] = "ipv4"
    service_cidr: str = ""
    subnet_ids: tuple[str, ...] = ()
    security_group_id: str | None = None
    has_access_entries: bool = False


@dataclass(frozen=True, slots=True)
class InstanceType:
    name: str
    architecture: Architecture
    vcpus: int
    memory_mib: int
    interfaces: int  # Of the default network card.
    addresses_per_interface: int
    nitro: bool = True
    enclaves: bool = False
    accelerator: Accelerator | None = None
    accelerator_count: int = 0


@dataclass(frozen=True, slots=True)
class Image:
    id: str
    name: str
    architecture: str
    root_device: str
    snapshot_gib: Mapping[str, int] = field(default_factory=dict)  # By device name.
    windows: bool = False
    public: bool = False
    deprecated_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Subnet:
    id: str
    zone: str
    tags: Mapping[str, str] = field(default_factory=dict)
    free_addresses: int = 0

    @property
    def name(self) -> str | None:
        return self.tags.get("Name")


@dataclass(frozen=True, slots=True)
class SecurityGroup:
    id: str
    name: str
    tags: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class NodeIdentity:
    """The IAM role that nodes run as, and the instance profile that carries it."""

    role_arn: str
    profile_arn: str | None
    karpenter_profile_arns: tuple[str, ...] = ()  # These carry the role too, and are never chosen.
