"""Why an instance is not what the spec asks for."""

from typing import NamedTuple

from nodeyard.model.resources import Group, Instance, Version
from nodeyard.planning import differences
from nodeyard.planning.draft import Draft
from nodeyard.planning.launch_template.versions import launches_alike
from nodeyard.planning.resolve.desired import Desired, DesiredTemplate


class Why(NamedTuple):
    text: str
    causes: tuple[str, ...]  # Each in a word or two, for the table that leads a plan.


def joined(*found: Why | None) -> Why | None:
    if not (reasons := list(filter(None, found))):
        return None
    causes = tuple(cause for each in reasons for cause in each.causes)
    return Why(", and ".join(each.text for each in reasons), causes)


def of_template(text: str) -> Why:
    return Why(text, ("launch template",))


def why(draft: Draft, desired: Desired, instance: Instance) -> Why | None:
    if instance.launch_configuration:
        return of_template(f"launched from launch configuration {instance.launch_configuration}")
    # A hold stands for a version. Only an abort also undoes an edit of the types or the subnets.
    hold = desired.hold
    checked = instance.listed and (not hold or (hold.aborted and bool(hold.types or hold.subnets)))
    version = _why_other_version(draft, desired.template_for(instance.type), instance)
    if not checked:
        return version
    if version and not desired.allows(instance.type):  # The machine's own reason names both types.
        version = Why(version.text, tuple(each for each in version.causes if each != "instance type"))
    found, subnet = (
        joined(_why_other_machine(desired, instance), version),
        _why_other_subnet(desired, instance),
    )
    # Nodes that differ only in their subnet get one text, by which a rollout knows them as alike.
    return Why(found.text, found.causes + subnet.causes) if found and subnet else found or subnet


def why_version_differs(
    draft: Draft, wanted_template: DesiredTemplate, instance_or_group: Instance | Group
) -> Why | None:
    ref, wanted = instance_or_group.template, wanted_template.ref
    if ref is None:
        return of_template("not launched from the pool's launch template")
    if ref == wanted or (ref.id == wanted.id and (ref.number or 0) in wanted_template.alike):
        return None
    if all(own.id != ref.id for own in draft.state.templates):
        return of_template(f"launched from another launch template ({ref.id})")
    version = draft.version_at(ref)
    if version is None:
        return of_template(f"launched from version {ref.version}, which is deleted")
    if launches_alike(version, wanted_template):
        return None
    wanted_data = wanted_template.to_compare_with(version.data)
    found = differences.in_launch_data(version.data, wanted_data, with_tags=False)
    parts = differences.summarise(found, _image_move(version, wanted_template)) or ["its settings"]
    return Why(f"version {version.number} differs in {', '.join(parts)}", tuple(parts))


def _image_move(version: Version, wanted_template: DesiredTemplate) -> str:
    """It goes by the version's stamp, which costs no read and outlasts the image."""
    old, new = version.stamp, wanted_template.image
    if old and old.k8s and new.k8s and old.k8s != new.k8s:
        return f"Kubernetes {old.k8s} -> {new.k8s}"
    if old and old.source == new.source and old.release and new.release and old.release != new.release:
        return f"release {old.release} -> {new.release}"
    ids = [each.get("ImageId") for each in (version.data, wanted_template.data)]
    return f"{ids[0]} -> {ids[1]}" if all(ids) else ""


def _why_other_version(draft: Draft, wanted_template: DesiredTemplate, instance: Instance) -> Why | None:
    unknown = instance.template is None and not instance.listed
    return None if unknown else why_version_differs(draft, wanted_template, instance)


def why_misplaced(desired: Desired, instance: Instance) -> str | None:
    if not instance.listed:
        return None
    found = _why_other_machine(desired, instance) or _why_other_subnet(desired, instance)
    return found.text if found else None


def _why_other_machine(desired: Desired, instance: Instance) -> Why | None:
    pool, market = desired.pool, "spot" if instance.spot else "on-demand"
    if not desired.allows(instance.type):
        if pool.requirements:
            return Why(f"{instance.type} no longer meets instanceRequirements", ("instance types",))
        types = pool.instance_types
        cause = f"instance type {instance.type} -> {types[0]}" if len(types) == 1 else "instance types"
        return Why(f"the spec no longer lists {instance.type}", (cause,))
    if not desired.allows_market(instance):
        what = f"lists {instance.type} {market}" if pool.spec.fallback else f"allows {market}"
        return Why(f"the spec no longer {what}", ("capacity type",))
    return None


def _why_other_subnet(desired: Desired, instance: Instance) -> Why | None:
    if instance.subnet_id in desired.subnet_ids:
        return None
    return Why(f"the spec no longer selects {instance.subnet_id}", ("subnets",))
