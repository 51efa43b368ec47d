"""The operator's objects, which stand in for the spec when a command is given none."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from nodeyard.cli import terminal
from nodeyard.errors import KubernetesError, Problem, Refused, SpecError
from nodeyard.kube import access
from nodeyard.kube.api import ApiError
from nodeyard.kube.cluster import Kubernetes
from nodeyard.kube.custom import CustomObject, CustomObjects
from nodeyard.model.words import some
from nodeyard.operator.requests import Catalog, is_set
from nodeyard.spec import Pool, Spec
from nodeyard.spec.schema import KINDS
from nodeyard.state.commands import PAUSE_ROLLOUT

if TYPE_CHECKING:
    from pathlib import Path

    from nodeyard.engine.reconciler import Reconciler
    from nodeyard.engine.run import Run
    from nodeyard.model.plan import Plan


@dataclass(frozen=True)
class WorkerPool:
    """One of the operator's pools, and the way to it."""

    key: str  # cluster/name, as in a plan.
    item: CustomObject
    kubernetes: Kubernetes
    spec: Pool | None  # None if it is not valid.

    @property
    def is_run_by_eks(self) -> bool:
        return bool(self.spec and self.spec.capabilities.run_by_eks)

    @property
    def objects(self) -> CustomObjects:
        return CustomObjects(self.kubernetes)


class Objects:
    def __init__(self, kubernetes: Kubernetes) -> None:
        self._kubernetes = kubernetes
        objects = CustomObjects(kubernetes)
        self._catalog = Catalog([item for kind in KINDS for item in objects.list(kind)])

    @classmethod
    def read(cls, kubeconfig: "Path", context: str | None) -> "Objects":
        kubernetes = access.from_kubeconfig(kubeconfig, context)
        try:
            found = cls(kubernetes)
        except ApiError as error:
            if error.code != 404:
                raise
            found = None
        if not (found and found._catalog.pools):
            raise SpecError(Problem(f"none was given, and {kubernetes.server} has no WorkerPools", "SPEC"))
        return found

    def spec(self, clusters: Sequence[str] | None, pools: Sequence[str] | None) -> Spec:
        """Of the valid objects. A faulty pool is an error only if the command is about it."""
        requests = (self._catalog.requests[each.item.name] for each in self.pools(clusters, pools))
        SpecError.raise_any(
            replace(problem, file=f"WorkerPool {each.name}") for each in requests for problem in each.problems
        )
        return Spec(tuple(self._catalog.clusters.values()))

    def valid(self, pools: Iterable[WorkerPool]) -> Spec:
        """Of those of these pools that are valid."""
        names = {each.item.name for each in pools}
        return Spec(
            tuple(
                replace(
                    cluster, pools=tuple(each for each in cluster.pools if each.name in names), narrowed=True
                )
                for cluster in self._catalog.clusters.values()
            )
        )

    def paused(self) -> frozenset[str]:
        return frozenset(name for name, each in self._catalog.requests.items() if each.rollout_paused)

    def pools(self, clusters: Sequence[str] | None, names: Sequence[str] | None) -> list[WorkerPool]:
        found = {}
        for name, request in self._catalog.requests.items():
            cluster = self._catalog.clusters.get(request.cluster or "")
            cluster_name = cluster.name if cluster else request.cluster
            if not clusters or {request.cluster, cluster_name}.intersection(clusters):
                found[name] = WorkerPool(
                    f"{cluster_name}/{name}", self._catalog.pools[name], self._kubernetes, request.pool
                )
        server = self._kubernetes.server
        if not found:
            raise SpecError(
                Problem(f"{server} has no WorkerPool of cluster {some(clusters or ())}", "--cluster")
            )
        if unknown := [name for name in names or () if name not in found]:
            raise SpecError(
                Problem(f"{server} has no WorkerPool {unknown[0]}", "--pool", f"it has: {some(found)}")
            )
        return [each for name, each in found.items() if not names or name in names]


def with_pauses(run: "Run", plan: "Plan") -> "Plan":
    """The plan again, if the annotation pauses some of the operator's pools. A spec's files lack that."""
    theirs = {(each.cluster, each.name) for each in plan.pools if each.manager == "operator"}
    found = [
        (reconciler.cluster, name)
        for reconciler in run.reconcilers
        if (names := {name for cluster, name in theirs if cluster == reconciler.cluster.name})
        for name in names & _paused_behind(reconciler)
    ]
    for cluster, name in found:
        run.amend(cluster, name, paused=True)
    return run.plan() if found else plan


def _paused_behind(reconciler: "Reconciler") -> set[str]:
    try:
        items = CustomObjects(_kubernetes_of(reconciler)).list("WorkerPool")
        return {each.name for each in items if is_set(each, PAUSE_ROLLOUT)}
    except KubernetesError as error:
        terminal.warning(f"{reconciler.cluster.name}: a pause by {PAUSE_ROLLOUT} would not show: {error}")
        return set()


def _kubernetes_of(reconciler: "Reconciler") -> Kubernetes:
    return cast(Kubernetes, reconciler.observer.kubernetes.use(lambda cluster: cluster))


def behind(reconcilers: Iterable["Reconciler"]) -> list[WorkerPool]:
    """The WorkerPools behind a spec's pools, which AWS says are the operator's."""
    return [behind_pool(each, pool) for each in reconcilers for pool in each.cluster.pools]


def behind_pool(reconciler: "Reconciler", pool: Pool) -> WorkerPool:
    kubernetes = _kubernetes_of(reconciler)
    if not (item := CustomObjects(kubernetes).get("WorkerPool", pool.name)):
        message = f"the operator manages pool {pool.name}, but {kubernetes.server} has no such WorkerPool"
        raise Refused(f"{message}; apply it there again", reason="ManagedElsewhere")
    return WorkerPool(f"{pool.cluster_name}/{pool.name}", item, kubernetes, pool)
