"""A spec with its references followed. This is the only form that other layers see."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from nodeyard.errors import Problem, SpecError
from nodeyard.spec.canonical import canonical_json
from nodeyard.spec.cluster import TargetClusterSpec
from nodeyard.spec.node import Family, NodeTemplateSpec, family_of
from nodeyard.spec.places import Origin, did_you_mean, shorten
from nodeyard.spec.pool import PoolType, Taint, WorkerPoolSpec
from nodeyard.spec.pool_types import POOL_TYPES, Capabilities
from nodeyard.spec.requirements import InstanceRequirements


@dataclass(frozen=True)
class Pool:
    """A WorkerPool with its cluster's settings and its whole node template."""

    name: str
    cluster_name: str
    cluster: TargetClusterSpec
    spec: WorkerPoolSpec
    node: NodeTemplateSpec
    """`templateRef` with `template` laid over it. Read this, never `spec.template`."""
    sourced_user_data: bytes | None = field(default=None, repr=False)
    """The content of `userDataFrom`, which may be secret. Loading reads a file; the engine, a Secret."""
    origin: Origin = field(default=Origin(), repr=False, compare=False)
    shared: NodeTemplateSpec | None = field(default=None, repr=False)
    """The NodeTemplate that `templateRef` names, as other pools have it too."""
    earlier: tuple["Pool", ...] = field(default=(), repr=False)
    """The pools that `rollout.after` names, apart from any that is not valid."""
    goes_first: bool = False
    """Another pool's `rollout.after` names it."""
    resolved_types: tuple[str, ...] = field(default=(), repr=False)
    """What a pool with requirements launches. Planning works it out, so it is no part of any digest."""

    @cached_property
    def canonical(self) -> tuple[str, str]:
        """Its spec and its node template, as digests take them."""
        return canonical_json(self.spec), canonical_json(self.node)

    @cached_property
    def renderings(self) -> dict[str, Any]:
        """Where `template.render` keeps its last result for each variant, so that it goes with the pool."""
        return {}

    @property
    def names(self) -> tuple[str, ...]:
        """Those that its resources may carry in AWS."""
        return (self.name, self.spec.renamed_from) if self.spec.renamed_from else (self.name,)

    @property
    def type(self) -> PoolType:
        return self.spec.type

    @property
    def capabilities(self) -> Capabilities:
        return POOL_TYPES[self.type]

    @property
    def instance_types(self) -> tuple[str, ...]:
        return self.resolved_types or self.named_types

    @property
    def named_types(self) -> tuple[str, ...]:
        listed = self.spec.instance_types or [entry.instance_type for entry in self.spec.fallback]
        return tuple(dict.fromkeys(filter(None, listed)))

    @cached_property
    def requirements(self) -> dict[str, InstanceRequirements]:
        """Each set of instance requirements, by its path in the spec."""
        found = {"instanceRequirements": self.spec.instance_requirements} | {
            f"fallback[{index}].instanceRequirements": entry.instance_requirements
            for index, entry in enumerate(self.spec.fallback)
        }
        return {path: each for path, each in found.items() if each is not None}

    @property
    def taint_fields(self) -> dict[str, Taint]:
        """Every taint that a node registers with, by its path in the spec."""
        lists = {"taints": self.spec.taints, "startupTaints": self.spec.startup_taints}
        return {
            f"{name}[{index}]": taint for name, taints in lists.items() for index, taint in enumerate(taints)
        }

    @property
    def all_taints(self) -> tuple[Taint, ...]:
        return self.spec.taints + self.spec.startup_taints

    @property
    def tags(self) -> dict[str, str]:
        return {**self.cluster.tags, **self.spec.tags}

    @property
    def kubernetes_version(self) -> str | None:
        return self.spec.kubernetes_version or self.cluster.kubernetes_version

    @property
    def family(self) -> Family:
        ami = self.node.ami
        return ami.family or (family_of(ami.type) if ami.type else "AL2023")

    @property
    def is_windows(self) -> bool:
        return self.family.startswith("Windows")

    @property
    def capacity_block(self) -> str | None:
        """The id of the capacity block that it launches into."""
        reservation = self.node.capacity_reservation
        return reservation.id if reservation and reservation.type == "CapacityBlock" else None

    @property
    def keeps_user_data(self) -> bool:
        """Whether a change of the user's own user data leaves running nodes up to date."""
        bootstrap = self.node.bootstrap
        if bootstrap.on_user_data_change:
            return bootstrap.on_user_data_change == "Keep"
        return not self.capabilities.run_by_eks and bool(
            bootstrap.user_data_from and bootstrap.user_data_from.secret
        )

    def problem(self, field: str, message: str, hint: str = "") -> Problem:
        """A problem with a path under `spec`, such as "template.ami.gpu" or "fallback[1].maxPrice"."""
        return self.origin.problem(field, f"pool {self.name}: {message}", hint)


@dataclass(frozen=True)
class Cluster:
    """A TargetCluster with its pools."""

    name: str
    """The name in EKS and in tags."""
    resource_name: str
    """The document's `metadata.name`."""
    spec: TargetClusterSpec
    pools: tuple[Pool, ...] = ()
    declared: frozenset[str] = frozenset()
    """The names of all its pools, even those left out of `pools`. None of them may be pruned."""
    narrowed: bool = False
    """`pools` may not be all of them."""
    origin: Origin = field(default=Origin(), repr=False, compare=False)

    @cached_property
    def earlier_names(self) -> dict[str, str]:
        """The `renamedFrom` of each pool that has one."""
        return {pool.name: pool.spec.renamed_from for pool in self.pools if pool.spec.renamed_from}

    @cached_property
    def autoscaled(self) -> frozenset[str]:
        """The names of the pools that have `autoscale`."""
        return frozenset(pool.name for pool in self.pools if pool.spec.autoscale)

    @property
    def region(self) -> str:
        return self.spec.region

    @property
    def discovery_tag(self) -> tuple[str, str]:
        tag = self.spec.discovery_tag
        return tag.key or f"nodeyard.dev/discovery/{self.name}", self.name if tag.value is None else tag.value

    def problem(self, field: str, message: str, hint: str = "") -> Problem:
        return self.origin.problem(field, f"cluster {self.resource_name}: {message}", hint)


@dataclass(frozen=True)
class Spec:
    """Everything that a set of documents asks for."""

    clusters: tuple[Cluster, ...]
    warnings: tuple[Problem, ...] = field(default=(), compare=False)

    @property
    def pools(self) -> tuple[Pool, ...]:
        return tuple(pool for cluster in self.clusters for pool in cluster.pools)

    def select(
        self, cluster: str | Collection[str] | None = None, pool: str | Collection[str] | None = None
    ) -> "Spec":
        """Narrow to some clusters (by either of their names), to the pools of some names, or both."""
        clusters = self.clusters
        if wanted := _names(cluster):
            named = {each.resource_name for name in wanted for each in self._clusters_named(name)}
            clusters = tuple(each for each in clusters if each.resource_name in named)
        if wanted := _names(pool):
            names = [each.name for owner in clusters for each in owner.pools]
            if unknown := [name for name in wanted if name not in names]:
                raise _unknown("pool", unknown[0], names)
            clusters = tuple(
                replace(owner, pools=chosen, narrowed=True)
                for owner in clusters
                if (chosen := tuple(each for each in owner.pools if each.name in wanted))
            )
        return replace(self, clusters=clusters)

    def _clusters_named(self, name: str) -> list[Cluster]:
        found = [each for each in self.clusters if each.resource_name == name] or [
            each for each in self.clusters if each.name == name
        ]
        if not found:
            raise _unknown("cluster", name, [each.resource_name for each in self.clusters])
        return found


def _names(given: str | Collection[str] | None) -> Collection[str]:
    return [given] if isinstance(given, str) else given or ()


def _unknown(what: str, name: str, names: list[str]) -> SpecError:
    return SpecError(
        Problem(f"the spec has no {what} {shorten(name)!r}", f"--{what}", did_you_mean(name, names))
    )
