"""What nodeyard looks up in AWS and never changes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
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
    account: str = ""


@dataclass(frozen=True, slots=True)
class Abilities:
    """What an instance type can be launched with. Whatever AWS does not state is taken to be possible."""

    spot: bool = True
    dedicated_hosts: bool = True
    hibernation: bool = True
    ebs_optimization: bool = True
    ena_express: bool = True
    sev_snp: bool = True
    needs_ena: bool = False
    efa_interfaces: int | None = None
    card_interfaces: tuple[int, ...] = ()  # How many interfaces each network card takes.
    boot_modes: tuple[str, ...] = ()
    placement_strategies: tuple[str, ...] = ()
    core_counts: tuple[int, ...] = ()
    threads_per_core: tuple[int, ...] = ()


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
    abilities: Abilities = Abilities()
    gpus: int = 0  # Whole ones, from NVIDIA or AMD.
    unusual_accelerator: bool = False  # Any but a whole NVIDIA GPU: Neuron, an FPGA, or a part of a GPU.
    local_nvme: bool = False
    burstable: bool = False
    current_generation: bool = True

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    @property
    def size(self) -> str:
        return self.name.partition(".")[2]

    @property
    def metal(self) -> bool:
        return self.size.startswith("metal")

    @property
    def category(self) -> str:
        """The letters before the generation: m for m6a, and inf for inf2."""
        return _category_and_generation(self.name)[0]

    @property
    def generation(self) -> int:
        """It is 0 where the name has none, as in u-6tb1."""
        return _category_and_generation(self.name)[1]


@cache  # Each pool with requirements asks this of the whole catalogue.
def _category_and_generation(name: str) -> tuple[str, int]:
    found = re.match(r"([a-z]+)(\d*)", name)
    return (found[1], int(found[2] or 0)) if found else ("", 0)


@dataclass(frozen=True, slots=True)
class Image:
    id: str
    name: str
    architecture: str
    root_device: str
    snapshot_gib: Mapping[str, int] = field(default_factory=dict)  # By device name.
    windows: bool = False
    boot_mode: str = ""
    ena: bool = True
    public: bool = False
    deprecated_at: datetime | None = None
    owner: str = ""
    created_at: float = 0


@dataclass(frozen=True, slots=True)
class Subnet:
    id: str
    zone: str
    tags: Mapping[str, str] = field(default_factory=dict)
    free_addresses: int = 0
    zone_id: str = ""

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


@dataclass(frozen=True, slots=True)
class PlacementGroup:
    strategy: str
    per_zone: int | None = None  # The most instances that it holds in one zone.


@dataclass(frozen=True, slots=True)
class Reservation:
    """A capacity reservation."""

    instance_type: str
    zone: str
    platform: str
    tenancy: str
    state: str
    is_block: bool = False
    size: int = 0
    starts_at: float = 0
    ends_at: float | None = None


@dataclass(frozen=True, slots=True)
class Denied:
    """The answer to a question that planning can do without, when IAM refuses the read."""

    action: str
