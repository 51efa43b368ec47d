"""The plan for one pool, from top to bottom."""

from dataclasses import replace
from typing import Any

from nodeyard.errors import Refused
from nodeyard.model.disruption import Deferral
from nodeyard.model.plan import Change
from nodeyard.model.resources import Group
from nodeyard.planning import (
    active_group,
    advice,
    destroy,
    health,
    members,
    renaming,
    scaling,
    stopgap,
    survey,
)
from nodeyard.planning.disruption import abort, held, in_place, obstacles
from nodeyard.planning.disruption.across_pools import failed_changes, soak, spread, wellness
from nodeyard.planning.disruption.blue_green import cutover
from nodeyard.planning.disruption.consolidation.shrinking import Consolidation
from nodeyard.planning.disruption.node_health.classification import classify_members
from nodeyard.planning.disruption.rolling.update import RollingUpdate
from nodeyard.planning.disruption.rolling.zones import warn_of_volumes_left_behind
from nodeyard.planning.disruption.stage import Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import holds, pruning
from nodeyard.planning.members import Member
from nodeyard.planning.ownership import (
    access,
    adoption,
    deletion_protection,
    detach,
    label_upkeep,
    manager,
    tag_upkeep,
)
from nodeyard.planning.pools import capacity_blocks, requested_size
from nodeyard.planning.pools.base import Driver, Sizing
from nodeyard.planning.pools.drivers import DRIVERS, drivers_of, finish_deletions
from nodeyard.planning.resolve import images, launchability
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Pool, Rollout
from nodeyard.state.digest import digest
from nodeyard.state.stored import SCALED_DOWN, Stored


def plan_pool(draft: Draft, pool: Pool | None) -> None:
    """With no `pool`, it has left the spec and is to be pruned."""
    task = draft.options.task
    draft.goal = task if pool else "prune"
    if task == "renamed":
        return  # Its successor takes over all that it has.
    if task == "hand-over":
        manager.hand_over(draft, "cli")
    elif task == "detach":
        detach.plan(draft, drivers_of(draft, pool))
    elif task == "survey":
        survey.plan(draft)
    elif task == "scale" and pool and draft.options.scale_to is not None:
        scaling.plan(draft, pool, draft.options.scale_to, lambda: desired_state(draft, pool))
    elif task == "stopgap" and pool:
        manager.check(draft, None)
        stopgap.plan(draft, drivers_of(draft, None), pool)
    else:
        manager.check(draft, pool)
        if pool is None or task == "destroy":
            deletion_protection.refuse_deletion(draft, pool)
            renaming.warn_of_leftovers(draft)
            destroy.plan(draft, drivers_of(draft, pool), pool.spec.rollout if pool else Rollout())
        else:
            _converge(draft, pool)
    if not draft.options.allow_undrained and any(change.undrained for change in draft.changes):
        message = "AWS would remove nodes undrained; pass --allow-undrained to accept that"
        draft.refuse(Refused(message, reason="NeedsConsent"))


def desired_state(draft: Draft, pool: Pool, adoptee: Group | None = None) -> Desired:
    known = images.running(draft) + (adoption.running_image(draft, pool, adoptee) if adoptee else [])
    known += renaming.earlier_images(draft)
    desired = soak.resolve_soaked(draft, pool, known)
    if earlier := holds.images_of_ended_holds(draft, desired):
        desired = soak.resolve_soaked(draft, pool, earlier + known)
    return desired


def _converge(draft: Draft, pool: Pool) -> None:
    _overlay_removal_marks(draft)
    if draft.options.replace:  # Whoever asks for one node does not expect a rollout to start.
        draft.prerequisites.append(Deferral("by `nodeyard apply`"))
    if draft.state.single or any(group.live for group in draft.state.groups):
        members.nodes(draft)  # Asking early saves rendering the pool again once this is answered.
    adoptee = adoption.find(draft, pool)
    desired = desired_state(draft, pool, adoptee)
    draft.goal = _goal(pool, desired)
    if desired.eks_supplies_image:
        draft.goal_before_release = _goal(pool, desired, with_release=False)
    _Pass(draft, pool, desired).plan(adoptee)


class _Pass:
    """The work that takes a pool towards its resolved spec. Steps are taken in the order planned here."""

    def __init__(self, draft: Draft, pool: Pool, desired: Desired) -> None:
        self._draft = draft
        self._pool = pool
        self._desired = desired  # A hold, a soak or a capacity block may narrow it on the way.
        self._own = drivers_of(draft, pool)
        self._rename = renaming.Renaming(draft, pool)
        self._drivers = self._rename.drivers + self._own
        if draft.options.abort:  # The stage is made after this, since an abort ends a pause.
            abort.begin(draft, desired, self._own, renamed=bool(self._rename.drivers))
        self._stage = Stage(draft, pool.spec.rollout)

    def plan(self, adoptee: Group | None) -> None:
        self._finish_removals()
        active = self._choose_active_group(adoptee)
        self._reconcile_access_and_tags(active)
        if not self._own and self._rename.is_deferred(self._stage, self._desired):
            self._keep_earlier_name()
            return
        self._await_aws(active)
        self._plan_groups(active)
        self._prune_versions()
        self._tell_other_pools(active)
        if active:
            in_place.report_new_nodes(self._draft, self._desired, active)
        self._conclude(active)

    def _finish_removals(self) -> None:
        held.plan(self._draft, self._stage, self._drivers)
        finish_deletions(self._draft)

    def _choose_active_group(self, adoptee: Group | None) -> Driver[Any] | None:
        draft, desired, own = self._draft, self._desired, self._own
        capacity_blocks.await_start(draft, self._pool)
        if adoptee:
            adoption.adopt(draft, desired, adoptee, own[0].settings(replace(desired, as_is=True)))
        adopted = adoptee or adoption.as_adopted(draft, desired)
        desired, active = active_group.find(draft, self._stage, desired, own, adopted, self._rename.drivers)
        draft.template = active.group.template if active and desired.as_is else desired.main.ref
        draft.intent = desired.intent
        draft.launches = desired.launches
        self._desired = desired
        return active

    def _reconcile_access_and_tags(self, active: Driver[Any] | None) -> None:
        access.authorise(self._draft, self._desired)
        tag_upkeep.reconcile_resources(self._draft, self._desired, active)

    def _keep_earlier_name(self) -> None:
        self._rename.keep_old_group(self._pool, _target(self._draft, self._pool, self._rename.drivers))
        self._draft.phase = self._stage.phase(None)

    def _await_aws(self, active: Driver[Any] | None) -> None:
        self._rename.prepare()
        for driver in self._drivers:
            obstacles.warn(self._draft, driver)
            driver.await_aws(active=driver is active)

    def _plan_groups(self, active: Driver[Any] | None) -> None:
        """Keep the active group as the spec asks, or create one, and retire all others."""
        draft, pool, drivers = self._draft, self._pool, self._drivers
        target = _target(draft, pool, drivers)
        desired, target = capacity_blocks.limit(draft, self._desired, active, drivers, target)
        self._desired, draft.target = desired, target
        old = [driver for driver in drivers if driver is not active]
        retirements = cutover.BlueGreen(draft, self._stage, desired, old, target)
        retiring = retirements.propose(has_successor=active is not None)
        warn_of_volumes_left_behind(draft, retirements.members, desired, target)
        if active:
            retirements.retire(self._keep_up(active, target, retiring, retirements.members))
            standing_by = [driver for driver in retirements.standing_by if driver in self._own]
            tag_upkeep.reconcile_instances(draft, desired, active, standing_by)
            draft.scalable = None if old else active.scalable(desired)
        elif retirements.make_way():
            size = desired.pool.spec.size
            DRIVERS[pool.type].create(draft, desired, Sizing(size.min, size.max, target))
            draft.defer_remaining_steps()
        draft.nodes += retirements.reports()
        launchability.check(draft, desired)
        capacity_blocks.warn_of_no_room(draft, pool)
        advice.report(draft, desired)

    def _keep_up(
        self, active: Driver[Any], target: int, retiring: Change | None, old: list[Member]
    ) -> list[Member]:
        """Plan the active group's settings, size and replacements. Returns its members."""
        draft, stage, desired = self._draft, self._stage, self._desired
        if not (desired.hold and desired.hold.group):  # After an abort it takes nothing that was rejected.
            active.configure(desired)
        classified = classify_members(draft, desired, active, old)
        consolidation = Consolidation(draft, stage, desired, active, classified)
        leaving, arriving = consolidation.leaving, consolidation.arriving
        # In a pool that is above its maximum, the nodes that are leaving count towards the surplus.
        others = max(0, min(target, max(target, active.target) - len(leaving)))
        update = RollingUpdate(draft, stage, desired, active, consolidation.others, others, old)
        if not active.is_resized_by_aws:
            update.plan(retiring, leaving=len(leaving), arriving=len(arriving))
        consolidation.plan(target)
        in_place.plan(draft, stage, desired, active, update.members)
        active.keep_warm(desired)
        everyone = [*update.members, *leaving, *arriving]
        draft.growth = active.growth(desired, everyone)
        draft.nodes += [member.report() for member in everyone]
        draft.nodes += [member.report() for member in members.terminating(draft, active.group)]
        return update.members

    def _prune_versions(self) -> None:
        if not self._desired.as_is:
            in_flight = [ref for driver in self._drivers for ref in driver.versions_in_flight()]
            pruning.prune(self._draft, self._desired, in_flight)

    def _tell_other_pools(self, active: Driver[Any] | None) -> None:
        """Note what has failed here and what has proved well, since other pools' rollouts wait for that."""
        draft = self._draft
        spread.report(draft, self._pool)
        failed_changes.record(draft, self._desired, self._drivers)
        wellness.record(draft, self._pool, self._drivers)
        draft.remember(awaits_canary=self._stage.awaits_canary())
        soak.report(draft, self._stage, self._desired, active)

    def _conclude(self, active: Driver[Any] | None) -> None:
        """Say how the pool stands, and plan the upkeep that has to come after all other work."""
        draft, desired = self._draft, self._desired
        draft.phase = self._stage.phase(desired.hold) if self._drivers else None
        self._rename.clean_up()
        health.report(draft, desired, active)
        label_upkeep.reconcile(draft, desired, active)


def _goal(pool: Pool, desired: Desired, *, with_release: bool = True) -> str:
    """Saved plans hold this digest, so its inputs must never change."""
    by_eks = desired.templates if desired.eks_supplies_image else ()
    choices = [(each.image.k8s, each.image.release if with_release else "") for each in by_eks]
    file = (pool.sourced_user_data or b"").hex()  # A Secret's content is left out, since it may rotate.
    return digest(pool.canonical, file, pool.tags, desired.intent, choices)


def _overlay_removal_marks(draft: Draft) -> None:
    """Overlay the marks that this process has written, and that EC2 does not list yet."""
    if marked := draft.options.written.marked_for_removal:
        mark = Stored(marked_for_removal=SCALED_DOWN).encode()
        single = (
            replace(each, tags={**mark, **each.tags}) if each.id in marked else each
            for each in draft.state.single
        )
        draft.state = replace(draft.state, single=tuple(single))


def _target(draft: Draft, pool: Pool, drivers: list[Driver[Any]]) -> int:
    """The spec's size or, where an autoscaler sizes the pool, its live size within the spec's bounds."""
    size, live = pool.spec.size, None if pool.spec.autoscale else draft.options.written.size
    if live is None:
        live = max((each.target for each in drivers if each.group.state != "deleting"), default=size.min)
    if not pool.spec.autoscale:
        live = requested_size.honour(draft, size, drivers, live)
    return min(max(live, size.min), size.max) if size.desired is None else size.desired
