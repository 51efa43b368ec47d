"""A node as the price list sees it: a type in a market, on a platform, with its disks."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from nodeyard import template
from nodeyard.model.cost import CostBasis, Launches
from nodeyard.model.plan import NodeReport
from nodeyard.model.prices import Platform
from nodeyard.model.resources import Group, NodeGroup, TemplateRef
from nodeyard.model.snapshot import Snapshot
from nodeyard.planning.prices import platform_of, price_list


@dataclass(frozen=True)
class Volume:
    type: str
    gib: int
    iops: int = 0
    throughput: int = 0


@dataclass(frozen=True)
class Offering:
    instance_type: str
    spot: bool
    platform: Platform


@dataclass(frozen=True)
class RunningNode:
    report: NodeReport
    offering: Offering
    volumes: tuple[Volume, ...]


def volumes_in(data: Mapping[str, Any]) -> tuple[Volume, ...]:
    """Those that a launch template gives a size. Without a type, EC2 makes a gp2."""
    disks = (each.get("Ebs", {}) for each in data.get("BlockDeviceMappings", ()))
    return tuple(
        Volume(
            each.get("VolumeType", "gp2"), each["VolumeSize"], each.get("Iops", 0), each.get("Throughput", 0)
        )
        for each in disks
        if each.get("VolumeSize")
    )


def choices(launches: Launches, snapshot: Snapshot) -> list[list[Offering]]:
    """What the pool may launch, best first: a list for each fallback entry, or else one for each market."""
    pool, platform = launches.pool, platform_of(launches.pool)
    size = max(pool.spec.size.max, 1)
    on_demand = pool.spec.on_demand_share(size)
    matches, names = launches.choices.matches, pool.instance_types
    if pool.requirements and not pool.capabilities.run_by_eks:  # A node group keeps the list that it has.
        spot = any(each.spot for each in matches)
        prices = price_list(
            snapshot, pool.cluster.region, launches.choices.names, spot=spot, platform=platform
        )
        ranked = launches.choices.cheapest_first(prices)
        # With autoscale the pods decide the type, and that may be any match.
        matches = (ranked if pool.spec.autoscale else launches.shortlist(ranked)).matches
        names = tuple(each.name for each in matches)
    if pool.spec.fallback:
        entries = groupby(matches, lambda each: each.entry)
        return [[Offering(each.name, each.spot, platform) for each in entry] for _, entry in entries]
    markets = [spot for spot, nodes in ((False, on_demand), (True, size - on_demand)) if nodes]
    return [[Offering(name, spot, platform) for name in names] for spot in markets]


def running(basis: CostBasis, reports: tuple[NodeReport, ...]) -> list[RunningNode]:
    groups = {group.name: group for group in basis.state.groups}
    builds: dict[object, tuple[Platform, tuple[Volume, ...]]] = {}
    found = []
    for report in reports:
        instance, group = report.instance, groups.get(report.group)
        source = group.source_of(instance) if group else instance.template
        if (key := (report.group, source)) not in builds:
            builds[key] = _build(basis, group, source)
        platform, volumes = builds[key]
        found.append(RunningNode(report, Offering(instance.type, instance.spot, platform), volumes))
    return found


def _build(
    basis: CostBasis, group: Group | None, source: TemplateRef | None
) -> tuple[Platform, tuple[Volume, ...]]:
    """The platform and the volumes of a node from this version.

    A version that the pass had no need to read is taken to be like the spec, or like the newest.
    """
    known = (version for versions in basis.versions for version in versions)
    data = next((each.data for each in known if each.ref == source), None)
    launches, templates = basis.launches, basis.state.templates
    likely = launches.data if launches else templates[0].newest.data if templates else {}
    data = likely if data is None else data
    volumes = volumes_in(data)
    if not volumes and isinstance(group, NodeGroup) and group.disk_gib:
        volumes = (Volume("gp3", group.disk_gib),)
    return _platform(data, group), volumes or volumes_in(likely)


def _platform(data: Mapping[str, Any], group: Group | None) -> Platform:
    image = group.eks_image if group else None
    windows = image.ami_type.startswith("WINDOWS") if image else b"<powershell>" in template.user_data(data)
    return Platform.of(windows=windows, tenancy=data.get("Placement", {}).get("Tenancy"))
