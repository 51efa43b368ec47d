"""What other tools' tags and names say about a resource."""

import re

from nodeyard.state import tags
from nodeyard.state.tags import Tags

KOPS_GROUP = "kops.k8s.io/instancegroup"

_CLUSTER_NAME_KEYS = ("KubernetesCluster", "eks:cluster-name", "alpha.eksctl.io/cluster-name", tags.CLUSTER)
_CONTROL_PLANE_KEYS = tuple(
    f"k8s.io/role/{role}"
    for role in ("master", "control-plane", "apiserver", "etcd", "scheduler", "kubecontrollermanager")
)
_CLUSTER_API_ROLE = "sigs.k8s.io/cluster-api-provider-aws/role"


def clusters(found: Tags) -> set[str]:
    """The clusters that claim it: one, unless its tags are missing or muddled."""
    prefix = tags.kubernetes_cluster("")
    by_key = {key.removeprefix(prefix) for key in found if key.startswith(prefix)}
    return by_key | {found[key] for key in _CLUSTER_NAME_KEYS if key in found}


def runs_control_plane(found: Tags) -> bool:
    return any(key in found for key in _CONTROL_PLANE_KEYS) or found.get(_CLUSTER_API_ROLE) == "control-plane"


def is_karpenters_profile(arn: str, cluster: str) -> bool:
    """Karpenter puts its instance profiles under its own path, and names them for a cluster and a hash."""
    _, *path, name = arn.split("/")
    return path[:1] == ["karpenter"] or bool(re.fullmatch(rf"{re.escape(cluster)}_\d+|.+_\d{{15,20}}", name))
