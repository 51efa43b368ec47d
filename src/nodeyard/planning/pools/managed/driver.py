"""Managed pools: EKS node groups. EKS takes one update at a time, so each one ends the pass."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count as counting
from typing import Any

from nodeyard import template
from nodeyard.errors import NodeyardError, QuotaExceeded, RetryLater, SpecError
from nodeyard.model import operations
from nodeyard.model.operations import Operation
from nodeyard.model.plan import Change, Difference
from nodeyard.model.questions import NodeGroupNamed, NodeGroupNames, NodeGroupQuota
from nodeyard.model.resources import EKS_EFFECTS, NodeGroup
from nodeyard.model.words import count
from nodeyard.planning import differences, members, tagging
from nodeyard.planning.disruption import gate
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import versions
from nodeyard.planning.members import Member
from nodeyard.planning.ownership import access
from nodeyard.planning.pools import autoscaling
from nodeyard.planning.pools.base import Driver, Sizing
from nodeyard.planning.resolve.desired import Desired
from nodeyard.planning.resolve.images import minor
from nodeyard.spec import Pool, Rollout
from nodeyard.state import tags
from nodeyard.state.digest import digest

Taint = tuple[str, str, str]


class Managed(Driver[NodeGroup]):
    noun = "node group"
    replaces_itself = True

    @classmethod
    def create(cls, draft: Draft, desired: Desired, sizing: Sizing) -> None:
        pool, lineage = desired.pool, desired.main.lineage
        name = _free_name(draft, desired)
        image: dict[str, str] = {}
        if desired.ami_type != "CUSTOM":  # with an image in the template, EKS refuses all three
            _check_version(draft, pool, lineage.k8s, allowed=())
            image = {"amiType": desired.ami_type, "version": lineage.k8s, "releaseVersion": lineage.release}
        sizes = {"size.min": sizing.minimum, "size.max": sizing.maximum, "size.desired": sizing.target}
        shown = sizes | _fixed(desired) | _adjustable(pool.spec.labels, _taints(pool), {})
        shown |= {"kubernetesVersion": image.get("version"), "release": image.get("releaseVersion") or None}
        change = draft.change("create", "group", f"create {cls.noun} {name}", differences.between({}, shown))
        optional = {"labels": dict(pool.spec.labels), "taints": _taint_list(_taints(pool)), **image}
        draft.call(
            change,
            f"creating {cls.noun} {name}",
            operations.CREATE_NODEGROUP,
            clusterName=pool.cluster_name,
            nodegroupName=name,
            scalingConfig={
                "minSize": sizing.minimum,
                "maxSize": sizing.maximum,
                "desiredSize": sizing.target,
            },
            subnets=list(desired.subnet_ids),
            instanceTypes=list(pool.instance_types),
            nodeRole=desired.role_arn,
            capacityType=_capacity_type(pool),
            launchTemplate={"id": desired.main.ref.id, "version": desired.main.ref.version},
            updateConfig=_update_config(pool.spec.rollout),
            tags=tagging.for_resource(draft, pool),
            **{key: value for key, value in optional.items() if value},
        )

    def misfits(self, desired: Desired) -> list[Difference]:
        group = self.group
        old = {
            "instanceTypes": sorted(group.instance_types),
            "capacityType": group.capacity_type,
            "subnets": group.subnet_ids,
            "role": group.role_arn,
            "amiType": group.ami_type,
            "launchTemplate.id": group.template and group.template.id,
        }
        new = _fixed(desired) | {"launchTemplate.id": desired.main.ref.id or "new"}
        return super().misfits(desired) or differences.between(old, new)

    def configure(self, desired: Desired) -> None:
        group, pool = self.group, desired.pool
        if group.backing:
            autoscaling.keep_from_rebalancing(self.draft, desired, group.backing)
        config, taints = _update_config(pool.spec.rollout), _taints(pool)
        found = differences.between(
            _adjustable(group.labels, group.taints, group.update_config),
            _adjustable(pool.spec.labels, taints, config),
        )
        if not found:
            return
        # Labels and taints are sent as deltas, and EKS refuses an empty list or one key in both.
        kept = {(key, effect) for key, _, effect in taints}
        request = {
            "labels": _present(
                addOrUpdateLabels={
                    key: value for key, value in pool.spec.labels.items() if group.labels.get(key) != value
                },
                removeLabels=sorted(group.labels.keys() - pool.spec.labels.keys()),
            ),
            "taints": _present(
                addOrUpdateTaints=_taint_list(taints - group.taints),
                removeTaints=_taint_list(each for each in group.taints if (each[0], each[2]) not in kept),
            ),
            "updateConfig": {} if config.items() <= group.update_config.items() else config,
        }
        if {each["key"] for each in request["taints"].get("removeTaints", ())} & {
            key for key, _, _ in taints - group.taints
        }:
            del request["taints"]["removeTaints"]  # the next pass removes it, so the nodes are never bare
        change = self.draft.change("update", "group", f"update {self}", found)
        self._update(change, f"updating {self}", operations.UPDATE_NODEGROUP_CONFIG, **_present(**request))

    def why_outdated(self, desired: Desired, member: Member) -> str | None:
        found = self._upgrade_differences(desired)
        if not found:
            return None
        if found[0].field == "launchTemplate.version":
            return (
                members.why_version_differs(self.draft, desired.main, self.group)
                or f"version {found[0].old} is not nodeyard's"
            )
        return f"{found[0].field} {found[0].old} is not {found[0].new}"

    def scale(self, desired: Desired, sizing: Sizing) -> None:
        group = self.group
        change = self.size_change(sizing) or sizing.cause
        minimum, maximum, size = self.bounds(sizing)
        wanted = (
            ("minSize", group.minimum, minimum),
            ("maxSize", group.maximum, maximum),
            ("desiredSize", group.desired, size),
        )
        request = {key: new for key, old, new in wanted if old != new}
        if change and request:
            if maximum < group.maximum:
                request["desiredSize"] = size  # EKS checks its own copy, which lags behind the backing group
            text = f"setting the size to {size} ({minimum} to {maximum})"
            self._update(change, text, operations.UPDATE_NODEGROUP_CONFIG, scalingConfig=request)

    def why_short(self) -> str | None:
        return "; ".join(self.group.issues) or None

    def remove(self, change: Change, member: Member, target: int, capacity: int) -> None:
        # Through the backing group: given a lower size, EKS would pick its own victims and drain none.
        autoscaling.terminate(self.draft, change, member, shrink=self.shrinks(capacity))

    def upgrade(self, desired: Desired, outdated: Sequence[Member]) -> None:
        draft, group, rollout = self.draft, self.group, desired.pool.spec.rollout
        found = self._upgrade_differences(desired)
        if not found or (outdated and not desired.may_replace(draft.options)):
            return
        lineage, request = desired.main.lineage, dict[str, Any]()
        if group.template:
            request["launchTemplate"] = {"id": group.template.id, "version": self._template_version(desired)}
        if group.ami_type != "CUSTOM":
            # Both are always sent: left out, EKS might upgrade Kubernetes, and would take the newest image.
            _check_version(draft, desired.pool, lineage.k8s, allowed=(group.version,))
            request |= _present(version=lineage.k8s, releaseVersion=self._release(desired))
        cost = gate.cost(draft, outdated, by_eks=True)
        ((limit, value),) = _update_config(rollout).items()
        path = f"EKS drains and replaces them in place ({limit} {value}), which cannot be backed out"
        cost["details"] = (*members.reasons(outdated), path, *cost["details"]) if outdated else ()
        summary = (
            f"replace {count(len(outdated), 'outdated node')} in {self}" if outdated else f"update {self}"
        )
        change = draft.change("replace", "nodes", summary, found, **cost)
        quiet = not draft.waits or group.state == "updating"
        if draft.take_turn(under_way=group.state == "updating") and quiet:
            force = rollout.on_blocked == "Force"
            self._update(
                change,
                f"EKS is replacing the nodes of {self}",
                operations.UPDATE_NODEGROUP_VERSION,
                force=force,
                **request,
            )

    def freeze(self, change: Change) -> None:
        group = self.group
        if group.state == "active" and not group.issues and group.maximum > max(1, group.desired):
            sizes = {"maxSize": max(1, group.desired), "desiredSize": group.desired}
            self._update(
                change,
                f"stopping {self} from growing",
                operations.UPDATE_NODEGROUP_CONFIG,
                scalingConfig=sizes,
            )

    def delete(self, change: Change) -> None:
        access.protect_shared_role(self.draft, change, self.group)
        names = {"clusterName": self.draft.cluster.name, "nodegroupName": self.group.name}
        self.draft.call(change, f"deleting {self}", operations.DELETE_NODEGROUP, **names)

    def _update(self, change: Change, text: str, operation: Operation, /, **params: Any) -> None:
        draft, group = self.draft, self.group
        if group.update and group.update.status in ("Failed", "Cancelled"):
            why = "; ".join(group.update.errors) or group.update.status
            draft.give_up(NodeyardError(f"EKS's update of {self} failed: {why}", reason="UpdateFailed"))
        else:
            token = versions.token(
                draft, group.arn, group.modified_at, group.update and group.update.id, params
            )
            names = {"clusterName": draft.cluster.name, "nodegroupName": group.name}
            draft.call(change, text, operation, **names, **params, clientRequestToken=token)
        draft.pause()

    def _template_version(self, desired: Desired) -> str | None:
        own = self.group.template
        return None if own is None else own.version if desired.as_is else desired.main.ref.version

    def _release(self, desired: Desired) -> str:
        group, lineage = self.group, desired.main.lineage
        if lineage.k8s != group.version:
            return lineage.release
        if lineage.release and not template.release_is_older(lineage.release, group.release):
            return lineage.release
        if lineage.release and desired.pool.node.ami.release not in (None, "latest"):
            message = f"{self} runs release {group.release}, and EKS cannot go back to {lineage.release}"
            raise SpecError(desired.pool.problem("template.ami.release", message, "make a new pool for it"))
        return group.release

    def _upgrade_differences(self, desired: Desired) -> list[Difference]:
        group = self.group
        old: dict[str, object] = {"launchTemplate.version": group.template and group.template.version}
        new: dict[str, object] = {"launchTemplate.version": self._template_version(desired)}
        if group.ami_type == desired.ami_type != "CUSTOM":
            old |= {"kubernetesVersion": group.version, "release": group.release}
            new |= {
                "kubernetesVersion": desired.main.lineage.k8s,
                "release": self._release(desired) or "newest",
            }
        return differences.between(old, new)


def _check_version(draft: Draft, pool: Pool, version: str, allowed: tuple[str, ...]) -> None:
    """EKS puts nodes only at the control plane's version, or leaves them at their own."""
    control_plane = draft.snapshot.control_plane.version
    if version == control_plane or version in allowed:
        return
    if allowed and minor(version) < minor(allowed[0]):
        message = f"the node group runs {allowed[0]}, and EKS cannot go back to {version}"
    else:
        verb = "upgrades a node group only to" if allowed else "creates a node group only at"
        message = f"EKS {verb} the control plane's version, {control_plane}, not {version}"
    raise SpecError(pool.problem("kubernetesVersion", message, f'set kubernetesVersion: "{control_plane}"'))


def _free_name(draft: Draft, desired: Desired) -> str:
    """The name follows from the settings, so a rerun asks for the same group and never makes a second."""
    pool, ours = desired.pool, {group.name for group in draft.state.groups}
    stem = pool.name.replace(".", "-")[:54]
    names = (
        f"{stem}-{digest(pool.cluster_name, pool.name, _fixed(desired), salt, length=8)}"
        for salt in counting()
    )
    name = next(name for name in names if name not in ours)
    existing = draft.ask(NodeGroupNames())
    if name in existing:
        taken = draft.ask(NodeGroupNamed(name))
        if not taken or tags.owner(taken.tags, pool.cluster_name) == pool.name:
            raise RetryLater(f"node group {name} has only just appeared")
        message = f"node group {name} exists, but does not carry this pool's tags"
        raise SpecError(pool.problem("adopt", message, "set adopt.name to take it over"))
    if len(existing) >= NodeGroupQuota.DEFAULT and len(existing) >= (quota := draft.ask(NodeGroupQuota())):
        message = (
            f"cluster {pool.cluster_name} has {len(existing)} node groups, its quota is {quota}, and this "
            "needs one more"
        )
        draft.refuse(QuotaExceeded(message))
    return name


def _capacity_type(pool: Pool) -> str:
    return "SPOT" if pool.spec.capacity_type == "Spot" else "ON_DEMAND"


def _fixed(desired: Desired) -> dict[str, object]:
    """What EKS accepts only at creation."""
    return {
        "instanceTypes": sorted(desired.pool.instance_types),
        "capacityType": _capacity_type(desired.pool),
        "subnets": desired.subnet_ids,
        "role": desired.role_arn,
        "amiType": desired.ami_type,
    }


def _adjustable(
    labels: Mapping[str, str], taints: Iterable[Taint], update_config: Mapping[str, Any]
) -> dict[str, object]:
    percent = update_config.get("maxUnavailablePercentage")
    return {
        **{f"labels.{key}": value for key, value in sorted(labels.items())},
        "taints": [f"{key}={value}:{effect}" for key, value, effect in sorted(taints)],
        "rollout.maxUnavailable": f"{percent}%" if percent else update_config.get("maxUnavailable"),
    }


def _update_config(rollout: Rollout) -> dict[str, int]:
    limit = rollout.max_unavailable
    if isinstance(limit, str):
        return {"maxUnavailablePercentage": max(1, int(limit[:-1]))}
    return {"maxUnavailable": min(max(1, limit), 100)}


def _taints(pool: Pool) -> frozenset[Taint]:
    return frozenset((taint.key, taint.value, taint.effect) for taint in pool.spec.taints)


def _taint_list(taints: Iterable[Taint]) -> list[dict[str, str]]:
    return [
        _present(key=key, value=value, effect=EKS_EFFECTS[effect]) for key, value, effect in sorted(taints)
    ]


def _present(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
