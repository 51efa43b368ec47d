"""The plan for one pool, from top to bottom."""

from dataclasses import replace
from typing import Any

from nodeyard.errors import NodeyardError, Refused
from nodeyard.model.plan import Change, Scalable
from nodeyard.model.resources import Group, NodeGroup
from nodeyard.model.words import count, some
from nodeyard.planning import members, tagging
from nodeyard.planning.disruption import rolling
from nodeyard.planning.disruption.retirement import Retirement
from nodeyard.planning.disruption.victims import Limits
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.launch_template import holds, pruning, versions
from nodeyard.planning.members import Member
from nodeyard.planning.ownership import access, adoption, leaving
from nodeyard.planning.pools.autoscaling import AutoScaling
from nodeyard.planning.pools.base import Driver, Sizing
from nodeyard.planning.pools.machines import ledger
from nodeyard.planning.pools.machines.driver import Machines, machine_set
from nodeyard.planning.pools.managed.driver import Managed
from nodeyard.planning.resolve import images
from nodeyard.planning.resolve.desired import Desired, resolve
from nodeyard.spec import Pool, PoolType, Rollout, canonical_json
from nodeyard.state.digest import digest
from nodeyard.state.stored import SCALED_DOWN, Stored

DRIVERS: dict[PoolType, type[Driver[Any]]] = {
    "Managed": Managed,
    "AutoScaling": AutoScaling,
    "Machines": Machines,
}


def plan_pool(draft: Draft, pool: Pool | None) -> None:
    """With no `pool`, it has left the spec and is to be pruned."""
    task = draft.options.task
    draft.goal = task if pool else "prune"
    if task == "hand-over":
        leaving.hand_over(draft, "cli")
    elif task == "detach":
        leaving.detach(draft, _drivers(draft, pool))
    else:
        _check_manager(draft, pool)
        if pool is None or task == "destroy":
            leaving.destroy(draft, _drivers(draft, pool), pool.spec.rollout if pool else Rollout())
        else:
            _converge(draft, pool)
    if not draft.options.allow_undrained and any(change.undrained for change in draft.changes):
        draft.refuse(
            Refused(
                "AWS would remove nodes undrained; pass --allow-undrained to accept that",
                reason="NeedsConsent",
            )
        )


def desired_state(draft: Draft, pool: Pool, adoptee: Group | None = None) -> Desired:
    known = images.running(draft) + (adoption.running_image(draft, pool, adoptee) if adoptee else [])
    desired = resolve(draft, pool, known)
    if earlier := holds.outlived(draft, desired):
        desired = resolve(draft, pool, earlier + known)
    return desired


def _drivers(draft: Draft, pool: Pool | None) -> list[Driver[Any]]:
    machines = machine_set(draft, wanted=pool is not None and pool.type == "Machines")
    if not machines and (strays := [each.id for each in draft.state.single if not each.dead]):
        draft.warn(f"{some(strays)}: tagged for this pool but in none of its groups, and left alone")
    return [DRIVERS[group.type](draft, group) for group in (*draft.state.groups, machines) if group]


def _check_manager(draft: Draft, pool: Pool | None) -> None:
    manager = tagging.manager(draft)
    if manager == draft.options.manager:
        return
    if manager == "cli" and pool and pool.spec.adopt and draft.options.task == "apply":
        leaving.hand_over(draft, "operator")
    elif manager == "cli":
        name = next((each.name for each in draft.state.resources), draft.name)
        message = f"the CLI manages this pool; to hand it to the operator, set adopt.name to {name}"
        raise Refused(message, reason="ManagedElsewhere")
    else:
        message = (
            "the operator manages this pool; change its WorkerPool instead, or hand it to the CLI by "
            "deleting that with the annotation nodeyard.dev/keep-on-delete"
        )
        draft.refuse(Refused(message, reason="ManagedElsewhere"))


def _converge(draft: Draft, pool: Pool) -> None:
    _show_doomed(draft)
    if draft.state.single or any(group.live for group in draft.state.groups):
        members.nodes(draft)  # asked early, so that the pool is not rendered again once it is answered
    adoptee = adoption.find(draft, pool)
    desired = desired_state(draft, pool, adoptee)
    lineages = [
        (each.lineage.k8s, each.lineage.release)
        for each in desired.blueprints
        if desired.ami_type != "CUSTOM"
    ]
    file = (pool.sourced_user_data or b"").hex()  # a Secret's content is left out, since it may rotate
    specs = canonical_json(pool.spec), canonical_json(pool.node)
    draft.goal = digest(specs, file, pool.tags, desired.intent, lineages)
    drivers = _drivers(draft, pool)
    access.restore_shared_role(draft)
    if adoptee:
        adoption.adopt(draft, desired, adoptee, drivers[0].settings(replace(desired, as_is=True)))
    desired, home = _find_home(draft, desired, drivers, adoptee or adoption.as_adopted(draft, desired))
    draft.template = home.group.template if home and desired.as_is else desired.main.ref
    access.authorise(draft, desired)
    tagging.reconcile_resources(draft, desired, home.group if home else None)
    _await_eks(draft, drivers, home)

    size, asked = pool.spec.size, draft.options.written.size
    if asked is None:
        asked = max((each.target for each in drivers if each.group.state != "deleting"), default=size.min)
    draft.target = min(max(asked, size.min), size.max) if size.desired is None else size.desired
    retiring = [Retirement(draft, driver, pool.spec.rollout) for driver in drivers if driver is not home]
    changes = [_announce(draft, desired, each) for each in retiring]
    if any(each.members for each in retiring) and not draft.take_turn(under_way=home is not None):
        draft.pause()
    if home:
        serving = _keep(draft, desired, home, draft.target, next(iter(changes), None))
        _retire(draft, desired, list(zip(retiring, changes, strict=True)), serving, draft.target)
        tagging.reconcile_instances(draft, desired, home.group)
    else:
        _create(draft, desired, list(zip(retiring, changes, strict=True)), draft.target)
    draft.nodes += [
        replace(member, outdated="its group is being replaced").report()
        for each in retiring
        for member in each.members
    ]
    if isinstance(home, Machines) and not retiring:
        draft.scalable = _scalable(draft, desired, home.group)
    if not desired.as_is:
        pruning.prune(draft, desired)
    holds.report_failed_canary(draft, desired)


def _show_doomed(draft: Draft) -> None:
    """As the listing will, once it has caught up."""
    if doomed := draft.options.written.doomed:
        single = (
            replace(each, tags={**Stored(marked_for_removal=SCALED_DOWN).encode(), **each.tags})
            if each.id in doomed
            else each
            for each in draft.state.single
        )
        draft.state = replace(draft.state, single=tuple(single))


def _scalable(draft: Draft, desired: Desired, group: Group) -> Scalable | None:
    if not (book := ledger.book(draft)):
        return None
    return Scalable(
        book.id,
        tuple((kind, each.max_pods) for each in desired.blueprints for kind in each.variant.instance_types),
        frozenset(subnet.zone for subnet in desired.subnets),
        ledger.Tally(draft, group.instances).awaited,
        frozenset(each.id for each in group.instances if each.dead),
    )


def _find_home(
    draft: Draft, desired: Desired, drivers: list[Driver[Any]], adopted: Group | None
) -> tuple[Desired, Driver[Any] | None]:
    """The group that can become what the spec asks for. Any other has to be retired."""
    if adopted:
        return replace(desired, as_is=True, adopted=True), next(
            driver for driver in drivers if driver.group is adopted
        )
    desired = versions.reconcile(draft, holds.honour(draft, desired))
    if not desired.hold:
        holds.lift(draft)
    usable = [driver for driver in drivers if driver.group.state not in ("deleting", "failed")]
    home = next((driver for driver in usable if not driver.misfits(desired)), None)
    adoption.end_baseline(draft, home.group if home else None)
    if home is None and len(usable) == 1 and usable[0].group.live and not desired.may_replace(draft.options):
        fields = some(each.field for each in usable[0].misfits(desired))
        nodes = count(len(usable[0].group.live), "node")
        draft.notice(f"{usable[0]} and its {nodes} will be replaced by `nodeyard roll`, to change {fields}")
        return replace(desired, as_is=True), usable[0]
    return desired, home


def _await_eks(draft: Draft, drivers: list[Driver[Any]], home: Driver[Any] | None) -> None:
    for driver in drivers:
        group = driver.group
        if not isinstance(group, NodeGroup):
            continue
        for issue in group.issues:
            draft.warn(f"{driver}: {issue}")
        if group.state == "creating" or (
            group.state == "failed" and draft.elapsed(f"create {group.name}") is not None
        ):
            draft.timer(f"create {group.name}")
        if group.state == "failed" and draft.elapsed(f"create {group.name}") is not None:
            why = "; ".join(group.issues) or "EKS gives no reason"
            draft.give_up(NodeyardError(f"EKS could not create {driver}: {why}", reason="CreateFailed"))
            draft.pause()
        elif group.state == "updating" or (group.state == "creating" and driver is home):
            draft.wait(f"EKS to finish {group.state} {driver}{_progress(group)}", SLOW)
            draft.pause()


def _progress(group: NodeGroup) -> str:
    if not group.rolling or not group.backing:
        return ""
    new = sum(instance.template == group.backing.template for instance in group.live)
    return f" ({new} of {count(len(group.live), 'node')} are new)"


def _announce(draft: Draft, desired: Desired, retirement: Retirement) -> Change:
    driver = retirement.driver
    if driver.group.state != "deleting" and (
        lost := set(driver.attachments()) - set(desired.pool.spec.target_group_arns)
    ):
        message = (
            f"replacing {driver} would lose {some(sorted(lost))}, which is attached to it; detach that first"
        )
        draft.refuse(Refused(message, reason="AttachmentWouldBeLost"))
    how = "blue/green: the new group is Ready before the old one is drained, and reverting the spec backs out"
    why = "it failed" if driver.group.state == "failed" else how
    return retirement.announce("replace", driver.misfits(desired), [why])


def _create(draft: Draft, desired: Desired, retiring: list[tuple[Retirement, Change]], target: int) -> None:
    # A failed group that can be spared goes first, so that a retry never adds a third.
    working = [each for each, _ in retiring if each.driver.group.state not in ("failed", "deleting")]
    enough = sum(member.available for each in working for member in each.members) >= target
    for retirement, change in retiring:
        state = retirement.driver.group.state
        spare = enough or not any(each.ready for each in retirement.members)
        if state == "deleting" or (state == "failed" and spare):
            retirement.proceed(change, pace=None)
            draft.pause()
        else:
            retirement.hold_back(change)
    size = desired.pool.spec.size
    DRIVERS[desired.pool.type].create(draft, desired, Sizing(size.min, size.max, target))
    draft.pause()


def _keep(
    draft: Draft, desired: Desired, home: Driver[Any], target: int, replacing: Change | None
) -> list[Member]:
    home.configure(desired)
    group = home.group
    everyone = rolling.judge(draft, desired, home, succeeding=replacing is not None)
    one_pass = rolling.Rollout(draft, desired, home, everyone, target)
    # EKS changes the size by itself during its own rollout.
    if not (isinstance(group, NodeGroup) and group.rolling):
        one_pass.plan(shield=replacing)
    home.upgrade(desired, [member for member in one_pass.everyone if member.outdated])
    draft.nodes += [member.report() for member in one_pass.everyone]
    return one_pass.everyone


def _retire(
    draft: Draft,
    desired: Desired,
    retiring: list[tuple[Retirement, Change]],
    serving: list[Member],
    target: int,
) -> None:
    available = sum(member.available and not member.doomed for member in serving)
    for retirement, change in retiring:
        needed = sum(member.available for member in retirement.members)
        begun = any(member.draining for member in retirement.members)
        # Once it has begun, a scale-up of the successor must not put drained nodes back in service.
        required = min(target, max(1, needed)) if begun or not needed else target
        if not retirement.members or retirement.driver.group.state == "deleting" or available >= required:
            retirement.proceed(change, Limits.of(desired.pool.spec.rollout, target).pace)
        else:
            retirement.hold_back(change)
