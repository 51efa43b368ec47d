"""An instance with no Node needs no drain, so the Nodes are read once more before it is terminated."""

from nodeyard.engine.cluster_access import ClusterAccess
from nodeyard.errors import RetryLater
from nodeyard.model.actions import Call
from nodeyard.model.words import some


def check(kubernetes: ClusterAccess, call: Call) -> None:
    """Raise if the call would now end an instance that has joined the cluster since it was planned."""
    unjoined, named = call.clearance.unjoined if call.clearance else (), call.terminated_ids
    if not (ending := [each for each in unjoined if not named or each.id in named]):
        return
    nodes = kubernetes.use(lambda cluster: cluster.nodes())
    if joined := [each.id for each in ending if each.id in nodes or each.host_name in nodes]:
        raise RetryLater(f"{some(joined)} joined the cluster, and must be drained first", reason="NodeJoined")
