"""Choosing a Kubernetes version and an image. A pool keeps what it runs unless told otherwise."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from nodeyard import template
from nodeyard.errors import SpecError
from nodeyard.model.facts import Image
from nodeyard.model.questions import ImageWithId, Parameter, VersionsOf
from nodeyard.model.resources import Group, LaunchTemplate, Version
from nodeyard.planning.draft import Draft
from nodeyard.planning.resolve import eligible, image_age
from nodeyard.spec import Pool
from nodeyard.state.digest import digest
from nodeyard.state.records import ImageChoice
from nodeyard.template import ImageSource, Variant

MAX_SKEW = 3  # A kubelet may lag this many minor versions.


def minor(version: str) -> int:
    return int(version.split(".")[1])


def last_written(draft: Draft, own: LaunchTemplate) -> Version | None:
    """The newest version that nodeyard made, which is what it last wanted."""
    if own.newest.stamp:
        return own.newest
    return next((version for version in reversed(draft.ask(VersionsOf(own.id))) if version.stamp), None)


def running(draft: Draft) -> list[ImageChoice]:
    """The images that the pool is recorded to run, from the most reliable record to the least."""
    groups, own = draft.state.groups, {each.id for each in draft.state.templates}
    versions = [last_written(draft, each) for each in draft.state.templates]
    versions += [
        draft.version_at(group.template) for group in groups if group.template and group.template.id in own
    ]
    found: Iterable[ImageChoice | None] = (
        *_rolled_back(draft),
        *map(chosen_by_eks, groups),
        *(version.stamp for version in versions if version),
        *(group.stored.baseline for group in groups),
    )
    return [choice for choice in found if choice]


def _rolled_back(draft: Draft) -> list[ImageChoice]:
    """The release that a rollback left. The spec still counts as asking for it, so that the hold lasts."""
    hold = draft.state_template and draft.state_template.stored.hold
    if not (hold and hold.rejected_release):
        return []
    running = filter(None, map(chosen_by_eks, draft.state.groups))
    return [replace(each, image="", release=hold.rejected_release) for each in running]


def chosen_by_eks(group: Group) -> ImageChoice | None:
    if not (by_eks := group.eks_image) or not (key := template.source_key(by_eks.ami_type, by_eks.version)):
        return None
    image = next((instance.image_id for instance in group.live if instance.image_id), "")
    return ImageChoice(k8s=by_eks.version, source=source_digest(key), image=image, release=by_eks.release)


def source_digest(key: str) -> str:
    return digest(key, length=8)


def kubernetes_version(draft: Draft, pool: Pool, known: Sequence[ImageChoice]) -> str | None:
    control_plane = draft.snapshot.control_plane.version
    version = pool.kubernetes_version or next((each.k8s for each in known if each.k8s), control_plane)
    if version and control_plane:
        if minor(version) > minor(control_plane):
            message = f"nodes at {version} would be newer than the control plane, which is at {control_plane}"
            raise SpecError(pool.problem("kubernetesVersion", message, "upgrade the control plane first"))
        if minor(control_plane) - minor(version) > MAX_SKEW:
            draft.warn(
                f"Kubernetes {version} is more than {MAX_SKEW} minor versions behind the control plane"
            )
    return version


def questions_for(pool: Pool, known: Sequence[ImageChoice]) -> list[ImageWithId]:
    """A pool usually keeps its image, so reading that early saves a round of calls and of planning."""
    ids = () if template.eks_supplies_image(pool) else (each.image for each in known)
    return [ImageWithId(each) for each in ids if each]


def choose(
    draft: Draft,
    pool: Pool,
    variant: Variant,
    k8s: str | None,
    known: Sequence[ImageChoice],
    *,
    keep: bool = False,
    soaked: Collection[str] | None = None,
) -> tuple[ImageSource, ImageChoice, Image]:
    """With `keep`, a known image stays even where a newer one would be taken.

    `soaked` names the only releases that may be taken.
    """
    source = template.image_source(pool, variant, k8s)
    for warning in source.warnings:
        draft.warn(warning)
    offered = _offered(draft, pool, source, k8s)
    by_eks = template.eks_supplies_image(pool)
    kept = next(
        (
            each
            for each in known
            if each.source == offered.source and (each.release if by_eks else each.image)
        ),
        None,
    )
    newest, selective = offered.image, eligible.applies(pool) and not source.pinned
    compared = kept and (draft.options.upgrade_images or not source.follows_latest)
    if by_eks and not offered.release and (compared or selective):
        offered = replace(offered, release=image_age.windows_release(_image(draft, pool, newest)))
    if selective and not (keep and kept):
        if kept:
            in_groups = [each for each in map(chosen_by_eks, draft.state.groups) if each]
            kept = eligible.unless_skipped(draft, pool, kept, in_groups)
        found = eligible.newest(draft, pool, offered, _image(draft, pool, newest), kept, soaked)
        offered = replace(offered, image=found.image, release=found.release)
    upgrades = (source.follows_latest or draft.options.upgrade_images) and not keep
    if kept is None or source.image_id or source.pinned or upgrades:
        chosen = offered
    else:
        chosen = ImageChoice(k8s=offered.k8s, source=offered.source, image=kept.image, release=kept.release)
        is_older = (kept.release != offered.release) if by_eks else (kept.image != offered.image)
        if is_older and not keep:
            newer = eligible.release_of(draft, pool, offered)
            name = newer.name if newer else offered.image
            draft.notice(f"a newer image is published ({name}); --upgrade-images takes it")
    eligible.warn_if_skipped(draft, pool, chosen)
    if by_eks:
        release = chosen.release or (kept.release if kept else "")
        image_age.warn_of_release(draft, pool, release, newest=release == offered.release)
        # Only its device names and sizes are needed, and the running one may be deregistered by now.
        return (
            source,
            ImageChoice(k8s=chosen.k8s, source=chosen.source, release=chosen.release),
            _image(draft, pool, newest),
        )
    image = _image(draft, pool, chosen.image)
    image_age.warn_of_image(draft, pool, image, newest=image.id == offered.image)
    built_for = template.image_kubernetes_version(image)
    if built_for and built_for != chosen.k8s:
        _check_own_image(draft, pool, image, built_for)
        chosen = replace(chosen, k8s=built_for)  # A return to AWS's images must not go back a version.
    return source, chosen, image


def _offered(draft: Draft, pool: Pool, source: ImageSource, k8s: str | None) -> ImageChoice:
    """The image that the source points to today."""
    draft.snapshot.need(*(Parameter(name) for name in (source.parameter, source.release_parameter) if name))
    image = source.image_id or (source.parameter and draft.ask(Parameter(source.parameter)))
    if not image:
        field = "release" if source.pinned else "ssmParameter" if pool.node.ami.ssm_parameter else "family"
        message = f"there is no image at SSM parameter {source.parameter} in {draft.cluster.region}"
        raise SpecError(
            pool.problem(f"template.ami.{field}", message, f"does it exist for Kubernetes {k8s}?")
        )
    release = source.release_parameter and draft.ask(Parameter(source.release_parameter))
    return ImageChoice(k8s=k8s or "", source=source_digest(source.key), image=image, release=release or "")


def _image(draft: Draft, pool: Pool, image_id: str) -> Image:
    if not image_id.startswith("ami-"):  # A parameter can hold a secret, so its value is not shown.
        raise SpecError(pool.problem("template.ami.ssmParameter", "the parameter does not hold an image id"))
    if image := draft.ask(ImageWithId(image_id)):
        return image
    hint = "check the id and the Region" if pool.node.ami.id else "--upgrade-images takes the newest"
    if pool.is_windows:
        hint = f"{image_age.WINDOWS_RULE}; {hint}"
    raise SpecError(
        pool.problem("template.ami", f"image {image_id} does not exist in {draft.cluster.region}", hint)
    )


def _check_own_image(draft: Draft, pool: Pool, image: Image, built_for: str) -> None:
    control_plane = draft.snapshot.control_plane.version
    what = f"image {image.id} ({image.name}) is for Kubernetes {built_for}"
    if pool.kubernetes_version:
        raise SpecError(
            pool.problem("kubernetesVersion", f"{what}, not {pool.kubernetes_version}", "change one of them")
        )
    if control_plane and minor(built_for) > minor(control_plane):
        raise SpecError(
            pool.problem("template.ami", f"{what}, newer than the control plane's {control_plane}")
        )
