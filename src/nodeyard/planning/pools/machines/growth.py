"""What a pool with `autoscale` could launch for pending pods."""

from collections.abc import Sequence

from nodeyard.errors import NodeyardError
from nodeyard.model.growth import Growth, Machine
from nodeyard.model.questions import WholeCluster
from nodeyard.model.resources import MachineSet
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.machines import launch_failures, launches, sizes
from nodeyard.planning.resolve import instance_types
from nodeyard.planning.resolve.desired import Desired


def has_pending_pods(draft: Draft) -> bool:
    """Whether any pod is pending. If that cannot be read, the pool's other work still goes on."""
    try:
        return bool(draft.ask(WholeCluster()).pending)
    except NodeyardError as error:
        draft.warn(f"no node is launched for pending pods: {error}", event=error.reason)
        draft.look_again_at(draft.now + SLOW)
        return False


def of(draft: Draft, desired: Desired, group: MachineSet, members: Sequence[Member]) -> Growth:
    pool, counted = desired.pool, sizes.counted(group.live)
    # A machine that was given back still shows that a pod did not use it.
    gone = [Machine(each) for each in group.instances if each.dead and each.id in draft.remembered.unused]
    return Growth(
        pool=pool,
        launchable=tuple(launches.launchable(draft, desired)),
        subnets=desired.subnets,
        prices=instance_types.price_list(draft, pool, desired.choices),
        room=(pool.spec.size.max - len(counted), *sizes.under_limits(draft, desired, counted)),
        machines=(*(_machine(each) for each in members if _takes_pods(each)), *gone),
        why_not=_why_not(draft, desired, group),
    )


def _takes_pods(member: Member) -> bool:
    return not (member.marked_for_removal or (member.node and member.node.cordoned))


def _machine(member: Member) -> Machine:
    node, instance = member.node, member.instance
    since = (node.ready_since or instance.launched_at) if node and member.ready else None
    return Machine(instance, node.name if node else None, since, bool(member.outdated))


def _why_not(draft: Draft, desired: Desired, group: MachineSet) -> str:
    own = draft.state_template
    if own and (error := draft.snapshot.shortages.refused.get(own.id)):
        return f"the pool's last launch failed: {error}"
    if launch_failures.back_off(draft, group, {each.ref for each in desired.templates}, by_fleet=False):
        return "the pool's last machines died while starting"
    return ""
