"""The operator with `autoscale`, as a real process: how soon it launches for a pod, and what it costs idle.

It runs against a real API server, under the chart's service account. The benchmark plays the scheduler.
"""

import re
import statistics
import time
from contextlib import ExitStack
from pathlib import Path

from bench.fit_check import PODS_A_NODE, fill
from bench.report import at_most
from bench.rig import CLUSTER
from tests.support.control_plane import ControlPlane, wait_for
from tests.support.kubernetes import PODS, Cluster
from tests.support.operator import Operator, Release, eventually
from tests.support.specs import document, small_pool

_UNSCHEDULABLE = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
_POOL_LABEL = {"nodeyard.dev/pool": "web"}


def measure(rig, report, nodes):
    rig.start_empty()
    folder = rig.folder / "pending-pods"
    folder.mkdir()
    with ControlPlane(folder).running() as plane, ExitStack() as stack:
        cluster = Cluster(plane)
        operator = Operator(Release(plane, folder), plane, cluster, None, folder)
        rig.sandbox.set_cluster(CLUSTER, endpoint=plane.url)
        fill(plane, [], nodes)
        replica = operator.start(period="10s")
        stack.callback(replica.kill)
        _make_pool(operator)

        before = _listings(plane)
        replica.await_periodic_passes(2)
        listings, mib = _listings(plane) - before, _peak_mib(replica.process.pid)
        times = [_seconds_to_launch(rig.sandbox, cluster, f"pending-{each}") for each in range(rig.repeats)]
    report.row(
        f"The operator with `autoscale`, at {nodes:,} nodes and {nodes * PODS_A_NODE:,} pods",
        None,
        at_most(2, statistics.median(times), "seconds from an unschedulable pod to its launch"),
        at_most(400, round(mib), "MiB"),
        at_most(0, listings, "listings of pods or nodes while idle"),
    )


def _make_pool(operator):
    needs = {"categories": ["c", "m", "r"]}
    pool = small_pool("Machines", CLUSTER, None, fallback=None, autoscale={}, instanceRequirements=needs)
    pool["size"] = {"min": 0, "max": 100}
    operator.apply(
        document("TargetCluster", CLUSTER, {"region": "us-east-1"}), document("WorkerPool", "web", pool)
    )
    eventually(lambda: operator.condition("web", "UpToDate").get("status") == "True", "the pool", 300)


def _seconds_to_launch(sandbox, cluster, name):
    """Each pod takes the same host port, so none fits on the machine of an earlier one."""
    container = {
        "name": "app",
        "image": "app",
        "ports": [{"containerPort": 80, "hostPort": 80}],
        "resources": {"requests": {"cpu": "1"}},
    }
    spec = {"containers": [container], "nodeSelector": _POOL_LABEL}
    cluster.request("POST", PODS, {"metadata": {"name": name}, "spec": spec})
    time.sleep(5)  # The operator is at rest again.
    sandbox.clear_calls()
    cluster.request("PATCH", f"{PODS}/{name}/status", {"status": {"conditions": [_UNSCHEDULABLE]}})
    began = time.perf_counter()
    wait_for(lambda: any(each.operation == "RunInstances" for each in sandbox.calls), "the launch")
    return time.perf_counter() - began


def _listings(plane):
    """By the API server's own count."""
    lines = plane.http.get("/metrics").text.splitlines()
    wanted = re.compile(r'apiserver_request_total\{.*group="",resource="(pods|nodes)".*verb="LIST"')
    return sum(float(line.split()[-1]) for line in lines if wanted.match(line))


def _peak_mib(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
