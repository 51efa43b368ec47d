"""Machines pools: nodeyard launches each instance itself, and keeps the pool's size in a tag."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from nodeyard.model import operations
from nodeyard.model.actions import (
    Call,
    Candidate,
    FallbackLaunch,
    ForPods,
    Launch,
    LaunchMethod,
    Placement,
)
from nodeyard.model.batching import batches
from nodeyard.model.disruption import Clearance
from nodeyard.model.plan import Change, Scalable
from nodeyard.model.resources import Group, Instance, MachineSet, TemplateRef
from nodeyard.model.words import count, some
from nodeyard.planning import differences, tagging
from nodeyard.planning import members as membership
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools import type_list
from nodeyard.planning.pools.base import Displacement, Driver, Improvement, Sizing
from nodeyard.planning.pools.machines import (
    last_good,
    launch_failures,
    launches,
    ledger,
    notices,
    preferred,
)
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Pool
from nodeyard.state import tags
from nodeyard.state.records import Ledger
from nodeyard.state.stored import Stored

_TERMINATIONS_A_CALL = 500


class Machines(Driver[MachineSet]):
    pool_type = "Machines"
    noun = "machine set"

    def __init__(self, draft: Draft, group: MachineSet) -> None:
        super().__init__(draft, group)
        self._state_template = draft.state_template
        self._count = ledger.MachineCount(draft, group.instances)
        self._removed: list[Member] = []

    @classmethod
    def find(cls, draft: Draft, *, wanted: bool) -> list[Group]:
        """The pool's single instances as a group. In a pool of another type, someone else launched them."""
        own, single = draft.state_template, draft.state.single
        live = [instance.id for instance in single if not instance.dead]
        size = own.stored.size if own else None
        if size is None and not (wanted and live):
            if live:
                draft.warn(f"{some(live)}: tagged for this pool but in none of its groups, and left alone")
            return []
        size = len(live) if size is None else size
        machines = MachineSet(
            name=draft.name,
            created_at=math.inf,  # It has no creation time, and comes after the pool's other groups.
            minimum=size,
            maximum=size,
            desired=size,
            tags=own.tags if own else {},
            template=None,
            instances=single,
        )
        return [machines]

    @classmethod
    def create(cls, draft: Draft, desired: Desired, sizing: Sizing) -> None:
        spec = desired.pool.spec
        markets = {"Spot": "spot", "OnDemand": "on-demand"}
        shown = {
            "size.desired": sizing.target,
            "fallback": [f"{each.asks_for} {markets[each.capacity_type]}" for each in spec.fallback],
            "instanceTypes": spec.instance_types,
            "instanceRequirements": spec.instance_requirements and str(spec.instance_requirements),
            "subnets": desired.subnet_ids,
        }
        summary = f"launch {count(sizing.target, 'machine')}" if sizing.target else "make an empty pool"
        types = dict.fromkeys(each.instance_type for each in launches.candidates(draft, desired))
        found, details = differences.between({}, shown), type_list.details(desired, list(types))
        change = draft.change("create", "group", summary, found, details=details)
        notices.on_spec(draft, desired)
        if own := draft.state_template:
            tagging.write(draft, change, own, Stored(size=sizing.target).encode())

    def configure(self, desired: Desired) -> None:
        notices.on_spec(self.draft, desired)

    @property
    def is_at_rest(self) -> bool:
        """Whether every machine that it has is listed."""
        return not (self._count.awaited or self.is_mid_change)

    @property
    def launching(self) -> int:
        intent = ledger.unsettled(self.draft)
        return self._count.awaited + (intent.count if intent else 0)

    @property
    def tag_holder(self) -> tagging.Resource | None:
        return self._state_template

    @property
    def is_mid_change(self) -> bool:
        return ledger.unsettled(self.draft) is not None

    def versions_in_flight(self) -> list[TemplateRef]:
        intent = ledger.unsettled(self.draft)
        return [TemplateRef(intent.template, str(intent.version))] if intent else []

    def scalable(self, desired: Desired) -> Scalable | None:
        if not self._state_template:
            return None
        return Scalable(
            self._state_template.id,
            tuple({each.name: (each.kind, each.max_pods) for each in desired.choices.matches}.values()),
            frozenset(subnet.zone for subnet in desired.subnets),
            self._count.awaited,
            frozenset(each.id for each in self.group.instances if each.dead),
        )

    def improvement(self, desired: Desired, serving: Sequence[Member], target: int) -> Improvement | None:
        at_rest = len(self.group.live) == len(serving) == target and not (
            self._count.missing or self.is_mid_change
        )
        if not at_rest or not (
            due := preferred.due(self.draft, desired, self._count.ledger, self.group, serving)
        ):
            return None
        entry, number = due

        def launch(change: Change) -> None:
            walk = self._walk(
                desired, number, [member.instance for member in serving if member.entry != entry]
            )
            base = replace(self._count.rebased(), tried=int(self.draft.now), returning=target)
            better = tuple(each for each in walk.candidates if (each.entry or 0) < entry)
            walk = replace(walk, candidates=better, optional=True)
            self._launch(change, desired, base, walk, preferred.placement(serving, entry))

        fallen = [member for member in serving if member.entry]
        summary = f"try to move {count(len(fallen), 'machine')} back to a preferred entry"
        details = ("only if one has capacity, and once the new machine is Ready",)
        return Improvement(fallen, Change("replace", "nodes", summary, details=details, routine=True), launch)

    def displacement(self, desired: Desired, serving: Sequence[Member], target: int) -> Displacement | None:
        return preferred.displacement(self.draft, desired, self._count.ledger, serving, target)

    def scale(self, desired: Desired, sizing: Sizing) -> None:
        self._resize(sizing.target)
        self._count_unlisted_surplus(sizing)
        if not self._settle(desired):
            self._fill(desired, sizing)

    def replace_lost(self, pool: Pool, members: Sequence[Member], leaving: int, cause: Change | None) -> int:
        if not self._settle(None) and (short := self._count_lost(members) - self._count.awaited) > 0:
            self._launch_last_good(pool, members, short, Placement())
        return leaving

    def remove(
        self, change: Change, clearance: Clearance, member: Member, target: int, capacity: int
    ) -> None:
        self._terminate(change, clearance, [member.id], f"terminated {member}")
        self._removed.append(member)

    def after_removals(self, change: Change) -> None:
        if not self._removed:
            return
        now = self._count.rebased({member.id for member in self._removed})
        if now.returning and not all(member.ready for member in self._removed):
            now = replace(now, returning=0, tried=int(self.draft.now))  # The hold-off starts now.
        self._write_ledger(change, now)

    def delete(self, change: Change, clearance: Clearance) -> None:
        """The size tag goes last: while it is there, a machine that is listed late is still removed."""
        if self._settle(None) or self._count.awaited:
            return
        ids = [instance.id for instance in self.group.live]
        for batch in batches(ids, _TERMINATIONS_A_CALL):
            self._terminate(change, clearance, batch, f"terminated {count(len(batch), 'machine')}")
        self._write_ledger(change, self._count.rebased(set(ids)))
        if self._state_template and not ids:
            tagging.write(
                self.draft,
                change,
                self._state_template,
                remove=[tags.SIZE, *[tags.ZONES] * bool(self.group.stored.zones)],
            )

    def _resize(self, target: int) -> None:
        if (old := self.group.stored.size) != target:
            found = differences.between({"size.desired": old}, {"size.desired": target})
            change = self.draft.change("update", "size", "resize the pool", found)
            self._store_size(change, target, f"set the size to {target}")

    def _count_unlisted_surplus(self, sizing: Sizing) -> None:
        """A run outlasts the wait for EC2's listing, so its plan has to count what goes after it."""
        awaited = self._count.awaited
        if (number := min(awaited, len(self.group.live) + awaited - sizing.capacity)) > 0:
            summary = f"remove up to {count(number, 'node')}"
            details = (f"to be chosen once EC2 lists {count(awaited, 'more machine')}",)
            self.draft.change("remove", "nodes", summary, details=details, nodes=number, routine=True)

    def _store_size(self, change: Change, size: int, text: str = "") -> None:
        # A pool that is taken back after a detach has machines, and no ledger yet.
        opening = self._count.rebased() if self.group.stored.size is None else None
        self._tag(change, Stored(size=size, ledger=opening), text)

    def _fill(self, desired: Desired, sizing: Sizing) -> None:
        if (short := sizing.capacity - len(self.group.live) - self._count.awaited) > 0:
            self._grow(desired, sizing, short)
        elif self._count.missing:
            self._account_for_missing(sizing)
        elif len(self.group.live) == sizing.capacity == sizing.target:
            notices.on_fallback(self.draft, desired, self.group)

    def _launch_last_good(
        self, pool: Pool, members: Sequence[Member], number: int, placement: Placement
    ) -> None:
        """Launch more of what has worked, since the spec does not say what these machines should be."""
        draft, group, own = self.draft, self.group, self._state_template
        candidates = last_good.candidates(draft, group, members, self._count.died, pool)
        subnets = last_good.subnets(draft, group, pool)
        refs = [each.template for each in candidates]
        if not (candidates and subnets and own):
            draft.warn(f"{count(number, 'machine')} short, and no earlier machine shows what to launch")
        elif not launch_failures.back_off(draft, group, refs, by_fleet=False):
            change = draft.change("create", "machines", f"launch {count(number, 'machine')}", routine=True)
            if walk := self._walk_for_lost(members, number, candidates):
                base = replace(self._count.rebased(), returning=0)
                launch = Launch(own.id, base, walk, subnets, launches.interfaces(draft, refs), {}, placement)
                draft.do(change, "", launch)
                draft.defer_remaining_steps()

    def _count_lost(self, members: Sequence[Member]) -> int:
        return self.target - sum(not each.marked_for_removal for each in members)

    def _walk_for_lost(
        self, members: Sequence[Member], number: int, candidates: tuple[Candidate, ...]
    ) -> LaunchMethod | None:
        per_zone = Counter(each.zone for each in members if not each.marked_for_removal)
        lost = launch_failures.taken_back(self.draft, self.group)
        return FallbackLaunch(number, candidates, per_zone, lost)

    def _settle(self, desired: Desired | None) -> bool:
        """Finish a launch whose outcome is unknown. Returns whether there is one, since all else waits."""
        draft, intent = self.draft, ledger.unsettled(self.draft)
        if self._count.awaited:
            draft.wait(f"EC2 to list {count(self._count.awaited, 'machine')}", 5)
        if not intent:
            return False
        summary, details = (
            "settle a launch whose outcome is unknown",
            ("any of its machines that no longer fit the spec are then replaced",),
        )
        change = draft.change("create", "machines", summary, details=details, routine=True)
        describable = intent.type or (desired and not desired.pool.spec.fallback)
        if describable and ledger.may_replay(draft, intent):
            self._launch(change, desired, self._count.ledger, intent)
        else:
            self._write_ledger(change, ledger.assume_launched(draft, intent))
            draft.defer_remaining_steps()
        return True

    def _grow(self, desired: Desired, sizing: Sizing, number: int) -> None:
        draft, spec, lacking = self.draft, desired.pool.spec, number - sizing.extra
        if desired.pool.type != self.pool_type:  # The change of type has been put off.
            if not (sizing.placement.zones and self._count.awaited):
                self._launch_last_good(
                    desired.pool, membership.of(draft, self.group), number, sizing.placement
                )
            return
        change = sizing.cause
        if lacking > 0 or not change:
            lost = [f"{each.id} is gone ({each.state_reason or each.state})" for each in self._count.died]
            summary, details = f"launch {count(lacking, 'machine')}", (some(lost),) if lost else ()
            change = draft.change("create", "machines", summary, details=details, routine=True)
        refs = {each.ref for each in desired.templates}
        if launch_failures.back_off(draft, self.group, refs, by_fleet=not spec.fallback):
            return
        staying, base = sizing.staying, replace(self._count.rebased(), returning=0)
        if sizing.placement.zones and self._count.awaited:
            return  # An unlisted machine's zone is unknown.
        if spec.fallback:
            self._launch(change, desired, base, self._walk(desired, number, staying), sizing.placement)
        elif not (spec.mix and self._count.awaited):  # An unlisted machine's market is unknown.
            self._launch(
                change,
                desired,
                base,
                launches.fleets(desired, launches.candidates(draft, desired), number, staying, sizing.target),
                sizing.placement,
            )

    def _account_for_missing(self, sizing: Sizing) -> None:
        """Wait for machines that the ledger counts and EC2 does not list, and in the end forget them.

        EC2 stops listing a machine an hour after its end, so one that is missing may be long gone.
        """
        counted, lacking = self._count, sizing.capacity - len(self.group.live)
        if counted.surely_lagging:
            return
        if lacking > 0:
            summary = f"launch {count(lacking, 'machine')}"
            details = (f"unless EC2 lists what is missing within {ledger.KNOWN_MACHINE_GRACE} seconds",)
            change = self.draft.change("create", "machines", summary, details=details, routine=True)
        else:
            summary = f"forget {count(counted.missing, 'machine')} that EC2 no longer lists"
            change = self.draft.change("update", "ledger", summary, routine=True)
        if not counted.awaited:
            self._write_ledger(change, counted.rebased())

    def _walk(self, desired: Desired, number: int, staying: Sequence[Instance]) -> FallbackLaunch:
        per_zone = Counter(instance.zone for instance in staying)
        lost = launch_failures.taken_back(self.draft, self.group)
        return FallbackLaunch(number, launches.candidates(self.draft, desired), per_zone, lost)

    def _launch(
        self,
        change: Change,
        desired: Desired | None,
        base: Ledger,
        method: LaunchMethod,
        placement: Placement | None = None,
    ) -> None:
        refs = launches.versions_of(method)
        if desired and isinstance(method, ForPods):  # A repack may choose any of them.
            refs = [each.ref for each in desired.templates]
        if self._state_template:
            launch = Launch(
                self._state_template.id,
                base,
                method,
                desired.subnets if desired else (),
                launches.interfaces(self.draft, refs),
                launches.fleet_settings(desired, launches.candidates(self.draft, desired)) if desired else {},
                placement or Placement(),
            )
            self.draft.do(change, "", launch)
        self.draft.defer_remaining_steps()

    def _terminate(self, change: Change, clearance: Clearance, ids: list[str], text: str) -> None:
        call = Call(operations.TERMINATE_INSTANCES, {"InstanceIds": ids}, clearance)
        self.draft.do(change, text, call, "NodeRemoved")

    def _write_ledger(self, change: Change, now: Ledger) -> None:
        if now != self._count.ledger:
            self._tag(change, Stored(ledger=now))

    def _tag(self, change: Change, stored: Stored, text: str = "") -> None:
        if self._state_template:
            tagging.write(self.draft, change, self._state_template, stored.encode(), text=text)
