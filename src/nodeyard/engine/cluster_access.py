"""Access to the Kubernetes API of the spec's cluster, and of no other."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from nodeyard.aws import listings
from nodeyard.aws.client import Aws
from nodeyard.aws.lookups import Lookup, one_by_one
from nodeyard.engine.environment import Environment
from nodeyard.errors import KubernetesError, RetryLater
from nodeyard.kube.interface import ClusterApi
from nodeyard.model import questions
from nodeyard.model.facts import ControlPlane
from nodeyard.model.questions import Question
from nodeyard.model.scheduling import ClusterView
from nodeyard.model.workloads import Pod
from nodeyard.state import tags

Result = TypeVar("Result")

_RETRY_AFTER = 60
_TOKEN_SECONDS = 300  # EKS takes a token for 15 minutes


class ClusterAccess:
    """Connects at first use, since many plans need nothing from Kubernetes."""

    def __init__(self, environment: Environment, aws: Aws, control_plane: ControlPlane) -> None:
        self._environment = environment
        self._aws = aws
        self._control_plane = control_plane
        self._connection: ClusterApi | None = None
        self._failure: tuple[float, KubernetesError] | None = None
        self._token = (0.0, "")
        self._views: list[ClusterView] | None = None
        self._lock = environment.threads.lock()

    def table(self) -> dict[type[Question[Any]], Lookup]:
        threads = self._environment.threads
        return {
            questions.Nodes: one_by_one(threads, lambda _: self.use(lambda cluster: cluster.nodes())),
            questions.PodsOn: self._pods,
            questions.WorkloadNamed: lambda keys: self.use(lambda cluster: cluster.workloads(keys)),
            questions.DaemonSets: one_by_one(
                threads, lambda _: self.use(lambda cluster: cluster.daemon_sets())
            ),
            questions.WholeCluster: one_by_one(threads, lambda _: self._view()),
            questions.SecretValue: one_by_one(
                threads, lambda key: self.use(lambda cluster: cluster.secret(*key.split("/")))
            ),
        }

    @contextmanager
    def listing_pods_once(self) -> Iterator[None]:
        """Within this, a listing of all pods also gives the view. Nothing may be written meanwhile."""
        self._views = []
        try:
            yield
        finally:
            self._views = None

    def _pods(self, names: Sequence[str]) -> dict[str, tuple[Pod, ...]]:
        if (views := self._views) is None or views:
            return self.use(lambda cluster: cluster.pods(names))
        pods, view = self.use(lambda cluster: cluster.pods_and_view(names))
        views.extend([view] if view else [])
        return pods

    def _view(self) -> ClusterView:
        return self._views[0] if self._views else self.use(lambda cluster: cluster.view())

    def use(self, work: Callable[[ClusterApi], Result]) -> Result:
        cluster = self._connect()
        try:
            return work(cluster)
        except KubernetesError as error:
            # Access has worked, so this must not pass for "there is none", and nodes for Ready.
            if error.reason == "KubernetesUnavailable":
                raise RetryLater(str(error), reason=error.reason) from error
            raise

    def _connect(self) -> ClusterApi:
        with self._lock:
            now = self._environment.clock.now()
            if self._connection is None:
                if self._failure and now < self._failure[0] + _RETRY_AFTER:
                    raise self._failure[1]
                try:
                    self._connection = self._verified(self._environment.kubernetes or self._open())
                except KubernetesError as error:
                    self._failure = (now, error)
                    raise
            return self._connection

    def _open(self) -> ClusterApi:
        from nodeyard.kube import access, kubeconfig  # Slow to import.

        environment, control_plane = self._environment, self._control_plane
        if environment.kubeconfig or environment.context:
            return access.from_kubeconfig(
                environment.kubeconfig or kubeconfig.default_path(), environment.context
            )
        if not control_plane.endpoint:
            raise KubernetesError(f"cluster {control_plane.name} is self-managed, so it needs --kubeconfig")
        return access.from_eks(control_plane.endpoint, control_plane.certificate, self._eks_token)

    def _eks_token(self) -> str:
        now = self._environment.clock.now()
        if now >= self._token[0]:
            self._token = (now + _TOKEN_SECONDS, self._aws.eks_token(self._control_plane.name))
        return self._token[1]

    def _verified(self, cluster: ClusterApi) -> ClusterApi:
        """The connection, once it is known to reach the spec's cluster.

        In another cluster our instances have no Nodes, which would pass for "nothing to drain".
        """
        control_plane, nodes = self._control_plane, cluster.nodes()
        authority = base64.b64decode(control_plane.certificate).strip()
        if cluster.server.rstrip("/").lower() == control_plane.endpoint.rstrip("/").lower():
            return cluster
        if authority and authority == (cluster.certificate or b"").strip():
            return cluster
        name, ids = (
            control_plane.name,
            sorted(node.instance_id for node in nodes.values() if node.instance_id),
        )
        for instance in listings.instances_with_ids(self._aws, ids[: listings.FILTER_VALUES]).values():
            if tags.kubernetes_cluster(name) in instance.tags or name in (
                instance.stored.cluster,
                instance.tags.get("KubernetesCluster"),
            ):
                return cluster
        raise KubernetesError(
            f"{cluster.server} is not cluster {name}: it has another address and certificate, and none of "
            f"its nodes is an instance of {name}",
            reason="WrongCluster",
        )
