"""A pool's instances, each judged: is it Ready, and is it what the spec asks for?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from nodeyard.errors import KubernetesError
from nodeyard.model.plan import NodeReport
from nodeyard.model.questions import Nodes
from nodeyard.model.resources import Group, Instance
from nodeyard.model.workloads import Node
from nodeyard.planning import differences
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template.versions import launches_alike
from nodeyard.planning.resolve.desired import Blueprint, Desired
from nodeyard.planning.resolve.images import version_at


@dataclass(frozen=True)
class Member:
    instance: Instance
    group: Group
    node: Node | None
    ready: bool
    outdated: str | None = None
    entry: int | None = None

    def __str__(self) -> str:
        return f"{self.node.name} ({self.instance.id})" if self.node else self.instance.id

    @property
    def id(self) -> str:
        return self.instance.id

    @property
    def draining(self) -> bool:
        return self.node is not None and self.node.draining

    @property
    def available(self) -> bool:
        """Whether pods can move to it. nodeyard's own cordon does not count, since each pass may lift it."""
        return self.ready and not (self.node and self.node.cordoned and not self.node.draining)

    @property
    def doomed(self) -> str | None:
        """Why it has to go now, whatever is Ready."""
        stopped = (
            self.instance.state in ("stopping", "stopped") and not self.group.capabilities.uses_auto_scaling
        )
        return self.instance.stored.marked_for_removal or ("stopped" if stopped else None)

    def report(self) -> NodeReport:
        node = self.node.name if self.node else None
        source = self.group.source_of(self.instance)
        version = source.number if source else None
        return NodeReport(
            self.instance,
            self.group.name,
            version,
            node,
            self.ready,
            self.draining,
            self.outdated,
            self.entry,
        )


def nodes(draft: Draft) -> Mapping[str, Node] | KubernetesError | None:
    """The cluster's nodes, or why they cannot be read, or None under --no-kubernetes."""
    if not draft.options.kubernetes:
        return None
    try:
        return draft.ask(Nodes())
    except KubernetesError as error:
        return error


def of(draft: Draft, group: Group) -> list[Member]:
    known = nodes(draft) if group.live else None
    if isinstance(known, KubernetesError):
        draft.warn(f"running instances count as Ready, since Kubernetes cannot be asked: {known}")
    found = []
    for instance in group.live:
        node, joined = None, True
        if isinstance(known, Mapping):
            # A name is too weak to prove that an instance has joined, but enough to have it drained.
            node = known.get(instance.id) or known.get(instance.host_name)
            joined = node is not None and node.ready and node.instance_id == instance.id
        found.append(Member(instance, group, node, ready=joined and instance.state == "running"))
    return found


def entry_of(desired: Desired, instance: Instance) -> int | None:
    """The index of the fallback entry that an instance came from."""
    for index, entry in enumerate(desired.pool.spec.fallback):
        if (entry.instance_type, entry.capacity_type == "Spot") == (instance.type, instance.spot):
            return index
    return None


def why_outdated(draft: Draft, desired: Desired, instance: Instance) -> str | None:
    if instance.launch_configuration:
        return f"launched from launch configuration {instance.launch_configuration}"
    misplaced = None if desired.hold else _why_misplaced(desired, instance)
    return _why_other_version(draft, desired.blueprint_for(instance.type), instance) or misplaced


def why_version_differs(
    draft: Draft, blueprint: Blueprint, instance_or_group: Instance | Group
) -> str | None:
    ref, wanted = instance_or_group.template, blueprint.ref
    if ref is None:
        return "not launched from the pool's launch template"
    if ref == wanted or (ref.id == wanted.id and (ref.number or 0) in blueprint.alike):
        return None
    if all(own.id != ref.id for own in draft.state.templates):
        return f"launched from another launch template ({ref.id})"
    version = version_at(draft, ref)
    if version is None:
        return f"launched from version {ref.version}, which is deleted"
    if launches_alike(version, blueprint):
        return None
    found = differences.in_launch_data(version.data, blueprint.data, with_tags=False)
    return f"version {version.number} differs in {differences.summarise(found) or 'its settings'}"


def _why_other_version(draft: Draft, blueprint: Blueprint, instance: Instance) -> str | None:
    unknown = instance.template is None and not instance.listed
    return None if unknown else why_version_differs(draft, blueprint, instance)


def _why_misplaced(desired: Desired, instance: Instance) -> str | None:
    if not instance.listed:
        return None
    market = "spot" if instance.spot else "on-demand"
    if instance.type not in desired.pool.instance_types:
        return f"the spec no longer lists {instance.type}"
    if desired.pool.spec.fallback:
        if entry_of(desired, instance) is None:
            return f"the spec no longer lists {instance.type} {market}"
    elif (desired.market[1] == 100) if instance.spot else (desired.market == (0, 0)):
        return f"the spec no longer allows {market}"
    if instance.subnet_id not in desired.subnet_ids:
        return f"the spec no longer selects {instance.subnet_id}"
    return None


def reasons(members: Sequence[Member]) -> tuple[str, ...]:
    """Each reason why these are outdated, with how many it holds for."""
    found = [member.outdated for member in members if member.outdated]
    return tuple(f"{reason} ({found.count(reason)})" for reason in dict.fromkeys(found))
