"""Waiting for the workloads that a replacement has disturbed, so that they keep serving.

Before a node's pods are evicted, it is annotated with how many Ready pods each of their workloads has. Until
they have that many again, no other node is cordoned and this one is kept, so backing out is an uncordon. As
the record is on a Node, a rerun waits for the same thing.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from nodeyard.errors import KubernetesError, Unfinished
from nodeyard.model.actions import Evict
from nodeyard.model.memory import Timer
from nodeyard.model.questions import WorkloadNamed
from nodeyard.model.words import some
from nodeyard.model.workloads import Pod, Workload
from nodeyard.planning import members as membership
from nodeyard.planning.draft import SLOW, SOON, Draft
from nodeyard.planning.members import Member
from nodeyard.spec import Duration
from nodeyard.state.annotations import AWAITED_WORKLOADS, AwaitedWorkloads
from nodeyard.state.digest import digest


class Recovery:
    """The records on one group's nodes, compared with the workloads as they are now."""

    def __init__(self, draft: Draft, members: Sequence[Member], timeout: Duration) -> None:
        self._draft = draft
        self._members = members
        self._timeout = timeout
        records = ((each.id, each.node.awaited) for each in members if each.node)
        self._records = {key: record for key, record in records if record}
        _need(draft, (name for record in self._records.values() for name in record.ready))
        found = ((key, self._short_of(record)) for key, record in self._records.items())
        self._short = {key: short for key, short in found if short}

    def is_awaited(self, member: Member | None = None) -> bool:
        """Whether a workload that this member's drain has disturbed, or any member's, has yet to recover."""
        return member.id in self._short if member else bool(self._short)

    def is_superseded(self, member: Member) -> bool:
        """Whether the spec was edited after its drain, so that another kind of successor may help."""
        return member.id in self._records and self._records[member.id].intent != self._draft.intent

    def lets_drain(self, member: Member) -> bool:
        """While a workload is short, no serving node is cordoned, unless an abandoned rollout launched it."""
        records = (self._records[key] for key in self._short)
        abandoned = all(
            each.intent != self._draft.intent and each.replacing != _origin(member) for each in records
        )
        return abandoned or member.draining or not member.available

    def records(self, evicting: Sequence[Member], leaving: Collection[str]) -> dict[str, AwaitedWorkloads]:
        """The record that each node should have after this pass. `leaving` are about to be terminated."""
        records = {key: self._records[key] for key in self._short}
        membership.need_pods(self._draft, evicting)
        disturbed = [(member, _workload_keys(self._draft, member)) for member in evicting]
        _need(self._draft, (name for _, names in disturbed for name in names))
        for member, names in disturbed:
            ready = {each.key: len(each.ready) for each in map(self._workload, names) if each.desired}
            earlier = self._records.get(member.id) or AwaitedWorkloads(
                self._draft.intent, {}, _origin(member)
            )
            if ready or earlier.ready:
                records[member.id] = replace(earlier, ready={**ready, **earlier.ready})
        inherited = [records[key] for key in sorted(leaving) if key in self._short]
        if inherited and (heir := self._heir(leaving)):
            inherited += [records[heir]] if heir in records else []
            records[heir] = replace(inherited[0], ready=_merged(each.ready for each in inherited))
        return records

    def wait(self, evicting: Sequence[Member]) -> None:
        """Wait for the workloads of each drained node. The time-out runs from when that node is empty."""
        still_evicting = {member.id for member in evicting}
        for member in self._members:
            if member.id not in self._short or member.id in still_evicting or member.node is None:
                continue
            waited, what = self._draft.timer(Timer.WORKLOADS, member.id), some(self._short[member.id], 3)
            self._draft.wait(f"workloads to recover: {what}", min(max(SOON, waited / 3), SLOW))
            if waited > self._timeout.seconds:
                message = (
                    f"stopped, as pods that were moved are not Ready after {self._timeout}: {what}; "
                    "mend that or revert the spec, or to go on regardless, run "
                    f"`kubectl annotate node {member.node.name} {AWAITED_WORKLOADS}-`"
                )
                self._draft.mark_stalled(Unfinished(message, reason="WorkloadsNotReady"))

    def is_overdue(self) -> bool:
        """Whether a time-out has passed by the time of a cordon, which any process can read."""
        nodes = (each.node for each in self._members if each.node and each.id in self._short)
        cordons = (node.draining_since for node in nodes if node.draining_since)
        return any(self._draft.now - since > self._timeout.seconds for since in cordons)

    def _short_of(self, record: AwaitedWorkloads) -> list[str]:
        found = ((self._workload(name), earlier) for name, earlier in record.ready.items())
        return [
            _shortfall(each, earlier)
            for each, earlier in found
            if len(each.ready) < min(earlier, each.desired)
        ]

    def _workload(self, key: str) -> Workload:
        workload = self._draft.ask(WorkloadNamed(key))
        if workload.desired_is_guessed:
            self._draft.warn(
                "the size of each workload is guessed from its pods; "
                "grant `list` on deployments, replicasets and statefulsets",
                announced=True,
            )
        return workload

    def _heir(self, leaving: Collection[str]) -> str | None:
        """The node that keeps the record of one that cannot wait. The newest is the last to go."""
        others = [each for each in self._members if each.node and each.id not in leaving]
        heir = max(
            others, key=lambda each: (not each.draining, each.instance.launched_at, each.id), default=None
        )
        return heir.id if heir else None


def why_kept(draft: Draft, member: Member, pods: Sequence[Pod]) -> dict[Pod, str]:
    """The pods that a replacement may not evict yet, each with the reason."""
    record = member.node.awaited if member.node else None
    kept, evicted = {}, _evicted_by_removals(draft)
    _need(draft, (pod.workload for pod in pods if pod.workload))
    for pod in pods:
        if not pod.workload or not (workload := draft.ask(WorkloadNamed(pod.workload))).desired:
            continue
        # The cordon and the record have to be on the node first. An inherited record comes with no cordon.
        if not (member.draining and record and pod.workload in record.ready):
            kept[pod] = "it is being cordoned"
            continue
        earlier = record.ready[pod.workload]
        # A size that is guessed from the pods shrinks with each eviction whose replacement is not created.
        several = workload.desired > 1 or (workload.desired_is_guessed and earlier > 1)
        if several and pod.name == _last_replica(draft, workload, evicted):
            kept[pod] = (
                f"pod {pod} stays until another replica is Ready: {_shortfall(workload, workload.desired)}"
            )
    return kept


def _evicted_by_removals(draft: Draft) -> set[tuple[str | None, str]]:
    """The pods, with their workloads, that this pass evicts for a scale-in.

    A scale-in evicts in the same pass as it cordons, so its node does not show as draining yet.
    """
    actions = (step.action for step in draft.steps if step.change.verb == "remove")
    return {(pod.workload, pod.name) for each in actions if isinstance(each, Evict) for pod in each.pods}


def _last_replica(draft: Draft, workload: Workload, evicted: set[tuple[str | None, str]]) -> str | None:
    """If all its Ready pods are on draining nodes, the one that stays. Every pool picks the same one."""
    nodes = membership.nodes(draft)
    if nodes is None or isinstance(nodes, KubernetesError):
        return None
    draining = {node.name for node in nodes.values() if node.draining}
    ready = {name: node for name, node in workload.ready.items() if (workload.key, name) not in evicted}
    return min(ready, default=None) if draining.issuperset(ready.values()) else None


def _shortfall(workload: Workload, earlier: int) -> str:
    text = f"{workload.key} has {len(workload.ready)} of {min(earlier, workload.desired)} Ready"
    return f"{text} ({workload.trouble})" if workload.trouble else text


def _workload_keys(draft: Draft, member: Member) -> list[str]:
    return sorted(
        {pod.workload for pod in membership.pods_on(draft, member) if pod.workload and pod.deleted_at is None}
    )


def _origin(member: Member) -> str:
    source = member.instance.template
    return digest(source and [source.id, source.version], member.instance.type, length=8)


def _merged(records: Iterable[Mapping[str, int]]) -> dict[str, int]:
    """The highest count of each workload, which is the one from before the first eviction."""
    return dict(sorted(pair for record in records for pair in record.items()))


def _need(draft: Draft, keys: Iterable[str]) -> None:
    draft.snapshot.need(*map(WorkloadNamed, keys))
