"""What kubelet, EKS and Auto Scaling each allow in labels, taints and tags."""

from collections.abc import Iterator

from nodeyard.errors import Problem
from nodeyard.spec.pool_rules import repeats
from nodeyard.spec.resolved import Pool
from nodeyard.state.tags import AUTOSCALER_HINT, MAX_TAGS

RESERVED_TAGS = 12
"""For ownership, discovery, and the state that nodeyard keeps in tags."""

KUBERNETES_DOMAINS = (".kubernetes.io", ".k8s.io")
KUBELET_DOMAINS = (".kubelet.kubernetes.io", ".node.kubernetes.io")
KUBELET_LABELS = frozenset(
    {
        "kubernetes.io/arch",
        "kubernetes.io/hostname",
        "kubernetes.io/os",
        "topology.kubernetes.io/region",
        "topology.kubernetes.io/zone",
        "beta.kubernetes.io/arch",
        "beta.kubernetes.io/instance-type",
        "beta.kubernetes.io/os",
        "failure-domain.beta.kubernetes.io/region",
        "failure-domain.beta.kubernetes.io/zone",
    }
)
EKS_RESERVED = ("kubernetes.io/", "k8s.io/", "eks.amazonaws.com/")
_OWN_PREFIX = "use a prefix of your own, such as example.com/"


def label_problems(pool: Pool) -> Iterator[Problem]:
    yield from _eks(pool) if pool.capabilities.run_by_eks else _kubelet(pool)
    paths = list(pool.taint_fields)
    for index in repeats((taint.key, taint.effect) for taint in pool.all_taints):
        yield pool.problem(paths[index], "an earlier taint has this key and effect", "remove one")
    yield from _tags(pool)


def kubelet_label_problems(pool: Pool, field: str, key: str) -> Iterator[Problem]:
    domain = f".{key.rpartition('/')[0]}"
    allowed = key in KUBELET_LABELS or domain.endswith(KUBELET_DOMAINS)
    if domain.endswith(KUBERNETES_DOMAINS) and not allowed:
        yield pool.problem(
            field,
            f"kubelet refuses to start with the label {key}, so the node would never join",
            "use node.kubernetes.io/ or a prefix of your own",
        )


def _kubelet(pool: Pool) -> Iterator[Problem]:
    for key in pool.spec.labels:
        yield from kubelet_label_problems(pool, f"labels.{key}", key)


def _eks(pool: Pool) -> Iterator[Problem]:
    for key, value in pool.spec.labels.items():
        if reserved := next((prefix for prefix in EKS_RESERVED if prefix in key), None):
            yield pool.problem(
                f"labels.{key}", f"EKS refuses a label whose key holds {reserved}", _OWN_PREFIX
            )
        if len(key) > 63:
            yield pool.problem(f"labels.{key}", "EKS allows a label's key 63 characters", "shorten it")
        if not value:
            yield pool.problem(f"labels.{key}", "EKS refuses a label with an empty value", 'use "true"')
    if len(pool.all_taints) > 50:
        yield pool.problem("taints", "EKS allows 50 taints", "remove some")
    for path, taint in pool.taint_fields.items():
        if len(taint.key) > 63:
            yield pool.problem(f"{path}.key", "EKS allows a taint's key 63 characters", "shorten it")
    for key, value in pool.tags.items():
        if value.lower().startswith("aws:"):
            yield pool.problem(f"tags.{key}", "EKS refuses a tag whose value starts with aws:", "change it")


def _tags(pool: Pool) -> Iterator[Problem]:
    tags = pool.tags
    hints: set[str] = set()
    for name, tag in _hint_tags(pool):
        if (excess := len(tag) - 128) > 0:
            message = "is too long for the tag that tells Cluster Autoscaler about it"
            yield pool.problem(name, message, f"shorten the key by {excess}")
        elif tag in hints:
            message = "Cluster Autoscaler's tags can describe only one taint for each key"
            yield pool.problem(name, message, "give the taints different keys")
        elif tag in tags:
            yield pool.problem(f"tags.{tag}", f"nodeyard sets this tag from {name}", "remove the tag")
        hints.add(tag)
    reserved = (
        RESERVED_TAGS
        + pool.spec.deletion_protection
        + pool.spec.drain_on_terminate
        + bool(pool.spec.warm_pool)
    )
    if (excess := len(tags) + len(hints) + reserved - MAX_TAGS) > 0:
        for_hints = f", {len(hints)} to tell Cluster Autoscaler of labels and taints" if hints else ""
        yield pool.problem(
            "tags" if tags else "labels",
            f"AWS allows {MAX_TAGS} tags, and this needs {len(tags)} from the pool and its cluster"
            f"{for_hints} and {reserved} for nodeyard",
            f"remove {excess}",
        )


def _hint_tags(pool: Pool) -> Iterator[tuple[str, str]]:
    """Each field that becomes a tag for scaling from zero, with the tag's key."""
    if pool.capabilities.own_scaling_group:
        for key in pool.spec.labels:
            yield f"labels.{key}", f"{AUTOSCALER_HINT}/label/{key}"
        repeated = set(repeats((taint.key, taint.effect) for taint in pool.spec.taints))
        for index, taint in enumerate(pool.spec.taints):
            if index not in repeated:
                yield f"taints[{index}].key", f"{AUTOSCALER_HINT}/taint/{taint.key}"
