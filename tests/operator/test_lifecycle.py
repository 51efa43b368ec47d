"""Pools from creation to deletion, through the API server."""

import base64

from tests.support.operator import SECRETS_NAMESPACE, eventually
from tests.support.specs import document
from tests.support.yard import POOL_TYPES, tags_of


def test_each_pool_type_is_created_edited_scaled_and_deleted(operator, yard, kubernetes):
    replica = operator.start()
    for kind in POOL_TYPES:
        yard.pool(kind, kind.lower(), nodes=1)
    yard.cluster["maxConcurrentRollouts"] = 3
    operator.kubectl("apply", "-f", yard.write())
    operator.kubectl("wait", "workerpools", "--all", "--for=condition=Ready", "--timeout=90s")
    operator.settle()
    first = {name: yard.instance_ids(name) for name in yard.pools}
    for name in yard.pools:
        status = operator.get(name)["status"]
        assert status["launchTemplate"] == {"id": yard.templates(name)[0]["LaunchTemplateId"], "version": "1"}
        assert status["nodes"] == {"desired": 1, "total": 1, "ready": 1, "outdated": 0, "draining": 0}
        assert {each["status"] for each in status["conditions"]} == {"True"}
    yard.run("plan", "--check")

    for name in yard.pools:
        yard.edit(name, template={"disk": {"sizeGiB": 77}})
    operator.apply()
    operator.settle()
    for name in yard.pools:
        assert len(yard.instance_ids(name) - first[name]) == len(yard.instance_ids(name)) == 1
        assert operator.get(name)["status"]["launchTemplate"]["version"] == "2"
        assert [operator.events(name).count(each) for each in ("VersionCreated", "Replaced")] == [2, 1]

    operator.kubectl("scale", "workerpool", *yard.pools, "--replicas=2")
    operator.settle()
    assert [len(yard.instances(name)) for name in yard.pools] == [2, 2, 2]
    row = operator.kubectl("get", "workerpool", "machines", "--no-headers").stdout.split()
    assert row[:7] == ["machines", "Machines", "2", "2", "0", "True", "Ready"]

    kubernetes.keep_running("app", 6, {"app": "app"})
    operator.kubectl("delete", "-f", yard.write(), "--timeout=90s")
    for name in yard.pools:
        assert not (yard.instances(name) or yard.templates(name) or yard.scaling_groups(name))
    assert {"pool", "pass_id"} <= replica.logged("cordoned")[0].keys()
    assert replica.metric("nodeyard_nodes") == 0
    assert replica.terminate() == 0


def test_a_blocked_drain_and_faulty_objects_delay_no_other_pool(operator, yard, kubernetes):
    operator.start()
    yard.pool("Machines", "stuck", nodes=1, rollout={"drainTimeout": "1s"})
    operator.apply()
    operator.settle()
    kubernetes.run_pod("db", next(iter(kubernetes.nodes())), {"app": "db"})
    kubernetes.budget("db", {"app": "db"})
    operator.delete("stuck")
    assert "default/db" in operator.await_reason("stuck", "DrainBlocked")["message"]

    spec = yard.pools.pop("stuck")
    yard.pool("Machines", "invalid", tags={"mine": "a;b"})
    yard.pool("Machines", "unplannable", template={"role": "nobody"})
    yard.pool("Machines", nodes=1)
    operator.apply()
    operator.settle("web")
    assert "a tag may hold only" in operator.await_reason("invalid", "InvalidSpec")["message"]
    assert "nobody" in operator.await_reason("unplannable", "InvalidSpec")["message"]
    assert operator.events("stuck").count("DrainBlocked") == 1

    # A TargetCluster that the operator is not in. `web` names no cluster, and stays in its own.
    operator.apply(
        document("TargetCluster", "staging", {"region": "us-east-1"}),
        document("WorkerPool", "far", {**spec, "cluster": "staging"}),
    )
    operator.await_reason("staging", "WrongCluster", plural="targetclusters")
    operator.await_reason("far", "WrongCluster")
    operator.kubectl("scale", "workerpool", "web", "--replicas=2")
    operator.settle("web")
    assert not [call for call in yard.writes() if "staging" in str(call.params)]

    kubernetes.delete_budget("db")
    for name in ("invalid", "unplannable", "far"):
        operator.delete(name)
    for name in ("stuck", "invalid", "unplannable", "far"):
        operator.await_gone(name)
    assert not yard.instances("stuck")


def test_changes_to_a_node_template_and_a_secret_reach_their_pools(operator, yard, kubernetes):
    replica = operator.start(period="500ms")
    secrets = f"/api/v1/namespaces/{SECRETS_NAMESPACE}/secrets"

    def data(token):
        return {"data": {"value": base64.b64encode(f"#!/bin/sh\njoin {token}\n".encode()).decode()}}

    def node_template(namespace, **more):
        source = {"userDataFrom": {"secret": {"namespace": namespace, "name": "join"}}}
        return document("NodeTemplate", "base", {"role": "demo-node", "bootstrap": source, **more})

    kubernetes.request("POST", secrets, {"metadata": {"name": "join"}, **data("first-token")})
    yard.pool(nodes=0, templateRef="base", template=None)
    operator.apply(node_template("kube-system"))
    operator.apply()
    assert "kube-system/join" in operator.await_reason("web", "KubernetesAccessDenied")["message"]

    operator.apply(node_template(SECRETS_NAMESPACE))
    operator.settle()
    operator.apply(node_template(SECRETS_NAMESPACE, keyName="ops"))
    eventually(lambda: yard.versions()[-1]["LaunchTemplateData"].get("KeyName") == "ops")
    kubernetes.request("PATCH", f"{secrets}/join", data("second-token"))
    eventually(lambda: len(yard.versions()) == 3)
    assert "-token" not in replica.output + str(operator.get()) + str(
        kubernetes.request("GET", "/api/v1/events")
    )

    operator.delete("base", "nodetemplates")
    operator.delete("demo", "targetclusters")
    operator.await_reason("base", "InUse", plural="nodetemplates")
    operator.await_reason("demo", "InUse", plural="targetclusters")

    # A spec that no longer resolves is no order to delete, and no obstacle to one.
    operator.apply(document("WorkerPool", "web", {**yard.pools["web"], "tags": {"mine": "a;b"}}))
    operator.await_reason("web", "InvalidSpec")
    assert yard.scaling_groups()
    operator.delete()
    operator.await_gone("base", "nodetemplates")
    operator.await_gone("demo", "targetclusters")
    assert not (yard.scaling_groups() or yard.templates())


def test_a_pool_is_handed_from_the_cli_to_the_operator_and_back(operator, yard):
    operator.start()
    yard.pool(nodes=1)
    yard.apply()
    nodes, group = yard.instance_ids(), yard.scaling_groups()[0]["AutoScalingGroupName"]
    operator.apply()
    assert f"adopt.name to {group}" in operator.await_reason("web", "ManagedElsewhere")["message"]
    operator.delete()
    operator.await_gone()
    assert yard.instance_ids() == nodes

    yard.edit(adopt={"name": group})
    operator.apply()
    operator.settle()
    assert tags_of(yard.scaling_groups()[0])["nodeyard:managed-by"] == "operator"
    yard.edit(size={"max": 7})
    assert "keep-on-delete" in yard.run("apply", status=1).text

    operator.annotate("web", "keep-on-delete", "true")
    operator.delete()
    operator.await_gone()
    yard.apply()
    assert yard.instance_ids() == nodes


def test_a_pause_and_a_missing_approval_hold_changes_back(operator, yard, sandbox):
    replica = operator.start(period="300ms")
    yard.pool(nodes=1, mix={"onDemandPercent": 100})
    yard.pool(name="other", nodes=0)
    operator.apply()
    operator.settle()
    sandbox.clear_calls()

    operator.annotate("web", "paused", "true")
    yard.edit(size={"max": 7})
    operator.apply()
    operator.await_reason("web", "Paused")
    replica.await_periodic_passes(1)
    assert not yard.writes()
    operator.annotate("web", "paused", None)
    operator.settle()
    assert yard.scaling_groups()[0]["MaxSize"] == 7

    sandbox.clear_calls()
    operator.annotate("web", "approve", "stale")
    yard.edit(mix={"onDemandPercent": 50})
    operator.apply()
    message = operator.await_reason("web", "NeedsApproval")["message"]
    replica.await_periodic_passes(1)
    assert not yard.writes()
    operator.annotate("web", "approve", message.partition("nodeyard.dev/approve=")[2])
    operator.settle()
    policy = yard.scaling_groups()[0]["MixedInstancesPolicy"]
    assert policy["InstancesDistribution"]["OnDemandPercentageAboveBaseCapacity"] == 50
