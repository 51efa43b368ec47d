"""Running the checks. One that cannot run says so, and stops no other."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

from nodeyard.doctor import capacity, cni, identity, kms, network, nodes, permissions, settings
from nodeyard.doctor.findings import Finding, Findings, failed, unchecked
from nodeyard.doctor.site import Site
from nodeyard.engine.environment import Environment
from nodeyard.errors import AccessDenied, NodeyardError, RetryLater, SpecError
from nodeyard.model.plan import Options
from nodeyard.spec import Cluster, Pool


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[[Site, Pool], Findings]
    passed: str
    """What is known when it finds nothing."""
    applies: Callable[[Pool], object] = lambda _: True


def _on_eks(pool: Pool) -> bool:
    return not pool.cluster.self_managed


CHECKS = (
    Check("spec", settings.resolves, "everything that the pool names exists"),
    Check("permissions", permissions.dry_runs, "EC2 allows the dry runs; Auto Scaling and EKS offer none"),
    Check("policy-tags", permissions.tags_for_the_policy, "resources carry the tags that the policy needs"),
    Check("role", identity.role, "EC2 can assume the node role, which has what nodes need"),
    Check("access-entry", identity.access_entry, "the role is authorised, or will be on apply", _on_eks),
    Check("addresses", capacity.addresses, "the subnets have free addresses"),
    Check("routes", network.routes, "each subnet has a route out, or endpoints"),
    Check(
        "security-groups", network.security_groups, "nodes and the control plane reach each other", _on_eks
    ),
    Check("offerings", capacity.offerings, "each instance type is offered in each zone"),
    Check("versions", settings.skew, "the Kubernetes version suits the control plane", _on_eks),
    Check("kms", kms.usable, "the KMS keys can encrypt its volumes"),
    Check("nodes", nodes.well, "it lacks no node that it was told to run, and no rollout has failed"),
)


def examine(cluster: Cluster, environment: Environment, options: Options) -> list[Finding]:
    return [replace(each, cluster=cluster.name) for each in _examine(cluster, environment, options)]


def _examine(cluster: Cluster, environment: Environment, options: Options) -> Findings:
    try:
        site = Site(cluster, environment, options)
    except NodeyardError as error:
        cause = _could_not_run(error) if isinstance(error, RetryLater) else _unreadable(error)
        yield replace(cause, check="cluster")
        for name in (*(check.name for check in CHECKS), *["cni"] * options.kubernetes, "quotas"):
            yield Finding("unchecked", "the cluster could not be read", check=name)
        return
    for pool in cluster.pools:
        for check in (each for each in CHECKS if each.applies(pool)):
            found = _attempt(partial(check.run, site, pool), check.passed)
            yield from (replace(each, check=check.name, pool=pool.name) for each in found)
    if options.kubernetes:
        found = _attempt(partial(cni.installed, site), "the cluster has a CNI")
        yield from (replace(each, check="cni") for each in found)
    found = [each for quota in capacity.QUOTAS for each in _attempt(partial(quota, site))]
    for each in dict.fromkeys(found) or [Finding("passed", "no quota is close to its limit")]:
        yield replace(each, check="quotas")


def _attempt(run: Callable[[], Iterable[Finding]], passed: str = "") -> list[Finding]:
    found: list[Finding] = []
    try:
        found.extend(run())  # keeps what was found before an error
    except NodeyardError as error:
        found.append(_could_not_run(error))
    return list(dict.fromkeys(found)) or ([Finding("passed", passed)] if passed else [])


def _unreadable(error: NodeyardError) -> Finding:
    denied = isinstance(error, AccessDenied)
    return failed(
        str(error), permissions.ATTACH if denied else "correct the credentials or the TargetCluster"
    )


def _could_not_run(error: NodeyardError) -> Finding:
    if isinstance(error, SpecError):
        return unchecked(error.problems[0].message, "mend that first")
    if isinstance(error, AccessDenied):
        return unchecked(str(error), "attach the policy that `nodeyard iam-policy --doctor` prints")
    return unchecked(str(error), "run this again")
