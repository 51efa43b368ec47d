"""The rules on a pool's shape: how many nodes it has in each zone, and in each market."""

from collections import Counter

from tests.simulation import control, specs
from tests.simulation.account import POOLS, tags_of
from tests.simulation.autoscaler import is_mixed, shares
from tests.simulation.cluster import ZONES
from tests.simulation.events import Exited, FaultsStopped, Terminated, Wrote
from tests.simulation.rules import Violation, rule, spot_share_was_edited


def zones_of(machines):
    return dict(sorted(Counter(each.zone for each in machines).items()))


@rule(Exited)
def each_zone_keeps_its_count(world, event):
    """It follows a rollout through kills and reruns, from the last time that the pool was at rest."""
    run = event.run
    if run.status != 0 or run.command not in ("apply", "roll"):
        return
    for name, pool in run.pools.items():
        before, since = world.at_rest.pop(name, ((), None))
        now = world.account.members(name)
        if not any(specs.outdated(pool, each, None) for each in now):
            # A surge can outlast the last outdated node, since a spot stand-in with pods has to wait for
            # the next window too. The pool is not at rest then, so it still owes the earlier counts.
            world.at_rest[name] = (before, since) if control.is_halfway(world, name) else (now, run)
        rolled = (
            before and pool["type"] != "Managed" and _unchanged(world, since, name, "type", "size", "mix")
        )
        if spot_share_was_edited(world, name):
            continue  # The user has let AWS replace the nodes, and AWS chooses their zones.
        if control.is_halfway(world, name):
            continue  # Its rollout is put off, and its surge is still there.
        if rolled and world.launches_failed_at < since.ended_at and zones_of(before) != zones_of(now):
            yield Violation("zones changed", name, f"from {zones_of(before)} to {zones_of(now)}")


def _unchanged(world, since, name, *fields):
    """Whether these fields have stayed the same since a run, and no outsider has written to the pool."""
    earlier, later = world.runs[: world.runs.index(since)], world.runs[world.runs.index(since) :]
    overlapping = [run for run in earlier if run.ended_at > since.ended_at]
    pools = [run.pools.get(name, {}) for run in (*overlapping, *later)]
    outsiders = any(isinstance(actor, str) for actor in world.writers_since(since, name))
    return len({str([pool.get(key) for key in fields]) for pool in pools}) == 1 and not outsiders


@rule(Wrote)
def a_volume_keeps_a_node_in_its_zone(world, event):
    """A pool that shrinks may have to give up a zone, and `maxUnavailable` lets a node go first."""
    pool, node = event.run.pools.get(event.pool), event.nodes_before.get(event.instance_id)
    before, since = world.at_rest.get(event.pool, ((), None))
    if event.call.operation != "mark" or not (pool and before and node and node.available and node.volumes):
        return
    if pool["rollout"].get("maxUnavailable") or not _unchanged(world, since, event.pool, "size"):
        return
    nodes, machine = world.cluster.view(), world.account.machines.get(event.instance_id)
    left = [
        each for each in world.account.members(event.pool) if each.id in nodes and nodes[each.id].available
    ]
    attached = {each.instance_id for each in world.cluster.nodes.values() if each.volumes}
    needed = {each.zone for each in world.account.members(event.pool) if each.id in attached}
    if len(needed.intersection(zones_of(left))) >= len(before):
        return  # Volumes in other zones, even those of a dead node, need every node that the pool will have.
    if machine and machine.zone not in zones_of(left):
        detail = (
            f"{event.run.name} cordoned {machine.id}, which has volumes and is the last in {machine.zone}"
        )
        yield Violation("stranded", event.pool, detail)


@rule(Terminated)
def aws_is_left_nothing_to_correct(world, event):
    """Neither market has more instances than its share of the desired size, after a run has removed one."""
    if not event.run or spot_share_was_edited(world, event.pool):
        return
    for group in filter(is_mixed, world.account.scaling_groups(event.pool)):
        live = [world.account.machines.get(each["InstanceId"]) for each in group["Instances"]]
        spot, size = Counter(each.spot for each in live if each), group["DesiredCapacity"]
        base, percent = shares(group)
        on_demand = specs.on_demand_share({"onDemandBase": base, "onDemandPercent": percent}, size)
        if spot[False] > on_demand or spot[True] > size - on_demand:
            left = f"{spot[False]} on-demand and {spot[True]} spot for a size of {size}"
            yield Violation("share upset", event.pool, f"{event.run.name} left {left}")


@rule(FaultsStopped)
def no_steering_is_left_behind(world, event):
    for name in POOLS if event.apply.status == 0 else ():
        groups = world.account.scaling_groups(name)
        if any("nodeyard:zones" in tags_of(each) for each in (*groups, *world.account.templates(name))):
            yield Violation("steered", name, "it still has a record of its zones")
        if any(len(each["AvailabilityZones"]) < len(ZONES) for each in groups):
            yield Violation("steered", name, "its group lacks a zone")
