"""Keeping node roles authorised in the cluster. nodeyard makes access entries, and never deletes one."""

from nodeyard.errors import SpecError
from nodeyard.model import operations
from nodeyard.model.questions import AccessEntryOf
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Pool


def authorise(draft: Draft, desired: Desired) -> None:
    pool, role = desired.pool, desired.role_arn
    # EKS authorises a managed group's role itself, but takes every custom image for Linux.
    if (
        pool.cluster.self_managed
        or desired.as_is
        or (pool.capabilities.run_by_eks and (desired.eks_supplies_image or not pool.is_windows))
    ):
        return
    if not draft.snapshot.control_plane.has_access_entries:
        draft.warn(
            "the cluster takes no access entries, so nodes join only if the aws-auth ConfigMap maps "
            + in_aws_auth(role)
        )
        return
    wanted, found = entry_type(pool), draft.ask(AccessEntryOf(role))
    if found is None:
        summary = f"create an access entry ({wanted}) for {role}, without which nodes cannot join"
        change = draft.change("create", "access entry", summary, routine=True, shared=True)
        request = {"clusterName": draft.cluster.name, "principalArn": role, "type": wanted}
        draft.call(change, f"created an access entry for {role}", operations.CREATE_ACCESS_ENTRY, **request)
    elif found != wanted and pool.family != "Custom":
        message = f"{role} has an access entry of type {found}, and these nodes need {wanted}"
        raise SpecError(
            pool.problem("template.role", message, "a role has one entry: give them a role of their own")
        )


def entry_type(pool: Pool) -> str:
    return "EC2_WINDOWS" if pool.is_windows else "EC2_LINUX"


def in_aws_auth(role_arn: str) -> str:
    """How to tell a user what to map. An ARN with a path matches nothing in aws-auth."""
    start, *path, name = role_arn.split("/")
    return f"{start}/{name} (without the role's path, which never matches there)" if path else role_arn
