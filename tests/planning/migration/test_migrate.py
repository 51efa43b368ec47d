"""`nodeyard migrate`, forwards and back."""

import io
import itertools
import re

import pytest

from tests.support import legacy
from tests.support.claims import standing
from tests.support.yard import Killed, tags_of

WORKERS = ("--group", "legacy-workers")


@pytest.fixture
def migrate(yard):
    def run(*args, **options):
        region = () if "--region" in args else ("--region", "us-east-1")
        return yard.cli("migrate", *region, *args, **options)

    return run


def migrated_templates(aws):
    filters = [{"Name": "tag-key", "Values": ["nodeyard:migrated-from"]}]
    return aws.ec2.describe_launch_templates(Filters=filters)["LaunchTemplates"]


def template_of(aws, name="legacy-workers"):
    return legacy.group(aws, name).get("LaunchTemplate")


def test_a_cluster_moves_without_losing_a_node_or_a_setting(yard, aws, sandbox, migrate):
    legacy.add_extras(aws, "legacy-workers")
    nodes, extras = legacy.running(sandbox), legacy.extras(aws, "legacy-workers")
    before = legacy.group(aws, "legacy-workers")

    outcome = migrate("--cluster", "demo", "--yes", "--verbose")

    after = legacy.group(aws, "legacy-workers")
    assert after.pop("LaunchTemplate")["Version"] == "1"
    assert before.pop("LaunchConfigurationName") == "legacy-workers"
    assert (after, legacy.running(sandbox), legacy.extras(aws, "legacy-workers")) == (before, nodes, extras)
    assert template_of(aws, "legacy-spot") and legacy.configuration(aws, "legacy-workers")
    assert all("nodeyard:pool" not in tags_of(each) for each in migrated_templates(aws))
    assert "skipped legacy-stack: CloudFormation stack demo-nodes" in outcome.out
    assert "EKS runs it for node group legacy-managed" in outcome.out
    assert "NodeConfig" not in outcome.text and "kops" not in outcome.out
    assert not template_of(aws, "legacy-stack")
    sandbox.clear_calls()
    assert "No changes" in migrate("--cluster", "demo").out
    assert not yard.writes()


def test_ids_have_names_and_a_denied_read_costs_only_those(yard, migrate):
    assert "image: AL2023, Kubernetes" in migrate(*WORKERS, "--dry-run").out
    shown = migrate(*WORKERS, "--dry-run", "--verbose").out
    assert re.search(r"ami-\w+ \(AL2023", shown) and re.search(r"sg-\w+ \(\w", shown)

    yard.sandbox.inject("error", operation="DescribeImages", code="UnauthorizedOperation")
    shown = migrate(*WORKERS, "--yes", "--verbose").out
    assert re.search(r"ami-\w+\n", shown) and re.search(r"sg-\w+ \(\w", shown)
    assert "without a name" in shown and "ec2:DescribeImages" in shown and "1 group moved" in shown


def test_a_cluster_is_found_by_the_older_tag_of_kops_alone(aws, migrate):
    old = {"KubernetesCluster": "kops.example.com"}
    legacy.add_group(aws, "old", tags=old, **legacy.add_configuration(aws, "odd name: é *"))

    groups = migrate("--cluster", "kops.example.com", "--yes", "-o", "json").json["groups"]

    assert [each["done"] for each in groups] == [True] * 3
    assert "odd name: é *" in [tags_of(each)["nodeyard:migrated-from"] for each in migrated_templates(aws)]


def test_names_that_look_alike_once_cut_get_their_own_templates(aws, migrate):
    names = ["x" * 200 + end for end in "+="]
    for name in names:
        legacy.add_group(aws, name, nodes=0, LaunchConfigurationName="legacy-workers")
    migrate("--group", *names, "--yes")
    assert len({template_of(aws, name)["LaunchTemplateId"] for name in names}) == 2


@pytest.mark.parametrize(("flags", "status"), [((), 2), (("--dry-run",), 0), (("--dry-run", "--yes"), 0)])
def test_without_consent_it_only_shows_the_conversion(yard, migrate, flags, status):
    outcome = migrate("--group", "legacy-spot", "--verbose", *flags, status=status)
    assert "MaxPrice" in outcome.out and "point legacy-spot at" in outcome.out
    assert not yard.writes()


def test_a_group_that_changes_while_the_question_waits_is_left_alone(aws, migrate, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

        def readline(self):
            aws.autoscaling.update_auto_scaling_group(
                AutoScalingGroupName="legacy-workers", LaunchConfigurationName="legacy-spot"
            )
            return "yes\n"

    monkeypatch.setattr("sys.stdin", Terminal())
    assert "changed since" in migrate(*WORKERS, status=1).err
    assert not migrated_templates(aws)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((), "either --group or --cluster"),
        ((*WORKERS, "--cluster", "demo"), "either --group or --cluster"),
        ((*WORKERS, "nowhere"), "no Auto Scaling group called nowhere"),
        (("--cluster", "dmeo"), "there are: demo, kops.example.com"),
        ((*WORKERS, "--revert", "--delete-configurations"), "cannot be used with --revert"),
        ((*WORKERS, "--region", "us east"), "is not a Region"),
    ],
)
def test_bad_input_changes_nothing(yard, migrate, args, message):
    assert message in migrate(*args, "--yes", status=2).err
    assert not yard.writes()


@pytest.mark.parametrize("writes", [1, 2, 3])
def test_killed_after_any_write_a_rerun_finishes_and_deletes_last(yard, aws, sandbox, migrate, writes):
    nodes, made = legacy.running(sandbox), itertools.count(1)
    args = (*WORKERS, "--delete-configurations", "--yes")

    def kill(operation, error):
        if operation.writes and next(made) == writes:
            raise Killed

    with pytest.raises(Killed):
        migrate(*args, on_call=kill)
    migrate(*args)

    order = ["CreateLaunchTemplate", "UpdateAutoScalingGroup", "DeleteLaunchConfiguration"]
    assert [(call.operation, call.error or None) for call in yard.pool_writes()] == [
        (each, None) for each in order
    ]
    assert template_of(aws) and not legacy.configuration(aws, "legacy-workers")
    assert legacy.running(sandbox) == nodes


def test_a_configuration_is_deleted_only_once_no_group_uses_it(aws, migrate):
    legacy.add_group(aws, "other", nodes=0, tags={}, LaunchConfigurationName="legacy-workers")
    legacy.add_configuration(aws, "unrelated")

    assert "other still uses it" in migrate("--cluster", "demo", "--delete-configurations", "--yes").out
    assert legacy.configuration(aws, "legacy-workers") and not legacy.configuration(aws, "legacy-spot")

    migrate("--group", "other", "--delete-configurations", "--yes")
    assert not legacy.configuration(aws, "legacy-workers") and legacy.configuration(aws, "unrelated")


def test_one_failure_stops_no_other_group_and_keeps_its_configuration(aws, sandbox, migrate):
    sandbox.inject("error", operation="UpdateAutoScalingGroup", code="AccessDenied", status=403, times=1)

    report = migrate("--cluster", "demo", "--delete-configurations", "--yes", "-o", "json", status=1).json

    done = {each["name"]: each["done"] for each in report["groups"] if not each["skipped"]}
    assert done == {"legacy-spot": False, "legacy-workers": True}
    assert legacy.configuration(aws, "legacy-spot") and not legacy.configuration(aws, "legacy-workers")


def test_it_outlasts_lag_lost_replies_and_shuffled_reads(yard, aws, sandbox, migrate):
    sandbox.inject("lag", seconds=5)
    sandbox.inject("shuffle")
    sandbox.inject("short-pages")
    lost = []

    def lose_the_first_reply_after_the_claim(*_):
        if standing(sandbox) and not lost:
            lost.append(sandbox.inject("lost-reply", operation="CreateLaunchTemplate", times=1))

    migrate(*WORKERS, "--yes", on_call=lose_the_first_reply_after_the_claim)
    assert [call.error for call in yard.writes("CreateLaunchTemplate")] == ["LostReply", None]
    migrate(*WORKERS, "--revert", "--yes")
    sandbox.clear_faults()
    assert len(migrated_templates(aws)) == 1


def test_a_second_migration_waits_and_the_first_writes_no_more_once_its_claim_has_lapsed(
    yard, aws, sandbox, migrate
):
    second = []

    def stand_still_while_another_runs(*_):
        if standing(sandbox) and not second:
            second.append(migrate(*WORKERS, "--yes"))

    first = migrate(*WORKERS, "--yes", on_call=stand_still_while_another_runs, writer="alice", status=4)
    assert "waiting for alice, which holds group legacy-workers" in second[0].err
    assert "the claim on group legacy-workers has lapsed" in first.err
    assert [call.operation for call in yard.pool_writes()] == [
        "CreateLaunchTemplate",
        "UpdateAutoScalingGroup",
    ]
    assert not standing(sandbox)


def test_a_template_that_is_not_the_conversion_is_never_used(aws, migrate):
    change = migrate(*WORKERS, "--dry-run", "-o", "json").json["groups"][0]["changes"][0]
    name = change["subject"].split()[-1]
    legacy.add_template(aws, name, InstanceType="m5.xlarge")
    record = [{"Key": "nodeyard:migrated-from", "Value": "legacy-workers"}]
    (made,) = aws.ec2.describe_launch_templates(LaunchTemplateNames=[name])["LaunchTemplates"]
    aws.ec2.create_tags(Resources=[made["LaunchTemplateId"]], Tags=record)

    assert "InstanceType" in migrate(*WORKERS, "--yes", status=1).err
    assert not template_of(aws)


def test_revert_goes_back_and_a_second_migration_reuses_the_template(yard, aws, sandbox, migrate):
    before = legacy.group(aws, "legacy-workers")
    migrate(*WORKERS, "--yes")

    assert "did not make its launch template" in migrate("--cluster", "demo", "--revert", "--yes").out

    assert legacy.group(aws, "legacy-workers") == before
    migrate(*WORKERS, "--yes")
    assert len(yard.writes("CreateLaunchTemplate")) == 1


@pytest.mark.parametrize("version", ["2", "$Latest", "$Default"])
def test_revert_names_each_field_that_would_be_lost(aws, migrate, version):
    migrate(*WORKERS, "--yes")
    named = {"LaunchTemplateId": template_of(aws)["LaunchTemplateId"]}
    gained = {
        "CpuOptions": {"ThreadsPerCore": 1, "CoreCount": 1},
        "KeyName": "ops",
        "InstanceType": "m5.xlarge",
        "TagSpecifications": [{"ResourceType": "volume", "Tags": [{"Key": "a", "Value": "b"}]}],
    }
    aws.ec2.create_launch_template_version(SourceVersion="1", LaunchTemplateData=gained, **named)
    aws.ec2.modify_launch_template(DefaultVersion="2", **named)
    source = {"LaunchTemplateSpecification": named | {"Version": version}}
    aws.autoscaling.update_auto_scaling_group(
        AutoScalingGroupName="legacy-workers", MixedInstancesPolicy={"LaunchTemplate": source}
    )

    error = migrate(*WORKERS, "--revert", "--yes", status=1).err

    lost = (
        "CpuOptions.CoreCount, CpuOptions.ThreadsPerCore, InstanceType, TagSpecifications, "
        "MixedInstancesPolicy"
    )
    assert error.endswith(f": {lost}\n")
    assert "MixedInstancesPolicy" in legacy.group(aws, "legacy-workers")


def test_revert_needs_the_old_configuration(migrate):
    migrate(*WORKERS, "--delete-configurations", "--yes")
    assert "legacy-workers no longer exists" in migrate(*WORKERS, "--revert", "--yes", status=1).err


def test_a_pool_is_left_to_its_spec(yard, migrate):
    yard.pool(adopt={"name": "legacy-workers"})
    yard.apply()
    assert "nodeyard's pool web" in migrate(*WORKERS, "--revert", "--yes").out


def test_planning_two_hundred_groups_takes_at_most_fifteen_calls(aws, sandbox, migrate):
    common = {"nodes": 0, "tags": {"KubernetesCluster": "big"}, "VPCZoneIdentifier": legacy.subnets(aws)}
    for number in range(200):
        if number < 190:  # an account may have only 200
            source = legacy.add_configuration(aws, f"big-{number}", SecurityGroups=["demo-nodes"])
        legacy.add_group(aws, f"big-{number}", **common, **source)
    sandbox.clear_calls()

    groups = migrate("--cluster", "big", "--dry-run", "-o", "json").json["groups"]

    assert [len(each["changes"]) for each in groups] == [2] * 200
    assert len(sandbox.calls) <= 15
