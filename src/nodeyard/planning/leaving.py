"""The ways a pool leaves: it is destroyed, it is detached, or it is handed to another manager."""

from typing import Any

from nodeyard.errors import Refused
from nodeyard.model import tags
from nodeyard.model.words import count
from nodeyard.planning import access, gate, ledger, members, pruning, tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.driver import Driver
from nodeyard.planning.retirement import Retirement
from nodeyard.spec import Rollout


def destroy(draft: Draft, drivers: list[Driver[Any]], rollout: Rollout) -> None:
    """The templates go last: they hold what a rerun needs to finish."""
    access.restore_shared_role(draft)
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


def detach(draft: Draft, drivers: list[Driver[Any]]) -> None:
    """Remove nodeyard's tags, from the inside out, so that a rerun still finds what is left."""
    state = draft.state
    if not drivers and not state.templates:
        return
    everyone = [member for driver in drivers for member in members.of(draft, driver.group)]
    if len(drivers) > 1 or ledger.unsettled(draft) or any(tags.SURGE in group.tags for group in state.groups):
        draft.refuse(Refused("the pool is in the middle of a change; finish it with `nodeyard apply` first"))
    details = (f"its {count(len(everyone), 'node')} keep running, and nodeyard no longer looks after them",)
    change = draft.change("remove", "ownership", "remove nodeyard's tags from the pool", details=details)
    gate.mark(draft, everyone, {}, (), change)
    instances = [member.instance for member in everyone if member.instance.listed]
    tagging.write_instances(
        draft, change, instances, {}, {key for each in instances for key in _ours(each.tags)}
    )
    for resource in (*reversed(state.templates), *tagging.resources(state.groups)):
        tagging.write(draft, change, resource, remove=_ours(resource.tags), text=f"let go of {resource.name}")


def hand_over(draft: Draft, manager: str) -> None:
    holders = (*tagging.resources(draft.state.groups), *reversed(draft.state.templates))
    if due := [each for each in holders if each.tags.get(tags.MANAGED_BY, manager) != manager]:
        change = draft.change("update", "ownership", f"hand the pool to the {manager}")
        for resource in due:
            tagging.write(
                draft,
                change,
                resource,
                {tags.MANAGED_BY: manager},
                text=f"handed {resource.name} to the {manager}",
            )
        draft.pause()


def _ours(found: tags.Tags) -> list[str]:
    return [key for key in found if key.startswith(tags.PREFIX)]
