"""A verdict comes from what exists, so a process that saw nothing happen comes to the same one."""

import json

from tests.simulation import specs
from tests.simulation.events import Exited, FaultsStopped
from tests.simulation.rules import Violation, rule


@rule(Exited)
def a_failed_canary_is_never_green(world, event):
    """Unlike the rule for outdated nodes, this one makes no exception for Manual mode."""
    run = event.run
    if run.status != 0 or run.command != "apply":
        return
    for name in run.plan:
        alone = all(writer is run for writer in world.writers_since(run, name))
        if alone and "canary" in world.account.hold(name):
            yield Violation("held", name, f"{run.name} exited with 0")


@rule(Exited)
def the_status_check_passes_only_for_whole_pools(world, event):
    run = event.run
    if run.status != 0 or run.command != "status" or "--check" not in run.flags:
        return
    nodes = world.cluster.view()
    for name, pool in run.pools.items():
        members = world.account.members(name)
        ready = [each for each in members if each.id in nodes and nodes[each.id].ready]
        if len(ready if world.uses_kubernetes else members) < specs.size_range(pool)[0]:
            yield Violation("short", name, f"{run.name} exited with 0")


@rule(FaultsStopped)
def a_converged_pool_passes_the_status_check(world, event):
    if event.apply.status == 0 and event.status.status != 0:
        for pool in json.loads(event.status.out)["pools"]:
            for ailment in pool["ailments"]:
                yield Violation("ailing", pool["name"], f"{event.status.name} says: {ailment['message']}")
