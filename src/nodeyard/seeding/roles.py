"""IAM roles and instance profiles."""

import json

from nodeyard.errors import NodeyardError
from nodeyard.seeding.client import Json
from nodeyard.seeding.site import Site
from nodeyard.spec import Pool

_NODE_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly")
_LONGEST_ROLE_NAME = 64


def role(site: Site, name_or_arn: str, trusted: dict[str, str], policies: tuple[str, ...] = ()) -> Json:
    """The role, which is created if it is missing."""
    path, name = _path_and_name(site, name_or_arn)
    found: Json | None = site.aws.read("iam", "get_role", RoleName=name).get("Role")
    if found:
        return _same(name_or_arn, found)
    trust = {"Effect": "Allow", "Principal": trusted, "Action": "sts:AssumeRole"}
    document = json.dumps({"Version": "2012-10-17", "Statement": [trust]})
    created: Json = site.aws.write(
        "iam", "create_role", RoleName=name, Path=path, AssumeRolePolicyDocument=document
    )["Role"]
    site.record("role", created["Arn"])
    for policy in policies:
        arn = f"arn:{site.partition}:iam::aws:policy/{policy}"
        site.aws.write("iam", "attach_role_policy", RoleName=name, PolicyArn=arn)
    return created


def node_identity(site: Site, pool: Pool) -> tuple[str, str | None]:
    """The ARNs of the pool's role and instance profile. A Managed pool has no profile of its own."""
    named_role, named_profile = pool.node.role, pool.node.instance_profile
    profile = _find_profile(site, named_profile) if named_profile else None
    if profile and profile["Roles"] and not named_role:
        return profile["Roles"][0]["Arn"], profile["Arn"]
    wanted = named_role or (named_profile or "").rpartition("/")[2][:_LONGEST_ROLE_NAME]
    own = role(site, wanted, {"Service": "ec2.amazonaws.com"}, _NODE_POLICIES)
    if pool.type == "Managed":
        return own["Arn"], None
    if not named_profile:
        listed = site.aws.read("iam", "list_instance_profiles_for_role", RoleName=own["RoleName"])
        profile = next(iter(listed["InstanceProfiles"]), None) or _find_profile(site, own["RoleName"])
    profile = profile or _create_profile(site, named_profile or own["RoleName"])
    if not profile["Roles"]:
        names = {"InstanceProfileName": profile["InstanceProfileName"], "RoleName": own["RoleName"]}
        site.aws.write("iam", "add_role_to_instance_profile", **names)
        site.record("instance profile", profile["Arn"], f"with role {own['RoleName']}")
    elif profile["Roles"][0]["Arn"] != own["Arn"]:
        raise NodeyardError(f"{profile['Arn']} already carries another role, {profile['Roles'][0]['Arn']}")
    return own["Arn"], profile["Arn"]


def _find_profile(site: Site, name_or_arn: str) -> Json | None:
    _, name = _path_and_name(site, name_or_arn)
    found = site.aws.read("iam", "get_instance_profile", InstanceProfileName=name)
    return _same(name_or_arn, found["InstanceProfile"]) if found else None


def _create_profile(site: Site, name_or_arn: str) -> Json:
    path, name = _path_and_name(site, name_or_arn)
    created: Json = site.aws.write("iam", "create_instance_profile", InstanceProfileName=name, Path=path)[
        "InstanceProfile"
    ]
    return created


def _path_and_name(site: Site, name_or_arn: str) -> tuple[str, str]:
    if site.client_for(name_or_arn) is not site.aws:
        raise NodeyardError(f"{name_or_arn} is not in the cluster's account, {site.account}")
    *path, name = name_or_arn.split("/")
    return "/".join(["", *path[1:], ""]), name


def _same(name_or_arn: str, found: Json) -> Json:
    """A name is unique in an account, so it cannot be created again under another path."""
    if name_or_arn.startswith("arn:") and name_or_arn != found["Arn"]:
        raise NodeyardError(f"{name_or_arn} cannot be created, because {found['Arn']} has its name")
    return found
