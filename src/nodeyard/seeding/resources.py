"""The resources that take one call to find and one to create."""

import json
import re

from nodeyard.errors import NodeyardError
from nodeyard.seeding.client import ID_TAG, tag_list, tag_specifications
from nodeyard.seeding.site import Site
from nodeyard.spec import Pool

_KEY_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|mrk-[0-9a-f]{32}")


def key_pair(site: Site, name: str) -> None:
    if not site.aws.read("ec2", "describe_key_pairs", KeyNames=[name]):
        site.aws.write("ec2", "create_key_pair", KeyName=name, KeyType="ed25519")
        site.record("key pair", name)


def placement_group(site: Site, name: str) -> None:
    if not site.aws.read("ec2", "describe_placement_groups", GroupNames=[name]):
        # Of the strategies, only this one takes any number of instances in several zones.
        site.aws.write(
            "ec2", "create_placement_group", GroupName=name, Strategy="partition", PartitionCount=2
        )
        site.record("placement group", name)


def reservation(site: Site, pool: Pool, reservation_id: str, zone: str) -> None:
    if site.aws.read("ec2", "describe_capacity_reservations", CapacityReservationIds=[reservation_id]):
        return
    if pool.capacity_block:
        _capacity_block(site, pool, reservation_id, zone)
    else:
        site.aws.write(
            "ec2",
            "create_capacity_reservation",
            InstanceType=pool.instance_types[0],
            InstancePlatform="Windows" if pool.is_windows else "Linux/UNIX",
            InstanceCount=max(1, pool.spec.size.max),
            InstanceMatchCriteria="targeted",
            AvailabilityZone=zone,
            TagSpecifications=tag_specifications("capacity-reservation", {ID_TAG: reservation_id}),
        )
        site.record("capacity reservation", reservation_id, f"{pool.instance_types[0]}, {zone}")


def _capacity_block(site: Site, pool: Pool, block_id: str, zone: str) -> None:
    kind = pool.instance_types[0]
    wanted = {"InstanceType": kind, "InstanceCount": pool.spec.size.max + 1, "CapacityDurationHours": 24}
    offerings = site.aws.read("ec2", "describe_capacity_block_offerings", **wanted)["CapacityBlockOfferings"]
    if not (offering := next((each for each in offerings if each["AvailabilityZone"] == zone), None)):
        raise NodeyardError(f"the sandbox does not offer {kind} in {zone}")
    site.aws.write(
        "ec2",
        "purchase_capacity_block",
        CapacityBlockOfferingId=offering["CapacityBlockOfferingId"],
        InstancePlatform="Linux/UNIX",
        TagSpecifications=tag_specifications("capacity-reservation", {ID_TAG: block_id}),
    )
    site.record("capacity block", block_id, f"{kind}, {zone}, for a day from now")


def target_group(site: Site, arn: str, vpc: str) -> None:
    if site.client_for(arn) is not site.aws:
        raise NodeyardError(f"{arn} is not in the cluster's account and Region")
    if not site.aws.read("elbv2", "describe_target_groups", TargetGroupArns=[arn]):
        site.aws.write(
            "elbv2",
            "create_target_group",
            Name=arn.split("/")[1],
            Protocol="HTTP",
            Port=80,
            VpcId=vpc,
            TargetType="instance",
            Tags=tag_list({ID_TAG: arn}),
        )
        site.record("target group", arn)


def queue(site: Site, name: str) -> None:
    if not site.aws.read("sqs", "get_queue_url", QueueName=name):
        site.aws.write("sqs", "create_queue", QueueName=name)
        site.record("queue", name)


def kms_keys_of(pool: Pool) -> list[str]:
    mappings = pool.node.launch_template_data.get("BlockDeviceMappings", ())
    named = [disk.kms_key_id for disk in (pool.node.disk, *pool.node.volumes)]
    named += [mapping.get("Ebs", {}).get("KmsKeyId") for mapping in mappings]
    return list(dict.fromkeys(filter(None, named)))


def kms_key(site: Site, reference: str) -> None:
    """A key by its id, its alias, or the ARN of either. Its policy lets Auto Scaling use it."""
    aws = site.client_for(reference)
    name = reference.split(":", 5)[-1].removeprefix("key/")
    is_alias = name.startswith("alias/")
    if not (is_alias or _KEY_ID.fullmatch(name)):
        raise NodeyardError(f"{reference} is not a KMS key's id, alias or ARN")
    if name.startswith("alias/aws/") or aws.read("kms", "describe_key", KeyId=name):
        return  # AWS creates its own keys when they are first used.
    account = f"arn:{site.partition}:iam::{site.account}"
    users = [
        f"{account}:root",
        f"{account}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling",
    ]
    statement = {"Effect": "Allow", "Principal": {"AWS": users}, "Action": "kms:*", "Resource": "*"}
    key = aws.write(
        "kms",
        "create_key",
        Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
        Tags=[] if is_alias else [{"TagKey": ID_TAG, "TagValue": name}],
    )["KeyMetadata"]
    if is_alias:
        aws.write("kms", "create_alias", AliasName=name, TargetKeyId=key["KeyId"])
    site.record("KMS key", reference, by=aws)
