"""Version updates with a cluster attached. The test plays that cluster."""

import pytest

from nodeyard.sandbox import Sandbox

WEB = {"clusterName": "demo", "nodegroupName": "web"}


class Update:
    """An update of a node group of three, in a sandbox that keeps a journal."""

    def __init__(self, clock, folder):
        self.clock, self.folder = clock, folder
        self.sandbox = Sandbox(clock.now, folder)
        self.orders = []

    def eks(self, operation, **params):
        return self.sandbox.call("eks", operation, params)

    def start(self, config=None, **params):
        self.eks(
            "CreateNodegroup",
            **WEB,
            subnets=self.eks("DescribeCluster", name="demo")["cluster"]["resourcesVpcConfig"]["subnetIds"],
            nodeRole="arn:aws:iam::123456789012:role/demo-node",
            releaseVersion="1.33.5-20251201",
            scalingConfig={"minSize": 1, "maxSize": 3, "desiredSize": 3},
            updateConfig=config or {"maxUnavailable": 1},
        )
        self.clock.sleep(5)
        self.old = self.running()
        self.sandbox.attach("demo")
        self.id = self.eks("UpdateNodegroupVersion", **WEB, **params)["update"]["id"]

    def running(self, sandbox=None):
        machines = (sandbox or self.sandbox).machines()
        return {m.id for m in machines if m.state == "running" and m.nodegroup and m.nodegroup.name == "web"}

    def play(self, seconds, *, joining=True, blocked=()):
        """Nodes are empty as soon as they are drained, except that only force moves the `blocked` ones."""
        for _ in range(seconds // 10):
            self.clock.sleep(10)
            ready = self.running() if joining else self.old
            for order in self.sandbox.drain_orders("demo"):
                self.orders.append(order)
                empty = [each for each in order.drain if order.force or each not in blocked]
                self.sandbox.report_drain("demo", order, ready, empty)

    @property
    def outcome(self):
        update = self.eks("DescribeUpdate", name="demo", nodegroupName="web", updateId=self.id)["update"]
        return [update["status"], *(error["errorCode"] for error in update["errors"])]

    def assert_at_rest(self, release):
        group = self.eks("DescribeNodegroup", **WEB)["nodegroup"]
        assert (group["status"], group["releaseVersion"][-8:]) == ("ACTIVE", release)
        assert group["scalingConfig"] == {"minSize": 1, "maxSize": 3, "desiredSize": 3}
        assert len(self.running()) == 3


@pytest.fixture
def update(clock, sandbox_dir):
    return Update(clock, sandbox_dir)


@pytest.mark.parametrize(
    ("config", "batches"),
    [
        ({"maxUnavailable": 1}, [1, 1, 1]),
        ({"maxUnavailablePercentage": 67}, [2, 1]),
        ({"maxUnavailable": 2, "updateStrategy": "MINIMAL"}, [2, 1]),
    ],
)
def test_old_nodes_are_all_cordoned_and_then_drained_in_batches(update, config, batches):
    update.start(config)
    update.play(120)

    drains = [order for order in update.orders if order.drain]
    assert [len(order.drain) for order in drains] == batches
    assert all(set(order.cordon) == update.old and not order.force for order in drains)
    assert update.outcome == ["Successful"] and not update.running() & update.old
    update.assert_at_rest("20260101")


def test_a_node_that_does_not_drain_in_15_minutes_fails_the_update(update):
    update.start()
    update.play(900, blocked=update.old)
    assert update.outcome == ["InProgress"]
    update.play(60, blocked=update.old)

    assert update.outcome == ["Failed", "PodEvictionFailure"]
    assert update.running() == update.old == set(update.orders[-1].uncordon)
    update.assert_at_rest("20251201")


def test_a_failure_midway_keeps_the_nodes_that_took_an_old_ones_place(update):
    update.start()
    update.play(20)
    update.play(960, blocked=update.old)

    assert update.outcome == ["Failed", "PodEvictionFailure"]
    assert len(update.running() & update.old) == 2
    update.assert_at_rest("20251201")


def test_force_deletes_pods_only_after_those_15_minutes(update):
    update.start(force=True)
    blocked = [min(update.old)]
    update.play(900, blocked=blocked)
    assert not any(order.force for order in update.orders)
    update.play(120, blocked=blocked)

    assert [list(order.drain) for order in update.orders if order.force] == [blocked]
    assert update.outcome == ["Successful"]
    update.assert_at_rest("20260101")


def test_no_old_node_is_touched_if_the_new_ones_do_not_join(update):
    update.start()
    update.play(960, joining=False)

    assert update.outcome == ["Failed", "NodeCreationFailure"]
    assert not any(update.old & {*order.cordon, *order.drain} for order in update.orders)
    assert update.running() == update.old
    update.assert_at_rest("20251201")


def test_another_process_replays_the_journal_to_the_same_state(update, clock):
    update.start()
    for _ in range(8):
        update.play(10)
        other = Sandbox(clock.now, update.folder)
        assert other.machines() == update.sandbox.machines()
        assert other.drain_orders("demo") == update.sandbox.drain_orders("demo")
    assert update.outcome == ["Successful"]


def test_an_update_ends_when_its_cluster_is_detached(update):
    update.start()
    update.play(30)
    update.sandbox.detach("demo")
    assert update.outcome == ["Successful"]
    update.assert_at_rest("20260101")
