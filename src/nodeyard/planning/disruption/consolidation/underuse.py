"""Which nodes a pool with `autoscale` could do without. `shrinking.py` gives them back."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from nodeyard.model.questions import Nodes, WholeCluster
from nodeyard.model.scheduling import ClusterView
from nodeyard.model.workloads import Node
from nodeyard.planning.disruption.consolidation.savings import Savings
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.scheduling.supply import Offer
from nodeyard.scheduling.vacating import SpareRoom, movable, uncordoned
from nodeyard.spec import WorkerPoolSpec
from nodeyard.state.digest import digest
from nodeyard.state.underused import Underused

# A Job may count an eviction as its failure, and nothing is known of other controllers.
_RECREATING = ("Deployment ", "ReplicaSet ", "StatefulSet ", "ReplicationController ")
_TRIALS = 25  # A pass tries this many of the emptiest nodes, and as many of the others, in turn.
_TURN_SECONDS = 60


@dataclass(frozen=True)
class Finding:
    member: Member
    pods: int
    successors: Sequence[Offer] = ()


def name_of(member: Member) -> str:
    return member.node.name if member.node else ""


def record_of(member: Member) -> Underused:
    return (member.node and member.node.underused) or Underused()


def pods_digest(view: ClusterView, member: Member) -> str:
    return digest(sorted(pod.uid for pod in movable(view, name_of(member))), length=12)


def why_it_stays(view: ClusterView, member: Member) -> str | None:
    """What rules it out, however much room there is elsewhere."""
    node = member.node
    if node is None or node.name not in view.nodes or not member.available:
        return "it is not Ready, or someone else has cordoned it"
    if node.do_not_disrupt:
        return f"it has {node.do_not_disrupt}"
    if node.scale_down_disabled:
        return "it is marked as not to be scaled down"
    for pod in movable(view, node.name):
        if pod.do_not_disrupt or not pod.safe_to_evict:
            return f"pod {pod} is marked as not to be evicted"
        if not (pod.owner or "").startswith(_RECREATING):
            return f"pod {pod} might not be created again"
        if pod.shape.unknown:
            return f"it is unknown where pod {pod} fits ({pod.shape.unknown[0]})"
    return None


def is_finished(view: ClusterView, node: Node | None) -> bool:
    """Whether the node is drained, and has nothing left to wait for.

    It must not take pods again: it may have been terminated already, which EC2 is slow to list.
    """
    if not (node and node.draining) or node.awaited or node.do_not_disrupt:
        return False
    return all(pod.stays for pod in view.pods_by_node.get(node.name, ()))


def with_nodes_given_back(view: ClusterView, nodes: Iterable[Node]) -> ClusterView:
    """Consolidation lifts its cordon for a pod that fits nowhere else, so that pod needs no new node."""
    started = (each for each in nodes if each.draining and each.underused and each.underused.started)
    back = (
        each for each in started if not (each.interruption or each.found_cordoned or is_finished(view, each))
    )
    changed = {each.name: uncordoned(view.nodes[each.name]) for each in back if each.name in view.nodes}
    return replace(view, nodes={**view.nodes, **changed}) if changed else view


def spare_room(draft: Draft, own: Sequence[Member] = (), successors: Sequence[Member] = ()) -> SpareRoom:
    """The room that is left once pending pods and the pods of other leaving nodes have theirs.

    `own` are the nodes that this pool is giving back. Of two pools' consolidations, the later one yields.
    """
    view, nodes = draft.ask(WholeCluster()), draft.ask(Nodes()).values()
    names = set(map(name_of, own))
    rank = max((_rank(each.node) for each in own if each.node), default=None)

    def goes_first(node: Node) -> bool:
        started = node.underused and node.underused.started and (rank is None or _rank(node) < rank)
        return node.name not in names and bool(node.draining or node.interruption or started)

    leaving = sorted(node.name for node in nodes if goes_first(node) and node.name in view.nodes)
    # A rollout counts on its new nodes, and is about to take its old ones.
    spoken_for = {node.name for node in nodes if node.shielded or node.avoided}
    spare = SpareRoom(view, {*names, *leaving, *spoken_for.difference(map(name_of, successors))})
    for name in leaving:
        spare.make_way_for(name)
    return spare


def _rank(node: Node) -> tuple[bool, int, str]:
    return not node.draining, node.underused.started if node.underused else 0, node.name


def search(
    draft: Draft, spec: WorkerPoolSpec, members: Sequence[Member], savings: Savings, due: Collection[str]
) -> Iterator[Finding]:
    """Nodes that could all go together: empty ones, those whose pods fit elsewhere, and one to replace.

    `due` are the ids of those that have been underused for long enough.
    """
    view = draft.ask(WholeCluster())
    free = [each for each in members if not why_it_stays(view, each) and not _is_unsettled(draft, spec, each)]
    pods = {each.id: len(movable(view, name_of(each))) for each in free}
    empty = _in_order([each for each in free if not pods[each.id]], due)
    busy = _to_try([each for each in free if pods[each.id]], pods, due, draft.now)
    if not (empty or busy):
        return
    savings.need_prices()
    spare, staying = spare_room(draft), []
    above_minimum = sum(each.available for each in members) - spec.size.min
    for member in (*empty, *busy):
        if above_minimum > 0 and not spare.is_needed(name_of(member)) and spare.vacate(name_of(member)):
            above_minimum -= 1
            yield Finding(member, pods[member.id])
        else:
            staying.append(member)
    for member in staying:
        if not spare.is_needed(name_of(member)) and (successors := savings.cheaper(member, spare)):
            yield Finding(member, pods[member.id], successors)
            return


def _is_unsettled(draft: Draft, spec: WorkerPoolSpec, member: Member) -> bool:
    pods = draft.ask(WholeCluster()).pods_by_node
    # The pods that a new node was launched for may still be waiting for its agents or its devices.
    is_new = draft.now - member.instance.launched_at < spec.rollout.ready_timeout.seconds
    return (
        draft.now < record_of(member).not_before
        or (is_new and any(pod.unschedulable for pod in pods.get("", ())))
        or any(pod.terminating and not pod.stays for pod in pods.get(name_of(member), ()))
    )


def _to_try(
    members: Sequence[Member], pods: Mapping[str, int], due: Collection[str], now: float
) -> list[Member]:
    """A trial costs a look at every node, so a large pool is gone through over several passes."""
    ordered = sorted(members, key=lambda each: (pods[each.id], each.id))
    first, rest = ordered[:_TRIALS], ordered[_TRIALS:]
    start = int(now // _TURN_SECONDS) * _TRIALS % (len(rest) or 1)
    ripest = [each for each in rest if each.id in due][:_TRIALS]
    chosen = {each.id: each for each in (*first, *ripest, *[*rest[start:], *rest[:start]][:_TRIALS])}
    return _in_order(chosen.values(), due)


def _in_order(members: Iterable[Member], due: Collection[str]) -> list[Member]:
    """Those from a later fallback entry go first, so that what stays is what the spec prefers."""
    return sorted(members, key=lambda each: (-(each.entry or 0), each.id not in due))
