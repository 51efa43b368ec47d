"""What a node will offer to pods, beyond what its instance type says. An autoscaler needs this from zero."""

from nodeyard.model.facts import InstanceType
from nodeyard.spec import Pool
from nodeyard.template.families import FORMATS
from nodeyard.template.pods import addresses_per_interface

OS_LABEL, WINDOWS_BUILD_LABEL = "kubernetes.io/os", "node.kubernetes.io/windows-build"
WINDOWS_ADDRESSES = "vpc.amazonaws.com/PrivateIPv4Address"

_USUAL_DISK_GIB = 20
_RESERVED_DISK_MIB, _USABLE_DISK = 1024, 0.88  # Less the eviction threshold, and the file system's share.
_WINDOWS_BUILDS = {"Windows2019": "10.0.17763", "Windows2022": "10.0.20348", "Windows2025": "10.0.26100"}


def disk_mib(pool: Pool) -> int:
    """The size of the volume where pods live."""
    return (pool.node.disk.size_gib or FORMATS[pool.family].disk_gib or _USUAL_DISK_GIB) * 1024


def allocatable_disk_mib(pool: Pool) -> int:
    return max(0, int(disk_mib(pool) * _USABLE_DISK) - _RESERVED_DISK_MIB)


def windows_labels(pool: Pool) -> dict[str, str]:
    """What kubelet says of a Windows node. Any other family has none of these."""
    build = _WINDOWS_BUILDS.get(pool.family)
    return {OS_LABEL: "windows", WINDOWS_BUILD_LABEL: build} if build else {}


def windows_resources(pool: Pool, kind: InstanceType) -> dict[str, int]:
    """EKS makes every Windows pod ask for one of these addresses, so none fits a node without them."""
    if pool.family not in _WINDOWS_BUILDS:
        return {}
    prefixes = pool.cluster.network.prefix_delegation and kind.nitro
    return {WINDOWS_ADDRESSES: addresses_per_interface(kind, prefixes=prefixes)}
