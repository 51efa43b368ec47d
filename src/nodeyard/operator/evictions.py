"""Emptying interrupted nodes. It asks nothing of AWS or of a spec, so no trouble with either can delay it."""

import logging
import threading
from collections.abc import Callable, Mapping

from nodeyard.engine.cluster_access import ClusterAccess
from nodeyard.errors import NodeyardError
from nodeyard.model.words import count
from nodeyard.model.workloads import Node, Pod
from nodeyard.operator import telemetry
from nodeyard.operator.leadership import Term
from nodeyard.state.annotations import Interruption
from nodeyard.threads import Threads

log = logging.getLogger(__name__)

_INTERVAL = 1.0  # A budget may let the next pod go at any moment.


class Evictions:
    """Cordons each node that it is given, and evicts its pods within their budgets until it is empty.

    The notice is an annotation on the Node, from which the next leader and the pool's passes go on.
    """

    def __init__(
        self, kubernetes: ClusterAccess, term: Term, threads: Threads, may_drain: Callable[[str], bool]
    ) -> None:
        """`may_drain` is asked with a pool's name."""
        self._kubernetes = kubernetes
        self._term = term
        self._threads = threads
        self._may_drain = may_drain
        self._due: dict[str, tuple[str, Interruption]] = {}  # By instance id, with the node's name.
        self._stopped = False
        self._alarm = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._run, name="evictions", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True

    def begin(self, notices: Mapping[str, Interruption], last_names: Mapping[str, str | None]) -> set[str]:
        """Both are by instance id. Returns the ids of those whose Node now holds the notice."""

        def begin_each(names: Mapping[str, str | None]) -> set[str]:
            named = [(key, name, notices[key]) for key, name in names.items() if name]
            nodes = self._threads.in_parallel(lambda each: self._begin(*each), named)
            return {node.instance_id for node in nodes if node}

        noted = begin_each(last_names)
        if others := notices.keys() - noted:  # Listing a large cluster is slow, so it comes second.
            nodes = self._kubernetes.use(lambda cluster: cluster.nodes())
            noted |= begin_each({key: nodes[key].name for key in others if key in nodes})
        return noted

    def _begin(self, instance_id: str, name: str, notice: Interruption) -> Node | None:
        if node := self._mark(instance_id, name, notice):
            self._due[instance_id] = name, notice
            self._alarm.set()
        return node

    def _mark(self, instance_id: str, name: str, notice: Interruption) -> Node | None:
        self._term.check()
        cordon = self._may_drain(notice.pool)
        return self._kubernetes.use(
            lambda cluster: cluster.interrupt(name, instance_id, notice, cordon=cordon)
        )

    def _run(self) -> None:
        has_resumed = False
        while self._term.holds() and not self._stopped:
            self._alarm.clear()
            try:
                self._evict_all()
                has_resumed = has_resumed or self._resume()
            except Exception as error:
                log.warning("%s", telemetry.as_failure(error))
            self._alarm.wait(_INTERVAL)

    def _resume(self) -> bool:
        """Take over the notices that earlier leaders have left on nodes."""
        for key, node in self._kubernetes.use(lambda cluster: cluster.nodes()).items():
            if node.interruption:
                self._due.setdefault(key, (node.name, node.interruption))
                self._alarm.set()
        return True

    def _evict_all(self) -> None:
        due = [(key, *each) for key, each in self._due.copy().items() if self._may_drain(each[1].pool)]
        # Pods are read after the cordon, so none can arrive later.
        nodes = list(filter(None, self._threads.in_parallel(lambda each: self._cordon(*each), due)))
        pods = self._kubernetes.use(lambda cluster: cluster.pods(node.name for node in nodes))
        moving = {node.name: [pod for pod in pods[node.name] if _has_to_move(pod, node)] for node in nodes}
        listed = [pod for each in moving.values() for pod in each]
        results = dict(zip(listed, self._threads.in_parallel(self._evict, listed), strict=True))
        for node in nodes:
            if evicted := sum(results[pod] for pod in moving[node.name]):
                with telemetry.about(pool=self._due[node.instance_id][1].pool):
                    log.info("evicted %s from %s", count(evicted, "pod"), node.name)
            if not moving[node.name]:
                del self._due[node.instance_id]

    def _cordon(self, instance_id: str, name: str, notice: Interruption) -> Node | None:
        try:
            node = self._mark(instance_id, name, notice)
        except NodeyardError as error:
            log.warning("%s", error)
            return None
        if node is None:
            del self._due[instance_id]
        return node if node and node.draining and node.cordoned else None

    def _evict(self, pod: Pod) -> bool:
        """A pod that cannot be evicted keeps no other on the node."""
        try:
            self._term.check()
            return self._kubernetes.use(lambda cluster: cluster.evict(pod))
        except NodeyardError as error:
            log.warning("%s", error)
            return False


def _has_to_move(pod: Pod, node: Node) -> bool:
    return pod.deleted_at is None and not pod.daemon_set and not pod.came_back_to(node)
