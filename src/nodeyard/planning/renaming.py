"""`renamedFrom`: a blue/green whose old groups carry the pool's earlier name.

Nothing records a rename. It goes on for as long as AWS has something under that name.
"""

from dataclasses import replace
from typing import Any

from nodeyard.errors import Refused
from nodeyard.model.questions import UsageOf
from nodeyard.model.resources import TemplateRef
from nodeyard.model.words import some
from nodeyard.planning import destroy, health, scaling, stopgap, tagging
from nodeyard.planning.disruption.blue_green import cutover
from nodeyard.planning.disruption.stage import Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.ownership import deletion_protection
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.pools.drivers import drivers_of, finish_deletions
from nodeyard.planning.resolve import images
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Pool
from nodeyard.state.records import ImageChoice


def _earlier(draft: Draft) -> Draft | None:
    """The draft as it sees the pool's earlier name, if anything is left under that."""
    return draft.about(draft.earlier_name) if draft.earlier_name else None


def earlier_images(draft: Draft) -> list[ImageChoice]:
    """A new name is no reason for another image, least of all one that a hold keeps away."""
    if not (old := _earlier(draft)):
        return []
    holds = filter(None, (own.stored.hold for own in old.state.templates))
    held = (old.version_at(TemplateRef(hold.template, str(hold.version))) for hold in holds)
    return [*(each.stamp for each in held if each and each.stamp), *images.running(old)]


def warn_of_leftovers(draft: Draft) -> None:
    """Going back on a rename deletes the new pool, and that must not take the old one with it."""
    if old := _earlier(draft):
        draft.warn(f"pool {old.name}, which this was renamed from, keeps running until it is removed too")


class Renaming:
    """One pass over what is left under a pool's earlier name. Usually there is nothing."""

    def __init__(self, draft: Draft, pool: Pool) -> None:
        self._draft = draft
        self._old = _earlier(draft)
        self.drivers: list[Driver[Any]] = []
        if self._old:
            self._check(self._old, pool)
            self.drivers = drivers_of(self._old, None)
            finish_deletions(self._old)
        elif pool.spec.renamed_from and not draft.state.exists:
            draft.warn(f"there is no pool {pool.spec.renamed_from} to take over from, so this one is new")

    def is_deferred(self, stage: Stage, desired: Desired) -> bool:
        """Whether the policy puts off the start."""
        only = self.drivers[0] if len(self.drivers) == 1 else None
        return bool(only and cutover.report_deferral(self._draft, stage, desired, only))

    def keep_old_group(self, pool: Pool, size: int) -> None:
        """Until the rename starts, the old group is scaled and repaired in the new one's place."""
        draft, (driver,) = self._draft, self.drivers
        if not scaling.keep_size(driver, pool, size):
            stopgap.plan(driver.draft, self.drivers, pool)
        why = f"it is still in pool {driver.draft.name}"
        draft.nodes = [replace(each, outdated=why) for each in draft.nodes]
        health.await_ready(draft, pool.spec.rollout.ready_timeout)

    def prepare(self) -> None:
        for driver in self.drivers:
            driver.before_destroy()

    def clean_up(self) -> None:
        """Call it after the pool's other steps, since it defers all that follow."""
        if not (old := self._old) or (self.drivers and old.deferral):
            return
        templates = () if self.drivers else old.state.templates
        if users := sorted(name for own in templates for name in old.ask(UsageOf(own.id)).groups):
            old.warn(f"the launch template of pool {old.name} is kept, since {some(users)} still uses it")
        else:
            destroy.remove_the_rest(old, self.drivers)

    def _check(self, old: Draft, pool: Pool) -> None:
        draft = self._draft
        if (manager := tagging.manager(old)) != draft.options.manager:
            message = f"pool {old.name} cannot be renamed here, since the {manager} manages it"
            raise Refused(message, reason="RenameRefused")
        if deletion_protection.holders(old) and not pool.spec.deletion_protection:
            message = (
                f"pool {old.name} has deletion protection, which a rename has to keep; set "
                f"deletionProtection: true on {pool.name}, and lift it once {old.name} is gone"
            )
            draft.refuse(Refused(message, reason=deletion_protection.REASON))
        if any(own.stored.hold for own in old.state.templates) and not draft.state.exists:
            draft.warn(f"pool {old.name} is held at an earlier version, but {pool.name} launches the spec")
