"""Whether a Ready node can really take pods. Until it can, it counts as not Ready."""

import re
from collections.abc import Sequence
from dataclasses import replace

from nodeyard import template
from nodeyard.errors import KubernetesError
from nodeyard.model.questions import DaemonSets
from nodeyard.model.words import some
from nodeyard.model.workloads import DaemonSet, Node
from nodeyard.planning import members as membership
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Pool

# DaemonSets tolerate the first kind by themselves, and the second kind goes within moments.
_PASSING_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/")


def is_new(desired: Desired, member: Member) -> bool:
    """Whether it has yet to prove itself. After a failed canary, that is the canary."""
    hold, instance = desired.hold, member.instance
    if not (hold and hold.after_canary):
        return not member.outdated
    source, types = instance.template, dict(hold.instance_types)
    return (
        (source is not None and (source.id != hold.template or (source.number or 0) > hold.version))
        or (bool(types) and instance.type not in types)
        or (bool(hold.subnets) and not hold.keeps_to(instance.subnet_id))
    )


def check(
    draft: Draft, desired: Desired, members: Sequence[Member], retiring: Sequence[Member]
) -> list[Member]:
    """New members are compared with the working nodes that they replace, in this group or a retiring one."""
    new = [each for each in members if each.node and each.ready and is_new(desired, each)]
    old = [
        each
        for each in (*retiring, *(m for m in members if not is_new(desired, m)))
        if each.node and each.ready
    ]
    expected = _Expected(draft, desired.pool, old if new else [], new)
    found = {each.id: expected.judge(each, each.node) for each in new if each.node}
    return [found.get(each.id, each) for each in members]


class _Expected:
    """What a new node has to be like."""

    def __init__(self, draft: Draft, pool: Pool, old: Sequence[Member], new: Sequence[Member]) -> None:
        self._draft = draft
        membership.need_pods(draft, [*old, *new] if old else [])
        self._startup_taints = {each.key for each in pool.spec.startup_taints}
        self._lifted_taints = {each.key for each in pool.spec.taints if _was_lifted(draft, each.key, old)}
        pods = (pod for each in old for pod in membership.pods_on(draft, each))
        self._daemon_sets = {pod.daemon_set for pod in pods if pod.daemon_set and pod.unready_since is None}
        self._resources: dict[str, frozenset[str]] = {}
        for each in old:
            offered = each.node.extended_resources if each.node else frozenset()
            self._resources[each.instance.type] = offered & self._resources.get(each.instance.type, offered)

    def judge(self, member: Member, node: Node) -> Member:
        carried = {taint.key for taint in node.taints}
        since = 0.0
        if stuck := sorted(carried & self._startup_taints):
            why = f"it still has the startup taint {some(stuck)}"
        elif stuck := sorted(carried & self._lifted_taints):
            why = f"it still has the taint {some(stuck)}, which the old nodes have shed"
        elif unready := self._unready_daemon_sets(member, node):
            why, since = f"DaemonSet {some(sorted(unready))} is not Ready on it", min(unready.values())
        elif lacking := sorted(
            self._resources.get(member.instance.type, frozenset()) - node.extended_resources
        ):
            why = f"it does not offer {some(lacking)}, as the old nodes do"
        else:
            return member
        return replace(member, ready=False, unusable=why, unusable_since=since)

    def _unready_daemon_sets(self, member: Member, node: Node) -> dict[str, float]:
        """Each with the time since which it has not been Ready there, or 0 if it has no pod there."""
        if not self._daemon_sets:
            return {}
        pods, unready = membership.pods_on(self._draft, member), {}
        for name in self._daemon_sets:
            times = [pod.unready_since for pod in pods if pod.daemon_set == name]
            if None not in times and (times or self._is_meant_for(name, node)):
                unready[name] = max(filter(None, times), default=0)
        return unready

    def _is_meant_for(self, name: str, node: Node) -> bool:
        try:
            found = self._draft.ask(DaemonSets()).get(name)
        except KubernetesError as error:
            if error.reason != "KubernetesAccessDenied":
                raise
            self._draft.warn(
                "a DaemonSet with no pod on a new node is not waited for; grant `list` on daemonsets",
                announced=True,
            )
            return False
        return found is not None and _runs_on(found, node)


def _runs_on(daemon_set: DaemonSet, node: Node) -> bool:
    selected = any(all(each.is_met_by(node.labels) for each in term) for term in daemon_set.node_terms)
    repelling = (
        each
        for each in node.taints
        if each.effect != "PreferNoSchedule" and not each.key.startswith(_PASSING_TAINTS)
    )
    return selected and all(
        any(each.tolerates(taint) for each in daemon_set.tolerations) for taint in repelling
    )


def _was_lifted(draft: Draft, key: str, old: Sequence[Member]) -> bool:
    """Whether old nodes registered with this taint, and none has it now. Some agent then lifts it."""
    if any(taint.key == key for each in old if each.node for taint in each.node.taints):
        return False
    if any(key in each.group.taint_keys for each in old):
        return True
    # Every image family writes a taint's key, and then an equals sign or a colon.
    mention = re.compile(rf"""(?<![\w./-]){re.escape(key)}["']? ?[=:]""".encode())
    versions = map(draft.version_at, {each.group.source_of(each.instance) for each in old})
    return any(mention.search(template.user_data(each.data)) for each in versions if each)
