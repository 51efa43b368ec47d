"""The status of each kind. Pure."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from nodeyard.errors import NodeyardError, RetryLater, SpecError
from nodeyard.kube.custom import CustomObject, timestamp
from nodeyard.model.disruption import Phase, Turn
from nodeyard.model.plan import PoolPlan
from nodeyard.model.verdict import judge
from nodeyard.model.words import count, some
from nodeyard.operator.pools import PoolView
from nodeyard.operator.requests import PAUSED, has_finalizer
from nodeyard.planning.resolve.desired import UNMADE

Status = dict[str, Any]

_POOL_CONDITIONS = ("Ready", "LaunchTemplateReady", "CapacityAvailable", "UpToDate")
_SHORT = ("NoCapacity", "QuotaExceeded", "LaunchFailed")
_LONGEST_MESSAGE = 4096
_BARE_COMMAND = re.compile(r"`nodeyard (roll|rollback|pause|resume|abort|history|doctor)((?: --now)?)`")


class Condition(NamedTuple):
    holds: bool | None
    reason: str
    message: str = ""


class Milestone(NamedTuple):
    reason: str
    message: str
    warning: bool = False
    node: str | None = None  # A Node that gets the event.
    on_pool: bool = True

    occasion: str = ""
    """Tells two events with the same words apart. By default, each edit and each command is an occasion."""


def of_pool(item: CustomObject, view: PoolView, now: float) -> Status:
    """What could not be seen this time stays as it was last reported."""
    request, plan = view.request, view.plan
    bound = {"cluster": request.cluster} if request.cluster and has_finalizer(item) else {}
    progress: dict[str, Condition] = {}
    if request.paused:
        verdicts = [Condition(None, "Paused", f"nothing is changed or deleted while {PAUSED} is set")] * 4
    elif error := SpecError(*request.problems) if request.problems else view.plan_error:
        failed = _failed(error)
        verdicts = [failed, failed, failed._replace(holds=None), failed]
        progress = _troubled(error)
    else:
        assert plan
        verdicts = [_ready(view, plan), _template(view, plan), _capacity(view, plan), _up_to_date(view, plan)]
        named = dict(zip(_POOL_CONDITIONS, verdicts, strict=True)) | _progress(view, plan)
        return _status(item, named.items(), now) | bound | _facts(item, plan)
    conditions = _status(item, [*zip(_POOL_CONDITIONS, verdicts, strict=True), *progress.items()], now)
    return item.status | bound | conditions | _recounted(item, view.stopgap)


def of_shared(item: CustomObject, error: NodeyardError | None, users: Sequence[str], now: float) -> Status:
    """For a TargetCluster or a NodeTemplate."""
    if error:
        verdict = _failed(error)
    elif item.deleting:
        verdict = Condition(True, "InUse", f"it will be deleted after pool {some(users)}")
    else:
        verdict = Condition(True, "Ready")
    return _status(item, [("Ready", verdict), *(_troubled(error) if error else {}).items()], now)


def naming_pool(message: str, pool: str) -> str:
    """Completes the commands in a message, so that they work as they stand and touch no other pool."""
    message = message.replace(
        "--upgrade-images takes", f"`nodeyard roll --upgrade-images --pool {pool}` takes"
    )
    return _BARE_COMMAND.sub(rf"`nodeyard \1\2 --pool {pool}`", message)


def is_ready(status: Status) -> bool | None:
    return {"True": True, "False": False}.get(condition(status, "Ready").get("status", ""))


def ready_reason(status: Status) -> str | None:
    return condition(status, "Ready").get("reason")


def condition(status: Status, name: str) -> Status:
    return next((each for each in status.get("conditions", ()) if each["type"] == name), {})


def _status(item: CustomObject, verdicts: Iterable[tuple[str, Condition]], now: float) -> Status:
    generation = item.metadata.generation
    since = {
        (each["type"], each["status"]): each.get("lastTransitionTime")
        for each in item.status.get("conditions", ())
    }
    conditions = []
    for name, verdict in verdicts:
        value = "Unknown" if verdict.holds is None else str(verdict.holds)
        conditions.append(
            {
                "type": name,
                "status": value,
                "reason": verdict.reason,
                "message": naming_pool(verdict.message, item.name)[:_LONGEST_MESSAGE],
                "observedGeneration": generation,
                "lastTransitionTime": since.get((name, value)) or timestamp(now),
            }
        )
    return {"observedGeneration": generation, "conditions": conditions}


def _failed(error: NodeyardError) -> Condition:
    """An outage says nothing about the pool, so the condition becomes Unknown."""
    return Condition(None if isinstance(error, RetryLater) else False, error.reason, str(error))


def _troubled(error: NodeyardError) -> dict[str, Condition]:
    name = "Reconciling" if isinstance(error, RetryLater) else "Stalled"
    return {name: Condition(True, error.reason, str(error))}


def _progress(view: PoolView, plan: PoolPlan) -> dict[str, Condition]:
    """kstatus's two conditions. At most one holds, and one that does not is left out.

    A pool whose rollout is put off, by a window, a soak, a pause or Manual mode, is settled and has neither.
    """
    stalls = judge(plan).ailments if plan.phase is Phase.STALLED else ()
    if trouble := view.trouble or view.refused_deletion or next(iter(stalls), None):
        return _troubled(trouble)
    if plan.settled and view.request.task == "apply":
        return {}
    return {"Reconciling": _up_to_date(view, plan)._replace(holds=True)}


def _doing(plan: PoolPlan) -> str:
    waiting = [f"waiting for {wait.reason}" for wait in plan.waits[:1]]
    return "; ".join([*(change.summary for change in plan.changes[:5]), *waiting])


def _ready(view: PoolView, plan: PoolPlan) -> Condition:
    if view.request.task != "apply":
        return _failed(view.error) if view.error else Condition(False, "Deleting", _doing(plan))
    for ailment in filter(None, (view.error, view.refused_deletion, *judge(plan).ailments)):
        if ailment.reason != "HeldBack":  # Another pool's failure leaves this one working.
            return _failed(ailment)
    if not any(node.ready for node in plan.nodes) and not plan.settled and not view.error:
        return Condition(False, "Updating", _doing(plan))
    return Condition(True, "Ready", "; ".join(notice.message for notice in plan.notices if notice.warning))


def _template(view: PoolView, plan: PoolPlan) -> Condition:
    if view.request.task != "apply":
        return Condition(False, "Deleting")
    if _template_of(plan) or plan.settled:  # An adopted group may have none.
        return Condition(True, "Ready")
    return _failed(view.error) if view.error else Condition(False, "Updating", _doing(plan))


def _capacity(view: PoolView, plan: PoolPlan) -> Condition:
    if view.error and view.error.reason in _SHORT:
        return _failed(view.error)
    if later := sum(bool(node.entry) for node in plan.nodes):
        return Condition(True, "FellBack", f"{count(later, 'node')} not from the first fallback entry")
    return Condition(True, "Available")


def _up_to_date(view: PoolView, plan: PoolPlan) -> Condition:
    if view.trouble:
        return _failed(view.trouble)
    if view.request.task != "apply":
        return Condition(False, "Deleting")
    if not plan.settled:
        return Condition(False, "Updating" if plan.turn is Turn.NOT_NEEDED else "RollingOut", _doing(plan))
    if any(node.outdated for node in plan.nodes):
        return Condition(False, "NodesOutdated", "; ".join(notice.message for notice in plan.notices))
    return Condition(True, "UpToDate")


def _template_of(plan: PoolPlan) -> Status | None:
    ref = plan.template
    return {"id": ref.id, "version": ref.version} if ref and ref.version != UNMADE else None


def _node_counts(plan: PoolPlan) -> dict[str, int]:
    return {
        "desired": plan.target or 0,
        "total": len(plan.nodes),
        "ready": sum(node.ready for node in plan.nodes),
        "outdated": sum(bool(node.outdated) for node in plan.nodes),
        "draining": sum(node.draining for node in plan.nodes),
    }


def _recounted(item: CustomObject, stopgap: PoolPlan | None) -> Status:
    """Nodes are still counted while the spec is broken. Only a spec could say which are outdated."""
    if not stopgap or "nodes" not in item.status:
        return {}
    last, counts = item.status["nodes"], _node_counts(stopgap)
    desired = last["desired"] if stopgap.target is None else stopgap.target
    return {"nodes": counts | {"desired": desired, "outdated": min(last["outdated"], counts["total"])}}


def _facts(item: CustomObject, plan: PoolPlan) -> Status:
    facts: Status = {"nodes": _node_counts(plan)} | ({"phase": plan.phase} if plan.phase else {})
    if template := _template_of(plan) or item.status.get("launchTemplate"):
        facts["launchTemplate"] = template
    in_use = Counter(
        (node.entry, node.instance.type, node.instance.spot) for node in plan.nodes if node.entry is not None
    )
    if in_use:
        facts["fallback"] = [
            {
                "entry": entry + 1,
                "instanceType": kind,
                "capacityType": "Spot" if spot else "OnDemand",
                "nodes": nodes,
            }
            for (entry, kind, spot), nodes in sorted(in_use.items())
        ]
    return facts
