"""A Kubernetes cluster in memory: kubelets, controllers, a scheduler, and the rules of eviction."""

import itertools
import math
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from random import Random

from nodeyard.sandbox import CannotJoin, admit
from tests.simulation.workloads import NodeView, Workload

ZONES = ("us-east-1a", "us-east-1b", "us-east-1c")
_CPUS = {"large": 2, "xlarge": 4}
_JOIN_SECONDS = (3, 15)
_PULL_SECONDS = 1  # a bound pod is Pending for this long
_DETACH_SECONDS = 8
_NODE_LINGERS = 5  # after its instance has gone


def is_consolidated(node):
    return '"started"' in node.annotations.get("nodeyard.dev/underused", "")


def cpus_of(machine):
    return _CPUS[machine.instance_type.partition(".")[2]]


@dataclass(eq=False)
class Node:
    name: str
    zone: str
    cpus: float
    instance_id: str | None = None  # a spare node has none
    labels: dict = field(default_factory=dict)
    taints: list = field(default_factory=list)
    annotations: dict = field(default_factory=dict)
    cordoned: bool = False
    user_data: bytes = b""
    given: tuple = ({}, [])  # the labels and taints that its kubelet, or EKS, last gave it
    serving_at_cordon: dict = field(default_factory=dict)
    resources: set = field(default_factory=set)
    volumes: dict = field(default_factory=dict)  # when each attached one is detached, by its pod's name
    deleted_at: float = math.inf
    silent_since: float | None = None

    @property
    def ready(self):
        return self.deleted_at == math.inf and self.silent_since is None


@dataclass(eq=False)
class Pod:
    name: str
    uid: str
    workload: Workload
    created_at: float
    node: Node | None = None
    bound_at: float = math.inf
    deleted_at: float = math.inf  # the end of its grace period

    @property
    def terminating(self):
        return self.deleted_at < math.inf


class MemoryCluster:
    """It moves on only in `sync` and `reconcile`. Budgets are always current, unlike the controller's."""

    def __init__(self, sandbox, clock, seed):
        self._sandbox, self.clock, self._seed = sandbox, clock, seed
        self._usable_groups = sandbox.groups_let_in("demo")
        self.nodes = {}  # by name
        self.pods = {}  # by name
        self.budgets = {}
        self.workloads = {}
        self.harm = []  # what evictions have done to workloads, until a rule reports it
        self.served = []  # what `serving` gave after each pod was deleted
        self.moves = Counter()  # how many pods of each workload have been evicted or deleted
        self.dead = {}  # when each instance lost its kubelet or its Node, by its id
        self.joins_fail = False
        self._volumes = {}  # the zone of each StatefulSet pod's volume
        self._joins_at = {}  # by instance id
        self._admitted = {}  # the machine that each verdict was for, and the verdict
        self._serial = itertools.count(1)

    def deploy(self, workload):
        self.workloads[workload.name] = workload
        if workload.kind == "Pod":
            self._fill(workload, [f"{workload.name}-{index}" for index in range(workload.replicas)])
        self.reconcile()

    def scale(self, workload):
        """Gives a Deployment these replicas. Pods with no node go first, and then the newest."""
        self.workloads[workload.name] = workload
        active = [
            pod for pod in self.pods.values() if pod.workload.name == workload.name and not pod.terminating
        ]
        for pod in sorted(active, key=lambda each: (not each.node, each.created_at))[workload.replicas :]:
            pod.deleted_at = self.clock.now() + workload.grace_seconds * bool(pod.node)
        self.reconcile()

    def protect(self, budget):
        self.budgets[budget.name] = budget

    def add_spare_nodes(self):
        """Room for every pod, outside AWS. The scheduler uses it last."""
        for zone in ZONES:
            self.nodes.setdefault(f"spare-{zone}", Node(f"spare-{zone}", zone, math.inf))
        self.reconcile()

    def remove_spare_nodes(self):
        self._delete_nodes([node for node in self.nodes.values() if not node.instance_id])
        self.reconcile()

    def kill(self, instance_id, *, delete_node=False):
        """Its instance goes on running, so AWS sees nothing wrong."""
        self.dead[instance_id] = self.clock.now()
        for node in [each for each in self.nodes.values() if each.instance_id == instance_id]:
            node.silent_since = self.clock.now()
            self._delete_nodes([node] * delete_node)
        self.reconcile()

    def revive(self, instance_id):
        """As a restart of its kubelet would."""
        del self.dead[instance_id]
        for node in self.nodes.values():
            if node.instance_id == instance_id:
                node.silent_since = None

    def view(self):
        """The nodes, by instance id."""
        movable = [pod for pod in self.pods.values() if pod.node and pod.workload.kind != "DaemonSet"]
        return {
            node.instance_id: NodeView(
                node.ready,
                node.cordoned,
                node.labels,
                node.annotations,
                tuple(pod.name for pod in movable if pod.node is node),
                len(node.volumes) * node.ready,
                any(self.phase(pod) == "Running" for pod in movable if pod.node is node),
                tuple(each.key for each in node.taints),
            )
            for node in self.nodes.values()
            if node.instance_id
        }

    def margins(self):
        """For each budget, its healthy pods less those that it wants."""
        return {name: self.healthy(each) - self.wanted(each) for name, each in self.budgets.items()}

    def unschedulable(self):
        return [pod.name for pod in self.pods.values() if not pod.node]

    def demand(self):
        """The CPUs of each pending pod, and the zone of its volume."""
        return [(self.pods[name].workload.cpus, self._volumes.get(name)) for name in self.unschedulable()]

    def phase(self, pod):
        return "Running" if self.clock.now() >= pod.bound_at + _PULL_SECONDS else "Pending"

    def is_ready(self, pod):
        return self.clock.now() >= self._ready_at(pod) and pod.node.ready

    def serving(self):
        """How many Ready pods each workload has."""
        ready = (pod for pod in self.pods.values() if self.is_ready(pod) and not pod.terminating)
        return Counter(pod.workload.name for pod in ready)

    def _ready_at(self, pod):
        failing = pod.node and pod.workload.fails_on and pod.workload.fails_on.encode() in pod.node.user_data
        return math.inf if failing else pod.bound_at + _PULL_SECONDS + pod.workload.start_seconds

    def healthy(self, budget):
        covered = (pod for pod in self.pods.values() if pod.workload.name == budget.app)
        return sum(self.is_ready(pod) and not pod.terminating for pod in covered)

    def wanted(self, budget):
        if budget.max_unavailable is None:
            return budget.min_available
        return max(0, self.workloads[budget.app].replicas - budget.max_unavailable)

    def may_evict(self, pod):
        """The API server's decision. It is not kube/budgets.py's prediction, which it is there to test."""
        covering = [each for each in self.budgets.values() if each.app == pod.workload.name]
        if not covering or pod.terminating or self.phase(pod) == "Pending":
            return True
        if len(covering) > 1:
            return False
        budget = covering[0]
        healthy, wanted = self.healthy(budget), self.wanted(budget)
        if not self.is_ready(pod) and (budget.always_allow_unhealthy or healthy >= wanted > 0):
            return True
        return healthy > wanted

    def evict(self, pod):
        node, name = pod.node, pod.workload.name
        replaced = any(taint.key == "nodeyard.dev/outdated" for taint in node.taints)
        replaced |= is_consolidated(node)
        last = self.is_ready(pod) and not pod.terminating and self.serving()[name] == 1
        if replaced and last and min(node.serving_at_cordon.get(name, 0), self.workloads[name].replicas) > 1:
            self.harm.append(f"{name} lost its last Ready replica")
        if any("do-not-disrupt" in key for key, _ in pod.workload.annotations):
            self.harm.append(f"{pod.name} was not to be disrupted")
        if "node.kubernetes.io/exclude-from-external-load-balancers" not in node.labels:
            self.harm.append(f"{node.name} was still behind load balancers")
        self.delete(pod)

    def delete(self, pod):
        self.moves[pod.workload.name] += not pod.terminating
        pod.deleted_at = min(pod.deleted_at, self.clock.now() + pod.workload.grace_seconds * bool(pod.node))
        self.served.append(self.serving())
        self.reconcile()

    def next_change(self):
        objects = (*self.nodes.values(), *self.pods.values())
        agents = (
            self._ready_at(pod) for pod in self.pods.values() if pod.workload.lifts or pod.workload.offers
        )
        detached = (until for node in self.nodes.values() for until in node.volumes.values())
        times = (*self._joins_at.values(), *(each.deleted_at for each in objects), *agents, *detached)
        now = self.clock.now()
        return min((each for each in times if each > now), default=math.inf)

    def sync(self, machines):
        """Plays every kubelet. `machines` are the live instances, by id."""
        now = self.clock.now()
        registered = {node.instance_id: node for node in self.nodes.values() if node.instance_id}
        for instance_id, node in registered.items():
            if instance_id not in machines and node.deleted_at == math.inf:
                node.deleted_at = now + _NODE_LINGERS
        for machine in machines.values():
            if machine.id not in self._joins_at:
                delay = Random(f"{self._seed} {machine.id}").uniform(*_JOIN_SECONDS)
                self._joins_at[machine.id] = now + delay
            if machine.id in self.dead or (self.joins_fail and machine.id not in registered):
                continue
            if now >= self._joins_at[machine.id] and (settings := self._admit(machine)):
                node = registered.get(machine.id) or self._register(machine)
                _update(node, *settings)
        self._delete_nodes([node for node in self.nodes.values() if node.deleted_at <= now])
        self.reconcile()

    def reconcile(self):
        """Plays the controllers and the scheduler."""
        now = self.clock.now()
        # Only a live kubelet confirms that a pod has gone.
        self._drop(lambda pod: pod.deleted_at <= now and (not pod.node or pod.node.ready))
        for workload in self.workloads.values():
            self._control(workload)
        for pod in self.pods.values():
            if not pod.node and (node := self._choose_node(pod)):
                self._bind(pod, node)
            if (pod.workload.lifts or pod.workload.offers) and self.is_ready(pod):
                pod.node.taints = [each for each in pod.node.taints if each.key != pod.workload.lifts]
                pod.node.resources |= {pod.workload.offers} - {None}
        for node in self.nodes.values():
            node.volumes = {name: until for name, until in node.volumes.items() if until > now}

    def _admit(self, machine):
        if self._admitted.get(machine.id, (None,))[0] != machine:
            try:
                verdict = admit(machine, "demo", self._usable_groups) if machine.state == "running" else None
            except CannotJoin:
                verdict = None
            self._admitted[machine.id] = (machine, verdict)
        return self._admitted[machine.id][1]

    def _register(self, machine):
        cpus = cpus_of(machine)
        self.nodes[machine.private_dns] = Node(
            machine.private_dns, machine.zone, cpus, machine.id, user_data=machine.user_data
        )
        return self.nodes[machine.private_dns]

    def _delete_nodes(self, nodes):
        for node in nodes:
            del self.nodes[node.name]
            self._drop(lambda pod, node=node: pod.node is node)

    def _drop(self, gone):
        for pod in filter(gone, self.pods.values()):
            if pod.node and pod.name in pod.node.volumes:
                pod.node.volumes[pod.name] = self.clock.now() + _DETACH_SECONDS
        self.pods = {name: pod for name, pod in self.pods.items() if not gone(pod)}

    def _control(self, workload):
        name = workload.name
        if workload.kind == "Deployment":
            active = sum(pod.workload.name == name and not pod.terminating for pod in self.pods.values())
            self._fill(workload, [f"{name}-{next(self._serial)}" for _ in range(workload.replicas - active)])
        elif workload.kind == "StatefulSet":
            self._fill(workload, [f"{name}-{index}" for index in range(workload.replicas)])
        elif workload.kind == "DaemonSet":
            for node in filter(partial(_selects, workload), self.nodes.values()):
                for pod in self._fill(workload, [f"{name}-{node.name}"]):
                    self._bind(pod, node)

    def _fill(self, workload, names):
        """Creates those of these pods that do not exist."""
        missing = [name for name in names if name not in self.pods]
        for name in missing:
            self.pods[name] = Pod(name, f"uid-{next(self._serial)}", workload, self.clock.now())
        return [self.pods[name] for name in missing]

    def _choose_node(self, pod):
        """The emptiest that fits. A PreferNoSchedule taint puts a node behind those without one."""
        used = Counter()
        for other in self.pods.values():
            used[other.node] += other.workload.cpus

        def effects(node):
            return {taint.effect for taint in node.taints if taint.key not in pod.workload.tolerates}

        fitting = [
            node
            for node in self.nodes.values()
            if node.ready
            and not node.cordoned
            and _selects(pod.workload, node)
            and used[node] + pod.workload.cpus <= node.cpus
            and self._volumes.get(pod.name, node.zone) == node.zone
            and effects(node) <= {"PreferNoSchedule"}
        ]
        return min(
            fitting, key=lambda node: (not node.instance_id, bool(effects(node)), used[node]), default=None
        )

    def _bind(self, pod, node):
        pod.node, pod.bound_at = node, self.clock.now()
        if pod.workload.kind == "StatefulSet":
            self._volumes[pod.name] = node.zone
            node.volumes[pod.name] = math.inf


def _selects(workload, node):
    return dict(workload.selects).items() <= node.labels.items()


def _update(node, labels, taints):
    """Only changes are applied, so what others have added or lifted stays so."""
    old_labels, old_taints = node.given
    changed = {key: value for key, value in labels.items() if old_labels.get(key) != value}
    dropped = old_labels.keys() - labels.keys()
    node.labels = {key: value for key, value in node.labels.items() if key not in dropped} | changed
    kept = [each for each in node.taints if each in taints or each not in old_taints]
    node.taints, node.given = kept + [each for each in taints if each not in old_taints], (labels, taints)
