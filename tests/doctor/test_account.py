"""Doctor as a whole, and its checks of permissions, roles, versions, keys and quotas."""

import json

import pytest

from nodeyard.doctor.examination import CHECKS
from tests.support.yard import POOL_TYPES

ROLE = "arn:aws:iam::123456789012:role/demo-node"


def test_a_sound_account_passes_every_check_before_and_after_apply(yard):
    for each in POOL_TYPES:
        yard.pool(each, each.lower(), nodes=1)
    for _ in range(2):
        found = yard.run("doctor", "--no-kubernetes", "-o", "json").json["findings"]
        assert {each["status"] for each in found} == {"passed"}
        assert {each["check"] for each in found} == {each.name for each in CHECKS} | {"quotas"}
        yard.run("apply")


def test_one_broken_pool_or_check_stops_no_other(yard):
    yard.pool(name="broken", subnets=[{"name": "nowhere"}])
    yard.pool()
    yard.sandbox.inject("error", operation="DescribeRouteTables", code="UnauthorizedOperation")
    found = yard.run("doctor", "--no-kubernetes", "-o", "json", status=1).json["findings"]
    status = {(each["pool"], each["check"]): each["status"] for each in found}
    assert [status["broken", each] for each in ("spec", "addresses", "role")] == [
        "failed",
        "unchecked",
        "passed",
    ]
    assert {key for key, each in status.items() if key[0] == "web" and each != "passed"} == {
        ("web", "routes")
    }

    shown = yard.run("doctor", "--no-kubernetes", "--pool", "web", status=4).out
    assert "could not run: ec2:DescribeRouteTables denied" in shown
    assert "fix: attach the policy that `nodeyard iam-policy --doctor` prints" in shown


def test_nothing_passes_on_a_cluster_that_cannot_be_read(yard):
    yard.cluster["eksName"] = "missing"
    yard.pool()
    report = yard.run("doctor", "--no-kubernetes", "-o", "json", status=1).json
    assert "no EKS cluster missing" in report["findings"][0]["message"]
    assert report["summary"]["passed"] == 0


@pytest.mark.parametrize(
    ("operation", "applied"),
    [
        ("RunInstances", False),
        ("CreateLaunchTemplate", False),
        ("GetParameters", False),
        ("CreateTags", True),
    ],
)
def test_a_denied_call(yard, expect, operation, applied):
    yard.pool(nodes=0)
    if applied:
        yard.run("apply")
    yard.sandbox.inject("error", operation=operation, code="UnauthorizedOperation")
    expect("permissions", "failed", operation, "The missing statement")


def test_a_launch_that_ec2_would_refuse(yard, expect):
    yard.pool(template={"keyName": "lost"})
    expect("permissions", "failed", "InvalidKeyPair.NotFound")


def test_tags_that_the_policy_needs(yard, aws, expect, config):
    yard.pool(nodes=1)
    yard.run("apply")
    (instance,), group = yard.instance_ids(), config["clusterSecurityGroupId"]
    aws.ec2.delete_tags(Resources=[group], Tags=[{"Key": "kubernetes.io/cluster/demo"}])
    lost = [instance, yard.templates()[0]["LaunchTemplateId"]]
    aws.ec2.delete_tags(Resources=lost, Tags=[{"Key": "nodeyard:cluster"}])
    texts = (
        f"{group} lacks kubernetes.io/cluster/demo=owned",
        f"{instance} lacks",
        "launch template demo-web",
    )
    expect("policy-tags", "failed", *texts)


def test_the_roles_policies(yard, aws, expect):
    yard.pool()
    aws.iam.detach_role_policy(RoleName="demo-node", PolicyArn="arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy")
    expect("role", "warning", "AmazonEKS_CNI_Policy")
    worker = "arn:aws:iam::aws:policy/AmazonEKSWorkerNodePolicy"
    aws.iam.detach_role_policy(RoleName="demo-node", PolicyArn=worker)
    expect("role", "failed", f"--policy-arn {worker}")
    own = {
        "Version": "2012-10-17",
        "Statement": [{"Effect": "Allow", "Action": "ec2:Describe*", "Resource": "*"}],
    }
    aws.iam.put_role_policy(RoleName="demo-node", PolicyName="own", PolicyDocument=json.dumps(own))
    expect("role", "warning", "unless a policy of your own")


def test_the_minimal_policy_needs_another_that_lets_a_node_describe_itself(yard, aws, expect):
    yard.pool()
    role, policies = {"RoleName": "demo-node"}, "arn:aws:iam::aws:policy"
    aws.iam.detach_role_policy(**role, PolicyArn=f"{policies}/AmazonEKSWorkerNodePolicy")
    aws.iam.attach_role_policy(**role, PolicyArn=f"{policies}/AmazonEKSWorkerNodeMinimalPolicy")
    expect("role", "passed")
    aws.iam.detach_role_policy(**role, PolicyArn=f"{policies}/AmazonEKS_CNI_Policy")
    expect("role", "failed", "ec2:DescribeInstances", f"--policy-arn {policies}/AmazonEKSWorkerNodePolicy")
    aws.iam.detach_role_policy(**role, PolicyArn=f"{policies}/AmazonEKSWorkerNodeMinimalPolicy")
    assert yard.run("doctor", "--no-kubernetes", status=1).out.count("lacks AmazonEKSWorkerNodePolicy") == 1


@pytest.mark.parametrize(
    ("role", "texts"),
    [("nobody", ["no role nobody"]), ("eks-cluster", ["no instance profile", "may not assume"])],
)
def test_a_role_that_nodes_cannot_run_as(yard, expect, role, texts):
    yard.pool(template={"role": role})
    expect("role", "failed", *texts)


def test_the_access_entry(yard, aws, expect):
    yard.pool(nodes=0)
    yard.run("apply")
    aws.eks.delete_access_entry(clusterName="demo", principalArn=ROLE)
    expect("access-entry", "failed", "has no access entry", "--type EC2_LINUX")
    aws.eks.create_access_entry(clusterName="demo", principalArn=ROLE, type="STANDARD")
    expect("access-entry", "failed", "of type STANDARD")
    yard.sandbox.set_cluster("demo", authentication_mode="CONFIG_MAP")
    expect("access-entry", "unchecked", "aws-auth")


@pytest.mark.parametrize(
    ("pool_type", "nodes", "control_plane", "status"),
    [
        ("AutoScaling", "1.34", "1.33", "failed"),
        ("AutoScaling", "1.31", "1.35", "failed"),
        ("AutoScaling", "1.31", "1.34", "warning"),
        ("AutoScaling", "1.32", "1.33", "passed"),
        ("Managed", "1.32", "1.33", "failed"),
    ],
)
def test_version_skew(yard, expect, pool_type, nodes, control_plane, status):
    yard.sandbox.set_cluster("demo", version=control_plane)
    yard.pool(pool_type, kubernetesVersion=nodes)
    expect("versions", status)


def test_a_group_that_cannot_be_adopted(yard, expect):
    yard.pool(adopt={"name": "legacy-wrokers"})
    expect("spec", "failed", "no Auto Scaling group in us-east-1 called legacy-wrokers")


@pytest.mark.parametrize(
    ("asked", "control_plane", "status"), [("1.33", "1.34", "passed"), (None, "1.37", "failed")]
)
def test_a_node_group_that_awaits_adoption_is_judged_as_it_runs(yard, expect, asked, control_plane, status):
    yard.sandbox.set_cluster("demo", version=control_plane)
    yard.pool("Managed", adopt={"name": "legacy-managed"}, kubernetesVersion=asked)
    expect("versions", status)


def test_the_key(yard, aws, expect):
    yard.pool(template={"disk": {"kmsKeyId": "alias/nodes"}})
    expect("kms", "failed", "no KMS key alias/nodes")
    key = aws.kms.create_key()["KeyMetadata"]["KeyId"]
    aws.kms.create_alias(AliasName="alias/nodes", TargetKeyId=key)
    fix = expect("kms", "failed", "does not allow Auto Scaling").partition("add these statements to it: ")[2]
    policy = json.loads(aws.kms.get_key_policy(KeyId=key, PolicyName="default")["Policy"])
    policy["Statement"] += json.loads(fix)
    aws.kms.put_key_policy(KeyId=key, PolicyName="default", Policy=json.dumps(policy))
    expect("kms", "passed")
    aws.kms.disable_key(KeyId=key)
    expect("kms", "failed", "is Disabled")


def test_the_accounts_default_key(yard, aws, expect):
    yard.pool()
    key = aws.kms.create_key()["KeyMetadata"]["Arn"]
    aws.ec2.modify_ebs_default_kms_key_id(KmsKeyId=key)
    expect("kms", "failed", f"{key} (the account's default for EBS) does not allow Auto Scaling")
    yard.edit(template={"disk": {"encrypted": False}})
    expect("kms", "passed")
    aws.ec2.enable_ebs_encryption_by_default()
    expect("kms", "failed", key)
    yard.sandbox.inject("error", operation="GetEbsDefaultKmsKeyId", code="UnauthorizedOperation")
    expect("kms", "warning", "ec2:GetEbsDefaultKmsKeyId", "--look-up")


@pytest.mark.parametrize(
    ("pool_type", "spec", "status", "text"),
    [
        ("AutoScaling", {"size": {"desired": 1100, "max": 1100}}, "failed", "L-1216C47A"),
        ("AutoScaling", {"size": {"max": 900}, "capacityType": "Spot"}, "warning", "L-34B43A08"),
        ("Managed", {"size": {"max": 451}}, "failed", "Nodes per managed node group"),
    ],
)
def test_quotas(yard, expect, pool_type, spec, status, text):
    yard.pool(pool_type, instanceTypes=["m5.24xlarge"], **spec)  # 96 vCPUs each, of a quota of 100,000
    expect("quotas", status, text)


def test_the_quota_of_node_groups_counts_those_that_exist(yard, expect):
    for number in range(23):
        yard.pool("Managed", f"pool-{number}")
    expect("quotas", "warning", '"Managed node groups per cluster" is 30', "to 25")
