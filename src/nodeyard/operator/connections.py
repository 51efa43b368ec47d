"""A TargetCluster's connection to AWS, used only if it proves to be the cluster that the operator runs in."""

import logging
import math
import time
from collections.abc import Callable
from concurrent.futures import Executor

from nodeyard.engine.environment import Environment
from nodeyard.engine.reconciler import Reconciler
from nodeyard.engine.requeue import Timing
from nodeyard.errors import NodeyardError, RetryLater
from nodeyard.operator import telemetry
from nodeyard.operator.interruptions import Interruptions
from nodeyard.spec import Cluster

log = logging.getLogger(__name__)


class ClusterConnection:
    def __init__(self, cluster: Cluster, timing: Timing) -> None:
        self.reconciler: Reconciler | None = None
        self.retry_at = 0.0
        self.interruptions: Interruptions | None = None
        self._failure: NodeyardError | None = None
        self._silence: RetryLater | None = None
        self._cluster = cluster
        self._timing = timing
        self._failures = 0
        self._overdue_at = math.inf

    @property
    def error(self) -> NodeyardError | None:
        return None if self.reconciler else self._failure or self._silence

    @property
    def next_check(self) -> float:
        """When the controller has to look at it again, on the monotonic clock."""
        return min(self.retry_at, self._overdue_at)

    def serves(self, cluster: Cluster) -> bool:
        """Whether an edit has left it the same cluster, reached in the same way."""
        return _access(cluster) == _access(self._cluster)

    def connect_if_due(
        self, environment: Environment, workers: Executor, on_done: Callable[[], None]
    ) -> None:
        """In the background, since a Region that does not answer must not delay another's pools."""
        if time.monotonic() >= self.retry_at:
            self.retry_at, self._overdue_at = math.inf, time.monotonic() + self._timing.patience
            workers.submit(self._connect, environment).add_done_callback(lambda _: on_done())
        elif time.monotonic() >= self._overdue_at:
            self._overdue_at = math.inf
            self._silence = RetryLater(
                f"AWS has not answered for {self._timing.patience:g} seconds", reason="AwsUnreachable"
            )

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
            self.reconciler = reconciler
        except Exception as error:
            self._failure = telemetry.as_failure(error)
            log.warning("TargetCluster %s: %s", self._cluster.resource_name, self.error)
            self.retry_at = time.monotonic() + self._timing.back_off(self._failures)
            self._failures += 1


def _access(cluster: Cluster) -> object:
    spec = cluster.spec
    return cluster.name, spec.region, spec.account_id, spec.assume_role_arn, spec.self_managed
