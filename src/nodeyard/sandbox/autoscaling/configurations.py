"""Auto Scaling launch configurations."""

from ..base import Json, Refusal, operation, pick, refuse_if
from ..ec2 import launch, network
from ..state import Region
from ..wire.listing import auto_scaling_page, refuse_unsupported

MAX_CONFIGURATIONS = 200
# AWS reports a string that was not set as an empty one.
_DEFAULTS = {
    "KeyName": "",
    "KernelId": "",
    "RamdiskId": "",
    "UserData": "",
    "SecurityGroups": [],
    "ClassicLinkVPCSecurityGroups": [],
    "BlockDeviceMappings": [],
    "InstanceMonitoring": {"Enabled": True},
    "EbsOptimized": False,
}


def find(region: Region, name: str) -> Json:
    refuse_if(
        name not in region.configurations, "ValidationError", f"Launch configuration name not found - {name}"
    )
    return region.configurations[name]


def as_template_data(region: Region, stored: Json, subnet: Json) -> Json:
    """A launch configuration as launch template data. Security group names resolve in the subnet's VPC."""
    data = pick(stored, "ImageId", "InstanceType", "KeyName", "KernelId", "UserData")
    data = {key: value for key, value in data.items() if value} | pick(stored, "EbsOptimized")
    data["Monitoring"] = stored["InstanceMonitoring"]
    data["BlockDeviceMappings"] = [_device(mapping) for mapping in stored["BlockDeviceMappings"]]
    if stored["RamdiskId"]:
        data["RamDiskId"] = stored["RamdiskId"]
    groups = [
        name
        if name.startswith("sg-")
        else network.groups_by_name(region, subnet["VpcId"], [name])[0]["GroupId"]
        for name in stored["SecurityGroups"]
    ]
    if public := pick(stored, "AssociatePublicIpAddress"):
        data["NetworkInterfaces"] = [{"DeviceIndex": 0, "Groups": groups, **public}]
    else:
        data["SecurityGroupIds"] = groups
    if profile := stored.get("IamInstanceProfile"):
        data["IamInstanceProfile"] = {"Arn" if profile.startswith("arn:") else "Name": profile}
    if tenancy := stored.get("PlacementTenancy"):
        data["Placement"] = {"Tenancy": tenancy}
    data |= pick(stored, "MetadataOptions")  # What a launch leaves out is the image's to decide.
    return launch.as_spot(data, stored["SpotPrice"]) if "SpotPrice" in stored else data


def _device(mapping: Json) -> Json:
    if mapping.get("NoDevice"):
        return pick(mapping, "DeviceName") | {"NoDevice": ""}
    ebs = {"Ebs": {"DeleteOnTermination": True} | mapping["Ebs"]} if "Ebs" in mapping else {}
    return pick(mapping, "DeviceName", "VirtualName") | ebs


def _dry_run_subnet(region: Region, groups: list[str]) -> Json:
    """A subnet for a dry run of a launch configuration, in the VPC of its first security group."""
    known = network.security_groups(region).values()
    vpcs = [group["VpcId"] for group in known if groups[:1] in ([group["GroupId"]], [group["GroupName"]])]
    subnets = (subnet for subnet in network.subnets(region).values() if subnet["VpcId"] in vpcs)
    return next(subnets, None) or network.default_subnet(region)


@operation("autoscaling")
def create_launch_configuration(region: Region, params: Json) -> Json:
    name = params["LaunchConfigurationName"]
    refuse_unsupported(params, "InstanceId")
    refuse_if(
        name in region.configurations, "AlreadyExists", f"A launch configuration named {name} already exists"
    )
    full = len(region.configurations) >= MAX_CONFIGURATIONS
    refuse_if(full, "LimitExceeded", f"You may have at most {MAX_CONFIGURATIONS} launch configurations.")
    refuse_if(
        "InstanceType" not in params, "ValidationError", "A launch configuration needs an instance type."
    )
    resource = f"launchConfiguration:{region.new_uuid()}:launchConfigurationName/{name}"
    stored = (
        _DEFAULTS
        | params
        | {"CreatedTime": region.now, "LaunchConfigurationARN": region.arn("autoscaling", resource)}
    )
    try:
        subnet = _dry_run_subnet(region, params.get("SecurityGroups", []))
        launch.check(region, as_template_data(region, stored, subnet), subnet["SubnetId"], {})
    except Refusal as refusal:
        raise Refusal("ValidationError", refusal.message) from None
    region.configurations[name] = stored
    return {}


@operation("autoscaling")
def describe_launch_configurations(region: Region, params: Json) -> Json:
    names = params.get("LaunchConfigurationNames") or None
    refuse_if(
        len(names or ()) > 50, "ValidationError", "The number of launch configuration names exceeds 50."
    )
    found = [stored for name, stored in region.configurations.items() if names is None or name in names]
    return auto_scaling_page(
        region, params, "LaunchConfigurations", found, lambda stored: stored["LaunchConfigurationName"]
    )


@operation("autoscaling")
def delete_launch_configuration(region: Region, params: Json) -> Json:
    name = params["LaunchConfigurationName"]
    find(region, name)
    for group in region.groups.values():
        refuse_if(
            group.settings.get("LaunchConfigurationName") == name,
            "ResourceInUse",
            f"Cannot delete launch configuration {name} because it is attached to {group.name}",
        )
    del region.configurations[name]
    return {}
