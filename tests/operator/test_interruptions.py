"""A warning leaves two minutes, so its node is emptied whatever is wrong with the spec or with AWS."""

import json

import pytest

from tests.operator.test_capacity import spot_warning
from tests.support.edits import NEVER_JOINS
from tests.support.operator import eventually
from tests.support.yard import tags_of

NOTICE = "nodeyard.dev/interrupted"
COUNTS = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]


class Site:
    """Pools of one node, under an operator that reads a queue."""

    def __init__(self, operator, aws):
        self.operator, self.yard, self.kubernetes = operator, operator.yard, operator.kubernetes
        self._sqs = aws.sqs
        self._queue = aws.sqs.create_queue(QueueName="notices")["QueueUrl"]
        self.yard.cluster["interruptionQueue"] = "notices"
        self.first = {}

    def start(self, **settings):
        """Each node gets a pod with the name of its pool."""
        replica = self.operator.start(**settings)
        self.operator.apply()
        self.operator.settle()
        for name in self.yard.pools:
            (self.first[name],) = self.yard.instances(name)
            self.kubernetes.run_pod(name, self.first[name]["PrivateDnsName"], {"app": name})
        return replica

    def warn(self, *pools):
        for name in pools:
            self._sqs.send_message(
                QueueUrl=self._queue, MessageBody=spot_warning(self.first[name]["InstanceId"])
            )

    def queued(self):
        found = self._sqs.get_queue_attributes(QueueUrl=self._queue, AttributeNames=COUNTS)["Attributes"]
        return sum(map(int, found.values()))

    def node(self, pool):
        return self.kubernetes.nodes()[self.first[pool]["PrivateDnsName"]]

    def await_eviction(self, *pools):
        eventually(lambda: not self.kubernetes.pods().keys() & set(pools), f"the eviction of {pools}")

    def await_replacement(self, *pools):
        def is_replaced(name):
            ids = self.yard.instance_ids(name)
            return len(ids) == 1 and self.first[name]["InstanceId"] not in ids

        eventually(lambda: all(map(is_replaced, pools)), f"the replacement in {pools}")


@pytest.fixture
def site(operator, aws):
    return Site(operator, aws)


def test_a_node_is_emptied_while_aws_is_down_and_its_message_waits_for_the_tag(
    site, yard, sandbox, kubernetes
):
    yard.pool("AutoScaling", nodes=1)
    site.start()
    node = site.node("web").metadata.name
    kubernetes.run_pod("agent", node, owner="DaemonSet")
    kubernetes.run_pod("db", node, {"app": "db"}, annotations={"nodeyard.dev/do-not-disrupt": "true"})
    kubernetes.budget("db", {"app": "db"})
    for service in ("ec2", "autoscaling", "eks"):
        sandbox.inject("error", operation=f"{service}:*", code="ServiceUnavailable", status=503)

    site.warn("web")
    site.await_eviction("web")
    assert site.node("web").spec.unschedulable
    assert kubernetes.pods().keys() == {"agent", "db"}
    kubernetes.delete_budget("db")
    site.await_eviction("db")
    assert (kubernetes.pods().keys(), site.queued()) == ({"agent"}, 1)

    sandbox.clear_faults()
    site.await_replacement("web")
    eventually(lambda: not site.queued(), "the message to be deleted")


@pytest.mark.slow
def test_a_paused_pool_acts_on_a_warning_when_it_is_resumed_under_another_leader(
    site, operator, yard, sandbox
):
    yard.pool("Machines", nodes=1)
    replica = site.start()
    operator.annotate("web", "paused", "true")
    operator.await_reason("web", "Paused")
    site.warn("web")
    eventually(lambda: not site.queued(), "the message to be deleted")
    assert json.loads(site.node("web").metadata.annotations[NOTICE])["cause"] == "spot interruption"
    assert replica.logged("once the pool is resumed")
    replica.terminate()
    assert not site.node("web").spec.unschedulable
    assert "nodeyard:doomed" not in tags_of(yard.instances()[0])

    sandbox.inject("error", operation="autoscaling:*", code="ServiceUnavailable", status=503)
    operator.start()
    operator.annotate("web", "paused", None)
    site.await_eviction("web")
    sandbox.clear_faults()
    site.await_replacement("web")


@pytest.mark.slow
def test_a_warning_in_a_blue_green_empties_that_node_and_no_other(site, operator, yard, kubernetes):
    yard.pool("AutoScaling", nodes=1)
    replica = site.start(period="300ms")
    yard.edit(type="Machines", **NEVER_JOINS)
    operator.apply()
    eventually(lambda: len(yard.instances()) == 2, "the new group")

    site.warn("web")
    site.await_eviction("web")
    replica.await_periodic_passes(2)
    assert site.node("web").spec.unschedulable
    assert not replica.logged("uncordoned")


INVALID = {"tags": {"mine": "a;b"}}
UNRESOLVED = {"template": {"role": "nobody"}}


def test_a_node_is_replaced_while_its_spec_is_invalid_unresolved_or_unapproved(site, operator, yard):
    yard.pool("Machines", "invalid", nodes=1)
    yard.pool("Managed", "unresolved", nodes=1)
    yard.pool("AutoScaling", "unapproved", nodes=1, mix={"onDemandPercent": 100})
    site.start()
    reasons = {"invalid": "InvalidSpec", "unresolved": "InvalidSpec", "unapproved": "NeedsApproval"}
    for name, edit in zip(reasons, (INVALID, UNRESOLVED, {"mix": {"onDemandPercent": 50}}), strict=True):
        yard.edit(name, **edit)
    operator.apply()
    for name, reason in reasons.items():
        operator.await_reason(name, reason)

    site.warn(*reasons)
    site.await_eviction(*reasons)
    site.await_replacement(*reasons)

    eventually(lambda: "nodeyard:surge" not in tags_of(yard.scaling_groups("unapproved")[0]))
    (group,) = yard.scaling_groups("unapproved")
    share = group["MixedInstancesPolicy"]["InstancesDistribution"]["OnDemandPercentageAboveBaseCapacity"]
    assert (group["DesiredCapacity"], share) == (1, 100)
    assert {name: operator.condition(name, "Ready")["reason"] for name in reasons} == reasons
    assert len(yard.versions("invalid")) == len(yard.versions("unapproved")) == 1


@pytest.mark.slow
def test_a_new_leader_acts_on_a_warning_although_the_target_cluster_is_invalid(site, operator, yard):
    yard.pool("Machines", nodes=1)
    site.start().terminate()
    yard.cluster |= INVALID
    operator.apply()
    site.warn("web")

    operator.start()
    site.await_replacement("web")
    operator.await_reason("demo", "InvalidSpec", plural="targetclusters")


@pytest.mark.slow
def test_a_successor_starts_beside_a_blocked_drain_of_an_invalid_pool(site, operator, yard, kubernetes):
    yard.pool("AutoScaling", nodes=1)
    site.start()
    kubernetes.budget("web", {"app": "web"})
    yard.edit(**INVALID)
    operator.apply()
    operator.await_reason("web", "InvalidSpec")
    site.warn("web")
    eventually(lambda: len(yard.instances()) == 2, "the successor")
    kubernetes.delete_budget("web")
    site.await_replacement("web")


@pytest.mark.slow
def test_a_warning_does_not_release_a_deletion_that_waits_for_its_successor(site, operator, yard, sandbox):
    yard.pool("Machines", nodes=1)
    replica = site.start(period="300ms")
    sandbox.inject("capacity")
    yard.pools["new"] = yard.pools.pop("web")
    operator.apply()
    operator.delete("web")
    assert "waiting for pool new" in operator.await_reason("web", "Deleting")["message"]

    site.warn("web")
    site.await_eviction("web")
    replica.await_periodic_passes(3)
    assert "waiting for pool new" in operator.condition("web", "Ready")["message"]
    assert len(yard.instances("web")) == 1
