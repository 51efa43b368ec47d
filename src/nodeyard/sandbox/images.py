"""Images and SSM parameters: the public ones from the catalog, and the account's own."""

from collections import ChainMap
from collections.abc import Mapping

from . import tags
from .base import Json, Refusal, operation, pick, refuse_if, stop_if_dry_run
from .catalog import Catalog, catalog
from .listing import filtered, keys, named, page, refuse_unsupported
from .state import Region
from .wire import iso_time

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


def public(region: Region) -> Catalog:
    return catalog(region.name, region.world.releases)


def _known(region: Region) -> Mapping[str, Json]:
    return ChainMap(region.images, public(region).images)


def resolve_alias(region: Region, image_id: str) -> str:
    if not image_id.startswith("resolve:ssm:"):
        return image_id
    parameter = _parameter(region, image_id.removeprefix("resolve:ssm:"))
    if parameter is None:
        raise Refusal("SsmInvalidParameter", f"The parameter in '{image_id}' was not found.")
    return str(parameter["Value"])


def check_id(image_id: str) -> None:
    digits = image_id.removeprefix("ami-")
    valid = digits != image_id and len(digits) in (8, 17) and not digits.strip("0123456789abcdef")
    refuse_if(not valid, "InvalidAMIID.Malformed", f'Invalid id: "{image_id}" (expecting "ami-...")')


def find(region: Region, image_id: str) -> Json:
    image_id = resolve_alias(region, image_id)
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
    given = tags.specified(params.get("TagSpecifications"), "image")
    stop_if_dry_run(params)
    image_id = region.new_id("ami")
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
        "Tags": tags.as_list(given.get("image", {})),
    } | pick(
        params, "Name", "Description", "Architecture", "BlockDeviceMappings", "EnaSupport", "ImdsSupport"
    )
    return {"ImageId": image_id}


@operation("ec2")
def deregister_image(region: Region, params: Json) -> Json:
    image = find(region, params["ImageId"])
    refuse_if(image["Public"], "AuthFailure", f"Not authorized for image: {image['ImageId']}")
    stop_if_dry_run(params)
    del region.images[image["ImageId"]]
    return {}


def _parameter(region: Region, name: str) -> Json | None:
    value = public(region).parameters.get(name)
    if value is None:
        return region.parameters.get(name)
    arn = f"arn:{region.partition}:ssm:{region.name}::parameter{name}"
    return {"Name": name, "Value": value, "Type": "String", "DataType": "text", "Version": 1, "ARN": arn}


@operation("ssm")
def get_parameter(region: Region, params: Json) -> Json:
    parameter = _parameter(region, params["Name"])
    refuse_if(not parameter, "ParameterNotFound", f"Parameter {params['Name']} not found.")
    return {"Parameter": parameter}


@operation("ssm")
def get_parameters(region: Region, params: Json) -> Json:
    found = {name: _parameter(region, name) for name in sorted(params["Names"])}
    return {
        "Parameters": [parameter for parameter in found.values() if parameter],
        "InvalidParameters": [name for name, parameter in found.items() if not parameter],
    }


@operation("ssm")
def get_parameters_by_path(region: Region, params: Json) -> Json:
    refuse_unsupported(params, "ParameterFilters")
    prefix = params["Path"].rstrip("/") + "/"
    names = [
        name
        for name in (*public(region).parameters, *region.parameters)
        if name.startswith(prefix) and (params.get("Recursive") or "/" not in name[len(prefix) :])
    ]
    return page(
        region,
        params,
        "Parameters",
        names,
        str,
        lambda name: _parameter(region, name),
        sizes=(1, 10),
        default=10,
        code="ValidationException",
    )


@operation("ssm")
def put_parameter(region: Region, params: Json) -> Json:
    name = params["Name"]
    reserved = name.lstrip("/").lower().startswith(("aws", "ssm"))
    refuse_if(reserved, "AccessDeniedException", f"No access to reserved parameter name: {name}.")
    version = region.parameters.get(name, {}).get("Version", 0) + 1
    refuse_if(
        version > 1 and not params.get("Overwrite"), "ParameterAlreadyExists", "The parameter already exists."
    )
    region.parameters[name] = {
        "Type": "String",
        "DataType": "text",
        "Version": version,
        "LastModifiedDate": region.now,
        "ARN": region.arn("ssm", f"parameter/{name.lstrip('/')}"),
    } | pick(params, "Name", "Value", "Type", "DataType")
    return {"Version": version, "Tier": "Standard"}


@operation("ssm")
def delete_parameter(region: Region, params: Json) -> Json:
    refuse_if(params["Name"] not in region.parameters, "ParameterNotFound", f"{params['Name']} not found.")
    del region.parameters[params["Name"]]
    return {}
