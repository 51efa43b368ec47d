"""Why an instance is not what the spec asks for."""

from nodeyard.model.resources import Group, Instance, Version
from nodeyard.planning import differences
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template.versions import launches_alike
from nodeyard.planning.resolve.desired import Desired, DesiredTemplate


def why(draft: Draft, desired: Desired, instance: Instance) -> str | None:
    if instance.launch_configuration:
        return f"launched from launch configuration {instance.launch_configuration}"
    # A hold stands for a version. Only an abort also undoes an edit of the types or the subnets.
    hold = desired.hold
    checked = not hold or (hold.aborted and bool(hold.types or hold.subnets))
    misplaced = why_misplaced(desired, instance) if checked else None
    return _why_other_version(draft, desired.template_for(instance.type), instance) or misplaced


def why_version_differs(
    draft: Draft, wanted_template: DesiredTemplate, instance_or_group: Instance | Group
) -> str | None:
    ref, wanted = instance_or_group.template, wanted_template.ref
    if ref is None:
        return "not launched from the pool's launch template"
    if ref == wanted or (ref.id == wanted.id and (ref.number or 0) in wanted_template.alike):
        return None
    if all(own.id != ref.id for own in draft.state.templates):
        return f"launched from another launch template ({ref.id})"
    version = draft.version_at(ref)
    if version is None:
        return f"launched from version {ref.version}, which is deleted"
    if launches_alike(version, wanted_template):
        return None
    wanted_data = wanted_template.to_compare_with(version.data)
    found = differences.in_launch_data(version.data, wanted_data, with_tags=False)
    what = differences.summarise(found, _image_move(version, wanted_template))
    return f"version {version.number} differs in {what or 'its settings'}"


def _image_move(version: Version, wanted_template: DesiredTemplate) -> str:
    """It goes by the version's stamp, which costs no read and outlasts the image."""
    old, new = version.stamp, wanted_template.image
    if old and old.k8s and new.k8s and old.k8s != new.k8s:
        return f"Kubernetes {old.k8s} -> {new.k8s}"
    if old and old.source == new.source and old.release and new.release and old.release != new.release:
        return f"release {old.release} -> {new.release}"
    ids = [each.get("ImageId") for each in (version.data, wanted_template.data)]
    return f"{ids[0]} -> {ids[1]}" if all(ids) else ""


def _why_other_version(draft: Draft, wanted_template: DesiredTemplate, instance: Instance) -> str | None:
    unknown = instance.template is None and not instance.listed
    return None if unknown else why_version_differs(draft, wanted_template, instance)


def why_misplaced(desired: Desired, instance: Instance) -> str | None:
    if not instance.listed:
        return None
    market = "spot" if instance.spot else "on-demand"
    if not desired.allows(instance.type):
        if desired.pool.requirements:
            return f"{instance.type} no longer meets instanceRequirements"
        return f"the spec no longer lists {instance.type}"
    if not desired.allows_market(instance):
        if desired.pool.spec.fallback:
            return f"the spec no longer lists {instance.type} {market}"
        return f"the spec no longer allows {market}"
    if instance.subnet_id not in desired.subnet_ids:
        return f"the spec no longer selects {instance.subnet_id}"
    return None
