"""Green means well: a rerun, `plan` and `status` all come to the verdict of the first run."""

import pytest

from tests.support.edits import NEVER_JOINS, command, rolled_by_nodeyard
from tests.support.tiers import each_type_slow_except

QUICK = {"readyTimeout": "20s"}


def checks(yard, *flags):
    """The exit statuses of `plan`, `plan --check`, `plan --strict`, `status` and `status --check`."""
    commands = (["plan"], ["plan", "--check"], ["plan", "--strict"], ["status"], ["status", "--check"])
    return [yard.run(*each, *flags, status=None).status for each in commands]


WELL, STUCK = [0, 0, 0, 0, 0], [0, 3, 1, 0, 4]


@each_type_slow_except("AutoScaling")
def test_nodes_that_never_joined_fail_every_run_until_they_do(kube_yard, kubernetes, pool_type):
    yard = kube_yard
    kubernetes.kubelet.never_join = lambda _: True
    yard.pool(pool_type, rollout=QUICK)
    first, again = (yard.run("apply", "-o", "json", status=4).json["results"] for _ in range(2))
    assert first == again and again[0]["error"]["reason"] == "NodesNotReady"
    assert checks(yard) == STUCK
    assert [each["reason"] for each in yard.status()["ailments"]] == ["NodesNotReady", "WaitingForNodes"]

    kubernetes.kubelet.never_join = lambda _: False
    yard.clock.sleep(60)
    kubernetes.sync()
    assert checks(yard) == WELL


@each_type_slow_except("Machines")
def test_a_broken_node_holds_up_no_other_work(kube_yard, kubernetes, pool_type):
    yard = kube_yard
    yard.pool(pool_type, nodes=1, rollout=QUICK, **NEVER_JOINS)
    yard.run("apply", status=4)
    yard.edit(size={"desired": 2})
    assert checks(yard) == [0, 3, 0, 0, 4]
    yard.run("apply", status=4)
    assert len(yard.instances()) == 2
    yard.edit(size={"desired": 0})
    yard.apply()


def fail_a_canary(yard, pool_type):
    yard.pool(pool_type, rollout=QUICK)
    yard.apply()
    yard.edit(**command("echo two"))
    yard.sandbox.inject("die-pending", reason="Client.InvalidKMSKey.InvalidState: The key is disabled")
    failed = yard.run("apply", "-o", "json", status=1).json["results"]
    yard.sandbox.clear_faults()
    return failed


@rolled_by_nodeyard
def test_a_failed_canary_fails_every_run_until_the_spec_is_reverted(yard, pool_type):
    first = fail_a_canary(yard, pool_type)
    yard.sandbox.clear_calls()
    assert yard.run("apply", "-o", "json", status=1).json["results"] == first
    assert not yard.writes()
    assert checks(yard) == STUCK
    assert "2 of 2 Ready, 2 outdated, rollout Held" in yard.run("status").out

    yard.edit(template={"bootstrap": None})
    assert checks(yard) == [0, 3, 0, 0, 0]
    yard.apply()
    assert checks(yard) == WELL


def test_a_hold_that_the_user_asked_for_is_a_success(yard):
    fail_a_canary(yard, "AutoScaling")
    yard.run("rollback", "--pool", "web", "--to", 1)
    yard.apply()
    assert checks(yard) == WELL
    assert yard.status()["phase"] == "Held"


def test_only_strict_fails_a_refused_plan_and_saves_nothing(yard, tmp_path):
    yard.pool(capacityType="Spot")
    assert checks(yard) == [0, 3, 0, 0, 4]
    yard.apply()
    yard.edit(capacityType=None, mix={"onDemandBase": 1, "onDemandPercent": 0})
    assert checks(yard) == [0, 3, 1, 0, 0]
    saved = tmp_path / "plan.json"
    assert "--allow-undrained" in yard.run("plan", "--strict", "--out", saved, status=1).err
    assert not saved.exists()
    yard.run("plan", "--strict", "--allow-undrained")


def test_a_pool_in_error_fails_every_check_and_still_shows_its_nodes(yard):
    yard.pool()
    yard.apply()
    yard.edit(subnets=[{"name": "nowhere"}])
    assert checks(yard) == [2, 2, 1, 2, 2]
    shown = yard.run("status", status=2).out
    assert "2 of 2 Ready" in shown and "no subnet" in shown
    assert all(each in shown for each in yard.instance_ids())


def test_a_stalled_rollout_fails_the_check_in_a_process_that_did_not_wait_for_it(yard):
    yard.pool()
    yard.apply()
    yard.edit(**command("echo two"))
    assert checks(yard) == [0, 3, 0, 0, 0]
    yard.sandbox.inject("capacity")
    yard.run("apply", status=4)
    assert "its rollout is stalled" in yard.run("status", "--check", status=4).err


@pytest.mark.parametrize(
    ("pool_type", "output"), [("Managed", "text"), ("AutoScaling", "json"), ("Machines", "text")]
)
def test_a_first_apply_with_a_rejected_token_says_what_it_did_not_check(
    kube_yard, control_plane, tmp_path, pool_type, output
):
    kubeconfig = control_plane.write_kubeconfig(tmp_path / "rejected", {"token": "rejected"})
    kube_yard.access = ["--kubeconfig", str(kubeconfig)]
    kube_yard.pool(pool_type, nodes=1)
    said = kube_yard.run("apply", "-o", output).err
    assert said.count("warning: readiness was not checked") == 1 and "401" in said
    assert "readiness was not checked" in kube_yard.run("status", "--check", status=4).err


def test_a_first_apply_with_another_clusters_kubeconfig_says_so(kube_yard):
    kube_yard.cluster_name = "staging"
    kube_yard.pool(nodes=1)
    said = kube_yard.run("apply").err
    assert "readiness was not checked" in said and "is not cluster staging" in said


def test_a_failed_update_of_eks_fails_the_check_until_the_spec_changes_or_it_succeeds(yard):
    yard.pool("Managed", nodes=1)
    yard.apply()
    yard.edit(**command("echo two"))
    yard.sandbox.inject("fail-update", times=1)
    yard.run("apply", status=1)
    shown = yard.run("status", "--check", status=4)
    assert "rollout Stalled" in shown.out and "PodEvictionFailure" in shown.err
    assert yard.status()["ailments"][0]["reason"] == "UpdateFailed"
    yard.sandbox.inject("error", operation="ListUpdates", code="AccessDeniedException", times=1)
    assert "eks:ListUpdates denied" in yard.run("status").out

    yard.edit(**command("echo three"))
    yard.run("status", "--check")
    yard.edit(**command("echo two"))
    yard.apply()
    yard.run("status", "--check")
