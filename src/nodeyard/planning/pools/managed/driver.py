"""Managed pools: EKS node groups. EKS takes one update at a time, so each one ends the pass."""

from typing import Any

from nodeyard import template
from nodeyard.errors import AccessDenied, NodeyardError, SpecError
from nodeyard.model import operations
from nodeyard.model.actions import Call
from nodeyard.model.disruption import Clearance
from nodeyard.model.operations import Operation
from nodeyard.model.plan import Change, Difference
from nodeyard.model.questions import LastVersionUpdateOf, NodeGroupNamed
from nodeyard.model.resources import LaunchFailure, NodeGroup, Update
from nodeyard.model.words import count, some
from nodeyard.planning import differences, members, tagging
from nodeyard.planning.draft import ADD_LABELS, SLOW, Draft
from nodeyard.planning.launch_template import outdated, versions
from nodeyard.planning.members import Member
from nodeyard.planning.pools import autoscaler, scaling_groups
from nodeyard.planning.pools.base import Driver, InPlaceUpdate, Sizing
from nodeyard.planning.pools.managed import creation, inherited, settings, shared_role
from nodeyard.planning.pools.managed.warm_pool import NodeGroupWarmPool
from nodeyard.planning.pools.surge import SurgeTag
from nodeyard.planning.resolve.desired import UNMADE, Desired, node_tags
from nodeyard.planning.tagging import WantedTags
from nodeyard.state import tags

_MAX_TAG_KEY = 128
_TAGS_OF_EKS = 16  # Room for the tags that EKS and nodeyard put on a backing group.


class Managed(Driver[NodeGroup]):
    pool_type = "Managed"
    noun = "node group"
    instance_tag_details = (
        "later nodes get them from the backing group, and their volumes at the next apply",
    )

    def __init__(self, draft: Draft, group: NodeGroup) -> None:
        super().__init__(draft, group)
        self._surge = SurgeTag(draft, group)
        self._warm_pool = NodeGroupWarmPool(draft, group, str(self), self._update_warm_pool)

    @classmethod
    def named(cls, name: str) -> NodeGroupNamed:
        return NodeGroupNamed(name)

    @classmethod
    def place(cls, draft: Draft) -> str:
        return "the cluster"

    @classmethod
    def create(cls, draft: Draft, desired: Desired, sizing: Sizing) -> None:
        creation.create(draft, desired, sizing)

    @property
    def target(self) -> int:
        return self._surge.target

    @property
    def is_mid_change(self) -> bool:
        return self.group.stored.surge is not None

    @property
    def is_resized_by_aws(self) -> bool:
        return self.group.rolling

    @property
    def is_repaired_by_aws(self) -> bool:
        return bool(self.group.repair_config.get("enabled"))

    @property
    def new_nodes_failed(self) -> bool:
        group = self.group
        not_created = group.state == "failed" and not group.has_shortage
        return not_created or bool(group.update and group.update.nodes_failed)

    def immutable_changes(self, desired: Desired) -> list[Difference]:
        group = self.group
        old = {
            "instanceTypes": sorted(group.instance_types),
            "capacityType": group.capacity_type,
            "subnets": group.subnet_ids,
            "role": group.role_arn,
            "amiType": group.ami_type,
            "launchTemplate.id": group.template and group.template.id,
        }
        new = settings.fixed(desired) | {"launchTemplate.id": desired.main.ref.id or "new"}
        if (
            desired.pool.requirements
            and group.instance_types
            and all(map(desired.allows, group.instance_types))
        ):
            new["instanceTypes"] = old["instanceTypes"]  # Today's matches are no reason to replace it.
        new["startupTaints"] = sorted(
            key for key, _, _ in settings.missing_startup_taints(group, desired.pool)
        )
        # An update cannot go back a release, but a new group may be created at any.
        if desired.hold and template.release_is_older(desired.hold.release, group.release):
            old["release"], new["release"] = group.release, desired.hold.release
        found = differences.between(old, new)
        if not (found or desired.as_is) and (self._has_taints_to_shed(desired) or self._is_in_block()):
            found = self._upgrade_differences(desired)
        return super().immutable_changes(desired) or found

    def warn_of_replacement(self, desired: Desired) -> None:
        inherited.warn_of_losses(self.draft, desired, self.group)

    def await_aws(self, *, active: bool) -> None:
        draft, group = self.draft, self.group
        for issue in group.issues:
            draft.warn(f"{self}: {issue}")
        failed_in_this_run = group.state == "failed" and group.name in draft.remembered.creating
        if group.state == "creating" or failed_in_this_run:
            draft.remember(creating=draft.memory.creating | {group.name})
        if failed_in_this_run:
            why = "; ".join(group.issues) or "EKS gives no reason"
            draft.mark_stalled(NodeyardError(f"EKS could not create {self}: {why}", reason="CreateFailed"))
            draft.defer_remaining_steps()
        elif group.state == "updating" or (group.state == "creating" and active):
            draft.wait(f"EKS to finish {group.state} {self}{self._progress()}", SLOW)
            draft.defer_remaining_steps()

    def wanted_tags(self, desired: Desired) -> list[WantedTags]:
        group, pool = self.group, desired.pool
        wanted = [WantedTags(group, str(self), tagging.for_resource(self.draft, pool))]
        if group.backing and group.state != "creating":
            # EKS adds the discovery tags. Hints that do not fit are no loss, as the autoscaler can ask EKS.
            hints = {} if desired.adopted else autoscaler.hint_tags(pool)
            fit = len(hints) + len(pool.tags) <= tags.MAX_TAGS - _TAGS_OF_EKS
            hints = {key: value for key, value in hints.items() if fit and len(key) <= _MAX_TAG_KEY}
            if not desired.adopted:
                hints = autoscaler.with_capacity_hints(self.draft, desired, hints, group.backing.tags)
            own, propagated = (
                tagging.for_resource(self.draft, pool, hints),
                node_tags(pool, adopted=desired.adopted),
            )
            wanted.append(WantedTags(group.backing, "the backing Auto Scaling group", own, propagated.keys()))
        return wanted

    def configure(self, desired: Desired) -> None:
        group, pool = self.group, desired.pool
        if group.backing:
            scaling_groups.keep_from_rebalancing(self.draft, desired, group.backing)
        config, taints = settings.update_config(pool), settings.taints_for(group, pool)
        if desired.adopted and settings.missing_startup_taints(group, pool):
            self.draft.notice(f"{self} gets its new startup taints only by blue/green, at `nodeyard roll`")
        if not desired.hold and (why := settings.order_kept(group, pool)):
            self.draft.notice(f"{self} {why}")
        found = differences.between(
            settings.adjustable(group.labels, group.taints, group.update_config),
            settings.adjustable(settings.labels_for(group, pool), taints, config),
        )
        if not found:
            return
        change = self.draft.change("update", "group", f"update {self}", found)
        if request := settings.config_request(group, pool):
            if request.keys() & {"labels", "taints"}:
                self._empty_warm_pool(desired)
            self._update(change, f"updating {self}", operations.UPDATE_NODEGROUP_CONFIG, **request)

    def keep_warm(self, desired: Desired) -> None:
        self._warm_pool.reconcile(desired)

    def label_new_nodes(self, desired: Desired) -> None:
        """Another template version would replace every node, so the labels go on the group."""
        group, wanted = self.group, settings.own_labels(self.group, desired.pool)
        missing = {key: value for key, value in wanted.items() if key not in group.labels}
        if (
            missing
            and group.state == "active"
            and not (group.issues or (group.update and group.update.failed))
        ):
            change = self.draft.upkeep("labels", ADD_LABELS)
            labels = {"addOrUpdateLabels": missing}
            self._update(change, f"labelling {self}", operations.UPDATE_NODEGROUP_CONFIG, labels=labels)

    def why_outdated(self, desired: Desired, member: Member) -> outdated.Why | None:
        found = {each.field: each for each in self._upgrade_differences(desired)}
        reasons = []
        if move := found.get("kubernetesVersion") or found.get("release"):
            text = f"{'release' if move.field == 'release' else 'Kubernetes'} {move.old} -> {move.new}"
            reasons.append(outdated.Why(text, (text,)))
        if version := found.get("launchTemplate.version"):
            why = outdated.why_version_differs(self.draft, desired.main, self.group)
            reasons.append(why or outdated.of_template(f"version {version.old} is not nodeyard's"))
        return outdated.joined(*reasons)

    def already_updated(self, desired: Desired) -> set[str]:
        group = self.group
        if not (group.rolling and (update := group.update)):
            return set()
        brought = {
            "launchTemplate.version": (update.template_version,),
            "kubernetesVersion": (update.version,),
            "release": (update.release, "newest"),
        }
        if any(each.new not in brought[each.field] for each in self._upgrade_differences(desired)):
            return set()  # The spec has changed again, so another update will replace these too.
        return {each.id for each in group.live if group.is_from_update(each)}

    def scale(self, desired: Desired, sizing: Sizing) -> None:
        group = self.group
        minimum, maximum, size = self.bounds(sizing)
        wanted = (
            ("minSize", group.minimum, minimum),
            ("maxSize", group.maximum, maximum),
            ("desiredSize", group.desired, size),
        )
        request = {key: new for key, old, new in wanted if old != new}
        if maximum < group.maximum:
            request["desiredSize"] = size  # EKS checks its own copy, which lags behind the backing group.

        def resize(change: Change) -> None:
            text = f"setting the size to {size} ({minimum} to {maximum})"
            self._update(
                change, text, operations.UPDATE_NODEGROUP_CONFIG, **settings.resize_request(group, request)
            )

        change = self.size_change(sizing, routine=self._surge.record is not None) or sizing.cause
        self._surge.around_resize(sizing, size, change, resize if request else None)

    def launch_failure(self) -> LaunchFailure | None:
        group = self.group
        return LaunchFailure("; ".join(group.issues), group.has_shortage) if group.issues else None

    def remove(
        self, change: Change, clearance: Clearance, member: Member, target: int, capacity: int
    ) -> None:
        size = self.size
        decrement = self.decrement_if_above(capacity)
        self._surge.before_termination(change, member.instance, target, size, decrement=decrement)
        # This goes through the backing group. Given a lower size, EKS would choose nodes, and drain none.
        scaling_groups.terminate(self.draft, change, clearance, member, decrement=decrement)

    def update_in_place(self, desired: Desired) -> InPlaceUpdate | None:
        group, rollout, choice = self.group, desired.pool.spec.rollout, desired.main.image
        if not (found := self._upgrade_differences(desired)):
            return None
        request: dict[str, Any] = {"force": rollout.on_blocked == "Force"}
        if group.template:
            request["launchTemplate"] = {"id": group.template.id, "version": self._template_version(desired)}
        if group.eks_image:
            # Both are always sent. Left out, EKS might upgrade Kubernetes, and would take the newest image.
            settings.check_version(self.draft, desired.pool, choice.k8s, allowed=(group.version,))
            request |= settings.present(version=choice.k8s, releaseVersion=self._release(desired))

        def start(change: Change, clearance: Clearance) -> None:
            self._empty_warm_pool(desired)
            text = f"EKS is replacing the nodes of {self}"
            self._update(change, text, operations.UPDATE_NODEGROUP_VERSION, clearance, **request)

        ((limit, value),) = settings.update_config(desired.pool).items()
        method = f"EKS drains and replaces them in place ({limit} {value}), which cannot be backed out"
        return InPlaceUpdate(tuple(found), method, start)

    def why_last_update_failed(self, desired: Desired) -> NodeyardError | None:
        if desired.as_is or desired.main.ref.version == UNMADE:
            return None
        try:
            last = self.draft.ask(LastVersionUpdateOf(self.group.name))
        except AccessDenied as error:
            self.draft.warn(f"the last update of the node group was not checked: {error}")
            return None
        version = self.draft.version_at(desired.main.ref)
        if version and last and last.failed and last.created_at >= version.created_at:
            return self._failure(last)
        return None

    def before_destroy(self) -> None:
        if self.group.state != "deleting":
            shared_role.ensure_template(self.draft, self.group)

    def deletion_details(self) -> list[str]:
        if self.group.state == "deleting" or not (users := shared_role.other_users(self.draft, self.group)):
            return []
        return [f"its role is shared with {some(users)}: if EKS removes its access entry, that is put back"]

    def await_chance_to_delete(self) -> bool:
        draft, group = self.draft, self.group
        if group.state == "deleting" or group.name in draft.remembered.deleting:
            draft.remember(deleting=draft.memory.deleting | {group.name})
            if group.state == "failed":
                message = f"EKS could not delete {self}: {'; '.join(group.issues) or 'it gives no reason'}"
                draft.mark_stalled(NodeyardError(message, reason="DeleteFailed"))
                return True
        return super().await_chance_to_delete()

    def freeze(self, change: Change) -> None:
        group = self.group
        if group.state == "active" and not group.issues and group.maximum > max(1, group.desired):
            sizes = {"maxSize": max(1, group.desired), "desiredSize": group.desired}
            self._update(
                change,
                f"stopping {self} from growing",
                operations.UPDATE_NODEGROUP_CONFIG,
                **settings.resize_request(group, sizes),
            )

    def delete(self, change: Change, clearance: Clearance) -> None:
        shared_role.protect(self.draft, change, self.group)
        names = {"clusterName": self.draft.cluster.name, "nodegroupName": self.group.name}
        self.draft.do(change, f"deleting {self}", Call(operations.DELETE_NODEGROUP, names, clearance))

    @classmethod
    def after_deletions(cls, draft: Draft) -> None:
        shared_role.restore(draft)

    def _has_taints_to_shed(self, desired: Desired) -> bool:
        """Whether new nodes start with a taint that they have to lose.

        EKS's update in place would go on even if its new nodes kept such a taint, and took no pods.
        """
        if desired.pool.spec.startup_taints:
            return True
        if self.group.rolling or not self.group.taints:
            return False
        nodes = [each.node for each in members.of(self.draft, self.group) if each.node and each.ready]
        return any(self.group.taint_keys - {taint.key for taint in node.taints} for node in nodes)

    def _is_in_block(self) -> bool:
        """Whether the group is in a capacity block, and no update of it has begun.

        EKS updates such a group only while it is empty, and schedules its end for the first block.
        """
        return self.group.capacity_type == "CAPACITY_BLOCK" and not self.group.rolling

    def _empty_warm_pool(self, desired: Desired) -> None:
        """Call it before an update of what nodes boot with. EKS does not say that one reaches warm ones."""
        self._warm_pool.empty(desired.pool, "so that no outdated instance enters service")
        if self._warm_pool.is_ours(desired.pool) and self._warm_pool.await_deletion():
            self.draft.defer_remaining_steps()

    def _update_warm_pool(self, change: Change, text: str, config: dict[str, Any]) -> None:
        self._update(change, text, operations.UPDATE_NODEGROUP_CONFIG, warmPoolConfig=config)

    def _progress(self) -> str:
        group = self.group
        if not group.rolling or not group.backing:
            return ""
        new = sum(map(group.is_from_update, group.live))
        return f" ({new} of {count(len(group.live), 'node')} are new)"

    def _update(
        self,
        change: Change,
        text: str,
        operation: Operation,
        clearance: Clearance | None = None,
        /,
        **params: Any,
    ) -> None:
        draft, group = self.draft, self.group
        if group.update and group.update.failed:
            draft.mark_stalled(self._failure(group.update))
        else:
            token = versions.token(
                draft, group.arn, group.modified_at, group.update and group.update.id, params
            )
            names = {"clusterName": draft.cluster.name, "nodegroupName": group.name}
            draft.do(
                change, text, Call(operation, {**names, **params, "clientRequestToken": token}, clearance)
            )
        draft.defer_remaining_steps()

    def _failure(self, update: Update) -> NodeyardError:
        why = "; ".join(update.errors) or update.status
        return NodeyardError(f"EKS's update of {self} failed: {why}", reason="UpdateFailed")

    def _template_version(self, desired: Desired) -> str | None:
        own = self.group.template
        return None if own is None else own.version if desired.as_is else desired.main.ref.version

    def _release(self, desired: Desired) -> str:
        group, choice = self.group, desired.main.image
        if choice.k8s != group.version:
            return choice.release
        if choice.release and not template.release_is_older(choice.release, group.release):
            return choice.release
        if choice.release and desired.pool.node.ami.release not in (None, "latest"):
            message = f"{self} runs release {group.release}, and EKS cannot go back to {choice.release}"
            raise SpecError(
                desired.pool.problem(
                    "template.ami.release", message, "`nodeyard rollback` can, by blue/green"
                )
            )
        return group.release

    def _upgrade_differences(self, desired: Desired) -> list[Difference]:
        group = self.group
        old: dict[str, object] = {"launchTemplate.version": group.template and group.template.version}
        new: dict[str, object] = {"launchTemplate.version": self._template_version(desired)}
        if desired.eks_supplies_image and group.ami_type == desired.ami_type:
            old |= {"kubernetesVersion": group.version, "release": group.release}
            new |= {
                "kubernetesVersion": desired.main.image.k8s,
                "release": self._release(desired) or "newest",
            }
        return differences.between(old, new)
