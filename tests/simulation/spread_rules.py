"""The rules by which a failure stops the spread."""

from tests.simulation import specs
from tests.simulation.account import POOLS
from tests.simulation.events import Exited, Terminated, Wrote
from tests.simulation.rules import Violation, rule


@rule(Terminated)
def a_failed_image_replaces_no_other_pools_node(world, event):
    if not (event.node and event.node.ready):
        return
    arrived = {each.image_id for each in world.account.members(event.pool)} - {event.machine.image_id}
    for other in POOLS:
        if arrived and other != event.pool and arrived & _failed_images(world.account, other):
            yield Violation("spread", event.pool, f"{event.machine.id} made way for what failed in {other}")


def _failed_images(account, pool):
    """Those of a held pool's newest versions, one for each architecture, if the change brought images."""
    if "canary" not in account.hold(pool):
        return set()
    images = {account.version_data(each, "$Latest").get("ImageId") for each in account.templates(pool)}
    oldest = min(account.members(pool), key=lambda each: account.launched_at[each.id], default=None)
    # The image of the oldest node is its template's newest only if the change brought no image.
    return set() if oldest and oldest.image_id in images else images


@rule(Wrote)
def pruning_waits_for_the_other_pools(world, event):
    run, before = event.run, event.nodes_before
    if event.call.operation != "mark" or event.pool in run.pools or "--prune" not in run.flags:
        return
    leaving = [each.id for each in world.account.members(event.pool) if each.id in before]
    now = world.cluster.view().get(event.instance_id)
    if not (now and now.cordoned) or any(before[each].cordoned for each in leaving):
        return
    for name, pool in run.pools.items():
        ready = sum(each.id in before and before[each.id].ready for each in world.account.members(name))
        floor = specs.size_range(pool)[0] - pool["rollout"].get("maxUnavailable", 0)
        if ready < floor and all(each is run for each in world.writers_since(run, name)):
            yield Violation("pruned too early", event.pool, f"{name} has {ready} of {floor} nodes")


@rule(Terminated)
def no_node_goes_that_cannot_be_replaced(world, event):
    pool = event.run and event.run.pools.get(event.pool)
    if not (pool and event.node and event.node.ready):
        return
    suspended = any(
        each["ProcessName"] == "Launch"
        for group in world.account.scaling_groups(event.pool)
        for each in group["SuspendedProcesses"]
    )
    if suspended and len(world.account.members(event.pool)) < specs.size_range(pool)[0]:
        yield Violation("not replaceable", event.pool, f"{event.run.name} terminated {event.machine.id}")


@rule(Exited)
def the_reason_for_a_failed_launch_is_given(world, event):
    for name in POOLS:
        for group in world.account.scaling_groups(name):
            named = {"AutoScalingGroupName": group["AutoScalingGroupName"]}
            lines = (each for each in event.run.err.splitlines() if group["AutoScalingGroupName"] in each)
            if any("AWS gives no reason" in each for each in lines):
                activities = world.account.ask("autoscaling", "DescribeScalingActivities", **named)[
                    "Activities"
                ]
                if any(each.get("StatusMessage") for each in activities[:2]):
                    yield Violation("no reason", name, f"{event.run.name} left out what the activities say")
