"""Holds: a pool launches from an earlier version, until its spec changes or `roll` runs."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from nodeyard.errors import Problem, Refused, SpecError
from nodeyard.model.plan import Difference
from nodeyard.model.questions import ImageWithId, Subnets, VersionsOf
from nodeyard.model.resources import Instance, LaunchTemplate, TemplateRef, Version
from nodeyard.planning import differences, tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import outdated
from nodeyard.planning.launch_template.versions import kept_by_eks, launches_alike
from nodeyard.planning.resolve import edits, images
from nodeyard.planning.resolve.desired import Desired, DesiredTemplate
from nodeyard.spec import FallbackEntry
from nodeyard.state import tags
from nodeyard.state.records import Hold, ImageChoice
from nodeyard.state.stored import Stored
from nodeyard.template import release_is_older

Choice = TypeVar("Choice")

_CAUSES = {Hold.CANARY: "the first new node failed", Hold.ABORT: "its rollout was aborted"}


def stored(draft: Draft) -> dict[str, Hold]:
    """By template name."""
    return {own.name: own.stored.hold for own in draft.state.templates if own.stored.hold}


def images_of_ended_holds(draft: Draft, desired: Desired) -> list[ImageChoice]:
    """When a changed spec ends a hold, the next version keeps the held image, and not the rejected one."""
    ended = (hold for hold in stored(draft).values() if not edits.asks_for_rejected(draft, desired, hold))
    versions = (_held(draft, hold) for hold in ended)
    return [version.stamp for version in versions if version and version.stamp]


def honour(draft: Draft, desired: Desired) -> Desired:
    holds = _for_rollback(draft, desired) if draft.options.rollback_to else stored(draft)
    hold = holds.get(desired.main.name)
    failed_in_this_run = draft.remembered.canary_failed or draft.options.has_retried
    retried = draft.options.roll and not _is_aborted_since(draft, hold) and not failed_in_this_run
    if not hold or retried or not edits.asks_for_rejected(draft, desired, hold):
        return desired
    if hold.rejected != desired.intent:
        desired = _in_subnets_of_node_group(draft, desired)
    cause = _CAUSES.get(hold.reason, "it was rolled back")
    draft.undoing = None if hold.after_canary else hold
    message = (
        f"held at launch template version {hold.version}, because {cause}; the spec still asks for "
        "what was rejected: change it, or run `nodeyard roll` to try it again"
    )
    draft.warn(message, announced=hold.aborted)
    if failed_in_this_run:
        draft.remember(canary_failed=True)
    return pin(draft, desired, holds)


def pin(draft: Draft, desired: Desired, holds: Mapping[str, Hold]) -> Desired:
    """The pool as these holds keep it. They are by template name, and the first template's leads."""
    templates = tuple(_pinned(draft, each, holds.get(each.name)) for each in desired.templates)
    hold = holds[min(holds)]
    # These types are worked out on each pass, since a tag could list only a few of them.
    if (untried := [name for name, each in holds.items() if each.untried]) and not (hold.types or hold.group):
        hold = hold.with_types(_kinds_without(desired, untried))
    if hold.release and (own := draft.state.template(desired.main.name)):
        kept = kept_by_eks(draft, desired, own, templates[0]) or templates[0]
        templates = (
            replace(templates[0], ref=kept.ref, image=replace(desired.main.image, release=hold.release)),
        )
    return _where_proven(draft, replace(desired, templates=templates, hold=hold), hold)


def lift(draft: Draft) -> None:
    for own in draft.state.templates:
        if own.stored.hold:
            found = _brought_back(draft, own, own.stored.hold)
            change = draft.change(
                "update", "hold", "lift the hold on an earlier version", found, routine=True
            )
            tagging.write(draft, change, own, remove=[tags.HOLD], text="lifted the hold")


def after_failed_canary(
    draft: Draft,
    desired: Desired,
    proven: Sequence[Instance],
    failed: Sequence[Instance],
    why: str,
    vacated: Collection[str],
) -> None:
    """Hold the pool at the working nodes' version. The hold counts once the first template has it."""
    change = draft.change("update", "hold", "go back to the version that works", routine=True)
    found = at_working_nodes(draft, desired, proven, failed, vacated)
    for own in reversed(draft.state.templates):
        if hold := found.get(own.name):
            text = f"the first new node {why}; going back to version {hold.version}"
            tagging.write(draft, change, own, Stored(hold=hold).encode(), text=text)
    draft.remember(canary_failed=True)
    draft.defer_remaining_steps()


def at_working_nodes(
    draft: Draft,
    desired: Desired,
    proven: Sequence[Instance],
    failed: Sequence[Instance] = (),
    vacated: Collection[str] = (),
) -> dict[str, Hold]:
    """The holds that keep the pool to what these nodes run, by template name.

    The pool also keeps the `vacated` subnets, although none of these nodes is there.
    """
    owned = [(own, each) for each in desired.templates if (own := draft.state.template(each.name))]
    versions = {
        own.name: _proven_version(draft, desired, own, wanted_template, proven)
        for own, wanted_template in owned
    }
    images_held = {version.data.get("ImageId") for version in versions.values()}
    fitting = [each for each in proven if each.image_id in images_held] or proven
    types = _proven(
        set(map(_kind, fitting)),
        set(map(_kind, failed)),
        all(desired.allows(each.type) for each in proven),
    )
    untried = _untried_templates(desired, versions, proven)
    used = {each.subnet_id for each in proven if each.listed}.union(vacated)
    subnets = _proven(used, {each.subnet_id for each in failed}, used <= set(desired.subnet_ids))
    hold = _against(desired, Hold.CANARY).keeping_to(types, subnets)
    return {
        name: replace(hold, template=version.template_id, version=version.number, untried=name in untried)
        for name, version in versions.items()
    }


def like_machines(draft: Draft, desired: Desired, instances: Sequence[Instance]) -> Desired:
    """The pool, kept to the types, market and subnets of these machines where the spec has left those.

    A group knows what it launches, but a Machines pool has only its machines to show that.
    """
    listed, spec = [each for each in instances if each.listed], desired.pool.spec
    if not any(outdated.why_misplaced(desired, each) for each in listed):
        return desired
    if not spec.fallback and not all(desired.allows_market(each) for each in listed):
        market = "Spot" if all(each.spot for each in listed) else "OnDemand"
        spec = spec.model_copy(update={"capacity_type": market, "mix": None})
    fit = all(desired.allows(each.type) and desired.allows_market(each) for each in listed)
    used = {each.subnet_id for each in listed}
    hold = Hold().keeping_to(
        _proven(set(map(_kind, listed)), set(), fit), _proven(used, set(), used <= set(desired.subnet_ids))
    )
    return _where_proven(draft, replace(desired, pool=replace(desired.pool, spec=spec)), hold)


def _is_aborted_since(draft: Draft, hold: Hold | None) -> bool:
    """A `roll` lifts the hold that it finds, but not one with which somebody aborts that very roll."""
    aborted_at, at_first = hold.at if hold and hold.aborted else 0, draft.remembered.aborted_at
    draft.remember(aborted_at=aborted_at if at_first is None else at_first)
    return at_first is not None and aborted_at not in (0, at_first)


def _against(desired: Desired, reason: str) -> Hold:
    return Hold(rejected=desired.intent, spec=edits.spec_and_image_digest(desired), reason=reason)


def _brought_back(draft: Draft, own: LaunchTemplate, hold: Hold) -> list[Difference]:
    """How the rejected version differs from the held one, unless the plan shows a new version instead."""
    if any(change.subject == f"launch template {own.name}" for change in draft.changes):
        return []
    held, last = _held(draft, hold), images.last_written(draft, own)
    if not (held and last):
        return []
    return differences.in_launch_data(held.data, last.data, secret=held.secret or last.secret)


def _in_subnets_of_node_group(draft: Draft, desired: Desired) -> Desired:
    """Other subnets would replace a node group by blue/green, so a held one keeps its own."""
    groups = [each for each in draft.state.groups if each.capabilities.run_by_eks]
    if len(groups) != 1:
        return desired
    own = tuple(each for each in draft.ask(Subnets()) if each.id in groups[0].subnet_ids)
    return replace(desired, subnets=own or desired.subnets)


def _proven_version(
    draft: Draft,
    desired: Desired,
    own: LaunchTemplate,
    wanted_template: DesiredTemplate,
    proven: Sequence[Instance],
) -> Version:
    refs = Counter(each.template for each in proven if desired.template_for(each.type) is wanted_template)
    if working := list(filter(None, (draft.version_at(ref) for ref, _ in refs.most_common()))):
        return _newest_alike(working[0], working)
    earlier = (each for each in draft.ask(VersionsOf(own.id)) if not launches_alike(each, wanted_template))
    # Nodes from a launch configuration name no version; the pool's first one is its conversion.
    return (next(earlier, None) if refs else None) or own.newest


def _newest_alike(version: Version, working: Sequence[Version]) -> Version:
    """Going back must not undo an edit that outdated no node and works, such as an added instance type."""
    if not (stamp := version.stamp):
        return version
    alike = (
        each
        for each in working
        if each.template_id == version.template_id and each.stamp and each.stamp.fp == stamp.fp
    )
    return max(alike, key=lambda each: each.number)


def _untried_templates(
    desired: Desired, versions: Mapping[str, Version], proven: Sequence[Instance]
) -> set[str]:
    """Those that have the rejected change, and no working node to show which version to go back to."""
    in_use = {desired.template_for(each.type).name for each in proven}
    current = {
        each.name
        for each in desired.templates
        if each.name in versions and launches_alike(versions[each.name], each)
    }
    return current - in_use if in_use - current else set()


def _kinds_without(desired: Desired, templates: Collection[str]) -> list[tuple[str, str]]:
    """The spec's instance types, each with its capacity type, that need none of these templates."""
    pool = desired.pool
    if not pool.spec.fallback:
        kinds = [(name, str(pool.spec.capacity_type)) for name in pool.instance_types]
    elif pool.requirements:
        kinds = [(name, "Spot" if spot else "OnDemand") for name, spot in desired.choices.entries]
    else:
        kinds = [(str(each.instance_type), str(each.capacity_type)) for each in pool.spec.fallback]
    return [kind for kind in kinds if desired.template_for(kind[0]).name not in templates]


def _kind(instance: Instance) -> tuple[str, str]:
    return instance.type, "Spot" if instance.spot else "OnDemand"


def _proven(working: set[Choice], failed: set[Choice], still_in_spec: bool) -> set[Choice]:
    """What the hold has to keep to. That is nothing if the spec's own choice cannot be what failed."""
    return set() if still_in_spec and failed <= working else working


def _held(draft: Draft, hold: Hold) -> Version | None:
    return draft.version_at(TemplateRef(hold.template, str(hold.version)))


def _pinned(draft: Draft, wanted_template: DesiredTemplate, hold: Hold | None) -> DesiredTemplate:
    own = draft.state.template(wanted_template.name)
    version = _held(draft, hold) if hold else own and own.newest
    if not version:
        message = (
            f"the pool is held at a version of {wanted_template.name} that is gone; change the spec, or run "
            "`nodeyard roll`"
        )
        raise Refused(message, reason="HeldVersionMissing")
    fingerprint = version.stamp.fp if version.stamp else ""
    return replace(
        wanted_template, ref=version.ref, data=version.data, fingerprint=fingerprint, secret=version.secret
    )


def _where_proven(draft: Draft, desired: Desired, hold: Hold) -> Desired:
    subnets = tuple(each for each in draft.ask(Subnets()) if hold.keeps_to(each.id))
    pool, kinds = desired.pool, hold.instance_types
    if kinds and pool.spec.fallback:
        given = {(entry.instance_type, str(entry.capacity_type)): entry for entry in pool.spec.fallback}
        for (name, _), index in desired.choices.entries.items() if pool.requirements else ():
            entry = pool.spec.fallback[index]
            named = entry.model_copy(update={"instance_type": name, "instance_requirements": None})
            given[name, entry.capacity_type] = named
        place = {kind: index for index, kind in enumerate(given)}
        entries = (
            given.get(kind)
            or FallbackEntry.model_validate({"instanceType": kind[0], "capacityType": kind[1]})
            for kind in sorted(kinds, key=lambda kind: (kind[1] != "Spot", place.get(kind, len(place))))
        )
        pool = replace(
            pool, spec=pool.spec.model_copy(update={"fallback": tuple(entries)}), resolved_types=()
        )
    elif kinds:
        names = {"instance_types": tuple(dict(kinds)), "instance_requirements": None}
        pool = replace(pool, spec=pool.spec.model_copy(update=names), resolved_types=())
    return replace(desired, pool=pool, subnets=subnets or desired.subnets)


def _for_rollback(draft: Draft, desired: Desired) -> dict[str, Hold]:
    own, number = draft.state.template(desired.main.name), draft.options.rollback_to
    if len(desired.templates) > 1:
        raise Refused("this pool has a launch template for each architecture; to go back, revert its spec")
    version = own and draft.version_at(TemplateRef(own.id, str(number)))
    if not own or not version:
        raise SpecError(
            Problem(f"pool {draft.name} has no version {number}", "--to", "`nodeyard history` lists them")
        )
    release = _other_release(draft, desired, own, version)
    if launches_alike(version, desired.main) and not release:
        return {}  # The spec asks for that version anyway.
    _check_rollback(draft, desired, version)
    hold = replace(_against(desired, Hold.ROLLBACK), template=own.id, version=version.number)
    if release:
        _check_release(draft, version, release)
        hold = replace(hold, release=release, rejected_release=desired.main.image.release)
    if stored(draft).get(own.name) != hold:
        change = draft.change("update", "hold", f"hold the pool at launch template version {number}")
        tagging.write(
            draft, change, own, Stored(hold=hold).encode(), text=f"holding the pool at version {number}"
        )
    return {own.name: hold}


def _check_rollback(draft: Draft, desired: Desired, version: Version) -> None:
    if any((key in version.data) != (key in desired.main.data) for key in ("IamInstanceProfile", "ImageId")):
        raise Refused(
            f"version {version.number} was made for another kind of group; to go back, revert the spec"
        )
    image = draft.ask(ImageWithId(version.data["ImageId"])) if "ImageId" in version.data else None
    if "ImageId" in version.data and (not image or image.architecture != desired.main.variant.architecture):
        why = f"is for {image.architecture}; to go back, revert the spec" if image else "no longer exists"
        raise Refused(f"the image of version {version.number} {why}")
    if desired.eks_supplies_image and version.stamp and version.stamp.k8s != desired.main.image.k8s:
        raise Refused(
            f"version {version.number} ran Kubernetes {version.stamp.k8s}, and EKS cannot go back a "
            "Kubernetes version; revert the other changes in the spec instead"
        )


def _other_release(draft: Draft, desired: Desired, own: LaunchTemplate, version: Version) -> str:
    """The release that this version ran, if EKS supplies the image and the spec asks for another."""
    then, wanted = version.stamp.release if version.stamp else "", desired.main.image
    if not desired.eks_supplies_image or then in ("", wanted.release) or not wanted.release:
        return ""
    # An update that nodeyard did not record came after both versions, so it is not what is being undone.
    last = images.last_written(draft, own)
    if last and last.stamp and last.stamp.release == then and not launches_alike(version, desired.main):
        return ""
    return then


def _check_release(draft: Draft, version: Version, release: str) -> None:
    control_plane = draft.snapshot.control_plane.version
    for by_eks in filter(None, (group.eks_image for group in draft.state.groups)):
        if release_is_older(release, by_eks.release) and by_eks.version != control_plane:
            raise Refused(
                f"version {version.number} ran release {release}, and EKS cannot go back to it: that takes a "
                f"new node group, which EKS creates only at the control plane's version, {control_plane}"
            )
