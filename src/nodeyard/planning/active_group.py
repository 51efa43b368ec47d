"""Which of a pool's groups stays, and which template version it is to launch."""

from dataclasses import replace
from typing import Any

from nodeyard.model.resources import Group
from nodeyard.planning.disruption import abort
from nodeyard.planning.disruption.across_pools import soak, spread
from nodeyard.planning.disruption.blue_green import cutover
from nodeyard.planning.disruption.stage import Stage
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import holds, versions
from nodeyard.planning.ownership import (
    adoption,
)
from nodeyard.planning.pools import capacity_blocks
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.resolve.desired import Desired


def find(
    draft: Draft,
    stage: Stage,
    desired: Desired,
    drivers: list[Driver[Any]],
    adopted: Group | None,
    renamed: list[Driver[Any]],
) -> tuple[Desired, Driver[Any] | None]:
    """The group that can become what the spec asks for, if any. All others have to be retired."""
    if adopted:
        active = next(driver for driver in drivers if driver.group is adopted)
        return replace(desired, as_is=True, adopted=True), active
    desired = desired if abort.came_too_late(draft, drivers) else holds.honour(draft, desired)
    is_held = desired.hold is not None
    desired = spread.hold_back(draft, desired, [each.group for each in drivers])
    desired = versions.reconcile(draft, soak.hold_back(draft, desired, renamed + drivers))
    if not is_held:
        holds.lift(draft)
    if kept := abort.kept_group(desired.hold, drivers):
        return replace(desired, as_is=True), kept
    usable = [driver for driver in drivers if driver.group.state not in ("deleting", "failed")]
    fitting = next((driver for driver in usable if not driver.immutable_changes(desired)), None)
    adoption.end_baseline(draft, fitting.group if fitting else None)
    if fitting or not usable:
        return desired, fitting
    oldest = usable[0]
    if cutover.report_deferral(draft, stage, desired, oldest) or capacity_blocks.awaited(draft, desired.pool):
        return replace(desired, as_is=True), oldest
    return desired, None
