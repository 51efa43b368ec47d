"""AWS's replies as the model's frozen data, with lists in a stable order."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from nodeyard.aws import failures
from nodeyard.aws.client import Json
from nodeyard.model.facts import (
    Abilities,
    Accelerator,
    ControlPlane,
    Image,
    InstanceType,
    PlacementGroup,
    Reservation,
)
from nodeyard.model.resources import (
    EKS_EFFECTS,
    GroupState,
    Instance,
    LaunchAttempt,
    LaunchFailure,
    LaunchTemplate,
    NodeGroup,
    ScalingGroup,
    TemplateRef,
    Update,
    Version,
    WarmPoolSettings,
)
from nodeyard.state.records import Succession

_NODEGROUP_STATES: dict[str, GroupState] = {
    "CREATING": "creating",
    "UPDATING": "updating",
    "DELETING": "deleting",
    "CREATE_FAILED": "failed",
    "DELETE_FAILED": "failed",
}


def tags(item: Json) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in item.get("Tags", ())}


def control_plane(item: Json) -> ControlPlane:
    vpc, network = item["resourcesVpcConfig"], item.get("kubernetesNetworkConfig", {})
    ipv6 = network.get("ipFamily") == "ipv6"
    return ControlPlane(
        name=item["name"],
        vpc_id=vpc["vpcId"],
        version=item["version"],
        endpoint=item.get("endpoint", ""),
        certificate=item.get("certificateAuthority", {}).get("data", ""),
        ip_family="ipv6" if ipv6 else "ipv4",
        service_cidr=network.get("serviceIpv6Cidr" if ipv6 else "serviceIpv4Cidr", ""),
        subnet_ids=tuple(sorted(vpc.get("subnetIds", ()))),
        security_group_id=vpc.get("clusterSecurityGroupId"),
        has_access_entries=item.get("accessConfig", {}).get("authenticationMode", "").startswith("API"),
        account=item["arn"].split(":")[4],
    )


_UNUSUAL_ACCELERATORS = ("NeuronInfo", "InferenceAcceleratorInfo", "FpgaInfo", "MediaAcceleratorInfo")


def instance_type(item: Json) -> InstanceType:
    network = item["NetworkInfo"]
    cards = {card["NetworkCardIndex"]: card for card in network.get("NetworkCards", ())}
    card: Json = cards.get(network.get("DefaultNetworkCardIndex", 0)) or network
    accelerator, count = _accelerator(item)
    gpus = item.get("GpuInfo", {}).get("Gpus", ())
    return InstanceType(
        name=item["InstanceType"],
        architecture="arm64" if "arm64" in item["ProcessorInfo"]["SupportedArchitectures"] else "x86_64",
        vcpus=item["VCpuInfo"]["DefaultVCpus"],
        memory_mib=item["MemoryInfo"]["SizeInMiB"],
        interfaces=card["MaximumNetworkInterfaces"],
        addresses_per_interface=network["Ipv4AddressesPerInterface"],
        nitro=item.get("Hypervisor") != "xen",  # bare metal has no hypervisor, and is Nitro
        enclaves=item.get("NitroEnclavesSupport") == "supported",
        accelerator=accelerator,
        accelerator_count=count,
        abilities=_abilities(item),
        gpus=sum(gpu.get("Count", 0) for gpu in gpus if gpu["Manufacturer"] in ("NVIDIA", "AMD")),
        unusual_accelerator=any(key in item for key in _UNUSUAL_ACCELERATORS)
        or any(gpu["Manufacturer"] != "NVIDIA" or not gpu.get("Count") for gpu in gpus),
        local_nvme=item.get("InstanceStorageInfo", {}).get("NvmeSupport") in ("supported", "required"),
        burstable=item.get("BurstablePerformanceSupported", False),
        current_generation=item.get("CurrentGeneration", True),
    )


def _abilities(item: Json) -> Abilities:
    network, cpus = item["NetworkInfo"], item["VCpuInfo"]
    cards = sorted(network.get("NetworkCards", ()), key=lambda card: card["NetworkCardIndex"])
    efas = network.get("EfaInfo", {}).get("MaximumEfaInterfaces")
    return Abilities(
        spot="spot" in item.get("SupportedUsageClasses", ["spot"]),
        dedicated_hosts=item.get("DedicatedHostsSupported", True),
        hibernation=item.get("HibernationSupported", True),
        ebs_optimization=item.get("EbsInfo", {}).get("EbsOptimizedSupport") != "unsupported",
        ena_express=network.get("EnaSrdSupported", True),
        sev_snp="amd-sev-snp" in item["ProcessorInfo"].get("SupportedFeatures", ()),
        needs_ena=network.get("EnaSupport") == "required",
        efa_interfaces=efas if network.get("EfaSupported", True) else 0,
        card_interfaces=tuple(card["MaximumNetworkInterfaces"] for card in cards),
        boot_modes=tuple(sorted(item.get("SupportedBootModes", ()))),
        placement_strategies=tuple(sorted(item.get("PlacementGroupInfo", {}).get("SupportedStrategies", ()))),
        core_counts=tuple(sorted(cpus.get("ValidCores", ()))),
        threads_per_core=tuple(sorted(cpus.get("ValidThreadsPerCore", ()))),
    )


def _accelerator(item: Json) -> tuple[Accelerator | None, int]:
    if gpus := [gpu for gpu in item.get("GpuInfo", {}).get("Gpus", ()) if gpu["Manufacturer"] == "NVIDIA"]:
        return "nvidia", sum(gpu.get("Count", 0) for gpu in gpus)
    devices = item.get("NeuronInfo", {}).get("NeuronDevices") or [
        device
        for device in item.get("InferenceAcceleratorInfo", {}).get("Accelerators", ())
        if device.get("Manufacturer") == "AWS"
    ]
    return ("neuron", sum(device.get("Count", 0) for device in devices)) if devices else (None, 0)


def image(item: Json) -> Image:
    return Image(
        id=item["ImageId"],
        name=item.get("Name", ""),
        architecture=item["Architecture"],
        root_device=item["RootDeviceName"],
        snapshot_gib={
            mapping["DeviceName"]: mapping["Ebs"]["VolumeSize"]
            for mapping in item.get("BlockDeviceMappings", ())
            if "VolumeSize" in mapping.get("Ebs", {})
        },
        windows=item.get("Platform", "").lower() == "windows",
        boot_mode=item.get("BootMode", ""),
        ena=item.get("EnaSupport", True),
        public=item.get("Public", False),
        owner=item.get("OwnerId", ""),
        created_at=datetime.fromisoformat(item["CreationDate"]).timestamp() if "CreationDate" in item else 0,
        deprecated_at=datetime.fromisoformat(item["DeprecationTime"])
        if item.get("DeprecationTime")
        else None,
    )


def placement_group(item: Json) -> PlacementGroup:
    across_racks = item.get("Strategy") == "spread" and item.get("SpreadLevel", "rack") == "rack"
    return PlacementGroup(item.get("Strategy", ""), 7 if across_racks else None)


def reservation(item: Json) -> Reservation:
    return Reservation(
        instance_type=item["InstanceType"],
        zone=item["AvailabilityZone"],
        platform=item["InstancePlatform"],
        tenancy=item.get("Tenancy", "default"),
        state=item["State"],
        is_block=item.get("ReservationType") == "capacity-block",
        size=item.get("TotalInstanceCount", 0),
        starts_at=item["StartDate"].timestamp() if "StartDate" in item else 0,
        ends_at=item["EndDate"].timestamp() if "EndDate" in item else None,
    )


def version(item: Json) -> Version:
    return Version(
        template_id=item["LaunchTemplateId"],
        number=item["VersionNumber"],
        description=item.get("VersionDescription", ""),
        created_at=item["CreateTime"].timestamp(),
        data=item.get("LaunchTemplateData", {}),
        default=item.get("DefaultVersion", False),
    )


def template(item: Json, newest: Version) -> LaunchTemplate:
    return LaunchTemplate(
        item["LaunchTemplateId"], item["LaunchTemplateName"], tags(item), item["DefaultVersionNumber"], newest
    )


def template_ref(item: Json | None) -> TemplateRef | None:
    return TemplateRef(item["LaunchTemplateId"], item.get("Version") or "$Default") if item else None


def launch_source(item: Json) -> TemplateRef | None:
    """The template of a group or of a refresh's desired configuration, mixed or not."""
    mixed = item.get("MixedInstancesPolicy", {}).get("LaunchTemplate", {})
    return template_ref(mixed.get("LaunchTemplateSpecification") or item.get("LaunchTemplate"))


def instance(item: Json) -> Instance:
    found = tags(item)
    template_id = found.get("aws:ec2launchtemplate:id")
    # Persistent volumes and the CNI's interfaces are attached too, and are not nodeyard's to tag.
    volumes = [
        mapping["Ebs"]["VolumeId"]
        for mapping in item.get("BlockDeviceMappings", ())
        if mapping.get("Ebs", {}).get("DeleteOnTermination")
    ]
    interfaces = [
        interface["NetworkInterfaceId"]
        for interface in item.get("NetworkInterfaces", ())
        if interface.get("Attachment", {}).get("DeviceIndex") == 0
    ]
    reason = item.get("StateReason", {})
    return Instance(
        id=item["InstanceId"],
        state=item["State"]["Name"],
        type=item["InstanceType"],
        zone=item["Placement"]["AvailabilityZone"],
        launched_at=item["LaunchTime"].timestamp(),
        template=TemplateRef(template_id, found["aws:ec2launchtemplate:version"]) if template_id else None,
        subnet_id=item.get("SubnetId", ""),
        host_name=item.get("PrivateDnsName", "").partition(".")[0],
        spot=item.get("InstanceLifecycle") == "spot",
        capacity_block=item.get("CapacityReservationId")
        if item.get("InstanceLifecycle") == "capacity-block"
        else None,
        image_id=item.get("ImageId", ""),
        profile_arn=item.get("IamInstanceProfile", {}).get("Arn", ""),
        tags=found,
        metadata_options=item.get("MetadataOptions", {}),
        attachments=tuple(sorted(volumes + interfaces)),
        succeeds=Succession.in_token(item.get("ClientToken", "")),
        state_reason=_state_reason(reason.get("Code", ""), reason.get("Message", "")),
    )


def _state_reason(code: str, message: str) -> str:
    return message if message.startswith(code) else f"{code}: {message}"


def group_member(item: Json, listed: Instance | None, now: float) -> Instance:
    """A group knows of a launch or a termination before EC2's listing does."""
    lifecycle = item["LifecycleState"].removeprefix("Warmed:")
    member = listed or Instance(
        id=item["InstanceId"],
        state="running",
        type=item.get("InstanceType", ""),
        zone=item["AvailabilityZone"],
        launched_at=now,
        listed=False,
    )
    state, held = member.state, lifecycle == "Terminating:Wait"
    if lifecycle.startswith("Terminat") and not held:
        state = "shutting-down"
    elif lifecycle.startswith("Pending") and not member.dead:
        state = "pending"
    return replace(
        member,
        state=state,
        template=member.template or template_ref(item.get("LaunchTemplate")),
        held=held,
        bound_for_hooks=lifecycle == "Terminating" and not member.dead,
        launch_configuration=item.get("LaunchConfigurationName"),
        protected_from_scale_in=item.get("ProtectedFromScaleIn", False),
    )


def scaling_group(item: Json, instances: Mapping[str, Instance], now: float) -> ScalingGroup:
    policy = item.get("MixedInstancesPolicy", {})
    overrides = policy.get("LaunchTemplate", {}).get("Overrides", ())
    members = [
        group_member(member, instances.get(member["InstanceId"]), now)
        for member in item.get("Instances", ())
        if not member["LifecycleState"].endswith(("Standby", "Detaching", "Detached"))
    ]
    protection = item.get("DeletionProtection")
    return ScalingGroup(
        name=item["AutoScalingGroupName"],
        state="deleting" if item.get("Status") else "active",
        created_at=item["CreatedTime"].timestamp(),
        minimum=item["MinSize"],
        maximum=item["MaxSize"],
        desired=item["DesiredCapacity"],
        tags=tags(item),
        template=launch_source(item),
        instances=tuple(sorted(members, key=lambda member: member.id)),
        instance_types=tuple(each["InstanceType"] for each in overrides if "InstanceType" in each),
        subnet_ids=tuple(sorted(filter(None, item.get("VPCZoneIdentifier", "").replace(" ", "").split(",")))),
        target_group_arns=tuple(sorted(item.get("TargetGroupARNs", ()))),
        launch_configuration=item.get("LaunchConfigurationName"),
        distribution=policy.get("InstancesDistribution", {}) if policy else None,
        override_templates=tuple(
            ref for each in overrides if (ref := template_ref(each.get("LaunchTemplateSpecification")))
        ),
        weighted=item.get("DesiredCapacityType", "units") != "units"
        or any(each.get("WeightedCapacity", "1") != "1" for each in overrides),
        by_requirements=any("InstanceRequirements" in each for each in overrides),
        propagated=frozenset(tag["Key"] for tag in item.get("Tags", ()) if tag.get("PropagateAtLaunch")),
        suspended=frozenset(each["ProcessName"] for each in item.get("SuspendedProcesses", ())),
        deletion_protection=None if protection == "none" else protection,
        termination_policies=tuple(item.get("TerminationPolicies") or ["Default"]),
        capacity_rebalance=item.get("CapacityRebalance", False),
        load_balancer_names=tuple(sorted(item.get("LoadBalancerNames", ()))),
        standby=tuple(
            each["InstanceId"]
            for each in item.get("Instances", ())
            if each["LifecycleState"].endswith("Standby")
        ),
        warm_pool=_warm_pool(item.get("WarmPoolConfiguration")),
    )


def _warm_pool(item: Json | None) -> WarmPoolSettings | None:
    if not item:
        return None
    most = item.get("MaxGroupPreparedCapacity", -1)
    return WarmPoolSettings(
        minimum=item.get("MinSize", 0),
        maximum=None if most < 0 else most,
        state=item.get("PoolState", "Stopped"),
        reuses=item.get("InstanceReusePolicy", {}).get("ReuseOnScaleIn", False),
        deleting=item.get("Status") == "PendingDelete",
    )


def _eks_warm_pool(config: Json, backing: ScalingGroup | None) -> WarmPoolSettings | None:
    """The backing group shows for how long one that EKS has given up is still there."""
    if not config.get("enabled"):
        left = backing.warm_pool if backing else None
        return left if left and left.deleting else None
    most = config.get("maxGroupPreparedCapacity", -1)
    return WarmPoolSettings(
        minimum=config.get("minSize", 0),
        maximum=None if most < 0 else most,
        state=config.get("poolState", "STOPPED").title(),
        reuses=config.get("reuseOnScaleIn", False),
    )


def launch_attempt(activity: Json) -> LaunchAttempt:
    instance_id = re.search(r"\bi-[0-9a-f]+\b", activity["Description"])
    failed = activity["StatusCode"] in ("Failed", "Cancelled")
    message = activity.get("StatusMessage", "no reason was given")
    return LaunchAttempt(
        at=activity["StartTime"].timestamp(),
        instance_id=instance_id[0] if instance_id else None,
        ended=failed or activity["StatusCode"] == "Successful",
        failure=LaunchFailure(message, failures.is_shortage(message)) if failed else None,
    )


def backing_name(item: Json) -> str | None:
    return next((each["name"] for each in item.get("resources", {}).get("autoScalingGroups", ())), None)


def nodegroup_template(item: Json) -> TemplateRef | None:
    found = item.get("launchTemplate")
    return TemplateRef(found["id"], found["version"]) if found else None


def nodegroup(item: Json, backing: ScalingGroup | None, last_update: Update | None) -> NodeGroup:
    scaling, issues = item["scalingConfig"], item.get("health", {}).get("issues", ())
    effects = {eks: ours for ours, eks in EKS_EFFECTS.items()}
    updating = last_update is not None and last_update.status == "InProgress"
    state = _NODEGROUP_STATES.get(item["status"], "updating" if updating else "active")
    return NodeGroup(
        name=item["nodegroupName"],
        arn=item["nodegroupArn"],
        state=state,
        created_at=item["createdAt"].timestamp(),
        modified_at=item["modifiedAt"].timestamp(),
        minimum=scaling["minSize"],
        maximum=scaling["maxSize"],
        # Cluster Autoscaler and a drained removal change the backing group, and EKS follows late.
        desired=backing.desired if backing and state == "active" else scaling["desiredSize"],
        tags=item.get("tags", {}),
        template=nodegroup_template(item),
        instances=backing.instances if backing else (),
        instance_types=tuple(item.get("instanceTypes") or ()),
        subnet_ids=tuple(sorted(item["subnets"])),
        target_group_arns=backing.target_group_arns if backing else (),
        load_balancer_names=backing.load_balancer_names if backing else (),
        standby=backing.standby if backing else (),
        suspended=backing.suspended if backing else frozenset(),
        deletion_protection=backing.deletion_protection if backing else None,
        role_arn=item["nodeRole"],
        capacity_type=item.get("capacityType", "ON_DEMAND"),
        ami_type=item.get("amiType", "CUSTOM"),
        version=item.get("version", ""),
        release=item.get("releaseVersion", ""),
        labels=item.get("labels") or {},
        taints=frozenset(
            (taint["key"], taint.get("value", ""), effects[taint["effect"]])
            for taint in item.get("taints", ())
        ),
        update_config=item.get("updateConfig", {}),
        repair_config=item.get("nodeRepairConfig", {}),
        warm_pool_config=item.get("warmPoolConfig", {}),
        warm_pool=_eks_warm_pool(item.get("warmPoolConfig", {}), backing),
        disk_gib=item.get("diskSize"),
        key_name=item.get("remoteAccess", {}).get("ec2SshKey"),
        issues=tuple(
            _issue(issue["code"], issue.get("message", ""), issue.get("resourceIds", ())) for issue in issues
        ),
        has_shortage=any(failures.is_shortage(each.get("message", ""), each["code"]) for each in issues),
        update=last_update,
        backing=backing,
    )


def update(item: Json) -> Update:
    errors = tuple(
        _issue(error["errorCode"], error.get("errorMessage", ""), error.get("resourceIds", ()))
        for error in item.get("errors", ())
    )
    nodes_failed = any(
        error["errorCode"] == "NodeCreationFailure"
        and not failures.is_shortage(error.get("errorMessage", ""), error["errorCode"])
        for error in item.get("errors", ())
    )
    params = {each.get("type"): each.get("value", "") for each in item.get("params", ())}
    return Update(
        item["id"],
        item["type"],
        item["status"],
        errors,
        nodes_failed,
        item["createdAt"].timestamp(),
        version=params.get("Version", ""),
        release=params.get("ReleaseVersion", ""),
        template_version=params.get("LaunchTemplateVersion", ""),
    )


def _issue(code: str, message: str, resources: list[str]) -> str:
    return f"{code}: {message}" + (f" ({', '.join(sorted(resources))})" if resources else "")
