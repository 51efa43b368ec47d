"""Taking over a group that someone else made. The adopting apply replaces no node.

A baseline tag says that what the group launches counts as the spec. Its maker's template is never changed:
`roll`, or an edit that outdates nodes, moves the group to the pool's own.
"""

from dataclasses import asdict, replace

from nodeyard import template
from nodeyard.errors import Refused, SpecError
from nodeyard.model import foreign, operations, questions
from nodeyard.model.migration import Configuration
from nodeyard.model.plan import Difference
from nodeyard.model.resources import EksImage, Group
from nodeyard.model.words import some
from nodeyard.planning import tagging
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template import versions
from nodeyard.planning.migration import conversion, moves
from nodeyard.planning.ownership import inheritance, take_back
from nodeyard.planning.pools.drivers import DRIVERS
from nodeyard.planning.resolve import edits, images, instance_types
from nodeyard.planning.resolve.desired import Desired
from nodeyard.spec import Pool
from nodeyard.state import tags
from nodeyard.state.digest import digest
from nodeyard.state.records import Baseline, ImageChoice
from nodeyard.state.stored import Stored

_FORMER_TOOL = "the tool that made it must forget it without deleting it, or the two will fight"
_LATER = "`nodeyard roll`, or an edit that outdates nodes"


def find(draft: Draft, pool: Pool) -> Group | None:
    """The group that the spec names, unless it is the pool's already. The pool's state then includes it."""
    if not pool.spec.adopt or any(group.name == pool.spec.adopt.name for group in draft.state.groups):
        return None
    name = pool.spec.adopt.name
    own = DRIVERS[pool.type]
    if own.named(name) is None:
        take_back.machines(draft, pool, name)
        return None
    # A group of another type is looked for too, so that the error can say which type it needs.
    lookups = list(filter(None, (kind.named(name) for kind in (own, *DRIVERS.values()))))
    draft.snapshot.need(*lookups)
    group: Group | None = next(filter(None, [draft.ask(each) for each in lookups]), None)
    if _occupants(draft) and (group is None or group.stored.cluster):
        return None  # It has been replaced since.
    if group is None:
        raise SpecError(
            pool.problem("adopt.name", f"there is no {own.noun} in {own.place(draft)} called {name}")
        )
    if objection := _objection(draft, pool, group):
        raise SpecError(pool.problem("adopt.name", f"{name} cannot be adopted: {objection}"))
    draft.state = replace(draft.state, groups=(group,))
    take_back.template_of_group(draft, pool)
    return group


def running_image(draft: Draft, pool: Pool, group: Group) -> list[ImageChoice]:
    """The group's image may be kept if its name shows it to be of the line that the spec asks for."""
    image_id = inheritance.image_of(draft, group)
    image = draft.ask(questions.ImageWithId(image_id)) if image_id else None
    if image is None:
        return []
    k8s = template.image_kubernetes_version(image) or ""
    variant = instance_types.variants(draft, pool)[0]
    source = template.image_source(
        pool, variant, pool.kubernetes_version or k8s or draft.snapshot.control_plane.version
    )
    line = images.source_digest(source.key) if source.matches(image) else ""
    return [ImageChoice(k8s=k8s, source=line, image=image.id)]


def adopt(draft: Draft, desired: Desired, group: Group, settings: list[Difference]) -> None:
    """The baseline is written last, so a rerun comes back here until all is done."""
    pool, choice = desired.pool, desired.main.image
    running = _upgradable_image(desired, group)
    if running and (choice.k8s != running.version or choice.release not in ("", running.release)):
        message = (
            f"{group.name} runs {running.release} for Kubernetes {running.version}, and the spec asks for "
            f"{choice.release or 'an image'} for {choice.k8s}"
        )
        raise SpecError(pool.problem("adopt", message, "adopt it as it is, then upgrade"))
    if draft.options.roll or draft.options.rollback_to:
        draft.refuse(Refused(f"{group.name} is not adopted yet; run `nodeyard apply` first"))
    found = inheritance.from_spec(draft, desired, group, settings)
    details = (f"no node is replaced: these differences wait for {_LATER}",) if found else ()
    change = draft.change(
        "update", "adoption", f"adopt {group.name}", found, details=(*details, _FORMER_TOOL)
    )
    if configuration := inheritance.configuration(draft, group):
        _migrate(draft, desired, group, configuration)
    baseline = Baseline(**asdict(choice), intent=desired.intent, spec=edits.spec_digest(pool))
    own = Stored(cluster=pool.cluster_name, pool=pool.name, manager=draft.options.manager).encode()
    for resource in tagging.resources([group]):
        more = Stored(baseline=baseline).encode() if resource is group else {}
        text = f"adopted {group.name}" if more else ""
        tagging.write(draft, change, resource, own | more, propagated=(tags.CLUSTER, tags.POOL), text=text)
    draft.defer_remaining_steps()


def as_adopted(draft: Draft, desired: Desired) -> Group | None:
    """The adopted group, for as long as the spec still asks for what it asked for at the adoption."""
    take_back.check_machines(draft, desired)
    for group in draft.state.groups:
        if group.state != "deleting" and not draft.options.roll and _at_baseline(draft, desired, group):
            draft.notice(f"{group.name} launches what it did before its adoption, until {_LATER}")
            return group
    return None


def end_baseline(draft: Draft, active: Group | None) -> None:
    """A group that is being replaced keeps its baseline, so that reverting the spec backs out."""
    for group in tagging.resources(draft.state.groups):
        if group.stored.baseline and (group is active or draft.options.roll):
            change = draft.change(
                "update", "adoption", f"move {group.name} off what it was adopted with", routine=True
            )
            tagging.write(draft, change, group, remove=[tags.BASELINE])


def _upgradable_image(desired: Desired, group: Group) -> EksImage | None:
    """The group's image, if EKS can move it in place to another release of what the spec asks for."""
    image = group.eks_image
    return image if image and image.ami_type == desired.ami_type else None


def _at_baseline(draft: Draft, desired: Desired, group: Group) -> bool:
    baseline, choice = group.stored.baseline, desired.main.image
    if baseline is None or not edits.asks_for_adopted(draft, desired, baseline):
        return False
    # An image that EKS supplies is no part of the intent, since a node group can take another as it is.
    same_image = (baseline.k8s, baseline.release) == (choice.k8s, choice.release)
    unedited = baseline.spec == edits.spec_digest(desired.pool) and not draft.options.upgrade_images
    return (
        same_image
        or unedited
        or not desired.eks_supplies_image
        or _upgradable_image(desired, group) is not None
    )


def _occupants(draft: Draft) -> list[str]:
    """The names of the groups that the pool has already."""
    machines = any(own.stored.size is not None for own in draft.state.templates)
    return [group.name for group in draft.state.groups] + (["machines"] if machines else [])


def _objection(draft: Draft, pool: Pool, group: Group) -> str | None:
    cluster, found = pool.cluster_name, group.tags
    others = foreign.clusters(found) - {cluster}
    allowed_stack = pool.spec.adopt is not None and pool.spec.adopt.allow_cloud_formation
    vpc_subnets = {subnet.id for subnet in draft.ask(questions.Subnets())}
    scaling = group.capabilities.own_scaling_group
    lost = set(group.target_group_arns) - set(pool.spec.target_group_arns)
    objections = (
        (
            scaling and tags.NODEGROUP in found,
            f"EKS runs it for node group {found.get(tags.NODEGROUP)}; adopt that",
        ),
        (
            group.stored.cluster and tags.owner(found, cluster) != pool.name,
            f"it is pool {group.stored.pool} of cluster {group.stored.cluster}",
        ),
        (foreign.runs_control_plane(found), "it runs a control plane"),
        (others, f"it belongs to cluster {some(sorted(others))}"),
        (not vpc_subnets.issuperset(group.subnet_ids), "it is in another VPC than the cluster"),
        (group.type != pool.type, f"it needs type: {group.type}; the type can be changed once it is adopted"),
        (
            tags.STACK in found and not allowed_stack,
            f"CloudFormation stack {found.get(tags.STACK)} owns it; set adopt.allowCloudFormation once the "
            "stack has let go",
        ),
        (group.weighted, "its size is counted in weights, not in instances"),
        (scaling and lost, f"it would leave target group {some(sorted(lost))}; list that in targetGroupARNs"),
        (group.state != "active", f"it is {group.state}"),
        (_occupants(draft), f"the pool already has {some(_occupants(draft))}"),
    )
    return next((reason for applies, reason in objections if applies), None)


def _migrate(draft: Draft, desired: Desired, group: Group, configuration: Configuration) -> None:
    """The conversion becomes a version of the pool's template. It has no stamp, as it is not the spec's."""
    name, source = desired.main.name, configuration["LaunchConfigurationName"]
    data = inheritance.launch_data(draft, group)
    mark = digest(configuration["LaunchConfigurationARN"], length=8)
    description = f"converted from launch configuration {source[:200]} ({mark})"
    details = (
        "it launches the same instances, and the configuration is kept",
        *conversion.remarks(configuration, conversion.running_metadata(group)),
    )
    summary = f"move {group.name} from launch configuration {source} to launch template {name}"
    change = draft.change("update", "migration", summary, details=details)
    own = draft.state.template(name)
    made = draft.ask(questions.VersionsOf(own.id)) if own else ()
    version = next((each for each in made if each.description == description), None)
    if version is None:
        request: dict[str, object] = {"VersionDescription": description, "LaunchTemplateData": data}
        text = f"converted launch configuration {source}"
        if own:
            token = versions.token(draft, own.id, description)
            draft.call(
                change, text, operations.CREATE_VERSION, LaunchTemplateId=own.id, ClientToken=token, **request
            )
        else:
            labels = tags.as_list(tagging.for_resource(draft, desired.pool))
            request["TagSpecifications"] = [{"ResourceType": "launch-template", "Tags": labels}]
            draft.call(change, text, operations.CREATE_TEMPLATE, LaunchTemplateName=name, **request)
        draft.defer_remaining_steps()
    elif fields := moves.unlike_configuration(configuration, data, version.data):
        message = f"version {version.number} of {name} differs from {source} in {', '.join(fields)}"
        draft.refuse(Refused(message, reason="ConversionDiffers"))
    else:
        draft.call(
            change,
            f"pointed {group.name} at version {version.number} of launch template {name}",
            operations.UPDATE_GROUP,
            AutoScalingGroupName=group.name,
            LaunchTemplate={"LaunchTemplateId": version.template_id, "Version": version.ref.version},
        )
