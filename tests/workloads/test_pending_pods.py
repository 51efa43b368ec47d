"""Pools with `autoscale` launch nodes for the pods that the real scheduler cannot place."""

from collections import Counter

import pytest

from nodeyard.engine.environment import Environment
from tests.support.clock import UntimedThreads
from tests.support.edits import command
from tests.support.machines import Ec2, entries
from tests.support.passes import Passes
from tests.support.sessions import shared_session
from tests.support.specs import merged
from tests.support.yard import Killed

SIZES = ["m5.large", "m5.xlarge", "m5.2xlarge"]
ZONE = "topology.kubernetes.io/zone"


class Scaler:
    def __init__(self, yard, cluster):
        self.yard, self.cluster, self.ec2 = yard, cluster, Ec2(yard.sandbox)
        yard.clock.sleep(
            600
        )  # The API server dates pods by the real clock, which must not overtake this one.

    def pool(self, name="web", autoscale=None, most=10, **spec):
        types = {} if "fallback" in spec else {"instanceTypes": SIZES}
        autoscale = {"consolidateAfter": "Never", **(autoscale or {})}
        self.yard.pool("Machines", name, nodes=None, size={"max": most, "desired": None}, **types | spec)
        self.yard.edit(name, autoscale=autoscale)

    def process(self, on_call=None):
        environment = Environment(
            clock=self.yard.clock,
            threads=UntimedThreads(),
            session=shared_session(),
            kubeconfig=self.cluster.kubeconfig,
            on_call=on_call,
        )
        return Passes(self.yard.write(), environment)

    def start(self):
        passes = self.process()
        passes.run(60, until=lambda: passes.plans and all(each.settled for each in passes.plans.values()))
        return passes

    def slow_nodes(self):
        """New machines join only after the function that this returns is called."""
        ignored, known = self.cluster.kubelet.ignored, {each.id for each in self.yard.sandbox.machines()}

        def ignore():
            ignored.update({each.id for each in self.yard.sandbox.machines()} - known)

        def join():
            self.yard.sandbox.watchers.remove(ignore)
            ignored.intersection_update(known)
            self.cluster.sync()

        self.yard.sandbox.watchers.insert(0, ignore)
        return join

    def types(self, pool="web"):
        return Counter(each["InstanceType"] for each in self.yard.instances(pool))


@pytest.fixture
def scaler(kube_yard, cluster):
    return Scaler(kube_yard, cluster)


def events(passes, reason, pool="web"):
    return [each.message for each in passes.plans[pool].notices if each.event == reason]


def test_pods_get_nodes_of_their_size_in_their_zone_once(scaler, cluster):
    scaler.pool()
    passes, join = scaler.start(), scaler.slow_nodes()
    cluster.deployment("big", 1, cpu="6", nodeSelector={ZONE: "us-east-1b"})
    cluster.deployment("small", 1, cpu="1", nodeSelector={ZONE: "us-east-1c"})
    cluster.deployment("huge", 1, cpu="40")

    passes.run(30)
    passes.close()
    passes = scaler.process()  # It knows nothing of what the machines on their way are for.
    passes.run(60)
    join()
    passes.run(30)

    found = sorted((each.instance_type, each.zone) for each in scaler.ec2.ever())
    assert found == [("m5.2xlarge", "us-east-1b"), ("m5.large", "us-east-1c")]
    assert all(pod["spec"].get("nodeName") for name in ("big", "small") for pod in cluster.pods_of(name))
    (why,) = events(passes, "PodsUnplaced")
    assert "Deployment default/huge" in why and "too little cpu" in why
    assert passes.plans["web"].settled and passes.plans["web"].target == 2 and not passes.errors


def test_a_shortage_is_repacked_within_the_launch(scaler, cluster, sandbox):
    scaler.pool(fallback=entries("m5.2xlarge spot", "m5.large on-demand"))
    passes = scaler.start()
    sandbox.inject("capacity", market="spot")
    cluster.deployment("shop", 3, cpu="1500m")

    while not scaler.ec2.calls():
        passes.once()

    assert scaler.ec2.attempts()[0] == "m5.2xlarge spot"
    assert scaler.ec2.kinds() == {"m5.large on-demand": 3}
    assert passes.said("FellBack") and not passes.errors


def test_pools_take_pods_by_weight_up_to_their_limits(scaler, cluster, sandbox):
    scaler.pool("short", {"weight": 90}, instanceTypes=["m6a.large"])
    scaler.pool("first", {"weight": 50, "limits": {"vcpus": 4}}, instanceTypes=["m5.large"])
    scaler.pool("web", most=1, instanceTypes=["c5.large"])
    passes = scaler.start()
    sandbox.inject("capacity", instance_type="m6a.*")
    cluster.deployment("shop", 2, cpu="1500m")
    passes.run(20)
    assert scaler.ec2.kinds() == {"m5.large on-demand": 2}

    cluster.deployment("more", 2, cpu="1500m")
    passes.run(40)

    assert scaler.ec2.kinds() == {"m5.large on-demand": 2, "c5.large on-demand": 1}
    assert "limits.vcpus" in events(passes, "PodsUnplaced", "first")[0]
    assert "size.max" in events(passes, "PodsUnplaced")[0]
    assert events(passes, "NoCapacity", "short")
    refusals = [each for each in passes.said("") if each.startswith("no m6a.large")]
    assert refusals and all(each.count(" in us-east-1") == 1 for each in refusals)


@pytest.mark.parametrize("writes", [2, *(pytest.param(each, marks=pytest.mark.slow) for each in (1, 3))])
def test_a_kill_in_mid_launch_launches_nothing_twice(scaler, cluster, sandbox, writes):
    scaler.pool()
    scaler.start().close()
    cluster.deployment("big", 1, cpu="7", nodeSelector={ZONE: "us-east-1b"})
    cluster.deployment("small", 1, cpu="1", nodeSelector={ZONE: "us-east-1c"})
    join, made = scaler.slow_nodes(), []

    def kill(operation, error):
        if operation.writes and not operation.for_claim:
            made.append(operation)
            if len(made) == writes:
                sandbox.inject("lag", seconds=20)
                raise Killed

    with pytest.raises(Killed):
        scaler.process(kill).run(60)
    passes = scaler.process()
    passes.run(120, until=lambda: len(scaler.ec2.ever()) == 2)  # It first waits out the dead one's claim.
    passes.run(25)
    join()
    passes.run(5)

    assert sorted(each.instance_type for each in scaler.ec2.ever()) == ["m5.2xlarge", "m5.large"]
    assert all(pod["spec"].get("nodeName") for name in ("big", "small") for pod in cluster.pods_of(name))


@pytest.mark.slow
def test_a_pod_that_does_not_use_its_node_causes_a_backoff(scaler, cluster):
    broken = merged(command("echo sandbox:no-devices"), {"rollout": {"readyTimeout": "2m"}})
    scaler.pool(instanceTypes=["g5.xlarge"], **broken)
    passes = scaler.start()
    cluster.deployment("train", 1, gpus=1)

    passes.run(220)
    assert len(scaler.ec2.ever()) == 1
    assert "Deployment default/train stays pending" in events(passes, "ScaleUpBackoff")[0]
    passes.run(440)
    assert len(scaler.ec2.ever()) == 2  # The second pause is twice as long as the first.


@pytest.fixture
def mixed(scaler, site, cluster):
    """A pool at rest, with a large node and a small one."""
    scaler.pool(rollout={"readyTimeout": "1m"}, repair={"after": "1m"})
    passes = scaler.start()
    cluster.deployment("big", 1, cpu="6", nodeSelector={ZONE: "us-east-1b"})
    cluster.deployment("small", 1, cpu="1", nodeSelector={ZONE: "us-east-1c"})
    passes.run(5)
    site.old = scaler.yard.instance_ids()
    site.record()
    return passes


@pytest.mark.slow
def test_a_rollout_gives_each_node_a_successor_that_can_take_its_pods(mixed, scaler, site, cluster):
    site.edit()
    mixed.reload(scaler.yard.write())
    mixed.run(600, until=lambda: not site.old & scaler.yard.instance_ids() and mixed.plans["web"].settled)

    assert scaler.types() == {"m5.2xlarge": 1, "m5.large": 1} and not site.old & scaler.yard.instance_ids()
    assert len(scaler.ec2.ever()) == 4 and not mixed.errors and not cluster.violations
    for record in cluster.history["big"], cluster.history["small"]:
        assert (record.evictions, record.unschedulable) == (1, set())


@pytest.mark.slow
def test_a_failed_canary_leaves_the_pool_as_it_was(mixed, scaler, site):
    scaler.slow_nodes()
    site.edit()
    mixed.reload(scaler.yard.write())
    mixed.run(120)

    assert mixed.plans["web"].hold and len(scaler.ec2.ever()) == 3
    site.assert_backed_out()


@pytest.mark.slow
def test_an_interrupted_node_gets_one_successor_of_its_size(mixed, scaler, cluster):
    (big,) = (each.id for each in scaler.ec2.live() if each.instance_type == "m5.2xlarge")
    join = scaler.slow_nodes()
    scaler.yard.aws.ec2.create_tags(Resources=[big], Tags=[{"Key": "nodeyard:doomed", "Value": "spot"}])
    mixed.run(40)
    join()
    mixed.run(10)

    assert big not in scaler.yard.instance_ids() and len(scaler.ec2.ever()) == 3
    assert scaler.types() == {"m5.2xlarge": 1, "m5.large": 1} and cluster.all_ready()
