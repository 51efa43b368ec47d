"""What each workload went through. It follows a watch on pods, so it misses no state, however brief."""

import contextlib
import json
import socket
import threading
from collections import Counter
from dataclasses import dataclass, field

import httpx2 as httpx

from tests.support.control_plane import wait_for
from tests.support.kubernetes import PODS
from tests.workloads.controllers import app_of, has_condition, is_ready


@dataclass
class Record:
    ready: int
    lowest_ready: int
    evicted: set = field(default_factory=set)
    """The uids of the pods that were evicted."""
    unschedulable: set = field(default_factory=set)
    """The uids of the pods for which, at some time, the scheduler found no node."""

    @property
    def evictions(self):
        return len(self.evicted)


class History:
    """Starts from the pods as they are. A workload is known by its pods' `app` label."""

    def __init__(self, http):
        self._http = http
        listed = http.get(PODS).json()
        self._pods = {pod["metadata"]["uid"]: pod for pod in listed["items"]}
        ready = Counter(app_of(pod) for pod in listed["items"] if is_ready(pod))
        self._records = {app: Record(ready[app], ready[app]) for app in map(app_of, listed["items"])}
        self._lock = threading.Lock()
        params = {"watch": "true", "resourceVersion": listed["metadata"]["resourceVersion"]}
        self._watch = http.send(http.build_request("GET", PODS, params=params, timeout=None), stream=True)
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    def __getitem__(self, app):
        wait_for(self._has_caught_up, "the watch on pods")
        return self._records[app]

    def close(self):
        # Closing the response would not wake the thread that is reading it.
        self._watch.extensions["network_stream"].get_extra_info("socket").shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self._watch.close()

    def _has_caught_up(self):
        listed = self._http.get(PODS).json()["items"]
        with self._lock:
            return _versions(listed) == _versions(self._pods.values())

    def _follow(self):
        with contextlib.suppress(httpx.TransportError):
            for event in map(json.loads, self._watch.iter_lines()):
                with self._lock:
                    self._note(event["object"], deleted=event["type"] == "DELETED")

    def _note(self, pod, deleted):
        uid, app = pod["metadata"]["uid"], app_of(pod)
        self._pods[uid] = pod
        if deleted:
            del self._pods[uid]
        record = self._records.setdefault(app, Record(0, 0))
        record.ready = sum(is_ready(each) for each in self._pods.values() if app_of(each) == app)
        record.lowest_ready = min(record.lowest_ready, record.ready)
        if any(each.get("reason") == "EvictionByEvictionAPI" for each in pod["status"].get("conditions", ())):
            record.evicted.add(uid)
        if has_condition(pod, "PodScheduled", "False"):
            record.unschedulable.add(uid)


def _versions(pods):
    return {pod["metadata"]["resourceVersion"] for pod in pods}
