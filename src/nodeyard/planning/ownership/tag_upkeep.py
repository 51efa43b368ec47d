"""Bringing the tags of a pool's resources into line with its spec. Other people's tags stay."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from nodeyard.errors import SpecError
from nodeyard.model.plan import Difference
from nodeyard.model.resources import Group, Instance
from nodeyard.model.words import count
from nodeyard.planning import tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools import autoscaler
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve.desired import Desired, default_tags, node_tags
from nodeyard.planning.tagging import WantedTags
from nodeyard.spec import Pool
from nodeyard.state import tags
from nodeyard.state.tags import Tags


def reconcile_resources(draft: Draft, desired: Desired, active: Driver[Any] | None) -> None:
    """The templates, and the active group."""
    common = tagging.for_resource(draft, desired.pool)
    templates = [WantedTags(own, f"launch template {own.name}", common) for own in draft.state.templates]
    for wanted in (*templates, *(active.wanted_tags(desired) if active else ())):
        _reconcile(draft, desired.pool, wanted, active.group if active else None)


def _reconcile(draft: Draft, pool: Pool, wanted: WantedTags, active: Group | None) -> None:
    resource, noun = wanted.resource, wanted.noun
    add, remove = _delta(resource.tags, wanted.tags)
    if isinstance(resource, Group):
        add |= {
            key: wanted.tags[key]
            for key in wanted.propagated
            if key in wanted.tags and key not in resource.propagated
        }
    if not add and not remove:
        return
    total = sum(not key.startswith("aws:") for key in {*resource.tags, *add} - remove)
    if total > tags.MAX_TAGS:
        message = f"{noun} would carry {total} tags, other people's included; AWS allows {tags.MAX_TAGS}"
        raise SpecError(pool.problem("tags", message, "remove some"))
    found = _differences(resource.tags, add, remove)
    if autoscaler.are_capacity_hints({*add, *remove} - {tags.KEYS}):
        change = draft.upkeep("tags", "update the tags that describe the nodes to Cluster Autoscaler")
    else:
        change = draft.change("update", "tags", f"tag {noun}", found, routine=True)
    inherited = _inherited(draft, pool, active) if active and resource is (active.backing or active) else {}
    if any(remove & keys for keys in inherited.values()):
        return  # Only this group's record shows that they are nodeyard's, so its instances lose them first.
    tagging.write(draft, change, resource, add, remove, propagated=wanted.propagated, text=f"tagged {noun}")


def reconcile_instances(
    draft: Draft, desired: Desired, active: Driver[Any], standing_by: Sequence[Driver[Any]]
) -> None:
    """Volumes and interfaces are not read. They are tagged whenever their instance needs it.

    `standing_by` are the groups that the policy keeps in service beside the active one.
    """
    pool = desired.pool
    # Their instances may be from an adopted template, and then they have never had the cluster's own tag.
    membership = tags.kubernetes_cluster(pool.cluster_name)
    others = (each for driver in standing_by for each in driver.group.live)
    everyone = [
        *((each, desired.adopted) for each in active.group.live),
        *((each, membership not in each.tags) for each in others),
    ]
    wanted = {adopted: tags.with_keys(node_tags(pool, adopted=adopted)) for adopted in (False, True)}
    defaults = default_tags(pool)
    due: defaultdict[tuple[bool, frozenset[str]], list[Instance]] = defaultdict(list)
    found: dict[Difference, None] = {}  # Instances may have different old values, and each is shown.
    inherited = _inherited(draft, pool, active.group)
    for instance, adopted in everyone:
        add, remove = _delta(instance.tags, wanted[adopted])
        remove |= inherited.get(instance.id, set())
        if not (instance.listed and instance.state == "running"):
            if inherited.get(instance.id):
                draft.wait(f"{instance.id} to start, so that its tags can be changed")
        elif add or remove:
            due[adopted, frozenset(remove)].append(instance)
            add |= {key: defaults[key] for key in remove & defaults.keys()}
            found |= dict.fromkeys(_differences(instance.tags, add, remove))
    if not due:
        return
    details = ("tags alone replace no node", *active.instance_tag_details)
    summary = f"tag {count(sum(map(len, due.values())), 'instance')}, with volumes and interfaces"
    change = draft.change("update", "tags", summary, found, details=details, routine=True)
    for (adopted, gone), instances in due.items():
        restored = {key: defaults[key] for key in gone & defaults.keys()}
        tagging.write_instances(draft, change, instances, wanted[adopted] | restored, gone - restored.keys())


def _inherited(draft: Draft, pool: Pool, group: Group) -> dict[str, set[str]]:
    """By instance: the keys that have left the spec, and that it got from its group with no record of them.

    An instance's record comes from its launch template version, which may be older than the group's tags.
    """
    giver, defaults = group.backing or group, default_tags(pool)
    dropped = (tags.set_by_nodeyard(giver.tags) & giver.propagated) - node_tags(pool).keys()
    found = {}
    for instance in group.live if dropped else ():
        if instance.state in ("pending", "running"):
            has = instance.tags
            if not instance.listed:
                has = _launch_tags(draft, group, instance) | {key: giver.tags[key] for key in dropped}
            carried = {key for key in dropped & has.keys() if has[key] != defaults.get(key)}
            found[instance.id] = carried - tags.set_by_nodeyard(has)
    return found


def _launch_tags(draft: Draft, group: Group, instance: Instance) -> dict[str, str]:
    version = draft.version_at(group.source_of(instance))
    return {
        tag["Key"]: tag.get("Value", "")
        for each in (version.data.get("TagSpecifications", ()) if version else ())
        if each["ResourceType"] == "instance"
        for tag in each.get("Tags", ())
    }


def _delta(observed: Tags, wanted: Tags) -> tuple[dict[str, str], set[str]]:
    add = {key: value for key, value in wanted.items() if observed.get(key) != value}
    return add, (tags.set_by_nodeyard(observed) - wanted.keys() if tags.KEYS in add else set())


def _differences(observed: Tags, add: Tags, remove: Collection[str]) -> list[Difference]:
    return [
        Difference(f"tags.{key}", observed.get(key), add.get(key))
        for key in sorted({*add, *remove} - {tags.KEYS})
        if observed.get(key) != add.get(key)
    ]
