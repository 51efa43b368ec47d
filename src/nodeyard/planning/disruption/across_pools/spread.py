"""What has failed one pool's canary goes to no other pool, for as long as that pool is held.

A held template's newest version is the one that failed, so its stamp and that of the held version say which
image, or which edit of a NodeTemplate, the change brought. `failed_changes.py` covers pools that get no hold.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from nodeyard.errors import Unfinished
from nodeyard.model.questions import HeldTemplates, ImageWithId, VersionsOf
from nodeyard.model.resources import Group, Instance, LaunchTemplate, TemplateRef, Version
from nodeyard.planning import members as membership
from nodeyard.planning.draft import SLOW, Draft
from nodeyard.planning.launch_template import holds
from nodeyard.planning.resolve import images
from nodeyard.planning.resolve.desired import Desired, DesiredTemplate
from nodeyard.spec import Pool
from nodeyard.state.records import Hold, ImageChoice, Stamp

_SAME_APPLY = 300  # Versions that were made this close together count as one change.


@dataclass(frozen=True)
class Suspect:
    """One thing that a failed change brought: an image, or else an edit of a shared NodeTemplate."""

    pool: str
    made_at: float
    image: ImageChoice | None = None
    shared: str = ""

    def is_in(self, stamp: Stamp) -> bool:
        return stamp.is_same_image(self.image) if self.image else stamp.shared == self.shared

    def is_brought(self, running: Stamp, wanted_template: DesiredTemplate) -> bool:
        """Whether replacing what runs with this template would bring it."""
        wanted = Stamp(**asdict(wanted_template.image), shared=wanted_template.shared)
        differs = self.image is not None or running.fp != wanted_template.fingerprint
        return differs and self.is_in(wanted) and not self.is_in(running)


def hold_back(draft: Draft, desired: Desired, groups: Sequence[Group]) -> Desired:
    """If the spec would bring what has failed elsewhere, the pool goes on launching what it runs.

    A new pool has no workloads to lose, and a blue/green that has begun is its own test.
    """
    if desired.hold or len(groups) != 1 or not _may_be_moving(desired, groups[0]):
        return desired
    group, awaited = groups[0], []
    for suspect in _suspects(draft):
        if group.capabilities.run_by_eks:  # EKS launches what it ran until it is told otherwise.
            running = stamp_of(draft, group.template, images.chosen_by_eks(group))
            kept = desired if suspect.is_brought(running, desired.main) else None
        elif group.live:
            kept = _keep_to_nodes(draft, desired, group, suspect)
        else:
            kept = _keep_to_earlier_versions(draft, desired, group, suspect)
        if kept and suspect.pool in draft.others.retrying:
            awaited.append(suspect)
        elif kept:
            draft.held_back_by = suspect.pool
            draft.warn(_explain(desired.pool, suspect))
            return kept
    if awaited:  # The plan shows the change, so that the approval covers it once the other pool is well.
        draft.warn(_explain(desired.pool, awaited[0]))
        draft.wait(f"a new node of pool {awaited[0].pool} to work", SLOW)
        draft.defer_remaining_steps()
    return desired


def report(draft: Draft, pool: Pool) -> None:
    """The pool is not what its spec asks for. That is reported last, so that scaling is never blocked."""
    due = pool.spec.rollout.mode != "Manual" or draft.options.roll
    if draft.held_back_by and due and not draft.changes and not draft.waits:
        message = (
            f"not updated, since the same change failed the canary of pool {draft.held_back_by}; "
            f"mend the spec, or try again with `nodeyard roll --pool {draft.held_back_by}`"
        )
        draft.mark_stalled(Unfinished(message, reason="HeldBack"))


def _explain(pool: Pool, suspect: Suspect) -> str:
    what = f"this edit of NodeTemplate {pool.spec.template_ref}"
    if suspect.image:
        what = f"image {suspect.image.release or suspect.image.image}"
    return f"{what} failed the canary of pool {suspect.pool}, so this pool keeps what it runs meanwhile"


def _may_be_moving(desired: Desired, group: Group) -> bool:
    """Whether the spec may bring another image or a shared edit. This spares most passes a read."""
    if desired.main.shared or not group.live:
        return True
    by_eks = images.chosen_by_eks(group)
    return not all(
        desired.template_for(each.type).image.is_same_image(by_eks or ImageChoice(image=each.image_id))
        for each in group.live
    )


def _suspects(draft: Draft) -> Iterator[Suspect]:
    for pool, own in _other_templates(draft):
        if change := own.stored.failed:
            if change.source:
                yield Suspect(pool, change.at, image=change)
            if change.shared:
                yield Suspect(pool, change.at, shared=change.shared)
        hold = own.stored.hold
        if hold and hold.after_canary and (failed := images.last_written(draft, own)) and failed.stamp:
            working = stamp_of(draft, TemplateRef(hold.template, str(hold.version)))
            if not working.is_same_image(failed.stamp):
                yield Suspect(pool, failed.created_at, image=failed.stamp)
            if failed.stamp.shared not in ("", working.shared):
                yield Suspect(pool, failed.created_at, shared=failed.stamp.shared)


def _other_templates(draft: Draft) -> Iterator[tuple[str, LaunchTemplate]]:
    snapshot = draft.snapshot
    templates = [own for state in snapshot.pools.values() for own in state.templates]
    if snapshot.narrowed:
        templates += [own for own in draft.ask(HeldTemplates()) if own.stored.pool not in snapshot.pools]
    for own in sorted(templates, key=lambda own: own.name):
        if (pool := own.stored.pool) and pool != draft.name and pool not in draft.others.not_held:
            yield pool, own


def stamp_of(draft: Draft, ref: TemplateRef | None, image: ImageChoice | None = None) -> Stamp:
    """`image` is what is known to run, whatever the version says."""
    version = draft.version_at(ref)
    stamp = version.stamp if version and version.stamp else None
    stamp = stamp or Stamp(image=version.data.get("ImageId", "") if version else "")
    return replace(stamp, **asdict(image)) if image else stamp


def _keep_to_nodes(draft: Draft, desired: Desired, group: Group, suspect: Suspect) -> Desired | None:
    stamps = {each.id: stamp_of(draft, each.template) for each in group.live}
    spared: list[Instance] = [
        each
        for each in group.live
        if each.listed and suspect.is_brought(stamps[each.id], desired.template_for(each.type))
    ]
    # An edit may well suit this pool and not the other. If its own canary has passed, it goes on.
    proven = any(each.ready and suspect.is_in(stamps[each.id]) for each in membership.of(draft, group))
    if not spared or (proven and not suspect.image):
        return None
    if not can_pin(draft, desired, group):
        return desired
    return holds.pin(draft, desired, holds.at_working_nodes(draft, desired, spared))


def _keep_to_earlier_versions(
    draft: Draft, desired: Desired, group: Group, suspect: Suspect
) -> Desired | None:
    """The pool, pinned to its last versions without the suspect change, if it has such versions.

    An empty pool needs no turn, so it may have taken the change before the canary failed.
    """
    found = {}
    for wanted_template in desired.templates:
        own = draft.state.template(wanted_template.name)
        version = own and _last_without(draft, own, suspect)
        if own and version and version.stamp and suspect.is_brought(version.stamp, wanted_template):
            image = draft.ask(ImageWithId(version.stamp.image)) if version.stamp.image else None
            if image and image.architecture == wanted_template.variant.architecture:
                found[own.name] = Hold(reason=Hold.CANARY, template=own.id, version=version.number)
    return holds.pin(draft, desired, found) if found and can_pin(draft, desired, group) else None


def _last_without(draft: Draft, own: LaunchTemplate, suspect: Suspect) -> Version | None:
    """The newest version without the suspect, or None if the pool had it before the failed change."""
    for version in reversed(draft.ask(VersionsOf(own.id))):
        if version.stamp and not suspect.is_in(version.stamp):
            return version
        if version.created_at < suspect.made_at - _SAME_APPLY:
            break
    return None


def can_pin(draft: Draft, desired: Desired, group: Group) -> bool:
    """Whether the group is of the spec's type, and all its templates exist. Missing ones are made first."""
    exist = all(draft.state.template(each.name) for each in desired.templates)
    return exist and group.type == desired.pool.type
