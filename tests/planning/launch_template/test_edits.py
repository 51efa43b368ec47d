"""Which edits ask for other nodes, and so end a hold, an adoption's baseline or an operator's command."""

from typing import get_args

import pytest

from nodeyard.planning.resolve.edits import spec_digest
from nodeyard.spec import Pool, TargetClusterSpec, WorkerPoolSpec, canonical
from nodeyard.spec.base import Model
from tests.support.specs import merged, small_pool

# Each field that is newer than the release, by its model, with an edit of it.
ASKS_FOR_OTHER_NODES = {
    "WorkerPoolSpec.instance_requirements": {"instanceRequirements": {"vcpus": {"min": 4}}},
    "WorkerPoolSpec.zones": {"zones": ["us-east-1a"]},
    "WorkerPoolSpec.startup_taints": {"startupTaints": [{"key": "wait", "effect": "NoSchedule"}]},
    "FallbackEntry.instance_requirements": {"fallback": [{"instanceRequirements": {"vcpus": {"min": 4}}}]},
    "NodeTemplateSpec.instance_store": {"template": {"instanceStore": "RAID0"}},
    "CapacityReservation.type": {"template": {"capacityReservation": {"type": "CapacityBlock"}}},
}
ONLY_MANAGES_THE_POOL = {
    "WorkerPoolSpec.autoscale": {"autoscale": {"weight": 10}},
    "WorkerPoolSpec.warm_pool": {"warmPool": {}},
    "WorkerPoolSpec.drain_on_terminate": {"drainOnTerminate": True},
    "WorkerPoolSpec.repair": {"repair": {}},
    "WorkerPoolSpec.max_node_age": {"maxNodeAge": "30d"},
    "WorkerPoolSpec.renamed_from": {"renamedFrom": "old"},
    "WorkerPoolSpec.deletion_protection": {"deletionProtection": True},
    "Ami.min_age": {"template": {"ami": {"minAge": "7d"}}},
    "Ami.skip": {"template": {"ami": {"skip": ["20260101"]}}},
    "Rollout.paused": {"rollout": {"paused": True}},
    "Rollout.windows": {"rollout": {"windows": [{"start": "22:00", "duration": "1h"}]}},
    "Rollout.after": {"rollout": {"after": ["first"]}},
    "Rollout.soak": {"rollout": {"after": ["first"], "soak": "3h"}},
}
EDITS = ASKS_FOR_OTHER_NODES | ONLY_MANAGES_THE_POOL


def digest_after(edit):
    base = small_pool(
        "Machines",
        "demo",
        1,
        fallback=[{"instanceRequirements": {"vcpus": {"min": 8}}}],
        template={"capacityReservation": {"id": "cr-0123456789abcdef0"}},
    )
    spec = WorkerPoolSpec.model_validate(merged(base, edit))
    cluster = TargetClusterSpec.model_validate({"region": "us-east-1"})
    return spec_digest(Pool(name="web", cluster_name="demo", cluster=cluster, spec=spec, node=spec.template))


def newer_fields(kind):
    """At any depth. A newer field stands for all that is inside it."""
    if isinstance(kind, type) and issubclass(kind, Model):
        newer = canonical._defaults_of_newer_fields(kind)
        for name, field in kind.model_fields.items():
            yield from [f"{kind.__name__}.{name}"] if name in newer else newer_fields(field.annotation)
    for inner in get_args(kind):
        yield from newer_fields(inner)


def test_every_newer_field_is_in_one_of_the_tables():
    assert set(newer_fields(WorkerPoolSpec)) == set(EDITS)


@pytest.mark.parametrize("field", EDITS)
def test_only_an_edit_that_asks_for_other_nodes_changes_the_digest(field):
    assert (digest_after(EDITS[field]) != digest_after({})) == (field in ASKS_FOR_OTHER_NODES)
