"""What follows from a pool's settings, and would be just as true on every run.

A plan says it when the pool is new or the setting changes, and always if nodes may go undrained. Some edits,
such as dropping `size.desired`, change nothing in AWS, so no plan can tell when they were made.
`doctor` gives all the warnings at any time.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from nodeyard.planning import tagging
from nodeyard.planning.disruption.rolling.markets import enforces_share
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools import autoscaler
from nodeyard.planning.resolve.desired import Desired

_BEGINNINGS = {("create", "group"), ("update", "adoption")}


@dataclass(frozen=True)
class Caution:
    message: str
    fix: str
    fields: tuple[str, ...] = ()  # As a plan calls them. Without any, every plan says it.


def report(draft: Draft, desired: Desired) -> None:
    """Call it once the draft has all its changes."""
    is_new = any((each.verb, each.subject) in _BEGINNINGS for each in draft.changes)
    changed = {each.field for change in draft.changes for each in change.differences}
    for each in cautions(desired):
        if is_new or not each.fields or changed.intersection(each.fields):
            draft.warn(each.message)
    pool = desired.pool
    is_unattended = not pool.capabilities.uses_auto_scaling and tagging.manager(draft) == "cli"
    if pool.spec.repair and not draft.options.kubernetes:
        draft.notice(
            "`repair` replaces a node only in a run that has access to Kubernetes", standing=not is_new
        )
    if is_unattended and not pool.spec.autoscale:
        draft.notice(
            "without the operator, a machine that is lost is replaced only at the next apply",
            standing=not is_new,
        )


def cautions(desired: Desired) -> Iterator[Caution]:
    pool, spec = desired.pool, desired.pool.spec
    if spec.spot.capacity_rebalance and not spec.drain_on_terminate:
        yield Caution(
            "with spot.capacityRebalance, AWS replaces spot nodes at risk without draining them",
            "set drainOnTerminate, under the operator",
        )
    if spec.size.desired is not None or spec.autoscale or spec.size.min == spec.size.max:
        return  # Cluster Autoscaler does not size this pool.
    if unlike := autoscaler.how_types_differ(desired):
        yield Caution(
            f"Cluster Autoscaler assumes that a pool's machines match, but {unlike}",
            "if it sizes this pool, give each size of machine a pool of its own",
            ("instanceTypes", "instanceRequirements", "InstanceType", "size.min", "size.max"),
        )
    if enforces_share(pool.capabilities, desired):
        yield Caution(
            "when Cluster Autoscaler removes a node from this mix, "
            "AWS may replace another, undrained, to restore the spot share",
            "if it sizes this pool, give spot and on-demand nodes a pool each",
        )
