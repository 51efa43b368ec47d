"""Short scripts for the simulation. None counts API calls, so none breaks when nodeyard makes one more."""

from tests.simulation import autoscaler
from tests.simulation.specs import NEVER_JOINS, command
from tests.simulation.workloads import Budget, Workload

SCENARIOS = {}


def scenario(script):
    SCENARIOS[script.__name__] = script
    return script


def start(world, pool_type="AutoScaling", nodes=2, **fields):
    """A pool with a replica on each node, of which a budget lets one be down."""
    world.spec.add(pool_type, nodes=nodes, **fields)
    assert world.run("apply").status == 0
    world.cluster.deploy(Workload("shop", replicas=nodes))
    world.cluster.protect(Budget("shop", "shop", min_available=nodes - 1))
    world.clock.sleep(10)


def kill_at_an_eviction(run, call):
    """For `before_write`: the run's first eviction is its last write."""
    if call.operation == "evict":
        run.kill_after = len(run.writes) + 1


def once_before(operation, action):
    """For `before_write`: holds up the first such call until `action` is done."""
    pending = [action]

    def before_write(run, call):
        if pending and call.operation == operation:
            pending.pop()()

    return before_write


@scenario
def a_rollout_is_killed_in_a_drain_and_resumed(world):
    start(world)
    world.spec.edit(**command("echo two"))
    assert world.run("apply", before_write=kill_at_an_eviction).killed
    world.converge()


@scenario
def a_budget_stops_a_rollout_until_it_is_loosened(world):
    start(world, "Machines")
    world.cluster.protect(Budget("shop", "shop", min_available=2))
    world.spec.edit(**command("echo two"))
    assert world.run("apply").status == 4
    world.cluster.protect(Budget("shop", "shop", min_available=1))
    world.converge()


@scenario
def a_managed_pool_goes_blue_green_and_shrinks(world):
    start(world, "Managed")
    world.spec.edit(instanceTypes=["m5.xlarge"])
    world.converge()
    world.spec.edit(size={"desired": 1})
    world.converge()


@scenario
def a_saved_plan_is_applied_to_another_spec(world):
    start(world)
    world.spec.edit(tags={"team": "a"})
    plan = world.run("plan")
    world.spec.edit(**command("echo two"))
    assert world.run("apply", saved_plan=plan).status == 1


@scenario
def two_runs_write_to_one_pool_at_once(world):
    start(world, nodes=4)
    world.cluster.protect(Budget("shop", "shop", min_available=0))
    world.spec.edit(size={"desired": 3})
    meet = _meet_at_a_termination(world)
    for run in [world.start("apply", before_write=meet) for _ in range(2)]:
        world.finish(run)
    world.clock.sleep(3)


def _meet_at_a_termination(world):
    """Holds up a run's first termination until another run has planned one too, for two minutes at most."""
    arrived = set()

    def before_write(run, call):
        if call.operation == "TerminateInstanceInAutoScalingGroup":
            arrived.add(run)
            give_up_at = world.clock.now() + 120
            while len(arrived) < 2 and world.clock.now() < give_up_at:
                world.clock.sleep(0.05)

    return before_write


@scenario
def rolling_a_spot_mix_makes_aws_replace_a_node(world):
    start(world, mix={"onDemandBase": 1, "onDemandPercent": 0})
    for text in ("echo two", "echo three"):
        world.spec.edit(**command(text))
        world.run("apply")


@scenario
def a_rerun_exits_0_with_nodes_that_never_joined(world):
    world.spec.add("AutoScaling", **command(NEVER_JOINS))
    assert [world.run("apply").status for _ in range(2)] == [4, 4]
    assert world.run("status", "--check").status == 4


@scenario
def a_rerun_exits_0_after_a_failed_canary(world):
    start(world)
    world.spec.edit(**command(NEVER_JOINS))
    assert [world.run("apply").status for _ in range(2)] == [1, 1]
    assert [world.run(each, "--check").status for each in ("plan", "status")] == [3, 4]


@scenario
def a_run_that_cannot_reach_kubernetes_exits_0_unchecked(world):
    world.spec.add("AutoScaling", **command(NEVER_JOINS))
    world.kubernetes_failures = 1
    assert world.run("apply").status == 0


@scenario
def nodes_added_during_an_apply_are_removed_unapproved(world):
    start(world)
    world.spec.edit(size={"desired": 3})
    run = world.start("apply", saved_plan=world.run("plan"))
    world.clock.wait(lambda: len(world.account.members("web")) == 3)
    autoscaler.resize(world, "somebody", "web", world.account.scaling_groups("web")[0], 8)
    assert world.finish(run).status == 4


@scenario
def nodes_that_a_listing_missed_are_replaced_unapproved(world):
    start(world, "Machines")
    world.spec.edit(**command("echo two"))
    world.inject("hide", instance_id=world.account.members("web")[0].id)
    world.run("apply", before_write=once_before("CreateLaunchTemplateVersion", world.stop_faults))


@scenario
def a_saved_plan_is_applied_over_other_old_values(world):
    start(world, tags={"team": "a"})
    world.spec.edit(tags={"team": "b"})
    plan = world.run("plan")
    world.spec.edit(tags={"team": "c"})
    world.run("apply")
    world.spec.edit(tags={"team": "b"})
    assert world.run("apply", saved_plan=plan).status == 1


@scenario
def a_saved_plan_covers_a_node_that_the_autoscaler_added(world):
    start(world, size={"min": 2, "desired": None})
    world.spec.edit(**command("echo two"))
    plan = world.run("plan")
    autoscaler.resize(world, "autoscaler", "web", world.account.scaling_groups("web")[0], 3)
    world.clock.sleep(60)
    assert world.run("apply", saved_plan=plan).status == 0


@scenario
def a_saved_plan_is_applied_again_after_a_revert(world):
    start(world, "Machines", **command("echo one"))
    world.spec.edit(**command("echo two"))
    plan = world.run("plan")
    assert world.run("apply", saved_plan=plan).status == 0
    world.spec.edit(**command("echo one"))
    world.run("apply")
    world.spec.edit(**command("echo two"))
    world.run("apply", saved_plan=plan)


@scenario
def a_pool_shrinks_while_its_nodes_are_replaced(world):
    start(world, nodes=4)
    world.cluster.add_spare_nodes()
    world.spec.edit(size={"desired": 2}, **command("echo two"))
    world.converge()


@scenario
def a_subnet_is_tagged_after_a_rollback(world):
    start(world, nodes=1)
    world.spec.edit(**command("echo two"))
    world.run("apply")
    world.run("rollback", "--pool", "web")
    public = world.account.ask("ec2", "DescribeSubnets", Filters=[{"Name": "tag:tier", "Values": ["public"]}])
    tag = {"Key": "nodeyard.dev/discovery/demo", "Value": "demo"}
    world.account.ask("ec2", "CreateTags", Resources=[public["Subnets"][0]["SubnetId"]], Tags=[tag])
    world.run("apply")


@scenario
def a_skipped_node_is_back_before_the_next_is_cordoned(world):
    """Nodes go by age, and are marked in the order of their ids, so it takes a few of different ages."""
    world.spec.add("Machines", rollout={"onBlocked": "Skip"})
    for size in range(1, 6):
        world.spec.edit(size={"desired": size})
        world.run("apply")
    world.cluster.deploy(Workload("shop", replicas=5))
    world.cluster.protect(Budget("shop", "shop", max_unavailable=0))
    world.spec.edit(**command("echo two"))
    world.run("apply")


@scenario
def an_apply_exits_0_before_aws_has_reached_the_spot_share(world):
    start(world, nodes=4, capacityType="Spot")
    world.spec.edit(capacityType=None, mix={"onDemandBase": 0, "onDemandPercent": 50})
    assert world.run("apply", "--allow-undrained").status == 0


@scenario
def an_apply_exits_0_with_old_tags_on_an_unlisted_instance(world):
    start(world, tags={"team": "a"})
    world.spec.edit(tags={"team": "b"})
    world.inject("hide", instance_id=world.account.members("web")[0].id)
    assert "EC2 to list" in world.run("apply").err
    world.stop_faults()
    world.converge()


@scenario
def emptying_a_manual_pool_stops_at_its_deferred_replacement(world):
    world.spec.add("Machines", nodes=1, rollout={"mode": "Manual"})
    world.run("apply")
    world.spec.edit(type="AutoScaling", size={"desired": 0})
    world.converge()
