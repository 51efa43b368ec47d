"""What a user agreed to, and whether a fresh plan still lies within it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from nodeyard.errors import Refused
from nodeyard.model.plan import Change, Plan, PoolPlan


@dataclass(frozen=True)
class Approved:
    """One pool's part of an approved plan."""

    goal: str
    changes: tuple[Change, ...]
    waiting: bool = False  # Earlier work was still under way, and may bring routine changes.

    def exceeded_by(self, plan: PoolPlan, *, at_start: bool) -> str | None:
        """Node counts are checked only at the start, since a scale-up during a rollout is kept."""
        if not (plan.changes and (plan.steps or at_start)):  # Steps without a change are upkeep.
            return None
        if self.goal not in (plan.goal, plan.goal_before_release):
            return "its spec, or what the spec resolves to, is not what was approved"
        # The group may have existed all along, behind a lagging listing. The goal is still the approved one.
        creating = any((each.verb, each.subject) == ("create", "group") for each in self.changes)
        for change in plan.changes:
            alike = [
                each for each in self.changes if (each.verb, each.subject) == (change.verb, change.subject)
            ]
            if at_start and (most := sum(each.nodes for each in alike)) < change.nodes:
                return f"it would {change.summary}, and {most} were approved"
            harmless = creating and not change.nodes and not change.undrained
            # With the same goal and no field changed, these are nodes that were still on their way.
            latecomers = not at_start and change.subject == "nodes" and not change.differences
            if harmless or ((change.routine or latecomers) and (self.changes or self.waiting)):
                continue
            if not alike or (change.undrained and not any(each.undrained for each in alike)):
                return f"it would also {change.summary}"
            fields = {difference.field for each in alike for difference in each.differences}
            if extra := [each.field for each in change.differences if each.field not in fields]:
                return f"it would also change {', '.join(extra)}"
        return None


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
