"""What workloads go through in a rollout, on the cluster in memory."""

from collections import Counter

import pytest

from nodeyard.errors import KubernetesError
from nodeyard.state.annotations import AWAITED_WORKLOADS, AwaitedWorkloads
from tests.simulation.specs import command
from tests.simulation.workloads import Workload
from tests.simulation.world import simulation

CILIUM = {"key": "node.cilium.io/agent-not-ready", "value": "true", "effect": "NoExecute"}
BROKEN = "echo broken"
each_type = pytest.mark.parametrize("pool_type", ["AutoScaling", "Machines", "Managed"])


class Site:
    """One pool, with workloads on it."""

    def __init__(self, world):
        self.world, self.cluster = world, world.cluster

    def start(self, pool_type, *workloads, nodes=3, **fields):
        for each in workloads:
            if each.kind == "DaemonSet":
                self.cluster.deploy(each)
        self.world.spec.add(pool_type, nodes=nodes, **fields)
        assert self.run("apply").status == 0
        self.world.clock.sleep(10)
        for each in workloads:
            self.cluster.deploy(each)
        self.world.clock.sleep(60)
        self.first, self.original = self.instances(), self.world.spec.pools["web"]
        self.cluster.served = [self.cluster.serving()]
        placed = Counter((pod.workload.name, pod.node) for pod in self.cluster.pods.values())
        self.most_on_one_node = {name: count for (name, _), count in reversed(placed.most_common())}

    def replace_all(self, text="echo two", **more):
        """An edit whose drains are nodeyard's. For a node group, that takes a blue/green."""
        if self.original["type"] == "Managed":
            more.setdefault("instanceTypes", ["m6a.large"])
        self.world.spec.edit(**command(text), **more)

    def run(self, command, **options):
        with self.world.capturing():  # pytest takes the streams back between a fixture and its test.
            return self.world.run(command, **options)

    def apply(self, status=0, **options):
        run = self.run("apply", **options)
        assert run.status == status, run.err
        return run

    def revert(self):
        self.world.spec.pools["web"] = self.original
        self.apply()
        self.world.clock.sleep(60)
        self.assert_unmarked()

    def instances(self):
        return {each.id for each in self.world.account.members("web")}

    def assert_unmarked(self):
        for node in filter(lambda each: each.ready, self.cluster.nodes.values()):
            assert "nodeyard" not in f"{node.annotations} {node.taints} {node.labels.values()}"

    @property
    def fewest(self):
        """The fewest Ready pods that each workload has had since the start."""
        return {name: min(each[name] for each in self.cluster.served) for name in self.cluster.workloads}


@pytest.fixture
def site():
    with simulation() as world:
        yield Site(world)
    print("\n".join(world.history))
    assert [str(each) for each in world.findings] == []


def agent(**fields):
    return Workload("agent", "DaemonSet", cpus=0.1, **fields)


@each_type
@pytest.mark.parametrize(
    ("pool", "daemon", "why"),
    [
        ({"taints": [CILIUM]}, {"lifts": CILIUM["key"]}, "which the old nodes have shed"),
        ({"startupTaints": [CILIUM]}, {"lifts": CILIUM["key"]}, "still has the startup taint"),
        ({}, {}, "DaemonSet default/agent is not Ready on it"),
    ],
    ids=["taint", "startup-taint", "daemon-set"],
)
def test_a_node_that_is_ready_but_unusable_replaces_nothing(site, pool_type, pool, daemon, why):
    site.start(pool_type, agent(fails_on=BROKEN, **daemon), Workload("shop", replicas=6), **pool)
    site.replace_all(BROKEN)
    assert why in site.apply(status=4 if pool_type == "Managed" else 1).err
    assert (site.fewest["shop"], site.cluster.moves["shop"]) == (6, 0)
    assert site.first <= site.instances()
    assert pool_type == "Managed" or site.instances() == site.first


def test_a_new_node_has_to_offer_the_gpus_of_its_type(site):
    site.start(
        "AutoScaling", agent(offers="nvidia.com/gpu", selects=(("gpu", "yes"),)), labels={"gpu": "yes"}
    )
    site.world.spec.edit(labels={"gpu": None})
    assert "it does not offer nvidia.com/gpu" in site.apply(status=1).err
    assert site.instances() == site.first


def test_a_daemon_set_that_is_not_meant_for_the_new_nodes_is_not_awaited(site):
    site.start("AutoScaling", agent(selects=(("tier", "a"),)), labels={"tier": "a"})
    site.world.spec.edit(labels={"tier": "b"})
    site.apply()


@each_type
def test_a_taint_that_stays_or_is_new_holds_nothing_up(site, pool_type):
    kept, added = ({"key": key, "effect": "NoSchedule"} for key in ("team-a", "team"))
    site.start(pool_type, taints=[kept])
    site.replace_all(taints=[kept, added])
    site.apply()


@each_type
def test_moving_a_taint_to_the_startup_taints_replaces_no_node(site, pool_type):
    site.start(pool_type, agent(lifts=CILIUM["key"]), taints=[CILIUM])
    site.world.spec.edit(taints=None, startupTaints=[CILIUM])
    site.apply()
    assert site.instances() == site.first


def test_a_new_startup_taint_never_reaches_a_node_groups_running_nodes(site):
    site.start("Managed", agent(lifts=CILIUM["key"]))
    site.world.spec.edit(startupTaints=[CILIUM])
    assert "blue/green" in site.apply().out
    assert not site.first & site.instances()


@each_type
def test_slow_pods_are_waited_for_and_move_once(site, pool_type):
    site.start(
        pool_type, Workload("shop", replicas=3, start_seconds=25), Workload("cache", replicas=6, cpus=0.2)
    )
    site.replace_all()
    site.apply()
    assert not site.first & site.instances()
    assert site.fewest["shop"] >= 3 - site.most_on_one_node["shop"] > 0
    assert site.cluster.moves == {"shop": 3, "cache": 6}
    site.assert_unmarked()


@each_type
def test_replicas_that_share_a_node_never_all_go(site, pool_type):
    site.start(pool_type, Workload("shop", replicas=3, start_seconds=25), nodes=1)
    site.replace_all()
    site.apply()
    assert site.fewest["shop"] == 1


def test_a_node_that_inherited_a_wait_keeps_the_last_replica_too(site):
    site.start("Machines", Workload("shop", replicas=3, start_seconds=25), nodes=1)
    (heir,) = site.cluster.nodes.values()
    heir.annotations[AWAITED_WORKLOADS] = AwaitedWorkloads("earlier", {"Deployment default/shop": 4}).encode()
    site.replace_all(rollout={"maxSurge": 0, "maxUnavailable": 1})
    site.apply(status=4)
    assert site.fewest["shop"] == 1


@pytest.mark.parametrize("rollout", [{"maxSurge": 3}, {"maxSurge": 0, "maxUnavailable": 2}], ids=str)
def test_a_fast_rollout_keeps_one_replica(site, rollout):
    site.start("AutoScaling", Workload("shop", replicas=3, start_seconds=40), rollout=rollout)
    site.replace_all()
    site.apply()
    assert site.fewest["shop"] >= 1


@each_type
def test_pods_that_fit_nowhere_stop_the_rollout_and_a_revert_brings_them_back(site, pool_type):
    shop = Workload("shop", replicas=3, cpus=2, selects=(("tier", "a"),), unknown=True)
    site.start(pool_type, shop, labels={"tier": "a"})
    site.replace_all(labels={"tier": "b"})
    for _ in range(2):  # A rerun gives the same verdict.
        said = site.apply(status=4).err
        assert "Deployment default/shop has 2 of 3 Ready" in said
        assert "no node has room" in said
    assert site.first < site.instances()
    site.revert()
    assert site.instances() == site.first
    assert (site.fewest["shop"], site.cluster.serving()["shop"]) == (2, 3)


@each_type
def test_pods_that_are_known_to_fit_nowhere_are_not_moved_until_there_is_room(site, pool_type):
    workloads = (Workload(name, cpus=1.5) for name in ("shop", "blog"))
    site.start(pool_type, *workloads, nodes=1, instanceTypes=["m5.xlarge"], rollout={"drainTimeout": "1m"})
    site.replace_all(instanceTypes=["m5.large"])
    for _ in range(2):  # A rerun gives the same verdict.
        assert "would fit on no other node (1 node has too little cpu" in site.apply(status=4).err
    assert not site.cluster.moves
    site.world.spec.edit(size={"desired": 2})
    site.apply()
    assert not site.first & site.instances() and site.cluster.moves == {"shop": 1, "blog": 1}


def test_without_surge_the_wait_outlives_the_node_and_a_revert_ends_it(site):
    shop = Workload("shop", replicas=3, cpus=2, selects=(("tier", "a"),), unknown=True)
    site.start("AutoScaling", shop, labels={"tier": "a"}, rollout={"maxSurge": 0, "maxUnavailable": 1})
    site.replace_all(labels={"tier": "b"})
    for _ in range(2):
        assert "Deployment default/shop has 2 of 3 Ready" in site.apply(status=4).err
    assert len(site.first & site.instances()) == 2
    site.revert()
    assert (site.fewest["shop"], site.cluster.serving()["shop"]) == (2, 3)


@pytest.mark.slow
def test_a_kill_after_any_write_forgets_no_wait():
    for writes in range(1, 14):
        with simulation() as world:
            site = Site(world)
            site.start("AutoScaling", Workload("shop", replicas=3, cpus=2, start_seconds=60))
            site.world.clock.sleep(60)
            site.cluster.served = [site.cluster.serving()]
            site.replace_all()
            site.apply(status=None, kill_after=writes)
            site.apply()
        assert (site.fewest, world.findings) == ({"shop": 2}, []), writes


def test_a_workload_that_was_already_short_holds_nothing_up(site):
    site.start("Machines", Workload("shop", replicas=4, cpus=2, start_seconds=25), nodes=2)
    site.replace_all()
    site.apply()
    assert not site.first & site.instances()


@pytest.mark.parametrize("size", [{"desired": 1}, {"desired": 0}], ids=str)
def test_a_scale_in_does_not_wait_for_workloads(site, size):
    site.start("Machines", Workload("shop", replicas=3, cpus=2), Workload("debug", "Pod", cpus=0))
    site.world.spec.edit(size=size)
    site.apply()


@each_type
def test_a_node_goes_only_once_its_volumes_are_detached(site, pool_type):
    site.start(pool_type, Workload("db", "StatefulSet"))
    site.cluster.add_spare_nodes()
    site.replace_all()
    assert "1 volume to be detached" in site.apply().err


def test_a_volume_that_never_detaches_is_waited_for_only_so_long(site):
    site.start("Machines", nodes=1)
    (node,) = site.cluster.nodes.values()
    node.volumes["stuck"], began = float("inf"), site.world.clock.now()
    site.world.spec.edit(size={"desired": 0})
    assert "still has 1 volume attached after 120 seconds" in site.apply().err
    assert 120 <= site.world.clock.now() - began < 150
    assert "terminated" in site.world.findings.pop().message


@each_type
@pytest.mark.parametrize("key", ["nodeyard.dev/do-not-disrupt", "karpenter.sh/do-not-disrupt"])
def test_a_pod_that_is_not_to_be_disrupted_blocks_its_node_which_goes_last(site, pool_type, key):
    site.start(pool_type, Workload("job", "Pod", annotations=((key, "true"),)))
    site.replace_all()
    run = site.apply(status=4)
    assert f"has {key}, which blocks its drain" in run.out
    assert f"has {key}" in run.err.splitlines()[-1]
    assert site.cluster.moves["job"] == 0
    assert sum(node.cordoned for node in site.cluster.nodes.values() if node.ready) == (
        3 if pool_type == "Managed" else 1
    )
    del site.cluster.pods["job-0"]
    site.apply()


def test_an_annotated_node_is_kept_even_if_it_is_empty_unless_forced(site):
    site.start("AutoScaling", nodes=1)
    (node,) = site.cluster.nodes.values()
    node.annotations["karpenter.sh/do-not-disrupt"] = "true"
    site.world.spec.edit(size={"desired": 0})
    assert f"node {node.name} has karpenter.sh/do-not-disrupt" in site.apply(status=4).err
    site.world.spec.edit(rollout={"onBlocked": "Force"})
    site.apply()


def test_eks_does_not_start_an_update_that_would_ignore_the_annotation(site):
    site.start("Managed", Workload("job", "Pod", annotations=(("karpenter.sh/do-not-disrupt", "true"),)))
    site.world.spec.edit(**command("echo two"))
    assert "gave up waiting to start EKS's update" in site.apply(status=4).err
    assert site.instances() == site.first


def test_a_scale_in_takes_unprotected_nodes_first(site):
    unsafe = Workload(
        "job", "Pod", annotations=(("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),)
    )
    site.start("AutoScaling", unsafe, nodes=4)
    with_job = site.cluster.pods["job-0"].node.instance_id
    protected = min(site.first - {with_job})
    (group,) = site.world.account.scaling_groups("web")
    site.world.account.ask(
        "autoscaling",
        "SetInstanceProtection",
        AutoScalingGroupName=group["AutoScalingGroupName"],
        InstanceIds=[protected],
        ProtectedFromScaleIn=True,
    )
    site.world.spec.edit(size={"desired": 2})
    site.apply()
    assert site.instances() == {with_job, protected}
    site.world.spec.edit(size={"desired": 0})
    said = site.apply().out
    assert "is protected from scale-in" in said
    assert "pod default/job-0 is marked as not safe to evict" in said


@each_type
def test_pods_are_steered_past_empty_old_nodes(site, pool_type):
    site.start(pool_type, Workload("shop", replicas=2), nodes=4)
    site.replace_all()
    site.apply()
    assert site.cluster.moves == {"shop": 2}


def test_without_the_right_to_list_daemon_sets_a_rollout_goes_on_and_says_so(site, monkeypatch):
    def denied():
        raise KubernetesError("forbidden", reason="KubernetesAccessDenied")

    site.start("AutoScaling", agent(selects=(("tier", "a"),)), labels={"tier": "a"})
    monkeypatch.setattr(site.world.api, "daemon_sets", denied)
    site.world.spec.edit(labels={"tier": "b"})
    assert site.apply().err.count("grant `list` on daemonsets") == 1


def test_a_deferred_startup_taint_never_reaches_running_nodes(site):
    site.start("Managed", rollout={"mode": "Manual"})
    site.world.spec.edit(startupTaints=[CILIUM])
    assert "will be replaced by `nodeyard roll`, to change startupTaints" in site.apply().out
    assert [node.taints for node in site.cluster.nodes.values()] == [[]] * 3


@pytest.mark.parametrize(("text", "status"), [(BROKEN, 4), ("echo two", 0)])
@pytest.mark.parametrize("field", ["startupTaints", "taints"])
def test_a_node_group_whose_nodes_shed_a_taint_is_not_left_to_eks(site, field, text, status):
    daemon = agent(fails_on=BROKEN, lifts=CILIUM["key"])
    site.start("Managed", daemon, Workload("shop", replicas=6), **{field: [CILIUM]})
    site.world.spec.edit(**command(text))
    for _ in range(2):
        site.apply(status)
    assert len(site.first & site.instances()) == (3 if status else 0)
    assert site.fewest["shop"] == (6 if status else 4)


def test_a_second_pool_does_not_take_the_replica_that_the_first_has_left(site):
    site.world.spec.add("Machines", "batch", nodes=1, labels={"tier": "a"})
    site.start(
        "Machines",
        Workload("shop", replicas=2, cpus=2, selects=(("tier", "a"),), unknown=True),
        nodes=1,
        labels={"tier": "a"},
    )
    for name in ("batch", "web"):
        site.world.spec.edit(name, labels={"tier": "b"})
    site.apply(status=4)
    assert site.fewest["shop"] == 1


@pytest.mark.parametrize("rollout", [{}, {"maxSurge": 0, "maxUnavailable": 1}], ids=str)
def test_an_edit_that_does_not_help_forgets_no_wait_and_one_that_does_ends_it(site, rollout):
    shop = Workload("shop", cpus=2, selects=(("tier", "a"),), unknown=True)
    site.start("AutoScaling", shop, nodes=1 + bool(rollout), labels={"tier": "a"}, rollout=rollout)
    site.cluster.deploy(Workload("other", replicas=bool(rollout), cpus=2))
    site.world.clock.sleep(10)
    for tier in "bc":
        site.replace_all(labels={"tier": tier})
        assert "Deployment default/shop has 0 of 1 Ready" in site.apply(status=4).err
    site.replace_all(labels={"tier": "a"})
    site.apply()
    assert site.cluster.serving()["shop"] == 1


def test_the_node_that_holds_the_record_is_shielded_from_the_autoscaler(site):
    site.start(
        "AutoScaling", Workload("shop", selects=(("tier", "a"),), unknown=True), nodes=1, labels={"tier": "a"}
    )
    site.replace_all(labels={"tier": "b"})
    site.apply(status=4)
    (drained,) = (node for node in site.cluster.nodes.values() if node.cordoned)
    assert drained.annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"] == "true"


def test_a_revert_does_not_measure_the_original_nodes_against_the_rejected_ones(site):
    device = agent(offers="example.com/device", selects=(("tier", "b"),))
    site.start(
        "AutoScaling",
        device,
        Workload("shop", replicas=3, cpus=1.5, selects=(("tier", "a"),), unknown=True),
        labels={"tier": "a"},
    )
    site.replace_all(labels={"tier": "b"})
    site.apply(status=4)
    site.revert()
    assert site.instances() == site.first


def test_an_agent_that_restarts_on_a_proven_canary_fails_nothing(site):
    site.start("AutoScaling", agent(start_seconds=30), Workload("shop", replicas=3, start_seconds=100))
    site.replace_all()

    def restart_agents():
        site.world.clock.sleep(100)
        for pod in [each for each in site.cluster.pods.values() if each.workload.name == "agent"]:
            if pod.node.instance_id not in site.first:
                site.cluster.delete(pod)

    site.world.clock.spawn(restart_agents)
    assert "uncordoned" not in site.apply().err


def test_nodes_that_the_user_has_cordoned_are_replaced_one_by_one(site):
    site.start("AutoScaling", Workload("shop", replicas=3))
    for node in list(site.cluster.nodes.values())[1:]:
        node.cordoned = True
    site.replace_all()
    assert "uncordoned" not in site.apply(kill_after=200).err


def test_an_edit_that_also_empties_the_pool_waits_for_no_workload(site):
    site.start("Machines", Workload("shop", replicas=3))
    site.replace_all(size={"desired": 0})
    site.apply()


def test_a_node_that_keeps_a_volume_is_not_kept_for_the_pod_that_needs_it(site):
    site.start(
        "Machines",
        Workload("db", "StatefulSet", selects=(("tier", "a"),), unknown=True),
        nodes=1,
        labels={"tier": "a"},
    )
    site.cluster.pods["db-0"].node.volumes["stuck"] = float("inf")
    site.replace_all(labels={"tier": "b"}, rollout={"readyTimeout": "5m"})
    assert "StatefulSet default/db has 0 of 1 Ready" in site.apply(status=4).err
    assert not site.first & site.instances()
    assert "with volumes" in site.world.findings.pop().message
