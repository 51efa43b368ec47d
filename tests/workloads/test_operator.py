"""The operator keeps workloads up as the command line does, with no more than its chart's permissions."""

import pytest

from nodeyard.clock import Clock
from tests.docs.conftest import shell
from tests.docs.examples import examples_on
from tests.docs.markdown import GUIDES
from tests.support.operator import NAMESPACE, Release, eventually, operator
from tests.support.yard import tags_of

__all__ = ["operator", "shell"]

CILIUM = {"key": "node.cilium.io/agent-not-ready", "value": "true", "effect": "NoExecute"}


@pytest.fixture
def clock():
    """The operator is another process, so the sandbox has to keep real time."""
    return Clock()


@pytest.fixture(scope="session")
def release(control_plane, tmp_path_factory):
    """The chart's own pods would land on the nodes of every later test, so its Deployment is emptied."""
    installed = Release(control_plane, tmp_path_factory.mktemp("release"))
    installed.run("kubectl", "scale", "deployment/nodeyard", "--replicas=0", f"--namespace={NAMESPACE}")
    eventually(lambda: not control_plane.http.get("/api/v1/pods").json()["items"], "the chart's pods to go")
    return installed


@pytest.mark.slow
def test_a_rollout_keeps_every_workload_up(operator, yard, kubernetes):
    kubernetes.kubelet.volumes.detach_seconds = 2
    kubernetes.daemon_set("cilium", annotations={"sandbox.nodeyard.dev/lifts-taint": CILIUM["key"]})
    operator.start()
    yard.pool("AutoScaling", nodes=2, startupTaints=[CILIUM])
    operator.apply()
    operator.settle()
    old = yard.instance_ids()
    kubernetes.deployment("shop", 2, cpu="1200m", ready_after=5)
    kubernetes.stateful_set("db", 2)
    eventually(kubernetes.all_ready, "the workloads to start")
    kubernetes.record()

    yard.edit(template={"disk": {"sizeGiB": 77}})
    operator.apply()
    operator.settle()

    assert len(yard.instance_ids() - old) == len(yard.instance_ids()) == 2
    for record in kubernetes.history["shop"], kubernetes.history["db"]:
        assert (record.lowest_ready, record.ready, record.evictions) == (1, 2, 2)


@pytest.mark.slow
@pytest.mark.parametrize("policy", [True, False])
def test_an_orphaned_pool_keeps_its_nodes_under_the_real_garbage_collector(operator, yard, policy):
    binding = "validatingadmissionpolicybinding/nodeyard-orphans"
    operator.start()
    yard.pool("Machines", nodes=1)
    operator.apply()
    operator.settle()
    nodes = yard.instance_ids()

    def bind(action):
        operator.kubectl(
            "patch", binding, "--type=merge", f'--patch={{"spec":{{"validationActions":["{action}"]}}}}'
        )

    bind("Deny" if policy else "Audit")
    try:
        operator.kubectl("delete", "workerpool", "web", "--cascade=orphan", "--timeout=100s")
    finally:
        bind("Deny")
    assert yard.instance_ids() == nodes
    assert tags_of(yard.templates()[0])["nodeyard:managed-by"] == "cli"


@pytest.mark.slow
def test_a_pending_pod_wakes_a_pool_with_autoscale(operator, yard, kubernetes, control_plane):
    def pod_watches():
        wanted = ("apiserver_longrunning_requests{", 'resource="pods"', 'verb="WATCH"')
        lines = control_plane.http.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if all(each in line for each in wanted))

    others = pod_watches()
    operator.start()
    yard.pool("Machines", nodes=None, size={"desired": None}, instanceTypes=["m5.large", "m5.2xlarge"])
    operator.apply()
    operator.settle()
    assert pod_watches() == others

    yard.edit(autoscale={})
    operator.apply()
    operator.settle()
    assert pod_watches() == others + 1
    kubernetes.stateful_set("db", 1, cpu="5")
    kubernetes.deployment("huge", 1, cpu="40")

    eventually(lambda: kubernetes.pods_of("db")[0]["spec"].get("nodeName"), "the pod to get a node")
    eventually(lambda: {"ScaledUp", "PodsUnplaced"} <= set(operator.events()), "the events")
    assert [each["InstanceType"] for each in yard.instances()] == ["m5.2xlarge"]


@pytest.mark.slow
def test_a_node_comes_for_a_pod_and_goes_after_it(operator, yard, kubernetes):
    operator.start(period="1s")  # A pod that ends wakes no pass.
    yard.pool("Machines", size={"desired": None}, autoscale={"consolidateAfter": "2s"})
    operator.apply()
    operator.settle()
    kubernetes.job("backup")
    eventually(kubernetes.all_ready, "the pod to get a node")

    kubernetes.finish("backup")

    eventually(lambda: not yard.instances(), "the empty node to go")
    operator.settle()
    assert "it is empty, and removing it saves $70.08 a month" in str(
        operator.kubectl("get", "events", "-n", "default")
    )


@pytest.mark.slow
def test_the_autoscaling_guides_files_give_every_pod_a_node(shell, operator, yard, kubernetes):
    shell.functions = "nodeyard() { :; }"  # Only the files are wanted. A reset would detach the cluster.
    for example in examples_on(GUIDES / "autoscaling.md"):
        shell.run(example.commands)
    operator.start()
    try:
        operator.kubectl("apply", "-f", shell.folder / "nodes.yaml", "-f", shell.folder / "shop.yaml")
        eventually(lambda: len(kubernetes.pods_of("shop")) == 12 and kubernetes.all_ready(), "the pods")
        assert {each["InstanceLifecycle"] for each in yard.instances("apps")} == {"spot"}
        eventually(lambda: "ScaledUp" in operator.events("apps"), "the launch's event")
    finally:
        operator.kubectl("delete", "deployments,replicasets", "--all")
