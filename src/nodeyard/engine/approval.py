"""What a user agreed to, and whether a fresh plan still lies within it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from nodeyard.engine import old_values
from nodeyard.errors import Refused
from nodeyard.model.actions import Call
from nodeyard.model.plan import Change, Difference, Plan, PoolPlan
from nodeyard.model.words import count
from nodeyard.planning.disruption.reasons import VOLUNTARY, Reason
from nodeyard.spec import Cluster

_CLOCK_SKEW = 5  # Launch times are by AWS's clock.


@dataclass(frozen=True)
class Approved:
    """One pool's part of an approved plan."""

    goal: str
    changes: tuple[Change, ...]
    waiting: bool = False  # Earlier work was still under way, and may bring routine changes.

    began_at: float = 0
    autoscaled: bool = False  # The spec leaves the pool's size to an autoscaler.
    surplus: frozenset[str] = frozenset()  # The instances that were to be removed when the run began.
    terminated: frozenset[str] = frozenset()  # Those of them that the run has set out to terminate.

    @property
    def has_rollout(self) -> bool:
        return any(change.reason == reason.label for change in self.changes for reason in VOLUNTARY)

    def beginning_with(self, plan: PoolPlan, now: float, cluster: Cluster) -> Self:
        """The approval of a run whose first plan is this one."""
        surplus = (name for each in plan.changes if _is_scale_in(each) for name in each.instance_ids)
        autoscaled = any(each.name == plan.name and each.spec.size.desired is None for each in cluster.pools)
        return replace(self, began_at=now, autoscaled=autoscaled, surplus=frozenset(surplus))

    def carrying_out(self, plan: PoolPlan) -> Self:
        """The approval once this plan's steps are taken.

        Only the run's own terminations use it up, since a group replaces a node that AWS takes.
        """
        calls = (step.action for step in plan.steps if isinstance(step.action, Call))
        ended = self.surplus.intersection(name for call in calls for name in call.terminated_ids)
        return replace(self, terminated=self.terminated | ended)

    def exceeded_by(self, plan: PoolPlan, *, at_start: bool) -> str | None:
        """Why the plan goes beyond this, or None. Less work is fine, so that a killed run can be repeated."""
        if not (plan.changes and (plan.steps or at_start)):  # Steps without a change are upkeep.
            return None
        if self.goal not in (plan.goal, plan.goal_before_release):
            return "its spec, or what the spec resolves to, is not what was approved"
        changes = [self._without_autoscaling(_in_its_own_right(each)) for each in plan.changes]
        if plan.aborted and not at_start:  # Whoever aborted has approved the way back, but no smaller pool.
            changes = [each for each in changes if _is_scale_in(each) or _lowers_size(each)]
        if plan.requested_size is not None and not at_start:
            changes = list(filter(None, map(_without_resizing, changes)))
        reasons = (
            check(plan, change, at_start)
            for check in (self._other_work, self._other_old_values, self._more_nodes, self._repetition)
            for change in changes
        )
        return next(filter(None, reasons), None)

    def _without_autoscaling(self, change: Change) -> Change:
        """The change without the growth of an autoscaled pool, which needs no approval.

        Such a pool grows only to its `min`, or to the size of its old group.
        """
        if not (self.autoscaled and any(map(_is_growth, change.differences))):
            return change
        rest = tuple(each for each in change.differences if not _is_growth(each))
        return replace(change, routine=change.routine or not rest, differences=rest)

    def _other_work(self, plan: PoolPlan, change: Change, at_start: bool) -> str | None:
        # Which nodes may go is left to `_more_nodes`.
        follows = change.routine or (change.subject == "nodes" and change.nodes and not change.differences)
        if (follows and (self.changes or self.waiting)) or self._finishes_creation(change, at_start):
            return None
        alike = self._alike(change)
        if not alike or (change.undrained and not any(each.undrained for each in alike)):
            return f"it would also {change.summary}"
        fields = {difference.field for each in alike for difference in each.differences}
        extra = [each.field for each in change.differences if each.field not in fields]
        return f"it would also change {', '.join(extra)}" if extra else None

    def _finishes_creation(self, change: Change, at_start: bool) -> bool:
        """Whether an approved creation covers this change.

        The group may have existed all along, behind a lagging listing, and then needs a harmless update.
        """
        creating = any((each.verb, each.subject) == ("create", "group") for each in self.changes)
        overwrites = change.verb == "update" and any(each.old is not None for each in change.differences)
        harmful = change.nodes or change.undrained or _lowers_size(change) or (at_start and overwrites)
        return creating and not harmful

    def _other_old_values(self, plan: PoolPlan, change: Change, at_start: bool) -> str | None:
        # Tags are the only routine change whose values come from the spec.
        if change.routine and not (at_start and change.subject == "tags"):
            return None
        return old_values.conflict(change, self._alike(change), at_start=at_start)

    def _more_nodes(self, plan: PoolPlan, change: Change, at_start: bool) -> str | None:
        # A routine removal that names no node is an estimate: unlisted machines may be a surge, or long gone.
        if not change.nodes or (change.routine and not (at_start and change.instance_ids)):
            return None
        if change.verb == "replace":
            covered = self._covers_replacement(plan, change, at_start)
            return None if covered else f"it would also {change.summary}"
        if change.subject == "group" and not at_start:  # Nodes that arrive meanwhile go with their group.
            return None
        return self._more_removed(plan, change, at_start)

    def _covers_replacement(self, plan: PoolPlan, change: Change, at_start: bool) -> bool:
        """It covers every node that goes for the same reason, since autoscalers keep adding some."""
        backing_out = change.routine and change.reason == Reason.ROLLED_BACK.label
        # A plan that an older nodeyard saved gives no reasons.
        if any(
            each.reason in ("", change.reason) or backing_out or change.subject == "group"
            for each in self._alike(change)
        ):
            return True
        if change.reason != Reason.OUTDATED.label:
            return False
        if any(each.reason == change.reason for each in self.changes):
            return True
        # These were to go anyway, or were still on their way when the run began.
        spared = {name for each in self.changes for name in each.instance_ids}
        late = self.began_at - _CLOCK_SKEW
        spared |= {
            each.instance.id for each in plan.nodes if not at_start and each.instance.launched_at >= late
        }
        return spared.issuperset(change.instance_ids)

    def _more_removed(self, plan: PoolPlan, change: Change, at_start: bool) -> str | None:
        alike, present = self._alike(change), {each.instance.id for each in plan.nodes}
        most = sum(each.nodes for each in alike)
        if _is_scale_in(change) and any(map(_lowers_size, self.changes)):
            # An older nodeyard counted a shrinking pool's outdated nodes as replaced.
            most += sum(each.nodes for each in self.changes if each.verb == "replace" and not each.reason)
        gone = 0 if at_start else len(self.terminated - present)
        if change.nodes + gone > most:
            done = f" after {count(gone, 'other')}" if gone else ""
            return f"it would {change.summary}{done}, and {most} were approved"
        return None

    def _repetition(self, plan: PoolPlan, change: Change, at_start: bool) -> str | None:
        """Why this would make an approved change a second time, if it would.

        A change that was made and reverted starts from the same values, but from other nodes.
        """
        if not (at_start and change.nodes):
            return None
        # Where it adds a version, `old_values` can tell a repetition from nodes that came and went.
        if change.verb == "replace" and any(each.after_version for each in self.changes):
            return None
        named = {name for each in self._alike(change) for name in each.instance_ids}
        if named and named.isdisjoint(each.instance.id for each in plan.nodes):
            return f"it would {change.summary}, although the nodes that were to go have gone already"
        return None

    def _alike(self, change: Change) -> Sequence[Change]:
        return [each for each in self.changes if (each.verb, each.subject) == (change.verb, change.subject)]


def _is_scale_in(change: Change) -> bool:
    return (change.verb, change.subject) == ("remove", "nodes")


def _without_resizing(change: Change) -> Change | None:
    """Whoever ran `nodeyard scale` has approved the new size, and the removals that it takes."""
    if change.subject != "size":
        return None if _is_scale_in(change) else change
    rest = tuple(each for each in change.differences if each.field != "size.desired")
    return replace(change, differences=rest) if rest else None


def _lowers_size(change: Change) -> bool:
    sizes = (each for each in change.differences if each.field == "size.desired")
    return any(old_values.number(each.new) < old_values.number(each.old) for each in sizes)


def _is_growth(found: Difference) -> bool:
    return found.field == "size.desired" and old_values.number(found.new) > old_values.number(found.old)


def _in_its_own_right(change: Change) -> Change:
    """A resize is routine during a surge, but not where it undoes somebody's scale-up."""
    if not (change.routine and _lowers_size(change)):
        return change
    size = tuple(each for each in change.differences if each.field == "size.desired")
    return replace(change, routine=False, differences=size)


Approval = Mapping[str, Approved]
"""By the pool's key. A pool that is absent has nothing approved."""


def approval_of(plan: Plan) -> Approval:
    return {pool.key: Approved(pool.goal, pool.changes, bool(pool.waits)) for pool in plan.pools}


Place = tuple[str, str, str]
"""A cluster's name, account and Region."""


def places_of(plan: Plan) -> frozenset[Place]:
    return frozenset((cluster.name, cluster.account, cluster.region) for cluster in plan.clusters)


def check_places(approved: Collection[Place], fresh: Plan) -> None:
    """A pool's key does not say where it is, and the same spec may be run against another account."""
    for cluster in fresh.clusters:
        known = (cluster.name, cluster.account, cluster.region) in approved
        if not known and any(pool.changes for pool in cluster.pools):
            raise Refused(
                f"the approved plan is not for cluster {cluster.name} in account {cluster.account}, "
                f"{cluster.region}, so nothing was changed",
                reason="NotApproved",
            )
