"""All that a plan says beside its changes, from dangers to notes. What pools share is said once."""

from collections.abc import Iterator
from dataclasses import dataclass

from nodeyard.cli.layout.summary import name_of
from nodeyard.model.plan import Notice, Plan, PoolPlan
from nodeyard.model.verdict import judge
from nodeyard.model.words import some

GRAVE = ("danger", "refused", "stuck", "error")
KINDS = (*GRAVE, "warning", "note")
"""The most important first."""

_MOST_NAMED = 20


@dataclass(frozen=True)
class Remark:
    kind: str
    message: str
    noun: str  # What it is about: a pool or a cluster.
    names: tuple[str, ...]
    out_of: int  # How many of those the plan has.

    @property
    def style(self) -> str:
        return {"warning": "yellow", "note": "dim"}.get(self.kind, "red")

    def about(self, most: int | None = None) -> str:
        """Whom it concerns, to end its sentence. Without `most`, a grave one names them all."""
        if self.out_of == 1:
            return ""
        if len(self.names) == self.out_of > 3:
            return f" (all {self.out_of} {self.noun}s)"
        most = most or (len(self.names) if self.kind in GRAVE else _MOST_NAMED)
        return f" ({self.noun}{'s' * (len(self.names) > 1)} {some(self.names, most)})"


def of(plan: Plan) -> list[Remark]:
    """The most important first."""
    found: dict[tuple[str, str, str], list[str]] = {}
    names = [cluster.name for cluster in plan.clusters]
    for cluster in plan.clusters:
        name = cluster.name if names.count(cluster.name) == 1 else f"{cluster.name} in {cluster.region}"
        for notice in cluster.notices:
            kind = "danger" if notice.warning and cluster.prunes_every_pool else _kind(notice)
            found.setdefault((kind, notice.message, "cluster"), []).append(name)
    for pool in plan.pools:
        for kind, message in dict.fromkeys(_of_pool(pool)):
            found.setdefault((kind, message, "pool"), []).append(name_of(plan, pool))
    totals = {"cluster": len(plan.clusters), "pool": len(plan.pools)}
    remarks = (Remark(*key, tuple(names), totals[key[2]]) for key, names in found.items())
    return sorted(remarks, key=lambda each: KINDS.index(each.kind))


def _of_pool(pool: PoolPlan) -> Iterator[tuple[str, str]]:
    for change in pool.changes:
        if change.undrained:
            yield "danger", "AWS may remove nodes undrained"
        yield from (("danger", each) for each in change.dangers)
    yield from (("refused", str(each)) for each in pool.refusals)
    if stuck := judge(pool).stuck:
        yield "stuck", str(stuck)
    if pool.error:
        # Without the pool's name, a mistake in a shared NodeTemplate reads the same for each.
        yield from (
            ("error", line) for line in str(pool.error).replace(f" pool {pool.name}:", "").splitlines()
        )
    yield from ((_kind(each), each.message) for each in pool.notices if not each.standing)


def _kind(notice: Notice) -> str:
    return "danger" if notice.danger else "warning" if notice.warning else "note"
