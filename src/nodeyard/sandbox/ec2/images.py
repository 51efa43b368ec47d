"""Images: the public ones from the catalog, and the account's own."""

from collections import ChainMap
from collections.abc import Mapping

from .. import chosen_ids, ssm, tags
from ..base import Json, Refusal, operation, pick, refuse_if, stop_if_dry_run
from ..state import Region
from ..wire.listing import filtered, keys, named, page
from ..wire.protocols import iso_time
from .catalog import public

_FILTERS = keys(
    architecture="Architecture",
    creation_date="CreationDate",
    description="Description",
    image_id="ImageId",
    image_type="ImageType",
    is_public="Public",
    name="Name",
    owner_alias="ImageOwnerAlias",
    owner_id="OwnerId",
    platform="Platform",
    root_device_name="RootDeviceName",
    root_device_type="RootDeviceType",
    state="State",
    virtualization_type="VirtualizationType",
)


def _known(region: Region) -> Mapping[str, Json]:
    return ChainMap(region.images, public(region).images)


def resolve_alias(region: Region, image_id: str) -> str:
    if not image_id.startswith("resolve:ssm:"):
        return image_id
    parameter = ssm.find(region, image_id.removeprefix("resolve:ssm:"))
    if parameter is None:
        raise Refusal("SsmInvalidParameter", f"The parameter in '{image_id}' was not found.")
    return str(parameter["Value"])


def check_id(image_id: str) -> None:
    digits = image_id.removeprefix("ami-")
    valid = digits != image_id and len(digits) in (8, 17) and not digits.strip("0123456789abcdef")
    refuse_if(not valid, "InvalidAMIID.Malformed", f'Invalid id: "{image_id}" (expecting "ami-...")')


def find(region: Region, image_id: str) -> Json:
    image_id = resolve_alias(region, image_id)
    if image_id not in region.images:  # A chosen id may have any length.
        check_id(image_id)
    return named(_known(region), [image_id], "InvalidAMIID.NotFound", "image id")[0]


@operation("ec2")
def describe_images(region: Region, params: Json) -> Json:
    ids = params.get("ImageIds")
    found = (
        [find(region, image_id) for image_id in dict.fromkeys(ids)] if ids else list(_known(region).values())
    )
    if owners := [region.account if owner == "self" else owner for owner in params.get("Owners", ())]:
        found = [
            image for image in found if image["OwnerId"] in owners or image.get("ImageOwnerAlias") in owners
        ]
    return page(region, params, "Images", filtered(found, params, _FILTERS, tags.of), lambda i: i["ImageId"])


@operation("ec2")
def register_image(region: Region, params: Json) -> Json:
    taken = any(image["Name"] == params["Name"] for image in region.images.values())
    refuse_if(taken, "InvalidAMIName.Duplicate", f"AMI name {params['Name']} is already in use")
    given = tags.specified(params.get("TagSpecifications"), "image").get("image", {})
    stop_if_dry_run(params)
    image_id = chosen_ids.take(region, given, "ami", _known(region))
    # In AWS an image is Windows through its snapshot, and the sandbox has no snapshots.
    windows = given.pop("sandbox:platform", "") == "windows"
    root = params.get("RootDeviceName", "/dev/sda1")
    region.images[image_id] = {
        "ImageId": image_id,
        "OwnerId": region.account,
        "Public": False,
        "State": "available",
        "ImageType": "machine",
        "CreationDate": iso_time(region.now),
        "Architecture": "x86_64",
        "PlatformDetails": "Linux/UNIX",
        "VirtualizationType": "hvm",
        "RootDeviceType": "ebs",
        "RootDeviceName": root,
        "BlockDeviceMappings": [{"DeviceName": root, "Ebs": {"VolumeSize": 8}}],
        "Tags": tags.as_list(given),
        **({"Platform": "windows", "PlatformDetails": "Windows"} if windows else {}),
    } | pick(
        params,
        "Name",
        "Description",
        "Architecture",
        "BlockDeviceMappings",
        "EnaSupport",
        "ImdsSupport",
        "BootMode",
    )
    return {"ImageId": image_id}


@operation("ec2")
def deregister_image(region: Region, params: Json) -> Json:
    image = find(region, params["ImageId"])
    refuse_if(image["Public"], "AuthFailure", f"Not authorized for image: {image['ImageId']}")
    stop_if_dry_run(params)
    del region.images[image["ImageId"]]
    return {}
