"""Capacity reservations. They can be created and listed, but no launch draws on one."""

from .. import chosen_ids, tags
from ..base import Json, operation, pick, refuse_if, stop_if_dry_run
from ..state import Region
from ..wire.listing import filtered, keys, named, page
from . import instance_types

_FILTERS = keys(availability_zone="AvailabilityZone", instance_type="InstanceType", state="State")


@operation("ec2")
def create_capacity_reservation(region: Region, params: Json) -> Json:
    instance_types.find(params["InstanceType"])
    refuse_if(
        "AvailabilityZone" not in params,
        "MissingParameter",
        "The request must contain the parameter AvailabilityZone",
    )
    own = tags.specified(params.get("TagSpecifications"), "capacity-reservation").get(
        "capacity-reservation", {}
    )
    stop_if_dry_run(params)
    reservation_id = chosen_ids.take(region, own, "cr", region.reservations)
    region.reservations[reservation_id] = {
        "CapacityReservationId": reservation_id,
        "CapacityReservationArn": region.arn("ec2", f"capacity-reservation/{reservation_id}"),
        "OwnerId": region.account,
        "State": "active",
        "CreateDate": region.now,
        "TotalInstanceCount": params["InstanceCount"],
        "AvailableInstanceCount": params["InstanceCount"],
        "InstanceMatchCriteria": "open",
        "Tenancy": "default",
        "Tags": tags.as_list(own),
    } | pick(
        params, "InstanceType", "InstancePlatform", "AvailabilityZone", "InstanceMatchCriteria", "Tenancy"
    )
    return {"CapacityReservation": region.reservations[reservation_id]}


@operation("ec2")
def describe_capacity_reservations(region: Region, params: Json) -> Json:
    ids, missing = params.get("CapacityReservationIds"), "InvalidCapacityReservationId.NotFound"
    found = filtered(
        named(region.reservations, ids, missing, "capacity reservation"), params, _FILTERS, tags.of
    )
    return page(region, params, "CapacityReservations", found, lambda each: each["CapacityReservationId"])
