"""What `iam-policy` prints."""

import json
import re

import pytest

from nodeyard.iam import scopes
from nodeyard.state import tags
from tests.support.policies import ACCOUNT, Access, actions, allowed, listed, statements

EC2 = f"arn:aws:ec2:us-east-1:{ACCOUNT}"
GROUP = f"arn:aws:autoscaling:us-east-1:{ACCOUNT}:autoScalingGroup:1:autoScalingGroupName"
ROLE = f"arn:aws:iam::{ACCOUNT}:role"
OURS = {"nodeyard:cluster": "demo"}


def printed(yard, *flags, **options):
    return yard.run("iam-policy", "--account", ACCOUNT, *flags, **options)


def policy_of(yard, *flags):
    return printed(yard, "-o", "json", *flags).json


def writes(policy):
    return {each for each in actions(policy) if not re.search(":(Describe|Get|List)", each)}


@pytest.mark.parametrize(
    ("pool_type", "absent"),
    [
        ("Machines", "autoscaling:|Nodegroup|eks:.*agResource|Fleet|sqs:|kms:"),
        (
            "AutoScaling",
            "Nodegroup|eks:.*agResource|ec2:Terminate|Fleet|LoadBalancer|Configuration|sqs:|kms:",
        ),
        ("Managed", "(Create|Update|Delete)AutoScalingGroup|ec2:Terminate|Fleet|sqs:|kms:"),
    ],
)
def test_a_pool_type_gets_no_write_of_anothers(yard, pool_type, absent):
    yard.pool(pool_type)
    policy = policy_of(yard)
    assert "ec2:RunInstances" in writes(policy)
    assert not [each for each in writes(policy) if re.search(absent, each)]
    assert not [each for each in actions(policy) if "*" in each]
    assert not writes(policy_of(yard, "--read-only", "--doctor"))
    assert not yard.sandbox.calls


def test_the_previous_spec_adds_the_rights_to_retire_its_pools(yard, tmp_path):
    yard.pool("Managed")
    yard.write()
    previous = yard.file.rename(tmp_path / "previous.yaml")
    yard.pool("Machines")
    assert "eks:DeleteNodegroup" in actions(policy_of(yard, "--previous", previous)) - actions(
        policy_of(yard)
    )


def test_roles_security_groups_and_subnets_are_bound_as_the_spec_says(yard):
    selectors = [{"id": "sg-0123456789abcdef0"}, {"tags": {"role": "${aws:username}?", "team": "*"}}]
    yard.pool(template={"securityGroups": selectors})

    def group(name="sg-1", **has):
        return Access.of("ec2:RunInstances", f"{EC2}:security-group/{name}", has=has)

    def passing(role, service="ec2"):
        return Access.of("iam:PassRole", f"{ROLE}/{role}", iam_PassedToService=f"{service}.amazonaws.com")

    def entry(role, kind):
        cluster = f"arn:aws:eks:us-east-1:{ACCOUNT}:cluster/demo"
        return Access.of(
            "eks:CreateAccessEntry", cluster, eks_principalArn=f"{ROLE}/{role}", eks_accessEntryType=kind
        )

    expected = {
        group("sg-0123456789abcdef0"): True,
        group(role="${aws:username}?", team="x"): True,
        group(role="${aws:username}?"): False,
        group(role="other", team="x"): False,
        group(**{"kubernetes.io/cluster/demo": "owned"}): True,
        group(**{"kubernetes.io/cluster/demo-2": "owned"}): False,
        group(**{"nodeyard.dev/discovery/demo": "demo"}): False,
        Access.of("ec2:RunInstances", "arn:aws:ec2:us-east-1:999999999999:subnet/subnet-1"): True,
        Access.of("ec2:RunInstances", f"{EC2}:instance/i-1"): False,
        Access.of("ec2:RunInstances", f"{EC2}:key-pair/ops"): False,
        passing("demo-node"): True,
        passing("team/demo-node"): True,
        passing("admin-demo-node"): False,
        passing("demo-node", "lambda"): False,
        entry("demo-node", "EC2_LINUX"): True,
        entry("demo-node", "STANDARD"): False,
        entry("admin", "EC2_LINUX"): False,
    }
    assert dict(zip(expected, allowed(policy_of(yard), *expected), strict=True)) == expected


def test_nothing_of_another_clusters_can_be_claimed_by_tagging_it(yard):
    yard.pool("AutoScaling", "a", adopt={"name": "old"})
    yard.pool("Managed", "b", adopt={"name": "older"})
    theirs = {"nodeyard:cluster": "demo-2"}
    nodegroup = f"arn:aws:eks:us-east-1:{ACCOUNT}:nodegroup"
    detached = tags.resource_name("demo-2", "web")
    claims = [
        *(
            ("ec2:CreateTags", f"{EC2}:{kind}/x", theirs)
            for kind in ("instance", "volume", "launch-template")
        ),
        *(("ec2:CreateTags", f"{EC2}:{kind}/x", {}) for kind in ("instance", "launch-template", "subnet")),
        ("ec2:CreateTags", f"{EC2}:security-group/x", {}),
        ("ec2:CreateTags", f"{EC2}:volume/x", {"ebs.csi.aws.com/cluster": "true"}),
        ("ec2:CreateTags", f"{EC2}:network-interface/x", {"cluster.k8s.amazonaws.com/name": "demo-2"}),
        (
            "ec2:CreateTags",
            f"{EC2}:instance/x",
            {"eks:nodegroup-name": "older", "eks:cluster-name": "demo-2"},
        ),
        ("autoscaling:CreateOrUpdateTags", f"{GROUP}/old", theirs),
        ("autoscaling:CreateOrUpdateTags", f"{GROUP}/demo-2-workers", {}),
        ("autoscaling:CreateOrUpdateTags", f"{GROUP}/{detached}", theirs),
        (
            "autoscaling:CreateOrUpdateTags",
            f"{GROUP}/{detached}",
            {"k8s.io/cluster-autoscaler/enabled": "true"},
        ),
        ("autoscaling:CreateOrUpdateTags", f"{GROUP}/eks-old-1", {scopes.EKS_CLUSTER: "demo-2"}),
        ("eks:TagResource", f"{nodegroup}/demo-2/older/1", {}),
        ("eks:TagResource", f"{nodegroup}/demo/other/1", {}),
    ]
    accesses = [Access.of(action, arn, has=has, sets=OURS) for action, arn, has in claims]
    adopting = Access.of("autoscaling:CreateOrUpdateTags", f"{GROUP}/old", sets=OURS)
    assert allowed(policy_of(yard), adopting, *accesses) == [True] + [False] * len(claims)


@pytest.mark.parametrize(
    ("region", "partition", "ec2"),
    [
        ("ap-southeast-7", "aws", "ec2.amazonaws.com"),
        ("us-gov-west-1", "aws-us-gov", "ec2.amazonaws.com"),
        ("cn-northwest-1", "aws-cn", "ec2.amazonaws.com.cn"),
        ("us-isob-east-1", "aws-iso-b", "ec2.amazonaws.com"),
        ("eusc-de-east-1", "aws-eusc", "ec2.amazonaws.com"),
    ],
)
def test_the_longest_names_fit_in_every_partition(yard, region, partition, ec2):
    yard.cluster = {"region": region, "eksName": "c" * 100, "interruptionQueue": "q" * 80}
    roles = [f"{number:r>64}" for number in range(45)]
    for number, role in enumerate(roles):
        pool_type = ("AutoScaling", "Managed", "Machines")[number % 3]
        adopt = {"name": f"{number:g>{255 if pool_type == 'AutoScaling' else 63}}"}
        yard.pool(pool_type, f"{number:p>63}", template={"role": role}, adopt=adopt)
    policy = policy_of(yard, "--operator", "--doctor")
    assert len(policy) > 1
    assert max(len("".join(json.dumps(document).split())) for document in policy) <= 6144
    assert set(re.findall(r'"arn:([^:]+):', json.dumps(policy))) == {partition}
    assert len({each["Sid"] for each in statements(policy)}) == len(statements(policy))
    passed = [each for each in statements(policy) if each["Sid"].startswith("PassTo")]
    assert passed[0]["Condition"]["StringEquals"]["iam:PassedToService"] == ec2
    assert {arn.rpartition("/")[2] for each in passed for arn in listed(each["Resource"])} == set(roles)


def test_offline_it_says_what_needs_a_look_up(yard):
    yard.pool(
        template={"role": None, "instanceProfile": "demo-node", "securityGroups": [{"name": "demo-nodes"}]}
    )
    offline = printed(yard)
    assert re.search("look-up.*security group demo-nodes.*look-up.*profile demo-node", offline.err, re.DOTALL)
    assert not yard.sandbox.calls
    online = yard.run("iam-policy")
    assert not online.err
    assert "security-group/sg-" in online.out
    assert f"{ROLE}/demo-node" in online.out
    assert not yard.writes()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--account", "12"], "must be 12 digits"),
        (["--account", "9" * 12], f"is for account {ACCOUNT}"),
        (["--read-only", "--operator"], "cannot be used with"),
        (["--look-up", "--migrate", "nothing"], "no Auto Scaling group called nothing"),
    ],
)
def test_bad_flags_are_named(yard, flags, message):
    yard.cluster["accountId"] = ACCOUNT
    yard.pool()
    assert message in yard.run("iam-policy", *flags, status=2).err


def test_a_key_yields_the_statement_that_auto_scaling_needs(yard):
    yard.pool(template={"disk": {"kmsKeyId": "alias/nodes"}})
    role = f"{ROLE}/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"
    key_policy = policy_of(yard, "--key-policy")
    assert {each["Principal"]["AWS"] for each in statements(key_policy)} == {role}
    assert {"kms:CreateGrant", "kms:GenerateDataKey*", "kms:Decrypt"} <= actions(key_policy)
    assert role in printed(yard).out
    assert role in printed(yard, "-o", "json").err
    assert "nodeyard-demo_key_policy = jsonencode(" in printed(yard, "-o", "terraform").out


def test_machines_use_a_key_as_the_caller_and_only_through_ec2(yard):
    yard.pool("Machines", template={"disk": {"kmsKeyId": "alias/nodes"}})
    key, through = f"arn:aws:kms:us-east-1:{ACCOUNT}:key/1", {"kms_ViaService": "ec2.us-east-1.amazonaws.com"}
    assert allowed(
        policy_of(yard),
        Access.of("kms:CreateGrant", key, kms_ResourceAliases=("alias/nodes",), **through),
        Access.of("kms:CreateGrant", key, kms_ResourceAliases=("alias/other",), **through),
        Access.of("kms:Decrypt", key, kms_ResourceAliases=("alias/nodes",)),
    ) == [True, False, False]


def test_a_session_of_pod_identity_may_pass_its_tags_to_the_assumed_role(yard):
    yard.pool()
    assert "sts:TagSession" not in actions(policy_of(yard))
    yard.cluster["assumeRoleARN"] = f"{ROLE}/nodeyard"
    policy = policy_of(yard, "--read-only")
    asked = (Access.of("sts:TagSession", f"{ROLE}/{name}") for name in ("nodeyard", "admin"))
    assert allowed(policy, *asked) == [True, False]


def test_a_node_group_may_be_tagged_as_it_is_created_and_no_other(yard):
    yard.pool("Managed")
    policy, groups = policy_of(yard), f"arn:aws:eks:us-east-1:{ACCOUNT}:nodegroup"

    def tagging(name, sets=OURS, has=None):
        return Access.of("eks:TagResource", f"{groups}/{name}/1", sets=sets, has=has)

    others = (
        tagging("demo/web-0123abcd", sets={"team": "a"}),
        tagging("demo/web-0123abcd", has={"nodeyard:cluster": "other"}),
        tagging("demo/system"),
        tagging("staging/web-0123abcd"),
    )
    assert allowed(policy, tagging("demo/web-0123abcd"), *others) == [True] + [False] * len(others)


def test_a_customer_key_that_is_the_accounts_default_is_looked_up(yard, aws):
    yard.pool("Machines")
    assert "kms:CreateGrant" not in actions(policy_of(yard, "--look-up"))
    key = aws.kms.create_key()["KeyMetadata"]["Arn"]
    aws.ec2.modify_ebs_default_kms_key_id(KmsKeyId=key)
    grant = Access.of("kms:CreateGrant", key, kms_ViaService="ec2.us-east-1.amazonaws.com")
    assert allowed(policy_of(yard, "--look-up"), grant) == [True]
    yard.pool("Managed")
    assert f"Add to the key policy of {key}" in printed(yard, "--look-up").out
    yard.sandbox.inject("error", operation="GetEbsDefaultKmsKeyId", code="UnauthorizedOperation")
    assert "default EBS key is left out: ec2:GetEbsDefaultKmsKeyId" in printed(yard, "--look-up").err
