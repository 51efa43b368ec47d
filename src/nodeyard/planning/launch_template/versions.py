"""The launch template reconciler, which is the same for every pool type."""

from dataclasses import asdict, replace

from nodeyard.errors import SpecError
from nodeyard.model import operations
from nodeyard.model.plan import Change
from nodeyard.model.questions import TemplateNamed, VersionsOf
from nodeyard.model.resources import LaunchTemplate, TemplateRef, Version
from nodeyard.planning import differences, tagging
from nodeyard.planning.draft import ADD_LABELS, Draft
from nodeyard.planning.resolve.desired import UNMADE, Desired, DesiredTemplate
from nodeyard.planning.resolve.images import chosen_by_eks, last_written
from nodeyard.state import tags
from nodeyard.state.digest import digest
from nodeyard.state.records import Stamp
from nodeyard.template import release_is_older

_OWN_LABELS = "nodeyard's labels"


def reconcile(draft: Draft, desired: Desired) -> Desired:
    """Give each desired template the version that launches it, making templates and versions as needed."""
    if not (desired.hold or desired.pinned):
        draft.snapshot.need(
            *(TemplateNamed(each.name) for each in desired.templates if not draft.state.template(each.name))
        )
        desired = replace(
            desired, templates=tuple(_version(draft, desired, each) for each in desired.templates)
        )
    if any(wanted_template.ref.version == UNMADE for wanted_template in desired.templates):
        draft.defer_remaining_steps()
    for wanted_template in desired.templates:
        own = draft.state.template(wanted_template.name)
        if own and own.id == wanted_template.ref.id and wanted_template.ref.number not in (None, own.default):
            _move_default(draft, own, wanted_template.ref)
    return desired


def token(draft: Draft, *values: object) -> str:
    """A client token that repeats with the request, so that acting on a stale read does nothing twice.

    It expires, or AWS would go on replaying a request whose result someone has since undone.
    """
    return digest(*values, draft.now // 900, length=40)


def launches_alike(version: Version, wanted_template: DesiredTemplate) -> bool:
    """Whether a node from this version is up to date."""
    if version.stamp:
        return version.stamp.fp == wanted_template.fingerprint
    wanted_data = wanted_template.to_compare_with(version.data)
    return not differences.in_launch_data(version.data, wanted_data, with_tags=False)


def add_labels(draft: Draft, desired: Desired) -> None:
    """Follow each version that lacks only nodeyard's own labels with one that has them."""
    for wanted in desired.templates:
        own = draft.state.template(wanted.name)
        stamp = own.newest.stamp if own and own.newest.ref == wanted.ref else None
        if own and stamp and wanted.unlabelled and stamp.content == wanted.unlabelled.content:
            change = draft.upkeep(f"launch template {own.name}", ADD_LABELS)
            _send_version(
                draft, change, own, wanted, _stamp(wanted, stamp.version + 1, stamp.since), _OWN_LABELS
            )


def ends_with_labels_added(own: LaunchTemplate) -> bool:
    return own.newest.summary == f"changed {_OWN_LABELS}"


def only_adds_labels(draft: Draft, old: TemplateRef | None, new: TemplateRef) -> bool:
    """Whether `add_labels` made the new version from the old, so that moving on to it is upkeep too."""
    return any(
        own.newest.ref == new
        and ends_with_labels_added(own)
        and old == TemplateRef(own.id, str(own.newest.number - 1))
        for own in draft.state.templates
    )


def _version(draft: Draft, desired: Desired, wanted_template: DesiredTemplate) -> DesiredTemplate:
    own = draft.state.template(wanted_template.name)
    if own is None:
        _create_template(draft, desired, wanted_template)
        return wanted_template
    last = last_written(draft, own)
    stamp = last.stamp if last else None
    alike = stamp is not None and stamp.fp == wanted_template.fingerprint
    kept = kept_by_eks(draft, desired, own, wanted_template)
    if kept and wanted_template.rescued and _has_other_user_data(kept, wanted_template):
        draft.warn(
            "new nodes cannot join with the user data that an older nodeyard gave this node group; "
            "any edit of template.bootstrap renders it afresh, and replaces the nodes"
        )
    if last and kept and alike:
        _record_releases(draft, own, last, wanted_template)
    contents = (wanted_template.content, wanted_template.unlabelled and wanted_template.unlabelled.content)
    if last and stamp and alike and (kept or stamp.content in contents):
        return replace(wanted_template, ref=(kept or last).ref, alike=range(stamp.since, last.number + 1))
    _create_version(draft, own, last or own.newest, wanted_template, alike=alike)
    return replace(wanted_template, ref=kept.ref if kept else TemplateRef(own.id, UNMADE))


def _has_other_user_data(version: Version, wanted_template: DesiredTemplate) -> bool:
    return bool(version.data.get("UserData") != wanted_template.to_compare_with(version.data)["UserData"])


def kept_by_eks(
    draft: Draft, desired: Desired, own: LaunchTemplate, wanted_template: DesiredTemplate
) -> Version | None:
    """EKS replaces every node at any other version, so a node group keeps one that differs only in tags."""
    for group in draft.state.groups:
        by_eks = group.capabilities.run_by_eks and desired.pool.capabilities.run_by_eks
        if by_eks and group.template and group.template.id == own.id:
            version = draft.version_at(group.template)
            if version and version.stamp and launches_alike(version, wanted_template):
                return version
    return None


def _record_releases(
    draft: Draft, own: LaunchTemplate, last: Version, wanted_template: DesiredTemplate
) -> None:
    """A release that EKS supplies is in no template, so it gets a version for `history` and `rollback`.

    The node group stays on the version that it has, which launches the same.
    """
    wanted, groups = wanted_template.image, draft.state.groups
    running = chosen_by_eks(groups[0]) if len(groups) == 1 else None
    if not (running and last.stamp and release_is_older(running.release, wanted.release)):
        return
    if last.stamp.release == wanted.release:
        return
    stamps = [each.stamp for each in draft.ask(VersionsOf(own.id)) if each.stamp]
    if not any((each.fp, each.release) == (wanted_template.fingerprint, running.release) for each in stamps):
        wanted_template = replace(wanted_template, image=replace(running, image=""))
    number, release = own.newest.number + 1, wanted_template.image.release
    stamp = _stamp(wanted_template, number, since=last.stamp.since if last is own.newest else number)
    change = draft.bookkeeping(f"launch template {own.name}", f"record release {release} as version {number}")
    _send_version(draft, change, own, wanted_template, stamp, "release")
    draft.defer_remaining_steps()


def _create_template(draft: Draft, desired: Desired, wanted_template: DesiredTemplate) -> None:
    taken = draft.ask(TemplateNamed(wanted_template.name))
    if taken and tags.owner(taken.tags, draft.cluster.name) != draft.name:
        message = f"launch template {wanted_template.name} exists, but does not carry this pool's tags"
        raise SpecError(desired.pool.problem("adopt", message, "set adopt.name to take a detached pool back"))
    change = draft.change(
        "create",
        f"launch template {wanted_template.name}",
        f"create launch template {wanted_template.name}",
        differences.in_launch_data({}, wanted_template.data, secret=wanted_template.secret),
    )
    draft.call(
        change,
        f"created launch template {wanted_template.name}",
        operations.CREATE_TEMPLATE,
        "VersionCreated",
        LaunchTemplateName=wanted_template.name,
        VersionDescription=_stamp(wanted_template, 1, since=1).describe("first version"),
        LaunchTemplateData=wanted_template.data,
        TagSpecifications=[
            {
                "ResourceType": "launch-template",
                "Tags": tags.as_list(tagging.for_resource(draft, desired.pool)),
            }
        ],
    )


def _create_version(
    draft: Draft, own: LaunchTemplate, last: Version, wanted_template: DesiredTemplate, *, alike: bool
) -> None:
    since_last = differences.in_launch_data(last.data, wanted_template.to_compare_with(last.data))
    what = ", ".join(differences.summarise(since_last)) or "settings"
    # Under a hold the last version is the rejected one, and the plan compares with the one that runs.
    hold = own.stored.hold
    running = (hold and draft.version_at(TemplateRef(hold.template, str(hold.version)))) or last
    found = differences.in_launch_data(
        running.data,
        wanted_template.to_compare_with(running.data),
        secret=wanted_template.secret or running.secret,
    )
    harmless = launches_alike(running, wanted_template) if hold else alike
    number = own.newest.number + 1
    unbroken = alike and last is own.newest
    stamp = _stamp(wanted_template, number, since=last.stamp.since if unbroken and last.stamp else number)
    change = draft.change(
        "update",
        f"launch template {own.name}",
        f"add a version to launch template {own.name}",
        found,
        details=("it outdates no node",) if harmless else (),
        after_version=own.newest.number,
        routine=harmless and wanted_template.secret,  # A join token may rotate during approved work.
    )
    _send_version(draft, change, own, wanted_template, stamp, what)


def _send_version(
    draft: Draft,
    change: Change,
    own: LaunchTemplate,
    wanted_template: DesiredTemplate,
    stamp: Stamp,
    what: str,
) -> None:
    draft.call(
        change,
        f"created launch template version {stamp.version} ({what})",
        operations.CREATE_VERSION,
        "VersionCreated",
        LaunchTemplateId=own.id,
        # Complete data and no SourceVersion, or a field removed from the spec would live on.
        LaunchTemplateData=wanted_template.data,
        VersionDescription=stamp.describe(f"changed {what}"),
        ClientToken=token(draft, own.id, stamp.encode()),
    )


def _stamp(wanted_template: DesiredTemplate, number: int, since: int) -> Stamp:
    return Stamp(
        **asdict(wanted_template.image),
        version=number,
        since=since,
        fp=wanted_template.fingerprint,
        content=wanted_template.content,
        secret=wanted_template.secret,
        shared=wanted_template.shared,
    )


def _move_default(draft: Draft, own: LaunchTemplate, ref: TemplateRef) -> None:
    """EC2 refuses to delete the default version, so this protects the version that is in use."""
    if only_adds_labels(draft, TemplateRef(own.id, str(own.default)), ref):
        change = draft.upkeep("default version", ADD_LABELS)
    else:
        summary = f"set the default version of launch template {own.name}"
        found = differences.between({"defaultVersion": own.default}, {"defaultVersion": ref.version})
        change = draft.change("update", "default version", summary, found, routine=True)
    draft.call(
        change,
        f"made version {ref.version} the default",
        operations.MODIFY_TEMPLATE,
        LaunchTemplateId=own.id,
        DefaultVersion=ref.version,
    )
