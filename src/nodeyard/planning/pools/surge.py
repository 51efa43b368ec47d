"""Telling a rollout's surge from a scale-up, in a group that has one desired size for both."""

from collections.abc import Callable
from dataclasses import replace

from nodeyard.model.plan import Change
from nodeyard.model.resources import Instance, NodeGroup, ScalingGroup
from nodeyard.planning import tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools.base import Sizing
from nodeyard.state import tags
from nodeyard.state.records import Surge
from nodeyard.state.stored import Stored


class SurgeTag:
    """The tag is written before a resize and removed after the last, so a crash in between is safe."""

    def __init__(self, draft: Draft, group: ScalingGroup | NodeGroup) -> None:
        self._draft = draft
        self._group = group
        self.record = group.stored.surge  # As it will be after the steps that are planned so far.

    @property
    def target(self) -> int:
        """The group's size without the surge."""
        if not (surge := self.record):
            return self._group.desired
        returned = bool(surge.returning) and not self._is_live(surge.returning)
        # Whatever the desired size holds beyond our own surge is a scale-up, and is kept.
        return max(surge.target, self._group.desired - (surge.extra - returned))

    def around_resize(
        self, sizing: Sizing, size: int, change: Change | None, resize: Callable[[Change], None] | None
    ) -> None:
        """Keep the tag true while `resize`, if there is one, takes the group to `size`."""
        wanted = self._wanted(sizing, size)
        if not resize and wanted == self.record:
            return
        change = change or self._draft.change(
            "update", "size", f"end the surge of {self._group.name}", routine=True
        )
        if wanted:
            self._write(change, wanted)
        if resize:
            resize(change)
        if self.record and not wanted:
            tagging.write(self._draft, change, self._group, remove=[tags.SURGE])
            self.record = None

    def before_termination(
        self, change: Change, instance: Instance, target: int, size: int, *, decrement: bool
    ) -> None:
        """Have the tag name the instance only if its absence will prove that the size was lowered."""
        if not self.record:
            return
        if decrement:
            # One that is still starting may die by itself.
            returning = "" if instance.state == "pending" else instance.id
            self._write(change, Surge(target=target, extra=size - target, returning=returning))
        elif self.record.returning == instance.id:  # A stopped run named it.
            self._write(change, replace(self.record, returning=""))

    def _wanted(self, sizing: Sizing, size: int) -> Surge | None:
        if not (sizing.extra > 0 or (self.record and size > sizing.target)):
            return None
        wanted = Surge(target=sizing.target, extra=size - sizing.target)
        # A stopped run was about to terminate an instance, and this one would only name it again.
        if self.record and self._is_live(self.record.returning):
            return self.record if replace(wanted, returning=self.record.returning) == self.record else wanted
        return wanted

    def _is_live(self, instance_id: str) -> bool:
        return any(each.id == instance_id for each in self._group.live)

    def _write(self, change: Change, surge: Surge) -> None:
        if surge != self.record:
            self.record = replace(surge, since=self.record.since if self.record else int(self._draft.now))
            tagging.write(self._draft, change, self._group, Stored(surge=self.record).encode())
