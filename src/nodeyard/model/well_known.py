"""The annotations, taints and ids on pods and nodes that both draining and scheduling go by."""

import re

from nodeyard.model.selectors import Taint

CORDON = Taint("node.kubernetes.io/unschedulable", "NoSchedule")

MIRROR = "kubernetes.io/config.mirror"
DO_NOT_DISRUPT = "nodeyard.dev/do-not-disrupt"
KARPENTER_DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt"
SAFE_TO_EVICT = "cluster-autoscaler.kubernetes.io/safe-to-evict"

_PROVIDER_ID = re.compile(r"aws://.*/(i-[0-9a-f]+)")


def instance_id_in(provider_id: str) -> str:
    """The EC2 instance that a Node's provider id names, or "" if it names none."""
    found = _PROVIDER_ID.fullmatch(provider_id)
    return found[1] if found else ""
