"""Holds: a pool launches from an earlier version, until its spec changes or `roll` runs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from nodeyard.errors import NodeyardError, Problem, Refused, SpecError
from nodeyard.model import tags
from nodeyard.model.questions import Subnets, VersionsOf
from nodeyard.model.records import Hold, Lineage
from nodeyard.model.resources import Instance, NodeGroup, TemplateRef, Version
from nodeyard.planning import images, tagging
from nodeyard.planning.desired import Blueprint, Desired
from nodeyard.planning.draft import Draft
from nodeyard.planning.versions import launches_alike

CANARY = "canary"
ROLLBACK = "rollback"


def stored(draft: Draft) -> dict[str, Hold]:
    """By template name."""
    found = ((own.name, Hold.decode(own.tags.get(tags.HOLD))) for own in draft.state.templates)
    return {name: hold for name, hold in found if hold}


def outlived(draft: Draft, desired: Desired) -> list[Lineage]:
    """The images of holds that a changed spec ends. The next version keeps these, not the rejected ones."""
    versions = (_held(draft, hold) for hold in stored(draft).values() if hold.rejected != desired.intent)
    return [version.stamp for version in versions if version and version.stamp]


def honour(draft: Draft, desired: Desired) -> Desired:
    holds = _for_rollback(draft, desired) if draft.options.rollback_to else stored(draft)
    hold = holds.get(desired.main.name)
    failed_in_this_run = draft.elapsed(CANARY) is not None
    if not hold or hold.rejected != desired.intent or (draft.options.roll and not failed_in_this_run):
        return desired
    blueprints = tuple(_pinned(draft, each, holds.get(each.name)) for each in desired.blueprints)
    cause = "the first new node did not become Ready" if hold.reason == CANARY else "it was rolled back"
    message = (
        f"held at launch template version {hold.version}, because {cause}; the spec still asks for "
        "what was rejected: change it, or run `nodeyard roll` to try it again"
    )
    draft.warn(message)
    if failed_in_this_run:
        draft.timer(CANARY)
    held = replace(desired, blueprints=blueprints, hold=hold)
    return _in_proven_subnets(draft, held) if hold.reason == CANARY else held


def report_failed_canary(draft: Draft, desired: Desired) -> None:
    """Once everything is back as it was."""
    if desired.hold and draft.elapsed(CANARY) is not None and not draft.changes and not draft.waits:
        message = (
            f"the first new node failed, so the pool is back on version {desired.hold.version}; "
            "`nodeyard doctor` looks for the cause, and `nodeyard roll` tries again"
        )
        draft.give_up(NodeyardError(message, reason="CanaryFailed"))


def lift(draft: Draft) -> None:
    for own in draft.state.templates:
        if tags.HOLD in own.tags:
            change = draft.change("update", "hold", "lift the hold on an earlier version", routine=True)
            tagging.write(draft, change, own, remove=[tags.HOLD], text="lifted the hold")


def after_failed_canary(draft: Draft, desired: Desired, proven: Sequence[Instance], why: str) -> None:
    """Go back to what the working nodes came from. The first template's tag is written last, and decides."""
    change = draft.change("update", "hold", "go back to the version that works", routine=True)
    for blueprint in reversed(desired.blueprints):
        own = draft.state.template(blueprint.name)
        if own is None:
            continue
        refs = Counter(each.template for each in proven if desired.blueprint_for(each.type) is blueprint)
        versions = (images.version_at(draft, ref) for ref, _ in refs.most_common())
        earlier = (each for each in draft.ask(VersionsOf(own.id)) if not launches_alike(each, blueprint))
        # Nodes from a launch configuration name no version; the pool's first one is its conversion.
        version = next(filter(None, versions), None) or (next(earlier, None) if refs else None) or own.newest
        hold = Hold(
            rejected=desired.intent, reason=CANARY, template=version.template_id, version=version.number
        )
        text = f"the first new node {why}; going back to version {version.number}"
        tagging.write(draft, change, own, {tags.HOLD: hold.encode()}, text=text)
    draft.timer(CANARY)
    draft.pause()


def _held(draft: Draft, hold: Hold) -> Version | None:
    return images.version_at(draft, TemplateRef(hold.template, str(hold.version)))


def _pinned(draft: Draft, blueprint: Blueprint, hold: Hold | None) -> Blueprint:
    own = draft.state.template(blueprint.name)
    version = _held(draft, hold) if hold else own and own.newest
    if not version:
        message = (
            f"the pool is held at a version of {blueprint.name} that is gone; change the spec, or run "
            "`nodeyard roll`"
        )
        raise Refused(message, reason="HeldVersionMissing")
    fingerprint = version.stamp.fp if version.stamp else ""
    return replace(
        blueprint, ref=version.ref, data=version.data, fingerprint=fingerprint, secret=version.secret
    )


def _in_proven_subnets(draft: Draft, desired: Desired) -> Desired:
    """The new subnets may be what kept the canary from joining."""
    used = {instance.subnet_id for group in draft.state.groups for instance in group.live if instance.listed}
    old = used - set(desired.subnet_ids)
    if not old:
        return desired
    newest = max(
        (each for group in draft.state.groups for each in group.live), key=lambda each: each.launched_at
    )
    proven = {
        each.subnet_id for group in draft.state.groups for each in group.live if each is not newest
    } | old
    return replace(desired, subnets=tuple(subnet for subnet in draft.ask(Subnets()) if subnet.id in proven))


def _for_rollback(draft: Draft, desired: Desired) -> dict[str, Hold]:
    own, number = draft.state.template(desired.main.name), draft.options.rollback_to
    if len(desired.blueprints) > 1:
        raise Refused("this pool has a launch template for each architecture; to go back, revert its spec")
    version = own and images.version_at(draft, TemplateRef(own.id, str(number)))
    if not own or not version:
        raise SpecError(
            Problem(f"pool {draft.name} has no version {number}", "--to", "`nodeyard history` lists them")
        )
    if launches_alike(version, desired.main):
        return {}  # the spec itself asks for it
    _check_rollback(draft, desired, version)
    hold = Hold(rejected=desired.intent, reason=ROLLBACK, template=own.id, version=version.number)
    if stored(draft).get(own.name) != hold:
        change = draft.change("update", "hold", f"hold the pool at launch template version {number}")
        tagging.write(
            draft, change, own, {tags.HOLD: hold.encode()}, text=f"holding the pool at version {number}"
        )
    return {own.name: hold}


def _check_rollback(draft: Draft, desired: Desired, version: Version) -> None:
    if any((key in version.data) != (key in desired.main.data) for key in ("IamInstanceProfile", "ImageId")):
        raise Refused(
            f"version {version.number} was made for another kind of group; to go back, revert the spec"
        )
    for group in draft.state.groups:
        current = images.version_at(draft, group.template) if isinstance(group, NodeGroup) else None
        if not (current and current.stamp and version.stamp and "ImageId" not in version.data):
            continue
        then, now = version.stamp, current.stamp
        if then.k8s != desired.main.lineage.k8s or then.release != now.release:
            raise Refused(
                f"version {version.number} ran release {then.release or then.k8s}, and EKS cannot go back "
                "a release or a Kubernetes version; revert the other changes in the spec instead"
            )
