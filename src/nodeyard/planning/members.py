"""A group's instances, each with its Node."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from nodeyard.errors import KubernetesError
from nodeyard.model.plan import NodeReport
from nodeyard.model.questions import LaunchAttemptsOf, Nodes, PodsOn
from nodeyard.model.resources import Group, Instance
from nodeyard.model.words import count, some
from nodeyard.model.workloads import Node, Pod
from nodeyard.planning import blocks
from nodeyard.planning.draft import Draft
from nodeyard.state.records import Succession
from nodeyard.state.stored import SCALED_DOWN


@dataclass(frozen=True)
class Member:
    instance: Instance
    group: Group
    node: Node | None
    ready: bool
    outdated: str | None = None
    entry: int | None = None

    protection: str | None = None
    """Why it should go last, such as an annotation on one of its pods."""

    unusable: str | None = None
    """Why it does not count as Ready, although its Node is."""

    reclaimed: str | None = None
    """Why AWS is about to take it, where no notice has to say so."""

    due: str | None = None
    """Why it is replaced on its own, whether or not it is outdated."""

    outdated_by: tuple[str, ...] = ()
    """The causes in `outdated`, where that is too long for a table."""

    requested: bool = False

    unhealthy_since: float | None = None
    """It is set only on a member that is being repaired."""

    def __str__(self) -> str:
        return f"{self.node.name} ({self.instance.id})" if self.node else self.instance.id

    @property
    def id(self) -> str:
        return self.instance.id

    @property
    def zone(self) -> str:
        return self.instance.zone

    @property
    def has_volumes(self) -> bool:
        """Whether it has pods that can move only within its zone."""
        return self.node is not None and bool(self.node.volumes_attached)

    @property
    def draining(self) -> bool:
        return self.node is not None and self.node.draining

    @property
    def drained_by_choice(self) -> bool:
        """Whether it shows that a planned drain has begun. An interruption's cordon does not."""
        return self.draining and not self.interrupted

    @property
    def unhealthy(self) -> bool:
        return self.unhealthy_since is not None

    @property
    def given_up_for_dead(self) -> bool:
        """Whether it is being repaired and its kubelet is silent, so that no pod will be seen to stop."""
        return self.unhealthy and self.node is not None and self.node.unreachable

    @property
    def shielded(self) -> bool:
        return self.node is not None and self.node.shielded

    @property
    def avoided(self) -> bool:
        return self.node is not None and self.node.avoided

    @property
    def available(self) -> bool:
        """Whether pods can move to it. nodeyard's own cordon does not count, since each pass may lift it."""
        node = self.node
        return self.ready and not (node and node.cordoned and (node.found_cordoned or not node.draining))

    @property
    def marked_for_removal(self) -> str | None:
        """Why it has to go now, without waiting for a successor."""
        stopped = (
            self.instance.state in ("stopping", "stopped") and not self.group.capabilities.uses_auto_scaling
        )
        if self.node and self.node.interruption and self.node.instance_id == self.id:
            return self.node.interruption.cause
        return self.reclaimed or self.instance.stored.marked_for_removal or ("stopped" if stopped else None)

    @property
    def interrupted(self) -> bool:
        return self.marked_for_removal not in (None, SCALED_DOWN)

    @property
    def why_not_ready(self) -> str | None:
        if self.ready:
            return None
        if self.instance.state != "running":
            return f"the instance is {self.instance.state}"
        if why := self.unusable or self.reclaimed:
            return why
        if not self.node or self.node.instance_id != self.id:
            return "it has not joined the cluster, or its Node was deleted"
        return self.node.why_not_ready or "its Node gives no reason"

    def report(self) -> NodeReport:
        node = self.node.name if self.node else None
        source = self.group.shown_source_of(self.instance)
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
            self.marked_for_removal,
            kubelet_version=self.node.kubelet_version if self.node else None,
            why_not_ready=self.why_not_ready,
            due=self.due,
            outdated_by=self.outdated_by,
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
    """Those that count towards the group's size."""
    return [
        replace(each, reclaimed="capacity block ending")
        if blocks.is_ending(draft, each.instance.capacity_block)
        else each
        for each in _with_nodes(draft, group, _since_in_service(draft, group))
    ]


def terminating(draft: Draft, group: Group) -> list[Member]:
    """Those that a lifecycle hook holds. They may still run pods, but take no new ones."""
    found = _with_nodes(draft, group, group.held)
    return [replace(each, ready=False, reclaimed="Auto Scaling is terminating it") for each in found]


def _since_in_service(draft: Draft, group: Group) -> Sequence[Instance]:
    """One that was kept running in a warm pool has an old launch time, and would seem late at once."""
    if not (group.live and group.stored.warm_pool and group.warm_pool and group.warm_pool.state == "Running"):
        return group.live
    entered = {
        each.instance_id: each.at for each in draft.ask(LaunchAttemptsOf((group.backing or group).name))
    }
    return [replace(each, launched_at=max(each.launched_at, entered.get(each.id, 0))) for each in group.live]


def _with_nodes(draft: Draft, group: Group, instances: Sequence[Instance]) -> list[Member]:
    known = nodes(draft) if instances else None
    if isinstance(known, KubernetesError):
        draft.unchecked = known
        draft.warn(f"readiness was not checked, so running instances count as Ready: {known}", announced=True)
    found = []
    for instance in instances:
        node, joined = None, True
        if isinstance(known, Mapping):
            # A name is too weak to prove that an instance has joined, but enough to have it drained.
            node = known.get(instance.id) or known.get(instance.host_name)
            joined = node is not None and node.ready and node.instance_id == instance.id
        found.append(Member(instance, group, node, ready=joined and instance.state == "running"))
    return found


def need_pods(draft: Draft, members: Sequence[Member]) -> None:
    draft.snapshot.need(*(PodsOn(member.node.name) for member in members if member.node))


def pods_on(draft: Draft, member: Member) -> tuple[Pod, ...]:
    return draft.ask(PodsOn(member.node.name)) if member.node else ()


def has_workloads(draft: Draft, member: Member) -> bool:
    """Whether it has any pod but those of DaemonSets."""
    return not all(pod.daemon_set for pod in pods_on(draft, member))


def any_proven(members: Iterable[Member]) -> bool:
    """Whether a node that is up to date works, so that the rollout needs no canary."""
    return any(each.ready and not each.outdated for each in members)


def beyond(members: Sequence[Member], target: int) -> list[Member]:
    """The newest members, as many as the pool has too many. During a replacement, they are the successors."""
    named = {each.id for found in successors(members).values() for each in found}
    return sorted(members, key=lambda each: (each.id in named, each.instance.launched_at, each.id))[target:]


def succession(instances: Sequence[Instance]) -> dict[str, list[Instance]]:
    """By the id of one of these instances: the others that were launched to take its place."""
    found: dict[str, list[Instance]] = {}
    if successors := [
        (each.succeeds.suffix, each) for each in instances if each.succeeds and not each.stored.kept
    ]:
        ids = {Succession.to(each.id).suffix: each.id for each in instances}
        for suffix, each in successors:
            if suffix in ids:
                found.setdefault(ids[suffix], []).append(each)
    return found


def successors(members: Sequence[Member]) -> dict[str, list[Member]]:
    """The same, of members. Only those of a pool with `autoscale` name their predecessors."""
    by_id = {each.id: each for each in members}
    pairs = succession([each.instance for each in members])
    return {old: [by_id[each.id] for each in found] for old, found in pairs.items()}


def per_zone(members: Iterable[Member]) -> Counter[str]:
    return Counter(member.zone for member in members)


def reasons(members: Sequence[Member]) -> tuple[str, ...]:
    """Each reason why these are outdated, with how many nodes it holds for unless that is all of them."""
    found = Counter(member.outdated for member in members if member.outdated)
    return tuple(
        reason if number == len(members) else f"{count(number, 'node')}: {reason}"
        for reason, number in found.items()
    )


def why_unusable(members: Sequence[Member]) -> str:
    """A remark to follow "not Ready", with what nodeyard or the Nodes themselves have found wrong."""
    quotes = (each.node.why_not_ready for each in members if each.node and each.node.why_not_ready)
    found = dict.fromkeys(member.unusable for member in members if member.unusable)
    found |= dict.fromkeys(f"its Node says: {quote}" for quote in quotes)
    return f" ({some(found, 3)})" if found else ""
