"""A pool with `autoscale` has nodes of mixed sizes, and everything that replaces them keeps it so."""

from collections import Counter

import pytest

import nodeyard
from nodeyard.engine.decisions import Decisions
from nodeyard.engine.environment import Environment
from nodeyard.engine.run import Run
from nodeyard.model.actions import Launch
from nodeyard.model.plan import Options
from nodeyard.state.records import Succession
from nodeyard.threads import Threads
from tests.support.edits import command
from tests.support.machines import Ec2


def machines(yard):
    return Counter((each["InstanceType"], each["Placement"]["AvailabilityZone"]) for each in yard.instances())


@pytest.fixture
def mixed(yard):
    """It has a large and a small node, as if pods had asked for them."""
    size = {"min": 1, "desired": None}
    yard.pool(
        "Machines", nodes=None, size=size, autoscale={}, instanceTypes=["m5.2xlarge"], zones=["us-east-1b"]
    )
    yard.run("apply")
    return yard


def grow(yard, **spec):
    yard.edit(
        instanceTypes=["m5.large", "m5.2xlarge"], zones=["us-east-1b", "us-east-1c"], size={"min": 2}, **spec
    )
    yard.run("apply")
    yard.edit(size={"min": 0})
    assert Counter(kind for kind, _ in machines(yard).elements()) == {"m5.2xlarge": 1, "m5.large": 1}
    return machines(yard), yard.instance_ids()


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"type": "AutoScaling"}, "autoscale is only for Machines pools"),
        ({"size": {"desired": 1}}, "size.desired and autoscale both size the pool"),
        ({"mix": {"onDemandPercent": 50}}, "mix counts nodes"),
        ({"capacityType": "Spot", "spot": {"strategy": "lowest-price"}}, "has no effect beside autoscale"),
        ({"rollout": {"maxUnavailable": 1}}, "must be 0 beside autoscale"),
        ({"autoscale": {"consolidateAfter": "soon"}}, "must be a duration, or Never"),
    ],
)
def test_what_cannot_work_is_refused(yard, edit, message):
    yard.pool("Machines", nodes=None, size={"desired": None}, autoscale={}, instanceTypes=["m5.large"])
    yard.edit(**edit)
    outcome = yard.run("validate", status=None)
    assert outcome.status and message in outcome.text


def test_the_command_line_leaves_the_size_to_the_pods(mixed):
    _, (lost, kept) = grow(mixed)
    mixed.aws.ec2.terminate_instances(InstanceIds=[lost])

    assert "autoscale needs the operator" in mixed.apply().text
    assert mixed.instance_ids() == {kept}
    assert "the pods size this pool" in mixed.run("scale", "--pool", "web", "--to", 3, status=None).text


@pytest.mark.parametrize("kill_after", [None, 5, pytest.param(8, marks=pytest.mark.slow)])
def test_a_rollout_keeps_each_size_and_zone(mixed, kill_after):
    (before, old), ec2 = grow(mixed), Ec2(mixed.sandbox)
    mixed.edit(**command("echo two"))
    assert not kill_after or mixed.killed_after(kill_after)
    mixed.apply()

    assert machines(mixed) == before and not old & mixed.instance_ids()
    assert len(ec2.ever()) == 2


def test_a_successor_is_no_smaller_when_its_type_is_short(mixed):
    grow(mixed)
    mixed.sandbox.inject("capacity", instance_type="m5.2xlarge")
    mixed.edit(instanceTypes=["m5.large", "m5.2xlarge", "m6a.2xlarge"], **command("echo two"))
    mixed.apply()

    assert {kind for kind, _ in machines(mixed)} == {"m5.large", "m6a.2xlarge"}


def test_with_no_valid_spec_an_interrupted_machine_gets_a_successor_like_itself(mixed):
    grow(mixed)
    (big,) = (each["InstanceId"] for each in mixed.instances() if each["InstanceType"] == "m5.2xlarge")
    mixed.aws.ec2.create_tags(Resources=[big], Tags=[{"Key": "nodeyard:doomed", "Value": "spot"}])
    options = Options(kubernetes=False, task="stopgap")

    (plan,) = Run(nodeyard.load(mixed.write()), options, Environment(clock=mixed.clock)).plan().pools

    (launch,) = (step.action for step in plan.steps if isinstance(step.action, Launch))
    (walk,) = launch.method.walks
    assert walk.succeeds == Succession.to(big)
    assert (walk.candidates[0].instance_type, walk.candidates[0].zones) == ("m5.2xlarge", {"us-east-1b"})


def test_a_renamed_pool_starts_with_the_same_sizes(mixed):
    before, _ = grow(mixed)
    mixed.pools["api"] = {**mixed.pools.pop("web"), "renamedFrom": "web"}
    mixed.apply()

    assert not mixed.instances()
    assert sorted(each["InstanceType"] for each in mixed.instances("api")) == sorted(
        kind for kind, _ in before
    )


def test_only_one_of_two_overlapping_passes_launches_for_pods():
    decisions = Decisions(Threads())
    first, rival = decisions.begin_read(), decisions.begin_read()
    with decisions.acting_on(first) as holds, decisions.acting_on(first) as for_another_pool:
        meanwhile = decisions.begin_read()
    assert holds and for_another_pool

    for read, expected in (
        (rival, False),
        (meanwhile, False),
        (decisions.begin_read(), True),
        (first, False),
    ):
        with decisions.acting_on(read) as holds:
            assert holds is expected
