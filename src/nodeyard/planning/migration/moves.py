"""The plan that moves groups from launch configurations to launch templates, or back. It touches no node."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nodeyard.errors import Problem, Refused, SpecError
from nodeyard.model import foreign, operations
from nodeyard.model.actions import Call
from nodeyard.model.migration import (
    Configuration,
    Deletion,
    MigrationPlan,
    Move,
    Request,
    Unmanaged,
)
from nodeyard.model.plan import Change, Notice, Step
from nodeyard.model.resources import ScalingGroup, TemplateRef
from nodeyard.model.words import some
from nodeyard.planning import differences
from nodeyard.planning.migration import conversion
from nodeyard.state import tags
from nodeyard.state.stored import Stored

_FORMER_TOOL = "a tool that still manages these groups (Terraform, kOps) will point them back at its next run"


def select(request: Request, groups: Mapping[str, ScalingGroup], region: str) -> list[ScalingGroup]:
    SpecError.raise_any(
        Problem(f"{region} has no Auto Scaling group called {name}", "--group")
        for name in request.groups
        if name not in groups
    )
    chosen = [
        group
        for name, group in sorted(groups.items())
        if name in request.groups or request.cluster in foreign.clusters(group.tags)
    ]
    if not chosen:
        known = {name for group in groups.values() for name in foreign.clusters(group.tags)}
        message = f"no Auto Scaling group in {region} is tagged for cluster {request.cluster}"
        raise SpecError(Problem(message, "--cluster", f"there are: {some(sorted(known))}" if known else ""))
    return chosen


def plan(request: Request, chosen: Sequence[ScalingGroup], unmanaged: Unmanaged) -> MigrationPlan:
    moves = tuple(_move(request, group, unmanaged) for group in chosen)
    found = list(_clean_up(moves, unmanaged)) if request.delete_configurations else []
    notices = [each for each in found if isinstance(each, Notice)]
    if not request.revert and any(move.repoint for move in moves):
        notices.append(Notice(_FORMER_TOOL))
    return MigrationPlan(moves, tuple(each for each in found if isinstance(each, Deletion)), tuple(notices))


def unlike(expected: Mapping[str, Any], found: Mapping[str, Any]) -> list[str]:
    """The fields in which a template version is not the conversion."""
    fields = [each.field for each in differences.in_launch_data(expected, found, with_tags=False)]
    return fields + (["TagSpecifications"] if found.get("TagSpecifications") else [])


def unlike_configuration(
    configuration: Configuration, expected: Mapping[str, Any], found: Mapping[str, Any]
) -> list[str]:
    """As `unlike`, for a version that may have been made while the group had other nodes, or none.

    So an option that was to be copied from a node may be lacking on either side, but may not differ.
    """
    ours, theirs = expected.get("MetadataOptions", {}), found.get("MetadataOptions", {})
    copied = (ours.keys() ^ theirs.keys()) - configuration.get("MetadataOptions", {}).keys()
    excused = {f"MetadataOptions.{key}" for key in copied & set(conversion.METADATA)}
    return [field for field in unlike(expected, found) if field not in excused]


def _move(request: Request, group: ScalingGroup, unmanaged: Unmanaged) -> Move:
    if why := _not_ours_to_move(group):
        return Move(group=group, skipped=why)
    try:
        return _back(group, unmanaged) if request.revert else _forward(group, unmanaged)
    except Refused as refusal:
        return Move(group=group, refusal=refusal)


def _not_ours_to_move(group: ScalingGroup) -> str | None:
    found = group.tags
    reasons = (
        (tags.NODEGROUP in found, f"EKS runs it for node group {found.get(tags.NODEGROUP)}"),
        (tags.STACK in found, f"CloudFormation stack {found.get(tags.STACK)} owns it; change it there"),
        (group.stored.pool, f"it is nodeyard's pool {group.stored.pool}, which follows its spec"),
        (group.state == "deleting", "it is being deleted"),
    )
    return next((reason for applies, reason in reasons if applies), None)


def _converted(
    group: ScalingGroup, name: str, unmanaged: Unmanaged, metadata: Mapping[str, Any]
) -> dict[str, Any]:
    if name not in unmanaged.configurations:
        raise Refused(f"launch configuration {name} no longer exists", reason="ConfigurationMissing")
    in_vpc = unmanaged.security_groups.get(next(iter(group.subnet_ids), ""), ())
    return conversion.convert(unmanaged.configurations[name], in_vpc, metadata)


def _forward(group: ScalingGroup, unmanaged: Unmanaged) -> Move:
    if not (source := group.launch_configuration):
        made = unmanaged.templates.get(group.template.id) if group.template else None
        if made:
            return Move(group=group, configuration=made.configuration, skipped="it is migrated already")
        return Move(group=group, skipped="it uses a launch template already")
    metadata = conversion.running_metadata(unmanaged.groups[group.name])
    data = _converted(group, source, unmanaged, metadata)
    name = tags.migrated_template_name(group.name, unmanaged.configurations[source]["LaunchConfigurationARN"])
    exists = any(each.name == name for each in unmanaged.templates.values())
    found = differences.between({"launchConfiguration": source}, {"launchTemplate": f"{name}, version 1"})
    repoint = Step(
        Change("update", "group", f"point {group.name} at the launch template", tuple(found)),
        f"now launches from launch template {name}",
        _update(group, LaunchTemplate={"LaunchTemplateName": name, "Version": "1"}),
    )
    return Move(
        group=group,
        configuration=source,
        template=name,
        data=data,
        source=unmanaged.configurations[source],
        create=None if exists else _create(name, group.name, source, data),
        repoint=repoint,
        notices=tuple(map(Notice, conversion.remarks(unmanaged.configurations[source], metadata))),
    )


def _create(name: str, group: str, source: str, data: Mapping[str, Any]) -> Step:
    shown = tuple(differences.in_launch_data({}, data))
    record = tags.as_list(Stored(migrated_from=source, migrated_group=group).encode())
    request = {
        "LaunchTemplateName": name,
        "VersionDescription": f"converted from launch configuration {source}"[:255],
        "LaunchTemplateData": data,
        "TagSpecifications": [{"ResourceType": "launch-template", "Tags": record}],
    }
    return Step(
        Change("create", f"launch template {name}", f"create launch template {name}", shown),
        f"created launch template {name}",
        Call(operations.CREATE_TEMPLATE, request),
    )


def _back(group: ScalingGroup, unmanaged: Unmanaged) -> Move:
    if group.template is None:
        return Move(group=group, skipped="it uses a launch configuration already")
    if not (made := unmanaged.templates.get(group.template.id)):
        return Move(group=group, skipped="`nodeyard migrate` did not make its launch template")
    source = made.configuration
    # The first version has whatever metadata options the migration copied from a node.
    first = unmanaged.versions.get(TemplateRef(made.id, "1"))
    data = _converted(group, source, unmanaged, first.data.get("MetadataOptions", {}) if first else {})
    if not (version := unmanaged.versions.get(group.template)):
        raise Refused(f"launch template {made.name} has no version {group.template.version}")
    gained = unlike(data, version.data) + (["MixedInstancesPolicy"] if group.distribution is not None else [])
    if gained:
        raise Refused(
            f"going back would lose what launch configuration {source} does not hold: {', '.join(gained)}",
            reason="NoWayBack",
        )
    found = differences.between(
        {"launchTemplate": f"{made.name}, version {version.number}"}, {"launchConfiguration": source}
    )
    repoint = Step(
        Change("update", "group", f"point {group.name} back at the launch configuration", tuple(found)),
        f"now launches from launch configuration {source}",
        _update(group, LaunchConfigurationName=source),
    )
    kept = Notice(f"launch template {made.name} is kept, and another `nodeyard migrate` uses it again")
    return Move(group=group, configuration=source, repoint=repoint, notices=(kept,))


def _update(group: ScalingGroup, **source: Any) -> Call:
    """Only the source is sent, so AWS changes nothing else."""
    return Call(operations.UPDATE_GROUP, {"AutoScalingGroupName": group.name, **source})


def _clean_up(moves: Sequence[Move], unmanaged: Unmanaged) -> Iterator[Deletion | Notice]:
    """Only the launch configurations that the chosen groups came from are deleted."""
    leaving = {move.group.name for move in moves if move.repoint}
    for name in sorted({move.configuration for move in moves} & unmanaged.configurations.keys()):
        users = {group.name for group in unmanaged.groups.values() if group.launch_configuration == name}
        if staying := users - leaving:
            yield Notice(f"launch configuration {name} is kept, since {some(sorted(staying))} still uses it")
            continue
        change = Change(
            "remove",
            f"launch configuration {name}",
            f"delete launch configuration {name}",
            details=("--revert needs it, and many accounts cannot create another",),
        )
        call = Call(operations.DELETE_LAUNCH_CONFIGURATION, {"LaunchConfigurationName": name})
        yield Deletion(name, Step(change, "deleted the launch configuration", call), frozenset(users))
