"""Checks of the spec against the account."""

from nodeyard import template
from nodeyard.doctor.findings import Finding, Findings, failed, warning
from nodeyard.doctor.site import Site
from nodeyard.errors import SpecError
from nodeyard.model.questions import ImageWithId
from nodeyard.planning import advice
from nodeyard.planning.draft import Draft
from nodeyard.planning.ownership import adoption
from nodeyard.planning.pool import desired_state
from nodeyard.planning.resolve import images, launchability
from nodeyard.planning.resolve.images import MAX_SKEW
from nodeyard.spec import Pool
from nodeyard.state.records import ImageChoice


def resolves(site: Site, pool: Pool) -> Findings:
    """Whatever the planner would refuse, or warn of, before its first write."""

    def warnings(draft: Draft) -> list[Finding]:
        desired = desired_state(draft, pool, adoption.find(draft, pool))
        launchability.check(draft, desired)
        notices = (each for each in draft.finish(pool.type).notices if each.warning)
        return [
            *(warning(each.message, "change the spec or the tags that it selects") for each in notices),
            *(warning(each.message, each.fix) for each in advice.cautions(desired)),
        ]

    try:
        yield from site.as_planned(pool, warnings)
    except SpecError as error:
        yield from (failed(each.message, each.hint or f"correct {each.field}") for each in error.problems)


def skew(site: Site, pool: Pool) -> Findings:
    control_plane = site.control_plane.version or ""

    def choices(draft: Draft) -> list[ImageChoice]:
        adoptee = adoption.find(draft, pool)
        return images.running(draft) + (adoption.running_image(draft, pool, adoptee) if adoptee else [])

    running = [each.k8s for each in site.as_planned(pool, choices) if each.k8s]
    image = site.ask(ImageWithId(pool.node.ami.id)) if pool.node.ami.id else None
    built_for = template.image_kubernetes_version(image) if image else None
    version = built_for or pool.kubernetes_version or next(iter(running), control_plane)
    lag = images.minor(control_plane) - images.minor(version)
    what = f"nodes at {version} are"
    fix = "use a newer image" if built_for else f'set kubernetesVersion: "{control_plane}"'
    if lag < 0:
        yield failed(
            f"{what} newer than the control plane, at {control_plane}", "upgrade the control plane first"
        )
    elif lag > MAX_SKEW:
        yield failed(
            f"{what} {lag} minor versions behind {control_plane}; Kubernetes supports {MAX_SKEW}", fix
        )
    elif lag and template.eks_supplies_image(pool) and not site.groups(pool):
        yield failed(f"EKS creates a node group only at {control_plane}, not {version}", fix)
    elif lag == MAX_SKEW:
        yield warning(
            f"{what} {lag} minor versions behind {control_plane}, which blocks its next upgrade", fix
        )
