"""Rolling replacement, against a real API server with real disruption budgets."""

import pytest

from tests.support.edits import NEVER_JOINS, command, drained_by_nodeyard, each_type, rolled_by_nodeyard
from tests.support.tiers import each_type_slow_except
from tests.support.yard import tags_of


@rolled_by_nodeyard
@pytest.mark.parametrize(
    ("rollout", "fewest", "most"),
    [({}, 4, 5), ({"maxSurge": "50%"}, 4, 6), ({"maxSurge": 0, "maxUnavailable": 2}, 2, 4)],
    ids=["default", "surge", "unavailable"],
)
def test_a_pool_at_its_maximum_rolls_within_its_limits(site, pool_type, rollout, fewest, most):
    site.start(pool_type, 4, size={"max": 4}, rollout=rollout)
    site.yard.edit(**command("echo two"))
    assert "4 nodes replaced, 4 pods moved" in site.yard.apply().out
    assert not site.first & site.yard.instance_ids()
    assert (site.fewest_serving, site.most_instances) == (fewest, most)
    assert len(site.kubernetes.pods()) == 4
    site.assert_at_rest(4)


@rolled_by_nodeyard
def test_a_canary_that_never_joins_is_taken_away_and_the_old_nodes_stay(site, pool_type):
    yard = site.yard
    site.start(pool_type, 3, rollout={"maxSurge": 3, "maxUnavailable": 1, "readyTimeout": "1m"})
    pods = set(site.kubernetes.pods())
    yard.edit(**NEVER_JOINS)
    assert "the first new node was not Ready within 1m" in yard.run("apply", status=1).err
    assert (site.fewest_serving, site.most_instances) == (3, 4)
    assert (yard.instance_ids(), set(site.kubernetes.pods())) == (site.first, pods)
    site.assert_at_rest(3)

    # The hold outlives the process, and a scale-up launches what works.
    yard.edit(size={"desired": 4})
    assert "held at launch template version 1" in yard.run("apply", status=1).out
    assert {tags_of(each)["aws:ec2launchtemplate:version"] for each in yard.instances()} == {"1"}
    assert not yard.changes()

    yard.run("roll", status=1)
    site.assert_at_rest(4)

    yard.edit(**command("echo mended"))
    assert "held" not in yard.apply().err + yard.run("plan").out
    assert not site.first & yard.instance_ids()
    site.assert_at_rest(4)


@rolled_by_nodeyard
def test_a_version_that_cannot_launch_is_backed_out_of_and_a_shortage_is_not(yard, sandbox, pool_type):
    yard.pool(pool_type)
    yard.apply()
    before = yard.instance_ids()
    yard.edit(**command("echo two"))
    sandbox.inject("capacity")
    yard.run("apply", status=4)
    assert "held" not in yard.run("plan").out

    sandbox.clear_faults()
    sandbox.inject("die-pending", reason="Client.InvalidKMSKey.InvalidState: The key is disabled")
    assert "InvalidKMSKey" in yard.run("apply", status=1).err
    assert "held at launch template version 1" in yard.run("plan", "--check", status=3).out
    assert yard.instance_ids() == before


def test_without_surge_a_failed_canary_costs_one_node_and_it_comes_back(site):
    site.start("AutoScaling", 3, rollout={"maxSurge": 0, "maxUnavailable": 3, "readyTimeout": "1m"})
    site.yard.edit(**NEVER_JOINS)
    site.yard.run("apply", status=1)
    assert (site.fewest_serving, site.most_instances) == (2, 3)
    assert len(site.first & site.yard.instance_ids()) == 2
    site.assert_at_rest(3)


@pytest.mark.parametrize(
    ("pool_type", "old", "new"),
    [
        (
            "AutoScaling",
            {"instanceTypes": ["m5.large", "m6a.large"]},
            {"instanceTypes": ["m6g.large", "m7g.large"]},
        ),
        ("Machines", {}, {"fallback": [{"instanceType": "m6g.large"}]}),
    ],
)
def test_a_canary_that_fails_on_another_architecture_puts_the_old_types_back(site, pool_type, old, new):
    site.start(pool_type, 1, budget=False, rollout={"readyTimeout": "10s"}, **old)
    site.yard.edit(**new, **NEVER_JOINS)
    site.yard.run("apply", status=1)
    site.yard.edit(size={"desired": 2})
    site.yard.run("apply", status=1)
    assert not site.yard.changes()
    assert [each["InstanceType"] for each in site.yard.instances()] == ["m5.large"] * 2
    site.assert_at_rest(2)


def test_a_canary_that_the_group_keeps_replacing_is_backed_out_of(site, aws, clock, monkeypatch):
    site.start("AutoScaling", 1, budget=False, rollout={"readyTimeout": "1m"})
    sleep = clock.sleep

    def sleep_while_new_instances_die(seconds):
        sleep(seconds)
        for instance in site.yard.instances()[1:]:
            if clock.now() - instance["LaunchTime"].timestamp() > 30:
                aws.autoscaling.terminate_instance_in_auto_scaling_group(
                    InstanceId=instance["InstanceId"], ShouldDecrementDesiredCapacity=False
                )

    monkeypatch.setattr(clock, "sleep", sleep_while_new_instances_die)
    site.yard.edit(**NEVER_JOINS)
    assert "new instances keep coming" in site.yard.run("apply", "--timeout", "10m", status=1).err
    site.assert_at_rest(1)


def test_a_canary_that_fails_in_a_new_subnet_puts_the_old_subnets_back(site, aws):
    subnets = aws.ec2.describe_subnets(Filters=[{"Name": "tag:tier", "Values": ["private"]}])["Subnets"]
    good, bad, _ = subnets
    site.start("AutoScaling", subnets=[{"id": good["SubnetId"]}], rollout={"readyTimeout": "1m"})
    site.kubernetes.kubelet.never_join = lambda machine: machine.zone == bad["AvailabilityZone"]
    site.yard.edit(subnets=[{"id": bad["SubnetId"]}])
    site.yard.run("apply", status=1)
    assert site.yard.scaling_groups()[0]["VPCZoneIdentifier"] == good["SubnetId"]
    assert not site.yard.changes()
    site.assert_at_rest(2)


@each_type
def test_manual_mode_reports_until_roll(site, pool_type):
    yard = site.yard
    site.start(pool_type, rollout={"mode": "Manual"})
    yard.edit(**command("echo two"))
    yard.apply()
    assert (
        "2 outdated nodes will be replaced by `nodeyard roll`: version 1 differs in user data"
        in yard.run("plan").out
    )
    assert (yard.instance_ids(), yard.status()["outdated"]) == (site.first, 2)
    yard.run("roll")
    assert not site.first & yard.instance_ids()
    assert yard.status()["outdated"] == 0


@rolled_by_nodeyard
def test_a_broken_old_node_does_not_hold_up_its_replacement(site, pool_type):
    site.start(pool_type, 3, budget=False)
    broken = min(site.first)
    site.kubernetes.kubelet.never_join = lambda machine: machine.id == broken
    site.yard.edit(**command("echo two"))
    site.yard.apply()
    assert not site.first & site.yard.instance_ids()


@rolled_by_nodeyard
def test_an_instance_that_never_joins_ends_the_wait(kube_yard, pool_type):
    kube_yard.pool(pool_type, rollout={"readyTimeout": "1m"}, **NEVER_JOINS)
    assert "not Ready after 1m" in kube_yard.run("apply", status=4).err
    kube_yard.run("destroy")
    assert not kube_yard.instances()


def test_a_later_node_that_never_joins_stops_the_roll_short_of_an_outage(site):
    site.start("AutoScaling", 3, rollout={"readyTimeout": "1m"})
    joined = set(site.first)

    def only_the_canary(machine):
        if len(joined) < 4:
            joined.add(machine.id)
        return machine.id not in joined

    site.kubernetes.kubelet.never_join = only_the_canary
    site.yard.edit(**command("echo two"))
    assert "not Ready after 1m" in site.yard.run("apply", status=4).err
    assert site.fewest_serving == 3


@each_type_slow_except("AutoScaling")
def test_new_nodes_are_shielded_and_a_scale_up_during_the_roll_is_kept(site, aws, pool_type):
    yard = site.yard
    site.start(pool_type, size={"min": 2, "desired": None}, rollout={"drainTimeout": "30s"})
    site.pin()
    yard.edit(**drained_by_nodeyard(pool_type))
    yard.run("apply", status=4)
    assert site.shielded() == yard.instance_ids() - site.first != set()

    if pool_type == "Machines":
        aws.ec2.create_tags(
            Resources=[yard.templates()[0]["LaunchTemplateId"]], Tags=[{"Key": "nodeyard:size", "Value": "4"}]
        )
    else:
        group = max(yard.scaling_groups(), key=lambda each: each["CreatedTime"])
        aws.autoscaling.set_desired_capacity(
            AutoScalingGroupName=group["AutoScalingGroupName"], DesiredCapacity=group["DesiredCapacity"] + 2
        )
    site.kubernetes.delete_budget("db")
    yard.apply()
    assert not site.first & yard.instance_ids()
    site.assert_at_rest(4)


@each_type_slow_except("Machines")
def test_reverting_the_spec_midway_backs_out(site, pool_type):
    yard = site.yard
    site.start(pool_type, size={"min": 2, "desired": None}, rollout={"drainTimeout": "30s"})
    site.pin()
    original = yard.pools["web"]
    yard.edit(**drained_by_nodeyard(pool_type))
    yard.run("apply", status=4)
    assert site.first - site.serving()

    yard.pools["web"] = original
    yard.apply()
    assert yard.instance_ids() == site.first
    assert site.fewest_serving == 2
    site.assert_at_rest(2)


@pytest.mark.parametrize(("limit", "most"), [(1, 7), (2, 8)])
def test_only_so_many_pools_roll_at_once(site, limit, most):
    yard = site.yard
    yard.cluster["maxConcurrentRollouts"] = limit
    yard.pool("Machines", "second")
    yard.pool("AutoScaling", "third")
    site.start("AutoScaling")
    for name in yard.pools:
        yard.edit(name, **command("echo two"))
    yard.apply()
    assert site.most_instances == most
    assert [yard.status(name)["outdated"] for name in yard.pools] == [0, 0, 0]


def target_group(aws):
    vpc = aws.eks.describe_cluster(name="demo")["cluster"]["resourcesVpcConfig"]["vpcId"]
    return aws.elbv2.create_target_group(Name="web", Protocol="HTTP", Port=80, VpcId=vpc)["TargetGroups"][0][
        "TargetGroupArn"
    ]


def test_behind_a_target_group_an_old_node_goes_only_when_its_successor_is_healthy(site, aws, sandbox):
    arn = target_group(aws)
    site.start("AutoScaling", targetGroupARNs=[arn], rollout={"readyTimeout": "1m"})
    site.yard.edit(**command("echo two"))
    sandbox.inject("unhealthy-targets")
    site.yard.run("apply", status=1)
    assert site.first == site.serving()

    sandbox.clear_faults()
    site.yard.run("roll")
    targets = aws.elbv2.describe_target_health(TargetGroupArn=arn)["TargetHealthDescriptions"]
    assert {each["Target"]["Id"]: each["TargetHealth"]["State"] for each in targets} == dict.fromkeys(
        site.yard.instance_ids(), "healthy"
    )
    assert not site.first & site.yard.instance_ids()


def test_old_nodes_that_are_unhealthy_targets_still_go_at_the_usual_pace(site, aws, sandbox, clock):
    site.start("AutoScaling", 3, budget=False, targetGroupARNs=[target_group(aws)])
    for instance_id in site.first:
        sandbox.inject("unhealthy-targets", instance_id=instance_id)
    born = {}
    site.kubernetes.kubelet.never_join = lambda machine: (
        machine.id not in site.first and clock.now() - born.setdefault(machine.id, clock.now()) < 10
    )
    site.yard.edit(**command("echo two"))
    site.yard.apply()
    assert site.fewest_serving == 3


def test_a_successor_behind_a_target_group_has_to_be_healthy_too(yard, aws, sandbox):
    yard.pool("Machines")
    yard.apply()
    before = yard.instance_ids()
    sandbox.inject("unhealthy-targets")
    yard.pool("AutoScaling", targetGroupARNs=[target_group(aws)], rollout={"readyTimeout": "30s"})
    yard.run("apply", status=4)
    assert before < yard.instance_ids()


def test_a_replacement_that_would_lose_a_target_group_is_refused(yard, aws):
    arn = target_group(aws)
    yard.pool("AutoScaling", targetGroupARNs=[arn])
    yard.apply()
    yard.sandbox.calls.clear()
    yard.pool("Managed")
    assert f"would lose {arn}" in yard.run("apply", status=1).err
    assert not yard.writes()


def test_a_new_spot_share_needs_consent_because_aws_does_not_drain(yard):
    yard.pool("AutoScaling", instanceTypes=["m5.large", "m6a.large"])
    yard.apply()
    yard.sandbox.calls.clear()
    yard.edit(mix={"onDemandPercent": 50})
    assert any(change["undrained"] for change in yard.changes())
    assert "--allow-undrained" in yard.run("apply", status=1).err
    assert not yard.writes()
    yard.apply("--allow-undrained")
    policy = yard.scaling_groups()[0]["MixedInstancesPolicy"]
    assert policy["InstancesDistribution"]["OnDemandPercentageAboveBaseCapacity"] == 50
