"""What a plan says of a pool as it stands. It comes from what exists, so every process finds the same."""

from dataclasses import replace
from typing import Any

from nodeyard.errors import NodeyardError, RetryLater, Unfinished
from nodeyard.model.memory import Timer
from nodeyard.model.plan import PoolPlan
from nodeyard.model.resources import Group
from nodeyard.model.words import count, some
from nodeyard.planning import members
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.pools.drivers import drivers_of
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Duration, Pool
from nodeyard.state.records import Hold


def report(draft: Draft, desired: Desired, active: Driver[Any] | None) -> None:
    """Call it last, when all the pool's work is planned."""
    report_hold(draft, desired.hold)
    if active:
        _await_aws(draft, desired, active)


def report_hold(draft: Draft, hold: Hold | None) -> None:
    """A pool that a failure keeps from its spec is not up to date. One that the user rolled back is."""
    if not (hold and hold.after_canary):
        return
    whose = f"the canary of pool {draft.held_back_by}" if draft.held_back_by else "its canary"
    draft.nodes = [
        replace(each, outdated=each.outdated or f"held, since the spec failed {whose}")
        for each in draft.nodes
    ]
    if not draft.held_back_by:
        message = (
            f"the first new node failed, so the pool is held at version {hold.version}; `nodeyard doctor` "
            "looks for the cause; then mend or revert the spec, or try again with `nodeyard roll`"
        )
        draft.fault = NodeyardError(message, reason="CanaryFailed")


def _await_aws(draft: Draft, desired: Desired, active: Driver[Any]) -> None:
    """With its own work done, a pool is still not as the spec asks while AWS has to catch up."""
    if draft.changes or draft.waits or not (awaited := _awaited(desired, active.group)):
        return
    await_progress(draft, awaited, desired.pool.spec.rollout.ready_timeout)


def await_ready(draft: Draft, timeout: Duration) -> None:
    """For a plan that has no rollout to wait for its new nodes."""
    ready = sum(node.ready for node in draft.nodes)
    if ready < (draft.target or 0) and not draft.waits:
        await_progress(draft, f"{count(draft.target or 0, 'node')} to be Ready (now {ready})", timeout)


def await_progress(draft: Draft, awaited: str, timeout: Duration) -> None:
    """The time-out starts again whenever the words change."""
    draft.wait(awaited, 5)
    if draft.timer(Timer.CATCH_UP, awaited) > timeout.seconds:
        draft.mark_stalled(Unfinished(f"waited {timeout} for {awaited}", reason="TimedOut"))


def _awaited(desired: Desired, group: Group) -> str | None:
    live = group.live
    if unlisted := [each.id for each in live if not each.listed]:
        return f"EC2 to list {some(unlisted)}, whose tags cannot be checked until then"
    hindered = group.suspended & {"Launch", "Terminate"} or any(each.protected_from_scale_in for each in live)
    if hindered or group.state != "active" or not group.capabilities.uses_auto_scaling:
        return None
    if desired.as_is or group.market != desired.market:
        surplus = len(live) - group.desired
        return f"AWS to remove {count(surplus, 'instance')} beyond the desired size" if surplus > 0 else None
    on_demand, share = sum(not each.spot for each in live), desired.pool.spec.on_demand_share(group.desired)
    if (on_demand, len(live)) == (share, group.desired):
        return None
    return (
        f"AWS to reach {share} on-demand of {count(group.desired, 'node')} (now {on_demand} of {len(live)})"
    )


def in_error(draft: Draft, pool: Pool | None, error: NodeyardError) -> PoolPlan:
    """The plan of a pool that cannot be planned. Its nodes are still counted, unless that fails too."""
    plan = PoolPlan(
        cluster=draft.cluster.name,
        name=draft.name,
        type=pool.type if pool else draft.state.type,
        error=error,
        memory=draft.remembered,
    )
    if pool is None or isinstance(error, RetryLater):
        return plan
    try:
        drivers = drivers_of(draft, pool)
        nodes = tuple(each.report() for driver in drivers for each in members.of(draft, driver.group))
    except NodeyardError:
        return plan
    target = max((driver.target for driver in drivers), default=0)
    return replace(plan, nodes=nodes, target=target, unchecked=draft.unchecked, cost_basis=draft.cost_basis())
