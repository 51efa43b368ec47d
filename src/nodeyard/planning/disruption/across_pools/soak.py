"""`rollout.after`: a pool takes a change only once the pools before it have been well on it.

A newer image of the line that it follows is left out of what the spec resolves to, so the pool's own edits go
on meanwhile. For any other change, the pool is kept to what it runs, as `spread.py` keeps one.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any

from nodeyard.errors import NodeyardError, RetryLater
from nodeyard.model.disruption import Deferral
from nodeyard.model.resources import Group, Version
from nodeyard.planning import members as membership
from nodeyard.planning.disruption.across_pools import reach, spread
from nodeyard.planning.disruption.across_pools.earlier import Earlier
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.planning.disruption.stage import Candidates, Stage
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.launch_template import holds
from nodeyard.planning.launch_template.versions import launches_alike
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve import eligible, images
from nodeyard.planning.resolve.desired import Awaited, Desired, DesiredTemplate, resolve
from nodeyard.spec import Pool
from nodeyard.state.records import Hold, ImageChoice
from nodeyard.template import releases


def resolve_soaked(draft: Draft, pool: Pool, known: Sequence[ImageChoice]) -> Desired:
    """What the spec resolves to, with the newest image that has passed the earlier pools."""
    desired = resolve(draft, pool, known)
    if not _applies(draft, pool) or releases.is_pinned(pool):
        return desired
    wanted = desired.main.image
    kept = next((each for each in known if each.source == wanted.source), None)
    if (kept and kept.is_same_image(wanted)) or not (release := eligible.release_of(draft, pool, wanted)):
        return desired
    upgrading = bool(known) and known[0].k8s != wanted.k8s
    # Other hardware needs another image, and the release that the pool runs has nothing to prove.
    own = eligible.release_of(draft, pool, known[0]) if known and not (kept or upgrading) else None
    if own == release:
        return desired
    soaked: dict[str, set[str]] = {name: set() for name in pool.spec.rollout.after}

    def check(name: str, earlier: Earlier) -> Deferral | None:
        if not earlier.takes(release, upgrading=upgrading):
            del soaked[name]
            return None
        soaked[name] = earlier.soaked_releases(upgrading=upgrading)
        if _is_followed_in_this_run(draft, pool, name) and earlier.wanted_release:
            soaked[name].add(earlier.wanted_release.name)
        return (
            None if release.name in soaked[name] else earlier.awaiting_release(release, upgrading=upgrading)
        )

    if not (deferrals := dict(_deferrals(draft, desired, check))):
        return desired
    allowed = set.intersection(*soaked.values()) | ({own.name} if own else set())
    limited = resolve(draft, pool, known, soaked=allowed)
    if not known or limited.main.image == wanted:
        return limited
    return replace(limited, awaited=Awaited(f"image {release.name}", _last(list(deferrals.values()))))


def hold_back(draft: Draft, desired: Desired, drivers: Sequence[Driver[Any]]) -> Desired:
    """If the spec would bring what has not soaked yet, the pool goes on launching what it runs.

    A new pool has no workloads to lose, and a blue/green that has begun is finished. Before a rename has
    begun, `drivers` are those of the earlier name.
    """
    pool = desired.pool
    if not _applies(draft, pool) or desired.hold or draft.held_back_by or len(drivers) != 1:
        return desired
    group, runner = drivers[0].group, drivers[0].draft
    pairs = _old_versions(runner, desired, group)
    old, edit = [each for each, _ in pairs], frozenset().union(*starmap(reach.edit_of, pairs))
    settings, wanted = reach.settings_behind(desired, drivers), desired.main.image
    by_eks = images.chosen_by_eks(group)
    running = [by_eks] if by_eks else [spread.stamp_of(runner, each.ref) for each in old]
    upgrading = any(each.k8s not in ("", wanted.k8s) for each in running)
    release = eligible.release_of(draft, pool, wanted) if running else None
    if not upgrading and all(eligible.release_of(draft, pool, each) == release for each in running):
        release = None
    if not (edit or settings or release):
        return desired

    def check(name: str, earlier: Earlier) -> Deferral | None:
        reached = release and earlier.takes(release, upgrading=upgrading)
        if release and reached and release.name not in earlier.soaked_releases(upgrading=upgrading):
            return earlier.awaiting_release(release, upgrading=upgrading)
        return earlier.awaiting_edit(edit, old) or earlier.awaiting_settings(settings)

    if not (deferrals := dict(_deferrals(draft, desired, check))):
        return desired
    if all(_is_followed_in_this_run(draft, pool, name) for name in deferrals):
        draft.wait(f"pool {min(deferrals)} to take the change first (rollout.after)", SLOW)
        draft.defer_remaining_steps()
        return desired
    deferral = _last(list(deferrals.values()))
    draft.prerequisites.append(deferral)
    if runner is not draft:
        return desired  # The rename is put off, so nothing is launched under the new name.
    # A pin would narrow a group's instance types to those that happen to run.
    as_is = bool(settings) and group.capabilities.own_scaling_group
    kept = _kept_to(draft, desired, group, old)
    if not group.capabilities.uses_auto_scaling:
        kept = holds.like_machines(draft, kept, group.live)
    return replace(kept, as_is=as_is, awaited=Awaited("the spec's change", deferral))


def report(draft: Draft, stage: Stage, desired: Desired, active: Driver[Any] | None) -> None:
    """Call it once the rest is planned. The pool is not what its spec asks for, which is no failure."""
    if not (desired.awaited and active):
        return
    what, deferral = desired.awaited
    if not any(node.outdated for node in draft.nodes):
        draft.prerequisites.append(deferral)
        found = stage.deferral(Candidates(active, Reason.OUTDATED, membership.of(draft, active.group)))
        deferral = found if found and found.until else deferral  # It names the window too.
        draft.nodes = [replace(node, outdated=f"{what} has yet to soak") for node in draft.nodes]
    elif deferral in draft.prerequisites:
        return  # The stage has said what the outdated nodes wait for.
    draft.notice(f"{what} will be taken {deferral.when}")


def _applies(draft: Draft, pool: Pool) -> bool:
    return bool(pool.spec.rollout.after) and not draft.options.ignore_schedule


def _is_followed_in_this_run(draft: Draft, pool: Pool, name: str) -> bool:
    return name in draft.others.rolling and not pool.spec.rollout.soak.seconds


def _deferrals(
    draft: Draft, desired: Desired, check: Callable[[str, Earlier], Deferral | None]
) -> Iterator[tuple[str, Deferral]]:
    """Trouble with an earlier pool proves nothing. It must not stop this one from scaling, either."""
    pools = {each.name: each for each in desired.pool.earlier}
    for name in desired.pool.spec.rollout.after:
        try:
            if name not in pools:
                yield name, Deferral(f"once pool {name} has been well on it (its spec is not valid)")
            elif deferral := check(name, Earlier(draft, pools[name], desired)):
                yield name, deferral
        except NodeyardError as error:
            if isinstance(error, RetryLater) and draft.remembered.has_turn:
                raise  # A passing outage is no reason to turn a rollout round.
            yield name, Deferral(f"once pool {name} has been well on it (it cannot be checked: {error})")


def _last(deferrals: Sequence[Deferral]) -> Deferral:
    return max(deferrals, key=lambda each: (each.until is None, each.until or 0))


def _old_versions(draft: Draft, desired: Desired, group: Group) -> list[tuple[Version, DesiredTemplate]]:
    """What the pool runs, or would launch, and the spec no longer asks for; each with its successor."""
    if group.capabilities.run_by_eks:
        pairs = [(draft.version_at(group.template), desired.main)]
    elif group.live:
        kinds = {(each.template, each.type) for each in group.live}
        pairs = [(draft.version_at(ref), desired.template_for(name)) for ref, name in kinds]
    else:
        owned = ((draft.state.template(each.name), each) for each in desired.templates)
        pairs = [(images.last_written(draft, own), each) for own, each in owned if own]
    return [(version, each) for version, each in pairs if version and not launches_alike(version, each)]


def _kept_to(draft: Draft, desired: Desired, group: Group, old: Sequence[Version]) -> Desired:
    # EKS launches what it ran until it is told otherwise.
    if group.capabilities.run_by_eks or not spread.can_pin(draft, desired, group):
        return desired
    refs, listed = {each.ref for each in old}, [each for each in group.live if each.listed]
    if listed:
        found = holds.at_working_nodes(
            draft, desired, [each for each in listed if each.template in refs] or listed
        )
    else:
        names = {own.id: own.name for own in draft.state.templates}
        found = {
            names[each.template_id]: Hold(template=each.template_id, version=each.number)
            for each in old
            if each.template_id in names
        }
    return replace(holds.pin(draft, desired, found), hold=None, pinned=True) if found else desired
