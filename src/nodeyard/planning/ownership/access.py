"""Keeping node roles authorised in the cluster. nodeyard makes access entries, and never deletes one."""

from nodeyard.errors import Refused, SpecError
from nodeyard.model import operations
from nodeyard.model.plan import Change
from nodeyard.model.questions import AccessEntryOf, InstancesWithRole, NodeGroupRoles
from nodeyard.model.resources import NodeGroup
from nodeyard.model.words import some
from nodeyard.planning import tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve.desired import Desired
from nodeyard.state import tags
from nodeyard.state.records import SharedRole
from nodeyard.state.stored import Stored


def authorise(draft: Draft, desired: Desired) -> None:
    pool, role = desired.pool, desired.role_arn
    windows = pool.family.startswith("Windows")
    # EKS authorises a managed group's role itself, but takes every custom image for Linux.
    if (
        pool.cluster.self_managed
        or desired.as_is
        or (pool.capabilities.run_by_eks and not (windows and desired.ami_type == "CUSTOM"))
    ):
        return
    if not draft.snapshot.control_plane.has_access_entries:
        draft.warn(
            f"the cluster takes no access entries, so nodes join only if the aws-auth ConfigMap maps {role}"
        )
        return
    wanted, found = "EC2_WINDOWS" if windows else "EC2_LINUX", draft.ask(AccessEntryOf(role))
    if found is None:
        summary = f"create an access entry ({wanted}) for {role}, without which nodes cannot join"
        _create(draft, draft.change("create", "access entry", summary, routine=True), role, wanted)
    elif found != wanted and pool.family != "Custom":
        message = f"{role} has an access entry of type {found}, and these nodes need {wanted}"
        raise SpecError(
            pool.problem("template.role", message, "a role has one entry: give them a role of their own")
        )


def check_shared_role(draft: Draft, group: NodeGroup) -> list[str]:
    """Who else would be cut off when EKS, deleting the last node group of a role, deauthorises that role."""
    role, own = group.role_arn, {instance.id for instance in group.instances}
    users = {
        instance.tags.get(tags.SCALING_GROUP, instance.id)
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


def protect_shared_role(draft: Draft, change: Change, group: NodeGroup) -> None:
    """Note on the template, which outlives the group, that the entry must come back."""
    if not check_shared_role(draft, group):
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
        draft.pause()  # the template is being made


def restore_shared_role(draft: Draft) -> None:
    """The entry is put back on every pass until the group is gone: EKS may remove it at any time."""
    for own in draft.state.templates:
        if shared := own.stored.shared_role:
            kind, role = shared.entry_type, shared.arn
            change = draft.change(
                "update", "access entry", f"keep {role} authorised for its other nodes", routine=True
            )
            _create(draft, change, role, kind, quietly=True)
            if not any(
                isinstance(group, NodeGroup) and group.role_arn == role and group.state == "deleting"
                for group in draft.state.groups
            ):
                tagging.write(draft, change, own, remove=[tags.AUTHORISE], text=f"kept {role} authorised")


def _create(draft: Draft, change: Change, role: str, kind: str, *, quietly: bool = False) -> None:
    text = "" if quietly else f"created an access entry for {role}"
    draft.call(
        change,
        text,
        operations.CREATE_ACCESS_ENTRY,
        clusterName=draft.cluster.name,
        principalArn=role,
        type=kind,
    )
