"""A plan for programs. A saved plan is this same document, read back as an approval."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nodeyard.cli import costs, terminal
from nodeyard.engine.approval import Approval, Approved, Place, check_places
from nodeyard.errors import NodeyardError, Problem, Refused, SpecError
from nodeyard.model.cost import total
from nodeyard.model.disruption import Deferral
from nodeyard.model.plan import Change, Difference, Notice, Plan, PoolPlan
from nodeyard.model.verdict import judge

Json = dict[str, Any]


def document(plan: Plan, clusters: list[str] | None, pools: list[str] | None) -> Json:
    """`clusters` and `pools` are the flags that narrowed the spec."""
    options = plan.options
    return {
        "kind": "Plan",
        "options": {
            "prune": options.prune,
            "upgradeImages": options.upgrade_images,
            "allowUndrained": options.allow_undrained,
            "kubernetes": options.kubernetes,
            **_narrowing("cluster", clusters or []),
            **_narrowing("pool", pools or []),
        },
        "summary": {
            "changes": len(plan.changes),
            "nodesReplaced": sum(change.nodes for change in plan.changes if change.verb == "replace"),
            "nodesRemoved": sum(change.nodes for change in plan.changes if change.verb == "remove"),
            "podsMoved": sum(change.pods for change in plan.changes),
            "podsUnplaced": plan.pods_unplaced,
            "cost": costs.total_json(total(pool.cost for pool in plan.pools)),
        },
        "clusters": [
            {
                "name": each.name,
                "account": each.account,
                "region": each.region,
                "notices": notices(filter(None, [*each.notices, each.cost_note])),
                "names": dict(sorted(each.names.items())),
                "pools": list(map(_pool, each.pools)),
            }
            for each in plan.clusters
        ],
    }


def _narrowing(flag: str, names: list[str]) -> Json:
    """The first release has only the singular field."""
    return {flag: names[0] if len(names) == 1 else None, f"{flag}s": names}


def _narrowed_to(flag: str, options: Json) -> list[str]:
    return [str(name) for name in options.get(f"{flag}s") or [options.get(flag)] if name]


def notices(found: Iterable[Notice]) -> list[Json]:
    return [{"level": "warning" if each.warning else "note", "message": each.message} for each in found]


def failure(error: NodeyardError | None) -> Json | None:
    return {"reason": error.reason, "message": str(error)} if error else None


def deferral(found: Deferral | None) -> Json | None:
    if not found:
        return None
    until = datetime.fromtimestamp(found.until, UTC).isoformat(timespec="seconds") if found.until else None
    return {"when": found.when, "until": until, "paused": found.paused}


def fields(found: Iterable[Difference]) -> list[Json]:
    return [
        {"field": each.field, "old": each.old, "new": each.new}
        | ({"shown": {"old": each.shown_old, "new": each.shown_new}} if each.readable else {})
        for each in found
    ]


def change(each: Change) -> Json:
    return {
        "action": each.verb,
        "subject": each.subject,
        "summary": each.summary,
        "fields": fields(each.differences),
        "details": each.details,
        "nodes": each.nodes,
        "pods": each.pods,
        "undrained": each.undrained,
        "reason": each.reason or None,
        "instanceIds": each.instance_ids,
        "afterVersion": each.after_version,
        "headline": each.headline or None,
        "shared": each.shared,
    }


def _pool(pool: PoolPlan) -> Json:
    return {
        "name": pool.name,
        "key": pool.key,
        "type": pool.type,
        "goal": pool.goal,
        "changes": list(map(change, pool.changes)),
        "podsUnplaced": pool.pods_unplaced,
        "cost": costs.pool_json(pool.cost),
        "notices": notices(pool.notices),
        "waitingFor": [wait.reason for wait in pool.waits],
        "deferral": deferral(pool.deferral),
        "refusals": list(map(failure, pool.refusals)),
        "error": failure(pool.error or judge(pool).stuck),
    }


@dataclass(frozen=True)
class SavedPlan:
    approval: Approval
    places: frozenset[Place]
    prune: bool
    upgrade_images: bool
    allow_undrained: bool
    kubernetes: bool
    clusters: list[str]
    pools: list[str]

    def check_setting(self, fresh: Plan) -> None:
        """The same clusters in the same accounts, and no less care in removing nodes."""
        if self.kubernetes and not fresh.options.kubernetes and any(each.nodes for each in fresh.changes):
            raise Refused("the saved plan drains its nodes, so it cannot be applied without Kubernetes")
        check_places(self.places, fresh)


def read(path: Path) -> SavedPlan:
    try:
        saved = json.loads(path.read_bytes())
        if saved["formatVersion"] != terminal.FORMAT_VERSION:
            raise SpecError(
                Problem(
                    f"has format {saved['formatVersion']}, which this nodeyard cannot read", file=str(path)
                )
            )
        clusters, options = saved["clusters"], saved["options"]
        return SavedPlan(
            {
                str(pool.get("key") or f"{cluster['name']}/{pool['name']}"): Approved(
                    pool["goal"], tuple(map(_approved, pool["changes"])), bool(pool["waitingFor"])
                )
                for cluster in clusters
                for pool in cluster["pools"]
            },
            frozenset((cluster["name"], cluster["account"], cluster["region"]) for cluster in clusters),
            prune=options["prune"] is True,
            upgrade_images=options["upgradeImages"] is True,
            allow_undrained=options["allowUndrained"] is True,
            kubernetes=options["kubernetes"] is True,
            clusters=_narrowed_to("cluster", options),
            pools=_narrowed_to("pool", options),
        )
    except OSError as error:
        raise SpecError(Problem(f"cannot be read: {error.strerror}", file=str(path))) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise SpecError(
            Problem("is not a saved plan", hint="make one with `nodeyard plan --out`", file=str(path))
        ) from error


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _approved(item: Json) -> Change:
    found = tuple(
        Difference(str(each["field"]), _text(each["old"]), _text(each["new"])) for each in item["fields"]
    )
    return Change(
        item["action"],
        item["subject"],
        item["summary"],
        found,
        nodes=int(item["nodes"]),
        undrained=item["undrained"] is True,
        instance_ids=tuple(map(str, item.get("instanceIds", ()))),
        reason=str(item.get("reason") or ""),
        after_version=item.get("afterVersion"),
    )
