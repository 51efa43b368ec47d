"""The time from a spot warning to the cordon and the eviction, with the operator as a real process.

It runs against a real API server, under the chart's service account. SQS answers, and the rest of AWS fails.
"""

import json
import statistics
import time
from contextlib import ExitStack

import boto3

from nodeyard.sandbox.kubelet import Kubelet
from tests.support.control_plane import ControlPlane, wait_for
from tests.support.kubernetes import NODES, PODS, Cluster
from tests.support.operator import Operator, Release
from tests.support.specs import document, small_pool

_QUEUE = "notices"


def seconds_to_evict(sandbox, folder, repeats):
    """The medians for the cordon and for the eviction. Each repeat interrupts another node."""
    with ControlPlane(folder).running() as plane, ExitStack() as stack:
        cluster = Cluster(plane)
        operator = Operator(Release(plane, folder), plane, cluster, None, folder)
        queue = boto3.client("sqs").create_queue(QueueName=_QUEUE)["QueueUrl"]
        stack.callback(operator.start().kill)
        _make_pool(sandbox, operator, cluster, nodes=repeats)

        stack.callback(sandbox.clear_faults)
        for service in ("ec2", "autoscaling", "eks"):
            sandbox.inject("error", operation=f"{service}:*", code="ServiceUnavailable", status=503)
        times = [_interrupt(cluster, queue, node) for node in cluster.nodes().values()]
    return tuple(map(statistics.median, zip(*times, strict=True)))


def _make_pool(sandbox, operator, cluster, nodes):
    kubelet = Kubelet(sandbox, kubeconfig=cluster.kubeconfig, cluster="demo")
    kubelet.ignored = {machine.id for machine in sandbox.machines()}
    operator.apply(
        document("TargetCluster", "demo", {"region": "us-east-1", "interruptionQueue": _QUEUE}),
        document("WorkerPool", "web", small_pool("AutoScaling", "demo", nodes, instanceTypes=["m5.large"])),
    )

    def is_settled():
        kubelet.sync()
        time.sleep(0.2)
        return operator.condition("web", "UpToDate").get("status") == "True"

    wait_for(is_settled, "the pool")
    kubelet.close()


def _interrupt(cluster, queue, node):
    name, instance_id = node.metadata.name, node.spec.providerID.rpartition("/")[2]
    cluster.run_pod(instance_id, name)
    warning = {
        "source": "aws.ec2",
        "detail-type": "EC2 Spot Instance Interruption Warning",
        "detail": {"instance-id": instance_id},
    }
    sqs = boto3.client("sqs")
    began = time.perf_counter()
    sqs.send_message(QueueUrl=queue, MessageBody=json.dumps(warning))
    wait_for(lambda: cluster.request("GET", f"{NODES}/{name}")["spec"].get("unschedulable"), "the cordon")
    cordoned = time.perf_counter()
    pod = f"{PODS}/{instance_id}"
    wait_for(lambda: "deletionTimestamp" in cluster.request("GET", pod)["metadata"], "the eviction")
    return cordoned - began, time.perf_counter() - began
