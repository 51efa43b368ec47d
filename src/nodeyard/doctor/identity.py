"""Checks of the role that nodes run as."""

from nodeyard.doctor import documents
from nodeyard.doctor.findings import Findings, failed, unchecked, warning
from nodeyard.doctor.site import Site
from nodeyard.model import operations
from nodeyard.model.questions import AccessEntryOf
from nodeyard.planning.ownership.access import entry_type, in_aws_auth
from nodeyard.spec import Pool

_CNI = "AmazonEKS_CNI_Policy"
# Any one of each group will do.
_NEEDED = {
    "join the cluster": ("AmazonEKSWorkerNodePolicy", "AmazonEKSWorkerNodeMinimalPolicy"),
    # The minimal policy lacks this call, with which a node learns the name that it registers under.
    "call ec2:DescribeInstances as they boot": (
        "AmazonEKSWorkerNodePolicy",
        _CNI,
        "AmazonEC2ReadOnlyAccess",
        "AmazonEC2FullAccess",
    ),
    "pull images": (
        "AmazonEC2ContainerRegistryPullOnly",
        "AmazonEC2ContainerRegistryReadOnly",
        "AmazonEC2ContainerRegistryPowerUser",
        "AmazonEC2ContainerRegistryFullAccess",
    ),
}


def role(site: Site, pool: Pool) -> Findings:
    if not (identity := site.identity(pool)):
        profile = pool.node.instance_profile
        what = f"instance profile {profile} with a role" if profile else f"role {pool.node.role}"
        yield failed(f"account {site.subject.account} has no {what}", "create it, or correct the name")
        return
    name, ec2 = identity.role_arn.rpartition("/")[2], site.subject.principal("ec2")
    if identity.profile_arn is None and not pool.capabilities.run_by_eks:
        karpenters = bool(identity.karpenter_profile_arns)
        yield (warning if karpenters and site.state(pool).resources else failed)(
            f"role {name} is in no instance profile" + (" but Karpenter's" if karpenters else ""),
            f"aws iam create-instance-profile --instance-profile-name {name} && "
            f"aws iam add-role-to-instance-profile --instance-profile-name {name} --role-name {name}",
        )
    trust = site.call(operations.GET_ROLE, RoleName=name).get("Role", {}).get("AssumeRolePolicyDocument", {})
    if not documents.allows(trust, "Service", (ec2, "ec2.amazonaws.com"), "sts:AssumeRole"):
        yield failed(f"EC2 may not assume role {name}", f"allow {ec2} sts:AssumeRole in its trust policy")
    if not pool.cluster.self_managed:
        yield from _policies(site, name)


def _policies(site: Site, name: str) -> Findings:
    attached = site.items(operations.LIST_ROLE_POLICIES, "AttachedPolicies", RoleName=name)
    of_aws = {each["PolicyName"] for each in attached if ":iam::aws:policy/" in each["PolicyArn"]}

    def attach(policy: str) -> str:
        arn = site.subject.arn("iam", f"policy/{policy}", account="aws")
        return f"aws iam attach-role-policy --role-name {name} --policy-arn {arn}"

    advised: set[str] = set()  # One policy can serve two purposes, and is advised once.
    for purpose, enough in _NEEDED.items():
        if (of_aws | advised).isdisjoint(enough):
            advised.add(enough[0])
            message = f"role {name} lacks {enough[0]}, which nodes need to {purpose}"
            if len(attached) > len(of_aws) or site.items(
                operations.LIST_INLINE_POLICIES, "PolicyNames", RoleName=name
            ):
                yield warning(f"{message}, unless a policy of your own covers that", attach(enough[0]))
            else:
                yield failed(message, attach(enough[0]))
    if _CNI not in of_aws and site.control_plane.ip_family == "ipv4":
        message = f"role {name} lacks {_CNI}, so nodes stay NotReady unless the VPC CNI has its own role"
        yield warning(message, attach(_CNI))


def access_entry(site: Site, pool: Pool) -> Findings:
    if not (identity := site.identity(pool)):
        yield unchecked("there is no node role", "mend that first")
        return
    arn = identity.role_arn
    if not site.control_plane.has_access_entries:
        if not pool.capabilities.run_by_eks:  # EKS maps a node group's role itself
            yield unchecked(
                "the cluster takes no access entries, and its aws-auth ConfigMap is not read",
                f"see that aws-auth maps {in_aws_auth(arn)}, "
                "or switch to the authentication mode API_AND_CONFIG_MAP",
            )
        return
    wanted = entry_type(pool)
    found = site.ask(AccessEntryOf(arn))
    if found is None and site.state(pool).templates:
        create = f"aws eks create-access-entry --cluster-name {site.cluster.name} --principal-arn {arn}"
        yield failed(f"{arn} has no access entry, so new nodes cannot join", f"{create} --type {wanted}")
    elif found not in (None, wanted) and pool.family != "Custom":
        yield failed(
            f"{arn} has an access entry of type {found}, and these nodes need {wanted}",
            "a role has one entry: give the pool a role of its own, or delete the entry",
        )
