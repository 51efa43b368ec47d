"""No replacement starts outside a window, and none goes on under a pause."""

from tests.simulation import control, specs
from tests.simulation.events import Wrote
from tests.simulation.rules import Violation, rule

_SLOWEST_CALL = 10  # seconds. A window may close while a call is on its way.


@rule(Wrote)
def no_replacement_starts_outside_a_window(world, event):
    moments = (world.clock.now() - _SLOWEST_CALL, world.clock.now())
    if _starts(world, event) and all(control.is_closed(event.run, event.pool, each) for each in moments):
        yield Violation("outside a window", event.pool, f"{event.run.name}'s {event.call.operation}")


@rule(Wrote)
def paused_pools_are_not_drained(world, event):
    evicts = event.call.operation in ("evict", "delete") and _is_by_choice(world, event)
    if (evicts or _starts(world, event)) and control.is_paused(
        world, event.run, event.pool, _planned_by(world)
    ):
        yield Violation("paused", event.pool, f"{event.run.name}'s {event.call.operation}")


def _planned_by(world):
    """A write rests on reads that are no older than this."""
    return world.clock.now() - (300 if world.has_faults or world.slow_calls else 10)


def _starts(world, event):
    if event.call.operation == "UpdateNodegroupVersion":
        return bool(world.account.members(event.pool)) and not world.account.hold(event.pool).strip()
    if event.call.operation != "mark":
        return False
    before, now = event.nodes_before.get(event.instance_id), world.cluster.view().get(event.instance_id)
    return bool(before and before.available and now and now.cordoned) and _is_by_choice(world, event)


def _is_by_choice(world, event):
    """Whether the node is outdated, in a pool that has no cause to shrink, to go back or to repair it."""
    pool, machine = event.run.pools.get(event.pool), world.account.machines.get(event.instance_id)
    node = event.nodes_before.get(event.instance_id)
    if not (pool and machine and node and node.ready and specs.outdated(pool, machine, node)):
        return False
    done = (index for index, run in enumerate(world.runs) if "--check" in run.flags and run.status == 0)
    runs = world.runs[max(done, default=0) :]
    sizes = {str(run.pools.get(event.pool, {}).get("size")) for run in runs}
    outsiders = any(isinstance(actor, str) for actor in world.writers_since(runs[0], event.pool))
    return len(sizes) == 1 and not outsiders and not world.account.hold(event.pool).strip()
