"""Which account of the sandbox a spec belongs in."""

from collections.abc import Iterator, Mapping

from nodeyard.spec import Cluster, Spec

Accounts = Mapping[str, str | None]
"""The account of each cluster, by its `metadata.name`. None is the sandbox's default one."""


def accounts_of(whole: Spec) -> Accounts:
    """It takes the whole spec, so that `--cluster` and `--pool` move no cluster to another account."""
    direct = (cluster for cluster in whole.clusters if not cluster.spec.assume_role_arn)
    usual = next((account for cluster in direct for account in _named_by(cluster)), None)
    return {cluster.resource_name: next(_named_by(cluster), usual) for cluster in whole.clusters}


def account_for_credentials(spec: Spec, accounts: Accounts) -> str | None:
    """The account that the spec expects its user's credentials to be for, if it shows one."""
    direct = (cluster for cluster in spec.clusters if not cluster.spec.assume_role_arn)
    return next((accounts[cluster.resource_name] for cluster in direct), None)


def _named_by(cluster: Cluster) -> Iterator[str]:
    """Roles, profiles and target groups must be in the cluster's account, so their ARNs show which it is."""
    if cluster.spec.assume_role_arn:
        yield cluster.spec.assume_role_arn.split(":")[4]
    if cluster.spec.account_id:
        yield cluster.spec.account_id
    for pool in cluster.pools:
        names = (pool.node.role, pool.node.instance_profile, *pool.spec.target_group_arns)
        yield from (name.split(":")[4] for name in names if name and name.startswith("arn:"))
