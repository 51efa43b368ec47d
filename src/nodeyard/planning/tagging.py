"""Tags: which each resource should carry, and how each service writes them. Other people's tags stay."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from nodeyard.errors import SpecError
from nodeyard.model import operations
from nodeyard.model.batching import batches
from nodeyard.model.plan import Change, Difference
from nodeyard.model.resources import Group, Instance, LaunchTemplate, NodeGroup, ScalingGroup
from nodeyard.model.words import count
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve.desired import Desired, default_tags, node_tags
from nodeyard.spec import Pool
from nodeyard.state import tags
from nodeyard.state.stored import Stored
from nodeyard.state.tags import Tags

Resource = LaunchTemplate | ScalingGroup | NodeGroup

_AUTOSCALER = "k8s.io/cluster-autoscaler"
_MAX_KEY = 128
_GROUP_TAGS_A_CALL = 25
_INSTANCES_A_CALL = 100  # with their volumes and interfaces, well inside EC2's 1,000 ids


def resources(groups: Iterable[Group]) -> list[ScalingGroup | NodeGroup]:
    """What holds the tags of these groups. A backing group comes before its node group."""
    found = (each for group in groups for each in (getattr(group, "backing", None), group))
    return [each for each in found if isinstance(each, ScalingGroup | NodeGroup)]


def manager(draft: Draft) -> str:
    """Who manages the pool now: the CLI or the operator."""
    found = (each.stored.manager for each in draft.state.resources)
    return next(filter(None, found), draft.options.manager)


def for_resource(draft: Draft, pool: Pool, more: Tags | None = None) -> dict[str, str]:
    own = {**(more or {}), **pool.tags, **tags.ownership(pool.cluster_name, pool.name)}
    return tags.with_keys(own) | Stored(manager=manager(draft)).encode()


def for_scaling_group(draft: Draft, desired: Desired, *, backing: bool = False) -> dict[str, str]:
    pool = desired.pool
    if desired.adopted:
        return for_resource(draft, pool)  # discovery tags would hand an adopted group to the autoscaler
    hints = {f"{_AUTOSCALER}/node-template/label/{key}": value for key, value in pool.spec.labels.items()}
    hints |= {
        f"{_AUTOSCALER}/node-template/taint/{each.key}": f"{each.value}:{each.effect}"
        for each in pool.spec.taints
    }
    if backing:
        # EKS adds the discovery tags. Hints that do not fit are no loss: the autoscaler can ask EKS.
        fit = len(hints) + len(pool.tags) <= tags.MAX_TAGS - 16
        return for_resource(
            draft, pool, {key: value for key, value in hints.items() if fit and len(key) <= _MAX_KEY}
        )
    discovery = {f"{_AUTOSCALER}/enabled": "true", f"{_AUTOSCALER}/{pool.cluster_name}": "owned"}
    return for_resource(draft, pool, hints | discovery | node_tags(pool))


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
    if isinstance(resource, LaunchTemplate):
        _write_ec2(draft, change, [resource.id], add, keys, text)
    elif isinstance(resource, NodeGroup):
        if keys:
            draft.call(
                change,
                "" if add else text,
                operations.UNTAG_NODEGROUP,
                resourceArn=resource.arn,
                tagKeys=keys,
            )
        if add:
            draft.call(change, text, operations.TAG_NODEGROUP, resourceArn=resource.arn, tags=dict(add))
    else:
        gone = [
            {"Key": key, "ResourceId": resource.name, "ResourceType": "auto-scaling-group"} for key in keys
        ]
        new = sorted(group_tag_list(resource.name, add, propagated), key=lambda tag: tag["Key"] == tags.KEYS)
        calls = [
            (operation, batch)
            for operation, items in ((operations.UNTAG_GROUP, gone), (operations.TAG_GROUP, new))
            for batch in batches(items, _GROUP_TAGS_A_CALL)
        ]
        for index, (operation, items) in enumerate(calls, 1):
            draft.call(change, text if index == len(calls) else "", operation, Tags=items)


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


def reconcile_resources(draft: Draft, desired: Desired, home: Group | None) -> None:
    """The templates, and the group that stays."""
    pool = desired.pool
    for own in draft.state.templates:
        _reconcile(draft, pool, own, f"launch template {own.name}", for_resource(draft, pool))
    propagated = node_tags(pool, adopted=desired.adopted).keys()
    if isinstance(home, ScalingGroup):
        wanted = for_scaling_group(draft, desired)
        _reconcile(draft, pool, home, f"Auto Scaling group {home.name}", wanted, propagated)
    elif isinstance(home, NodeGroup):
        _reconcile(draft, pool, home, f"node group {home.name}", for_resource(draft, pool))
        if home.backing and home.state != "creating":
            wanted = for_scaling_group(draft, desired, backing=True)
            _reconcile(draft, pool, home.backing, "the backing Auto Scaling group", wanted, propagated)


def _reconcile(
    draft: Draft, pool: Pool, resource: Resource, noun: str, wanted: Tags, propagated: Collection[str] = ()
) -> None:
    add, remove = _delta(resource.tags, wanted)
    if isinstance(resource, ScalingGroup):
        add |= {key: wanted[key] for key in propagated if key in wanted and key not in resource.propagated}
    if not add and not remove:
        return
    total = sum(not key.startswith("aws:") for key in {*resource.tags, *add} - remove)
    if total > tags.MAX_TAGS:
        message = f"{noun} would carry {total} tags, other people's included; AWS allows {tags.MAX_TAGS}"
        raise SpecError(pool.problem("tags", message, "remove some"))
    change = draft.change(
        "update", "tags", f"tag {noun}", _differences(resource.tags, add, remove), routine=True
    )
    write(draft, change, resource, add, remove, propagated=propagated, text=f"tagged {noun}")


def reconcile_instances(draft: Draft, desired: Desired, home: Group) -> None:
    """Volumes are not read: they are tagged with their instance, whose record shows if that is due."""
    wanted = tags.with_keys(node_tags(desired.pool, adopted=desired.adopted))
    defaults = default_tags(desired.pool)
    due: defaultdict[frozenset[str], list[Instance]] = defaultdict(list)
    found: dict[str, Difference] = {}
    for instance in home.live:
        add, remove = _delta(instance.tags, wanted)
        if instance.listed and instance.state == "running" and (add or remove):
            due[frozenset(remove)].append(instance)
            add |= {key: defaults[key] for key in remove & defaults.keys()}
            found |= {each.field: each for each in _differences(instance.tags, add, remove)}
    if not due:
        return
    details = ["tags alone replace no node"]
    if isinstance(home, NodeGroup):
        details.append("later nodes get them from the backing group, and their volumes at the next apply")
    summary = f"tag {count(sum(map(len, due.values())), 'instance')}, with volumes and interfaces"
    change = draft.change("update", "tags", summary, found.values(), details=tuple(details), routine=True)
    for gone, instances in due.items():
        restored = {key: defaults[key] for key in gone & defaults.keys()}
        write_instances(draft, change, instances, wanted | restored, gone - restored.keys())


def _delta(observed: Tags, wanted: Tags) -> tuple[dict[str, str], set[str]]:
    add = {key: value for key, value in wanted.items() if observed.get(key) != value}
    return add, (tags.set_by_nodeyard(observed) - wanted.keys() if tags.KEYS in add else set())


def _differences(observed: Tags, add: Tags, remove: Collection[str]) -> list[Difference]:
    return [
        Difference(f"tags.{key}", observed.get(key), add.get(key))
        for key in sorted({*add, *remove} - {tags.KEYS})
        if observed.get(key) != add.get(key)
    ]
