"""The Python interface."""

import time

import pytest

import nodeyard


def test_models_load_as_their_documents_would():
    spec = nodeyard.load(
        nodeyard.TargetCluster(metadata={"name": "demo"}, spec={"region": "us-east-1"}),
        nodeyard.NodeTemplate(
            metadata={"name": "base"}, spec={"role": "a", "keyName": "ops", "disk": {"type": "gp2"}}
        ),
        nodeyard.WorkerPool(
            metadata={"name": "web"},
            spec={
                "type": "Managed",
                "size": {"min": 0, "max": 1},
                "instance_types": ["m5.large"],
                "rollout": {"drainTimeout": "5m", "maxSurge": "10%"},
                "templateRef": "base",
                "template": {"disk": {"sizeGiB": 30}},
            },
        ),
        {
            "apiVersion": "nodeyard.dev/v1alpha1",
            "kind": "WorkerPool",
            "metadata": {"name": "plain"},
            "spec": {
                "type": "Managed",
                "size": {"min": 0, "max": 1},
                "instanceTypes": ["m5.large"],
                "templateRef": "base",
                "template": {"keyName": None},
            },
        },
    )
    found = {
        pool.name: (pool.node.disk.type, pool.node.disk.size_gib, pool.node.key_name) for pool in spec.pools
    }
    assert found == {"web": ("gp2", 30, "ops"), "plain": ("gp2", None, None)}


def test_every_public_name_exists_and_problems_are_data(yard):
    assert all(getattr(nodeyard, name) for name in dir(nodeyard))
    yard.pool(size={"min": 11})
    with pytest.raises(nodeyard.SpecError) as raised:
        nodeyard.load(yard.write())
    assert [(each.field, each.file) for each in raised.value.problems] == [("spec.size.min", str(yard.file))]


def test_plan_then_apply_that_plan_and_no_more(yard):
    yard.sandbox.now = time.time  # this interface has no clock to inject
    yard.pool(nodes=0)
    spec, events = nodeyard.load(yard.write()), []
    plan = nodeyard.plan(spec, kubernetes=False)
    assert {change.verb for change in plan.changes} == {"create"}
    yard.edit(size={"max": 3})
    edited = nodeyard.load(yard.write())
    with pytest.raises(nodeyard.Refused):
        nodeyard.apply(edited, plan)
    with pytest.raises(TypeError, match="prune"):
        nodeyard.apply(spec, plan, prune=True)
    with pytest.raises(TypeError, match="task"):
        nodeyard.apply(spec, task="destroy")
    assert not yard.writes()

    nodeyard.apply(spec, plan, on_event=events.append)
    assert (events[-1].kind, events[-1].pool) == ("finished", "demo/web")
    nodeyard.apply(edited, kubernetes=False)
    assert yard.scaling_groups()[0]["MaxSize"] == 3


def test_a_pool_that_cannot_be_read_does_not_pass_for_unchanged(yard):
    yard.pool()
    yard.sandbox.inject("error", operation="DescribeSubnets", code="UnauthorizedOperation")
    with pytest.raises(nodeyard.AccessDenied):
        nodeyard.plan(nodeyard.load(yard.write()), kubernetes=False)
