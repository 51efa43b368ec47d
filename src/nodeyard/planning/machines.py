"""Machines pools: nodeyard launches each instance itself, and keeps the pool's size in a tag."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nodeyard.errors import Unfinished
from nodeyard.model import operations, tags
from nodeyard.model.actions import Candidate, Launch
from nodeyard.model.plan import Change, Difference
from nodeyard.model.records import Intent
from nodeyard.model.resources import Instance, MachineSet, TemplateRef
from nodeyard.model.words import count
from nodeyard.planning import differences, launches, ledger, tagging
from nodeyard.planning.desired import Desired
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.driver import Driver, Sizing
from nodeyard.planning.images import version_at
from nodeyard.planning.members import Member, entry_of

_ORDINARY_ENDS = (
    "Client.InstanceInitiatedShutdown",
    "Client.UserInitiatedShutdown",
    "Server.ScheduledStop",
    "Server.SpotInstanceShutdown",
    "Server.SpotInstanceTermination",
)
_FAILURES_TO_GIVE_UP = 3
_CLOCK_SKEW = 5


def machine_set(draft: Draft, *, wanted: bool) -> MachineSet | None:
    """The pool's single instances as a group. In a pool of another type, they are someone else's doing."""
    book, single = ledger.book(draft), draft.state.single
    size = book.tags.get(tags.SIZE, "") if book else ""
    live = sum(not instance.dead for instance in single)
    if not size.isdecimal() and not (wanted and live):
        return None
    desired = int(size) if size.isdecimal() else live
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
        self._ledger = ledger.stored(draft)
        self._missing = ledger.unlisted(self._ledger, group.instances)
        self._unlisted = ledger.still_expected(draft, self._ledger, self._missing)
        self._removed: set[str] = set()

    @classmethod
    def create(cls, draft: Draft, desired: Desired, sizing: Sizing) -> None:
        spec = desired.pool.spec
        shown = {
            "size.desired": sizing.target,
            "fallback": list(map(str, _candidates(desired))),
            "instanceTypes": spec.instance_types,
            "subnets": desired.subnet_ids,
        }
        summary = f"launch {count(sizing.target, 'machine')}"
        change = draft.change("create", "group", summary, differences.between({}, shown))
        _advise(draft, desired)
        if book := ledger.book(draft):
            tagging.write(draft, change, book, {tags.SIZE: str(sizing.target)})

    def configure(self, desired: Desired) -> None:
        _advise(self.draft, desired)

    def wants_replaced(self, desired: Desired, current: Sequence[Member], target: int) -> dict[str, str]:
        """After a launch from a better entry, the machines that it makes room for."""
        spec, since = desired.pool.spec, self.draft.now - self._ledger.tried
        returning = since < spec.rollout.ready_timeout.seconds or any(member.draining for member in current)
        if not spec.return_to_preferred or not returning:
            return {}
        worst = sorted(
            (each for each in current if each.entry),
            key=lambda each: (not each.draining, -(each.entry or 0), each.id),
        )
        best = min(
            (each.entry or 0 for each in current if self._since_tried(each.instance)),
            default=len(spec.fallback),
        )
        return {
            member.id: f"it came from entry {(member.entry or 0) + 1}, and a preferred one has capacity again"
            for member in worst[: max(0, len(current) - target)]
            if (member.entry or 0) > best
        }

    def scale(self, desired: Desired, sizing: Sizing) -> None:
        draft, group = self.draft, self.group
        if group.tags.get(tags.SIZE) != str(sizing.target):
            found = [Difference("size.desired", group.tags.get(tags.SIZE), str(sizing.target))]
            change = draft.change("update", "size", "resize the pool", found)
            self._tag(change, {tags.SIZE: str(sizing.target)}, f"set the size to {sizing.target}")
        if self._settle(desired):
            return
        short = sizing.capacity - len(group.live) - self._unlisted
        if short > 0:
            lost = short - sizing.extra
            if lost > 0 or not sizing.cause:
                change = draft.change("create", "machines", f"launch {count(lost, 'machine')}", routine=True)
            else:
                change = sizing.cause
            if not self._backing_off(desired):
                self._launch(change, desired, short, sizing.capacity)
        elif self._missing and not self._unlisted:
            change = draft.change(
                "update",
                "ledger",
                f"forget {count(self._missing, 'machine')} that EC2 no longer lists",
                routine=True,
            )
            self._write_ledger(change)
        elif len(group.live) == sizing.capacity == sizing.target and not draft.waits:
            self._try_preferred(desired)

    def remove(self, change: Change, member: Member, target: int, capacity: int) -> None:
        self.draft.call(
            change,
            f"terminated {member}",
            operations.TERMINATE_INSTANCES,
            "NodeRemoved",
            InstanceIds=[member.id],
        )
        self._removed.add(member.id)

    def removed(self, change: Change) -> None:
        if self._removed:
            self._write_ledger(change)

    def delete(self, change: Change) -> None:
        """The size tag goes last: while it is there, a machine that is listed late is still removed."""
        if self._settle(None) or self._unlisted:
            self.draft.pause()
        ids = [instance.id for instance in self.group.live]
        for start in range(0, len(ids), 500):
            batch = ids[start : start + 500]
            text = f"terminated {count(len(batch), 'machine')}"
            self.draft.call(change, text, operations.TERMINATE_INSTANCES, "NodeRemoved", InstanceIds=batch)
        self._removed.update(ids)
        self.removed(change)
        if self._book and not ids:
            self._write_ledger(change)
            tagging.write(self.draft, change, self._book, remove=[tags.SIZE])

    def _settle(self, desired: Desired | None) -> bool:
        """Nothing else is launched until a launch with an unknown outcome has been replayed."""
        draft, intent = self.draft, ledger.unsettled(self.draft)
        if self._unlisted:
            draft.wait(f"EC2 to list {count(self._unlisted, 'machine')}", 5)
        if not intent or not self._book:
            return False
        change = draft.change("create", "machines", "settle a launch whose outcome is unknown", routine=True)
        fleet = launches.fleet_settings(desired) if desired and not desired.pool.spec.fallback else {}
        if intent.type or fleet:
            interfaces = self._interfaces([TemplateRef(intent.template, str(intent.version))])
            launch = Launch(
                self._book.id,
                self._ledger,
                intent.count,
                interfaces=interfaces,
                intent=intent,
                fleet=fleet,
                replay=True,
            )
            draft.do(change, "", launch)
        else:  # the fleet's settings have left the spec, so take it that all were launched
            settled = replace(
                self._ledger,
                seq=intent.seq,
                expected=self._ledger.expected + intent.count,
                launched=int(draft.now),
            )
            self._tag(change, {tags.LEDGER: settled.encode()})
        draft.pause()
        return True

    def _launch(
        self, change: Change, desired: Desired, number: int, total: int, better_than: int | None = None
    ) -> None:
        if not self._book:
            return
        base = ledger.rebased(self._ledger, self.group.instances, self._unlisted)
        if desired.pool.spec.fallback:
            candidates = _candidates(desired)[:better_than]
            launch = Launch(
                self._book.id,
                base if better_than is None else replace(base, tried=int(self.draft.now)),
                number,
                candidates,
                desired.subnets,
                Counter(instance.zone for instance in self.group.live),
                self._interfaces([candidate.template for candidate in candidates]),
                optional=better_than is not None,
            )
        else:
            spot = launches.spot_share(desired, total, sum(each.spot for each in self.group.live), number)
            on_demand, ref = number - spot, desired.main.ref  # on-demand first; the next pass does the rest
            intent = Intent(
                seq=base.seq + 1,
                template=ref.id,
                version=ref.number or 0,
                count=on_demand or spot,
                spot=int(not on_demand),
                price="" if on_demand else desired.pool.spec.spot.max_price or "",
            )
            launch = Launch(
                self._book.id, base, intent.count, intent=intent, fleet=launches.fleet_settings(desired)
            )
        self.draft.do(change, "", launch)
        self.draft.pause()

    def _try_preferred(self, desired: Desired) -> None:
        draft, spec = self.draft, desired.pool.spec
        if not spec.return_to_preferred or desired.hold or not desired.may_replace(draft.options):
            return
        hold_off = spec.rollout.return_hold_off.seconds
        entries = [
            entry_of(desired, each) or 0
            for each in self.group.live
            if draft.now - each.launched_at >= hold_off
        ]
        last_worked = any(map(self._since_tried, self.group.live))
        if not any(entries) or (
            draft.now - self._ledger.tried < max(hold_off, _CLOCK_SKEW * 2) and not last_worked
        ):
            return
        worst = max(entries)
        number = min(entries.count(worst), max(1, spec.rollout.surge(self.target)))
        summary = f"try to move {count(sum(map(bool, entries)), 'machine')} back to a preferred entry"
        change = draft.change("replace", "nodes", summary, nodes=sum(map(bool, entries)), routine=True)
        if draft.take_turn(under_way=False):
            self._launch(change, desired, number, self.target, better_than=worst)

    def _since_tried(self, instance: Instance) -> bool:
        return instance.launched_at >= self._ledger.tried - _CLOCK_SKEW

    def _backing_off(self, desired: Desired) -> bool:
        """After machines that died while starting, wait twice as long each time."""
        draft, refs = self.draft, {blueprint.ref for blueprint in desired.blueprints}
        good = max((each.launched_at for each in self.group.live if each.state == "running"), default=0)
        failed = [
            each
            for each in self.group.instances
            if each.dead and each.template in refs and each.launched_at >= good and _failed_to_start(each)
        ]
        if not failed:
            return False
        last, attempts = (
            max(failed, key=lambda each: each.launched_at),
            len({each.launched_at // 10 for each in failed}),
        )
        message = f"{last.id} died while starting: {last.state_reason}"
        draft.warn(message)
        left = last.launched_at + min(15 * 2**attempts, 600) - draft.now
        if left > 0:
            draft.wait(f"the next launch, since {message}", min(left, SLOW))
            if attempts >= _FAILURES_TO_GIVE_UP:
                draft.give_up(
                    Unfinished(f"{message}, for the last {attempts} launches", reason="LaunchFailed")
                )
        return left > 0

    def _interfaces(self, refs: Sequence[TemplateRef]) -> dict[TemplateRef, Sequence[Mapping[str, Any]]]:
        versions = {ref: version_at(self.draft, ref) for ref in refs if ref.number}
        return {
            ref: _in_order(each.data.get("NetworkInterfaces", [])) for ref, each in versions.items() if each
        }

    def _write_ledger(self, change: Change) -> None:
        now = ledger.rebased(self._ledger, self.group.instances, self._unlisted, self._removed)
        if now != self._ledger:
            self._tag(change, {tags.LEDGER: now.encode()})

    def _tag(self, change: Change, add: tags.Tags, text: str = "") -> None:
        if self._book:
            tagging.write(self.draft, change, self._book, add, text=text)


def _failed_to_start(instance: Instance) -> bool:
    return bool(instance.state_reason) and not instance.state_reason.startswith(_ORDINARY_ENDS)


def _in_order(value: Any) -> Any:
    """AWS reads lists back in any order, and a replay has to repeat the request exactly."""
    if isinstance(value, list):
        return sorted(map(_in_order, value), key=lambda item: json.dumps(item, sort_keys=True))
    return {key: _in_order(item) for key, item in value.items()} if isinstance(value, dict) else value


def _candidates(desired: Desired) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(
            entry.instance_type,
            entry.capacity_type == "Spot",
            entry.max_price or "",
            desired.blueprint_for(entry.instance_type).ref,
        )
        for entry in desired.pool.spec.fallback
    )


def _advise(draft: Draft, desired: Desired) -> None:
    types = [each for blueprint in desired.blueprints for each in blueprint.variant.instance_types]
    if len({(each.vcpus, each.memory_mib) for each in types}) > 1:
        sizes = ", ".join(
            f"{each.name} has {each.vcpus} vCPUs and {each.memory_mib / 1024:g} GiB" for each in types
        )
        draft.warn(f"Cluster Autoscaler assumes that a pool's machines match, but {sizes}")
    if tagging.manager(draft) == "cli":
        draft.notice("without the operator, a machine that is lost is replaced only at the next apply")
