"""EKS managed node groups, their updates, and access entries."""

import pytest

from tests.support.refusals import refused

WEB = {"clusterName": "demo", "nodegroupName": "web"}
TEMPLATE = {"launchTemplate": {"name": "web", "version": "1"}}
CUSTOM = {"ImageId": "ami-0123456789abcdef0"}
INVALID = "InvalidParameterException"


def outcome(aws, started):
    update = aws.eks.describe_update(name="demo", nodegroupName="web", updateId=started["update"]["id"])[
        "update"
    ]
    return [update["status"], *(error["errorCode"] for error in update["errors"])]


def ids(account):
    return {each["InstanceId"] for each in account.members(account.backing())}


@pytest.fixture
def managed(account):
    account.template(ImageId=None)
    account.create_nodegroup(**TEMPLATE, releaseVersion="1.33.5-20251201", labels={"old": "1"})
    account.settle()


@pytest.mark.parametrize(
    ("data", "params"),
    [
        ({"IamInstanceProfile": {"Name": "demo-node"}}, {}),
        ({"InstanceMarketOptions": {"MarketType": "spot"}}, {}),
        ({"NetworkInterfaces": [{"DeviceIndex": 0, "SubnetId": "subnet-1"}]}, {}),
        ({"InstanceType": "m6g.large"}, {}),
        ({}, {"instanceTypes": ["m5.large"]}),
        ({}, {"diskSize": 50}),
        ({}, {"remoteAccess": {"ec2SshKey": "ops"}}),
        (CUSTOM, {"amiType": "AL2023_x86_64_STANDARD"}),
        (CUSTOM, {"version": "1.33"}),
        (CUSTOM, {"releaseVersion": "1.33.5-20251201"}),
        ({}, {"amiType": "CUSTOM"}),
        ({}, {"amiType": "AL2_x86_64"}),
        ({}, {"version": "1.32"}),
        ({}, {"releaseVersion": "20251201"}),
        ({}, {"launchTemplate": {"name": "web", "id": "lt-0123456789abcdef0"}}),
        ({}, {"launchTemplate": {"name": "none"}}),
        ({}, {"nodegroupName": "x" * 64}),
        ({}, {"nodeRole": "demo-node"}),
        ({}, {"scalingConfig": {"minSize": 1, "maxSize": 2}}),
        ({}, {"scalingConfig": {"minSize": 1, "maxSize": 2, "desiredSize": 3}}),
        ({}, {"labels": {"node-role.kubernetes.io/worker": "1"}}),
        ({}, {"labels": {"a": "x" * 64}}),
        ({}, {"taints": [{"key": "a", "effect": "NoSchedule"}]}),
        ({}, {"tags": {"a": "aws:b"}}),
        ({}, {"updateConfig": {"maxUnavailable": 1, "maxUnavailablePercentage": 10}}),
    ],
)
def test_a_bad_node_group_is_refused(account, data, params):
    account.template(**{"ImageId": None} | data)
    with refused(INVALID):
        account.create_nodegroup(**TEMPLATE | params)


def test_a_node_group_becomes_active_with_a_backing_group_of_its_own(aws, account, sandbox):
    template = account.template(ImageId=None)
    taint = {"key": "a", "effect": "PREFER_NO_SCHEDULE"}
    created = account.create_nodegroup(launchTemplate={"id": template, "version": "$Latest"}, taints=[taint])
    assert created["status"] == "CREATING" and "resources" not in created
    account.settle()
    active, group = account.nodegroup(), account.group(account.backing())
    assert active["status"] == "ACTIVE" and active["modifiedAt"] > created["modifiedAt"]
    assert active["launchTemplate"] == {"id": template, "name": "web", "version": "1"}
    assert "diskSize" not in active and "instanceTypes" not in active
    assert {tag["Key"]: tag["Value"] for tag in group["Tags"]}["eks:nodegroup-name"] == "web"
    assert group["Instances"][0]["LaunchTemplate"]["LaunchTemplateId"] != template
    machine = sandbox.machines()[-1]
    assert machine.nodegroup == (
        "demo",
        "web",
        {},
        ({"key": "a", "value": "", "effect": "PreferNoSchedule"},),
        True,
    )
    assert machine.security_groups == (account.cluster["resourcesVpcConfig"]["clusterSecurityGroupId"],)
    assert machine.authorised_clusters == {"demo"}
    aws.autoscaling.set_desired_capacity(AutoScalingGroupName=account.backing(), DesiredCapacity=1)
    assert account.nodegroup()["scalingConfig"]["desiredSize"] == 1


def test_a_custom_image_reads_back_as_the_release(account):
    account.template(**CUSTOM)
    created = account.create_nodegroup(**TEMPLATE)
    assert (created["amiType"], created["releaseVersion"]) == ("CUSTOM", CUSTOM["ImageId"])


def test_a_cluster_holds_thirty_node_groups(account):
    for number in range(28):
        account.create_nodegroup(nodegroupName=f"web{number}")
    with refused("ResourceLimitExceededException"):
        account.create_nodegroup()


def test_updates_run_one_at_a_time_and_honour_tokens(aws, account, managed):
    labels = {"addOrUpdateLabels": {"new": "1"}, "removeLabels": ["old"]}
    request = {**WEB, "labels": labels, "scalingConfig": {"maxSize": 5}, "clientRequestToken": "t"}
    started = aws.eks.update_nodegroup_config(**request)
    assert aws.eks.update_nodegroup_config(**request) == started
    with refused("ResourceInUseException", status=409):
        aws.eks.update_nodegroup_version(**WEB)
    assert (outcome(aws, started), account.nodegroup()["status"]) == (["InProgress"], "UPDATING")
    account.settle()
    assert (outcome(aws, started), account.nodegroup()["labels"]) == (["Successful"], {"new": "1"})
    assert account.nodegroup()["scalingConfig"] == {"minSize": 1, "maxSize": 5, "desiredSize": 2}
    assert aws.eks.list_updates(name="demo", nodegroupName="web")["updateIds"] == [started["update"]["id"]]


@pytest.mark.parametrize(
    ("call", "params"),
    [
        ("config", {}),
        ("config", {"scalingConfig": {"minSize": 3, "maxSize": 5}}),
        ("config", {"scalingConfig": {"maxSize": 1}}),
        ("config", {"labels": {"addOrUpdateLabels": {"old": "2"}, "removeLabels": ["old"]}}),
        ("version", {"version": "1.32"}),
        ("version", {"version": "1.34"}),
        ("version", {"launchTemplate": {"name": "legacy-managed-template"}}),
        ("version", {"launchTemplate": {"name": "web", "version": "2"}}),
        ("version", {"nodegroupName": "legacy-managed", **TEMPLATE}),
    ],
)
def test_a_bad_update_is_refused(aws, account, managed, call, params):
    account.version(**CUSTOM)
    with refused(INVALID):
        getattr(aws.eks, f"update_nodegroup_{call}")(**WEB | params)


def test_a_version_update_replaces_every_node_and_upgrades_what_it_leaves_out(aws, account, sandbox, managed):
    before = ids(account)
    account.version(ImageId=None, KeyName="ops")
    sandbox.set_cluster("demo", version="1.34")
    aws.eks.update_nodegroup_version(**WEB, launchTemplate={"name": "web", "version": "2"})
    assert account.nodegroup()["scalingConfig"]["desiredSize"] > 2
    account.settle()
    assert account.nodegroup()["releaseVersion"] == "1.34.6-20260101"
    assert account.nodegroup()["scalingConfig"] == {"minSize": 1, "maxSize": 2, "desiredSize": 2}
    assert len(ids(account)) == 2 and not ids(account) & before
    with refused(INVALID, "older"):
        aws.eks.update_nodegroup_version(**WEB, releaseVersion="1.34.5-20251201")


@pytest.mark.parametrize(
    ("fault", "code"), [("fail-update", "PodEvictionFailure"), ("capacity", "NodeCreationFailure")]
)
def test_a_failed_update_leaves_the_group_active_as_it_was(aws, account, sandbox, managed, fault, code):
    before = ids(account)
    sandbox.inject(fault)
    started = aws.eks.update_nodegroup_version(**WEB)
    account.settle()
    assert outcome(aws, started) == ["Failed", code]
    assert (account.nodegroup()["status"], account.nodegroup()["releaseVersion"]) == (
        "ACTIVE",
        "1.33.5-20251201",
    )
    assert ids(account) == before


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("fail-create", "NodeCreationFailure"),
        ("capacity", "AsgInstanceLaunchFailures"),
        ("die-pending", "AsgInstanceLaunchFailures"),
    ],
)
def test_a_group_that_failed_to_create_can_only_be_deleted(aws, account, sandbox, fault, code):
    sandbox.inject(fault)
    account.create_nodegroup()
    account.settle()
    failed = account.nodegroup()
    assert (failed["status"], failed["health"]["issues"][0]["code"]) == ("CREATE_FAILED", code)
    with refused("InvalidRequestException"):
        aws.eks.update_nodegroup_config(**WEB, scalingConfig={"maxSize": 3})
    assert aws.eks.delete_nodegroup(**WEB)["nodegroup"]["status"] == "DELETING"
    account.settle()
    with refused("ResourceNotFoundException", status=404):
        account.nodegroup()


def test_health_issues_degrade_a_group(aws, account, sandbox, managed):
    sandbox.inject("degrade", nodegroup="web")
    assert (account.nodegroup()["status"], account.nodegroup("legacy-managed")["status"]) == (
        "DEGRADED",
        "ACTIVE",
    )
    sandbox.clear_faults()
    assert account.nodegroup()["status"] == "ACTIVE"
    aws.autoscaling.update_auto_scaling_group(
        AutoScalingGroupName=account.backing(), LaunchTemplate={"LaunchTemplateName": "legacy-shared"}
    )
    assert account.nodegroup()["health"]["issues"][0]["code"] == "Ec2LaunchTemplateVersionMismatch"


def test_a_role_loses_its_entry_with_its_last_node_group(aws, account, sandbox):
    for name, clusters in (("legacy-managed", {"demo"}), ("legacy-managed-template", set())):
        aws.eks.delete_nodegroup(clusterName="demo", nodegroupName=name)
        account.settle()
        assert {m.authorised_clusters for m in sandbox.machines() if not m.nodegroup} == {frozenset(clusters)}


def test_a_role_has_one_access_entry_where_the_mode_allows(aws, account, sandbox):
    entry = {"clusterName": "demo", "principalArn": account.role}
    with refused(INVALID):
        aws.eks.create_access_entry(**entry, type="EC2_LINUX", kubernetesGroups=["a"])
    aws.eks.create_access_entry(**entry, type="EC2_LINUX")
    with refused("ResourceInUseException"):
        aws.eks.create_access_entry(**entry, type="EC2_WINDOWS")
    assert aws.eks.describe_access_entry(**entry)["accessEntry"]["type"] == "EC2_LINUX"
    assert account.role in aws.eks.list_access_entries(clusterName="demo")["accessEntries"]
    sandbox.set_cluster("demo", authentication_mode="CONFIG_MAP")
    with refused("InvalidRequestException"):
        aws.eks.list_access_entries(clusterName="demo")


def test_tags_stay_on_the_node_group(aws, account, managed):
    arn = account.nodegroup()["nodegroupArn"]
    aws.eks.tag_resource(resourceArn=arn, tags={"a/b": "1", "c d": "2", "e": ""})
    aws.eks.untag_resource(resourceArn=arn, tagKeys=["a/b", "c d"])
    assert account.nodegroup()["tags"] == {"e": ""}
    assert "e" not in {tag["Key"] for tag in account.group(account.backing())["Tags"]}
