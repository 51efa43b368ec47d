"""Creating a node group."""

from itertools import count as counting

from nodeyard.errors import QuotaExceeded, RetryLater, SpecError
from nodeyard.model import operations
from nodeyard.model.questions import NodeGroupNamed, NodeGroupNames, NodeGroupQuota
from nodeyard.planning import differences, tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.pools import warm_pools
from nodeyard.planning.pools.base import Sizing
from nodeyard.planning.pools.managed import inherited, settings, warm_pool
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state import tags
from nodeyard.state.digest import digest


def create(draft: Draft, desired: Desired, sizing: Sizing) -> None:
    pool, choice = desired.pool, desired.main.image
    name = _free_name(draft, desired)
    image: dict[str, str] = {}
    if desired.eks_supplies_image:  # With an image in the template, EKS refuses all three.
        settings.check_version(draft, pool, choice.k8s, allowed=())
        image = {"amiType": desired.ami_type, "version": choice.k8s, "releaseVersion": choice.release}
    sizes = {"size.min": sizing.minimum, "size.max": sizing.maximum, "size.desired": sizing.target}
    shown = (
        sizes | settings.fixed(desired) | settings.adjustable(pool.spec.labels, settings.taints_of(pool), {})
    )
    shown |= {"kubernetesVersion": image.get("version"), "release": image.get("releaseVersion") or None}
    warm = warm_pools.wanted_by(pool)
    shown |= warm_pools.in_spec_terms(warm, pool)
    kept, details = inherited.for_successor(draft, desired)
    found = differences.between({}, shown)
    change = draft.change("create", "group", f"create node group {name}", found, details=tuple(details))
    optional = {
        **kept,
        **({"warmPoolConfig": warm_pool.config(warm)} if warm else {}),
        "instanceTypes": settings.instance_types(pool),
        "updateConfig": {**kept.get("updateConfig", {}), **settings.update_config(pool)},
        "labels": settings.labels_of(pool),
        "taints": settings.taint_list(settings.taints_of(pool)),
        **image,
    }
    draft.call(
        change,
        f"creating node group {name}",
        operations.CREATE_NODEGROUP,
        clusterName=pool.cluster_name,
        nodegroupName=name,
        scalingConfig={
            "minSize": sizing.minimum,
            "maxSize": sizing.maximum,
            "desiredSize": sizing.target,
        },
        subnets=list(desired.subnet_ids),
        nodeRole=desired.role_arn,
        capacityType=settings.capacity_type(pool),
        launchTemplate={"id": desired.main.ref.id, "version": desired.main.ref.version},
        tags={**tagging.for_resource(draft, pool), **warm_pools.tags_at_creation(pool)},
        **{key: value for key, value in optional.items() if value},
    )


def _free_name(draft: Draft, desired: Desired) -> str:
    """The name follows from the settings, so a rerun asks for the same group and never makes a second."""
    pool, ours = desired.pool, {group.name for group in draft.state.groups}
    stem = pool.name.replace(".", "-")[:54]
    fixed = settings.fixed(desired)
    if pool.spec.instance_requirements:  # A new type or price may have changed the list since the first run.
        fixed["instanceTypes"] = str(pool.spec.instance_requirements)
    names = (f"{stem}-{digest(pool.cluster_name, pool.name, fixed, salt, length=8)}" for salt in counting())
    name = next(name for name in names if name not in ours)
    existing = draft.ask(NodeGroupNames())
    if name in existing:
        taken = draft.ask(NodeGroupNamed(name))
        if not taken or tags.owner(taken.tags, pool.cluster_name) == pool.name:
            raise RetryLater(f"node group {name} has only just appeared")
        message = f"node group {name} exists, but does not carry this pool's tags"
        raise SpecError(pool.problem("adopt", message, "set adopt.name to take it over"))
    if len(existing) >= NodeGroupQuota.DEFAULT and len(existing) >= (quota := draft.ask(NodeGroupQuota())):
        message = (
            f"cluster {pool.cluster_name} has {len(existing)} node groups, its quota is {quota}, and this "
            "needs one more"
        )
        draft.refuse(QuotaExceeded(message))
    return name
