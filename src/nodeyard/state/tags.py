"""nodeyard's tag keys and resource names, which must never change. `stored.py` says what each tag holds."""

import base64
import hashlib
import re
from collections.abc import Mapping
from functools import lru_cache

from nodeyard.state.digest import digest

Tags = Mapping[str, str]

PREFIX = "nodeyard:"
CLUSTER = "nodeyard:cluster"
POOL = "nodeyard:pool"
MANAGED_BY = "nodeyard:managed-by"
DELETION_PROTECTION = "nodeyard:deletion-protection"
KEYS = "nodeyard:keys"  # Which other tags nodeyard set here, so that it removes no one else's.
TYPE_ORDER = "nodeyard:type-order"
TYPE_LIST = "nodeyard:type-list"
HOLD = "nodeyard:hold"
PAUSED = "nodeyard:paused"
FAILED = "nodeyard:failed"
SOAK = "nodeyard:soak"
BASELINE = "nodeyard:baseline"
SURGE = "nodeyard:surge"
ZONES = "nodeyard:zones"
WARM_POOL = "nodeyard:warm-pool"
DRAIN_HOOK = "nodeyard:drain-hook"
RELEASED = "nodeyard:released"
OLDEST = "nodeyard:oldest"
AUTHORISE = "nodeyard:authorise"
SIZE = "nodeyard:size"
REQUESTED_SIZE = "nodeyard:scale"
LEDGER = "nodeyard:ledger"
INTENT = "nodeyard:launch"
PASSED_OVER = "nodeyard:passed-over"
MARKED_FOR_REMOVAL = "nodeyard:doomed"
KEPT = "nodeyard:kept"
REPLACE = "nodeyard:replace"
MIGRATED_FROM = "nodeyard:migrated-from"
MIGRATED_GROUP = "nodeyard:migrated-group"

# AWS sets these.
SCALING_GROUP = "aws:autoscaling:groupName"
STACK = "aws:cloudformation:stack-name"
NODEGROUP = "eks:nodegroup-name"

# Cluster Autoscaler finds a group by tags with the first prefix, and reads its nodes' labels from the second.
AUTOSCALER = "k8s.io/cluster-autoscaler"
AUTOSCALER_HINT = f"{AUTOSCALER}/node-template"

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


@lru_cache(maxsize=1024)  # Pools share most of their keys.
def _key_hash(key: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(key.encode()).digest()[:3]).decode()


def as_list(wanted: Tags) -> list[dict[str, str]]:
    """The form in which EC2 and Auto Scaling take tags."""
    return [{"Key": key, "Value": value} for key, value in sorted(wanted.items())]


@lru_cache(maxsize=4096)  # Every pass asks many times for each pool.
def resource_name(cluster: str, pool: str) -> str:
    """The name of a pool's launch template and of its Auto Scaling group.

    The digest keeps pool "b-c" of cluster "a" apart from pool "c" of cluster "a-b".
    """
    return _name(f"{cluster}-{pool}", cluster, pool)


def migrated_template_name(group: str, configuration_arn: str) -> str:
    """Each group gets its own. The ARN tells a launch configuration from a later one of the same name."""
    return _name(group, "migrated", group, configuration_arn)


def _name(readable: str, *identity: str) -> str:
    stem = re.sub(r"[^\w.-]", "-", readable, flags=re.ASCII)[:100]
    return f"{stem}-{digest(*identity, length=8)}"
