"""Machines pools: nodeyard launches each instance itself, and keeps the pool's size in a tag."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from nodeyard.model import operations
from nodeyard.model.actions import Fleets, Launch, Walk
from nodeyard.model.batching import batches
from nodeyard.model.plan import Change
from nodeyard.model.resources import Instance, MachineSet, TemplateRef
from nodeyard.model.words import count, some
from nodeyard.planning import differences, tagging
from nodeyard.planning.disruption import gate, victims
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.pools.base import Driver, Sizing
from nodeyard.planning.pools.machines import launch_failures, launches, ledger, returning
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state import tags
from nodeyard.state.records import Intent, Ledger, PassedOver
from nodeyard.state.stored import Stored

_TERMINATIONS_A_CALL = 500


def machine_set(draft: Draft, *, wanted: bool) -> MachineSet | None:
    """The pool's single instances as a group. In a pool of another type, they are someone else's doing."""
    book, single = ledger.book(draft), draft.state.single
    size = book.stored.size if book else None
    live = sum(not instance.dead for instance in single)
    if size is None and not (wanted and live):
        return None
    desired = live if size is None else size
    return MachineSet(
        name=draft.name,
        minimum=desired,
        maximum=desired,
        desired=desired,
        tags=book.tags if book else {},
        template=None,
        instances=single,
    )


class Machines(Driver[MachineSet]):
    noun = "machine set"
    launches_itself = False

    def __init__(self, draft: Draft, group: MachineSet) -> None:
        super().__init__(draft, group)
        self._book = ledger.book(draft)
        self._tally = ledger.Tally(draft, group.instances)
        self._serving: Sequence[Member] = ()
        self._removed: list[Member] = []

    @classmethod
    def create(cls, draft: Draft, desired: Desired, sizing: Sizing) -> None:
        shown = {
            "size.desired": sizing.target,
            "fallback": list(map(str, launches.candidates(desired))),
            "instanceTypes": desired.pool.spec.instance_types,
            "subnets": desired.subnet_ids,
        }
        summary = f"launch {count(sizing.target, 'machine')}" if sizing.target else "make an empty pool"
        change = draft.change("create", "group", summary, differences.between({}, shown))
        _advise(draft, desired)
        if book := ledger.book(draft):
            tagging.write(draft, change, book, Stored(size=sizing.target).encode())

    def configure(self, desired: Desired) -> None:
        _advise(self.draft, desired)

    def wants_replaced(self, desired: Desired, current: Sequence[Member], target: int) -> dict[str, str]:
        self._serving = current
        return returning.displaced(self.draft, desired, self._tally.ledger, current, target)

    def scale(self, desired: Desired, sizing: Sizing) -> None:
        self._resize(sizing.target)
        if self._settle(desired):
            return
        short = sizing.capacity - len(self.group.live) - self._tally.awaited
        if short > 0:
            self._grow(desired, sizing, short)
        elif self._tally.missing:
            self._account_for_missing(sizing)
        elif len(self.group.live) == sizing.capacity == sizing.target:
            self._explain(desired)
            self._try_preferred(desired, sizing.target)

    def remove(self, change: Change, member: Member, target: int, capacity: int) -> None:
        self._terminate(change, [member.id], f"terminated {member}")
        self._removed.append(member)

    def removed(self, change: Change) -> None:
        if not self._removed:
            return
        now = self._tally.rebased({member.id for member in self._removed})
        if now.returning and not all(member.ready for member in self._removed):
            now = replace(now, returning=0, tried=int(self.draft.now))  # the hold-off starts at the failure
        self._write_ledger(change, now)

    def delete(self, change: Change) -> None:
        """The size tag goes last: while it is there, a machine that is listed late is still removed."""
        if self._settle(None) or self._tally.awaited:
            return
        ids = [instance.id for instance in self.group.live]
        for batch in batches(ids, _TERMINATIONS_A_CALL):
            self._terminate(change, batch, f"terminated {count(len(batch), 'machine')}")
        self._write_ledger(change, self._tally.rebased(set(ids)))
        if self._book and not ids:
            tagging.write(self.draft, change, self._book, remove=[tags.SIZE])

    def _resize(self, target: int) -> None:
        old = self.group.stored.size
        if old == target:
            return
        found = differences.between({"size.desired": old}, {"size.desired": target})
        change = self.draft.change("update", "size", "resize the pool", found)
        # A pool that is taken back after a detach has machines, and no ledger yet.
        opening = self._tally.rebased() if old is None else None
        self._tag(change, Stored(size=target, ledger=opening), f"set the size to {target}")

    def _settle(self, desired: Desired | None) -> bool:
        """Nothing else is launched or terminated until a launch with an unknown outcome is settled."""
        draft, intent = self.draft, ledger.unsettled(self.draft)
        if self._tally.awaited:
            draft.wait(f"EC2 to list {count(self._tally.awaited, 'machine')}", 5)
        if not intent:
            return False
        summary, details = (
            "settle a launch whose outcome is unknown",
            ("any of its machines that no longer fit the spec are then replaced",),
        )
        change = draft.change("create", "machines", summary, details=details, routine=True)
        describable = intent.type or (desired and not desired.pool.spec.fallback)
        if describable and ledger.may_replay(draft, intent):
            self._launch(change, desired, self._tally.ledger, intent)
        else:
            self._write_ledger(change, ledger.assume_launched(draft, intent))
            draft.pause()
        return True

    def _grow(self, desired: Desired, sizing: Sizing, number: int) -> None:
        draft, spec, lacking = self.draft, desired.pool.spec, number - sizing.extra
        if desired.pool.type != "Machines":
            draft.warn(f"{count(number, 'machine')} short until `nodeyard roll` changes the pool's type")
            return
        change = sizing.cause
        if lacking > 0 or not change:
            lost = [f"{each.id} is gone ({each.state_reason or each.state})" for each in self._tally.died]
            summary, details = f"launch {count(lacking, 'machine')}", (some(lost),) if lost else ()
            change = draft.change("create", "machines", summary, details=details, routine=True)
        if launch_failures.back_off(draft, desired, self.group):
            return
        staying, base = self._staying(desired), replace(self._tally.rebased(), returning=0)
        if spec.fallback:
            self._launch(change, desired, base, self._walk(desired, number, staying))
        elif not (spec.mix and self._tally.awaited):  # the market of a machine that is not listed is unknown
            self._launch(change, desired, base, launches.fleets(desired, number, staying, sizing.target))

    def _account_for_missing(self, sizing: Sizing) -> None:
        """EC2 stops listing a machine an hour after its end, so one that is missing may be long gone."""
        tally, lacking = self._tally, sizing.capacity - len(self.group.live)
        if tally.surely_lagging:
            return
        if lacking > 0:
            summary = f"launch {count(lacking, 'machine')}"
            details = (f"unless EC2 lists what is missing within {ledger.KNOWN_MACHINE_GRACE} seconds",)
            change = self.draft.change("create", "machines", summary, details=details, routine=True)
        else:
            summary = f"forget {count(tally.missing, 'machine')} that EC2 no longer lists"
            change = self.draft.change("update", "ledger", summary, routine=True)
        if not tally.awaited:
            self._write_ledger(change, tally.rebased())

    def _try_preferred(self, desired: Desired, target: int) -> None:
        draft = self.draft
        due = returning.due(draft, desired, self._tally.ledger, self.group, self._serving)
        if not due or draft.waits:
            return
        fallen = [member for member in self._serving if member.entry]
        cost = gate.cost(draft, fallen)
        cost["details"] = ("only if one has capacity, and once the new machine is Ready", *cost["details"])
        summary = f"try to move {count(len(fallen), 'machine')} back to a preferred entry"
        change = draft.change("replace", "nodes", summary, routine=True, **cost)
        if draft.take_turn(under_way=False):
            entry, number = due
            staying = [member.instance for member in self._serving if member.entry != entry]
            walk = self._walk(desired, number, staying)
            base = replace(self._tally.rebased(), tried=int(draft.now), returning=target)
            self._launch(
                change, desired, base, replace(walk, candidates=walk.candidates[:entry], optional=True)
            )

    def _explain(self, desired: Desired) -> None:
        """Say why the machines are not what the spec would like best."""
        spec, live = desired.pool.spec, self.group.live
        codes = (self.group.stored.passed_over or PassedOver()).errors
        why = [
            f"{each}: {', '.join(codes[each])}"
            for each in map(str, launches.candidates(desired))
            if each in codes
        ]
        if why and (fallen := sum(bool(member.entry) for member in self._serving)):
            self.draft.warn(
                f"{fallen} of {count(len(live), 'machine')} fell back; last seen: {'; '.join(why)}"
            )
        on_demand, wanted = sum(not each.spot for each in live), victims.on_demand_share(spec, len(live))
        if spec.mix and on_demand != wanted:
            self.draft.notice(
                f"mix asks for {wanted} on-demand of {count(len(live), 'machine')}, and the pool has "
                f"{on_demand}; later launches and scale-ins move towards it"
            )

    def _staying(self, desired: Desired) -> list[Instance]:
        """What new machines are balanced against: not those that they are about to replace."""
        rolling = desired.may_replace(self.draft.options)
        return [member.instance for member in self._serving if not (member.outdated and rolling)]

    def _walk(self, desired: Desired, number: int, staying: Sequence[Instance]) -> Walk:
        per_zone = Counter(instance.zone for instance in staying)
        return Walk(
            number, launches.candidates(desired), per_zone, launch_failures.taken_back(self.draft, self.group)
        )

    def _launch(
        self, change: Change, desired: Desired | None, base: Ledger, order: Walk | Fleets | Intent
    ) -> None:
        refs = [each.template for each in order.candidates] if isinstance(order, Walk) else []
        if isinstance(order, Intent):
            refs.append(TemplateRef(order.template, str(order.version)))
        if self._book:
            launch = Launch(
                self._book.id,
                base,
                order,
                desired.subnets if desired else (),
                launches.interfaces(self.draft, refs),
                launches.fleet_settings(desired) if desired else {},
            )
            self.draft.do(change, "", launch)
        self.draft.pause()

    def _terminate(self, change: Change, ids: list[str], text: str) -> None:
        self.draft.call(change, text, operations.TERMINATE_INSTANCES, "NodeRemoved", InstanceIds=ids)

    def _write_ledger(self, change: Change, now: Ledger) -> None:
        if now != self._tally.ledger:
            self._tag(change, Stored(ledger=now))

    def _tag(self, change: Change, stored: Stored, text: str = "") -> None:
        if self._book:
            tagging.write(self.draft, change, self._book, stored.encode(), text=text)


def _advise(draft: Draft, desired: Desired) -> None:
    types = [each for blueprint in desired.blueprints for each in blueprint.variant.instance_types]
    if len({(each.vcpus, each.memory_mib) for each in types}) > 1:
        sizes = ", ".join(
            f"{each.name} has {each.vcpus} vCPUs and {each.memory_mib / 1024:g} GiB" for each in types
        )
        draft.warn(f"Cluster Autoscaler assumes that a pool's machines match, but {sizes}")
    if tagging.manager(draft) == "cli":
        draft.notice("without the operator, a machine that is lost is replaced only at the next apply")
