"""What becomes of a rollout's surge, when the rest of the rollout is put off.

Left to itself, the pool would find that it is too large and drain a node, which is just what has to wait.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

from nodeyard.model.resources import Group
from nodeyard.model.words import count
from nodeyard.planning import members as membership
from nodeyard.planning.disruption import protection, shape
from nodeyard.planning.disruption.rolling.markets import SpotShare
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member, per_zone
from nodeyard.planning.pools.base import Driver


@dataclass(frozen=True)
class Leftovers:
    kept: int = 0
    """How many nodes beyond its target the pool keeps, as successors for when the rollout goes on."""

    unused: Sequence[Member] = ()
    """Successors that have no pods, and can go without disturbing any."""

    on_trial: bool = False
    """The canary has been launched. It is judged even so, or its failure would go unnoticed."""

    in_use: int = 0
    """How many of those that are kept have pods of a skipped node. They count against the surge."""

    unused_soon: Sequence[Member] = ()
    """Those of the kept that go once the pool has settled, unless they have pods by then."""

    @property
    def total(self) -> int:
        return self.kept + len(self.unused)


def leftovers(
    draft: Draft,
    driver: Driver[Any],
    share: SpotShare,
    target: int,
    staying: Sequence[Member],
    *,
    starting: Sequence[Member],
    replacing: bool,
    removing: bool,
) -> Leftovers:
    """`staying` are all members that are not on their way out, and `starting` those that are yet to be Ready.

    `replacing` and `removing` say that some others are on their way out.
    """
    if not draft.deferral or (at_rest := _before_the_surge(driver.group, staying)) is None:
        return Leftovers()
    staying = [each for each in staying if each.avoided or not each.draining]  # The rest are scaled in.
    new = [each for each in staying if not (each.outdated or each.due)]
    coming = driver.launching if driver.launching and not driver.launch_failure() else 0
    untried = any(each.outdated for each in staying) and not any(each.ready for each in new)
    on_trial = untried and bool(new or coming)
    if target < at_rest.total():  # The pool was scaled in since, and that takes the surge with it.
        return Leftovers(on_trial=on_trial)
    successors = {each.id for each in (*new, *_came_with_the_surge(driver.group, staying))}
    extra = max(0, min(len(staying) - target, len(successors)) + coming)
    if driver.group.capabilities.uses_auto_scaling:
        # AWS removes what is beyond the desired size. Keeping that would raise the size, and launch more.
        extra = min(extra, max(0, driver.group.desired - target))
    gives_back = not (replacing or draft.deferral.paused) and any(each.node for each in staying)

    def unused_among(working: Sequence[Member]) -> list[Member]:
        if not gives_back or (most := min(extra, len(working) - target)) <= 0:
            return []
        return _unused(draft, share, [each for each in new if each in working], staying, at_rest)[:most]

    available = [each for each in staying if each.available]
    unused = [] if removing else unused_among(available)
    # A run outlasts these waits, so its plan has to count what goes after them.
    settled = unused_among([*available, *starting]) if starting or removing else unused
    soon = [each for each in settled if each not in unused][: max(0, len(settled) - len(unused))]
    kept = extra - len(unused)
    if lasting := kept - len(soon):
        proviso = ", but gives back any that starts with no pods" if coming and gives_back else ""
        draft.notice(f"keeps {count(lasting, 'extra node')} until its rollout goes on{proviso}")
    return Leftovers(kept, unused, on_trial, unused_soon=soon)


def _before_the_surge(group: Group, staying: Sequence[Member]) -> Counter[str] | None:
    """How many nodes each zone had when the rollout began, or None if none has begun."""
    if group.stored.zones:
        return Counter(group.stored.zones.per_zone)
    if surge := group.stored.surge:  # A node group records only its size, and EKS keeps its zones even.
        return Counter(islice(cycle(sorted(per_zone(staying))), surge.target))
    return None


def _came_with_the_surge(group: Group, staying: Sequence[Member]) -> list[Member]:
    """A later edit outdates a successor too, but does not make it a surplus."""
    if (surge := group.stored.surge) and surge.since:
        return [each for each in staying if each.instance.launched_at >= surge.since]

    def kind(each: Member) -> tuple[object, ...]:
        return each.instance.template, each.instance.type, each.instance.spot, each.outdated, bool(each.due)

    # With no time on record, the oldest node shows what the rollout set out to replace.
    by_age = sorted(staying, key=lambda each: (each.instance.launched_at, each.id))
    return [each for each in by_age if kind(each) != kind(by_age[0])]


def _unused(
    draft: Draft, share: SpotShare, new: Sequence[Member], staying: Sequence[Member], at_rest: Counter[str]
) -> list[Member]:
    """The empty new nodes that can go and leave each zone and market as it was.

    A machine that counts as Ready but has no Node stays, since it may have pods.
    """
    usable = [each for each in shape.cheapest_first(new) if each.node or not each.ready]
    membership.need_pods(draft, usable)
    chosen: list[Member] = []
    for member in usable:
        left = [each for each in staying if each not in chosen]
        spare_market = not share.enforced or member.instance.spot in share.above_share(left)
        spare_zone = per_zone(left)[member.zone] > at_rest[member.zone]
        empty = not membership.has_workloads(draft, member)
        if spare_market and spare_zone and empty and not protection.blocks(draft, member):
            chosen.append(member)
    return chosen
