"""`sandbox seed`: after it, a spec applies, the next plan is empty, and a second run creates nothing."""

import pytest

from tests.support.yard import POOL_TYPES, tags_of

KEY = "1234abcd-12ab-34cd-56ef-1234567890ab"
IMAGE = "ami-0aaaaaaaaaaaaaaa1"
TARGET_GROUP = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/web/0123456789abcdef"


@pytest.fixture
def shop(yard):
    """A yard whose cluster and Region the sandbox has never heard of."""
    yard.cluster_name, yard.cluster = "shop", {"region": "eu-west-1"}
    return yard


def seed(yard, **options):
    return yard.cli("sandbox", "seed", yard.write(), "-o", "json", **options).json


def kinds(seeded):
    return {each["kind"] for each in seeded["created"]}


def seeds_and_applies(yard):
    seeded = seed(yard)
    yard.apply()
    writes = len(yard.writes())
    assert seed(yard)["created"] == []
    assert len(yard.writes()) == writes
    return seeded


def instances(aws, region="eu-west-1"):
    found = aws.client("ec2", region).describe_instances()["Reservations"]
    return [each for group in found for each in group["Instances"] if each["State"]["Name"] != "terminated"]


def version(aws):
    return aws.client("eks", "eu-west-1").describe_cluster(name="shop")["cluster"]["version"]


def test_everything_that_a_spec_can_name_is_created_and_passes_the_doctor(shop, aws):
    shop.cluster["interruptionQueue"] = "notices"
    shop.pool(
        subnets=[{"id": "subnet-0a1"}, {"name": "private-b"}, {"tags": {"tier": "apps", "team": "*"}}],
        targetGroupARNs=[TARGET_GROUP],
        template={
            "role": "arn:aws:iam::123456789012:role/nodes/web",
            "instanceProfile": "arn:aws:iam::123456789012:instance-profile/nodes/web-profile",
            "ami": {"id": IMAGE},
            "securityGroups": [
                {"id": "sg-1"},
                {"name": "web"},
                {"tags": {"aws:cloudformation:stack-name": "a"}},
            ],
            "keyName": "me",
            "placement": {"groupName": "racks"},
            "capacityReservation": {"id": "cr-0123456789abcdef0"},
            "disk": {"kmsKeyId": f"arn:aws:kms:eu-west-1:123456789012:key/{KEY}"},
            "volumes": [{"deviceName": "/dev/xvdc", "sizeGiB": 5, "kmsKeyId": "alias/data"}],
            "launchTemplateData": {"NetworkInterfaces": [{"DeviceIndex": 1, "Groups": ["sg-2"]}]},
        },
    )
    shop.pool("Managed", "managed", subnets=[{"name": "public-a"}], template={"publicIP": True})
    shop.pool("Machines", "machines", template={"role": None, "instanceProfile": "batch"})

    seeded = seeds_and_applies(shop)

    assert kinds(seeded) >= {"EKS cluster", "VPC", "subnet", "role", "KMS key", "queue", "target group"}
    web = [each for each in instances(aws) if tags_of(each)["nodeyard:pool"] == "web"]
    assert [(each["ImageId"], each["KeyName"]) for each in web] == [(IMAGE, "me")] * 2
    ec2 = aws.client("ec2", "eu-west-1")
    assert ec2.describe_capacity_reservations()["CapacityReservations"][0]["InstanceType"] == "m5.large"
    assert aws.client("sqs", "eu-west-1").get_queue_url(QueueName="notices")
    findings = shop.run("doctor", "--no-kubernetes", "-o", "json", status=None).json["findings"]
    assert [each for each in findings if each["status"] in ("failed", "unchecked")] == []


def test_a_spec_that_the_sandbox_already_serves_gets_nothing(yard):
    yard.pool(template={"keyName": "ops"})
    assert "has all that the spec names" in yard.cli("sandbox", "seed", yard.write()).out
    assert yard.writes() == []


def test_an_existing_cluster_gets_only_what_it_lacks_in_its_own_vpc(yard):
    yard.cluster_name = "ipv6"
    yard.pool(subnets=[{"tags": {"tier": "private"}}, {"id": "subnet-0a1"}])
    assert [(each["kind"], each["name"]) for each in seeds_and_applies(yard)["created"]] == [
        ("subnet", "subnet-0a1")
    ]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "1.33"),
        ({"template": {"ami": {"family": "AL2"}}}, "1.32"),
        ({"type": "AutoScaling", "template": {"ami": {"family": "Windows2025"}}}, "1.35"),
        ({"template": {"ami": {"release": "1.30.4-20240917"}}}, "1.30"),
        ({"template": {"ami": {"family": "Bottlerocket", "release": "1.20.3"}}}, "1.33"),
        ({"template": {"ami": {"family": "Ubuntu", "osVersion": "20.04", "release": "20240105.1"}}}, "1.29"),
        ({"kubernetesVersion": "1.36"}, "1.36"),
    ],
    ids=str,
)
def test_the_cluster_gets_a_version_that_has_the_pools_image(shop, aws, settings, expected):
    shop.pool(**{"type": "Managed", **settings})
    seeds_and_applies(shop)
    assert version(aws) == expected


def test_an_old_release_does_not_become_the_recommended_one(yard, aws):
    name = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/x86_64/standard/recommended/image_id"
    before = aws.ssm.get_parameter(Name=name)["Parameter"]["Value"]
    yard.pool(template={"ami": {"release": "20250601"}})
    assert kinds(seeds_and_applies(yard)) == {"public image"}
    assert aws.ssm.get_parameter(Name=name)["Parameter"]["Value"] == before
    assert before not in {each["ImageId"] for each in yard.instances()}


@pytest.mark.parametrize(
    ("ami", "instance_type"),
    [
        ({"ssmParameter": "/images/arm"}, "m6g.large"),
        ({"ssmParameter": "golden:3", "family": "Bottlerocket"}, "m5.large"),
        ({"ssmParameter": "/images/node:stable"}, "m5.large"),
        ({"ssmParameter": "arn:aws:ssm:us-east-1:999999999999:parameter/shared/node"}, "m5.large"),
        ({"ssmParameter": "/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-6.1-x86_64"}, "m5.large"),
        ({"id": IMAGE, "family": "Windows2022"}, "m5.large"),
    ],
    ids=str,
)
def test_an_own_image_suits_the_pool(yard, ami, instance_type):
    yard.pool(instanceTypes=[instance_type], template={"ami": ami, "role": "own"})
    (image,) = [each["name"] for each in seeds_and_applies(yard)["created"] if each["kind"] == "image"]
    assert {each["ImageId"] for each in yard.instances()} == {image}


@pytest.mark.parametrize("instance_type", ["i3.metal", "g4ad.xlarge", "p3.2xlarge"])
def test_real_types_that_moto_leaves_out_launch(yard, instance_type):
    yard.pool(instanceTypes=[instance_type])
    yard.apply()
    assert {each["InstanceType"] for each in yard.instances()} == {instance_type}


@pytest.mark.parametrize(
    ("pool_type", "template"),
    [("Managed", {}), ("Managed", {"ami": {"id": IMAGE}}), ("AutoScaling", {})],
    ids=str,
)
def test_a_group_to_adopt_is_created_and_its_nodes_are_kept(shop, aws, clock, pool_type, template):
    taints = [{"key": "team", "effect": "NoSchedule"}]
    shop.pool(pool_type, adopt={"name": "old-workers"}, taints=taints, template=template)
    seed(shop)
    clock.sleep(5)
    before = {each["InstanceId"] for each in instances(aws)}

    seeds_and_applies(shop)

    assert len(before) == 2
    assert {each["InstanceId"] for each in instances(aws)} == before


def test_an_adopted_group_that_was_replaced_is_not_created_again(yard):
    yard.pool("Managed", adopt={"name": "old-workers"})
    seeds_and_applies(yard)
    yard.edit(instanceTypes=["c5.large"])
    yard.apply()
    assert "old-workers" not in [each["nodegroupName"] for each in yard.nodegroups()]
    assert seed(yard)["created"] == []


def test_a_machines_pool_gets_a_detached_template_to_adopt(yard):
    yard.pool("Machines")
    yard.apply()
    name = yard.templates()[0]["LaunchTemplateName"]
    yard.sandbox.reset()
    yard.edit(adopt={"name": name})
    assert kinds(seeds_and_applies(yard)) == {"launch template"}


@pytest.mark.parametrize("region", ["cn-north-1", "us-test-1"])
def test_a_self_managed_cluster_gets_its_vpc_in_any_region(shop, aws, region):
    shop.cluster = {"region": region, "selfManaged": {"vpcId": "vpc-12345678"}}
    custom = {"ami": {"family": "Custom", "id": IMAGE}, "bootstrap": {"userData": "#!/bin/sh\n"}}
    shop.pool(subnets=[{"tags": {"Name": f"{region}b.shop"}}], template=custom)
    said = shop.cli("sandbox", "seed", shop.write())
    assert ("is not a known AWS Region" in said.err) == (region == "us-test-1")
    seeds_and_applies(shop)
    places = {(each["VpcId"], each["Placement"]["AvailabilityZone"]) for each in instances(aws, region)}
    assert places == {("vpc-12345678", f"{region}b")}


@pytest.mark.parametrize("pool_type", POOL_TYPES)
def test_a_cluster_behind_a_role_is_created_in_that_roles_account(shop, aws, pool_type):
    shop.cluster |= {"accountId": "111122223333", "assumeRoleARN": "arn:aws:iam::111122223333:role/deploy"}
    shop.pool(pool_type)
    assert {each["account"] for each in seeds_and_applies(shop)["created"]} == {"111122223333"}
    assert instances(aws) == []


def test_two_clusters_that_name_one_subnet_share_its_vpc(shop):
    shop.pool(subnets=[{"id": "subnet-0a1"}])
    seed(shop)
    shop.cluster_name = "outlet"
    assert "VPC" not in kinds(seeds_and_applies(shop))


@pytest.mark.parametrize(
    ("settings", "field", "cause"),
    [
        ({"instanceTypes": ["m5.small"]}, "instanceTypes[0]", "has no instance type m5.small"),
        ({"template": {"ami": {"release": "20259999"}}}, "template.ami", "AWS publishes no image"),
        ({"template": {"disk": {"kmsKeyId": "my key"}}}, "template", "is not a KMS key's id, alias or ARN"),
        ({"template": {"instanceProfile": "staging-node"}}, "template.instanceProfile", "another role"),
        (
            {"template": {"role": "arn:aws:iam::123456789012:role/x/demo-node"}},
            "template.role",
            "has its name",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_created_is_named_and_the_rest_is_created(yard, settings, field, cause):
    yard.pool(**settings)
    yard.pool(name="other", template={"keyName": "me"})
    seeded = seed(yard, status=1)
    (problem,) = seeded["problems"]
    assert f"spec.{field}: pool web" in problem
    assert cause in problem
    assert kinds(seeded) == {"key pair"}


def test_a_type_that_the_region_does_not_offer_gets_a_warning(shop):
    shop.cluster["region"] = "eu-north-1"
    shop.pool(instanceTypes=["m5.large", "m3.large"])
    assert "AWS does not offer m3.large in eu-north-1" in shop.cli("sandbox", "seed", shop.write()).err


def test_a_region_with_no_listed_offerings_offers_what_it_launches(shop):
    shop.cluster["region"] = "us-gov-west-1"
    shop.pool()
    assert shop.cli("sandbox", "seed", shop.write()).err == ""
    assert "each instance type is offered in each zone" in shop.run("doctor", "--no-kubernetes", "-v").out


@pytest.mark.parametrize(
    ("pool_type", "wanted", "advice"),
    [
        ("AutoScaling", "1.34", "sandbox upgrade"),
        ("Managed", "1.32", "use another name"),
        ("AutoScaling", "1.32", None),
        ("Managed", "1.33", None),
    ],
)
def test_a_cluster_that_stays_at_an_unsuitable_version_gets_a_warning(yard, pool_type, wanted, advice):
    yard.cluster["kubernetesVersion"] = wanted
    yard.pool(pool_type)
    said = yard.cli("sandbox", "seed", yard.write()).err
    assert f"stays at Kubernetes 1.33, not {wanted}" in said and advice in said if advice else said == ""
    yard.run("plan", status=2 if advice else 0)


def test_an_id_in_another_vpc_is_refused(yard, aws):
    default = aws.ec2.describe_subnets(Filters=[{"Name": "default-for-az", "Values": ["true"]}])["Subnets"][0]
    yard.pool(subnets=[{"id": default["SubnetId"]}])
    assert f"is in {default['VpcId']}, but the cluster is in" in seed(yard, status=1)["problems"][0]


@pytest.mark.parametrize("operation", ["CreateCluster", "CreateNatGateway", "AddRoleToInstanceProfile"])
def test_a_run_that_failed_midway_is_finished_by_the_next(shop, aws, operation):
    shop.pool()
    shop.sandbox.inject("error", operation=operation, code="AccessDenied", times=1)
    assert "AccessDenied" in seed(shop, status=1)["problems"][0]
    assert "VPC" not in kinds(seeds_and_applies(shop))


@pytest.mark.parametrize("pool_type", POOL_TYPES)
def test_a_minor_upgrade_can_be_rehearsed(shop, aws, pool_type):
    shop.cluster["kubernetesVersion"] = "1.33"
    shop.pool(pool_type)
    seeds_and_applies(shop)
    shop.cluster["kubernetesVersion"] = "1.34"
    assert "upgrade the control plane first" in shop.run("plan", status=2).err
    assert seed(shop)["created"] == []

    assert "from Kubernetes 1.33 to 1.34" in shop.cli("sandbox", "upgrade", shop.write()).out
    shop.apply()

    shop.clock.sleep(5)
    ids = [each["ImageId"] for each in instances(aws)]
    (image,) = aws.client("ec2", "eu-west-1").describe_images(ImageIds=ids)["Images"]
    assert (len(ids), version(aws)) == (2, "1.34")
    assert "-1.34-" in image["Name"]


def test_an_upgrade_needs_the_cluster(shop):
    shop.pool()
    assert "has no EKS cluster shop" in shop.cli("sandbox", "upgrade", shop.write(), status=1).err
