"""Rules for a pool's whole node template that hold for every image family."""

from collections.abc import Iterator
from typing import NamedTuple

from nodeyard.errors import Problem
from nodeyard.spec.node import Disk, VolumeType
from nodeyard.spec.pool_rules import repeats, uses_spot
from nodeyard.spec.resolved import Pool


class _Limits(NamedTuple):
    size_gib: tuple[int, int]
    iops: tuple[int, int] | None = None
    iops_per_gib: int | None = None
    throughput: tuple[int, int] | None = None


_LIMITS: dict[VolumeType, _Limits] = {
    "gp3": _Limits((1, 65_536), (3_000, 80_000), 500, (125, 2_000)),
    "gp3a": _Limits((1, 65_536), (1_000, 80_000), None, (125, 2_000)),
    "gp2": _Limits((1, 16_384)),
    "io1": _Limits((4, 16_384), (100, 64_000), 50),
    "io2": _Limits((4, 65_536), (100, 256_000), 1_000),
    "io2a": _Limits((4, 65_536), (100, 256_000)),
    "st1": _Limits((125, 16_384)),
    "sc1": _Limits((125, 16_384)),
    "standard": _Limits((1, 1_024)),
}
_GP3_BASE_IOPS = 3_000
_GP3_IOPS_PER_MIB = 4

_Refusal = tuple[str, str, str]
"""A field below the part being checked, a message and a hint."""


def node_problems(pool: Pool) -> Iterator[Problem]:
    for rule in (_identity, _volumes, _placement, _bootstrap):
        for name, message, hint in rule(pool):
            yield pool.problem(f"template.{name}", message, hint)


def _identity(pool: Pool) -> Iterator[_Refusal]:
    node = pool.node
    if pool.capabilities.run_by_eks and node.instance_profile:
        yield (
            "instanceProfile",
            "a Managed pool takes a role, and EKS makes the instance profile",
            "give only role; instanceProfile: null in the pool's template unsets a shared one",
        )
    if not node.role and not node.instance_profile:
        yield (
            "role",
            "needs a node role",
            "set role or instanceProfile in template, or name a templateRef that does",
        )
    if pool.cluster.self_managed and "clusterSecurityGroup" in node.given():
        yield "clusterSecurityGroup", "a selfManaged cluster has no security group from EKS", "remove it"


def _volumes(pool: Pool) -> Iterator[_Refusal]:
    node = pool.node
    disks = {"disk": node.disk} | {f"volumes[{index}]": volume for index, volume in enumerate(node.volumes)}
    for where, disk in disks.items():
        for name, message, hint in (*_ranges(disk), *_ratios(disk)):
            yield f"{where}.{name}", message, hint
        if disk.kms_key_id and not disk.encrypted:
            yield f"{where}.kmsKeyId", "has no effect with encrypted: false", "remove one"
    for index in repeats(volume.device_name.removeprefix("/dev/") for volume in node.volumes):
        yield f"volumes[{index}].deviceName", "an earlier volume has this device name", "choose another"


def _ranges(disk: Disk) -> Iterator[_Refusal]:
    limits = _LIMITS[disk.type]
    for name, value, allowed in (
        ("sizeGiB", disk.size_gib, limits.size_gib),
        ("iops", disk.iops, limits.iops),
        ("throughput", disk.throughput, limits.throughput),
    ):
        if value and not allowed:
            yield name, f"cannot be set for volume type {disk.type}", "remove it, or use gp3"
        elif value and allowed and not allowed[0] <= value <= allowed[1]:
            yield name, f"is out of range for volume type {disk.type}", f"use {allowed[0]} to {allowed[1]}"
    if disk.type.startswith("io") and not disk.iops:
        yield "iops", f"is required for volume type {disk.type}", "add iops, or use gp3"


def _ratios(disk: Disk) -> Iterator[_Refusal]:
    per_gib = _LIMITS[disk.type].iops_per_gib
    included = _GP3_BASE_IOPS if disk.type == "gp3" else 0
    if disk.iops and disk.size_gib and per_gib and disk.iops > max(included, disk.size_gib * per_gib):
        needed = -(-disk.iops // per_gib)
        yield (
            "iops",
            f"volume type {disk.type} gives at most {per_gib} IOPS a GiB",
            f"raise sizeGiB to {needed}",
        )
    if disk.type == "gp3" and (needed := (disk.throughput or 0) * _GP3_IOPS_PER_MIB) > (
        disk.iops or included
    ):
        yield (
            "throughput",
            "volume type gp3 gives at most 0.25 MiB/s for each IOPS",
            f"raise iops to {needed}",
        )


def _placement(pool: Pool) -> Iterator[_Refusal]:
    node = pool.node
    if node.capacity_reservation and uses_spot(pool):
        yield (
            "capacityReservation",
            "spot nodes cannot launch into a reservation",
            "make the pool all OnDemand",
        )
    if node.placement and node.placement.tenancy == "host" and uses_spot(pool):
        yield "placement.tenancy", "spot nodes cannot run on a Dedicated Host", "make the pool all OnDemand"


def _bootstrap(pool: Pool) -> Iterator[_Refusal]:
    bootstrap = pool.node.bootstrap
    if bootstrap.user_data and bootstrap.user_data_from:
        yield "bootstrap.userDataFrom", "userData and userDataFrom both give the user data", "remove one"
    if bootstrap.on_user_data_change == "Keep" and pool.capabilities.run_by_eks:
        yield (
            "bootstrap.onUserDataChange",
            "Keep cannot work on a Managed pool: EKS replaces its nodes at every new template version",
            "remove it, or use type AutoScaling or Machines",
        )
    elif bootstrap.on_user_data_change and not (bootstrap.user_data or bootstrap.user_data_from):
        yield "bootstrap.onUserDataChange", "has no effect without userData or userDataFrom", "remove it"
    for index in repeats(file.path for file in bootstrap.files):
        yield f"bootstrap.files[{index}].path", "an earlier file has this path", "remove one"
