"""The plan: what differs, what can be done about it now, and what is waited for."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from nodeyard.errors import NodeyardError, RetryLater
from nodeyard.model.actions import Action
from nodeyard.model.cost import Cost, CostBasis, RunningCost
from nodeyard.model.disruption import Deferral, Phase, Turn
from nodeyard.model.facts import InstanceType
from nodeyard.model.growth import Growth
from nodeyard.model.memory import Memory
from nodeyard.model.resources import Instance, TemplateRef
from nodeyard.state.records import Hold

Verb = Literal["create", "update", "replace", "remove"]


@dataclass(frozen=True)
class RecentWrites:
    """Tags that this process has written on a Machines pool outside a pass. A read may not show them yet."""

    size: int | None = None
    marked_for_removal: frozenset[str] = frozenset()  # Instance ids.


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a run was asked to do, beyond the spec."""

    task: Literal["apply", "destroy", "detach", "hand-over", "renamed", "scale", "survey", "stopgap"] = (
        "apply"
    )
    prune: bool = False
    upgrade_images: bool = False
    allow_undrained: bool = False
    kubernetes: bool = True
    roll: bool = False
    ignore_schedule: bool = False  # `roll --now` waits for no window and no soak.
    paused: bool = False  # The WorkerPool has the annotation that pauses its rollouts.
    abort: bool = False  # Hold the pool at what ran before its rollout.
    past_updates: bool = False  # Whether to ask EKS how a node group's last update ended, which is costly.
    has_retried: bool = False  # An earlier process has lifted the hold for this `roll`, so a new one stays.
    releases: bool = False  # Whether to look up the image release of each node.
    rollback_to: int | None = None
    scale_to: int | None = None
    replace: frozenset[str] = frozenset()  # The ids of the instances that `replace` was asked for.
    began_at: float | None = None  # A command leaves the nodes that expire after this, so that it ends.
    began_deferred: bool = False  # The approved plan put the rollout off, so this run does not start it.
    manager: Literal["cli", "operator"] = "cli"
    written: RecentWrites = RecentWrites()
    successors: tuple[str, ...] = ()  # Pools that have to become usable before this one is destroyed.


@dataclass(frozen=True)
class Difference:
    field: str
    old: str | None
    new: str | None
    text: bool = False  # Best shown as a line-by-line diff.

    readable: tuple[str | None, str | None] | None = dataclasses.field(
        default=None, repr=False, compare=False
    )
    """Both values for people, such as with names beside ids. No approval covers it, nor a hash of `repr`."""

    @property
    def shown_old(self) -> str | None:
        return self.readable[0] if self.readable else self.old

    @property
    def shown_new(self) -> str | None:
        return self.readable[1] if self.readable else self.new


@dataclass(frozen=True)
class Change:
    """A difference between the spec and AWS: what a user approves."""

    verb: Verb
    subject: str  # Saved plans hold it, since approval goes by verb, subject and field.
    summary: str
    differences: tuple[Difference, ...] = ()
    details: tuple[str, ...] = ()
    nodes: int = 0  # How many it takes away.
    pods: int = 0  # How many it moves.
    undrained: bool = False  # AWS may remove nodes by itself
    instance_ids: tuple[str, ...] = ()  # Those that it takes away, as far as the choice is made.
    reason: str = ""  # Why they go.
    after_version: int | None = None  # Where it adds a launch template version: the newest one so far.

    dangers: tuple[str, ...] = ()
    """Those of its details that a reader must not miss, since workloads may suffer."""

    pods_blocked: int = 0
    """How many of its pods a disruption budget or an annotation keeps from moving now."""

    routine: bool = False
    """It follows from other work, as tagging a new node does, and needs no approval of its own."""

    shared: bool = False
    """Its subject belongs to the cluster. Each pool that needs it has an equal change, and one makes it."""

    headline: str = field(default="", compare=False)
    """How it moves the image, such as "Kubernetes 1.32 -> 1.33". Only a plan that is to be shown has it."""


@dataclass(frozen=True)
class Notice:
    """Worth knowing, and never counted as a change."""

    message: str
    warning: bool = False

    announced: bool = False
    """It may first come up in the middle of an apply, which then prints it."""

    event: str = ""
    """The reason of the Kubernetes event that the operator makes of it, when it first comes up."""

    standing: bool = False
    """It follows from a setting that is not changing. A plan for people leaves it out, and JSON has it."""

    danger: bool = False
    """It is a warning that a reader must not miss, since workloads will suffer."""


@dataclass(frozen=True)
class Step:
    change: Change
    text: str  # In the past tense, for the progress display.
    action: Action
    milestone: str = ""  # The reason of a Kubernetes event, where one is due.


@dataclass(frozen=True)
class Wait:
    reason: str
    seconds: float


@dataclass(frozen=True)
class NodeReport:
    instance: Instance
    group: str
    version: int | None
    node: str | None
    ready: bool
    draining: bool
    outdated: str | None
    entry: int | None  # Its index in the fallback list.
    marked_for_removal: str | None
    kubelet_version: str | None = None
    why_not_ready: str | None = None
    release: str | None = None  # Of its image, under `Options.releases`.
    image_kubernetes: str | None = None  # The version that its image is for, likewise.
    due: str | None = None  # Why it is replaced on its own: it is unhealthy, asked for, or expired.
    outdated_by: tuple[str, ...] = ()  # The causes in `outdated`, where that is too long for a table.


@dataclass(frozen=True)
class Scalable:
    """What an autoscaler needs to know of a Machines pool, beyond its nodes."""

    state_template_id: str  # Its tag holds the size.
    max_pods: tuple[tuple[InstanceType, int], ...]  # For each type that may be launched.
    zones: frozenset[str]
    unlisted: int  # Machines that are launched, and that EC2 does not list yet.
    ended: frozenset[str]  # The ids of those that it still lists as terminated.


@dataclass(frozen=True, kw_only=True)
class PoolPlan:
    cluster: str
    name: str
    type: str
    qualifier: str = ""  # Its TargetCluster's name, if the run has another pool of this cluster and name.
    earlier_name: str | None = None  # The steps also reach the pool that this one was renamed from.
    goal: str = ""  # A digest of the resolved spec, which the changes lead to.

    goal_before_release: str | None = None
    """The goal as it was before EKS chose an image release. For Windows, AWS does not name one beforehand."""

    changes: tuple[Change, ...] = ()
    notices: tuple[Notice, ...] = ()
    steps: tuple[Step, ...] = ()
    waits: tuple[Wait, ...] = ()

    error: NodeyardError | None = None
    """Why the pool could not be planned."""

    refusals: tuple[NodeyardError, ...] = ()
    """Why none of its changes may be made."""

    stalled: NodeyardError | None = None
    """Why waiting longer is unlikely to help."""

    fault: NodeyardError | None = None
    """What is wrong with the pool as it stands. It holds up no work, and counts once none is left."""

    unchecked: NodeyardError | None = None
    """Why Kubernetes could not say which of its nodes are Ready."""

    manager: str = ""  # The front that manages it now: cli or operator.
    hold: Hold | None = None  # The one that it carries now, even if this plan lifts it.
    held_back_by: str | None = None  # The pool whose canary has failed of the same change.
    template: TemplateRef | None = None
    target: int | None = None
    bounds: tuple[int, int] | None = None  # Its minimum and maximum size.
    requested_size: int | None = None  # The target is what `nodeyard scale` has asked for.
    nodes: tuple[NodeReport, ...] = ()
    drained: frozenset[str] = frozenset()  # Instances that are empty, and stay until their group goes.
    scalable: Scalable | None = None  # Only for a Machines pool that is not in a blue/green.
    growth: Growth | None = field(default=None, repr=False, compare=False)  # Only while pods are pending.
    phase: Phase | None = None  # None if the pool does not exist yet, is being removed, or is in error.
    deferral: Deferral | None = None  # Why nodes that are due are not replaced now.
    paused: bool = False
    aborted: bool = False  # It is held at what ran before a rollout that was aborted.
    changes_in: float = math.inf  # In how many seconds the mere passing of time gives it work.
    expires_at: float = math.inf  # Its rollout window closes then, so later steps need a new plan.
    turn: Turn = Turn.NOT_NEEDED
    irreversible: bool = False  # It is about to start an update that cannot be backed out.
    memory: Memory = field(default_factory=Memory, repr=False)

    cost_basis: CostBasis | None = field(default=None, repr=False, compare=False)
    running_cost: RunningCost | None = field(default=None, compare=False)
    cost: Cost | None = field(default=None, compare=False)
    """A pass leaves both costs out. They are added to a plan that is to be shown."""

    pods_unplaced: int | None = field(default=0, compare=False)
    """How many of its pods would fit on no node, or None if that is not known. A pass leaves it out."""

    @property
    def key(self) -> str:
        return f"{self.cluster}/{self.name}" + (f" ({self.qualifier})" if self.qualifier else "")

    @property
    def awaits_canary(self) -> bool:
        """Whether it has a rollout that can still fail its canary. A passing outage changes nothing."""
        if self.error:
            return isinstance(self.error, RetryLater) and self.memory.awaits_canary
        return self.memory.awaits_canary and not self.stalled

    @property
    def settled(self) -> bool:
        """Whether nothing is left to do, not even upkeep. Whether it is well is for its verdict to say."""
        return not (self.changes or self.steps or self.waits or self.error or self.refusals or self.stalled)


@dataclass(frozen=True)
class ClusterPlan:
    name: str
    region: str
    account: str
    pools: tuple[PoolPlan, ...]
    notices: tuple[Notice, ...] = ()
    prunes_every_pool: bool = False
    cost_note: Notice | None = field(default=None, compare=False)  # What is amiss with its prices.

    names: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What the ids in its changes stand for. Only a plan that is to be shown has them."""

    @cached_property
    def shared_changes(self) -> Mapping[Change, tuple[str, ...]]:
        """The changes that several pools have in common, each with the names of those pools."""
        users: dict[Change, tuple[str, ...]] = {}
        for pool in self.pools:
            for change in (each for each in pool.changes if each.shared):
                users[change] = (*users.get(change, ()), pool.name)
        return {change: names for change, names in users.items() if len(names) > 1}

    def own_changes(self, pool: PoolPlan) -> tuple[Change, ...]:
        return tuple(each for each in pool.changes if not (each.shared and each in self.shared_changes))

    @property
    def changes(self) -> tuple[Change, ...]:
        """A change that pools share is here once."""
        return (*self.shared_changes, *(each for pool in self.pools for each in self.own_changes(pool)))


@dataclass(frozen=True)
class Plan:
    clusters: tuple[ClusterPlan, ...]
    options: Options = field(default_factory=Options)

    @property
    def pools(self) -> tuple[PoolPlan, ...]:
        return tuple(pool for cluster in self.clusters for pool in cluster.pools)

    @property
    def changes(self) -> tuple[Change, ...]:
        return tuple(change for cluster in self.clusters for change in cluster.changes)

    @property
    def pods_unplaced(self) -> int | None:
        counts = [pool.pods_unplaced for pool in self.pools]
        return sum(filter(None, counts)) or (None if None in counts else 0)
