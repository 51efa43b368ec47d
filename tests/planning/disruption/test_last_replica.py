"""A replacement and a scale-in that run side by side do not take a workload's last replicas between them."""

from dataclasses import replace

import pytest

from nodeyard.model.actions import Evict
from nodeyard.model.plan import Change
from nodeyard.model.questions import WorkloadNamed
from nodeyard.model.workloads import Pod, Workload
from nodeyard.planning.disruption import recovery
from nodeyard.planning.disruption.budget import Budget
from nodeyard.planning.disruption.reasons import Reason
from nodeyard.state.annotations import AwaitedWorkloads
from tests.planning.disruption.builders import ids, member, members
from tests.planning.disruption.test_stage import draft_of

DB = "StatefulSet default/db"


def replica(name, node):
    return Pod("default", name, name, node, True, None, (), workload=DB)


@pytest.mark.parametrize("scaling_in", [False, True])
def test_a_replica_stays_if_this_pass_evicts_the_only_other(scaling_in):
    old = member("old", draining=True)
    old = replace(old, node=replace(old.node, awaited=AwaitedWorkloads(intent="", ready={DB: 2})))
    draft = draft_of([old, member("surplus")])
    workload = Workload(DB, 2, {"db-0": "old", "db-1": "surplus"})
    draft.snapshot = replace(draft.snapshot, answers={**draft.snapshot.answers, WorkloadNamed(DB): workload})
    if scaling_in:
        draft.do(Change("remove", "nodes", ""), "", Evict((replica("db-1", "surplus"),)))
    assert bool(recovery.why_kept(draft, old, [replica("db-0", "old")])) == scaling_in


@pytest.mark.parametrize(("new", "drained"), [(2, ["old0"]), (3, [])])
def test_an_old_group_is_not_drained_onto_the_surplus_of_the_new_one(new, drained):
    chosen = Budget(target=2, surge=1).select(Reason.RETIRED, members("old", 2), members("new", new))
    assert ids(chosen) == drained
