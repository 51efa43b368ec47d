"""What a person wants to know of something new: a few facts, out of its dozens of fields."""

import re
from collections.abc import Iterable, Iterator, Mapping

from nodeyard.model.plan import Change

_DISK_SIZE = re.compile(r"(BlockDeviceMappings\[.*\]\.Ebs)\.VolumeSize")


def is_abridged(change: Change) -> bool:
    return change.verb == "create" and bool(change.differences)


def facts(changes: Iterable[Change], names: Mapping[str, str], role: str | None = None) -> dict[str, str]:
    """Of a group and its launch templates together. `names` says what ids stand for."""
    values: dict[str, list[str]] = {}
    for each in (each for change in changes for each in change.differences):
        values.setdefault(each.field, []).append(each.new or "")
    new = {field: ", ".join(dict.fromkeys(each)) for field, each in values.items()}

    def first(*fields: str) -> str:
        return next((new[each] for each in fields if each in new), "")

    def named(field: str) -> Iterable[str]:
        return dict.fromkeys(names.get(each, each) for each in first(field).split(", ") if each)

    role = role or first("role")
    zones_are_known = set(first("subnets").split(", ")) <= names.keys()
    found = {
        "size": _size(new),
        "instance types": first("instanceRequirements", "fallback", "instanceTypes", "InstanceType"),
        "market": _market(new),
        "image": "; ".join(named("ImageId")) or _eks_image(new),
        "zones" if zones_are_known else "subnets": ", ".join(sorted(named("subnets"))),
        "role" if role else "instance profile": (
            role or first("IamInstanceProfile.Arn", "IamInstanceProfile.Name")
        ).rpartition("/")[2],
        "disk": ", ".join(_disks(new)),
    }
    return {label: value for label, value in found.items() if value}


def _size(new: Mapping[str, str]) -> str:
    if "size.desired" not in new:
        return ""
    bounds = f" (min {new['size.min']}, max {new['size.max']})" if "size.max" in new else ""
    return f"{new['size.desired']} node{'s' * (new['size.desired'] != '1')}{bounds}"


def _market(new: Mapping[str, str]) -> str:
    """On-demand goes without saying."""
    base, percent = new.get("mix.onDemandBase", "0"), new.get("mix.onDemandPercent", "100")
    if percent != "100":
        rest = "spot" if percent == "0" else f"{percent}% on-demand and the rest spot"
        return rest if base == "0" else f"{base} on-demand, then {rest}"
    market = new.get("InstanceMarketOptions.MarketType") or new.get("capacityType", "ON_DEMAND")
    return "" if market == "ON_DEMAND" else re.sub("[-_]", " ", market.lower())


def _eks_image(new: Mapping[str, str]) -> str:
    parts = {"amiType": "", "kubernetesVersion": "Kubernetes ", "release": "release "}
    return ", ".join(word + new[field] for field, word in parts.items() if field in new)


def _disks(new: Mapping[str, str]) -> Iterator[str]:
    for field, size in new.items():
        if disk := _DISK_SIZE.fullmatch(field):
            yield f"{size} GiB {new.get(f'{disk[1]}.VolumeType', '')}".strip()
