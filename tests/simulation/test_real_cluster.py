"""The cluster in memory against the real control plane: the same scenarios, and the same evictions."""

from contextlib import closing

import pytest

from nodeyard.kube import access
from tests.simulation.real_cluster import RealCluster
from tests.simulation.scenarios import SCENARIOS
from tests.simulation.workloads import Budget, Workload
from tests.simulation.world import simulation


def _verdict(name, **options):
    with simulation(**options) as world:
        SCENARIOS[name](world)
    return [run.status for run in world.runs], {(each.rule, each.known_fault) for each in world.findings}


@pytest.mark.parametrize(
    "name",
    [
        "a_rollout_is_killed_in_a_drain_and_resumed",
        "a_budget_stops_a_rollout_until_it_is_loosened",
        "two_runs_write_to_one_pool_at_once",
        pytest.param("a_managed_pool_goes_blue_green_and_shrinks", marks=pytest.mark.slow),
        pytest.param("rolling_a_spot_mix_makes_aws_replace_a_node", marks=pytest.mark.slow),
        pytest.param("a_rerun_exits_0_after_a_failed_canary", marks=pytest.mark.slow),
    ],
)
def test_a_scenario_ends_alike_on_both(name, bare_kubernetes, request):
    def real(world):
        cluster = RealCluster(bare_kubernetes, world.sandbox)
        request.addfinalizer(cluster.close)
        return cluster, cluster.api

    assert _verdict(name, cluster=real) == _verdict(name)


@pytest.mark.parametrize(
    ("states", "minimums", "always_allow"),
    [
        (["ready", "ready", "ready"], [2], False),
        (["ready", "ready"], [], False),
        (["ready", "ready", "ready"], [1, 1], False),
        (["pending", "ready"], [2], False),
        (["starting", "ready"], [1], False),
        (["starting", "ready"], [2], False),
        (["starting", "ready"], [2], True),
        (["starting"], [0], False),
    ],
    ids=str,
)
def test_both_allow_the_same_evictions(states, minimums, always_allow, bare_kubernetes):
    real, labels = bare_kubernetes, {"app": "shop"}
    real.add_node("spare-us-east-1a", "i-0aaa")
    with simulation() as world:
        memory = world.cluster
    memory.add_spare_nodes()
    memory.deploy(Workload("shop", "Pod", len(states), start_seconds=10))
    for pod, state in zip(memory.pods.values(), states, strict=True):
        pod.bound_at -= {"pending": 0, "starting": 5, "ready": 60}[state]
        phase = "Pending" if state == "pending" else "Running"
        real.run_pod(pod.name, "spare-us-east-1a", labels, owner=None, phase=phase, ready=state == "ready")
    for index, minimum in enumerate(minimums):
        memory.protect(Budget(f"b{index}", "shop", minimum, always_allow_unhealthy=always_allow))
        policy = "AlwaysAllow" if always_allow else "IfHealthyBudget"
        real.budget(f"b{index}", labels, minimum, unhealthyPodEvictionPolicy=policy)

    def evict_all(api, settle):
        pods = sorted((pod for found in api.pods(memory.nodes).values() for pod in found), key=str)
        assert len(pods) == len(states)
        return [(pod.blocked_by, api.evict(pod), settle()) for pod in pods]

    with closing(access.from_kubeconfig(real.kubeconfig)) as api:
        assert evict_all(world.api, memory.reconcile) == evict_all(api, real.settle)
