"""Checks an Auto Scaling group's settings, and fills in what AWS fills in."""

from ..base import Json, Refusal, omit, pick, refuse_if
from ..ec2 import launch, templates
from ..state import Group, Region
from . import scaling

_DISTRIBUTION: Json = {
    "OnDemandAllocationStrategy": "prioritized",
    "OnDemandBaseCapacity": 0,
    "OnDemandPercentageAboveBaseCapacity": 100,
    "SpotAllocationStrategy": "lowest-price",
}
_STRATEGIES = {
    "OnDemandAllocationStrategy": ("prioritized", "lowest-price"),
    "SpotAllocationStrategy": (
        "lowest-price",
        "capacity-optimized",
        "capacity-optimized-prioritized",
        "price-capacity-optimized",
    ),
}


def invalid_if(condition: object, message: str) -> None:
    refuse_if(condition, "ValidationError", message)


def _reference(region: Region, given: Json) -> Json:
    """A launch template reference as AWS reports it: with both id and name, and the version as given."""
    try:
        template, _, _ = templates.resolve(region, given)
    except Refusal as refusal:
        raise Refusal("ValidationError", refusal.message) from None
    version = given.get("Version", "$Default")
    return {"LaunchTemplateId": template.id, "LaunchTemplateName": template.name, "Version": version}


def _distribution(given: Json, before: Json) -> Json:
    shares = _DISTRIBUTION | omit(before, "SpotInstancePools") | given
    for name, allowed in _STRATEGIES.items():
        invalid_if(shares[name] not in allowed, f"{name} must be one of: {', '.join(allowed)}")
    percent = shares["OnDemandPercentageAboveBaseCapacity"]
    invalid_if(not 0 <= percent <= 100, "OnDemandPercentageAboveBaseCapacity must be between 0 and 100.")
    invalid_if(shares["OnDemandBaseCapacity"] < 0, "OnDemandBaseCapacity must not be negative.")
    if shares["SpotAllocationStrategy"] == "lowest-price":
        shares.setdefault("SpotInstancePools", before.get("SpotInstancePools", 2))
        invalid_if(not 1 <= shares["SpotInstancePools"] <= 20, "SpotInstancePools must be between 1 and 20.")
    else:
        invalid_if(
            "SpotInstancePools" in shares, "SpotInstancePools is valid only with the lowest-price strategy."
        )
    return shares if shares.get("SpotMaxPrice") else omit(shares, "SpotMaxPrice")


def _overrides(region: Region, given: list[Json]) -> list[Json]:
    names = [override["InstanceType"] for override in given if "InstanceType" in override]
    weights = [override["WeightedCapacity"] for override in given if "WeightedCapacity" in override]
    invalid_if(len(given) > 40, "A mixed instances policy takes at most 40 instance types.")
    invalid_if(len(set(names)) < len(names), "Cannot add same instance type override more than once.")
    invalid_if(0 < len(weights) < len(given), "Give a weight to every instance type, or to none.")
    invalid_if(not all(w.isdecimal() and 1 <= int(w) <= 999 for w in weights), "Weights are from 1 to 999.")
    key = "LaunchTemplateSpecification"
    overrides = [o | {key: _reference(region, o[key])} if key in o else o for o in given]
    invalid_if(len({str(o.get(key)) for o in overrides}) > 20, "A group takes at most 20 launch templates.")
    return overrides


def _mixed(region: Region, given: Json, before: Json) -> Json:
    """Check a mixed instances policy. An update keeps the parts that it leaves out."""
    key = "LaunchTemplateSpecification"
    held, sent = before.get("LaunchTemplate", {}), given.get("LaunchTemplate", {})
    invalid_if(key not in held | sent, "A mixed instances policy needs a launch template.")
    source = {
        key: _reference(region, sent[key]) if key in sent else held[key],
        "Overrides": _overrides(region, sent["Overrides"])
        if "Overrides" in sent
        else held.get("Overrides", []),
    }
    shares = _distribution(given.get("InstancesDistribution", {}), before.get("InstancesDistribution", {}))
    return {"LaunchTemplate": source, "InstancesDistribution": shares}


def source(region: Region, params: Json, before: Json) -> Json:
    """The request's launch configuration, launch template or mixed instances policy, if it has one."""
    given = pick(params, *scaling.SOURCES)
    invalid_if(len(given) > 1, f"Valid requests must contain only one of {', '.join(scaling.SOURCES)}.")
    if "LaunchTemplate" in given:
        return {"LaunchTemplate": _reference(region, given["LaunchTemplate"])}
    if "MixedInstancesPolicy" in given:
        held = before.get("MixedInstancesPolicy", {})
        return {"MixedInstancesPolicy": _mixed(region, given["MixedInstancesPolicy"], held)}
    return given


def with_zones(region: Region, settings: Json) -> Json:
    try:
        subnets = scaling.subnets_of(region, settings)
    except Refusal as refusal:
        raise Refusal("ValidationError", refusal.message) from None
    invalid_if(not subnets, "At least one Availability Zone or VPC Subnet is required.")
    invalid_if(len({subnet["VpcId"] for subnet in subnets}) > 1, "The subnets must belong to the same VPC.")
    return settings | {"AvailabilityZones": sorted({subnet["AvailabilityZone"] for subnet in subnets})}


def dry_run_launches(region: Region, group: Group, settings: Json) -> list[launch.LaunchRequest]:
    """Check a launch of each instance type, as Auto Scaling does. Capacity is not checked."""
    try:
        subnet = scaling.subnets_of(region, settings)[0]
        overrides = scaling.overrides_of(settings, spot=False)
        requests = [
            scaling.launch_option(region, group, settings, each, subnet, spot=False).request
            for each in overrides
        ]
    except Refusal as refusal:
        if refusal.code in ("ValidationError", "NotImplementedInSandbox"):
            raise
        message = f"You must use a valid fully-formed launch template. {refusal.message}"
        raise Refusal("ValidationError", message) from None
    refuse_if(
        "MixedInstancesPolicy" in settings and any(request.market == "spot" for request in requests),
        "InvalidQueryParameter",
        "Incompatible launch template: You cannot use a launch template that is set to request Spot "
        "Instances (InstanceMarketOptions) in an Auto Scaling group with a mixed instances policy.",
    )
    return requests


def check_warm_pool(region: Region, group: Group, settings: Json) -> None:
    invalid_if(
        "MixedInstancesPolicy" in settings or dry_run_launches(region, group, settings)[0].market == "spot",
        "A warm pool cannot be used with a mixed instances policy or with Spot Instances.",
    )


def check_sizes(settings: Json, desired: int) -> None:
    low, high = settings["MinSize"], settings["MaxSize"]
    invalid_if(low < 0, "Min bound must not be negative.")
    invalid_if(low > high, f"Max bound, {high}, must be greater than or equal to min bound, {low}")
    invalid_if(
        not low <= desired <= high,
        f"Desired capacity:{desired} must be between the specified min size:{low} and max size:{high}",
    )
