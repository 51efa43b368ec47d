"""Converts launch template data to a node template, apart from the image and the user data."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from nodeyard.importers.common.result import gap

Json = dict[str, Any]
Leave = Callable[[str, str], None]
"""Records a field that is left behind, and why."""

_RESERVATION = "CapacityReservationSpecification.CapacityReservationTarget.CapacityReservationId"
_FIELDS = {
    "KeyName": "keyName",
    "Monitoring.Enabled": "detailedMonitoring",
    "EnclaveOptions.Enabled": "nitroEnclaves",
    "Placement.GroupName": "placement.groupName",
    "Placement.Tenancy": "placement.tenancy",
    "MetadataOptions.HttpTokens": "metadataService.httpTokens",
    "MetadataOptions.HttpPutResponseHopLimit": "metadataService.hopLimit",
    _RESERVATION: "capacityReservation.id",
}
_DEFAULTS = {
    "Monitoring.Enabled": False,
    "EnclaveOptions.Enabled": False,
    "Placement.Tenancy": "default",
    "MetadataOptions.HttpTokens": "required",
    "MetadataOptions.HttpPutResponseHopLimit": 1,
    "MetadataOptions.HttpEndpoint": "enabled",
    "MetadataOptions.HttpProtocolIpv6": "disabled",
    "MetadataOptions.InstanceMetadataTags": "disabled",
    "MetadataOptions.State": "applied",
    "Operator": {"Managed": False},
    "EbsOptimized": False,
    "DisableApiStop": False,
    "DisableApiTermination": False,
}
_LEFT_BEHIND = {
    "MetadataOptions.HttpEndpoint": "nodes need the metadata service to join",
    "MetadataOptions.InstanceMetadataTags": "EC2 would then refuse the cluster's own tag, which has a slash",
    "Placement.AvailabilityZone": "the subnets decide the zone",
    "Placement.AvailabilityZoneId": "the subnets decide the zone",
    "Operator": "it marks a template that another AWS service manages",
    "SecurityGroups": "a group in a VPC takes security groups by id",
}
_READ_BY_THE_POOL = (
    "ImageId",
    "UserData",
    "InstanceType",
    "InstanceRequirements",
    "InstanceMarketOptions",
    "IamInstanceProfile",
    "TagSpecifications",
)
_EBS = {
    "VolumeSize": "sizeGiB",
    "VolumeType": "type",
    "Iops": "iops",
    "Throughput": "throughput",
    "Encrypted": "encrypted",
    "KmsKeyId": "kmsKeyId",
}


def node(data: Mapping[str, Any], image: Json, pod_device: str, leave: Leave, *, ipv6: bool) -> Json:
    """`image` is as EC2 describes it. What has no field of its own goes into `launchTemplateData`."""
    rest = copy.deepcopy({key: value for key, value in data.items() if key not in _READ_BY_THE_POOL})
    found: Json = {}
    if ipv6:
        _take(rest, "MetadataOptions.HttpProtocolIpv6")
    for path in {**_FIELDS, **_LEFT_BEHIND, **_DEFAULTS}:
        value = _take(rest, path)
        if value in (None, "", [], {}, _DEFAULTS.get(path)):
            continue
        if path in _LEFT_BEHIND:
            leave(path, _LEFT_BEHIND[path])
        else:
            _put(found, _FIELDS.get(path, f"launchTemplateData.{path}"), value)
    found |= _network(rest, leave, ipv6=ipv6) | _disks(rest, image, pod_device, leave)
    passed = found.setdefault("launchTemplateData", {})
    for key, value in rest.items():
        if value not in ({}, [], ""):
            passed[key] = passed[key] | value if key in passed else value
    return found


def _network(rest: Json, leave: Leave, *, ipv6: bool) -> Json:
    groups, public = rest.pop("SecurityGroupIds", []), None
    kept = []
    for interface in rest.pop("NetworkInterfaces", ()):
        for key in ("SubnetId", "NetworkInterfaceId"):
            if interface.pop(key, None):
                leave(f"NetworkInterfaces.{key}", "the pool's subnets decide")
        address = interface.pop("AssociatePublicIpAddress", None)
        if not interface.get("DeviceIndex") and not interface.get("NetworkCardIndex"):
            groups, public = interface.pop("Groups", groups), address
            for key in ("Ipv6AddressCount", "Ipv6Addresses") if ipv6 else ():
                interface.pop(key, None)
            usual = {"DeviceIndex": 0, "NetworkCardIndex": 0, "DeleteOnTermination": True}
            if interface.items() <= usual.items():
                continue
        kept.append(interface)
    rest["NetworkInterfaces"] = kept
    return {"securityGroups": [{"id": each} for each in sorted(groups)], "publicIP": public}


def _disks(rest: Json, image: Json, pod_device: str, leave: Leave) -> Json:
    own = {each["DeviceName"]: each["Ebs"] for each in image.get("BlockDeviceMappings", ()) if "Ebs" in each}
    given = {each["DeviceName"]: each for each in rest.pop("BlockDeviceMappings", ())}
    system = (pod_device, image.get("RootDeviceName"))
    found: Json = {"volumes": []}
    rest["BlockDeviceMappings"] = []
    for name in sorted({*given, pod_device}):
        ebs = given.get(name, {"Ebs": {}}).get("Ebs")
        more = {
            key: value
            for key, value in (ebs or {}).items()
            if key not in _EBS and (key, value) != ("DeleteOnTermination", True)
        }
        if ebs is None or (more and name not in system):
            rest["BlockDeviceMappings"].append(given[name])
            continue
        if more.pop("DeleteOnTermination", None) is False:
            leave(f"BlockDeviceMappings[{name}].Ebs.DeleteOnTermination", "a node's own disks go with it")
        if more:
            rest["BlockDeviceMappings"].append({"DeviceName": name, "Ebs": more})
        disk = _disk(own.get(name, {}), ebs)
        if name == pod_device:
            found["disk"] = disk
        else:
            found["volumes"].append({"deviceName": name, "sizeGiB": gap("the volume's size"), **disk})
    return found


def _disk(snapshot: Json, given: Json) -> Json:
    """The volume as it launches, with EC2's defaults written out where they differ from nodeyard's."""
    inherited = {key: snapshot[key] for key in ("VolumeSize", "VolumeType", "Encrypted") if key in snapshot}
    ebs: Json = {"VolumeType": "gp2", "Encrypted": False} | inherited | given
    ebs["Encrypted"] |= bool(snapshot.get("Encrypted") or ebs.get("KmsKeyId"))
    usual: Json = {"VolumeType": "gp3", "Encrypted": True}
    usual |= {"Iops": 3000, "Throughput": 125} if ebs["VolumeType"] == "gp3" else {}
    return {name: ebs[key] for key, name in _EBS.items() if key in ebs and ebs[key] != usual.get(key)}


def _take(tree: Json, path: str) -> Any:
    """Remove a value, and any branch that this leaves empty."""
    key, _, below = path.partition(".")
    if not below:
        return tree.pop(key, None)
    value = _take(tree.get(key, {}), below)
    if tree.get(key) == {}:
        del tree[key]
    return value


def _put(tree: Json, path: str, value: Any) -> None:
    *branches, leaf = path.split(".")
    for key in branches:
        tree = tree.setdefault(key, {})
    tree[leaf] = value
