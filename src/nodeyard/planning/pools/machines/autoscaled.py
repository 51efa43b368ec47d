"""Machines pools with `autoscale`, which launch for pending pods and give each machine its own successor."""

from collections.abc import Sequence
from dataclasses import replace

from nodeyard.errors import Unfinished
from nodeyard.model.actions import (
    Candidate,
    FallbackLaunch,
    ForPods,
    LaunchMethod,
    Placement,
    Successors,
)
from nodeyard.model.growth import Growth
from nodeyard.model.plan import Change
from nodeyard.model.resources import MachineSet
from nodeyard.model.words import count, some
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Sizing
from nodeyard.planning.pools.machines import (
    growth,
    launch_failures,
    launches,
    sizes,
    successors,
)
from nodeyard.planning.pools.machines.driver import Machines
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state.records import Ledger, Succession


class AutoscaledMachines(Machines):
    def __init__(self, draft: Draft, group: MachineSet) -> None:
        super().__init__(draft, group)
        self._is_making_up = False  # This pass launches machines that pending pods may fit on.

    @property
    def target(self) -> int:
        return len(sizes.counted(self.group.live))

    def scalable(self, desired: Desired) -> None:
        """It is not offered to Cluster Autoscaler."""

    def growth(self, desired: Desired, members: Sequence[Member]) -> Growth | None:
        draft = self.draft
        if not (draft.options.manager == "operator" and growth.has_pending_pods(draft)):
            return None
        for reason, message in draft.share.warnings:
            draft.warn(message, event=reason)
        draft.look_again_at(draft.share.again_at)
        draft.remember(unused=draft.share.unused)
        found = growth.of(draft, desired, self.group, members)
        return replace(found, has_unlisted=not self.is_at_rest, is_making_up=self._is_making_up)

    def launch_successor(
        self,
        change: Change,
        desired: Desired,
        old: Member,
        offers: Sequence[tuple[str, bool, str]],
        *,
        cheaper: bool,
    ) -> None:
        """From the first of these types, markets and zones that has capacity. Finding none is no failure."""
        known = {
            (each.instance_type, each.spot): each for _, each in launches.launchable(self.draft, desired)
        }
        found = tuple(replace(known[name, spot], zones=frozenset({zone})) for name, spot, zone in offers)
        walk = replace(
            self._walk_for(old, found), optional=True, succeeds=Succession.to(old.id, cheaper=cheaper)
        )
        self._launch(change, desired, self._count.rebased(), walk)

    def _resize(self, target: int) -> None:
        """The tag only follows the machines, for `status` and for when `autoscale` is removed."""
        if self.group.stored.size != target:
            self._store_size(Change("update", "size", "record the pool's size", routine=True), target)

    def _count_unlisted_surplus(self, sizing: Sizing) -> None:
        """There is none, since a machine adds to the pool's size once it is listed."""

    def _fill(self, desired: Desired, sizing: Sizing) -> None:
        super()._fill(desired, sizing)
        if (for_pods := self.draft.share.launch) and not self._is_making_up:
            summary = f"launch {count(len(for_pods.machines), 'machine')} for pending pods"
            change = self.draft.change("create", "machines", summary, routine=True)
            lost = launch_failures.taken_back(self.draft, self.group)
            self._launch(change, desired, self._count.rebased(), replace(for_pods, lost=lost))

    def _count_lost(self, members: Sequence[Member]) -> int:
        return len(successors.interrupted_without(members))

    def _walk_for_lost(
        self, members: Sequence[Member], number: int, candidates: tuple[Candidate, ...]
    ) -> LaunchMethod | None:
        if self._count.awaited:
            return None  # An unlisted machine may be the successor.
        lost = successors.interrupted_without(members)
        return Successors(tuple(self._walk_for(each, successors.alike(each, candidates)) for each in lost))

    def _grow(self, desired: Desired, sizing: Sizing, number: int) -> None:
        """A machine is launched here only as a successor, or to reach `size.min`."""
        draft, own, below = self.draft, {each.id for each in self.group.live}, sizing.target - self.target
        if self._count.awaited:
            return  # An unlisted machine may be the successor.
        if below > 0 and own.issuperset(each.id for each in sizing.predecessors):
            super()._grow(desired, replace(sizing, extra=0), min(below, number))
            return
        if not (old := sizing.predecessors[:number]) or launch_failures.back_off(
            draft, self.group, {each.ref for each in desired.templates}, by_fleet=False
        ):
            return
        choose = successors.Chooser(draft, desired, sizes.counted(self.group.live))
        walks = [self._walk_for(each, choose.candidates(each)) for each in old]
        if possible := [each for each in walks if not successors.is_short(draft, desired, each)]:
            summary = f"launch {count(len(possible), 'machine')}"
            change = sizing.cause or draft.change("create", "machines", summary, routine=True)
            self._launch(change, desired, self._count.rebased(), Successors(tuple(possible)))
        else:  # Launches for pending pods go on meanwhile.
            draft.wait(f"capacity for a successor of {some(old)}", SLOW)
            message = f"EC2 has no capacity for a machine that could take the pods of {some(old)}"
            draft.mark_stalled(Unfinished(message, reason="NoCapacity"))

    def _walk_for(self, old: Member, candidates: tuple[Candidate, ...]) -> FallbackLaunch:
        lost = launch_failures.taken_back(self.draft, self.group)
        return FallbackLaunch(1, candidates, {}, lost, succeeds=Succession.to(old.id))

    def _launch(
        self,
        change: Change,
        desired: Desired | None,
        base: Ledger,
        method: LaunchMethod,
        placement: Placement | None = None,
    ) -> None:
        self._is_making_up = not isinstance(method, ForPods)
        super()._launch(change, desired, base, method, placement)
