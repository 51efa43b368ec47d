"""The driver of each pool type."""

from typing import Any

from nodeyard.planning.draft import Draft
from nodeyard.planning.pools.autoscaling.driver import AutoScaling
from nodeyard.planning.pools.base import Driver
from nodeyard.planning.pools.machines.autoscaled import AutoscaledMachines
from nodeyard.planning.pools.machines.driver import Machines
from nodeyard.planning.pools.managed.driver import Managed
from nodeyard.spec import Pool, PoolType

DRIVERS: dict[PoolType, type[Driver[Any]]] = {
    each.pool_type: each for each in (Managed, AutoScaling, Machines)
}
_WITH_AUTOSCALE: dict[PoolType, type[Driver[Any]]] = {**DRIVERS, "Machines": AutoscaledMachines}


def drivers_of(draft: Draft, pool: Pool | None) -> list[Driver[Any]]:
    """One for each group that the pool has now, whatever its spec asks for. The oldest comes first."""
    # With no spec and no template to tell its type, a pool is what it runs as.
    pool_type = pool.type if pool else None if draft.state_template else draft.state.type
    autoscales = draft.name in draft.cluster.autoscaled
    found = [
        kind(draft, group)
        for name, kind in (_WITH_AUTOSCALE if autoscales else DRIVERS).items()
        for group in kind.find(draft, wanted=pool_type == name)
    ]
    return sorted(found, key=lambda driver: (driver.group.created_at, driver.group.name))


def finish_deletions(draft: Draft) -> None:
    for kind in DRIVERS.values():
        kind.after_deletions(draft)
