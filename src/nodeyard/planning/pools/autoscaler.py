"""What Cluster Autoscaler is told of a group through its tags, and what it assumes of any pool."""

from collections.abc import Collection

from nodeyard import template
from nodeyard.model.facts import InstanceType
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Pool
from nodeyard.state import labels as own
from nodeyard.state import tags
from nodeyard.state.tags import Tags
from nodeyard.template import capacity
from nodeyard.template.requirements import by_size

_HINT = tags.AUTOSCALER_HINT
_OWN_TAGS = 10  # Room for the tags under `nodeyard:`, some of which exist only during a rollout.
_OWN_LABEL_HINTS = tuple(f"{_HINT}/label/{key}" for key in own.KEYS)
_CAPACITY_HINTS = frozenset(
    {
        f"{_HINT}/resources/ephemeral-storage",
        f"{_HINT}/resources/{capacity.WINDOWS_ADDRESSES}",
        f"{_HINT}/label/{capacity.OS_LABEL}",
        f"{_HINT}/label/{capacity.WINDOWS_BUILD_LABEL}",
        *_OWN_LABEL_HINTS,
    }
)


def discovery_tags(pool: Pool) -> dict[str, str]:
    """Cluster Autoscaler finds a group by these."""
    return {f"{tags.AUTOSCALER}/enabled": "true", f"{tags.AUTOSCALER}/{pool.cluster_name}": "owned"}


def hint_tags(pool: Pool) -> dict[str, str]:
    """These tell Cluster Autoscaler which labels and taints the nodes of an empty group would have."""
    labels = {f"{_HINT}/label/{key}": value for key, value in pool.spec.labels.items()}
    return labels | {f"{_HINT}/taint/{each.key}": f"{each.value}:{each.effect}" for each in pool.spec.taints}


def with_capacity_hints(draft: Draft, desired: Desired, wanted: Tags, present: Tags) -> dict[str, str]:
    """Add the hints that no field of the spec asks for. They yield to anyone else's, and to the tag limit."""
    pool, ours = desired.pool, tags.set_by_nodeyard(present)
    of_capacity = _capacity_hints(desired)
    for offered in (of_capacity | _own_label_hints(desired, present), of_capacity):
        hints = {
            key: value for key, value in offered.items() if key in ours or present.get(key, value) == value
        }
        keys = {*hints, *wanted, *pool.tags, *(present.keys() - ours)}
        if sum(not key.startswith(("aws:", tags.PREFIX)) for key in keys) + _OWN_TAGS <= tags.MAX_TAGS:
            return {**hints, **wanted}
    if pool.spec.size.desired is None and not pool.spec.size.min:
        draft.warn(
            "the group has no room for the tags that tell Cluster Autoscaler of its disk and operating "
            "system, so pods that ask for those do not scale it up from zero; remove some tags or labels"
        )
    return dict(wanted)


def are_capacity_hints(keys: Collection[str]) -> bool:
    return bool(keys) and _CAPACITY_HINTS.issuperset(keys)


def how_types_differ(desired: Desired) -> str | None:
    """None if they match, as the autoscaler assumes."""
    sizes = {each.name: _size(each) for each in _types(desired)}
    if len(set(sizes.values())) < 2:
        return None
    if desired.pool.requirements:
        kinds = sorted(_types(desired), key=by_size)
        return f"its types range from {_size(kinds[0])} to {_size(kinds[-1])}"
    return ", ".join(f"{name} has {size}" for name, size in sizes.items())


def _own_label_hints(desired: Desired, present: Tags) -> dict[str, str]:
    """Only those that every new node is sure to get, or a pod could have nodes launched for it in vain."""
    if desired.as_is or desired.hold or desired.pinned:  # The group does not launch what the spec says.
        kept = tags.set_by_nodeyard(present)
        return {key: present[key] for key in _OWN_LABEL_HINTS if key in kept and key in present}
    if not (desired.pool.capabilities.run_by_eks or desired.main.unlabelled):
        return {}
    return {f"{_HINT}/label/{key}": value for key, value in template.own_labels(desired.pool).items()}


def _capacity_hints(desired: Desired) -> dict[str, str]:
    """The autoscaler takes these amounts as allocatable, so each is the least that any type leaves."""
    pool = desired.pool
    amounts = {"ephemeral-storage": f"{capacity.allocatable_disk_mib(pool)}Mi"}
    offered = [capacity.windows_resources(pool, each) for each in _types(desired)]
    amounts |= {name: str(min(each[name] for each in offered)) for name in offered[0]}
    labels = {f"{_HINT}/label/{key}": value for key, value in capacity.windows_labels(pool).items()}
    return labels | {f"{_HINT}/resources/{name}": amount for name, amount in amounts.items()}


def _types(desired: Desired) -> list[InstanceType]:
    kinds = [kind for each in desired.templates for kind in each.variant.instance_types]
    launched = set(desired.pool.resolved_types)
    return [kind for kind in kinds if kind.name in launched or not launched]


def _size(kind: InstanceType) -> str:
    devices = f" with {kind.accelerator_count} x {kind.accelerator}" if kind.accelerator else ""
    return f"{kind.vcpus} vCPUs and {kind.memory_mib / 1024:g} GiB{devices}"
