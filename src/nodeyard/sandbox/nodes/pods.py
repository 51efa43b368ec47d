"""Starts the pods that are bound to the sandbox's nodes. No container runs: only their status changes."""

import logging
import math
from datetime import UTC, datetime

from ..base import Json
from .api_server import NODES, ApiServer, has_finished, pod_path, ready_condition

log = logging.getLogger(__name__)

START_SECONDS = 2.0
READY_AFTER = "sandbox.nodeyard.dev/ready-after"
"""A pod's annotation: the seconds from its start until it is Ready, or `never`."""
LIFTS_TAINT = "sandbox.nodeyard.dev/lifts-taint"
"""A pod's annotation: the key of a taint that it removes from its node once Ready, as a CNI's agent does."""
NO_READY_PODS = "sandbox:no-ready-pods"
"""On a node whose user data contains this text, no pod becomes Ready."""

_STARTING = "ContainersNotReady"


class Pods:
    def __init__(self, api: ApiServer) -> None:
        self._api = api
        self._ready_at: dict[str, float] = {}

    @property
    def next_change(self) -> float:
        return min(self._ready_at.values(), default=math.inf)

    def sync(self, pods: list[Json], broken_nodes: set[str], now: float) -> None:
        """Move these pods towards Ready. One whose readiness somebody else has written is left alone."""
        earlier, self._ready_at = self._ready_at, {}
        for pod in filter(_is_starting, pods):
            uid = pod["metadata"]["uid"]
            if uid not in earlier:
                earlier[uid] = now + (math.inf if pod["spec"]["nodeName"] in broken_nodes else _delay(pod))
            ready = earlier[uid] <= now and self._lift_taint(pod)
            if not (self._report(pod, ready, now) and ready):
                self._ready_at[uid] = earlier[uid]

    def _report(self, pod: Json, ready: bool, now: float) -> bool:
        """Write the pod's status, and return False if that lost a race."""
        if not ready and ready_condition(pod):
            return True
        stamp = datetime.fromtimestamp(now, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": stamp}
        others = [each for each in pod["status"].get("conditions", ()) if each["type"] != "Ready"]
        status = {
            "phase": "Running",
            "startTime": pod["status"].get("startTime", stamp),
            "conditions": [*others, condition if ready else condition | {"reason": _STARTING}],
        }
        patch = {"metadata": {"resourceVersion": pod["metadata"]["resourceVersion"]}, "status": status}
        return bool(self._api.call("PATCH", f"{pod_path(pod)}/status", patch))

    def _lift_taint(self, pod: Json) -> bool:
        """Remove the taint that the pod names, if any, and return False if that lost a race."""
        key, path = (
            pod["metadata"].get("annotations", {}).get(LIFTS_TAINT),
            f"{NODES}/{pod['spec']['nodeName']}",
        )
        if not key or not (node := self._api.call("GET", path)):
            return True
        patch = {
            "metadata": {"resourceVersion": node["metadata"]["resourceVersion"]},
            "spec": {"taints": [taint for taint in node["spec"].get("taints", ()) if taint["key"] != key]},
        }
        return bool(self._api.call("PATCH", path, patch))


def _is_starting(pod: Json) -> bool:
    if has_finished(pod) or "deletionTimestamp" in pod["metadata"]:
        return False
    condition = ready_condition(pod)
    return not condition or condition.get("reason") == _STARTING


def _delay(pod: Json) -> float:
    text = pod["metadata"].get("annotations", {}).get(READY_AFTER)
    if text is None:
        return START_SECONDS
    if text.removesuffix("s").isdecimal():
        return float(text.removesuffix("s"))
    if text != "never":
        name = pod["metadata"]["name"]
        log.warning("pod %s stays unready: %s is %r, not seconds or 'never'", name, READY_AFTER, text)
    return math.inf
