"""A node's volumes. Device names come from the image: under a wrong one, EC2 just adds a spare disk."""

from collections.abc import Iterator
from typing import Any

from nodeyard.errors import Problem
from nodeyard.model.facts import Image
from nodeyard.spec import Disk, Pool
from nodeyard.template.families import FORMATS
from nodeyard.template.trees import present

_IOPS_PER_GIB = {"gp3": 500, "io1": 50, "io2": 1000}


def device(name: str) -> str:
    """A name under which two spellings of one device compare equal."""
    return name.removeprefix("/dev/")


def pod_device(pool: Pool, image: Image) -> str:
    """The device where pods and their images live."""
    usual = FORMATS[pool.family].data_device
    if usual is None:
        return image.root_device
    others = [name for name in image.snapshot_gib if name != image.root_device]
    return others[0] if len(others) == 1 else usual


def volumes(pool: Pool, image: Image) -> dict[str, Disk]:
    """Every EBS volume by device name, sorted, with defaults filled in."""
    disk, pods = pool.node.disk, pod_device(pool, image)
    usual_size = max(FORMATS[pool.family].disk_gib, image.snapshot_gib.get(pods, 0)) or None
    found = {
        # If pods live elsewhere, the system's volume keeps its size and is encrypted like theirs.
        image.root_device: Disk(encrypted=disk.encrypted, kms_key_id=disk.kms_key_id),
        pods: disk.model_copy(update={"size_gib": disk.size_gib or usual_size}),
    }
    spelling = {device(name): name for name in (*image.snapshot_gib, *found)}
    found |= {spelling.get(device(each.device_name), each.device_name): each for each in pool.node.volumes}
    return {name: _with_baseline(found[name]) for name in sorted(found)}


def _with_baseline(disk: Disk) -> Disk:
    if disk.type != "gp3":
        return disk
    return disk.model_copy(update={"iops": disk.iops or 3000, "throughput": disk.throughput or 125})


def mapping(name: str, disk: Disk) -> dict[str, Any]:
    ebs = {
        "VolumeSize": disk.size_gib,
        "VolumeType": disk.type,
        "Iops": disk.iops,
        "Throughput": disk.throughput,
        "Encrypted": disk.encrypted,
        "KmsKeyId": disk.kms_key_id,
        "DeleteOnTermination": True,
    }
    return {"DeviceName": name, "Ebs": present(ebs)}


def disk_problems(pool: Pool, image: Image) -> Iterator[Problem]:
    pods = pod_device(pool, image)
    yield from _pod_disk_problems(pool, image, pods)
    sizes = [("template.disk", pods, pool.node.disk.size_gib)]
    for index, volume in enumerate(pool.node.volumes):
        field = f"template.volumes[{index}]"
        sizes.append((field, volume.device_name, volume.size_gib))
        if device(volume.device_name) == device(pods):
            yield pool.problem(
                f"{field}.deviceName",
                f"{pods} is the volume where pods live",
                "describe it under disk, or choose another device",
            )
    snapshots = {device(name): size for name, size in image.snapshot_gib.items()}
    for field, name, size in sizes:
        if size and size < (least := snapshots.get(device(name), 0)):
            yield pool.problem(
                f"{field}.sizeGiB",
                f"{size} GiB is less than the {least} GiB snapshot of {name} in image {image.id}",
                f"use at least {least}",
            )


def _pod_disk_problems(pool: Pool, image: Image, pods: str) -> Iterator[Problem]:
    """What the spec's own rules cannot see, since it depends on the image."""
    disk = pool.node.disk
    if disk.type in ("st1", "sc1"):
        if pods == image.root_device:
            yield pool.problem("template.disk.type", f"a node cannot boot from {disk.type}", "use gp3")
        elif not disk.size_gib:
            yield pool.problem("template.disk.sizeGiB", f"is required for {disk.type}", "use at least 125")
    # Only a real image tells what size the disk gets by default.
    if image.id and disk.iops and not disk.size_gib and disk.type in _IOPS_PER_GIB:
        size, needed = volumes(pool, image)[pods].size_gib, -(-disk.iops // _IOPS_PER_GIB[disk.type])
        if size and size < needed:
            yield pool.problem(
                "template.disk.iops", f"is more than the default {size} GiB allow", f"set sizeGiB to {needed}"
            )
