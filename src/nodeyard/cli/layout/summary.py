"""What a reader sees first and last: a row for each pool that changes or is in trouble, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from nodeyard.cli.layout import gist
from nodeyard.model.plan import ClusterPlan, Plan, PoolPlan
from nodeyard.model.verdict import judge
from nodeyard.model.words import count, some


@dataclass(frozen=True)
class Row:
    pool: PoolPlan
    name: str
    what: str
    nodes: str
    pods: str
    alarming: bool


def rows(plan: Plan) -> list[Row]:
    """The gravest come first, and the rest keep the spec's order."""
    found = (_row(plan, pool) for pool in plan.pools if pool.changes or judge(pool).failure)
    return sorted(found, key=lambda row: (not row.alarming, not any(each.nodes for each in row.pool.changes)))


def name_of(plan: Plan, pool: PoolPlan) -> str:
    return pool.key if len(plan.clusters) > 1 else pool.name


def title(cluster: ClusterPlan) -> str:
    return f"cluster {cluster.name} (account {cluster.account}, {cluster.region})"


def verdict(plan: Plan) -> str:
    pools = plan.pools
    verdicts = list(map(judge, pools))
    failed = sum(bool(each.blocked) for each in verdicts)
    problems = f" {count(failed, 'pool')} cannot be applied." if failed else ""
    if stuck := sum(bool(each.stuck) for each in verdicts):
        problems += f" {count(stuck, 'pool')} stuck."
    changed = sum(bool(pool.changes) for pool in pools)
    if not changed:
        busy = sum(bool(pool.waits) for pool in pools)
        checked = f"{count(len(pools), 'pool')} checked" + (f", {busy} with work under way" if busy else "")
        return problems.strip() if failed else f"No changes. {checked}.{problems}"
    if emptied := [cluster.name for cluster in plan.clusters if cluster.prunes_every_pool]:
        problems = f" This prunes EVERY pool of cluster {some(emptied)}.{problems}"
    scope = (f"{changed} of " if changed < len(pools) else "") + count(len(pools), "pool")
    return f"Plan: changes in {scope}; {_effects(plan)}.{problems}"


def _effects(plan: Plan) -> str:
    nodes = _nodes(plan.pools)
    effects = [f"{count(number, 'node')} {done}" for done, number in nodes.items()]
    if pods := sum(change.pods for change in plan.changes):
        effects.append(f"{count(pods, 'pod')} moved")
    if unplaced := plan.pods_unplaced:
        effects.append(f"{count(unplaced, 'pod')} left with no node")
    if any(change.undrained for change in plan.changes):
        effects.append("AWS may remove nodes undrained")
    elif nodes.keys() <= {"added"}:
        effects.append("no node is replaced or removed")
    return ", ".join(effects)


def _row(plan: Plan, pool: PoolPlan) -> Row:
    what, judged = gist.of(pool), judge(pool)
    if judged.failure:
        trouble = "cannot be planned" if pool.error else "refused" if pool.refusals else "stuck"
        what = f"{trouble}: {what}" if what else trouble
    risky = any(change.dangers for change in pool.changes)
    undrained = any(change.undrained for change in pool.changes) or (risky and not plan.options.kubernetes)
    moved = sum(change.pods for change in pool.changes)
    blocked = sum(change.pods_blocked for change in pool.changes)
    pods = [
        *[f"{moved} moved"] * bool(moved),
        *[f"{blocked} blocked"] * bool(blocked),
        *[f"{pool.pods_unplaced} with no node"] * bool(pool.pods_unplaced),
        *["undrained"] * undrained,
    ]
    nodes = (f"{number} {done}" for done, number in _nodes([pool]).items())
    alarming = bool(judged.failure or risky or undrained or blocked or pool.pods_unplaced)
    return Row(pool, name_of(plan, pool), what, ", ".join(nodes), ", ".join(pods), alarming)


def _nodes(pools: Sequence[PoolPlan]) -> dict[str, int]:
    found = {
        "added": sum(map(_added, pools)),
        "replaced": sum(_taken(pool, "replace") for pool in pools),
        "removed": sum(_taken(pool, "remove") for pool in pools),
    }
    return {done: number for done, number in found.items() if number}


def _taken(pool: PoolPlan, verb: str) -> int:
    return sum(change.nodes for change in pool.changes if change.verb == verb)


def _added(pool: PoolPlan) -> int:
    """Successors are not counted, nor is a shortfall that the plan does nothing about."""
    grows = any(
        (change.verb == "create" and change.subject in ("group", "machines"))
        or any(each.field == "size.desired" for each in change.differences)
        for change in pool.changes
    )
    kept = max(len(pool.nodes) - _taken(pool, "remove"), _taken(pool, "replace"))
    return max(0, (pool.target or 0) - kept) if grows else 0
