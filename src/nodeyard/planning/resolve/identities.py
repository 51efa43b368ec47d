"""The role that a pool's nodes run as, and the instance profile that carries it."""

from dataclasses import replace

from nodeyard.errors import SpecError
from nodeyard.model import foreign, questions
from nodeyard.model.facts import NodeIdentity
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve import images
from nodeyard.spec import Pool

_DELETED = "which deletes it with its node class"


def question(pool: Pool) -> questions.Question[NodeIdentity | None]:
    node = pool.node
    return (
        questions.ProfileNamed(node.instance_profile)
        if node.instance_profile
        else questions.RoleNamed(node.role or "")
    )


def resolve(draft: Draft, pool: Pool, kept_profile: str | None = None) -> NodeIdentity:
    role, profile = pool.node.role, pool.node.instance_profile
    identity = draft.ask(question(pool))
    account = f"account {draft.snapshot.account}"
    if identity is None:
        if profile:
            raise SpecError(
                pool.problem(
                    "template.instanceProfile", f"{account} has no instance profile {profile} with a role"
                )
            )
        raise SpecError(pool.problem("template.role", f"{account} has no role {role}"))
    if role and role not in (identity.role_arn, identity.role_arn.rpartition("/")[2]):
        found = f"instance profile {profile} carries" if profile else f"the role of that name in {account} is"
        raise SpecError(pool.problem("template.role", f"{found} {identity.role_arn}, not {role}"))
    if profile and profile.startswith("arn:") and profile != identity.profile_arn:
        message = f"the instance profile of that name in {account} is {identity.profile_arn}"
        raise SpecError(pool.problem("template.instanceProfile", message))
    if pool.capabilities.run_by_eks:
        return identity
    if kept := kept_profile or _karpenter_profile_in_use(draft, identity):
        identity = replace(identity, profile_arn=kept)
    if identity.profile_arn is None:
        why = (
            f" but Karpenter's, {_DELETED}"
            if identity.karpenter_profile_arns
            else ", which an instance needs"
        )
        message = f"role {role} is in no instance profile{why}"
        raise SpecError(pool.problem("template.role", message, "create one and add the role to it"))
    return identity


def warn_of_karpenter(draft: Draft, pool: Pool, identity: NodeIdentity) -> None:
    """An adopted group's nodes may run on Karpenter's profile whatever the spec says."""
    nodes = (*(each for group in draft.state.groups for each in group.live), *draft.state.single)
    used = {each.profile_arn for each in nodes if each.profile_arn and not each.dead}
    if identity.profile_arn and not pool.capabilities.run_by_eks and (draft.state.templates or not used):
        used.add(identity.profile_arn)
    for arn in sorted(arn for arn in used if foreign.is_karpenters_profile(arn, pool.cluster_name)):
        draft.warn(
            f"instance profile {arn.rpartition('/')[2]} is Karpenter's, {_DELETED}, and the nodes then lose "
            "their credentials; first move them to a profile of your own, with template.instanceProfile"
        )


def _karpenter_profile_in_use(draft: Draft, identity: NodeIdentity) -> str | None:
    """A pool that launches with one keeps it, since another profile would replace its nodes unasked."""
    own = draft.state_template if identity.karpenter_profile_arns else None
    version = images.last_written(draft, own) if own else None
    arn = version.data.get("IamInstanceProfile", {}).get("Arn") if version else None
    if arn in identity.karpenter_profile_arns:
        return str(arn)
    # An adopted group launches nothing from the spec until it is rolled, so its plan must not fail.
    adopted = any(group.stored.baseline for group in draft.state.groups) and not draft.options.roll
    return next(iter(identity.karpenter_profile_arns), None) if adopted and not identity.profile_arn else None
