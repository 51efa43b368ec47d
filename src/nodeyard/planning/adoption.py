"""Taking over a group that someone else made. The adopting apply replaces no node."""

from dataclasses import asdict, replace

from nodeyard import template
from nodeyard.errors import SpecError
from nodeyard.model import questions, tags
from nodeyard.model.plan import Change, Difference
from nodeyard.model.records import Baseline, Ledger, Lineage
from nodeyard.model.resources import Group, LaunchTemplate, NodeGroup, ScalingGroup, Version
from nodeyard.model.words import some
from nodeyard.planning import differences, images, tagging
from nodeyard.planning.desired import Desired, instance_types
from nodeyard.planning.draft import Draft
from nodeyard.spec import Pool

_CONTROL_PLANE_TAGS = ("k8s.io/role/master", "k8s.io/role/control-plane", "k8s.io/role/apiserver")
_FORMER_TOOL = "the tool that made it must forget it without deleting it, or the two will fight"


def find(draft: Draft, pool: Pool) -> Group | None:
    """The group that the spec names, unless it is the pool's already. The pool's state then includes it."""
    if not pool.spec.adopt or any(group.name == pool.spec.adopt.name for group in draft.state.groups):
        return None
    name = pool.spec.adopt.name
    if pool.type == "Machines":
        _take_back_machines(draft, pool, name)
        return None
    draft.snapshot.need(questions.ScalingGroupNamed(name), questions.NodeGroupNamed(name))
    nodegroup, scaling = (
        draft.ask(questions.NodeGroupNamed(name)),
        draft.ask(questions.ScalingGroupNamed(name)),
    )
    group = (nodegroup or scaling) if pool.type == "Managed" else (scaling or nodegroup)
    if draft.state.groups and (group is None or tags.CLUSTER in group.tags):
        return None  # it has been replaced since
    if group is None:
        kind = (
            "node group in the cluster"
            if pool.type == "Managed"
            else f"Auto Scaling group in {draft.cluster.region}"
        )
        raise SpecError(pool.problem("adopt.name", f"there is no {kind} called {name}"))
    if objection := _objection(draft, pool, group):
        raise SpecError(pool.problem("adopt.name", f"{name} cannot be adopted: {objection}"))
    draft.state = replace(draft.state, groups=(group,))
    return group


def running_image(draft: Draft, pool: Pool, group: Group) -> list[Lineage]:
    """The group's image may be kept if its name shows it to be of the line that the spec asks for."""
    image_id = next(
        (each.image_id for each in sorted(group.live, key=lambda each: -each.launched_at) if each.image_id),
        "",
    )
    image = draft.ask(questions.ImageWithId(image_id)) if image_id else None
    if image is None:
        return []
    k8s = template.image_kubernetes_version(image) or ""
    variant = template.variants(pool, instance_types(draft, pool))[0]
    source = template.image_source(
        pool, variant, pool.kubernetes_version or k8s or draft.snapshot.control_plane.version
    )
    return [
        Lineage(
            k8s=k8s, source=images.source_digest(source.key) if source.matches(image) else "", image=image.id
        )
    ]


def adopt(draft: Draft, desired: Desired, group: Group, settings: list[Difference]) -> None:
    pool = desired.pool
    if isinstance(group, NodeGroup) and group.ami_type == desired.ami_type != "CUSTOM":
        lineage = desired.main.lineage
        if lineage.k8s != group.version or lineage.release not in ("", group.release):
            message = (
                f"{group.name} runs release {group.release}, and the spec asks for "
                f"{lineage.release or lineage.k8s}"
            )
            raise SpecError(pool.problem("adopt", message, "adopt it as it is, then upgrade"))
    version = _running_version(draft, group)
    found = [each for each in settings if each.field != "launchTemplate.id"]
    found += differences.in_launch_data(version.data if version else {}, desired.main.data, with_tags=False)
    details = (
        "no node is replaced: these differences wait for `nodeyard roll`, or for the next edit that "
        "outdates nodes",
        _FORMER_TOOL,
    )
    change = draft.change("update", "adoption", f"adopt {group.name}", found, details=details[not found :])
    _take_back_templates(draft, pool, change, [desired.main.name])
    baseline = Baseline(**asdict(desired.main.lineage), intent=desired.intent)
    own = {**tags.ownership(pool.cluster_name, pool.name), tags.MANAGED_BY: draft.options.manager}
    for resource in tagging.resources([group]):
        more = {tags.BASELINE: baseline.encode()} if resource is group else {}
        text = f"adopted {group.name}" if more else ""
        tagging.write(draft, change, resource, own | more, propagated=(tags.CLUSTER, tags.POOL), text=text)
    draft.pause()


def as_adopted(draft: Draft, desired: Desired) -> Group | None:
    """The adopted group, for as long as the spec still asks for what it asked for at the adoption."""
    for group in draft.state.groups:
        baseline = Baseline.decode(group.tags.get(tags.BASELINE))
        if (
            baseline
            and baseline.intent == desired.intent
            and group.state != "deleting"
            and not draft.options.roll
        ):
            draft.notice(
                f"{group.name} launches what it did before its adoption, until `nodeyard roll` or an edit "
                "that outdates nodes"
            )
            return group
    return None


def end_baseline(draft: Draft, home: Group | None) -> None:
    """A group that is being replaced keeps it, so that reverting the spec backs out."""
    for group in tagging.resources(draft.state.groups):
        if tags.BASELINE in group.tags and (group is home or draft.options.roll):
            change = draft.change(
                "update", "adoption", f"move {group.name} off what it was adopted with", routine=True
            )
            tagging.write(draft, change, group, remove=[tags.BASELINE])


def _objection(draft: Draft, pool: Pool, group: Group) -> str | None:
    cluster, found = pool.cluster_name, group.tags
    prefix = tags.kubernetes_cluster("")
    clusters = {key.removeprefix(prefix) for key in found if key.startswith(prefix)} | {
        found.get("KubernetesCluster", cluster)
    }
    allowed_stack = pool.spec.adopt is not None and pool.spec.adopt.allow_cloud_formation
    stack = next(
        (each.tags[tags.STACK] for each in tagging.resources([group]) if tags.STACK in each.tags), None
    )
    vpc_subnets = {subnet.id for subnet in draft.ask(questions.Subnets())}
    lost = (
        set(group.target_group_arns) - set(pool.spec.target_group_arns)
        if isinstance(group, ScalingGroup)
        else set()
    )
    objections = (
        (
            tags.CLUSTER in found and tags.owner(found, cluster) != pool.name,
            f"it is pool {found.get(tags.POOL)} of cluster {found.get(tags.CLUSTER)}",
        ),
        (
            isinstance(group, ScalingGroup) and tags.NODEGROUP in found,
            f"EKS runs it for node group {found.get(tags.NODEGROUP)}; adopt that",
        ),
        (any(key in found for key in _CONTROL_PLANE_TAGS), "it runs a control plane"),
        (clusters != {cluster}, f"it belongs to cluster {some(sorted(clusters - {cluster}))}"),
        (not vpc_subnets.issuperset(group.subnet_ids), "it is in another VPC than the cluster"),
        (group.type != pool.type, f"it needs type: {group.type}; the type can be changed once it is adopted"),
        (
            stack and not allowed_stack,
            f"CloudFormation stack {stack} owns it; set adopt.allowCloudFormation once the stack has let go",
        ),
        (
            isinstance(group, ScalingGroup) and group.weighted,
            "its size is counted in weights, not in instances",
        ),
        (lost, f"it would leave target group {some(sorted(lost))}; list that in targetGroupARNs"),
        (group.state != "active", f"it is {group.state}"),
        (draft.state.groups, f"the pool already has {some(each.name for each in draft.state.groups)}"),
    )
    return next((reason for applies, reason in objections if applies), None)


def _running_version(draft: Draft, group: Group) -> Version | None:
    ref = group.template
    if ref is None or ref.number:
        return images.version_at(draft, ref)
    launched = (each.template for each in sorted(group.live, key=lambda each: -each.launched_at))
    newest = draft.ask(questions.VersionsOf(ref.id))[-1:]
    return (ref.version == "$Default" and images.version_at(draft, next(launched, None))) or next(
        iter(newest), None
    )


def _take_back_templates(
    draft: Draft, pool: Pool, change: Change, names: list[str], more: tags.Tags | None = None
) -> list[LaunchTemplate]:
    """The templates that `detach` left behind. Any other template stays its maker's, and is never changed."""
    found = [draft.ask(questions.TemplateNamed(name)) for name in names if not draft.state.template(name)]
    taken = [each for each in found if each]
    for own in reversed(taken):
        tagging.write(
            draft,
            change,
            own,
            {**tagging.for_resource(draft, pool), **((more or {}) if own.name == names[0] else {})},
        )
    return taken


def _take_back_machines(draft: Draft, pool: Pool, name: str) -> None:
    first = tags.resource_name(pool.cluster_name, pool.name)
    if draft.state.templates and (draft.state.template(first) or draft.state.groups):
        return
    if name != first or not draft.ask(questions.TemplateNamed(first)):
        message = (
            f"a Machines pool can adopt only its own detached launch template, which would be called {first}"
        )
        raise SpecError(pool.problem("adopt.name", message))
    names = [
        first,
        *(f"{first}-{each.name}" for each in template.variants(pool, instance_types(draft, pool))[1:]),
    ]
    templates = [own for each in names if (own := draft.ask(questions.TemplateNamed(each)))]
    instances = [
        each
        for own in templates
        for each in draft.ask(questions.InstancesOfTemplate(own.id))
        if tags.SCALING_GROUP not in each.tags
    ]
    change = draft.change("update", "adoption", f"adopt launch template {first} and its machines")
    tagging.write_instances(draft, change, instances, tags.ownership(pool.cluster_name, pool.name), ())
    # The sequence starts beyond any that was used before, whose client tokens are spent.
    state = {
        tags.SIZE: str(len(instances)),
        tags.LEDGER: Ledger(seq=int(draft.now), expected=len(instances)).encode(),
    }
    _take_back_templates(draft, pool, change, names, state)
    draft.pause()
    templates[0] = replace(templates[0], tags={**templates[0].tags, **state})
    draft.state = replace(draft.state, templates=tuple(templates), single=tuple(instances))
