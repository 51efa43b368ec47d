"""Finding the pool and the instance of a node that a user names."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from nodeyard.engine.environment import Environment
from nodeyard.engine.observer import Observer
from nodeyard.errors import Problem, SpecError
from nodeyard.model.questions import Nodes
from nodeyard.model.resources import Instance
from nodeyard.model.workloads import Node
from nodeyard.spec import Cluster, Spec


@dataclass(frozen=True)
class NamedNode:
    name: str  # As the user gave it.
    cluster: str  # The TargetCluster's own name.
    pool: str
    instance_id: str
    node: str | None = None
    terminated: bool = False
    is_operators: bool = False  # The operator manages its pool.


def find(spec: Spec, names: Sequence[str], environment: Environment, *, kubernetes: bool) -> list[NamedNode]:
    """One for each name. A node that was replaced in the last hour is found too, so that a rerun finishes."""
    matches = [
        each
        for cluster in spec.clusters
        for each in _matches(cluster, names, environment, kubernetes=kubernetes)
    ]
    return [_only(name, [each for each in matches if each.name == name]) for name in dict.fromkeys(names)]


def narrow(spec: Spec, nodes: Sequence[NamedNode]) -> Spec:
    """The spec with only the pools of these nodes."""
    wanted = {(each.cluster, each.pool) for each in nodes}
    clusters = (
        replace(cluster, pools=pools, narrowed=True)
        for cluster in spec.clusters
        if (pools := tuple(each for each in cluster.pools if (cluster.resource_name, each.name) in wanted))
    )
    return replace(spec, clusters=tuple(clusters))


def _matches(
    cluster: Cluster, names: Sequence[str], environment: Environment, *, kubernetes: bool
) -> Iterator[NamedNode]:
    observer, pools = Observer(cluster, environment), [each.name for each in cluster.pools]
    snapshot = observer.snapshot(pools)
    nodes: Mapping[str, Node] = observer.answer(snapshot, [Nodes()]).ask(Nodes()) if kubernetes else {}
    for state in map(snapshot.pool, pools):
        is_operators = any(each.stored.manager == "operator" for each in state.resources)
        found = partial(NamedNode, cluster=cluster.resource_name, pool=state.name, is_operators=is_operators)
        members = (*state.single, *(each for group in state.groups for each in group.instances))
        for instance in (each for each in members if not each.dead):
            node = nodes.get(instance.id) or nodes.get(instance.host_name)
            for name in names:
                if name == instance.id or _is_node_name(name, instance, node):
                    yield found(name=name, instance_id=instance.id, node=node.name if node else None)
        for instance in state.terminated:
            for name in names:
                if name in (instance.id, instance.stored.replace):
                    yield found(name=name, instance_id=instance.id, terminated=True)


def _is_node_name(name: str, instance: Instance, node: Node | None) -> bool:
    """Where there is no Node to ask, the name is the one that the instance would register."""
    return (
        name == node.name
        if node
        else bool(instance.host_name) and name.partition(".")[0] == instance.host_name
    )


def _only(name: str, matches: Sequence[NamedNode]) -> NamedNode:
    """The one node of this name. A name comes from an address, so several instances may have had it."""
    if not matches:
        hint = "`nodeyard status` lists them"
        raise SpecError(Problem(f"no pool of the spec has a node or an instance {name!r}", "--node", hint))
    ids = sorted({each.instance_id for each in matches})
    if len(ids) > 1 and not all(each.terminated for each in matches):
        message = f"{name} is, or lately was, the name of several instances: {', '.join(ids)}"
        raise SpecError(Problem(message, "--node", "give the instance's id"))
    return matches[0]
