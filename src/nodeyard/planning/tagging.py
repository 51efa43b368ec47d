"""Writing tags, which each AWS service does in its own way."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from nodeyard.model import operations
from nodeyard.model.batching import batches
from nodeyard.model.plan import Change
from nodeyard.model.resources import Group, Instance, LaunchTemplate, NodeGroup
from nodeyard.model.words import count
from nodeyard.planning.draft import Draft
from nodeyard.spec import Pool
from nodeyard.state import tags
from nodeyard.state.stored import Stored
from nodeyard.state.tags import Tags

Resource = LaunchTemplate | Group

_GROUP_TAGS_A_CALL = 25
_INSTANCES_A_CALL = 100  # With their volumes and interfaces, that is well within EC2's 1,000 ids.


@dataclass(frozen=True)
class WantedTags:
    resource: Resource
    noun: str
    tags: Tags
    propagated: Collection[str] = ()  # The keys that a group gives to its new instances.


def resources(groups: Iterable[Group]) -> list[Group]:
    """The AWS resources that hold these groups' tags. A backing group comes before its node group."""
    real = (group for group in groups if group.capabilities.uses_auto_scaling)
    return [each for group in real for each in (group.backing, group) if each]


def manager(draft: Draft) -> str:
    """Who manages the pool now: the CLI or the operator."""
    found = (each.stored.manager for each in draft.state.resources)
    return next(filter(None, found), draft.options.manager)


def for_resource(draft: Draft, pool: Pool, more: Tags | None = None) -> dict[str, str]:
    own = {**(more or {}), **pool.tags, **tags.ownership(pool.cluster_name, pool.name)}
    if pool.spec.deletion_protection:
        own |= Stored(deletion_protection="true").encode()
    return tags.with_keys(own) | _manager_tag(manager(draft))


@lru_cache(maxsize=8)  # Every pass asks for it twice for each pool.
def _manager_tag(name: str) -> dict[str, str]:
    return Stored(manager=name).encode()


def group_tag_list(group: str, wanted: Tags, propagated: Collection[str]) -> list[dict[str, object]]:
    return [
        {
            **tag,
            "ResourceId": group,
            "ResourceType": "auto-scaling-group",
            "PropagateAtLaunch": tag["Key"] in propagated,
        }
        for tag in tags.as_list(wanted)
    ]


def write(
    draft: Draft,
    change: Change,
    resource: Resource,
    add: Tags | None = None,
    remove: Collection[str] = (),
    *,
    propagated: Collection[str] = (),
    text: str = "",
) -> None:
    """Removal comes first, so that the record of nodeyard's keys changes last."""
    add, keys = add or {}, sorted(remove)
    match resource:
        case LaunchTemplate():
            _write_ec2(draft, change, [resource.id], add, keys, text)
        case NodeGroup():
            _write_eks(draft, change, resource.arn, add, keys, text)
        case _:
            _write_auto_scaling(draft, change, resource.name, add, keys, propagated, text)


def write_instances(
    draft: Draft, change: Change, instances: Sequence[Instance], add: Tags, remove: Collection[str]
) -> None:
    for batch in batches(instances, _INSTANCES_A_CALL):
        ids = [each for instance in batch for each in (*instance.attachments, instance.id)]
        _write_ec2(
            draft, change, ids, add, sorted(remove), f"changed the tags of {count(len(batch), 'instance')}"
        )


def _write_ec2(draft: Draft, change: Change, ids: list[str], add: Tags, remove: list[str], text: str) -> None:
    if remove:
        keys = [{"Key": key} for key in remove]
        draft.call(change, "" if add else text, operations.DELETE_TAGS, Resources=ids, Tags=keys)
    if add:
        draft.call(change, text, operations.CREATE_TAGS, Resources=ids, Tags=tags.as_list(add))


def _write_eks(draft: Draft, change: Change, arn: str, add: Tags, remove: list[str], text: str) -> None:
    if remove:
        draft.call(change, "" if add else text, operations.UNTAG_NODEGROUP, resourceArn=arn, tagKeys=remove)
    if add:
        draft.call(change, text, operations.TAG_NODEGROUP, resourceArn=arn, tags=dict(add))


def _write_auto_scaling(
    draft: Draft,
    change: Change,
    group: str,
    add: Tags,
    remove: list[str],
    propagated: Collection[str],
    text: str,
) -> None:
    gone = [{"Key": key, "ResourceId": group, "ResourceType": "auto-scaling-group"} for key in remove]
    new = sorted(group_tag_list(group, add, propagated), key=lambda tag: tag["Key"] == tags.KEYS)
    calls = [
        (operation, batch)
        for operation, items in ((operations.UNTAG_GROUP, gone), (operations.TAG_GROUP, new))
        for batch in batches(items, _GROUP_TAGS_A_CALL)
    ]
    for index, (operation, items) in enumerate(calls, 1):
        draft.call(change, text if index == len(calls) else "", operation, Tags=items)
