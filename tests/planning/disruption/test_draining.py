"""Drains, budgets, scale-in and access to the cluster."""

import boto3
import pytest
import yaml

from tests.support.edits import command, drained_by_nodeyard, each_type
from tests.support.tiers import each_type_slow_except


@each_type_slow_except("Machines")
def test_the_plan_and_a_failed_drain_name_the_pod_the_budget_and_the_node(site, pool_type):
    yard = site.yard
    site.start(pool_type, rollout={"drainTimeout": "1m"})
    node = site.pin()
    site.kubernetes.run_pod("debug", node, owner=None)
    site.kubernetes.run_pod("agent", node, owner="DaemonSet")
    site.kubernetes.run_pod("job", node, phase="Succeeded", ready=False)
    blocker = f"budget default/db blocks pod default/db-0 on {node}"
    yard.edit(**drained_by_nodeyard(pool_type))
    plan = yard.run("plan").out
    assert blocker in plan
    assert f"pod default/debug on {node} has no controller" in plan
    assert "2 nodes replaced, 4 pods moved" in plan
    assert "4 moved, 1 blocked" in plan

    assert blocker in yard.run("apply", status=4).err.splitlines()[-1]
    assert {"db-0", "agent", "job"} <= set(site.kubernetes.pods())

    site.kubernetes.delete_budget("db")
    yard.apply()
    assert not site.first & yard.instance_ids()
    site.assert_at_rest(2)


@each_type_slow_except("AutoScaling")
def test_skip_leaves_the_blocked_node_in_service_and_replaces_the_rest(site, pool_type):
    site.start(pool_type, 3, rollout={"drainTimeout": "1m", "onBlocked": "Skip"})
    node = site.pin()
    site.yard.edit(**drained_by_nodeyard(pool_type))
    assert "skipped 1 node that would not drain" in site.yard.run("apply", status=4).err
    assert [site.node_of(each) for each in site.first & site.serving()] == [node]
    assert site.kubernetes.pods()["db-0"].spec.nodeName == node
    assert site.fewest_serving == 3

    site.kubernetes.delete_budget("db")
    site.yard.apply()
    assert not site.first & site.yard.instance_ids()
    site.assert_at_rest(3)


@each_type_slow_except("Managed")
def test_force_deletes_the_pod_only_after_the_timeout(site, clock, pool_type):
    site.start(pool_type, rollout={"drainTimeout": "2m", "onBlocked": "Force"})
    site.pin()
    site.yard.edit(**drained_by_nodeyard(pool_type))
    started = clock.now()
    assert "deleted default/db-0 by force" in site.yard.apply().err
    assert clock.now() - started > 120
    assert not site.first & site.yard.instance_ids()
    site.assert_at_rest(2)


def test_force_gets_past_pods_that_never_finish_leaving(site):
    site.start("Managed", budget=False, rollout={"drainTimeout": "10s", "onBlocked": "Force"})
    for instance_id in site.first:
        site.kubernetes.run_pod(
            f"stuck-{instance_id}", site.node_of(instance_id), finalizers=["example.com/hold"]
        )
    site.yard.edit(**drained_by_nodeyard("Managed"))
    site.yard.apply()
    assert not site.first & site.yard.instance_ids()


def test_skip_ends_when_every_node_is_blocked_however_long_that_takes(site, clock, monkeypatch):
    site.start("AutoScaling", budget=False, rollout={"drainTimeout": "2h", "onBlocked": "Skip"})
    for instance_id in site.first:
        site.kubernetes.run_pod(f"db-{instance_id}", site.node_of(instance_id), {"app": "db"})
    site.kubernetes.budget("db", {"app": "db"}, min_available=2)
    sleep = clock.sleep
    monkeypatch.setattr(clock, "sleep", lambda seconds: sleep(3600 if seconds >= 10 else seconds))
    site.yard.edit(**command("echo two"))
    assert "skipped 2 nodes" in site.yard.run("apply", "--timeout", "12h", status=4).err
    assert site.first <= site.serving()


def test_time_at_the_prompt_does_not_count_against_a_drain(site, clock, monkeypatch):
    class SlowToAnswer:
        def isatty(self):
            return True

        def readline(self):
            clock.sleep(3600)
            return "yes"

    site.start("AutoScaling", 1, budget=False, rollout={"onBlocked": "Force"})
    site.yard.killed_after(1, "destroy")
    monkeypatch.setattr("sys.stdin", SlowToAnswer())
    progress = site.yard.cli("destroy", site.yard.write(), *site.yard.access).err
    assert "evicting 1 pod" in progress
    assert "by force" not in progress


def test_a_pod_that_tolerates_the_cordon_and_comes_back_is_not_waited_for(site):
    kubernetes = site.kubernetes
    site.start("AutoScaling", 1, budget=False)
    node = site.node_of(min(site.first))
    site.yard.killed_after(1, "destroy")
    annotations = {"nodeyard.dev/draining-since": "1"}  # so that every pod came after the cordon
    kubernetes.request("PATCH", f"/api/v1/nodes/{node}", {"metadata": {"annotations": annotations}})
    spec = {
        "nodeName": node,
        "containers": [{"name": "a", "image": "a"}],
        "tolerations": [{"operator": "Exists"}],
    }
    kubernetes.request(
        "POST", "/api/v1/namespaces/default/pods", {"metadata": {"name": "back"}, "spec": spec}
    )
    assert "evicting 1 pod" in site.yard.run("destroy").err


def test_a_pod_that_is_still_terminating_keeps_its_node(site):
    site.start("AutoScaling", 1, budget=False, rollout={"drainTimeout": "1m"})
    site.kubernetes.run_pod("slow", site.node_of(min(site.first)), finalizers=["example.com/hold"])
    assert "default/slow still there" in site.yard.run("destroy", status=4).err
    assert site.yard.instance_ids() == site.first


@each_type
def test_scale_in_drains_its_choice_and_then_removes_exactly_that(site, pool_type):
    yard = site.yard
    site.start(pool_type, 5, size={"min": 5})
    yard.edit(size={"min": 1, "max": 3, "desired": None})
    assert "2 nodes removed, 2 pods moved" in yard.apply().out
    gone = site.first - yard.instance_ids()
    if pool_type == "Machines":
        assert {
            each for call in yard.writes("TerminateInstances") for each in call.params["InstanceIds"]
        } == gone
    else:
        calls = yard.writes("TerminateInstanceInAutoScalingGroup")
        assert {
            call.params["InstanceId"]: call.params["ShouldDecrementDesiredCapacity"] for call in calls
        } == dict.fromkeys(gone, True)
        assert [each["ProcessName"] for each in yard.scaling_groups()[0]["SuspendedProcesses"]] == [
            "AZRebalance"
        ]
    assert len({each["Placement"]["AvailabilityZone"] for each in yard.instances()}) == 3
    assert len(site.kubernetes.pods()) == 5
    site.assert_at_rest(3)


def test_capacity_that_never_came_is_given_up_without_touching_a_node(site, sandbox):
    site.start("AutoScaling")
    sandbox.inject("capacity")
    site.yard.edit(size={"desired": 5})
    assert "short of 3 instances" in site.yard.run("apply", status=4).err
    site.yard.edit(size={"desired": 2})
    site.yard.apply()
    assert site.yard.instance_ids() == site.first
    site.assert_at_rest(2)


@each_type
@pytest.mark.parametrize("how", ["destroy", "prune"])
def test_a_pool_is_drained_before_it_is_deleted(site, pool_type, how):
    yard = site.yard
    site.start(pool_type)
    yard.pool("Machines", "other")
    yard.apply()
    if how == "destroy":
        yard.run("destroy", "--pool", "web")
    else:
        del yard.pools["web"]
        yard.apply("--prune")
    assert not yard.instances() and not yard.templates()
    assert site.serving() == yard.instance_ids("other")
    assert len(site.kubernetes.pods()) == 2
    assert not site.kubernetes.violations


def test_a_blocked_destroy_is_undone_by_apply(site):
    site.start("AutoScaling", rollout={"drainTimeout": "30s"})
    site.pin()
    site.yard.run("destroy", status=4)
    site.yard.apply()
    site.assert_at_rest(2)


def test_a_node_with_no_provider_id_is_not_taken_for_one_that_never_joined(kube_yard, kubernetes):
    kubernetes.kubelet.never_join = lambda machine: True
    kube_yard.pool("Machines", nodes=1, rollout={"readyTimeout": "5s", "drainTimeout": "5s"})
    kube_yard.run("apply", status=4)
    name = kube_yard.instances()[0]["PrivateDnsName"]
    ready = {"conditions": [{"type": "Ready", "status": "True"}]}
    kubernetes.request("POST", "/api/v1/nodes", {"metadata": {"name": name}, "status": ready})
    kubernetes.run_pod("db-0", name, {"app": "db"})
    kubernetes.budget("db", {"app": "db"}, min_available=1)
    assert "blocks pod default/db-0" in kube_yard.run("destroy", status=4).err
    assert len(kube_yard.instances()) == 1


@each_type
@pytest.mark.parametrize("uncordoned", [False, True], ids=["never cordoned", "uncordoned by hand"])
def test_an_empty_node_is_not_drained_until_it_is_cordoned(site, pool_type, uncordoned):
    """The scheduler may put a pod on an open node just after nodeyard has seen it empty."""
    yard, kubernetes = site.yard, site.kubernetes
    yard.pool(pool_type, nodes=1)
    yard.run("apply")
    (node,) = kubernetes.nodes()
    if uncordoned:
        while site.serving():
            assert yard.killed_after(1, "destroy")
        kubernetes.request("PATCH", f"/api/v1/nodes/{node}", {"spec": {"unschedulable": False}})

    def schedule_a_pod():
        if site.serving() and not kubernetes.pods():
            kubernetes.run_pod("latecomer", node)
        return True

    progress = yard.run("destroy", may_write=schedule_a_pod).err
    assert not kubernetes.violations
    assert "evicting 1 pod" in progress
    assert not yard.instances()


def test_a_cordon_by_someone_else_is_not_lifted(site):
    site.start("AutoScaling", rollout={"drainTimeout": "30s"})
    node = site.pin()
    site.kubernetes.request("PATCH", f"/api/v1/nodes/{node}", {"spec": {"unschedulable": True}})
    site.yard.run("destroy", status=4)
    site.yard.apply()
    assert [site.node_of(each) for each in site.first - site.serving()] == [node]


@each_type
@pytest.mark.parametrize("work", ["scale-in", "replace", "destroy"])
def test_without_access_to_kubernetes_nothing_is_removed(yard, pool_type, work):
    yard.access = []
    yard.pool(pool_type)
    assert "running instances count as Ready" in yard.run("apply").text + yard.run("plan").out
    yard.sandbox.calls.clear()
    yard.edit(
        **{"scale-in": {"size": {"desired": 1}}, "replace": drained_by_nodeyard(pool_type), "destroy": {}}[
            work
        ]
    )
    assert "--no-kubernetes" in yard.run("destroy" if work == "destroy" else "apply", status=1).err
    assert not yard.writes()


def test_a_kubeconfig_for_another_cluster_is_not_taken_for_nothing_to_drain(site):
    yard = site.yard
    site.start("AutoScaling")
    yard.cluster_name = "staging"
    yard.pool("AutoScaling")
    yard.run("apply")
    assert "is not cluster staging" in yard.run("destroy", status=1).err
    assert len(yard.instances()) == 2


def test_a_cluster_behind_another_address_is_known_by_its_nodes(site, sandbox):
    site.start("Machines")
    sandbox.watchers.clear()
    sandbox.set_cluster("demo", endpoint="https://127.0.0.1:1", certificate="b3RoZXI=")
    assert {node["node"] for node in site.yard.status()["nodes"]} == set(site.kubernetes.nodes())


@pytest.mark.slow
def test_aws_credentials_sign_in_for_a_roll_that_outlasts_a_token(site):
    site.start("AutoScaling", 1, budget=False, rollout={"drainTimeout": "16m", "onBlocked": "Force"})
    site.pin()
    site.yard.access = []
    site.yard.edit(**command("echo two"))
    session, signed = boto3.Session(), []
    session.events.register(
        "before-sign.sts", lambda request, **_: signed.append(request.headers["x-k8s-aws-id"])
    )
    assert "cordoned" in site.yard.apply(session=session).err
    assert signed.count("demo") > 2
    site.assert_at_rest(1)


def test_the_context_flag_picks_from_the_kubeconfig(site, tmp_path, monkeypatch):
    site.start("Machines", 1, budget=False)
    config = yaml.safe_load(site.kubernetes.kubeconfig.read_text())
    name = config.pop("current-context")
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    site.yard.access = ["--context", name]
    assert site.yard.status()["nodes"][0]["node"] in site.kubernetes.nodes()
