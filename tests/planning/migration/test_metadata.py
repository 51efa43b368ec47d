"""A launch configuration that sets no metadata options, on an image that demands IMDSv2."""

import pytest

from tests.support import legacy

STRICT = {"HttpTokens": "required", "HttpPutResponseHopLimit": 2, "HttpEndpoint": "enabled"}


@pytest.fixture
def migrate(yard):
    arguments = ("migrate", "--region", "us-east-1", "--group", "legacy-workers", "--yes")
    return lambda *args, **options: yard.cli(*arguments, *args, **options)


def template(aws):
    return {"LaunchTemplateId": legacy.group(aws, "legacy-workers")["LaunchTemplate"]["LaunchTemplateId"]}


def options(aws):
    (version,) = aws.ec2.describe_launch_template_versions(**template(aws))["LaunchTemplateVersions"]
    return version["LaunchTemplateData"].get("MetadataOptions")


def resize(yard, size):
    yard.aws.autoscaling.update_auto_scaling_group(
        AutoScalingGroupName="legacy-workers", MinSize=0, DesiredCapacity=size
    )
    yard.clock.sleep(120)


def test_migration_copies_them_from_a_running_member(aws, migrate):
    assert "those of a running node" in migrate().out
    assert options(aws) == STRICT


def test_adoption_copies_them_too(yard, aws):
    yard.pool(adopt={"name": "legacy-workers"}, template={"role": "legacy-node"})
    yard.apply()
    assert options(aws) == STRICT


def test_with_no_member_they_stay_unset(yard, aws, migrate):
    resize(yard, 0)
    assert "the image and the account decide" in migrate().out
    assert options(aws) is None


@pytest.mark.parametrize("sizes", [(0, 1), (2, 0)])
def test_members_that_come_or_go_block_neither_the_way_back_nor_the_way_forward(yard, migrate, sizes):
    resize(yard, sizes[0])
    migrate()
    migrate("--revert")
    resize(yard, sizes[1])
    migrate()
    migrate("--revert")


def test_options_that_were_edited_since_block_the_way_back(aws, migrate):
    migrate()
    edit = {"MetadataOptions": STRICT | {"HttpPutResponseHopLimit": 1}}
    aws.ec2.create_launch_template_version(**template(aws), SourceVersion="1", LaunchTemplateData=edit)
    aws.autoscaling.update_auto_scaling_group(
        AutoScalingGroupName="legacy-workers", LaunchTemplate=template(aws) | {"Version": "2"}
    )
    assert "HttpPutResponseHopLimit" in migrate("--revert", status=1).text
