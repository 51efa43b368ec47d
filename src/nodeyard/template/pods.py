"""How many pods fit on a node, given the addresses that the VPC CNI can hand out."""

from nodeyard.model.facts import ControlPlane, InstanceType
from nodeyard.spec import Pool
from nodeyard.template.boot import asked_max_pods
from nodeyard.template.mode import eks_supplies_image

_ADDRESSES_IN_PREFIX = 16
_HOST_NETWORK_PODS = 2  # aws-node and kube-proxy


def max_pods(pool: Pool, instance_type: InstanceType, control_plane: ControlPlane) -> int:
    """What the spec asks for, or else what this instance type allows."""
    if asked := asked_max_pods(pool):
        return asked
    limit = address_limit(pool, instance_type, control_plane)
    if _uses_prefixes(pool, instance_type, control_plane) or eks_supplies_image(pool):
        return min(limit, 250 if instance_type.vcpus > 30 else 110)  # AWS's advice, and EKS's own cap
    return limit


def address_limit(pool: Pool, instance_type: InstanceType, control_plane: ControlPlane) -> int:
    """The most pods that can get an address."""
    prefixes = _uses_prefixes(pool, instance_type, control_plane)
    per_interface = addresses_per_interface(instance_type, prefixes=prefixes)
    if pool.family.startswith("Windows"):
        return per_interface
    if control_plane.ip_family == "ipv6":
        return 2**48  # one /80 prefix
    interfaces = instance_type.interfaces - (1 if pool.cluster.network.custom_networking else 0)
    return interfaces * per_interface + _HOST_NETWORK_PODS


def addresses_per_interface(instance_type: InstanceType, *, prefixes: bool) -> int:
    """How many are left for pods, as the interface keeps one for itself."""
    return (instance_type.addresses_per_interface - 1) * (_ADDRESSES_IN_PREFIX if prefixes else 1)


def _uses_prefixes(pool: Pool, instance_type: InstanceType, control_plane: ControlPlane) -> bool:
    return control_plane.ip_family == "ipv6" or (
        pool.cluster.network.prefix_delegation and instance_type.nitro
    )
