"""Ordinary work in a busy cluster stays within its approval. `approval_rules.py` judges what happens."""

import pytest

from tests.simulation import autoscaler
from tests.simulation.scenarios import kill_at_an_eviction, once_before, start
from tests.simulation.specs import TAINT, command
from tests.simulation.test_spread import judged
from tests.simulation.workloads import Workload


@pytest.mark.parametrize("pool_type", ["AutoScaling", "Managed"])
def test_a_shrink_goes_on_when_aws_takes_a_node_that_was_to_go(pool_type):
    with judged() as world:
        start(world, pool_type, nodes=4)
        world.cluster.add_spare_nodes()
        world.spec.edit(size={"desired": 2})
        plan = world.run("plan")
        lost = next(each for each in plan.plan["web"]["changes"] if each["nodes"])["instanceIds"][:1]

        def reclaim():
            world.outsider_calls("spot", "web", "ec2", "TerminateInstances", InstanceIds=lost)
            world.clock.sleep(30)

        assert world.run("apply", saved_plan=plan, before_write=once_before("evict", reclaim)).status == 0
        assert len(world.account.members("web")) == 2


def test_eks_updates_a_shrinking_node_group_only_once_its_surplus_is_gone():
    with judged() as world:
        start(world, "Managed", nodes=4)
        world.cluster.add_spare_nodes()
        world.spec.edit(size={"desired": 2}, **command("echo two"))
        sizes = []
        note_size = once_before(
            "UpdateNodegroupVersion", lambda: sizes.append(len(world.account.members("web")))
        )
        assert world.run("apply", before_write=note_size).status == 0
        assert sizes == [2]


def test_a_saved_blue_green_is_resumed_after_the_autoscaler_has_grown_the_old_group():
    with judged() as world:
        start(world, size={"min": 2, "desired": None})
        world.cluster.add_spare_nodes()
        (old,) = world.account.scaling_groups("web")
        world.spec.edit(type="Managed")
        plan = world.run("plan")

        def kill_at_the_creation(run, call):
            if call.operation == "CreateNodegroup":
                run.kill_after = len(run.writes) + 1

        assert world.run("apply", saved_plan=plan, before_write=kill_at_the_creation).killed
        autoscaler.resize(world, "autoscaler", "web", old, 3)
        world.clock.sleep(90)
        assert world.run("apply", saved_plan=plan).status == 0
        assert len(world.account.members("web")) == 3


@pytest.mark.parametrize("grows", [True, False])
def test_an_empty_group_gets_a_new_spot_share_only_if_it_is_still_empty(grows):
    with judged() as world:
        world.spec.add("AutoScaling", nodes=0, size={"min": 0, "max": 2, "desired": None})
        assert world.run("apply").status == 0
        (group,) = world.account.scaling_groups("web")
        world.spec.edit(capacityType="Spot")

        def scale_up():
            if grows:
                autoscaler.resize(world, "autoscaler", "web", group, 2)
                world.cluster.deploy(Workload("shop", replicas=2))
                world.clock.sleep(20)

        run = world.run("apply", before_write=once_before("ModifyLaunchTemplate", scale_up))
        (group,) = world.account.scaling_groups("web")
        assert (run.status, autoscaler.shares(group)) == ((1, (0, 100)) if grows else (0, (0, 0)))
        assert ("--allow-undrained" in run.out + run.err) == grows


def _hide_machines(world):
    for each in world.account.members("web"):
        world.inject("hide", instance_id=each.id, times=3)


def test_a_plan_counts_the_surplus_machines_that_ec2_does_not_list():
    with judged() as world:
        start(world, "Machines", nodes=3)
        world.cluster.add_spare_nodes()
        world.spec.edit(size={"desired": 2})
        _hide_machines(world)
        run = world.run("apply")
        assert (run.status, len(run.removed["web"])) == (0, 1)
        assert sum(each["nodes"] for each in run.plan["web"]["changes"]) == 1


def test_a_saved_rollout_is_resumed_while_ec2_lists_neither_its_old_machines_nor_its_surge():
    with judged() as world:
        start(world, "Machines")
        world.spec.edit(**command("echo two"))
        plan = world.run("plan")
        assert world.run("apply", saved_plan=plan, before_write=kill_at_an_eviction).killed
        _hide_machines(world)
        assert world.run("apply", saved_plan=plan).status == 0


def test_an_approved_replacement_covers_an_unlisted_machine_that_lacks_a_taint():
    with judged() as world:
        world.spec.add("Machines")
        assert world.run("apply").status == 0
        world.spec.edit(taints=[TAINT])
        world.inject("hide", instance_id=world.account.members("web")[0].id, times=3)
        run = world.run("apply")
        assert (run.status, len(run.removed["web"])) == (0, 2)
        assert sum(each["nodes"] for each in run.plan["web"]["changes"]) == 1
