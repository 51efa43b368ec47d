"""Lost replies, kills, lagging listings and second writers never leave a machine too many."""

import itertools

import pytest

from tests.support.edits import command
from tests.support.machines import ON_DEMAND_A, SPOT_A, THREE, Ec2, entries
from tests.support.tiers import slow
from tests.support.yard import Killed, tags_of

TWO = entries(SPOT_A, ON_DEMAND_A)
MIXED = {"instanceTypes": ["m6a.large"], "mix": {"onDemandPercent": 50}}


whatever_lags = pytest.mark.parametrize("template_lags", [False, True], ids=["instances", "template too"])


def start_lagging(yard, seconds, template_lags):
    """A template made this instant is hidden too, so that the next apply sets out to create its pool."""
    if not template_lags:
        yard.clock.sleep(1)
    yard.sandbox.inject("lag", seconds=seconds)
    assert bool(yard.templates()) != template_lags


def kill_at(yard, name, command="apply"):
    """Kill a command as soon as AWS has answered this operation."""

    def on_call(operation, error):
        if operation.name == name:
            raise Killed

    with pytest.raises(Killed):
        yard.run(command, on_call=on_call)


def test_ten_crashes_after_a_launch_leave_one_machine_tagged_at_launch(yard, sandbox, ec2):
    yard.pool("Machines", nodes=1, fallback=THREE)
    for _ in range(10):
        kill_at(yard, "RunInstances")
    assert tags_of(yard.instances()[0])["nodeyard:pool"] == "web"
    yard.apply()
    assert len(ec2.ever()) == 1
    assert len({call.params["ClientToken"] for call in ec2.calls()}) == 1


@pytest.mark.parametrize("how", ["drop", "error"])
def test_an_unknown_outcome_is_settled_before_another_zone_or_entry(yard, sandbox, ec2, how):
    sandbox.inject("lost-reply", operation="RunInstances", how=how, times=10)
    sandbox.inject("shuffle")
    yard.pool("Machines", nodes=1, fallback=THREE, template={"publicIP": False})
    yard.apply()
    assert [call.params for call in ec2.calls()] == [ec2.calls()[0].params] * 11
    assert len(ec2.ever()) == 1


@pytest.mark.parametrize(("capacity_returns", "kind"), [(True, SPOT_A), (False, ON_DEMAND_A)])
def test_a_refused_launch_may_go_either_way_when_replayed(yard, sandbox, ec2, capacity_returns, kind):
    sandbox.inject("capacity", market="spot", times=1 if capacity_returns else None)
    yard.pool("Machines", nodes=1, fallback=TWO)
    kill_at(yard, "RunInstances")
    yard.apply()
    assert (ec2.kinds(), len(ec2.ever())) == ({kind: 1}, 1)
    assert len(ec2.calls()) == (2 if capacity_returns else 5)


@pytest.mark.parametrize("available", [0, 1])
def test_a_shortage_that_a_replayed_fleet_reports_may_be_over(yard, sandbox, ec2, available):
    sandbox.inject("capacity", market="spot", available=available)
    yard.pool("Machines", nodes=2, instanceTypes=["m6a.large"], capacityType="Spot")
    kill_at(yard, "CreateFleet")
    assert len(ec2.ever()) == available
    sandbox.clear_faults()
    yard.apply()
    assert len(ec2.live()) == len(ec2.ever()) == 2


def test_a_launch_is_not_replayed_once_its_token_may_have_expired(yard, clock, ec2):
    yard.pool("Machines", nodes=1)
    kill_at(yard, "RunInstances")
    clock.sleep(3 * 86400)
    yard.apply()
    assert len(ec2.calls()) == len(ec2.ever()) == 1


@whatever_lags
@pytest.mark.parametrize("pool", [slow({"fallback": TWO}), MIXED], ids=["list", "fleet"])
def test_a_kill_after_any_write_under_lag_leaves_exactly_the_wanted_machines(
    yard, sandbox, pool, template_lags
):
    for writes in itertools.count(1):
        sandbox.reset()
        ec2 = Ec2(sandbox)
        yard.pool("Machines", nodes=0, **pool)
        yard.run("apply")
        start_lagging(yard, 10, template_lags)
        if "fallback" in pool:
            sandbox.inject("capacity", market="spot", available=1)
        yard.edit(size={"desired": 2})
        killed = yard.killed_after(writes)
        yard.apply()
        assert (ec2.kinds(), len(ec2.ever())) == ({SPOT_A: 1, ON_DEMAND_A: 1}, 2), writes
        if not killed:
            break
    assert writes > 5


@pytest.mark.parametrize(("task", "left"), [("create", 2), ("shrink", 1), ("destroy", 0)])
def test_a_kill_after_any_write_is_finished_by_a_rerun_with_no_wait(yard, sandbox, clock, task, left):
    verb = "destroy" if task == "destroy" else "apply"
    for writes in itertools.count(1):
        sandbox.reset()
        ec2, start = Ec2(sandbox), clock.now()
        yard.pool("Machines")
        if task != "create":
            yard.run("apply")
            yard.edit(size={"desired": 1})
        killed = yard.killed_after(writes, verb)
        yard.run(verb)
        assert (len(ec2.live()), len(ec2.ever()), len(yard.templates())) == (left, 2, bool(left)), writes
        assert clock.now() - start < 50
        if not killed:
            break
    assert writes > 3


def test_a_new_pool_killed_while_even_its_template_lags_launches_once(yard, sandbox, ec2):
    sandbox.inject("lag", seconds=30)
    yard.pool("Machines")
    yard.killed_after(1)
    kill_at(yard, "RunInstances")
    yard.apply()
    assert len(ec2.ever()) == 2


@pytest.mark.parametrize(
    ("template_lags", "awaited"), [(False, "EC2 to list 3 machines"), (True, "timed out")]
)
def test_a_listing_that_lags_by_minutes_launches_nothing_more(yard, ec2, template_lags, awaited):
    yard.pool("Machines", nodes=0 if template_lags else 1)  # a launch would take time, and age the template
    yard.apply()
    start_lagging(yard, 240, template_lags)
    yard.edit(size={"desired": 4})
    assert awaited in yard.apply("--timeout", "10s", status=4).text
    yard.apply()
    assert len(ec2.ever()) == 4


@pytest.mark.parametrize(
    ("verb", "edit", "live", "ever"),
    [
        ("apply", {}, 3, 3),
        ("apply", {"size": {"desired": 1}}, 1, 3),
        ("apply", command("x"), 3, 6),
        ("destroy", {}, 0, 3),
    ],
    ids=["at rest", "scale-in", "roll", "destroy"],
)
def test_a_hidden_machine_is_neither_replaced_nor_left_behind(
    yard, sandbox, clock, ec2, verb, edit, live, ever
):
    yard.pool("Machines", nodes=3)
    yard.apply()
    clock.sleep(7200)
    sandbox.inject("hide", instance_id=ec2.live()[0].id, times=6)
    yard.edit(**edit)
    yard.run(verb)
    assert (len(ec2.live()), len(ec2.ever())) == (live, ever)


def test_a_dead_machine_that_comes_back_into_the_listing_does_not_pass_for_a_hidden_one(yard, sandbox, ec2):
    yard.pool("Machines", nodes=2)
    yard.apply()
    yard.edit(size={"desired": 1})
    yard.apply()
    (dead,) = {each.id for each in ec2.ever()} - yard.instance_ids()
    sandbox.inject("hide", instance_id=dead)
    yard.edit(size={"desired": 2})
    yard.apply()
    sandbox.clear_faults()
    sandbox.inject("hide", instance_id=ec2.live()[0].id, times=3)
    yard.apply()
    assert len(ec2.ever()) == 3


@pytest.mark.parametrize("later", [5, 7200], ids=["still listed", "no longer listed"])
def test_a_machine_terminated_from_outside_is_replaced_by_the_next_apply(yard, aws, clock, ec2, later):
    yard.pool("Machines")
    assert "replaced only at the next apply" in yard.apply().out
    lost = ec2.live()[0].id
    aws.ec2.terminate_instances(InstanceIds=[lost])
    clock.sleep(later)
    said = yard.run("plan", "--check", status=3).out
    assert "launch 1 machine" in said
    assert (f"{lost} is gone" in said) == (later == 5)
    yard.apply()
    assert len(ec2.live()) == 2


def test_a_large_pool_that_keeps_launching_still_replaces_what_it_loses(yard, aws, clock, ec2):
    """With too many dead to name in a tag, new deaths hide behind old ones that leave the listing."""
    yard.pool("Machines", size={"max": 50, "desired": 50})
    yard.apply()
    yard.edit(size={"desired": 5})
    yard.apply()
    clock.sleep(3500)
    yard.edit(size={"desired": 6})
    yard.apply()
    clock.sleep(200)
    aws.ec2.terminate_instances(InstanceIds=[ec2.live()[0].id])
    yard.apply("--timeout", "3m")
    assert len(ec2.live()) == 6


def test_a_pool_made_again_spends_no_old_token(yard, ec2):
    yard.pool("Machines", nodes=1)
    yard.apply()
    yard.run("destroy")
    yard.apply("--timeout", "1m")
    assert (len(ec2.live()), len(ec2.ever())) == (1, 2)


def test_a_pool_taken_back_after_a_detach_spends_no_old_token(yard, aws, ec2):
    yard.pool("Machines", nodes=1)
    yard.apply()
    name = yard.templates()[0]["LaunchTemplateName"]
    yard.run("detach", "--pool", "web")
    yard.edit(adopt={"name": name})
    yard.apply()
    aws.ec2.terminate_instances(InstanceIds=[ec2.live()[0].id])
    yard.apply("--timeout", "1m")
    assert (len(ec2.live()), len(ec2.ever())) == (1, 2)


@whatever_lags
def test_template_tags_that_lag_launch_nothing_more(yard, aws, ec2, template_lags):
    yard.pool("Machines", nodes=0)
    yard.apply()
    (stale,) = yard.templates()
    ours = {key: value for key, value in tags_of(stale).items() if key.startswith("nodeyard:")}
    start_lagging(yard, 30, template_lags)
    yard.edit(size={"desired": 3})
    yard.apply("--timeout", "5s", status=4)
    # What the next process would read, had none of those writes shown yet.
    resource = [stale["LaunchTemplateId"]]
    aws.ec2.delete_tags(Resources=resource, Tags=[{"Key": "nodeyard:ledger"}, {"Key": "nodeyard:launch"}])
    aws.ec2.create_tags(
        Resources=resource, Tags=[{"Key": key, "Value": value} for key, value in ours.items()]
    )
    yard.apply()
    assert len(ec2.ever()) == 3


def test_two_applies_at_once_end_at_the_wanted_size(yard, sandbox):
    for moment in range(1, 6):
        sandbox.reset()
        ec2, writes = Ec2(sandbox), itertools.count(1)
        yard.pool("Machines", nodes=0)
        yard.run("apply")
        yard.edit(size={"desired": 2})

        def second_apply(operation, error, writes=writes, moment=moment):
            if operation.writes and next(writes) == moment:
                yard.run("apply")

        yard.run("apply", on_call=second_apply)
        yard.apply()
        assert len(ec2.live()) == 2, moment


def test_a_launch_cut_short_under_an_earlier_spec_is_settled_and_replaced_in_one_apply(yard):
    yard.pool("Machines", nodes=0)
    yard.apply()
    yard.edit(size={"desired": 1})
    assert yard.killed_after(2)
    assert "nodeyard:launch" in {tag["Key"] for tag in yard.templates()[0]["Tags"]}
    assert not yard.instances()
    yard.edit(fallback=[{"instanceType": "m5.xlarge"}])
    assert "settled an earlier launch" in yard.apply().err
    assert [each["InstanceType"] for each in yard.instances()] == ["m5.xlarge"]
