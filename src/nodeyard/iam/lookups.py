"""What a policy needs from AWS, because IAM cannot select it the way that the spec does."""

from collections.abc import Iterator
from typing import Any

from nodeyard.aws import listings, parsing, unmanaged
from nodeyard.aws.client import Aws, Json
from nodeyard.aws.nodegroups import NodeGroups
from nodeyard.errors import AccessDenied, Problem, SpecError
from nodeyard.iam import keys
from nodeyard.iam.subject import AdoptedTemplate, Legacy, LookedUp, Subject
from nodeyard.model import operations
from nodeyard.model.resources import ScalingGroup
from nodeyard.model.words import some
from nodeyard.state import tags


def wanted(subject: Subject) -> Iterator[str]:
    """What a policy made offline leaves out."""
    if subject.read_only:
        return
    for name in _group_names(subject):
        yield f"security group {name} is selected by name, which IAM cannot match, so it is left out"
    for name in _bare_profiles(subject):
        yield f"the role of instance profile {name} is not in the spec, so it cannot be passed"
    for name in subject.migrate:
        yield f"the role and security groups of {name} are not known, so its migration is denied"
    if adopted := sorted({pool.spec.adopt.name for pool in subject.pools if pool.spec.adopt}):
        yield (
            f"adopting {some(adopted)} takes more rights for a pool that was detached, a group on a launch "
            "configuration, or a node group with a launch template or another role"
        )


def look_up(aws: Aws, subject: Subject) -> LookedUp:
    roles = {name: _role_of(aws, name) for name in _bare_profiles(subject)}
    nodegroups = NodeGroups(aws, subject.cluster.name).describe(subject.adopted_nodegroups)
    default_key, denied = None, []
    try:
        default_key = keys.look_up_default(aws.call, subject.pools)
    except AccessDenied as error:
        denied.append(f"the account's default EBS key is left out: {error}")
    return LookedUp(
        security_groups=_security_groups(aws, subject),
        roles=roles,
        detached_templates=_detached_templates(aws, subject),
        # Deleting a node group may deauthorise its role, which nodeyard then authorises again.
        adopted_roles=tuple(item["nodeRole"] for item in nodegroups),
        adopted_templates=tuple(_adopted_templates(aws, nodegroups)),
        legacy=_legacy(aws, subject),
        default_key=default_key,
        denied=tuple(denied),
    )


def _group_names(subject: Subject) -> list[str]:
    return sorted({each.name for pool in subject.pools for each in pool.node.security_groups if each.name})


def _bare_profiles(subject: Subject) -> list[str]:
    nodes = [pool.node for pool in subject.pools]
    return sorted({node.instance_profile for node in nodes if node.instance_profile and not node.role})


def _role_of(aws: Aws, profile: str) -> str:
    reply = aws.call(operations.GET_PROFILE, InstanceProfileName=profile.rpartition("/")[2])
    roles = reply.get("InstanceProfile", {}).get("Roles")
    if not roles:
        raise SpecError(Problem(f"there is no instance profile {profile} with a role"))
    return str(roles[0]["Arn"])


def _security_groups(aws: Aws, subject: Subject) -> dict[str, str]:
    cluster = subject.cluster
    if not (names := _group_names(subject)):
        return {}
    if cluster.spec.self_managed:
        vpc = cluster.spec.self_managed.vpc_id
    elif reply := aws.call(operations.DESCRIBE_CLUSTER, name=cluster.name):
        vpc = reply["cluster"]["resourcesVpcConfig"]["vpcId"]
    else:
        raise SpecError(
            cluster.problem("region", f"there is no EKS cluster {cluster.name} in {cluster.region}")
        )
    found = {group.name: group.id for group in listings.security_groups(aws, vpc)}
    SpecError.raise_any(
        Problem(f"no security group in {vpc} is called {name}") for name in names if name not in found
    )
    return found


def _detached_templates(aws: Aws, subject: Subject) -> tuple[str, ...]:
    """A template's ARN holds its id, and after `detach` only its name says whose it was."""
    stems = tuple(
        tags.resource_name(pool.cluster_name, pool.name) for pool in subject.pools if pool.spec.adopt
    )
    return tuple(
        item["LaunchTemplateId"]
        for item in (listings.templates(aws, {}) if stems else ())
        if item["LaunchTemplateName"].startswith(stems) and tags.CLUSTER not in parsing.tags(item)
    )


def _adopted_templates(aws: Aws, nodegroups: list[Json]) -> Iterator[AdoptedTemplate]:
    refs = {ref for item in nodegroups if (ref := parsing.nodegroup(item, None, None).template)}
    for ref, version in sorted(unmanaged.versions(aws, refs).items(), key=lambda each: each[0].id):
        data = version.data
        groups = [group for each in data.get("NetworkInterfaces", ()) for group in each.get("Groups", ())]
        yield AdoptedTemplate(ref.id, (*data.get("SecurityGroupIds", ()), *groups), data.get("KeyName"))


def _legacy(aws: Aws, subject: Subject) -> dict[str, Legacy]:
    if not (names := {*subject.migrate, *subject.adopted_scaling_groups}):
        return {}
    items = listings.groups_named(aws, names)
    groups = {item["AutoScalingGroupName"]: parsing.scaling_group(item, {}, 0) for item in items}
    SpecError.raise_any(
        Problem(f"{aws.region} has no Auto Scaling group called {name}", "--migrate")
        for name in subject.migrate
        if name not in groups
    )
    # A group that is migrated already still needs its configuration, for --revert and for the deletion.
    migrated = {key: each.configuration for key, each in unmanaged.migrated_templates(aws).items()}
    sources = {
        name: source
        for name, group in groups.items()
        if (source := group.launch_configuration or migrated.get(group.template.id if group.template else ""))
    }
    found = unmanaged.configurations(aws, set(sources.values()))
    return {
        name: _launched_by(aws, groups[name], found[each]) for name, each in sources.items() if each in found
    }


def _launched_by(aws: Aws, group: ScalingGroup, configuration: Any) -> Legacy:
    named, profile = configuration.get("SecurityGroups", ()), configuration.get("IamInstanceProfile")
    ids = {each for each in named if each.startswith("sg-")}
    if wanted_names := set(named) - ids if named else {"default"}:
        in_vpc = unmanaged.security_groups(aws, group.subnet_ids[:1]).values()
        ids |= {each.id for groups in in_vpc for each in groups if each.name in wanted_names}
    return Legacy(
        configuration["LaunchConfigurationName"],
        _role_of(aws, profile) if profile else None,
        tuple(sorted(ids)),
        configuration.get("KeyName") or None,
    )
