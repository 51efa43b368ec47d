"""Whether a Ready node can really take pods. Until it can, it counts as not Ready."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from nodeyard import template
from nodeyard.errors import KubernetesError
from nodeyard.model.questions import DaemonSets
from nodeyard.model.resources import TemplateRef
from nodeyard.model.words import some
from nodeyard.model.workloads import DaemonSet, Node
from nodeyard.planning import members as membership
from nodeyard.planning.draft import Draft
from nodeyard.planning.members import Member
from nodeyard.planning.resolve.desired import Desired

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
    """New members are compared with the working nodes that they replace, in this group or a retiring one.

    A node passes once in a rollout, so that the restart of an agent does not fail one that serves pods.
    """
    working = [each for each in members if each.node and each.ready]
    new = [each for each in working if is_new(desired, each)]
    old = [each for each in retiring if each.node and each.ready]
    old += [each for each in working if not is_new(desired, each)]
    # After a revert, the up-to-date nodes are the earlier ones, and have nothing to prove.
    began = min((each.instance.launched_at for each in old), default=math.inf)
    proven = {
        each.id
        for each in new
        if (each.node and each.node.usable) or (old and each.instance.launched_at < began)
    }
    on_trial = [each for each in new if each.id not in proven]
    expected = _Expected(
        draft, desired, old if on_trial else [], [each for each in new if each.id in proven], on_trial
    )
    unusable = {each.id: expected.why_not(each, each.node) for each in on_trial if each.node}
    return [
        replace(each, ready=False, unusable=why) if (why := unusable.get(each.id)) else each
        for each in members
    ]


class _Expected:
    """What a new node has to be like."""

    def __init__(
        self,
        draft: Draft,
        desired: Desired,
        old: Sequence[Member],
        proven: Sequence[Member],
        on_trial: Sequence[Member],
    ) -> None:
        self._draft = draft
        membership.need_pods(draft, [*old, *on_trial] if old else [])
        self._startup_taints = {each.key for each in desired.pool.spec.startup_taints}
        carried = {taint.key for each in on_trial if each.node for taint in each.node.taints}
        self._lifted_taints = {key for key in carried if _was_lifted(draft, key, old)}
        pods = (pod for each in old for pod in membership.pods_on(draft, each))
        self._daemon_sets = {pod.daemon_set for pod in pods if pod.daemon_set and pod.ready}
        self._resources: dict[str, frozenset[str]] = {}
        rolled_back = desired.hold is not None and not desired.hold.after_canary
        for each in (*old, *proven) if old and not rolled_back else ():
            offered = each.node.extended_resources if each.node else frozenset()
            self._resources[each.instance.type] = offered & self._resources.get(each.instance.type, offered)

    def why_not(self, member: Member, node: Node) -> str | None:
        carried = {taint.key for taint in node.taints}
        if stuck := sorted(carried & self._startup_taints):
            return f"it still has the startup taint {some(stuck)}"
        if stuck := sorted(carried & self._lifted_taints):
            return f"it still has the taint {some(stuck)}, which the old nodes have shed"
        if unready := sorted(name for name in self._daemon_sets if self._awaits(name, member, node)):
            return f"DaemonSet {some(unready)} is not Ready on it"
        if lacking := sorted(
            self._resources.get(member.instance.type, frozenset()) - node.extended_resources
        ):
            return f"it does not offer {some(lacking)}, as the old nodes do"
        return None

    def _awaits(self, daemon_set: str, member: Member, node: Node) -> bool:
        pods = [pod for pod in membership.pods_on(self._draft, member) if pod.daemon_set == daemon_set]
        return not any(pod.ready for pod in pods) if pods else self._is_meant_for(daemon_set, node)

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
    """Whether the nodes of some old version registered with this taint, and none has it now."""
    # Every image family writes a taint's key, and then an equals sign or a colon.
    mention = re.compile(rf"""(?<![\w./-]){re.escape(key)}["']? ?[=:]""".encode())
    alike: dict[tuple[str, TemplateRef | None], list[Member]] = {}
    for each in old:
        alike.setdefault((each.group.name, each.group.source_of(each.instance)), []).append(each)
    for (_, source), members in alike.items():
        if any(taint.key == key for each in members if each.node for taint in each.node.taints):
            continue
        if key in members[0].group.taint_keys:
            return True
        if (version := draft.version_at(source)) and mention.search(template.user_data(version.data)):
            return True
    return False
