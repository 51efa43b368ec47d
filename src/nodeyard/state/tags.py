"""nodeyard's tag keys and resource names. Both are stored in AWS, so they must never change."""

import base64
import hashlib
import re
from collections.abc import Mapping

from nodeyard.state.digest import digest

Tags = Mapping[str, str]

PREFIX = "nodeyard:"
CLUSTER = "nodeyard:cluster"
POOL = "nodeyard:pool"
MANAGED_BY = "nodeyard:managed-by"
KEYS = "nodeyard:keys"  # which tags on this resource nodeyard set, so that it removes no others
TYPE_ORDER = "nodeyard:type-order"  # AWS does not promise to read a list back in order
HOLD = "nodeyard:hold"
BASELINE = "nodeyard:baseline"
SURGE = "nodeyard:surge"
OLDEST = "nodeyard:oldest"  # the versions that the last prune spared, then the first of the rest
AUTHORISE = "nodeyard:authorise"  # a role whose access entry must outlive a node group
SIZE = "nodeyard:size"
LEDGER = "nodeyard:ledger"
INTENT = "nodeyard:launch"
PASSED_OVER = "nodeyard:passed-over"  # why the last launch skipped entries of the fallback list
DOOMED = "nodeyard:doomed"  # on an instance: drain and remove it now; the value says why

SCALING_GROUP = "aws:autoscaling:groupName"
STACK = "aws:cloudformation:stack-name"
NODEGROUP = "eks:nodegroup-name"

MAX_TAGS = 50


def ownership(cluster: str, pool: str) -> dict[str, str]:
    return {CLUSTER: cluster, POOL: pool}


def owner(tags: Tags, cluster: str) -> str | None:
    """The pool of this cluster that a resource belongs to."""
    return tags.get(POOL) if tags.get(CLUSTER) == cluster else None


def kubernetes_cluster(cluster: str) -> str:
    return f"kubernetes.io/cluster/{cluster}"


def with_keys(tags: Tags) -> dict[str, str]:
    """Add the record of these tags: a digest of them all, then four characters for each key."""
    keys = "".join(_key_hash(key) for key in sorted(tags))
    return {**tags, KEYS: f"{digest(dict(tags), length=8)}/{keys}"}


def set_by_nodeyard(tags: Tags) -> set[str]:
    hashes = set(re.findall("....", tags.get(KEYS, "").partition("/")[2]))
    return {key for key in tags if _key_hash(key) in hashes}


def _key_hash(key: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(key.encode()).digest()[:3]).decode()


def resource_name(cluster: str, pool: str) -> str:
    """The name of a pool's launch template and of its Auto Scaling group.

    The digest keeps pool "b-c" of cluster "a" apart from pool "c" of cluster "a-b".
    """
    readable = re.sub(r"[^\w.-]", "-", f"{cluster}-{pool}", flags=re.ASCII)[:100]
    return f"{readable}-{digest(cluster, pool, length=8)}"
