"""The ways a pool leaves: it is destroyed, it is detached, or it is handed to another manager."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from nodeyard.errors import Refused
from nodeyard.model import operations
from nodeyard.model.resources import LaunchTemplate, NodeGroup, Version
from nodeyard.model.words import count
from nodeyard.planning import members, tagging
from nodeyard.planning.disruption import gate
from nodeyard.planning.disruption.retirement import Retirement
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import pruning
from nodeyard.planning.ownership import access
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.pools.machines import ledger
from nodeyard.spec import Rollout
from nodeyard.state import tags
from nodeyard.state.stored import Stored


def destroy(draft: Draft, drivers: list[Driver[Any]], rollout: Rollout) -> None:
    """The templates go last: they hold what a rerun needs to finish."""
    access.restore_shared_role(draft)
    _keep_a_template(draft)
    for driver in drivers:
        retirement = Retirement(draft, driver, rollout)
        draft.nodes += [member.report() for member in retirement.members]
        retirement.proceed(retirement.announce("remove"), pace=None)
    if drivers or draft.steps:
        draft.pause()
    for own in reversed(draft.state.templates):
        if not drivers:
            pruning.refuse_if_shared(draft, own)
        pruning.delete_template(draft, own)


def _keep_a_template(draft: Draft) -> None:
    """An adopted node group may have left the pool with none, and the note of a shared role needs one."""
    groups = (each for each in draft.state.groups if isinstance(each, NodeGroup) and each.state != "deleting")
    if draft.state.templates or not any(access.check_shared_role(draft, group) for group in groups):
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
    draft.pause()
    unmade = LaunchTemplate("", name, own, 1, Version("", 1, "", draft.now, {}))
    draft.state = replace(draft.state, templates=(unmade,))


def detach(draft: Draft, drivers: list[Driver[Any]]) -> None:
    """Remove nodeyard's tags.

    The templates go first: an apply after an interruption then stops at them, instead of launching machines
    in place of untagged ones. The groups go last, since a rerun finds their instances through them.
    """
    state = draft.state
    if not drivers and not state.templates:
        return
    everyone = [member for driver in drivers for member in members.of(draft, driver.group)]
    unfinished = any(each.stored.surge or each.stored.shared_role for each in state.resources)
    if len(drivers) > 1 or ledger.unsettled(draft) or unfinished:
        draft.refuse(Refused("the pool is in the middle of a change; finish it with `nodeyard apply` first"))
    name = state.groups[0].name if state.groups else tags.resource_name(draft.cluster.name, draft.name)
    details = (
        f"nothing is stopped, and nodeyard no longer looks after its {count(len(everyone), 'node')}",
        f"to take it back, set adopt.name to {name}",
    )
    change = draft.change("remove", "ownership", "remove nodeyard's tags from the pool", details=details)
    gate.mark(draft, everyone, {}, (), change)

    def let_go(resources: Iterable[tagging.Resource]) -> None:
        for each in resources:
            tagging.write(draft, change, each, remove=_ours(each.tags), text=f"let go of {each.name}")

    let_go(reversed(state.templates))
    tagged = [member.instance for member in everyone if _ours(member.instance.tags)]
    tagging.write_instances(draft, change, tagged, {}, {key for each in tagged for key in _ours(each.tags)})
    let_go(tagging.resources(state.groups))


def hand_over(draft: Draft, manager: str) -> None:
    holders = (*tagging.resources(draft.state.groups), *reversed(draft.state.templates))
    if due := [each for each in holders if each.stored.manager not in (None, manager)]:
        change = draft.change("update", "ownership", f"hand the pool to the {manager}")
        for resource in due:
            tagging.write(
                draft,
                change,
                resource,
                Stored(manager=manager).encode(),
                text=f"handed {resource.name} to the {manager}",
            )
        draft.pause()


def _ours(found: tags.Tags) -> list[str]:
    return [key for key in found if key.startswith(tags.PREFIX)]
