"""A probe for each open question of docs/acceptance.md. It says what it saw, and any answer is a pass."""

import json
import re
from collections.abc import Callable
from itertools import pairwise

import boto3
from botocore.exceptions import ClientError

from acceptance.pool import CommandFailed, Failed, NotProbed, Pool, Trial, expect
from acceptance.site import Json, Site
from nodeyard.template.catalog import LINES, Line

_AL2023 = LINES["AL2023_x86_64_STANDARD"]
_GROUP_LABELS = ("eks.amazonaws.com/nodegroup", "eks.amazonaws.com/nodegroup-image")


def tagging_arn(trial: Trial) -> str:
    arns = {"cluster": "arn:*:eks:*:*:cluster/*", "nodegroup": "arn:*:eks:*:*:nodegroup/*"}
    return "; ".join(
        f"with eks:TagResource denied on the {kind} ARN, a tagged node group is "
        + _apply_despite(trial.pool("Managed", 0, kind), {"Action": "eks:TagResource", "Resource": arn})
        for kind, arn in arns.items()
    )


def bound_launches(trial: Trial) -> str:
    untagged = {
        "Action": "ec2:RunInstances",
        "Resource": ["arn:*:ec2:*:*:instance/*", "arn:*:ec2:*:*:volume/*"],
        "Condition": {"StringNotEquals": {"aws:RequestTag/nodeyard:cluster": trial.site.cluster}},
    }
    groups = {"Action": "ec2:CreateFleet", "Resource": "arn:*:ec2:*:*:security-group/*"}
    node_group = _apply_despite(trial.pool("Managed", 0, "eks"), untagged)
    scaling_group = _apply_despite(trial.pool("AutoScaling", 0, "group"), untagged)
    fleet = _apply_despite(trial.pool("Machines", 1, "fleet"), groups)
    return (
        f"with untagged launches denied, a node group is {node_group} and an Auto Scaling group is "
        f"{scaling_group}; with ec2:CreateFleet denied on security groups, a fleet is {fleet}"
    )


def custom_image_labels(trial: Trial) -> str:
    pool = trial.pool("Managed", 1, ami={"family": "AL2023", "id": _newest(trial.site, _AL2023)["ImageId"]})
    pool.run("apply")
    (instance,) = pool.await_instances(1)

    def labels() -> set[str]:
        nodes = (node for node in trial.site.nodes() if node.instance_id == instance["InstanceId"])
        return {key for node in nodes for key in node.labels}

    trial.watch(lambda: labels().issuperset(_GROUP_LABELS), 5)
    found = labels()
    expect(found, "the instance is no node")
    return "the node " + " and ".join(f"{'has' if key in found else 'lacks'} {key}" for key in _GROUP_LABELS)


def stale_size(trial: Trial) -> str:
    site, pool = trial.site, trial.pool("Managed", 2)
    pool.minimum = 1
    pool.run("apply")
    expect(
        "AZRebalance" in {each["ProcessName"] for each in pool.scaling_group()["SuspendedProcesses"]},
        "nodeyard did not suspend AZRebalance",
    )
    source = pool.node_group()["launchTemplate"]
    version = _new_version(site, source["id"], source["version"])
    _terminate(site, pool.await_instances(2)[0]["InstanceId"])
    pool.await_instances(1)
    reported = pool.node_group()["scalingConfig"]["desiredSize"]
    status = _update(
        pool, "update_nodegroup_version", launchTemplate={"id": source["id"], "version": version}
    )
    site.clock.sleep(60)
    return (
        f"with its backing group shrunk from 2 to 1, EKS reported {reported}; an update with AZRebalance "
        f"suspended ended {status}, and left the backing group at {pool.scaling_group()['DesiredCapacity']}"
    )


def releases(trial: Trial) -> str:
    site, newest = trial.site, _newest(trial.site, _AL2023)
    stem = newest["Name"].rpartition("-v")[0]
    images = site.client("ec2").describe_images(
        Owners=[newest["OwnerId"]], Filters=[{"Name": "name", "Values": [f"{stem}-v*"]}]
    )["Images"]
    older = max((each["Name"] for each in images if each["Name"] < newest["Name"]), default=None)

    def create(name: str, image: str) -> str:
        release = image.rpartition("-v")[2]
        try:
            trial.pool("Managed", 0, name, ami={"family": "AL2023", "release": release}).run("apply")
        except CommandFailed as failure:
            return f"{release}, failed: {failure}"
        return f"{release}, was accepted"

    first = f"the recommended release, {create('newest', newest['Name'])}"
    return f"{first}; the one before, {create('older', older)}" if older else f"{first}; none is older"


def launch_retries(trial: Trial) -> str:
    """A version that has been deleted fails every launch, and costs nothing."""
    site, pool = trial.site, trial.pool("AutoScaling", 0)
    pool.run("apply")
    client, group = site.client("autoscaling"), pool.scaling_group()
    name, source = {"AutoScalingGroupName": group["AutoScalingGroupName"]}, group["LaunchTemplate"]
    template = {"LaunchTemplateId": source["LaunchTemplateId"]}
    version = _new_version(site, source["LaunchTemplateId"], source["Version"])
    client.update_auto_scaling_group(**name, LaunchTemplate={**template, "Version": version})
    site.client("ec2").delete_launch_template_versions(**template, Versions=[version])
    client.set_desired_capacity(**name, DesiredCapacity=1)

    def failures() -> list[float]:
        found = site.listed("autoscaling", "describe_scaling_activities", "Activities", **name)
        return sorted(each["StartTime"].timestamp() for each in found if each["StatusCode"] == "Failed")

    trial.until(failures, "a launch to fail", 5)
    trial.watch(lambda: len(failures()) > 3, 15)
    gaps = [f"{later - earlier:.0f}" for earlier, later in pairwise(failures()[:4])]
    return f"it tried again after {', '.join(gaps)} seconds" if gaps else "it did not try again in 15 minutes"


def update_strategy(trial: Trial) -> str:
    pool = trial.pool("Managed", 0)
    pool.run("apply")
    seen = []
    for config in ({"maxUnavailable": 1, "updateStrategy": "MINIMAL"}, {"maxUnavailable": 2}):
        status = _update(pool, "update_nodegroup_config", updateConfig=config)
        expect(status == "Successful", f"an update of the configuration ended {status}")
        seen.append(pool.node_group()["updateConfig"].get("updateStrategy", "unset"))
    expect(seen[0] == "MINIMAL", "EKS did not take the strategy MINIMAL")
    return f"after an updateConfig that names no strategy, the strategy is {seen[1]}"


def repeated_termination(trial: Trial) -> str:
    site, pool = trial.site, trial.pool("AutoScaling", 2)
    pool.minimum = 0
    pool.run("apply")
    instance = pool.await_instances(2)[0]["InstanceId"]
    _terminate(site, instance)
    try:
        _terminate(site, instance)
        repeat = "accepted"
    except ClientError as error:
        repeat = f"refused ({error.response['Error']['Code']})"
    site.clock.sleep(30)
    return f"the repeat was {repeat}, and the size went from 2 to {pool.scaling_group()['DesiredCapacity']}"


def configuration_metadata(trial: Trial) -> str:
    """The instance has no role and no user data, so it joins nothing."""
    site, pool, image = trial.site, trial.pool("AutoScaling", 0), _newest(trial.site, _AL2023)
    pool.run("apply")
    client = site.client("autoscaling")
    try:
        client.create_launch_configuration(
            LaunchConfigurationName=pool.name,
            ImageId=image["ImageId"],
            InstanceType=site.instance_type,
            SecurityGroups=[site.control_plane["resourcesVpcConfig"]["clusterSecurityGroupId"]],
            AssociatePublicIpAddress=False,
        )
    except client.exceptions.ClientError as error:
        if error.response["Error"]["Code"] != "UnsupportedOperation":
            raise
        raise NotProbed("AWS lets this account make no launch configuration") from error
    client.update_auto_scaling_group(
        AutoScalingGroupName=pool.scaling_group()["AutoScalingGroupName"],
        LaunchConfigurationName=pool.name,
        MinSize=1,
        DesiredCapacity=1,
    )
    options = pool.await_instances(1)[0]["MetadataOptions"]
    return (
        f"from an image whose ImdsSupport is {image.get('ImdsSupport', 'unset')}, the instance got tokens "
        f"{options['HttpTokens']} and hop limit {options['HttpPutResponseHopLimit']}"
    )


def parameters(trial: Trial) -> str:
    site, answers = trial.site, []
    version = site.control_plane["version"]
    ubuntu = next(line for line in LINES.values() if line.family == "Ubuntu" and line.serves(version))
    release_in_name = (
        (_AL2023, r"-v(\d+)$"),
        (LINES["BOTTLEROCKET_x86_64"], r"-v(\d+\.\d+\.\d+)-"),
        (ubuntu, r"-([\d.]+)$"),
    )
    for line, pattern in release_in_name:
        if not _parameter(site, line.parameters(version, None)[0]):
            answers.append(f"{line.family} has no parameter for its newest image")
        elif release := re.search(pattern, _newest(site, line)["Name"]):
            for name in filter(None, line.parameters(version, release[1])):
                verb = "has" if _parameter(site, name) else "lacks"
                answers.append(f"pinned {line.family} {verb} {name.rpartition('/')[2]}")
        else:
            answers.append(f"the name of {line.family}'s newest image shows no release")
    return f"in partition {site.partition}: {'; '.join(answers)}"


def _apply_despite(pool: Pool, denial: Json) -> str:
    """If the pool is refused, it is tried again without the denial, since the role may lack another right."""
    try:
        pool.run("apply", session=_restricted(pool.trial.site, denial))
    except CommandFailed as failure:
        try:
            pool.run("apply", session=_restricted(pool.trial.site))
        except CommandFailed as again:
            raise Failed(f"CALLER_ROLE cannot make the pool even with nothing denied: {again}") from again
        return "denied" if failure.denied else f"refused: {failure}"
    return "accepted"


def _restricted(site: Site, *denials: Json) -> boto3.Session:
    """A session policy can only take rights away, and leaves nothing in IAM to clean up."""
    if not site.caller_role:
        raise NotProbed("it needs CALLER_ROLE")
    statements = [{"Effect": "Allow", "Action": "*", "Resource": "*"}]
    statements += [{"Effect": "Deny", **each} for each in denials]
    keys = site.client("sts").assume_role(
        RoleArn=site.caller_role,
        RoleSessionName="nodeyard-acceptance",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": statements}),
    )["Credentials"]
    return boto3.Session(keys["AccessKeyId"], keys["SecretAccessKey"], keys["SessionToken"])


def _parameter(site: Site, name: str) -> str | None:
    found = site.client("ssm").get_parameters(Names=[name])["Parameters"]
    return found[0]["Value"] if found else None


def _newest(site: Site, line: Line) -> Json:
    image = _parameter(site, line.parameters(site.control_plane["version"], None)[0])
    expect(image, f"SSM names no image of {line.family}")
    found: Json = site.client("ec2").describe_images(ImageIds=[image])["Images"][0]
    return found


def _new_version(site: Site, template: str, source: str) -> str:
    made = site.client("ec2").create_launch_template_version(
        LaunchTemplateId=template,
        SourceVersion=source,
        LaunchTemplateData={"MetadataOptions": {"HttpTokens": "required", "HttpPutResponseHopLimit": 2}},
    )
    site.clock.sleep(15)  # Other services may not see it at once.
    return str(made["LaunchTemplateVersion"]["VersionNumber"])


def _terminate(site: Site, instance: str) -> None:
    site.client("autoscaling").terminate_instance_in_auto_scaling_group(
        InstanceId=instance, ShouldDecrementDesiredCapacity=True
    )


def _update(pool: Pool, operation: str, **params: object) -> str:
    """Have EKS update the node group, and return how that ended."""
    site, group = pool.trial.site, pool.node_group()["nodegroupName"]
    eks = site.client("eks")
    update = getattr(eks, operation)(clusterName=site.cluster, nodegroupName=group, **params)["update"]

    def ending() -> str | None:
        now = eks.describe_update(name=site.cluster, nodegroupName=group, updateId=update["id"])["update"]
        return None if now["status"] == "InProgress" else str(now["status"])

    status = pool.trial.until(ending, "EKS's update to end", 45)
    pool.trial.until(lambda: pool.node_group()["status"] != "UPDATING", "the node group to be at rest")
    return status


PROBES: dict[str, Callable[[Trial], str]] = {
    probe.__name__.replace("_", "-"): probe
    for probe in (
        tagging_arn,
        bound_launches,
        custom_image_labels,
        stale_size,
        releases,
        launch_retries,
        update_strategy,
        repeated_termination,
        configuration_metadata,
        parameters,
    )
}
