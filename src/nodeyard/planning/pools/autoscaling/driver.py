"""The driver of AutoScaling pools."""

from collections.abc import Callable, Collection, Sequence

from nodeyard.errors import Refused, SpecError
from nodeyard.model import operations
from nodeyard.model.actions import Call
from nodeyard.model.batching import batches
from nodeyard.model.disruption import Clearance
from nodeyard.model.plan import Change, Difference
from nodeyard.model.questions import LaunchAttemptsOf, ScalingGroupNamed
from nodeyard.model.resources import LaunchAttempt, LaunchFailure, ScalingGroup
from nodeyard.model.words import some
from nodeyard.planning import differences, tagging
from nodeyard.planning.draft import ADD_LABELS, Draft
from nodeyard.planning.launch_template import versions
from nodeyard.planning.members import Member
from nodeyard.planning.pools import drain_hook, scaling_groups, type_list, warm_pools
from nodeyard.planning.pools.autoscaling import settings
from nodeyard.planning.pools.base import Driver, Sizing
from nodeyard.planning.pools.own_warm_pool import OwnWarmPool
from nodeyard.planning.pools.surge import SurgeTag
from nodeyard.planning.resolve.desired import Desired, node_tags
from nodeyard.planning.tagging import WantedTags
from nodeyard.spec import Pool
from nodeyard.state import tags

_TARGET_GROUPS_A_CALL = 10
_FIRST_LAUNCH_SECONDS = 15
_UNDRAINED = "AWS replaces nodes by itself, undrained, to reach the new spot share"
_SHARE = ("mix.onDemandBase", "mix.onDemandPercent")


class AutoScaling(Driver[ScalingGroup]):
    pool_type = "AutoScaling"
    noun = "Auto Scaling group"

    def __init__(self, draft: Draft, group: ScalingGroup) -> None:
        super().__init__(draft, group)
        self._surge = SurgeTag(draft, group)
        self._warm_pool = OwnWarmPool(draft, group, str(self))
        self._subnet_ids = group.subnet_ids  # As they will be after the steps that are planned so far.
        self._repointing: Call | None = None  # This pass's call that changes what the group launches.

    @classmethod
    def named(cls, name: str) -> ScalingGroupNamed:
        return ScalingGroupNamed(name)

    @classmethod
    def create(cls, draft: Draft, desired: Desired, sizing: Sizing) -> None:
        pool = desired.pool
        name = tags.resource_name(pool.cluster_name, pool.name)
        taken = draft.ask(ScalingGroupNamed(name))
        if taken and tags.owner(taken.tags, pool.cluster_name) != pool.name:
            message = f"Auto Scaling group {name} exists, but does not carry this pool's tags"
            raise SpecError(pool.problem("adopt", message, "set adopt.name to take it over"))
        sizes = {"size.min": sizing.minimum, "size.max": sizing.maximum, "size.desired": sizing.target}
        shown = sizes | settings.wanted(desired) | {"targetGroupARNs": pool.spec.target_group_arns}
        shown |= warm_pools.in_spec_terms(warm_pools.wanted_by(pool), pool)
        shown["drainOnTerminate"] = pool.spec.drain_on_terminate or None
        drain_hook.warn_if_unattended(draft, pool)
        types = type_list.wanted(draft, desired)
        if asked := pool.spec.instance_requirements:
            shown["instanceRequirements"] = str(asked)
        found, details = differences.between({}, shown), type_list.details(desired, types)
        change = draft.change("create", "group", f"create {cls.noun} {name}", found, details=details)
        own = settings.group_tags(draft, desired, {}) | settings.type_tags(desired, types)
        own |= {**warm_pools.tags_at_creation(pool), **drain_hook.tags_at_creation(pool)}
        draft.call(
            change,
            f"created {cls.noun} {name}",
            operations.CREATE_GROUP,
            AutoScalingGroupName=name,
            MinSize=sizing.minimum,
            MaxSize=sizing.maximum,
            DesiredCapacity=sizing.target,
            Tags=tagging.group_tag_list(name, own, node_tags(pool)),
            **settings.launch_request(desired, types, creating=True),
            **({"TargetGroupARNs": list(pool.spec.target_group_arns)} if pool.spec.target_group_arns else {}),
        )
        scaling_groups.suspend_rebalancing(draft, change, name)

    @property
    def target(self) -> int:
        return self._surge.target

    @property
    def is_mid_change(self) -> bool:
        stored = self.group.stored
        return stored.surge is not None or stored.zones is not None or bool(drain_hook.undrained(self.group))

    def wanted_tags(self, desired: Desired) -> list[WantedTags]:
        propagated = node_tags(desired.pool, adopted=desired.adopted).keys()
        return [
            WantedTags(
                self.group, str(self), settings.group_tags(self.draft, desired, self.group.tags), propagated
            )
        ]

    def settings(self, desired: Desired) -> list[Difference]:
        old, new = settings.observed(self.group), settings.wanted(desired)
        if self._is_steered(desired) and {*self.group.subnet_ids} < {*desired.subnet_ids}:
            old["subnets"] = new["subnets"]  # `launch_in` has taken some away, and gives them back.
        types = desired.pool.instance_types
        if desired.pool.requirements and settings.is_mixed(desired):
            return type_list.edit(desired, self.group) + differences.between(
                old | {"instanceTypes": None}, new
            )
        if set(self.group.instance_types) == set(types) and new["instanceTypes"]:
            in_order = desired.as_is or settings.type_tags(desired, types).items() <= self.group.tags.items()
            if in_order or old["instanceTypes"] == new["instanceTypes"]:
                old["instanceTypes"] = new["instanceTypes"] if in_order else differences.REORDERED
        return differences.between(old, new)

    def configure(self, desired: Desired) -> None:
        scaling_groups.keep_from_rebalancing(self.draft, desired, self.group)
        drain_hook.reconcile(self.draft, self.group, str(self), desired.pool)
        if not desired.as_is:
            self._configure_launch(desired)
        self._configure_target_groups(desired.pool.spec.target_group_arns)

    def keep_warm(self, desired: Desired) -> None:
        busy = self.is_mid_change or self._is_repointed(desired) or self._surge.record is not None
        self._warm_pool.reconcile(desired, self._warm_pool.obstacle(desired, busy=busy))

    def before_detach(self, change: Change) -> None:
        drain_hook.delete(self.draft, change, self.group)

    def scale(self, desired: Desired, sizing: Sizing) -> None:
        self._resize(sizing)

    def replace_lost(self, pool: Pool, members: Sequence[Member], leaving: int, cause: Change | None) -> int:
        """The maximum is not raised, since no spec says what to lower it to afterwards."""
        group = self.group
        extra = max(0, min(leaving, group.maximum - self.target))
        self._resize(Sizing(group.minimum, group.maximum, self.target, extra, cause))
        return extra

    def _resize(self, sizing: Sizing) -> None:
        group = self.group
        minimum, maximum, size = self.bounds(sizing)
        wanted = (
            ("MinSize", group.minimum, minimum),
            ("MaxSize", group.maximum, maximum),
            ("DesiredCapacity", group.desired, size),
        )
        request = {key: new for key, old, new in wanted if old != new}

        def resize(change: Change) -> None:
            text = f"set the size to {size} ({minimum} to {maximum})"
            self.draft.call(change, text, operations.UPDATE_GROUP, AutoScalingGroupName=group.name, **request)
            self.size = size

        change = self.size_change(sizing, routine=self._surge.record is not None) or sizing.cause
        self._surge.around_resize(sizing, size, change, resize if request else None)

    def launch_in(self, desired: Desired, zones: Collection[str], change: Callable[[], Change]) -> None:
        """Give the group only these zones' subnets. Rebalancing is suspended, so its other instances stay."""
        wanted = tuple(subnet.id for subnet in desired.subnets if subnet.zone in zones)
        if set(wanted) == set(self._subnet_ids):
            return
        if self._repointing and self.launching and self._is_steered(desired):
            # A launch that is due could come between two calls, and stay in a zone that needs no node.
            self.draft.amend(self._repointing, VPCZoneIdentifier=",".join(wanted))
        else:
            narrowed = len(wanted) < len(desired.subnets)
            self.draft.call(
                change(),
                f"pointed the next launch at {some(sorted(zones))}" if narrowed else "",
                operations.UPDATE_GROUP,
                AutoScalingGroupName=self.group.name,
                VPCZoneIdentifier=",".join(wanted),
            )
        self._subnet_ids = wanted

    def launch_failure(self) -> LaunchFailure | None:
        attempts = self.launch_attempts()
        return attempts[-1].failure if attempts else None

    def launch_attempts(self) -> list[LaunchAttempt]:
        if self.draft.now - self.group.created_at < _FIRST_LAUNCH_SECONDS:
            return []  # Every new group is short at first, and asking costs a call for each.
        since = surge.since if (surge := self.group.stored.surge) else 0
        return [each for each in self.draft.ask(LaunchAttemptsOf(self.group.name)) if each.at >= since]

    def remove(
        self, change: Change, clearance: Clearance, member: Member, target: int, capacity: int
    ) -> None:
        size = self.size
        decrement = self.decrement_if_above(capacity)
        self._surge.before_termination(change, member.instance, target, size, decrement=decrement)
        scaling_groups.terminate(self.draft, change, clearance, member, decrement=decrement)

    def freeze(self, change: Change) -> None:
        group = self.group
        if group.maximum > group.desired:
            text = f"stopped {self} from growing"
            self.draft.call(
                change, text, operations.UPDATE_GROUP, AutoScalingGroupName=group.name, MaxSize=group.desired
            )

    def delete(self, change: Change, clearance: Clearance) -> None:
        group = self.group
        drain_hook.delete(self.draft, change, group)
        # Without force, AWS itself refuses if the group has got a node at the last moment.
        force = bool(group.desired or group.instances or group.warm_pool)
        request = {"AutoScalingGroupName": group.name, "ForceDelete": force}
        self.draft.do(change, f"deleting {self}", Call(operations.DELETE_GROUP, request, clearance))

    def _is_steered(self, desired: Desired) -> bool:
        """Whether the group's record tells a later pass that any missing subnets are to be given back."""
        record = self.group.stored.zones
        return bool(record and record.is_for(desired.subnet_ids))

    def _is_repointed(self, desired: Desired) -> bool:
        return self.group.template != desired.main.ref or bool(self.settings(desired))

    def _configure_launch(self, desired: Desired) -> None:
        group, ref = self.group, desired.main.ref
        others = {each.ref for each in desired.templates[1:]}
        stale = [each.id for each in dict.fromkeys(group.override_templates) if each not in others]
        old = {
            "launchConfiguration": group.launch_configuration,
            "launchTemplate.id": group.template and group.template.id,
            "launchTemplate.version": group.template and group.template.version,
            "overrideTemplates": stale,
        }
        new = {"launchTemplate.id": ref.id or "new", "launchTemplate.version": ref.version}
        if stale and others:
            new["overrideTemplates"] = "their current versions"
        found = differences.between(old, new) + self.settings(desired)
        if len(found) == 1 and versions.only_adds_labels(self.draft, group.template, ref):
            self._point_at_labelled_version(desired)
            return
        self._warm_pool.empty_if_outdated(desired, repointed=bool(found))
        if not found:
            self._refresh_types(desired)
            return
        types = type_list.wanted(self.draft, desired)
        if settings.is_mixed(desired) and self._warm_pool.await_deletion():
            self.draft.defer_remaining_steps()
        elif settings.is_mixed(desired) and group.warm_pool:
            self.draft.refuse(
                Refused(f"{self} has a warm pool, which AWS allows only with one on-demand instance type")
            )
        backing_out = desired.hold is not None and desired.hold.after_canary
        all_spot_already = (
            desired.market == (0, 0) and bool(group.live) and all(each.spot for each in group.live)
        )
        new_share = any(each.field in _SHARE for each in found)
        needs_care = new_share and not (backing_out and not self.draft.held_back_by)
        undrained = needs_care and not all_spot_already and self._has_nodes_at_stake()
        if needs_care and not undrained and any(isinstance(each.action, Call) for each in self.draft.steps):
            # It is harmless only until somebody scales the group up, so it comes straight after a read.
            self.draft.defer_remaining_steps()
        change = self.draft.change(
            "update",
            "group",
            f"update {self}",
            found,
            details=(*type_list.details(desired, types), *[_UNDRAINED] * undrained),
            undrained=undrained,
            routine=backing_out or desired.pinned,
        )
        text = f"pointed {self} at version {ref.version}"
        request = settings.launch_request(desired, types)
        if backing_out and group.desired > self.target and group.termination_policies == ("Default",):
            # AWS may retry the canary just as the surge ends. By default it would then drop an old node.
            request["TerminationPolicies"] = ["NewestInstance"]
            text += ", and set its termination policy to NewestInstance"
        self._repointing = Call(operations.UPDATE_GROUP, {"AutoScalingGroupName": group.name, **request})
        self.draft.do(change, text, self._repointing)
        self._subnet_ids = desired.subnet_ids
        self._record_types(change, desired, types)

    def _point_at_labelled_version(self, desired: Desired) -> None:
        request = settings.launch_request(desired, type_list.wanted(self.draft, desired))
        del request["VPCZoneIdentifier"]  # A launch may be aimed at one zone.
        change = self.draft.upkeep("group", ADD_LABELS)
        text = f"pointed {self} at version {desired.main.ref.version}"
        self.draft.call(
            change, text, operations.UPDATE_GROUP, AutoScalingGroupName=self.group.name, **request
        )

    def _refresh_types(self, desired: Desired) -> None:
        """Follow AWS's types and prices. A rollout keeps the list that its canary was launched from."""
        draft, group = self.draft, self.group
        if not desired.pool.requirements or desired.hold or self.is_mid_change:
            return
        if types := type_list.refreshed(draft, desired, group):
            change = draft.upkeep("group", "launch later nodes from today's cheapest types")
            draft.call(
                change,
                f"gave {self} today's cheapest types",
                operations.UPDATE_GROUP,
                AutoScalingGroupName=group.name,
                MixedInstancesPolicy=settings.launch_request(desired, types)["MixedInstancesPolicy"],
            )
            self._record_types(change, desired, types)

    def _record_types(self, change: Change, desired: Desired, types: Sequence[str]) -> None:
        if not (wanted := settings.type_tags(desired, types)).items() <= self.group.tags.items():
            tagging.write(self.draft, change, self.group, wanted)

    def _has_nodes_at_stake(self) -> bool:
        """Whether the group has a node, or may be launching a lost node's successor at this moment."""
        return bool(self.group.live) or (self.group.desired > 0 and not self.launch_failure())

    def _configure_target_groups(self, wanted: Sequence[str]) -> None:
        old, new = set(self.group.target_group_arns), set(wanted)
        if old == new:
            return
        found = differences.between({"targetGroupARNs": sorted(old)}, {"targetGroupARNs": sorted(new)})
        change = self.draft.change("update", "target groups", f"change the target groups of {self}", found)
        for verb, operation, arns in (
            ("attached", operations.ATTACH_TARGET_GROUPS, sorted(new - old)),
            ("detached", operations.DETACH_TARGET_GROUPS, sorted(old - new)),
        ):
            for batch in batches(arns, _TARGET_GROUPS_A_CALL):
                text = f"{verb} {', '.join(batch)}"
                self.draft.call(
                    change, text, operation, AutoScalingGroupName=self.group.name, TargetGroupARNs=batch
                )
