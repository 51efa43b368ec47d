"""Groups that other tools made: making more of them in the sandbox, and looking at what they run."""

import base64
import json

from nodeyard.sandbox.default_account import CUSTOM_IMAGE

_UNIQUE = (
    "InstanceId",
    "LaunchTime",
    "ClientToken",
    "PrivateDnsName",
    "PrivateIpAddress",
    "Tags",
    "SubnetId",
)


def group(aws, name):
    (found,) = aws.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=[name])["AutoScalingGroups"]
    return found


def nodegroup(aws, name):
    return aws.eks.describe_nodegroup(clusterName="demo", nodegroupName=name)["nodegroup"]


def backing(aws, name):
    return nodegroup(aws, name)["resources"]["autoScalingGroups"][0]["name"]


def members(aws, name):
    return {each["InstanceId"] for each in group(aws, name)["Instances"]}


def running(sandbox):
    """Every instance in the account."""
    return {each.id for each in sandbox.machines() if each.state in ("pending", "running")}


def subnets(aws):
    return group(aws, "legacy-template")["VPCZoneIdentifier"]


def configuration(aws, name):
    found = aws.autoscaling.describe_launch_configurations(LaunchConfigurationNames=[name])
    return next(iter(found["LaunchConfigurations"]), None)


def template_data(aws, name, version="1"):
    found = aws.ec2.describe_launch_template_versions(LaunchTemplateName=name, Versions=[version])
    return found["LaunchTemplateVersions"][0]["LaunchTemplateData"]


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def add_group(aws, name, *, nodes=1, tags=None, **settings):
    own = {"kubernetes.io/cluster/demo": "owned"} if tags is None else tags
    aws.autoscaling.create_auto_scaling_group(
        AutoScalingGroupName=name,
        MinSize=0,
        MaxSize=5,
        DesiredCapacity=nodes,
        Tags=[{"Key": key, "Value": value, "PropagateAtLaunch": True} for key, value in own.items()],
        **{"VPCZoneIdentifier": settings.pop("VPCZoneIdentifier", None) or subnets(aws), **settings},
    )


def add_configuration(aws, name, **settings):
    usual = {"ImageId": CUSTOM_IMAGE, "InstanceType": "m5.large"}
    aws.autoscaling.create_launch_configuration(LaunchConfigurationName=name, **usual | settings)
    return {"LaunchConfigurationName": name}


def add_template(aws, name, **changes):
    """A copy of the seeded one. None removes a field."""
    data = template_data(aws, "legacy-template") | changes
    data = {key: value for key, value in data.items() if value is not None}
    aws.ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=data)
    return {"LaunchTemplateName": name, "Version": "1"}


def add_nodegroup(yard, name, **settings):
    like = nodegroup(yard.aws, "legacy-managed")
    yard.aws.eks.create_nodegroup(
        clusterName="demo",
        nodegroupName=name,
        nodeRole=like["nodeRole"],
        subnets=like["subnets"],
        scalingConfig={"minSize": 0, "maxSize": 3, "desiredSize": 1},
        **settings,
    )
    yard.clock.sleep(60)


def likeness(aws, instance_id):
    """An instance as EC2 shows it, with its disks, and without what no two instances share."""
    instance = aws.ec2.describe_instances(InstanceIds=[instance_id])["Reservations"][0]["Instances"][0]
    attached = {each["Ebs"]["VolumeId"]: each for each in instance["BlockDeviceMappings"]}
    disks = {}
    for volume in aws.ec2.describe_volumes(VolumeIds=list(attached))["Volumes"]:
        mapping = attached[volume["VolumeId"]]
        usual = {"Encrypted": False} | (
            {"Iops": 3000, "Throughput": 125} if volume["VolumeType"] == "gp3" else {}
        )
        keys = ("Size", "VolumeType", "Iops", "Throughput", "Encrypted", "KmsKeyId")
        disks[mapping["DeviceName"]] = {key: volume.get(key, usual.get(key)) for key in keys}
        disks[mapping["DeviceName"]]["deleted"] = mapping["Ebs"]["DeleteOnTermination"]
    like = {key: value for key, value in instance.items() if key not in _UNIQUE} | {
        "BlockDeviceMappings": disks,
        "NetworkInterfaces": len(instance["NetworkInterfaces"]),
        "PublicIpAddress": "PublicIpAddress" in instance,
        "Placement": instance["Placement"] | {"AvailabilityZone": None},
        "SecurityGroups": sorted(each["GroupId"] for each in instance["SecurityGroups"]),
    }
    return json.loads(json.dumps(like, default=str))


def add_extras(aws, name):
    """What nodeyard does not model."""
    named = {"AutoScalingGroupName": name}
    aws.autoscaling.put_lifecycle_hook(
        LifecycleHookName="drain", LifecycleTransition="autoscaling:EC2_INSTANCE_TERMINATING", **named
    )
    aws.autoscaling.put_warm_pool(MinSize=1, **named)
    aws.autoscaling.put_scaling_policy(
        PolicyName="more", AdjustmentType="ChangeInCapacity", ScalingAdjustment=1, **named
    )
    aws.autoscaling.update_auto_scaling_group(
        HealthCheckGracePeriod=77, TerminationPolicies=["OldestInstance"], MaxInstanceLifetime=604800, **named
    )


def extras(aws, name):
    named, settings = {"AutoScalingGroupName": name}, group(aws, name)
    return {
        "hooks": aws.autoscaling.describe_lifecycle_hooks(**named)["LifecycleHooks"],
        "warm pool": aws.autoscaling.describe_warm_pool(**named)["WarmPoolConfiguration"],
        "policies": aws.autoscaling.describe_policies(**named)["ScalingPolicies"],
        **{
            key: settings[key]
            for key in ("HealthCheckGracePeriod", "TerminationPolicies", "MaxInstanceLifetime")
        },
    }
