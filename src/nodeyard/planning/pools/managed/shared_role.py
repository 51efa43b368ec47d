"""EKS deauthorises a role when its last node group is deleted, even if other nodes still run as that role."""

from dataclasses import replace

from nodeyard.errors import Refused
from nodeyard.model import operations
from nodeyard.model.plan import Change
from nodeyard.model.questions import AccessEntryOf, InstancesWithRole, NodeGroupRoles
from nodeyard.model.resources import Instance, LaunchTemplate, NodeGroup, Version
from nodeyard.model.words import some
from nodeyard.planning import tagging
from nodeyard.planning.draft import Draft
from nodeyard.state import tags
from nodeyard.state.records import SharedRole
from nodeyard.state.stored import Stored


def other_users(draft: Draft, group: NodeGroup) -> list[str]:
    """Who else runs as the group's role. Under aws-auth they cannot be protected, so that is refused."""
    role, own = group.role_arn, {instance.id for instance in group.instances}
    users = {
        _owner(draft, instance)
        for instance in draft.ask(InstancesWithRole(role))
        if instance.id not in own and tags.NODEGROUP not in instance.tags
    }
    names = (role, role.rpartition("/")[2])
    if draft.options.task == "apply":
        users |= {
            f"pool {pool.name}"
            for pool in draft.cluster.pools
            if not pool.capabilities.run_by_eks and pool.node.role in names
        }
    if not users or draft.snapshot.control_plane.has_access_entries:
        return sorted(users)
    if list(draft.ask(NodeGroupRoles()).values()).count(role) == 1:
        message = (
            f"deleting node group {group.name} makes EKS take {role} out of aws-auth, which would cut off "
            f"{some(sorted(users))}; give them another role, or switch the cluster to access entries"
        )
        draft.refuse(Refused(message, reason="SharedRole"))
    return []


def _owner(draft: Draft, instance: Instance) -> str:
    stored = instance.stored
    if stored.pool and stored.cluster == draft.cluster.name:
        return f"pool {stored.pool}"
    return instance.tags.get(tags.SCALING_GROUP, instance.id)


def protect(draft: Draft, change: Change, group: NodeGroup) -> None:
    """Record on the template, which outlives the group, that the access entry must come back."""
    if not other_users(draft, group):
        return
    kind = draft.ask(AccessEntryOf(group.role_arn)) or "EC2_LINUX"
    if draft.state.templates:
        tagging.write(
            draft,
            change,
            draft.state.templates[0],
            Stored(shared_role=SharedRole(entry_type=kind, arn=group.role_arn)).encode(),
        )
    else:
        draft.defer_remaining_steps()  # The template is still being made.


def restore(draft: Draft) -> None:
    """The entry is put back on every pass until the group is gone: EKS may remove it at any time."""
    for own in draft.state.templates:
        if shared := own.stored.shared_role:
            kind, role = shared.entry_type, shared.arn
            change = draft.change(
                "update",
                "access entry",
                f"keep {role} authorised for its other nodes",
                routine=True,
                shared=True,
            )
            request = {"clusterName": draft.cluster.name, "principalArn": role, "type": kind}
            draft.call(change, "", operations.CREATE_ACCESS_ENTRY, **request)
            if not any(
                isinstance(group, NodeGroup) and group.role_arn == role and group.state == "deleting"
                for group in draft.state.groups
            ):
                tagging.write(draft, change, own, remove=[tags.AUTHORISE], text=f"kept {role} authorised")


def ensure_template(draft: Draft, group: NodeGroup) -> None:
    """A pool that adopted its node group may have no template, and `protect` needs one."""
    if draft.state.templates or not other_users(draft, group):
        return
    name = tags.resource_name(draft.cluster.name, draft.name)
    own = Stored(cluster=draft.cluster.name, pool=draft.name, manager=tagging.manager(draft)).encode()
    summary = f"create launch template {name}, only to keep track of the shared role if this is interrupted"
    draft.call(
        draft.change("create", f"launch template {name}", summary),
        f"created launch template {name}",
        operations.CREATE_TEMPLATE,
        LaunchTemplateName=name,
        LaunchTemplateData={"MetadataOptions": {"HttpTokens": "required"}},  # EC2 refuses an empty one
        TagSpecifications=[{"ResourceType": "launch-template", "Tags": tags.as_list(own)}],
    )
    draft.defer_remaining_steps()
    unmade = LaunchTemplate("", name, own, 1, Version("", 1, "", draft.now, {}))
    draft.state = replace(draft.state, templates=(unmade,))
