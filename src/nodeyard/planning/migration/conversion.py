"""A launch configuration as launch template data that launches the same instance."""

from collections.abc import Iterable, Mapping
from typing import Any

from nodeyard.errors import Refused
from nodeyard.model.facts import SecurityGroup
from nodeyard.model.migration import Configuration
from nodeyard.model.resources import Group

METADATA = ("HttpTokens", "HttpPutResponseHopLimit", "HttpEndpoint")
# A configuration may hold these for any volume type, and EC2 refuses them for the wrong one.
_ONLY_FOR = {"Iops": ("gp3", "io1", "io2"), "Throughput": ("gp3",)}


def convert(
    configuration: Configuration, in_vpc: Iterable[SecurityGroup], metadata: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """`in_vpc` are the security groups among which any names are looked up.

    `metadata` supplies the metadata options that the configuration leaves to the image and the account.
    """
    given = _present(configuration)
    inherited = {key: value for key, value in (metadata or {}).items() if key in METADATA}
    data = {
        key: given.get(key)
        for key in ("ImageId", "InstanceType", "KeyName", "KernelId", "EbsOptimized", "UserData")
    }
    data |= {
        "RamDiskId": given.get("RamdiskId"),
        # On by default in a configuration, and off in a template.
        "Monitoring": {"Enabled": given.get("InstanceMonitoring", {}).get("Enabled", True)},
        "MetadataOptions": inherited | _present(given.get("MetadataOptions", {})) or None,
        "BlockDeviceMappings": list(map(_device, given.get("BlockDeviceMappings", ()))),
    }
    if profile := given.get("IamInstanceProfile"):
        data["IamInstanceProfile"] = {"Arn" if profile.startswith("arn:") else "Name": profile}
    if tenancy := given.get("PlacementTenancy"):
        data["Placement"] = {"Tenancy": tenancy}
    if price := given.get("SpotPrice"):
        data["InstanceMarketOptions"] = {"MarketType": "spot", "SpotOptions": {"MaxPrice": price}}
    groups = _group_ids(configuration, {each.name: each.id for each in in_vpc})
    if "AssociatePublicIpAddress" in given:  # If it is absent, the subnet decides.
        interface = {
            "DeviceIndex": 0,
            "AssociatePublicIpAddress": given["AssociatePublicIpAddress"],
            "DeleteOnTermination": True,
            "Groups": groups,
        }
        data["NetworkInterfaces"] = [_present(interface)]
    else:
        data["SecurityGroupIds"] = groups
    return _present(data)


def running_metadata(group: Group) -> Mapping[str, Any]:
    """The metadata options of the newest node that came from the group's launch configuration."""
    own = [each for each in group.live if each.launch_configuration == group.launch_configuration]
    shown = (each for each in own if each.metadata_options)
    newest = max(shown, key=lambda each: (each.launched_at, each.id), default=None)
    # A node reads its user data there, so an endpoint that is off was turned off after the launch.
    return (
        {key: value for key, value in newest.metadata_options.items() if value != "disabled"}
        if newest
        else {}
    )


def leaves_metadata_open(configuration: Configuration) -> bool:
    return not _present(configuration.get("MetadataOptions", {})).keys() >= set(METADATA)


def remarks(configuration: Configuration, metadata: Mapping[str, Any] | None = None) -> list[str]:
    """Notes on where the template differs from the launch configuration."""
    outcome = "the template has those of a running node" if metadata else "the image and the account decide"
    note = f"where the configuration sets no metadata options, {outcome}"
    return [note] * leaves_metadata_open(configuration) + losses(configuration)


def losses(configuration: Configuration) -> list[str]:
    """Fields that a template cannot hold. None of them changes an instance."""
    classic = [
        f"{key} is dropped: ClassicLink is retired"
        for key in ("ClassicLinkVPCId", "ClassicLinkVPCSecurityGroups")
        if configuration.get(key)
    ]
    return classic + [
        f"{key} of {mapping['DeviceName']} is dropped: a {mapping['Ebs']['VolumeType']} volume has none"
        for mapping in configuration.get("BlockDeviceMappings", ())
        for key in _inapplicable(mapping.get("Ebs", {}))
    ]


def _device(mapping: Mapping[str, Any]) -> dict[str, Any]:
    if mapping.get("NoDevice"):
        return {"DeviceName": mapping["DeviceName"], "NoDevice": ""}
    device = _present({key: mapping.get(key) for key in ("DeviceName", "VirtualName")})
    if (ebs := mapping.get("Ebs")) is not None:
        kept = {key: value for key, value in _present(ebs).items() if key not in _inapplicable(ebs)}
        device["Ebs"] = {"DeleteOnTermination": True} | kept
    return device


def _inapplicable(ebs: Mapping[str, Any]) -> list[str]:
    kind = ebs.get("VolumeType")
    return [key for key, kinds in _ONLY_FOR.items() if key in ebs and kind and kind not in kinds]


def _group_ids(configuration: Configuration, by_name: Mapping[str, str]) -> list[str]:
    ids = []
    for group in configuration.get("SecurityGroups", ()):
        if not group.startswith("sg-") and group not in by_name:
            raise Refused(
                f"launch configuration {configuration['LaunchConfigurationName']} names security group "
                f"{group}, and the group's VPC has none of that name",
                reason="SecurityGroupMissing",
            )
        ids.append(by_name.get(group, group))
    return list(dict.fromkeys(ids))


def _present(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Unset fields read back as empty ones. False is a value."""
    return {key: value for key, value in fields.items() if value not in (None, "", [])}
