"""What a plan tells the user about a Machines pool, beyond its changes."""

from nodeyard.model.resources import MachineSet
from nodeyard.model.words import count
from nodeyard.planning import tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools.machines import launches
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state.records import PassedOver


def on_spec(draft: Draft, desired: Desired) -> None:
    if desired.pool.spec.autoscale and tagging.manager(draft) == "cli":
        draft.warn(
            "autoscale needs the operator: until that manages the pool, "
            "it keeps the nodes that it has, within `size`, and none is launched for a pending pod"
        )


def on_fallback(draft: Draft, desired: Desired, group: MachineSet) -> None:
    """Say why the machines are not what the spec would like best."""
    spec, live = desired.pool.spec, group.live
    codes = (group.stored.passed_over or PassedOver()).errors
    why = [
        f"{each}: {', '.join(codes[each])}"
        for each in map(str, launches.as_candidates(desired, desired.choices))
        if each in codes
    ]
    if why and (fallen := sum(bool(desired.entry_of(each)) for each in live)):
        draft.warn(f"{fallen} of {count(len(live), 'machine')} fell back; last seen: {'; '.join(why)}")
    on_demand, wanted = sum(not each.spot for each in live), spec.on_demand_share(len(live))
    if spec.mix and on_demand != wanted:
        draft.notice(
            f"mix asks for {wanted} on-demand of {count(len(live), 'machine')}, and the pool has "
            f"{on_demand}; later launches and scale-ins move towards it"
        )
