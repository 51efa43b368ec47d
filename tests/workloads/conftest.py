"""These tests have a control plane of their own, with the scheduler and the controllers of workloads.

The fixtures of tests/support/ that are built on `control_plane` and `bare_kubernetes` follow these.
"""

import pytest

from tests.support.control_plane import ControlPlane
from tests.support.edits import command
from tests.support.kubernetes import NODES
from tests.support.specs import merged
from tests.workloads.cluster import WorkloadCluster


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("workloads"), workloads=True).running() as plane:
        yield plane


@pytest.fixture
def bare_kubernetes(control_plane):
    cluster = WorkloadCluster(control_plane)
    yield cluster
    cluster.clear()


@pytest.fixture
def cluster(kubernetes, clock, monkeypatch):
    """The fake clock moves only while the cluster is at rest, and stops wherever the kubelet has work."""
    jump = clock.sleep

    def sleep(seconds):
        end = clock.now() + seconds
        kubernetes.sync()
        while clock.now() < kubernetes.kubelet.next_change < end:
            jump(kubernetes.kubelet.next_change - clock.now())
            kubernetes.sync()
        jump(end - clock.now())
        kubernetes.sync()

    monkeypatch.setattr(clock, "sleep", sleep)
    return kubernetes


class Site:
    """One pool, and an edit for which nodeyard itself replaces its nodes."""

    def __init__(self, yard, cluster):
        self.yard, self.cluster = yard, cluster
        self.old = set()

    def start(self, pool_type, nodes, **spec):
        self.yard.pool(pool_type, nodes=nodes, **spec)
        self.yard.run("apply")
        self.old = self.yard.instance_ids()

    def record(self):
        """Lets the workloads start, and records what they go through from here on."""
        self.yard.clock.sleep(60)
        assert self.cluster.all_ready()
        self.cluster.record()

    def edit(self, boot="echo two", **changes):
        """New nodes run `boot`. A Managed pool also changes market, which takes a blue/green."""
        if self.yard.pools["web"]["type"] == "Managed":
            changes["capacityType"] = "Spot"
        self.yard.edit(**merged(command(boot), changes))

    def replace(self, *boot, **changes):
        """Accepts any exit status, so that a test can look at the workloads first."""
        self.edit(*boot, **changes)
        return self.yard.run("apply", status=None)

    def nodes(self):
        """By instance id."""
        items = self.cluster.request("GET", NODES)["items"]
        return {node["spec"]["providerID"].rpartition("/")[2]: node for node in items}

    def assert_replaced(self, outcome):
        assert outcome.status == 0, outcome.text
        now = self.yard.instance_ids()
        assert len(now) == len(self.old) and not now & self.old
        assert not self.cluster.violations

    def assert_backed_out(self):
        """The old nodes are all that is left, and nothing keeps pods or traffic from them."""
        self.yard.clock.sleep(5)
        assert self.old == self.yard.instance_ids() == self.nodes().keys()
        for node in self.nodes().values():
            assert not node["spec"].get("unschedulable") and not node["spec"].get("taints")
            assert "node.kubernetes.io/exclude-from-external-load-balancers" not in node["metadata"]["labels"]


@pytest.fixture
def site(kube_yard, cluster):
    return Site(kube_yard, cluster)
