"""Which account of the sandbox a spec belongs in."""

from collections.abc import Iterator

from nodeyard.spec import Cluster, Spec


def account_for_credentials(spec: Spec) -> str | None:
    """The account that the spec expects its user's credentials to be for, if it shows one."""
    direct = (cluster for cluster in spec.clusters if not cluster.spec.assume_role_arn)
    return next((account for cluster in direct for account in _named_by(cluster)), None)


def account_of(cluster: Cluster, spec: Spec) -> str | None:
    if role := cluster.spec.assume_role_arn:
        return role.split(":")[4]
    return next(_named_by(cluster), None) or account_for_credentials(spec)


def _named_by(cluster: Cluster) -> Iterator[str]:
    """Roles, profiles and target groups must be in the cluster's account, so their ARNs show which it is."""
    if cluster.spec.account_id:
        yield cluster.spec.account_id
    for pool in cluster.pools:
        names = (pool.node.role, pool.node.instance_profile, *pool.spec.target_group_arns)
        yield from (name.split(":")[4] for name in names if name and name.startswith("arn:"))
