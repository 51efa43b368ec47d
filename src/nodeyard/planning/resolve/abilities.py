"""What a launch template asks for, and an instance type cannot do."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from nodeyard.model.facts import Abilities, Image, InstanceType
from nodeyard.model.words import count, some

Data = Mapping[str, Any]


def lacking(kind: InstanceType, data: Data, image: Image | None, *, spot: bool) -> list[str]:
    """Each is a reason why EC2 would refuse the launch."""
    can = kind.abilities
    found = [*_machine(can, data, spot), *_processor(can, data), *_interfaces(can, data)]
    return [f"{kind.name} {each}" for each in (*found, *(_boot(can, image) if image else ()))]


def _machine(can: Abilities, data: Data, spot: bool) -> Iterator[str]:
    if spot and not can.spot:
        yield "is not sold as spot"
    if data.get("Placement", {}).get("Tenancy") == "host" and not can.dedicated_hosts:
        yield "cannot run on a Dedicated Host"
    if data.get("HibernationOptions", {}).get("Configured") and not can.hibernation:
        yield "cannot hibernate"
    if data.get("EbsOptimized") and not can.ebs_optimization:
        yield "cannot be EBS-optimized"


def _processor(can: Abilities, data: Data) -> Iterator[str]:
    options = data.get("CpuOptions", {})
    for name, valid in (("CoreCount", can.core_counts), ("ThreadsPerCore", can.threads_per_core)):
        if valid and name in options and options[name] not in valid:
            yield f"takes a {name} of {some(valid, 12)}, not {options[name]}"
    if options.get("AmdSevSnp") == "enabled" and not can.sev_snp:
        yield "has no AMD SEV-SNP"


def _interfaces(can: Abilities, data: Data) -> Iterator[str]:
    interfaces = data.get("NetworkInterfaces", ())
    efas = sum(each.get("InterfaceType", "").startswith("efa") for each in interfaces)
    if can.efa_interfaces is not None and efas > can.efa_interfaces:
        yield f"takes {count(can.efa_interfaces, 'EFA interface')}, not {efas}"
    if not can.ena_express and any(
        each.get("EnaSrdSpecification", {}).get("EnaSrdEnabled") for each in interfaces
    ):
        yield "has no ENA Express"
    limits = dict(enumerate(can.card_interfaces))
    for card, number in Counter(each.get("NetworkCardIndex", 0) for each in interfaces).items():
        if limits and card not in limits:
            yield f"has no network card {card}"
        elif number > limits.get(card, number):
            yield f"takes {count(limits[card], 'interface')} on network card {card}, not {number}"


def _boot(can: Abilities, image: Image) -> Iterator[str]:
    mode = image.boot_mode
    if can.boot_modes and mode in ("uefi", "legacy-bios") and mode not in can.boot_modes:
        yield f"lacks the boot mode {mode} of image {image.id}"
    if can.needs_ena and not image.ena:
        yield f"needs ENA, which image {image.id} lacks"
