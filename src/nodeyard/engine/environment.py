"""What the engine needs from the world around it."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

import boto3

from nodeyard.aws import cache
from nodeyard.aws.client import Aws, CallListener
from nodeyard.aws.session import default_session
from nodeyard.clock import Clock
from nodeyard.errors import CredentialsError
from nodeyard.kube.interface import ClusterApi
from nodeyard.model import operations
from nodeyard.spec import Cluster
from nodeyard.threads import Threads


@dataclass(frozen=True, kw_only=True)
class Environment:
    clock: Clock = field(default_factory=Clock)
    threads: Threads = field(default_factory=Threads)
    random: Random = field(default_factory=Random)
    """For client tokens, and the jitter of retries."""

    session: boto3.Session = field(default_factory=default_session)
    kubeconfig: Path | None = None
    context: str | None = None

    kubernetes: ClusterApi | None = None
    """A connection that is open already, instead of a kubeconfig."""

    paced: bool = field(default_factory=lambda: os.environ.get("NODEYARD_PACING") != "off")
    on_call: CallListener | None = None

    cache_folder: Path | None = field(default_factory=cache.default_folder)
    sandboxed: bool = False
    """AWS is the built-in sandbox, and not merely some other endpoint."""

    may_write: Callable[[], bool] = lambda: True
    """Asked before every step."""

    writer: str = ""
    """Who this is, as a rival is told. By default, the user, the host and the process."""

    lease: str = ""
    """The Lease that this process leads by, if any. The claims of its earlier leaders are void."""

    _accounts: dict[tuple[str, str | None], Aws] = field(default_factory=dict, init=False, repr=False)

    def aws(self, region: str, role_arn: str | None = None) -> Aws:
        """Clusters in one place share a client, as they share AWS's rate limits."""
        made = Aws(
            self.session,
            region,
            self.clock,
            role_arn=role_arn,
            paced=self.paced,
            on_call=self.on_call,
            threads=self.threads,
            random=self.random,
        )
        return self._accounts.setdefault((region, role_arn), made)

    def sign_in(self, cluster: Cluster) -> tuple[Aws, str]:
        """A client for the cluster's account, and that account's id, which is checked first of all."""
        aws = self.aws(cluster.region, cluster.spec.assume_role_arn)
        identity = aws.call(operations.GET_CALLER_IDENTITY)
        if cluster.spec.account_id not in (None, identity["Account"]):
            raise CredentialsError(
                f"the spec of cluster {cluster.name} is for account {cluster.spec.account_id}, "
                f"but these credentials are for account {identity['Account']} ({identity['Arn']})",
                reason="WrongAccount",
            )
        return aws, identity["Account"]
