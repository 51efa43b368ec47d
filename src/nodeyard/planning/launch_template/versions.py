"""The launch template reconciler, which is the same for every pool type."""

from dataclasses import asdict, replace

from nodeyard.errors import SpecError
from nodeyard.model import operations
from nodeyard.model.questions import TemplateNamed
from nodeyard.model.resources import LaunchTemplate, TemplateRef, Version
from nodeyard.planning import differences, tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve.desired import UNMADE, Blueprint, Desired
from nodeyard.planning.resolve.images import last_written
from nodeyard.state import tags
from nodeyard.state.digest import digest
from nodeyard.state.records import Stamp


def reconcile(draft: Draft, desired: Desired) -> Desired:
    """Give each blueprint the version that launches it, making templates and versions as needed."""
    if not desired.hold:
        draft.snapshot.need(
            *(TemplateNamed(each.name) for each in desired.blueprints if not draft.state.template(each.name))
        )
        desired = replace(
            desired, blueprints=tuple(_version(draft, desired, each) for each in desired.blueprints)
        )
    if any(blueprint.ref.version == UNMADE for blueprint in desired.blueprints):
        draft.defer_remaining_steps()
    for blueprint in desired.blueprints:
        own = draft.state.template(blueprint.name)
        if own and own.id == blueprint.ref.id and blueprint.ref.number not in (None, own.default):
            _move_default(draft, own, blueprint.ref)
    return desired


def token(draft: Draft, *values: object) -> str:
    """A client token that repeats with the request, so that acting on a stale read does nothing twice.

    It expires, or AWS would go on replaying a request whose result someone has since undone.
    """
    return digest(*values, draft.now // 900, length=40)


def launches_alike(version: Version, blueprint: Blueprint) -> bool:
    """Whether a node from this version is up to date."""
    if version.stamp:
        return version.stamp.fp == blueprint.fingerprint
    return not differences.in_launch_data(version.data, blueprint.data, with_tags=False)


def _version(draft: Draft, desired: Desired, blueprint: Blueprint) -> Blueprint:
    own = draft.state.template(blueprint.name)
    if own is None:
        _create_template(draft, desired, blueprint)
        return blueprint
    last = last_written(draft, own)
    stamp = last.stamp if last else None
    alike = stamp is not None and stamp.fp == blueprint.fingerprint
    kept = _kept_by_eks(draft, desired, own, blueprint)
    if last and stamp and alike and (kept or stamp.content == blueprint.content):
        return replace(blueprint, ref=(kept or last).ref, alike=range(stamp.since, last.number + 1))
    _create_version(draft, own, last or own.newest, blueprint, alike=alike)
    return replace(blueprint, ref=kept.ref if kept else TemplateRef(own.id, UNMADE))


def _kept_by_eks(draft: Draft, desired: Desired, own: LaunchTemplate, blueprint: Blueprint) -> Version | None:
    """EKS replaces every node at any other version, so a node group keeps one that differs only in tags."""
    for group in draft.state.groups:
        by_eks = group.capabilities.run_by_eks and desired.pool.capabilities.run_by_eks
        if by_eks and group.template and group.template.id == own.id:
            version = draft.version_at(group.template)
            if version and version.stamp and launches_alike(version, blueprint):
                return version
    return None


def _create_template(draft: Draft, desired: Desired, blueprint: Blueprint) -> None:
    taken = draft.ask(TemplateNamed(blueprint.name))
    if taken and tags.owner(taken.tags, draft.cluster.name) != draft.name:
        message = f"launch template {blueprint.name} exists, but does not carry this pool's tags"
        raise SpecError(desired.pool.problem("adopt", message, "set adopt.name to take a detached pool back"))
    change = draft.change(
        "create",
        f"launch template {blueprint.name}",
        f"create launch template {blueprint.name}",
        differences.in_launch_data({}, blueprint.data, secret=blueprint.secret),
    )
    draft.call(
        change,
        f"created launch template {blueprint.name}",
        operations.CREATE_TEMPLATE,
        "VersionCreated",
        LaunchTemplateName=blueprint.name,
        VersionDescription=_stamp(blueprint, 1, since=1).describe("first version"),
        LaunchTemplateData=blueprint.data,
        TagSpecifications=[
            {
                "ResourceType": "launch-template",
                "Tags": tags.as_list(tagging.for_resource(draft, desired.pool)),
            }
        ],
    )


def _create_version(
    draft: Draft, own: LaunchTemplate, last: Version, blueprint: Blueprint, *, alike: bool
) -> None:
    found = differences.in_launch_data(last.data, blueprint.data, secret=blueprint.secret or last.secret)
    what = differences.summarise(found) or "settings"
    number = own.newest.number + 1
    unbroken = alike and last is own.newest
    stamp = _stamp(blueprint, number, since=last.stamp.since if unbroken and last.stamp else number)
    change = draft.change(
        "update",
        f"launch template {own.name}",
        f"add a version to launch template {own.name}",
        found,
        details=("it outdates no node",) if alike else (),
        routine=alike and blueprint.secret,  # A join token may rotate during approved work.
    )
    draft.call(
        change,
        f"created launch template version {number} ({what})",
        operations.CREATE_VERSION,
        "VersionCreated",
        LaunchTemplateId=own.id,
        # Complete data and no SourceVersion, or a field removed from the spec would live on.
        LaunchTemplateData=blueprint.data,
        VersionDescription=stamp.describe(f"changed {what}"),
        ClientToken=token(draft, own.id, stamp.encode()),
    )


def _stamp(blueprint: Blueprint, number: int, since: int) -> Stamp:
    return Stamp(
        **asdict(blueprint.lineage),
        version=number,
        since=since,
        fp=blueprint.fingerprint,
        content=blueprint.content,
        secret=blueprint.secret,
        shared=blueprint.shared,
    )


def _move_default(draft: Draft, own: LaunchTemplate, ref: TemplateRef) -> None:
    """EC2 refuses to delete the default version, so this protects the version that is in use."""
    change = draft.change(
        "update",
        "default version",
        f"set the default version of launch template {own.name}",
        differences.between({"defaultVersion": own.default}, {"defaultVersion": ref.version}),
        routine=True,
    )
    draft.call(
        change,
        f"made version {ref.version} the default",
        operations.MODIFY_TEMPLATE,
        LaunchTemplateId=own.id,
        DefaultVersion=ref.version,
    )
