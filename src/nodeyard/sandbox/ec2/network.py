"""Subnets, security groups and placement groups. moto stores the first two, and this module lists them."""

from .. import tags
from ..base import Json, Refusal, operation, pick, refuse_if, stop_if_dry_run
from ..moto_backend import ask
from ..state import Region
from ..wire.listing import filtered, keys, named, page

_SUBNET_FILTERS = keys(
    availability_zone="AvailabilityZone",
    availability_zone_id="AvailabilityZoneId",
    cidr_block="CidrBlock",
    default_for_az="DefaultForAz",
    map_public_ip_on_launch="MapPublicIpOnLaunch",
    owner_id="OwnerId",
    state="State",
    subnet_id="SubnetId",
    vpc_id="VpcId",
)
_GROUP_FILTERS = keys(
    description="Description", group_id="GroupId", group_name="GroupName", owner_id="OwnerId", vpc_id="VpcId"
)


def subnets(region: Region) -> dict[str, Json]:
    return {subnet["SubnetId"]: subnet for subnet in ask(region, "ec2", "DescribeSubnets")["Subnets"]}


def find_subnets(region: Region, ids: list[str] | None) -> list[Json]:
    return named(subnets(region), ids, "InvalidSubnetID.NotFound", "subnet ID")


def default_subnet(region: Region, zone: str | None = None) -> Json:
    for subnet in subnets(region).values():
        if subnet["DefaultForAz"] and zone in (None, subnet["AvailabilityZone"]):
            return subnet
    raise Refusal("VPCIdNotSpecified", f"No default subnet for availability zone: '{zone}'.")


def is_public(region: Region, subnet: Json) -> bool:
    """Whether its route table, or else the VPC's main one, leads to an internet gateway."""
    tables = ask(region, "ec2", "DescribeRouteTables")["RouteTables"]
    links = [(link, t) for t in tables if t["VpcId"] == subnet["VpcId"] for link in t.get("Associations", ())]
    own = [table for link, table in links if link.get("SubnetId") == subnet["SubnetId"]]
    used = own or [table for link, table in links if link.get("Main")]
    return any(route.get("GatewayId", "").startswith("igw-") for table in used for route in table["Routes"])


def free_addresses(region: Region, subnet: Json) -> int:
    return int(subnet["AvailableIpAddressCount"]) - region.addresses_used[subnet["SubnetId"]]


def security_groups(region: Region) -> dict[str, Json]:
    return {
        group["GroupId"]: group for group in ask(region, "ec2", "DescribeSecurityGroups")["SecurityGroups"]
    }


def find_security_groups(region: Region, ids: list[str] | None) -> list[Json]:
    return named(security_groups(region), ids, "InvalidGroup.NotFound", "security group")


def groups_by_name(region: Region, vpc: str, names: list[str]) -> list[Json]:
    known = {group["GroupName"]: group for group in security_groups(region).values() if group["VpcId"] == vpc}
    return named(known, names, "InvalidGroup.NotFound", "security group")


def key_pairs(region: Region) -> list[str]:
    return [pair["KeyName"] for pair in ask(region, "ec2", "DescribeKeyPairs")["KeyPairs"]]


@operation("ec2")
def describe_subnets(region: Region, params: Json) -> Json:
    found = filtered(find_subnets(region, params.get("SubnetIds")), params, _SUBNET_FILTERS, tags.of)
    shown: list[Json] = [
        subnet | {"AvailableIpAddressCount": free_addresses(region, subnet)} for subnet in found
    ]
    return page(region, params, "Subnets", shown, lambda subnet: subnet["SubnetId"])


@operation("ec2")
def describe_security_groups(region: Region, params: Json) -> Json:
    if names := params.get("GroupNames"):
        found = groups_by_name(region, default_subnet(region)["VpcId"], names)
    else:
        found = find_security_groups(region, params.get("GroupIds"))
    found = filtered(found, params, _GROUP_FILTERS, tags.of)
    return page(region, params, "SecurityGroups", found, lambda group: group["GroupId"])


@operation("ec2")
def create_placement_group(region: Region, params: Json) -> Json:
    name = params.get("GroupName", "")
    refuse_if(not name, "MissingParameter", "The request must contain the parameter GroupName")
    refuse_if(name in region.placement_groups, "InvalidPlacementGroup.Duplicate", f"'{name}' already exists.")
    given = tags.specified(params.get("TagSpecifications"), "placement-group")
    stop_if_dry_run(params)
    region.placement_groups[name] = pick(params, "GroupName", "Strategy", "PartitionCount", "SpreadLevel") | {
        "GroupId": region.new_id("pg"),
        "GroupArn": region.arn("ec2", f"placement-group/{name}"),
        "State": "available",
        "Tags": tags.as_list(given.get("placement-group", {})),
    }
    return {"PlacementGroup": region.placement_groups[name]}


def find_placement_groups(region: Region, names: list[str] | None) -> list[Json]:
    return named(region.placement_groups, names, "InvalidPlacementGroup.Unknown", "placement group")


@operation("ec2")
def describe_placement_groups(region: Region, params: Json) -> Json:
    found = find_placement_groups(region, params.get("GroupNames"))
    fields = keys(group_name="GroupName", state="State", strategy="Strategy")
    return {"PlacementGroups": filtered(found, params, fields, tags.of)}


@operation("ec2")
def delete_placement_group(region: Region, params: Json) -> Json:
    find_placement_groups(region, [params["GroupName"]])
    stop_if_dry_run(params)
    del region.placement_groups[params["GroupName"]]
    return {}
