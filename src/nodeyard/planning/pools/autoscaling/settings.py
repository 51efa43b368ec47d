"""An Auto Scaling group's settings and tags: as a request states them, and as a plan compares them."""

from collections.abc import Mapping, Sequence
from typing import Any

from nodeyard.model.resources import ScalingGroup
from nodeyard.planning import tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools import autoscaler, type_list
from nodeyard.planning.resolve.desired import Desired, DesiredTemplate, node_tags
from nodeyard.state import tags


def group_tags(draft: Draft, desired: Desired, present: tags.Tags) -> dict[str, str]:
    pool = desired.pool
    if desired.adopted:  # Discovery tags would hand an adopted group to the autoscaler.
        return tagging.for_resource(draft, pool)
    more = autoscaler.hint_tags(pool) | autoscaler.discovery_tags(pool) | node_tags(pool)
    return tagging.for_resource(draft, pool, autoscaler.with_capacity_hints(draft, desired, more, present))


def is_mixed(desired: Desired) -> bool:
    return "InstanceType" not in desired.main.data


def type_tags(desired: Desired, types: Sequence[str]) -> dict[str, str]:
    return type_list.record(desired, types) if is_mixed(desired) else {}


def _distribution(desired: Desired) -> dict[str, Any]:
    spec = desired.pool.spec
    base, percent = desired.market
    distribution = {
        "OnDemandAllocationStrategy": spec.mix.on_demand_strategy if spec.mix else "prioritized",
        "OnDemandBaseCapacity": base,
        "OnDemandPercentageAboveBaseCapacity": percent,
        "SpotAllocationStrategy": spec.spot.strategy,
        "SpotMaxPrice": spec.spot.max_price or "",  # An empty string clears it.
    }
    if spec.spot.strategy == "lowest-price":
        distribution["SpotInstancePools"] = spec.spot.instance_pools or 2
    return distribution


def launch_request(desired: Desired, types: Sequence[str], *, creating: bool = False) -> dict[str, Any]:
    source = _source(desired.main)
    request = {
        "VPCZoneIdentifier": ",".join(desired.subnet_ids),
        "CapacityRebalance": desired.pool.spec.spot.capacity_rebalance,
    }
    if not is_mixed(desired):
        return {**request, "LaunchTemplate": source}
    overrides: list[dict[str, Any]] = [{"InstanceType": name} for name in types]
    for override in overrides:
        if (own := desired.template_for(override["InstanceType"])) is not desired.main:
            override["LaunchTemplateSpecification"] = _source(own)
    distribution = {
        key: value for key, value in _distribution(desired).items() if value != "" or not creating
    }
    policy = {
        "LaunchTemplate": {"LaunchTemplateSpecification": source, "Overrides": overrides},
        "InstancesDistribution": distribution,
    }
    return {**request, "MixedInstancesPolicy": policy}


def _source(wanted_template: DesiredTemplate) -> dict[str, str]:
    return {"LaunchTemplateId": wanted_template.ref.id, "Version": wanted_template.ref.version}


def _in_spec_terms(distribution: Mapping[str, Any] | None) -> dict[str, object]:
    """A group's instances distribution under the spec's field names, with AWS's defaults filled in."""
    given = distribution or {}
    percent = given.get("OnDemandPercentageAboveBaseCapacity", 100)
    terms = {"mix.onDemandBase": given.get("OnDemandBaseCapacity", 0), "mix.onDemandPercent": percent}
    if distribution is None:
        return terms
    strategy = given.get("SpotAllocationStrategy", "lowest-price")
    terms["mix.onDemandStrategy"] = given.get("OnDemandAllocationStrategy", "prioritized")
    if percent < 100:
        terms["spot.strategy"] = strategy
        terms["spot.maxPrice"] = float(given["SpotMaxPrice"]) if given.get("SpotMaxPrice") else None
        terms["spot.instancePools"] = (
            given.get("SpotInstancePools", 2) if strategy == "lowest-price" else None
        )
    return terms


def wanted(desired: Desired) -> dict[str, object]:
    mixed = is_mixed(desired)
    return {
        "instanceTypes": (desired.pool.named_types or None) if mixed else None,
        **_in_spec_terms(_distribution(desired) if mixed else None),
        "spot.capacityRebalance": desired.pool.spec.spot.capacity_rebalance or None,
        "subnets": desired.subnet_ids,
    }


def observed(group: ScalingGroup) -> dict[str, object]:
    return {
        "instanceTypes": "chosen by attributes" if group.by_requirements else group.instance_types or None,
        **_in_spec_terms(group.distribution),
        "spot.capacityRebalance": group.capacity_rebalance or None,
        "subnets": group.subnet_ids,
    }
