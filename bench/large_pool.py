"""The time that planning alone takes for one large pool, midway through its drain.

A pool of one node is read from the sandbox, and its instance is then copied. Each Node runs ten pods.
"""

import gc
import statistics
import time
from dataclasses import replace

import nodeyard
from nodeyard.engine.environment import Environment
from nodeyard.engine.observer import Observer
from nodeyard.model.plan import Options
from nodeyard.model.questions import Nodes, PodsOn
from nodeyard.model.workloads import Node, Pod
from nodeyard.planning.cluster import plan_cluster

_PODS_A_NODE = 10


def seconds_to_plan(spec_file, work, nodes, repeats):
    """`work` is "destroy" or "blue/green". The spec's one AutoScaling pool must have been applied."""
    (cluster,) = nodeyard.load(spec_file).clusters
    (pool,) = cluster.pools
    size = pool.spec.size.model_copy(update={"max": nodes, "desired": nodes})
    cluster = replace(cluster, pools=(replace(pool, spec=pool.spec.model_copy(update={"size": size})),))
    observer = Observer(cluster, Environment())
    snapshot = _enlarged(
        observer.snapshot([pool.name]), pool.name, nodes, with_successor=work == "blue/green"
    )
    options = Options(task="destroy" if work == "destroy" else "apply")

    def answer(current, questions):
        nonlocal snapshot
        snapshot = observer.answer(current, questions)
        return snapshot

    # The sandbox lives in this process, and a full collection of its objects would outlast the planning.
    gc.collect()
    gc.freeze()
    times = []
    for _ in range(repeats + 1):  # The first run fetches the answers, and is not counted.
        began = time.process_time()
        (plan,) = plan_cluster(cluster, snapshot, lambda _: options, answer, only=[pool.name]).pools
        times.append(time.process_time() - began)
        assert sum(change.nodes for change in plan.changes) == nodes, plan.error or plan.changes
        assert any(step.text.startswith("evicting") for step in plan.steps), plan.refusals
    gc.unfreeze()
    return statistics.median(times[1:])


def _enlarged(snapshot, name, nodes, *, with_successor):
    state = snapshot.pools[name]
    (group,), (template,) = state.groups, state.templates
    old, new = (
        tuple(replace(group.live[0], id=f"i-{kind}{index:016x}") for index in range(nodes)) for kind in "ab"
    )
    state = replace(state, groups=(replace(group, maximum=nodes, desired=nodes, instances=old),))
    if with_successor:  # The old nodes are single machines, and the group is their successor.
        sized = replace(template, tags={**template.tags, "nodeyard:size": str(nodes)})
        state = replace(
            state, templates=(sized,), single=old, groups=(replace(state.groups[0], instances=new),)
        )
    drained = {each.id for each in old[: nodes // 2]}
    answers = {
        Nodes(): {
            each.id: Node(each.id, each.id, True, each.id in drained, each.id in drained, False, "v1.33.0")
            for each in old + new
        }
    }
    for each in old:
        count = 0 if each.id in drained else _PODS_A_NODE
        answers[PodsOn(each.id)] = tuple(
            Pod("default", f"{each.id}-{index}", "", each.id, True, None, ()) for index in range(count)
        )
    return replace(snapshot, pools={name: state}, answers=answers)
