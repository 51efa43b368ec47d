"""`nodeyard scale`: a pool's size changes, and nothing else does, whatever edits its spec holds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nodeyard.errors import NodeyardError, Refused
from nodeyard.model.disruption import Deferral
from nodeyard.model.plan import Difference
from nodeyard.model.questions import Subnets
from nodeyard.model.resources import Group, TemplateRef
from nodeyard.model.words import count
from nodeyard.planning import health, members, tagging
from nodeyard.planning.disruption import held
from nodeyard.planning.disruption.node_health.classification import classify_members
from nodeyard.planning.disruption.rolling.update import RollingUpdate
from nodeyard.planning.disruption.stage import Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import holds
from nodeyard.planning.pools import capacity_blocks, requested_size
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.pools.drivers import drivers_of
from nodeyard.planning.resolve import images
from nodeyard.planning.resolve.desired import Desired, resolve
from nodeyard.spec import Pool
from nodeyard.state.records import RequestedSize


def plan(draft: Draft, pool: Pool, size: int, desired: Callable[[], Desired]) -> None:
    drivers, draft.target = _drivers(draft), size
    live = max(each.target for each in drivers)
    with suppress(NodeyardError):  # Only the cost needs this, where another writer does the work.
        draft.launches = desired().launches
    if tagging.manager(draft) == "operator":
        _watch(draft, pool, drivers, size, "the operator")
    elif len(drivers) > 1:
        if live != size:
            draft.warn("a blue/green has begun, so run `nodeyard apply` too, unless one is running")
        _watch(draft, pool, drivers, size, "the apply that replaces the pool's group")
    elif live == size and not requested_size.holders(draft):
        _watch(draft, pool, drivers, size, "the run that holds the pool")
    else:
        draft.prerequisites.append(Deferral("by `nodeyard apply`"))
        # Nothing shows whether `repair` has been applied, and nobody who scales expects a replacement.
        spec = pool.spec.model_copy(update={"repair": None, "max_node_age": None})
        held.plan(draft, Stage(draft, spec.rollout), drivers)
        if not keep_size(drivers[0], replace(pool, spec=spec), size):
            raise Refused(
                "the spec asks for another kind of machine than the pool has; apply or revert that first"
            )
        if draft.target < size:
            raise Refused("its capacity block has yet to start, or is ending, so the pool cannot grow")


def record(draft: Draft, size: int) -> None:
    live = max(each.target for each in _drivers(draft))
    if live != size or requested_size.holders(draft):
        requested_size.record(draft, RequestedSize(to=size, before=live))


def forget(draft: Draft, size: int) -> None:
    """The operator has to see a request, or it would go back to the size that its autoscaler last set."""
    for holder in requested_size.holders(draft) if tagging.manager(draft) == "cli" else ():
        if (request := holder.stored.requested_size) and request.to == size:
            requested_size.forget(draft, draft.bookkeeping("size", "forget the request"), holder)


def _drivers(draft: Draft) -> list[Driver[Any]]:
    earlier = drivers_of(draft.about(draft.earlier_name), None) if draft.earlier_name else []
    found = [each for each in (*earlier, *drivers_of(draft, None)) if each.group.state != "deleting"]
    if not (found and draft.state.resources):
        raise Refused("the pool does not exist yet; `nodeyard apply` makes it", reason="NotFound")
    return found


def keep_size(driver: Driver[Any], pool: Pool, size: int) -> bool:
    """Bring a group to this size with nodes like those that it has. False if the spec cannot describe those.

    The group may carry the pool's earlier name.
    """
    draft = driver.draft
    if not (desired := _as_it_runs(draft, replace(pool, name=draft.name), driver)):
        return False
    desired, size = capacity_blocks.limit(draft, desired, driver, [driver], size)
    draft.target, draft.launches = size, holds.like_machines(draft, desired, driver.group.live).launches
    driver.await_aws(active=True)
    found = classify_members(draft, desired, driver, [])
    stage = Stage(draft, desired.pool.spec.rollout)
    update = RollingUpdate(draft, stage, desired, driver, found, size, [])
    if not driver.is_resized_by_aws:
        update.plan(None)
    draft.nodes += [member.report() for member in update.members]
    return True


def _as_it_runs(draft: Draft, pool: Pool, driver: Driver[Any]) -> Desired | None:
    """A group launches what it points at. Machines are launched from the version that is in use."""
    desired = replace(holds.honour(draft, resolve(draft, pool, images.running(draft))), as_is=True)
    if driver.group.capabilities.own_scaling_group:
        return _in_own_subnets(draft, desired, driver.group)
    if desired.hold or driver.group.capabilities.uses_auto_scaling:
        return desired
    templates = tuple(
        replace(each, ref=TemplateRef(own.id, str(own.default)))
        for each in desired.templates
        if (own := draft.state.template(each.name))
    )
    if len(templates) < len(desired.templates) or desired.pool.type != driver.pool_type:
        return None
    return holds.like_machines(draft, replace(desired, templates=templates), driver.group.live)


def _in_own_subnets(draft: Draft, desired: Desired, group: Group) -> Desired:
    """Steering a launch writes the group's subnets. While it has taken some away, the nodes show those."""
    record = group.stored.zones
    if record and record.is_for(desired.subnet_ids):
        return desired
    own = {*group.subnet_ids, *(each.subnet_id for each in group.live if record)}
    return replace(desired, subnets=tuple(each for each in draft.ask(Subnets()) if each.id in own))


def _watch(draft: Draft, pool: Pool, drivers: list[Driver[Any]], size: int, writer: str) -> None:
    """Another writer does the work."""
    found = [member for driver in drivers for member in members.of(draft, driver.group)]
    draft.nodes += [member.report() for member in found]
    live, rollout = max(each.target for each in drivers), pool.spec.rollout
    if live != size:
        resize = Difference("size.desired", str(live), str(size))
        draft.change("update", "size", "resize the pool", [resize], details=(f"{writer} does this",))
        if (removed := min(live, len(found)) - size) > 0:
            details = (f"{writer} chooses and drains them",)
            draft.change(
                "remove", "nodes", f"remove {count(removed, 'node')}", nodes=removed, details=details
            )
    is_rolling = any(member.shielded or member.avoided for member in found)
    # A blue/green that is put off halfway keeps the nodes of both groups.
    number = len(found) if len(drivers) == 1 else live
    if live != size or (number > size and not is_rolling):
        awaited = f"{writer} to go from {count(number, 'node')} to {size}"
        health.await_progress(
            draft, awaited, max(rollout.ready_timeout, rollout.drain_timeout, key=lambda each: each.seconds)
        )
    else:
        health.await_ready(draft, rollout.ready_timeout)
