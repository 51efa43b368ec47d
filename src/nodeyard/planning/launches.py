"""The requests that launch machines. Each follows from its intent alone, so that a replay is identical."""

from collections.abc import Mapping, Sequence
from typing import Any

from nodeyard.model import operations
from nodeyard.model.actions import Call, Launch
from nodeyard.model.records import Intent
from nodeyard.model.resources import TemplateRef
from nodeyard.planning.desired import Desired


def request(launch: Launch, intent: Intent) -> Call:
    return _run_instances(launch, intent) if intent.type else _create_fleet(launch, intent)


def spread(number: int, per_zone: Mapping[str, int], zones: Sequence[str]) -> dict[str, int]:
    """Share out new machines so that the zones end up as even as they can."""
    shares = dict.fromkeys(zones, 0)
    for _ in range(number if zones else 0):
        shares[min(zones, key=lambda zone: per_zone.get(zone, 0) + shares[zone])] += 1
    return {zone: share for zone, share in shares.items() if share}


def fleet_settings(desired: Desired) -> dict[str, Any]:
    spec = desired.pool.spec
    on_demand = spec.mix.on_demand_strategy if spec.mix else "prioritized"
    spot: dict[str, object] = {"AllocationStrategy": spec.spot.strategy}
    if spec.spot.instance_pools:
        spot["InstancePoolsToUseCount"] = spec.spot.instance_pools
    overrides = [
        {"InstanceType": name, "SubnetId": subnet, "Priority": float(index)}
        for index, name in enumerate(desired.pool.instance_types)
        for subnet in desired.subnet_ids
    ]
    return {"Overrides": overrides, "OnDemandOptions": {"AllocationStrategy": on_demand}, "SpotOptions": spot}


def spot_share(desired: Desired, total: int, spot_now: int, adding: int) -> int:
    """How many of the machines to add should be spot. The on-demand share rounds up, as in Auto Scaling."""
    base, percent = desired.market
    spot_wanted = max(0, total - base) * (100 - percent) // 100
    return adding if (base, percent) == (0, 0) else min(adding, max(0, spot_wanted - spot_now))


def _source(intent: Intent) -> dict[str, str]:
    return {"LaunchTemplateId": intent.template, "Version": str(intent.version)}


def _run_instances(launch: Launch, intent: Intent) -> Call:
    # The ownership tags come from the template, so they are set in the launch itself.
    params: dict[str, Any] = {
        "LaunchTemplate": _source(intent),
        "InstanceType": intent.type,
        "MinCount": 1,
        "MaxCount": intent.count,
        "ClientToken": intent.token,
    }
    if interfaces := launch.interfaces.get(TemplateRef(intent.template, str(intent.version))):
        params["NetworkInterfaces"] = [{**interface, "SubnetId": intent.subnet} for interface in interfaces]
    else:
        params["SubnetId"] = intent.subnet
    if intent.spot:
        options = {"SpotInstanceType": "one-time", **({"MaxPrice": intent.price} if intent.price else {})}
        params["InstanceMarketOptions"] = {"MarketType": "spot", "SpotOptions": options}
    return Call(operations.RUN_INSTANCES, params)


def _create_fleet(launch: Launch, intent: Intent) -> Call:
    # One market to a fleet, so that each failure is known to belong to that market.
    price = {"MaxPrice": intent.price} if intent.price else {}
    overrides = [{**override, **price} for override in launch.fleet["Overrides"]]
    options = "SpotOptions" if intent.spot else "OnDemandOptions"
    params = {
        "Type": "instant",
        "ClientToken": intent.token,
        "LaunchTemplateConfigs": [{"LaunchTemplateSpecification": _source(intent), "Overrides": overrides}],
        "TargetCapacitySpecification": {
            "TotalTargetCapacity": intent.count,
            "DefaultTargetCapacityType": "spot" if intent.spot else "on-demand",
        },
        options: launch.fleet[options],
    }
    return Call(operations.CREATE_FLEET, params)
