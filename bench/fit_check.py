"""A plan with the fit check on a large cluster, on a real API server.

A tenth of the nodes are in a pool that moves to too small a type. The others are only Node objects.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from bench.report import at_most
from bench.rig import CLUSTER, HERE, NODEYARD
from tests.support.control_plane import ControlPlane
from tests.support.kubernetes import NODES, PODS
from tests.support.specs import small_pool, write_spec

PODS_A_NODE = 20
_WORKLOADS = 997  # A prime, so that neighbouring nodes run different ones.
_ZONE, _HOST = "topology.kubernetes.io/zone", "kubernetes.io/hostname"


def measure(rig, report, nodes):
    rig.start_empty()
    rig.apply(_spec(rig, nodes, "m5.2xlarge"))
    machines = list(rig.sandbox.machines())
    folder = rig.folder / "fit-check"
    folder.mkdir()
    with ControlPlane(folder).running() as plane:
        fill(plane, machines, nodes)
        plan = ("plan", _spec(rig, nodes, "m5.large"), "--kubeconfig", plane.kubeconfig)
        shown = subprocess.run([NODEYARD, *plan, "-o", "json"], capture_output=True, check=True).stdout
        assert json.loads(shown)["summary"]["podsUnplaced"], shown
        listing = (plane.url, folder / "ca.crt", plane.token, nodes, nodes * PODS_A_NODE)
        ours, floor = rig.in_turn(
            lambda: rig.nodeyard(*plan), lambda: rig.once(sys.executable, HERE / "pod_listing.py", *listing)
        )
    report.row(
        f"A plan with the fit check, at {nodes:,} nodes and {nodes * PODS_A_NODE:,} pods",
        ours,
        at_most(2, ours.seconds / floor.seconds, "times a bare listing"),
        at_most(400, round(ours.mib), "MiB"),
    )
    report.beside("a bare listing", floor)


def _spec(rig, nodes, instance_type):
    size = max(12, nodes // 10)
    pool = small_pool("AutoScaling", CLUSTER, size, instanceTypes=[instance_type])
    pool["size"] = {"min": 0, "max": size, "desired": size}
    return write_spec(rig.folder / "fit-check.yaml", CLUSTER, {"region": "us-east-1"}, {"web": pool})


def fill(plane, machines, nodes):
    places = [(each.zone, each.id) for each in machines]
    places += [(f"us-east-1{'abc'[index % 3]}", f"i-f{index:016x}") for index in range(nodes - len(places))]

    def add(index):
        name = f"node-{index}"
        plane.http.post(NODES, json=_node(name, *places[index])).raise_for_status()
        # The API server taints a new node as not ready.
        headers = {"Content-Type": "application/merge-patch+json"}
        plane.http.patch(
            f"{NODES}/{name}", json={"spec": {"taints": None}}, headers=headers
        ).raise_for_status()
        for serial in range(index * PODS_A_NODE, (index + 1) * PODS_A_NODE):
            plane.http.post(PODS, json=_pod(serial, name)).raise_for_status()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(nodes)))


def _node(name, zone, instance_id):
    offers = {"cpu": "7910m", "memory": "30Gi", "pods": "58"}
    labels = {_HOST: name, _ZONE: zone, "node.kubernetes.io/instance-type": "m5.2xlarge"}
    ready = [{"type": "Ready", "status": "True"}]
    return {
        "metadata": {"name": name, "labels": labels},
        "spec": {"providerID": f"aws:///{zone}/{instance_id}"},
        "status": {"capacity": offers, "allocatable": offers, "conditions": ready},
    }


def _pod(serial, node):
    """A quarter of the workloads spread over zones, and a quarter keep off each other's nodes."""
    number = serial % _WORKLOADS
    app = f"app-{number}"
    own = {"labelSelector": {"matchLabels": {"app": app}}}
    spread = {**own, "topologyKey": _ZONE, "maxSkew": 5, "whenUnsatisfiable": "DoNotSchedule"}
    apart = {"requiredDuringSchedulingIgnoredDuringExecution": [{**own, "topologyKey": _HOST}]}
    rules = [{"topologySpreadConstraints": [spread]}, {"affinity": {"podAntiAffinity": apart}}, {}, {}]
    container = {
        "name": "app",
        "image": f"registry.example.com/team/{app}:1.0",
        "env": [{"name": f"SETTING_{index}", "value": f"value-{index}"} for index in range(15)],
        "readinessProbe": {"httpGet": {"path": "/healthz", "port": 8080}},
        "resources": {"requests": {"cpu": f"{360 + number % 7 * 10}m", "memory": f"{256 + number}Mi"}},
    }
    owner = {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "name": f"{app}-hash",
        "uid": app,
        "controller": True,
    }
    return {
        "metadata": {
            "name": f"{app}-{serial}",
            "labels": {"app": app, "pod-template-hash": "hash"},
            "ownerReferences": [owner],
        },
        "spec": {"nodeName": node, "containers": [container], **rules[number % 4]},
    }
