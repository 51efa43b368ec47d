"""How many pods fit on a node, given the addresses that the VPC CNI can hand out."""

import re
from collections.abc import Iterator

from nodeyard.errors import Problem
from nodeyard.model.facts import ControlPlane, Image, InstanceType
from nodeyard.spec import Pool
from nodeyard.template.boot import asked_max_pods, finds_own_max_pods
from nodeyard.template.mode import eks_supplies_image

_ADDRESSES_IN_PREFIX = 16
_HOST_NETWORK_PODS = 2  # aws-node and kube-proxy
_USUAL_CAP, _HIGH_CAP = 110, 250
_EXPRESSIONS_SINCE = "20251101"  # nodeadm gained maxPodsExpression in the weeks before.


def max_pods(pool: Pool, instance_type: InstanceType, control_plane: ControlPlane) -> int:
    """What the spec asks for, or else what this instance type allows."""
    if asked := asked_max_pods(pool):
        return asked
    limit = address_limit(pool, instance_type, control_plane)
    prefixes = _uses_prefixes(pool, instance_type, control_plane)
    if finds_own_max_pods(pool):
        if pool.is_windows:
            return min(limit, _USUAL_CAP)  # kubelet's default
        plain = instance_type.interfaces * (instance_type.addresses_per_interface - 1) + _HOST_NETWORK_PODS
        return min(limit, _HIGH_CAP if plain > _USUAL_CAP else _USUAL_CAP) if prefixes else limit
    if prefixes or eks_supplies_image(pool):
        # This is AWS's advice, and EKS's own cap.
        return min(limit, _HIGH_CAP if instance_type.vcpus > 30 else _USUAL_CAP)
    return limit


def expression(pool: Pool, control_plane: ControlPlane) -> str | None:
    """`max_pods` in CEL, for nodeadm. None where the image's own number is right.

    The expression cannot see vCPUs, so the higher cap is for types that pass the lower without prefixes.
    """
    network, ipv6 = pool.cluster.network, control_plane.ip_family == "ipv6"
    if not finds_own_max_pods(pool) or pool.family != "AL2023":
        return None
    interfaces = "(default_enis - 1)" if network.custom_networking else "default_enis"
    addresses = f"{interfaces} * (ips_per_eni - 1)"
    cap = f"(max_pods > {_USUAL_CAP} ? {_HIGH_CAP} : {_USUAL_CAP})"
    if ipv6:
        return cap
    if network.prefix_delegation:
        limit = f"{addresses} * {_ADDRESSES_IN_PREFIX} + {_HOST_NETWORK_PODS}"
        return f"{limit} < {cap} ? {limit} : {cap}"
    return f"{addresses} + {_HOST_NETWORK_PODS}" if network.custom_networking else None


def own_max_pods_problems(pool: Pool, *, ipv6: bool = False, image: Image | None = None) -> Iterator[Problem]:
    """Only a recent AL2023 can be told how the network differs from the VPC CNI's default."""
    network = pool.cluster.network
    modes = {
        "network.prefixDelegation": network.prefix_delegation,
        "network.customNetworking": network.custom_networking,
        "IPv6": ipv6,
    }
    mode = next((name for name, used in modes.items() if used), None)
    if not mode or not finds_own_max_pods(pool) or pool.is_windows:
        return
    release = re.search(r"^amazon-eks-.*-v(\d{8})$", image.name) if image else None
    if pool.family != "AL2023":
        what, instead = f"family {pool.family}", "family AL2023"
    elif release and release[1] < _EXPRESSIONS_SINCE:
        what, instead = f"AL2023 release {release[1]}", "a newer image"
    else:
        return
    yield pool.problem(
        next(iter(pool.requirements)),
        f"with instanceRequirements each node works out its own max pods, which {what} cannot do with {mode}",
        f"set template.bootstrap.maxPods, or use {instead}",
    )


def address_limit(pool: Pool, instance_type: InstanceType, control_plane: ControlPlane) -> int:
    """The most pods that can get an address."""
    prefixes = _uses_prefixes(pool, instance_type, control_plane)
    per_interface = addresses_per_interface(instance_type, prefixes=prefixes)
    if pool.is_windows:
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
