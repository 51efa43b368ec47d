"""Launch templates, and EC2's filters, pages and tags."""

import base64

import pytest

from nodeyard.sandbox.ec2 import templates
from tests.support.refusals import refused

WEB = {"LaunchTemplateName": "web"}


def encoded(size):
    return base64.b64encode(b"x" * size).decode()


def tagged(kind, tags):
    return [{"ResourceType": kind, "Tags": [{"Key": key, "Value": value} for key, value in tags.items()]}]


def versions(aws, **params):
    return aws.ec2.describe_launch_template_versions(**params)["LaunchTemplateVersions"]


@pytest.mark.parametrize(
    ("name", "data", "code"),
    [
        ("ab", {}, "InvalidLaunchTemplateName.MalformedException"),
        ("a b c", {}, "InvalidLaunchTemplateName.MalformedException"),
        ("x" * 129, {}, "InvalidLaunchTemplateName.MalformedException"),
        ("legacy-shared", {}, "InvalidLaunchTemplateName.AlreadyExistsException"),
        ("web", {"UserData": encoded(16385)}, "InvalidUserData.Malformed"),
        ("web", {"UserData": "#!/bin/sh"}, "InvalidUserData.Malformed"),
        ("web", {"MetadataOptions": {"HttpTokens": "always"}}, "InvalidParameterValue"),
        ("web", {"TagSpecifications": tagged("launch-template", {"a": "b"})}, "InvalidParameterValue"),
        ("web", {"TagSpecifications": tagged("instance", {"AWS:a": "b"})}, "InvalidParameterValue"),
        ("web", {"TagSpecifications": tagged("instance", {"a": "b" * 257})}, "InvalidParameterValue"),
        ("web", {"TagSpecifications": tagged("volume", {str(n): "" for n in range(51)})}, "TagLimitExceeded"),
    ],
)
def test_a_bad_template_is_refused(account, name, data, code):
    with refused(code):
        account.template(name, **data)


def test_data_reads_back_as_it_was_sent(aws):
    data = {
        "UserData": encoded(16384),
        "BlockDeviceMappings": [{"DeviceName": "/dev/sdb", "NoDevice": ""}],
        "NetworkInterfaces": [{"DeviceIndex": 0, "Groups": ["sg-1"], "AssociatePublicIpAddress": False}],
        "TagSpecifications": tagged("instance", {"a<&>": "é\r\n", "empty": ""}),
        "CpuOptions": {"ThreadsPerCore": 1},
    }
    aws.ec2.create_launch_template(**WEB, LaunchTemplateData=data)
    assert versions(aws, **WEB)[0]["LaunchTemplateData"] == data


def test_a_client_token_replays_or_mismatches(aws):
    request = {**WEB, "LaunchTemplateData": {"KeyName": "a"}, "ClientToken": "t"}
    for call in (aws.ec2.create_launch_template, aws.ec2.create_launch_template_version):
        assert call(**request) == call(**request)
        with refused("IdempotentParameterMismatch"):
            call(**request | {"LaunchTemplateData": {"KeyName": "b"}})
    assert len(versions(aws, **WEB)) == 2


def test_a_source_version_is_inherited_but_for_snapshots(aws, account):
    account.template(BlockDeviceMappings=[{"DeviceName": "d", "Ebs": {"SnapshotId": "s", "VolumeSize": 9}}])
    aws.ec2.create_launch_template_version(**WEB, SourceVersion="1", LaunchTemplateData={"KeyName": "ops"})
    data = versions(aws, **WEB, Versions=["$Latest"])[0]["LaunchTemplateData"]
    assert (data["InstanceType"], data["BlockDeviceMappings"][0]["Ebs"]) == ("m5.large", {"VolumeSize": 9})
    assert versions(aws, **WEB, Versions=["$Default"])[0]["VersionNumber"] == 1


def test_deleting_versions_fails_in_part_and_leaves_gaps(aws, account, sandbox):
    account.template()
    for _ in range(3):
        account.version()
    sandbox.inject("fail-version-delete", times=1)
    result = aws.ec2.delete_launch_template_versions(**WEB, Versions=["1", "3", "4", "7"])
    failed = result["UnsuccessfullyDeletedLaunchTemplateVersions"]
    assert {each["VersionNumber"]: each["ResponseError"]["Code"] for each in failed} == {
        1: "unexpectedError",
        3: "unexpectedError",
        7: "launchTemplateVersionDoesNotExist",
    }
    account.version()
    assert [version["VersionNumber"] for version in versions(aws, **WEB)] == [5, 3, 2, 1]


def test_the_account_wide_listing_takes_only_aliases(aws, account):
    account.template()
    account.version()
    assert {v["LaunchTemplateName"]: v["VersionNumber"] for v in versions(aws, Versions=["$Latest"])}[
        "web"
    ] == 2
    with refused("MissingParameter"):
        versions(aws, Versions=["1"])


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"LaunchTemplateName": "none"}, "InvalidLaunchTemplateName.NotFoundException"),
        ({"LaunchTemplateId": "lt-0123456789abcdef0"}, "InvalidLaunchTemplateId.NotFound"),
        ({"LaunchTemplateId": "lt-1", "LaunchTemplateName": "legacy-shared"}, "InvalidParameterCombination"),
        (
            {"LaunchTemplateName": "legacy-shared", "Versions": ["2"]},
            "InvalidLaunchTemplateId.VersionNotFound",
        ),
        ({"Versions": ["$Latest"], "MaxResults": 201}, "InvalidParameterValue"),
        ({"Versions": ["$Latest"], "NextToken": "nonsense"}, "InvalidPaginationToken"),
        ({"Versions": ["$Latest"], "Filters": [{"Name": "tag:a", "Values": ["b"]}]}, "InvalidParameterValue"),
        (
            {"Versions": ["$Latest"], "Filters": [{"Name": "image-id", "Values": ["a"] * 201}]},
            "FilterLimitExceeded",
        ),
    ],
)
def test_a_bad_listing_is_refused(aws, params, code):
    with refused(code):
        versions(aws, **params)


@pytest.mark.parametrize(
    ("values", "found"),
    [(["a*"], {"a*", "ab", "abc"}), (["a?"], {"a*", "ab"}), (["a\\*"], {"a*"}), (["AB", "abc"], {"abc"})],
)
def test_filters_have_wildcards_and_escapes(aws, account, values, found):
    for index, value in enumerate(["a*", "ab", "abc"]):
        aws.ec2.create_tags(Resources=[account.template(f"web{index}")], Tags=[{"Key": "k", "Value": value}])
    listed = aws.ec2.describe_launch_templates(Filters=[{"Name": "tag:k", "Values": values}])
    assert {template["Tags"][0]["Value"] for template in listed["LaunchTemplates"]} == found


def test_deleting_what_was_listed_does_not_shift_the_next_page(aws):
    for page in aws.ec2.get_paginator("describe_launch_templates").paginate(MaxResults=2):
        for template in page["LaunchTemplates"]:
            aws.ec2.delete_launch_template(LaunchTemplateId=template["LaunchTemplateId"])
    assert aws.ec2.describe_launch_templates()["LaunchTemplates"] == []


def test_quotas_are_enforced(account, monkeypatch):
    account.template()
    monkeypatch.setattr(templates, "MAX_TEMPLATES", 1)
    monkeypatch.setattr(templates, "MAX_VERSIONS", 1)
    with refused("LaunchTemplateLimitExceeded"):
        account.template("other")
    with refused("VersionLimitExceeded"):
        account.version()


def test_a_dry_run_changes_nothing(aws, account, sandbox):
    template = account.template()
    for call, params in [
        (
            aws.ec2.create_launch_template,
            {"LaunchTemplateName": "new", "LaunchTemplateData": {"KeyName": "a"}},
        ),
        (aws.ec2.create_launch_template_version, {**WEB, "LaunchTemplateData": {"KeyName": "a"}}),
        (aws.ec2.create_tags, {"Resources": [template], "Tags": [{"Key": "a", "Value": "b"}]}),
        (aws.ec2.delete_launch_template, WEB),
        (aws.ec2.describe_subnets, {}),
    ]:
        with refused("DryRunOperation", status=412):
            call(**params, DryRun=True)
        assert not sandbox.calls[-1].writes
    only = [{"Name": "launch-template-name", "Values": ["web", "new"]}]
    (left,) = aws.ec2.describe_launch_templates(Filters=only)["LaunchTemplates"]
    assert left["LatestVersionNumber"] == 1 and "Tags" not in left


def test_a_tag_named_with_another_value_is_not_deleted(aws, account):
    template = account.template()
    aws.ec2.create_tags(Resources=[template], Tags=[{"Key": key, "Value": "1"} for key in "abc"])
    aws.ec2.delete_tags(Resources=[template], Tags=[{"Key": "a"}, {"Key": "b", "Value": "2"}])
    left = aws.ec2.describe_tags(Filters=[{"Name": "resource-id", "Values": [template]}])["Tags"]
    assert [tag["Key"] for tag in left] == ["b", "c"]


def test_a_name_has_one_template_whatever_is_listed_and_a_deleted_id_never_returns(aws, sandbox):
    def create():
        reply = aws.ec2.create_launch_template(**WEB, LaunchTemplateData={"InstanceType": "m5.large"})
        return reply["LaunchTemplate"]["LaunchTemplateId"]

    sandbox.inject("lag", seconds=60)
    first = create()
    with refused("InvalidLaunchTemplateName.NotFoundException"):
        aws.ec2.describe_launch_templates(LaunchTemplateNames=["web"])
    with refused("InvalidLaunchTemplateName.AlreadyExistsException"):
        create()
    aws.ec2.delete_launch_template(LaunchTemplateId=first)
    second = create()
    with refused("InvalidLaunchTemplateId.NotFound"):
        aws.ec2.create_tags(Resources=[second, first], Tags=[{"Key": "team", "Value": "data"}])
    with refused("InvalidLaunchTemplateId.NotFound"):
        aws.ec2.delete_launch_template(LaunchTemplateId=first)
