"""A TargetCluster's connection to AWS, used only if it proves to be the cluster that the operator runs in."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Executor

from nodeyard.engine.environment import Environment
from nodeyard.engine.reconciler import Reconciler
from nodeyard.engine.requeue import Timing
from nodeyard.errors import NodeyardError
from nodeyard.operator import telemetry
from nodeyard.operator.interruptions import Interruptions
from nodeyard.spec import Cluster

log = logging.getLogger(__name__)


class ClusterConnection:
    def __init__(self, cluster: Cluster, timing: Timing) -> None:
        self.reconciler: Reconciler | None = None
        self.error: NodeyardError | None = None
        self.retry_at = 0.0
        self.interruptions: Interruptions | None = None
        self._cluster = cluster
        self._timing = timing
        self._failures = 0

    def serves(self, cluster: Cluster) -> bool:
        """Whether an edit has left it the same cluster, reached in the same way."""
        return _access(cluster) == _access(self._cluster)

    def connect_if_due(
        self, environment: Environment, workers: Executor, on_done: Callable[[], None]
    ) -> None:
        """In the background, since a Region that does not answer must not delay another's pools."""
        if time.monotonic() >= self.retry_at:
            self.retry_at = float("inf")
            workers.submit(self._connect, environment).add_done_callback(lambda _: on_done())

    def close(self) -> None:
        if self.interruptions:
            self.interruptions.stop()
        self.interruptions = None
        if self.reconciler:
            self.reconciler.claims.close()

    def _connect(self, environment: Environment) -> None:
        try:
            reconciler = Reconciler(self._cluster, environment)
            reconciler.observer.kubernetes.use(lambda _: None)  # Refuses any cluster but the spec's.
            reconciler.claims.sweep()
            self.reconciler, self.error = reconciler, None
        except Exception as error:
            self.error = telemetry.as_failure(error)
            log.warning("TargetCluster %s: %s", self._cluster.resource_name, self.error)
            self.retry_at = time.monotonic() + self._timing.back_off(self._failures)
            self._failures += 1


def _access(cluster: Cluster) -> object:
    spec = cluster.spec
    return cluster.name, spec.region, spec.account_id, spec.assume_role_arn, spec.self_managed
