"""Answers to planning's questions about AWS, many keys to a call wherever AWS allows it."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from nodeyard.aws import listings, parsing, placement
from nodeyard.aws.client import Aws
from nodeyard.aws.inventory import Inventory
from nodeyard.aws.nodegroups import NodeGroups
from nodeyard.clock import Clock
from nodeyard.errors import AwsError, NodeyardError, RetryLater
from nodeyard.model import foreign, operations, questions
from nodeyard.model.batching import batches
from nodeyard.model.facts import ControlPlane, NodeIdentity, SecurityGroup, Subnet
from nodeyard.model.questions import Question, Usage
from nodeyard.model.resources import (
    TERMINATING,
    Hook,
    Instance,
    LaunchAttempt,
    LaunchTemplate,
    NodeGroup,
    TemplateRef,
    Update,
    Version,
)
from nodeyard.state import tags
from nodeyard.threads import Threads

Lookup = Callable[[Sequence[str]], Mapping[str, object]]
"""Maps keys to their answers. A key is left out if what it names does not exist."""

# EKS makes an instance profile for each node group, and deletes it with that group.
_EKS_INSTANCE_PROFILE = re.compile(r"eks-.*[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_UNFINISHED_REFRESH = ("Pending", "InProgress", "Baking", "Cancelling", "RollbackInProgress")


def one_by_one(threads: Threads, read: Callable[[str], object]) -> Lookup:
    """Reads each key separately, where there is no bulk call. An error becomes that key's answer."""

    def attempt(key: str) -> object:
        try:
            return read(key)
        except NodeyardError as error:
            return error

    return lambda keys: dict(zip(keys, threads.in_parallel(attempt, keys), strict=True))


class Lookups:
    def __init__(
        self,
        aws: Aws,
        control_plane: ControlPlane,
        inventory: Inventory,
        nodegroups: NodeGroups | None,
        clock: Clock,
    ) -> None:
        self._aws = aws
        self._cluster = control_plane.name
        self._vpc_id = control_plane.vpc_id
        self._inventory = inventory
        self._nodegroups = nodegroups
        self._clock = clock

    def table(self) -> dict[type[Question[Any]], Lookup]:
        threads = self._aws.threads
        return {
            questions.Subnets: one_by_one(threads, self._subnets),
            questions.SecurityGroups: one_by_one(threads, self._security_groups),
            questions.InstanceTypeNamed: self._instance_types,
            questions.ZonesOffering: partial(placement.zones_offering, self._aws),
            questions.PlacementGroupNamed: partial(placement.groups, self._aws),
            questions.ReservationWithId: partial(placement.reservations, self._aws),
            questions.Parameter: self._parameters,
            questions.ImageWithId: self._images,
            questions.ImagesNamed: one_by_one(threads, self._images_named),
            questions.RoleNamed: one_by_one(threads, self._role),
            questions.ProfileNamed: one_by_one(threads, self._profile),
            questions.AccessEntryOf: one_by_one(threads, self._access_entry),
            questions.InstancesWithIds: one_by_one(threads, self._instances_with_ids),
            questions.InstancesWithRole: one_by_one(threads, self._instances_with_role),
            questions.InstancesOfTemplate: one_by_one(threads, self._instances_of_template),
            questions.VersionsOf: one_by_one(threads, self._versions),
            questions.UsageOf: self._usage,
            questions.TemplateNamed: self._templates,
            questions.HeldTemplates: one_by_one(threads, self._held_templates),
            questions.ScalingGroupNamed: self._scaling_groups,
            questions.NodeGroupNamed: one_by_one(threads, self._nodegroup),
            questions.LastVersionUpdateOf: one_by_one(threads, self._last_version_update),
            questions.LaunchConfigurationNamed: self._launch_configurations,
            questions.NodeGroupNames: one_by_one(threads, self._nodegroup_names),
            questions.NodeGroupRoles: one_by_one(threads, self._nodegroup_roles),
            questions.NodeGroupQuota: one_by_one(threads, self._nodegroup_quota),
            questions.LaunchAttemptsOf: one_by_one(threads, self._launch_attempts),
            questions.TerminationHooksOf: one_by_one(threads, self._termination_hooks),
            questions.WarmInstancesOf: one_by_one(threads, self._warm_instances),
            questions.TargetHealthOf: one_by_one(threads, self._target_health),
        }

    def _subnets(self, _: str) -> tuple[Subnet, ...]:
        items = listings.subnets(self._aws, "vpc-id", [self._vpc_id])
        return tuple(
            Subnet(
                item["SubnetId"],
                item["AvailabilityZone"],
                parsing.tags(item),
                item["AvailableIpAddressCount"],
                item.get("AvailabilityZoneId", ""),
            )
            for item in sorted(items, key=lambda item: item["SubnetId"])
        )

    def _security_groups(self, _: str) -> tuple[SecurityGroup, ...]:
        return listings.security_groups(self._aws, self._vpc_id)

    def _instance_types(self, names: Sequence[str]) -> dict[str, object]:
        found: dict[str, object] = {}
        for batch in batches(names, 100):
            # A filter is used because asking by name fails the whole call if one name is unknown.
            filters = listings.ec2_filters({"instance-type": batch})
            items = self._aws.items(
                operations.DESCRIBE_INSTANCE_TYPES, "InstanceTypes", Filters=filters, MaxResults=100
            )
            found |= {item["InstanceType"]: parsing.instance_type(item) for item in items}
        return found

    def _parameters(self, names: Sequence[str]) -> dict[str, str]:
        return {
            item["Name"] + item.get("Selector", ""): item["Value"]
            for batch in batches(names, 10)
            for item in self._aws.call(operations.GET_PARAMETERS, Names=batch)["Parameters"]
        }

    def _images(self, ids: Sequence[str]) -> dict[str, object]:
        return {key: parsing.image(item) for key, item in listings.images(self._aws, ids).items()}

    def _images_named(self, key: str) -> tuple[object, ...]:
        owner, _, pattern = key.partition("/")
        filters = [{"Name": "name", "Values": [pattern]}, {"Name": "state", "Values": ["available"]}]
        items = self._aws.items(operations.DESCRIBE_IMAGES, "Images", Owners=[owner], Filters=filters)
        return tuple(map(parsing.image, items))

    def _role(self, role: str) -> NodeIdentity | None:
        name = role.rpartition("/")[2]
        profiles = [
            item
            for item in self._profiles_of(name)
            if not _EKS_INSTANCE_PROFILE.fullmatch(item["InstanceProfileName"])
        ]
        if profiles:
            profiles.sort(
                key=lambda item: (item["InstanceProfileName"] != name, item["CreateDate"], item["Arn"])
            )
            arns = [item["Arn"] for item in profiles]
            karpenters = tuple(arn for arn in arns if foreign.is_karpenters_profile(arn, self._cluster))
            chosen = next((arn for arn in arns if arn not in karpenters), None)
            return NodeIdentity(profiles[0]["Roles"][0]["Arn"], chosen, karpenters)
        reply = self._aws.call(operations.GET_ROLE, RoleName=name)
        return NodeIdentity(reply["Role"]["Arn"], None) if reply else None

    def _profiles_of(self, role_name: str) -> list[Any]:
        return list(self._aws.items(operations.LIST_ROLE_PROFILES, "InstanceProfiles", RoleName=role_name))

    def _profile(self, profile: str) -> NodeIdentity | None:
        reply = self._aws.call(operations.GET_PROFILE, InstanceProfileName=profile.rpartition("/")[2])
        found = reply.get("InstanceProfile")
        return NodeIdentity(found["Roles"][0]["Arn"], found["Arn"]) if found and found["Roles"] else None

    def _access_entry(self, role_arn: str) -> str | None:
        reply = self._aws.call(
            operations.DESCRIBE_ACCESS_ENTRY, clusterName=self._cluster, principalArn=role_arn
        )
        return reply["accessEntry"]["type"] if reply else None

    def _instances_with_ids(self, ids: str) -> tuple[Instance, ...]:
        return tuple(listings.instances_with_ids(self._aws, ids.split()).values())

    def _instances_with_role(self, role_arn: str) -> tuple[Instance, ...]:
        profiles = {item["Arn"] for item in self._profiles_of(role_arn.rpartition("/")[2])}
        nodes = listings.instances(
            self._aws, {"tag-key": [tags.kubernetes_cluster(self._cluster)], **listings.LIVE}
        )
        return tuple(instance for instance in nodes.values() if instance.profile_arn in profiles)

    def _instances_of_template(self, template_id: str) -> tuple[Instance, ...]:
        filters = {"tag:aws:ec2launchtemplate:id": [template_id], **listings.LIVE}
        return tuple(listings.instances(self._aws, filters).values())

    def _versions(self, template_id: str) -> tuple[Version, ...]:
        found = listings.versions(self._aws, LaunchTemplateId=template_id)
        return tuple(sorted(found, key=lambda version: version.number))

    def _usage(self, template_ids: Sequence[str]) -> dict[str, Usage]:
        groups: defaultdict[str, dict[str, frozenset[str]]] = defaultdict(dict)
        for name, ref in self._references(set(template_ids)):
            groups[ref.id][name] = groups[ref.id].get(name, frozenset()) | {ref.version}
        instances: defaultdict[str, set[str]] = defaultdict(set)
        for batch in batches(template_ids, listings.FILTER_VALUES):
            filters = {"tag:aws:ec2launchtemplate:id": batch, **listings.LIVE}
            for instance in listings.instances(self._aws, filters).values():
                if instance.template:
                    instances[instance.template.id].add(instance.template.version)
        return {each: Usage(groups[each], frozenset(instances[each])) for each in template_ids}

    def _references(self, template_ids: set[str]) -> list[tuple[str, TemplateRef]]:
        found: list[tuple[str, TemplateRef | None]] = []
        for item in listings.groups(self._aws):
            group = parsing.scaling_group(item, {}, self._clock.now())
            refs = [group.template, *group.override_templates]
            if any(ref and ref.id in template_ids for ref in refs):
                refs += self._refresh_targets(group.name)
            found += [(group.name, ref) for ref in refs]
        if self._nodegroups:
            nodegroups = self._nodegroups.describe(self._nodegroups.names())
            found += [(item["nodegroupName"], parsing.nodegroup_template(item)) for item in nodegroups]
        return [(name, ref) for name, ref in found if ref]

    def _refresh_targets(self, group: str) -> list[TemplateRef | None]:
        """An instance refresh launches from a version that the group names only after it succeeds."""
        refreshes = self._aws.items(
            operations.DESCRIBE_REFRESHES, "InstanceRefreshes", AutoScalingGroupName=group
        )
        return [
            parsing.launch_source(refresh.get("DesiredConfiguration", {}))
            for refresh in refreshes
            if refresh["Status"] in _UNFINISHED_REFRESH
        ]

    def _templates(self, names: Sequence[str]) -> dict[str, object]:
        items = [
            item
            for batch in batches(names, listings.FILTER_VALUES)
            for item in listings.templates(self._aws, {"launch-template-name": batch})
        ]
        return {template.name: template for template in self._inventory.with_latest_version(items)}

    def _held_templates(self, _: str) -> tuple[LaunchTemplate, ...]:
        items = listings.templates(
            self._aws, {f"tag:{tags.CLUSTER}": [self._cluster], "tag-key": [tags.HOLD, tags.FAILED]}
        )
        # EKS makes a copy of a node group's template, with the tags that it had then.
        found = self._inventory.with_latest_version(items)
        return tuple(each for each in found if tags.NODEGROUP not in each.tags)

    def _scaling_groups(self, names: Sequence[str]) -> Mapping[str, object]:
        return listings.with_instances(
            self._aws, listings.groups_named(self._aws, names), {}, self._clock.now()
        )

    def _nodegroup(self, name: str) -> NodeGroup | None:
        if not self._nodegroups:
            return None
        self._inventory.forget_owner(name)  # Adoption is about to change its owner.
        found = self._nodegroups.read([name])
        backing = listings.groups_named(
            self._aws, filter(None, (parsing.backing_name(item) for item, _ in found))
        )
        groups = listings.with_instances(self._aws, backing, {}, self._clock.now())
        return next(iter(self._nodegroups.with_backing_groups(found, groups)), None)

    def _last_version_update(self, name: str) -> Update | None:
        return self._nodegroups.last_version_update(name) if self._nodegroups else None

    def _launch_configurations(self, names: Sequence[str]) -> dict[str, object]:
        return {
            item["LaunchConfigurationName"]: item
            for batch in batches(names, 50)
            for item in self._aws.items(
                operations.DESCRIBE_LAUNCH_CONFIGURATIONS,
                "LaunchConfigurations",
                LaunchConfigurationNames=batch,
            )
        }

    def _nodegroup_names(self, _: str) -> frozenset[str]:
        return frozenset(self._nodegroups.names() if self._nodegroups else ())

    def _nodegroup_roles(self, _: str) -> dict[str, str]:
        items = self._nodegroups.describe(self._nodegroups.names()) if self._nodegroups else []
        return {item["nodegroupName"]: item["nodeRole"] for item in items}

    def _nodegroup_quota(self, _: str) -> int:
        try:
            reply = self._aws.call(operations.GET_QUOTA, ServiceCode="eks", QuotaCode="L-6D54EA21")
        except RetryLater:
            raise
        except AwsError:
            return questions.NodeGroupQuota.DEFAULT  # It was never raised, or the caller may not read it.
        return int(reply["Quota"]["Value"])

    def _launch_attempts(self, group: str) -> tuple[LaunchAttempt, ...]:
        reply = self._aws.call(operations.DESCRIBE_ACTIVITIES, AutoScalingGroupName=group, MaxRecords=100)
        found = (
            parsing.launch_attempt(item)
            for item in reversed(reply["Activities"])  # AWS lists the newest first, and times can tie.
            if item.get("Description", "").startswith("Launching")
            and "into warm pool" not in item["Description"].lower()
        )
        return tuple(sorted(found, key=lambda each: (each.at, each.failure is not None)))

    def _termination_hooks(self, group: str) -> dict[str, Hook]:
        items = self._aws.items(
            operations.DESCRIBE_LIFECYCLE_HOOKS, "LifecycleHooks", AutoScalingGroupName=group
        )
        return {
            item["LifecycleHookName"]: Hook(item["HeartbeatTimeout"], item["DefaultResult"])
            for item in items
            if item["LifecycleTransition"] == TERMINATING
        }

    def _warm_instances(self, group: str) -> tuple[Instance, ...]:
        items = self._aws.items(
            operations.DESCRIBE_WARM_POOL, "Instances", AutoScalingGroupName=group, MaxRecords=50
        )
        return tuple(parsing.group_member(item, None, self._clock.now()) for item in items)

    def _target_health(self, arn: str) -> dict[str, str]:
        targets = self._aws.call(operations.DESCRIBE_TARGET_HEALTH, TargetGroupArn=arn)[
            "TargetHealthDescriptions"
        ]
        return {target["Target"]["Id"]: target["TargetHealth"]["State"] for target in targets}
