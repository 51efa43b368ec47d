"""Rival runs, and runs that are killed or frozen with a claim. `writer_rules.py` judges each write."""

from contextlib import contextmanager

import pytest
from botocore.exceptions import ClientError

from tests.simulation.runs import Killed
from tests.simulation.scenarios import once_before, start
from tests.simulation.specs import command
from tests.simulation.workloads import Budget
from tests.simulation.world import simulation
from tests.support.claims import standing
from tests.support.tiers import slow


@contextmanager
def judged():
    try:
        with simulation() as made:
            yield made
    finally:
        print("\n".join(made.history))
    assert [str(each) for each in made.findings if not each.known_fault] == []
    assert not standing(made.sandbox)


def stuck(world, name="apply", *flags, seconds=120):
    """Starts a run whose first write hangs, and returns once it does."""
    hanging = []

    def hang(run, call):
        if not hanging:
            hanging.append(call)
            world.clock.sleep(seconds)

    run = world.start(name, *flags, before_write=hang)
    world.clock.wait(lambda: hanging)
    return run


def claim_calls(world, run):
    return [line for line in world.history if f" {run.name} " in line and "nodeyard-claim/" in line]


@pytest.mark.parametrize("pool_type", ["AutoScaling", slow("Managed"), slow("Machines")])
@pytest.mark.parametrize("name", ["create", "shrink", "destroy"])
def test_of_two_like_runs_one_does_the_work(pool_type, name):
    with judged() as world:
        if name == "create":
            world.spec.add(pool_type, nodes=1)
        else:
            world.spec.add(pool_type, nodes=2)
            world.run("apply")
            world.spec.edit(size={"desired": 1 if name == "shrink" else 0})
        runs = [world.start("destroy" if name == "destroy" else "apply") for _ in range(2)]
        assert [world.finish(run).status for run in runs] == [0, 0]
        idle, busy = sorted(runs, key=lambda run: len(run.writes))
        assert not idle.writes
        assert f"demo/web: waiting for {busy.name}, which holds pool web" in idle.err
        world.clock.sleep(3)
        assert len(world.account.members("web")) == (name != "destroy")


@pytest.mark.parametrize("name", [slow("roll"), slow("rollback"), slow("destroy"), "detach"])
def test_every_command_that_writes_waits_for_a_holder_whose_call_hangs(name):
    with judged() as world:
        start(world, nodes=1)
        world.cluster.budgets.clear()
        world.spec.edit(**command("echo two"))
        world.run("apply")
        world.spec.edit(size={"max": 9})
        holder = stuck(world)
        if name == "destroy":
            world.spec.edit(size={"desired": 0})  # The rules keep as many nodes as the spec has.
        second = world.run(name, "--pool", "web")
        assert f"waiting for {holder.name}, which holds pool web" in second.err
        assert world.finish(holder).status == 0
        assert second.status == 0
        assert "lapsed" not in holder.err


def test_a_second_spec_is_not_applied_beyond_its_approval():
    with judged() as world:
        start(world)
        world.spec.edit(size={"desired": 4})
        holder = stuck(world, seconds=10)
        world.spec.edit(size={"desired": 2, "max": 9})  # As approved, this removes no node.
        second = world.run("apply")
        assert (world.finish(holder).status, second.status) == (0, 4)
        assert "run the command again" in second.err
        assert not second.writes
        assert len(world.account.members("web")) == 4


def test_a_run_that_waited_removes_no_more_nodes_than_it_showed():
    with judged() as world:
        start(world, nodes=3)
        world.spec.edit(size={"desired": 6})
        holder = stuck(world, seconds=10)
        world.spec.edit(size={"desired": 2})
        second = world.run("apply")
        assert (world.finish(holder).status, second.status) == (0, 4)
        assert len(world.account.members("web")) == 6


def test_two_disk_sizes_make_no_more_than_a_version_each():
    with judged() as world:
        start(world)
        runs = []
        for size in (60, 70):
            world.spec.edit(template={"disk": {"sizeGiB": size}})
            runs.append(world.start("apply"))
        assert 0 in [world.finish(run).status for run in runs]
        assert world.account.templates("web")[0]["LatestVersionNumber"] <= 3


def test_a_held_pool_delays_no_report_and_no_other_pool():
    with judged() as world:
        start(world)
        world.spec.edit(size={"desired": 3})
        holder = stuck(world, seconds=600)
        for name in ("plan", "status"):
            began, run = world.clock.now(), world.finish(world.start(name))
            assert (run.status, run.ended_at, claim_calls(world, run)) == (0, began, [])
        world.spec.add("Machines", "batch", nodes=1)
        second = world.run("apply", "--timeout", "2m")
        assert second.status == 4
        assert "demo/batch: done" in second.err
        assert f"demo/web: timed out while waiting for {holder.name}, which holds pool web" in second.err
        assert world.finish(holder).status == 0


def test_an_apply_with_nothing_to_do_claims_nothing():
    with judged() as world:
        start(world)
        world.sandbox.clear_calls()
        assert world.run("apply").status == 0
        assert not [call for call in world.sandbox.calls if call.writes]


@pytest.mark.parametrize("lag", [0, slow(20)])
@pytest.mark.parametrize("ahead", [0, 240])
def test_a_killed_holders_claim_lapses_within_a_minute(lag, ahead):
    with judged() as world:
        start(world)
        world.inject("lag", seconds=lag)
        world.spec.edit(size={"desired": 3, "max": 9}, tags={"team": "data"})
        killed = world.finish(world.start("apply", kill_after=1, leaves_claims=True))
        if ahead:  # It is as if the killed run's clock had been fast.
            tags = [{"Key": "nodeyard:claim-renewed", "Value": str(int(killed.ended_at + ahead))}]
            ids = [each["LaunchTemplateId"] for each in standing(world.sandbox)]
            world.account.ask("ec2", "CreateTags", Resources=ids, Tags=tags)
        times = []
        rerun = world.run("apply", before_write=lambda *_: times.append(world.clock.now()))
        assert rerun.status == 0
        assert 30 < times[0] - killed.ended_at < 60 + (lag if ahead else 0)


@pytest.mark.parametrize("name", [slow("apply"), "destroy"])
def test_a_rerun_deletes_the_claims_of_a_run_killed_at_any_call_for_them(name):
    for moment in range(1, 5):  # A run takes a seat and a pool's claim, and gives up both.
        with judged() as world:
            world.spec.add("AutoScaling", nodes=0)
            if name == "destroy":
                world.run("apply")
            send, made = world.send_to_aws, []

            def kill(call, world=world, send=send, made=made, moment=moment):
                reply = send(call)
                if "nodeyard-claim/" in str(reply.get("LaunchTemplate")):
                    made.append(call)
                    if len(made) == moment:
                        run = world.runs[-1]
                        run.killed, run.kill_after = True, len(run.writes)
                        raise Killed
                return reply

            world.send_to_aws = kill
            assert world.run(name, leaves_claims=True).killed
            assert bool(standing(world.sandbox)) == (moment < 4)
            assert world.run(name).status == 0


@pytest.mark.parametrize("pool_type", ["AutoScaling", slow("Machines")])
def test_a_frozen_holder_starts_no_write_once_it_has_lost_its_claim(pool_type):
    """It plans to shrink the pool, and wakes up when another run has done that."""
    with judged() as world:
        start(world, pool_type, nodes=3)
        world.spec.edit(size={"desired": 2})
        send, thaws_at = world.send_to_aws, []

        def freeze(call):
            if world.clock.current.owner is not frozen:
                return send(call)
            if thaws_at and call.operation == "CreateTags":  # Its heartbeat stands still too.
                world.clock.sleep(thaws_at[0] - world.clock.now())
            reply = send(call)
            if not thaws_at and call.operation == "DescribeInstances" and len(standing(world.sandbox)) == 2:
                world.clock.sleep(0.1)  # The pass's other reads finish meanwhile.
                thaws_at.append(world.clock.now() + 300)
                world.clock.sleep(300)
            return reply

        world.send_to_aws = freeze
        frozen = world.start("apply")
        world.clock.wait(lambda: thaws_at)
        assert world.run("apply").status == 0
        assert world.finish(frozen).status == 0
        assert "the claim on pool web has lapsed" in frozen.err
        assert not frozen.writes
        assert len(world.account.members("web")) == 2


def test_a_write_that_hangs_while_aws_refuses_renewals_is_the_last_under_that_claim():
    with judged() as world:
        start(world)
        world.spec.edit(size={"desired": 3})
        send, cut_off = world.send_to_aws, []

        def refuse(call):
            if call.operation == "CreateTags" and world.clock.current.owner in cut_off:
                raise ClientError({"Error": {"Code": "RequestLimitExceeded"}}, call.operation)
            return send(call)

        def rival_takes_over():
            cut_off.append(holder)
            assert world.run("apply").writes
            cut_off.clear()

        world.send_to_aws = refuse
        holder = world.start("apply", before_write=once_before("UpdateAutoScalingGroup", rival_takes_over))
        assert world.finish(holder).status == 0
        assert holder.writes[-1].call.operation == "UpdateAutoScalingGroup"
        assert len(world.account.members("web")) == 3


def test_a_write_is_not_retried_after_its_claim_has_gone():
    with judged() as world:
        start(world)
        world.spec.edit(size={"desired": 3})

        def take_the_claims_away():
            world.inject("throttle", operation="UpdateAutoScalingGroup", times=8)
            for each in standing(world.sandbox):
                world.account.ask("ec2", "DeleteLaunchTemplate", LaunchTemplateId=each["LaunchTemplateId"])

        run = world.run("apply", before_write=once_before("UpdateAutoScalingGroup", take_the_claims_away))
        assert run.status == 0
        assert "the claim on pool web has lapsed" in run.err


def test_a_holder_whose_clock_is_slow_has_stopped_before_its_rival_writes():
    with judged() as world:
        start(world)
        send = world.send_to_aws

        def an_hour_behind(call):
            for part in (call.params, *call.params.get("TagSpecifications", ())):
                for tag in part.get("Tags", ()):
                    if tag["Key"] == "nodeyard:claim-renewed" and world.clock.current.owner is slow:
                        tag["Value"] = str(int(world.clock.now()) - 3600)
            return send(call)

        world.send_to_aws = an_hour_behind
        world.spec.edit(**command("echo two"))
        slow = world.start("apply")
        world.clock.wait(lambda: slow.writes)
        assert (world.run("apply").status, world.finish(slow).status) == (0, 0)
        assert "has lapsed" in slow.err


def test_lost_replies_do_not_make_a_run_wait_for_itself():
    with judged() as world:
        world.spec.add("AutoScaling", nodes=1)
        world.inject("lost-reply", operation="CreateLaunchTemplate", times=5)
        run = world.run("apply")
        assert run.status == 0
        assert "which holds" not in run.err


@pytest.mark.parametrize("code", ["UnauthorizedOperation", slow("LaunchTemplateLimitExceeded")])
def test_an_account_that_allows_no_claim_is_warned_once_and_served(code):
    with judged() as world:
        start(world)
        world.inject("error", operation="CreateLaunchTemplate", code=code)
        world.spec.edit(size={"desired": 3})
        run = world.run("apply")
        assert run.status == 0
        assert run.err.count("warning: pool web is not claimed") == 1
        assert code in run.err


def test_a_run_over_many_pools_is_alone_at_first_and_then_keeps_only_its_pools(monkeypatch):
    monkeypatch.setattr("nodeyard.engine.lock.pools._MANY_POOLS", 0)
    with judged() as world:
        world.spec.add("Machines", "batch", nodes=0)
        start(world, nodes=2)
        world.cluster.budgets.clear()
        world.spec.edit(rollout={"drainTimeout": "15m"}, **command("echo two"))
        world.cluster.protect(Budget("shop", "shop", min_available=2_000))
        wide = world.start("apply", "--pool", "web", "--timeout", "10m")
        world.clock.wait(lambda: wide.writes)
        world.spec.edit("batch", size={"desired": 1})
        second = world.run("apply", "--timeout", "5m")
        assert f"demo/batch: waiting for {wide.name}, which holds the whole cluster" in second.err
        assert "demo/batch: done" in second.err
        assert {each.pool for each in second.writes} == {"batch"}
        assert len(standing(world.sandbox)) == 2
        world.finish(wide)


def deny_what_has_gone(world):
    """A policy that goes by tags cannot match a deleted template, so EC2 may deny a call for one."""
    send = world.send_to_aws

    def answer(call):
        named = call.params.get("Resources") or [call.params.get("LaunchTemplateId")]
        if call.operation in ("CreateTags", "DeleteLaunchTemplate") and named[0].startswith("lt-"):
            found = world.account.ask("ec2", "DescribeLaunchTemplates")["LaunchTemplates"]
            if set(named) - {each["LaunchTemplateId"] for each in found}:
                raise ClientError({"Error": {"Code": "UnauthorizedOperation"}}, call.operation)
        return send(call)

    world.send_to_aws = answer


def test_a_holder_claims_again_if_iam_denies_the_renewal_of_a_deleted_claim():
    with judged() as world:
        world.spec.add("AutoScaling", nodes=0)
        deny_what_has_gone(world)

        def take_the_claims_away():
            for each in standing(world.sandbox):
                world.account.ask("ec2", "DeleteLaunchTemplate", LaunchTemplateId=each["LaunchTemplateId"])
            world.clock.sleep(20)

        run = world.run("apply", before_write=once_before("CreateLaunchTemplate", take_the_claims_away))
        assert run.status == 0


def test_a_lapsed_claim_that_a_rival_deletes_first_fails_no_run():
    with judged() as world:
        world.spec.add("AutoScaling", nodes=0)
        world.run("apply", kill_after=1, leaves_claims=True)
        deny_what_has_gone(world)
        left, send = {each["LaunchTemplateId"] for each in standing(world.sandbox)}, world.send_to_aws

        def delete_it_first(call):
            if call.operation == "DeleteLaunchTemplate" and call.params["LaunchTemplateId"] in left:
                world.account.ask("ec2", call.operation, **call.params)
            return send(call)

        world.send_to_aws = delete_it_first
        assert world.run("apply").status == 0
