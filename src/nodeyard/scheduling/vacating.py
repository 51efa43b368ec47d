"""Whether the pods of a node fit on the others. Room that one answer counts on is gone for the next."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

from nodeyard.model.scheduling import CPU, MEMORY, ClusterView, NodeShape, PodShape, ShapedPod
from nodeyard.model.well_known import CORDON
from nodeyard.scheduling.cluster import Cluster, Placement
from nodeyard.scheduling.filters import room

Pods = Mapping[PodShape, int]


def movable(view: ClusterView, name: str) -> list[ShapedPod]:
    """The pods that would need another node."""
    return [pod for pod in view.pods_by_node.get(name, ()) if not (pod.stays or pod.terminating)]


def uncordoned(node: NodeShape) -> NodeShape:
    return replace(node, taints=tuple(each for each in node.taints if each != CORDON))


class SpareRoom:
    """The nodes in `closed` take no pods. Pending pods are given their room at once.

    A vacated node stays in the model, since a spread still counts it while its pods move.
    """

    def __init__(self, view: ClusterView, closed: Collection[str] = ()) -> None:
        self._view = view
        self._cluster = cluster = Cluster.of(view)
        takers = (name for name, node in view.nodes.items() if node.ready and name not in closed)
        # The scheduler prefers empty nodes too.
        by_cpu = sorted(takers, key=lambda name: (-cluster.free(name).get(CPU, 0), name))
        self._open = {name: cluster.free(name).get(CPU, 0) for name in by_cpu}
        self._roomy: dict[PodShape, list[str]] = {}
        self._promised: set[str] = set()
        self._homeless = Counter[PodShape]()
        pending = (pod.shape for pod in movable(view, "") if not pod.shape.unknown)
        self._claim(Counter(pending))

    def make_way_for(self, name: str) -> None:
        """This node goes whatever happens, so its pods take what room there is."""
        self._open.pop(name, None)
        self._claim(self._lift(name))

    def is_needed(self, name: str) -> bool:
        """Whether pods from elsewhere count on it, or have nowhere else to go."""
        node = uncordoned(self._view.nodes[name])
        return name in self._promised or any(self._cluster.fit(each, node).pods for each in self._homeless)

    def vacate(self, name: str) -> bool:
        """If all its pods fit elsewhere, they get that room, and the node takes no more."""
        if not self.can_vacate(name):
            return False
        self.make_way_for(name)
        return True

    def can_vacate(self, name: str, successor: NodeShape | None = None) -> bool:
        """The scheduler takes pods in any order, so they have to fit with the small ones first too."""
        shapes = dict.fromkeys(pod.shape for pod in movable(self._view, name))
        if successor is None and not all(self._takers(shape, name) for shape in shapes):
            return False
        return not any(self._left_over(name, successor, small_first=each) for each in (False, True))

    def left_over(self, name: str) -> Pods:
        """Those of its pods that no other node has room for."""
        return self._left_over(name, None, small_first=False)

    def _left_over(self, name: str, successor: NodeShape | None, *, small_first: bool) -> Pods:
        pods = self._lift(name)
        if successor:
            self._cluster.add_node(successor)
        first = [successor.name] if successor else []
        placed, left = self._place(pods, first, name, small_first=small_first)
        for each in placed:
            self._cluster.unplace(*each)
        if successor:
            self._cluster.remove_node(successor.name)
        for shape, number in pods.items():
            self._cluster.place(shape, name, number)
        return left

    def _lift(self, name: str) -> Pods:
        pods = Counter(pod.shape for pod in movable(self._view, name))
        for shape, number in pods.items():
            self._cluster.unplace(shape, name, number)
        return pods

    def _claim(self, pods: Pods) -> None:
        placed, left = self._place(pods)
        self._promised.update(each.node for each in placed)
        self._homeless.update(left)

    def _place(
        self, pods: Pods, first: Sequence[str] = (), besides: str = "", *, small_first: bool = False
    ) -> tuple[list[Placement], Pods]:
        placed, left = [], Counter[PodShape]()
        for shape in _in_order(pods, small_first=small_first):
            found = self._cluster.schedule(shape, pods[shape], [*first, *self._takers(shape, besides)])
            placed += found
            left[shape] = pods[shape] - sum(each.pods for each in found)
        return placed, +left

    def _takers(self, shape: PodShape, besides: str) -> list[str]:
        """Room only shrinks, so a node that lacks it once is not looked at again."""
        if shape not in self._roomy:
            cpu = dict(shape.requests).get(CPU, 0)
            likely = takewhile(lambda name: not cpu or self._open[name] >= cpu, self._open)
            self._roomy[shape] = [name for name in likely if room(shape, self._cluster.free(name)).pods]
        return [name for name in self._roomy[shape] if name != besides and name in self._open]


def _in_order(shapes: Iterable[PodShape], *, small_first: bool) -> list[PodShape]:
    """Pods that follow others come last either way."""

    def size(shape: PodShape) -> tuple[int, int]:
        requests = dict(shape.requests)
        return requests.get(CPU, 0), requests.get(MEMORY, 0)

    return sorted(sorted(shapes, key=size, reverse=not small_first), key=lambda shape: bool(shape.affinity))
